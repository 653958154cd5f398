"""A CSV or TSV file as a sheet. Every cell stays text; the table reads numbers column by column."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from charset_normalizer import from_bytes

from xlaic.errors import UnreadableFile
from xlaic.table.cells import from_csv_safe
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import NUMBER_ROLES, Vocabulary
from xlaic.workbook.package import OLE_SIGNATURE
from xlaic.workbook.sheet import Sheet, check_extent

SEPARATORS = "\t;,|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel writes, in western locales


def read_delimited(data: bytes, name: str, vocabulary: Vocabulary, encoding: str | None = None) -> Sheet:
    if data.startswith((b"PK\x03\x04", OLE_SIGNATURE)):
        raise UnreadableFile(
            "The file is a workbook or an archive, not text. Give it its proper ending, such as .xlsx."
        )
    match = from_bytes(data, cp_isolation=[encoding] if encoding else ENCODINGS, threshold=100).best()
    text = str(match) if match else "\0"
    if "\0" in text:
        raise UnreadableFile("The file is not text in a known encoding. If it is text, name that with --encoding.")
    if not text.strip():
        raise UnreadableFile("The file is empty.")
    stated = re.match(r'"?sep=(.)"?\r?\n', text)
    separator = stated[1] if stated else max(SEPARATORS, key=lambda mark: _evidence(text[:100_000], mark, vocabulary))
    text = text[stated.end() :] if stated else text  # Excel does not show that line as a row
    if '" ' in text:
        text = re.sub(rf'(?m)((?:^|{re.escape(separator)}) *"[^"\r\n]*") +(?={re.escape(separator)}|\r?$)', r"\1", text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows: list[list[Any]] = list(reader)
    except (csv.Error, ValueError) as error:
        raise UnreadableFile(f"Line {reader.line_num} has a stray or unclosed quotation mark ({error}).") from error
    width = max(map(len, rows), default=0)
    check_extent(name, len(rows) - 1, width - 1)
    if min(map(len, rows), default=0) < width:
        _align(rows, separator, vocabulary)
        rows = [row + [""] * (width - len(row)) for row in rows]
    if "'" in text:
        rows = [list(map(from_csv_safe, row)) for row in rows]
    return Sheet(name, rows, separator=separator)


def _evidence(text: str, separator: str, vocabulary: Vocabulary) -> tuple[int, int]:
    """The right separator brings out the most headers, and then the most rows of one width."""
    rows = list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), 100))
    split = [row for row in rows if len(row) > 1]
    headers = sum(
        vocabulary.meaning(cell).role != "other" for row in split for cell in row[:100] if not is_numeral(cell)
    )
    return headers, max(Counter(map(len, split)).values(), default=0)


def _align(rows: list[list[str]], separator: str, vocabulary: Vocabulary) -> None:
    """A row with more numbers than its header has fields would put them under the wrong headers."""
    header: list[str] = []
    for line, row in enumerate(rows, 1):
        filled = [cell for cell in row if cell.strip()]
        if len(row) > 1 and not any(map(is_numeral, reversed(filled))):
            if any(vocabulary.meaning(cell).role in NUMBER_ROLES for cell in row):
                header = row
            elif len(row) > len(header):
                header = []
        elif header and any(map(is_numeral, row[len(header) :])):
            if (
                len(row) == len(header) + 1
                and vocabulary.meaning(header[0]).role in NUMBER_ROLES
                and not is_numeral(row[0])
            ):
                header.insert(0, "")  # R leaves out the header of its row names
            else:
                raise UnreadableFile(
                    f"Line {line} has {len(row)} fields and its header has {len(header)}. "
                    f'Put quotation marks round any number or label that holds "{separator}".'
                )

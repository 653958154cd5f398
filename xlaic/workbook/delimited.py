"""A CSV or TSV file as a sheet. Numbers stay text, since the table reads them column by column."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from charset_normalizer import from_bytes

from xlaic.errors import UnreadableFile
from xlaic.table.cells import as_error, from_csv_safe
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import NUMBER_ROLES, Vocabulary
from xlaic.workbook.package import OLE_SIGNATURE
from xlaic.workbook.sheet import Sheet, check_extent

SEPARATORS = "\t;,|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel writes, in western locales
_SAMPLE_CHARACTERS, _SAMPLE_FIELDS = 100_000, 100  # enough to tell the separator by

Rows = list[list[Any]]


def read_delimited(data: bytes, name: str, vocabulary: Vocabulary, encoding: str | None = None) -> Sheet:
    text = _text(data, encoding)
    if stated := re.match(r'"?sep=([^"\r\n])"?(?:\r\n?|\n)', text):
        separator, text = stated[1], text[stated.end() :]  # Excel does not show that line as a row
    else:
        separator = _separator(text[:_SAMPLE_CHARACTERS], vocabulary)
    rows = _rows(text, separator)
    width = max(map(len, rows), default=0)
    check_extent(name, len(rows) - 1, width - 1)
    if min(map(len, rows), default=0) < width:
        _align(rows, separator, vocabulary)
        width = max(map(len, rows))
        rows = [row + [""] * (width - len(row)) for row in rows]
    if "'" in text or "#" in text:
        rows = [[as_error(cell) or from_csv_safe(cell) for cell in row] for row in rows]
    return Sheet(name, rows, separator=separator)


def _text(data: bytes, encoding: str | None) -> str:
    if data.startswith((b"PK\x03\x04", OLE_SIGNATURE)):
        raise UnreadableFile(
            "The file is a workbook or an archive, not text. Give it its proper ending, such as .xlsx."
        )
    matches = from_bytes(data, cp_isolation=[encoding] if encoding else ENCODINGS, threshold=100)
    # Nearly all bytes are valid Windows-1252, and the library's own ranking prefers it for a short UTF-8 "ΔAIC".
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        if encoding:
            raise UnreadableFile(f"The file is not text in the encoding {encoding}.")
        raise UnreadableFile("The file is not text in a known encoding. If it is text, name that with --encoding.")
    if not text.strip():
        raise UnreadableFile("The file is empty.")
    return text


def _reader(text: str, separator: str, strict: bool = False) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(sample: str, vocabulary: Vocabulary) -> str:
    """The right separator brings out the most headers in one row, and then the most rows of one width."""

    def evidence(separator: str) -> tuple[int, int]:
        split = [row[:_SAMPLE_FIELDS] for row in islice(_reader(sample, separator), _SAMPLE_FIELDS) if len(row) > 1]
        roles = ({vocabulary.meaning(cell).role for cell in row if not is_numeral(cell)} - {"other"} for row in split)
        return max(map(len, roles), default=0), max(Counter(map(len, split)).values(), default=0)

    scores = {separator: evidence(separator) for separator in SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    # Spaces, as R writes by default, are everywhere in titles and labels, so they count only when nothing else does.
    headers, even_rows = evidence(" ") if not scores[best][0] else (0, 0)
    return " " if headers and even_rows > scores[best][1] else best


def _rows(text: str, separator: str) -> Rows:
    reader = _reader(text, separator, strict=True)
    try:
        return list(reader)
    except csv.Error as error:
        # `"null" model` is harmless, but a mark that is never closed swallows the rows after it.
        try:
            rows = list(_reader(text, separator))
            if not any("\n" in field or "\r" in field for row in rows for field in row):
                return rows
        except csv.Error:
            pass
        raise UnreadableFile(
            f"A quotation mark at or before line {reader.line_num} is stray or unclosed ({error})."
        ) from error


def _align(rows: Rows, separator: str, vocabulary: Vocabulary) -> None:
    """A row with more fields than its header would put its numbers under the wrong headers."""
    header: list[str] = []
    header_line = 0
    for line, row in enumerate(rows, 1):
        if len(row) > 1 and not any(map(is_numeral, reversed(row))):
            if any(vocabulary.meaning(cell).role in NUMBER_ROLES for cell in row):
                header, header_line = row, line
            elif len(row) > len(header):
                header = []
        elif header and _overflows(row, header, vocabulary):
            if line != header_line + 1 or not _has_row_name(row, header, separator, vocabulary):
                raise UnreadableFile(
                    f"Line {line} has {len(row)} fields and its header has {len(header)}. "
                    f'Put quotation marks round any number or label that holds "{separator}".'
                )
            header.insert(0, "")


def _overflows(row: list[str], header: list[str], vocabulary: Vocabulary) -> bool:
    """Words past the header's end are only a comment, unless a number before them has moved into the last column."""
    extra = row[len(header) :]
    if not any(cell.strip() for cell in extra):
        return False
    has_moved = is_numeral(row[len(header) - 1]) and vocabulary.meaning(header[-1]).role not in NUMBER_ROLES
    return has_moved or any(map(is_numeral, extra))


def _has_row_name(row: list[str], header: list[str], separator: str, vocabulary: Vocabulary) -> bool:
    """R leaves out the header of its row names. With commas, the extra field might as well be part of a number."""
    if len(row) != len(header) + 1:
        return False
    role = vocabulary.meaning(header[0]).role
    is_numbered = row[0].isdecimal() and not is_numeral(row[1])
    return is_numbered or role in NUMBER_ROLES or (separator != "," and role != "model" and bool(header[0]))

"""A CSV or TSV file as a sheet. Numbers stay text, since the table reads them column by column."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice

from charset_normalizer import from_bytes

from xlaic.errors import UnreadableFile
from xlaic.files.dialects import RecordDialect, Rows, TableDialect, row_reader
from xlaic.files.package import OLE_SIGNATURE
from xlaic.files.sheet import Sheet, check_extent
from xlaic.reading.cells import as_error, from_csv_safe
from xlaic.reading.vocabulary import Vocabulary

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel writes, in western locales
_SAMPLE_CHARACTERS = 100_000  # enough to tell the separator by
_LATEX = re.compile(r"(?m)\\\\.*|^ *%.*|\\(?:begin|end|caption|label|centering|[hc]line|[a-z]+rule)\b.*|\\(?=[_%])")
_QUOTED_LINE = re.compile(r'^"([^"]*)"$')
_ROWS_COMPARED = 20
_LARGE_TEXT, _ROWS_AT_ONCE = 10_000_000, 2_000


def read_delimited(data: bytes, vocabulary: Vocabulary, encoding: str | None = None) -> Sheet:
    """A file of candidate tables."""
    text, encoding = _decoded(data, encoding)
    dialect = TableDialect(lambda header: vocabulary.meaning(header).role)
    return _candidates(text, dialect)._replace(encoding=encoding)


def _candidates(text: str, dialect: TableDialect) -> Sheet:
    """A printout gives one column, with a line in each cell, as if it had been pasted."""
    if "\\begin{tabular" in text:
        return _sheet("sep=&\n" + _LATEX.sub("", text), dialect)
    if dialect.is_printout(text[:_SAMPLE_CHARACTERS]):
        lines = [_QUOTED_LINE.sub(r"\1", line) for line in text.splitlines()]
        check_extent("", len(lines) - 1, 0)
        return Sheet("", [[line] for line in lines])
    return _sheet(text, dialect)


def read_delimited_records(data: bytes, role: Callable[[str], str], encoding: str | None = None) -> Sheet:
    """A file of claims or counts. `role` says what a header stands for, or else "other"."""
    text, _ = _decoded(data, encoding)
    return _sheet(text, RecordDialect(role))


def _sheet(text: str, dialect: TableDialect) -> Sheet:
    if stated := re.match(r'"?sep=([^"\r\n])"?(?:\r\n?|\n)', text):
        separator, text = stated[1], text[stated.end() :]  # Excel does not show that line as a row
    else:
        separator = dialect.separator(text[:_SAMPLE_CHARACTERS])
    rows = _rows(text, separator)
    width = max(map(len, rows), default=0)
    check_extent("", len(rows) - 1, width - 1)
    is_cut_off = _is_cut_off(rows, has_line_end=text.endswith(("\n", "\r")))
    if min(map(len, rows), default=0) < width:
        dialect.align(rows, separator)
        width = max(map(len, rows))
        for row in rows:
            row += [""] * (width - len(row))
    if "'" in text or "#" in text:
        rows = [[as_error(cell) or from_csv_safe(cell) for cell in row] for row in rows]
    return Sheet("", rows, separator=separator, is_cut_off=is_cut_off)


def _is_cut_off(rows: Rows, has_line_end: bool) -> bool:
    """Whether the last row alone lacks its last fields. One that ends its line is held against more rows."""
    *above, last = rows[-_ROWS_COMPARED - 1 :] or [[]]
    if len(above) < (_ROWS_COMPARED if has_line_end else 2) or not all(len(row) == len(above[-1]) for row in above):
        return False
    ends_blank = not has_line_end and not "".join(last[-1:]) and all("".join(row[-1:]) for row in above)
    return len(last) < len(above[-1]) or ends_blank


def _decoded(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was read in."""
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
    return text, match.encoding


def _rows(text: str, separator: str) -> Rows:
    reader = row_reader(text, separator, strict=True)
    try:
        return list(reader) if len(text) < _LARGE_TEXT else _sharing_cells(reader)
    except csv.Error as error:
        # `"null" model` is harmless, but a mark that is never closed swallows the rows after it.
        try:
            rows = list(row_reader(text, separator))
            if not any("\n" in field or "\r" in field for row in rows for field in row):
                return rows
        except csv.Error:
            pass
        raise UnreadableFile(
            f"A quotation mark at or before line {reader.line_num} is stray or unclosed ({error})."
        ) from error


def _sharing_cells(reader: Iterator[list[str]]) -> Rows:
    """The rows, in which equal cells that lie close together are one object. That can halve the memory."""
    rows: Rows = []
    while chunk := list(islice(reader, _ROWS_AT_ONCE)):
        if len(set(map(len, chunk))) == 1 and chunk[0]:
            shared: dict[str, str] = {}
            columns = [map(shared.setdefault, column, column) for column in zip(*chunk, strict=True)]
            chunk = list(map(list, zip(*columns, strict=True)))
        rows += chunk
    return rows

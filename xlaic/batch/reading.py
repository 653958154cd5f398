"""How a table was read, in sentences for its report."""

from collections.abc import Iterator

from xlaic.detection import Found
from xlaic.engine.phrases import quoted
from xlaic.reading.addresses import column_letters
from xlaic.reading.candidates import Table
from xlaic.reading.column import Column
from xlaic.workbook.sheet import Sheet

_MOST_UNREAD = 12
_SAMPLE_ROWS = 50
_ENCODINGS = {"cp1252": "Windows-1252", "utf_16": "UTF-16"}


def reading(sheet: Sheet, found: Found) -> Iterator[str]:
    if not found.table.locate:  # a gathered table has no columns on the sheet
        yield from _columns(found.table)
    yield from found.remarks
    if sheet.hidden:
        yield "The sheet is hidden."
    if sheet.encoding not in (None, "utf_8"):
        yield f"The text is read as {_ENCODINGS.get(sheet.encoding, sheet.encoding)}, not UTF-8."


def _columns(table: Table) -> Iterator[str]:
    known = [each for each in table.all_columns if each.role != "other" and (each.header or each.role != "set")]
    used = ", ".join(f"{column.role} {_position(table, column)}" for column in known) or "none known"
    yield f"Models run across. Rows: {used}." if table.transposed else f"Columns: {used}."
    positions = {column.position for column in known}
    unread = [each for each in table.all_columns if each.position not in positions and _is_unread(table, each)]
    named = [f"{quoted(each.header) if each.header else 'no header'} {_position(table, each)}" for each in unread]
    if named:
        more = f" and {len(named) - _MOST_UNREAD:,} more" if named[_MOST_UNREAD:] else ""
        yield f"Not read: {', '.join(named[:_MOST_UNREAD])}{more}."


def _position(table: Table, column: Column) -> str:
    return str(column.position + 1) if table.transposed else column_letters(column.position)


def _is_unread(table: Table, column: Column) -> bool:
    """False for an empty column, and for one whose entries went into the labels or the names of the sets."""
    if column.role != "other":
        return False
    rows = column.filled_rows()[:_SAMPLE_ROWS]
    return any(column.texts[row] not in f"{table.label(row)} {table.names[table.set_of(row)] or ''}" for row in rows)

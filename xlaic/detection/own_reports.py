"""xlaic's own reports list the scores of refused sets, without the columns that showed why they were refused."""

from itertools import takewhile

from xlaic.detection.headers import Header
from xlaic.detection.view import View
from xlaic.reading.addresses import Area
from xlaic.reading.candidates import Event, Table
from xlaic.reading.cells import to_text
from xlaic.reading.column import Column
from xlaic.reading.vocabulary import FORCED, header_key


def report_area(view: View, header: Header) -> Area | None:
    """The report under this header, if it gives each model a range, a criterion and one of xlaic's statuses."""
    positions = {header_key(heading.text): heading.position for heading in header.headings if heading.text}
    if not positions.keys() >= {"range", "criterion", "status"}:
        return None
    rows = (row for row in range(header.bottom + 1, view.height) if view.text(row, positions["status"]))
    marked = list(takewhile(lambda row: view.hints("statuses", view.text(row, positions["status"])), rows))
    return Area(header.top, min(positions.values()), marked[-1], max(positions.values())) if marked else None


def keep_refusals(table: Table) -> None:
    """Refuse each set that a column of xlaic's statuses marks as refused, as in an extract of a report."""
    column = _statuses(table)
    if column is None:
        return
    rows = {table.set_of(row): row for row in reversed(range(len(table))) if column.keys[row] == "refused"}
    table.events += [Event("refused-before", table.address(row, column), {}, index) for index, row in rows.items()]


def _statuses(table: Table) -> Column | None:
    for column in table.all_columns:
        is_free = column.role == "other" and column.meaning.rank != FORCED
        if is_free and column.cells and all(column.vocabulary.hints("statuses", to_text(c)) for c in column.cells):
            return column
    return None

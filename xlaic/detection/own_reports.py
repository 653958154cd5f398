"""xlaic's own reports list the scores of refused sets, without the columns that showed why they were refused."""

from xlaic.table.candidates import Event, Table
from xlaic.table.cells import to_text
from xlaic.table.column import Column
from xlaic.table.vocabulary import FORCED, header_key


def is_report(table: Table) -> bool:
    """True if the table gives each model a file, a range and one of xlaic's statuses."""
    return _statuses(table) is not None and {"file", "range"} <= {header_key(each.header) for each in table.all_columns}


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

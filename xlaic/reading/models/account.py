"""How a table was read, in sentences."""

from collections.abc import Iterator

from xlaic.reading.addresses import column_letters
from xlaic.reading.candidates import Table
from xlaic.reading.cells import quoted
from xlaic.reading.column import SAMPLE, Column
from xlaic.reading.models.view import mostly
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import FORCED

_MOST_LISTED = 12  # more would bury the rest


def account(table: Table) -> list[str]:
    """The role of each column, and then the judgements. A gathered table starts with where it came from."""
    sentences = list(judgements(table, in_full=True))
    sentences.insert(bool(table.locate and table.account.remarks), _roles(table))
    return sentences


def _roles(table: Table) -> str:
    known = [each for each in table.all_columns if each.role != "other" and (each.header or _is_on_sheet(table, each))]
    if table.locate:  # its columns have no letters
        named = (f"{each.role} {quoted(each.header)}" for each in known if each.role not in ("set", "model"))
        return f"Read: {', '.join(named)}."
    used = ", ".join(f"{column.role} {_position(table, column)}" for column in known) or "none known"
    return f"Models run across. Rows: {used}." if table.transposed else f"Columns: {used}."


def judgements(table: Table, in_full: bool = False) -> Iterator[str]:
    """Each column and row that has no part in the ranking, with the reason, and all that was not plain to read.

    Fingerprints show the records, so that no other column can matter. Those are then listed only `in_full`.
    """
    positions = {column.position for column in table.all_columns if column.role != "other"}
    unused = [each for each in table.all_columns if each.position not in positions and _says_more(table, each)]
    yield from table.account.remarks
    if unused and (in_full or "fingerprint" not in table.columns):
        yield f"Set aside: {some([f'{_name(each)} ({_why_set_aside(each)})' for each in unused])}."
    if rows := [f"{quoted(text)} in {place}" for place, text in table.account.set_aside.items()]:
        yield f"Read as titles, summaries or notes, not as models: {some(rows)}."


def _is_on_sheet(table: Table, column: Column) -> bool:
    """The reader makes up a column of sets, or of labels, where there is none."""
    return column.role != "set" and not (column.role == "model" and table.account.is_unlabelled)


def some(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if items[_MOST_LISTED:] else ""
    return ", ".join(items[:_MOST_LISTED]) + more


def _position(table: Table, column: Column) -> str:
    return str(column.position + 1) if table.transposed else column_letters(column.position)


def _name(column: Column) -> str:
    return quoted(column.header) if column.header else "a column with no header"


def _says_more(table: Table, column: Column) -> bool:
    """False for an empty column, and for one whose entries went into the labels or the names of the sets."""
    rows = column.filled_rows()[:SAMPLE]
    if any(isinstance(column.cells[row], float) for row in rows) and not table.account.remarks:
        return True
    return any(column.texts[row] not in f"{table.label(row)} {table.names[table.set_of(row)] or ''}" for row in rows)


def _why_set_aside(column: Column) -> str:
    """The rules have a look at these columns too, and refuse a set that one of them puts in doubt."""
    if column.meaning.rank == FORCED:
        return "as you asked"
    if len(column.distinct) == 1:
        return "the same for all"
    return "other figures" if mostly(is_numeral(column.cells[row]) for row in column.filled_rows()[:SAMPLE]) else "text"

"""A table in the making, with an account of how it was read."""

from collections.abc import Sequence
from typing import NamedTuple

from xlaic.reading.addresses import Area
from xlaic.reading.candidates import Event, Table
from xlaic.reading.column import Column
from xlaic.reading.vocabulary import FORCED, Meaning

_ENOUGH_OWN_COLUMNS = 3  # a stranger may have `data` and `unit` by chance, but hardly a third


class Found(NamedTuple):
    table: Table
    area: Area  # on the sheet
    remarks: list[str]


class Draft:
    def __init__(self, columns: Sequence[Column], lines: Sequence[int]) -> None:
        self.columns = list(columns)
        self.lines = lines  # each model's row in the view
        self.remarks: list[str] = []
        self.events: dict[int, Event] = {}  # by line; each concerns the set of that line's model
        # A table that declares its basis in our words is taken at its word.
        own = {column.role for column in columns}.intersection(columns[0].vocabulary.having("distinctive"))
        self.is_for_xlaic = len(own) >= _ENOUGH_OWN_COLUMNS
        # So, in most things, is one whose headers are all our own names for the columns.
        self.has_our_headers = all(column.header == column.role for column in columns)

    @property
    def label(self) -> Column:
        return next(column for column in self.columns if column.role == "model")

    def having(self, *roles: str) -> list[Column]:
        """The columns with these roles, in the order of the roles, and the surest header first."""
        found = [column for column in self.columns if column.role in roles]
        if len(found) > 1:
            found.sort(key=lambda column: (roles.index(column.role), column.meaning.rank))
        return found

    def first(self, *roles: str) -> Column | None:
        return next(iter(self.having(*roles)), None)

    def hinted(self, hint: str) -> list[Column]:
        return [column for column in self.columns if column.vocabulary.hints(hint, column.header)]

    def replace(self, old: Column, new: Column) -> None:
        self.columns[self.columns.index(old)] = new

    def recast(self, column: Column, meaning: Meaning, remark: str = "") -> None:
        """Read a column as something else than its header suggests, unless the user said what it is."""
        if column.meaning.rank != FORCED:
            self.replace(column, column.with_meaning(meaning))
            sentence = f'"{column.header}" {remark}.'
            if remark and sentence not in self.remarks:
                self.remarks.append(sentence)

    def keep(self, rows: Sequence[int]) -> None:
        self.columns = [column.take(rows) for column in self.columns]
        self.lines = [self.lines[row] for row in rows]

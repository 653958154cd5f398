"""A workbook's inputs, each with its place, so that a fault in one can name its cell."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import described
from xlaic.engine.rules import RuleBook
from xlaic.reading.addresses import Area, address
from xlaic.reading.cells import Cell, CellError, Grid, Logical, is_blank, key, to_text
from xlaic.reading.numerals import to_number
from xlaic.reading.origin import Origin

TABLES = ("first table", "second table")  # each has the place of its header, and counts the entries outside its room


class Entry(NamedTuple):
    value: Cell = None
    label: str = ""
    sheet: str = ""
    row: int = 0  # counted from 0, like the column
    column: int = 0

    @property
    def cell(self) -> str:
        return address(self.row, self.column)


class InputTable(NamedTuple):
    rows: Grid  # the header first
    corner: Entry

    @property
    def sheet(self) -> str:
        return self.corner.sheet

    @property
    def origin(self) -> Origin:
        return Origin(self.corner.row, self.corner.column, self.sheet)

    @property
    def cells(self) -> str:
        top, left = self.corner.row, self.corner.column
        return str(Area(top, left, top + len(self.rows) - 1, left + len(self.rows[0]) - 1))

    @property
    def is_empty(self) -> bool:
        return all(is_blank(cell) for row in self.rows[1:] for cell in row)

    def at(self, row: int, column: int) -> Cell:
        """A host leaves out the empty rows and columns at the end."""
        return self.rows[row][column] if row < len(self.rows) and column < len(self.rows[row]) else None

    def entry(self, row: int, column: int) -> Entry:
        place = self.corner.row + row, self.corner.column + column
        return Entry(self.at(row, column), to_text(self.at(0, column)), self.sheet, *place)


class Inputs:
    """Each row of `settings` has a name, a value, a label, a sheet, a row and a column. A list repeats its name."""

    def __init__(self, rules: RuleBook, settings: Grid, first: Grid, second: Grid) -> None:
        self.rules = rules
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        for cells in settings:
            name, value, label, sheet, row, column = [*cells, *[None] * 6][:6]
            self.entries[key(name)].append(Entry(value, to_text(label), to_text(sheet), _index(row), _index(column)))
        self.first, self.second = InputTable(first, self.entry(TABLES[0])), InputTable(second, self.entry(TABLES[1]))

    def entry(self, name: str) -> Entry:
        return next(iter(self.entries.get(name, ())), Entry())

    def text(self, name: str) -> str:
        return to_text(self.entry(name).value)

    def wrong(self, entry: Entry, wanted: str) -> Refused:
        fields = {"name": f'"{entry.label}"', "value": described(entry.value), "wanted": wanted}
        return Refused([self.rules.report("argument-wrong", entry.sheet, entry.cell, **fields)])

    def number(self, entry: Entry, wanted: str = "a number") -> float:
        number = to_number(entry.value)
        if number is None:
            raise self.wrong(entry, wanted)
        return number

    def says_yes(self, entry: Entry) -> bool:
        answer = "no" if is_blank(entry.value) else self.rules.vocabulary.value("use", entry.value)
        if answer is None:
            raise self.wrong(entry, "yes, no or blank")
        return answer == "yes"

    def faults(self) -> Iterator[Finding]:
        """The settings that hold what no setting takes, and the tables that have entries outside their room."""
        for name, entries in self.entries.items():
            for entry in entries:
                if name.endswith((" table", " room")) and entry.value:
                    yield self.rules.report("entries-outside-room", where=entry.sheet, remedy=entry.label)
                elif isinstance(entry.value, CellError | Logical):
                    yield from self.wrong(entry, "text or a number, or blank").findings


def _index(number: Cell) -> int:
    """The place of a cell that was deleted is an error value."""
    return int(number) - 1 if isinstance(number, float) and 1 <= number < 1e7 else 0

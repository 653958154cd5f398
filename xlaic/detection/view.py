"""A sheet as the finder sees it: upright, or turned so that a transposed table reads like any other."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from xlaic.table.addresses import Area, column_letters
from xlaic.table.cells import Cell, CellError, is_blank, to_text
from xlaic.table.column import Notation
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import SCORE_ROLES, Meaning, Vocabulary, header_key
from xlaic.workbook.sheet import Sheet

# Columns that can give a ranking. A header of one is a key: the search for a table starts there.
KEY_ROLES = SCORE_ROLES | {"loglik", "delta"}
SAMPLE = 200  # rows that are enough to show what a column holds
LOOK_AHEAD = 12  # rows below a header that show whether a column is in use


def is_failure(cell: Cell, vocabulary: Vocabulary) -> bool:
    """Whether a cell holds what is written in place of a number: NA, a dash, an error value."""
    if isinstance(cell, str):
        return vocabulary.hints("missing", cell) or cell.startswith("#")
    return isinstance(cell, CellError)


def is_words(cell: Cell, vocabulary: Vocabulary) -> bool:
    """Text that is no number, no bound such as <0.01, and stands in for none."""
    if not isinstance(cell, str) or is_blank(cell):
        return False
    return not is_numeral(cell.lstrip("<> ")) and not is_failure(cell, vocabulary)


class View:
    def __init__(
        self,
        sheet: Sheet,
        vocabulary: Vocabulary,
        overrides: Mapping[str, Meaning],
        decimal: str | None,
        rows: Sequence[Sequence[Cell]],
        columns: Sequence[Sequence[Cell]],
        transposed: bool = False,
    ) -> None:
        self.sheet, self.vocabulary, self.overrides, self.decimal = sheet, vocabulary, overrides, decimal
        self.rows, self.columns, self.transposed = rows, columns, transposed
        self.height, self.width = len(rows), len(columns)
        self.hints = vocabulary.hints
        # A name that is the letter of a column in use must not make a header of every label "B".
        letters = (
            {column_letters(column).lower() for column in range(len(sheet.rows[0]))} if overrides and sheet.rows else ()
        )
        self.by_header = {name: meaning for name, meaning in overrides.items() if name not in letters}
        if transposed:
            self.overrides = self.by_header
        self._breaks: dict[int, list[int]] = {}

    def turned(self) -> "View":
        parts = self.sheet, self.vocabulary, self.overrides, self.decimal
        return View(*parts, self.columns, self.rows, not self.transposed)

    def notation(self) -> Notation:
        """A fresh one, since each table proves its own decimal mark."""
        return Notation(self.decimal, comma_likely=self.sheet.separator == ";")

    def on_sheet(self, area: Area) -> Area:
        """Turning twice changes nothing, so this also brings a sheet's area into the view."""
        return Area(area.left, area.top, area.right, area.bottom) if self.transposed else area

    def line_name(self, row: int) -> str:
        return f"column {column_letters(row)}" if self.transposed else f"row {row + 1}"

    def position_name(self, column: int) -> str:
        return f"row {column + 1}" if self.transposed else f"column {column_letters(column)}"

    def text(self, row: int, column: int) -> str:
        return to_text(self.rows[row][column]) if 0 <= row < self.height else ""

    def under(self, row: int, column: int) -> list[Cell]:
        """The first few entries below a cell."""
        return [cell for cell in self.columns[column][row + 1 : row + 1 + LOOK_AHEAD] if not is_blank(cell)]

    def meaning(self, header: str) -> Meaning:
        return (self.by_header and self.by_header.get(header_key(header))) or self.vocabulary.meaning(header)

    def is_key(self, cell: Cell) -> bool:
        return isinstance(cell, str) and self.meaning(cell).role in KEY_ROLES

    def is_words(self, cell: Cell) -> bool:
        return is_words(cell, self.vocabulary)

    def is_failure(self, cell: Cell) -> bool:
        return is_failure(cell, self.vocabulary)

    @cached_property
    def merges(self) -> dict[int, dict[int, Area]]:
        """The merged area that covers a cell, by row and then column."""
        by_row: dict[int, dict[int, Area]] = defaultdict(dict)
        for area in map(self.on_sheet, self.sheet.merged):
            columns = dict.fromkeys(range(area.left, min(area.right + 1, self.width)), area)
            for row in range(area.top, min(area.bottom + 1, self.height)):
                by_row[row].update(columns)
        return dict(by_row)

    def merge_at(self, row: int, column: int) -> Area | None:
        return self.merges.get(row, {}).get(column)

    def breaks(self, column: int, start: int) -> Iterator[int]:
        """The rows from `start` on in which this column holds no number, and then the sheet's end."""
        if column not in self._breaks:
            cells = self.columns[column]
            found = [row for row, cell in enumerate(cells) if type(cell) is not float and not is_numeral(cell)]
            self._breaks[column] = [*found, self.height]
        rows = self._breaks[column]
        return map(rows.__getitem__, range(bisect_left(rows, start), len(rows)))

"""A sheet as the finder sees it: upright, or turned so that a transposed table reads like any other."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from xlaic.table.addresses import Area, column_letters
from xlaic.table.cells import Cell, to_text
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import SCORE_ROLES, Meaning, Vocabulary, header_key
from xlaic.workbook.sheet import Sheet

# Columns that can give a ranking. Such a header is where the search for a table starts.
KEY_ROLES = SCORE_ROLES | {"loglik", "delta"}


class View:
    def __init__(
        self,
        sheet: Sheet,
        vocabulary: Vocabulary,
        overrides: Mapping[str, Meaning],
        rows: Sequence[Sequence[Cell]],
        columns: Sequence[Sequence[Cell]],
        transposed: bool = False,
    ) -> None:
        self.sheet, self.vocabulary, self.overrides, self.transposed = sheet, vocabulary, overrides, transposed
        self.rows, self.columns = rows, columns
        self.height, self.width = len(rows), len(columns)
        self.hidden = sheet.hidden_columns if transposed else sheet.hidden_rows
        self._breaks: dict[int, list[int]] = {}

    def turned(self) -> "View":
        return View(self.sheet, self.vocabulary, self.overrides, self.columns, self.rows, not self.transposed)

    def on_sheet(self, area: Area) -> Area:
        """Turning twice changes nothing, so this also brings a sheet's area into the view."""
        return Area(area.left, area.top, area.right, area.bottom) if self.transposed else area

    def line_name(self, row: int) -> str:
        return f"column {column_letters(row)}" if self.transposed else f"row {row + 1}"

    def text(self, row: int, column: int) -> str:
        return to_text(self.rows[row][column]) if 0 <= row < self.height else ""

    def meaning(self, header: str) -> Meaning:
        return (self.overrides and self.overrides.get(header_key(header))) or self.vocabulary.meaning(header)

    def is_key(self, cell: Cell) -> bool:
        return isinstance(cell, str) and self.meaning(cell).role in KEY_ROLES

    @cached_property
    def merges(self) -> dict[int, list[Area]]:
        """The merged areas that touch each row."""
        by_row: dict[int, list[Area]] = defaultdict(list)
        for area in map(self.on_sheet, self.sheet.merged):
            for row in range(area.top, min(area.bottom + 1, self.height)) if area.left < self.width else ():
                by_row[row].append(area)
        return dict(by_row)

    def merge_at(self, row: int, column: int) -> Area | None:
        return next((area for area in self.merges.get(row, ()) if area.holds(row, column)), None)

    def breaks(self, column: int, start: int) -> Iterator[int]:
        """The rows from `start` on in which this column holds no number, and then the sheet's end."""
        if column not in self._breaks:
            cells = self.columns[column]
            found = [row for row, cell in enumerate(cells) if type(cell) is not float and not is_numeral(cell)]
            self._breaks[column] = [*found, self.height]
        rows = self._breaks[column]
        return map(rows.__getitem__, range(bisect_left(rows, start), len(rows)))

"""A sheet's values, whatever kind of file they came from."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from xlaic.errors import UnreadableFile
from xlaic.files.limits import MAX_CELLS
from xlaic.reading.addresses import Area, address
from xlaic.reading.cells import Cell


class Sheet(NamedTuple):
    name: str
    rows: list[list[Cell]]  # a rectangle that starts at A1
    merged: Sequence[Area] = ()
    hidden_rows: Collection[int] = ()
    hidden_columns: Collection[int] = ()
    hidden: bool = False
    has_formulas: bool = False
    separator: str | None = None  # of a text file
    encoding: str | None = None  # likewise, by Python's name for it
    is_cut_off: bool = False  # whether a text file's last line stops short of those above

    def within(self, area: Area) -> list[list[Cell]]:
        return [row[area.left : area.right + 1] for row in self.rows[area.top : area.bottom + 1]]

    def put(self, values: Mapping[tuple[int, int], Cell]) -> None:
        """Set cells by row and column, and let the rectangle grow to hold them."""
        height = max(len(self.rows), *(row + 1 for row, _ in values))
        width = max(len(self.rows[0]) if self.rows else 0, *(column + 1 for _, column in values))
        check_extent(self.name, height - 1, width - 1)
        self.rows.extend([] for _ in range(height - len(self.rows)))
        for cells in self.rows:
            cells += [None] * (width - len(cells))
        for (row, column), value in values.items():
            self.rows[row][column] = value


def check_extent(name: str, last_row: int, last_column: int) -> None:
    cells = (last_row + 1) * (last_column + 1)
    if cells > MAX_CELLS:
        sheet = f'Sheet "{name}"' if name else "The file"
        raise UnreadableFile(
            f"{sheet} reaches to {address(last_row, last_column)}, which makes {cells:,} cells; the limit is "
            f"{MAX_CELLS:,}. If that is a stray cell, delete its row and column."
        )

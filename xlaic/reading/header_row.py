"""Which row is the header of a table of models or of a listing."""

from collections.abc import Callable, Sequence
from itertools import islice

from xlaic.reading.cells import Cell, Grid, is_blank
from xlaic.reading.numerals import is_numeral

HEADER_WITHIN = 30  # rows that are not empty


def first_filled(grid: Grid) -> list[int]:
    """The rows among which a header is sought."""
    filled = (index for index, row in enumerate(grid) if not all(map(is_blank, row)))
    return list(islice(filled, HEADER_WITHIN))


def header_row(grid: Grid, main_column: Callable[[Sequence[Cell]], int | None]) -> int | None:
    """The last row above the figures that heads the main column, since a title such as "Losses" may come first.

    `main_column` gives the place at which a row names the scores or the amounts, if it does.
    """
    found = column = None
    for index in first_filled(grid):
        if (named := main_column(grid[index])) is not None:
            found, column = index, named
        elif column is not None and is_numeral(grid[index][column]):
            break
    return found

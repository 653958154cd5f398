"""What a file tells of some cells beyond their values. A function's argument comes with none of it."""

from collections.abc import Sequence
from typing import NamedTuple

from xlaic.reading.addresses import Area, Locator, address, column_letters

HIDDEN_SHEET = "The sheet is hidden."


class Origin(NamedTuple):
    """Where a grid lies. Areas and lines are counted on the sheet."""

    top: int = 0
    left: int = 0
    sheet: str | None = None
    comma_likely: bool = False  # as the decimal mark, as in a file whose separator is a semicolon
    merged: Sequence[Area] = ()
    summing: Sequence[Area] = ()  # cells whose formulas sum up their own column
    cut_line: int | None = None  # the last line of a text file, if it stops short
    locate: Locator | None = None  # the true cell of each, where the rows were laid out anew

    def address(self, row: int, place: int) -> str:
        return (self.locate or address)(self.top + row, self.left + place)

    def letters(self, place: int) -> str:
        return column_letters(self.left + place)

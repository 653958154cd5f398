"""Cells as a report names them."""

from collections.abc import Sequence

from xlaic.formulas import Place
from xlaic.reading.addresses import address, enclosing


def address_of(cell: Place) -> str:
    return f"{cell.sheet}!{address(cell.row, cell.column)}"


def range_of(cells: Sequence[Place]) -> str:
    """From the first of these cells to the last."""
    first, last = cells[0], cells[-1]
    if first == last or first.sheet != last.sheet:
        return address_of(first)
    return f"{first.sheet}!{enclosing([first.area, last.area])}"

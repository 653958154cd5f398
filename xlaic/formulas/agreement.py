"""Whether a stored value and a fresh result are the same, but for rounding and for how applications spell them."""

import math
import re
from collections.abc import Sequence

from xlaic.formulas.values import NAME_ERROR, Array
from xlaic.table.cells import Cell, CellError, Logical

_SEPARATORS = re.compile(r"(?<=[0-9])[.,'’\s](?=[0-9])")  # a number in a text is written the author's regional way
_SAVED_PRECISION = 1e-14  # LibreOffice computes with 17 digits and saves 15
_MAX_NOISE = 1e-3  # the most that is ever put down to rounding


def agree(stored: Cell, fresh: Cell) -> bool:
    if isinstance(stored, CellError) and isinstance(fresh, CellError):
        return stored == fresh or NAME_ERROR not in (stored, fresh)
    a, b = (float(cell.value) if isinstance(cell, Logical) else cell for cell in (stored, fresh))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9)
    if isinstance(a, str) and isinstance(b, str):
        return _SEPARATORS.sub(".", a) == _SEPARATORS.sub(".", b)
    return a == b or {a, b} == {None, ""}


def _sizes(array: Array) -> tuple[float, float]:
    sizes = [abs(cell) for cell in array.cells if type(cell) is float]
    return sum(sizes), max(sizes, default=0.0)


class Noise:
    """How far the last digits of a formula's inputs can move its result.

    A difference keeps the absolute error of its terms, and an exponential turns that into a relative one.
    """

    def __init__(self, inputs: Sequence[Array], *, exponential: bool, weighs: bool) -> None:
        totals, largest = zip((0.0, 0.0), *(array.derived(_sizes) for array in inputs), strict=True)
        self.absolute = min(sum(totals) * _SAVED_PRECISION, _MAX_NOISE)
        self.relative = min(max(largest) * _SAVED_PRECISION, _MAX_NOISE) if exponential or weighs else 0.0
        self.weighs = weighs

    def explains(self, stored: Cell, fresh: Cell) -> bool:
        if not (isinstance(stored, float) and isinstance(fresh, float)):
            return False
        if self.weighs and not math.isclose(stored, fresh, rel_tol=_MAX_NOISE):  # a tiny weight is no rounding error
            return False
        return math.isclose(stored, fresh, rel_tol=self.relative, abs_tol=self.absolute)

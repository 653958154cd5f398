"""Whether a stored value and a fresh result are the same, but for rounding and for how applications spell them."""

import math
import re
from collections.abc import Sequence

from xlaic.formulas.values import NAME_ERROR, Array
from xlaic.reading.cells import Cell, CellError, Logical

_SEPARATORS = re.compile(r"(?<=[0-9])[.,'’\s](?=[0-9])")  # a number in a text is written the author's regional way
_SAME_NUMBER = 1e-9  # applications' functions agree to about this share
_SAVED_PRECISION = 1e-14  # LibreOffice computes with 17 digits and saves 15
_MAX_ROUNDING = 1e-3  # the most that is ever put down to rounding


def same_value(stored: Cell, fresh: Cell) -> bool:
    if isinstance(stored, CellError) and isinstance(fresh, CellError):
        return stored == fresh or NAME_ERROR not in (stored, fresh)
    a = float(stored.value) if type(stored) is Logical else stored
    b = float(fresh.value) if type(fresh) is Logical else fresh
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=_SAME_NUMBER)
    if isinstance(a, str) and isinstance(b, str):
        return _SEPARATORS.sub(".", a) == _SEPARATORS.sub(".", b)
    return a == b or {a, b} == {None, ""}


def _total_and_largest(array: Array) -> tuple[float, float]:
    sizes = [abs(cell) for cell in array.cells if type(cell) is float]
    return sum(sizes), max(sizes, default=0.0)


def explained_by_rounding(
    stored: float, fresh: float, inputs: Sequence[Array], exponential: bool, weighs: bool
) -> bool:
    """Whether the last digits of a formula's inputs can move its result this far.

    A difference keeps the absolute error of its terms. An exponential, as in a weight, turns that into a relative one.
    """
    if weighs and not math.isclose(stored, fresh, rel_tol=_MAX_ROUNDING):  # a tiny weight is no rounding error
        return False
    totals, largest = zip((0.0, 0.0), *(array.derived(_total_and_largest) for array in inputs), strict=True)
    absolute = min(sum(totals) * _SAVED_PRECISION, _MAX_ROUNDING)
    relative = min(max(largest) * _SAVED_PRECISION, _MAX_ROUNDING) if exponential or weighs else 0.0
    return math.isclose(stored, fresh, rel_tol=relative, abs_tol=absolute)

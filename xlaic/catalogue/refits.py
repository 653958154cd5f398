"""Whether a cell of a stored fit says what a fit of the same records on this machine says.

The fingerprint and the log-likelihood are held tightly, since they show a changed record. The other figures rest on
where the search stopped, and on a flat ridge or at a boundary that depends on the last digits of the arithmetic.
"""

import math
import re
from collections.abc import Mapping

from xlaic.catalogue.definition import Result, is_block
from xlaic.table.cells import Cell

_LOGLIK = 1e-6  # a difference; the others are shares
_FIGURE_IN_TEXT = 2e-11  # one unit in the last of a fingerprint's 12 digits, and a margin
_PRICE, _PRICE_AT_BOUNDARY = 1e-4, 1e-2
_PARAMETER = 1e-3
_TEST = 0.05
_STANDARD_ERROR = 0.5
_STATED_CURVE = 1e-6  # a price from parameters that are given

_EXACT = frozenset({"model", "family", "use", "unit", "k", "n", "truncation", "priced above"})
_REMARKS = frozenset({"boundary", "reason", "software"})
_TESTS = frozenset({"KS", "AD", "chi-square", "chi-square df"})
_FIGURE = re.compile(r"-?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?")


def same_fit(stored: Cell, fresh: Cell, result: Result) -> bool:
    """True if `stored` may stand for `fresh`, which a formula made from this result of a fitting function."""
    if not (is_block(result) and "loglik" in result[0]):
        return _is_close(stored, fresh, _STATED_CURVE)
    header, *body = result
    rows = [dict(zip(header, row, strict=True)) for row in body if fresh in row]
    places = [(str(column), row) for row in rows for column, cell in row.items() if cell == fresh]
    if not places:  # the formula goes on to calculate with the fit
        return _is_close(stored, fresh, _PRICE)
    return all(_same_entry(stored, fresh, column, row) for column, row in places)


def _same_entry(stored: Cell, fresh: Cell, column: str, row: Mapping[Cell, Cell]) -> bool:
    if column in _EXACT:
        return False
    if isinstance(stored, str) and isinstance(fresh, str):
        return column in _REMARKS or _same_figures(stored, fresh)
    if not (isinstance(stored, float) and isinstance(fresh, float)):
        return False
    if column == "loglik":
        return abs(stored - fresh) <= _LOGLIK
    if column == "p-value":
        return math.isclose(stored, fresh, rel_tol=_TEST, abs_tol=_TEST / 100)
    if column in ("p1", "p2", "p3"):
        # A parameter such as 1e-170 is known only as well as its logarithm is.
        magnitude = max(1.0, abs(math.log(abs(fresh) or 1.0)))
        return bool(row["boundary"]) or _is_close(stored, fresh, _PARAMETER * magnitude)
    if column in _TESTS:
        return _is_close(stored, fresh, _TEST)
    if column.startswith("se "):
        return _is_close(stored, fresh, _STANDARD_ERROR)
    return _is_close(stored, fresh, _PRICE_AT_BOUNDARY if row["boundary"] else _PRICE)


def _same_figures(stored: str, fresh: str) -> bool:
    """True if two texts hold the same numbers, in whatever words."""
    old, new = ([float(figure.replace(",", "")) for figure in _FIGURE.findall(text)] for text in (stored, fresh))
    return len(old) == len(new) and all(_is_close(a, b, _FIGURE_IN_TEXT) for a, b in zip(old, new, strict=True))


def _is_close(stored: Cell, fresh: Cell, share: float) -> bool:
    return isinstance(stored, float) and isinstance(fresh, float) and math.isclose(stored, fresh, rel_tol=share)

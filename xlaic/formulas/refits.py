"""Whether a cell of a stored fit says what a fit of the same records on this machine says.

The fingerprint and the log-likelihood are held tightly, since they show a changed record. The other figures rest on
where the search stopped, and on a flat ridge or at a boundary that depends on the last digits of the arithmetic.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xlaic.catalogue.definition import as_block, is_block
from xlaic.catalogue.loss_models import NEED_SCIPY
from xlaic.formulas.sheets import Call
from xlaic.reading.cells import Cell, is_blank, key

_LOGLIK = 1e-6  # a difference; the others are shares of the figure
_FIGURE_IN_TEXT = 2e-11  # one unit in the last of a fingerprint's 12 digits, and a margin
_PRICE, _PRICE_AT_BOUNDARY = 1e-4, 1e-2
_PARAMETER = 1e-3
_TEST, _LEAST_TEST = 0.05, 5e-4  # the second is a difference, for a p-value near 0
_STANDARD_ERROR = 0.5
_STATED_CURVE = 1e-6  # a price from parameters that are given
_STATED_MIXTURE = 1e-2  # which of the least supported models it holds is no matter
_INTERVAL = 0.1

_EXACT = frozenset({"k", "n", "truncation", "priced above", "threshold"})
_PARAMETER_NAME = re.compile(r"p\d+|estimate")
_REMARKS = frozenset({"boundary", "reason", "software", "findings"})
_BASIS = frozenset({"data", "fingerprint", "response", "observation", "censoring"})
_TESTS = frozenset({"ks", "ad", "chi-square", "chi-square df", "p-value"})
_FIGURE = re.compile(r"-?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?")


class _Entry(NamedTuple):
    """A cell of a fit's result."""

    name: str  # of its column or line
    cell: Cell
    may_be_at_boundary: bool


def same_fit(stored: Cell, fresh: Cell, calls: Sequence[Call]) -> bool:
    """True if `stored` may stand for `fresh`, which a formula that made these calls has given."""
    calls = [call for call in calls if call.function.name in NEED_SCIPY]
    fits = [call for call in calls if call.function.parameters[0].kind == "records" and is_block(call.result)]
    if not fits:
        share = _STATED_MIXTURE if any(map(_is_of_mixture, calls)) else _STATED_CURVE
        return bool(calls) and _is_close(stored, fresh, share)
    sources = [entry for call in fits for entry in _entries(call, fresh)]
    if not sources:  # the formula goes on to calculate with the fit
        return _is_close(stored, fresh, _PRICE)
    return all(_same_entry(stored, entry) for entry in sources)


def _is_of_mixture(call: Call) -> bool:
    return all(not is_block(given) and is_blank(given) for parameter, given in call.given if parameter.name == "model")


def _entries(call: Call, cell: Cell) -> Iterator[_Entry]:
    """Each place where a fit holds this cell, named by the header or by the `lines` that were asked for."""
    rows = as_block(call.result)
    given = {parameter.name: x for parameter, x in call.given}
    if "lines" in given:
        lines = {key(line[0]): cells for line, cells in zip(as_block(given["lines"]), rows, strict=True)}
        for name, cells in lines.items():
            # A model's remark says whether it is at a boundary. A price may be of a mixture that has such a model.
            remarks = lines.get("remark") if _PARAMETER_NAME.fullmatch(name) else None
            for place in (place for place, each in enumerate(cells) if each == cell):
                yield _Entry(name, cell, not remarks or "boundary" in key(remarks[place]))
        return
    for cells in (cells for cells in rows if cell in cells):
        row = dict(zip(map(key, rows[0]), cells, strict=True))
        yield from (_Entry(name, cell, bool(row.get("boundary"))) for name in row if row[name] == cell)


def _same_entry(stored: Cell, entry: _Entry) -> bool:
    name, fresh, may_be_at_boundary = entry
    if isinstance(stored, str) and isinstance(fresh, str) and key(fresh) != name:
        is_remark = name in _REMARKS or fresh.endswith(".") or (name == "use" and may_be_at_boundary)
        return is_remark or (name in _BASIS and _same_figures(stored, fresh))
    if name in _EXACT or not (isinstance(stored, float) and isinstance(fresh, float)):
        return False
    if name == "loglik":
        return abs(stored - fresh) <= _LOGLIK
    if name in _TESTS:
        return math.isclose(stored, fresh, rel_tol=_TEST, abs_tol=_LEAST_TEST)
    if _PARAMETER_NAME.fullmatch(name):
        # A parameter such as 1e-170 is known only as well as its logarithm is.
        magnitude = max(1.0, abs(math.log(abs(fresh) or 1.0)))
        return may_be_at_boundary or _is_close(stored, fresh, _PARAMETER * magnitude)
    if "95%" in name:
        return _is_close(stored, fresh, _INTERVAL)
    if name.startswith("se "):
        return _is_close(stored, fresh, _STANDARD_ERROR)
    return _is_close(stored, fresh, _PRICE_AT_BOUNDARY if may_be_at_boundary else _PRICE)


def _same_figures(stored: str, fresh: str) -> bool:
    """True if two texts hold the same numbers, in whatever words."""
    old, new = ([float(figure.replace(",", "")) for figure in _FIGURE.findall(text)] for text in (stored, fresh))
    return len(old) == len(new) and all(_is_close(a, b, _FIGURE_IN_TEXT) for a, b in zip(old, new, strict=True))


def _is_close(stored: Cell, fresh: Cell, share: float) -> bool:
    return isinstance(stored, float) and isinstance(fresh, float) and math.isclose(stored, fresh, rel_tol=share)

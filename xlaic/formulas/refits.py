"""Whether a cell of a stored fit says what a fit of the same records on this machine says.

The fingerprint and the log-likelihood are held tightly, since they show a changed record. The other figures rest on
where the search stopped, and on a flat ridge or at a boundary that depends on the last digits of the arithmetic.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from xlaic.formulas.sheets import Call
from xlaic.functions.definition import as_block, is_block
from xlaic.functions.losses import NEED_SCIPY
from xlaic.reading.cells import Cell, Grid, is_blank, key, to_text
from xlaic.reading.numerals import to_number

_LOGLIK = 1e-6  # a difference; the others are shares of the figure
_FIGURE_IN_TEXT = 2e-11  # one unit in the last of a fingerprint's 12 digits, and a margin
_PRICE, _PRICE_AT_BOUNDARY = 1e-4, 1e-2
_PARAMETER = 1e-3
_TEST, _LEAST_TEST = 0.05, 5e-4  # the second is a difference, for a p-value near 0
_STANDARD_ERROR = 0.5
_STATED_CURVE = 1e-6  # a price from parameters that are given
_STATED_MIXTURE = 1e-2  # which of the least supported models it holds is no matter
_INTERVAL = 0.1
_PLOTTED = 1e-2  # a difference, on an axis from 0 to 1

_OF_RECORDS = ("records", "inputs")
_PLOTS = ("survival", "excess", "qq")
# How a key of a workbook's answer is held, where that is not by its own name.
_HELD_AS = {
    **dict.fromkeys(("score", "bic", "delta"), "score"),
    **dict.fromkeys(("from", "to", "annual from", "annual to"), "95%"),
    "p value": "p-value",
    "se": "se of the mixture",
}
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
    fits = [call for call in calls if call.function.parameters[0].kind in _OF_RECORDS and is_block(call.result)]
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
    if "layout" in given:
        yield from _workbook_entries(rows, as_block(given["layout"]), cell)
        return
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


def _workbook_entries(rows: Grid, layout: Grid, cell: Cell) -> Iterator[_Entry]:
    """Named by their keys, or on Details by the header of their table."""
    remaining = iter(rows)
    for block, size, keys, *_ in layout:
        names, lines = to_text(keys).split("|"), list(islice(remaining, int(to_number(size) or 0)))
        for above, cells in pairwise([("",), *lines]):
            if block == "details" and is_blank(above[0]):
                names = list(map(key, cells))
            for name in (name for name, each in zip(names, cells, strict=False) if each == cell):
                said = [line[0] for line in lines] if name == "line" else cells
                is_at_boundary = "boundary" in " ".join(map(key, said))
                if isinstance(cell, str):
                    yield _Entry("prose", cell, is_at_boundary)
                    continue
                may_be_mixed = not _PARAMETER_NAME.fullmatch(name)
                yield _Entry(
                    "plotted" if block in _PLOTS else _HELD_AS.get(name, name), cell, is_at_boundary or may_be_mixed
                )


def _same_prose(stored: str, fresh: str) -> bool:
    """True if only the last digits of some figures differ."""
    return _FIGURE.sub("", stored) == _FIGURE.sub("", fresh) and _same_figures(stored, fresh, _TEST)


def _same_entry(stored: Cell, entry: _Entry) -> bool:
    name, fresh, may_be_at_boundary = entry
    if name == "prose":
        return may_be_at_boundary or _same_prose(to_text(stored), to_text(fresh))
    if isinstance(stored, str) and isinstance(fresh, str) and key(fresh) != name:
        is_remark = name in _REMARKS or fresh.endswith(".") or (name == "use" and may_be_at_boundary)
        return is_remark or (name in _BASIS and _same_figures(stored, fresh))
    if name in _EXACT or not (isinstance(stored, float) and isinstance(fresh, float)):
        return False
    if name == "loglik":
        return abs(stored - fresh) <= _LOGLIK
    if name in ("score", "plotted"):
        return abs(stored - fresh) <= (_PLOTTED if name == "plotted" else 4 * _LOGLIK)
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


def _same_figures(stored: str, fresh: str, share: float = _FIGURE_IN_TEXT) -> bool:
    """True if two texts hold the same numbers, in whatever words."""
    old, new = ([float(figure.replace(",", "")) for figure in _FIGURE.findall(text)] for text in (stored, fresh))
    return len(old) == len(new) and all(_is_close(a, b, share) for a, b in zip(old, new, strict=True))


def _is_close(stored: Cell, fresh: Cell, share: float) -> bool:
    return isinstance(stored, float) and isinstance(fresh, float) and math.isclose(stored, fresh, rel_tol=share)

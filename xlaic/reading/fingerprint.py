"""A short summary of the response values, by which two fits can be shown to have used the same records."""

import math
import operator
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xlaic.reading.cells import Cell, key

TOLERANCE = 1e-9  # relative; the text has 12 digits, and tools add up in different orders
DERIVED_TOLERANCE = 1e-7  # for values that were divided or logged, perhaps in single precision
LOG_BASES = {"ln": math.e, "log10": 10.0}
_NUMBER = r" ?= ?([+-]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?)"
_FORM = rf"n{_NUMBER}[ ;]+sum{_NUMBER}[ ;]+sumsq{_NUMBER}(?:[ ;]+sumln{_NUMBER})?"


class Fingerprint(NamedTuple):
    n: float
    sum: float
    sumsq: float
    sumln: float | None

    def scale_of(self, other: "Fingerprint") -> float | None:
        """The factor that turns the other's records into these, if there is one. The same records give 1."""
        if self.n != other.n or not (self.sumsq and other.sumsq):
            return 1.0 if self[:3] == other[:3] else None
        factor = math.sqrt(self.sumsq) / math.sqrt(other.sumsq)
        if not 0 < factor < math.inf:
            return None
        tolerance = TOLERANCE if math.isclose(factor, 1, rel_tol=1e-3) else DERIVED_TOLERANCE
        if math.isclose(factor, rounded := float(f"{factor:.5g}"), rel_tol=tolerance):
            factor = rounded
        if abs(self.sum - factor * other.sum) > tolerance * self._size():
            return None
        if self.sumln is None or other.sumln is None:
            return factor  # a tool may leave sumln out
        slack = tolerance * (abs(self.sumln) + abs(other.sumln) + self.n)
        return factor if abs(self.sumln - other.sumln - self.n * math.log(factor)) <= slack else None

    def log_of(self, other: "Fingerprint") -> str | None:
        """Which logarithm of the other's records these are, in whatever power of ten they were counted."""
        if self.n != other.n or other.sumln is None:
            return None
        for name, base in LOG_BASES.items():
            gap = self.sum * math.log(base) - other.sumln
            gap = min(abs(gap + self.n * math.log(size)) for size in (1, 1e-2, 1e2, 1e-3, 1e3, 1e-6, 1e6))
            if gap <= DERIVED_TOLERANCE * self._size():
                return name
        return None

    def _size(self) -> float:
        # Values of both signs can add up to nearly nothing, so the sum is no measure of its own error.
        return math.sqrt(self.n) * math.sqrt(self.sumsq)


def fingerprint(values: Sequence[float], counts: Sequence[float] | None = None) -> str:
    """`counts` says how many records each value stands for. Raises OverflowError past the range of a number."""

    def total(terms: Iterable[float]) -> float:
        return math.fsum(terms if counts is None else map(operator.mul, terms, counts))

    parts = {"sum": total(values), "sumsq": total(value**2 for value in values)}
    if min(values) > 0:
        parts["sumln"] = total(map(math.log, values))
    n = len(values) if counts is None else math.fsum(counts)
    return " ".join(f"{name}={number + 0.0:.12g}" for name, number in {"n": n, **parts}.items())


def parse_fingerprint(cell: Cell) -> Fingerprint | None:
    text = key(cell)
    match = re.fullmatch(_FORM, text) if len(text) < 200 else None
    if not match:
        return None
    n, total, squares, *logs = numbers = [float(part.replace(",", ".")) for part in match.groups() if part]
    if not all(map(math.isfinite, numbers)) or n <= 0 or squares < 0:
        return None
    return Fingerprint(n, total, squares, logs[0] if logs else None)

"""Reading terms as the probabilities of counts: add them up over 0, 1, 2 and so on, and see whether that gives 1."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln  # type: ignore[import-untyped]

from xlaic.audit.tracing.arithmetic import Numbers
from xlaic.audit.tracing.densities import BASE_TEN, PLAIN, Form, Reading, Start, tolerance
from xlaic.audit.tracing.probe import Held, Probe

_LARGEST_SMALL = 200  # larger whole numbers are more likely amounts
_LARGEST_COUNT = 10_000
_BEYOND = 5_000  # how far past the data a long tail is followed
_KERNEL = Form(left_out="ln y!", missing=lambda counts: -gammaln(counts + 1))


class Counts:
    def __init__(self, probe: Probe) -> None:
        self.probe, self.terms = probe, probe.terms
        highest = np.nanmax(probe.values[self.terms.used])
        self._counts = np.nan_to_num(probe.values, nan=highest + 1)  # a last class headed "6+"
        self._seen = self._counts[self.terms.used]
        self.are_small = bool(np.median(self._seen) <= _LARGEST_SMALL)

    def _may_be_counts(self) -> bool:
        if self.terms.weight and not self.are_small:  # the bounds of bands
            return False
        seen = self._seen
        return bool((seen == seen.round()).all() and seen.min() >= 0 and seen.max() <= _LARGEST_COUNT)

    def reading(self, plain: bool) -> Reading | None:
        if not self._may_be_counts():
            return None
        for held in self.probe.ways_to_hold():
            for form, exposures in self._forms(plain):
                if reading := self._in_form(form, np.broadcast_to(exposures, self.probe.values.shape), held):
                    return reading
        return None

    def _forms(self, plain: bool) -> Iterator[tuple[Form, Numbers | float]]:
        """Each form to try, with the exposures whose y ln(exposure) it leaves out."""
        if plain:
            yield PLAIN, 1.0
            return
        yield from ((form, 1.0) for form in (_KERNEL, BASE_TEN))
        for column in self.probe.others:
            for form in (PLAIN, _KERNEL):
                words = " and ".join(filter(None, (form.left_out, "y ln(exposure)")))
                yield form._replace(left_out=words), self.terms.calculator.numbers(column)

    def _in_form(self, form: Form, exposures: Numbers, held: Held) -> Reading | None:
        probe, terms = self.probe, self.terms
        least, most = int(self._seen.min()), int(self._seen.max())
        counts = np.arange(max(2.0 * most, 40 * self._seen.mean()) + _BEYOND)
        starts = np.arange(least + 1)
        # For each start, how far the sum is from 1: over all counts, and over those up to the largest seen.
        whole, closed = np.zeros((2, starts.size))
        for record in probe.samples(probe.kinds[0]):
            logs = form.log_density(self._logs(counts, record, held), counts) + counts * np.log(exposures[record])
            chances = np.nan_to_num(np.exp(logs), nan=0.0, posinf=np.inf)
            whole = np.maximum(whole, np.abs(_sums_from(chances)[starts] - 1))
            closed = np.maximum(closed, np.abs(_sums_from(chances[: most + 1])[starts] - 1))
        # A last class of "5 or more" makes the sum 1 with nothing after it.
        is_closed = closed.min() < 1e-9 and whole.min() > 10 * closed.min() + 1e-13
        fitting = starts[(closed if is_closed else whole) <= tolerance(form, terms.count)]
        if not fitting.size:
            return None
        missing = form.missing(self._counts) + self._counts * np.log(exposures)
        start = Start(fitting[0] - 1.0 if fitting[0] else -math.inf, fitting[-1] - 1.0)
        mended = form.factor * terms.actual + terms.weights * missing
        reading = Reading(probe, form, self._counts, mended, start, is_discrete=True)
        if is_closed and most > 1:
            reading.caps[terms.used & (self._counts == most)] = most
        if not self._is_table:
            reading.unknown[:] = terms.odd
        return reading

    @property
    def _is_table(self) -> bool:
        return bool(self.terms.weight) and not self.probe.others

    def _logs(self, counts: Numbers, record: int, held: Held) -> Numbers:
        """The term at each count. A frequency table's rows that have a formula of their own keep their term."""
        terms = self.terms
        logs = self.probe.term(counts, record, held).copy()
        if self._is_table:
            rows = np.flatnonzero(terms.odd)
            logs[self._counts[rows].astype(int)] = terms.actual[rows] / terms.weights[rows]
        return logs


def _sums_from(chances: Numbers) -> Numbers:
    return np.cumsum(chances[::-1])[::-1]

"""Reading terms as a density of amounts: integrate their exponential, and see from where that gives 1."""

import math
from functools import cache

import numpy as np

from xlaic.audit.tracing.aligned_records import Indexes, Mask
from xlaic.audit.tracing.arithmetic import Numbers
from xlaic.audit.tracing.densities import FOR_AMOUNTS, PLAIN, Form, Reading, Start, tolerance
from xlaic.audit.tracing.expressions import Column, columns_of
from xlaic.audit.tracing.probe import Held, Probe
from xlaic.audit.tracing.quadrature import Curve
from xlaic.audit.tracing.terms import Terms

_KINDS_TRIED = 3  # as the uncapped claims; the commonest kind may be the capped ones
_KINDS_TESTED = 24  # a regression's flags make many more, which are all alike


class Amounts:
    def __init__(self, probe: Probe) -> None:
        self.probe, self.terms = probe, probe.terms
        self._curve = cache(probe.curve)

    def reading(self, plain: bool) -> Reading | None:
        """An untruncated reading if there is one. Below a curve's own bound, a guard such as IFERROR is no density."""
        truncated = None
        for held in self.probe.ways_to_hold():
            reading = self._holding(held, plain)
            if reading and not reading.start.is_truncated:
                return reading
            truncated = truncated or reading
        return truncated

    def _holding(self, held: Held, plain: bool) -> Reading | None:
        for kind in self.probe.kinds[:_KINDS_TRIED]:
            for form in [PLAIN] if plain else FOR_AMOUNTS:
                if start := self._start(form, kind, held):
                    return self._with_other_kinds(form, start, kind, held)
            if plain and (reading := self._with_atoms(kind, held)):
                return reading
        return None

    def _with_atoms(self, densities: Indexes, held: Held) -> Reading | None:
        """A density that leaves some probability for single values, such as nil claims or total losses."""
        atoms = [kind for kind in self.probe.kinds if kind is not densities]
        if not atoms or any(np.ptp(self.probe.values[kind]) for kind in atoms) or self.terms.odd.any():
            return None
        record = self.probe.samples(densities)[0]
        chances = [self.probe.term(self.probe.values[kind[:1]], record, self.probe.tests, kind[0]) for kind in atoms]
        start = self._start(PLAIN, densities, held, 1 - np.exp(chances).sum())
        if start is None:
            return None
        reading = Reading(self.probe, PLAIN, self.probe.values, self.terms.actual, start)
        for kind in atoms:
            reading.caps[kind] = self.probe.values[kind]
        return reading

    def mass(self, start: Start) -> float:
        """What the commonest kind of term integrates to, from where another model's density starts."""
        curve = self._curve(self.probe.samples(self.probe.kinds[0])[0], self.probe.tests)
        return float(curve.tails(curve.logs, np.array(max(start.lowest, 0.0) if start.has_point else 0.0)))

    def is_cumulative(self) -> bool:
        """True if the term only rises with the amount, as the logarithm of a distribution function does."""
        record = self.probe.samples(self.probe.kinds[0])[0]
        data = np.sort(self.probe.values[self.probe.kinds[0]])
        logs = self.probe.term(np.append(data, 1e6 * data[-1]), record, self.probe.tests)
        return bool((np.diff(logs) >= 0).all() and logs[0] < logs[-1] and math.isfinite(logs[-1]))

    def _start(self, form: Form, records: Indexes, held: Held, mass: float = 1.0) -> Start | None:
        """From where these records' terms integrate to `mass`. None if they do so from nowhere."""
        probe, slack = self.probe, tolerance(form, self.terms.count)
        numbers = [self.terms.calculator.numbers(mark) for mark in probe.marks]
        # The starts that are tried: no lower bound, 0, and then each mark.
        marks_below = [self._is_below(each, records) for each in numbers]
        fits = np.array([True, self._is_below(np.array(0.0), records), *marks_below])
        highest = math.inf
        for record in probe.samples(records):
            curve = self._curve(record, held)
            logs = form.log_density(curve.logs, curve.points)
            starts = np.append([-math.inf, 0.0], probe.marks_at(record))
            fits &= np.abs(curve.tails(logs, starts) - mass) <= slack
            if not fits.any() or not self._is_on_curve(record, held):
                return None
            highest = min(highest, _last_start(curve, logs, mass - slack))
        own = tuple(form.variable(each) for each, fit in zip(numbers, fits[2:], strict=True) if fit and each.ndim)
        is_same_for_all = np.array([True, True, *(not each.ndim for each in numbers)])
        points = starts[fits & is_same_for_all]
        if not points.size:
            return Start(math.inf, -math.inf, own)
        lowest, highest = form.variable(np.array([points.min(), max(highest, points.max())]))
        return Start(-math.inf if fits[:2].any() else lowest, highest, own)

    def _is_below(self, mark: Numbers, records: Indexes) -> bool:
        values = self.probe.values[records]
        return bool(((mark[records] if mark.ndim else mark) <= values + 1e-12 * np.abs(values)).all())

    def _is_on_curve(self, record: int, held: Held) -> bool:
        """False for a term that a test such as x = cap gives at that one point."""
        value = self.probe.values[record]
        beside = self.probe.term(value + np.array([-1e-10, 1e-10]) * (abs(value) or 1), record, held)
        return bool(np.isclose(beside, self._unit_term(record), atol=1e-3).any())

    def _unit_term(self, record: int) -> float:
        return float(self.terms.actual[record] / self.terms.weights[record])

    def _with_other_kinds(self, form: Form, start: Start, densities: Indexes, held: Held) -> Reading:
        probe, terms = self.probe, self.terms
        mended = form.factor * terms.actual + terms.weights * form.missing(probe.values)
        reading = Reading(probe, form, form.variable(probe.values), mended, start)
        others = [kind for kind in probe.kinds[:_KINDS_TESTED] if kind is not densities]
        uncapped, doubtful = [densities], []
        for kind in others:
            if self._start(form, kind, held):
                uncapped.append(kind)
            else:
                doubtful.append(kind)
        # A capped claim may pass other tests than most claims do, such as whether it has a deductible.
        likes = [probe.samples(kind)[0] for kind in uncapped]
        for kind in filter(len, (*doubtful, np.flatnonzero(terms.odd))):
            tries = (self._caps(form, kind, held, like) for like in likes)
            caps = next((each for each in tries if each is not None), None)
            if caps is None:
                reading.unknown[kind] = True
            else:
                reading.caps[kind] = form.variable(caps)
                mended[kind] = form.factor * terms.actual[kind]  # a probability lacks no constant
        return reading

    def _caps(self, form: Form, records: Indexes, held: Held, like: int) -> Numbers | None:
        """For each record, the point beyond which the density of the record `like` has its term as probability."""
        probe = self.probe
        candidates = [probe.values, *map(self.terms.calculator.numbers, probe.marks)]
        fits = np.ones(len(candidates), dtype=bool)
        for record in {*probe.samples(records), int(records[0]), int(records[-1])}:
            curve = probe.curve(record, held, like)
            starts = np.append(probe.values[record], probe.marks_at(record))
            fits &= starts >= np.nanmin(probe.values[self.terms.used])
            tails = curve.tails(form.log_density(curve.logs, curve.points), starts)
            fits &= _are_logs_of(tails, form.factor * self._unit_term(record))
        if not fits.any():
            return None
        return np.broadcast_to(candidates[fits.argmax()], probe.values.shape)[records]


def read_as_caps(reading: Reading, listed: Terms, records: Mask) -> bool:
    """Take a separate list as censored, if each of its terms is the area of the reading's density beyond its value."""
    probe, form = reading.probe, reading.form
    columns = [column for column in columns_of(listed.usual) if column is not listed.weight]
    if len(columns) != 1 or probe.others or reading.is_discrete or not isinstance(probe.variable, Column):
        return False
    caps = listed.calculator.numbers(columns[0])[records]
    tried = np.argsort(caps)[[0, caps.size // 2, -1]]
    curve = probe.curve(probe.samples(probe.kinds[0])[0], probe.tests, also=tuple(caps[tried]))
    tails = curve.tails(form.log_density(curve.logs, curve.points), caps[tried])
    terms = (listed.actual / listed.weights)[records][tried]
    if not _are_logs_of(tails, form.factor * terms).all():
        return False
    reading.caps[records], reading.unknown[records] = form.variable(caps), False
    reading.mended[records] = form.factor * listed.actual[records]
    probe.terms.weights[records] = listed.weights[records]  # such a list may count the claims at each cap
    return True


def _are_logs_of(tails: Numbers, terms: Numbers | float) -> Mask:
    """Whether each term is the logarithm of its tail. Tiny tails all match, since 1 - F(x) loses their digits."""
    return np.isclose(tails, np.exp(terms), rtol=1e-4, atol=1e-10)


def _last_start(curve: Curve, logs: Numbers, least: float) -> float:
    """The highest point above which the curve still has this much area."""
    return float(curve.points[curve.tails(logs, curve.points) >= least].max(initial=-math.inf))

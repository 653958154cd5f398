"""What a model's terms are: the variable that they are a density of, and what they lack to be one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from xlaic.audit.tracing.aligned_records import Mask
from xlaic.audit.tracing.arithmetic import LN_ROOT_TWO_PI, Numbers
from xlaic.audit.tracing.probe import Probe
from xlaic.audit.tracing.samples import Sample, are_close

LN_TEN = math.log(10)


def _nothing(values: Numbers) -> Numbers:
    return np.zeros_like(values)


class Form(NamedTuple):
    """A way in which terms can be a log-density."""

    factor: float = 1.0  # by which they must be multiplied
    left_out: str = ""  # in words
    missing: Callable[[Numbers], Numbers] = _nothing  # what that would add to each term
    variable: Callable[[Numbers], Numbers] = np.asarray  # the function of the data that they are a density of
    log_slope: Callable[[Numbers], Numbers] = _nothing  # of that function

    def log_density(self, terms: Numbers, values: Numbers) -> Numbers:
        """The density of the data as they stand."""
        return self.factor * terms + self.missing(values) + self.log_slope(values)


def _constant(number: float) -> Callable[[Numbers], Numbers]:
    return lambda values: np.full_like(values, number)


def _in_unit(size: float) -> Form:
    return Form(variable=lambda values: values / size, log_slope=_constant(-math.log(size)))


PLAIN = Form()
BASE_TEN = Form(factor=LN_TEN)
FOR_AMOUNTS = [
    Form(variable=np.log, log_slope=lambda values: -np.log(values)),
    Form(variable=np.exp, log_slope=np.asarray),
    *(_in_unit(10.0**power) for power in (3, -3, 6, -6, 2, -2)),
    Form(left_out="ln √(2π)", missing=_constant(-LN_ROOT_TWO_PI)),
    Form(left_out="ln √(2πe)", missing=_constant(-LN_ROOT_TWO_PI - 0.5)),
    BASE_TEN,
]


class Start(NamedTuple):
    """Where a density starts. It is truncated if that must be above 0."""

    lowest: float = -math.inf  # from any point between these two, its integral is 1
    highest: float = -math.inf
    own: tuple[Numbers, ...] = ()  # or from each record's own point

    @property
    def has_point(self) -> bool:
        return self.lowest <= self.highest

    @property
    def is_truncated(self) -> bool:
        return self.lowest > -math.inf

    def meets(self, other: "Start", records: Mask, other_records: Mask) -> bool:
        """Whether both densities can be taken to start at the same points."""
        lowest, highest = max(self.lowest, other.lowest), min(self.highest, other.highest)
        if self.has_point and other.has_point and (lowest <= highest or math.isclose(lowest, highest, rel_tol=1e-6)):
            return True
        for own, theirs in product(self.own, other.own):
            points, other_points = np.unique(own[records]), np.unique(theirs[other_records])
            if points.size == other_points.size and are_close(points, other_points):
                return True
        return self._holds_all(other, other_records) or other._holds_all(self, records)

    def _holds_all(self, other: "Start", records: Mask) -> bool:
        """True if this start suits each of the other's records, as when a column only repeats the threshold."""
        return any(self.lowest <= own[records].min() and own[records].max() <= self.highest for own in other.own)

    def shifted(self, amount: float) -> "Start":
        return Start(self.lowest + amount, self.highest + amount, tuple(each + amount for each in self.own))


@dataclass
class Reading:
    probe: Probe
    form: Form
    values: Numbers  # for each record, of what the terms are a density of
    mended: Numbers  # each record's term, with nothing left out and in natural logarithms
    start: Start
    is_discrete: bool = False
    caps: Numbers = field(init=False)  # from where each record's term gives a tail's probability; NaN for a density
    unknown: Mask = field(init=False)  # the records whose term is neither

    def __post_init__(self) -> None:
        self.caps = np.full(self.values.size, np.nan)
        self.unknown = np.zeros(self.values.size, dtype=bool)

    @property
    def censored(self) -> Mask:
        return ~np.isnan(self.caps)

    @property
    def exact(self) -> Mask:
        return self.probe.terms.used & ~self.censored

    def sample(self, records: Mask) -> Sample:
        values = np.where(self.censored, self.caps, self.values)
        return Sample(values[records], self.probe.terms.weights[records])

    @property
    def shortfall(self) -> float:
        """What the log-likelihood lacks to be that of a density."""
        terms = self.probe.terms
        return float((self.mended - terms.actual)[terms.used].sum())


def tolerance(form: Form, count: float) -> float:
    """How far an integral may be from 1. Plain terms may be off by what cannot move a score, as with 3.1416 for pi."""
    return max(2e-5, min(0.05 / count, 1e-3)) if form is PLAIN else 2e-5

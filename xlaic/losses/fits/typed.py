"""A model whose parameters were typed: its score on the records, and how far it lies from its maximum."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from xlaic.engine.phrases import quoted
from xlaic.losses.distributions.family import DataScale, Family, Parameters
from xlaic.losses.distributions.special import Array, bounded_exp
from xlaic.losses.estimation.fitter import Fit, Fitter
from xlaic.losses.fits.stated import read_parameters
from xlaic.losses.records import Counts
from xlaic.losses.requests.candidates import Candidate
from xlaic.losses.requests.sample import Sample
from xlaic.reading.numerals import show

TOLERANCE = 0.01  # of a log-likelihood, beside what rounding explains
_LEAST_FIGURES = 3  # a typed 2 or 10,000 is taken as right to this many
_STEP = 1e-5


class Scored(NamedTuple):
    fit: Fit  # at the typed parameters
    peak: Fit | None  # the maximum over the parameters that were not fixed, if one was found
    slack: float  # how far rounding of the parameters could move the log-likelihood

    @property
    def is_below_peak(self) -> bool:
        return self.peak is not None and self.peak.loglik - self.fit.loglik > TOLERANCE + self.slack


def score(candidate: Candidate, family: Family, sample: Sample, fitter: Fitter) -> Scored:
    """Raises `Refused` if the parameters are not the family's, or give some record no chance."""
    records, label = sample.records, quoted(candidate.label)
    start = 0.0 if isinstance(records, Counts) else records.start
    cells = [None if math.isnan(value) else value for value in candidate.parameters]
    written = read_parameters(family, candidate.parameters, cells, start, label, sample.rules)
    typed = tuple(map(np.float64, written))  # which overflow without raising
    loglik = _loglik(sample, family, typed)
    if not math.isfinite(loglik):
        raise sample.rules.refusal("typed-curve-impossible", model=label)
    if reason := records.shortfall(family.k):
        raise sample.rules.refusal("records-missing", cause=f"{label} cannot be judged, because {reason}")
    k = family.k if candidate.k is None else int(candidate.k)
    # A smaller k does not say which parameters were fixed. They are taken to be those that leave the least to gain.
    choices = [_Freed(family, typed, free) for free in combinations(range(family.k), k)]
    peaks = {freed: _peak(freed, sample, fitter) for freed in choices}
    freed = min(choices, key=lambda each: getattr(peaks[each], "loglik", math.inf))
    rounded = (_loglik(sample, family, corner) for corner in _corners(family, candidate.parameters, start))
    slack = max((abs(other - loglik) for other in rounded if math.isfinite(other)), default=0.0)
    return Scored(freed.at_typed(loglik), peaks[freed], slack)


def check_reported(candidate: Candidate, loglik: float, slack: float, sample: Sample) -> None:
    """Refuse a model whose n or log-likelihood, as other software reported it, is not that of these records."""
    rules, label, n = sample.rules, quoted(candidate.label), sample.records.n
    if candidate.n not in (None, n):
        raise rules.refusal("typed-n-differs", model=label, typed=show(candidate.n or 0), n=show(n))
    if candidate.loglik is None:
        return
    rounding = min(_half_unit(candidate.loglik), 0.5)
    if abs(candidate.loglik - loglik) > TOLERANCE + slack + rounding:
        raise rules.refusal("typed-loglik-differs", model=label, typed=show(candidate.loglik), here=show(loglik, 7))


class _Freed(Family):
    """A family in which only some parameters move, starting from their typed values."""

    def __init__(self, family: Family, typed: Parameters, free: Sequence[int]) -> None:
        self.family, self.typed, self.free = family, typed, free
        self.name, self.parameters, self.grid = family.name, family.parameters, ((0.0,),) * len(free)

    def __getattr__(self, name: str) -> Any:
        if name == "family":  # while it is unpickled
            raise AttributeError(name)
        return getattr(self.family, name)  # its densities

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        moved = list(self.typed)
        for place, step in zip(self.free, u, strict=True):
            value = float(self.typed[place])
            is_signed = self.parameters[place].allows(-1.0) or value < 0  # a Weibull holds the log of its scale
            moved[place] = value + step if is_signed else (value or _STEP) * bounded_exp(step)
        return tuple(moved)

    def at_typed(self, loglik: float) -> Fit:
        """With a small step along each free parameter, which the chi-square test allows for. It has no covariance."""
        size = len(self.free)
        steps: Array = _STEP * np.concatenate([np.zeros((1, size)), np.eye(size), -np.eye(size)])
        moved = self.at(DataScale(0.0), tuple(steps[:, [place]] for place in range(size)))
        nearby = tuple(np.array(np.broadcast_to(column, (len(steps), 1))) for column in moved)
        for column, value in zip(nearby, self.typed, strict=True):
            column[0] = value
        return Fit(self.family, loglik, self.typed, "", self.family, nearby, np.ones(size))


def _peak(freed: _Freed, sample: Sample, fitter: Fitter) -> Fit | None:
    if not freed.free:
        return freed.at_typed(_loglik(sample, freed.family, freed.typed))
    if len(freed.free) == freed.k and isinstance(whole := fitter.fit(freed.family), Fit):
        return whole
    nearest = Fitter(sample.records).fit(freed)
    return nearest if isinstance(nearest, Fit) else None


def _loglik(sample: Sample, family: Family, parameters: Parameters) -> float:
    with np.errstate(all="ignore"):
        return float(sample.records.likelihood(family, tuple(map(np.float64, parameters))))


def _corners(family: Family, written: Sequence[float], start: float) -> Iterator[Parameters]:
    """The farthest parameters that would be rounded to those written."""
    ranges = [(value - _half_unit(value), value + _half_unit(value)) for value in written]
    for corner in product(*ranges):
        yield family.read(corner, start)


def _half_unit(value: float) -> float:
    """Half a unit in a typed number's last figure. A blank or 0 is exact."""
    if math.isnan(value) or not value:
        return 0.0
    number = Decimal(repr(value)).normalize()
    figures = max(len(number.as_tuple().digits), _LEAST_FIGURES)
    return 0.5 * 10.0 ** (number.adjusted() + 1 - figures)

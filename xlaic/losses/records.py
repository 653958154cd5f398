"""Claims, grouped claims and counts, each with its likelihood."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from xlaic.losses.distributions.family import DataScale, Parameters
from xlaic.losses.distributions.special import Array, Values, log_complement
from xlaic.losses.estimation.scatter import two_for_each

_KEPT_AT_EACH_END = 5  # a curve that ends, or rises steeply, depends on the outermost claims one by one


class Points(NamedTuple):
    """Distinct values in rising order, and how many records each stands for."""

    values: Array
    weights: Array

    @classmethod
    def of(cls, values: Array, weights: Array) -> Self:
        if (weights == 1).all():
            distinct, counts = np.unique(values, return_counts=True)
            return cls(distinct, counts.astype(float))
        distinct, places = np.unique(values, return_inverse=True)
        return cls(distinct, np.bincount(places, weights))

    def logs(self) -> "Points":
        return Points(np.log(self.values), self.weights)

    def below(self, values: Array) -> Array:
        """The weight of the points that are less than each value."""
        return np.asarray(np.append(0, np.cumsum(self.weights))[np.searchsorted(self.values, values)])

    def thinned(self, bins: int, breaks: Sequence[float] = ()) -> "Points":
        """Two points for each bin, with the bin's first three moments, so sums of smooth functions hardly change.

        No bin spans one of the `breaks`.
        """
        values, weights = self
        size = len(values)
        if size <= 2 * (bins + _KEPT_AT_EACH_END):
            return self
        by_width = np.searchsorted(values, np.linspace(values[0], values[-1], bins // 2, endpoint=False))
        by_rank = np.linspace(0, size, bins // 2, endpoint=False).astype(int)
        ends = np.arange(_KEPT_AT_EACH_END)
        by_break = np.minimum(np.searchsorted(values, breaks), size - 1)
        starts = np.unique(np.concatenate([by_width, by_rank, by_break, ends + 1, size - 1 - ends]))
        return Points.of(*two_for_each(values, weights, starts)[:2])


class Likelihood(ABC):
    """Parameters may be columns, and then there is one log-likelihood for each row."""

    @abstractmethod
    def __call__(self, family: Any, p: Parameters) -> Values: ...

    def thinned(self, bins: int, breaks: Sequence[float] = ()) -> "Likelihood":
        """Nearly the same function, on fewer points."""
        return self


class Records(ABC):
    """Arrays with one entry for each row. `count` says how many records a row stands for, and is above 0."""

    count: Array

    @cached_property
    def n(self) -> float:
        return float(self.count.sum())

    @property
    @abstractmethod
    def frame(self) -> DataScale: ...

    @property
    @abstractmethod
    def likelihood(self) -> Likelihood: ...

    @abstractmethod
    def shortfall(self, k: int) -> str:
        """Why the records cannot determine k parameters, if they cannot."""


def _total(terms: Values, weights: Array) -> Values:
    return np.einsum("...i,i", terms, weights)  # a BLAS product would start threads, and differ between machines


def _centre_and_spread(logs: Array, weights: Array) -> tuple[float, float]:
    centre = float(np.average(logs, weights=weights))
    return centre, math.sqrt(np.average((logs - centre) ** 2, weights=weights))


@dataclass(frozen=True)
class _ClaimsLikelihood(Likelihood):
    exact: Points  # all three hold logarithms
    censored: Points
    deductibles: Points

    def __call__(self, family: Any, p: Parameters) -> Values:
        total = _total(family.log_density(self.exact.values, p), self.exact.weights) - self._jacobian
        points, weights = self._survivals
        return total + _total(family.log_survival(points, p), weights) if len(points) else total

    @cached_property
    def _jacobian(self) -> Values:
        return _total(*self.exact)

    @cached_property
    def _survivals(self) -> tuple[Array, Array]:
        values = np.concatenate([self.censored.values, self.deductibles.values])
        return values, np.concatenate([self.censored.weights, -self.deductibles.weights])

    def thinned(self, bins: int, breaks: Sequence[float] = ()) -> Likelihood:
        parts = self.exact, self.censored, self.deductibles
        return _ClaimsLikelihood(*(points.thinned(bins, breaks) for points in parts))


@dataclass(frozen=True, eq=False)
class Claims(Records):
    """Ground-up amounts, each truncated at its deductible. A censored claim's amount is its limit."""

    amount: Array
    deductible: Array
    censored: Array
    count: Array

    @cached_property
    def start(self) -> float:
        return float(self.deductible.min())

    @cached_property
    def amounts(self) -> Points:
        return Points.of(self.amount, self.count) if self.censored.any() else self.exact

    @cached_property
    def deductibles(self) -> Points:
        return Points.of(self.deductible, self.count)

    @cached_property
    def exact(self) -> Points:
        return Points.of(self.amount[~self.censored], self.count[~self.censored])

    @cached_property
    def frame(self) -> DataScale:
        centre, spread = _centre_and_spread(np.log(self.amount), self.count)
        excess = float(np.average(self.amount - self.deductible, weights=self.count))
        return DataScale(centre, spread, self.start, excess, float(self.exact.values[0]), float(self.amount.max()))

    @cached_property
    def likelihood(self) -> Likelihood:
        truncated = self.deductible > 0
        censored = Points.of(self.amount[self.censored], self.count[self.censored])
        deductibles = Points.of(self.deductible[truncated], self.count[truncated])
        return _ClaimsLikelihood(self.exact.logs(), censored.logs(), deductibles.logs())

    def shortfall(self, k: int) -> str:
        distinct = len(self.exact.values)
        if distinct <= k:
            return f"it needs {k + 1} different amounts below their limits, and the claims have {distinct}"
        return "" if self.frame.excess else "every claim equals its deductible"

    def among(self, kept: Array) -> "Claims":
        return Claims(self.amount[kept], self.deductible[kept], self.censored[kept], self.count[kept])

    def moved(self, shifts: Array) -> "Claims":
        """Without each claim's own factor on the scale, of which this is the log."""
        factors = np.exp(-shifts)
        return Claims(self.amount * factors, self.deductible * factors, self.censored, self.count)

    def reach(self, threshold: float) -> Array:
        """Which claims say something of the losses from the threshold up."""
        return np.where(self.censored, self.amount > threshold, self.amount >= threshold)

    def above(self, threshold: float) -> "Claims":
        """The losses from the threshold up, as if no deductible were lower."""
        kept = self.reach(threshold)
        deductible = np.maximum(self.deductible[kept], threshold)
        return Claims(self.amount[kept], deductible, self.censored[kept], self.count[kept])

    def reaching(self, attachment: float) -> float:
        """How many claims are known to pass the attachment."""
        return float(self.count[np.where(self.censored, self.amount >= attachment, self.amount > attachment)].sum())


@dataclass(frozen=True, eq=False)
class Bands(Records, Likelihood):
    """Grouped claims, in rising bands that do not overlap. Losses below `start` were not recorded."""

    low: Array
    high: Array  # infinite for an open band
    count: Array
    start: float

    @property
    def deductibles(self) -> Points:
        return Points(np.array([self.start]), np.array([self.n]))

    @cached_property
    def frame(self) -> DataScale:
        typical = np.where(np.isfinite(self.high), (self.low + self.high) / 2, 2 * self.low)
        centre, spread = _centre_and_spread(np.log(typical), self.count)
        excess = float(np.average(typical, weights=self.count)) - self.start
        return DataScale(centre, spread, self.start, excess, float(self.high[0]), float(self.low[-1]), grouped=True)

    @property
    def likelihood(self) -> Likelihood:
        return self

    def __call__(self, family: Any, p: Parameters) -> Values:
        edges = np.concatenate([[self.start], self.low, self.high])
        inner = family.log_survival(np.log(edges), p)
        log_survival = np.where(np.isinf(edges), -np.inf, np.where(edges == 0, 0.0, inner))
        at_start, at_low, at_high = np.split(log_survival, [1, 1 + len(self.low)], axis=-1)
        return _total(at_low - at_start + log_complement(at_high - at_low), self.count)

    def shortfall(self, k: int) -> str:
        bands = len(self.count)
        return f"it needs claims in {k + 1} bands, and they lie in {bands}" if bands <= k else ""

    def above(self, threshold: float) -> "Bands":
        """From the threshold or, if that lies inside a band, from the top of that band."""
        kept = self.low >= threshold
        start = max(self.start, threshold, float(self.high[~kept].max(initial=0)))
        return Bands(self.low[kept], self.high[kept], self.count[kept], start)

    def reaching(self, attachment: float) -> float:
        """How many claims are known to pass the attachment."""
        return float(self.count[self.low >= attachment].sum())


@dataclass(frozen=True, eq=False)
class Counts(Records, Likelihood):
    claims: Array
    exposure: Array
    count: Array
    is_open: Array  # for a class such as 4+, which has these claims or more

    @property
    def open_from(self) -> float:
        """From this many claims up, the records do not tell one number from another."""
        return float(self.claims[self.is_open].min(initial=math.inf))

    @cached_property
    def frame(self) -> DataScale:
        return DataScale(math.log(_total(self.claims, self.count) / _total(self.exposure, self.count)))

    @cached_property
    def likelihood(self) -> "Counts":
        return self.thinned(len(self.count))  # merges the rows that are alike, and no more

    def __call__(self, family: Any, p: Parameters) -> Values:
        return _total(family.log_chance(self.claims, self.is_open, self.exposure, p), self.count)

    def among(self, kept: Array) -> "Counts":
        return Counts(self.claims[kept], self.exposure[kept], self.count[kept], self.is_open[kept])

    def moved(self, shifts: Array) -> "Counts":
        """With each record's own factor on the rate, of which this is the log, in its exposure."""
        return Counts(self.claims, self.exposure * np.exp(shifts), self.count, self.is_open)

    def thinned(self, bins: int, breaks: Sequence[float] = ()) -> "Counts":
        keys = 2 * self.claims + self.is_open
        order = np.argsort(keys, kind="stable")
        classes, starts = np.unique(keys[order], return_index=True)
        groups = np.split(order, starts[1:])
        parts = [Points.of(np.log(self.exposure[rows]), self.count[rows]).thinned(bins) for rows in groups]
        log_exposure, count = map(np.concatenate, zip(*parts, strict=True))
        claims, is_open = np.divmod(np.repeat(classes, [len(part.values) for part in parts]), 2)
        return Counts(claims, np.exp(log_exposure), count, is_open > 0)

    def shortfall(self, k: int) -> str:
        if not self.claims.any():
            return "no record has a claim"
        classes = self.open_from + 1
        if classes <= k:
            return f"it needs {k + 1} classes, and the open one leaves {classes:.0f}"
        if self.is_open.all():
            return "every record is in an open class"
        return f"it needs {k + 1} records, and has {self.n:.0f}" if self.n <= k else ""

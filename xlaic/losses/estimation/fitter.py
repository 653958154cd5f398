"""Maximum likelihood: a family's best interior peak, or the limiting curve that does as well."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from xlaic.losses.distributions.family import DataScale, Family, Parameters
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation import search
from xlaic.losses.estimation.strata import NO_EFFECTS, Effects
from xlaic.losses.records import Bands, Claims, Likelihood, Records

_COARSE_BINS, _FINE_BINS = 40, 2000
_FINE_BINS_PAST_3 = 300  # the probes of a search grow as the square of the number of parameters
FLAT = 1e-5  # a curvature of the log-likelihood below this leaves a parameter undetermined
_WORTH_POLISHING = 1e-3  # how far, per record, a peak on the coarse points may lie below the best


@dataclass(frozen=True)
class Fit:
    family: Family
    loglik: float
    parameters: Parameters  # the family's own; at a boundary, so near the edge that they give the limiting curve
    boundary: str
    curve: Family  # what is priced: the family, or its limiting curve
    # That curve's parameters, each as a column: the estimate, a small step up each axis of the covariance, and down.
    nearby: Parameters
    stretch: Array  # for each axis, a standard error over the step
    point: tuple[float, ...] = ()  # where the search ended
    effects: Effects = NO_EFFECTS  # with terms, the parameters are those of the base class in the year priced
    parts: tuple["Fit", ...] = ()  # one for each class, if their parameters are apart

    @property
    def estimate(self) -> Parameters:
        return tuple(column[0, 0] for column in self.nearby)

    @property
    def identity(self) -> Hashable:
        """The same for the fits that have come to one curve for every record."""
        curves, terms = tuple(part.curve for part in self.parts or (self,)), self.effects.terms
        if terms.by and set(curves) == {self.curve} and self.curve.is_one_scale:
            return (self.curve,), terms._replace(factors=(terms.by,), by="")
        return curves, terms

    def changes(self, values: Array) -> Array:
        """From a quantity at each of `nearby`, its change over one standard error along each axis."""
        up, down = values[1 : 1 + len(self.stretch)], values[1 + len(self.stretch) :]
        return np.asarray(((up - down).T * self.stretch / 2).T)

    def standard_error(self, values: Array) -> float:
        """By the delta method, from a quantity at each of `nearby`."""
        return math.hypot(*self.changes(values)) if np.isfinite(values).all() else math.inf


@dataclass(frozen=True)
class Unfitted:
    family: Family
    reason: str


class Fitter:
    """Fits families to one set of records, each at most once. A `start` takes the place of their least deductible."""

    def __init__(self, records: Records, start: float | None = None) -> None:
        self.records = records
        least = records.start if isinstance(records, Claims | Bands) else 0.0
        self.start = least if start is None else start
        self._fits: dict[Family, Fit | Unfitted] = {}
        self._likelihoods: dict[tuple[int, tuple[float, ...]], Likelihood] = {}
        # Two log-likelihoods this close count as equal. Rounding grows with the number of records.
        self._tie = 1e-3 + 1e-9 * records.n

    @cached_property
    def frame(self) -> DataScale:
        return self.records.frame._replace(start=self.start)

    def fit(self, family: Family) -> Fit | Unfitted:
        if reason := family.shortfall(self.records):
            return Unfitted(family, reason)
        if (placed := family.placed(self.records)) is not family:
            return self.fit(placed)
        with np.errstate(all="ignore"):
            return self._remembered(family)

    def _remembered(self, family: Family) -> Fit | Unfitted:
        if family not in self._fits:
            self._fits[family] = self._best(family)
        return self._fits[family]

    def _best(self, family: Family) -> Fit | Unfitted:
        if reason := family.obstacle(self.frame):
            return Unfitted(family, reason)
        interior, met_cliff = self._interior(family)
        fits = [*self._limits(family), *interior]
        height = max((fit.loglik for fit in fits), default=-math.inf)
        special_cases = [fit.loglik for fit in map(self._remembered, family.contains) if isinstance(fit, Fit)]
        if not fits or height < max(special_cases, default=height) - 3 * self._tie:
            return Unfitted(family, family.degeneracy if met_cliff else "no maximum of its likelihood was found")
        return next(fit for fit in fits if fit.loglik >= height - self._tie)

    def _limits(self, family: Family) -> list[Fit]:
        """The best of each limiting curve, the simplest first."""
        fits = []
        for limit in family.limits:
            fit = self._remembered(limit.curve)
            if isinstance(fit, Fit):
                words = "; then ".join(filter(None, (limit.words, fit.boundary)))
                parameters = limit.embed(self.frame, *fit.parameters)
                fits.append(replace(fit, family=family, parameters=parameters, boundary=words))
        return sorted(fits, key=lambda fit: len(fit.curve.grid))

    def _interior(self, family: Family) -> tuple[list[Fit], bool]:
        """The highest proper peak, if there is one, and whether some climb led to a degenerate curve."""
        n = self.records.n
        coarse = self._objective(family, self._thinned(_COARSE_BINS, family.breaks))
        rough = search.climb(coarse, _starts(family, coarse), max(1e-6 / n, 1e-13))
        proper = self._proper(family, rough)
        met_cliff = len(proper) < np.isfinite(rough.heights).sum()
        if not proper:
            return [], met_cliff
        heights = rough.heights[proper]
        _, distinct = np.unique(np.round(n * (heights.max() - heights), 3), return_index=True)
        chosen = [proper[place] for place in distinct if heights[place] > heights.max() - _WORTH_POLISHING]
        fine = self._objective(family, self._thinned(_FINE_BINS if family.k <= 3 else _FINE_BINS_PAST_3, family.breaks))
        peaks = search.refined(fine, search.resume(fine, rough, chosen, max(1e-8 / n, 1e-14)))
        proper = self._proper(family, peaks)
        if not proper:
            return [], True
        return [self._fit_at(family, peaks, max(proper, key=peaks.heights.__getitem__))], met_cliff

    def _proper(self, family: Family, peaks: search.Peaks) -> list[int]:
        frame = self.frame
        runs = np.flatnonzero(np.isfinite(peaks.heights)).tolist()
        return [run for run in runs if not family.is_degenerate(frame, family.at(frame, tuple(peaks.points[run])))]

    def _fit_at(self, family: Family, peaks: search.Peaks, run: int) -> Fit:
        points, stretch, boundary = around(family, peaks, run, self.records.n)
        nearby = tuple(np.broadcast_arrays(*self._parameters(family, points)))
        estimate = tuple(column[0, 0] for column in nearby)
        loglik = float(self.records.likelihood(family, estimate))
        return Fit(family, loglik, estimate, boundary, family, nearby, stretch, tuple(points[0]))

    def _parameters(self, family: Family, points: Array) -> Parameters:
        return family.at(self.frame, tuple(points[..., place, None] for place in range(points.shape[-1])))

    def _objective(self, family: Family, likelihood: Likelihood) -> search.Objective:
        def mean_loglik(points: Array) -> Array:
            values = likelihood(family, self._parameters(family, points)) / self.records.n
            return np.where(np.isfinite(values), values, -np.inf)

        return mean_loglik

    def _thinned(self, bins: int, breaks: tuple[float, ...]) -> Likelihood:
        if (bins, breaks) not in self._likelihoods:
            finer = self.records.likelihood if bins == _FINE_BINS else self._thinned(_FINE_BINS, breaks)
            self._likelihoods[bins, breaks] = finer.thinned(bins, breaks)
        return self._likelihoods[bins, breaks]


def around(family: Family, peaks: search.Peaks, run: int, n: float) -> tuple[Array, Array, str]:
    """The points of a fit's `nearby`, their `stretch`, and the words for an axis that is left undetermined."""
    information = n * peaks.curvatures[run]
    determined = information > FLAT
    for place in family.at_edge(tuple(peaks.points[run])):
        determined[np.abs(peaks.axes[run][:, place]).argmax()] = False
    lengths = search.probe_lengths(peaks.curvatures[run])[determined]
    steps = peaks.axes[run][determined] * lengths[:, None]
    points = peaks.points[run] + np.concatenate([np.zeros((1, len(information))), steps, -steps])
    return points, information[determined] ** -0.5 / lengths, "" if determined.all() else family.edge


def _starts(family: Family, objective: search.Objective) -> Array:
    """The best point of the grid for each value of the first coordinate. Few parameters need only the best of those."""
    size = len(family.grid)
    grid = np.array(list(product(*family.grid))).reshape(len(family.grid[0]), -1, size)
    heights = np.array([objective(points) for points in grid])
    starts = grid[np.arange(len(grid)), heights.argmax(axis=1)]
    order = np.argsort(-heights.max(axis=1), kind="stable")
    return np.asarray(starts[order if size > 2 else order[:size]])

"""The likelihood of a family with terms, as a surface for the search to climb.

A term only shifts the log of a stratum's scale or rate. So the slopes and curvatures of all the coefficients follow
from those of one shift in each stratum, and a step costs no more for a hundred classes than for two.
"""

from functools import cached_property
from typing import Any, cast

import numpy as np

from xlaic.losses.distributions.family import DataScale, Family, Parameters
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation import search
from xlaic.losses.estimation.scatter import Scatter
from xlaic.losses.estimation.strata import Effects, Strata, Terms
from xlaic.losses.records import Claims, Counts

NO_CLAIMS = -40.0  # the shift of a class that has none, whose rate runs to 0
_ALIASED = 1e-11  # of the largest variance in a design; a direction with less is the sum of others
_SHIFT_PROBE = 2e-3  # of the spread


class Design:
    """The terms as columns, with a row for each stratum. The search moves along centred and uncorrelated ones."""

    def __init__(self, strata: Strata, terms: Terms, price_year: float) -> None:
        self.strata, self.terms, self.price_year = strata, terms, price_year
        self.void = {name: strata.level_sums(name, strata.claims) == 0 for name in terms.factors}
        self._free = {name: np.setdiff1d(np.flatnonzero(~void), strata.base(name)) for name, void in self.void.items()}
        columns = [(strata.years - price_year)[:, None]] * terms.trend
        columns += [strata.factors[name].codes[:, None] == levels for name, levels in self._free.items()]
        self._columns = np.hstack(columns).astype(float)
        self.is_void = np.zeros(len(strata), bool)
        for name, void in self.void.items():
            self.is_void |= void[strata.factors[name].codes]
        weights = np.where(self.is_void, 0, strata.weights)
        self._shares = weights / weights.sum()
        centre = self._shares @ self._columns
        centred = self._columns - centre
        variances, axes = np.linalg.eigh(centred.T * self._shares @ centred)
        kept = variances > _ALIASED * variances.max(initial=0)
        self._scaling = axes[:, kept] / np.sqrt(variances[kept])
        self.matrix, self.reference = centred @ self._scaling, -centre @ self._scaling

    def shifts(self, coordinates: Array) -> Array:
        """Of each stratum, from the centre of the records."""
        return np.where(self.is_void, NO_CLAIMS, coordinates @ self.matrix.T)

    def coordinates(self, effects: Effects) -> Array:
        """Those of a model with these terms, or some of them."""
        return np.asarray(effects.shifts(self.strata)[0] * self._shares @ self.matrix)

    def effects(self, coordinates: Array) -> Effects:
        """From a row of coordinates for each of a fit's `nearby`."""
        ends = np.cumsum([self.terms.trend, *map(len, self._free.values())])
        trend, *by_factor, _ = np.split(coordinates @ self._scaling.T, ends, axis=1)
        relativities = {}
        for (name, levels), estimates in zip(self._free.items(), by_factor, strict=True):
            relativities[name] = np.tile(NO_CLAIMS * self.void[name], (len(coordinates), 1))
            relativities[name][:, levels] = estimates
        return Effects(self.terms, self.price_year, trend.sum(axis=1), relativities)


class ClaimsByStratum:
    """Each stratum's log-likelihood of ln x, from a shift for each."""

    def __init__(self, exact: Scatter, censored: Scatter, deductibles: Scatter) -> None:
        self.exact, self.censored, self.deductibles = exact, censored, deductibles

    def __call__(self, family: Any, p: Parameters, shifts: Array) -> Array:
        def sums(function: Any, points: Scatter) -> Any:
            if not len(points.values):
                return 0.0
            return points.sums(function(points.values - shifts[..., points.groups], p), shifts.shape[-1])

        survivals = sums(family.log_survival, self.censored) - sums(family.log_survival, self.deductibles)
        return np.asarray(sums(family.log_density, self.exact) + survivals)

    def thinned(self, bins: int) -> "ClaimsByStratum":
        return ClaimsByStratum(self.exact.thinned(bins), self.censored.thinned(bins), self.deductibles.thinned(bins))

    @cached_property
    def constant(self) -> float:
        """What turns the total into that of the amounts as they are listed."""
        return -float((self.exact.values * self.exact.weights).sum())

    def frame(self, near: DataScale, shifts: Array) -> DataScale:
        """With the smallest and largest claims as these shifts leave them."""
        exact, censored = (np.exp(each.values - shifts[each.groups]) for each in (self.exact, self.censored))
        return near._replace(smallest=exact.min(), largest=max(exact.max(), censored.max(initial=0)))


class CountsByStratum:
    """Each stratum's log-likelihood, from a shift for each. The points are logs of exposures, grouped by `keys`."""

    constant = 0.0

    def __init__(self, points: Scatter, keys: Array) -> None:
        self.points, self.keys = points, keys
        strata, self._claims, is_open = keys[:, points.groups]
        self._by_stratum, self._is_open = points._replace(groups=strata.astype(np.intp)), is_open > 0

    def __call__(self, family: Any, p: Parameters, shifts: Array) -> Array:
        points = self._by_stratum
        exposure = np.exp(points.values + shifts[..., points.groups])
        return points.sums(family.log_chance(self._claims, self._is_open, exposure, p), shifts.shape[-1])

    def thinned(self, bins: int) -> "CountsByStratum":
        return CountsByStratum(self.points.thinned(bins // 2), self.keys)

    def frame(self, near: DataScale, shifts: Array) -> DataScale:
        return near


ByStratum = ClaimsByStratum | CountsByStratum


def by_stratum(strata: Strata) -> ByStratum:
    if isinstance(counts := strata.records, Counts):
        outcomes, codes = np.unique(2 * counts.claims + counts.is_open, return_inverse=True)
        pairs, groups = np.unique(strata.places * len(outcomes) + codes, return_inverse=True)
        keys = np.array([pairs // len(outcomes), *np.divmod(outcomes[pairs % len(outcomes)], 2)])
        return CountsByStratum(Scatter.of(np.log(counts.exposure), counts.count, groups), keys)
    claims = cast("Claims", strata.records)

    def logs(amounts: Array, kept: Array) -> Scatter:
        return Scatter.of(np.log(amounts[kept]), claims.count[kept], strata.places[kept])

    ends = logs(claims.amount, ~claims.censored), logs(claims.amount, claims.censored)
    return ClaimsByStratum(*ends, logs(claims.deductible, claims.deductible > 0))


class Surface:
    """The mean log-likelihood of a record. A point has the family's coordinates, and then the design's in spreads."""

    def __init__(self, family: Family, frame: DataScale, design: Design, likelihood: ByStratum) -> None:
        self.family, self.frame, self.design, self.likelihood = family, frame, design, likelihood
        self.size = len(family.grid)

    def __call__(self, points: Array) -> Array:
        values = self._each(points[..., : self.size], self.shifts(points)).sum(axis=-1)
        return np.where(np.isfinite(values), values, -np.inf)

    def coordinates(self, points: Array) -> Array:
        """Those of the design."""
        return points[..., self.size :] * self.frame.spread

    def shifts(self, points: Array) -> Array:
        return self.design.shifts(self.coordinates(points))

    def _each(self, u: Array, shifts: Array) -> Array:
        p = self.family.at(self.frame, tuple(u[..., place, None] for place in range(self.size)))
        return self.likelihood(self.family, p, shifts) / self.design.strata.records.n

    def measure(self, peaks: search.Peaks, longest_axis: float) -> search.Measures:
        """Of a single run."""
        (point,), _, (axes,), (curvatures,) = peaks
        size, own = self.size, axes[:, : self.size]
        own_curvatures, turn = np.linalg.eigh(own.T * np.abs(curvatures) @ own)
        lengths = np.append(search.probe_lengths(own_curvatures, longest_axis), _SHIFT_PROBE)
        offsets = search.directions(size + 1) * lengths
        offsets = np.concatenate([np.zeros((1, size + 1)), offsets, -offsets])
        shifts = self.shifts(point) + self.frame.spread * offsets[:, size:]
        values = self._each(point[:size] + offsets[:, :size] @ turn.T, shifts)
        if not np.isfinite(values).all():
            return search.Measures(np.zeros((1, len(point))), curvatures[None].copy(), axes[None], np.array([False]))
        slopes, hessians = search.differences((values[1:] - values[0]).T, lengths)
        matrix = np.where(self.design.is_void[:, None], 0, self.design.matrix)
        across = turn @ hessians[:, :size, size].T @ matrix
        within = turn @ hessians[:, :size, :size].sum(axis=0) @ turn.T
        hessian = np.block([[within, across], [across.T, matrix.T * hessians[:, size, size] @ matrix]])
        slope = np.append(turn @ slopes[:, :size].sum(axis=0), slopes[:, size] @ matrix)
        bends, new_axes = np.linalg.eigh(hessian)
        return search.Measures((slope @ new_axes)[None], bends[None], new_axes.T[None], np.array([True]))

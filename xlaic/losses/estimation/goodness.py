"""Tests of fit that allow for each claim's own deductible and limit.

Under the right model, a claim's place in the distribution above its own deductible is uniform. Kolmogorov-Smirnov and
Anderson-Darling measure the Kaplan-Meier estimate of those places against the uniform. They have no p-value here,
because their tables do not hold for estimated parameters.

The chi-square test does allow for them: it leaves out the part of the residuals that a change of the parameters could
remove, and a degree of freedom with each (the statistic of Dzhaparidze and Nikulin).

A model with terms is tested on the records with its effects taken out. Classes with curves of their own add their
chi-square statistics and degrees of freedom.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from scipy.special import chdtrc, xlogy  # type: ignore[import-untyped]

from xlaic.losses.distributions.curves import Curve
from xlaic.losses.distributions.family import Family
from xlaic.losses.distributions.severity import Severity
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation import experience
from xlaic.losses.estimation.fitter import Fit
from xlaic.losses.records import Bands, Claims, Counts, Points, Records

_LEAST_IN_BAND, _MOST_BANDS = 5, 20
_CELLS = 20_000  # in a larger sample, neighbours with the same terms are taken together
_LEAST_VARIANCE = 1e-12
_LEAST_APART = 1e-5  # directions that are closer than this differ only by rounding
_LEAST_HAZARD = 1e-300
_ROUNDING = 1e-9  # hazards that are equal on paper differ by a smaller share than this


class Goodness(NamedTuple):
    """None where a statistic does not apply, or the records are too few for it."""

    ks: float | None = None
    ad: float | None = None
    chi_square: float | None = None
    degrees: float | None = None
    p_value: float | None = None


class _Sample(NamedTuple):
    """Claims in rising order, as logarithms."""

    amounts: Array
    terms: Array  # the place of each claim's deductible in `deductibles`
    deductibles: Array
    censored: Array
    weights: Array
    knots: Array  # of the amounts and deductibles, at which a curve is computed


class Tester:
    def __init__(self, records: Records) -> None:
        self.records = records
        self._known: dict[Family, Goodness] = {}

    def test(self, fit: Fit) -> Goodness:
        """`fit` must be of these records."""
        if fit.curve not in self._known:
            self._known[fit.curve] = together([(self, fit)])
        return self._known[fit.curve]

    def chi_square(self, fit: Fit) -> Goodness:
        if isinstance(self.records, Counts):
            return _test_counts(self.records, fit)
        if isinstance(self.records, Bands):
            return _test_bands(self.records, fit)
        # A band's expected claims are the model's hazard, summed over the claims that were open to it.
        edges, actual, exits, entries = self._bands
        nearby = Curve(cast("Severity", fit.curve), fit.nearby, cast("Claims", self.records).start)
        expected = np.diff(_hazard_below(nearby, exits, edges) - _hazard_below(nearby, entries, edges), prepend=0)
        deviance = 2 * (xlogy(actual, actual / expected[0]) - actual + expected[0])
        residuals = np.sign(actual - expected[0]) * np.sqrt(np.maximum(deviance, 0))
        return _chi_square(residuals, _removable(fit, fit.changes(expected) / np.sqrt(expected[0])))

    def hazards(self, fit: Fit) -> tuple[Array, Array, Array]:
        """Each claim's cumulative hazard above its deductible, whether it is censored, and its weight."""
        sample = self._sample
        curve = Curve(cast("Severity", fit.curve), fit.estimate, cast("Claims", self.records).start)
        at_knots = curve.log_survival(sample.knots)
        entered = np.interp(sample.deductibles, sample.knots, at_knots)[sample.terms]
        return entered - np.interp(sample.amounts, sample.knots, at_knots), sample.censored, sample.weights

    @cached_property
    def _sample(self) -> _Sample:
        claims = cast("Claims", self.records)
        order = _in_order(claims)
        deductibles, terms = np.unique(claims.deductible[order], return_inverse=True)
        censored = claims.censored[order]
        cells = (np.arccos(np.linspace(1, -1, len(order))) * _CELLS / np.pi).astype(np.int64)  # finest in the tails
        keys = (cells * len(deductibles) + terms) * 2 + censored
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        logs, count = np.log(claims.amount[order]), np.bincount(places, claims.count[order])
        # Averaged as gaps, so that claims equal to their deductible stay equal to it.
        amounts = logs[firsts] + np.bincount(places, claims.count[order] * (logs - logs[firsts][places])) / count
        entries = np.log(deductibles)
        knots = np.union1d(_spaced(np.sort(amounts)), _spaced(entries))
        return _Sample(amounts, terms[firsts], entries, censored[firsts], count, knots)

    @cached_property
    def _bands(self) -> tuple[Array, Array, Points, Points]:
        """Logs of the inner edges, the exact claims in each band, and where all claims leave and enter."""
        claims = cast("Claims", self.records)
        amounts, weights = claims.exact
        running = np.cumsum(weights)
        bands = int(max(1, min(running[-1] / _LEAST_IN_BAND, 2 * running[-1] ** 0.4, _MOST_BANDS)))
        lasts = np.unique(np.searchsorted(running, running[-1] * np.arange(1, bands) / bands))
        lasts = lasts[lasts < len(amounts) - 1]
        edges = np.log((amounts[lasts] + amounts[lasts + 1]) / 2)  # midway, so that rounded amounts do no harm
        actual = np.diff(running[lasts], prepend=0, append=running[-1])
        exits = claims.amounts.logs().thinned(_CELLS // 10)
        return edges, actual, exits, claims.deductibles.thinned(_CELLS // 10, np.exp(edges)).logs()


@np.errstate(all="ignore")
def together(parts: Sequence[tuple[Tester, Fit]]) -> Goodness:
    """The tests of one model, whose parts are each fitted to records of their own."""
    tested = [each for each in (tester.chi_square(fit) for tester, fit in parts) if each.degrees]
    statistic, degrees = sum(each.chi_square or 0 for each in tested), sum(each.degrees or 0 for each in tested)
    goodness = Goodness(None, None, statistic, degrees, float(chdtrc(degrees, statistic))) if tested else Goodness()
    if not isinstance(parts[0][0].records, Claims):
        return goodness
    ks, ad = _distances(*map(np.concatenate, zip(*(tester.hazards(fit) for tester, fit in parts), strict=True)))
    return goodness._replace(ks=ks, ad=ad)


def _in_order(claims: Claims) -> Array:
    """By amount. Only the ties are sorted by their terms too, which is slow."""
    order = np.argsort(claims.amount)
    equals_next = np.diff(claims.amount[order]) == 0
    is_tied = np.append(equals_next, False) | np.append(False, equals_next)
    tied = claims.among(order[is_tied])
    order[is_tied] = order[is_tied][np.lexsort((tied.count, tied.deductible, tied.censored, tied.amount))]
    return order


def _spaced(values: Array) -> Array:
    """All of a few sorted values; of many, so many that a curve is straight between them. The outermost stay."""
    ranks = (1 - np.cos(np.linspace(0, np.pi, min(2 * len(values), _CELLS)))) / 2 * (len(values) - 1)
    return np.asarray(values[ranks.round().astype(np.intp)])


def _removable(fit: Fit, changes: Array) -> Array:
    """The axes of a model with terms move its curve in no more ways than the curve has parameters."""
    ways = len(fit.curve.grid)
    if len(changes) <= ways or not np.isfinite(changes).all():
        return changes
    _, sizes, directions = np.linalg.svd(changes, full_matrices=False)
    return np.asarray(sizes[:ways, None] * directions[:ways])


def _distances(hazards: Array, censored: Array, count: Array) -> tuple[float, float]:
    """Kolmogorov-Smirnov and Anderson-Darling, from each claim's cumulative hazard above its deductible."""
    n = count.sum()
    # A censored claim exceeds its limit, so it is still at risk when an exact claim ends there.
    order = np.argsort(hazards * (1 + _ROUNDING * censored) + _LEAST_HAZARD * censored)
    hazards, censored, count = np.maximum(hazards[order], 0), censored[order], count[order]
    beyond = np.cumprod(1 - np.where(censored, 0, count) / np.cumsum(count[::-1])[::-1])
    places, after = -np.expm1(-hazards), 1 - beyond
    ks = max(np.abs(after - places).max(), np.abs(np.append(0, after[:-1]) - places).max())
    # A claim equal to its deductible would make Anderson-Darling infinite, so it counts as half a claim's step above.
    logs = np.log(np.where(places > 0, places, min(0.5 / n, places[places > 0].min(initial=1))))
    end = 1.0 if beyond[-1] == 0 else places[-1]
    lower = (after**2 * np.diff(logs, append=np.log(end))).sum()
    upper = hazards[0] + (beyond[:-1] ** 2 * np.diff(hazards)).sum()
    return float(ks), float(n * (lower + upper - end))


def _hazard_below(curve: Curve, points: Points, edges: Array) -> Array:
    """For each edge, and then for no edge, the cumulative hazard at min(point, edge), summed over the points."""
    hazards = -np.atleast_2d(curve.log_survival(np.concatenate([edges, points.values])))
    at_edges, at_points = hazards[:, : len(edges)], hazards[:, len(edges) :]
    sums = np.pad(np.cumsum(at_points * points.weights, axis=1), ((0, 0), (1, 0)))
    weights = np.append(0, np.cumsum(points.weights))
    below = np.searchsorted(points.values, edges)
    return np.column_stack([sums[:, below] + at_edges * (weights[-1] - weights[below]), sums[:, -1]])


def _test_bands(bands: Bands, fit: Fit) -> Goodness:
    edges = np.setdiff1d([bands.start, *bands.low, *bands.high], [np.inf])
    actual = np.bincount(np.searchsorted(edges, bands.low), bands.count, len(edges))
    beyond = Curve(cast("Severity", fit.curve), fit.nearby, bands.start).survival(edges)
    chances = -np.diff(beyond, append=0)
    starts = _merged(bands.n * chances[0], actual)
    actual, expected = np.add.reduceat(actual, starts), bands.n * np.add.reduceat(chances, starts, axis=1)
    spread = np.sqrt(np.maximum(expected[0], _LEAST_VARIANCE))
    # The fixed total takes a degree of freedom, as a parameter that scaled every band would.
    changes = np.vstack([fit.changes(expected), expected[0]])
    return _chi_square((actual - expected[0]) / spread, changes / spread)


def _test_counts(counts: Counts, fit: Fit) -> Goodness:
    """Records differ in exposure, and so in their chances, which gives the bands a covariance of no simple form."""
    edges = experience.count_edges(counts)
    actual = experience.actual_counts(counts, edges)
    chances, weights = experience.count_chances(counts, fit, edges)
    starts = _merged(weights @ chances[0], actual)
    actual, chances = np.add.reduceat(actual, starts)[:-1], np.add.reduceat(chances, starts, axis=2)[..., :-1]
    if not len(actual):
        return Goodness()
    expected = weights @ chances
    covariance = np.diag(expected[0]) - (chances[0].T * weights) @ chances[0]
    variances, axes = np.linalg.eigh(covariance)
    whiten = axes / np.sqrt(np.maximum(variances, _LEAST_VARIANCE))
    return _chi_square((actual - expected[0]) @ whiten, _removable(fit, fit.changes(expected) @ whiten))


def _merged(expected: Array, actual: Array) -> list[int]:
    """Where the bands start once neighbours are joined until each expects enough records."""
    # A band with twice the least number of records is kept too, or a model could hide a tail that it does not expect.
    sizes = np.maximum(expected, actual / 2)
    starts, held = [0], 0.0
    for band, number in enumerate(sizes):
        held += number
        if held >= _LEAST_IN_BAND and sizes[band + 1 :].sum() >= _LEAST_IN_BAND:
            starts.append(band + 1)
            held = 0.0
    return starts


def _chi_square(residuals: Array, changes: Array) -> Goodness:
    if len(residuals) <= len(changes) or not (np.isfinite(residuals).all() and np.isfinite(changes).all()):
        return Goodness()
    # Two parameters that move only the last band take one degree of freedom between them.
    directions = changes.T / np.maximum(np.linalg.norm(changes, axis=1), 1e-300)
    steps, _, rank, _ = np.linalg.lstsq(directions, residuals, rcond=_LEAST_APART)
    degrees, removable = len(residuals) - int(rank), directions @ steps
    statistic = float(((residuals - removable) ** 2).sum())
    return Goodness(chi_square=statistic, degrees=float(degrees))

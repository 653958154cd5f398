"""Whether a listing starts at a threshold that nobody has stated."""

import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from xlaic.losses.distributions.severity import (
    EXPONENTIAL,
    INVERSE_GAMMA,
    LOGNORMAL,
    SINGLE_PARAMETER_PARETO,
    WEIBULL,
    Severity,
)
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.fitter import Fit, Fitter
from xlaic.losses.estimation.strata import Strata
from xlaic.losses.records import Claims, Points

_TELLING_GAIN = 10.0  # in AIC
_TELLING_IN_GROUP = 14.0  # higher, since many groups are tried
_OUTER = np.array([0.25, 0.125])  # the shares of the claims that are in the first or last years
_LEAST_CLAIMS, _LOWEST, _MOST_CLAIMS = 8, 60, 1000
_MATERIAL = 0.05  # of the way from the least deductible to the median


def unstated_threshold(claims: Claims, telling_gain: float = _TELLING_GAIN) -> float | None:
    """The smallest claim, if the claims are fitted far better as starting there than at their deductibles.

    Only the lowest claims are looked at, so that the shape of the tail has no say.
    """
    amounts, weights = claims.amounts
    if claims.n < _LEAST_CLAIMS or len(amounts) < 4:
        return None
    step = float(np.diff(amounts[:_LOWEST]).min())  # a rounded amount stands for losses up to a step lower
    start = amounts[0] - step
    median = amounts[np.searchsorted(np.cumsum(weights), claims.n / 2)]
    if start - claims.start <= _MATERIAL * (median - claims.start):
        return None
    lowest = _lowest(claims, step)
    from_start = _least_aic(lowest.above(start), SINGLE_PARAMETER_PARETO, EXPONENTIAL)
    as_listed = _least_aic(lowest, LOGNORMAL, WEIBULL, INVERSE_GAMMA)
    return float(amounts[0]) if math.isfinite(as_listed) and as_listed - from_start > telling_gain else None


def moving_threshold(strata: Strata, term: str) -> tuple[str, float] | None:
    """A class, or else the first or last years, whose claims have an unstated threshold; and its smallest claim."""
    for name, marked in _classes(strata, term) if term in strata.factors else _outer_years(strata):
        if start := unstated_threshold(cast("Claims", strata.among(marked).records), _TELLING_IN_GROUP):
            return name, start
    return None


def _classes(strata: Strata, factor: str) -> Iterator[tuple[str, Array]]:
    levels, codes = strata.factors[factor]
    return ((f'{factor} "{level}"', codes == code) for code, level in enumerate(levels))


def _outer_years(strata: Strata) -> Iterator[tuple[str, Array]]:
    years, claims = Points.of(strata.years, strata.claims)
    shares = np.cumsum(claims) / claims.sum()
    late = [(year, years[-1]) for year in years[np.searchsorted(shares, 1 - _OUTER)]]
    early = [(years[0], year) for year in years[np.searchsorted(shares, _OUTER)]]
    for first, last in dict.fromkeys(late + early):
        name = f"{first:g}" if first == last else f"{first:g} to {last:g}"
        yield name, (first <= strata.years) & (strata.years <= last)


def _lowest(claims: Claims, step: float) -> Claims:
    """Claims at evenly spaced ranks, with equal ones spread over a step. All but the lowest are censored."""
    order = np.argsort(claims.amount, kind="stable")
    ranks = np.linspace(0.5, claims.n - 0.5, int(min(claims.n, _MOST_CLAIMS)))
    rows = order[np.searchsorted(np.cumsum(claims.count[order]), ranks)]
    amounts, deductibles = claims.amount[rows], claims.deductible[rows]
    first, past = np.searchsorted(amounts, amounts), np.searchsorted(amounts, amounts, side="right")
    amounts = amounts - step * (past - np.arange(len(rows)) - 0.5) / (past - first)
    cap = amounts[:_LOWEST][-1]
    censored, kept = claims.censored[rows] | (amounts > cap), deductibles < np.minimum(amounts, cap)
    return Claims(np.minimum(amounts, cap)[kept], deductibles[kept], censored[kept], np.ones(kept.sum()))


def _least_aic(claims: Claims, *families: Severity) -> float:
    fits = map(Fitter(claims).fit, families)
    return min((2 * fit.family.k - 2 * fit.loglik for fit in fits if isinstance(fit, Fit)), default=math.inf)

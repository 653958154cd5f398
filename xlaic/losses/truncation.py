"""Whether a listing starts at a threshold that nobody has stated."""

import math

import numpy as np

from xlaic.losses.estimation import Fit, Fitter
from xlaic.losses.records import Claims
from xlaic.losses.severity import EXPONENTIAL, INVERSE_GAMMA, LOGNORMAL, SINGLE_PARAMETER_PARETO, WEIBULL, Severity

_TELLING_GAIN = 10.0  # in AIC
_LEAST_CLAIMS, _LOWEST, _MOST_CLAIMS = 8, 60, 1000
_MATERIAL = 0.05  # of the way from the least deductible to the median


def unstated_threshold(claims: Claims) -> float | None:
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
    return float(amounts[0]) if math.isfinite(as_listed) and as_listed - from_start > _TELLING_GAIN else None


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

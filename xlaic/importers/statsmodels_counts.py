"""Testing the maximum of one of statsmodels' count or binary models, by its log-likelihood alone."""

import math
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from xlaic.importers.imported import Vector
from xlaic.importers.maximum import SHORTFALL, Regression

_NEAR_LIMIT = 0.01  # a share of inflated zeros, or of extra variance, below which an optimiser loses its slope
_RESTART = 0.1  # such a share, well inside its range
_LEAST_ALPHA = 1e-7  # as extra variance; below it, rounding swamps statsmodels' negative binomial
_LIMIT_GAP = 1e-4  # for each record: ten times the slope at which statsmodels stops on its way to a limit


class Peak(NamedTuple):
    loglik: float
    k: int
    falls_short: bool
    at_limit: bool  # loglik is the limit that the fit was approaching


class _CountModel:
    """Its points hold any zero inflation, then the mean, then any alpha, which a negative binomial has as a log."""

    def __init__(self, model: Any, size: int) -> None:
        self.model = model
        self.inflation = getattr(model, "exog_infl", None)
        designs = [model.exog] if self.inflation is None else [self.inflation, model.exog]
        has_alpha = size > sum(design.shape[1] for design in designs)
        self.logs_alpha = has_alpha and "NegativeBinomial" in type(model).__name__
        self.regression = Regression([*designs, np.ones((len(model.endog), 1))] if has_alpha else designs)
        main = getattr(model, "model_main", model)
        is_linear = getattr(main, "loglike_method", None) == "nb1" or getattr(main, "parameterization", None) == 1
        self.alpha_unit = 1 if is_linear else 1 / float(model.endog.mean() or 1)  # doubles the variance
        self._recent_terms = lru_cache(maxsize=2)(self._terms)  # each step starts where the last one ended

    def terms(self, point: Vector) -> Vector:
        return self._recent_terms(tuple(point))

    def _terms(self, point: tuple[float, ...]) -> Vector:
        params = np.array(point)
        if self.logs_alpha:
            params[-1] = max(np.exp(point[-1]), _LEAST_ALPHA * self.alpha_unit)
        return np.asarray(self.model.loglikeobs(params))

    def loglik(self, point: Vector) -> float:
        return float(self.terms(point).sum())

    def climb(self, start: Vector, enough: float) -> tuple[Vector, float]:
        return self.regression.climb(self.loglik, partial(self.regression.differences, self.terms), start, enough)

    def away_from_limits(self, point: Vector) -> Vector | None:
        """The point with a vanishing alpha or zero inflation moved well inside its range. None if it has neither."""
        moved = point.copy()
        # The more records there are, the nearer to the limit the slope is clear, and the shorter the way back.
        share = np.clip(10 / math.sqrt(len(self.model.endog)), _NEAR_LIMIT, _RESTART)
        if self.logs_alpha and point[-1] < math.log(_NEAR_LIMIT * self.alpha_unit):
            moved[-1] = math.log(share * self.alpha_unit)
        if self.inflation is not None:
            width = self.inflation.shape[1]
            if np.median(self.model.model_infl.predict(point[:width])) < _NEAR_LIMIT:
                moved[:width] = Regression([self.inflation]).coefficients_for([math.log(share)])
        return None if np.array_equal(moved, point) else moved


def highest_point(model: Any, params: Vector) -> Peak:
    counts, start = _CountModel(model, len(params)), np.array(params, dtype=float)
    if counts.logs_alpha:
        start[-1] = np.log(start[-1])
    loglik, k = counts.loglik(start), counts.regression.rank
    if not math.isfinite(loglik):
        return Peak(loglik, k, falls_short=True, at_limit=False)
    restart = counts.away_from_limits(start)
    if restart is None:
        _, best = counts.climb(start, loglik + SHORTFALL)
        return Peak(loglik, k, falls_short=best > loglik + SHORTFALL, at_limit=False)
    # A limit is never reached, and the more records there are, the further below it a sound fit stops.
    enough = loglik + SHORTFALL + _LIMIT_GAP * len(model.endog)
    point, best = max(counts.climb(start, enough), counts.climb(restart, enough), key=lambda found: found[1])
    if best <= loglik + SHORTFALL:
        return Peak(loglik, k, falls_short=False, at_limit=False)
    at_limit = best <= enough and counts.away_from_limits(point) is not None
    return Peak(best if at_limit else loglik, k, falls_short=not at_limit, at_limit=at_limit)

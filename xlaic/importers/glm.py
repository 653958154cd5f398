"""A generalised linear model from any library: whether it reached its maximum, and its score."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special  # type: ignore[import-untyped]

from xlaic.importers.imported import ImportedFit, Vector
from xlaic.importers.likelihoods import Means, with_amounts, with_counts
from xlaic.importers.maximum import SHORTFALL, Derivatives, Regression

_SATURATED = 1e-10  # a fitted mean this near to the end of its range gives no slope to follow


class Link(NamedTuple):
    of: Callable[[Vector], Vector]
    inverse: Callable[[Vector], Vector]
    derivative: Callable[[Vector], Vector]


@dataclass(frozen=True)
class Glm:
    """It holds only the rows that carry weight. Exactly one of `power`, `alpha` and `trials` gives its family."""

    means: Means
    design: Vector
    offset: Vector
    estimates: Vector
    link: Link
    power: float | None = None  # of the mean in the variance: 0 normal, 1 Poisson, 2 gamma, 3 inverse Gaussian
    alpha: float | None = None  # of a negative binomial
    trials: Vector | None = None  # of a binomial

    @cached_property
    def regression(self) -> Regression:
        return Regression([self.design])

    @cached_property
    def weights(self) -> Vector:
        return self.means.frequencies * self.means.precisions * (1 if self.trials is None else self.trials)

    @property
    def has_scale(self) -> bool:
        return self.power not in (None, 1)

    @property
    def is_saturated(self) -> bool:
        near_one = self.trials is not None and self.means.mu.max() > 1 - _SATURATED
        return self.power != 0 and bool(near_one or self.means.mu.min() < _SATURATED)

    def variance(self, mu: Vector) -> Vector:
        if self.power is not None:
            return abs(mu) ** self.power
        return mu * (1 - mu) if self.alpha is None else mu * (1 + self.alpha * mu)

    def deviance(self, mu: Vector) -> float:
        y = self.means.y
        if self.power != 0 and (mu < 0).any():
            return math.inf
        if self.power is not None:
            return float(self.weights @ _unit_deviances(y, mu, self.power))
        if self.alpha is None:
            return 2 * float(self.weights @ (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu)))
        size = 1 / self.alpha
        return 2 * float(self.weights @ (special.rel_entr(y, mu) - special.rel_entr(y + size, mu + size)))

    @cached_property
    def rough_scale(self) -> float:
        return self.deviance(self.means.mu) / self.means.frequencies.sum() if self.has_scale else 1

    def derivatives(self, params: Vector) -> Derivatives:
        """Each record's slope and expected curvature in its linear predictor, at the rough scale."""
        mu = self.link.inverse(self.design @ params + self.offset)
        slope = 1 / self.link.derivative(mu)
        precision = self.weights / self.variance(mu) / self.rough_scale
        return [precision * slope * (self.means.y - mu)], [[precision * slope**2]]

    def falls_short(self) -> bool:
        """True if Fisher scoring finds a better fit."""

        def loglik(params: Vector) -> float:
            deviance = self.deviance(self.link.inverse(self.design @ params + self.offset))
            return -float(np.divide(deviance, 2 * self.rough_scale))

        starts, enough = [self.estimates], loglik(self.estimates) + SHORTFALL
        if self.is_saturated:
            level = np.full_like(self.means.y, np.average(self.means.y, weights=self.weights))
            starts.append(self.regression.coefficients_for([self.link.of(level) - self.offset]))
        return any(self.regression.can_exceed(loglik, self.derivatives, start, enough) for start in starts)

    def scored(self, fit: ImportedFit, fixed_scale: float | None = None) -> ImportedFit:
        fit = replace(fit, values=self.means.y, k=self.regression.rank)
        if self.power is None or self.power == 1:
            return with_counts(fit, self.means, self.trials, self.alpha)
        if not (1 < self.power <= 2 or self.power in (0, 3)):
            return replace(fit, method="quasi", constants=()).noting("this Tweedie power has no likelihood here")
        return with_amounts(fit, self.means, self.power, self.deviance(self.means.mu), fixed_scale)


def _unit_deviances(y: Vector, mu: Vector, power: float) -> Vector:
    if power == 0:
        return (y - mu) ** 2
    if power == 1:
        return np.asarray(2 * special.kl_div(y, mu))
    if power == 2:
        return 2 * (y / mu - 1 - np.log(y / mu))
    if power == 3:
        return (y - mu) ** 2 / (y * mu**2)
    a, b = 1 - power, 2 - power
    return 2 * (y**b / (a * b) - y * mu**a / a + mu**b / b)

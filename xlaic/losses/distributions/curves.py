"""Survival, quantiles and layer costs of a loss that is known to pass a threshold, for one model or a mixture.

Costs are integrals of the survival function. A difference of two limited means would cancel in a far tail.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from xlaic.losses.distributions.family import Parameters
from xlaic.losses.distributions.severity import Severity
from xlaic.losses.distributions.special import Array, Values

_FAR = 575.0  # ln of the largest amount that is looked at, about 1e250
_PANEL_WIDTH, _NODES, _TOLERANCE, _MOST_PANELS, _MOST_ROUNDS = 6.0, 17, 1e-9, 200, 24
_HALVINGS = 64
_FEW_LEVELS = 32  # for so few, a call costs more than the amounts tried in it
LEAST_SHARE_SEEN = 1e-6


class Tail(NamedTuple):
    level: float
    var: float
    tvar: float  # the mean of the losses beyond the VaR


class Loss(ABC):
    threshold: float

    @abstractmethod
    def survival(self, x: Values) -> Array:
        """The chance of exceeding each x."""

    @abstractmethod
    def cost(self, attachment: float, limit: float = math.inf) -> float:
        """The expected payment of the layer `limit xs attachment` on the ground-up loss."""

    def mean(self) -> float:
        return self.cost(0.0)

    def quantile(self, level: Values) -> Array:
        """The amount at each level from 0 up to, but not including, 1. This is the VaR of one loss."""
        beyond = 1 - np.asarray(level, dtype=float)
        halvings = 4 if beyond.size <= _FEW_LEVELS else 1  # at each look
        low, step = np.full(beyond.shape, -_FAR), 2 * _FAR
        for _ in range(_HALVINGS // halvings):
            step /= 2**halvings
            tried = low[..., None] + step * np.arange(1, 2**halvings)
            low = low + step * (self.survival(np.exp(tried)) > beyond[..., None]).sum(axis=-1)
        amounts = np.where(low < _FAR - 1, np.exp(low), np.inf)  # rounding may stop `low` just short of _FAR
        return np.where(beyond < 1, amounts, self.threshold)

    def tails(self, levels: Sequence[float]) -> list[Tail]:
        """One search finds the quantiles of all the levels."""
        return [
            Tail(level, var, var + self.cost(var) / (1 - level) if math.isfinite(var) else var)
            for level, var in zip(levels, self.quantile(levels).tolist(), strict=True)
        ]

    def tvar(self, level: float) -> float:
        return self.tails([level])[0].tvar


@dataclass(frozen=True)
class Curve(Loss):
    family: Severity
    parameters: Parameters  # numbers; or columns, for `costs` under several sets of parameters at once
    threshold: float
    shift: Values = 0.0  # the log of a factor on the scale

    def log_survival(self, t: Values) -> Array:
        """At t = ln x."""
        with np.errstate(all="ignore"):
            ratio = self._ground_up(t) - self._at_threshold
            return np.where(t == -np.inf, 0.0, np.minimum(ratio, 0))

    def _ground_up(self, t: Values) -> Values:
        return self.family.log_survival(np.asarray(t - self.shift), tuple(map(np.asarray, self.parameters)))

    @cached_property
    def _at_threshold(self) -> Values:
        return self._ground_up(np.log(self.threshold)) if self.threshold else 0.0

    def survival(self, x: Values) -> Array:
        with np.errstate(divide="ignore"):
            return np.exp(self.log_survival(np.log(np.maximum(x, self.threshold))))

    reaching = survival  # no single amount has a chance of its own

    def cost(self, attachment: float, limit: float = math.inf) -> float:
        return float(self.costs(attachment, limit)[0])

    def costs(self, attachment: float, limit: float = math.inf) -> Array:
        certain = min(max(self.threshold - attachment, 0.0), limit)
        bottom = max(attachment, self.threshold, math.exp(-_FAR))
        with np.errstate(all="ignore"):
            width = np.logaddexp(0, np.log(limit - certain) - math.log(bottom))
            width = min(width, max(_FAR - math.log(bottom), 0.0))
            total = certain + _integral(lambda s: self._log_integrand(math.log(bottom) + s), width)
            return np.asarray(np.minimum(total, limit) if math.isfinite(limit) else total + self._far_tail())

    def mean_excesses(self, amounts: Array, cap: float) -> Array:
        """Over each amount, of a loss that is capped. 0 past the end of the curve."""
        return np.nan_to_num([replace(self, threshold=x).cost(x, cap - x) for x in amounts.tolist()])

    def has_losses(self) -> bool:
        """False if the curve ends below the threshold."""
        return bool(np.isfinite(self.survival(self.threshold)))

    def reaches_below(self, deductible: float) -> bool:
        """Whether a curve fitted above this deductible can be followed down to the threshold."""
        if self.threshold >= deductible:
            return True
        return not self.family.starts_at_deductible and bool(self.survival(deductible) > LEAST_SHARE_SEEN)

    def _log_integrand(self, t: Array) -> Array:
        return np.atleast_2d(t + self.log_survival(t))

    def _far_tail(self) -> Array:
        """The integral past the largest amount, where any tail that is left is a power of x."""
        before, last = self._log_integrand(np.array([_FAR - 1, _FAR])).T
        fall = before - last  # the tail index less 1
        return np.where(np.isneginf(last), 0.0, np.where(fall > 1e-9, np.exp(last) / fall, np.inf))


@dataclass(frozen=True)
class Mixture(Loss):
    """The models' survival functions above the threshold, averaged by weight."""

    curves: Sequence[Loss]
    weights: Sequence[float]
    threshold: float

    def survival(self, x: Values) -> Array:
        parts = [weight * curve.survival(x) for curve, weight in zip(self.curves, self.weights, strict=True)]
        return np.asarray(np.minimum(sum(parts), 1.0))

    def cost(self, attachment: float, limit: float = math.inf) -> float:
        costs = [curve.cost(attachment, limit) for curve in self.curves]
        if math.inf in costs:
            return math.inf
        return min(float(np.dot(self.weights, costs)), limit)


def _integral(log_integrand: Callable[[Array], Array], width: float) -> Any:
    """Of exp(log_integrand) from 0 to `width`, for each row. The log rises by at most 1 per unit."""
    edges = np.linspace(0, width, 2 + int(width / _PANEL_WIDTH))
    at_edges = log_integrand(edges)
    matters = (at_edges[:, :-1] >= at_edges.max(axis=1, keepdims=True) - 50).any(axis=0)
    lefts, step = edges[:-1][matters], edges[1]
    nodes, weights, checks = _rule()
    total = np.zeros(len(at_edges))
    for rounds_left in range(_MOST_ROUNDS, -1, -1):
        values = np.exp(log_integrand((lefts[:, None] + step * nodes).ravel())).reshape(len(total), -1, _NODES)
        parts, errors = step * (values @ weights), step * np.abs(values @ checks)
        estimate = total + parts.sum(axis=1)
        rough = (errors > _TOLERANCE * estimate[:, None]).any(axis=0)
        if not (rounds_left and 0 < rough.sum() <= _MOST_PANELS):
            break
        total += parts[:, ~rough].sum(axis=1)
        step /= 4
        lefts = (lefts[rough, None] + step * np.arange(4)).ravel()
    return estimate


@cache
def _rule() -> tuple[Array, Array, Array]:
    """Clenshaw-Curtis nodes on [0, 1], their weights, and the difference from the rule on every second node."""

    def weights(nodes: Array) -> Array:
        integrals = [0 if degree % 2 else 1 / (1 - degree**2) for degree in range(len(nodes))]
        return np.linalg.solve(chebyshev.chebvander(nodes, len(nodes) - 1).T, integrals)

    nodes = chebyshev.chebpts2(_NODES)
    checks = weights(nodes)
    checks[::2] -= weights(nodes[::2])
    return (nodes + 1) / 2, weights(nodes), checks

"""Searches for a higher log-likelihood, since an optimiser's own flag proves nothing.

A fit is faulted only when a better point has been found, so one that lies on a boundary raises no alarm.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import linalg, optimize  # type: ignore[import-untyped]

from xlaic.importers.imported import Vector

SHORTFALL = 0.05  # how far below its maximum a log-likelihood may stop and still count as converged
_NEGLIGIBLE = SHORTFALL / 100
_MOST_STEPS = 50
_DAMPINGS = 10.0 ** np.arange(-12, 13)  # in units of the greatest curvature
_STRETCHES = (1, 2, 4)  # of a step; a longer one could leap over a peak to where there is no slope
_NUDGE = 3e-3  # of a linear predictor, for differences

Loglik = Callable[[Vector], float]
# For each linear predictor, every record's first derivative; and for each pair of them, its second.
Derivatives = tuple[list[Vector], list[list[Vector]]]


def search(loglik: Loglik, start: Vector, steps: Vector) -> tuple[Vector, float]:
    """The best point that a simplex search finds and its value, for a model with few parameters."""
    if not len(start):
        return start, loglik(start)
    simplex = np.vstack([start, start + np.diag(steps)])
    options = {"initial_simplex": simplex, "fatol": _NEGLIGIBLE, "xatol": math.inf}
    found = optimize.minimize(lambda point: -_finite(loglik(point)), start, method="Nelder-Mead", options=options)
    return found.x, float(-found.fun)


class Regression:
    """A likelihood whose parameters are the coefficients of some designs, each giving one linear predictor.

    It is searched on orthonormal columns, so neither the units of the predictors nor aliased ones matter.
    """

    def __init__(self, designs: Sequence[Vector]) -> None:
        self._maps = [_to_orthonormal(design) for design in designs]
        self._bases = [design @ change for design, change in zip(designs, self._maps, strict=True)]
        self.rank = sum(basis.shape[1] for basis in self._bases)

    def coefficients_for(self, predictors: Sequence[Vector | float]) -> Vector:
        """The parameters that come nearest to giving these linear predictors."""
        parts = zip(self._maps, self._bases, predictors, strict=True)
        return np.concatenate([change @ (np.broadcast_to(to, len(basis)) @ basis) for change, basis, to in parts])

    def climb(
        self, loglik: Loglik, derivatives: Callable[[Vector], Derivatives], start: Vector, enough: float
    ) -> tuple[Vector, float]:
        """The best point and its value, after damped Newton steps that end at a maximum or above `enough`."""
        point, value = start, _finite(loglik(start))
        for _ in range(_MOST_STEPS):
            if value > enough or not self.rank:
                break
            trials = (_stretched(loglik, point, value, step) for step in self._steps(derivatives(point)))
            better = next((trial for trial in trials if trial[1] > value), None)
            if better is None:
                break
            point, value = better
        return point, value

    def can_exceed(
        self, loglik: Loglik, derivatives: Callable[[Vector], Derivatives], start: Vector, enough: float
    ) -> bool:
        _, best = self.climb(loglik, derivatives, start, enough)
        return best > enough

    def _steps(self, derivatives: Derivatives) -> Iterator[Vector]:
        """Newton's step and then ever more cautious ones, as long as they promise a gain."""
        first, second = derivatives
        gradient = np.concatenate([_zero_if_lost(row) @ basis for row, basis in zip(first, self._bases, strict=True)])
        bases = list(enumerate(self._bases))
        hessian = np.block([[(x.T * _zero_if_lost(second[i][j])) @ z for j, z in bases] for i, x in bases])
        if not np.isfinite(hessian).all():
            return
        curvatures, axes = np.linalg.eigh(hessian)
        slopes, curvatures = gradient @ axes, abs(curvatures)
        to_parameters = linalg.block_diag(*self._maps) @ axes
        longest = math.inf
        for damping in _DAMPINGS:
            step = slopes / (curvatures + damping * curvatures.max())
            length = float(np.linalg.norm(step))
            if step @ slopes > _NEGLIGIBLE and length < longest:
                longest = 0.9 * length  # one that is nearly the same would fail as this did
                yield to_parameters @ step

    def differences(self, terms: Callable[[Vector], Vector], point: Vector) -> Derivatives:
        """The derivatives of each record's log-likelihood, from a few calls however many columns there are."""
        moves, sizes = [], []
        for index, basis in enumerate(self._bases):
            # With an intercept this moves every record alike. Without one, any move that reaches them all will do.
            direction = basis.sum(axis=0) + 1e-3 * np.cos(np.arange(basis.shape[1]))
            direction *= _NUDGE / abs(basis @ direction).max()
            parts = [np.zeros(len(change)) for change in self._maps]
            parts[index] = self._maps[index] @ direction
            moves.append(np.concatenate(parts))
            sizes.append(basis @ direction)
        here = terms(point)
        ups, downs = [terms(point + move) for move in moves], [terms(point - move) for move in moves]
        first = [(up - down) / (2 * size) for up, down, size in zip(ups, downs, sizes, strict=True)]
        bends = [(up + down - 2 * here) / size**2 for up, down, size in zip(ups, downs, sizes, strict=True)]
        second = [[bend] * len(moves) for bend in bends]
        for i, j in combinations(range(len(moves)), 2):
            twist = terms(point + moves[i] + moves[j]) - ups[i] - ups[j] + here
            second[i][j] = second[j][i] = twist / (sizes[i] * sizes[j])
        return first, second


def _stretched(loglik: Loglik, start: Vector, value: float, step: Vector) -> tuple[Vector, float]:
    """The best point along a step and its value. On the way to a limit, Newton's own steps are all too short."""
    point = start
    for stretch in _STRETCHES:
        trial = _finite(loglik(start + stretch * step))
        if trial <= value:
            break
        point, value = start + stretch * step, trial
    return point, value


def _to_orthonormal(design: Vector) -> Vector:
    """The matrix that turns the design into orthonormal columns, one for each coefficient that the data identify."""
    triangle = np.linalg.qr(design, mode="r")
    lengths = np.linalg.norm(triangle, axis=0)
    lengths[lengths == 0] = 1
    _, spreads, axes = np.linalg.svd(triangle / lengths, full_matrices=False)
    kept = spreads > spreads.max(initial=0) * max(design.shape) * np.finfo(float).eps
    return np.asarray(axes[kept].T / spreads[kept] / lengths[:, None])


def _finite(value: float) -> float:
    return value if math.isfinite(value) else -math.inf


def _zero_if_lost(values: Vector) -> Vector:
    return np.where(np.isfinite(values), values, 0)

"""95% intervals, for a figure under one model or several, and for parameters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr  # type: ignore[import-untyped]

from xlaic import statistics
from xlaic.losses.estimation.fitter import Fit

Interval = tuple[float, float]

_TAIL, _Z = 0.025, 1.959963984540054
_HALVINGS = 44
_TINY = 1e-300
_NOTHING = 1e-6  # of the figure; a lower end is given as 0


class Estimate(NamedTuple):
    value: float
    standard_error: float


def averaged(weights: Sequence[float], estimates: Sequence[Estimate]) -> Estimate:
    """The standard error counts the spread between the models."""
    values, errors = zip(*estimates, strict=True)
    if math.inf in values:
        return Estimate(math.inf, math.inf)
    error = math.inf if math.inf in errors else statistics.average_standard_error(weights, values, errors)
    return Estimate(statistics.average(weights, values), error)


def interval(weights: Sequence[float], estimates: Sequence[Estimate], ceiling: float = math.inf) -> Interval:
    """Of a figure from 0 to `ceiling`: the ends that leave out 2.5% each of the models' doubt, averaged by weight.

    Each model's doubt is taken as normal on a scale that has no ends: the log of the figure, or under a ceiling
    ln(-ln(figure / ceiling)). Unlike a standard error, this keeps the skew of a high layer's cost.
    """
    values, errors = np.array(estimates).T
    is_known = np.isfinite(values) & np.isfinite(errors)
    with np.errstate(all="ignore"):
        centres, spreads = np.log(np.clip(values, _TINY, 1 / _TINY)), errors / np.maximum(values, _TINY)
        if math.isfinite(ceiling):
            hazards = np.maximum(math.log(ceiling) - centres, 1e-15)
            centres, spreads = -np.log(hazards), spreads / hazards
        spreads = np.where(is_known, np.clip(spreads, _TINY, 1e6), 1e6)
        ends = _quantiles(np.array(weights), centres, spreads)
        low, high = ceiling * np.exp(-np.exp(-ends)) if math.isfinite(ceiling) else np.exp(ends)
    mean = averaged(weights, estimates).value  # which one dear model of little weight can put past the end
    return min(float(low), mean) * bool(low > _NOTHING * mean), max(float(high), mean)


def _quantiles(weights: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """The two ends of a mixture of normal distributions. Each lies among the parts' own."""
    own = centres + np.array([[-_Z], [_Z]]) * spreads
    low, high = own.min(axis=1), own.max(axis=1)
    for _ in range(_HALVINGS if len(weights) > 1 else 0):
        middle = (low + high) / 2
        is_short = ndtr((middle[:, None] - centres) / spreads) @ weights < (_TAIL, 1 - _TAIL)
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return np.asarray(high)


def widened(value: float, ends: Interval, doubt: float) -> Interval:
    """The interval of the figure times an independent factor of 1, whose standard error is `doubt`."""
    if not 0 < value < math.inf:
        return ends
    with np.errstate(all="ignore"):
        down, up = np.exp(np.hypot(np.log(np.array(ends) / value), _Z * doubt))
    return float(value / down), float(value * up)


def parameter_intervals(fit: Fit) -> dict[str, Interval]:
    """For each estimated parameter, on a scale that keeps it in its range. There are none at a boundary."""
    if fit.boundary:
        return {}
    family, intervals = fit.family, {}
    rows = [family.written(row)[: family.k] for row in np.hstack(fit.nearby).tolist()]
    for parameter, values in zip(family.parameters, np.array(rows).T, strict=False):
        with np.errstate(all="ignore"):
            there, back = (np.array, np.array) if parameter.allows(-1.0) else (np.log, np.exp)
            if not parameter.allows(2.0):
                there, back = logit, expit
            reach = _Z * fit.standard_error(there(values))
            low, high = back(there(values[0]) + np.array([-reach, reach])).tolist()
        if math.isfinite(reach):
            intervals[parameter.name] = low, high
    return intervals

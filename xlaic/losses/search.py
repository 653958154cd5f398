"""Newton's method from several starts at once, with differences taken along the axes of the curvature."""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from xlaic.losses.special import Array

# From points, with their coordinates along the last axis, to the mean log-likelihood of a record at each.
Objective = Callable[[Array], Array]

_MOST_STEPS = 200
_PROBE = 5e-4  # the step of a difference, as a share of the distance over which the objective falls by a half
_LONGEST_AXIS = 4.0
_LONGEST_AXIS_AT_PEAK = 40.0  # shorter probes along a nearly flat ridge measure little but rounding
# Each trial is a Newton step held within a radius, times a multiple. Long ones run down a ridge quickly.
_RADII = np.array([1e3, 2.0, 2.0, 2.0, 0.5, 0.1, 1e-2, 1e-3, 1e-5, 2.0])[:, None]
_MULTIPLES = np.array([1.0, 1.0, 2.5, 0.4, 1.0, 1.0, 1.0, 1.0, 1.0, 0.1])[:, None]
_LONGEST_STEP = 3.0


class Peaks(NamedTuple):
    """Where each start ended."""

    points: Array
    heights: Array
    axes: Array  # of the curvature, as rows of length 1
    curvatures: Array  # along each axis; above 0 at a maximum


def climb(objective: Objective, starts: Array, least_gain: float) -> Peaks:
    runs, size = starts.shape
    return _climb(objective, starts.copy(), np.tile(np.eye(size), (runs, 1, 1)), np.ones((runs, size)), least_gain)


def resume(objective: Objective, peaks: Peaks, runs: list[int], least_gain: float) -> Peaks:
    """Climb on from some of the peaks of a like objective, with the curvature that is known there."""
    return _climb(objective, peaks.points[runs], peaks.axes[runs], peaks.curvatures[runs], least_gain)


def _climb(objective: Objective, points: Array, axes: Array, curvatures: Array, least_gain: float) -> Peaks:
    heights = objective(points)
    active = np.flatnonzero(np.isfinite(heights))
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        here = points[active]
        lengths = probe_lengths(curvatures[active])
        slopes, bends, new_axes, measured = _measure(objective, here, heights[active], axes[active], lengths)
        bends[~measured] = 1e4 * np.maximum(np.abs(curvatures[active][~measured]), 1)  # for shorter probes next
        axes[active], curvatures[active] = new_axes, bends
        steps = slopes[:, None] / (np.abs(bends[:, None]) + np.abs(slopes[:, None]) / _RADII + 1e-300)
        trials = here[:, None] + np.clip(_MULTIPLES * steps, -_LONGEST_STEP, _LONGEST_STEP) @ new_axes
        values = objective(trials)
        best = np.arange(len(active)), values.argmax(axis=1)
        gains = values[best] - heights[active]
        better = gains > 0
        points[active[better]], heights[active[better]] = trials[best][better], values[best][better]
        active = active[(gains > least_gain) | (~measured & (bends[:, 0] < 1e12))]
    return Peaks(points, heights, axes, curvatures)


def refined(objective: Objective, peaks: Peaks) -> Peaks:
    """The same peaks, with their curvature measured well enough for standard errors."""
    lengths = probe_lengths(peaks.curvatures, _LONGEST_AXIS_AT_PEAK)
    _, bends, axes, measured = _measure(objective, peaks.points, peaks.heights, peaks.axes, lengths)
    axes[~measured], bends[~measured] = peaks.axes[~measured], peaks.curvatures[~measured]
    return peaks._replace(axes=axes, curvatures=bends)


def probe_lengths(curvatures: Array, longest_axis: float = _LONGEST_AXIS) -> Array:
    return _PROBE / np.sqrt(np.maximum(np.abs(curvatures), longest_axis**-2))


def _measure(
    objective: Objective, points: Array, heights: Array, axes: Array, lengths: Array
) -> tuple[Array, Array, Array, Array]:
    """The slopes and curvatures along the new axes, those axes, and whether every probe was inside the domain."""
    size = points.shape[1]
    offsets = _directions(size) @ (axes * lengths[:, :, None])
    values = objective(points[:, None] + np.concatenate([offsets, -offsets], axis=1)) - heights[:, None]
    measured = np.isfinite(values).all(axis=1)
    values[~measured] = 0
    ahead, behind = np.split(values, 2, axis=1)
    falls = -(ahead + behind)
    hessian = falls[:, :size, None] * np.eye(size)
    for place, (i, j) in enumerate(combinations(range(size), 2), size):
        hessian[:, i, j] = hessian[:, j, i] = (falls[:, place] - falls[:, i] - falls[:, j]) / 2
    bends, turn = np.linalg.eigh(hessian / (lengths[:, :, None] * lengths[:, None, :]))
    slopes = ((ahead - behind)[:, None, :size] / (2 * lengths[:, None]) @ turn)[:, 0]
    return slopes, bends, turn.transpose(0, 2, 1) @ axes, measured


@cache
def _directions(size: int) -> Array:
    """Each axis, then the sum of each pair."""
    unit = np.eye(size)
    return np.array([*unit, *(one + other for one, other in combinations(unit, 2))])

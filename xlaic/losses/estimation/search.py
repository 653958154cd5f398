"""Newton's method from several starts at once, with differences taken along the axes of the curvature."""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np

from xlaic.losses.distributions.special import Array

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


class Measures(NamedTuple):
    """For each run: the slopes and curvatures along new axes, and whether every probe was inside the domain."""

    slopes: Array
    curvatures: Array
    axes: Array
    measured: Array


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
        so_far = Peaks(here, heights[active], axes[active], curvatures[active])
        slopes, bends, new_axes, measured = _measure(objective, so_far, _LONGEST_AXIS)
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
    _, bends, axes, measured = _measure(objective, peaks, _LONGEST_AXIS_AT_PEAK)
    axes[~measured], bends[~measured] = peaks.axes[~measured], peaks.curvatures[~measured]
    return peaks._replace(axes=axes, curvatures=bends)


def probe_lengths(curvatures: Array, longest_axis: float = _LONGEST_AXIS) -> Array:
    return _PROBE / np.sqrt(np.maximum(np.abs(curvatures), longest_axis**-2))


def _measure(objective: Objective, peaks: Peaks, longest_axis: float) -> Measures:
    if hasattr(objective, "measure"):  # it knows a quicker way
        return cast("Measures", objective.measure(peaks, longest_axis))
    points, heights, axes, curvatures = peaks
    lengths = probe_lengths(curvatures, longest_axis)
    offsets = directions(points.shape[1]) @ (axes * lengths[:, :, None])
    values = objective(points[:, None] + np.concatenate([offsets, -offsets], axis=1)) - heights[:, None]
    measured = np.isfinite(values).all(axis=1)
    values[~measured] = 0
    slopes, hessians = differences(values, lengths)
    bends, turn = np.linalg.eigh(hessians)
    return Measures((slopes[:, None] @ turn)[:, 0], bends, turn.transpose(0, 2, 1) @ axes, measured)


def differences(rises: Array, lengths: Array) -> tuple[Array, Array]:
    """Each row's slopes and matrix of curvatures, from its rises at probes of these lengths ahead and then behind."""
    size = lengths.shape[-1]
    ahead, behind = rises[:, : rises.shape[1] // 2], rises[:, rises.shape[1] // 2 :]
    falls = -(ahead + behind)
    hessians = falls[:, :size, None] * np.eye(size)
    for place, (i, j) in enumerate(combinations(range(size), 2), size):
        hessians[:, i, j] = hessians[:, j, i] = (falls[:, place] - falls[:, i] - falls[:, j]) / 2
    return (ahead - behind)[:, :size] / (2 * lengths), hessians / (lengths[..., :, None] * lengths[..., None, :])


@cache
def directions(size: int) -> Array:
    """Each axis, then the sum of each pair."""
    unit = np.eye(size)
    return np.array([*unit, *(one + other for one, other in combinations(unit, 2))])

"""Integrating a curve that is known only by its values, and that may have a pole, a jump or a very long tail."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xlaic.audit.tracing.arithmetic import Numbers

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)
_POWERS = 3.0 ** np.arange(1, 130)
_NEGLIGIBLE = 40  # in logs, below the largest
_MOST_ROUNDS, _MOST_PANELS = 45, 400


class Curve(NamedTuple):
    """The integral of f is near the sum of widths * f(points). `logs` is ln f, and -inf where there is no f."""

    points: Numbers  # ascending
    widths: Numbers
    logs: Numbers

    def tails(self, logs: Numbers, starts: Numbers) -> Numbers:
        """The integral of exp(logs) from each start upwards."""
        masses = np.nan_to_num(self.widths * np.exp(logs), nan=0.0, posinf=np.inf)
        above = np.append(np.cumsum(masses[::-1])[::-1], 0.0)
        return above[np.searchsorted(self.points, starts)]


def sample(log_density: Callable[[Numbers], Numbers], data: Numbers, marks: Numbers) -> Curve:
    """`data` show where the bulk lies. An integral may start at any of the `marks`."""
    edges = _edges(log_density, data, marks)
    lows, highs = edges[:-1], edges[1:]
    rough = _masses(_panels(log_density, lows, highs))
    floor = 1e-11 * rough[(highs > data.min()) & (lows < data.max())].sum()
    done = []
    for round_number in range(_MOST_ROUNDS):
        middles = (lows + highs) / 2
        lows, highs = np.concatenate([lows, middles]), np.concatenate([middles, highs])
        halves = _panels(log_density, lows, highs)
        masses = _masses(halves)
        better = masses.reshape(2, -1).sum(axis=0)
        is_open = np.tile(np.abs(better - rough) > 1e-8 * better + floor, 2)
        if round_number == _MOST_ROUNDS - 1 or is_open.sum() > _MOST_PANELS:
            is_open[:] = False
        done.append([each[~is_open].ravel() for each in halves])
        if not is_open.any():
            break
        lows, highs, rough = lows[is_open], highs[is_open], masses[is_open]
    points, widths, logs = map(np.concatenate, zip(*done, strict=True))
    order = np.argsort(points)
    return Curve(points[order], widths[order], logs[order])


def _edges(log_density: Callable[[Numbers], Numbers], data: Numbers, marks: Numbers) -> Numbers:
    """The edges of the first panels: close among the data, and ever wider apart as far as the curve matters."""
    inner = np.quantile(data, np.linspace(0, 1, 9))
    reach = (inner[-2] - inner[1] or inner[-1] - inner[0]) * _POWERS / 27  # from the bulk, whatever the outliers
    towards_zero = np.abs(inner).max() / _POWERS
    edges = np.unique(np.concatenate([inner, inner[-2] + reach, inner[1] - reach, towards_zero, [0.0], marks]))
    middles = edges[:-1] / 2 + edges[1:] / 2
    logs, widths = log_density(middles), np.diff(edges)
    first, last = np.searchsorted(edges, [inner[0], inner[-1]])
    largest = np.nanmax((logs + np.log(widths))[first:last], initial=-np.inf)
    # Far out, a formula's rounding can make the curve rise again. It ends where it first dies away, which a panel
    # that is only narrow, as those near 0 are, does not show.
    sizes = logs + np.log(np.abs(middles - inner[4]) + widths)
    has_died = np.isfinite(sizes) & (sizes < largest - _NEGLIGIBLE)
    below, above = np.flatnonzero(has_died[:first]), np.flatnonzero(has_died[last:]) + last
    start = below[-1] if below.size else 0
    stop = above[0] + 2 if above.size else None
    return edges[start:stop]


def _panels(log_density: Callable[[Numbers], Numbers], lows: Numbers, highs: Numbers) -> Curve:
    halves = (highs - lows)[:, None] / 2
    points = lows[:, None] + halves * (_NODES + 1)
    logs = log_density(points.ravel()).reshape(points.shape)
    return Curve(points, halves * _WEIGHTS, np.where(np.isfinite(logs), logs, -np.inf))


def _masses(panels: Curve) -> Numbers:
    return (panels.widths * np.exp(panels.logs)).sum(axis=1)  # type: ignore[no-any-return]

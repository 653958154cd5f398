"""Log-log plots for a spreadsheet, as positions from 0 to 1 with labels for their axes.

A chart's own axes cannot follow a cell, and would start at 1 or at 0 whatever the unit of the claims.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple, cast

import numpy as np

from xlaic.losses.distributions.curves import Curve
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.experience import kaplan_meier, mean_excesses, qq_points
from xlaic.losses.fits.model import Model
from xlaic.losses.fits.results import Results
from xlaic.losses.records import Bands, Claims
from xlaic.losses.requests.layers import Layer
from xlaic.reading.cells import Cell

Line = tuple[str, Sequence[Cell]]

MOST_TICKS = 8
_ROUND_NUMBERS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))  # within a decade, the finest first
_SUFFIXES = ((1e9, "bn"), (1e6, "m"))
_FLAT_ABOVE = 0.99
_MARGIN = 1.0001  # so that an amount that is a round number stays inside its axis


class Axis(NamedTuple):
    ticks: Sequence[float]  # the first and the last are its ends

    def position(self, values: Sequence[float] | Array) -> list[float]:
        low, high = np.log(self.ticks[0]), np.log(self.ticks[-1])
        inside = np.clip(values, self.ticks[0], self.ticks[-1])
        return cast("list[float]", ((np.log(inside) - low) / (high - low)).tolist())


def tick_runs(low: float, high: float) -> Iterator[list[float]]:
    """Runs of round numbers that just cover a range on a logarithmic axis, ever coarser and without end."""
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    for steps in _ROUND_NUMBERS:
        numbers = [float(f"{step}e{power}") for power in range(first, last + 1) for step in steps]
        bottom = max(number for number in numbers if number <= low)
        top = min(number for number in numbers if number >= high)
        yield [number for number in numbers if bottom <= number <= top]
    for stride in count(2):
        yield [float(f"1e{power}") for power in reversed(range(last, first - stride, -stride))]


def axis(low: float, high: float) -> Axis:
    """The finest run of round numbers that covers the range in at most `MOST_TICKS`."""
    runs = tick_runs(low * _MARGIN, max(high / _MARGIN, low * _MARGIN**2))
    return Axis(next(ticks for ticks in runs if len(ticks) <= MOST_TICKS))


def plot_lines(results: Results, models: Sequence[Model], points: int) -> Iterator[Line]:
    """The survival and mean-excess plots of the models, and the QQ plot of the first. A series has so many points."""
    records = cast("Claims | Bands", results.sample.records)
    # Below the least deductible the records show nothing, so the plots start there at the lowest.
    losses = records.above(max(results.threshold, records.start))
    if not losses.n:
        return
    start = losses.start if isinstance(losses, Bands) else max(results.threshold, records.start)
    curves = [model.as_listed(start) for model in models]
    steps = kaplan_meier(losses).spaced(points)
    amounts, survival = steps.amounts[steps.survival > 0], steps.survival[steps.survival > 0]
    if not len(amounts):
        return
    # With no deductible, a few tiny claims would take up half of the plot.
    lowest = start or amounts[np.argmax(survival < _FLAT_ABOVE)]
    across = axis(lowest, max(steps.amounts[-1], amounts[-1] * 1.5))
    amounts, survival = amounts[amounts >= lowest], survival[amounts >= lowest]
    up = axis(survival[-1] / 2, 1.0)
    yield from _ticks("survival x", across, list(map(_amount, across.ticks)))
    yield from _ticks("survival y", up, [f"{100 * tick:.6g}%" for tick in up.ticks])
    yield from _series("survival 0", across.position(amounts), up.position(survival), points)
    yield from _series("survival layers", *_layer_ends(results.layers, across), points)
    for number, curve in enumerate(curves, 1):
        ends = np.clip(curve.quantile([0, 1 - up.ticks[0]]), across.ticks[0], across.ticks[-1])
        grid = np.geomspace(ends[0], ends[1], points)
        yield from _series(f"survival {number}", across.position(grid), up.position(curve.survival(grid)), points)
    fitted, seen = qq_points(records, curves[0], points)
    both = np.concatenate([fitted, seen])
    both = both[np.isfinite(both) & (both > 0)]
    square = axis(both.min(), both.max())
    yield from _ticks("qq", square, list(map(_amount, square.ticks)))
    yield from _series("qq", square.position(fitted), square.position(seen), points)
    yield from _mean_excess_lines(losses, curves, results.layers, points)


def _mean_excess_lines(
    losses: Claims | Bands, curves: Sequence[Curve], layers: Sequence[Layer], points: int
) -> Iterator[Line]:
    amounts, excesses, cap = mean_excesses(losses, points)
    if len(amounts) < 2:
        return
    across, up = axis(amounts[0], amounts[-1]), axis(excesses.min(), excesses.max())
    yield from _ticks("excess x", across, list(map(_amount, across.ticks)))
    yield from _ticks("excess y", up, list(map(_amount, up.ticks)))
    yield from _series("excess 0", across.position(amounts), up.position(excesses), points)
    yield from _series("excess layers", *_layer_ends(layers, across), points)
    grid = np.geomspace(amounts[0], amounts[-1], points // 3)
    for number, curve in enumerate(curves, 1):
        yield from _series(
            f"excess {number}", across.position(grid), up.position(curve.mean_excesses(grid, cap)), points
        )


def _layer_ends(layers: Sequence[Layer], across: Axis) -> tuple[list[float], list[float]]:
    """A point on the foot of a plot at each end of a layer. With none to show, there is one outside the plot."""
    ends = sorted({end for _, limit, attachment in layers for end in (attachment, attachment + limit)})
    shown = across.position([end for end in ends if across.ticks[0] <= end <= across.ticks[-1]])
    return (shown, [0.0] * len(shown)) if shown else ([-1.0], [-1.0])


def _ticks(name: str, scale: Axis, labels: Sequence[str]) -> Iterator[Line]:
    """Spare ticks lie on the first, with a space for a label: a chart makes up a name for a series that has none."""
    spare = MOST_TICKS - len(labels)
    yield f"{name} ticks", [*scale.position(scale.ticks), *[0.0] * spare]
    yield f"{name} labels", [*labels, *[" "] * spare]


def _series(name: str, across: list[float], up: list[float], points: int) -> Iterator[Line]:
    """The last point is repeated, because a chart reads an empty text as 0."""
    for letter, values in (("x", across), ("y", up)):
        yield f"{name} {letter}", [*values, *values[-1:] * (points - len(values))]


def _amount(number: float) -> str:
    for size, suffix in _SUFFIXES:
        if size <= number < 1e3 * size:
            return f"{number / size:g}{suffix}"
    return f"{number:,.6g}"

"""The plots of a fit, as coordinates for the page's SVG."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from xlaic.losses.distributions.curves import Curve
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation import experience
from xlaic.losses.fits.plots import tick_runs
from xlaic.losses.fits.results import Results
from xlaic.losses.records import Bands, Claims, Counts
from xlaic.losses.requests.layers import Layer
from xlaic.reading.numerals import show
from xlaic.reports.fits.tables import count_bands, count_edges, leading

_MOST_STEPS, _CURVE_POINTS = 600, 160
_LETTER_WIDTH, _LEAST_TICK_GAP = 7.5, 32
_MARGIN = 1.5  # a logarithmic axis reaches this factor past the data
_FARTHEST_LAYER = 100  # times the largest claim; an axis reaches no farther for a layer
_WITH_TERMS = "A model with terms is drawn for all the claims together, each in its own year and class."
_FAR_OUTSIDE = 5  # lengths of an axis; a point beyond is drawn there, and clipped


class PlotArea(NamedTuple):
    """The edges of the plotting area."""

    left: int = 115
    right: int = 930
    top: int = 10
    bottom: int = 500


FRAME = PlotArea()


class Series(NamedTuple):
    name: str  # empty if it has no place in the legend
    style: str  # a class in fit.css
    shape: Literal["line", "dots", "bars"]
    points: Sequence[tuple[float, float]]


class Plot(NamedTuple):
    title: str
    caption: str
    x_title: str
    y_title: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    series: Sequence[Series]
    layers: Sequence[tuple[float, float, str]] = ()  # where each starts and ends across the plot, and its name


class _LogAxis(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def at(self, values: Array | Sequence[float]) -> list[float]:
        with np.errstate(divide="ignore"):
            share = (np.log(values) - math.log(self.low)) / (math.log(self.high) - math.log(self.low))
        places = self.start + np.clip(share, -_FAR_OUTSIDE, _FAR_OUTSIDE) * (self.end - self.start)
        return list(places.round(1).tolist())

    def spans(self, layers: Sequence[Layer]) -> list[tuple[float, float, str]]:
        ends = (np.clip([attachment, attachment + limit], self.low, self.high) for _, limit, attachment in layers)
        places = zip(map(self.at, ends), layers, strict=True)
        return [(left, right, layer.text) for (left, right), layer in places if left < right]

    def ticks(self) -> list[tuple[float, str]]:
        """The most round values whose labels leave room between them."""
        for run in tick_runs(self.low, self.high):
            values = [value for value in run if self.low <= value <= self.high]
            places, labels = self.at(values), list(map(show, values))
            is_across = self.start < self.end
            room = _LETTER_WIDTH * (max(map(len, labels), default=0) + 1) if is_across else 0
            if (np.abs(np.diff(places)) >= max(room, _LEAST_TICK_GAP)).all():
                break
        return list(zip(places, labels, strict=True))


def plots(results: Results) -> list[Plot]:
    records = results.sample.records
    if isinstance(records, Counts):
        return [_counts(results, records)]
    # The plots show all that was fitted, whatever the threshold for pricing.
    curves = {m.name: m.as_listed(records.start) for m in leading(results)}
    steps = experience.kaplan_meier(records).spaced(_MOST_STEPS)
    if not (steps.survival > 0).any():
        return []
    unit = f" ({results.options.unit})" if results.options.unit else ""
    layers = results.layers
    excesses = _mean_excess(records, curves, layers, unit)
    drawn = [_survival(records, steps, curves, layers, unit), *excesses, _quantiles(records, curves, layers, unit)]
    if all(model.is_plain for model in leading(results)):
        return drawn
    return [plot._replace(caption=f"{plot.caption} {_WITH_TERMS}") for plot in drawn]


def _points(x: _LogAxis, y: _LogAxis, across: Array, up: Array) -> list[tuple[float, float]]:
    return list(zip(x.at(across), y.at(up), strict=True))


def _survival(
    records: Claims | Bands, steps: experience.Steps, curves: dict[str, Curve], layers: Sequence[Layer], unit: str
) -> Plot:
    amounts, survival = steps.amounts, steps.survival
    last = steps.known_to if amounts[-1] < steps.known_to < math.inf else amounts[-1]
    tops = (attachment + (limit if limit < math.inf else attachment) for _, limit, attachment in layers)
    reach = min(max([last, *tops]), _FARTHEST_LAYER * last)
    x = _LogAxis(max(records.start, amounts[0] / _MARGIN), reach * _MARGIN, FRAME.left, FRAME.right)
    y = _LogAxis(survival[survival > 0].min() / _MARGIN**3, 1.1, FRAME.bottom, FRAME.top)
    if isinstance(records, Bands):
        series = [Series("Claims above each band", "actual", "dots", _points(x, y, amounts, survival))]
    else:
        corners = np.array([x.low, *np.repeat(amounts, 2), last]), np.repeat([1, *survival], 2)
        series = [Series("Claims (Kaplan-Meier)", "actual", "line", _points(x, y, *corners))]
    grid = np.geomspace(x.low, x.high, _CURVE_POINTS)
    for place, (name, curve) in enumerate(curves.items()):
        series.append(Series(name, f"model-{place}", "line", _points(x, y, grid, curve.survival(grid))))
    losses = f"losses above {show(records.start)}" if records.start else "losses"
    caption = f"The share of the {losses} that exceed each amount. Both scales are logarithmic."
    titles = f"Ground-up loss{unit}", "Chance of exceeding"
    return Plot("Survival of the leading models", caption, *titles, x.ticks(), y.ticks(), series, x.spans(layers))


def _mean_excess(records: Claims | Bands, curves: dict[str, Curve], layers: Sequence[Layer], unit: str) -> list[Plot]:
    """No plot, if the claims are too few."""
    amounts, excesses, cap = experience.mean_excesses(records, _CURVE_POINTS)
    if len(amounts) < 2:
        return []
    x = _LogAxis(max(records.start, amounts[0] / _MARGIN), amounts[-1] * _MARGIN, FRAME.left, FRAME.right)
    y = _LogAxis(excesses.min() / _MARGIN, excesses.max() * _MARGIN**2, FRAME.bottom, FRAME.top)
    series = [Series("Claims", "actual", "dots", _points(x, y, amounts, excesses))]
    grid = np.geomspace(amounts[0], amounts[-1], _CURVE_POINTS // 4)
    for place, (name, curve) in enumerate(curves.items()):
        series.append(Series(name, f"model-{place}", "line", _points(x, y, grid, curve.mean_excesses(grid, cap))))
    caption = (
        f"The mean excess of the losses over each amount, with the claims and the curves alike capped at {show(cap)}. "
        "A bend that the curves miss is a place to splice. Both scales are logarithmic."
    )
    titles = f"Ground-up loss{unit}", f"Mean excess{unit}"
    return [Plot("Mean excess", caption, *titles, x.ticks(), y.ticks(), series, x.spans(layers))]


def _quantiles(records: Claims | Bands, curves: dict[str, Curve], layers: Sequence[Layer], unit: str) -> Plot:
    name, curve = next(iter(curves.items()))
    modelled, actual = experience.qq_points(records, curve)
    both = np.concatenate([modelled[np.isfinite(modelled) & (modelled > 0)], actual])
    ends = np.array([both.min() / _MARGIN, both.max() * _MARGIN])
    x, y = _LogAxis(ends[0], ends[1], FRAME.left, FRAME.right), _LogAxis(ends[0], ends[1], FRAME.bottom, FRAME.top)
    series = [
        Series("Perfect fit", "guide", "line", _points(x, y, ends, ends)),
        Series(f"Claims against {name}", "model-0", "dots", _points(x, y, modelled, actual)),
    ]
    caption = "Points above the line are claims larger than the model expects. Both scales are logarithmic."
    titles = f"Quantile of {name}{unit}", f"Actual loss{unit}"
    return Plot(f"QQ plot of {name}", caption, *titles, x.ticks(), y.ticks(), series, x.spans(layers))


def _counts(results: Results, records: Counts) -> Plot:
    edges = count_edges(records)
    actual = experience.actual_counts(records, edges)
    expected = {m.name: m.expected_counts(edges) for m in leading(results)}
    y = _LogAxis(0.1, np.max([actual, *expected.values()]) * _MARGIN, FRAME.bottom, FRAME.top)
    centres = np.linspace(FRAME.left, FRAME.right, 2 * len(edges) + 1)[1::2].round(1).tolist()
    series = [Series("Actual", "bars", "bars", list(zip(centres, y.at(np.maximum(actual, y.low)), strict=True)))]
    for place, (name, numbers) in enumerate(expected.items()):
        points = list(zip(centres, y.at(np.maximum(numbers, 0)), strict=True))
        series += [Series(name, f"model-{place}", "line", points), Series("", f"model-{place}", "dots", points)]
    ticks = list(zip(centres, count_bands(edges.tolist()), strict=True))
    caption = "The records with each number of claims, and what each model expects. The scale is logarithmic."
    return Plot("Actual against expected", caption, "Claims in a record", "Records", ticks, y.ticks(), series)

"""One model of a fit, and the average of several."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from xlaic import statistics
from xlaic.fitting.typed import Scored
from xlaic.losses.curves import Curve, Mixture
from xlaic.losses.estimation import Fit
from xlaic.losses.frequency import Frequency
from xlaic.losses.goodness import Goodness
from xlaic.losses.intervals import Estimate, Interval, parameter_intervals
from xlaic.losses.severity import Severity
from xlaic.losses.special import Array

REJECTION_LEVEL = 0.01


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    k: int
    fit: Fit
    goodness: Goodness
    threshold: float  # prices are per loss above this
    scored: Scored | None = None  # None unless its parameters were typed
    same_as: str = ""  # the model that stands for its curve in the weights, if another does

    @property
    def parameters(self) -> tuple[float, ...]:
        """As a table's p1, p2 and so on."""
        return self.fit.family.written(self.fit.parameters)

    @property
    def named_parameters(self) -> dict[str, float]:
        return self.fit.family.by_name(self.fit.parameters)

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """Of the parameters that xlaic estimated, unless the model is at a boundary."""
        return {} if self.scored else parameter_intervals(self.fit)

    @property
    def rejected(self) -> bool:
        return self.goodness.p_value is not None and self.goodness.p_value < REJECTION_LEVEL

    @cached_property
    def mean(self) -> float:
        """Of a loss above the threshold; for counts, the claims per unit of exposure."""
        if isinstance(self.fit.curve, Frequency):
            return float(self.fit.curve.mean(self.fit.estimate))
        return self.above(self.threshold).mean()

    @cached_property
    def curve(self) -> Curve | None:
        """None for counts."""
        return None if isinstance(self.fit.curve, Frequency) else self.above(self.threshold)

    def above(self, threshold: float) -> Curve:
        return Curve(cast("Severity", self.fit.curve), self.fit.estimate, threshold)

    def estimate(self, figure: Callable[[Curve], Array], threshold: float) -> Estimate:
        """`figure` gives a value for each set of the parameters of a curve above this threshold."""
        peak = self.scored.peak if self.scored else self.fit  # only a maximum has a standard error
        with np.errstate(all="ignore"):
            if peak is None:
                return Estimate(float(figure(self.above(threshold))[0]), math.inf)
            values = figure(Curve(cast("Severity", peak.curve), peak.nearby, threshold))
            value = figure(self.above(threshold))[0] if self.scored else values[0]
            return Estimate(float(value), peak.standard_error(values))


class Blend(NamedTuple):
    """Models with shares that add up to 1."""

    models: Sequence[Model]
    shares: Sequence[float]

    def average(self, figure: Callable[[Model], float]) -> float:
        values = list(map(figure, self.models))
        return math.inf if math.inf in values else statistics.average(self.shares, values)

    def above(self, threshold: float) -> Mixture:
        return Mixture([model.above(threshold) for model in self.models], self.shares, threshold)


def alone(model: Model) -> Blend:
    return Blend([model], [1.0])

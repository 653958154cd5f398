"""One model of a fit, and the average of several."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from xlaic import statistics
from xlaic.engine.queries import SAME_CURVE
from xlaic.losses.distributions.curves import Curve, Mixture
from xlaic.losses.distributions.frequency import Frequency
from xlaic.losses.distributions.severity import Severity
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.experience import expected_counts
from xlaic.losses.estimation.fitter import Fit
from xlaic.losses.estimation.goodness import Goodness
from xlaic.losses.estimation.regression import pieces
from xlaic.losses.estimation.strata import Strata, Terms
from xlaic.losses.estimation.surface import NO_CLAIMS
from xlaic.losses.fits.typed import Scored
from xlaic.losses.prices.intervals import Estimate, Interval, parameter_intervals
from xlaic.losses.prices.portfolio import Portfolio, as_listed, rates
from xlaic.losses.records import Claims, Counts

T = TypeVar("T")

REJECTION_LEVEL = 0.01
_VAGUE = 0.6  # a standard error of the log of the change over all the years listed
_CLEAR = 3.0  # standard errors


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    k: int
    fit: Fit
    goodness: Goodness
    threshold: float  # prices are per loss above this
    strata: Strata
    terms: Terms  # those of its label. A limiting curve may have fewer.
    scored: Scored | None = None  # None unless its parameters were typed
    same_as: str = ""  # the model that stands for its curve in the weights, if another does
    set_aside: str = ""  # why else it has no weight
    _portfolios: dict[tuple[float, bool], Portfolio] = field(default_factory=dict, repr=False)

    @property
    def is_plain(self) -> bool:
        """Whether every record has the same curve."""
        return self.fit.effects.terms == Terms()

    @property
    def uncounted(self) -> str:
        """Why it has no weight, if it has none."""
        return SAME_CURVE + self.same_as if self.same_as else self.set_aside

    @property
    def parameters(self) -> tuple[float, ...]:
        """As a table's p1, p2 and so on. Classes that are apart follow each other, with NaN in any spare room."""
        family = self.fit.family
        if not self.fit.parts:
            return family.written(self.fit.parameters)
        padded = ((*family.written(part.parameters), math.nan)[: family.room] for part in self.fit.parts)
        return tuple(chain.from_iterable(padded))

    @property
    def named_parameters(self) -> dict[str, float]:
        """With terms, those of the base class in the year priced, or else of each class."""
        return self._by_part(lambda fit: fit.family.by_name(fit.parameters))

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """Of the parameters that xlaic estimated, unless the model is at a boundary."""
        return {} if self.scored else self._by_part(parameter_intervals)

    def _by_part(self, named: Callable[[Fit], dict[str, T]]) -> dict[str, T]:
        if not self.fit.parts:
            return named(self.fit)
        parts = zip(self.strata.factors[self.terms.by].levels, self.fit.parts, strict=True)
        return {f"{name} in {level}": value for level, part in parts for name, value in named(part).items()}

    @property
    def trend(self) -> float | None:
        """As a rate a year."""
        return float(np.expm1(self.fit.effects.trend[0])) if self.fit.effects.terms.trend else None

    def doubt_in_losses(self) -> float:
        """The relative standard error of the number of losses that the claims stand for."""
        start = cast("Claims", self.strata.records).start
        losses, error = self.estimate(lambda portfolio: portfolio.losses, start, by_class=True)
        return error / losses if 0 < losses < math.inf else math.inf

    @property
    def has_vague_trend(self) -> bool:
        """Whether its change over all the years is in great doubt, and could well be none."""
        logs = self.fit.effects.trend
        error = self.fit.standard_error(logs) if len(logs) > 1 else 0.0
        return bool(error * np.ptp(self.strata.years) > _VAGUE and abs(logs[0]) < _CLEAR * error)

    @property
    def relativities(self) -> dict[str, dict[str, float]]:
        """By factor and class."""

        def by_level(name: str, logs: Array) -> dict[str, float]:
            values = np.where(logs == NO_CLAIMS, 0, np.exp(logs))
            return dict(zip(self.strata.factors[name].levels, values.tolist(), strict=True))

        return {name: by_level(name, logs[0]) for name, logs in self.fit.effects.relativities.items()}

    @property
    def rejected(self) -> bool:
        return self.goodness.p_value is not None and self.goodness.p_value < REJECTION_LEVEL

    @cached_property
    def mean(self) -> float:
        """In the year priced: of a loss above the threshold, or for counts the claims per unit of exposure."""
        return self.curve.mean() if self.curve else self._rate(is_priced=True)

    @property
    def listed_rate(self) -> float:
        """For counts: the claims per unit of exposure, with each record in its own year."""
        return self._rate(is_priced=False)

    def _rate(self, is_priced: bool) -> float:
        return float(np.average(rates(self.fit, self.strata, is_priced)[0], weights=self.strata.weights))

    def expected_counts(self, edges: Array) -> Array:
        """For counts: the records in each band."""
        lots = pieces(self.fit, self.strata)
        return np.asarray(sum(expected_counts(cast("Counts", counts), fit, edges) for counts, fit in lots))

    @cached_property
    def curve(self) -> Curve | Portfolio | None:
        """None for counts."""
        return None if isinstance(self.fit.curve, Frequency) else self.above(self.threshold)

    def above(self, threshold: float) -> Curve | Portfolio:
        if self.is_plain:
            return Curve(cast("Severity", self.fit.curve), self.fit.estimate, threshold)
        return self.portfolio(threshold)

    def as_listed(self, threshold: float) -> Curve:
        """The curve to set against the claims, which are each of their own year and class."""
        curve = self.above(threshold)
        return curve if isinstance(curve, Curve) else replace(self._listed, threshold=threshold)

    @cached_property
    def _listed(self) -> Curve:
        return as_listed(self.fit, self.strata, self.threshold)

    @property
    def _peak(self) -> Fit | None:
        """Only a maximum has a standard error."""
        return self.scored.peak if self.scored else self.fit

    def portfolio(self, threshold: float, is_nearby: bool = False) -> Portfolio:
        if (threshold, is_nearby) not in self._portfolios:
            fit = cast("Fit", self._peak) if is_nearby else self.fit
            self._portfolios[threshold, is_nearby] = Portfolio(fit, self.strata, threshold, is_nearby)
        return self._portfolios[threshold, is_nearby]

    @np.errstate(all="ignore")
    def estimate(self, figure: Callable[[Any], Array], threshold: float, by_class: bool = False) -> Estimate:
        """`figure` gives a value for each set of the parameters of a `Curve` or `Portfolio` above this threshold.

        With `by_class`, it is always the latter.
        """
        is_portfolio = by_class or not self.is_plain
        own = self.portfolio if is_portfolio else self.above
        if (peak := self._peak) is None:
            return Estimate(float(figure(own(threshold))[0]), math.inf)
        if is_portfolio:
            values = figure(self.portfolio(threshold, is_nearby=True))
        else:
            values = figure(Curve(cast("Severity", peak.curve), peak.nearby, threshold))
        value = figure(own(threshold))[0] if self.scored else values[0]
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

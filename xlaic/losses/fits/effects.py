"""What a fit says of its terms: their support, their size, and each year and class against its claims."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from scipy.special import expit  # type: ignore[import-untyped]

from xlaic import statistics
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.strata import YEAR, Terms
from xlaic.losses.estimation.surface import NO_CLAIMS
from xlaic.losses.fits.model import Blend, Model
from xlaic.losses.fits.pricing import Price
from xlaic.losses.fits.set_aside import VAGUE
from xlaic.losses.fits.stated import SUPPORT
from xlaic.losses.prices.actuals import Backtest, Tally, tally
from xlaic.losses.prices.intervals import Estimate, Interval, averaged, interval
from xlaic.losses.prices.portfolio import rates
from xlaic.losses.records import Claims, Counts
from xlaic.losses.requests.layers import Layer
from xlaic.reading.numerals import show

if TYPE_CHECKING:
    from xlaic.losses.fits.results import Results

WITH, WITHOUT = "with trend", "without trend"
_CAPPED_AT = 0.99  # with no layer, costs are compared up to this quantile of the claims


class Support(NamedTuple):
    """From 0 to 1. The models with the term and those without it start level, however many there are of each."""

    term: str
    by_aic: float  # or by AICc, if that ranks the models
    by_bic: float
    models_with: int
    models_without: int


class Effect(NamedTuple):
    """A trend as a rate a year, or a class's scale or rate over that of the base class."""

    value: float
    interval: Interval | None  # None for a given trend, the base class and a class with no claims


class Group(NamedTuple):
    """The records of a year or class."""

    term: str
    level: str
    marked: Array  # its strata

    @property
    def name(self) -> str:
        return f"{self.term} {self.level}"


class Experience(NamedTuple):
    listed: float  # claims; for counts, the exposure
    grossed_up: float | None  # the losses that the claims stand for in the year priced
    tally: Tally  # of the cost in `TermResults.tested_layer`; for counts, of the claims


class TermResults:
    def __init__(self, results: "Results") -> None:
        self.results, self.strata, self.request = results, results.sample.strata, results.request
        self.names = [YEAR] * self.request.has_trend + list(self.strata.factors)

    @cached_property
    def support(self) -> list[Support]:
        return [support for name in self.names if (support := self._support(name))]

    def _support(self, name: str) -> Support | None:
        """Among the models that could hold the term, and whose own likelihood decides its size."""
        models = [model for model in self.results.models if not model.scored]
        models = [model for model in models if model.fit.family.has_scale] or models
        if name in self.strata.factors:
            models = [model for model in models if model.terms.by in ("", name)]
        holding = [model for model in models if self._holds(model.terms, name)]
        lacking = [model for model in models if model not in holding]
        if not (holding and lacking):
            return None
        criteria = "AICc" if self.results.verdict.criterion == "AICc" else "AIC", "BIC"
        aic, bic = (float(expit(self._evidence(holding, each) - self._evidence(lacking, each))) for each in criteria)
        return Support(name, aic, bic, len(holding), len(lacking))

    def _evidence(self, models: Sequence[Model], criterion: str) -> float:
        """The log of the models' mean weight, but for a constant."""
        scores = np.array([self.results.score(model, criterion) for model in models])
        return float(np.logaddexp.reduce(-scores / 2)) - math.log(len(models))

    def _holds(self, terms: Terms, name: str) -> bool:
        return name in terms.classed if name in self.strata.factors else terms.trend

    def _blend(self, name: str, is_held: bool = True, is_priced: bool = False) -> Blend:
        """The mixture of the models that have fitted a trend or relativities, or of the others. It may be empty.

        A vague model has no price, but its doubt belongs in the interval of an effect.
        """
        models = [model for model in self.results.ranking if not model.same_as]
        models = [model for model in models if not (is_priced and model.set_aside == VAGUE)]
        models = [model for model in models if self._holds(model.fit.effects.terms._replace(by=""), name) == is_held]
        if not models:
            return Blend([], [])
        scores = [self.results.standing(model).score for model in models]
        places = [each.model for each in statistics.ranking(scores, SUPPORT) if each.in_confidence_set]
        shares = statistics.weights(statistics.deltas([scores[place] for place in places]))
        return Blend([models[place] for place in places], shares)

    def is_vague(self, name: str) -> bool:
        """Whether the best model with this trend or these relativities has no weight for its vagueness."""
        return any(model.set_aside == VAGUE for model in self._blend(name).models[:1])

    @cached_property
    def sides(self) -> dict[str, Blend]:
        """The mixtures with the trend and without it, if some model has one."""
        if not self.request.has_trend:
            return {}
        blends = {side: self._blend(YEAR, is_held=side == WITH, is_priced=True) for side in (WITH, WITHOUT)}
        return {side: blend for side, blend in blends.items() if blend.models and blends[WITH].models}

    def prices_by_side(self, layer: Layer) -> dict[str, Price]:
        pricing = self.results.pricing
        prices = {side: pricing.price(layer, blend) for side, blend in self.sides.items()}
        if WITH in prices:
            trend = math.expm1(self.sides[WITH].average(lambda model: float(model.fit.effects.trend[0])))
            prices[WITH] = prices[WITH]._replace(burning_cost=pricing.trended_burning_cost(layer, trend))
        return prices

    @cached_property
    def trend(self) -> Effect | None:
        """Averaged over the models that hold it."""
        if WITH not in self.sides:
            return None
        if self.request.trend is not None:
            return Effect(self.request.trend, None)
        value, (low, high) = _factor(self._blend(YEAR), lambda model: model.fit.effects.trend)
        return Effect(value - 1, (low - 1, high - 1))

    @cached_property
    def relativities(self) -> dict[str, dict[str, Effect]]:
        """By factor and class, averaged over the models in which only the scale or rate differs."""
        blends = {name: self._blend(name) for name in self.strata.factors}
        return {name: dict(self._relativities(name, blend)) for name, blend in blends.items() if blend.models}

    def _relativities(self, name: str, blend: Blend) -> Iterator[tuple[str, Effect]]:
        logs = {model: model.fit.effects.relativities[name] for model in blend.models}
        for code, level in enumerate(self.strata.factors[name].levels):
            columns = {model: each[:, code] for model, each in logs.items()}
            value, ends = _factor(blend, columns.__getitem__)
            is_void = columns[blend.models[0]][0] == NO_CLAIMS
            yield level, Effect(0.0 if is_void else value, None if is_void or code == self.strata.base(name) else ends)

    def groups(self, name: str) -> list[Group]:
        if name not in self.strata.factors:
            years = self.strata.years
            return [Group(name, f"{year:.0f}", years == year) for year in np.unique(years)]
        levels, codes = self.strata.factors[name]
        return [Group(name, level, codes == code) for code, level in enumerate(levels)]

    @property
    def classes(self) -> list[Group]:
        return [group for name in self.strata.factors for group in self.groups(name)]

    def price(self, group: Group, layer: Layer) -> Price:
        return self.results.pricing.price_among(layer, self.results.blend, group.marked)

    def rate(self, blend: Blend, group: Group | None = None) -> Effect:
        """For counts: the claims per unit of exposure in the year priced."""
        weights = self.strata.weights * (group.marked if group else 1)
        means = [np.average(rates(model.fit, self.strata, True), axis=1, weights=weights) for model in blend.models]
        pairs = zip(blend.models, means, strict=True)
        estimates = [Estimate(float(each[0]), model.fit.standard_error(each)) for model, each in pairs]
        value = averaged(blend.shares, estimates).value
        if value < math.exp(NO_CLAIMS / 2) * self.results.mean:
            return Effect(0.0, None)
        return Effect(value, interval(blend.shares, estimates))

    @cached_property
    def tested_layer(self) -> Layer:
        """The lowest of those priced."""
        if self.results.layers:
            return min(self.results.layers, key=lambda layer: layer.attachment)
        amounts, claims = cast("Claims", self.strata.records).amounts
        cap = float(f"{amounts[np.searchsorted(np.cumsum(claims), _CAPPED_AT * claims.sum())]:.1e}")
        return Layer(f"{show(cap)} xs 0", cap, 0.0)

    def experience(self, group: Group) -> Experience:
        """Against the mixture, with each record in its own year."""
        blend, strata = self.results.blend, self.strata.among(group.marked)
        listed = float(strata.weights.sum())
        if isinstance(strata.records, Counts):
            expected = blend.average(lambda model: float(rates(model.fit, strata, False)[0] @ strata.weights))
            return Experience(listed, None, _of_counts(strata.records, expected, self._spread))
        start = cast("Claims", self.strata.records).start
        losses = blend.average(lambda model: float(model.portfolio(start).among(group.marked).losses[0]))
        _, limit, attachment = self.tested_layer
        backtest = Backtest(strata, [model.fit for model in blend.models], blend.shares)
        return Experience(listed, losses, backtest.cost(attachment, limit))

    @cached_property
    def _spread(self) -> float:
        """For counts: their variance about the leader, over a Poisson's."""
        counts = cast("Counts", self.strata.records)
        means = rates(self.results.leader.fit, self.strata, False)[0][self.strata.places] * counts.exposure
        return max(float((counts.claims - means) ** 2 @ counts.count / (means @ counts.count)), 1.0)


def _of_counts(counts: Counts, expected: float, spread: float) -> Tally:
    """An open class hides the total, which is then only a floor, and is not tested."""
    actual = float(counts.claims @ counts.count)
    return Tally(actual, expected, 1.0) if counts.is_open.any() else tally(actual, expected, spread)


def _factor(blend: Blend, logs: Callable[[Model], Array]) -> tuple[float, Interval]:
    """From its log at each of a model's `nearby`."""
    errors = [(logs(model)[0], model.fit.standard_error(logs(model))) for model in blend.models]
    with np.errstate(over="ignore"):
        estimates = [Estimate(float(np.exp(log)), float(np.exp(log) * error)) for log, error in errors]
        centre = float(np.exp(statistics.average(blend.shares, [log for log, _ in errors])))
    return centre, interval(blend.shares, estimates)

"""The prices of layers and limits, under one model or the mixture, beside what the claims themselves show."""

import math
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from xlaic.engine.findings import Finding
from xlaic.engine.phrases import quoted
from xlaic.engine.wording import counted
from xlaic.losses.distributions.curves import Curve
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.experience import Steps, kaplan_meier
from xlaic.losses.estimation.truncation import unstated_threshold
from xlaic.losses.fits.model import Blend, Model, alone
from xlaic.losses.fits.stated import check_threshold
from xlaic.losses.prices import annual
from xlaic.losses.prices.actuals import Actuals, Backtest
from xlaic.losses.prices.intervals import Estimate, Interval, averaged, interval, widened
from xlaic.losses.prices.portfolio import Portfolio
from xlaic.losses.records import Bands, Claims
from xlaic.losses.requests.layers import Layer
from xlaic.losses.requests.options import Request
from xlaic.losses.requests.sample import Sample
from xlaic.reading.numerals import figure, show

OF_A_PRICE = ("cost", "95% from", "95% to", "annual cost", "annual 95% from", "annual 95% to")


class Price(NamedTuple):
    """The annual figures are None if there is no frequency."""

    layer: Layer
    cost: float  # per loss above the threshold
    standard_error: float  # counts the spread between the models
    experience: float | None  # None if the records do not show the whole layer
    claims_reaching: float
    annual_cost: float | None
    loss_on_line: float | None
    cost_interval: Interval
    annual_interval: Interval | None = None
    burning_cost: float | None = None  # the experience of a year

    @property
    def interval(self) -> Interval:
        """Of the annual cost if there is one, and otherwise of the cost."""
        return self.annual_interval or self.cost_interval

    @property
    def quoted(self) -> tuple[float | None, ...]:
        """The figures under `OF_A_PRICE`."""
        return self.cost, *self.cost_interval, self.annual_cost, *(self.annual_interval or (None, None))

    @property
    def rate_on_line(self) -> float | None:
        return self.loss_on_line


class LimitedMean(NamedTuple):
    limit: float
    limited_mean: float
    factor: float  # over the limited mean at the first limit


class Frequency(NamedTuple):
    losses: float  # in a year
    above: float


class Pricing:
    """Raises `Refused` if the frequency is unclear."""

    def __init__(self, sample: Sample, request: Request, mixture: Blend) -> None:
        self.records, self.rules = cast("Claims | Bands", sample.records), sample.rules
        self.request, self.mixture, self.threshold = request, mixture, request.threshold
        self.volume = _volume(sample, request)
        self.strata = sample.strata
        self._prices: dict[Hashable, Price] = {}
        self._costs: dict[tuple[Model, Layer], Estimate] = {}
        for model in mixture.models if self.volume else ():
            check_threshold(model.above(self._base), model.name, self.records.start, self.rules)

    @property
    def _base(self) -> float:
        return self.volume.base if self.volume else 0.0

    @cached_property
    def prices(self) -> list[Price]:
        return [self.price(layer, self.mixture) for layer in self.request.layers]

    def prices_of(self, model: Model) -> list[Price]:
        return [self.price(layer, alone(model)) for layer in self.request.layers]

    def cost(self, model: Model, layer: Layer) -> Estimate:
        if (model, layer) not in self._costs:
            estimate = model.estimate(lambda curve: curve.costs(layer.attachment, layer.limit), self.threshold)
            self._costs[model, layer] = estimate
        return self._costs[model, layer]

    def price(self, layer: Layer, blend: Blend) -> Price:
        if (key := (layer, *blend.models, *blend.shares)) not in self._prices:
            costs = [self.cost(model, layer) for model in blend.models]
            seen = self.experience(layer.attachment, layer.limit), self.priced_losses.reaching(layer.attachment)
            price = self._with_annual(_per_loss(layer, blend, costs, *seen), blend)
            is_annual = price.annual_cost is not None
            self._prices[key] = price._replace(
                burning_cost=self._burning_cost(self._counted, layer) if is_annual else None
            )
        return self._prices[key]

    def price_among(self, layer: Layer, blend: Blend, marked: Array) -> Price:
        """For the losses of the marked strata. It has no experience."""

        def cost(portfolio: Portfolio) -> Array:
            return portfolio.among(marked).costs(layer.attachment, layer.limit)

        costs = [model.estimate(cost, self.threshold, by_class=True) for model in blend.models]
        reaching = cast("Claims", self.strata.among(marked).records).reaching(layer.attachment)
        return self._with_annual(_per_loss(layer, blend, costs, None, reaching), blend, marked)

    def _with_annual(self, price: Price, blend: Blend, marked: Array | None = None) -> Price:
        _, limit, attachment = price.layer
        if not self.volume or price.layer in self.below:
            return price
        volume = self.volume if marked is None else annual.Among(self.volume, marked)
        if not all(model.above(volume.base).reaches_below(self.records.start) for model in blend.models):
            return price  # a model outside the mixture, which says nothing of the losses that are counted

        def total(loss: Curve | Portfolio) -> Array:
            part = loss if marked is None else cast("Portfolio", loss).among(marked)
            return np.asarray(volume.a_year(loss) * part.costs(attachment, limit))

        by_class = marked is not None
        costs = [model.estimate(total, volume.base, by_class) for model in blend.models]
        numbers = [model.estimate(volume.a_year, volume.base, by_class) for model in blend.models]
        if not all(0 < number.value < math.inf for number in numbers):
            return price  # a curve that gives some deductible no chance of being passed
        most = max(number * math.exp(min(4 * error / number, 10)) for number, error in numbers)
        cost = averaged(blend.shares, costs).value
        with np.errstate(all="ignore"):
            doubt = blend.average(
                lambda model: volume.doubt((model.portfolio if by_class else model.above)(volume.base))
            )
        return price._replace(
            annual_cost=cost,
            loss_on_line=cost / limit if math.isfinite(limit) else None,
            annual_interval=widened(cost, interval(blend.shares, costs, most * limit), doubt),
        )

    def _burning_cost(self, steps: Steps | None, layer: Layer, volume: annual.Volume | None = None) -> float | None:
        volume = volume or self.volume
        if not (steps and volume):
            return None
        cost = steps.cost(layer.attachment, layer.limit)
        with np.errstate(all="ignore"):
            number = float(volume.a_year(steps)[0])
        return cost * number if cost is not None and math.isfinite(number) else None

    def trended_burning_cost(self, layer: Layer, trend: float) -> float | None:
        """With each claim and its deductible brought to the year priced."""
        ages = self.strata.years - self.request.price_year
        claims = cast("Claims", self.strata.moved(math.log1p(trend) * ages).records)
        if not self.volume or layer.attachment < claims.start:
            return None
        if self.request.years:
            return self._burning_cost(kaplan_meier(claims), layer, annual.Listed(claims, self.request.years))
        losses = claims.above(self._base)
        return self._burning_cost(kaplan_meier(losses) if losses.n and self._base >= claims.start else None, layer)

    @cached_property
    def _counted(self) -> Steps | None:
        """The experience of the losses that the frequency counts."""
        losses = self.records.above(self._base)
        return kaplan_meier(losses) if losses.n and self._base >= self.records.start else None

    @cached_property
    def frequency(self) -> Frequency | None:
        """That of the mixture."""
        if not (volume := self.volume):
            return None
        losses = self.mixture.average(lambda model: model.estimate(volume.a_year, volume.base).value)
        return Frequency(losses, volume.base)

    @property
    def annual_mean(self) -> float | None:
        """The ground-up cost in a year of the losses above the pricing threshold."""
        if not (volume := self.volume):
            return None

        def total(model: Model) -> float:
            # One of these is 1, whichever of the two amounts is the higher.
            share_up = model.above(volume.base).survival(self.threshold)
            share_down = model.above(self.threshold).survival(volume.base)
            return float(model.estimate(volume.a_year, volume.base).value * share_up / share_down * model.mean)

        return self.mixture.average(total)

    @cached_property
    def below(self) -> dict[Layer, Finding]:
        """The layers that have no annual cost, because losses that are not counted would reach them."""
        low = [layer for layer in self.request.layers if layer.attachment < self._base]
        return {
            layer: self.rules.report("layer-below-losses", layer=quoted(layer.text), start=show(self._base))
            for layer in low
        }

    def limited_means(self, blend: Blend) -> list[LimitedMean]:
        means = [blend.above(self.threshold).cost(0.0, limit) for limit in self.request.limits]
        return [
            LimitedMean(limit, mean, mean / means[0]) for limit, mean in zip(self.request.limits, means, strict=True)
        ]

    @cached_property
    def priced_losses(self) -> Claims | Bands:
        """The records above the threshold."""
        return self.records if self.threshold <= self.records.start else self.records.above(self.threshold)

    @cached_property
    def empirical(self) -> Steps:
        """Kaplan-Meier, of the losses above the threshold."""
        return kaplan_meier(self.priced_losses)

    def experience(self, attachment: float, limit: float) -> float | None:
        """A layer's cost under Kaplan-Meier, or None if the records do not show all of it."""
        losses = self.priced_losses
        is_seen = losses.n and losses.start <= self.threshold
        return self.empirical.cost(attachment, limit) if is_seen else None

    @cached_property
    def _backtest(self) -> Backtest:
        return Backtest(self.strata, [model.fit for model in self.mixture.models], self.mixture.shares)

    @cached_property
    def actuals(self) -> list[Actuals]:
        """For each layer."""
        tested = (self._backtest.layer(layer.attachment, layer.limit) for layer in self.request.layers)
        pairs = zip(tested, self.prices, strict=True)
        return [
            each.beside_price(self.priced_losses, self._as_listed(price), price.experience) for each, price in pairs
        ]

    def _as_listed(self, price: Price) -> float:
        """The cost that the experience should show, which has no trend in it."""
        _, limit, attachment = price.layer
        if price.experience is None or math.isinf(price.cost) or all(model.is_plain for model in self.mixture.models):
            return price.cost
        return self.mixture.average(lambda model: model.as_listed(self.threshold).cost(attachment, limit))

    @cached_property
    def tail_actuals(self) -> list[Actuals]:
        """Of the largest claims, up to ten times the amount that they exceed."""
        return [self._backtest.layer(start, 9 * start) for start in self._backtest.tail_starts()]

    def warnings(self) -> Iterator[Finding]:
        for price, actuals in zip(self.prices, self.actuals, strict=True):
            if actuals.is_off:
                seen = "" if price.experience is None else f" against experience of {figure(price.experience, 3)}"
                seen += f", on {counted(int(price.claims_reaching), 'claim')}"
                fields = {"layer": price.layer.text, "cost": figure(price.cost, 3), "seen": seen}
                yield self.rules.report("price-off-experience", None, None, **fields, figures=_gap(actuals))
        if tails := [actuals for actuals in self.tail_actuals if actuals.is_off]:
            yield self.rules.report("tail-off-experience", figures=_gap(tails[-1]))


def _per_loss(layer: Layer, blend: Blend, costs: list[Estimate], experience: float | None, reaching: float) -> Price:
    ends = interval(blend.shares, costs, layer.limit)
    return Price(layer, *averaged(blend.shares, costs), experience, reaching, None, None, ends)


def _gap(actuals: Actuals) -> str:
    attachment, claims, cost, _ = actuals
    if not actuals._replace(per_loss=None).is_off:
        return "the curves misjudge how many losses stay below the higher deductibles"
    text = f"the claims past {figure(attachment)} number {show(claims.actual)} where the mixture expects "
    text += figure(claims.expected, 3)
    return f"{text}, and cost {figure(cost.actual, 3)} where it expects {figure(cost.expected, 3)}" if cost else text


def _volume(sample: Sample, request: Request) -> annual.Volume | None:
    records, listed = cast("Claims | Bands", sample.records), cast("Claims | Bands", sample.before_threshold)
    if request.years:
        return annual.Listed(records, request.years)
    if not (number := request.claims_per_year):
        return None
    above = request.counted_above
    if above is None:
        if causes := list(_other_meanings(records, listed, request.threshold)):
            fields = {"number": show(number), "start": show(request.threshold), "cause": causes[0]}
            raise sample.rules.refusal("frequency-unclear", **fields)
        above = records.start
    if above >= records.start:
        lowest = min([above, *(layer.attachment for layer in request.layers)])
        return annual.Stated(number, above, max(records.start, lowest))
    if listed.start == records.start or request.threshold <= above:
        return annual.Stated(number, above, above)  # the curves are followed down
    return _carried(number, above, records, listed, sample)


def _other_meanings(records: Claims | Bands, listed: Claims | Bands, threshold: float) -> Iterator[str]:
    if len(records.deductibles.values) > 1:
        yield "the deductibles differ"
    if records.n < listed.n:
        yield "the threshold leaves out some of the claims"
    if threshold != records.start:
        yield "the prices start at another amount than the claims"


def _carried(
    number: float, above: float, records: Claims | Bands, listed: Claims | Bands, sample: Sample
) -> annual.Stated:
    """Below the fitting threshold no curve was fitted, so the listing's own share says how many losses reach it."""
    losses = listed.above(above)
    is_cut = isinstance(losses, Claims) and unstated_threshold(losses)
    if losses.start > above or losses.n == records.n or is_cut:
        wanted = "counted above an amount from which the listing shows every loss, such as the threshold"
        value = f"{show(number)} above {show(above)}"
        raise sample.rules.refusal("argument-wrong", name="claims_per_year", value=value, wanted=wanted)
    return annual.carried(number, kaplan_meier(losses), records.n, records.start)

"""The figures of a severity fit as tables of cells under a header, for AICPRICE, the workbook and the reports."""

from collections.abc import Callable, Sequence

from xlaic.engine.phrases import listed
from xlaic.losses.fits.model import Model, alone
from xlaic.losses.fits.pricing import OF_A_PRICE, Pricing
from xlaic.losses.fits.results import Results
from xlaic.losses.fits.term_figures import classes, effects, groups, terms, trend
from xlaic.losses.prices.actuals import Actuals
from xlaic.reading.cells import Cell
from xlaic.reading.numerals import figure, show

MIXTURE = "Mixture by weight"
Rows = list[Sequence[Cell]]
_ROOM_FOR_NAMES = 300  # letters


def prices(results: Results) -> Rows:
    pricing = results.pricing
    header = ("layer", *OF_A_PRICE, "experience", "claims behind it", "burning cost", "loss on line")
    shared = (*(pricing.frequency or (None, None)), pricing.threshold)
    rows = (
        (p.layer.text, *p.quoted, p.experience, p.claims_reaching, p.burning_cost, p.loss_on_line, *shared)
        for p in pricing.prices
    )
    return [(*header, "losses a year", "counted above", "priced above"), *rows]


def models(results: Results) -> Rows:
    rows = (
        (price.layer.text, model.name, results.share(model), *price.quoted, model.fit.boundary)
        for model in results.ranking
        for price in results.pricing.prices_of(model)
    )
    return [("layer", "priced by", "share of the mixture", *OF_A_PRICE, "boundary"), *rows]


def experience(results: Results) -> Rows:
    def row(name: str, actuals: Actuals) -> Sequence[Cell]:
        costs = actuals.cost[:2] if actuals.cost else (None, None)
        outcome = "far apart per loss" if actuals.is_off else "in line"
        if actuals._replace(per_loss=None).is_off:
            outcome = "far apart"
        return name, actuals.attachment, *actuals.claims[:2], *costs, outcome

    pricing = results.pricing
    header = ("layer", "claims past", "actual claims", "expected claims", "actual cost", "expected cost", "outcome")
    layers = map(row, (layer.text for layer in results.layers), pricing.actuals)
    return [header, *layers, *(row("the tail", actuals) for actuals in pricing.tail_actuals)]


def parameters(results: Results) -> Rows:
    rows: Rows = [
        (model.name, name, value, *model.intervals.get(name, (None, None)), model.fit.boundary)
        for model in results.ranking
        for name, value in model.named_parameters.items()
    ]
    return [("curve", "parameter", "estimate", "95% from", "95% to", "boundary"), *rows]


def limits(results: Results, shown: Sequence[Model] = ()) -> Rows:
    """The mixture comes first. Each limit has a column for its limited mean, and one for its factor."""
    blends = {MIXTURE: results.blend} | {model.name: alone(model) for model in shown or results.ranking}
    header = [text for limit in results.request.limits for text in (f"mean to {show(limit)}", f"ILF {show(limit)}")]
    rows: Rows = [
        (name, *(number for each in results.pricing.limited_means(blend) for number in each[1:]))
        for name, blend in blends.items()
    ]
    return [("curve", *header), *rows]


PARTS: dict[str, Callable[[Results], Rows]] = {
    **{part.__name__: part for part in (prices, experience, models, parameters, limits)},
    **{part.__name__: part for part in (terms, effects, trend, classes, groups)},
}


def _rounded(number: float, digits: int) -> str:
    """Further digits depend on where the search stopped."""
    return figure(float(f"{number:.{digits}g}"), digits)


def parameters_in_words(model: Model) -> str:
    def described(name: str, value: float) -> str:
        ends = " to ".join(_rounded(end, 4) for end in model.intervals.get(name, ()))
        return f"{name} {_rounded(value, 6)}" + (f" ({ends})" if ends else "")

    return ", ".join(map(described, *zip(*model.named_parameters.items(), strict=True)))


def mixture_in_words(results: Results, room: int = _ROOM_FOR_NAMES) -> str:
    names = listed([model.name for model in results.blend.models])
    if len(names) > room:
        names = f"the first {len(results.blend.models)} of the ranking"
    return f"The mixture averages the fewest models that hold 99.9% of the support: {names}."


def frequency_in_words(results: Results, pricing: Pricing | None = None) -> str:
    """That of the mixture, unless another pricing is given. Empty if there is none."""
    pricing = pricing or results.pricing
    frequency, request = pricing.frequency, results.request
    if frequency is None:
        return ""
    above = f" above {show(frequency.above)}" if frequency.above else ""
    text = f"{figure(frequency.losses)} losses a year{above}"
    if any(model.trend is not None for model in pricing.mixture.models):
        text += f" in {request.price_year:g}"
    if request.years:
        period = "a year" if request.years == 1 else f"{show(request.years)} years"
        return f"{text}, from {show(results.sample.records.n)} claims in {period}"
    if request.counted_above in (None, frequency.above):
        return f"{text}, as stated"
    return f"{text}, from the {show(request.claims_per_year or 0)} stated above {show(request.counted_above or 0)}"

"""The severity workbook: the prices under the mixture, under each model, and under the model selected."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from xlaic.display import details, fit
from xlaic.display.display import Display
from xlaic.display.fit_inputs import GROUND_UP, NET, Fitted, fitted
from xlaic.display.inputs import Inputs
from xlaic.display.layout import Row
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.wording import counted
from xlaic.losses.fits import figures
from xlaic.losses.fits.figures import MIXTURE, Rows
from xlaic.losses.fits.model import Blend, Model, alone
from xlaic.losses.fits.plots import plot_lines
from xlaic.losses.fits.pricing import Price, Pricing
from xlaic.losses.fits.results import Results
from xlaic.losses.records import Bands, Claims
from xlaic.reading.cells import Cell, is_blank
from xlaic.reading.numerals import figure
from xlaic.reading.numerals import show as in_full

CHECKS = fit.CHECKS
LEVELS, AVERAGED_LAYERS = 3, 5
_ROOM_FOR_NAMES = 120  # letters


def show(display: Display) -> None:
    with display.checking(fit.FITS):
        levels = _levels(display.inputs)
        found = fitted(display.inputs, "severity")
    if display.outcome(fit.FITS) == "FAIL":
        return
    results = found.results
    selected = fit.show_fit(display, found, _records_in_words(results))
    display.record(fit.EXPERIENCE, _infinite_means(results, results.blend))
    _show_prices(display, "prices", found, results.pricing, levels)
    display.say("prices basis", figures.mixture_in_words(results, _ROOM_FOR_NAMES))
    _show_named_figures(display, found, levels)
    models = details.described(results, selected)
    details.show_details(display, results, models, _details(results, models, levels))
    _show_plots(display, results, fit.charted(results, selected))
    if selected:
        _show_selected(display, found, selected, levels)


def _levels(inputs: Inputs) -> dict[int, float]:
    levels, wanted = {}, "above 0% and below 100%"
    for number in range(1, LEVELS + 1):
        entry = inputs.entry(f"var_level_{number}")
        if is_blank(entry.value):
            continue
        levels[number] = inputs.number(entry, wanted)
        if not 0 < levels[number] < 1:
            raise inputs.wrong(entry, wanted)
    return levels


def _records_in_words(results: Results) -> str:
    sample, unit = results.sample, results.options.unit
    records = cast("Claims | Bands", sample.records)
    text = counted(int(records.n), "claim") + (f" in {unit}" if unit else "")
    if sample.threshold:
        text += f", fitted from {in_full(sample.threshold)}"
    if isinstance(records, Bands):
        return f"{text}, grouped in {counted(len(records.count), 'band')}."
    own = cast("Claims", sample.before_threshold)  # the threshold is no deductible
    truncated = own.count[(own.deductible > 0) & own.reach(sample.threshold)].sum()
    censored = records.count[records.censored].sum()
    with_deductible, at_limit = (in_full(number) if number else "none" for number in (truncated, censored))
    return f"{text}, {NET if sample.net else GROUND_UP}; {with_deductible} with a deductible, {at_limit} at the limit."


def _infinite_means(results: Results, blend: Blend) -> list[Finding]:
    endless = [quoted(model.name) for model in blend.models if math.isinf(model.mean)]
    return [results.sample.rules.report("mean-infinite", models=listed(endless[:3]))] if endless else []


def _show_prices(display: Display, block: str, found: Fitted, pricing: Pricing, levels: Mapping[int, float]) -> None:
    """The figures of one pricing alone, be it the mixture's or one model's."""
    results, blend = found.results, pricing.mixture
    mean: Row = {
        "layer": "The whole loss",
        "cost": blend.average(lambda model: model.mean),
        "experience": _seen(pricing.experience(0.0, math.inf)),
        "claims": pricing.priced_losses.n,
        "annual": pricing.annual_mean,
    }
    display.blocks[block] = [mean, *(_price(pricing.price(layer, blend)) if layer else {} for layer in found.layers)]
    above = f" above {in_full(results.threshold)}" if results.threshold else ""
    unit = f", in {results.options.unit}" if results.options.unit else ""
    frequency = figures.frequency_in_words(results, pricing)
    annual = f"The frequency is {frequency}." if frequency else "Annual costs need the years listed, on Setup."
    display.say(f"{block} basis", f"Costs are per ground-up loss{above}{fit.in_year(results)}{unit}. {annual}")
    tails = zip(levels.values(), blend.above(results.threshold).tails(list(levels.values())), strict=True)
    words = [f"at {100 * level:g}%, {figure(tail.var)} and {figure(tail.tvar)}" for level, tail in tails]
    display.say(f"{block} basis", f"VaR and TVaR of one loss: {'; '.join(words)}." if words else "")


def _price(price: Price) -> Row:
    quoted_figures = zip(("cost", "from", "to", "annual", "annual from", "annual to"), price.quoted, strict=True)
    return {
        "layer": price.layer.text,
        **dict(quoted_figures),
        "se": price.standard_error,
        "experience": _seen(price.experience),
        "claims": price.claims_reaching,
        "burning": None if price.annual_cost is None else _seen(price.burning_cost),
        "rate": price.loss_on_line,
    }


def _seen(cost: float | None) -> Cell:
    return "not seen" if cost is None else cost


def _show_selected(display: Display, found: Fitted, model: Model, levels: Mapping[int, float]) -> None:
    results = found.results
    try:
        pricing = Pricing(results.sample, results.request, alone(model))
        _show_prices(display, "selected prices", found, pricing, levels)
    except Refused as refusal:  # a curve outside the mixture may say nothing of the losses that are counted
        display.reservations += refusal.findings
        return
    for finding in pricing.warnings():
        display.reservations.append(finding._replace(message=finding.message.replace("the mixture", "this model")))
    display.reservations += _infinite_means(results, alone(model))


def _tails(results: Results, blend: Blend, levels: Mapping[int, float]) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for number, tail in zip(levels, blend.above(results.threshold).tails(list(levels.values())), strict=True):
        cells |= {f"var {number}": tail.var, f"tvar {number}": tail.tvar}
    return cells


def _show_named_figures(display: Display, found: Fitted, levels: Mapping[int, float]) -> None:
    """What only a script reads, by the defined names."""
    results = found.results

    def costs(model: Model) -> Iterator[tuple[str, Cell]]:
        for number, layer in enumerate(found.layers, 1):
            if layer:
                yield from zip((f"cost {number}", f"se {number}"), results.pricing.cost(model, layer), strict=True)

    display.blocks["listed costs"] = [dict(costs(model)) if model else {} for model in found.listed]
    display.blocks["listed tails"] = [_tails(results, alone(model), levels) if model else {} for model in found.listed]
    display.blocks["mixture tails"] = [mixed := _tails(results, results.blend, levels)]
    averaged = [row.get("cost") for row in display.blocks["prices"][: 1 + AVERAGED_LAYERS]]
    averaged += [mixed.get(f"var {number}") for number in range(1, LEVELS + 1)]
    display.blocks["averaged"] = [{"figure": cell} for cell in averaged]


def _details(results: Results, models: Sequence[Model], levels: Mapping[int, float]) -> Iterator[Rows]:
    blends = {MIXTURE: results.blend} | {model.name: alone(model) for model in models}
    pricing, layers = results.pricing, results.layers
    yield details.titled("Actual against expected", figures.experience(results))
    if results.request.limits:
        yield details.titled("Limited means and ILFs", figures.limits(results, models))
    header = ("", *(layer.text.replace("Unlimited", "All") for layer in layers))
    prices = {name: [pricing.price(layer, blend) for layer in layers] for name, blend in blends.items()}
    costs: Rows = [(name, *(price.cost for price in own)) for name, own in prices.items()]
    yield details.titled("Cost per loss", [header, *costs])
    if pricing.frequency:
        annual: Rows = [(name, *(price.annual_cost for price in own)) for name, own in prices.items()]
        yield details.titled("Annual cost", [header, *annual])
    tails: Rows = [("", "mean", *(f"{name} {100 * level:g}%" for level in levels.values() for name in ("VaR", "TVaR")))]
    for name, blend in blends.items():
        tails.append((name, blend.average(lambda model: model.mean), *_tails(results, blend, levels).values()))
    yield details.titled("One ground-up loss", tails)


def _show_plots(display: Display, results: Results, models: Sequence[Model]) -> None:
    """Each line of the plots is a key of the block that its first word names, or of the ticks."""
    display.blocks["charted"] = [{"model": model.name} for model in models]
    points = display.room("survival")
    blocks: dict[str, list[dict[str, Cell]]] = {}
    for name, cells in plot_lines(results, models, points) if points else ():
        block = "ticks" if name.endswith(("ticks", "labels")) else name.split()[0]
        rows = blocks.setdefault(block, [{} for _ in cells])
        for row, cell in zip(rows, cells, strict=False):
            row[name] = cell
    display.blocks |= blocks

"""The tables of prices that the text and HTML reports show."""

import math
from collections.abc import Iterator

from xlaic.engine.phrases import listed
from xlaic.losses.distributions.composite import Splice
from xlaic.losses.fits import figures
from xlaic.losses.fits.figures import MIXTURE
from xlaic.losses.fits.model import Blend, alone
from xlaic.losses.fits.pricing import Price
from xlaic.losses.fits.results import Results
from xlaic.reading.cells import Cell
from xlaic.reading.numerals import figure, show
from xlaic.reports.fits import LEVELS
from xlaic.reports.fits.tables import INTERVAL, Row, Table, between, described, in_year, rates

_LAYERS_ACROSS, _LIMITS_ACROSS = 2, 3


def answer(results: Results) -> Iterator[Table]:
    """What a report leads with."""
    if results.sample.kind == "frequency":
        yield rates(results)
        return
    if results.layers:
        yield _costs(results)
    if results.layers and results.pricing.frequency:
        yield _annual_costs(results)
    header, *rows = figures.experience(results)
    if rows:
        note = (
            "Of the listed claims together, each under its own deductible and limit, against the mixture. "
            "The tail's cost runs to ten times the amount that its claims pass."
        )
        shown = [(str(name), _amount(past), _amount(claims), *map(_text, rest)) for name, past, claims, *rest in rows]
        yield Table("Actual against expected", list(map(str, header)), shown, note=note)


def details(results: Results) -> Iterator[Table]:
    if results.sample.kind == "frequency":
        return
    for start in range(0, len(results.layers), _LAYERS_ACROSS):
        yield _by_model(results, slice(start, start + _LAYERS_ACROSS))
    if results.splices:
        yield from _splices(results)
    if results.request.limits:
        yield from _limits(results)
    yield _tails(results)


def _text(cell: Cell) -> str:
    return figure(cell) if isinstance(cell, float) else str(cell or "")


def _amount(cell: Cell) -> str:
    return show(cell) if isinstance(cell, float) else ""


def _in_unit(results: Results) -> str:
    return f", in {results.options.unit}" if results.options.unit else ""


def _per_loss(results: Results) -> str:
    above = f" above {show(results.threshold)}" if results.threshold else ""
    return f"per loss{above}{in_year(results)}{_in_unit(results)}"


def _costs(results: Results) -> Table:
    rows = [
        (
            p.layer.text,
            figure(p.cost),
            between(p.cost_interval),
            figure(p.experience) or "unknown",
            show(p.claims_reaching),
        )
        for p in results.prices
    ]
    note = figures.mixture_in_words(results)
    if any(price.experience is None for price in results.prices):
        note += " Experience is unknown where the records do not show the whole layer."
    header = ("layer", "cost", INTERVAL, "experience", "claims behind it")
    return Table(f"Prices {_per_loss(results)}", header, rows, note=note)


def _annual_costs(results: Results) -> Table:
    def row(price: Price) -> Row:
        on_line = "" if price.loss_on_line is None else f"{figure(100 * price.loss_on_line, 3)}%"
        burning = figure(price.burning_cost) or "unknown"
        return price.layer.text, figure(price.annual_cost), between(price.annual_interval), burning, on_line

    header = ("layer", "annual cost", INTERVAL, "burning cost", "loss on line")
    note = f"The frequency is {figures.frequency_in_words(results)}."
    note += " The burning cost has no trend." * results.request.has_trend
    return Table(
        f"Annual costs{in_year(results)}{_in_unit(results)}", header, list(map(row, results.prices)), note=note
    )


def _by_model(results: Results, shown: slice) -> Table:
    is_annual = bool(results.pricing.frequency)

    def row(name: str, blend: Blend) -> Row:
        cells = [name]
        for price in (results.pricing.price(layer, blend) for layer in results.layers[shown]):
            cells += [figure(price.cost), between(price.cost_interval), *[figure(price.annual_cost)] * is_annual]
        return cells

    header = [text for layer in results.layers[shown] for text in (layer.text, INTERVAL, *["a year"] * is_annual)]
    rows = [row(model.name, alone(model)) for model in described(results)]
    return Table(f"Layer costs {_per_loss(results)}", ["model", *header], rows, [row(MIXTURE, results.blend)])


def _splices(results: Results) -> Iterator[Table]:
    pricing, rows = results.pricing, []
    spliced = [(family, model) for model in results.ranking if isinstance(family := model.fit.family, Splice)]
    best = dict(reversed(spliced))  # of each splice's sets of terms
    for family, model in sorted(best.items(), key=lambda each: (each[0].point or 0, results.standing(each[1]))):
        point = family.point or 0
        prices = pricing.prices_of(model)[: 2 * _LAYERS_ACROSS]
        costs = (figure(price.annual_cost if pricing.frequency else price.cost) for price in prices)
        standing = f"{results.standing(model).delta:,.2f}"
        rows.append(
            (family.name + model.terms.suffix, figure(point), show(pricing.records.reaching(point)), standing, *costs)
        )
    header = (
        "model",
        "spliced at",
        "claims above",
        "delta",
        *(each.text for each in results.layers[: 2 * _LAYERS_ACROSS]),
    )
    measure = f"annual costs{_in_unit(results)}" if pricing.frequency else f"costs {_per_loss(results)}"
    title = f"Splice points, with {measure}"
    note = "Every splice is fitted to all the records, so the deltas compare the points."
    if rows:
        yield Table(title if results.layers else "Splice points", header, rows, note=note)


def _limits(results: Results) -> Iterator[Table]:
    table = [list(map(_text, row)) for row in figures.limits(results, described(results))]
    note = "An increased limit factor (ILF) is a limited mean over that at the first limit."
    for start in range(1, len(table[0]), 2 * _LIMITS_ACROSS):
        header, mixed, *rows = ([row[0], *row[start : start + 2 * _LIMITS_ACROSS]] for row in table)
        header[2::2] = ["ILF"] * len(header[2::2])
        yield Table(f"Limited means {_per_loss(results)}", header, rows, [mixed], note)


def _tails(results: Results) -> Table:
    def row(name: str, blend: Blend) -> Row:
        amounts = [amount for tail in blend.above(results.threshold).tails(LEVELS) for amount in (tail.var, tail.tvar)]
        return [name, *map(figure, (blend.average(lambda model: model.mean), *amounts))]

    header = ["model", "mean", *(f"{name} {100 * level:g}%" for level in LEVELS for name in ("VaR", "TVaR"))]
    rows = [row(model.name, alone(model)) for model in described(results)]
    note = "These describe one ground-up loss with no limit, and not a year's total."
    note += f" {figures.mixture_in_words(results)}" * (not results.layers)
    summary = [row(MIXTURE, results.blend)]
    endless = [model for model in results.blend.models if math.isinf(model.mean)]
    rest = [model for model in results.blend.models if model not in endless]
    if endless and rest:
        names, weight = listed([model.name for model in endless]), figure(sum(map(results.weight, endless)), 2)
        note += f" The last row leaves out {names}, with a weight of {weight}."
        total = sum(map(results.share, rest))
        summary.append(row("Without infinite means", Blend(rest, [results.share(model) / total for model in rest])))
    return Table(f"Mean, VaR and TVaR {_per_loss(results)}", header, rows, summary, note)

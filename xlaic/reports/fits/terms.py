"""The tables of trend and classes that the text and HTML reports show."""

from collections.abc import Callable, Iterator
from functools import partial

from xlaic.losses.fits import term_figures
from xlaic.losses.fits.effects import Effect, Group
from xlaic.losses.fits.pricing import Price
from xlaic.losses.fits.results import Results
from xlaic.losses.requests.layers import Layer
from xlaic.reading.numerals import figure, show
from xlaic.reports.fits.tables import INTERVAL, Row, Table, between, in_year

_ACROSS = 3  # figures with their intervals


def answer(results: Results) -> Iterator[Table]:
    """What a report has under its prices."""
    if results.terms.trend and (results.layers or results.sample.kind == "frequency"):
        yield _trend(results)
    if results.sample.strata.factors:
        yield from _classes(results)


def _effect(effect: Effect | None) -> Row:
    return (figure(effect.value), between(effect.interval)) if effect else ("", "")


def _price(results: Results, price: Price) -> Row:
    if results.pricing.frequency:
        return figure(price.annual_cost), between(price.annual_interval)
    return figure(price.cost), between(price.cost_interval)


def _measure(results: Results) -> str:
    return "annual cost" if results.pricing.frequency else "cost per loss"


def _trend(results: Results) -> Table:
    terms, title = results.terms, f"With and without trend{in_year(results)}"
    note = "Records that are already indexed, or not yet developed, can show a trend that is not there."
    if results.sample.kind == "frequency":
        rates = [(side, *_effect(terms.rate(blend))) for side, blend in terms.sides.items()]
        return Table(title, ("", "rate", INTERVAL), rates, note=note)
    is_annual = bool(results.pricing.frequency)
    rows = [
        (f"{layer.text}, {side}", *_price(results, price), *[figure(price.burning_cost) or "unknown"] * is_annual)
        for layer in results.layers
        for side, price in terms.prices_by_side(layer).items()
    ]
    note += " The burning cost with trend is that of the claims brought to the year priced." * is_annual
    return Table(title, ("layer", _measure(results), INTERVAL, *["burning cost"] * is_annual), rows, note=note)


def _classes(results: Results) -> Iterator[Table]:
    """The relativities, and beside them the rate or each layer's price."""
    terms = results.terms

    def relativity(group: Group) -> Row:
        return _effect(terms.relativities.get(group.term, {}).get(group.level))

    def price(layer: Layer, group: Group) -> Row:
        return _price(results, terms.price(group, layer))

    columns: list[tuple[str, Callable[[Group], Row]]] = [("relativity", relativity)]
    columns += [(layer.text, partial(price, layer)) for layer in results.layers]
    note = "A relativity is a class's scale over that of the class with the most claims."
    if results.sample.kind == "frequency":
        columns.append(("rate", lambda group: _effect(terms.rate(results.blend, group))))
        note = "A relativity is a class's rate over that of the class with the most claims, other terms being equal."
    elif results.layers:
        note += f" A layer's figure is the mixture's {_measure(results)}."
    for start in range(0, len(columns), _ACROSS):
        shown = columns[start : start + _ACROSS]
        header = ["class", *(text for title, _ in shown for text in (title, INTERVAL))]
        rows = [[group.name, *(text for _, cells in shown for text in cells(group))] for group in terms.classes]
        yield Table(f"Classes{in_year(results)}", header, rows, note="" if start else note)


def details(results: Results) -> Iterator[Table]:
    if not results.terms.names:
        return
    header, *table = term_figures.groups(results)
    rows = [
        [f"{term} {level}", *(_number(cell) if isinstance(cell, float) else str(cell) for cell in cells)]
        for term, level, *cells in table
    ]
    note = "Against the mixture, with each record in its own year."
    if results.sample.kind == "severity":
        note += (
            f" The cost is that in {results.terms.tested_layer.text}. Grossed up, the claims stand for so many losses "
            f"above the least deductible{in_year(results)}."
        )
        note += " A last year with few may be short of late claims." * results.request.has_trend
    yield Table("Actual against expected, by year and class", ["", *map(str, header[2:])], rows, note=note)


def _number(number: float) -> str:
    return show(number, 7) if number.is_integer() and number < 1000 else figure(number)

"""`xlaic.fit_severity` and `xlaic.fit_frequency`: loss models for Python programs."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from html import escape
from itertools import islice
from typing import Any

from xlaic.comparison import Comparison, to_grid
from xlaic.engine import wording
from xlaic.engine.rules import Paths, RuleBook, load_rules
from xlaic.fitting.layers import read_layer
from xlaic.fitting.layout import NO_CHOICES, Choices
from xlaic.fitting.limits import MOST_ROWS, refuse_past
from xlaic.fitting.reading import Sample
from xlaic.fitting.results import Model, Options, Price, Results
from xlaic.losses.curves import Loss
from xlaic.reading.cells import Grid, fold, to_cell
from xlaic.reading.numerals import show


def fit_severity(
    claims: Any,
    families: str | Sequence[str] = (),
    layers: str | Sequence[str] = (),
    *,
    threshold: float = 0.0,
    net: bool = False,
    unit: str | None = None,
    price_above: float | None = None,
    claims_per_year: float | None = None,
    criterion: str | None = None,
    columns: Choices = NO_CHOICES,
    rules: Paths = (),
) -> "SeverityFits":
    """Fit and rank severity curves. Raises `Refused`, which names each bad row.

    `claims` is a list or array of amounts, a dict of columns, rows under a header row, or a DataFrame.
    """
    book = load_rules(rules)
    sample = Sample(_records(claims, book), "severity", book, threshold=threshold, net=net, columns=columns)
    options = Options(_listed(families), _listed(layers), price_above, claims_per_year, unit, criterion)
    return SeverityFits(Results(sample, options))


def fit_frequency(
    counts: Any,
    families: str | Sequence[str] = (),
    *,
    criterion: str | None = None,
    columns: Choices = NO_CHOICES,
    rules: Paths = (),
) -> "Fits":
    """Fit and rank distributions of claim counts, given in any of the forms that `fit_severity` takes."""
    book = load_rules(rules)
    sample = Sample(_records(counts, book), "frequency", book, columns=columns)
    return Fits(Results(sample, Options(_listed(families), criterion=criterion)))


class Fits(Comparison):
    """A comparison of fitted models. `table` is their candidate table, and `fits["Burr"]` one of them."""

    def __init__(self, results: Results) -> None:
        super().__init__(results.judged)
        self.results = results
        self.verdict, self.findings = results.verdict, results.findings
        self.table = [dict(zip(results.table[0], row, strict=True)) for row in results.table[1:]]
        self.best: Model = results.leader

    def __getitem__(self, label: str) -> Model:
        self.weights[label]  # raises KeyError, with the reason
        return next(model for model in self.results.models if fold(model.name) == fold(label))

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"  {line}" for line in self._details())])

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(f"<p>{escape(line)}</p>" for line in self._details())

    def _details(self) -> list[str]:
        values = zip(self.best.fit.family.parameters, self.best.parameters, strict=False)
        parameters = ", ".join(f"{parameter.name} {show(value, 7)}" for parameter, value in values)
        edges = [f"{model.name}: {model.fit.boundary}." for model in self.results.ranking if model.fit.boundary]
        prices = map(self._price_line, self.results.prices)
        return [f"{self.best.name} has {parameters}.", *edges, *prices, wording.printable(self.results.sample.reading)]

    def _price_line(self, price: Price) -> str:
        return (
            f"{wording.printable(price.layer.text)} costs {show(price.cost, 7)} per loss above "
            f"{show(self.results.threshold)}, with a standard error of {show(price.standard_error, 7)}."
        )


class SeverityFits(Fits):
    """Figures are per loss above the threshold: for one model, or by default for the mixture by weight."""

    @property
    def prices(self) -> dict[str, Price]:
        return {price.layer.text: price for price in self.results.prices}

    def cost(self, layer: str, model: str | None = None) -> float:
        _, limit, attachment = read_layer(layer, self.results.sample.rules, self.results.units)
        return self._loss(model).cost(attachment, limit)

    def mean(self, model: str | None = None) -> float:
        return self._loss(model).mean()

    def survival(self, x: Any, model: str | None = None) -> Any:
        return self._loss(model).survival(x).tolist()

    def var(self, level: float, model: str | None = None) -> float:
        return float(self._loss(model).quantile(_checked(level)))

    def tvar(self, level: float, model: str | None = None) -> float:
        return self._loss(model).tvar(_checked(level))

    def _loss(self, model: str | None) -> Loss:
        return (self[model].curve if model else None) or self.results.mixture


def _checked(level: float) -> float:
    if not 0 <= level < 1:
        raise ValueError(f"A level must be from 0 to below 1, such as 0.995, and not {level}.")
    return level


def _records(records: Any, rules: RuleBook) -> Grid:
    if isinstance(records, str | bytes | os.PathLike):
        raise TypeError("Give the records themselves. To fit those in a file, run `xlaic fit`.")
    for column in records.values() if isinstance(records, Mapping) else [records]:
        if isinstance(column, Sized):  # refused before it is copied; its first row may be a header
            refuse_past(MOST_ROWS, len(column) - 1, "rows", rules)
    if list(getattr(records, "columns", ())) == [0]:  # pandas numbers a column that has no name
        return _records(records[0], rules)
    if isinstance(records, Mapping) or hasattr(records, "columns"):
        return to_grid(records)
    items = list(islice(records, MOST_ROWS + 2))  # enough to be refused, from a generator of any length
    if any(isinstance(item, Iterable) and not isinstance(item, str) for item in items[:1]):
        return to_grid(items)
    # A missing value in a plain list is a record without its number, and not an empty row.
    return [("NaN" if cell is None else cell,) for cell in map(to_cell, items)]


def _listed(texts: str | Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts

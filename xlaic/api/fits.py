"""`xlaic.fit_severity` and `xlaic.fit_frequency`: loss models for Python programs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from numbers import Real
from typing import Any

from xlaic.api.comparison import Comparison
from xlaic.api.records import records_grid
from xlaic.engine import wording
from xlaic.engine.phrases import listed
from xlaic.engine.rules import Paths, RuleBook, load_rules
from xlaic.losses.distributions.curves import Loss
from xlaic.losses.fits.effects import Effect, Experience, Group, Support
from xlaic.losses.fits.figures import frequency_in_words, parameters_in_words
from xlaic.losses.fits.model import Model, alone
from xlaic.losses.fits.pricing import Frequency, LimitedMean, Price
from xlaic.losses.fits.results import Results
from xlaic.losses.fits.term_figures import terms_in_words
from xlaic.losses.prices.actuals import Actuals
from xlaic.losses.requests.answers import Answers, Pairs, Questions, items_of
from xlaic.losses.requests.layers import read_layer
from xlaic.losses.requests.options import Options, read_trend
from xlaic.losses.requests.sample import Sample, read_sample
from xlaic.reading.cells import Cell, fold
from xlaic.reading.listing.forms import Kind
from xlaic.reading.numerals import figure, show

# For each role, the header or letter of its column. Under "other", one or several columns to set aside.
Choices = Mapping[str, str | Sequence[str]]
Amounts = float | str | Sequence[float | str]
_EMPTY: Mapping[str, Any] = {}


def fit_severity(
    claims: Any,
    families: str | Sequence[str] = (),
    layers: str | Sequence[str] = (),
    *,
    threshold: float | str | None = None,
    net: bool = False,
    unit: str | None = None,
    price_above: float | str | None = None,
    years: float | None = None,
    claims_per_year: float | str | None = None,
    splice_at: Amounts = (),
    limits: Amounts = (),
    by: str | Sequence[str] = (),
    trend: float | str | None = None,
    price_year: float | None = None,
    criterion: str | None = None,
    columns: Choices = _EMPTY,
    leave_out: str | Sequence[str | int] = (),
    keep: str | Sequence[str | int] = (),
    none: Mapping[str, str | float] = _EMPTY,
    decimal: str | None = None,
    rules: Paths = (),
) -> "SeverityFits":
    """Fit and rank severity curves. Raises `Refused`, which asks all that must be settled.

    `claims` is a list or array of amounts, a dict of columns, rows under a header row, or a DataFrame.
    """
    book = load_rules(rules)
    answers = _answers(book, columns, leave_out, keep, decimal, by, trend)._replace(none=_pairs(none), net=net)
    sample = _sample(claims, "severity", book, answers, threshold, unit or "")
    options = Options(
        _listed(families),
        _listed(layers),
        price_above,
        claims_per_year,
        unit,
        criterion,
        years,
        _listed(splice_at),
        _listed(limits),
        trend,
        price_year,
    )
    return SeverityFits(Results(sample, options))


def fit_frequency(
    counts: Any,
    families: str | Sequence[str] = (),
    *,
    by: str | Sequence[str] = (),
    trend: float | str | None = None,
    price_year: float | None = None,
    criterion: str | None = None,
    columns: Choices = _EMPTY,
    leave_out: str | Sequence[str | int] = (),
    keep: str | Sequence[str | int] = (),
    decimal: str | None = None,
    rules: Paths = (),
) -> "Fits":
    """Fit and rank distributions of claim counts, given in any of the forms that `fit_severity` takes."""
    book = load_rules(rules)
    sample = _sample(counts, "frequency", book, _answers(book, columns, leave_out, keep, decimal, by, trend))
    return Fits(Results(sample, Options(_listed(families), criterion=criterion, trend=trend, price_year=price_year)))


def _answers(
    rules: RuleBook,
    columns: Choices,
    leave_out: Any,
    keep: Any,
    decimal: str | None,
    by: Any,
    trend: float | str | None,
) -> Answers:
    return Answers(
        _pairs(columns),
        items_of(_listed(leave_out)),
        decimal=decimal,
        keep=items_of(_listed(keep)),
        by=tuple(map(str, _listed(by))),
        reads_year=read_trend(trend, rules) != 0,
    )


class Fits(Comparison):
    """A comparison of fitted models. `table` is their candidate table, and `fits["Burr"]` one of them."""

    def __init__(self, results: Results) -> None:
        super().__init__(results.judged)
        self.results = results
        self.verdict, self.findings = results.verdict, results.findings
        self.best: Model = results.leader
        self.reconciliation = [line._asdict() for line in results.sample.reconciliation]

    @cached_property
    def table(self) -> list[dict[Cell, Cell]]:
        header, *rows = self.results.table
        return [dict(zip(header, row, strict=True)) for row in rows]

    @property
    def support(self) -> dict[str, Support]:
        """For each term."""
        return {each.term: each for each in self.results.terms.support}

    @property
    def trend(self) -> Effect | None:
        return self.results.terms.trend

    @property
    def relativities(self) -> dict[str, dict[str, Effect]]:
        """By factor and class."""
        return self.results.terms.relativities

    def experience_by(self, term: str) -> dict[str, Experience]:
        """Actual against expected, for each year or class."""
        return {group.level: self.results.terms.experience(group) for group in self._groups(term)}

    def _groups(self, term: str) -> list[Group]:
        terms = self.results.terms
        for name in terms.names:
            if fold(name) == fold(term):
                return terms.groups(name)
        raise KeyError(f"{term!r} is not a term of this fit, which has {listed(terms.names or ['none'])}.")

    def __getitem__(self, label: str) -> Model:
        models = [model for model in self.results.models if fold(model.name) == fold(label)]
        if not models:
            self.weights[label]  # raises KeyError, with the reason
        return models[0]

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"  {line}" for line in self._details())])

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(f"<p>{escape(line)}</p>" for line in self._details())

    def _details(self) -> list[str]:
        edges = [f"{model.name}: {model.fit.boundary}." for model in self.results.ranking if model.fit.boundary]
        prices = map(self._price_line, self.results.prices)
        reading = [self.results.sample.reconciled, wording.printable(self.results.sample.reading)]
        terms = map(wording.printable, terms_in_words(self.results))
        return [f"{self.best.name} has {parameters_in_words(self.best)}.", *edges, *terms, *prices, *reading]

    def _price_line(self, price: Price) -> str:
        def within(cost: float | None, ends: Sequence[float]) -> str:
            return f"{figure(cost)} ({' to '.join(map(figure, ends))})"

        line = f"{wording.printable(price.layer.text)} costs {within(price.cost, price.cost_interval)} per loss above "
        line += (
            f"{show(self.results.threshold)}, against experience of {figure(price.experience) or 'an unknown size'}."
        )
        if price.annual_interval:
            annual = within(price.annual_cost, price.annual_interval)
            line += f" That is {annual} a year, on {frequency_in_words(self.results)}."
        return line


class SeverityFits(Fits):
    """Figures are per loss above the threshold: for one model, or by default for the mixture by weight."""

    @property
    def prices(self) -> dict[str, Price]:
        return {price.layer.text: price for price in self.results.prices}

    @property
    def mixed(self) -> dict[str, float]:
        """The models of the mixture, and the share of each."""
        return {model.name: share for model, share in zip(*self.results.blend, strict=True)}

    @property
    def frequency(self) -> Frequency | None:
        return self.results.pricing.frequency

    @property
    def actuals(self) -> dict[str, Actuals]:
        """By layer, and then for the tail under texts such as "above 250,000"."""
        pricing = self.results.pricing
        tails = {f"above {show(each.attachment)}": each for each in pricing.tail_actuals}
        return dict(zip(self.prices, pricing.actuals, strict=True)) | tails

    def prices_of(self, model: str) -> dict[str, Price]:
        return dict(zip(self.prices, self.results.pricing.prices_of(self[model]), strict=True))

    def prices_by(self, factor: str) -> dict[str, dict[str, Price]]:
        """By class and layer."""
        terms, layers = self.results.terms, self.results.layers
        return {group.level: {each.text: terms.price(group, each) for each in layers} for group in self._groups(factor)}

    def prices_by_trend(self, layer: str) -> dict[str, Price]:
        """Under "with trend" and "without trend"."""
        return self.results.terms.prices_by_side(
            read_layer(layer, self.results.sample.rules, self.results.request.units)
        )

    def limits(self, model: str | None = None) -> list[LimitedMean]:
        return self.results.pricing.limited_means(alone(self[model]) if model else self.results.blend)

    def cost(self, layer: str, model: str | None = None) -> float:
        _, limit, attachment = read_layer(layer, self.results.sample.rules, self.results.request.units)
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
        return (self[model].curve if model else None) or self.results.blend.above(self.results.threshold)


def _checked(level: float) -> float:
    if not 0 <= level < 1:
        raise ValueError(f"A level must be from 0 to below 1, such as 0.995, and not {level}.")
    return level


def _sample(
    records: Any, kind: Kind, rules: RuleBook, answers: Answers, threshold: float | str | None = None, unit: str = ""
) -> Sample:
    try:
        return read_sample(records_grid(records, kind, rules), kind, rules, answers, threshold, unit=unit)
    except Questions as asked:
        raise RecordsRefused(asked.questions, asked.route) from None


class RecordsRefused(Questions):
    """Its text gives the answers as keywords."""

    def __str__(self) -> str:
        lines = []
        for finding, answers, _ in self.questions:
            lines.append(str(finding))
            lines += [f"  If {listed(conditions)}: {_keywords(given)}" for conditions, given in answers]
        if self.route:
            lines.append(f"If {listed(self.route.conditions)}, call again with {_keywords(self.route.given)}.")
        return "\n".join(lines)


def _keywords(answers: Answers) -> str:
    others = [name for role, name in answers.columns if role == "other"]
    keywords = answers._asdict() | {
        "columns": {role: others if role == "other" else name for role, name in answers.columns},
        "leave_out": [int(item) if item.isdecimal() else item for item in answers.leave_out],
        "keep": [int(item) if item.isdecimal() else item for item in answers.keep],
        "by": (),  # these two are no answers
        "reads_year": False,
        "none": dict(answers.none),
    }
    return ", ".join(f"{name}={value!r}" for name, value in keywords.items() if value)


def _pairs(choices: Mapping[str, Any]) -> Pairs:
    return tuple((role, str(name)) for role, names in choices.items() for name in _listed(names))


def _listed(items: Any) -> Sequence[Any]:
    return [items] if isinstance(items, str | Real) else list(items)

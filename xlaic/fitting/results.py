"""Fitting families to a sample: the candidate table, its verdict, the tests of fit and the prices."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from xlaic import statistics
from xlaic.engine.findings import Finding
from xlaic.engine.phrases import quoted
from xlaic.engine.queries import JudgedTable
from xlaic.engine.rules import RuleBook
from xlaic.fitting import typed
from xlaic.fitting.candidates import Candidate
from xlaic.fitting.layers import Layer, read_layer, typed_amount
from xlaic.fitting.limits import MOST_LAYERS, refuse_past
from xlaic.fitting.sample import Sample
from xlaic.fitting.stated import check_threshold
from xlaic.losses.curves import Curve, Mixture
from xlaic.losses.estimation import Fit, Unfitted
from xlaic.losses.experience import Steps, kaplan_meier
from xlaic.losses.family import Family, named
from xlaic.losses.frequency import FREQUENCIES, Frequency
from xlaic.losses.goodness import Goodness, Tester
from xlaic.losses.records import Bands, Claims, Counts
from xlaic.losses.severity import SEVERITIES, Severity
from xlaic.reading.cells import Cell, fold
from xlaic.reading.listing.forms import Kind
from xlaic.reading.models import read_table
from xlaic.reading.numerals import show

FAMILIES: dict[Kind, Sequence[Family]] = {"severity": SEVERITIES, "frequency": FREQUENCIES}
REJECTION_LEVEL = 0.01
TEST_HEADERS = ("KS", "AD", "chi-square", "chi-square df", "p-value")  # in the order of `Goodness`


class Options(NamedTuple):
    families: Sequence[str] = ()  # names, or lists of them with commas; "all"; none for the default set
    layers: Sequence[str | Layer] = ()
    price_above: float | str | None = None  # prices are per loss above this; by default, the least deductible
    claims_per_year: float | None = None  # the expected number above that threshold
    unit: str | None = None
    criterion: str | None = None


class Estimate(NamedTuple):
    value: float
    standard_error: float


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    k: int
    fit: Fit
    goodness: Goodness
    mean: float  # of a loss above the threshold; for counts, the claims per unit of exposure
    curve: Curve | None = None  # None for counts
    costs: Sequence[Estimate] = ()  # one for each layer
    scored: typed.Scored | None = None  # None unless its parameters were typed

    @property
    def parameters(self) -> tuple[float, ...]:
        """As the table's p1 to p3. `fit.family.parameters` names them."""
        return self.fit.family.written(self.fit.parameters)

    @property
    def rejected(self) -> bool:
        return self.goodness.p_value is not None and self.goodness.p_value < REJECTION_LEVEL


class Price(NamedTuple):
    """A layer under the mixture, per loss above the threshold."""

    layer: Layer
    cost: float
    standard_error: float  # counts the spread between the models
    experience: float | None  # None if the records do not show the whole layer
    claims_reaching: float
    annual_cost: float | None
    rate_on_line: float | None


class Results:
    """Raises `Refused` for a wrong option, or if no family can be fitted. `progress` is told of each family begun.

    `candidates` take the place of the options' families.
    """

    def __init__(
        self,
        sample: Sample,
        options: Options = Options(),  # noqa: B008  (a tuple)
        progress: Callable[[str], object] = lambda family: None,
        candidates: Sequence[Candidate] = (),
    ) -> None:
        self.sample, self.options = sample, options
        rules, records = sample.rules, sample.records
        self.families = chosen_families(options.families, sample.kind, rules)
        self.candidates = candidates or [Candidate(family.name, family) for family in self.families]
        self.units = [options.unit or "", sample.scale_text]
        self.layers = _layers(options.layers, rules, self.units)
        _check_options(options, sample, self.layers)
        start = 0.0 if isinstance(records, Counts) else records.start
        above = start if options.price_above is None else options.price_above
        self.threshold = typed_amount(above, "price_above", rules, self.units)
        self.models: list[Model] = []  # in the order of the table, and of the verdict's weights
        self.unfitted: dict[str, Unfitted] = {}  # by label
        self._rows = [self._consider(candidate, progress) for candidate in self.candidates]
        if not self.models:
            first = next(iter(self.unfitted.values()))
            raise rules.refusal("nothing-fitted", model=quoted(first.family.name), reason=first.reason)
        self.table = self._table()
        judged_table = JudgedTable(read_table(self.table, rules.vocabulary), rules)
        self.judged = judged_table.candidates(options.criterion, None)
        verdict = self.judged.accepted()
        self.ranking = [self.models[place.model] for place in statistics.ranking(verdict.scores)]
        self.warnings = list(self._warnings(judged_table.candidates("BIC", None).accepted().scores))
        self.warnings += [note for note in sample.notes if note.severity == "warning"]
        self.findings = [*self.warnings, *verdict.findings, *(note for note in sample.notes if note.severity == "note")]
        self.verdict = verdict._replace(findings=self.findings)

    @property
    def leader(self) -> Model:
        return self.ranking[0]

    def weight(self, model: Model) -> float:
        return self.verdict.weights[self.verdict.labels.index(model.name)]

    @property
    def mean(self) -> float:
        """Of the mixture."""
        return self._averaged([Estimate(model.mean, 0.0) for model in self.models]).value

    @property
    def mixture(self) -> Mixture:
        """For severity only, like `empirical` and `prices`."""
        return Mixture([cast("Curve", model.curve) for model in self.models], self.verdict.weights, self.threshold)

    @cached_property
    def priced_losses(self) -> Claims | Bands:
        """The records above the threshold."""
        return self._losses.above(self.threshold)

    @cached_property
    def empirical(self) -> Steps:
        """Kaplan-Meier, of the losses above the threshold."""
        return kaplan_meier(self.priced_losses)

    @cached_property
    def prices(self) -> list[Price]:
        return [self._price(place, layer) for place, layer in enumerate(self.layers)]

    def experience(self, attachment: float, limit: float) -> float | None:
        """A layer's cost under Kaplan-Meier, or None if the records do not show all of it."""
        is_seen = self.threshold >= self._losses.start and self.priced_losses.n
        return self.empirical.cost(attachment, limit) if is_seen else None

    @property
    def _losses(self) -> Claims | Bands:
        return cast("Claims | Bands", self.sample.records)

    def _consider(self, candidate: Candidate, progress: Callable[[str], object]) -> dict[str, Cell]:
        """Fit or score a candidate, and return what its row of the table says of it."""
        family = candidate.family
        row: dict[str, Cell] = {"model": candidate.label, "use": "no", "reason": candidate.reason}
        if family is None or not candidate.is_used:
            return row
        progress(family.name)
        row |= {"family": family.name, "k": float(family.k) if candidate.k is None else candidate.k}
        scored = typed.score(candidate, family, self.sample) if candidate.parameters else None
        fit = scored.fit if scored else self.sample.fitter.fit(family)
        if isinstance(fit, Unfitted):
            self.unfitted[candidate.label] = fit
            return row | {"reason": fit.reason}
        typed.check_reported(candidate, fit.loglik, scored.slack if scored else 0.0, self.sample)
        self.models.append(self._model(candidate.label, int(cast("float", row["k"])), fit, scored))
        return row | self._figures(self.models[-1])

    def _model(self, label: str, k: int, fit: Fit, scored: typed.Scored | None) -> Model:
        # The sample's own tester remembers one test for each family: that of its maximum.
        goodness = (Tester(self.sample.records) if scored else self.sample.tester).test(fit)
        if isinstance(fit.curve, Frequency):
            return Model(label, k, fit, goodness, float(fit.curve.mean(fit.estimate)), scored=scored)
        curve = Curve(cast("Severity", fit.curve), fit.estimate, self.threshold)
        check_threshold(curve, label, self._losses.start, self.sample.rules)
        costs = [self._estimate(scored.peak if scored else fit, layer) for layer in self.layers]
        if scored:  # only a maximum has a standard error, and a typed curve borrows it
            pairs = zip(self.layers, costs, strict=True)
            costs = [cost._replace(value=curve.cost(layer.attachment, layer.limit)) for layer, cost in pairs]
        return Model(label, k, fit, goodness, curve.mean(), curve, costs, scored)

    def _estimate(self, fit: Fit | None, layer: Layer) -> Estimate:
        if fit is None:
            return Estimate(math.nan, math.inf)
        costs = Curve(cast("Severity", fit.curve), fit.nearby, self.threshold).costs(layer.attachment, layer.limit)
        return Estimate(float(costs[0]), fit.standard_error(costs))

    def _averaged(self, estimates: Sequence[Estimate]) -> Estimate:
        values, errors = zip(*estimates, strict=True)
        if math.inf in values:  # however small its weight
            return Estimate(math.inf, math.inf)
        weights = self.verdict.weights
        error = math.inf if math.inf in errors else statistics.average_standard_error(weights, values, errors)
        return Estimate(statistics.average(weights, values), error)

    def _price(self, place: int, layer: Layer) -> Price:
        cost, error = self._averaged([model.costs[place] for model in self.models])
        above, claims = self.priced_losses, self.options.claims_per_year
        experience = self.experience(layer.attachment, layer.limit)
        annual = None if claims is None else claims * cost
        rate = annual / layer.limit if annual is not None and math.isfinite(layer.limit) else None
        return Price(layer, cost, error, experience, above.reaching(layer.attachment), annual, rate)

    def _warnings(self, bic_scores: Sequence[float]) -> Iterator[Finding]:
        rules, leader = self.sample.rules, self.leader
        for model in self.ranking:
            if model.scored and model.scored.peak and model.scored.is_below_peak:
                gap = show(model.scored.peak.loglik - model.fit.loglik, 3)
                yield rules.report("typed-below-maximum", model=quoted(model.name), gap=gap)
        if leader.rejected:
            p_value = cast("float", leader.goodness.p_value)
            chance = f"= {p_value:.2g}" if p_value >= 1e-4 else "< 0.0001"
            yield rules.report("leader-rejected", model=quoted(leader.name), p=chance)
        scores = dict(zip((model.name for model in self.models), bic_scores, strict=True))
        choice = min(scores, key=scores.__getitem__)
        if scores[choice] < scores[leader.name] - 0.01:  # one curve under two names is no disagreement
            criterion = self.judged.verdict.criterion
            yield rules.report("bic-disagrees", model=quoted(leader.name), other=quoted(choice), criterion=criterion)

    def _table(self) -> tuple[tuple[Cell, ...], ...]:
        """A header, and a row for each candidate in the order asked for. A cell with nothing to say is empty text."""
        unit = self.options.unit or ("claims" if self.sample.kind == "frequency" else "as in the records")
        shared = {"n": self.sample.records.n, "unit": unit, **self.sample.basis}
        if self.sample.kind == "severity":
            shared["priced above"] = self.threshold
        layers = [header for layer in self.layers for header in (layer.text, error_header(layer))]
        headers = ["model", "family", "loglik", "k", "n", "p1", "p2", "p3", "boundary", "use", "reason"]
        headers = list(dict.fromkeys([*headers, *TEST_HEADERS, "mean", *layers, *shared]))
        rows = (tuple(table_cell((shared | row).get(header)) for header in headers) for row in self._rows)
        return tuple(headers), *rows

    def _figures(self, model: Model) -> dict[str, Cell]:
        row: dict[str, Cell] = {"loglik": model.fit.loglik, "boundary": model.fit.boundary, "use": "yes"}
        row.update(zip(("p1", "p2", "p3"), model.parameters, strict=False))
        row.update(zip(TEST_HEADERS, model.goodness, strict=True), mean=model.mean)
        for layer, cost in zip(self.layers, model.costs, strict=True):
            row |= {layer.text: cost.value, error_header(layer): cost.standard_error}
        return row


def error_header(layer: Layer) -> str:
    return f"se {layer.text}"


def chosen_families(texts: Sequence[str], kind: Kind, rules: RuleBook) -> list[Family]:
    known = FAMILIES[kind]
    defaults = [family for family in known if family.default]
    chosen: list[Family] = []
    for name in filter(None, (fold(name) for text in texts for name in re.split("[,;]", text))):
        if name in ("all", "default"):
            chosen += known if name == "all" else defaults
        elif (place := named(name, known)) is not None:
            chosen.append(known[place])
        else:
            names = ", ".join(family.name for family in known)
            raise rules.refusal("family-unknown", value=quoted(name), kind=kind, names=names)
    return list(dict.fromkeys(chosen)) or defaults


def _layers(texts: Sequence[str | Layer], rules: RuleBook, units: Sequence[str]) -> list[Layer]:
    refuse_past(MOST_LAYERS, len(texts), "layers", rules)
    layers = [read_layer(each, rules, units) if isinstance(each, str) else each for each in texts]
    return list({fold(layer.text): layer for layer in layers}.values())


def _check_options(options: Options, sample: Sample, layers: Sequence[Layer]) -> None:
    refusal = sample.rules.refusal
    if sample.kind == "frequency" and layers:
        raise refusal("argument-wrong", name="layers", value=quoted(layers[0].text), wanted="left out for counts")
    if options.claims_per_year is not None and not 0 < options.claims_per_year < math.inf:
        raise refusal("argument-wrong", name="claims_per_year", value=show(options.claims_per_year), wanted="above 0")


def table_cell(value: Cell) -> Cell:
    """Infinity and a blank as the texts that stand for them in a spreadsheet."""
    if value == math.inf:
        return "infinite"
    return "" if value is None else value

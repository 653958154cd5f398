"""Fitting families to a sample: the candidate table, its verdict, and what the records say against the result."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

from xlaic import statistics
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import quoted
from xlaic.engine.queries import SAME_CURVE, JudgedTable
from xlaic.fitting import typed
from xlaic.fitting.candidates import Candidate, parameter_headers
from xlaic.fitting.families import chosen_families, spliced_at
from xlaic.fitting.layers import Layer
from xlaic.fitting.model import Blend, Model
from xlaic.fitting.options import Options, Request
from xlaic.fitting.pricing import Price, Pricing
from xlaic.fitting.sample import Sample
from xlaic.fitting.stated import SUPPORT, check_threshold, mixture_shares
from xlaic.losses.actuals import Tally, tally
from xlaic.losses.estimation import Fitter, Unfitted
from xlaic.losses.family import Family
from xlaic.losses.goodness import Tester
from xlaic.losses.records import Counts
from xlaic.reading.cells import Cell
from xlaic.reading.models import read_table
from xlaic.reading.numerals import figure, show

TEST_HEADERS = ("KS", "AD", "chi-square", "chi-square df", "p-value")  # in the order of `Goodness`
_MOST_IN_ONE_PART = 3  # parameters


class Memory(NamedTuple):
    """The fits and tests of one sample."""

    fitter: Fitter
    tester: Tester


@lru_cache(maxsize=8)
def memory_of(sample: Sample) -> Memory:
    """For a spreadsheet, where another layer or unit should fit nothing again."""
    return Memory(Fitter(sample.records), Tester(sample.records))


class Standing(NamedTuple):
    score: float
    delta: float
    weight: float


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
        memory: Memory | None = None,
    ) -> None:
        self.sample, self.options = sample, options
        rules, records = sample.rules, sample.records
        self.families = chosen_families(options.families, sample.kind, records, rules, options.plain_families)
        self.request = Request(options, sample)
        self.layers, self.threshold = self.request.layers, self.request.threshold
        self.splices = [Candidate(*each) for each in spliced_at(self.request.splice_points).items()]
        self.candidates = [*(candidates or (Candidate(family.name, family) for family in self.families)), *self.splices]
        self.unfitted: dict[str, Unfitted] = {}  # by label
        memory = memory or Memory(Fitter(records), Tester(records))
        fitted = [self._model(candidate, memory, progress) for candidate in self.candidates]
        if not any(fitted):
            label, first = next(iter(self.unfitted.items()))
            raise rules.refusal("nothing-fitted", model=quoted(label), reason=first.reason)
        self.outcomes = fitted if options.first_method else _counted_once(fitted)  # one for each candidate
        self.models = [model for model in self.outcomes if model]
        self.counted = [model for model in self.models if not model.same_as]  # in the order of the verdict

        judged_table = JudgedTable(read_table(self._table(priced=False), rules.vocabulary), rules)
        self.judged = judged_table.candidates(options.criterion, None)
        self.verdict = verdict = self.judged.accepted()
        self.ranking = [self.counted[place.model] for place in statistics.ranking(verdict.scores)]
        shares = mixture_shares(verdict, 1.0 if options.first_method else SUPPORT)
        self.blend = Blend([self.counted[place] for place in shares], list(shares.values()))
        self.ranking += [model for model in self.models if model.same_as]

        self.alarms = list(self._alarms())  # that the result is far from the records, which is said first
        others = [*self._doubts(judged_table.candidates("BIC", None).accepted().scores), *sample.notes]
        self.warnings = [finding for finding in (*self.alarms, *others) if finding.severity == "warning"]
        self.findings = [*self.warnings, *verdict.findings, *(note for note in others if note.severity != "warning")]
        self.verdict = verdict._replace(findings=self.findings)

    @property
    def leader(self) -> Model:
        return self.ranking[0]

    def standing(self, model: Model) -> Standing:
        verdict = self.verdict
        if not model.same_as:
            place = self.counted.index(model)
            return Standing(verdict.scores[place], verdict.deltas[place], verdict.weights[place])
        charge = statistics.penalty(statistics.CRITERIA[str(verdict.criterion)], model.k, self.sample.records.n)
        score = charge - 2 * model.fit.loglik
        return Standing(score, score - min(verdict.scores), 0.0)

    def weight(self, model: Model) -> float:
        return self.standing(model).weight

    def share(self, model: Model) -> float:
        """Its part in the mixture."""
        return dict(zip(*self.blend, strict=True)).get(model, 0.0)

    @property
    def mean(self) -> float:
        """Of the mixture."""
        return self.blend.average(lambda model: model.mean)

    @cached_property
    def pricing(self) -> Pricing:
        """For severity only."""
        return Pricing(self.sample, self.request, self.blend)

    @property
    def prices(self) -> list[Price]:
        return self.pricing.prices if self.layers else []

    def total_claims(self, mean: float) -> Tally | None:
        """For counts: their total, against that of this rate. None if an open class hides it."""
        counts = cast("Counts", self.sample.records)
        if counts.is_open.any():
            return None
        return tally(float(counts.claims @ counts.count), mean * float(counts.exposure @ counts.count))

    @cached_property
    def table(self) -> tuple[tuple[Cell, ...], ...]:
        """A header, and a row for each candidate in the order asked for. A cell with nothing to say is empty text."""
        return self._table(priced=True)

    def _model(self, candidate: Candidate, memory: Memory, progress: Callable[[str], object]) -> Model | None:
        """Fit or score a candidate."""
        family, sample = candidate.family, self.sample
        if family is None or not candidate.is_used:
            return None
        progress(candidate.label)
        scored = typed.score(candidate, family, sample, memory.fitter) if candidate.parameters else None
        fit = scored.fit if scored else memory.fitter.fit(family)
        if isinstance(fit, Unfitted):
            self.unfitted[candidate.label] = fit
            return None
        typed.check_reported(candidate, fit.loglik, scored.slack if scored else 0.0, sample)
        # The sample's own tester remembers one test for each family: that of its maximum.
        goodness = (Tester(sample.records) if scored else memory.tester).test(fit)
        k = family.k if candidate.k is None else int(candidate.k)
        model = Model(candidate.label, k, fit, goodness, self.threshold, scored)
        if model.curve and not isinstance(sample.records, Counts):
            check_threshold(model.curve, model.name, sample.records.start, sample.rules)
        return model

    def _alarms(self) -> Iterator[Finding]:
        if self.sample.kind == "severity":
            if self.pricing.below and not self.options.first_method:
                raise Refused(list(self.pricing.below.values()))
            yield from self.pricing.warnings()
        elif (total := self.total_claims(self.leader.mean)) and total.is_off:
            fields = {"expected": figure(total.expected, 3), "actual": show(total.actual)}
            yield self.sample.rules.report("total-off-experience", None, None, model=quoted(self.leader.name), **fields)

    def _doubts(self, bic_scores: Sequence[float]) -> Iterator[Finding]:
        rules, leader = self.sample.rules, self.leader
        for model in self.ranking:
            if model.scored and model.scored.peak and model.scored.is_below_peak:
                gap = show(model.scored.peak.loglik - model.fit.loglik, 3)
                yield rules.report("typed-below-maximum", model=quoted(model.name), gap=gap)
        if leader.rejected:
            p_value = cast("float", leader.goodness.p_value)
            chance = f"= {p_value:.2g}" if p_value >= 1e-4 else "< 0.0001"
            yield rules.report("leader-rejected", model=quoted(leader.name), p=chance)
        scores = dict(zip((model.name for model in self.counted), bic_scores, strict=True))
        choice = min(scores, key=scores.__getitem__)
        if scores[choice] < scores[leader.name] - 0.01:  # one curve under two names is no disagreement
            criterion = self.verdict.criterion
            rule = "bic-prefers-one-part" if self._prices_alike(choice) else "bic-disagrees"
            yield rules.report(rule, model=quoted(leader.name), other=quoted(choice), criterion=criterion)

    def _prices_alike(self, label: str) -> bool:
        """Whether the leader has two parts, and this plain rival prices every layer inside its interval."""
        rival = next(model for model in self.counted if model.name == label)
        if not self.leader.fit.family.k > _MOST_IN_ONE_PART >= rival.fit.family.k:
            return False
        costs = ((self.pricing.cost(rival, price.layer).value, price.cost_interval) for price in self.prices)
        return all(low <= cost <= high for cost, (low, high) in costs)

    def _table(self, priced: bool) -> tuple[tuple[Cell, ...], ...]:
        unit = self.options.unit or ("claims" if self.sample.kind == "frequency" else "as in the records")
        shared = {"n": self.sample.records.n, "unit": unit, **self.sample.basis}
        if self.sample.kind == "severity":
            shared["priced above"] = self.threshold
        rows = [shared | self._row(*each, priced) for each in zip(self.candidates, self.outcomes, strict=True)]
        parameters = parameter_headers(max(len(each.family.parameters) for each in self.candidates if each.family))
        costs = [header for layer in self.layers for header in (layer.text, error_header(layer))]
        headers = ["model", "family", "loglik", "k", "n", *parameters, "boundary", "use", "reason"]
        headers = list(dict.fromkeys([*headers, *((*TEST_HEADERS, "mean", *costs) if priced else ()), *shared]))
        return tuple(headers), *(tuple(table_cell(row.get(header)) for header in headers) for row in rows)

    def _row(self, candidate: Candidate, model: Model | None, priced: bool) -> dict[str, Cell]:
        row: dict[str, Cell] = {"model": candidate.label, "use": "no", "reason": candidate.reason}
        if candidate.family is None or not candidate.is_used:
            return row
        row |= {"family": candidate.family.name, "k": float(model.k if model else candidate.family.k)}
        if model is None:
            return row | {"reason": self.unfitted[candidate.label].reason}
        row |= {"reason": SAME_CURVE + model.same_as} if model.same_as else {"use": "yes"}
        row |= {"loglik": model.fit.loglik, "boundary": model.fit.boundary}
        row.update(zip(parameter_headers(len(model.parameters)), model.parameters, strict=False))
        if not priced:
            return row
        row.update(zip(TEST_HEADERS, model.goodness, strict=True), mean=model.mean)
        for layer in self.layers:
            row[layer.text], row[error_header(layer)] = self.pricing.cost(model, layer)
        return row


def _counted_once(models: Sequence[Model | None]) -> list[Model | None]:
    """Of the fits that come to one curve, the first with the fewest parameters stands for them all."""
    fitted = [model for model in models if model and not model.scored]
    simplest: dict[Family, Model] = {}
    for model in sorted(fitted, key=lambda model: model.k):
        simplest.setdefault(model.fit.curve, model)
    repeats = {model: simplest[model.fit.curve] for model in fitted if simplest[model.fit.curve] is not model}
    return [replace(model, same_as=repeats[model].name) if model and model in repeats else model for model in models]


def error_header(layer: Layer) -> str:
    return f"se {layer.text}"


def table_cell(value: Cell) -> Cell:
    """Infinity and a blank as the texts that stand for them in a spreadsheet."""
    if value == math.inf:
        return "infinite"
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else value

"""Fitting families to a sample: the candidate table, its verdict, and what the records say against the result."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

from xlaic import statistics
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import quoted
from xlaic.engine.queries import JudgedTable
from xlaic.losses.distributions.family import Family
from xlaic.losses.estimation.fitter import Fitter, Unfitted
from xlaic.losses.estimation.goodness import Tester
from xlaic.losses.estimation.regression import Regressions
from xlaic.losses.fits import typed
from xlaic.losses.fits.effects import TermResults
from xlaic.losses.fits.model import Blend, Model
from xlaic.losses.fits.pricing import Price, Pricing
from xlaic.losses.fits.set_aside import moving_thresholds, with_reasons
from xlaic.losses.fits.stated import SUPPORT, check_threshold, mixture_shares
from xlaic.losses.fits.table import candidate_table
from xlaic.losses.prices.actuals import Tally, tally
from xlaic.losses.records import Counts
from xlaic.losses.requests.candidates import Candidate
from xlaic.losses.requests.families import chosen_families, spliced_at
from xlaic.losses.requests.options import Options, Request
from xlaic.losses.requests.sample import Sample
from xlaic.losses.requests.terms import size_of, with_terms
from xlaic.reading.cells import Cell
from xlaic.reading.models import read_table
from xlaic.reading.numerals import figure, show

_MOST_IN_ONE_PART = 3  # parameters


class Memory:
    """The fits and tests of one sample, for the latest year priced and trend that were asked for."""

    def __init__(self, sample: Sample) -> None:
        self._latest = Regressions(Fitter(sample.records), sample.strata, 0.0)

    def regressions(self, request: Request) -> Regressions:
        latest, wanted = self._latest, (request.price_year, request.trend)
        if (latest.price_year, latest.trend) != wanted:
            self._latest = Regressions(latest.fitter, latest.strata, *wanted)
        return self._latest


@lru_cache(maxsize=8)
def memory_of(sample: Sample) -> Memory:
    """For a spreadsheet, where another layer or unit should fit nothing again."""
    return Memory(sample)


class Standing(NamedTuple):
    score: float
    delta: float
    weight: float


class Results:
    """Raises `Refused` for a wrong option, or if no family can be fitted. `progress` is told of each model begun.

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
        plain = [*(candidates or (Candidate(family.name, family) for family in self.families)), *self.splices]
        is_trend_given = bool(self.request.trend)
        self.candidates = with_terms(plain, list(sample.strata.factors), self.request.has_trend, is_trend_given, rules)
        self.unfitted: dict[str, Unfitted] = {}  # by label
        fitted = self._fitted((memory or Memory(sample)).regressions(self.request), progress)
        if not any(fitted):
            label, first = next(iter(self.unfitted.items()))
            raise rules.refusal("nothing-fitted", model=quoted(label), reason=first.reason)
        self.moving = dict(moving_thresholds(sample, self.request))
        fitted = with_reasons(fitted, self.request, self.moving)
        self.outcomes = fitted if options.first_method else _counted_once(fitted)  # one for each candidate
        self.models = [model for model in self.outcomes if model]
        self.counted = [model for model in self.models if not model.uncounted]  # in the order of the verdict
        self.terms = TermResults(self)

        judged_table = JudgedTable(read_table(candidate_table(self, in_full=False), rules.vocabulary), rules)
        self.judged = judged_table.candidates(options.criterion, None)
        self.verdict = verdict = self.judged.accepted()
        self.ranking = [self.counted[place.model] for place in statistics.ranking(verdict.scores)]
        shares = mixture_shares(verdict, 1.0 if options.first_method else SUPPORT)
        self.blend = Blend([self.counted[place] for place in shares], list(shares.values()))
        self.ranking += sorted((model for model in self.models if model.uncounted), key=self.standing)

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
        if not model.uncounted:
            place = self.counted.index(model)
            return Standing(verdict.scores[place], verdict.deltas[place], verdict.weights[place])
        score = self.score(model, str(verdict.criterion))
        return Standing(score, score - min(verdict.scores), 0.0)

    def score(self, model: Model, criterion: str) -> float:
        return statistics.penalty(statistics.CRITERIA[criterion], model.k, self.sample.records.n) - 2 * model.fit.loglik

    def k_of(self, candidate: Candidate) -> int:
        if candidate.k is not None:
            return int(candidate.k)
        strata, terms = self.sample.strata, candidate.terms
        curves = len(strata.factors[terms.by].levels) if terms.by else 1
        estimated = terms._replace(trend=terms.trend and self.request.trend is None)
        return curves * cast("Family", candidate.family).k + strata.coefficients(estimated)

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
        return candidate_table(self, in_full=True)

    def _fitted(self, regressions: Regressions, progress: Callable[[str], object]) -> list[Model | None]:
        """For each candidate. All those with one set of terms are fitted in turn."""
        sets = sorted(dict.fromkeys(candidate.terms for candidate in self.candidates), key=size_of)
        places = sorted(range(len(self.candidates)), key=lambda place: sets.index(self.candidates[place].terms))
        models = {place: self._model(self.candidates[place], regressions, progress) for place in places}
        return [models[place] for place in sorted(models)]

    def _model(self, candidate: Candidate, regressions: Regressions, progress: Callable[[str], object]) -> Model | None:
        """Fit or score a candidate."""
        family, sample = candidate.family, self.sample
        if family is None or not candidate.is_used:
            return None
        progress(candidate.label)
        scored = typed.score(candidate, family, sample, regressions.fitter) if candidate.parameters else None
        fit = scored.fit if scored else regressions.fit(family, candidate.terms)
        if isinstance(fit, Unfitted):
            self.unfitted[candidate.label] = fit
            return None
        typed.check_reported(candidate, fit.loglik, scored.slack if scored else 0.0, sample)
        # The regressions remember one test for each curve: that of its maximum.
        goodness = (Tester(sample.records) if scored else regressions).test(fit)
        k, strata = self.k_of(candidate), sample.strata
        model = Model(candidate.label, k, fit, goodness, self.threshold, strata, candidate.terms, scored)
        if model.curve and not isinstance(sample.records, Counts):
            check_threshold(model.curve, model.name, sample.records.start, sample.rules)
        return model

    def _alarms(self) -> Iterator[Finding]:
        yield from self.moving.values()
        if self.sample.kind == "severity":
            if self.pricing.below and not self.options.first_method:
                raise Refused(list(self.pricing.below.values()))
            yield from self.pricing.warnings()
        else:
            yield from self.total_warnings(self.leader)

    def total_warnings(self, model: Model) -> Iterator[Finding]:
        """For counts: that the model expects a total far from theirs."""
        if (total := self.total_claims(model.listed_rate)) and total.is_off:
            fields = {"expected": figure(total.expected, 3), "actual": show(total.actual)}
            yield self.sample.rules.report("total-off-experience", None, None, model=quoted(model.name), **fields)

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
            rule = "bic-prefers-simpler" if self._prices_alike(choice) else "bic-disagrees"
            prices = "Its prices lie within the intervals given here." if self.layers else ""
            yield rules.report(
                rule, model=quoted(leader.name), other=quoted(choice), criterion=criterion, prices=prices
            )

    def _prices_alike(self, label: str) -> bool:
        """Whether the leader has two parts or terms, and this simpler rival prices every layer inside its interval."""
        leader, rival = self.leader, next(model for model in self.counted if model.name == label)
        if leader.is_plain and not leader.fit.family.k > _MOST_IN_ONE_PART >= rival.fit.family.k:
            return False
        pairs = zip(self.pricing.prices_of(rival), self.prices, strict=True) if self.layers else ()
        return all(price.interval[0] <= (own.annual_cost or own.cost) <= price.interval[1] for own, price in pairs)


def _counted_once(models: Sequence[Model | None]) -> list[Model | None]:
    """Of the fits that come to one curve, the first with the fewest parameters stands for them all."""
    fitted = [model for model in models if model and not model.scored]
    simplest: dict[Hashable, Model] = {}
    for model in sorted(fitted, key=lambda model: model.k):
        simplest.setdefault(model.fit.identity, model)
    repeats = {model: first for model in fitted if (first := simplest[model.fit.identity]) is not model}
    return [replace(model, same_as=repeats[model].name) if model and model in repeats else model for model in models]

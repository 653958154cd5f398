"""A set's stated scores under one criterion, as an equation with what they should follow from.

Every score is -2 loglik plus a penalty that depends on k and n alone. So loglik, or any one score, is an anchor
that gives the others, and where the table leaves out k or n, the scores tell what it must have been. The reader asks
here what a column is, and the rules whether its figures are right. `Equation.sizes` alone derives an n.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from operator import mul
from typing import NamedTuple

from xlaic.reading.column import Column
from xlaic.reading.intervals import Interval, around, common, commonest, where_zero, widened
from xlaic.statistics import CRITERIA, Criterion, is_defined, penalty

ANY_N = Interval(1.0, 1e12)
LIKELY_N = Interval(3.0, 5e8)  # a score "per observation" with n = 2 is merely halved
MOST_PER_PARAMETER = 20  # that a criterion charges: ln n, for 500 million records
Counts = dict[int, Interval]  # each row's k


class Convention(NamedTuple):
    """Another way to report a score: as a multiple of it, per observation, or under another criterion's name."""

    factor: float = 1.0
    per_observation: bool = False
    holds: Criterion | None = None


PLAIN = Convention()


class Anchor(NamedTuple):
    """-2 loglik, or a stated score, for each row of a group, with how far it may have been rounded."""

    header: str
    criterion: Criterion | None  # None for loglik
    values: Sequence[float]
    slacks: Sequence[float]
    drift: Sequence[float] = ()  # the share by which a rounded chat may have moved each


class StatedScore(NamedTuple):
    row: int
    stated: float
    slack: float
    anchor: float
    anchor_slack: float
    k: Interval
    n: float  # NaN where the table does not state it


class Equation(NamedTuple):
    criterion: Criterion
    column: Column
    anchor: Criterion | None
    models: list[StatedScore]
    source: str  # what the scores should follow from, in words
    drift: float = 0.0  # how far a rounded chat may have moved all the scores together

    @property
    def needs_unknown_n(self) -> bool:
        needs_n = self.criterion.needs_n or bool(self.anchor and self.anchor.needs_n)
        return needs_n and math.isnan(self.models[0].n)

    @property
    def k_varies(self) -> bool:
        return len({model.k for model in self.models}) > 1

    def seeks_n(self, form: Convention) -> bool:
        form_needs_n = form.per_observation or form.holds is not None
        return self.needs_unknown_n or (form_needs_n and math.isnan(self.models[0].n))

    def gap(self, model: StatedScore, n: float, shift: int = 0, form: Convention = PLAIN) -> Interval:
        """Stated less expected, with `shift` added to k."""
        scale = form.factor / n if form.per_observation else form.factor
        gap = other = model.stated - scale * self._expected(model, model.k.low + shift, n, form)
        if model.k.high != model.k.low:
            other = model.stated - scale * self._expected(model, model.k.high + shift, n, form)
        slack = widened(model.slack + abs(scale) * model.anchor_slack)
        return Interval(gap - slack, other + slack) if gap <= other else Interval(other - slack, gap + slack)

    def _expected(self, model: StatedScore, k: float, n: float, form: Convention) -> float:
        expected = model.anchor + penalty(form.holds or self.criterion, k, n)
        return expected - penalty(self.anchor, k, n) if self.anchor and expected < math.inf else expected

    def gaps(self, shift: int = 0) -> Iterator[Interval]:
        return (self.gap(model, ANY_N.high if math.isnan(model.n) else model.n, shift) for model in self.models)

    def sizes(self, model: StatedScore, within: Interval, shift: int = 0, form: Convention = PLAIN) -> Interval | None:
        """The whole values of n for which this model's score is right."""
        span = where_zero(lambda n: self.gap(model, n, shift, form), within)
        if span == within:
            return within
        return span and common([Interval(span.low * (1 - 1e-8), span.high * (1 + 1e-8)).whole(), within])

    def fit(self, within: Interval, shift: int = 0, form: Convention = PLAIN) -> Interval | None:
        """What is left of the values that n may have, if every score is right. A stated n leaves them alone."""
        if not self.seeks_n(form):
            return within if all(self.gap(model, model.n, shift, form).holds(0) for model in self.models) else None
        for model in self.models:
            if not (left := self.sizes(model, within, shift, form)):
                return None
            within = left
        return within

    def following(self, form: Convention = PLAIN) -> list[StatedScore]:
        """The models whose scores are right. An n that is not stated must be the commonest, or a neighbour's."""
        if not self.models or not self.seeks_n(form):
            return [model for model in self.models if self.gap(model, model.n, 0, form).holds(0)]
        spans = {model: span for model in self.models if (span := self.sizes(model, LIKELY_N, 0, form))}
        n, _ = commonest(spans.values())
        pairs = [pair for pair in pairwise(spans) if spans[pair[0]].meets(spans[pair[1]])]  # each set has its own n
        return [model for model, span in spans.items() if span.holds(n) or model in chain(*pairs)]

    def with_nearest_k(self) -> "Equation":
        """With the whole k, from 1, that best accounts for each score. Any n that they need must be stated."""
        models = []
        for model in self.models:
            gap, rate = self._gap_and_rate(model)
            k = max(round(gap.middle / rate, 0), 1.0) if abs(rate) > 0.1 else math.nan
            models.append(model._replace(k=Interval(k, k)))
        return self._replace(models=models)

    def _gap_and_rate(self, model: StatedScore) -> tuple[Interval, float]:
        gap = self.gap(model, model.n)
        return gap, gap.middle - self.gap(model, model.n, shift=1).middle

    def offset(self, shift: int = 0) -> float | None:
        """The constant by which every score is off, if there is one."""
        gaps = list(self.gaps(shift))
        shared = common(gaps)
        if not shared or not math.isfinite(shared.middle):
            return None
        if self.drift:
            return 0.0 if shared.meets(around(0.0, self.drift)) else shared.middle
        whole = next((step for step in (2.0, -2.0, 4.0, -4.0) if shared.holds(step)), None)
        middles = [gap.middle for gap in gaps]
        # Gaps that differ by a whole parameter are not put down to rounding, even where the figures are whole.
        return whole or (shared.middle if max(middles) - min(middles) < 2 - 1e-9 else None)

    def counts(self) -> Counts | None:
        """Each model's k, where the gap to the anchor at k = 0 is k times a known rate."""
        if self.criterion.corrected or (self.anchor and self.anchor.corrected):
            return None
        counts = {}
        for model in self.models:
            gap, rate = self._gap_and_rate(model)
            if not abs(rate) > 0.1:
                return None
            counts[model.row] = Interval(*sorted(end / rate for end in gap))
        if not all(k.low >= -1e6 and 0 <= k.high < 1e12 for k in counts.values()):
            return None
        whole = {row: k.whole() for row, k in counts.items()}
        return whole if all(k.low <= k.high for k in whole.values()) else counts

    def sharpened(self, aic_is_exact: bool) -> "Equation":
        """Takes whole log-likelihoods as exact, if rounded ones would hardly give a whole n in every row by chance."""
        if any(model.anchor_slack < 0.5 or model.slack >= 0.5 for model in self.models):
            return self
        exact = self._replace(models=[model._replace(anchor_slack=0.0) for model in self.models])
        chance = 1.0
        for model in exact.models:
            span = where_zero(partial(exact.gap, model), ANY_N)
            if not span or math.ceil(span.low) > span.high:
                return self
            chance *= min(span.high - span.low, 1.0) / (2 if aic_is_exact else 1)
        return exact if chance <= (0.25 if aic_is_exact else 0.01) else self


def anchor_in(column: Column, chats: Column | None = None) -> Anchor:
    """What a column of scores or log-likelihoods gives. With `chats`, the log-likelihoods are to be divided."""
    if not column.role.endswith("loglik"):
        return Anchor(column.header, CRITERIA.get(column.role), column.numbers, column.roundings)
    values, slacks = [-2 * value for value in column.numbers], [2 * slack for slack in column.roundings]
    if not chats:
        return Anchor(column.header, None, values, slacks)
    factors = [1 / chat if chat > 0 else math.nan for chat in chats.numbers]
    rounded = zip(chats.numbers, (min(slack, 0.05) for slack in chats.roundings), strict=True)  # 2 is 2.0
    drift = [slack / (chat - slack) if chat > slack else 0.0 for chat, slack in rounded]
    return Anchor(column.header, None, list(map(mul, values, factors)), list(map(mul, slacks, factors)), drift)


def counts_in(column: Column, rows: range) -> Counts:
    return {
        row: Interval(k, k) if k.is_integer() else around(k, column.roundings[row])
        for row in rows
        if 0 <= (k := column.numbers[row]) < 1e12
    }


def make_equation(
    criterion: Criterion, column: Column, rows: Sequence[int], anchor: Anchor, ks: Counts | None, sizes: Column | None
) -> Equation:
    """Rows with a bad cell are left out, since other rules speak of them. With no `ks`, k is taken as 0."""
    models = []
    for row in rows:
        stated, n = column.numbers[row], sizes.numbers[row] if sizes else math.nan
        k = Interval(0.0, 0.0) if ks is None else ks.get(row)
        if not k or not math.isfinite(stated - anchor.values[row]):
            continue
        if not sizes or (n > 0 and all(is_defined(each, k.high, n) for each in (criterion, anchor.criterion) if each)):
            models.append(StatedScore(row, stated, column.roundings[row], anchor.values[row], anchor.slacks[row], k, n))
    equation = Equation(criterion, column, anchor.criterion, models, anchor.header)
    return _with_drift(equation, anchor.drift) if anchor.drift and models else equation


def _with_drift(equation: Equation, shares: Sequence[float]) -> Equation:
    """One chat divides all, so its rounding moves the scores together; only their differences gain slack."""
    first = equation.models[0]
    origin = 0.0 if equation.criterion.needs_n and math.isnan(first.n) else first.anchor
    models = []
    for model in equation.models:
        gained = (model.anchor_slack + abs(model.anchor - origin)) * shares[model.row]
        models.append(model._replace(anchor_slack=model.anchor_slack + gained))
    return equation._replace(models=models, drift=abs(origin) * shares[first.row])

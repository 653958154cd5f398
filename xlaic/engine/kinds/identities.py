"""Stated scores against loglik, k, n and one another.

Every score is -2 loglik plus a penalty that depends on k and n alone. So any one of them (the anchor) gives the
others, and where the table leaves out k or n, the scores tell what it must have been.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from xlaic.engine.kinds.hit import Check, Hit, Options, names
from xlaic.engine.kinds.intervals import Interval, around, common, commonest, where_zero, widened
from xlaic.engine.scoring import Group
from xlaic.statistics import CRITERIA, Criterion, is_defined, penalty
from xlaic.table.column import Column
from xlaic.table.numerals import show

OUTCOMES = ("undefined", "offset", "mismatch", "below-fit", "implied-n", "convention")
ANY_N = Interval(1.0, 1e12)
SHIFTS = (1, -1, 2)  # by which authors commonly miscount k, for every model alike


class Convention(NamedTuple):
    """Another way to report a score: as a multiple of it, per observation, or under another criterion's name."""

    factor: float = 1.0
    per_observation: bool = False
    holds: Criterion | None = None


PLAIN = Convention()


class _Model(NamedTuple):
    row: int
    stated: float
    slack: float
    anchor: float  # -2 loglik, or the anchor's score
    anchor_slack: float
    k: Interval
    n: float


class _Claim(NamedTuple):
    """One set's scores under one criterion, and what they should follow from."""

    criterion: Criterion
    column: Column
    anchor: Criterion | None  # None for loglik
    models: list[_Model]
    source: str

    def gap(self, model: _Model, n: float, shift: int = 0, form: Convention = PLAIN) -> Interval:
        """Stated less expected."""
        scale = form.factor / n if form.per_observation else form.factor
        gap = other = model.stated - scale * self._expected(model, model.k.low + shift, n, form)
        if model.k.high != model.k.low:
            other = model.stated - scale * self._expected(model, model.k.high + shift, n, form)
        slack = widened(model.slack + abs(scale) * model.anchor_slack)
        return Interval(gap - slack, other + slack) if gap <= other else Interval(other - slack, gap + slack)

    def _expected(self, model: _Model, k: float, n: float, form: Convention) -> float:
        expected = model.anchor + penalty(form.holds or self.criterion, k, n)
        return expected - penalty(self.anchor, k, n) if self.anchor and expected < math.inf else expected

    def sizes(self, model: _Model, within: Interval, shift: int = 0, form: Convention = PLAIN) -> Interval | None:
        """The values of n for which this model's score is right."""
        return where_zero(lambda n: self.gap(model, n, shift, form), within)

    def fit(self, within: Interval | None, shift: int = 0, form: Convention = PLAIN) -> Interval | None:
        """What is left of the values that n may have, if every score is right. A stated n leaves them alone."""
        for model in self.models:
            if not math.isnan(model.n):
                within = within if self.gap(model, model.n, shift, form).holds(0) else None
            elif within:
                within = self.sizes(model, within, shift, form)
            if not within:
                return None
        return within

    def gaps(self, shift: int = 0) -> list[Interval]:
        return [self.gap(model, ANY_N.high if math.isnan(model.n) else model.n, shift) for model in self.models]


def identity(options: Options) -> Check:
    """No set has the given `outcome`. For `convention`, the other options say which."""
    outcome = options["outcome"]

    def check(group: Group) -> Iterator[Hit]:
        if outcome == "undefined":
            yield from _undefined(group)
        elif group.stated:
            found, unexplained = group.once(_audit)
            yield from (hit for name, hit in found if name == outcome)
            for claim, sizes, shifts in unexplained if outcome == "convention" else ():
                yield from _convention(claim, sizes, shifts, options)
            for claim, sizes, shifts in unexplained if outcome != "convention" else ():
                yield from (hit for name, hit in _blame(group, claim, sizes, shifts[0]) if name == outcome)

    return check


def _undefined(group: Group) -> Iterator[Hit]:
    criterion = group.criterion
    if criterion and criterion.corrected and "n" in group.columns and "k" in group.columns:
        counted = criterion.quasi and "quasi_loglik" in group.columns
        for row, (k, n) in enumerate(zip(group.numbers("k"), group.numbers("n"), strict=True)):
            if n > 0 and k >= 0 and not is_defined(criterion, k - counted, n):
                fields = {"k": show(k), "n": show(n), "least": show(k - counted + criterion.quasi + 1)}
                yield Hit(row, group.columns["k"], fields)


_Unexplained = tuple[_Claim, Interval, tuple[int, ...]]


def _audit(group: Group) -> tuple[list[tuple[str, Hit]], list[_Unexplained]]:
    found: list[tuple[str, Hit]] = []
    unexplained: list[_Unexplained] = []
    for quasi in (False, True):
        criteria = [criterion for criterion in group.stated if criterion.quasi == quasi]
        criteria.sort(key=lambda criterion: criterion.corrected)  # k can be recovered from the others
        deviances = _deviances(group, quasi) if criteria else None
        for start, stop in group.table.spans() if len(criteria) + bool(deviances) > 1 else ():
            _audit_set(group, range(start, stop), criteria, deviances, found, unexplained)
    return found, unexplained


def _audit_set(
    group: Group,
    rows: range,
    criteria: list[Criterion],
    deviances: tuple[Column, list[float]] | None,
    found: list[tuple[str, Hit]],
    unexplained: list[_Unexplained],
) -> None:
    anchor = None if deviances else criteria[0]
    sizes = ANY_N
    # Tables of QAIC count chat in k or not, as their authors please.
    shifts: tuple[int, ...] = (0, -1) if criteria[0].quasi else (0,)
    k_confirmed = agreed = False
    counts = _stated_counts(group, rows)
    for criterion in criteria[bool(anchor) :]:
        claim = _claim(group, rows, criterion, anchor, deviances, counts)
        if not claim.models:
            continue
        if counts is None:
            counts = _recovered_counts(claim)
            for model in claim.models if anchor is None else ():
                if model.stated + model.slack + model.anchor_slack < model.anchor:
                    found.append(("below-fit", Hit(model.row, claim.column, _fields(claim, model, model.anchor))))
            continue
        if criterion.needs_n:
            claim = _sharpened(claim, agreed)
        else:
            agreed = all(claim.gap(model, 1.0).middle == 0 for model in claim.models)
        if fit := next(filter(None, (claim.fit(sizes, shift) for shift in shifts)), None):
            sizes, k_confirmed = fit, k_confirmed or (anchor is None and not criterion.needs_n)
            continue
        offset = _offset(claim)
        # A k that is off for every model moves AICc unevenly: harmless only where AIC stands beside it.
        may_shift = criterion.needs_n and not k_confirmed and (criterion.bayesian or anchor is not None)
        shift = next((s for s in SHIFTS if claim.fit(sizes, s)), None) if may_shift and offset is None else None
        if offset is None and shift is None:
            unexplained.append((claim, sizes, shifts))
            continue
        if not group.table.relative:
            how = f"as if k were {shift:+}" if offset is None else f"by {show(offset, 6)}"
            fields = {"criterion": criterion.name, "source": claim.source, "offset": how}
            found.append(("offset", Hit(claim.models[0].row, claim.column, fields, whole_set=True)))
        if offset is not None and not criterion.needs_n:
            anchor, k_confirmed = criterion, True
            shifts = (*shifts, round(offset / 2)) if abs(offset) < 7 else shifts


def _sharpened(claim: _Claim, agreed: bool) -> _Claim:
    """Whole numbers beside a score with decimals are exact, where it would be a coincidence for rounded ones to
    give AIC to the digit (`agreed`), or a whole n in every row."""
    if any(model.anchor_slack < 0.5 or model.slack >= 0.5 for model in claim.models):
        return claim
    exact = claim._replace(models=[model._replace(anchor_slack=0.0) for model in claim.models])
    chance = 1.0
    for model in exact.models:
        span = exact.sizes(model, ANY_N)
        if not span or math.ceil(span.low) > span.high:
            return claim
        chance *= min(span.high - span.low, 1.0) / (2 if agreed else 1)
    return exact if chance <= (0.25 if agreed else 0.01) else claim


def _deviances(group: Group, quasi: bool) -> tuple[Column, list[float]] | None:
    """The log-likelihood column, with the factor for each row that makes a score of it."""
    if quasi and "quasi_loglik" in group.columns:
        return group.columns["quasi_loglik"], [-2.0] * len(group.table)
    if "loglik" not in group.columns or (quasi and "chat" not in group.columns):
        return None
    chats = group.numbers("chat") if quasi else [1.0] * len(group.table)
    return group.columns["loglik"], [-2 / chat if chat > 0 else math.nan for chat in chats]


def _stated_counts(group: Group, rows: range) -> dict[int, Interval] | None:
    if "k" not in group.columns:
        return None
    column = group.columns["k"]
    return {
        row: Interval(k, k) if k.is_integer() else around(k, column.roundings[row])
        for row in rows
        if 0 <= (k := column.numbers[row]) < 1e12
    }


def _recovered_counts(claim: _Claim) -> dict[int, Interval] | None:
    """Each model's k, where the gap to the anchor is k times a known rate."""
    counts = {}
    for model in claim.models:
        rate = claim.gap(model, model.n).middle - claim.gap(model, model.n, 1).middle
        if claim.criterion.corrected or (claim.anchor and claim.anchor.corrected) or not abs(rate) > 0.1:
            return None
        counts[model.row] = Interval(*sorted(end / rate for end in claim.gap(model, model.n)))
    if not all(span.low >= -1e6 and 0 <= span.high < 1e12 for span in counts.values()):
        return None
    whole = {row: Interval(float(math.ceil(k.low)), float(math.floor(k.high))) for row, k in counts.items()}
    return whole if all(k.low <= k.high for k in whole.values()) else counts


def _claim(
    group: Group,
    rows: range,
    criterion: Criterion,
    anchor: Criterion | None,
    deviances: tuple[Column, list[float]] | None,
    counts: dict[int, Interval] | None,
) -> _Claim:
    column, sizes = group.stated[criterion], group.columns.get("n")
    base, factors = deviances if anchor is None and deviances else (group.stated[anchor or criterion], None)
    models = []
    for row in rows:
        stated, factor = column.numbers[row], factors[row] if factors else 1.0
        value, n = factor * base.numbers[row], sizes.numbers[row] if sizes else math.nan
        k = Interval(0.0, 0.0) if counts is None else counts.get(row)
        if not (k and math.isfinite(stated - value)) or (sizes and not n > 0):
            continue  # other rules speak of bad cells
        if sizes and not all(is_defined(each, k.high, n) for each in (criterion, anchor or criterion)):
            continue
        slack = abs(factor) * base.roundings[row]
        if factors and criterion.quasi and base.role == "loglik":
            slack += abs(value) * _relative_rounding(group.columns["chat"], row)
        models.append(_Model(row, stated, column.roundings[row], value, slack, k, n))
    parts = [base.header, *["k"] * ("k" in group.columns), *["n"] * bool(sizes and criterion.needs_n)]
    source = " and ".join([", ".join(parts[:-1]), parts[-1]] if parts[1:] else parts)
    return _Claim(criterion, column, anchor, models, source)


def _relative_rounding(column: Column, row: int) -> float:
    value = column.numbers[row]
    return 0.0 if value.is_integer() else column.roundings[row] / (value - column.roundings[row])


def _offset(claim: _Claim) -> float | None:
    """The constant by which every score is off, if there is one."""
    gaps = claim.gaps()
    shared = common(gaps)
    if not shared or not math.isfinite(shared.middle):
        return None
    whole = next((step for step in (2.0, -2.0, 4.0, -4.0) if shared.holds(step)), None)
    middles = [gap.middle for gap in gaps]
    # Whole numbers leave room for much, but a gap of a whole parameter between models is never rounding.
    return whole or (shared.middle if max(middles) - min(middles) < 2 - 1e-9 else None)


def _convention(claim: _Claim, sizes: Interval, shifts: tuple[int, ...], options: Options) -> Iterator[Hit]:
    if options.get("heading", claim.criterion.name) != claim.criterion.name:
        return
    for factor in options.get("factors", [1]):
        form = Convention(factor, options.get("per_observation", False), CRITERIA.get(options.get("holds", "")))
        within = common([sizes, Interval(2.0, ANY_N.high)])
        if len(claim.models) > 1 and (fit := claim.fit(within, shifts[0], form)):
            n = claim.models[0].n
            fields = {"criterion": claim.criterion.name, "factor": show(1 / factor)}
            fields["n"] = _size(fit) if math.isnan(n) else show(n)
            yield Hit(claim.models[0].row, claim.column, fields, whole_set=True)
            return


def _blame(group: Group, claim: _Claim, sizes: Interval, shift: int) -> Iterator[tuple[str, Hit]]:
    """The scores that stand apart from the rest."""
    if (claim.criterion.needs_n or (claim.anchor and claim.anchor.needs_n)) and math.isnan(claim.models[0].n):
        yield from _blame_sizes(group, claim, sizes, shift)
        return
    gaps = claim.gaps(shift)
    offset, agreeing = commonest(gaps)
    if agreeing <= max(1, sum(gap.holds(0) for gap in gaps)) or agreeing == len(gaps) or 2 * agreeing <= len(gaps):
        offset = 0.0
    for model, gap in zip(claim.models, gaps, strict=True):
        if not gap.holds(offset):
            fields = _fields(claim, model, model.stated - gap.middle)
            if claim.criterion.needs_n and (fit := claim.sizes(model, ANY_N, shift)) and fit.high < ANY_N.high:
                fields["hint"] = f" It would follow from n = {_size(fit)}."
            for step in SHIFTS if model.k.low == model.k.high else ():
                if model.k.low + step >= 0 and claim.gap(model, model.n, step).holds(0):
                    fields["hint"] = f" It would follow from k = {show(model.k.low + step)}."
            yield "mismatch", Hit(model.row, claim.column, fields)


def _blame_sizes(group: Group, claim: _Claim, known: Interval, shift: int) -> Iterator[tuple[str, Hit]]:
    implied = {model: claim.sizes(model, ANY_N, shift) for model in claim.models}
    possible = [span for span in implied.values() if span]
    n, _ = commonest([span for span in possible if span.meets(known)])
    agreeing = [model.row for model, span in implied.items() if span and span.holds(n)]
    shared = common([known, *(span for span in possible if span.holds(n))]) or known
    for model, span in implied.items():
        if not span:
            fields = _fields(claim, model, model.stated - claim.gap(model, shared.high, shift).middle)
            yield "mismatch", Hit(model.row, claim.column, fields | {"hint": " No n would give it."})
        elif not (span.holds(n) and span.meets(known)):
            others = f"that of {names(group.table, agreeing)}" if agreeing else "another criterion"
            fields = {"criterion": claim.criterion.name, "n": _size(span), "others": others, "other": _size(shared)}
            yield "implied-n", Hit(model.row, claim.column, fields)


def _fields(claim: _Claim, model: _Model, expected: float) -> dict[str, str]:
    return {"criterion": claim.criterion.name, "source": claim.source, "expected": show(expected, 9), "hint": ""}


def _size(span: Interval) -> str:
    low, high = math.ceil(span.low), math.floor(span.high)
    if span.high >= ANY_N.high:
        return f"{low:,} or more"
    return f"{low:,} to {high:,}" if low < high else f"{low:,}" if low == high else show(span.middle, 5)

"""Stated scores against loglik, k, n and one another: what explains a gap, and which cell is to blame."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from xlaic.engine.kinds import claims
from xlaic.engine.kinds.claims import ANY_N, Anchor, Claim, Convention, Model
from xlaic.engine.kinds.hit import Check, Hit, Options, names
from xlaic.engine.kinds.intervals import Interval, common, commonest
from xlaic.engine.scoring import Group
from xlaic.statistics import CRITERIA, Criterion, is_defined
from xlaic.table.numerals import show

OUTCOMES = ("undefined", "offset", "mismatch", "below-fit", "implied-n", "no-n", "convention")
SHIFTS = (1, -1, 2)  # by which authors commonly miscount k


class _Unexplained(NamedTuple):
    claim: Claim
    sizes: Interval  # what the set's other scores allow n to be
    constant: bool  # whether a constant gap, within the rounding, would explain it too


class _Audit(NamedTuple):
    hits: list[tuple[str, Hit]]  # by outcome
    unexplained: list[_Unexplained]


def identity(options: Options) -> Check:
    """No set has the given `outcome`. For `convention`, the other options say which."""
    outcome = options["outcome"]

    def check(group: Group) -> Iterator[Hit]:
        if outcome == "undefined":
            yield from _undefined(group)
        elif outcome == "convention":
            for unexplained in group.once(_audit).unexplained:
                yield from _convention(unexplained, options)
        else:
            yield from (hit for name, hit in group.once(_audit).hits if name == outcome)

    return check


def _undefined(group: Group) -> Iterator[Hit]:
    criterion = group.criterion
    if criterion and criterion.corrected and "n" in group.columns and "k" in group.columns:
        counted = criterion.quasi and "quasi_loglik" in group.columns  # such tables count chat in k
        for row, (k, n) in enumerate(zip(group.numbers("k"), group.numbers("n"), strict=True)):
            if n > 0 and k >= 0 and not is_defined(criterion, k - counted, n):
                fields = {"k": show(k), "n": show(n), "least": show(k - counted + criterion.quasi + 1)}
                yield Hit(row, group.columns["k"], fields)


def _audit(group: Group) -> _Audit:
    audit, column = _Audit([], []), group.columns.get("criterion")
    named = list(map(column.senses.get, column.cells)) if column else []
    for quasi in {criterion.quasi: None for criterion in group.stated}:
        # AIC comes first, as the simplest, and AICc last, since k can be recovered from the others.
        criteria = sorted((each for each in group.stated if each.quasi == quasi), key=lambda each: each.corrected)
        anchor = claims.loglik_anchor(group, quasi)
        if anchor is None and len(criteria) > 1:
            anchor = claims.score_anchor(group, criteria.pop(0))
        if anchor:
            for start, stop in group.table.spans():
                if len({*named[start:stop]}) < 2:  # mixed criteria are refused as such
                    _audit_set(group, range(start, stop), criteria, anchor, audit)
    return audit


def _audit_set(group: Group, rows: range, criteria: list[Criterion], anchor: Anchor, audit: _Audit) -> None:
    sizes, counts = ANY_N, claims.stated_counts(group, rows)
    shifts = [0, -1] if criteria[0].quasi else [0]  # tables of QAIC count chat in k or not, as their authors please
    k_confirmed = agreed = False
    for criterion in criteria:
        if counts is None or len(counts) < len(rows):
            uncounted = [row for row in rows if row not in (counts or ())]
            bare = claims.make_claim(group, uncounted, criterion, anchor, None)
            audit.hits.extend(_below_fit(bare))
            if counts is None:
                counts = bare.counts() if len(bare.models) == len(rows) else None
                continue
        claim = claims.make_claim(group, rows, criterion, anchor, counts)
        if not claim.models:
            continue
        if criterion.needs_n:
            claim = claim.sharpened(agreed)
        else:
            agreed = all(gap.middle == 0 for gap in claim.gaps())
        fit = next(filter(None, (claim.fit(sizes, shift) for shift in shifts)), None)
        if fit or (claim.drift and any(claim.offset(shift) == 0 for shift in shifts)):
            sizes, k_confirmed = fit or sizes, k_confirmed or not criterion.needs_n
            continue
        offset = claim.offset()
        miscount = round(offset / 2) if offset in (2, -2, 4, -4) else 0
        if not miscount:
            audit.unexplained.append(_Unexplained(claim, sizes, constant=offset is not None))
        # A k that is off for every model moves AICc unevenly: harmless only where AIC and AICc are both stated.
        may_shift = criterion.needs_n and not k_confirmed and (criterion.bayesian or anchor.criterion is not None)
        computes_aicc = group.criterion and group.criterion.corrected and group.criterion not in group.stated
        if offset is not None and not (miscount and computes_aicc and len({m.k for m in claim.models}) > 1):
            how = f"by {show(offset, 6)}"
            if not criterion.needs_n:  # AIC carries the same constant as the scores that follow
                anchor, k_confirmed, shifts = claims.score_anchor(group, criterion), True, [*shifts, miscount]
        elif may_shift and (shift := next((each for each in SHIFTS if claim.fit(sizes, each)), None)):
            how = f"as if k were {abs(shift)} {'higher' if shift > 0 else 'lower'}"
        else:
            audit.hits.extend(_blame_sizes(group, claim, sizes) if claim.needs_unknown_n else _blame(claim))
            continue
        if not group.table.relative:
            fields = {"criterion": criterion.name, "source": claim.source, "offset": how}
            audit.hits.append(("offset", Hit(claim.models[0].row, claim.column, fields, whole_set=True)))


def _below_fit(claim: Claim) -> Iterator[tuple[str, Hit]]:
    """Whatever k is, a score lies above -2 loglik, AICc above AIC, and BIC above AIC from n = 8 on."""
    for model in claim.models:
        above = claim.anchor is None or (not claim.anchor.needs_n and (claim.criterion.corrected or model.n >= 8))
        if above and model.stated + model.slack + model.anchor_slack + claim.drift < model.anchor - 1e-9:
            anchor = claim.anchor.name if claim.anchor else "-2 loglik"
            yield "below-fit", _hit(claim._replace(source=anchor), model, model.anchor)


def _convention(unexplained: _Unexplained, options: Options) -> Iterator[Hit]:
    claim, sizes = unexplained.claim, common([unexplained.sizes, Interval(2.0, ANY_N.high)])
    if not sizes or len(claim.models) < 2 or options.get("heading", claim.criterion.name) != claim.criterion.name:
        return
    first = claim.models[0]
    # Between criteria, a gap that is constant proves nothing without n, and changes nothing where k is too.
    if unexplained.constant and "holds" in options and (math.isnan(first.n) or len({m.k for m in claim.models}) == 1):
        return
    for factor in options.get("factors", [1]):
        form = Convention(factor, options.get("per_observation", False), CRITERIA.get(options.get("holds", "")))
        if fit := claim.fit(sizes, 0, form):
            n = _size(fit) if math.isnan(first.n) else show(first.n)
            fields = {"criterion": claim.criterion.name, "factor": show(1 / factor), "n": n}
            yield Hit(first.row, claim.column, fields, whole_set=True)
            return


def _blame(claim: Claim) -> Iterator[tuple[str, Hit]]:
    """The scores that stand apart: from the constant that most of them share, or else from what they should be."""
    gaps = claim.gaps()
    offset, agreeing = commonest(gaps)
    if not max(1, sum(gap.holds(0) for gap in gaps), len(gaps) // 2) < agreeing < len(gaps):
        offset = 0.0
    for model, gap in zip(claim.models, gaps, strict=True):
        if not gap.holds(offset):
            yield "mismatch", _hit(claim, model, model.stated - gap.middle, _likely_cause(claim, model))


def _likely_cause(claim: Claim, model: Model) -> str:
    for shift in SHIFTS if model.k.low == model.k.high else ():
        if model.k.low + shift >= 0 and claim.gap(model, model.n, shift).holds(0):
            return f" It would follow from k = {show(model.k.low + shift)}."
    sizes = claim.sizes(model, ANY_N) if claim.criterion.needs_n else None
    return f" It would follow from n = {_size(sizes)}." if sizes and sizes.high < ANY_N.high else ""


def _blame_sizes(group: Group, claim: Claim, known: Interval) -> Iterator[tuple[str, Hit]]:
    """The scores that imply another n than most do."""
    implied = {model: claim.sizes(model, ANY_N) for model in claim.models}
    possible = [span for span in implied.values() if span and span.meets(known)]
    n, _ = commonest(possible)
    agreeing = {model.row for model, span in implied.items() if span and span.holds(n) and span.meets(known)}
    shared = common([known, *(span for span in possible if span.holds(n))]) or known
    others = f"that of {names(group.table, sorted(agreeing))}" if agreeing else "another criterion"
    for model, span in implied.items():
        if not span:
            expected = model.stated - claim.gap(model, shared.middle).middle
            sharp = math.isfinite(expected) and shared.high < ANY_N.high
            hint = f" With n = {_size(shared)}, as for the rest, it is {show(expected, 6)}." if sharp else ""
            yield "no-n", _hit(claim, model, expected, hint)
        elif model.row not in agreeing:
            fields = {"criterion": claim.criterion.name, "n": _size(span), "others": others, "other": _size(shared)}
            yield "implied-n", Hit(model.row, claim.column, fields)


def _hit(claim: Claim, model: Model, expected: float, hint: str = "") -> Hit:
    fields = {"criterion": claim.criterion.name, "source": claim.source, "expected": show(expected, 9), "hint": hint}
    return Hit(model.row, claim.column, fields)


def _size(span: Interval) -> str:
    if span.high >= ANY_N.high:
        return f"{span.low:,.0f} or more"
    return f"{span.low:,.0f} to {span.high:,.0f}" if span.low < span.high else f"{span.low:,.0f}"

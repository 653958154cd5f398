"""Stated scores against loglik, k, n and one another: what explains a gap, and which cell is to blame."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xlaic.engine.kinds.hit import Hit, Options
from xlaic.engine.phrases import listed, names
from xlaic.engine.scoring import Group
from xlaic.reading.equations import (
    ANY_N,
    LIKELY_N,
    Anchor,
    Convention,
    Counts,
    Equation,
    StatedScore,
    anchor_in,
    counts_in,
    make_equation,
)
from xlaic.reading.intervals import Interval, common, commonest
from xlaic.reading.numerals import show
from xlaic.statistics import CRITERIA, Criterion, is_defined

OUTCOMES = ("undefined", "offset", "mismatch", "below-fit", "implied-n", "no-n", "convention")
_MISCOUNTS = (1, -1, 2)  # by which authors commonly miscount k


class _Unexplained(NamedTuple):
    """Scores that do not follow from their inputs, for the rules on conventions to try."""

    equation: Equation
    sizes: Interval  # what the set's other scores allow n to be
    constant: bool  # whether a constant gap, within the rounding, would explain it too


_Result = tuple[str, Hit] | _Unexplained


def identity(group: Group, options: Options) -> Iterator[Hit]:
    """Finds the given `outcome`. For `convention`, the other options say which."""
    outcome = options["outcome"]
    if outcome == "undefined":
        yield from _undefined(group)
        return
    for result in group.once(_audit):
        if isinstance(result, _Unexplained):
            if outcome == "convention":
                yield from _convention(result, options)
        elif result[0] == outcome:
            yield result[1]._replace(is_symptom=True)


def _undefined(group: Group) -> Iterator[Hit]:
    criterion = group.criterion
    if not criterion or not criterion.corrected:
        return
    counted = criterion.quasi and "quasi_loglik" in group.columns  # such tables count chat in k
    for row, (k, n) in enumerate(zip(group.numbers("k"), group.numbers("n"), strict=True)):
        if n > 0 and k >= 0 and not is_defined(criterion, k - counted, n):
            fields = {"k": show(k), "n": show(n), "least": show(k - counted + criterion.quasi + 1)}
            yield Hit(row, group.columns["k"], fields)


def _audit(group: Group) -> Iterator[_Result]:
    for quasi in dict.fromkeys(criterion.quasi for criterion in group.stated):
        # AIC comes first, as the simplest, and AICc last, since k can be recovered from the others.
        criteria = sorted((each for each in group.stated if each.quasi == quasi), key=lambda each: each.corrected)
        anchor = _loglik_anchor(group, quasi)
        if anchor is None and len(criteria) > 1:
            anchor = _score_anchor(group, criteria.pop(0))
        if anchor is None:
            continue
        for start, stop in group.table.spans():
            if "criterion" in group.columns and len({group.sense("criterion", row) for row in range(start, stop)}) > 1:
                continue  # mixed criteria are refused as such
            audit = _SetAudit(group, range(start, stop), anchor, quasi)
            for criterion in criteria:
                yield from audit.of(criterion)


def _score_anchor(group: Group, criterion: Criterion) -> Anchor:
    return anchor_in(group.stated[criterion])._replace(criterion=criterion)


def _loglik_anchor(group: Group, quasi: bool) -> Anchor | None:
    columns = group.columns
    if quasi and "quasi_loglik" in columns:
        return anchor_in(columns["quasi_loglik"])
    if "loglik" not in columns or (quasi and "chat" not in columns):
        return None
    return anchor_in(columns["loglik"], columns["chat"] if quasi else None)


class _SetAudit:
    """Tests one set's scores a criterion at a time. What each shows of k and n carries over to the next."""

    def __init__(self, group: Group, rows: range, anchor: Anchor, quasi: bool) -> None:
        self.group, self.rows, self.anchor = group, rows, anchor
        self.counts = counts_in(group.columns["k"], rows) if "k" in group.columns else None
        self.sizes = ANY_N
        self.shifts = [0, -1] if quasi else [0]  # of k; tables of QAIC count chat in it or not, as their authors please
        self.k_is_confirmed = False
        self.aic_is_exact = False

    def of(self, criterion: Criterion) -> Iterator[_Result]:
        if self.counts is None or len(self.counts) < len(self.rows):
            uncounted = [row for row in self.rows if row not in (self.counts or ())]
            without_k = self._equation(uncounted, criterion, None)
            yield from _below_fit(without_k)
            if self.counts is None:
                self.counts = without_k.counts() if len(without_k.models) == len(self.rows) else None
                return
        equation = self._equation(self.rows, criterion, self.counts)
        if not equation.models:
            return
        if criterion.needs_n:
            equation = equation.sharpened(self.aic_is_exact)
        else:
            self.aic_is_exact = all(gap.middle == 0 for gap in equation.gaps())
        if not self._scores_are_right(equation):
            yield from self._explain(equation)

    def _equation(self, rows: Sequence[int], criterion: Criterion, counts: Counts | None) -> Equation:
        columns = self.group.columns
        equation = make_equation(criterion, self.group.stated[criterion], rows, self.anchor, counts, columns.get("n"))
        inputs = [role for role in ("k", "n") if role in columns and role in criterion.inputs]
        return equation._replace(source=listed([self.anchor.header, *inputs]))

    def _explain(self, equation: Equation) -> Iterator[_Result]:
        offset = equation.offset()
        miscount = round(offset / 2) if offset in (2, -2, 4, -4) else 0
        if not miscount:
            yield _Unexplained(equation, self.sizes, constant=offset is not None)
        harmless = self._off_by_a_constant(equation, offset, miscount) or self._k_miscounted_for_all(equation)
        if not harmless and equation.needs_unknown_n:
            yield from _blame_sizes(self.group, equation, self.sizes)
        elif not harmless:
            yield from _blame(equation)
        elif not self.group.table.relative:
            fields = {"criterion": equation.criterion.name, "source": equation.source, "offset": harmless}
            yield "offset", Hit(equation.models[0].row, equation.column, fields, whole_set=True)

    def _scores_are_right(self, equation: Equation) -> bool:
        """True if some n that is still possible gives every score, but for rounding."""
        sizes = next(filter(None, (equation.fit(self.sizes, shift) for shift in self.shifts)), None)
        if not sizes and not (equation.drift and any(equation.offset(shift) == 0 for shift in self.shifts)):
            return False
        self.sizes = sizes or self.sizes
        self.k_is_confirmed |= not equation.criterion.needs_n
        return True

    def _off_by_a_constant(self, equation: Equation, offset: float | None, miscount: int) -> str | None:
        """The constant in words, if all scores are off by one that leaves the weights alone."""
        ranked_by = self.group.criterion
        computes_aicc = ranked_by and ranked_by.corrected and ranked_by not in self.group.stated
        if offset is None or (miscount and computes_aicc and equation.k_varies):  # a wrong k moves AICc unevenly
            return None
        if not equation.criterion.needs_n:  # AIC carries the same constant as the scores that follow
            self.anchor = _score_anchor(self.group, equation.criterion)
            self.k_is_confirmed = True
            self.shifts.append(miscount)
        return f"by {show(offset, 6)}"

    def _k_miscounted_for_all(self, equation: Equation) -> str | None:
        """The miscount in words, if one gives every BIC, or every AICc from a stated AIC."""
        criterion = equation.criterion
        if self.k_is_confirmed or not (criterion.bayesian or (criterion.corrected and equation.anchor)):
            return None
        for shift in _MISCOUNTS:
            if equation.fit(self.sizes, shift):
                return f"as if k were {abs(shift)} {'higher' if shift > 0 else 'lower'}"
        return None


def _below_fit(equation: Equation) -> Iterator[tuple[str, Hit]]:
    """Whatever k is, a score lies above -2 loglik, AICc above AIC, and BIC above AIC from n = 8 on."""
    anchor = equation.anchor
    if anchor and anchor.needs_n:
        return
    for model in equation.models:
        must_lie_above = anchor is None or equation.criterion.corrected or model.n >= 8
        highest = model.stated + model.slack + model.anchor_slack + equation.drift
        if must_lie_above and highest < model.anchor - 1e-9:
            source = anchor.name if anchor else "-2 loglik"
            yield "below-fit", _hit(equation._replace(source=source), model, model.anchor)


def _convention(unexplained: _Unexplained, options: Options) -> Iterator[Hit]:
    equation = unexplained.equation
    heading, first = equation.criterion.name, equation.models[0]
    sizes = common([unexplained.sizes, Interval(LIKELY_N.low, ANY_N.high)])
    if not sizes or len(equation.models) < 2 or options.get("heading", heading) != heading:
        return
    # Between criteria, a gap that is constant proves nothing without n, and changes nothing where k is too.
    if unexplained.constant and "holds" in options and (math.isnan(first.n) or not equation.k_varies):
        return
    for factor in options.get("factors", [1]):
        form = Convention(factor, options.get("per_observation", False), CRITERIA.get(options.get("holds", "")))
        if fit := equation.fit(sizes, 0, form):
            n = _size(fit) if math.isnan(first.n) else show(first.n)
            fields = {"criterion": heading, "factor": show(1 / factor), "n": n}
            yield Hit(first.row, equation.column, fields, whole_set=True, explains_column=True)
            return


def _blame(equation: Equation) -> Iterator[tuple[str, Hit]]:
    """The scores that stand apart: from the constant that most of them share, or else from what they should be."""
    gaps = list(equation.gaps())
    offset, sharing = commonest(gaps)
    right = sum(gap.holds(0) for gap in gaps)
    most_share_it = max(1, right, len(gaps) // 2) < sharing < len(gaps)
    for model, gap in zip(equation.models, gaps, strict=True):
        if not gap.holds(offset if most_share_it else 0.0):
            yield "mismatch", _hit(equation, model, model.stated - gap.middle, _likely_cause(equation, model))


def _likely_cause(equation: Equation, model: StatedScore) -> str:
    k_is_exact = model.k.low == model.k.high
    for shift in _MISCOUNTS:
        if k_is_exact and model.k.low + shift >= 0 and equation.gap(model, model.n, shift).holds(0):
            return f" It would follow from k = {show(model.k.low + shift)}."
    sizes = equation.sizes(model, ANY_N) if equation.criterion.needs_n else None
    return f" It would follow from n = {_size(sizes)}." if sizes and sizes.high < ANY_N.high else ""


def _blame_sizes(group: Group, equation: Equation, known: Interval) -> Iterator[tuple[str, Hit]]:
    """The scores that imply another n than most do."""
    implied = {model: equation.sizes(model, ANY_N) for model in equation.models}
    possible = {model.row: span for model, span in implied.items() if span and span.meets(known)}
    n, _ = commonest(possible.values())
    agreeing = {row: span for row, span in possible.items() if span.holds(n)}
    shared = common([known, *agreeing.values()]) or known
    others = f"that of {names(group.table, sorted(agreeing))}" if agreeing else "another criterion"
    for model, span in implied.items():
        if not span:
            expected = model.stated - equation.gap(model, shared.middle).middle
            sharp = math.isfinite(expected) and shared.high < ANY_N.high
            hint = f" With n = {_size(shared)}, as for the rest, it is {show(expected, 6)}." if sharp else ""
            yield "no-n", _hit(equation, model, expected, hint)
        elif model.row not in agreeing:
            fields = {"n": _size(span), "others": others, "other": _size(shared)}
            yield "implied-n", Hit(model.row, equation.column, fields | {"criterion": equation.criterion.name})


def _hit(equation: Equation, model: StatedScore, expected: float, hint: str = "") -> Hit:
    fields = {"criterion": equation.criterion.name, "source": equation.source, "expected": show(expected, 9)}
    return Hit(model.row, equation.column, fields | {"hint": hint})


def _size(span: Interval) -> str:
    if span.high >= ANY_N.high:
        return f"{span.low:,.0f} or more"
    return f"{span.low:,.0f} to {span.high:,.0f}" if span.low < span.high else f"{span.low:,.0f}"

"""Which columns hold the author's own deltas and weights. The tests allow for faults, which the rules are to find."""

import math
from collections.abc import Sequence
from itertools import pairwise

from xlaic import statistics
from xlaic.reading.column import SAMPLE, Column
from xlaic.reading.models.draft import Draft, groups
from xlaic.reading.models.view import mostly
from xlaic.reading.numerals import rounding, slack
from xlaic.reading.vocabulary import OTHER, RESULT_ROLES, SCORE_ROLES, Meaning
from xlaic.statistics import CRITERIA

_MOST_SCORES = 12  # columns that a delta or weight is tried against; more only repeat a criterion
_MOST_STEPS = 0.75  # the share of steps in which weights must fall as scores rise; the rest may be faulty
_ROUNDED_SUM = 0.02  # by which a column of rounded weights may miss a whole number
_FINEST_ROUNDING = 0.005  # rougher fractions match some weights by chance


def _complete(*columns: Sequence[float]) -> list[tuple[float, ...]]:
    """The first rows in which every column has a number."""
    return [row for row in zip(*(column[:SAMPLE] for column in columns), strict=False) if math.isfinite(sum(row))]


def rise_together(one: Sequence[float], other: Sequence[float]) -> float | None:
    """The share of the steps from row to row in which both move the same way. None if they never both move."""
    steps = [(b[0] - a[0]) * (b[1] - a[1]) for a, b in pairwise(_complete(one, other))]
    moves = [step for step in steps if step]
    return sum(move > 0 for move in moves) / len(moves) if moves else None


def settle_lost_delta_signs(draft: Draft) -> None:
    """Read as deltas the columns whose Δ was lost: saved in a code page, ΔAIC becomes ?AIC."""
    for name in CRITERIA:
        columns = draft.having(name)
        with_zero = {column for column in columns if 0 in column.written} if len(columns) > 1 else set()
        scores = [column for column in columns if column not in with_zero][:_MOST_SCORES]
        for column in columns:
            is_marked = column.header.startswith(("?", "\ufffd", "\uf044"))
            if is_marked or (column in with_zero and any(_follows_as_delta(column, each) for each in scores)):
                draft.recast(column, Meaning("delta", criterion=name), f"is read as delta {name}")


def drop_false_results(draft: Draft) -> None:
    for column in draft.having(*RESULT_ROLES):
        scores = (draft.having(column.meaning.criterion or "") or draft.having(*SCORE_ROLES))[:_MOST_SCORES]
        if scores and (reason := _why_no_result(draft, column, scores)):
            draft.recast(column, OTHER, f"{reason}, and is not checked")


def _why_no_result(draft: Draft, column: Column, scores: list[Column]) -> str | None:
    if column.role == "weight":
        namesakes = [other.position for other in draft.columns if other.header == column.header]
        if column.position < scores[0].position < max(namesakes):
            return "is a covariate"
        is_vague = "%" in column.header or column in draft.hinted("vague_weights")
        if is_vague and not any(_could_be_weights(column, score) for score in scores):
            return "does not hold weights"
    elif not any(_follows_as_delta(column, score) for score in scores):
        if any(_is_stepwise(column, score) for score in scores):
            return "is the change from the row above"
        if not column.meaning.criterion and not any(_has_a_delta(column, score) for score in scores):
            return "does not hold differences of scores"
    return None


def _follows_as_delta(column: Column, score: Column) -> bool:
    """Whether most steps from row to row are the same in both."""
    steps = [(a, b) for a, b in pairwise(_complete(column.written, score.numbers)) if a[0] != b[0]]
    return mostly(abs((b[0] - a[0]) - (b[1] - a[1])) <= slack(*a, *b) for a, b in steps)


def _has_a_delta(column: Column, score: Column) -> bool:
    """Whether any entry is 0, or its score less the best."""
    rows = _complete(column.written, score.numbers)
    best = min((stated for _, stated in rows), default=0.0)
    return any(entry == 0 or abs(stated - best - entry) <= slack(stated, best, entry) for entry, stated in rows)


def _is_stepwise(column: Column, score: Column) -> bool:
    """Whether each entry is the change from the row above, with none for the first row."""
    entries, scores = column.written, score.numbers[:SAMPLE]
    rows = _complete(entries[1:], scores[1:], scores)
    if len(rows) < 2 or math.isfinite(entries[0]):
        return False
    return all(abs(abs(entry) - abs(new - old)) <= slack(entry, new, old) for entry, new, old in rows)


def _could_be_weights(column: Column, score: Column) -> bool:
    """Whether they add up to whole sets, or fall as the scores rise and stay within one set's worth."""
    entries = list(filter(math.isfinite, column.written))
    scale = 100 if any(number > 1 for number in entries) else 1
    total = sum(entries) / scale
    if not entries or max(entries) > scale:
        return False
    if round(total, 0) >= 1 and abs(total - round(total, 0)) <= _ROUNDED_SUM:
        return True
    falling = rise_together([-number for number in column.written], score.numbers)
    return falling is None or falling >= _MOST_STEPS


def find_unnamed_results(draft: Draft) -> None:
    """Read as weights or deltas an unknown column that holds those of the first set, in whatever order."""
    columns = [column for column in draft.unknown_numbers() if any(number % 1 > 0 for number in column.written)]
    rows = groups(draft.partition, range(min(len(draft.lines), SAMPLE)))[0] if columns else []
    for column in columns:
        entries = sorted(column.written[row] for row in rows)
        for score in draft.having(*CRITERIA)[:_MOST_SCORES]:
            if role := _result_role(entries, [score.numbers[row] for row in rows]):
                draft.recast(column, Meaning(role, criterion=score.role), f"holds the {role}s by {score.role}")
                break


def _result_role(entries: list[float], scores: list[float]) -> str | None:
    """`entries` are in rising order."""
    scale = 100 if entries[-1] > 1 else 1
    may_be_weights = abs(sum(entries) / scale - 1) <= _ROUNDED_SUM
    if not (may_be_weights or entries[0] == 0) or not math.isfinite(sum(entries) + sum(scores)):
        return None
    deltas, rough = sorted(statistics.deltas(scores)), 2 * max(map(rounding, scores))
    if len(set(entries)) > 2 and all(abs(a - b) <= rough + slack(a) for a, b in zip(entries, deltas, strict=True)):
        return "delta"
    fine = min(map(rounding, entries)) / scale
    pairs = zip(entries, reversed(statistics.weights(deltas)), strict=True)
    are_weights = all(abs(entry / scale - weight) <= fine + rough * weight * (1 - weight) for entry, weight in pairs)
    return "weight" if are_weights and fine <= _FINEST_ROUNDING else None


def authors_criterion(draft: Draft) -> str | None:
    """Where the scores leave the choice open, the criterion of the author's own results."""
    stated = {column.role: column for column in draft.having(*CRITERIA)}
    if "AIC" in stated or len(stated) == 1 or draft.first("score"):
        return None
    if not stated:
        return next((column.meaning.criterion for column in draft.having("delta") if column.meaning.criterion), None)
    named = {column.meaning.criterion for column in draft.having("delta", "weight") if column.meaning.criterion}
    if not named and (delta := draft.first("delta")):
        named = {name for name, score in stated.items() if _follows_as_delta(delta, score)}
    return named.pop() if len(named) == 1 and named <= stated.keys() else None


def score_by_deltas(draft: Draft, criterion: str | None) -> bool:
    """Let the deltas stand in for the scores, where nothing else gives any. Returns True if they do."""
    deltas = draft.having("delta")
    if not deltas or draft.first(*SCORE_ROLES) or all(map(draft.first, CRITERIA[criterion or "AIC"].inputs)):
        return False
    named = [column for column in deltas if column.meaning.criterion]
    for column in named or deltas[:1]:
        sign = 1.0 if any(number > 0 for number in column.numbers) else -1.0
        draft.replace(column, column.with_meaning(Meaning(column.meaning.criterion or "score", factor=sign)))
        draft.remark(f'"{column.header}" stands in for the scores: deltas give the same weights.')
    return True

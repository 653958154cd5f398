"""Whether a column agrees with the scores as a log-likelihood, a k, a delta or a weight would.

These tests only say what a column is. They allow for faults in some rows, which are the audit's to find.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

from xlaic.detection.view import SAMPLE, mostly
from xlaic.engine.kinds.intervals import Interval, around, commonest
from xlaic.reading.column import Column
from xlaic.reading.numerals import rounding
from xlaic.statistics import CRITERIA, Criterion

MOST_ROWS = 0.5  # a reading must fit more than this share of the rows; the rest may be faulty
_MISCOUNT = 4.5  # in AIC: authors often count k two too low
LARGEST_LN_N = 20  # 500 million records
_MOST_STEPS = 0.75  # the share of steps in which weights must fall as scores rise; the rest may be faulty
_ROUNDED_SUM = 0.02  # by which a column of rounded weights may miss a whole number
_ROUNDED_SCORES = 1.5  # how far below 0 whole numbers may put a penalty


def written(column: Column) -> list[float]:
    """The first numbers as they stand, whatever the header says of their sign."""
    return [column.number(cell) for cell in column.cells[:SAMPLE]]


def _complete(*columns: Sequence[float]) -> list[tuple[float, ...]]:
    """The first rows in which every column has a number."""
    return [row for row in zip(*(column[:SAMPLE] for column in columns), strict=False) if math.isfinite(sum(row))]


def could_be_loglik(score: Column, values: Sequence[float], factor: float, k: Column | None) -> bool:
    """True if what is left of the scores after -2 loglik has roughly the size of a penalty."""
    from statistics import median  # slow to import, and seldom needed

    rows = _complete(score.numbers, values, k.numbers) if k else []
    if not rows:
        pairs = _complete(score.numbers, values)
        rests = [stated + 2 * factor * value for stated, value in pairs]
        return bool(pairs) and -_ROUNDED_SCORES <= median(rests) <= median(abs(stated) for stated, _ in pairs) / 2
    if score.role == "AIC":
        return abs(median(stated + 2 * factor * value - 2 * count for stated, value, count in rows)) <= _MISCOUNT
    rates = [(stated + 2 * factor * value + _ROUNDED_SCORES) / (abs(count) + 1) for stated, value, count in rows]
    return 0 <= median(rates) <= LARGEST_LN_N


def share_explained(score: Column, values: Sequence[float], factor: float, counts: Sequence[float] | None) -> float:
    """The share of rows in which a score follows from loglik and k, with n as the neighbours have it.

    With no `counts`, any whole k will do, which says something only of AIC.
    """
    criterion = CRITERIA[score.role]
    rows = _complete(score.numbers, values, values if counts is None else counts)
    spans = []
    for stated, value, k in rows:
        rest = around(stated + 2 * factor * value, rounding(stated) + 2 * abs(factor) * rounding(value))
        if counts is None:
            k = max(round(rest.middle / 2, 0), 1.0)
        elif not k.is_integer():
            rest = around(rest.middle, rest.high - rest.middle + LARGEST_LN_N * rounding(k))
        if span := implied_sizes(rest, k, criterion):
            spans.append(span)
    if not criterion.needs_n:
        return len(spans) / len(rows) if rows else 0.0
    neighbours = sum(one.meets(other) for one, other in pairwise(spans))  # several sets have several n
    agreeing = max(commonest(spans)[1], neighbours)
    return agreeing / len(rows) if agreeing > 1 and counts is not None else 0.0


def implied_sizes(penalty: Interval, k: float, criterion: Criterion) -> Interval | None:
    """The values of n (for BIC, of ln n) that give this penalty."""
    if k <= 0:
        return None
    if criterion.bayesian:
        return Interval(penalty.low / k, penalty.high / k) if 0 < penalty.high < k * LARGEST_LN_N else None
    low, high = penalty.low - 2 * k, penalty.high - 2 * k
    if not criterion.corrected:
        return Interval(0, 0) if low <= 0 <= high else None
    scale = 2 * k * (k + 1)
    if high <= 0 or low > scale:  # the correction is largest when n is k + 2
        return None
    return Interval(k + 1 + scale / high, k + 1 + scale / low if low > 0 else math.inf)


def rise_together(one: Sequence[float], other: Sequence[float]) -> float | None:
    """The share of the steps from row to row in which both move the same way. None if they never both move."""
    steps = [(b[0] - a[0]) * (b[1] - a[1]) for a, b in pairwise(_complete(one, other))]
    moves = [step for step in steps if step]
    return sum(move > 0 for move in moves) / len(moves) if moves else None


def follows_as_delta(column: Column, score: Column) -> bool:
    """Whether most steps from row to row are the same in both."""
    steps = [(a, b) for a, b in pairwise(_complete(written(column), score.numbers)) if a[0] != b[0]]
    return mostly(abs((b[0] - a[0]) - (b[1] - a[1])) <= slack(*a, *b) for a, b in steps)


def has_a_delta(column: Column, score: Column) -> bool:
    """Whether any entry is 0, or its score less the best."""
    rows = _complete(written(column), score.numbers)
    best = min((stated for _, stated in rows), default=0.0)
    return any(entry == 0 or abs(stated - best - entry) <= slack(stated, best, entry) for entry, stated in rows)


def is_stepwise(column: Column, score: Column) -> bool:
    """Whether each entry is the change from the row above, with none for the first row."""
    entries, scores = written(column), score.numbers[:SAMPLE]
    rows = _complete(entries[1:], scores[1:], scores)
    if len(rows) < 2 or math.isfinite(entries[0]):
        return False
    return all(abs(abs(entry) - abs(new - old)) <= slack(entry, new, old) for entry, new, old in rows)


def could_be_weights(column: Column, score: Column) -> bool:
    """Whether they add up to whole sets, or fall as the scores rise and stay within one set's worth."""
    entries = [number for number in written(column) if math.isfinite(number)]
    scale = 100 if any(number > 1 for number in entries) else 1
    total = sum(entries) / scale
    if not entries or max(entries) > scale:
        return False
    if round(total, 0) >= 1 and abs(total - round(total, 0)) <= _ROUNDED_SUM:
        return True
    falling = rise_together([-number for number in written(column)], score.numbers)
    return falling is None or falling >= _MOST_STEPS


def slack(*numbers: float) -> float:
    """How far rounding may move a sum or difference of these numbers."""
    return sum(rounding(number) for number in numbers if number and math.isfinite(number)) + 1e-9

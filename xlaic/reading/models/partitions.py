"""What the author's own deltas, weights and labels say of a way to part a table's rows into sets."""

import math
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import accumulate, pairwise

from xlaic.reading.intervals import Interval
from xlaic.reading.models.draft import Draft, Partition, groups
from xlaic.reading.models.view import mostly
from xlaic.reading.numerals import slack
from xlaic.statistics import CRITERIA

_MOST_OF_A_SET = 0.75  # of a weight; a table may list only its best models
_MORE_THAN_A_SET = 1.5  # weights that add up to more are those of two sets, or percentages
_ROUNDED_TOTAL = 0.03  # by which rounded weights may miss 1
_ROUNDED_ZERO = 0.05  # the most that a delta shown as 0 may be
_MOST_PARTS = 0.8  # the share of parts that must have results of their own; the rest may be faulty
_LABEL_JOINT = re.compile(r"\s*[_.:/|,–-]\s*|\s+")


def refined(old: Partition, keys: Sequence[Hashable]) -> list[Hashable]:
    return list(zip(old, keys, strict=True))


def duplicates(partition: Partition, labels: Sequence[str], rows: Collection[int]) -> int:
    """How many rows repeat a label within their part."""
    if len(set(labels)) == len(labels):
        return 0
    named = [(partition[row], labels[row]) for row in rows if labels[row]]
    return len(named) - len(set(named))


def filled_down(texts: Sequence[str]) -> list[str]:
    filled: Iterator[str] = accumulate(texts, lambda above, text: text or above)
    return list(filled)


def joined_names(columns: Sequence[Sequence[str]]) -> list[str]:
    return [" / ".join(filter(None, names)) for names in zip(*columns, strict=True)]


def is_written_once(texts: Sequence[str]) -> bool:
    """True if each name stands on the first row of its models alone, as merged cells leave it."""
    names = [text for text in texts if text]
    if len(names) < 2 or not texts[0] or 2 * len(names) > len(texts) + 1:
        return False
    return all(one != other for one, other in pairwise(names))


def for_each_row(texts: list[str]) -> list[str]:
    return filled_down(texts) if is_written_once(texts) else texts


def _tie(scores: list[float]) -> bool:
    known = [score for score in scores if math.isfinite(score)]
    return not known or max(known) - min(known) <= 2 * _ROUNDED_ZERO


class SetClues:
    """Each test compares an `old` partition of `rows` with a `new`, finer one."""

    def __init__(self, draft: Draft, rows: Collection[int]) -> None:
        self.label, self.rows = draft.label, rows
        delta, weight = draft.first("delta"), draft.first("weight")
        self.scores = [column.numbers for column in draft.having(*CRITERIA)]
        self.deltas = delta.numbers if delta else []
        if 0 not in self.deltas:  # the best model's delta is often left blank, or a dash
            self.deltas = [0.0 if math.isnan(number) else number for number in self.deltas]
        self.weights = []
        if weight and not any(number < 0 for number in weight.numbers):
            scale = 100 if any(number > _MORE_THAN_A_SET for number in weight.numbers) else 1
            self.weights = [0.0 if math.isnan(number) else number / scale for number in weight.numbers]
        self.has_results = self.is_whole(rows)

    def is_whole(self, rows: Collection[int]) -> bool:
        """Whether these rows have a best model, or most of a weight, of their own."""
        if self.deltas:
            return any(self.deltas[row] == 0 for row in rows) or any(self._fit_deltas(rows, s) for s in self.scores)
        return bool(self.weights) and sum(self.weights[row] for row in rows) > _MOST_OF_A_SET

    def _fit_deltas(self, rows: Collection[int], scores: Sequence[float]) -> bool:
        """True if at least half of the deltas are measured from the best of these rows, whose own may be wrong."""
        best = min((scores[row] for row in rows), default=math.nan)
        right = sum(abs(scores[r] - self.deltas[r] - best) <= slack(scores[r], self.deltas[r], best) for r in rows)
        return len(rows) > 1 and right >= len(rows) / 2

    def _is_single(self, rows: Sequence[int]) -> bool:
        """Whether these rows are measured against one best model."""
        if self.weights:
            total = sum(self.weights[row] for row in rows)
            if total > _MORE_THAN_A_SET or abs(total - 1) <= _ROUNDED_TOTAL:
                return total <= _MORE_THAN_A_SET
        best = [row for row in rows if self.deltas and self.deltas[row] == 0]
        return not self.scores or any(_tie([scores[row] for row in best]) for scores in self.scores)

    def are_single(self, partition: Partition) -> bool:
        return not self.has_results or all(map(self._is_single, groups(partition, self.rows)))

    def are_sets(self, partition: Partition) -> bool:
        """True if no part has two best models, or one label twice."""
        return self.are_single(partition) and not self.duplicates(partition)

    def smallest(self, partition: Partition) -> int:
        return min(map(len, groups(partition, self.rows)), default=0)

    def duplicates(self, partition: Partition) -> int:
        return duplicates(partition, self.label.keys, self.rows)

    def restarts(self, old: Partition, new: Partition) -> bool:
        """Whether each new part has results of its own."""
        if not self.has_results:
            return False
        parts = groups(new, self.rows)
        if len(parts) == len(groups(old, self.rows)) or sum(map(self.is_whole, parts)) < _MOST_PARTS * len(parts):
            return False
        # Models that tie for the best have a delta of 0 each, so something more must speak for parting them.
        return not self.are_single(old) or self.repeats(old, new) or (not self.scores and self.smallest(new) > 1)

    def runs_on(self, old: Partition, new: Partition) -> bool:
        """Whether the results show that the new parts were ranked together."""
        is_parted = self.has_results and len(groups(old, self.rows)) < len(groups(new, self.rows))
        return is_parted and self.are_single(old) and not self.restarts(old, new)

    def repeats(self, old: Partition, new: Partition) -> bool:
        """Whether the same models come again in the new parts."""
        sizes = Counter(new[row] for row in self.rows).values()
        return self.duplicates(new) < self.duplicates(old) and mostly(size > 1 for size in sizes)

    def lie_apart(self, partition: Partition) -> bool:
        """Whether the scores differ more between the parts than within them, as those of different data do."""
        if not self.scores:
            return False
        scores = self.scores[0]
        parts = ([scores[r] for r in rows if math.isfinite(scores[r])] for rows in groups(partition, self.rows))
        spans = sorted(Interval(min(part), max(part)) for part in parts if part)
        return all(b.low - a.high > max(a.high - a.low, b.high - b.low) for a, b in pairwise(spans))

    def runs_into(self, row: int) -> bool:
        """False if the rows on either side of this one are measured against different best models."""
        if row == 0:
            return False
        if not self.deltas or not self.scores:
            return True
        return not all(self._best_differs(scores, row - 1, row + 1) for scores in self.scores)

    def label_parts(self) -> Iterator[list[str]]:
        """The first and the last word of each label, as in `north_gamma`."""
        words = [_LABEL_JOINT.split(text) for text in self.label.texts]
        if all(len(each) > 1 for each in words):
            yield from ([each[end] for each in words] for end in (0, -1))

    def fresh_starts(self) -> Iterator[list[int]]:
        """Ways to part rows that nothing marks, each as a running count of the parts."""
        rows = range(len(self.label.cells))
        if self.deltas:
            yield from map(self._by_best_score, self.scores)
        if self.weights:
            yield list(self._by_total_weight())
        if self.deltas and not self.scores:
            yield list(accumulate(row > 0 and self.deltas[row] == 0 and self.deltas[row - 1] != 0 for row in rows))

    def _by_total_weight(self) -> Iterator[int]:
        """A new part starts where the weights so far make a whole number, unless its model has next to no weight."""
        part, total = 0, 0.0
        for weight in self.weights:
            if weight > _ROUNDED_TOTAL and abs(total - round(total)) < _ROUNDED_TOTAL:
                part = round(total)
            yield part
            total += weight

    def _by_best_score(self, scores: Sequence[float]) -> list[int]:
        """A new part starts where score less delta changes. A row unlike both neighbours goes with the nearer score."""

        def is_cut(row: int) -> bool:
            spans = (row - 1, row), (row - 2, row), (row - 1, row + 1)  # one faulty row does not end a run
            return row > 0 and all(self._best_differs(scores, a, b) for a, b in spans if a >= 0 and b < len(scores))

        steps = accumulate(map(is_cut, range(len(scores))))
        runs = [run for run in groups(list(steps), range(len(scores))) if len(run) > 1]
        starts = set()
        for before, after in pairwise(runs):
            last, first = before[-1], after[0]
            if self._best_differs(scores, last, first):
                starts.add(max(range(last + 1, first + 1), key=lambda row: abs(scores[row] - scores[row - 1])))
        return list(accumulate(row in starts for row in range(len(scores))))

    def _best_differs(self, scores: Sequence[float], before: int, after: int) -> bool:
        """Whether score less delta, which is the best score, differs between two rows."""
        deltas = self.deltas[before], self.deltas[after]
        move = scores[after] - scores[before] - deltas[1] + deltas[0]
        allowed = slack(scores[before], scores[after], *deltas) + _ROUNDED_ZERO * deltas.count(0)
        return math.isfinite(move) and abs(move) > allowed

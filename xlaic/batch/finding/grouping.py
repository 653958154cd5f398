"""Which rows of a found table form a set. Rows are parted only on evidence."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import accumulate

from xlaic.batch.finding.roles import Roles
from xlaic.statistics import CRITERIA
from xlaic.table.column import Column
from xlaic.table.numerals import rounding

Partition = Sequence[Hashable]  # a key for each row


def groups(partition: Partition, rows: Collection[int]) -> list[list[int]]:
    found: dict[Hashable, list[int]] = {}
    for row in rows:
        found.setdefault(partition[row], []).append(row)
    return list(found.values())


def filled_down(texts: Sequence[str]) -> list[str]:
    filled = list(texts)
    for row in range(1, len(filled)):
        filled[row] = filled[row] or filled[row - 1]
    return filled


def is_written_once(texts: Sequence[str]) -> bool:
    """Names that each stand on the first row of their models alone, as merged cells leave them."""
    names = [text for text in texts if text]
    return (
        bool(texts and texts[0])
        and 1 < len(names) <= len(texts) / 2 + 0.5
        and len(names) < len(texts)
        and all(map(str.__ne__, names, names[1:]))
    )


class Evidence:
    """What the author's own deltas, weights and labels say of a way to part the rows."""

    def __init__(self, roles: Roles, labels: Sequence[str], rows: Collection[int]) -> None:
        self.labels, self.rows = labels, rows
        delta, weight = roles.first("delta"), roles.first("weight")
        self.deltas = delta.numbers if delta else None
        self.scores = [column.numbers for column in roles.columns if column.role in CRITERIA] if delta else []
        self.weights = None
        if weight and not any(number < 0 for number in weight.numbers):
            scale = 100 if any(number > 1.5 for number in weight.numbers) else 1
            self.weights = [number / scale if number == number else 0.0 for number in weight.numbers]

    def _is_whole(self, rows: Sequence[int]) -> bool:
        """Whether these rows have a best model, or most of a weight, of their own."""
        if self.deltas:
            return any(self.deltas[row] == 0 for row in rows)
        return self.weights is not None and sum(self.weights[row] for row in rows) > 0.75

    def is_single(self, rows: Sequence[int]) -> bool:
        """Whether these rows are measured against one best model."""
        if self.weights and sum(self.weights[row] for row in rows) > 1.5:
            return False
        if self.deltas:
            best = [row for row in rows if self.deltas[row] == 0]
            return not self.scores or any(len({round(scores[row], 1) for row in best}) < 2 for scores in self.scores)
        return True

    def restarts(self, old: Partition, new: Partition) -> bool:
        before, after = groups(old, self.rows), groups(new, self.rows)
        if len(after) == len(before) or not all(map(self._is_whole, after)):
            return False
        return not all(map(self.is_single, before)) or self.repeats(old, new) or min(map(len, after)) > 1

    def runs_on(self, old: Partition, new: Partition) -> bool:
        """Whether the results show that the new parts were ranked together."""
        before, after = groups(old, self.rows), groups(new, self.rows)
        wholes = sum(map(self._is_whole, after))
        has_results = any(map(self._is_whole, before))
        return has_results and wholes <= len(before) < len(after) and all(map(self.is_single, before))

    def duplicates(self, partition: Partition) -> int:
        named = [(partition[row], self.labels[row]) for row in self.rows if self.labels[row]]
        return len(named) - len(set(named))

    def repeats(self, old: Partition, new: Partition) -> bool:
        """Whether the same models come again in the new parts."""
        sizes = Counter(new[row] for row in self.rows).values()
        return self.duplicates(new) < self.duplicates(old) and 2 * sum(size > 1 for size in sizes) > len(sizes)

    def unmarked_parts(self, after_gap: Collection[int]) -> Iterator[list[int]]:
        """Ways to part rows that no column or heading parts: at empty rows, or where the results start afresh."""
        size = len(self.labels)
        yield list(accumulate(row in after_gap for row in range(size)))
        for scores in self.scores if self.deltas else ():
            yield list(accumulate(row > 0 and self._origin_moves(scores, row) for row in range(size)))
        if self.weights:
            totals = [0.0, *accumulate(self.weights)]
            steps = [round(total) if abs(total - round(total)) < 0.03 else 0 for total in totals]
            yield list(
                accumulate(
                    (step if weight > 0.03 else 0 for step, weight in zip(steps, self.weights, strict=False)), max
                )
            )
        if self.deltas and not self.scores and self.duplicates([0] * size):
            yield list(accumulate(row > 0 and self.deltas[row] == 0 != self.deltas[row - 1] for row in range(size)))

    def _origin_moves(self, scores: Sequence[float], row: int) -> bool:
        figures = [numbers[line] for numbers in (scores, self.deltas or ()) for line in (row - 1, row)]
        if not math.isfinite(sum(figures)):
            return False
        move = figures[1] - figures[0] - figures[3] + figures[2]
        return abs(move) > sum(rounding(figure) for figure in figures if figure) + 1e-9


def refined(old: Partition, keys: Sequence[Hashable]) -> list[Hashable]:
    return list(zip(old, keys, strict=True))


def parting_texts(column: Column, label: Column, evidence: Evidence, old: Partition) -> list[str] | None:
    """The column's entries, if they name sets."""
    sparse = is_written_once(column.texts)
    texts = filled_down(column.texts) if sparse else column.texts
    new = refined(old, [text.casefold() for text in texts])
    if not all(texts[row] for row in evidence.rows) or len(set(texts)) < 2 or evidence.runs_on(old, new):
        return None
    hinted = column.vocabulary.hints("set_headers", column.header)
    leads = column.position < label.position
    if hinted or (leads and sparse and column.role == "other"):
        return texts
    if (leads or column.role != "other") and evidence.repeats(old, new):
        return texts
    return (
        texts
        if (leads or not all(map(evidence.is_single, groups(old, evidence.rows)))) and evidence.restarts(old, new)
        else None
    )

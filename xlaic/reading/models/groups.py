"""Groups of rows that nothing declares as sets: in the labels, in another column, or between empty rows.

Populations never compete, and choices of model do. The names of the groups decide where they are known. Otherwise the
scores do: other data move them far more than a better model does. Each weakness in that sign lowers the certainty.
"""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from xlaic.reading.cells import key
from xlaic.reading.column import SAMPLE, Column
from xlaic.reading.models.draft import Draft, groups
from xlaic.reading.models.group_names import (
    Kind,
    Split,
    is_choice,
    kind_of_groups,
    label_splits,
    mentions,
    name_a_population,
    words_in,
)
from xlaic.reading.models.partitions import for_each_row
from xlaic.reading.models.view import mostly
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import FORCED
from xlaic.statistics import CRITERIA


class Reading(IntEnum):
    ONE_SET = 0
    UNCLEAR = 1
    SETS = 2


# The least gap for each reading, in points and as a share of the scores. One more predictor often gains a few
# percent; a tenth of the score is seldom gained but by another family, and the families are known by name.
_GAPS = {Reading.SETS: (100, 0.10), Reading.UNCLEAR: (30, 0.03)}


def lie_far_apart(scores: Sequence[float]) -> bool:
    """True if the scores alone leave it in doubt that they are of the same data."""
    known = [score for score in scores if math.isfinite(score)]
    points, share = _GAPS[Reading.UNCLEAR]
    return bool(known) and max(known) - min(known) >= max(points, share * max(map(abs, known)))


class Grouping(NamedTuple):
    reading: Reading
    names: Sequence[str]  # of each row's group
    source: str  # what shows the groups, as the subject of a sentence


class _Scores:
    """The scores of one set's rows, gathered by group and by model."""

    def __init__(self, split: Split, scores: Sequence[float]) -> None:
        self.scores = scores
        self.keys = list(map(key, split.groups))
        rows = [row for row, score in enumerate(scores) if math.isfinite(score)]
        self.by_group = groups(self.keys, rows)
        by_model = groups([name.casefold() for name in split.models], rows)
        self.recurring = [each for each in by_model if len({self.keys[row] for row in each}) > 1]
        self.mostly_recur = sum(map(len, self.recurring)) >= len(rows) / 2
        self.are_single = not mostly(len(each) > 1 for each in self.by_group)

    def of(self, rows: Sequence[int]) -> list[float]:
        return [self.scores[row] for row in rows]

    @cached_property
    def gap(self) -> float:
        """How far the groups move the scores of a model that recurs, or else their best scores."""
        lines = list(map(self.of, self.recurring)) or [[min(self.of(rows)) for rows in self.by_group]]
        if self.are_single and len(lines) == 1:  # other data would move every one of them, and not just the last
            steps = sorted(high - low for low, high in pairwise(sorted(lines[0])))
            return steps[(len(steps) - 1) // 2]
        spreads = sorted(max(line) - min(line) for line in lines)
        return spreads[len(spreads) // 2]

    def distance(self) -> Reading:
        size = max(abs(min(self.of(rows))) for rows in self.by_group)
        for reading, (points, share) in _GAPS.items():
            if self.gap >= max(points, share * size):
                return reading
        return Reading.ONE_SET

    def has_stray(self) -> bool:
        """True if models recur, but one group is a lone model that does not: it may belong to any other."""
        recurring = {row for rows in self.recurring for row in rows}
        return bool(recurring) and any(len(rows) == 1 and rows[0] not in recurring for rows in self.by_group)

    def are_clustered(self) -> bool:
        return all(max(line) - min(line) < self.gap for line in map(self.of, self.by_group))

    def improve_with(self, counts: Sequence[float]) -> bool:
        """True if every recurring model has more parameters where it scores better."""
        ranked = [sorted(rows, key=self.scores.__getitem__) for rows in self.recurring]
        return bool(ranked) and all(counts[rows[0]] > counts[rows[-1]] for rows in ranked)


class GroupFinder:
    """`is_declared` means that the author has said which rows compare, so that only known populations count."""

    def __init__(self, draft: Draft, is_declared: bool, blocks: Sequence[str]) -> None:
        self.draft, self.is_declared, self.blocks = draft, is_declared, blocks
        self.label, self.vocabulary = draft.label, draft.label.vocabulary
        self.k = draft.first("k")
        self.columns = {each: for_each_row(each.texts) for each in filter(_may_name_groups, draft.having("other"))}

    @cached_property
    def scores(self) -> list[float]:
        """Each row's score, or what comes nearest to one. An excluded model has none."""
        column, use = self.draft.first(*CRITERIA, "score", "loglik", "delta"), self.draft.first("use")
        if column is None:
            return [math.nan] * len(self.draft.lines)
        factor = -2 if column.role == "loglik" else 1
        excluded = set(use.rows_where(lambda cell: use.senses.get(cell) == "no")) if use else set()
        return [math.nan if row in excluded else factor * number for row, number in enumerate(column.numbers)]

    def has_candidates(self) -> bool:
        """False where there is no need to look at each set."""
        if self.columns or not self.is_declared:
            return True
        return name_a_population(self.vocabulary, map(str, self.label.distinct))

    def surest(self, rows: Sequence[int]) -> Grouping:
        """The surest way to part these rows, which are one set so far."""
        return max(self._groupings(rows), key=lambda each: each.reading, default=Grouping(Reading.ONE_SET, (), ""))

    def _groupings(self, rows: Sequence[int]) -> Iterator[Grouping]:
        labels = tuple(self.label.texts[row] for row in rows)
        for column, texts in self.columns.items():
            names = [texts[row] for row in rows]
            if len(set(names)) > 1:
                reading = self._of_column(column, Split(names, labels), rows)
                yield Grouping(reading, names, f'the column "{column.header}"')
        blocks = Split([self.blocks[row] for row in rows], labels) if self.blocks else None
        for split in label_splits(self.vocabulary, labels):
            is_spaced = blocks is not None and _same_parts(split.groups, blocks.groups)
            yield Grouping(self._of_labels(split, rows, is_spaced), split.groups, "the labels")
        if blocks and not self.is_declared:
            yield Grouping(self._of_blocks(blocks, rows), blocks.groups, "the empty rows")

    def _scores(self, split: Split, rows: Sequence[int]) -> _Scores | None:
        """None unless two groups have scores."""
        scores = _Scores(split, [self.scores[row] for row in rows])
        return scores if len(scores.by_group) > 1 else None

    def _of_column(self, column: Column, split: Split, rows: Sequence[int]) -> Reading:
        kind = kind_of_groups(self.vocabulary, split.groups)
        scores = self._scores(split, rows) if kind == "population" or not self.is_declared else None
        if not scores or not all(split.groups):
            return Reading.ONE_SET
        if kind == "population":
            return _of_populations(scores)
        if mentions(self.vocabulary, "set_headers", column.header):
            return _of_named_column(split, scores, kind)
        # With no model in two groups, the column may be a verdict on the scores, such as good and poor.
        return self._of_unknown(split, scores, rows, kind) if scores.recurring and kind != "choice" else Reading.ONE_SET

    def _of_labels(self, split: Split, rows: Sequence[int], is_spaced: bool) -> Reading:
        kind = kind_of_groups(self.vocabulary, split.groups)
        scores = self._scores(split, rows) if kind == "population" or not self.is_declared else None
        if not scores:
            return Reading.ONE_SET
        if kind == "population":
            is_part_of_name = all(model and not is_choice(self.vocabulary, model) for model in split.models)
            may_be_predictors = is_part_of_name and scores.are_single and not scores.recurring  # `travel time`
            return min(scores.distance(), Reading.UNCLEAR) if may_be_predictors else _of_populations(scores)
        reading = self._of_unknown(split, scores, rows, kind)
        is_confirmed = is_spaced and reading == Reading.UNCLEAR and not scores.are_single
        return Reading.SETS if is_confirmed else reading

    def _of_unknown(self, split: Split, scores: _Scores, rows: Sequence[int], kind: Kind) -> Reading:
        if not scores.distance():
            return Reading.ONE_SET
        if self.k and scores.improve_with([self.k.numbers[row] for row in rows]):
            return Reading.ONE_SET
        are_families = mostly(mentions(self.vocabulary, "families", model) for model in split.models)
        if (scores.are_single or not scores.mostly_recur) and not are_families:
            return Reading.ONE_SET  # `Model A` and `Model B`, or `soil depth` and `air humidity`
        weaknesses = [
            kind == "vague",
            scores.are_single,
            not scores.mostly_recur or scores.has_stray(),
            not (are_families or scores.are_clustered()),
        ]
        return Reading(max(scores.distance() - sum(weaknesses), 0))

    def _of_blocks(self, split: Split, rows: Sequence[int]) -> Reading:
        """Blocks of other models may be other data, or merely the simple models and the rich ones."""
        scores = self._scores(split, rows)
        if not scores or scores.are_single or not scores.are_clustered():
            return Reading.ONE_SET
        if all(self._share_a_choice([split.models[row] for row in block], split.models) for block in scores.by_group):
            return Reading.ONE_SET
        return min(scores.distance(), Reading.UNCLEAR)

    def _share_a_choice(self, labels: Sequence[str], everyone: Sequence[str]) -> bool:
        """True if these labels, but not all, have one word such as Poisson."""
        return any(is_choice(self.vocabulary, word) for word in _shared_words(labels) - _shared_words(everyone))


def _shared_words(labels: Sequence[str]) -> set[str]:
    return set.intersection(*(set(words_in(label).texts) for label in labels))


def _of_populations(scores: _Scores) -> Reading:
    is_shown = scores.recurring or scores.distance()
    return Reading.SETS if is_shown and not scores.has_stray() else Reading.UNCLEAR


def _of_named_column(split: Split, scores: _Scores, kind: Kind) -> Reading:
    """A header such as `Region` names populations, unless the entries say whether or how the models use it."""
    if set(split.groups) == {"0", "1"}:
        return min(scores.distance(), Reading.UNCLEAR) if scores.recurring else Reading.ONE_SET
    if kind == "choice" and not all(map(is_numeral, split.groups)):
        return Reading.ONE_SET
    return Reading.SETS if scores.recurring else min(scores.distance(), Reading.UNCLEAR)


def _same_parts(one: Sequence[str], other: Sequence[str]) -> bool:
    return len(set(one)) == len(set(other)) == len(set(zip(one, other, strict=True)))


def names_choices(column: Column) -> bool:
    """True if a column's entries are families, links or the like."""
    names = [name for name in column.texts if name]
    is_worded = not all(map(is_numeral, names))  # numbers may as well count data sets
    if is_worded and kind_of_groups(column.vocabulary, names) == "choice":
        return not column.vocabulary.hints("set_headers", column.header)
    return column.vocabulary.hints("choice_headers", column.header)


def _may_name_groups(column: Column) -> bool:
    if column.meaning.rank == FORCED or len(column.distinct) < 2 or column.vocabulary.hints("comments", column.header):
        return False
    if mentions(column.vocabulary, "choice_headers", column.header):
        return False
    return not any(column.number(cell) % 1 > 0 for cell in column.cells[:SAMPLE])  # fractions are estimates

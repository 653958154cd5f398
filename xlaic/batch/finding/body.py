"""Which rows under a header are models, and which are headings, summaries and notes."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from xlaic.batch.finding.view import View
from xlaic.table.cells import Cell, is_blank, key
from xlaic.table.numerals import is_numeral, read_numeral, rounding


class Layout(NamedTuple):
    """The columns by which rows are told apart."""

    columns: Sequence[int]
    label: int | None
    keys: Sequence[int]  # those that can give a ranking, the surest first
    numbers: Sequence[int]  # all that should hold numbers, results aside


class Body(NamedTuple):
    rows: Sequence[int]  # the models, and the lone labels that may yet prove to be headings
    lone: list[int]  # labels with nothing beside them
    headings: dict[int, str]  # rows that certainly are headings
    gaps: list[int]  # rows that follow an empty one
    skipped: list[int]  # summaries and notes


def read_body(view: View, layout: Layout, start: int, stop: int) -> Body:
    return _Reader(view, layout, stop).read(start)


class _Reader:
    def __init__(self, view: View, layout: Layout, stop: int) -> None:
        self.view, self.layout, self.stop = view, layout, stop
        self.runs: list[range] = []
        self.body = Body([], [], {}, [], [])
        self.longest = 0  # of the first few labels

    def read(self, start: int) -> Body:
        row, after_gap = start, False
        for pause in self.view.breaks(self.layout.keys[0], start):
            pause = min(pause, self.stop)
            if row < pause:
                if not self._take_scored(range(row, pause), after_gap):
                    break
                after_gap = False
            if pause == self.stop:
                break
            filled = self._filled(pause)
            if filled and not self._take_unscored(pause, filled, after_gap):
                break
            row, after_gap = pause + 1, not filled
        runs = self.runs
        whole = runs and sum(map(len, runs)) == runs[-1].stop - runs[0].start
        return self.body._replace(rows=range(runs[0].start, runs[-1].stop) if whole else list(chain(*runs)))

    def _filled(self, row: int) -> list[int]:
        return [column for column in self.layout.columns if not is_blank(self.view.rows[row][column])]

    def _label(self, row: int) -> str:
        return "" if self.layout.label is None else self.view.text(row, self.layout.label)

    def _add(self, rows: range, after_gap: bool) -> None:
        if after_gap and self.runs:
            self.body.gaps.append(rows.start)
        self.runs.append(rows)

    def _take_scored(self, rows: range, after_gap: bool) -> bool:
        """Rows with a score are models, but for summaries at their end. False if they belong to something else."""
        if after_gap and self.runs and self._is_foreign(rows.start):
            return False
        stop = rows.stop
        # Summaries come last, and can only be recognised against the models above them.
        first = next((row for row in range(max(rows.start, stop - 8), stop) if self._may_be_summary(row)), stop)
        for row in range(first, stop):
            above = range(rows.start, row)
            if all(self._is_summary(line, above, after_gap) for line in range(row, stop)):
                self.body.skipped.extend(range(row, stop))
                stop = row
                break
        if stop > rows.start:
            self._add(range(rows.start, stop), after_gap)
            self.longest = max(self.longest, *(len(self._label(row)) for row in range(rows.start, stop)[:20]))
        return True

    def _is_foreign(self, row: int) -> bool:
        """After an empty row: numbers that are laid out unlike the models above."""
        if self.view.is_key(self._label(row)) and len(self._label(row)) > 2:
            return True
        usual, own = self._filled(self.runs[-1][-1]), self._filled(row)
        unlabelled = self.layout.label is not None and not self._label(row)
        return len(own) <= 2 and (2 * len(own) < len(usual) or (unlabelled and not self.body.gaps))

    def _may_be_summary(self, row: int) -> bool:
        label = self._label(row)
        if not label:
            return self.layout.label is not None
        return self._has_summary_word(label) or self.view.meaning(label).role in ("n", "chat")

    def _has_summary_word(self, label: str) -> bool:
        words = re.findall(r"[^\W\d_]+", label[:60])
        return bool(words) and self.view.vocabulary.hints("summary_rows", words[0])

    def _is_summary(self, row: int, above: range, after_gap: bool) -> bool:
        """A model may be called `Mean`, so the word is not enough: the number must be a summary too."""
        if not self._may_be_summary(row) or not (above or self.runs):
            return False
        label, value = self._label(row), self._number(row)
        if label and after_gap and not above and not self.body.gaps:
            return True
        if self.view.meaning(label).role in ("n", "chat"):
            return len(label) > 1 or (value.is_integer() and len(self._filled(row)) == 2 and len(above) > 1)
        recent = above or self.runs[-1]
        for rows in (recent, [*chain(*self.runs[-50:]), *above]):
            scores = sorted(number for number in map(self._number, rows) if number == number)
            if len(scores) > 1:
                half = len(scores) // 2
                figures = scores[0], scores[-1], sum(scores)
                more = sum(scores) / len(scores), scores[half] / 2 + scores[~half] / 2, len(scores)
                near = any(abs(value - figure) <= min(rounding(value), 0.05) for figure in figures + more * bool(label))
                # With no word for it, a row that fills as many cells as a model is a model that ties.
                if near and (label or len(self._filled(row)) + 1 < len(self._filled(recent[-1])) or after_gap):
                    return True
        return False

    def _number(self, row: int) -> float:
        cell: Cell = self.view.rows[row][self.layout.keys[0]]
        number = read_numeral(cell).value(".") if isinstance(cell, str) else cell
        return number if isinstance(number, float) else math.nan

    def _take_unscored(self, row: int, filled: list[int], after_gap: bool) -> bool:
        """A label with no score is a model with a missing score, unless something shows otherwise."""
        cells, label = self.view.rows[row], self._label(row)
        has_numbers = any(is_numeral(cells[column]) for column in self.layout.numbers)
        if not has_numbers and self._is_header(row, filled, after_gap):
            return False
        if len(filled) == 1 and isinstance(cells[filled[0]], str) and not self._is_missing(row, filled[0]):
            return self._take_lone(row, filled[0], after_gap)
        if has_numbers or (label and not (self.runs and self._is_remark(row, filled, after_gap))):
            if after_gap and self.runs and self._may_be_summary(row):
                self.body.skipped.append(row)
            else:
                self._add(range(row, row + 1), after_gap)
        elif label:
            self.body.skipped.append(row)
        elif not is_blank(cells[self.layout.keys[0]]) and self._is_missing(row, self.layout.keys[0]):
            self._add(range(row, row + 1), after_gap)
        return True

    def _is_missing(self, row: int, column: int) -> bool:
        """Whether a cell holds what programs write for a fit that failed."""
        cell = self.view.rows[row][column]
        return column != self.layout.label and (
            not isinstance(cell, str) or self.view.vocabulary.hints("missing", cell) or cell[0] == "#"
        )

    def _is_header(self, row: int, filled: list[int], after_gap: bool) -> bool:
        cells = self.view.rows[row]
        if len(filled) > 1 or filled[0] != self.layout.label:
            worded = [
                column for column in filled if column in self.layout.numbers and not self._is_missing(row, column)
            ]
            if any(self.view.is_key(cells[column]) for column in filled if column != self.layout.label):
                return len(filled) > 1 or bool(worded)
            below = self.view.rows[row + 1] if row + 1 < self.stop else cells
            parted = after_gap or (row - 1 in self.body.skipped[-1:])
            return len(filled) > 1 and parted and not self.body.gaps and any(is_numeral(below[c]) for c in worded)
        return False

    def _is_remark(self, row: int, filled: list[int], after_gap: bool) -> bool:
        """`Best model | Burr`, or a total of the weights."""
        key_cell = self.view.rows[row][self.layout.keys[0]]
        failed = not is_blank(key_cell) and self._is_missing(row, self.layout.keys[0])
        return not failed and (
            self._has_summary_word(self._label(row)) or (after_gap and self._is_prose(row, filled[0]))
        )

    def _is_prose(self, row: int, column: int) -> bool:
        text, merge = self.view.text(row, column), self.view.merge_at(row, column)
        if (merge and merge.right > column) or text.endswith(":") or text[0] in "*†‡#":
            return True
        words = len(re.findall(r"\b[^\W\d_]{2,}\b", text))
        if self._has_summary_word(text) and (words > 3 or ":" in text or key(text).startswith(("note", "total"))):
            return True
        spoken = words > 3 and not re.search(r"[+~*]", text)
        return spoken and (len(text) > self.longest + 10 or text.endswith(".") or ": " in text or " = " in text)

    def _following(self, row: int) -> Iterator[tuple[int, list[int]]]:
        lines = ((line, self._filled(line)) for line in range(row + 1, min(row + 6, self.stop)))
        return ((line, filled) for line, filled in lines if filled)

    def _take_lone(self, row: int, column: int, after_gap: bool) -> bool:
        text, following = self.view.text(row, column), next(self._following(row), None)
        scored = following is not None and any(is_numeral(self.view.rows[following[0]][c]) for c in self.layout.keys)
        parted = (after_gap and not self.body.gaps) or row - 1 in self.body.skipped[-1:]
        if column != self.layout.label or self._is_prose(row, column):
            if scored and not self._has_summary_word(text) and text[0] not in "*†‡#":
                self.body.headings[row] = text
            else:
                self.body.skipped.append(row)
        elif not scored and parted and (following or " " in text):
            self.body.skipped.append(row)  # set apart from the models, and heading none
        elif following and not scored and after_gap and self._is_header(*following, after_gap=False):
            return False  # the next table's title
        else:
            self._add(range(row, row + 1), after_gap)
            self.body.lone.append(row)
        return True

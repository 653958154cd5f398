"""Reading down from a header to the end of its table.

A row with a score is a model, and a label with no score is a model whose score is missing, unless something shows
otherwise. Every row that is left out is recorded, so that the report can name it.
"""

import math
from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from xlaic.reading.column import SAMPLE
from xlaic.reading.models.group_names import mentions
from xlaic.reading.models.loose_headers import is_vague
from xlaic.reading.models.non_model_rows import KeyColumns, RowTests
from xlaic.reading.models.view import LOOK_AHEAD, View
from xlaic.reading.models.workings import (
    are_workings,
    is_advice_on_models,
    is_like_a_model,
    names_parameter,
    titles_workings,
)

_MOST_SUMMARIES = 8  # rows at the foot of a run of models
_MOST_SPACING = 5  # empty rows between a heading and what it heads
_HEADING_WORDS = 3  # more make a note
_SETTING_CELLS = 2  # a name and a number
_SMALL_BLOCK = 3  # rows of settings, such as `Threshold | 2`


class Body(NamedTuple):
    rows: Sequence[int]  # the models, and the lone labels that may yet prove to be headings
    lone: list[int]  # labels with nothing beside them
    headings: dict[int, str]  # rows that certainly are headings
    gaps: list[int]  # rows that follow an empty one
    skipped: list[int]  # summaries and notes
    foreign: list[int]  # workings, and the start of whatever follows the table


class BodyReader:
    """Takes whole runs of scored rows at a time, so that a long plain table costs next to nothing."""

    def __init__(self, view: View, layout: KeyColumns, start: int, stop: int) -> None:
        self.view, self.layout, self.start, self.stop = view, layout, start, stop
        self.rows = RowTests(view, layout)
        self.runs: list[range] = []
        self.body = Body([], [], {}, [], [], [])
        self.after_gap = False  # whether the row in hand follows an empty one
        self.has_title = start > 1 and len(self.rows.filled(start - 2)) == 1

    def read(self) -> Body:
        row = self.start
        for pause in self.view.breaks(self.layout.scores[0], row):
            pause = min(pause, self.stop)
            if pause < row:
                continue  # among the workings
            if row < pause:
                if not self._take_scored(range(row, pause)):
                    break
                self.after_gap = False
            if pause == self.stop:
                break
            filled = self.rows.filled(pause)
            workings = self._workings(pause, filled)
            if workings:
                self.body.foreign.extend(filter(self.rows.filled, workings[:SAMPLE]))
                if any(self.rows.is_header(each) or self.rows.heads_numbers(each) for each in workings[:SAMPLE]):
                    break
            elif filled and not self._take_unscored(pause, filled):
                break
            row, self.after_gap = workings.stop if workings else pause + 1, not filled
        runs = self.runs
        is_whole = runs and sum(map(len, runs)) == runs[-1].stop - runs[0].start
        return self.body._replace(rows=range(runs[0].start, runs[-1].stop) if is_whole else list(chain(*runs)))

    def _workings(self, row: int, filled: list[int]) -> range:
        """The rows from here to the next empty one, if an empty row or a title sets them off and none is a model."""
        is_titled = len(filled) == 1 and titles_workings(self.view, self.view.text(row, filled[0]))
        start = row if filled else row + 1
        if not self.runs or (filled and not is_titled) or start == self.stop:
            return range(0)
        may_be_model = self.rows.has_numbers(start) and not names_parameter(self.view, self.rows.label(start))
        if not is_titled and may_be_model and is_like_a_model(self.rows, start, self.runs[-1][:1]):
            return range(0)  # as between most sets, and quick to tell
        stop = next((each for each in range(start, self.stop) if not self.rows.filled(each)), self.stop)
        block = range(start, stop)
        return block if is_titled or are_workings(self.rows, block[:SAMPLE], self._recent(LOOK_AHEAD)) else range(0)

    def _add(self, rows: range) -> None:
        if self.after_gap and self.runs:
            self.body.gaps.append(rows.start)
        self.runs.append(rows)

    def _is_set_apart(self, row: int) -> bool:
        """True for a row after a note, or after the table's first empty row."""
        follows_first_gap = self.after_gap and not self.body.gaps
        return bool(self.runs) and (follows_first_gap or row - 1 in self.body.skipped[-1:] + self.body.foreign[-1:])

    def _recent(self, most: int = SAMPLE) -> list[int]:
        return list(islice((row for run in reversed(self.runs) for row in reversed(run)), most))

    def _take_scored(self, rows: range) -> bool:
        """Add a run of rows, less its summaries. Returns False if it belongs to something else."""
        if self.runs and self._is_foreign(rows):
            self.body.foreign.append(rows.start)
            return False
        stop = self._start_of_summaries(rows)
        # What sums up the last set sums up each set before it.
        captions = set(map(self.rows.caption, range(stop, rows.stop))) - {""}
        earlier = [row for row in range(rows.start, stop) if self.rows.caption(row) in captions] if captions else []
        self.body.skipped.extend([*earlier, *range(stop, rows.stop)])
        for before, after in pairwise([rows.start - 1, *earlier, stop]):
            if models := range(before + 1, after):
                self._add(models)
                self.after_gap = False
        return True

    def _is_foreign(self, rows: range) -> bool:
        """True for numbers, after an empty row, that are laid out unlike the models above."""
        if not self.after_gap and rows.start - 1 not in self.body.headings:
            return False
        label, own = self.rows.label(rows.start), self.rows.filled(rows.start)
        if self.view.names_score(label) and not is_vague(self.view, label):
            return True  # a transposed table
        if len(own) > _SETTING_CELLS or not self.after_gap or self._is_summary(rows.start, range(0)):
            return False
        if 2 * len(own) < len(self.rows.filled(self.runs[-1][-1])) or label.endswith((":", "=")):
            return True
        if self.layout.label is None or self.body.gaps:
            return False
        return not label or (len(rows) <= _SMALL_BLOCK and self.rows.is_out_of_scale(rows.start, self._recent()))

    def _start_of_summaries(self, rows: range) -> int:
        """The first of the summary rows that end a run, or the run's end if it has none."""
        start = rows.stop
        while start > max(rows.start, rows.stop - _MOST_SUMMARIES) and self._may_be_summary(start - 1):
            start -= 1
        for first in range(start, rows.stop):
            if all(self._is_summary(row, range(rows.start, first)) for row in range(first, rows.stop)):
                return first
        return rows.stop

    def _may_be_summary(self, row: int) -> bool:
        caption = self.rows.caption(row)
        has_no_label = self.layout.label is not None and not self.rows.label(row)
        return has_no_label or self.rows.starts_like_summary(caption) or self.rows.names_setting(caption)

    def _is_summary(self, row: int, above: range) -> bool:
        """True if the wording fits a summary, and so does the place or the number: a model may be called `Mean`."""
        if not (above or self.runs) or not self._may_be_summary(row):
            return False
        rows, caption = self.rows, self.rows.caption(row)
        run = above or self.runs[-1]
        stands_apart = self.after_gap and not above
        if rows.names_setting(caption):  # a lone N may be the normal distribution
            return len(caption) > 1 or stands_apart or rows.is_out_of_scale(row, run[-SAMPLE:])
        is_terse = rows.starts_like_summary(caption) and rows.is_sparser(row, run[-1])
        worded = is_terse or rows.is_worded_as_summary(caption)
        if worded and stands_apart and not self.body.gaps and len(rows.filled(row)) <= _SETTING_CELLS:
            return True
        # With no word for it, a row that is as full as a model's is a model that ties.
        is_unlike_model = not rows.label(row) and (stands_apart or rows.is_sparser(row, run[-1], by=2))
        if not worded and not is_unlike_model:
            return False
        if is_unlike_model and rows.is_out_of_scale(row, run[-SAMPLE:]):
            return True
        scopes = run, [*self._recent(), *above], rows.since_caption(row, run[-SAMPLE:])
        return any(rows.sums_up(row, models) for models in scopes)

    def _take_unscored(self, row: int, filled: list[int]) -> bool:
        """Add or skip a row that has no score. Returns False if another table starts here."""
        rows, label = self.rows, self.rows.label(row)
        has_numbers, failed = rows.has_numbers(row), rows.has_failed(row)
        if rows.is_header(row) or (not has_numbers and self._is_set_apart(row) and rows.heads_numbers(row)):
            return False
        if rows.is_drawn_line(row):
            return True
        if len(filled) == 1 and not has_numbers and not failed:
            return self._take_lone(row, filled[0])
        is_advice = not has_numbers and is_advice_on_models(rows, row, self._recent(LOOK_AHEAD))
        is_the_data = (
            self.view.hints("data_labels", label.rpartition(" ")[2]) and not failed and not rows.has_scores(row)
        )
        if is_advice or is_the_data or (self.runs and not failed and self._is_remark(row, has_numbers)):
            self.body.skipped.append(row)
        elif has_numbers or label or (failed and self.runs):  # at the top, dashes are a row of units
            self._add(range(row, row + 1))
            if rows.is_annotated_label(row):
                self.body.lone.append(row)
        return True

    def _is_remark(self, row: int, has_numbers: bool) -> bool:
        """True for a row such as `Best model | Burr`, or `Sample size | 40`."""
        rows, caption = self.rows, self.rows.caption(row)
        if has_numbers:
            return rows.names_setting(caption) and len(caption) > 1
        if not rows.label(row):
            return False
        if rows.is_note(caption):
            return True
        return self._is_set_apart(row) and (rows.is_prose(caption, 0) or not self._heads_models(row))

    def _following(self, row: int) -> int | None:
        lines = range(row + 1, min(row + 1 + _MOST_SPACING, self.stop))
        return next(filter(self.rows.filled, lines), None)

    def _heads_models(self, row: int) -> bool:
        following = self._following(row)
        return following is not None and self.rows.has_numbers(following)

    def _take_lone(self, row: int, column: int) -> bool:
        """Read one cell on its own as a note, a heading or a model. Returns False for the next table's title."""
        rows, text, merge = self.rows, self.view.text(row, column), self.view.merge_at(row, column)
        if column != self.layout.label and not self.view.is_words(text):
            return True  # a stray number, such as the total of the weights
        heads_models, following = self._heads_models(row), self._following(row)
        # Among the models, length alone does not make a heading: a long name may have lost its score.
        longest = math.inf if heads_models or not self.runs else max(map(len, map(rows.label, self._recent())))
        is_no_label = column != self.layout.label or (merge and merge.right > column) or rows.is_prose(text, longest)
        # `Total` or `n = 40` may name a section, where models follow directly.
        may_be_heading = following == row + 1 and len(text.split()) <= _HEADING_WORDS and text[:1].isalpha()
        is_note = rows.is_note(text) and not (heads_models and may_be_heading)
        is_afterword = not heads_models and self._is_set_apart(row) and (following or " " in text)
        is_advice = self.view.transposed and mentions(self.view.vocabulary, "advice_headers", text)
        if is_note or is_advice:
            self.body.skipped.append(row)
        elif is_no_label and heads_models and column <= max(self.layout.scores):
            self.body.headings[row] = text
        elif is_no_label or is_afterword:
            self.body.skipped.append(row)
        elif (self.after_gap or self.has_title) and following and rows.is_header(following):
            self.body.skipped.append(row)
            return False
        else:
            self._add(range(row, row + 1))
            self.body.lone.append(row)
        return True

"""Rows in and under a table that are no models: summaries, notes and the headers of other tables."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from xlaic.reading.cells import is_blank
from xlaic.reading.column import SAMPLE
from xlaic.reading.models.draft import Draft
from xlaic.reading.models.headers import Header, Heading, sample_rows
from xlaic.reading.models.view import View, is_failure, is_figure
from xlaic.reading.numerals import is_numeral, read_numeral, rounding
from xlaic.reading.summary_rows import summaries_named, summary_of
from xlaic.reading.vocabulary import NUMBER_ROLES, RESULT_ROLES, SCORE_ROLES, Vocabulary
from xlaic.reading.words import words_of
from xlaic.statistics import CRITERIA

_FOOTNOTE = re.compile(r"[*†‡§#ᵃᵇᶜᵈ¹²³⁴]|\(?[a-f]\)? [A-Z][a-z]+ \w")
_FORMULA = re.compile(r"[+~*]")
_DRAWN_LINE = re.compile(r"[-=_:.`~* ]{3,}|[…⋮]")
_SETTING = re.compile(r"\s*([^=:]+)[=:]")  # n = 40
_SENTENCE_WORDS = 4  # fewer are a name
_LONGER_THAN_LABELS = 25  # characters by which plain words must exceed every label to be a note
_NEAR = 0.05  # the most by which a summary may differ from what it sums up
_OUT_OF_SCALE = 3  # a number this many times above or below every score is a setting, not a score
_STALE = 0.25  # of the spread of the scores; a row labelled Min that lies so near the least may be out of date
_AVERAGES = frozenset({"average", "median"})
_SUREST_FIRST = (*CRITERIA, "score", "loglik", "delta")


class KeyColumns(NamedTuple):
    """The columns by which rows are told apart."""

    columns: Sequence[int]  # up to the last known one; further right are comments
    label: int | None
    scores: Sequence[int]  # those that can give a ranking, the surest first
    numbers: Sequence[int]  # all that should hold numbers, results aside
    criteria: Sequence[int] = ()  # those in which each model names its criterion
    deltas: Sequence[int] = ()  # those of the scores that are only differences


def ranking_headings(view: View, header: Header) -> tuple[list[Heading], list[Heading]]:
    """The headings that can give a ranking, the surest first, and those of them that have figures under them."""
    ranking = sorted(header.having(*_SUREST_FIRST), key=lambda heading: _SUREST_FIRST.index(heading.role))
    rows = sample_rows(view, header, ranking[0]) if ranking else slice(0)
    return ranking, [heading for heading in ranking if any(map(is_figure, view.columns[heading.position][rows]))]


def key_columns(view: View, header: Header, label: Heading | None) -> KeyColumns:
    ranking, scored = ranking_headings(view, header)
    last = max((h.position for h in header.headings if h is label or h.role != "other"), default=0)
    numbers = [heading for heading in header.having(*NUMBER_ROLES - RESULT_ROLES) if heading is not label]
    return KeyColumns(
        [heading.position for heading in header.headings if heading.position <= last],
        label.position if label else None,
        [heading.position for heading in scored or ranking],
        sorted({heading.position for heading in (scored or ranking) + numbers}),
        [heading.position for heading in header.having("criterion")],
        [heading.position for heading in header.having("delta")],
    )


class RowTests:
    """Questions about single rows under a header."""

    def __init__(self, view: View, layout: KeyColumns) -> None:
        self.view, self.layout = view, layout

    def filled(self, row: int) -> list[int]:
        cells = self.view.rows[row]
        return [column for column in self.layout.columns if not is_blank(cells[column])]

    def label(self, row: int) -> str:
        return "" if self.layout.label is None else self.view.text(row, self.layout.label)

    def score(self, row: int) -> float:
        return self.number(row, self.layout.scores[0])

    def number(self, row: int, column: int) -> float:
        cell = self.view.rows[row][column]
        number = read_numeral(cell).value(".") if isinstance(cell, str) else cell
        return number if isinstance(number, float) else math.nan

    def has_numbers(self, row: int) -> bool:
        return any(is_numeral(self.view.rows[row][column]) for column in self.layout.numbers)

    def has_scores(self, row: int) -> bool:
        return any(is_numeral(self.view.rows[row][column]) for column in self.layout.scores)

    def has_failed(self, row: int) -> bool:
        return is_failure(self.view.rows[row][self.layout.scores[0]], self.view.vocabulary)

    def caption(self, row: int) -> str:
        """The label, or else the words that stand before the score."""
        before = [column for column in self.layout.columns if column < self.layout.scores[0]]
        worded = (self.view.text(row, c) for c in reversed(before) if self.view.is_words(self.view.rows[row][c]))
        return self.label(row) or next(worded, "")

    def starts_like_summary(self, text: str) -> bool:
        return opens_summary(self.view.vocabulary, text)

    def is_worded_as_summary(self, text: str) -> bool:
        return is_worded_as_summary(self.view.vocabulary, text)

    def names_setting(self, text: str) -> bool:
        return self.view.meaning(text).role in ("n", "chat")

    def is_sparser(self, row: int, model: int, by: int = 1) -> bool:
        return len(self.filled(row)) + by <= len(self.filled(model))

    def sums_up(self, row: int, models: Sequence[int]) -> bool:
        """Whether its score is the models' least, greatest, total, count or gap, or its figures their averages."""
        caption = self.caption(row)
        if _AVERAGES.intersection(summaries_named(self.view.vocabulary, caption)):
            columns = [column for column in self.layout.numbers if math.isfinite(self.number(row, column))]
            return all(_is_summary(self.number(row, c), self._numbers(models, c), _AVERAGES) for c in columns)
        score, scores = self.score(row), self._numbers(models, self.layout.scores[0])
        if _is_summary(score, scores, ("minimum", "maximum", "total")):
            return True
        gaps = [len(scores), max(scores) - min(scores), scores[-1] - scores[-2]] if caption and scores[1:] else []
        return any(abs(score - gap) <= min(rounding(score), _NEAR) for gap in gaps if math.isfinite(score))

    def _numbers(self, rows: Sequence[int], column: int) -> list[float]:
        return [number for row in rows if math.isfinite(number := self.number(row, column))]

    def since_caption(self, row: int, models: Sequence[int]) -> list[int]:
        """The last of the models, back to where this row's caption stood before."""
        caption = self.caption(row)
        return list(takewhile(lambda model: self.caption(model) != caption, reversed(models)))

    def is_out_of_scale(self, row: int, models: Sequence[int]) -> bool:
        """Whether this is a new label with a number that is nothing like the models' scores."""
        sizes, size = [abs(self.score(model)) for model in models], abs(self.score(row))
        if len(sizes) < 2 or self.label(row) in map(self.label, models):
            return False
        return size * _OUT_OF_SCALE < min(sizes) or size > _OUT_OF_SCALE * max(sizes)

    def is_note(self, text: str) -> bool:
        """True for wording that belongs under a table, and can name neither a model nor a section."""
        if _FOOTNOTE.match(text) or self.is_worded_as_summary(text):
            return True
        if (setting := _SETTING.match(text)) and self.view.meaning(setting[1]).role not in ("other", "model", "set"):
            return True
        return self.starts_like_summary(text) and (":" in text or _is_sentence(text))

    def is_prose(self, text: str, longest_label: float) -> bool:
        """True for wording that is no model's name, though it may head a section."""
        words = words_of(text)
        if text.endswith(":") or (len(words) > 1 and self.view.hints("section_endings", words[-1])):
            return True
        if _FORMULA.search(text) or len(words) < _SENTENCE_WORDS:
            return False
        return _is_sentence(text) or len(text) > longest_label + _LONGER_THAN_LABELS

    def is_drawn_line(self, row: int) -> bool:
        """True for a line drawn with dashes, or dots that stand for models not shown."""
        return all(_DRAWN_LINE.fullmatch(self.view.text(row, column)) for column in self.filled(row))

    def is_annotated_label(self, row: int) -> bool:
        """True for a row such as `Motor | (n = 40)`: a label and words, with none in place of a score."""
        cells, others = self.view.rows[row], set(self.filled(row)) - {self.layout.label}
        return others.isdisjoint(self.layout.scores) and all(self.view.is_words(cells[column]) for column in others)

    def is_header(self, row: int) -> bool:
        """Whether a score is named again, as at the top of the next table."""
        cells, filled = self.view.rows[row], self.filled(row)
        named = [column for column in filled if column != self.layout.label and self.view.names_score(cells[column])]
        if self.view.meaning(self.label(row)).role != "model":
            named = [column for column in named if column not in self.layout.criteria]
        return bool(named) and not self.has_numbers(row) and (len(filled) > 1 or named[0] in self.layout.numbers)

    def heads_numbers(self, row: int) -> bool:
        """Whether words stand where numbers should, with numbers under them, as in the header of any table."""
        if len(self.filled(row)) < 2 or row + 1 >= self.view.height:
            return False
        cells, below = self.view.rows[row : row + 2]
        worded = [column for column in self.layout.numbers if self.view.is_words(cells[column])]
        return any(not is_blank(below[column]) for column in worded)


def _is_summary(value: float, numbers: Sequence[float], names: Iterable[str]) -> bool:
    return math.isfinite(value) and summary_of(value, numbers, min(rounding(value), _NEAR), names) is not None


def stray_summaries(draft: Draft) -> tuple[list[int], list[int]]:
    """The rows labelled as summaries that sum up the rest, wherever they stand, and those that nearly do."""
    label, score = draft.label, draft.first(*SCORE_ROLES, "loglik")
    vocabulary, texts = label.vocabulary, enumerate(label.cells[:SAMPLE])
    worded = [row for row, text in texts if isinstance(text, str) and _names_statistic(vocabulary, text)]
    if not worded or score is None:
        return [], []
    others = [number for row, number in enumerate(score.written) if row not in worded and math.isfinite(number)]
    near = (max(others) - min(others)) * _STALE if others else 0.0
    summaries, doubtful = [], []
    for row in worded:
        names, value = summaries_named(vocabulary, label.texts[row]), score.written[row]
        is_spread = not names and vocabulary.hints("statistics", label.texts[row]) and 0 <= value <= near / _STALE
        if is_spread or _is_summary(value, others, names):
            summaries.append(row)
        elif summary_of(value, others, near, names):
            doubtful.append(row)
    return summaries, doubtful


@lru_cache(maxsize=4096)
def _names_statistic(vocabulary: Vocabulary, text: str) -> bool:
    is_named = vocabulary.hints("statistics", text) or is_worded_as_summary(vocabulary, text)
    return is_named and not vocabulary.hints("plain_models", text)


def is_worded_as_summary(vocabulary: Vocabulary, text: str) -> bool:
    """True for `Min`, `lowest AIC` and `Sum of weights`, but not for `Mean temperature`."""

    def is_plain(word: str) -> bool:
        return opens_summary(vocabulary, word) or vocabulary.hints("not_scores", word) or bool(vocabulary.exact(word))

    return opens_summary(vocabulary, text) and all(map(is_plain, words_of(text)))


@lru_cache(maxsize=4096)
def opens_summary(vocabulary: Vocabulary, text: str) -> bool:
    first = "".join(words_of(text)[:1])
    return vocabulary.hints("summary_rows", first) or bool(summaries_named(vocabulary, first))


def _is_sentence(text: str) -> bool:
    return len(words_of(text)) >= _SENTENCE_WORDS and (text.endswith(".") or "; " in text)

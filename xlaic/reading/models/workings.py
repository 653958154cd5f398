"""Rows that stand in a table's columns but are not made like its models: workings, records, and advice."""

import math
from collections.abc import Sequence
from itertools import takewhile

from xlaic.reading.cells import is_blank, key
from xlaic.reading.column import SAMPLE
from xlaic.reading.models.group_names import is_choice, mentions, words_in
from xlaic.reading.models.non_model_rows import RowTests
from xlaic.reading.models.view import LOOK_AHEAD, View, is_failure, mostly
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import NUMBER_ROLES

_SAME_SIZE = 3  # figures of one comparison lie within this factor of each other
_TITLE_WORDS = 4  # more make a note
_UNCAPTIONED = 5  # numbers in a run, beyond those of a model, that show a list of records


def titles_workings(view: View, text: str) -> bool:
    """True for a title such as `Workings` or `Quick check`."""
    words = words_in(text).texts
    is_title = len(words) <= _TITLE_WORDS and "+" not in words and not is_choice(view.vocabulary, text)
    return is_title and mentions(view.vocabulary, "workings", text)


def are_workings(rows: RowTests, block: range, models: Sequence[int]) -> bool:
    """True if the block has numbers, but no row that is made like the models."""
    scored = [row for row in models if math.isfinite(rows.score(row))]
    cells, columns = rows.view.rows, rows.layout.columns[::-1]  # labels stand first, and are slow to rule out
    with_numbers = [row for row in block if any(is_numeral(cells[row][column]) for column in columns)]
    if not scored or not with_numbers:
        return False
    estimates = _estimates(rows, block, scored)
    others = (row for row in with_numbers if row not in estimates)
    return not any(is_like_a_model(rows, row, scored) for row in others) and not any(map(rows.has_failed, block))


def names_parameter(view: View, label: str) -> bool:
    """True for `theta`, `mu hat` and `Pareto shape`, but not for `Gamma (log scale)`."""
    words = [word.rstrip("0123456789") for word in words_in(label).texts if not word.isdigit()]
    own = [word for word in words if not view.hints("families", word)] or words
    return bool(own) and all(view.hints("estimates", word) for word in own)


def _estimates(rows: RowTests, block: range, models: Sequence[int]) -> list[int]:
    """The rows that hold the figures of one fit, which may be as large as a score by chance."""
    view, known = rows.view, [rows.label(model) for model in models]
    labels = {row: rows.label(row) for row in block if rows.has_numbers(row)}
    known_keys = set(map(key, known))
    new = [row for row, label in labels.items() if key(label) not in known_keys]
    is_titled = block[0] not in labels
    doubtful = [row for row in new if is_titled or not _has_like_size(rows, row, models[0], is_repeated=False)]
    words = (word for row in doubtful if names_parameter(view, labels[row]) for word in words_in(labels[row]).texts)
    if any(not view.hints("families", word) for word in words):
        return [row for row, label in labels.items() if names_parameter(view, label) or names_figure(view, label)]
    if not is_titled or rows.label(block[0]) not in known or any(is_named_like(view, labels[r], known) for r in new):
        return []
    differ_in_size = any(not _has_like_size(rows, row, new[0], is_repeated=False) for row in new)
    return new if differ_in_size else []


def names_figure(view: View, label: str) -> bool:
    return view.meaning(label).role in NUMBER_ROLES


def is_like_a_model(rows: RowTests, row: int, models: Sequence[int]) -> bool:
    """True if it has a label and figures as the models do. With only some figures, they must be of a like size."""
    view, label = rows.view, rows.label(row)
    usual = [c for c in rows.layout.numbers if mostly(is_numeral(view.rows[model][c]) for model in models)]
    cells = [view.rows[row][column] for column in usual]
    is_full = bool(cells) and all(is_numeral(cell) or is_failure(cell, view.vocabulary) for cell in cells)
    is_repeated = label in map(rows.label, models)
    has_like_size = any(_has_like_size(rows, row, model, is_repeated) for model in models)
    is_named = view.is_words(label) or view.hints("null_models", label)
    if not is_named and all(view.is_words(rows.label(model)) for model in models):
        return not label and is_full and has_like_size  # a model that has lost its label
    is_of_other_data = is_full and (_is_in_proportion(rows, row, models[0]) or _is_refitted(rows, row, models))
    return has_like_size or is_of_other_data or _is_unfitted(rows, row, models)


def _has_like_size(rows: RowTests, row: int, model: int, is_repeated: bool) -> bool:
    """One like figure is enough for a new label. A label that comes again may head its estimates, so it needs all."""
    alike = [_is_near_one(ratio) for ratio in _ratios(rows, row, model)]
    return any(alike) and (all(alike) or not is_repeated)


def _ratios(rows: RowTests, row: int, model: int) -> list[float]:
    """Each score or log-likelihood of the row, over the model's."""
    columns = [column for column in rows.layout.scores if column not in rows.layout.deltas]
    pairs = ((rows.number(row, column), rows.number(model, column)) for column in columns)
    return [own / theirs for own, theirs in pairs if theirs and math.isfinite(own + theirs)]


def _is_near_one(ratio: float) -> bool:
    return 1 / _SAME_SIZE < ratio < _SAME_SIZE


def _is_in_proportion(rows: RowTests, row: int, model: int) -> bool:
    """Other data change a model's scores and its log-likelihood by about one factor."""
    ratios = _ratios(rows, row, model)
    return all(ratios[0] and _is_near_one(ratio / ratios[0]) for ratio in ratios)


def _is_refitted(rows: RowTests, row: int, models: Sequence[int]) -> bool:
    """True if a model has the same label and, where the table has counts such as k, one of the same counts."""
    counts = [column for column in rows.layout.numbers if column not in rows.layout.scores]
    namesakes = (model for model in models if rows.label(model) == rows.label(row))
    return any(not counts or any(rows.number(row, c) == rows.number(model, c) for c in counts) for model in namesakes)


def _is_unfitted(rows: RowTests, row: int, models: Sequence[int]) -> bool:
    """True for a new family with its k, but with no score or log-likelihood."""
    label = rows.label(row)
    is_new_family = rows.view.hints("families", label) and label not in map(rows.label, models)
    return is_new_family and not rows.has_scores(row)


def is_advice_on_models(rows: RowTests, row: int, models: Sequence[int]) -> bool:
    """True if a row without figures comments on the models, as `Rule | lower is better` does, and is no failed fit."""
    view, label = rows.view, rows.label(row)
    texts = [text for column in rows.layout.scores if (text := view.text(row, column))]
    if mentions(view.vocabulary, "families", label) or label[-1:].isdigit():
        return False
    if view.transposed and mentions(view.vocabulary, "advice_headers", label):
        return True
    if rows.has_failed(row) or any(mentions(view.vocabulary, "failures", text) for text in texts):
        return False
    labels = [rows.label(model) for model in models]
    if any(key(text) in map(key, labels) or mentions(view.vocabulary, "advice", text) for text in texts):
        return True
    return view.transposed and any(" " in text for text in texts) and not is_named_like(view, label, labels)


def is_named_like(view: View, text: str, labels: Sequence[str]) -> bool:
    """True if the text names a family, has terms, or begins as one of the labels does."""
    stems = {stem for label in labels for stem in _stem(label)}
    return mentions(view.vocabulary, "families", text) or "+" in text or not stems.isdisjoint(_stem(text))


def _stem(label: str) -> list[str]:
    return [word.rstrip("0123456789") for word in words_in(label.casefold()).texts[:1]]


def end_before_records(view: View, header: int, score: int, stop: int) -> int:
    """In a turned view, the first line that is a list of records and merely passes beside the captions."""
    near = slice(max(score - LOOK_AHEAD, 0), score + LOOK_AHEAD)
    lines = (row for row in range(header + 1, min(stop, header + SAMPLE)) if any(map(is_numeral, view.rows[row][near])))
    uncaptioned = {row: _uncaptioned(view, header, row, score) for row in lines}
    usual = next(iter(uncaptioned.values()), 0)
    records = (row for row, count in uncaptioned.items() if count >= usual + _UNCAPTIONED)
    return next((row for row in records if is_numeral(view.rows[row][score])), stop)


def _uncaptioned(view: View, header: int, row: int, score: int) -> int:
    """How many numbers of the unbroken runs on either side of the score have no caption."""
    sides = range(score + 1, min(score + SAMPLE, view.width)), range(score - 1, max(score - SAMPLE, -1), -1)
    run = [column for side in sides for column in takewhile(lambda c: is_numeral(view.rows[row][c]), side)]
    return sum(is_blank(view.rows[header][column]) for column in run)

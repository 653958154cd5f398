"""Lists of the model that won for each portfolio. Their rows never compete."""

from collections.abc import Sequence
from itertools import pairwise

from xlaic.reading.cells import Cell, to_text
from xlaic.reading.column import SAMPLE, Column
from xlaic.reading.models.draft import Draft
from xlaic.reading.models.group_names import is_choice, kind_of_groups, mentions, words_in
from xlaic.reading.models.groups import lie_far_apart, names_choices
from xlaic.reading.models.view import View, mostly
from xlaic.reading.vocabulary import FORCED, SCORE_ROLES

_FEWEST_UNANNOUNCED = 3  # rows; two models of two data sets are more likely a comparison gone wrong
_TITLE_ROWS = 3  # the title and the header, with an empty row between


def heads_winners(view: View, header: str) -> bool:
    """True for `Best fit` and `Winner (AIC)`, but not for `Selected variables` or `Best?`."""
    words = words_in(header.partition("(")[0].partition(" by ")[0]).texts
    others = [word for word in words if not view.hints("winners", word)]
    names_a_model = all(view.hints("model_nouns", word) or view.names_score(word) for word in others)
    return len(others) < len(words) and names_a_model and "?" not in header


def holds_winners(view: View, header: str, cells: Sequence[Cell]) -> bool:
    """True for the models under such a header. Under `Preferred` alone there may as well be verdicts."""
    if not heads_winners(view, header) or not mostly(map(view.is_words, cells)):
        return False
    names = [to_text(cell) for cell in cells]
    if len(names) < 2 or any(view.hints("flags", name) for name in names):
        return False
    return mentions(view.vocabulary, "model_nouns", header) or mostly(is_choice(view.vocabulary, n) for n in names)


def data_of_winners(view: View, draft: Draft) -> Column | None:
    """The column that names other data in every row, if the table shows itself to be a list of winners."""
    label, size = draft.label, len(draft.lines)
    columns = draft.having("data", "response", "other")
    distinct = [each for each in columns if len(each.distinct) == size and not each.blanks]
    naming = [each for each in distinct if each.meaning.rank != FORCED and _holds_names(view, each)]
    if size < 2 or not naming:
        return None
    data = min(naming, key=lambda column: column.position)
    if heads_winners(view, label.header):
        is_of_data = _is_headed_as_data(data) or (data.position < label.position and not names_choices(data))
        return data if is_of_data else None
    if data.position > label.position:
        return None
    if _is_titled_so(view, draft, data):
        return data
    if size < _FEWEST_UNANNOUNCED or draft.has_our_headers:
        return None
    return data if data.role != "other" or _is_each_unlike(draft, data) else None


def _is_each_unlike(draft: Draft, data: Column) -> bool:
    """True if families stand beside names that are not those of models, and most scores lie far from the next."""
    vocabulary, score = data.vocabulary, draft.first(*SCORE_ROLES)
    if not score or kind_of_groups(vocabulary, data.texts) in ("choice", "vague"):
        return False
    if vocabulary.hints("comments", data.header):
        return False
    are_families = mostly(mentions(vocabulary, "families", label) for label in draft.label.texts[:SAMPLE])
    return are_families and mostly(map(lie_far_apart, pairwise(sorted(score.numbers[:SAMPLE]))))


def _holds_names(view: View, column: Column) -> bool:
    if _is_headed_as_data(column):
        return True
    return view.meaning(column.header).role != "model" and all(map(view.is_words, column.cells[:SAMPLE]))


def _is_headed_as_data(column: Column) -> bool:
    return column.role != "other" or mentions(column.vocabulary, "set_headers", column.header)


def _is_titled_so(view: View, draft: Draft, data: Column) -> bool:
    """True under a title such as `Selected curve for each class`."""
    ways = {"each", "per", data.header.casefold()}
    for row in range(draft.lines[0] - _TITLE_ROWS, draft.lines[0] - 1):
        title = view.text(row, data.position).casefold()
        if mentions(view.vocabulary, "winners", title) and ways.intersection(words_in(title).texts):
            return True
    return False

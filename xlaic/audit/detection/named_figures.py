"""Figures that stand outside any table, each by its own caption: `AIC | 1028.6`, `AIC` over 1028.6, `AIC: 1028.6`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xlaic.audit.detection.printouts import PROMPT
from xlaic.reading.cells import Cell, is_blank, to_text
from xlaic.reading.models.group_names import mentions
from xlaic.reading.models.loose_headers import is_vague, loose_score
from xlaic.reading.models.view import RANKING_ROLES, View, is_failure
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import NUMBER_ROLES, OTHER, Meaning

_REACH = 4  # columns from a caption to its figure
_LONG_RUN = 20  # numbers, one under another, that are records and no model's figures
TALLEST = 60  # rows that are read from a block's top, and on either side of its score
WIDEST = 60  # columns that are read on either side of a caption
_LONGEST_TEXT = 300  # characters; a longer text is prose
_STATEMENT = re.compile(
    r"(?<![^\s:=,;(])((?:[^\s:=,;(]+ ){0,6}?[^\s:=,;(]+) *[:=] *"  # a caption, whose words have one space between them
    r"([-−]?[0-9](?:[0-9.,]*[0-9])?(?:e[-+]?[0-9]+)?)"
    r"(?= *$|[,;)]|\s\s| \w+ ?[:=])"  # and no more of a formula, as in AIC = 2 k - 2 LL
)
# What R's summary of a fit says of its records. An argument may hold brackets, two deep.
_ARGUMENT = r"((?:[^,()\[\]]|[(\[](?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*[)\]])+)"
_IN_A_SUMMARY = {
    "response": re.compile(r"formula = (.+?) ~"),
    "data": re.compile(rf"(?:\bdata = |^Data: |\bsubset = |^ *Subset: ){_ARGUMENT}"),
    "method": re.compile(r"fit by (REML)"),
}
_NULL_DF = re.compile(r"Null deviance:.* on (\d+) ")

Place = tuple[int, int]  # a row and a column


class Figure(NamedTuple):
    place: Place  # of the caption
    caption: str
    meaning: Meaning
    value: Cell
    value_place: Place


def may_caption_score(view: View, text: str) -> bool:
    if len(text) > _LONGEST_TEXT:
        return False
    if ":" in text or "=" in text:
        return any(_meaning(view, caption).role in RANKING_ROLES for caption in (text, *dict(_STATEMENT.findall(text))))
    return not text[-2:].isdigit() and _meaning(view, text).role in RANKING_ROLES


def _meaning(view: View, caption: str) -> Meaning:
    """A caption may go on to give its formula, or the model's name: `AIC = 2k - 2LL`, `Gamma AIC`."""
    name = caption.partition("=")[0]
    meaning = view.meaning(name)
    if meaning is OTHER and (loose := loose_score(view, name)) and mentions(view.vocabulary, "families", loose[1]):
        return loose[0]
    is_doubtful = meaning.role in ("score", "delta", "weight") or (meaning.role == "BIC" and is_vague(view, name))
    return OTHER if is_doubtful else meaning


def figures_at(view: View, row: int, column: int) -> list[Figure]:
    """What this cell captions or states. A known caption with nothing beside it has a blank."""
    text, place = view.text(row, column), (row, column)
    if len(text) > _LONGEST_TEXT or not view.is_words(text) or PROMPT.match(text):
        return []
    stated = [Figure(place, name, _meaning(view, name), number, place) for name, number in _STATEMENT.findall(text)]
    if stated:
        return stated
    meaning = _meaning(view, text)
    value_place = (_row_below(view, row), column) if heads_one_row(view, row, column) else _beside(view, row, column)
    value = cell_at(view, *value_place)
    heads_numbers = value_place[0] == row and is_numeral(cell_at(view, row + 1, column))
    if not is_numeral(value) and (heads_numbers or meaning is OTHER):
        return []
    return [Figure(place, text, meaning, value, value_place)]


def cell_at(view: View, row: int, column: int) -> Cell:
    return view.rows[row][column] if 0 <= row < view.height and 0 <= column < view.width else None


def _beside(view: View, row: int, column: int) -> Place:
    """The next cell that holds anything, unless it belongs to a list of records or is another caption's figure."""
    for place in range(column + 1, min(column + 1 + _REACH, view.width)):
        cell = view.rows[row][place]
        if is_blank(cell) or to_text(cell) in ("=", ":"):
            continue
        is_near = place == column + 1 or (is_numeral(cell) or is_failure(cell, view.vocabulary))
        return (row, place) if is_near and not starts_long_run(view, row, place) else (row, column + 1)
    return row, column + 1


def starts_long_run(view: View, row: int, column: int) -> bool:
    cells = view.columns[column][row : row + _LONG_RUN]
    return len(cells) == _LONG_RUN and all(map(is_numeral, cells))


def run_of_captions(view: View, row: int, column: int) -> range:
    """The columns on either side of this one that hold words in this row, without a break."""
    before, after = max(column - WIDEST, -1), min(column + WIDEST, view.width)
    left = next((c for c in range(column, before, -1) if not view.is_words(view.rows[row][c])), before) + 1
    right = next((c for c in range(column, after) if not view.is_words(view.rows[row][c])), after)
    return range(left, right)


def heads_one_row(view: View, row: int, column: int) -> bool:
    """True if the cell is in a header that has a single row of figures under it."""
    if is_numeral(cell_at(view, row, column + 1)):
        return False
    below = _row_below(view, row)
    known = [c for c in run_of_captions(view, row, column) if view.meaning(view.text(row, c)).role in NUMBER_ROLES]
    return any(is_numeral(cell_at(view, below, c)) and not is_numeral(cell_at(view, below + 1, c)) for c in known)


def _row_below(view: View, row: int) -> int:
    """The next row, past a line of dashes."""
    is_drawn = any(view.text(row + 1, column).strip(":").startswith("---") for column in range(min(view.width, 2)))
    return row + 2 if is_drawn else row + 1


def has_outcome(view: View, figure: Figure) -> bool:
    """True for a number, and for what is written where a fit has failed."""
    value = figure.value
    has_failed = is_failure(value, view.vocabulary) or mentions(view.vocabulary, "failures", to_text(value))
    return is_numeral(value) or has_failed


def figures_of_r(view: View, places: Sequence[Place]) -> Iterator[Figure]:
    """What these lines of a summary say of the fit's basis. With an intercept, the null model's df is n - 1."""
    texts = {place: view.text(*place) for place in places}
    has_intercept = any(text.startswith("(Intercept)") for text in texts.values())
    for role, wording in _IN_A_SUMMARY.items():
        parts = [(place, part) for place, text in _unwrapped(texts).items() for part in wording.findall(text)]
        if parts:
            place = parts[0][0]
            yield Figure(place, role, Meaning(role), ", ".join(dict.fromkeys(part for _, part in parts)), place)
    for place, text in texts.items():
        if has_intercept and (found := _NULL_DF.match(text)):
            yield Figure(place, "n", Meaning("n"), float(found[1]) + 1, place)


def _unwrapped(texts: dict[Place, str]) -> dict[Place, str]:
    """The lines, with a call that runs over several of them joined on its first."""
    joined: dict[Place, str] = {}
    for place, text in texts.items():
        last = next(reversed(joined), None)
        if last and "formula = " in joined[last] and joined[last].count("(") > joined[last].count(")"):
            joined[last] += f" {text}"
        else:
            joined[place] = text
    return joined

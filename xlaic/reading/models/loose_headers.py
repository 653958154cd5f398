"""Headers that name a score in more words than the rules list: `AIC north`, or `AICc` with a footnote's letter."""

from xlaic.reading.cells import Cell, fold
from xlaic.reading.models.view import View
from xlaic.reading.vocabulary import Meaning
from xlaic.reading.words import words_of
from xlaic.statistics import CRITERIA

LOOSE = 2000  # the rank of such a header, behind every listed one
_LONGEST = 40  # characters; anything longer is a title or a note
_MOST_WORDS = 4  # more make a title, such as "AIC for the motor book"
_FOOTNOTE_MARKS = "abcdef123456"

Loose = tuple[Meaning, str]  # and the part of the header that is left over


def may_name_score(view: View, cell: Cell) -> bool:
    if not isinstance(cell, str):
        return False
    if cell[-2:].isdigit() and "ic" not in cell.lower() and not view.overrides:
        return False  # numbers and IDs, which are most of a large sheet
    return view.names_score(cell) or loose_score(view, cell) is not None


def is_vague(view: View, header: str) -> bool:
    """True for a header such as `Score` or `(sic)`, which may have nothing to do with models."""
    return any(view.hints("vague_scores", part) for part in (header, header.partition("(")[2]))


def is_about_scores(view: View, text: str) -> bool:
    """True if a word shows that the header only mentions a score, as in `Rank (AIC)` and `lowest AIC`."""
    words = [word for word in words_of(text) if not view.hints("null_models", word)]
    return any(view.hints("not_scores", word) or view.hints("changes_meaning", word) for word in words)


def loose_score(view: View, text: str) -> Loose | None:
    """A criterion, or its delta or weight, with a mark or a few words before or after it."""
    if len(text) > _LONGEST or "ic" not in text.lower() or ":" in text or "=" in text:
        return None
    words = words_of(text)
    choices = [_footnoted(view, text)]
    if len(words) <= _MOST_WORDS:
        for size in range(len(words) - 1, 0, -1):
            choices += [_split(view, words[:size], words[size:]), _split(view, words[-size:], words[:-size])]
    for meaning, rest in filter(None, choices):
        if meaning.role in CRITERIA or meaning.criterion:
            return meaning, rest
    return None


def _split(view: View, name: list[str], rest: list[str]) -> Loose | None:
    header, extra = " ".join(name), " ".join(rest)
    meaning = view.vocabulary.exact(header)
    if not meaning or is_vague(view, header) or is_about_scores(view, extra):
        return None
    return meaning._replace(rank=LOOSE), extra


def _footnoted(view: View, text: str) -> Loose | None:
    """The meaning of a header without its last character, if that may be a footnote's mark."""
    name, mark = text[:-1], fold(text[-1:])
    meaning = view.vocabulary.exact(name) if mark and mark in _FOOTNOTE_MARKS else None
    if not meaning or is_vague(view, name):
        return None
    return meaning._replace(rank=LOOSE), mark

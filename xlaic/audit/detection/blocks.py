"""A block of captioned figures for each model: one to a sheet, or several under or beside each other.

Each block has one score. Its title is the nearest text above that tells it from the other blocks, and it reaches down
to the next block's title.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from xlaic.audit.detection.named_figures import TALLEST, Figure, Place, cell_at, figures_at, figures_of_r
from xlaic.audit.detection.printouts import PROMPT
from xlaic.audit.detection.sites import Site
from xlaic.reading.addresses import Area, enclosing
from xlaic.reading.cells import is_blank, to_text, without_emphasis
from xlaic.reading.models.group_names import mentions, words_in
from xlaic.reading.models.view import RANKING_ROLES, View
from xlaic.reading.numerals import is_numeral

_LONGEST_TITLE = 100  # characters
_DECIMAL = re.compile(r"[0-9]\.[0-9]{2}")
_COMMAND = re.compile(r"(?:summary|print)\((.+)\)")
_NAMED = re.compile(r"([^:=]+?) *[:=] *(.+)")


class Title(NamedTuple):
    text: str
    place: Place


class Block(NamedTuple):
    view: View
    score: Figure
    title: Title | None
    figures: list[Figure]

    @property
    def area(self) -> Area:
        known = [self.score, *(figure for figure in self.figures if figure.meaning.role != "other")]
        return enclosing(Area(*each.place, *each.value_place) for each in known)


def read_blocks(sites: Sequence[Site]) -> list[Block]:
    """The blocks at sites that are to be compared with each other."""
    choices = [list(_titles(site)) for site in sites]
    counts = Counter(text for titles in choices for text in {title.text for title in titles})
    shared = {text for text, count in counts.items() if count == len(sites)}
    titles = [_best_title(site, own, shared) for site, own in zip(sites, choices, strict=True)]
    tops = [_top(site, title) for site, title in zip(sites, titles, strict=True)]
    blocks = []
    for place, site in enumerate(sites):
        is_last = site.rows.stop == site.view.height or place + 1 == len(sites)  # of those under each other
        rows = range(tops[place], site.rows.stop if is_last else tops[place + 1])
        blocks.append(Block(site.view, site.score, titles[place], _figures(site, rows)))
    return blocks


def _texts(site: Site, rows: range) -> list[Place]:
    """The free cells with words, in those of the rows that are near the first or near the score."""
    view, at = site.view, site.score.place[0]
    near = sorted({*rows[:TALLEST], *(row for row in range(at - TALLEST, at + TALLEST) if row in rows)})
    free = filter(site.free.__contains__, near)
    return [(row, column) for row in free for column in site.columns if view.is_words(site.free[row][column])]


def _figures(site: Site, rows: range) -> list[Figure]:
    places = _texts(site, rows)
    return [*figures_of_r(site.view, places), *(each for place in places for each in figures_at(site.view, *place))]


def _titles(site: Site) -> Iterator[Title]:
    """Every text above the score, or beside it, that may name the model."""
    view = site.view
    for place in _texts(site, range(site.rows.start, site.score.place[0] + 1)):
        text, figures = view.text(*place), figures_at(view, *place)
        if figures and figures[0].meaning.role == "model":
            if not is_blank(figures[0].value):
                yield Title(without_emphasis(to_text(figures[0].value)), figures[0].value_place)
        elif any(figure.meaning.role in RANKING_ROLES for figure in figures):
            if name := _name_beside_score(view, text, figures[0]):
                yield Title(name, place)
        elif not figures and _may_be_title(view, text, place):
            yield Title(_without_frame(view, text), place)


def _name_beside_score(view: View, text: str, figure: Figure) -> str:
    """What is left of `Gamma: AIC = 1028.6`, or of `AIC (gamma)`."""
    if figure.place == figure.value_place and not text.startswith(figure.caption):
        return text.partition(figure.caption)[0].strip(" :,;(-") if len(text) < _LONGEST_TITLE else ""
    words = [word for word in words_in(figure.caption).texts if not view.names_score(word)]
    names_family = figure.meaning.role != "loglik" and "=" not in figure.caption
    return " ".join(words) if names_family and mentions(view.vocabulary, "families", " ".join(words)) else ""


def _may_be_title(view: View, text: str, place: Place) -> bool:
    """False for a header, a caption with words beside it and those words, and a line with an estimate in it."""
    if PROMPT.match(text):
        return text.startswith(". ") or "(" in text
    if len(text) > _LONGEST_TITLE or _DECIMAL.search(text) or not any(map(str.isalnum, text)):
        return False
    if mentions(view.vocabulary, "families", text):
        return True
    row, column = place
    before, after = cell_at(view, row, column - 1), to_text(cell_at(view, row, column + 1))
    stands_alone = not view.is_words(before) and (not after or view.meaning(after).role != "other")
    return stands_alone and not is_numeral(cell_at(view, row + 1, column))


def _without_frame(view: View, text: str) -> str:
    """The name in `> summary(m1)`, `Model: Gamma` or `## Gamma`."""
    text = without_emphasis(text.strip("#=-> :"))
    if command := _COMMAND.fullmatch(text):
        return command[1]
    named = _NAMED.fullmatch(text)
    return named[2] if named and view.meaning(named[1]).role == "model" else text


def _best_title(site: Site, titles: Sequence[Title], shared: Collection[str]) -> Title | None:
    view = site.view

    def merit(title: Title) -> tuple[bool, ...]:
        row, column = title.place
        is_announced = PROMPT.match(view.text(row, column)) or any(
            view.meaning(view.text(*place)).role == "model" for place in ((row, max(column - 1, 0)), (row - 1, column))
        )
        is_over_block = site.left - 1 <= column <= site.score.value_place[1]
        return bool(is_announced), is_over_block, mentions(view.vocabulary, "families", title.text)

    nearest_first = [title for title in reversed(titles) if title.text not in shared]
    if not nearest_first:
        return None
    best = max(nearest_first, key=merit)
    return next(title for title in titles if title.text == best.text)  # a long list repeats it on every row


def _top(site: Site, title: Title | None) -> int:
    """The title's row, or the first of the rows that lie on it, after an empty one."""
    if title is None or site.rows.start == 0:
        return site.rows.start
    row, columns = title.place[0], slice(site.left, site.score.value_place[1] + 1)
    empty = (r for r in range(row - 1, site.rows.start - 1, -1) if all(map(is_blank, site.view.rows[r][columns])))
    return min(next(empty, row - 1) + 1, site.score.place[0])

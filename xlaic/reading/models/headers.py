"""Reading a header of one or two rows into a heading for each column."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from xlaic.reading.addresses import column_letters
from xlaic.reading.column import SAMPLE
from xlaic.reading.models.loose_headers import LOOSE, is_about_scores, loose_score
from xlaic.reading.models.view import View
from xlaic.reading.numerals import YEARS, is_numeral, to_number
from xlaic.reading.vocabulary import FORCED, OTHER, Meaning, header_key
from xlaic.statistics import CRITERIA

_PERCENT = re.compile(r"(?<![\d ]) *%|^%")  # but not the 80% of "AIC (80% sample)"


class Heading(NamedTuple):
    position: int
    text: str
    meaning: Meaning
    qualifier: str = ""  # what may set it apart from a like heading beside it: "North" over "AIC"

    @property
    def role(self) -> str:
        return self.meaning.role


class Header(NamedTuple):
    top: int
    bottom: int
    headings: list[Heading]
    name: str = ""  # of this block of columns, where several share one column of labels

    @property
    def left(self) -> int:
        return self.headings[0].position

    @property
    def right(self) -> int:
        return self.headings[-1].position

    def having(self, *roles: str) -> list[Heading]:
        found = [heading for heading in self.headings if heading.meaning.role in roles]
        return sorted(found, key=lambda heading: heading.meaning.rank)


def sample_rows(view: View, header: Header, score: Heading) -> slice:
    """The first rows under a header, down to the next header."""
    start = header.bottom + 1
    stop = min(start + SAMPLE, view.height)
    breaks = view.breaks(score.position, start)
    end = next(row for row in breaks if row >= stop or view.names_score(view.rows[row][score.position]))
    return slice(start, min(stop, end))


def header_at(view: View, row: int, free: Sequence[int]) -> Header:
    """The header, across the free columns, of which `row` names a score."""
    bottom = row + 1 if _has_subheader(view, row, free) else row
    if bottom > row:
        headings = _joined(view, row, bottom, free)
    elif _may_be_upper_row(view, row - 1, free):
        headings = _joined(view, row - 1, row, free)
    else:
        headings = [_heading(view, column, "", _cell_text(view, row, column), False, False) for column in free]
    return Header(row, bottom, list(map(_as_percentage, _with_loose(view, _with_exports(view, headings)))))


def _as_percentage(heading: Heading) -> Heading:
    """A score has no unit, so `AIC %` heads weights, if anything."""
    if heading.role in CRITERIA and heading.meaning.rank != FORCED and _PERCENT.search(heading.text):
        return heading._replace(meaning=Meaning("weight", LOOSE, heading.role))
    return heading


def _cell_text(view: View, row: int, column: int) -> str:
    """A cell's text, or that at the top of the merged area down whose left side it lies."""
    text = view.text(row, column)
    merge = None if text else view.merge_at(row, column)
    return view.text(merge.top, column) if merge and merge.left == column else text


def _has_subheader(view: View, row: int, free: Sequence[int]) -> bool:
    """Whether the next row is words under a score, and no model whose fit failed."""
    scores = [column for column in free if view.names_score(view.rows[row][column])]
    if row + 1 >= view.height or not any(view.is_words(view.rows[row + 1][column]) for column in scores):
        return False
    if any(is_numeral(view.rows[row + 1][column]) for column in free):
        return False
    first = next(column for column in free if view.text(row + 1, column))
    text = view.text(row + 1, first)
    has_no_label = first >= scores[0] or any(view.text(row, column) for column in free if column < first)
    names_labels = view.meaning(text).role in ("model", "set", "data") or view.hints("set_headers", text)
    return has_no_label or (names_labels and not view.text(row, first))


def _may_be_upper_row(view: View, row: int, free: Sequence[int]) -> bool:
    numbers = (view.rows[row][c] for c in free if is_numeral(view.rows[row][c]) and not view.merge_at(row, c))
    return row >= 0 and all(to_number(cell) in YEARS for cell in numbers)


def _joined(view: View, upper: int, lower: int, free: Sequence[int]) -> list[Heading]:
    """Each column's two header cells as one heading."""
    above = [view.text(upper, column) for column in free]
    is_header = sum(map(bool, above)) > 1 or any(map(view.names_score, above))  # else it is a title
    names_scores = not any(view.meaning(view.text(lower, column)).role in CRITERIA for column in free)
    headings, over = [], ""
    for column, own in zip(free, above, strict=True):
        text, merge = view.text(lower, column), view.merge_at(upper, column)
        if merge:
            own = view.text(merge.top, merge.left)
        if text:
            over = own or over  # a header over several columns often stands in the first alone
        else:
            from_above = own if is_header and not merge else ""
            text, over = _cell_text(view, lower, column) or from_above, ""
        headings.append(_heading(view, column, over, text, bool(own) or is_header, names_scores))
    return headings


def _heading(view: View, column: int, over: str, text: str, may_join: bool, over_names_score: bool) -> Heading:
    meaning, both = view.meaning(text), f"{over} {text}"
    if meaning.rank == FORCED:
        return Heading(column, text, meaning, over)
    if over and may_join:
        if text.startswith("(") and meaning is OTHER and view.meaning(over) is not OTHER:  # "AIC" over "(ML)"
            return Heading(column, both, view.meaning(both), text.strip("()"))
        if whole := view.vocabulary.exact(both):  # "Delta" over "AIC"
            return Heading(column, both, whole)
        if over_names_score and meaning is OTHER and view.names_score(over) and not is_about_scores(view, text):
            return Heading(column, both, view.meaning(over)._replace(rank=LOOSE), text)  # "AIC" over "North"
    outside, _, inside = text.partition("(")
    if meaning.role in CRITERIA and view.vocabulary.exact(outside) is None and is_about_scores(view, outside):
        meaning = OTHER
    return Heading(column, text, meaning, over or inside.rstrip(") "))


def _with_exports(view: View, headings: list[Heading]) -> list[Heading]:
    """The headings with the meanings that a known program gives its headers, and then those that the user gives."""
    keys = [header_key(heading.text) for heading in headings]
    exported = view.vocabulary.roles_in_export(frozenset(keys))
    if not exported and not view.overrides:
        return headings
    by_letter = {name: meaning for name, meaning in view.overrides.items() if name not in keys}
    read = []
    for heading, name in zip(headings, keys, strict=True):
        given = view.overrides.get(name) or by_letter.get(column_letters(view.left + heading.position).lower())
        read.append(heading._replace(meaning=given or exported.get(name, heading.meaning)))
    return read


def _with_loose(view: View, headings: list[Heading]) -> list[Heading]:
    """The headings with loose spellings read too, unless a listed one names a score, as `AIC` beside `AIC old`."""
    if any(heading.role in CRITERIA and heading.meaning.rank < LOOSE for heading in headings):
        return headings
    found = {each: loose for each in headings if each.meaning is OTHER and (loose := loose_score(view, each.text))}
    read = {heading: heading._replace(meaning=meaning, qualifier=rest) for heading, (meaning, rest) in found.items()}
    return [read.get(heading, heading) for heading in headings]

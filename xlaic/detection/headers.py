"""Reading a header of one or two rows into a heading for each column."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from xlaic.detection.spellings import LOOSE, footnoted, is_about_scores, loose_score
from xlaic.detection.view import SAMPLE, View
from xlaic.statistics import CRITERIA
from xlaic.table.candidates import overridden
from xlaic.table.cells import Cell
from xlaic.table.numerals import is_numeral, to_number
from xlaic.table.vocabulary import FORCED, OTHER, Meaning

_YEARS = range(1900, 2200)
_MOST_KNOWN = 64
_KNOWN: dict[Hashable, list["Heading"]] = {}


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
        return sorted(found, key=lambda heading: heading.meaning.rank) if found[1:] else found


def sample_rows(view: View, header: Header, key: Heading) -> slice:
    """The first rows under a header, down to the next header."""
    start = header.bottom + 1
    stop = min(start + SAMPLE, view.height)
    pauses = view.breaks(key.position, start)
    return slice(start, min(stop, next(r for r in pauses if r >= stop or view.is_key(view.rows[r][key.position]))))


def header_at(view: View, row: int, free: Sequence[int]) -> Header:
    """The header, across the free columns, of which `row` names a score."""
    bottom = row + _has_subheader(view, row, free)
    upper = bottom - 1 if bottom > row or _may_be_upper_row(view, row - 1, free) else -1
    if view.merges or view.overrides:
        return Header(row, bottom, _headings(view, upper, bottom, free, bottom > row))
    # Stacked tables, and the files of one folder, have the same header again and again.
    cells = tuple(view.rows[upper]) if upper >= 0 else (), tuple(view.rows[bottom])
    known = view.vocabulary, cells, tuple(free), bottom > row
    if known not in _KNOWN:
        if len(_KNOWN) >= _MOST_KNOWN:
            _KNOWN.clear()
        _KNOWN[known] = _headings(view, upper, bottom, free, bottom > row)
    return Header(row, bottom, _KNOWN[known])


def _headings(view: View, upper: int, lower: int, free: Sequence[int], has_subheader: bool) -> list[Heading]:
    headings = _joined(view, upper, lower, free)
    if has_subheader:
        headings = [_over_its_unit(view, upper, heading) for heading in headings]
    return _with_loose(view, _with_exports(view, headings))


def _over_its_unit(view: View, row: int, heading: Heading) -> Heading:
    """`n` over `claims` is n, but `Parameters` over `shape` and `scale` is not k."""
    own, beside = view.text(row, heading.position), heading.position + 1
    spans = beside < view.width and not view.text(row, beside) and bool(view.text(row + 1, beside))
    if heading.meaning is OTHER and not spans and not view.is_key(own) and view.meaning(own) is not OTHER:
        return Heading(heading.position, own, view.meaning(own))
    return heading


def _has_subheader(view: View, row: int, free: Sequence[int]) -> bool:
    """Whether the next row is words under a score, and no model whose fit failed."""
    if row + 1 >= view.height or any(is_numeral(view.rows[row + 1][column]) for column in free):
        return False
    filled = [column for column in free if view.text(row + 1, column)]
    keys = [column for column in free if view.is_key(view.rows[row][column])]
    if not any(view.is_words(view.rows[row + 1][column]) for column in keys):
        return False
    first, text = filled[0], view.text(row + 1, filled[0])
    has_no_label = first >= keys[0] or any(view.text(row, column) for column in free if column < first)
    names_labels = view.meaning(text).role in ("model", "set", "data") or view.hints("set_headers", text)
    return has_no_label or (names_labels and not view.text(row, first))


def _may_be_upper_row(view: View, row: int, free: Sequence[int]) -> bool:
    def is_figure(cell: Cell) -> bool:
        return is_numeral(cell) and to_number(cell) not in _YEARS

    return row >= 0 and not any(is_figure(view.rows[row][c]) and not view.merge_at(row, c) for c in free)


def _joined(view: View, upper: int, lower: int, free: Sequence[int]) -> list[Heading]:
    """Each column's two header cells as one heading."""
    above = [view.text(upper, column) for column in free]
    is_header = sum(map(bool, above)) > 1 or any(map(view.is_key, above))  # else it is a title
    names_scores = not any(view.meaning(view.text(lower, column)).role in CRITERIA for column in free)
    headings, over = [], ""
    for column, own in zip(free, above, strict=True):
        text, merge, tall = view.text(lower, column), view.merge_at(upper, column), view.merge_at(lower, column)
        own = view.text(merge.top, merge.left) if merge else own
        if text:
            over = own or over  # a header over several columns often stands in the first alone
        elif tall and tall.left == column:
            text, over = view.text(tall.top, column), ""
        else:
            text, over = own if is_header and not merge else "", ""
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
        if over_names_score and meaning is OTHER and view.is_key(over) and not is_about_scores(view, text):
            return Heading(column, both, view.meaning(over)._replace(rank=LOOSE), text)  # "AIC" over "North"
    outside, _, inside = text.partition("(")
    if meaning.role in CRITERIA and view.vocabulary.exact(outside) is None and is_about_scores(view, outside):
        meaning = OTHER
    return Heading(column, text, meaning, over or inside.rstrip(") "))


def _with_exports(view: View, headings: list[Heading]) -> list[Heading]:
    """With the meanings that a known program gives its headers, and then those that the user gives."""
    texts, positions = [h.text for h in headings], [h.position for h in headings]
    meanings = [
        exported if heading.meaning == view.vocabulary.meaning(heading.text) else heading.meaning
        for heading, exported in zip(headings, view.vocabulary.meanings(texts), strict=True)
    ]
    meanings = overridden(meanings, texts, positions, view.overrides)
    return [heading._replace(meaning=meaning) for heading, meaning in zip(headings, meanings, strict=True)]


def _with_loose(view: View, headings: list[Heading]) -> list[Heading]:
    """Loose spellings count only where the listed ones give no score: `AIC` and `AIC of last year` are not equals."""
    if any(heading.role in CRITERIA and heading.meaning.rank < LOOSE for heading in headings):
        return headings
    unknown = [heading for heading in headings if heading.meaning is OTHER]
    marked = {heading: loose for heading in unknown if (loose := footnoted(view, heading.text))}
    # One header such as `Ka` may be a word of its own; several marks are a run of footnotes.
    found = marked if len({mark for _, mark in marked.values()}) > 1 else {}
    found |= {heading: loose for heading in unknown if (loose := loose_score(view, heading.text))}
    return [h._replace(meaning=found[h][0], qualifier=found[h][1]) if h in found else h for h in headings]

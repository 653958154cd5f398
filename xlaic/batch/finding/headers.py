"""From a row that names a score to the headings of the tables that start there."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from xlaic.batch.finding.view import KEY_ROLES, View
from xlaic.statistics import CRITERIA
from xlaic.table.candidates import overridden
from xlaic.table.cells import Cell, is_blank
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import NUMBER_ROLES, OTHER, RESULT_ROLES, Meaning

LOOK_AHEAD = 12  # rows below a header that show what its columns hold


class Heading(NamedTuple):
    position: int
    text: str
    meaning: Meaning
    qualifier: str = ""  # what sets it apart from a like header beside it: "North" over "AIC"


class Header(NamedTuple):
    top: int
    bottom: int
    headings: list[Heading]
    name: str = ""  # of this block of columns, where several share one column of labels

    def having(self, *roles: str) -> list[Heading]:
        return sorted((h for h in self.headings if h.meaning.role in roles), key=lambda h: h.meaning.rank)


def loose_criterion(view: View, cell: Cell) -> tuple[Meaning, str] | None:
    """A criterion with a word or two more, such as `AIC north`: its meaning, and those words."""
    if not isinstance(cell, str) or len(cell) > 40 or "ic" not in cell.lower() or ":" in cell or "=" in cell:
        return None
    words = re.findall(r"[^\W_]+", cell)
    if not 2 <= len(words) <= 4 or any(view.vocabulary.hints("not_scores", word) for word in words):
        return None
    for word, rest in ((words[0], words[1:]), (words[-1], words[:-1])):
        meaning = view.vocabulary.meaning(word)
        if (meaning.role in CRITERIA or meaning.criterion) and not view.vocabulary.hints("vague_scores", word):
            return meaning._replace(rank=2000), " ".join(rest)
    return None


def headers_at(view: View, row: int, free: Sequence[int]) -> list[list[Header]]:
    """The tables whose header starts in this row. Each is a list of blocks that share their labels."""
    tables = []
    bottom = row + _has_subheader(view, row, free)
    upper = row if bottom > row else row - 1
    if upper < row and (upper < 0 or any(is_numeral(view.rows[upper][column]) for column in free)):
        upper = -1
    for run in _runs(view, _headings(view, upper, bottom, free), bottom):
        for table in _side_by_side(run):
            top = (
                upper
                if any(heading.qualifier or heading.text != view.text(bottom, heading.position) for heading in table)
                else row
            )
            blocks = [Header(max(min(top, row), 0), bottom, *block) for block in _blocks(table)]
            if blocks := [block for block in blocks if block.having(*KEY_ROLES)]:
                tables.append(blocks)
    return tables


def _has_subheader(view: View, row: int, free: Sequence[int]) -> bool:
    if row + 1 >= view.height:
        return False
    below = view.rows[row + 1]
    filled = [column for column in free if not is_blank(below[column])]
    keys = [column for column in free if view.is_key(view.rows[row][column])]
    if (
        not filled
        or not keys
        or any(not isinstance(below[column], str) or is_numeral(below[column]) for column in filled)
    ):
        return False
    if not any(
        column in filled and not view.vocabulary.hints("missing", view.text(row + 1, column)) for column in keys
    ):
        return False
    first = view.meaning(view.text(row + 1, filled[0])).role
    return filled[0] >= keys[0] or (first in ("model", "set", "data") and not view.text(row, filled[0]))


def _headings(view: View, upper: int, lower: int, free: Sequence[int]) -> list[Heading]:
    headings, over = [], ""
    spans = sum(bool(view.text(upper, column)) for column in free) > 1 or any(
        view.is_key(view.text(upper, column)) for column in free
    )
    for column in free:
        text, merge = view.text(lower, column), view.merge_at(upper, column)
        own = view.text(merge.top, merge.left) if merge else view.text(upper, column)
        over = own or (over if text else "")  # a header over several columns often stands in the first alone
        if not text and (tall := view.merge_at(lower, column)) and tall.left == column:
            text, own, over = view.text(tall.top, column), "", ""
        elif not text and spans and not merge:
            text, own, over = own, "", ""
        headings.append(_heading(view, column, over if text else "", text, bool(own) or spans))
    positions, texts, meanings, _ = zip(*headings, strict=True)
    exports = view.vocabulary.meanings(texts)
    settled = [
        new if old == view.vocabulary.meaning(text) else old
        for text, old, new in zip(texts, meanings, exports, strict=True)
    ]
    settled = overridden(settled, texts, positions, view.overrides)
    headings = [heading._replace(meaning=meaning) for heading, meaning in zip(headings, settled, strict=True)]
    if not any(heading.meaning.role in CRITERIA and heading.meaning.rank < 2000 for heading in headings):
        for place, heading in enumerate(headings):
            if heading.meaning is OTHER and (loose := loose_criterion(view, heading.text)):
                headings[place] = heading._replace(meaning=loose[0], qualifier=loose[1])
    return headings


def _heading(view: View, column: int, over: str, text: str, joins: bool) -> Heading:
    meaning, both = view.meaning(text), f"{over} {text}"
    if over and joins and meaning.rank >= 0:
        if whole := view.vocabulary.exact(both):
            return Heading(column, both, whole)
        if meaning is OTHER and view.is_key(over) and not view.vocabulary.hints("not_scores", text):
            return Heading(column, both, view.meaning(over)._replace(rank=2000), text)
    return Heading(column, text, meaning, over or text.partition("(")[2].rstrip(") "))


def _runs(view: View, headings: list[Heading], bottom: int) -> Iterator[list[Heading]]:
    """Columns that belong together. An empty column parts two tables, unless the second has no labels of its own."""

    def sample(heading: Heading) -> list[Cell]:
        return [cell for cell in view.columns[heading.position][bottom + 1 : bottom + LOOK_AHEAD] if not is_blank(cell)]

    current: list[Heading] = []
    # Neighbours have the same difference between their column and their place in the list.
    used = enumerate(heading for heading in headings if heading.text or sample(heading))
    for _, pairs in groupby(used, key=lambda pair: pair[1].position - pair[0]):
        run = [heading for _, heading in pairs]
        first = run[0].meaning.role
        has_labels = first in ("model", "set") or (first == "other" and not any(map(is_numeral, sample(run[0]))))
        has_labels = has_labels or any(heading.meaning.role == "model" for heading in run)
        if has_labels or all(heading.meaning.role == "other" for heading in run):
            yield current
            current = []
        current += run
    yield current


def _side_by_side(run: list[Heading]) -> Iterator[list[Heading]]:
    """A second column of labels after the scores, with scores of its own after it, starts a new table."""
    start = 0
    for place, heading in enumerate(run):
        if heading.meaning.role == "model":
            before, after = ({h.meaning.role for h in part} & KEY_ROLES for part in (run[start:place], run[place:]))
            if before and after and any(h.meaning == heading.meaning for h in run[start:place]):
                yield run[start:place]
                start = place
    yield run[start:]


def _blocks(table: list[Heading]) -> Iterator[tuple[list[Heading], str]]:
    """Where a score comes again, a new block of columns starts. What stands before the first block is shared."""

    def kind(heading: Heading) -> tuple[str, int, str | None]:
        return heading.meaning[:3]

    kinds = [kind(heading) for heading in table]
    scored = any(role in CRITERIA for role, _, _ in kinds)
    again = {k for k in kinds if kinds.count(k) > 1 and k[0] in NUMBER_ROLES and not (scored and k[0] in RESULT_ROLES)}
    starts = [place for place, k in enumerate(kinds) if k in again]
    starts = [place for place in starts if kinds[place] == kinds[starts[0]]]
    names = [table[start].qualifier for start in starts]
    if not any(k[0] in KEY_ROLES for k in again) or not any(names):
        yield table, ""  # two columns of one name and nothing to tell them apart are a fault
        return
    for start, stop, name in zip(starts, [*starts[1:], len(table)], names, strict=True):
        yield [*table[: starts[0]], *table[start:stop]], name or table[start].text

"""Going down a sheet, and then across it, in search of headers. No cell of a table already found is looked at again."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain

from xlaic.detection.across import has_sets_in_rows, models_across
from xlaic.detection.assembly import assemble
from xlaic.detection.blocks import tables_in
from xlaic.detection.draft import Found
from xlaic.detection.headers import header_at
from xlaic.detection.spellings import names_a_score
from xlaic.detection.view import KEY_ROLES, LOOK_AHEAD, View
from xlaic.table.addresses import Area, column_letters
from xlaic.table.cells import Cell

Keys = dict[int, list[int]]  # the columns in which each row names a score


def search(view: View) -> list[Found]:
    taken, found = _Taken([]), list[Found]()
    turned_keys: Keys = {}
    row = 0
    while row < view.height:
        free = taken.free(row, view.width)
        keys = _keys(view, row, free)
        found += _tables_at(view, row, keys, taken) if keys else ()
        for column in _among(keys, taken.free(row, view.width)) if keys else ():
            turned_keys.setdefault(column, []).append(row)
        row = row + 1 if free or not taken.current else min(area.bottom for area in taken.current) + 1
    if not turned_keys:
        return found
    turned = view.turned()
    taken = _Taken([turned.on_sheet(each.area) for each in found])
    for row, keys in sorted(turned_keys.items()):
        found += _tables_at(turned, row, keys, taken)
    return found


class _Taken:
    """The areas of the tables found so far, for a search that only moves down."""

    def __init__(self, areas: list[Area]) -> None:
        self.ahead = sorted(areas, reverse=True)
        self.current: list[Area] = []

    def free(self, row: int, width: int) -> list[range]:
        while self.ahead and self.ahead[-1].top <= row:
            self.current.append(self.ahead.pop())
        self.current = sorted((area for area in self.current if area.bottom >= row), key=lambda area: area.left)
        spans, start = [], 0
        for area in self.current:
            spans.append(range(start, area.left))
            start = max(start, area.right + 1)
        return [span for span in (*spans, range(start, width)) if span]

    def next_top(self, left: int, right: int, default: int) -> int:
        return next((area.top for area in reversed(self.ahead) if area.left <= right and left <= area.right), default)


def _among(columns: list[int], spans: list[range]) -> list[int]:
    starts = [span.start for span in spans]
    return [column for column in columns if spans and column in spans[bisect_right(starts, column) - 1]]


def _keys(view: View, row: int, free: list[range]) -> list[int]:
    cells = view.rows[row]
    distinct: set[Cell] = set()
    for span in free:
        distinct.update(cells[span.start : span.stop])
    named: set[Cell] = {cell for cell in distinct if type(cell) is str and names_a_score(view, cell)}
    if view.overrides:
        named.update(cells[column] for span in free for column in span if _is_named_by_letter(view, row, column))
    return [column for span in free for column in span if cells[column] in named] if named else []


def _is_named_by_letter(view: View, row: int, column: int) -> bool:
    meaning = view.overrides.get(column_letters(column).lower())
    return meaning is not None and meaning.role in KEY_ROLES and view.is_words(view.rows[row][column])


def _tables_at(view: View, row: int, keys: list[int], taken: _Taken) -> Iterator[Found]:
    spans = taken.free(row, view.width)
    if not any(_may_head_scores(view, row, column) for column in _among(keys, spans)):
        return
    free = list(chain(*spans))
    for blocks in tables_in(view, header_at(view, row, free)):
        stop = taken.next_top(blocks[0].left, max(block.right for block in blocks), view.height)
        if has_sets_in_rows(view, blocks):
            tables = list(models_across(view, blocks, stop))
            taken.current += [view.on_sheet(each.area) for each in tables[-1:]]
        else:
            tables = [each for block in blocks if (each := assemble(view, block, stop))]
            taken.current += [view.on_sheet(each.area) for each in tables]
        yield from tables


def _may_head_scores(view: View, row: int, column: int) -> bool:
    """An entry in a column of words, such as `criterion`, is no header, unless a column of models starts beside it."""
    if not all(map(view.is_words, view.columns[column][row + 1 : row + 1 + LOOK_AHEAD])):
        return True
    nearby = view.rows[row][max(column - LOOK_AHEAD, 0) : column]
    return row + 1 < view.height and any(type(cell) is str and view.meaning(cell).role == "model" for cell in nearby)

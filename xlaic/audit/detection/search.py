"""Going down a sheet, and then across it, in search of headers. No cell of a table already found is looked at again."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from xlaic.audit.detection.comparisons import Found, comparison_under
from xlaic.audit.detection.sets_in_rows import has_sets_in_rows, table_for_each_row
from xlaic.audit.detection.side_by_side import tables_in
from xlaic.reading.addresses import Area
from xlaic.reading.cells import Cell
from xlaic.reading.models.criterion_lines import states_criterion
from xlaic.reading.models.headers import Header, header_at
from xlaic.reading.models.loose_headers import may_name_score
from xlaic.reading.models.view import LOOK_AHEAD, RANKING_ROLES, View
from xlaic.reading.models.workings import end_before_records
from xlaic.reading.vocabulary import header_key


def search(view: View, barriers: Sequence[Area] = ()) -> list[Found]:
    """The view's tables. None reaches into a barrier."""
    taken, found = _Taken(list(barriers)), list[Found]()
    unused: dict[int, list[int]] = {}  # the rows in which each column names a score that heads no table
    row = 0
    while row < view.height:
        if not (free := taken.free(row, view.width)):
            row = min((area.bottom for area in taken.current), default=row) + 1
            continue
        if scores := _score_columns(view, row, free):
            found += _tables_at(view, row, scores, taken)
            for column in set(scores).intersection(taken.free(row, view.width)):
                unused.setdefault(column, []).append(row)
        row += 1
    if not unused:
        return found
    turned = view.turned()
    taken = _Taken([turned.on_sheet(each.area) for each in found])
    for row, scores in sorted(unused.items()):
        found += _tables_at(turned, row, scores, taken)
    return found


class _Taken:
    """The areas of the tables found so far, for a search that only moves down."""

    def __init__(self, areas: list[Area]) -> None:
        self.ahead = sorted(areas, reverse=True)
        self.current: list[Area] = []

    def free(self, row: int, width: int) -> list[int]:
        """The columns of this row that belong to no table."""
        while self.ahead and self.ahead[-1].top <= row:
            self.current.append(self.ahead.pop())
        self.current = sorted((area for area in self.current if area.bottom >= row), key=lambda area: area.left)
        columns, start = list[int](), 0
        for area in self.current:
            columns += range(start, area.left)
            start = max(start, area.right + 1)
        return [*columns, *range(start, width)]

    def next_top(self, left: int, right: int, default: int) -> int:
        return next((area.top for area in reversed(self.ahead) if area.left <= right and left <= area.right), default)


def _score_columns(view: View, row: int, free: list[int]) -> list[int]:
    """The free columns in which this row names a score."""
    cells = view.rows[row]
    named: set[Cell] = {cell for cell in set(cells) if isinstance(cell, str) and may_name_score(view, cell)}
    if view.overrides:
        named.update(filter(view.is_words, (cells[column] for column in free if view.is_named_by_letter(column))))
    if not named:
        return []
    return [column for column in free if cells[column] in named and not states_criterion(view, row, column)]


def _tables_at(view: View, row: int, scores: list[int], taken: _Taken) -> Iterator[Found]:
    free = taken.free(row, view.width)
    if not any(_may_head_scores(view, row, column) for column in set(scores).intersection(free)):
        return
    header = header_at(view, row, free)
    if report := _report_area(view, header):
        taken.current.append(report)
        return
    for blocks in tables_in(view, header):
        stop = taken.next_top(blocks[0].left, max(block.right for block in blocks), view.height)
        if view.transposed:
            stop = end_before_records(view, row, blocks[0].having(*RANKING_ROLES)[0].position, stop)
        if has_sets_in_rows(view, blocks, stop):
            tables = list(table_for_each_row(view, blocks, stop))
            taken.current += [view.on_sheet(each.area) for each in tables[-1:]]
        else:
            tables = [each for block in blocks if (each := comparison_under(view, block, stop))]
            taken.current += [view.on_sheet(each.area) for each in tables]
        yield from tables


def _may_head_scores(view: View, row: int, column: int) -> bool:
    """False for an entry in a column of words, such as `criterion`, unless a column of models starts beside it."""
    if not all(map(view.is_words, view.columns[column][row + 1 : row + 1 + LOOK_AHEAD])):
        return True
    nearby = view.rows[row][max(column - LOOK_AHEAD, 0) : column]
    return row + 1 < view.height and any(type(cell) is str and view.meaning(cell).role == "model" for cell in nearby)


def _report_area(view: View, header: Header) -> Area | None:
    """xlaic's own report, which lists scores without their basis: each model has a range, a criterion and a status."""
    positions = {header_key(heading.text): heading.position for heading in header.headings if heading.text}
    if not positions.keys() >= {"range", "criterion", "status"}:
        return None
    rows = (row for row in range(header.bottom + 1, view.height) if view.text(row, positions["status"]))
    marked = list(takewhile(lambda row: view.hints("statuses", view.text(row, positions["status"])), rows))
    return Area(header.top, min(positions.values()), marked[-1], max(positions.values())) if marked else None

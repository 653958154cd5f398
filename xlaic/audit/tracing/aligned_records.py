"""The records that a likelihood's totals run over, lined up, and the formula that most of them have."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xlaic.audit.tracing.evaluation import Calculator
from xlaic.audit.tracing.expressions import Apply, Column, Node, Pieces, Total, columns_of
from xlaic.formulas import Evaluator, Place
from xlaic.reading.cells import Cell

Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]


class AlignedRecords:
    """A record is a row of data, or a column if they run across. `places` gives each total's records."""

    def __init__(
        self, totals: Sequence[Total], calculator: Calculator, evaluator: Evaluator, among: Mask | None
    ) -> None:
        self._calculator, self._evaluator = calculator, evaluator
        self._usual: dict[tuple[Node, bytes], Node] = {}
        adds = {total: calculator.numbers(total.terms) != 0 for total in totals}
        main = max(totals, key=lambda total: (np.count_nonzero(adds[total]), bool(total.summed)))
        self.places = _line_up(main, totals)
        self.size = max(int(places.max(initial=0)) for places in self.places.values()) + 1
        self.adding: Mask = np.zeros(self.size, dtype=bool)  # the records that add something to a total
        for total, places in self.places.items():
            self.adding[places] |= adds[total]
        if among is not None:
            self.adding &= among
        self.main = main if among is None else max(totals, key=self._records_in)

    def is_usual(self, total: Total) -> bool:
        """Whether most of the main total's records are in this one."""
        shared = np.intersect1d(self.places[total], self.places[self.main], assume_unique=True)
        return bool(2 * self.adding[shared].sum() > self._records_in(self.main))

    def _records_in(self, total: Total) -> int:
        return int(self.adding[self.places[total]].sum())

    def cell_of(self, record: int) -> Place:
        """The cell of a record's term, or else that of its sum."""
        totals = (self.main, *self.places)
        total = next((each for each in totals if record in self.places[each]), self.main)
        index = record - self.places[total][0]
        return total.summed[index] if 0 <= index < len(total.summed) else total.cell

    def is_apart(self, record: int) -> bool:
        """Whether a record's term has a formula of its own, or takes another branch than the record before it."""
        index = record - self.places[self.main][0]
        return 0 < index < self.main.terms.size and self._is_apart(self.main.terms, index, frozenset())

    def _is_apart(self, node: Node, index: int, passed: frozenset[Place]) -> bool:
        if isinstance(node, Pieces):
            if node.cells[0] in passed:  # a recursion has led back to an earlier record
                return False
            indexes, piece = next(each for each in node.pieces if index in each[0])
            return indexes[0] == index or self._is_apart(piece, indexes.index(index), passed | {node.cells[0]})
        if isinstance(node, Apply) and node.name == "IF" and node.arguments[0].size:
            outcomes = self._calculator.numbers(node.arguments[0])
            if outcomes[index] != outcomes[index - 1]:
                return True
        return any(self._is_apart(source, index, passed) for source in node.sources if source.size)

    def usual(self, node: Node, places: Indexes) -> Node:
        """What the commonest formula of each column would give if it were copied to every record."""
        if not node.size:
            return node
        key = node, places.tobytes()
        if key not in self._usual:
            self._usual[key] = self._copied(node, places)
        return self._usual[key]

    def _copied(self, node: Node, places: Indexes) -> Node:
        if isinstance(node, Apply):
            arguments = [self.usual(argument, places) for argument in node.arguments]
            return node if arguments == list(node.arguments) else Apply(node.name, arguments)
        if isinstance(node, Column):
            return node if node.size == self.size else self._extended(node, places)
        assert isinstance(node, Pieces)
        varying = [piece for piece in node.pieces if piece[1].size]
        if not varying:
            return self.usual(Column(self._calculator.values(node).tolist(), node.cells, computed=True), places)
        indexes, commonest = max(varying, key=lambda piece: self.adding[places[piece[0]]].sum())
        return self.usual(commonest, places[indexes])

    def _extended(self, column: Column, places: Indexes) -> Column:
        """A short column at full length: read on along its line of typed cells, or else filled with blanks."""
        first, last = column.cells[0], column.cells[-1]
        down, across = last.row - first.row, last.column - first.column
        if not column.computed and sorted((down, across)) == [0, places[-1] - places[0]]:
            steps = range(-places[0], self.size - places[0])
            sheet, row, left = first
            cells = [Place(sheet, row + step, left) if down else Place(sheet, row, left + step) for step in steps]
            return Column(self._evaluator.values(cells), cells)
        values: list[Cell] = [None] * self.size
        cells = [first] * self.size
        for place, value, cell in zip(places, column.values, column.cells, strict=True):
            values[place], cells[place] = value, cell
        return Column(values, cells, column.computed)


def _line_up(main: Total, totals: Sequence[Total]) -> dict[Total, Indexes]:
    """The records of each total, numbered from 0. One that shares none, such as a list of capped claims, goes last."""
    starts = {main: 0}
    end = main.terms.size
    for total in totals:
        offsets = ((_start_beside(total, other), start) for other, start in starts.items())
        starts[total] = next((start + offset for offset, start in offsets if offset is not None), end)
        end = max(end, starts[total] + total.terms.size)
    first = min(starts.values())
    return {total: np.arange(total.terms.size) + start - first for total, start in starts.items()}


def _start_beside(total: Total, main: Total) -> int | None:
    """Which of the main total's records is the first of this one. None if they have no records in common."""
    if total.terms.size != main.terms.size and _are_lists_apart(total, main):
        return None
    theirs = _first_lines(main.terms)
    for run, line in _first_lines(total.terms).items():
        if run in theirs and -total.terms.size < line - theirs[run] < main.terms.size:
            return line - theirs[run]
    return 0 if total.terms.size == main.terms.size else None


def _are_lists_apart(*totals: Total) -> bool:
    """Whether two totals read lists that have no cell in common and end on different lines, as two years' claims do."""
    filled = [_filled_cells(total) for total in totals]
    if not all(filled) or not set(filled[0]).isdisjoint(filled[1]):
        return False
    if filled[0][0].row == filled[0][-1].row:
        return len({max(cell.column for cell in cells) for cells in filled}) > 1
    return len({max(cell.row for cell in cells) for cells in filled}) > 1


def _filled_cells(total: Total) -> list[Place]:
    cells = []
    for column in columns_of(total.terms):
        cells += [cell for cell, value in zip(column.cells, column.values, strict=True) if value is not None]
    return cells


def _first_lines(node: Node) -> dict[tuple[str, bool], int]:
    """For each sheet whose data it reads, and whether they run down, the row or column of the first record."""
    if isinstance(node, Column):
        first, last = node.cells[0], node.cells[-1]
        runs_down = first.column == last.column
        return {(first.sheet, runs_down): first.row if runs_down else first.column}
    if isinstance(node, Pieces):
        indexes, longest = max(node.pieces, key=lambda piece: len(piece[0]) if columns_of(piece[1]) else 0)
        return {run: line - indexes[0] for run, line in _first_lines(longest).items()}
    source = next((source for source in node.sources if source.size), None)
    return _first_lines(source) if source else {}

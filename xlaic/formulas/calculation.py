"""Computing a workbook's formulas, each after those that it turns out to need."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from operator import attrgetter

from xlaic.engine.rules import RuleBook
from xlaic.errors import UnreadableFile
from xlaic.formulas import engine
from xlaic.formulas.agreement import Noise, agree
from xlaic.formulas.compiler import Compiler
from xlaic.formulas.grid import (
    Blocked,
    Grid,
    Memo,
    Ref,
    Task,
    Value,
    Waiting,
    filled,
    positions,
    shape,
    size_of,
    whole,
)
from xlaic.formulas.modes import one_value
from xlaic.formulas.values import NAME_ERROR, NotComputed
from xlaic.table.addresses import Area
from xlaic.table.cells import NA_ERROR, Cell
from xlaic.workbook.structure import Book
from xlaic.workbook.worksheet import LAST_COLUMN, LAST_ROW

Spills = Mapping[tuple[str, int, int], Area | str]  # by sheet and first cell: the range, or why there can be none

_MAX_ROUNDS = 20  # of spills whose sizes depend on each other
# Cells gone over before `check` stops verifying ordinary formulas that an application has calculated already.
_MAX_VERIFYING_WORK = 20_000_000


class Calculation:
    """One pass over a workbook. With `trust`, a stored value that nothing speaks against stands in for a result."""

    def __init__(self, book: Book, rules: RuleBook, trust: bool, spills: Spills, any_change: bool = False) -> None:
        self.book, self.trust, self.spills, self.memo = book, trust, dict(spills), Memo()
        self.any_change = any_change  # whether an earlier pass found a stored value out of date
        self.grids = {name.lower(): Grid(name, sheet, self.memo) for name, sheet in book.sheets.items()}
        self.compiler = Compiler(book, self.grids, self.memo, rules)
        # By sheet and column, the rows whose stored value is out of date. A placeholder was never in date.
        self.changed: dict[Grid, dict[int, list[int]]] = {grid: defaultdict(list) for grid in self.grids.values()}
        self._waiting: dict[Task, None] = {}  # in the order in which they came to wait for each other
        for grid in self.grids.values():
            self._place(grid)

    def _place(self, grid: Grid) -> None:
        moved = []
        for formula in grid.sheet.formulas:
            task = Task(grid, formula, formula.area)
            if spill := self.spills.get((grid.name, task.row, task.column)):
                moved.append((task, spill))
                for row, column in positions(formula.area):
                    left_behind = isinstance(spill, Area) and not spill.holds(row, column)
                    if grid.columns[column].pop(row, None) is not None and left_behind and self.book.calculated:
                        insort(self.changed[grid][column], row)
                task.area = Area(task.row, task.column, task.row, task.column)
            elif formula.kind == "dataTable":
                task.reason = "it is a what-if data table"
            if self.book.precision_as_displayed:
                task.reason = 'the workbook is set to "precision as displayed"'
            grid.add(task)
        for task, spill in moved:
            if isinstance(spill, str):
                task.reason = spill
            elif any(grid.columns[column].get(row) not in (None, task) for row, column in positions(spill)):
                task.reason = f"its result would spill over {spill}, which is not empty"
            else:
                task.area = spill
                grid.add(task)
        grid.seal()

    @property
    def tasks(self) -> Iterator[Task]:
        return (task for grid in self.grids.values() for task in grid.tasks.values())

    def references(self, task: Task) -> Iterator[Ref]:
        """The cells that a formula names, whether or not it came to read them."""
        for reference in self.compiler.formula(task).references:
            with suppress(NotComputed):
                if isinstance(value := reference(task), Ref):
                    yield value

    def run(self, tasks: Iterable[Task]) -> None:
        stack = list(tasks)[::-1]
        while stack:
            task = stack[-1]
            try:
                if not task.done:
                    self._attempt(task)
            except Waiting as waiting:
                self._wait(task, waiting.tasks, stack)
            else:
                self._waiting.pop(stack.pop(), None)

    def _wait(self, task: Task, needed: list[Task], stack: list[Task]) -> None:
        self._waiting[task] = None
        start = next((other for other in needed if other in self._waiting), None)
        if start is None:
            # The far end first, or each cell of a running total would ask for all the others.
            below = needed[0].grid is task.grid and needed[0].row > task.row
            stack += needed if below else reversed(needed)
            return
        ring = [start, *reversed(list(takewhile(lambda other: other is not start, reversed(self._waiting))))]
        path = [f"{member.grid.name}!{member.address}" for member in ring[:6]] + ["..."] * (len(ring) > 6)
        for member in ring:
            member.reason = member.reason or f"it is part of a circular reference ({' > '.join(path)} > {path[0]})"

    def _attempt(self, task: Task) -> None:
        program = self.compiler.formula(task)
        task.calls, task.calls_xlaic = [], program.calls_xlaic
        try:
            if task.reason:
                raise NotComputed(task.reason)
            if self.memo.work > _MAX_VERIFYING_WORK and self.trust and not task.calls_xlaic and self._stands(task):
                raise NotComputed("it was left unverified to save time")
            cells = self._results(task, program.run(task))
        except (NotComputed, RecursionError) as problem:
            self._give_up(task, problem)
        else:
            self._store(task, cells)
        finally:
            task.names.clear()

    def _results(self, task: Task, value: Value) -> list[Cell]:
        if task.formula.kind == "normal":
            return [one_value(value, task)]
        array = whole(value)
        if task.formula.kind == "dynamic" and size_of(array) != shape(task.area):
            area = Area(task.row, task.column, task.row + array.height - 1, task.column + array.width - 1)
            fits = area.bottom <= LAST_ROW and area.right <= LAST_COLUMN
            self.spills[task.grid.name, task.row, task.column] = (
                area if fits else "its result would spill off the sheet"
            )
            raise NotComputed("the size of its result keeps changing")
        height, width = shape(task.area)
        rows = [0] * height if array.height == 1 else range(height)
        columns = [0] * width if array.width == 1 else range(width)
        return [
            array.cells[row * array.width + column] if row < array.height and column < array.width else NA_ERROR
            for row in rows
            for column in columns
        ]

    def _store(self, task: Task, cells: list[Cell]) -> None:
        grid, task.done, noise = task.grid, True, None
        for (row, column), cell in zip(positions(task.area), cells, strict=True):
            stored, cell = grid.sheet.stored(row, column), 0.0 if cell is None else cell
            if stored is not None and stored != cell and (stored or self.book.calculated):
                if not (agree(stored, cell) or (noise := noise or self._noise(task)).explains(stored, cell)):
                    insort(self.changed[grid][column], row)
                elif self.trust and type(stored) is type(cell):
                    cell = stored  # so that rounding cannot build up along a chain of formulas
            elif stored is None and cell != "" and self.book.calculated:
                insort(self.changed[grid][column], row)
            grid.columns[column][row] = cell

    def _noise(self, task: Task) -> Noise:
        inputs = []
        for value in self.references(task):
            with suppress(Waiting, NotComputed):
                inputs.append(filled(value))
        weighs = any(call.table for call in task.calls)
        return Noise(inputs, exponential="EXP(" in task.formula.text.upper(), weighs=weighs)

    def _give_up(self, task: Task, problem: Exception) -> None:
        blocker = problem.task if isinstance(problem, Blocked) else None
        task.trusted = (blocker is None or blocker.trusted) and self._stands(task)
        task.done, task.cause = True, blocker.cause if blocker else task
        task.reason = engine.TOO_DEEP if isinstance(problem, RecursionError) else "" if blocker else str(problem)
        if task.trusted and self.trust:
            self._store(task, [task.grid.sheet.stored(*position) for position in positions(task.area)])
        elif self.book.calculated and not task.trusted:
            for row, column in positions(task.area):
                insort(self.changed[task.grid][column], row)

    def _stands(self, task: Task) -> bool:
        """Whether an application stored this formula's value, and nothing has put it out of date."""
        stored = task.grid.sheet.stored(task.row, task.column)
        return (
            self.book.calculated
            and stored is not None
            and (task.grid.name, task.row, task.column) not in self.spills
            and not (task.calls_xlaic and (stored == NAME_ERROR or not self.trust))
            and not (self.any_change and self.compiler.formula(task).opaque)
            and not any(self._has_changed(task, reference) for reference in self.references(task))
        )

    def _has_changed(self, task: Task, value: Ref) -> bool:
        """Whether any of these cells now differs from what the application saw."""
        grid, (top, left, bottom, right) = value
        if value not in self.memo:
            if needed := [
                other for other in grid.unfinished(value.area) if other is not task and other not in self._waiting
            ]:
                raise Waiting(needed)
            self.memo.keep(value, None, 0)
        columns = (rows for column, rows in self.changed[grid].items() if left <= column <= right)
        return any(bisect_left(rows, top) < bisect_left(rows, bottom + 1) for rows in columns)


def compute(
    book: Book, rules: RuleBook, trust: bool, wanted: Callable[[Calculation], Iterable[Task]] = attrgetter("tasks")
) -> Calculation:
    """A cell must be known to belong to a spill before it is read, so a spill that changes size starts a new pass."""
    spills: Spills = {}
    for _ in range(_MAX_ROUNDS):
        calculation = Calculation(book, rules, trust, spills)
        calculation.run(task for task in calculation.tasks if task.formula.kind == "dynamic")
        if calculation.spills == spills:
            break
        spills = calculation.spills
    else:
        raise UnreadableFile("The sizes of the workbook's spilled results depend on each other and do not settle.")
    calculation.run(wanted(calculation))
    changed = any(calculation.changed.values())
    if changed and any(task.trusted and calculation.compiler.formula(task).opaque for task in calculation.tasks):
        calculation = Calculation(book, rules, trust, spills, any_change=True)
        calculation.run(wanted(calculation))
    return calculation

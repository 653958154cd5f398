"""Computing a workbook's formulas, each after those that it turns out to need."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from operator import attrgetter

from xlaic.engine.rules import RuleBook
from xlaic.errors import UnreadableFile
from xlaic.formulas.compiler import Compiler
from xlaic.formulas.formualizer_adapter import TOO_DEEP
from xlaic.formulas.implicit_intersection import one_value
from xlaic.formulas.sheets import Blocked, Memo, Place, Ref, Task, Waiting, WorkingSheet, filled, positions, whole
from xlaic.formulas.tolerance import explained_by_rounding, same_value
from xlaic.formulas.values import NAME_ERROR, NotComputed
from xlaic.table.addresses import Area
from xlaic.table.cells import Cell
from xlaic.workbook.structure import Book
from xlaic.workbook.worksheet import LAST_COLUMN, LAST_ROW

_MAX_ROUNDS = 20  # of spills whose sizes depend on each other
_CIRCLE_SHOWN = 6  # cells of a circular reference
# Cells gone over before `check` stops verifying ordinary formulas that an application has calculated already.
_MAX_VERIFYING_WORK = 20_000_000


class SpillResized(NotComputed):
    def __init__(self, area: Area) -> None:
        super().__init__("the size of its result keeps changing")
        self.area = area


class Calculation:
    """One pass over a workbook. With `trust`, a stored value that nothing speaks against stands in for a result."""

    def __init__(
        self, book: Book, rules: RuleBook, trust: bool, spills: Mapping[Place, Area], any_change: bool = False
    ) -> None:
        self.book, self.trust, self.memo = book, trust, Memo()
        self.spills = dict(spills)  # the new areas of those whose size is not the saved one
        self.any_change = any_change  # whether an earlier pass found a stored value out of date
        self.sheets = {name.lower(): WorkingSheet(name, saved, self.memo) for name, saved in book.sheets.items()}
        self.compiler = Compiler(book, self.sheets, self.memo, rules)
        self._waiting: dict[Task, None] = {}  # in the order in which they came to wait for each other
        for sheet in self.sheets.values():
            self._place_formulas(sheet)

    def _place_formulas(self, sheet: WorkingSheet) -> None:
        resized = []
        for formula in sheet.saved.formulas:
            task = Task(sheet, formula, formula.area)
            if formula.kind == "dynamic" and task.place in self.spills:
                self._clear_spill(task)
                resized.append(task)
            sheet.add(task)
        for task in resized:
            area = self.spills[task.place]
            if area.bottom > LAST_ROW or area.right > LAST_COLUMN:
                task.reason = "its result would spill off the sheet"
            elif any(sheet.columns[column].get(row) not in (None, task) for row, column in positions(area)):
                task.reason = f"its result would spill over {area}, which is not empty"
            else:
                task.area = area
                sheet.add(task)

    def _clear_spill(self, task: Task) -> None:
        for row, column in positions(task.area):
            stored = task.sheet.columns[column].pop(row, None)
            if stored is not None and self.book.calculated and not self.spills[task.place].holds(row, column):
                task.sheet.outdated.add(row, column, stored)
        task.area = task.place.area

    @property
    def tasks(self) -> Iterator[Task]:
        return (task for sheet in self.sheets.values() for task in sheet.tasks.values())

    def references(self, task: Task) -> Iterator[Ref]:
        """The cells that a formula names, whether or not it came to read them."""
        for reference in self.compiler.program(task).references:
            with suppress(NotComputed):
                if isinstance(value := reference(task), Ref):
                    yield value

    def run(self, tasks: Iterable[Task], attempt: Callable[[Task], None] | None = None) -> None:
        """Finish these formulas and those that they need. An attempt at one either finishes it or raises Waiting."""
        attempt, self._waiting = attempt or self._attempt, {}
        stack = list(tasks)[::-1]
        while stack:
            task = stack[-1]
            try:
                if not task.done:
                    attempt(task)
            except Waiting as waiting:
                self._wait(task, waiting.tasks, stack)
            else:
                self._waiting.pop(stack.pop(), None)

    def _wait(self, task: Task, needed: list[Task], stack: list[Task]) -> None:
        self._waiting[task] = None
        start = next((other for other in needed if other in self._waiting), None)
        if start is None:
            # The far end first, or each cell of a running total would ask for all the others.
            below = needed[0].sheet is task.sheet and needed[0].row > task.row
            stack += needed if below else reversed(needed)
            return
        chain = list(self._waiting)
        circle = chain[chain.index(start) :]
        path = [str(member) for member in circle[:_CIRCLE_SHOWN]]
        if len(circle) > _CIRCLE_SHOWN:
            path.append("...")
        for member in circle:
            member.reason = member.reason or f"it is part of a circular reference ({' > '.join(path)} > {start})"

    def results(self, task: Task) -> list[Cell]:
        """A formula's value for each of its cells. Raises Waiting or NotComputed."""
        task.calls.clear()
        if self.book.precision_as_displayed:
            raise NotComputed('the workbook is set to "precision as displayed"')
        if task.reason:
            raise NotComputed(task.reason)
        if task.formula.kind == "dataTable":
            raise NotComputed("it is a what-if data table")
        try:
            value = self.compiler.program(task).run(task)
        except RecursionError:
            raise NotComputed(TOO_DEEP) from None
        finally:
            task.names.clear()
        if task.formula.kind == "normal":
            cell = one_value(value, task)
            return [0.0 if cell is None else cell]
        array = whole(value)
        area = Area(task.row, task.column, task.row + array.height - 1, task.column + array.width - 1)
        if task.formula.kind == "dynamic" and area != task.area:
            raise SpillResized(area)
        cells = (array.at(row - task.row, column - task.column) for row, column in positions(task.area))
        return [0.0 if cell is None else cell for cell in cells]

    def _attempt(self, task: Task) -> None:
        try:
            over_allowance = self.trust and self.memo.work > _MAX_VERIFYING_WORK
            if over_allowance and not self.compiler.program(task).calls_xlaic and self._stands(task):
                raise NotComputed("it was left unverified to save time")
            self._store(task, self.results(task))
        except NotComputed as problem:
            if isinstance(problem, SpillResized):
                self.spills[task.place] = problem.area
            self._give_up(task, problem)

    def _store(self, task: Task, cells: list[Cell]) -> None:
        sheet, task.done = task.sheet, True
        for (row, column), fresh in zip(positions(task.area), cells, strict=True):
            stored = sheet.saved.stored(row, column)
            sheet.columns[column][row] = fresh
            is_placeholder = not stored and not self.book.calculated
            if stored == fresh or is_placeholder:
                continue
            if not (same_value(stored, fresh) or self._is_rounding(task, stored, fresh)):
                sheet.outdated.add(row, column, stored)
            elif self.trust and type(stored) is type(fresh):
                sheet.columns[column][row] = stored  # so that rounding cannot build up along a chain of formulas

    def _is_rounding(self, task: Task, stored: Cell, fresh: Cell) -> bool:
        if not (isinstance(stored, float) and isinstance(fresh, float)):
            return False
        inputs = []
        for reference in self.references(task):
            with suppress(Waiting, NotComputed):
                inputs.append(filled(reference))
        exponential = "EXP" in self.compiler.program(task).functions
        return explained_by_rounding(stored, fresh, inputs, exponential, weighs=any(call.table for call in task.calls))

    def _give_up(self, task: Task, problem: NotComputed) -> None:
        if isinstance(problem, Blocked):
            task.trusted = problem.task.trusted and self._stands(task)
            task.cause, task.reason = problem.cause, ""
        else:
            task.trusted = self._stands(task)
            task.cause, task.reason = task, str(problem)
        task.done = True
        for row, column in positions(task.area):
            stored = task.sheet.saved.stored(row, column)
            if task.trusted and self.trust:
                task.sheet.columns[column][row] = 0.0 if stored is None else stored
            elif self.book.calculated and not task.trusted:
                task.sheet.outdated.add(row, column, stored)

    def _stands(self, task: Task) -> bool:
        """Whether an application stored this formula's value, and nothing has put it out of date."""
        stored, program = task.sheet.saved.stored(task.row, task.column), self.compiler.program(task)
        return (
            self.book.calculated
            and stored is not None
            and task.place not in self.spills
            and not (program.calls_xlaic and (stored == NAME_ERROR or not self.trust))
            and not (self.any_change and program.opaque)
            and not any(self._has_changed(task, reference) for reference in self.references(task))
        )

    def _has_changed(self, task: Task, cells: Ref) -> bool:
        """Whether any of these cells differs from what the application saw. Raises Waiting until that is known."""
        if cells not in self.memo:
            others = (other for other in cells.sheet.formulas_in(cells.area) if other is not task)
            if needed := [other for other in others if not other.done and other not in self._waiting]:
                raise Waiting(needed)
            self.memo.keep(cells, None, 0)
        return any(cells.sheet.outdated.within(cells.area))


def compute(
    book: Book, rules: RuleBook, trust: bool, wanted: Callable[[Calculation], Iterable[Task]] = attrgetter("tasks")
) -> Calculation:
    """Compute the wanted formulas. A spill that changes size starts a new pass, as its cells may have been read."""
    spills: dict[Place, Area] = {}
    for _ in range(_MAX_ROUNDS):
        calculation = Calculation(book, rules, trust, spills)
        calculation.run(task for task in calculation.tasks if task.formula.kind == "dynamic")
        if calculation.spills == spills:
            break
        spills = calculation.spills
    else:
        raise UnreadableFile("The sizes of the workbook's spilled results depend on each other and do not settle.")
    calculation.run(wanted(calculation))
    any_change = any(sheet.outdated.items for sheet in calculation.sheets.values())
    if any_change and any(task.trusted and calculation.compiler.program(task).opaque for task in calculation.tasks):
        calculation = Calculation(book, rules, trust, spills, any_change)
        calculation.run(wanted(calculation))
    return calculation

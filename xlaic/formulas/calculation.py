"""Computing a workbook's formulas, each after those that it turns out to need."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from xlaic.engine.rules import RuleBook
from xlaic.files.structure import Book
from xlaic.files.worksheet import LAST_COLUMN, LAST_ROW, Worksheet
from xlaic.formulas.compiler import Compiler
from xlaic.formulas.copies import Copies
from xlaic.formulas.formualizer_adapter import TOO_DEEP
from xlaic.formulas.implicit_intersection import one_value
from xlaic.formulas.refits import same_fit
from xlaic.formulas.rewording import same_result
from xlaic.formulas.shared_ranges import filled_pieces, pieces_of
from xlaic.formulas.sheets import NO_NAMES, Blocked, Memo, Place, Ref, Task, Waiting, WorkingSheet, positions, whole
from xlaic.formulas.tolerance import explained_by_rounding, same_value
from xlaic.formulas.values import NAME_ERROR, NotComputed
from xlaic.reading.addresses import Area
from xlaic.reading.cells import Cell, CellError

_CIRCLE_SHOWN = 6  # cells of a circular reference
# Cells gone over before `check` stops verifying ordinary formulas that an application has calculated already.
_MAX_VERIFYING_WORK = 20_000_000


def _cell_count(sheet: Worksheet) -> int:
    """Roughly: a formula with a stored value counts twice."""
    return sum(map(len, sheet.columns.values())) + len(sheet.formulas)


class SpillResized(NotComputed):
    def __init__(self, area: Area) -> None:
        super().__init__("the size of its result keeps changing")
        self.area = area


class Calculation:
    """One pass over a workbook. A formula that cannot be computed keeps its stored value while that stands.

    With `trust`, so does a formula whose result is the same but for rounding or wording.
    """

    def __init__(
        self, book: Book, rules: RuleBook, trust: bool, spills: Mapping[Place, Area], doubted: Collection[Place]
    ) -> None:
        self.book, self.trust = book, trust
        self.memo = Memo(sum(_cell_count(saved) for saved in book.sheets.values()))
        self.spills = dict(spills)  # the new areas of those whose size is not the saved one
        self.doubted = doubted  # formulas whose stored values an earlier pass found not to stand
        self.unverified: list[Task] = []  # to save time
        self.sheets = {name.lower(): WorkingSheet(name, saved, self.memo) for name, saved in book.sheets.items()}
        self.compiler = Compiler(book, self.sheets, self.memo, rules)
        self._copies = Copies(self.compiler, self._attempt)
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
            elif formula.kind == "dynamic":
                task.reason = self._obstacle(sheet, task.area)
            sheet.add(task)
        for task in resized:
            area = self.spills[task.place]
            if obstacle := self._obstacle(sheet, area):
                task.reason = obstacle
            elif any(sheet.columns[column].get(row) not in (None, task) for row, column in positions(area)):
                task.reason = f"its result would spill over {area}, which is not empty"
            else:
                task.area = area
                sheet.add(task)

    def _obstacle(self, sheet: WorkingSheet, spill: Area) -> str:
        """Why no result can spill over an area, whatever its cells hold. Empty if one can."""
        if spill.bottom > LAST_ROW or spill.right > LAST_COLUMN:
            return "its result would spill off the sheet"
        if spill[:2] == spill[2:]:
            return ""
        if any(map(spill.overlaps, sheet.saved.markup.merged)):
            return f"its result would spill over {spill}, which holds merged cells"
        if any(table.sheet == sheet.name and spill.overlaps(table.area) for table in self.book.tables.values()):
            return f"its result would spill over {spill}, which reaches into a table"
        return ""

    def _clear_spill(self, task: Task) -> None:
        for row, column in positions(task.area):
            stored = task.sheet.columns[column].pop(row, None)
            if stored is not None and self.book.calculated and not self.spills[task.place].holds(row, column):
                task.sheet.outdated.add(row, column, stored)
        task.area = task.place.area

    @property
    def tasks(self) -> Iterator[Task]:
        return (task for sheet in self.sheets.values() for task in sheet.tasks.values())

    def precedents(self, task: Task) -> list[Ref]:
        """The cells that a formula refers to, whether or not it came to read them."""
        return self._finished_references(task)[0]

    def possible_inputs(self, task: Task) -> list[Ref]:
        """A formula's precedents, or every cell if it may have others."""
        found, complete = self._finished_references(task)
        return found if complete else self.every_cell

    @property
    def every_cell(self) -> list[Ref]:
        return [Ref(sheet, Area(0, 0, LAST_ROW, LAST_COLUMN)) for sheet in self.sheets.values()]

    def _finished_references(self, task: Task) -> tuple[list[Ref], bool]:
        while True:
            try:
                return self._references(task)
            except Waiting as waiting:
                self.run(waiting.tasks)

    def _references(self, task: Task) -> tuple[list[Ref], bool]:
        """The cells that a formula refers to, and whether those are surely all. Raises Waiting."""
        program = self.compiler.program(task)
        stand_in = Task(task.sheet, task.formula, task.area)  # so that the formula's own calls are not added to
        values, complete = [], not program.opaque
        for reference in (*program.references, *program.computed_references):
            try:
                values.append(reference(stand_in))
            except (NotComputed, RecursionError):
                complete = False
        return [value for value in values if isinstance(value, Ref)], complete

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
        task.calls = ()
        if self.book.precision_as_displayed:
            raise NotComputed('the workbook is set to "precision as displayed"')
        if task.reason:
            raise NotComputed(task.reason)
        try:
            value = self.compiler.program(task).run(task)
        except RecursionError:
            raise NotComputed(TOO_DEEP) from None
        finally:
            task.names = NO_NAMES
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
        ahead = self._copies.ahead
        if ahead.get(task) is not None:
            task.done = True
            self._store(task, task.row, task.column, ahead.pop(task))
            return
        try:
            over_allowance = self.trust and self.memo.work > _MAX_VERIFYING_WORK
            if over_allowance and not self.compiler.program(task).calls_xlaic and self._stands(task):
                self.unverified.append(task)
                raise NotComputed("it was left unverified to save time")
            results = self.results(task)
        except NotComputed as problem:
            if isinstance(problem, SpillResized):
                self.spills[task.place] = problem.area
            self._give_up(task, problem)
            return
        task.done = True
        for (row, column), fresh in zip(positions(task.area), results, strict=True):
            self._store(task, row, column, fresh)
        if task not in ahead:
            self._copies.work_ahead(task)

    def _store(self, task: Task, row: int, column: int, fresh: Cell) -> None:
        sheet = task.sheet
        stored = sheet.saved.stored(row, column)
        sheet.columns[column][row] = fresh
        is_placeholder = not stored and not self.book.calculated
        if stored == fresh or is_placeholder:
            return
        is_same = same_value(stored, fresh) or self._is_rounding(task, stored, fresh)
        if not is_same and (same_fit(stored, fresh, task.calls) or same_result(stored, fresh, task.calls)):
            task.reworded, is_same = True, self.trust  # new words that take the old ones' place are a change
        if not is_same:
            sheet.outdated.add(row, column, stored)
        elif self.trust and type(stored) is type(fresh):
            sheet.columns[column][row] = stored  # so that no difference builds up along a chain of formulas

    def _is_rounding(self, task: Task, stored: Cell, fresh: Cell) -> bool:
        if not (isinstance(stored, float) and isinstance(fresh, float)):
            return False
        inputs, references = [], []
        with suppress(Waiting):
            references = self._references(task)[0]
        for reference in references:
            with suppress(Waiting, NotComputed):
                inputs += filled_pieces(reference)
        exponential = "EXP" in self.compiler.program(task).functions
        return explained_by_rounding(stored, fresh, inputs, exponential, weighs=any(call.table for call in task.calls))

    def _give_up(self, task: Task, problem: NotComputed) -> None:
        if isinstance(problem, Blocked):
            task.cause, task.reason = problem.cause, ""
        else:
            task.trusted = self._stands(task)
            task.cause, task.reason = task, str(problem)
            if self.book.calculated and task.stored not in (None, NAME_ERROR) and not task.trusted:
                task.reason += ", and its stored value may be out of date"
        task.done = True
        for row, column in positions(task.area):
            stored = task.sheet.saved.stored(row, column)
            if task.trusted:
                task.sheet.columns[column][row] = stored
            elif self.book.calculated:
                task.sheet.outdated.add(row, column, stored)

    def _stands(self, task: Task) -> bool:
        """Whether an application stored this formula's value, and nothing so far has put it out of date."""
        if not self.book.calculated or task.stored is None or task.place in self.spills or task.place in self.doubted:
            return False
        if self.compiler.program(task).calls_xlaic and task.stored == NAME_ERROR:  # saved without the add-in
            return False
        if not isinstance(task.stored, CellError) and any(call.refusal and not call.is_spare for call in task.calls):
            return False
        try:
            references = self._references(task)[0]
        except Waiting as waiting:
            if any(other is task or other in self._waiting for other in waiting.tasks):
                return True  # in a circle; the inputs are examined once the pass is over
            raise
        return not any(self._has_changed(task, cells) for cells in pieces_of(references))

    def _has_changed(self, task: Task, cells: Ref) -> bool:
        """Whether any of these cells differs from what the application saw. Raises Waiting until that is known."""
        if cells not in self.memo:
            others = (other for other in cells.sheet.formulas_in(cells.area) if other is not task)
            if needed := [other for other in others if not other.done and other not in self._waiting]:
                raise Waiting(needed)
            self.memo.keep(cells, None)
        return cells.is_outdated

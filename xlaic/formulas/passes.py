"""Computing a workbook pass after pass, until its spills settle and no value is kept whose inputs have changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import attrgetter

from xlaic.engine.rules import RuleBook
from xlaic.errors import UnreadableFile
from xlaic.files.structure import Book
from xlaic.formulas.calculation import Calculation
from xlaic.formulas.shared_ranges import pieces_of
from xlaic.formulas.sheets import CellIndex, Place, RangeIndex, Ref, Task, WorkingSheet, positions
from xlaic.formulas.values import NAME_ERROR
from xlaic.reading.addresses import Area
from xlaic.reading.cells import Cell

_MAX_ROUNDS = 20  # of spills whose sizes depend on each other


def compute(
    book: Book, rules: RuleBook, trust: bool, wanted: Callable[[Calculation], Iterable[Task]] = attrgetter("tasks")
) -> Calculation:
    """Compute the wanted formulas, and those that they need."""
    doubted: set[Place] = set()
    while True:
        calculation = _with_settled_spills(book, rules, trust, doubted)
        calculation.run(wanted(calculation))
        wrongly_kept = _wrongly_kept(calculation)
        if not wrongly_kept:
            return calculation
        doubted |= wrongly_kept


def _with_settled_spills(book: Book, rules: RuleBook, trust: bool, doubted: set[Place]) -> Calculation:
    """A spill that changes size starts a new pass, since its cells may have been read already."""
    spills: dict[Place, Area] = {}
    for _ in range(_MAX_ROUNDS):
        calculation = Calculation(book, rules, trust, spills, doubted)
        calculation.run(task for task in calculation.tasks if task.formula.kind == "dynamic")
        if calculation.spills == spills:
            return calculation
        spills = calculation.spills
    raise UnreadableFile("The sizes of the workbook's spilled results depend on each other and do not settle.")


def _wrongly_kept(calculation: Calculation) -> set[Place]:
    """The formulas whose stored values were kept, but whose inputs turned out to have changed."""
    kept = {task: _inputs(calculation, task) for task in calculation.tasks if task.trusted}
    if not kept:
        return set()
    inputs = {cells for ranges in kept.values() for cells in ranges}
    _verify_around(calculation, inputs)
    stale = _stale_of_themselves(calculation)
    edited = _typed_cells({cells for task in stale for cells in pieces_of(calculation.precedents(task))})
    changed = {cells for cells in inputs if cells.is_outdated or any(edited[cells.sheet].within(cells.area))}
    holds_placeholders = 0.0 in stale.values()  # an application saved a library's file without calculating all of it
    return {
        task.place
        for task, ranges in kept.items()
        if not changed.isdisjoint(ranges) or (holds_placeholders and task.stored == 0)
    }


def _inputs(calculation: Calculation, task: Task) -> list[Ref]:
    if task.formula.kind != "dataTable":
        return calculation.possible_inputs(task)
    # A data table runs its formulas on other values, so a change matters even if today's result hides it.
    found = dict.fromkeys(calculation.precedents(task))
    stack, seen = list(found), {task}
    while stack:
        sheet, area = stack.pop()
        for source in set(sheet.formulas_in(area)) - seen:
            seen.add(source)
            new = [cells for cells in pieces_of(calculation.possible_inputs(source)) if cells not in found]
            found |= dict.fromkeys(new)
            stack += new
    return list(found)


def _verify_around(calculation: Calculation, inputs: set[Ref]) -> None:
    """Compute the formulas in these ranges and those that read them, since either can show a change."""
    index = RangeIndex(cells.range for cells in inputs)
    for task in calculation.tasks:
        if task.done:
            continue
        if any(index.overlap(cells.range) for cells in (Ref(task.sheet, task.area), *calculation.precedents(task))):
            calculation.run([task])


def _stale_of_themselves(calculation: Calculation) -> dict[Task, Cell]:
    """The stale formulas that no other formula made stale, with their stored values. A typed input was edited."""
    stale: dict[Task, Cell] = {}
    for sheet in calculation.sheets.values():
        for (row, column), stored in sheet.outdated.items.items():
            if stored not in (None, NAME_ERROR):
                stale |= dict.fromkeys(sheet.formulas_in(Area(row, column, row, column)), stored)
    computed = (task for task in stale if not task.cause and not task.reworded)
    return {task: stale[task] for task in computed if not any(c.is_outdated for c in calculation.precedents(task))}


def _typed_cells(ranges: Iterable[Ref]) -> dict[WorkingSheet, CellIndex[None]]:
    typed: dict[WorkingSheet, CellIndex[None]] = defaultdict(CellIndex)
    for sheet, area in ranges:
        for cell in positions(sheet.used(area)):
            if cell not in typed[sheet].items and cell not in sheet.formula_cells.items:
                typed[sheet].add(*cell, None)
    return typed

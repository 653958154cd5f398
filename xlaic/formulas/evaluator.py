"""Questions about a computed workbook: what a cell reads, and what it would be if other cells held other values."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache

from xlaic.files.worksheet import LAST_COLUMN, LAST_ROW, Position
from xlaic.formulas.calculation import Calculation, SpillResized
from xlaic.formulas.parts import Written
from xlaic.formulas.shared_ranges import pieces_of
from xlaic.formulas.sheets import (
    Call,
    CellIndex,
    Place,
    Program,
    Range,
    Ref,
    Task,
    WorkingSheet,
    positions,
    require_size,
    shape,
)
from xlaic.formulas.values import NotComputed
from xlaic.reading.addresses import Area, enclosing
from xlaic.reading.cells import CELL_TYPES, Cell


class Evaluator:
    """A workbook's cells, by `Place`. Sheet names match in any case, and an unknown one raises KeyError."""

    def __init__(self, calculation: Calculation) -> None:
        self._calculation = calculation
        self._spills = [task for task in calculation.tasks if task.formula.kind == "dynamic"]
        self._written: dict[Program, Written] = {}
        self._between = lru_cache(maxsize=64)(self._formulas_between)

    @property
    def functions(self) -> set[str]:
        """The names of the functions in the formulas that have been computed."""
        return self._calculation.compiler.functions

    def named(self, name: str) -> list[str]:
        """What a defined name stands for, on each sheet that has it."""
        return [text for (_, each), text in self._calculation.book.names.items() if each == name.lower()]

    def cells_in(self, cells: Range) -> list[Place]:
        """Row by row. Whole columns end with the last row that their sheet uses."""
        sheet, area = self._sheet(cells.sheet), cells.area
        if area.bottom == LAST_ROW:
            area = area._replace(bottom=max(area.top, sheet.used(Area(0, 0, LAST_ROW, LAST_COLUMN)).bottom))
        require_size(*shape(area))
        return [Place(sheet.name, row, column) for row, column in positions(area)]

    def values(self, cells: Sequence[Place]) -> list[Cell]:
        """What these cells hold. Raises NotComputed if one has no value."""
        sheets = {name: self._sheet(name) for name in {cell.sheet for cell in cells}}
        held = [sheets[name].columns[column].get(row) for name, row, column in cells]
        if CELL_TYPES.issuperset(map(type, held)):
            return held
        self._calculation.run(task for task in held if type(task) is Task)
        return [sheets[name].cell(row, column) for name, row, column in cells]

    def written(self, cells: Sequence[Place]) -> list[Written | None]:
        """Each cell's formula, which is one object for all its copies. None for a typed cell."""
        formulas = {name: self._sheet(name).formula_cells.items for name in {cell.sheet for cell in cells}}
        tasks = [formulas[name].get((row, column)) for name, row, column in cells]
        return [self._written_as(task) if task else None for task in tasks]

    def _written_as(self, task: Task) -> Written:
        program = task.program or self._calculation.compiler.program(task)
        if program not in self._written:
            self._written[program] = Written(self._calculation, task)
        return self._written[program]

    def formulas_in(self, cells: Range) -> list[Place]:
        """The first cell of each formula that fills any of these cells."""
        return [task.place for task in self._sheet(cells.sheet).formulas_in(cells.area)]

    def precedents(self, cell: Place) -> list[Range]:
        """The ranges that a cell's formula refers to, also through names and OFFSET. Empty for a typed cell."""
        found = (reference.range for task in self._tasks(cell) for reference in self._calculation.precedents(task))
        return list(dict.fromkeys(found))

    def ranges_summed(self) -> Iterator[Range]:
        """The ranges that the formulas with SUM or one of its relatives refer to."""
        sums = [task for task in self._calculation.tasks if "SUM" in task.formula.text.upper()]
        return (reference.range for task in sums for reference in self._calculation.precedents(task))

    def calls(self, cell: Place) -> list[Call]:
        """The xlaic calls that a cell's formula has made so far."""
        return [call for task in self._tasks(cell) for call in task.calls]

    def value(self, cell: Place, changes: Mapping[Place, Cell] = {}) -> Cell:
        """A cell's value if some cells, formulas among them, held other values. Raises NotComputed if it has none.

        Only formulas between the changes and the cell are computed again, and the workbook is left as it was.
        """
        contents: dict[WorkingSheet, dict[Position, Cell | Task]] = defaultdict(dict)
        repeated = {task: Task(task.sheet, task.formula, task.area) for task in self._between(cell, frozenset(changes))}
        for task, again in repeated.items():
            again.program = task.program
            contents[task.sheet].update(dict.fromkeys(positions(task.area), again))
        for (sheet, row, column), value in changes.items():
            contents[self._sheet(sheet)][row, column] = float(value) if isinstance(value, int | float) else value
        with ExitStack() as stack:
            for changed_sheet, cells in contents.items():
                stack.enter_context(changed_sheet.holding(cells))
            first = [task for task in (*self._spills, *self._tasks(cell)) if task in repeated]
            self._calculation.run([repeated[task] for task in first], self._repeat)
            return self._sheet(cell.sheet).cell(cell.row, cell.column)

    def _sheet(self, name: str) -> WorkingSheet:
        return self._calculation.sheets[name.lower()]

    def _tasks(self, cell: Place) -> list[Task]:
        return self._sheet(cell.sheet).formulas_in(cell.area)

    def _repeat(self, task: Task) -> None:
        try:
            results = self._calculation.results(task)
        except SpillResized:
            raise NotComputed(f"the changes alter the size of the spill at {task}") from None
        task.done = True
        for (row, column), result in zip(positions(task.area), results, strict=True):
            if task.sheet.columns[column][row] is task:  # and not a changed value
                task.sheet.columns[column][row] = result

    def _formulas_between(self, cell: Place, changed: frozenset[Place]) -> list[Task]:
        """The formulas that the cell depends on and that depend on a changed cell."""
        inputs: dict[WorkingSheet, CellIndex[None]] = defaultdict(CellIndex)
        for sheet, row, column in changed:
            inputs[self._sheet(sheet)].add(row, column, None)
        users = self._users(Ref(self._sheet(cell.sheet), cell.area))
        self._calculation.run(node for node in users if isinstance(node, Task))
        ranges = (node for node in users if isinstance(node, Ref))
        stack: list[Task | Ref] = [cells for cells in ranges if any(inputs[cells.sheet].within(cells.area))]
        affected: dict[Task | Ref, None] = {}
        while stack:
            node = stack.pop()
            if node not in affected:
                affected[node] = None
                stack += users[node]
        return [node for node in affected if isinstance(node, Task)]

    def _users(self, start: Ref) -> dict[Task | Ref, list[Task | Ref]]:
        """Each range and formula upstream of `start`, with the formulas and ranges that use it."""
        users: dict[Task | Ref, list[Task | Ref]] = {start: []}
        stack = list(users)
        while stack:
            node = stack.pop()
            for source in self._sources(node):
                if source not in users:
                    stack.append(source)
                users.setdefault(source, []).append(node)
        return users

    def _sources(self, node: Task | Ref) -> list[Task] | list[Ref]:
        """The formulas that may fill a range, or the ranges that a formula may read."""
        if isinstance(node, Ref):
            return node.sheet.formulas_in(node.area) + [task for task in self._spills if _may_grow_into(task, node)]
        functions = self._calculation.compiler.program(node).functions
        if not functions.isdisjoint({"OFFSET", "INDIRECT"}):
            return self._calculation.every_cell
        inputs = self._calculation.possible_inputs(node)
        # In A1:INDEX(B1:B9, n), the range can move between the cells that are named.
        return pieces_of(_bounds(inputs) if ":" in functions else inputs)


def _bounds(ranges: list[Ref]) -> list[Ref]:
    """For each sheet, the least range that holds all of these."""
    sheets = dict.fromkeys(sheet for sheet, _ in ranges)
    return [Ref(sheet, enclosing(area for on, area in ranges if on is sheet)) for sheet in sheets]


def _may_grow_into(spill: Task, cells: Ref) -> bool:
    sheet, area = cells
    if spill.sheet is not sheet or area.bottom < spill.row or area.right < spill.column:
        return False
    grown = Area(spill.row, spill.column, max(spill.row, area.top), max(spill.column, area.left))
    return all(spill.area.holds(*cell) or sheet.columns[cell[1]].get(cell[0]) is None for cell in positions(grown))

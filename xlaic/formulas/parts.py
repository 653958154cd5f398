"""A formula as it is written, and what any part of it gives in the cells that hold a copy."""

from collections.abc import Sequence

from xlaic.formulas.calculation import Calculation
from xlaic.formulas.compiler import Scope, function_name
from xlaic.formulas.formualizer_adapter import Node, parse
from xlaic.formulas.implicit_intersection import Mode
from xlaic.formulas.references import OneCell
from xlaic.formulas.sheets import Expression, Place, Program, Range, Ref, Task, Waiting
from xlaic.formulas.values import Array
from xlaic.reading.cells import Cell

Part = Cell | Array | Range


class Written:
    """Each method raises NotComputed for a part that the evaluator does not compute."""

    def __init__(self, calculation: Calculation, task: Task) -> None:
        self._calculation, self._sheet, self._formula = calculation, task.sheet, task.formula
        program = calculation.compiler.program(task)
        self.is_array = task.formula.kind != "normal"
        self.reads_cells = bool(program.references or program.computed_references or program.opaque)

    @property
    def tree(self) -> Node:
        return parse(self._formula.text)

    def corner(self, cell: Place) -> Place:
        """The first cell of the formula that fills this one."""
        return self._task(cell).place

    def part(self, node: Node, cells: Sequence[Place], over_ranges: bool = False) -> list[Part]:
        """For each cell, the range that a part of its formula refers to, or else that part's value."""
        expression = self._compiled(node, over_ranges)
        return [self._result(expression, self._task(cell)) for cell in cells]

    def cells_read(self, node: Node, cells: Sequence[Place]) -> list[Place] | None:
        """For each cell, the one that a plain reference such as B$2 means there. None for any other part."""
        reference = self._compiled(node, False) if node["node_type"] == "Reference" else None
        if self.is_array or not isinstance(reference, OneCell):
            return None
        return reference.places(cells)

    def _compiled(self, node: Node, over_ranges: bool) -> Expression:
        mode = Mode.FORCED if over_ranges else Mode.PLAIN
        if self.is_array:
            mode = Mode.ARRAY
        scope = Scope(self._calculation.compiler, Program(), self._sheet, self._formula.written_at, mode)
        if node["node_type"] == "Function" and function_name(node["name"]) == "INDIRECT":
            return scope.indirect(node["args"])
        return scope.value(node)

    def _task(self, cell: Place) -> Task:
        return self._sheet.formula_cells.items[cell.row, cell.column]

    def _result(self, expression: Expression, task: Task) -> Part:
        while True:
            try:
                value = expression(Task(task.sheet, task.formula, task.area))  # a stand-in, to keep the task's calls
            except Waiting as waiting:
                self._calculation.run(waiting.tasks)
            else:
                return value.range if isinstance(value, Ref) else value

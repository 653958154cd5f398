"""What a range means where one value is expected."""

from enum import IntEnum, auto

from xlaic.formulas.sheets import Ref, Task, Value
from xlaic.formulas.values import Array, NotComputed
from xlaic.reading.cells import VALUE_ERROR, Cell


class Mode(IntEnum):
    PLAIN = auto()  # the range's cell in the formula's own row or column
    MEANT_WHOLE = auto()  # a spreadsheet would take that one cell too, where the author must have meant them all
    FORCED = auto()  # every cell, because a function such as SUMPRODUCT asks for it
    ARRAY = auto()  # every cell, in an array formula

    @property
    def over_ranges(self) -> bool:
        return self in (Mode.FORCED, Mode.ARRAY)


def needs_array_formula(what: str) -> NotComputed:
    return NotComputed(f"it {what}, which needs an array formula (Ctrl+Shift+Enter)")


def single(reference: Ref, task: Task, mode: Mode) -> Cell | Array:
    """What a reference gives where one value is expected: a cell, or an array to work through."""
    sheet, area = reference
    top, left, bottom, right = area
    if top == bottom and left == right:
        return sheet.cell(top, left)
    if mode.over_ranges:
        return sheet.read(area)
    if mode is Mode.MEANT_WHOLE:
        raise needs_array_formula(f"works on each cell of {area}")
    row = top if top == bottom else task.row
    column = left if left == right else task.column
    return sheet.cell(row, column) if area.holds(row, column) else VALUE_ERROR


def one_value(value: Value, task: Task) -> Cell:
    """What a plain formula shows of a range or array."""
    if isinstance(value, Ref):
        value = single(value, task, Mode.PLAIN)
    return value.cells[0] if isinstance(value, Array) else value

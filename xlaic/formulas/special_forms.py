"""Functions that choose which of their arguments to compute, or that need the formula's own place."""

from collections.abc import Callable
from functools import partial
from typing import Any

from xlaic.formulas.formualizer_adapter import Node
from xlaic.formulas.functions.registry import broadcast
from xlaic.formulas.implicit_intersection import Mode, needs_array_formula, one_value, single
from xlaic.formulas.sheets import Expression, Ref, Task, Value
from xlaic.formulas.values import FALSE, Array, Failed, NotComputed, compare, disputed, to_truth, to_value, to_whole
from xlaic.reading.cells import NA_ERROR, VALUE_ERROR, Cell, CellError

Form = Callable[[list[Expression], list[Node], Mode], Expression]  # takes the arguments both compiled and as parsed
Getter = Callable[[int], Cell]  # computes the argument at a position, as one value
Chooser = Callable[[Getter, int], int]  # given the number of arguments, the position of the one that is the result


class _NotSingle(Exception):
    """What a choice depends on is an array."""


def _choice(name: str, choose: Chooser, arguments: list[Expression], nodes: list[Node], mode: Mode) -> Expression:
    has_gaps = name == "IF" and len(nodes) == 2
    if has_gaps:
        arguments = [*arguments, lambda _: FALSE]
    omitted = {index for index, node in enumerate(nodes) if node["node_type"] == "Omitted"}
    count = len(arguments)

    def pick(*cells: Cell) -> Cell:
        try:
            return cells[choose(cells.__getitem__, count)]
        except Failed as failure:
            return failure.error

    def run(task: Task) -> Value:
        known: dict[int, Value] = {}

        def get(index: int, allow_array: bool = False) -> Any:
            if index not in known:
                value = arguments[index](task)
                known[index] = single(value, task, mode) if type(value) is Ref else value
            if type(known[index]) is Array and not allow_array:
                raise _NotSingle
            return known[index]

        try:
            chosen = choose(get, count)
        except Failed as failure:
            return failure.error
        except _NotSingle:
            if mode is Mode.FORCED and nodes[0]["node_type"] != "Array":
                raise needs_array_formula(f"uses {name} on each cell of a range") from None
            given = [0.0 if index in omitted else get(index, allow_array=True) for index in range(count)]
            result = broadcast(partial(map, pick), given, range(count))
            result.has_gaps = has_gaps or any(type(x) is Array and x.has_gaps for x in known.values())
            task.sheet.memo.work += result.distinct_rows * result.width
            return result
        return known[chosen] if chosen in known else arguments[chosen](task)

    return run


def _choose(get: Getter, count: int) -> int:
    if not 1 <= (index := to_whole(get(0))) < count:
        raise Failed(VALUE_ERROR)
    return index


def _ifs(get: Getter, count: int) -> int:
    for index in range(0, count - 1, 2):
        if to_truth(get(index)):
            return index + 1
    raise Failed(NA_ERROR)


def _is_case(value: Cell, case: Cell) -> bool:
    """Unlike `=`, SWITCH gives an empty cell one type: a number in Excel, and text in LibreOffice."""
    if value is None and case is FALSE:
        return False
    if (value is None and case in ("", 0.0)) or (case is None and value in ("", FALSE)):
        raise disputed('matches an empty cell with 0, "" or FALSE in SWITCH')
    return compare(value, case, ordered=False) == 0


def _switch(get: Getter, count: int) -> int:
    for index in range(1, count - 1, 2):
        if _is_case(to_value(get(0)), to_value(get(index))):
            return index + 1
    if count % 2:  # no default
        raise Failed(NA_ERROR)
    return count - 1


def _position(of_columns: bool, arguments: list[Expression], _: list[Node], mode: Mode) -> Expression:
    """ROW and COLUMN."""

    def run(task: Task) -> Value:
        value = arguments[0](task) if arguments else Ref(task.sheet, task.area)
        if not isinstance(value, Ref):
            return value if isinstance(value, CellError) else VALUE_ERROR
        top, left, bottom, right = value.area
        numbers = range(left + 1, right + 2) if of_columns else range(top + 1, bottom + 2)
        if len(numbers) == 1 or mode is Mode.PLAIN:
            return float(numbers[0])
        if not mode.over_ranges:
            raise needs_array_formula(f"numbers each cell of {value.area}")
        cells: list[Cell] = list(map(float, numbers))
        return Array(cells, 1, len(cells)) if of_columns else Array(cells, len(cells), 1)

    return run


def _spill_of(anchor: Value) -> Ref:
    source = anchor.sheet.tasks.get(anchor.area[:2]) if isinstance(anchor, Ref) else None
    if source is None or source.formula.kind == "normal":
        raise NotComputed("it refers to the spill of a cell that holds no array formula")
    return Ref(source.sheet, source.area)


SPECIAL_FORMS: dict[str, tuple[int, int, Form]] = {  # with the least and the most arguments
    "IF": (2, 3, partial(_choice, "IF", lambda get, _: 1 if to_truth(get(0)) else 2)),
    "IFERROR": (2, 2, partial(_choice, "IFERROR", lambda get, _: 1 if isinstance(get(0), CellError) else 0)),
    "IFNA": (2, 2, partial(_choice, "IFNA", lambda get, _: 1 if get(0) == NA_ERROR else 0)),
    "CHOOSE": (2, 255, partial(_choice, "CHOOSE", _choose)),
    "IFS": (2, 254, partial(_choice, "IFS", _ifs)),
    "SWITCH": (3, 254, partial(_choice, "SWITCH", _switch)),
    "ROW": (0, 1, partial(_position, False)),
    "COLUMN": (0, 1, partial(_position, True)),
    "ANCHORARRAY": (1, 1, lambda arguments, *_: lambda task: _spill_of(arguments[0](task))),  # A1#
    "SINGLE": (1, 1, lambda arguments, *_: lambda task: one_value(arguments[0](task), task)),  # @A1:A9
}

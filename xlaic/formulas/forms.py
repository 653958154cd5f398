"""Functions that choose which of their arguments to compute, or that need the formula's own place; and our own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from xlaic.catalogue import FUNCTIONS, evaluate
from xlaic.catalogue.definition import Argument, is_block
from xlaic.engine.findings import Finding, Refused
from xlaic.formulas.engine import Node
from xlaic.formulas.functions.registry import broadcast
from xlaic.formulas.grid import Call, Ref, Task, Value, filled, whole
from xlaic.formulas.modes import Mode, needs_array_formula, one_value, single
from xlaic.formulas.references import Evaluator
from xlaic.formulas.values import FALSE, Array, Failed, NotComputed, compare, to_truth, to_value, to_whole
from xlaic.table.cells import NA_ERROR, VALUE_ERROR, Cell, CellError

if TYPE_CHECKING:
    from xlaic.formulas.compiler import Scope

Form = Callable[["Scope", list[Node]], Evaluator]
# Given a way to get each argument as one value, and their number: the position of the argument that is the result.
Chooser = Callable[[Callable[[int], Cell], int], int]

FORMS: dict[str, tuple[int, int, Form]] = {}  # with the least and the most arguments


class _NotSingle(Exception):
    """What a choice depends on is an array."""


def _choice(name: str, least: int, most: int) -> Callable[[Chooser], Chooser]:
    def enter(choose: Chooser) -> Chooser:
        FORMS[name] = least, most, partial(_compile_choice, name, choose)
        return choose

    return enter


def _compile_choice(name: str, choose: Chooser, scope: Scope, nodes: list[Node]) -> Evaluator:
    has_gaps = name == "IF" and len(nodes) == 2
    arguments = list(map(scope.value, nodes))
    arguments += [lambda _: FALSE] * has_gaps
    omitted = {index for index, node in enumerate(nodes) if node["node_type"] == "Omitted"}
    count, mode, memo = len(arguments), scope.mode, scope.compiler.memo

    def pick(*cells: Cell) -> Cell:
        try:
            return cells[choose(cells.__getitem__, count)]
        except Failed as failure:
            return failure.error

    def run(task: Task) -> Value:
        known: dict[int, Value] = {}

        def get(index: int, as_array: bool = False) -> Any:
            if index in known:
                value = known[index]
            else:
                value = arguments[index](task)
                value = known[index] = single(value, task, mode) if type(value) is Ref else value
            if type(value) is Array and not as_array:
                raise _NotSingle
            return value

        try:
            chosen = choose(get, count)
        except Failed as failure:
            return failure.error
        except _NotSingle:
            if mode is Mode.FORCED and nodes[0]["node_type"] != "Array":
                raise needs_array_formula(f"uses {name} on each cell of a range") from None
            given = [0.0 if index in omitted else get(index, True) for index in range(count)]
            result = broadcast(pick, given, range(count))
            result.has_gaps = has_gaps or any(type(x) is Array and x.has_gaps for x in known.values())
            memo.work += result.varied * result.width
            return result
        return known[chosen] if chosen in known else arguments[chosen](task)

    return run


@_choice("IF", 2, 3)
def _if(get: Callable[[int], Cell], _: int) -> int:
    return 1 if to_truth(get(0)) else 2


@_choice("IFERROR", 2, 2)
def _if_error(get: Callable[[int], Cell], _: int) -> int:
    return int(isinstance(get(0), CellError))


@_choice("IFNA", 2, 2)
def _if_missing(get: Callable[[int], Cell], _: int) -> int:
    return int(get(0) == NA_ERROR)


@_choice("CHOOSE", 2, 255)
def _choose(get: Callable[[int], Cell], count: int) -> int:
    if not 1 <= (index := to_whole(get(0))) < count:
        raise Failed(VALUE_ERROR)
    return index


@_choice("IFS", 2, 254)
def _ifs(get: Callable[[int], Cell], count: int) -> int:
    for index in range(0, count - 1, 2):
        if to_truth(get(index)):
            return index + 1
    raise Failed(NA_ERROR)


@_choice("SWITCH", 3, 254)
def _switch(get: Callable[[int], Cell], count: int) -> int:
    for index in range(1, count - 1, 2):
        if compare(to_value(get(0)), to_value(get(index)), ordered=False) == 0:
            return index + 1
    if count % 2:
        raise Failed(NA_ERROR)
    return count - 1


def _position(axis: int, scope: Scope, nodes: list[Node]) -> Evaluator:
    """ROW for axis 0 and COLUMN for axis 1."""
    target = scope.value(nodes[0]) if nodes else lambda task: Ref(task.grid, task.area)

    def run(task: Task) -> Value:
        value = target(task)
        if not isinstance(value, Ref):
            return value if isinstance(value, CellError) else VALUE_ERROR
        first, last = value.area[axis] + 1, value.area[axis + 2] + 1
        if first == last or scope.mode is Mode.PLAIN:
            return float(first)
        if not scope.mode.over_ranges:
            raise needs_array_formula(f"numbers each cell of {value.area}")
        numbers: list[Cell] = list(map(float, range(first, last + 1)))
        return Array(numbers, 1, len(numbers)) if axis else Array(numbers, len(numbers), 1)

    return run


def _let(scope: Scope, nodes: list[Node]) -> Evaluator:
    if len(nodes) % 2 == 0 or any(node["node_type"] != "Reference" for node in nodes[:-1:2]):
        raise NotComputed("its formula cannot be read")
    steps = []
    for name, node in zip(nodes[:-1:2], nodes[1::2], strict=True):
        key = object()
        steps.append((key, scope.value(node)))
        scope = scope._replace(variables={**scope.variables, name["reference"].lower(): key})
    body = scope.value(nodes[-1])

    def run(task: Task) -> Value:
        for key, step in steps:
            task.names[key] = step(task)
        return body(task)

    return run


def _spill_of(scope: Scope, nodes: list[Node]) -> Evaluator:
    """`A1#`"""
    anchor = scope.value(nodes[0])

    def run(task: Task) -> Ref:
        value = anchor(task)
        source = value.grid.tasks.get(value.area[:2]) if isinstance(value, Ref) else None
        if source is None or source.formula.kind == "normal":
            raise NotComputed("it refers to the spill of a cell that holds no array formula")
        return Ref(source.grid, source.area)

    return run


def _one_of(scope: Scope, nodes: list[Node]) -> Evaluator:
    """`@A1:A9`"""
    inner = scope.value(nodes[0])
    return lambda task: one_value(inner(task), task)


FORMS["ROW"] = 0, 1, partial(_position, 0)
FORMS["COLUMN"] = 0, 1, partial(_position, 1)
FORMS["LET"] = 3, 253, _let
FORMS["ANCHORARRAY"] = 1, 1, _spill_of
FORMS["SINGLE"] = 1, 1, _one_of


def _argument(value: Value, is_range: bool) -> Argument:
    if isinstance(value, Ref):
        grid, (top, left, bottom, right) = value
        if top == bottom and left == right:
            return grid.cell(top, left)
    elif not isinstance(value, Array):
        return value
    return (filled if is_range else whole)(value).derived(Array.rows)


def xlaic_call(scope: Scope, name: str, nodes: Sequence[Node]) -> Evaluator:
    parameters = FUNCTIONS[name].parameters
    if len(nodes) > len(parameters):
        raise NotComputed(f"it gives too many arguments to {FUNCTIONS[name].signature}")
    ranges = [parameter.shape == "range" for parameter in parameters[: len(nodes)]]
    parts = [
        (scope.within(Mode.MEANT_WHOLE) if r else scope).value(node) for r, node in zip(ranges, nodes, strict=True)
    ]
    table_at = next((i for i, parameter in enumerate(parameters[: len(nodes)]) if parameter.name == "table"), None)
    rules, memo = scope.compiler.rules, scope.compiler.memo

    def make_call(values: tuple[Value, ...]) -> tuple[Call, Value]:
        arguments = list(map(_argument, values, ranges))
        table = values[table_at] if table_at is not None else None
        refusal: tuple[Finding, ...] = ()
        try:
            result = evaluate(name, arguments, rules)
        except Refused as refused:
            result, refusal = VALUE_ERROR, refused.findings
        call = Call(name, arguments, table if isinstance(table, Ref) else None, result, refusal)
        if is_block(result):
            return call, Array(list(chain.from_iterable(result)), len(result), len(result[0]))
        return call, result

    def run(task: Task) -> Value:
        values = tuple([part(task) for part in parts])
        found: tuple[Call, Value] | None = memo.get((name, values))
        if found is None:
            found = make_call(values)
            if type(found[1]) is Array:  # INDEX(AICTABLE(...), row, column) in every cell of a block
                memo.keep((name, values), found, len(found[1].cells))
        task.calls.append(found[0])
        return found[1]

    return run

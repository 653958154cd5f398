"""Calls from a formula to xlaic's own functions."""

from collections.abc import Sequence
from itertools import chain

from xlaic.catalogue import evaluate
from xlaic.catalogue.definition import Argument, Function, Parameter, is_block
from xlaic.engine.findings import Refused
from xlaic.engine.rules import RuleBook
from xlaic.formulas.sheets import Call, Expression, Ref, Task, Value, filled, shape, whole
from xlaic.formulas.values import Array
from xlaic.table.cells import VALUE_ERROR


def catalogue_call(function: Function, arguments: Sequence[Expression], rules: RuleBook) -> Expression:
    def run(task: Task) -> Value:
        values = tuple([argument(task) for argument in arguments])
        if (function.name, values) in task.sheet.memo:
            call, result = task.sheet.memo[function.name, values]
        else:
            call = _call(function, values, rules)
            result = call.result
            if is_block(result):  # remembered for INDEX(AICTABLE(...), row, column) in every cell of a block
                result = Array(list(chain.from_iterable(result)), len(result), len(result[0]))
                task.sheet.memo.keep((function.name, values), (call, result), len(result.cells))
        task.calls.append(call)
        return result  # type: ignore[no-any-return]

    return run


def _call(function: Function, values: Sequence[Value], rules: RuleBook) -> Call:
    arguments, table = [], None
    for parameter, value in zip(function.parameters, values, strict=False):
        arguments.append(_argument(parameter, value))
        if parameter.kind == "table" and isinstance(value, Ref):
            table = value
    try:
        return Call(function, arguments, table, evaluate(function.name, arguments, rules), ())
    except Refused as refused:
        return Call(function, arguments, table, VALUE_ERROR, refused.findings)


def _argument(parameter: Parameter, value: Value) -> Argument:
    if not isinstance(value, Ref | Array):
        return value
    if isinstance(value, Ref) and shape(value.area) == (1, 1):
        return value.sheet.cell(value.area.top, value.area.left)
    array = filled(value) if parameter.shape == "range" else whole(value)
    return array.derived(Array.rows)

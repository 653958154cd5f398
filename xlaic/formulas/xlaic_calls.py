"""Calls from a formula to xlaic's own functions."""

from collections.abc import Sequence
from itertools import chain

from xlaic.engine.findings import Finding, Refused
from xlaic.engine.rules import RuleBook
from xlaic.formulas.sheets import COMPUTED_CELL, Call, Expression, Ref, Task, Value, filled, shape, whole
from xlaic.formulas.values import Array
from xlaic.functions import evaluate
from xlaic.functions.definition import Argument, Function, Parameter, as_block, is_block
from xlaic.reading.addresses import address, parse_area
from xlaic.reading.cells import VALUE_ERROR


def xlaic_call(function: Function, arguments: Sequence[Expression], rules: RuleBook) -> Expression:
    def run(task: Task) -> Value:
        values = tuple([argument(task) for argument in arguments])
        if (function.name, values) in task.sheet.memo:
            call, result = task.sheet.memo[function.name, values]
        else:
            call = _call(function, values, rules)
            result = call.result
            if is_block(result):  # remembered for INDEX(AICTABLE(...), row, column) in every cell of a block
                result = Array(list(chain.from_iterable(result)), len(result), len(result[0]))
                task.sheet.memo.keep((function.name, values), (call, result), len(result.cells) * COMPUTED_CELL)
            elif call.refusal:
                task.sheet.memo.keep((function.name, values), (call, result))
        task.calls += (call,)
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
        findings = refused.findings
    if values and function.parameters[0].kind == "records" and isinstance(values[0], Ref):
        records = values[0]
        if records.area.top and any(finding.cell for finding in findings):
            findings = _with_sheet_rows(function, arguments, records.area.top, rules)
        findings = tuple(_placed_on_sheet(finding, records) for finding in findings)
    return Call(function, arguments, table, VALUE_ERROR, findings)


def _with_sheet_rows(
    function: Function, arguments: Sequence[Argument], top: int, rules: RuleBook
) -> tuple[Finding, ...]:
    """The findings on bad records, worded with the sheet's row numbers by putting empty rows above the records.

    A bad record is refused as it is read, so nothing is fitted.
    """
    rows = as_block(arguments[0])
    above = ((None,) * len(rows[0]),) * top
    try:
        evaluate(function.name, [above + rows, *arguments[1:]], rules)
    except Refused as refused:
        return refused.findings
    return ()


def _placed_on_sheet(finding: Finding, records: Ref) -> Finding:
    place = parse_area(finding.cell or "")
    cell = place and address(place.top, records.area.left + place.left)
    return finding._replace(sheet=records.sheet.name, cell=cell)


def _argument(parameter: Parameter, value: Value) -> Argument:
    if not isinstance(value, Ref | Array):
        return value
    if isinstance(value, Ref) and shape(value.area) == (1, 1):
        return value.sheet.cell(value.area.top, value.area.left)
    array = filled(value) if parameter.shape == "range" else whole(value)
    return array.derived(Array.rows)

"""What a calculation has to say, with cells that share a reason gathered into one finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal

from xlaic.engine.findings import Finding, Refused
from xlaic.engine.rules import RuleBook
from xlaic.formulas.sheets import Call, Task, positions
from xlaic.functions import evaluate
from xlaic.functions.definition import as_block, is_block
from xlaic.functions.losses import fit_results
from xlaic.reading.addresses import Area, address, parse_area
from xlaic.reading.cells import VALUE_ERROR, CellError

_FIT_KINDS: dict[str, Literal["severity", "frequency"]] = {
    "AICFIT": "severity",
    "AICPRICE": "severity",
    "AICFITCOUNTS": "frequency",
}


def _stacked(areas: Iterable[Area]) -> list[Area]:
    """The areas, with those that stand directly below each other joined into one."""
    joined: list[Area] = []
    for area in sorted(areas, key=lambda area: (area.left, area.right, area.top)):
        if joined and (joined[-1].left, joined[-1].right, joined[-1].bottom + 1) == (area.left, area.right, area.top):
            area = area._replace(top=joined.pop().top)
        joined.append(area)
    return joined


def _transposed(areas: Iterable[Area]) -> list[Area]:
    return [Area(left, top, right, bottom) for top, left, bottom, right in areas]


def _report(rules: RuleBook, rule: str, tasks: Sequence[Task], **fields: str) -> Finding:
    columns = _stacked({task.area for task in tasks})
    blocks = sorted(_transposed(_stacked(_transposed(columns))))
    cells = ", ".join(address(*area[:2]) if area[:2] == area[2:] else str(area) for area in blocks)
    sheet, row, column = tasks[0].place
    return rules.report(rule, sheet=sheet, cell=address(row, column), cells=cells, **fields)


def not_computed(failed: Iterable[Task], rules: RuleBook) -> Iterator[Finding]:
    """Findings for the formulas that could not be computed, and then for those that they held up."""
    groups: dict[tuple[bool, bool, str, str], list[Task]] = defaultdict(list)
    for task in sorted(failed, key=lambda task: task.cause is not task):
        groups[task.cause is not task, task.trusted, task.sheet.name, (task.cause or task).reason].append(task)
    for (held_up, trusted, _, why), tasks in groups.items():
        if held_up:
            others = " and the like" if len({task.cause for task in tasks}) > 1 else ""
            why = f"it depends on {tasks[0].cause}{others}, not computed because {why}"
        yield _report(rules, "stored-value-kept" if trusted else "formula-not-computed", tasks, why=why)


def _errors(call: Call, rules: RuleBook) -> list[Finding]:
    """Why a call is refused. A range of labels gives no reasons, so the first refused label is asked for alone."""
    findings = call.refusal
    if is_block(call.result) and (refused_rows := [r for r, cells in enumerate(call.result) if VALUE_ERROR in cells]):
        row = refused_rows[0]
        column = call.result[row].index(VALUE_ERROR)
        alone = [
            x[row % len(x)][column % len(x[0])] if p.shape == "values" and is_block(x) else x for p, x in call.given
        ]
        try:
            evaluate(call.function.name, alone, rules)
        except Refused as refused:
            findings = refused.findings
    return [finding for finding in findings if finding.severity == "error" and not finding.waived]


def _explain(call: Call, finding: Finding) -> str:
    place = parse_area(finding.cell or "")
    if finding.sheet and place:
        return f"{finding.rule} at {finding.place}: {finding.message}"
    if call.table is None or place is None:
        return str(finding)
    sheet, area = call.table
    return f"{finding.rule} at {sheet.name}!{address(area.top + place.top, area.left + place.left)}: {finding.message}"


def _hides(task: Task, call: Call) -> bool:
    """Whether a formula that shows no error shows a value in place of this call's refusal."""
    if any(other.function.on_refusal for other in task.calls):  # it shows the reason
        return False
    picks_one_cell = is_block(call.result) and task.formula.kind == "normal"
    return not picks_one_cell or bool(task.program and "IFERROR" in task.program.functions)


def refusals(tasks: Iterable[Task], rules: RuleBook, *, of_tables: bool = True) -> Iterator[Finding]:
    """Refused calls, and formulas that hide one. Without `of_tables`, a table's own faults are left to its verdict."""
    groups: dict[tuple[str, str, str, str], list[Task]] = defaultdict(list)
    explained: dict[int, list[Finding]] = {}  # many formulas can share one call
    for task in tasks:
        for call in task.calls:
            if id(call) not in explained:
                explained[id(call)] = _errors(call, rules)
            errors = explained[id(call)]
            if not errors:
                continue
            shown = (task.sheet.columns[column].get(row) for row, column in positions(task.area))
            if not any(isinstance(cell, CellError | Task) for cell in shown):
                if call.is_spare:
                    continue
                if _hides(task, call):
                    groups["refusal-hidden", task.sheet.name, call.function.name, ""].append(task)
            if not of_tables and call.table:
                errors = [finding for finding in errors if finding.cell is None]
            if errors:
                count = f" (1 of {len(errors)})" if len(errors) > 1 else ""
                why = _explain(call, errors[0]) + count
                groups["call-refused", task.sheet.name, call.function.name, why].append(task)
    for (rule, _, function, why), members in groups.items():
        yield _report(rules, rule, members, function=function, why=why)


def fit_warnings(tasks: Iterable[Task], rules: RuleBook) -> Iterator[Finding]:
    """What a fit's table cannot say, such as that a price is far from the experience, at the fit's first formula."""
    first: dict[int, tuple[Task, Call]] = {}  # many formulas can share one call
    for task in tasks:
        for call in task.calls:
            if call.function.name in _FIT_KINDS and is_block(call.result):
                first.setdefault(id(call), (task, call))
    for task, call in first.values():
        given = dict(zip_longest((parameter.name for parameter in call.function.parameters), call.arguments))
        for warning in fit_results(rules, _FIT_KINDS[call.function.name], as_block(given["records"]), given).warnings:
            yield warning._replace(sheet=task.sheet.name, cell=address(task.row, task.column))

"""What a calculation has to say, with cells that share a reason gathered into one finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from xlaic.catalogue import FUNCTIONS, evaluate
from xlaic.catalogue.definition import is_block
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.rules import RuleBook
from xlaic.formulas.grid import Call, Task, positions
from xlaic.table.addresses import Area, address, parse_area
from xlaic.table.cells import VALUE_ERROR, CellError, is_blank

_SUBJECTS = {"model", "numerator", "denominator", "loglik", "value"}


def _joined(areas: Iterable[Area]) -> list[Area]:
    """Areas that stand directly below each other as one, each with its rows and columns swapped."""
    runs: list[Area] = []
    for left, right, top, bottom in sorted((a.left, a.right, a.top, a.bottom) for a in areas):
        if runs and (runs[-1].top, runs[-1].bottom, runs[-1].right + 1) == (left, right, top):
            runs[-1] = runs[-1]._replace(right=bottom)
        else:
            runs.append(Area(left, top, right, bottom))
    return runs


def list_cells(tasks: Iterable[Task]) -> str:
    areas = sorted(_joined(_joined({task.area for task in tasks})))
    return ", ".join(address(*area[:2]) if area[:2] == area[2:] else str(area) for area in areas)


def _report(rules: RuleBook, event: str, tasks: Sequence[Task], **fields: str) -> Finding:
    return rules.report(event, sheet=tasks[0].grid.name, cell=tasks[0].address, cells=list_cells(tasks), **fields)


def not_computed(failed: Iterable[Task], rules: RuleBook) -> Iterator[Finding]:
    """The causes first, and then what they held up."""
    groups: dict[tuple[bool, bool, str, str], list[Task]] = defaultdict(list)
    for task in failed:
        groups[task.cause is not task, task.trusted, task.grid.name, (task.cause or task).reason].append(task)
    for (held_up, trusted, _, why), tasks in sorted(groups.items(), key=lambda group: group[0][0]):
        if held_up and (cause := tasks[0].cause):
            others = " and the like" * any(task.cause is not cause for task in tasks)
            why = f"it depends on {cause.grid.name}!{cause.address}{others}, not computed because {why}"
        yield _report(rules, "stored-value-kept" if trusted else "formula-not-computed", tasks, why=why)


def _reasons(call: Call, rules: RuleBook) -> tuple[Finding, ...]:
    """A range of labels is refused label by label, with no reason given; asking for one alone brings it out."""
    if not is_block(call.result):
        return call.refusal
    for r, row in enumerate(call.result):
        if VALUE_ERROR in row:
            c = row.index(VALUE_ERROR)
            blocks = zip(FUNCTIONS[call.name].parameters, call.arguments, strict=False)
            alone = [x[r % len(x)][c % len(x[0])] if p.shape == "values" and is_block(x) else x for p, x in blocks]
            try:
                evaluate(call.name, alone, rules)
            except Refused as refused:
                return refused.findings
            break
    return ()


def _explain(call: Call, finding: Finding) -> str:
    place = parse_area(finding.cell or "")
    if call.table is None or place is None:
        return str(finding)
    grid, area = call.table
    return f"{finding.rule} at {grid.name}!{address(area.top + place.top, area.left + place.left)}: {finding.message}"


def _is_spare(call: Call) -> bool:
    """A guarded call in a row that has no model yet hides nothing."""
    named = zip(FUNCTIONS[call.name].parameters, call.arguments, strict=False)
    return any(parameter.name in _SUBJECTS and not is_block(x) and is_blank(x) for parameter, x in named)


def _shows_reason(task: Task, call: Call) -> bool:
    return any(other.name == "AICCHECK" for other in task.calls) or (
        is_block(call.result) and task.formula.kind == "normal" and "IFERROR" not in task.formula.text.upper()
    )


def _shows_error(task: Task) -> bool:
    columns = task.grid.columns
    return any(isinstance(columns[column].get(row), CellError | Task) for row, column in positions(task.area))


def refusals(tasks: Iterable[Task], rules: RuleBook, *, of_tables: bool = True) -> Iterator[Finding]:
    """Refused calls, and formulas that hide one. Without `of_tables`, a table's own faults are left to its verdict."""
    groups: dict[tuple[str, str, str, str], list[Task]] = defaultdict(list)
    explained: dict[int, tuple[Finding, ...]] = {}
    for task in tasks:
        for call in task.calls:
            if id(call) not in explained:
                explained[id(call)] = _reasons(call, rules)
            errors = [finding for finding in explained[id(call)] if finding.severity == "error" and not finding.waived]
            if not errors:
                continue
            if not _shows_error(task):
                if _is_spare(call):
                    continue
                if not _shows_reason(task, call):
                    groups["refusal-hidden", task.grid.name, call.name, ""].append(task)
            if not of_tables and call.table:
                errors = [finding for finding in errors if finding.cell is None]
            if errors:
                more = f" (1 of {len(errors)})" * (len(errors) > 1)
                groups["call-refused", task.grid.name, call.name, _explain(call, errors[0]) + more].append(task)
    for (event, _, function, why), members in groups.items():
        yield _report(rules, event, members, function=function, why=why)

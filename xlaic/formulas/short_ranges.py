"""Finding models that stand next to a table's range, and so are left out of its weights."""

from collections.abc import Iterator

from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.formulas.calculation import Calculation
from xlaic.formulas.sheets import Ref, Task, WorkingSheet, filled
from xlaic.formulas.values import Array
from xlaic.reading.addresses import Area, address
from xlaic.reading.cells import Cell, is_blank, key, to_text
from xlaic.reading.models import read_table
from xlaic.reading.models.view import Surroundings
from xlaic.reading.vocabulary import SCORE_ROLES
from xlaic.workbook.worksheet import LAST_ROW


def short_ranges(calculation: Calculation, rules: RuleBook) -> Iterator[Finding]:
    first_users: dict[Ref, Task] = {}
    for task in calculation.tasks:
        for call in task.calls:
            if call.table:
                first_users.setdefault(call.table, task)
    # Ranges stacked directly on each other are sets of their own.
    tops = {(sheet, area.left, area.top) for sheet, area in first_users}
    bottoms = {(sheet, area.left, area.bottom) for sheet, area in first_users}
    reported = set()  # one finding is enough for a column of formulas whose range slid as it was copied down
    for (sheet, area), task in first_users.items():
        for step, start, taken in ((1, area.bottom + 1, tops), (-1, area.top - 1, bottoms)):
            if (sheet, area.left, start) in taken or (step, task.program) in reported:
                continue
            if models := _models_from(start, step, Ref(sheet, area), calculation, rules):
                reported.add((step, task.program))
                nearest, *others = models.values()
                yield rules.report(
                    "range-stops-short",
                    sheet=task.sheet.name,
                    cell=address(task.row, task.column),
                    range=f"{sheet.name}!{area}",
                    model=f"{nearest} and {len(others):,} more" if others else nearest,
                    wanted=area._replace(top=min(area.top, *models), bottom=max(area.bottom, *models)),
                )


def _row(calculation: Calculation, sheet: WorkingSheet, area: Area, row: int) -> dict[int, Cell]:
    """By column, the values in one row of an area's columns."""
    columns = {column: cells for column, cells in sheet.columns.items() if area.left <= column <= area.right}
    calculation.run(cells[row] for cells in columns.values() if isinstance(cells.get(row), Task))
    return {column: cells.get(row) for column, cells in columns.items() if not isinstance(cells.get(row), Task)}


def _models_from(start: int, step: int, table_range: Ref, calculation: Calculation, rules: RuleBook) -> dict[int, str]:
    """By row, the labels of the unbroken run of models that begins in this row."""
    sheet, area = table_range
    if not 0 <= start <= LAST_ROW or float not in map(type, _row(calculation, sheet, area, start).values()):
        return {}
    table = read_table(filled(table_range).derived(Array.rows), rules.vocabulary, where=Surroundings("", *area[:2]))
    if table.transposed or table.account.is_unlabelled or not len(table) or (step < 0 and min(table.lines) > area.top):
        return {}
    at = {role: column.position for role, column in table.columns.items()}
    scores = [position for role, position in at.items() if role in (*SCORE_ROLES, "loglik", "quasi_loglik")]
    sets = {key(name) for name in table.names}
    labels = {}
    end = LAST_ROW + 1 if step > 0 else -1
    for row in range(start, end, step):
        cells = _row(calculation, sheet, area, row)
        label = cells.get(at["model"])
        if is_blank(label) or rules.vocabulary.hints("summary_rows", key(label).split(" ")[0]):
            break
        filled_in = [column for column in scores if isinstance(cells.get(column), float)]
        if not filled_in or any(_summarises(calculation, sheet.tasks.get((row, c)), table_range) for c in filled_in):
            break
        if "set" in at and key(cells.get(at["set"])) not in sets:
            break
        if "use" not in at or rules.vocabulary.value("use", cells.get(at["use"])) != "no":
            labels[row] = f'"{to_text(label)}"'
    return labels


def _summarises(calculation: Calculation, task: Task | None, table_range: Ref) -> bool:
    """Whether a formula is made from the table's own cells, as a minimum or a difference is."""
    sheet, area = table_range
    return task is not None and any(on is sheet and cells.overlaps(area) for on, cells in calculation.precedents(task))

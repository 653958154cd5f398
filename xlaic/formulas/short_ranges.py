"""Finding models that stand next to a table's range, and so are left out of its weights."""

from collections.abc import Iterator

from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.formulas.calculation import Calculation
from xlaic.formulas.grid import Grid, Ref, Task, filled
from xlaic.formulas.values import Array
from xlaic.table.addresses import Area
from xlaic.table.candidates import read_table
from xlaic.table.cells import Cell, is_blank, key, to_text
from xlaic.table.vocabulary import SCORE_ROLES
from xlaic.workbook.worksheet import LAST_ROW


def short_ranges(calculation: Calculation, rules: RuleBook) -> Iterator[Finding]:
    users: dict[Ref, Task] = {}
    for task in calculation.tasks:
        for call in task.calls:
            if call.table:
                users.setdefault(call.table, task)
    # Ranges stacked directly on each other are sets of their own.
    tops, bottoms = ({(grid, area.left, area[edge]) for grid, area in users} for edge in (0, 2))
    reported = set()
    for (grid, area), task in users.items():
        for step, start, taken in ((1, area.bottom + 1, tops), (-1, area.top - 1, bottoms)):
            # One finding is enough for a column of formulas whose range slid as it was copied down.
            copies = (step, id(calculation.compiler.formula(task)))
            if (grid, area.left, start) in taken or copies in reported:
                continue
            if models := _models_from(start, step, Ref(grid, area), calculation, rules):
                reported.add(copies)
                last = list(models)[-1]
                yield rules.report(
                    "range-stops-short",
                    sheet=task.grid.name,
                    cell=task.address,
                    range=f"{grid.name}!{area}",
                    model=next(iter(models.values())) + f" and {len(models) - 1:,} more" * (len(models) > 1),
                    wanted=str(area._replace(top=min(area.top, last), bottom=max(area.bottom, last))),
                )


def _row(calculation: Calculation, grid: Grid, area: Area, row: int) -> dict[int, Cell]:
    line = grid.used(area._replace(top=row, bottom=row))
    calculation.run(grid.unfinished(line))
    cells = {column: grid.columns[column].get(row) for column in range(line.left, line.right + 1)}
    return {column: cell for column, cell in cells.items() if not isinstance(cell, Task) and not is_blank(cell)}


def _models_from(start: int, step: int, table_range: Ref, calculation: Calculation, rules: RuleBook) -> dict[int, str]:
    """By row, the labels of the unbroken run of models that begins in this row."""
    grid, area = table_range
    if not 0 <= start <= LAST_ROW or float not in map(type, _row(calculation, grid, area, start).values()):
        return {}
    table = read_table(filled(table_range).derived(Array.rows), rules.vocabulary, area.top, area.left)
    if "model" not in table.columns or not len(table) or (step < 0 and min(table.lines) > area.top):
        return {}
    at = {role: column.position for role, column in table.columns.items()}
    scores = [position for role, position in at.items() if role in (*SCORE_ROLES, "loglik", "quasi_loglik")]
    sets = {key(name) for name in table.names}
    labels = {}
    for row in range(start, LAST_ROW + 1 if step > 0 else -1, step):
        cells = _row(calculation, grid, area, row)
        label = cells.get(at["model"])
        if is_blank(label) or rules.vocabulary.hints("summary_rows", key(label).split(" ")[0]):
            break
        filled_in = [column for column in scores if isinstance(cells.get(column), float)]
        if not filled_in or any(_summarises(calculation, grid.tasks.get((row, c)), table_range) for c in filled_in):
            break
        if "set" in at and key(cells.get(at["set"])) not in sets:
            break
        if "use" not in at or rules.vocabulary.value("use", cells.get(at["use"])) != "no":
            labels[row] = f'"{to_text(label)}"'
    return labels


def _summarises(calculation: Calculation, task: Task | None, table_range: Ref) -> bool:
    """Whether a formula is made from the table's own cells, as a minimum or a difference is."""
    grid, area = table_range
    return task is not None and any(r.grid is grid and r.area.overlaps(area) for r in calculation.references(task))

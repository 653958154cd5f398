"""Finding models that stand next to a table's range, and so are left out of its weights."""

from collections.abc import Iterator
from itertools import product

from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.formulas.calculation import Calculation
from xlaic.formulas.sheets import Ref, Task, filled
from xlaic.formulas.values import Array
from xlaic.reading.addresses import SHEET_COLUMNS, SHEET_ROWS, Area, address, enclosing
from xlaic.reading.candidates import Table
from xlaic.reading.cells import Cell, is_blank, key, to_text
from xlaic.reading.models import read_table
from xlaic.reading.models.non_model_rows import opens_summary
from xlaic.reading.origin import Origin
from xlaic.reading.vocabulary import SCORE_ROLES


def short_ranges(calculation: Calculation, rules: RuleBook) -> Iterator[Finding]:
    first_users: dict[Ref, Task] = {}
    for task in calculation.tasks:
        for call in task.calls:
            if call.table:
                first_users.setdefault(call.table, task)
    # Ranges that stand directly against each other are sets of their own.
    corners = {(sheet, *corner) for sheet, area in first_users for corner in (area[:2], area[2:])}
    reported = set()  # one finding is enough for a column of formulas whose range slid as it was copied down
    for ((sheet, area), task), across, step in product(first_users.items(), (False, True), (1, -1)):
        first = next(_lines_beyond(area, across, step), None)
        if not first or (step, task.program) in reported or (sheet, *(first[:2] if step > 0 else first[2:])) in corners:
            continue
        if not _has_own_figure(calculation, Ref(sheet, first), Ref(sheet, area), across):
            continue
        rows = filled(Ref(sheet, area)).derived(Array.rows)
        table = read_table(rows, rules.vocabulary, origin=Origin(area.top, area.left, sheet.name))
        is_headed = min(table.lines, default=0) > (area.left if across else area.top)
        if table.transposed != across or not len(table) or (step < 0 and is_headed):
            continue
        if models := _models_in(_lines_beyond(area, across, step), table, Ref(sheet, area), calculation, rules):
            reported.add((step, task.program))
            nearest, *others = models.values()
            yield rules.report(
                "range-stops-short",
                sheet=task.sheet.name,
                cell=address(task.row, task.column),
                range=f"{sheet.name}!{area}",
                model=f"{nearest} and {len(others):,} more" if others else nearest,
                wanted=enclosing([area, *models]),
            )


def _lines_beyond(area: Area, across: bool, step: int) -> Iterator[Area]:
    """The rows under or over an area, or the columns beside it, from the nearest on."""
    first, last, size = (area.left, area.right, SHEET_COLUMNS) if across else (area.top, area.bottom, SHEET_ROWS)
    for line in range(last + 1, size) if step > 0 else range(first - 1, -1, -1):
        yield area._replace(left=line, right=line) if across else area._replace(top=line, bottom=line)


def _places(line: Ref, across: bool) -> dict[int, tuple[int, int]]:
    """By their position along the line, the rows and columns of its cells that may hold anything."""
    sheet, area = line
    if across:
        cells, rows = sheet.columns.get(area.left, {}), range(area.top, area.bottom + 1)
        return {row: (row, area.left) for row in min(cells, rows, key=len) if row in cells and row in rows}
    return {column: (area.top, column) for column in sheet.columns if area.left <= column <= area.right}


def _cells(calculation: Calculation, line: Ref, across: bool) -> dict[int, Cell]:
    columns, places = line.sheet.columns, _places(line, across)
    calculation.run(cell for row, column in places.values() if isinstance(cell := columns[column].get(row), Task))
    cells = {position: columns[column].get(row) for position, (row, column) in places.items()}
    return {position: cell for position, cell in cells.items() if not isinstance(cell, Task)}


def _has_own_figure(calculation: Calculation, line: Ref, table_range: Ref, across: bool) -> bool:
    """Most lines beside a table have none, such as its column of weights, and then the table need not be read."""
    places, cells = _places(line, across), _cells(calculation, line, across)
    tasks = (line.sheet.tasks.get(places[position]) for position, cell in cells.items() if isinstance(cell, float))
    return not all(_summarises(calculation, task, table_range) for task in tasks)


def _models_in(
    lines: Iterator[Area], table: Table, table_range: Ref, calculation: Calculation, rules: RuleBook
) -> dict[Area, str]:
    """The labels of the unbroken run of models with which these lines begin."""
    at = {role: column.position for role, column in table.columns.items()}
    scores = [position for role, position in at.items() if role in (*SCORE_ROLES, "loglik", "quasi_loglik")]
    sets = {key(name) for name in table.names}
    sheet, labels = table_range.sheet, {}
    for area in lines:
        line = Ref(sheet, area)
        cells, places = _cells(calculation, line, table.transposed), _places(line, table.transposed)
        label = cells.get(at["model"])
        if is_blank(label) or opens_summary(rules.vocabulary, to_text(label)):
            break
        formulas = [sheet.tasks.get(places[position]) for position in scores if isinstance(cells.get(position), float)]
        if not formulas or any(_summarises(calculation, task, table_range) for task in formulas):
            break
        if "set" in at and key(cells.get(at["set"])) not in sets:
            break
        if "use" not in at or rules.vocabulary.value("use", cells.get(at["use"])) != "no":
            labels[area] = f'"{to_text(label)}"'
    return labels


def _summarises(calculation: Calculation, task: Task | None, table_range: Ref) -> bool:
    """Whether a formula is made from the table's own cells, as a minimum or a difference is."""
    sheet, area = table_range
    return task is not None and any(on is sheet and cells.overlaps(area) for on, cells in calculation.precedents(task))

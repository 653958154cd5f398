"""What `xlaic check` learns from a workbook's formulas."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xlaic.batch.template_flag import flag_findings
from xlaic.catalogue import FUNCTIONS
from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.formulas.calculation import Calculation, compute
from xlaic.formulas.calls import has_call
from xlaic.formulas.grid import Call, Grid, Task
from xlaic.formulas.lineage import Lineage
from xlaic.formulas.reporting import not_computed, refusals
from xlaic.formulas.short_ranges import short_ranges
from xlaic.formulas.values import NAME_ERROR
from xlaic.table.addresses import Area, address
from xlaic.table.cells import NOT_COMPUTED, Cell, key, to_text
from xlaic.workbook.package import open_package
from xlaic.workbook.structure import read_book

_STALE_LISTED = 20  # on each sheet; one changed input can make thousands


class PointedTable(NamedTuple):
    sheet: str
    area: Area
    criterion: str | None
    set: str | None


class Review(NamedTuple):
    values: dict[str, dict[tuple[int, int], Cell]]  # to take in place of the stored ones
    tables: list[PointedTable]
    findings: list[Finding]
    lineage: Lineage


def review(data: bytes, rules: RuleBook, found: Mapping[str, Sequence[Area]] | None = None) -> Review:
    """Compute the formulas and compare them with what is stored.

    `found` gives, by sheet, the tables seen among the stored values. Where an application has calculated the file,
    only they, the xlaic calls and whatever feeds either are then verified.
    """
    book = read_book(open_package(data))
    calls_in_names = any(map(has_call, book.names.values()))

    def wanted(calculation: Calculation) -> Iterator[Task]:
        if found is None or not book.calculated or calls_in_names:
            yield from calculation.tasks
            return
        for grid in calculation.grids.values():
            for task in grid.tasks.values():
                if grid.sheet.stored(task.row, task.column) in (None, NAME_ERROR) or has_call(task.formula.text):
                    yield task
            for area in found.get(grid.name, ()):
                yield from grid.unfinished(area)

    calculation = compute(book, rules, trust=True, wanted=wanted)
    short = list(short_ranges(calculation, rules))
    tasks = list(calculation.tasks)
    held_up = [task for task in tasks if task.calls_xlaic and task.cause and not task.trusted]
    needed = dict.fromkeys([*filter(None, (task.cause for task in held_up)), *held_up])
    findings = [
        *(finding for grid in calculation.grids.values() for finding in _stale(calculation, grid, rules)),
        *not_computed((task for task in needed if not task.trusted), rules),
        *refusals(tasks, rules, of_tables=False),
        *short,
        *flag_findings(calculation, rules),
    ]
    values = {grid.name: cells for grid in calculation.grids.values() if (cells := _corrections(grid))}
    tables = _tables([call for task in tasks for call in task.calls])
    return Review(values, tables, findings, Lineage(calculation, rules.vocabulary))


def _corrections(grid: Grid) -> dict[tuple[int, int], Cell]:
    cells = {(row, column): grid.columns[column].get(row) for row, column in grid.results()}
    return {
        position: NOT_COMPUTED if isinstance(value, Task) else value
        for position, value in cells.items()
        if value != grid.sheet.stored(*position)
    }


def _shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return f'"{cell[:80]}"'
    return f"{cell:.12g}" if isinstance(cell, float) else to_text(cell) or "nothing"


def _stale(calculation: Calculation, grid: Grid, rules: RuleBook) -> Iterator[Finding]:
    """#NAME? is what a spreadsheet without the add-in stores: no result at all, rather than an old one."""
    stale = [
        (row, column, stored, fresh)
        for column, rows in calculation.changed[grid].items()
        for row in rows
        if (stored := grid.sheet.stored(row, column)) not in (None, NAME_ERROR)
        and not isinstance(fresh := grid.columns[column].get(row), Task)
    ]
    stale.sort(key=lambda cell: cell[:2])
    for row, column, stored, fresh in stale[:_STALE_LISTED]:
        cell = address(row, column)
        yield rules.report(
            "stored-result-stale", sheet=grid.name, cell=cell, stored=_shown(stored), fresh=_shown(fresh)
        )
    if rest := stale[_STALE_LISTED:]:
        yield rules.report("more-results-stale", sheet=grid.name, cell=address(*rest[0][:2]), count=f"{len(rest):,}")


def _tables(calls: Sequence[Call]) -> list[PointedTable]:
    tables: dict[object, PointedTable] = {}
    for call in calls:
        if call.table:
            given = dict(zip((p.name for p in FUNCTIONS[call.name].parameters), call.arguments, strict=False))
            criterion, name = (_word(given.get(parameter)) for parameter in ("criterion", "set"))
            identity = (call.table, key(criterion), key(name))
            if identity not in tables:
                grid, area = call.table
                tables[identity] = PointedTable(grid.name, grid.used(area), criterion, name)
    return list({(t.sheet, t.area, key(t.criterion), key(t.set)): t for t in tables.values()}.values())


def _word(argument: object) -> str | None:
    return (to_text(argument) or None) if isinstance(argument, str | float) else None

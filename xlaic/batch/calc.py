"""Computing a workbook with no spreadsheet application."""

from collections.abc import Iterator
from typing import NamedTuple

from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook, load_rules
from xlaic.formulas.calculation import compute
from xlaic.formulas.grid import Grid, Task
from xlaic.formulas.reporting import not_computed, refusals
from xlaic.formulas.short_ranges import short_ranges
from xlaic.formulas.values import nearly_equal
from xlaic.table.cells import Cell
from xlaic.workbook.package import open_package
from xlaic.workbook.patching import Position, patch_sheet, replace_parts
from xlaic.workbook.structure import read_book


class Calculated(NamedTuple):
    data: bytes  # the workbook with its results stored
    findings: list[Finding]
    formulas: int
    computed: int


def calculate(data: bytes, rules: RuleBook | None = None) -> Calculated:
    """Compute the formulas of an .xlsx or .xlsm file and store their results. Nothing else in the file changes."""
    rules = rules or load_rules()
    package = open_package(data)
    book = read_book(package)
    calculation = compute(book, rules, trust=False)
    parts = {}
    for grid in calculation.grids.values():
        values = dict(_new_values(grid))
        spills = [task.area for task in grid.tasks.values() if task.area != task.formula.area]
        if values or spills:
            parts[book.parts[grid.name]] = patch_sheet(grid.sheet, values, spills)
    tasks = list(calculation.tasks)
    failed = [task for task in tasks if task.cause]
    findings = [*not_computed(failed, rules), *refusals(tasks, rules), *short_ranges(calculation, rules)]
    return Calculated(replace_parts(package, parts) if parts else data, findings, len(tasks), len(tasks) - len(failed))


def _new_values(grid: Grid) -> Iterator[tuple[Position, Cell]]:
    for row, column in grid.results():
        value = grid.columns[column].get(row)
        if isinstance(value, Task):
            if value.trusted:
                continue
            value = None
        stored = grid.sheet.stored(row, column)
        # A difference in the last digit is no reason to touch a sheet.
        if not (nearly_equal(value, stored) if type(value) is float and type(stored) is float else value == stored):
            yield (row, column), value

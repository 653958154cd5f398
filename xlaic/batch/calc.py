"""Computing a workbook with no spreadsheet application."""

from collections.abc import Iterator
from typing import NamedTuple

from xlaic.audit.stored.reporting import not_computed, refusals
from xlaic.audit.stored.short_ranges import short_ranges
from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook, load_rules
from xlaic.files.package import open_package
from xlaic.files.patching import patch_sheet, replace_parts
from xlaic.files.structure import read_book
from xlaic.files.worksheet import Position
from xlaic.formulas.passes import compute
from xlaic.formulas.sheets import Task, WorkingSheet
from xlaic.formulas.values import nearly_equal
from xlaic.reading.cells import Cell


class Calculated(NamedTuple):
    data: bytes  # the workbook with its results stored
    findings: list[Finding]
    formulas: int
    computed: int


def calculate(data: bytes, rules: RuleBook | None = None) -> Calculated:
    """Compute the formulas of an .xlsx or .xlsm file and store their results. Nothing else in the file changes."""
    rules = rules or load_rules()
    book = read_book(data)
    calculation = compute(book, rules, trust=False)
    tasks = list(calculation.tasks)
    failed = [task for task in tasks if task.cause]
    findings = [*not_computed(failed, rules), *refusals(tasks, rules), *short_ranges(calculation, rules)]
    calculation.memo.clear()  # to make room for the new sheets
    parts = {}
    for sheet in calculation.sheets.values():
        values = dict(_new_values(sheet))
        spills = [task.area for task in sheet.tasks.values() if task.area != task.formula.area]
        if values or spills:
            parts[book.parts[sheet.name]] = patch_sheet(sheet.saved, values, spills)
    output = replace_parts(open_package(data), parts) if parts else data
    return Calculated(output, findings, len(tasks), len(tasks) - len(failed))


def _new_values(sheet: WorkingSheet) -> Iterator[tuple[Position, Cell]]:
    for position, result, stored in sheet.differences():
        if isinstance(result, Task):
            if stored is not None:
                yield position, None
        # A difference in the last digit is no reason to touch a sheet.
        elif not (type(result) is float and type(stored) is float and nearly_equal(result, stored)):
            yield position, result

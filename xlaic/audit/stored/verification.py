"""Verifying a workbook's stored results against its formulas, and finding the tables that its calls point at."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from xlaic.audit.stored.formulas_to_verify import TextTest, needed
from xlaic.audit.stored.lineage import Lineage
from xlaic.audit.stored.reporting import fit_warnings, not_computed, refusals
from xlaic.audit.stored.short_ranges import short_ranges
from xlaic.audit.stored.template_flag import flag_findings, own_sheets, own_tables
from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.files.structure import read_book
from xlaic.formulas.calculation import Calculation
from xlaic.formulas.evaluator import Evaluator
from xlaic.formulas.passes import compute
from xlaic.formulas.sheets import Range, Task, WorkingSheet
from xlaic.formulas.values import NAME_ERROR
from xlaic.functions.definition import as_block
from xlaic.reading.addresses import Area, address
from xlaic.reading.cells import NOT_COMPUTED, Cell, key, to_text

if TYPE_CHECKING:
    from xlaic.display.display import Judged

_STALE_LISTED = 20  # on each sheet; one changed input can make thousands


class Verification(NamedTuple):
    values: dict[str, dict[tuple[int, int], Cell]]  # by sheet, to take in place of the stored ones
    tables: list[tuple[Range, str]]  # that calls point at, each with the criterion that the call names
    findings: list[Finding]
    lineage: Lineage
    own_sheets: set[str]  # of a template, which are not to be searched
    own_tables: list["Judged"]  # that it ranks


def verify(
    data: bytes,
    rules: RuleBook,
    found: Mapping[str, Sequence[Area]] | None = None,
    names_score: TextTest | None = None,
) -> Verification:
    """Compute the formulas and compare them with what is stored.

    `found` gives, by sheet, the tables seen among the stored values. With it, only what `needed` picks is verified.
    """
    book = read_book(data, to_patch=False)

    def wanted(calculation: Calculation) -> Iterator[Task]:
        return calculation.tasks if found is None else needed(calculation, found, names_score)

    calculation = compute(book, rules, trust=True, wanted=wanted)
    evaluator = Evaluator(calculation)
    short = list(short_ranges(calculation, rules))
    tasks = list(calculation.tasks)
    held_up = [task for task in tasks if task.cause and not task.trusted and task.program and task.program.calls_xlaic]
    behind_calls = dict.fromkeys([*filter(None, (task.cause for task in held_up)), *held_up])
    findings = [
        *(finding for sheet in calculation.sheets.values() for finding in _stale(sheet, rules)),
        *not_computed((task for task in behind_calls if not task.trusted), rules),
        *not_computed(calculation.unverified, rules),
        *refusals(tasks, rules, of_tables=False),
        *fit_warnings(tasks, rules),
        *short,
        *flag_findings(evaluator, book.names, rules),
    ]
    values = {sheet.name: cells for sheet in calculation.sheets.values() if (cells := _corrections(sheet))}
    calls = [call for task in tasks for call in task.calls]
    pointed = dict.fromkeys((call.table, as_block(call.argument("criterion"))[0][0]) for call in calls if call.table)
    tables = dict.fromkeys((Range(sheet.name, sheet.used(area)), key(named)) for (sheet, area), named in pointed)
    lineage = Lineage(evaluator, calls, rules.vocabulary)
    return Verification(values, list(tables), findings, lineage, own_sheets(book.names), list(own_tables(calls, rules)))


def _corrections(sheet: WorkingSheet) -> dict[tuple[int, int], Cell]:
    return {cell: NOT_COMPUTED if isinstance(result, Task) else result for cell, result, _ in sheet.differences()}


def _shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return f'"{cell[:80]}"'
    return f"{cell:.12g}" if isinstance(cell, float) else to_text(cell) or "nothing"


def _stale(sheet: WorkingSheet, rules: RuleBook) -> Iterator[Finding]:
    stale = []
    for (row, column), stored in sorted(sheet.outdated.items.items()):
        fresh = sheet.columns[column].get(row)
        # A spreadsheet without the add-in stores #NAME?, which is no result at all rather than an old one.
        if stored not in (None, NAME_ERROR) and not isinstance(fresh, Task):
            stale.append((address(row, column), _shown(stored), _shown(fresh)))
    for cell, stored, fresh in stale[:_STALE_LISTED]:
        yield rules.report("stored-result-stale", sheet=sheet.name, cell=cell, stored=stored, fresh=fresh)
    if rest := stale[_STALE_LISTED:]:
        yield rules.report("more-results-stale", sheet=sheet.name, cell=rest[0][0], count=f"{len(rest):,}")

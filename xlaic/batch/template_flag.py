"""What a workbook that was made from a template says of itself on its Checks sheet."""

from collections.abc import Iterator

from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.formulas.calculation import Calculation
from xlaic.formulas.values import NotComputed
from xlaic.table.addresses import address, parse_area
from xlaic.table.cells import to_text

# Every release's templates define all of these, and a workbook is taken for a template only if it does.
_NAMES = ("master_flag", "first_failure", "input_outcome", "input_detail", "output_outcome", "output_detail")
_SETTLED = ("PASS", "OPEN", "not run")
_BROKEN = "its checks cannot be worked out, so a part of the Checks sheet may have been deleted or overwritten."


def flag_findings(calculation: Calculation, rules: RuleBook) -> Iterator[Finding]:
    """The first check that fails, or else each open point. They are computed afresh, whatever the file stores."""
    if not all((None, name) in calculation.book.names for name in _NAMES):
        return
    try:
        outcomes = _column(calculation, "input_outcome") | _column(calculation, "output_outcome")
        details = _column(calculation, "input_detail") | _column(calculation, "output_detail")
    except NotComputed:
        yield rules.report("template-flag-red", reason=_BROKEN)
        return
    checks = list(zip(outcomes.items(), details.values(), strict=False))
    for (place, outcome), detail in checks:
        if outcome not in _SETTLED:
            yield rules.report("template-flag-red", *place, reason=detail or _BROKEN)
            return
    for (place, outcome), detail in checks:
        if outcome == "OPEN":
            yield rules.report("template-point-open", *place, reason=detail)


def _column(calculation: Calculation, name: str) -> dict[tuple[str, str], str]:
    """The text of each cell of a named column, by its sheet and address."""
    sheet, _, cells = calculation.book.names[None, name].rpartition("!")
    grid = calculation.grids.get(sheet.strip("'").replace("''", "'").lower())
    area = parse_area(cells.replace("$", ""))
    if grid is None or area is None:
        raise NotComputed(f"{name} refers to no cells")
    calculation.run(grid.unfinished(area))
    rows = range(area.top, grid.used(area).bottom + 1)
    return {(grid.name, address(row, area.left)): to_text(grid.cell(row, area.left)) for row in rows}

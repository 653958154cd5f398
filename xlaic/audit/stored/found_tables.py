"""Whether a table found on a sheet has anything to say that the tables which xlaic calls point at do not."""

from xlaic.audit.stored.lineage import SCALE_ROLES, Lineage
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import judge
from xlaic.formulas.sheets import Range
from xlaic.reading.addresses import parse_area
from xlaic.reading.candidates import Table
from xlaic.reading.column import Column
from xlaic.reading.vocabulary import NUMBER_ROLES
from xlaic.statistics import Criterion

# These may reach the calls in another form, as a log-likelihood does through AICSCORE. Every other column must reach
# them as it is: not only the basis, but also `use`, `reason` and `waive`.
_MAY_BE_CONVERTED = NUMBER_ROLES - {"n", "chat"} | {"model", "set"}


def needs_own_report(
    lineage: Lineage, table: Table, cells: Range, criterion: Criterion | None, rules: RuleBook
) -> bool:
    """True if a set of the table has nothing to do with any call, or has an error in a column that no call sees."""
    audited = {
        column.position for column in table.results if len(table) and _is_own_work(lineage, table, cells, column)
    }
    unseen = []
    for index in range(len(table.names)):
        lines = [table.lines[row] for row in table.rows(index)]
        has_own_lines = lines and len(table.names) > 1
        of_set = _band(cells, min(lines), max(lines), of_rows=not table.transposed) if has_own_lines else cells
        lost = _lost_columns(lineage, table, of_set)
        if lost is None:
            return True
        unseen.append(lost | audited)
    if not any(unseen):
        return False
    for positions, verdict in zip(unseen, judge(table, rules, criterion), strict=True):
        for finding in verdict.findings:
            cell = parse_area(finding.cell or "") if finding.severity == "error" and not finding.waived else None
            if cell and (cell.top if table.transposed else cell.left) in positions:
                return True
    return False


def _band(cells: Range, first: int, last: int, of_rows: bool) -> Range:
    area = cells.area._replace(top=first, bottom=last) if of_rows else cells.area._replace(left=first, right=last)
    return Range(cells.sheet, area)


def _lost_columns(lineage: Lineage, table: Table, cells: Range) -> set[int] | None:
    """The positions of the columns whose content does not reach the calls. None if no call concerns these cells."""
    fed = lineage.feeds(cells)
    roles = lineage.shows(cells) if fed is None else fed
    if roles is None:
        return None

    def is_retyped(role: str, position: int) -> bool:
        if fed is None or role in SCALE_ROLES:  # a unit is rightly declared anew once the scores are converted
            return False
        return lineage.feeds(_band(cells, position, position, of_rows=table.transposed)) is None

    columns = {role: column.position for role, column in table.columns.items() if role not in _MAY_BE_CONVERTED}
    return {position for role, position in columns.items() if role not in roles or is_retyped(role, position)}


def _is_own_work(lineage: Lineage, table: Table, cells: Range, column: Column) -> bool:
    """Whether a column of deltas or weights comes from no xlaic call, and so is to be audited."""
    line = _band(cells, table.lines[0], table.lines[0], of_rows=not table.transposed)
    return lineage.shows(_band(line, column.position, column.position, of_rows=table.transposed)) is None

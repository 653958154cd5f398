"""Whether a table found on a sheet has anything to say that the tables which xlaic calls point at do not."""

from xlaic.batch.calc.lineage import Lineage
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import judge
from xlaic.statistics import Criterion
from xlaic.table.addresses import Area, parse_area
from xlaic.table.candidates import Table
from xlaic.table.column import Column
from xlaic.table.vocabulary import NUMBER_ROLES

# A score may reach the calls in another form, as a log-likelihood does through AICSCORE.
_NOT_BASIS = NUMBER_ROLES - {"n", "chat"} | {"model", "set"}


def _extent(table: Table, area: Area, index: int) -> Area:
    """The part of a table's area that one of its sets spans."""
    lines = [table.lines[row] for row in table.rows(index)]
    if len(table.names) == 1 or not lines:
        return area
    if table.transposed:
        return area._replace(left=min(lines), right=max(lines))
    return area._replace(top=min(lines), bottom=max(lines))


def is_news(
    lineage: Lineage, sheet: str, table: Table, area: Area, criterion: Criterion | None, rules: RuleBook
) -> bool:
    """A table that is in, feeds or shows a pointed one is news only for a set or an error that the calls cannot see."""
    carried = [lineage.carried(sheet, _extent(table, area, index)) for index in range(len(table.names))]
    if None in carried:
        return True
    hidden = [
        {column.position for role, column in table.columns.items() if role not in _NOT_BASIS and role not in roles}
        for roles in carried
        if roles is not None
    ]
    stated = {column.position for column in table.results if len(table) and _is_stated(lineage, sheet, table, column)}
    if not (stated or any(hidden)):
        return False
    for positions, verdict in zip(hidden, judge(table, rules, criterion), strict=True):
        for finding in verdict.findings:
            cell = parse_area(finding.cell or "") if finding.severity == "error" and not finding.waived else None
            if cell and (cell.top if table.transposed else cell.left) in positions | stated:
                return True
    return False


def _is_stated(lineage: Lineage, sheet: str, table: Table, column: Column) -> bool:
    """Whether a column of deltas or weights is the author's own work, and so is to be audited."""
    first = parse_area(table.address(0, column))
    return first is not None and lineage.shows(sheet, first) is None

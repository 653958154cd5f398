"""Whether a table found on a sheet has anything to say that the tables which xlaic calls point at do not."""

from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import judge
from xlaic.formulas.lineage import SCALE_ROLES, Lineage
from xlaic.statistics import Criterion
from xlaic.table.addresses import Area, parse_area
from xlaic.table.candidates import Table
from xlaic.table.column import Column
from xlaic.table.vocabulary import NUMBER_ROLES

# A score may reach the calls in another form, as a log-likelihood does through AICSCORE.
_NOT_BASIS = NUMBER_ROLES - {"n", "chat"} | {"model", "set"}


def is_news(
    lineage: Lineage, sheet: str, table: Table, area: Area, criterion: Criterion | None, rules: RuleBook
) -> bool:
    """A table that is in, feeds or shows a pointed one is news only for a set or an error that the calls cannot see."""
    stated = {column.position for column in table.results if len(table) and _is_stated(lineage, sheet, table, column)}
    unseen = []
    for index in range(len(table.names)):
        lost = _lost_columns(lineage, sheet, table, _extent(table, area, index))
        if lost is None:
            return True
        unseen.append(lost | stated)
    if not any(unseen):
        return False
    for positions, verdict in zip(unseen, judge(table, rules, criterion), strict=True):
        for finding in verdict.findings:
            cell = parse_area(finding.cell or "") if finding.severity == "error" and not finding.waived else None
            if cell and (cell.top if table.transposed else cell.left) in positions:
                return True
    return False


def _band(area: Area, first: int, last: int, of_rows: bool) -> Area:
    return area._replace(top=first, bottom=last) if of_rows else area._replace(left=first, right=last)


def _extent(table: Table, area: Area, index: int) -> Area:
    """The part of a table's area that one of its sets spans."""
    lines = [table.lines[row] for row in table.rows(index)]
    return _band(area, min(lines), max(lines), not table.transposed) if lines and len(table.names) > 1 else area


def _lost_columns(lineage: Lineage, sheet: str, table: Table, area: Area) -> set[int] | None:
    """The positions of the basis columns that do not reach the calls. None if no call has to do with these cells."""
    fed = lineage.feeds(sheet, area)
    roles = lineage.shows(sheet, area) if fed is None else fed
    if roles is None:
        return None

    def is_retyped(role: str, position: int) -> bool:
        """A unit is rightly declared anew once the scores have been converted."""
        cells = _band(area, position, position, table.transposed)
        return fed is not None and role not in SCALE_ROLES and lineage.feeds(sheet, cells) is None

    return {
        column.position
        for role, column in table.columns.items()
        if role not in _NOT_BASIS and (role not in roles or is_retyped(role, column.position))
    }


def _is_stated(lineage: Lineage, sheet: str, table: Table, column: Column) -> bool:
    """Whether a column of deltas or weights is the author's own work, and so is to be audited."""
    first = parse_area(table.address(0, column))
    return first is not None and lineage.shows(sheet, first) is None

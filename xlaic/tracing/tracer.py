"""Finding the likelihoods behind a table's scores."""

from xlaic.engine.scoring import Group, groups
from xlaic.formulas import Evaluator, Place
from xlaic.formulas.references import split_sheet
from xlaic.reading.addresses import parse_area
from xlaic.reading.candidates import Evidence, Table
from xlaic.reading.column import Column
from xlaic.statistics import Criterion
from xlaic.tracing import LOGARITHMS
from xlaic.tracing.candidate import Candidate, Source
from xlaic.tracing.expressions import OBSTACLES, Allowance, Apply, Total, is_total, reason_for, walk
from xlaic.tracing.lifting import Lifter

MOST_MODELS = 50  # in a set


class Tracer:
    def __init__(self, evaluator: Evaluator) -> None:
        self._lifter = Lifter(evaluator, Allowance())

    def trace(self, table: Table, sheet: str, criterion: Criterion | None) -> None:
        """Add to the table what the formulas behind each of its sets show."""
        for sets, group in groups(table, criterion):
            for own_index, index in enumerate(sets):
                self._trace_set(table, index, group, group.table.rows(own_index), sheet)

    def _trace_set(self, table: Table, index: int, group: Group, rows: range, sheet: str) -> None:
        if len(rows) < 2 or not group.inputs:
            return
        pairs = list(zip(rows, table.rows(index), strict=True))[:MOST_MODELS]
        unread = (self._candidate(group, row, table_row, sheet) for row, table_row in pairs)
        if len(rows) > MOST_MODELS:
            if any(map(_has_formulas, unread)):
                table.evidence[index] = _not_traced(f"the set has more than {MOST_MODELS} models")
            return
        candidates = list(unread)
        if not any(map(_has_formulas, candidates)):
            return
        if not self._lifter.allowance.admit(sum(map(_count_terms, candidates))):
            table.evidence[index] = _not_traced(f"the workbook's likelihoods have more than {Allowance.TERMS:,} terms")
            return
        from xlaic.tracing.audit import audit

        events, table.evidence[index] = audit(candidates, table, group.criterion, self._lifter, sheet)
        table.events += [event._replace(set=index) for event in events]

    def _candidate(self, group: Group, row: int, table_row: int, sheet: str) -> Candidate:
        """`row` counts within the group, and `table_row` within the table that the group was taken from."""
        table = group.table
        cells = {column: _place(table.address(row, column), sheet) for column in table.all_columns}
        beside = [cell for column, cell in cells.items() if column.role == "other"]
        candidate = Candidate(table_row, group.scores[row], group.number("k", row), group.number("n", row), beside)
        try:
            return candidate._replace(source=self._source(group, cells))
        except OBSTACLES as obstacle:
            return candidate._replace(obstacle=reason_for(obstacle))

    def _source(self, group: Group, cells: dict[Column, Place]) -> Source | None:
        """The score if it shows a likelihood, since a Jacobian may be added there; or else the log-likelihood."""
        columns = []
        if len(group.inputs) == 1 and not (group.criterion and group.criterion.quasi):
            columns.append(group.inputs[0])
        if "loglik" in group.columns:
            columns.append(group.columns["loglik"])
        for column in columns:
            node = self._lifter.lift([cells[column]])
            nodes = list(walk(node))
            has_logarithm = any(isinstance(each, Apply) and each.name in LOGARITHMS for each in nodes)
            if has_logarithm and any(is_total(each) for each in nodes):
                return Source(cells[column], node, column.meaning.factor, is_score=column.role != "loglik")
        return None


def _has_formulas(candidate: Candidate) -> bool:
    return bool(candidate.source or candidate.obstacle)


def _count_terms(candidate: Candidate) -> int:
    """The length of its longest sum."""
    if candidate.source is None:
        return 0
    return max(node.terms.size for node in walk(candidate.source.node) if isinstance(node, Total))


def _not_traced(reason: str) -> Evidence:
    return Evidence([f"Not traced: {reason}."], shows_basis=False)


def _place(address: str, sheet: str) -> Place:
    named, rest = split_sheet(address)
    area = parse_area(rest)
    assert area
    return Place(named or sheet, area.top, area.left)

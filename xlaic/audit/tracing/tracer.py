"""Finding the likelihoods behind a table's scores."""

from xlaic.audit.tracing import LOGARITHMS
from xlaic.audit.tracing.candidate import Candidate, TracedCell
from xlaic.audit.tracing.expressions import (
    OBSTACLES,
    Allowance,
    Apply,
    Input,
    Total,
    is_total,
    number_of,
    reason_for,
    walk,
)
from xlaic.audit.tracing.translation import Lifter
from xlaic.engine.scoring import Group, groups
from xlaic.formulas import Evaluator, Place
from xlaic.formulas.references import split_sheet
from xlaic.reading.addresses import parse_area
from xlaic.reading.candidates import Evidence, Table
from xlaic.reading.column import Column
from xlaic.statistics import Criterion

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
        allowance, candidates = self._lifter.allowance, []
        for candidate in unread:
            candidates.append(candidate)
            # The models should have as many records each, so one shows whether the rest are worth reading.
            if _count_terms(candidate) * len(rows) > allowance.terms_left:
                reason = f"the workbook's likelihoods have more than {Allowance.TERMS:,} terms"
                table.evidence[index] = _not_traced(reason)
                return
        if not any(map(_has_formulas, candidates)):
            return
        allowance.terms_left -= sum(map(_count_terms, candidates))
        from xlaic.audit.tracing.audit import audit

        events, table.evidence[index] = audit(candidates, table, group.criterion, self._lifter, sheet)
        table.events += [event._replace(set=index) for event in events]

    def _candidate(self, group: Group, row: int, table_row: int, sheet: str) -> Candidate:
        """`row` counts within the group, and `table_row` within the table that the group was taken from."""
        table = group.table
        cells = {column: _place(table.address(row, column), sheet) for column in table.all_columns}
        beside = [cell for column, cell in cells.items() if column.role == "other"]
        candidate = Candidate(table_row, group.scores[row], group.number("k", row), group.number("n", row), beside)
        try:
            figures = [self._figure(column, cells[column]) for column in _traceable(group)]
            sized = [(each, self._figure(column, cells[column])) for each, column in _sized(group)]
        except OBSTACLES as obstacle:
            return candidate._replace(obstacle=reason_for(obstacle))
        source = next(filter(_shows_likelihood, figures), None)
        typed = next(filter(None, map(_typed_cell, figures)), None)
        return candidate._replace(source=source, typed=typed, sized=sized)

    def _figure(self, column: Column, cell: Place) -> TracedCell:
        return TracedCell(cell, self._lifter.lift([cell]), column.meaning.factor, is_score=column.role != "loglik")


def _traceable(group: Group) -> list[Column]:
    """The score first, since a Jacobian may be added there, and then the log-likelihood."""
    columns = []
    if len(group.inputs) == 1 and not (group.criterion and group.criterion.quasi):
        columns.append(group.inputs[0])
    if "loglik" in group.columns:
        columns.append(group.columns["loglik"])
    return columns


def _sized(group: Group) -> list[tuple[Criterion, Column]]:
    """The columns of scores that depend on n. The one that ranks the set comes first."""
    stated = [(each, column) for each, column in group.stated.items() if each.needs_n and not each.quasi]
    return sorted(stated, key=lambda pair: pair[0] != group.criterion)


def _shows_likelihood(figure: TracedCell) -> bool:
    nodes = list(walk(figure.node))
    return any(isinstance(each, Apply) and each.name in LOGARITHMS for each in nodes) and any(map(is_total, nodes))


def _typed_cell(figure: TracedCell) -> Place | None:
    """Where a figure that reads no records is typed: the cell of the largest number behind it."""
    nodes = list(walk(figure.node))
    if any(each.size or (isinstance(each, Input) and each.computed and not each.is_count) for each in nodes):
        return None
    largest = max(nodes, key=lambda each: abs(number_of(each) or 0))
    if not number_of(largest):
        return None
    return largest.cell if isinstance(largest, Input) else figure.cell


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

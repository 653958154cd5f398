"""All that can be seen of one model's likelihood, without looking at the others."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from xlaic.audit.tracing.aligned_records import Mask
from xlaic.audit.tracing.arithmetic import Numbers
from xlaic.audit.tracing.candidate import Candidate, TracedCell
from xlaic.audit.tracing.density_search import Reader
from xlaic.audit.tracing.evaluation import Calculator
from xlaic.audit.tracing.expressions import (
    Apply,
    Column,
    Constant,
    Input,
    Node,
    Untraceable,
    apply,
    columns_of,
    is_guard,
    is_total,
    typed_numbers,
    walk,
)
from xlaic.audit.tracing.parameters import Parameters, examine, is_at_trough
from xlaic.audit.tracing.penalty import implied_counts, part_score, summands
from xlaic.audit.tracing.sums import fold
from xlaic.audit.tracing.terms import Terms
from xlaic.formulas import Evaluator, Place
from xlaic.formulas.references import split_sheet
from xlaic.reading.addresses import parse_area
from xlaic.statistics import Criterion

_MOST_IN_BANDS = 0.9  # the rest may lie above the last band


class TracedModel:
    """`shared` are the values of the inputs that several models of the set have. Raises Untraceable."""

    def __init__(
        self,
        candidate: Candidate,
        source: TracedCell,
        criterion: Criterion | None,
        shared: Collection[float],
        calculator: Calculator,
        evaluator: Evaluator,
    ) -> None:
        self.candidate, self.source, self.shared = candidate, source, shared
        self.calculator, self.evaluator = calculator, evaluator
        if not self.gives(evaluator.values([source.cell])[0], {}):
            raise Untraceable("its formulas could not be followed all the way to its score")
        self.k = None if math.isnan(candidate.k) else candidate.k
        self.likelihood: Node = apply("*", Constant(source.factor), source.node)
        if source.is_score:
            self.likelihood, penalty = part_score(self.likelihood, calculator)
            if criterion:
                self.k = implied_counts(penalty, criterion, calculator)[0] or self.k
        self.multinomial = self._part_multinomial()
        self._reader = Reader(self.likelihood, shared, calculator, evaluator)
        self.terms, self.readings = self._reader.read()
        if self.readings and self.readings[0].unknown.any() and self._adds_up():
            self.readings = []  # a recursion down a table can pass for a formula of the count in some of its rows
        self.is_negated = not (self.readings or self.is_read) and self._turn_sign()

    def gives(self, value: object, changes: dict[Node, float]) -> bool:
        """Whether the expression agrees with the evaluator."""
        own = self.calculator.number(self.source.node, changes)
        return isinstance(value, float) and math.isclose(own, value, rel_tol=1e-8, abs_tol=1e-6)

    @property
    def loglik(self) -> float:
        return self.calculator.number(self.likelihood)

    @property
    def first_cell(self) -> Place:
        """The cell of the first term, or of the sum if the terms have no cells."""
        return self.terms.frame.cell_of(int(self.terms.used.argmax()))

    @cached_property
    def parameters(self) -> Parameters:
        return examine(self.terms, self.k, self.shared, self._solved())

    @cached_property
    def own_inputs(self) -> list[Input]:
        """The typed numbers that no other model has."""
        return [node for node, value in typed_numbers(self.likelihood).items() if value not in self.shared]

    def _solved(self) -> list[Node]:
        """The inputs that Solver last changed on their sheet, which it saves under a defined name."""
        texts = [split_sheet(part) for text in self.evaluator.named("solver_adj") for part in text.split(",")]
        areas = [(sheet, area) for sheet, cells in texts if (area := parse_area(cells))]
        return [
            node
            for node in self.own_inputs
            if any(sheet == node.cell.sheet and area.overlaps(node.cell.area) for sheet, area in areas)
        ]

    @property
    def is_read(self) -> bool:
        """True if every term is known to be a log-density, or the log-probability of a tail or a band."""
        if not self.readings:
            return self._adds_up()
        return not self.readings[0].unknown.any() and self.terms.stated_count is None

    def _adds_up(self, factor: float = 1.0) -> bool:
        return _MOST_IN_BANDS < self.band_total(factor) < 1 + 1e-6

    def _turn_sign(self) -> bool:
        """If the formulas give the negative of a log-likelihood, go on with the log-likelihood itself."""
        is_plainly_so = is_at_trough(self.terms) or self._adds_up(-1)
        if not is_plainly_so and self.loglik < 0:
            return False
        turned = Reader(apply("unary-", self.likelihood), self.shared, self.calculator, self.evaluator)
        terms, readings = turned.read()
        if not (is_plainly_so or readings):
            return False
        self.likelihood, self.terms, self.readings, self._reader = turned.likelihood, terms, readings, turned
        vars(self).pop("_band_logs", None)
        return True

    def _part_multinomial(self) -> float:
        """Take out the count of the ways to fill a table's classes, which is no record's term. 0 if there is none."""
        parts = [apply("*", Constant(factor), node) for factor, node in summands(self.likelihood, 1.0)]
        counting = [part for part in parts if _is_factorials(part)]
        rest = [part for part in parts if part not in counting]
        if not counting or not any(is_total(node) for part in rest for node in walk(part)):
            return 0.0
        weight = Terms(fold("+", rest), [], self.calculator, self.evaluator).weight
        if {node for part in counting for node in walk(part) if isinstance(node, Column)} != {weight}:
            return 0.0
        self.likelihood = fold("+", rest)
        return self.calculator.number(fold("+", counting))

    @cached_property
    def columns(self) -> list[Column]:
        """The columns of data, without the weights."""
        return [column for column in columns_of(self.terms.usual) if column is not self.terms.weight]

    @property
    def record_column(self) -> Column | None:
        """The column that shows which records there are: that of the counts, or else of the amounts."""
        columns = columns_of(self.readings[0].probe.variable if self.readings else self.terms.usual)
        return self.terms.weight or next(iter(columns), None)

    @cached_property
    def guarded(self) -> Mask:
        """The records for which IFERROR gives 0, or something else that is no density, in place of an error."""
        terms, column = self.terms, self.record_column
        failed = [self.calculator.numbers(node) == 1 for node in walk(terms.usual, is_total) if is_guard(node)]
        if not failed or column is None:
            return np.zeros_like(terms.used)
        is_record = np.array([isinstance(value, float) for value in column.values]) & (terms.weights != 0)
        is_lost = ~terms.used | (self.readings[0].unknown if self.readings else False)
        guarded: Mask = np.any(failed, axis=0) & is_record & is_lost
        return guarded

    @cached_property
    def open_class(self) -> float | None:
        """The number of records in a last class such as "5 or more". None if that cannot be told."""
        if self.readings:
            reading = self.readings[0]
            return reading.sample(reading.censored).size if reading.is_discrete else None
        if not self.is_read:
            return None
        if self.band_total() < 1 - 1e-9:
            return 0.0
        # The classes of a binomial, or of any curve with a light tail, add up to 1 without being open.
        assert self.terms.weight
        last = int(np.flatnonzero([isinstance(count, float) for count in self.terms.weight.values])[-1])
        return float(self.terms.weights[last]) if self.terms.frame.is_apart(last) else None

    @cached_property
    def is_function_of_record(self) -> bool:
        """Whether a record's term follows from that record's typed data alone, so that its integral means something."""
        firsts = {column.cells[0] for column in self.columns}
        runs_down = all(column.cells[0].column == column.cells[-1].column for column in self.columns)
        lines = {(cell.sheet, cell.column if runs_down else cell.row) for cell in firsts}
        is_typed = not any(column.computed for column in self.columns)
        is_plain_sum = self.terms.is_whole and self.terms.stated_count is None and not self.terms.has_outer_estimate
        return is_plain_sum and is_typed and len(lines) == len(firsts) and bool(self._reader.variables(self.terms))

    def band_total(self, factor: float = 1.0) -> float:
        """For a table of bands with their counts, the sum of the bands' probabilities. NaN for other records."""
        if self._band_logs is None:
            return math.nan
        return float(np.nansum(np.exp(factor * self._band_logs)))

    @cached_property
    def _band_logs(self) -> Numbers | None:
        """The log-probability of each band. Kept, so that wording a report takes nothing from the allowance."""
        terms = self.terms
        if terms.weight is None or not terms.is_whole:
            return None
        counted = terms.weight.values
        rows = np.array([isinstance(count, float) for count in counted])
        with_one = {**terms.inner_totals(), terms.weight: np.ones(len(counted))}
        empty = self.calculator.numbers(terms.usual, with_one)
        logs: Numbers = np.where(terms.used, terms.actual / terms.weights, empty)[rows]
        return logs


def _is_factorials(node: Node) -> bool:
    names = {each.name for each in walk(node) if isinstance(each, Apply)}
    has_input = any(isinstance(each, Input) and each.value for each in walk(node))
    return not has_input and not names.isdisjoint({"GAMMALN", "GAMMALN.PRECISE", "FACT"})

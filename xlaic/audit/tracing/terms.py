"""A log-likelihood as one term for each record, however its formulas are arranged.

A record's term is what one more such record would add: the sum of its part in each total, times that total's effect
on the whole. That covers a plain column of log-densities, and also n ln(a) - a SUM(x), where no cell holds a term.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from xlaic.audit.tracing.aligned_records import AlignedRecords, Mask
from xlaic.audit.tracing.arithmetic import Numbers
from xlaic.audit.tracing.evaluation import Calculator, Changes
from xlaic.audit.tracing.expressions import (
    Column,
    Constant,
    Input,
    Node,
    Total,
    Untraceable,
    apply,
    columns_of,
    is_guard,
    is_total,
    walk,
)
from xlaic.audit.tracing.sums import fold
from xlaic.formulas import Evaluator

_NUDGE = 1e-5


class Terms:
    """`held` are estimates that stay as they are when a record is added. Any other follows the records.

    With `among`, only those records are looked at.
    """

    def __init__(
        self,
        likelihood: Node,
        held: Sequence[Node],
        calculator: Calculator,
        evaluator: Evaluator,
        among: Mask | None = None,
    ) -> None:
        self.likelihood, self.held, self.calculator = likelihood, held, calculator
        self._outside = list(walk(likelihood, lambda node: is_total(node) or node in held))
        self.totals = [node for node in self._outside if isinstance(node, Total)]
        if not self.totals:
            raise Untraceable("its formulas hold no sum over the records")
        self.frame = frame = AlignedRecords(self.totals, calculator, evaluator, among)
        self.actual = self.under({})
        effects = self._effects({})
        usual_totals = filter(frame.is_usual, self.totals)
        self.summed = {total: frame.usual(total.terms, frame.places[total]) for total in usual_totals}
        parts = [apply("*", Constant(effects[total]), node) for total, node in self.summed.items()]
        if not parts or not frame.adding.any():
            raise Untraceable("its sums run over different records")
        self.usual = fold("+", parts)  # the term by the formula that most records have
        self.weight = next(filter(self._is_weight, columns_of(self.usual)), None)
        self.weights = np.nan_to_num(calculator.numbers(self.weight)) if self.weight else np.ones(frame.size)
        self.used: Mask = frame.adding & (self.weights != 0) if self.weight else frame.adding
        self.stated_count: float | None = None  # a count in the formulas that is not that of the records
        self.is_whole = self._share_out_rest()  # whether the terms add up to the log-likelihood

    @property
    def count(self) -> float:
        return float(self.weights[self.used].sum())

    @cached_property
    def odd(self) -> Mask:
        """The records whose term is not what the usual formula gives."""
        return self.used & ~np.isclose(self.actual, self.calculator.numbers(self.usual), rtol=1e-7, atol=1e-7)

    @cached_property
    def guards(self) -> Changes:
        """Each IFERROR's test as it stands. A search holds them, or it would gain by turning terms into errors."""
        return {node: self.calculator.values(node) for node in walk(self.likelihood) if is_guard(node)}

    @cached_property
    def is_linear(self) -> bool:
        """False if the formulas work estimates out of the totals, as -n LN(SUM(x) / n) does."""
        whole = self.calculator.number(self.likelihood)
        for total in self.totals:
            value = self.calculator.number(total)
            less, more = (self._moved({}, {total: value * factor}) for factor in (0.9, 1.1))
            if not math.isclose(less + more, 2 * whole, abs_tol=1e-9 * abs(value)):
                return False
        return True

    @property
    def has_outer_estimate(self) -> bool:
        """Whether an estimate stands outside the totals, where a formula may be right only at that estimate."""
        taken = (node for node in self._outside if isinstance(node, Input) and node.computed and not node.is_count)
        return any(taken) or not self.is_linear or not set(self.held).isdisjoint(self._outside)

    def under(self, changes: Changes) -> Numbers:
        """Each record's term if some parameters had other values."""
        terms = np.zeros(self.frame.size)
        for total, effect in self._effects(changes).items():
            terms[self.frame.places[total]] += effect * self.calculator.numbers(total.terms, changes)
        return terms

    def _effects(self, changes: Changes) -> dict[Total, float]:
        figures = {node: self.calculator.number(node, changes) for node in (*self.totals, *self.held)}
        return {total: self._slope([total], {**changes, **figures}) for total in self.totals}

    def _slope(self, nodes: Sequence[Node], changes: Changes) -> float:
        """How the log-likelihood moves with some nodes of one value."""
        value = self.calculator.number(nodes[0], changes)
        step = _NUDGE * (abs(value) + 1)
        less, more = (self._moved(changes, dict.fromkeys(nodes, value + shift)) for shift in (-step, step))
        return (more - less) / (2 * step)

    def _moved(self, changes: Changes, moved: Changes) -> float:
        standing = {node: self.calculator.values(node) for node in (*self.totals, *self.held)}
        return self.calculator.number(self.likelihood, {**standing, **changes, **moved})

    def inner_totals(self) -> Changes:
        """The totals within a term, such as a mean, at their values. They stay so while one record is varied."""
        return {node: self.calculator.values(node) for node in walk(self.usual, is_total) if is_total(node)}

    def _is_weight(self, column: Column) -> bool:
        """Whether it says how many records a row stands for."""
        numbers = self.calculator.numbers
        if len(columns_of(self.usual)) == 1 or (numbers(column) < 0).any():  # a lone column is the data
            return False
        once = numbers(self.usual)[self.frame.adding]
        twice = numbers(self.usual, {**self.inner_totals(), column: 2 * numbers(column)})[self.frame.adding]
        is_proportional = np.isclose(twice, 2 * once, rtol=1e-7, atol=0)
        return bool(2 * is_proportional.sum() > np.isfinite(once).sum())

    def _share_out_rest(self) -> bool:
        """Share among the records what a count multiplies outside the totals. False if something else is left."""
        rest = self.calculator.number(self.likelihood) - self.actual.sum()
        noise = 1e-7 * (np.abs(self.actual).sum() + 1)
        if abs(rest) <= noise:
            return True
        count = next((n for n, nodes in self._counts() if abs(n * self._slope(nodes, {}) - rest) <= noise), None)
        if count is None:
            return False
        if count != self.count:
            self.used = self.used | self._filled()  # a count of 0 adds nothing to a total, and is still a record
        if count != self.count:  # even with those
            self.stated_count = count
        self.actual = self.actual + self.used * self.weights * rest / count
        self.usual = apply("+", self.usual, apply("*", Constant(rest / count), self.weight or Constant(1.0)))
        return True

    def _counts(self) -> list[tuple[float, list[Node]]]:
        """The whole numbers outside the totals that may be the count of the records, the nearest to it first."""
        alike: dict[float, list[Node]] = defaultdict(list)
        for node in self._outside:
            if not any(map(is_total, walk(node))):
                alike[self.calculator.number(node)].append(node)
        counts = [number for number in alike if number.is_integer() and number >= self.count / 2]
        counts.sort(key=lambda number: abs(number - self.count))
        return [(number, alike[number]) for number in counts]

    def _filled(self) -> Mask:
        filled = [[isinstance(value, float) for value in column.values] for column in columns_of(self.usual)]
        return np.all(filled, axis=0) & (self.weights != 0)  # type: ignore[no-any-return]

"""One record's term as a function of one of its data, with all else held."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from xlaic.audit.tracing.aligned_records import Indexes
from xlaic.audit.tracing.arithmetic import COMPARISONS, Numbers
from xlaic.audit.tracing.expressions import Apply, Column, Node, columns_of, is_total, walk
from xlaic.audit.tracing.quadrature import Curve, sample
from xlaic.audit.tracing.terms import Terms

TESTS = (*COMPARISONS, "ISERROR", "ISNUMBER")
_MOST_TESTS = 6
Held = tuple[Node, ...]  # the tests that keep their outcome while the variable moves


class Probe:
    def __init__(self, terms: Terms, variable: Node) -> None:
        self.terms, self.variable = terms, variable
        self._numbers = terms.calculator.numbers
        self.values = self._numbers(variable)
        self._nodes = [node for node in walk(terms.usual, is_total) if node.size]
        # The same figures may stand in two columns, or in one and its logarithms pasted as values.
        self._same = [node for node in self._nodes if node is variable or self._has_values(node, self.values, 0.0)]
        self._logs = [node for node in columns_of(terms.usual) if self._has_values(node, np.log(self.values), 1e-4)]
        reached = walk(terms.usual, lambda node: is_total(node) or node in self._same)
        known = (*self._same, *self._logs, terms.weight)
        self.others = [node for node in reached if isinstance(node, Column) and node not in known]
        self.flags = [node for node in self.others if np.isin(self._numbers(node)[terms.used], (0, 1)).all()]
        self.tests: Held = tuple(node for node in self._nodes if isinstance(node, Apply) and node.name in TESTS)

    def _has_values(self, node: Node, values: Numbers, slack: float) -> bool:
        used = self.terms.used & ~self.terms.odd
        if node is self.terms.weight or (isinstance(node, Apply) and node.name in TESTS):
            return False
        return np.allclose(self._numbers(node)[used], values[used], rtol=1e-12, atol=slack)

    @property
    def stands_for_its_data(self) -> bool:
        """False for LN(x) in a term that also reads x, since the two cannot be varied apart."""
        passed_by = set(walk(self.terms.usual, lambda node: is_total(node) or node in (*self._same, *self.tests)))
        return any(column in self._same or column not in passed_by for column in columns_of(self.variable))

    def ways_to_hold(self) -> Iterator[Held]:
        """Which tests keep their outcome as the variable moves. One for a cap must, and one for a splice must not."""
        tests = [test for test in self.tests if any(node in self._same for node in walk(test))]
        steady = tuple(test for test in self.tests if test not in tests)
        yield steady
        if tests:
            yield self.tests
        if 1 < len(tests) <= _MOST_TESTS:
            yield from ((*steady, test) for test in tests)
            yield from (tuple(other for other in self.tests if other is not test) for test in tests)

    @cached_property
    def kinds(self) -> list[Indexes]:
        """The records with the usual formula, by how its tests and flags come out. The commonest kind is first."""
        records = np.flatnonzero(self.terms.used & ~self.terms.odd)
        outcomes = [self._numbers(node)[records] == 1 for node in (*self.tests, *self.flags)]
        # Each record's outcomes, as the bits of one number.
        codes = sum((outcome * 2.0**place for place, outcome in enumerate(outcomes)), np.zeros(records.size))
        return sorted((records[codes == code] for code in np.unique(codes)), key=len, reverse=True)

    def samples(self, records: Indexes) -> list[int]:
        """A few records to stand for all: the middle one, and the extremes of each other column."""
        chosen = [records[np.argsort(self.values[records])[records.size // 2]]]
        for column in self.others[:4]:
            numbers = np.nan_to_num(self._numbers(column)[records])
            if numbers.min() < numbers.max():
                chosen = [records[numbers.argmax()], *chosen, records[numbers.argmin()]]
        return list(dict.fromkeys(map(int, chosen)))

    def term(self, points: Numbers, record: int, held: Held, like: int | None = None) -> Numbers:
        """A record's term at other values of the variable. Flags and held tests are those of the record `like`."""
        values = self.terms.calculator.values
        columns: dict[Node, object] = {column: values(column)[record, ...] for column in columns_of(self.terms.usual)}
        outcomes = {node: values(node)[record if like is None else like, ...] for node in (*held, *self.flags)}
        changes: dict[Node, object] = {**self.terms.inner_totals(), **columns, **outcomes}
        changes |= dict.fromkeys(self._same, points) | dict.fromkeys(self._logs, np.log(points))
        if self.terms.weight:
            changes[self.terms.weight] = 1.0
        return np.broadcast_to(self._numbers(self.terms.usual, changes), points.shape)

    @cached_property
    def marks(self) -> list[Node]:
        """What may be a threshold or a cap: any single figure in the likelihood, or another datum of the record."""
        figures = [node for node in walk(self.terms.likelihood) if not node.size]
        by_value = {float(self._numbers(node)): node for node in figures}
        fixed = [node for node in self._nodes if not any(each in self._same for each in walk(node, is_total))]
        return [*by_value.values(), *fixed]

    def marks_at(self, record: int) -> Numbers:
        numbers = map(self._numbers, self.marks)
        return np.array([each[record] if each.ndim else each for each in numbers])

    def curve(self, record: int, held: Held, like: int | None = None, also: tuple[float, ...] = ()) -> Curve:
        """`also` are further points at which an integral may start."""
        marks = np.append(self.marks_at(record), [self.values[record], *also])
        data = self.values[self.terms.used & np.isfinite(self.values)]
        return sample(lambda points: self.term(points, record, held, like), data, marks[np.isfinite(marks)])

"""Which criterion ranks a set, and where its scores come from."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from xlaic import statistics
from xlaic.reading.candidates import Event, Table
from xlaic.reading.column import Column
from xlaic.statistics import AIC, CRITERIA, Criterion

T = TypeVar("T")


class Group:
    """Sets that declare the same columns and one criterion, so that each check can take them all at once."""

    def __init__(self, table: Table, named: Criterion | None) -> None:
        self.table = table
        self.columns = columns = table.columns
        self.declared = frozenset([*columns, *(column.role for column in table.results)])
        self.events: list[Event] = []
        self._computed: dict[Criterion, list[float]] = {}
        self._memo: dict[Callable[[Group], Any], list[Any]] = {}
        self.stated = {criterion: columns[name] for name, criterion in CRITERIA.items() if name in columns}
        declared = _declared_criterion(table) or CRITERIA.get(table.criterion or "")
        if declared and "score" in columns:
            self.stated.setdefault(declared, columns["score"])
        self.criterion: Criterion | None = named or declared or self._default()
        self.inputs = self._inputs(anonymous=not declared and not self.stated, named=named)
        # The words by which a rule's `criteria` picks this group.
        self.scoring = frozenset([self.criterion.name if self.criterion else "score"])
        if self.criterion and not (named or declared or self.stated):
            self.scoring |= {"assumed"}

    def _default(self) -> Criterion | None:
        if len(self.stated) == 1:
            return next(iter(self.stated))
        if self.stated and AIC not in self.stated:
            criteria = " and ".join(criterion.name for criterion in self.stated)
            self.events.append(Event("criterion-not-named", None, {"criteria": criteria}))
            return None
        return AIC

    def _inputs(self, anonymous: bool, named: Criterion | None) -> list[Column]:
        """The stated scores, or else the columns that give them."""
        if self.criterion is None:
            return []
        if self.criterion in self.stated:
            return [self.stated[self.criterion]]
        if self.can_compute(self.criterion):
            return [self.columns[role] for role in self.criterion.inputs]
        if anonymous and "score" in self.columns:
            self.criterion = named
            return [self.columns["score"]]
        needs = ", ".join(role for role in self.criterion.inputs if role not in self.columns)
        self.events.append(Event("scores-missing", None, {"criterion": self.criterion.name, "needs": needs}))
        return []

    def can_compute(self, criterion: Criterion) -> bool:
        return all(role in self.columns for role in criterion.inputs)

    def numbers(self, role: str) -> Sequence[float]:
        return self.columns[role].numbers if role in self.columns else [math.nan] * len(self.table)

    def number(self, role: str, row: int) -> float:
        return self.columns[role].numbers[row] if role in self.columns else math.nan

    def sense(self, role: str, row: int, default: Hashable = None) -> Hashable:
        """What a model declares in a column, or the default if it declares nothing."""
        column = self.columns.get(role)
        return column.senses.get(column.cells[row], default) if column else default

    def computed(self, criterion: Criterion) -> list[float]:
        """The scores that loglik and k give; NaN where an input is bad."""
        if criterion not in self._computed:
            self._computed[criterion] = self._compute(criterion)
        return self._computed[criterion]

    def _compute(self, criterion: Criterion) -> list[float]:
        ones = [1.0] * len(self.table)
        sizes = _positive(self.numbers("n")) if criterion.needs_n else ones
        chats = _positive(self.numbers("chat")) if criterion.quasi else ones
        counts = [k if k >= 0 else math.nan for k in self.numbers("k")]
        return statistics.scores(criterion, self.numbers("loglik"), counts, sizes, chats)

    @cached_property
    def scores(self) -> Sequence[float]:
        if len(self.inputs) == 1:
            return self.inputs[0].numbers
        return self.computed(self.criterion) if self.inputs and self.criterion else [math.nan] * len(self.table)

    def once(self, analysis: Callable[["Group"], Iterable[T]]) -> list[T]:
        """The results of an analysis that several rules draw on."""
        if analysis not in self._memo:
            self._memo[analysis] = list(analysis(self))
        return self._memo[analysis]


def _positive(numbers: Sequence[float]) -> list[float]:
    return [number if number > 0 else math.nan for number in numbers]


def _declared_criterion(table: Table) -> Criterion | None:
    column = table.columns.get("criterion")
    return next(filter(None, map(column.vocabulary.criterion, column.cells)), None) if column else None


def groups(table: Table, named: Criterion | None) -> Iterator[tuple[Sequence[int], Group]]:
    """Each group with the numbers of its sets in the table. A column that a set leaves blank is not declared."""
    blanks = {role: set(column.blanks) for role, column in table.columns.items() if column.blanks}
    criteria = table.columns["criterion"].keys if "criterion" in table.columns else []
    alike: dict[Hashable, list[int]] = {}
    for index, (start, stop) in enumerate(table.spans()):
        if start < stop:
            undeclared = tuple(role for role, rows in blanks.items() if rows.issuperset(range(start, stop)))
            criterion = next(filter(None, criteria[start:stop]), "")
            alike.setdefault((undeclared, criterion), []).append(index)
    for sets in alike.values():
        part = table
        if len(sets) < len(table.names):
            part = table.select([table.rows(index) for index in sets], [table.names[index] for index in sets])
        yield sets, Group(part.without_blank_columns(), named)

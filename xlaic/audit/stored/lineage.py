"""Which cells feed the tables that xlaic calls point at, and which show those calls' results."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from xlaic.formulas.evaluator import Evaluator
from xlaic.formulas.shared_ranges import areas_of
from xlaic.formulas.sheets import Call, Place, Range, RangeIndex
from xlaic.functions.definition import as_block
from xlaic.reading.models import read_table
from xlaic.reading.vocabulary import Vocabulary

Roles = frozenset[str]
SCALE_ROLES = frozenset({"unit", "transform", "response", "fingerprint", "rescaled"})  # those that AICRESCALE mends


class Lineage:
    def __init__(self, evaluator: Evaluator, calls: Iterable[Call], vocabulary: Vocabulary) -> None:
        self.evaluator, self.vocabulary = evaluator, vocabulary
        self._tables = {call.table.range: call.argument("table") for call in calls if call.table}
        self._without_calls: set[Place | Range] = set()  # known to derive from no call on a table

    def _calls_behind(
        self, starts: Iterable[Range], seen: set[Place | Range], skipped: Collection[Place | Range] = ()
    ) -> Iterator[Call]:
        """The calls in these ranges, in their precedents, and so on. Each range and formula on the way joins `seen`."""
        stack = list(starts)
        while stack:
            cells = stack.pop()
            if cells in seen or cells in skipped:
                continue
            seen.add(cells)
            for formula in self.evaluator.formulas_in(cells):
                if formula not in seen and formula not in skipped:
                    seen.add(formula)
                    yield from self.evaluator.calls(formula)
                    for sheet, area in self.evaluator.precedents(formula):
                        stack += (Range(sheet, piece) for piece in areas_of(area))

    @cached_property
    def _roles(self) -> dict[Range, Roles]:
        """The columns of each table that a call points at."""
        tables = self._tables.items()
        return {cells: frozenset(read_table(as_block(rows), self.vocabulary).columns) for cells, rows in tables}

    @cached_property
    def _sources(self) -> list[tuple[Roles, RangeIndex]]:
        """Tables' columns, and the ranges that feed them. Tables with the same columns are traced together."""
        alike: dict[Roles, list[Range]] = defaultdict(list)
        for table, roles in self._roles.items():
            alike[roles].append(table)
        sources = []
        for roles, tables in alike.items():
            seen: set[Place | Range] = set()
            if "AICRESCALE" in {call.function.name for call in self._calls_behind(tables, seen)}:
                roles |= SCALE_ROLES
            sources.append((roles, RangeIndex(node for node in seen if isinstance(node, Range))))
        return sources

    def shows(self, cells: Range) -> Roles | None:
        """If these cells derive from a call on a table, that table's columns. AICSCORE alone judges nothing."""
        if not self._tables:
            return None
        seen: set[Place | Range] = set()
        for call in self._calls_behind([cells], seen, self._without_calls):
            if call.table:
                return self._roles[call.table.range]
        self._without_calls |= seen
        return None

    def feeds(self, cells: Range) -> Roles | None:
        """If these cells are in or feed tables that calls point at, those tables' columns."""
        fed = [roles for roles, ranges in self._sources if ranges.overlap(cells)]
        return frozenset().union(*fed) if fed else None

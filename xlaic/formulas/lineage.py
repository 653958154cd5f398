"""Which cells feed the tables that xlaic calls point at, and which show those calls' results."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import accumulate

from xlaic.catalogue.definition import as_block
from xlaic.formulas.evaluator import Evaluator
from xlaic.formulas.sheets import Call, Place, Range
from xlaic.table.candidates import read_table
from xlaic.table.vocabulary import Vocabulary

Roles = frozenset[str]
SCALE_ROLES = frozenset({"unit", "transform", "response", "fingerprint", "rescaled"})  # those that AICRESCALE mends


class _Ranges:
    """Many ranges, indexed to tell quickly whether any of them overlaps another."""

    def __init__(self, ranges: Iterable[Range]) -> None:
        self.ranges = list(ranges)
        self._band = cache(self._in_columns)

    def _in_columns(self, sheet: str, left: int, right: int) -> tuple[list[int], list[int]]:
        """The first rows of the ranges in these columns, in order, each with the lowest row reached so far."""
        areas = sorted(area for on, area in self.ranges if on == sheet and area.left <= right and left <= area.right)
        return [area.top for area in areas], list(accumulate((area.bottom for area in areas), max))

    def overlap(self, cells: Range) -> bool:
        tops, reached = self._band(cells.sheet, cells.area.left, cells.area.right)
        above = bisect_right(tops, cells.area.bottom)
        return above > 0 and reached[above - 1] >= cells.area.top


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
                    stack += self.evaluator.precedents(formula)

    @cached_property
    def _roles(self) -> dict[Range, Roles]:
        """The columns of each table that a call points at."""
        tables = self._tables.items()
        return {cells: frozenset(read_table(as_block(rows), self.vocabulary).columns) for cells, rows in tables}

    @cached_property
    def _sources(self) -> list[tuple[Roles, _Ranges]]:
        """Tables' columns, and the ranges that feed them. Tables with the same columns are traced together."""
        alike: dict[Roles, list[Range]] = defaultdict(list)
        for table, roles in self._roles.items():
            alike[roles].append(table)
        sources = []
        for roles, tables in alike.items():
            seen: set[Place | Range] = set()
            if "AICRESCALE" in {call.function.name for call in self._calls_behind(tables, seen)}:
                roles |= SCALE_ROLES
            sources.append((roles, _Ranges(node for node in seen if isinstance(node, Range))))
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

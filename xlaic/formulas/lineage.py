"""Which cells feed the tables that xlaic calls point at, and which show those calls' results."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import accumulate

from xlaic.formulas.calculation import Calculation
from xlaic.formulas.grid import Grid, Ref, Task, filled, positions
from xlaic.formulas.values import Array
from xlaic.table.addresses import Area
from xlaic.table.candidates import read_table
from xlaic.table.vocabulary import Vocabulary

Roles = frozenset[str]
SCALE_ROLES = frozenset({"unit", "transform", "response", "fingerprint", "rescaled"})


class _Cover:
    """Ranges, of which one may ask whether any meets an area."""

    def __init__(self, ranges: Iterable[Ref]) -> None:
        self.ranges = list(ranges)
        self._bands = cache(self._band)

    def _band(self, grid: Grid, left: int, right: int) -> tuple[list[int], list[int]]:
        """The first rows of the ranges in these columns, in order, each with the lowest row reached so far."""
        areas = sorted(area for on, area in self.ranges if on is grid and area.left <= right and left <= area.right)
        return [area.top for area in areas], list(accumulate((area.bottom for area in areas), max))

    def meets(self, grid: Grid, area: Area) -> bool:
        tops, reached = self._bands(grid, area.left, area.right)
        above = bisect_left(tops, area.bottom + 1)
        return above > 0 and reached[above - 1] >= area.top


class Lineage:
    def __init__(self, calculation: Calculation, vocabulary: Vocabulary) -> None:
        self.calculation, self.vocabulary = calculation, vocabulary
        self._underived: set[Task | Ref] = set()

    @cached_property
    def _formulas(self) -> dict[Grid, dict[int, list[tuple[int, Task]]]]:
        """By sheet and column, in the order of their rows."""
        found: dict[Grid, dict[int, list[tuple[int, Task]]]] = defaultdict(lambda: defaultdict(list))
        for task in self.calculation.tasks:
            for row, column in positions(task.area):
                found[task.grid][column].append((row, task))
        for columns in found.values():
            for cells in columns.values():
                cells.sort(key=lambda cell: cell[0])
        return found

    def _upstream(self, starts: Iterable[Ref], seen: set[Task | Ref], known: set[Task | Ref]) -> Iterator[Task]:
        """The formulas in these ranges, in the ranges that those refer to, and so on. All of them enter `seen`."""
        stack = list(starts)
        while stack:
            cells = stack.pop()
            if cells in seen or cells in known:
                continue
            seen.add(cells)
            grid, area = cells
            for column, rows in self._formulas[grid].items():
                if not area.left <= column <= area.right:
                    continue
                for _, task in rows[bisect_left(rows, (area.top,)) : bisect_left(rows, (area.bottom + 1,))]:
                    if task not in seen and task not in known:
                        seen.add(task)
                        yield task
                        stack += self.calculation.references(task)

    @cached_property
    def _roles(self) -> dict[Ref, Roles]:
        """The columns of each table that a call points at."""
        tables = {call.table for task in self.calculation.tasks for call in task.calls if call.table}
        return {
            table: frozenset(read_table(filled(table).derived(Array.rows), self.vocabulary).columns) for table in tables
        }

    @cached_property
    def _sources(self) -> list[tuple[Roles, _Cover]]:
        """Tables with the same columns are traced together, since there may be thousands."""
        alike: dict[Roles, list[Ref]] = defaultdict(list)
        for table, roles in self._roles.items():
            alike[roles].append(table)
        sources = []
        for roles, tables in alike.items():
            seen: set[Task | Ref] = set()
            called = {call.name for task in self._upstream(tables, seen, set()) for call in task.calls}
            mended = SCALE_ROLES if "AICRESCALE" in called else frozenset()
            sources.append((roles | mended, _Cover(cells for cells in seen if isinstance(cells, Ref))))
        return sources

    def shows(self, sheet: str, area: Area) -> Roles | None:
        """If these cells derive from a call on a table, that table's columns. AICSCORE alone judges nothing."""
        grid = self.calculation.grids.get(sheet.lower())
        if grid is None or not self._roles:
            return None
        seen: set[Task | Ref] = set()
        for task in self._upstream([Ref(grid, area)], seen, self._underived):
            for call in task.calls:
                if call.table:
                    return self._roles[call.table]
        self._underived |= seen
        return None

    def feeds(self, sheet: str, area: Area) -> Roles | None:
        """If these cells are in or feed tables that calls point at, those tables' columns."""
        grid = self.calculation.grids.get(sheet.lower())
        fed = [roles for roles, cover in self._sources if grid and cover.meets(grid, area)]
        return frozenset().union(*fed) if fed else None

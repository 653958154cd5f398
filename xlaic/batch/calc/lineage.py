"""Which cells feed the tables that xlaic calls point at, and which show those calls' results."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import accumulate

from xlaic.batch.calc.calculation import Calculation
from xlaic.batch.calc.grid import Grid, Ref, Task, positions
from xlaic.table.addresses import Area


class Lineage:
    def __init__(self, calculation: Calculation) -> None:
        self.calculation = calculation
        self._bands = cache(self._band)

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

    def _upstream(self, starts: Iterable[Ref]) -> Iterator[Task | Ref]:
        """The formulas in these ranges, the ranges that those refer to, and so on."""
        seen: set[Task | Ref] = set(starts)
        stack = [start for start in seen if isinstance(start, Ref)]
        while stack:
            grid, area = stack.pop()
            for column, cells in self._formulas[grid].items():
                if not area.left <= column <= area.right:
                    continue
                for _, task in cells[bisect_left(cells, (area.top,)) : bisect_left(cells, (area.bottom + 1,))]:
                    if task not in seen:
                        seen.add(task)
                        yield task
                        fresh = {ref for ref in self.calculation.references(task) if ref not in seen}
                        seen |= fresh
                        stack += fresh
                        yield from fresh

    @cached_property
    def _tables(self) -> set[Ref]:
        return {call.table for task in self.calculation.tasks for call in task.calls if call.table}

    @cached_property
    def _sources(self) -> list[Ref]:
        return [found for found in self._upstream(self._tables) if isinstance(found, Ref)]

    def _band(self, grid: Grid, left: int, right: int) -> tuple[list[int], list[int]]:
        """The first rows of the sources in these columns, in order, each with the lowest row reached so far."""
        areas = sorted(area for on, area in self._sources if on is grid and area.left <= right and left <= area.right)
        return [area.top for area in areas], list(accumulate((area.bottom for area in areas), max))

    def involved(self, sheet: str, area: Area) -> bool:
        """Whether these cells feed such a table or derive from such a call. AICSCORE alone judges nothing."""
        grid = self.calculation.grids.get(sheet.lower())
        if grid is None or not self._tables:
            return False
        tops, reached = self._bands(grid, area.left, area.right)
        if (above := bisect_left(tops, area.bottom + 1)) and reached[above - 1] >= area.top:
            return True
        formulas = (found for found in self._upstream([Ref(grid, area)]) if isinstance(found, Task))
        return any(call.table for task in formulas for call in task.calls)

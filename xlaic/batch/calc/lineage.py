"""Which cells feed the tables that xlaic calls point at, and which show those calls' results."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from xlaic.batch.calc.calculation import Calculation
from xlaic.batch.calc.grid import Grid, Ref, Task, positions
from xlaic.table.addresses import Area


class Lineage:
    def __init__(self, calculation: Calculation) -> None:
        self.calculation = calculation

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

    def involved(self, sheet: str, area: Area) -> bool:
        """Whether these cells feed such a table or derive from such a call. AICSCORE alone judges nothing."""
        grid = self.calculation.grids.get(sheet.lower())
        if grid is None or not self._tables:
            return False
        if any(source.grid is grid and source.area.overlaps(area) for source in self._sources):
            return True
        formulas = (found for found in self._upstream([Ref(grid, area)]) if isinstance(found, Task))
        return any(call.table for task in formulas for call in task.calls)

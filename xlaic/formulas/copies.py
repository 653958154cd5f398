"""Computing the copies of a formula down a column together, as the one array formula that they amount to."""

from collections.abc import Callable
from contextlib import suppress

from xlaic.formulas.compiler import Compiler
from xlaic.formulas.references import copied_down, pattern_of
from xlaic.formulas.sheets import Expression, Task, Waiting, whole
from xlaic.formulas.values import NotComputed
from xlaic.reading.cells import Cell

# Stretches end at its multiples, so that those of neighbouring columns match and an odd cell holds up few others.
_STRETCH = 2048


class Copies:
    """Results that are worked out ahead. Each is stored only once its formula is asked for."""

    def __init__(self, compiler: Compiler, finish: Callable[[Task], None]) -> None:
        self._compiler, self._finish = compiler, finish
        self.ahead: dict[Task, Cell] = {}  # None for a copy that has to be computed by itself

    def work_ahead(self, task: Task) -> None:
        """Work out the copies under a formula that has just been computed."""
        if task.formula.kind != "normal" or type(task.sheet.columns[task.column].get(task.row + 1)) is not Task:
            return
        copies = self._below(task)
        self.ahead.update(dict.fromkeys(copies))
        if len(copies) < 2 or not (run := self._compiler.over_rows(task)):
            return
        stretch = Task(task.sheet, task.formula, copies[0].area._replace(bottom=copies[-1].row))
        with self._compiler.memo.scratch(), suppress(NotComputed, RecursionError):
            results = self._results(run, stretch, len(copies))
            self.ahead.update(zip(copies, results, strict=True))

    def _results(self, run: Expression, stretch: Task, count: int) -> list[Cell]:
        while True:
            try:
                return [0.0 if cell is None else cell for cell in whole(run(stretch)).spread(count, 1)]
            except Waiting as waiting:
                if None in map(self.ahead.get, waiting.tasks):  # as in a running total
                    raise NotComputed from None
                for needed in waiting.tasks:
                    self._finish(needed)

    def _below(self, task: Task) -> list[Task]:
        """The unbroken run of a formula's copies that nothing has been done about."""
        text, written_at, *_ = task.formula
        pattern, cells = pattern_of(text, *written_at), task.sheet.columns[task.column]
        rows = range(task.row + 1, task.row - task.row % _STRETCH + _STRETCH)
        copies = []
        for row, expected in zip(rows, copied_down(text, written_at, rows), strict=False):
            other = cells.get(row)
            if type(other) is not Task or other.done or other.reason or other in self.ahead:
                break
            its_text, its_place, kind, _ = other.formula
            is_as_expected = its_text == expected and its_place == (row, written_at[1])  # far quicker than a pattern
            if kind != "normal" or not (is_as_expected or pattern_of(its_text, *its_place) == pattern):
                break
            other.program = task.program
            copies.append(other)
        return copies

"""Records that adjoin the range of every model, and that no model's sum takes in."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from xlaic.audit.tracing.expressions import Column, columns_of, number_of, typed_numbers, walk
from xlaic.audit.tracing.model import TracedModel
from xlaic.formulas import Evaluator, NotComputed, Place
from xlaic.reading.addresses import enclosing

Records = dict[Place, float]


def left_out_by_all(models: Sequence[TracedModel]) -> list[Place]:
    """The cells that the first model leaves out, if every model leaves out some."""
    found = [_left_out(model, models) for model in models]
    return found[0] if found and all(found) else []


def _left_out(model: TracedModel, models: Sequence[TracedModel]) -> list[Place]:
    column = model.record_column
    if column is None or math.isclose(model.band_total(), 1):  # no class can lie outside those
        return []
    first, last = column.cells[0], column.cells[-1]
    down, across = int(last.row > first.row), int(last.column > first.column)
    if first.sheet != last.sheet or down == across:
        return []
    runs = [_without_total(dict(_run(last, down, across, model.evaluator)), column)]
    before = dict(_run(first, -down, -across, model.evaluator))
    if before and _starts_late(model, min(before), down, across):
        runs.insert(0, before)
    for run in runs:
        if run and not _is_meant(run, column, model) and not _is_used(run, column, models):
            return sorted(run)
    return []


def _run(end: Place, down: int, across: int, evaluator: Evaluator) -> Iterator[tuple[Place, float]]:
    """The numbers that follow on from the end of a range, and are typed or computed as that end is."""
    cell, formula = end, evaluator.written([end])
    with suppress(NotComputed):
        while min(cell.row + down, cell.column + across) >= 0:
            cell = Place(cell.sheet, cell.row + down, cell.column + across)
            if evaluator.written([cell]) != formula or not isinstance(value := evaluator.values([cell])[0], float):
                return
            yield cell, value


def _without_total(run: Records, column: Column) -> Records:
    numbers = [value for value in (*column.values, *run.values()) if isinstance(value, float)][:-1]
    if run and numbers and math.isclose(run[max(run)], sum(numbers), rel_tol=1e-4):
        del run[max(run)]
    return run


def _starts_late(model: TracedModel, top: Place, down: int, across: int) -> bool:
    """False if the numbers before a range may be its header, such as a year, or a class that is truncated away."""
    if model.terms.weight and model.readings and model.readings[0].start.is_truncated:
        return False
    summed = model.terms.frame.main.summed
    formula = model.evaluator.written(summed[:1])
    edge = summed[0] if any(formula) else top
    before = Place(edge.sheet, edge.row - down, edge.column - across)
    if min(before[1:]) < 0:
        return False
    if any(formula):
        return model.evaluator.written([before]) == formula
    return not any(model.evaluator.written([before])) and isinstance(model.evaluator.values([before])[0], str)


def _is_meant(run: Records, column: Column, model: TracedModel) -> bool:
    """True for empty classes, nil claims, and claims on the far side of a threshold that the model has."""
    are_counts = bool(model.readings) and model.readings[0].is_discrete and not model.terms.weight
    if not any(run.values()) and not are_counts:
        return True
    if model.terms.weight or are_counts:
        return False
    summed = model.calculator.numbers(column)[model.terms.used]
    figures = filter(None, map(number_of, walk(model.likelihood)))
    lowest, highest = min(run.values()), max(run.values())
    return any(highest <= each <= summed.min() or summed.max() <= each <= lowest for each in figures)


def _is_used(run: Records, column: Column, models: Sequence[TracedModel]) -> bool:
    """Whether a model reads these cells, as it does a lag, or they have a sum of their own, as a holdout has."""
    for model in models:
        columns = (each for total in model.terms.totals for each in columns_of(total.terms))
        if any(node.cell in run for node in typed_numbers(model.likelihood)):
            return True
        if any(not run.keys().isdisjoint(each.cells) for each in columns):
            return True
    left_out, summed = (enclosing([min(cells).area, max(cells).area]) for cells in (run, column.cells))
    runs_down = summed.left == summed.right
    for _, area in models[0].evaluator.ranges_summed():
        # The terms may stand in any column of those rows, and on any sheet.
        lines = area._replace(left=summed.left, right=summed.right)
        if not runs_down:
            lines = area._replace(top=summed.top, bottom=summed.bottom)
        is_long = area.top < area.bottom if runs_down else area.left < area.right
        if is_long and lines.overlaps(left_out) and not lines.overlaps(summed):
            return True
    return False

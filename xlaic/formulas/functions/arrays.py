"""Functions that build or rearrange arrays, as one does to put a table together."""

from itertools import chain, compress

from xlaic.formulas.functions.registry import OMITTED, define
from xlaic.formulas.sheets import Value, require_size, size_of, whole
from xlaic.formulas.values import Array, NotComputed, to_truth
from xlaic.reading.cells import Cell


def _array(rows: list[tuple[Cell, ...]]) -> Array:
    return Array(list(chain.from_iterable(rows)), len(rows), len(rows[0]))


@define("TRANSPOSE", "r")
def _transpose(value: Value) -> Array:
    return _array(list(zip(*whole(value).rows(), strict=True)))


@define("VSTACK", "a", repeated="a")
def _stack(*values: Value) -> Array:
    heights, widths = zip(*map(size_of, values), strict=True)
    if len(set(widths)) > 1:
        raise NotComputed("it stacks ranges whose sizes do not match")
    require_size(sum(heights), widths[0])
    return _array([row for value in values for row in whole(value).rows()])


define("HSTACK", "a", repeated="a")(lambda *values: _transpose(_stack(*map(_transpose, values))))


@define("FILTER", "aa", "r")
def _filter(value: Value, wanted: Value, otherwise: Value = None) -> Value:
    if size_of(wanted) != (size_of(value)[0], 1):
        raise NotComputed("FILTER is computed for a column of conditions, one for each row")
    if rows := list(compress(whole(value).rows(), map(to_truth, whole(wanted).cells))):
        return _array(rows)
    if otherwise is None:
        raise NotComputed("its FILTER leaves no rows")
    return otherwise


@define("SORT", "a", "oo")
def _sort(value: Value, column: Cell = OMITTED, order: Cell = OMITTED) -> Array:
    rows = whole(value).rows()
    column = 1.0 if column is OMITTED else column
    if isinstance(column, float) and 1 <= column <= len(rows[0]):
        keys = [key for row in rows if isinstance(key := row[int(column) - 1], float)]
        if len(keys) == len(rows) and order in (OMITTED, 1.0, -1.0):
            return _array([rows[i] for i in sorted(range(len(rows)), key=keys.__getitem__, reverse=order == -1.0)])
    raise NotComputed("SORT is computed for rows, by a column that holds only numbers")


@define("UNIQUE", "a")
def _unique(value: Value) -> Array:
    rows: dict[tuple[Cell, ...], tuple[Cell, ...]] = {}
    for row in whole(value).rows():
        rows.setdefault(tuple(cell.lower() if isinstance(cell, str) else cell for cell in row), row)
    return _array(list(rows.values()))


@define("SEQUENCE", "w", "wnn")
def _sequence(height: int, width: int = 1, start: float = 1.0, step: float = 1.0) -> Array:
    if height < 1 or width < 1:
        raise NotComputed("its SEQUENCE has no cells")
    require_size(height, width)
    return Array([start + step * index for index in range(height * width)], height, width)

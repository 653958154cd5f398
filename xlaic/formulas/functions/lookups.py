"""Lookups, and the functions that make references."""

from bisect import bisect_left, bisect_right
from functools import partial
from itertools import pairwise
from typing import Any

from xlaic.files.worksheet import LAST_COLUMN, LAST_ROW
from xlaic.formulas.functions.matching import Index, require_clear, require_clear_pattern
from xlaic.formulas.functions.registry import OMITTED, define
from xlaic.formulas.shared_ranges import filled_pieces
from xlaic.formulas.sheets import Ref, Value, filled, part, shape, size_of
from xlaic.formulas.values import REF_ERROR, Array, Failed, NotComputed, disputed, sort_key, to_value, to_whole
from xlaic.reading.addresses import Area, enclosing
from xlaic.reading.cells import NA_ERROR, VALUE_ERROR, Cell, Logical

define("ROWS", "r")(lambda value: size_of(to_value(value))[0])
define("COLUMNS", "r")(lambda value: size_of(to_value(value))[1])


@define(":", "rr")
def _span(first: Value, last: Value) -> Ref:
    first, last = to_value(first), to_value(last)
    if not (isinstance(first, Ref) and isinstance(last, Ref) and first.sheet is last.sheet):
        raise disputed("joins two ends of a range that are not cells of one sheet")
    return Ref(first.sheet, enclosing([first.area, last.area]))


@define("INDEX", "aw", "w")
def _index(value: Value, row: int, column: int | None = None) -> Value:
    height, width = size_of(to_value(value))
    if column is None:
        if height > 1 and width > 1:
            raise disputed("gives INDEX one position in a block of several rows and columns")
        row, column = (0, row) if height == 1 else (row, 0)
    if row < 0 or column < 0:
        raise Failed(VALUE_ERROR)
    if row > height or column > width:
        raise Failed(REF_ERROR)
    found = part(value, Area(max(row - 1, 0), max(column - 1, 0), (row or height) - 1, (column or width) - 1))
    return found.cells[0] if isinstance(found, Array) and len(found.cells) == 1 else found


@define("OFFSET", "rww", "oo")
def _offset(start: Value, down: int, across: int, *size: Cell) -> Ref:
    start = to_value(start)
    if not isinstance(start, Ref):
        raise Failed(VALUE_ERROR)
    given = zip((*size, OMITTED, OMITTED), shape(start.area), strict=False)
    height, width = (usual if length is OMITTED else to_whole(length) for length, usual in given)
    if height < 1 or width < 1:
        raise disputed("gives OFFSET a size below 1")
    top, left = start.area.top + down, start.area.left + across
    area = Area(top, left, top + height - 1, left + width - 1)
    if not (0 <= top <= area.bottom <= LAST_ROW and 0 <= left <= area.right <= LAST_COLUMN):
        raise Failed(REF_ERROR)
    return Ref(start.sheet, area)


def _search_keys(kind: type, order: int, array: Array) -> tuple[list[Any], list[int], bool]:
    """An array's numbers or texts from its low end, their places, and whether they are sorted."""
    places = [place for place, cell in enumerate(array.cells) if type(cell) is kind][::order]
    keys: list[Any] = [array.cells[place] for place in places]
    keys = list(map(sort_key, keys)) if kind is str else keys
    return keys, places, all(a < b or (a == b and order > 0) for a, b in pairwise(keys))


_SEARCH_KEYS = {(kind, order): partial(_search_keys, kind, order) for kind in (float, str) for order in (1, -1)}


def _first_equal(value: Cell, line: Value, wild: bool) -> int | None:
    pieces = [piece.derived(Index) for piece in filled_pieces(line)]
    require = require_clear_pattern if wild else require_clear
    require(pieces, value)
    passed = 0
    for index in pieces:
        if places := index.equal(value, wild):
            return passed + places[0]
        passed += len(index.cells)
    return None


def _find(value: Cell, line: Value, order: int) -> int:
    """The place of a value in a row or column: exact for order 0, else in ascending or descending cells."""
    if min(size_of(to_value(line))) > 1:
        raise Failed(NA_ERROR)
    if value is None:
        raise disputed("looks up an empty cell")
    if order == 0:
        if (place := _first_equal(value, line, wild=True)) is None:
            raise Failed(NA_ERROR)
        return place
    array = filled(line)
    index = array.derived(Index)
    if isinstance(value, Logical) or index.has_logicals:
        raise disputed("looks up by order among TRUE and FALSE")
    require_clear([index], value)
    keys, places, in_order = array.derived(_SEARCH_KEYS[str if isinstance(value, str) else float, order])
    key: Any = sort_key(value) if isinstance(value, str) else value
    past_all = order > 0 and isinstance(value, float) and keys and value > index.numbers[-1]
    if not (in_order or past_all) or (isinstance(value, str) and index.numbers):
        raise disputed("looks up by order in cells that are not sorted")
    found = bisect_right(keys, key) - 1 if order > 0 else bisect_left(keys, key)
    if not 0 <= found < len(keys):
        raise Failed(NA_ERROR)
    return places[found]


def _line(table: Value, index: int, vertical: bool) -> Value:
    height, width = size_of(table)
    return part(table, Area(0, index, height - 1, index) if vertical else Area(index, 0, index, width - 1))


def _item(line: Value, place: int) -> Cell:
    for piece in filled_pieces(line):
        if place < len(piece.cells):
            return piece.cells[place]
        place -= len(piece.cells)
    return None


define("MATCH", "vr", "n")(lambda value, line, order=1.0: _find(value, line, (order > 0) - (order < 0)) + 1)


def _table_lookup(vertical: bool, value: Cell, table: Value, index: int, by_order: bool = True) -> Cell:
    height, width = size_of(to_value(table))
    if not 1 <= index <= (width if vertical else height):
        raise disputed("looks up a row or column outside its table")
    return _item(_line(table, index - 1, vertical), _find(value, _line(table, 0, vertical), int(by_order)))


define("VLOOKUP", "vrw", "b")(partial(_table_lookup, True))
define("HLOOKUP", "vrw", "b")(partial(_table_lookup, False))


@define("LOOKUP", "va", "a")
def _lookup(value: Cell, keys: Value, results: Value = None) -> Cell:
    height, width = size_of(keys)
    if results is None:
        return _table_lookup(height >= width, value, keys, min(height, width))
    if sorted(size_of(results)) != sorted((height, width)) or min(height, width) > 1:
        raise disputed("looks up in ranges of different sizes")
    return _item(results, _find(value, keys, 1))


@define("XLOOKUP", "vaa", "oww")
def _xlookup(value: Cell, keys: Value, results: Value, otherwise: Cell = OMITTED, mode: int = 0, way: int = 1) -> Cell:
    if mode or way != 1 or value is None or size_of(keys) != size_of(results) or min(size_of(keys)) > 1:
        raise NotComputed("XLOOKUP is computed for an exact match from the start, with one row or column of results")
    if (place := _first_equal(value, to_value(keys), wild=False)) is not None:
        return _item(results, place)
    return NA_ERROR if otherwise is OMITTED else to_value(otherwise)

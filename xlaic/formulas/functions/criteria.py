"""COUNTIF and its relatives."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, cast

from xlaic.formulas.functions.aggregates import raise_errors
from xlaic.formulas.functions.matching import Index, holds, require_clear, require_clear_pattern
from xlaic.formulas.functions.registry import ORDINARY, define
from xlaic.formulas.shared_ranges import SHORT, aligned_pieces, cut
from xlaic.formulas.sheets import COMPUTED_CELL, INDEXED_CELL, Memo, Ref, Value, size_of
from xlaic.formulas.values import Array, Failed, NotComputed, disputed, parse_number
from xlaic.reading.cells import VALUE_ERROR, Cell, CellError, Logical

_CRITERION = re.compile("(<=|>=|<>|<|>|=|)(.*)", re.DOTALL)
_EQUALS = ("", "=")
_BY_SIZE = ("<", "<=", ">", ">=")

Columns = tuple[Array, ...]  # the same piece of each range: one for each criterion, and then any that is summed


class Criterion(NamedTuple):
    sign: str  # may be empty
    value: Cell

    @property
    def takes_blanks(self) -> bool:
        if self.sign == "<>":
            return self.value != ""
        return self.sign in _EQUALS and self.value == ""


def _spelled_numbers(array: Array) -> set[float | None]:
    numbers = set()
    for text in [key for key in array.derived(Index).places if isinstance(key, str)]:
        with suppress(NotComputed):
            numbers.add(parse_number(text))
    return numbers


def parse_criterion(criterion: Cell) -> Criterion:
    if criterion is None or isinstance(criterion, CellError):
        raise disputed("takes an empty cell or an error as a criterion")
    if not isinstance(criterion, str):
        return Criterion("", criterion)
    sign, text = cast(re.Match[str], _CRITERION.match(criterion)).groups()
    if text.upper() in Logical.__members__ or text.startswith("#"):
        raise disputed(f'has the criterion "{criterion}"')
    number = parse_number(text)
    return Criterion(sign, text if number is None else number)


def _agreed(pieces: Sequence[Array], given: Cell) -> Criterion:
    """A criterion, unless applications differ on which cells of a range meet it."""
    sign, value = criterion = parse_criterion(given)
    indexes = [piece.derived(Index) for piece in pieces]
    if sign in _BY_SIZE:
        if not isinstance(value, float) or any(index.has_logicals for index in indexes):
            raise disputed(f'applies the criterion "{given}" to text, TRUE or FALSE')
        require_clear(indexes, value)
        return criterion
    if sign and value == "" and holds(indexes, ""):
        raise disputed('tells empty cells from those that hold ""')
    if isinstance(value, float) and any(value in piece.derived(_spelled_numbers) for piece in pieces):
        raise disputed("matches a number with a number stored as text")
    require_clear_pattern(indexes, value)
    return criterion


def _read(ranges: Sequence[Value], given: Sequence[Cell]) -> tuple[list[Columns], tuple[Criterion, ...]]:
    """The ranges piece by piece, and their criteria, with those that ask for an equal value put first."""
    if not all(isinstance(value, Ref) for value in ranges):
        raise disputed("applies a criterion to something other than cells")
    if len(set(map(size_of, ranges))) > 1:
        raise Failed(VALUE_ERROR)
    pieces = aligned_pieces(cast(Sequence[Ref], ranges))
    criteria = tuple(map(_agreed, zip(*pieces, strict=True), given))
    if len(criteria) == 1:
        return pieces, criteria
    order = sorted(range(len(criteria)), key=lambda position: criteria[position].sign not in _EQUALS)
    reordered = itemgetter(*order, *range(len(criteria), len(ranges)))
    return list(map(reordered, pieces)), itemgetter(*order)(criteria)


def _ranks(index: Index, criterion: Criterion) -> tuple[int, int]:
    """Where the numbers that meet a criterion such as ">5" start and stop, counted from the smallest."""
    bisect = bisect_right if criterion.sign in ("<=", ">") else bisect_left
    edge = bisect(index.numbers, cast(float, criterion.value))
    return (0, edge) if criterion.sign[0] == "<" else (edge, len(index.numbers))


def _places(array: Array, criterion: Criterion) -> Collection[int]:
    """The places that meet a criterion."""
    index = array.derived(Index)
    sign, value = criterion
    if sign in _BY_SIZE:
        return index.number_places[slice(*_ranks(index, criterion))]
    equal = [*index.equal(None), *index.equal("")] if value == "" else index.equal(value)
    return set(range(len(array.cells))).difference(equal) if sign == "<>" else equal


def _places_of_all(columns: Columns, criteria: Sequence[Criterion]) -> Collection[int]:
    first, *others = sorted(map(_places, columns, criteria), key=len)
    return set(first).intersection(*others) if others else first


def _taken(array: Array, places: Iterable[int]) -> Array:
    cells = list(map(array.cells.__getitem__, sorted(places)))
    return Array(cells, len(cells), 1)


def _within_group(memo: Memo, columns: Columns, criteria: Sequence[Criterion]) -> tuple[Columns, Sequence[Criterion]]:
    """The rows that equal the leading criteria, and the criteria left to apply. Many formulas ask for each group."""
    while len(criteria) > 1 and criteria[0].sign in _EQUALS:
        key = _within_group, columns, criteria[0]
        if key not in memo:
            places = _places(columns[0], criteria[0])
            group = tuple(_taken(column, places) for column in columns[1:])
            memo.keep(key, group, len(group) * len(places) * INDEXED_CELL)
        columns, criteria = memo[key], criteria[1:]
    return columns, criteria


def _count_in(memo: Memo, columns: Columns, criteria: tuple[Criterion, ...]) -> int:
    key = _count_in, columns, criteria
    count: int | None = memo.get(key)
    if count is None:
        count = len(_places_of_all(*_within_group(memo, columns, criteria)))
        memo.keep(key, count)
    return count


@define("COUNTIFS", "re", repeated="re")
@define("COUNTIF", "re")
def _count(*pairs: Any) -> int:
    pieces, criteria = _read(pairs[::2], pairs[1::2])
    count = sum(_count_in(pairs[0].sheet.memo, columns, criteria) for columns in pieces)
    if not all(criterion.takes_blanks for criterion in criteria):
        return count
    trailing_blanks = math.prod(size_of(pairs[0])) - sum(len(columns[0].cells) for columns in pieces)
    return count + trailing_blanks


def _turn(values: Array, places: Iterable[int]) -> tuple[int, int]:
    """A key that keeps all that a total owes to the order of cells: which error is first, and which term is last."""
    cells = values.cells
    if errors := [place for place in places if type(cells[place]) is CellError]:
        return 0, min(errors)
    return 1, max((place for place in places if type(cells[place]) is float and cells[place]), default=-1)


def _values_by_size(memo: Memo, tested: Array, values: Array, criterion: Criterion) -> list[Array]:
    """The values for a criterion such as ">5". In order of size they are a running range, and are cut like one."""
    index, pieces = tested.derived(Index), []
    for start, stop in cut(*_ranks(index, criterion)):
        key = _values_by_size, tested, values, start, stop
        if key not in memo:
            places = index.number_places[start:stop]
            memo.keep(key, (_turn(values, places), _taken(values, places)), len(places) * COMPUTED_CELL)
        pieces.append(memo[key])
    return [piece for _, piece in sorted(pieces, key=itemgetter(0))]


def _values_in(memo: Memo, columns: Columns, criteria: Sequence[Criterion]) -> list[Array]:
    """The cells of the last column in the rows that meet the criteria."""
    columns, criteria = _within_group(memo, columns, criteria)
    if len(criteria) == 1 and criteria[0].sign in _BY_SIZE and len(columns[0].cells) > SHORT:
        return _values_by_size(memo, columns[0], columns[1], criteria[0])
    key = _values_in, columns, criteria
    if key not in memo:
        places = _places_of_all(columns, criteria)
        memo.keep(key, _taken(columns[-1], places), len(places) * COMPUTED_CELL)
    return [memo[key]]


def _over_matches(name: str, values: Any, *pairs: Any) -> Any:
    pieces, criteria = _read([*pairs[::2], values], pairs[1::2])
    matches = [array for columns in pieces for array in _values_in(values.sheet.memo, columns, criteria) if array.cells]
    raise_errors(matches)
    return ORDINARY[name].compute(*matches)


def _with_one_criterion(name: str, tested: Value, criterion: Cell, values: Value = None) -> Any:
    if values is not None and size_of(values) != size_of(tested):
        raise NotComputed(f"the two ranges of its {name}IF differ in size")
    return _over_matches(name, tested if values is None else values, tested, criterion)


for _name in ("SUM", "AVERAGE", "MIN", "MAX"):
    define(f"{_name}IFS", "rre", repeated="re")(partial(_over_matches, _name))
for _name in ("SUM", "AVERAGE"):
    define(f"{_name}IF", "re", "r")(partial(_with_one_criterion, _name))

"""Functions that make one value of many."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from operator import neg
from typing import Any, cast

from xlaic.formulas.formualizer_adapter import apply
from xlaic.formulas.functions.registry import ORDINARY, define, require
from xlaic.formulas.shared_ranges import SHORT, filled_pieces
from xlaic.formulas.sheets import Ref, Value, aligned, filled, positions, size_of
from xlaic.formulas.values import FALSE, TRUE, Array, Failed, NotComputed, disputed, nearly_equal, to_number
from xlaic.reading.cells import VALUE_ERROR, Cell, CellError, Logical

_BLOCK = (Ref, Array)
_SUBTOTALS = ("AVERAGE", "COUNT", "COUNTA", "MAX", "MIN", "PRODUCT", "STDEV", "STDEVP", "SUM", "VAR", "VARP")


def _kinds_in(array: Array) -> set[type]:
    return set(map(type, array.cells[: array.distinct_rows * array.width]))


def _countable(array: Array) -> list[float]:
    kinds = array.derived(_kinds_in)
    if Logical in kinds and (not array.has_gaps or TRUE in array.cells):
        raise disputed("sums or counts cells that hold TRUE or FALSE")
    return cast(list[float], array.cells) if kinds == {float} else [c for c in array.cells if type(c) is float]


def raise_errors(arrays: Sequence[Array]) -> None:
    for array in arrays:
        if CellError in array.derived(_kinds_in):
            raise Failed(array.derived(_first_error))


def _first_error(array: Array) -> CellError:
    return next(cell for cell in array.cells if type(cell) is CellError)


def _numbers_in(value: Value) -> list[float]:
    """The numbers in a range or array, whose text and blanks are passed over, or a single value as a number."""
    if not isinstance(value, _BLOCK):
        if isinstance(value, str):
            raise disputed("gives text where a number or range is expected")
        return [to_number(value)]
    array = filled(value)
    raise_errors([array])
    return array.derived(_countable)


def _numbers(values: Sequence[Value]) -> list[float]:
    return _numbers_in(values[0]) if len(values) == 1 else list(chain.from_iterable(map(_numbers_in, values)))


def _condensed(values: Sequence[Value], condense: Callable[[Array], list[float]]) -> list[float]:
    """As `_numbers`, with a few numbers that give the same result in place of each long piece of a range."""
    numbers: list[float] = []
    for value in values:
        if not isinstance(value, _BLOCK):
            numbers += _numbers_in(value)
            continue
        pieces = filled_pieces(value)
        raise_errors(pieces)
        for piece in pieces:
            numbers += piece.derived(condense if len(piece.cells) > SHORT else _countable)
    return numbers


def _extremes(array: Array) -> list[float]:
    numbers = array.derived(_countable)
    return [min(numbers), max(numbers)] if numbers else []


def _terms(array: Array) -> list[float]:
    """A few numbers with exactly the array's sum, so that no rounding is added. They end with its own last term."""
    numbers = array.derived(_countable)
    terms = [_last_term(numbers)]
    while rest := math.fsum(chain(numbers, map(neg, terms))):
        terms.insert(0, rest)
    return terms


def _last_term(numbers: list[float]) -> float:
    return next(filter(None, reversed(numbers)), 0.0)


def _ascending(array: Array) -> list[float]:
    return sorted(cell for cell in array.cells if type(cell) is float)


def _ranked(value: Value) -> list[float]:
    numbers = _numbers_in(value)
    return filled(value).derived(_ascending) if len(numbers) > 1 else numbers


def _aggregate(names: str, compute: Callable[[list[float]], Any]) -> None:
    define(names, "r", repeated="r")(lambda *values: compute(_numbers(values)))


def _sum(numbers: list[float]) -> float:
    """As with `+`, a last term that cancels the others to 15 digits leaves 0."""
    total = math.fsum(numbers)
    last = _last_term(numbers)
    return 0.0 if nearly_equal(total - last, -last) else total


def _geometric_mean(numbers: list[float]) -> float:
    if not numbers or 0.0 in numbers:
        raise disputed("takes the geometric mean of zeros or of nothing")
    return math.exp(math.fsum(map(math.log, numbers)) / len(numbers))


define("SUM", "r", repeated="r")(lambda *values: _sum(_condensed(values, _terms)))
define("MIN", "r", repeated="r")(lambda *values: min(_condensed(values, _extremes), default=0.0))
define("MAX", "r", repeated="r")(lambda *values: max(_condensed(values, _extremes), default=0.0))
_aggregate("GEOMEAN", _geometric_mean)
_aggregate("SUMSQ", lambda numbers: math.fsum(x * x for x in numbers))
_aggregate("PRODUCT", lambda numbers: math.prod(numbers) if numbers else 0.0)
for _names in ("MEDIAN", "DEVSQ", "SKEW", "KURT", "STDEV.S STDEV", "STDEV.P STDEVP", "VAR.S VAR", "VAR.P VARP"):
    _aggregate(_names, partial(apply, _names.split()[0]))


@define("NPV", "nr", repeated="r")
def _npv(rate: float, *values: Value) -> Any:
    if any(min(size_of(value)) > 1 for value in values):
        raise disputed("discounts a block of several rows and columns")
    return apply("NPV", rate, _numbers(values))


@define("COUNT", "r", repeated="r")
def _count(*values: Value) -> int:
    pieces = [piece for value in values if isinstance(value, _BLOCK) for piece in filled_pieces(value)]
    singles = [value for value in values if not isinstance(value, (*_BLOCK, CellError))]
    return sum(len(piece.derived(_countable)) for piece in pieces) + len(_numbers(singles))


@define("AVERAGE", "r", repeated="r")
def _average(*values: Value) -> float:
    return math.fsum(_condensed(values, _terms)) / _count(*values)


def _filled_count(array: Array) -> int:
    return len(array.cells) - array.cells.count(None)


def _empty_texts(array: Array) -> int:
    return array.cells.count("")


@define("COUNTA", "r", repeated="r")
def _count_all(*values: Value) -> int:
    pieces = [piece for value in values for piece in filled_pieces(value)]
    if any(piece.has_gaps for piece in pieces):
        raise disputed("counts what an IF leaves out")
    return sum(piece.derived(_filled_count) for piece in pieces)


@define("COUNTBLANK", "r")
def _count_blank(value: Value) -> int:
    shown = sum(piece.derived(_filled_count) - piece.derived(_empty_texts) for piece in filled_pieces(value))
    return math.prod(size_of(value)) - shown


@define("SUMPRODUCT", "a", repeated="a")
def _sum_product(*values: Value) -> float:
    if len(set(map(size_of, values))) > 1:
        raise Failed(VALUE_ERROR)
    arrays = aligned(*values)
    if size_of(values[0]) == (1, 1) and not all(isinstance(array.cells[0], float | CellError) for array in arrays):
        raise disputed("gives SUMPRODUCT a single cell that is not a number")
    for array in arrays:
        _numbers_in(array)
    if len(arrays) == 1:
        return math.fsum(_numbers_in(arrays[0]))
    factors = ([cell if type(cell) is float else 0.0 for cell in array.cells] for array in arrays)
    return math.fsum(map(math.prod, zip(*factors, strict=True)))


def _pairs(first: Value, second: Value) -> tuple[list[float], list[float]]:
    if size_of(first) != size_of(second):
        raise disputed("pairs ranges of different shapes")
    a, b = aligned(first, second)
    _numbers_in(a)  # these raise for an error value, TRUE or FALSE
    _numbers_in(b)
    pairs = [(x, y) for x, y in zip(a.cells, b.cells, strict=True) if type(x) is float and type(y) is float]
    return [x for x, _ in pairs], [y for _, y in pairs]


for _name in ("SLOPE", "INTERCEPT", "CORREL", "RSQ", "COVARIANCE.S", "COVARIANCE.P"):
    define(_name, "aa")(partial(lambda name, first, second: apply(name, *_pairs(first, second)), _name))


@define("SUMXMY2", "aa")
def _squared_differences(first: Value, second: Value) -> float:
    xs, ys = _pairs(first, second)
    if not xs or any(str in array.derived(_kinds_in) for array in aligned(first, second)):
        raise disputed("takes differences of ranges that hold text, or no numbers")
    return math.fsum((x - y) ** 2 for x, y in zip(xs, ys, strict=True))


define("FORECAST", "naa")(lambda x, known, given: apply("FORECAST", x, *_pairs(known, given)))


def _nth(from_smallest: bool, value: Value, k: float) -> float:
    numbers = _ranked(value)
    if not k.is_integer():
        raise disputed("asks for a rank that is not a whole number")
    require(1 <= k <= len(numbers))
    return numbers[int(k) - 1 if from_smallest else -int(k)]


define("SMALL", "rn")(partial(_nth, True))
define("LARGE", "rn")(partial(_nth, False))


def _rank(share_of_ties: float, number: float, value: Value, upward: bool = False) -> float:
    pieces = filled_pieces(value) if isinstance(value, _BLOCK) else [value]
    raise_errors([piece for piece in pieces if isinstance(piece, Array)])
    below = tied = count = 0
    for numbers in map(_ranked, pieces):
        low = bisect_left(numbers, number)
        below += low
        tied += bisect_right(numbers, number) - low
        count += len(numbers)
    if not tied:
        raise disputed("ranks a number that is not in the range")
    ahead = below if upward else count - below - tied
    return ahead + 1 + share_of_ties * (tied - 1)


define("RANK RANK.EQ", "nr", "b")(partial(_rank, 0.0))
define("RANK.AVG", "nr", "b")(partial(_rank, 0.5))


@define("PERCENTILE PERCENTILE.INC", "rn")
def _percentile(value: Value, share: float) -> float:
    numbers = _ranked(value)
    require(bool(numbers) and 0 <= share <= 1)
    place, fraction = divmod(share * (len(numbers) - 1), 1)
    below = numbers[int(place)]
    return below + fraction * (numbers[int(place) + 1] - below) if fraction else below


define("QUARTILE QUARTILE.INC", "rw")(lambda value, quarter: _percentile(value, quarter / 4))


def _truths(values: Sequence[Value]) -> list[bool]:
    truths = []
    for value in values:
        if type(value) is Logical:
            truths.append(value is TRUE)
            continue
        if isinstance(value, str):
            raise disputed("takes text as TRUE or FALSE")
        array = filled(value)
        raise_errors([array])
        truths += [cell not in (FALSE, 0.0) for cell in array.cells if isinstance(cell, float | Logical)]
    if not truths:
        raise Failed(VALUE_ERROR)
    return truths


define("AND", "r", repeated="r")(lambda *values: all(_truths(values)))
define("OR", "r", repeated="r")(lambda *values: any(_truths(values)))
define("XOR", "r", repeated="r")(lambda *values: sum(_truths(values)) % 2 == 1)


@define("SUBTOTAL", "wr", repeated="r")
def _subtotal(code: int, *values: Value) -> Any:
    if not (1 <= code % 100 <= len(_SUBTOTALS) and code // 100 in (0, 1)):
        raise Failed(VALUE_ERROR)
    cells: list[Cell] = []
    for value in values:
        if not isinstance(value, Ref):
            raise disputed("takes a subtotal of something other than cells")
        sheet = value.sheet
        for (row, column), cell in zip(positions(sheet.used(value.area)), filled(value).cells, strict=True):
            task = sheet.tasks.get((row, column))
            if row in sheet.saved.markup.hidden_rows:
                if code < 100:
                    raise NotComputed("it takes a subtotal over rows that are hidden or filtered")
            elif not (task and "SUBTOTAL(" in task.formula.text.upper()):
                cells.append(cell)
    return ORDINARY[_SUBTOTALS[code % 100 - 1]].compute(Array(cells or [None], len(cells) or 1, 1))

"""How an ordinary function is declared, and how it is carried over the cells of an array."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from xlaic.formulas import values
from xlaic.formulas.formualizer_adapter import apply
from xlaic.formulas.sheets import Value, require_size
from xlaic.formulas.values import DIV_ERROR, FALSE, MAX_TEXT, TRUE, Array, Failed, NotComputed, disputed
from xlaic.reading.cells import NUM_ERROR, Cell, CellError

_F = TypeVar("_F", bound=Callable[..., Any])

# One letter for each parameter. A function runs once for each cell of an array given for a parameter of these kinds:
# number, whole number, text, truth, any value but an error, any value at all, and any value or OMITTED.
CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "n": values.to_number,
    "w": values.to_whole,
    "t": values.to_string,
    "b": values.to_truth,
    "v": values.to_value,
    "e": lambda cell: cell,
    "o": lambda cell: cell,
}
OMITTED = CellError("omitted")  # for the functions to which an empty cell is not the same
# These take a range or array whole. An `a` works over ranges even outside an array formula.
RANGE_KINDS = "ra"
_AS_THEY_ARE = set("nveo")  # the kinds that need not convert a number


class Ordinary(NamedTuple):
    compute: Callable[..., Any]
    required: str
    optional: str
    repeated: str

    def kinds(self, count: int) -> str | None:
        """The kind of each of so many arguments, or None if the function does not take that many."""
        listed = self.required + self.optional
        extra = count - len(listed)
        if count < len(self.required) or (extra > 0 and (not self.repeated or extra % len(self.repeated))):
            return None
        return (listed + self.repeated * extra)[:count]

    def bind(self, kinds: str) -> Callable[..., Any]:
        """The function for arguments of these kinds. It converts them, and gives a cell or an error value."""
        compute, conversions = self.compute, [CONVERSIONS.get(kind, CONVERSIONS["e"]) for kind in kinds]
        takes_numbers = set(kinds) <= _AS_THEY_ARE

        def run(*arguments: Value) -> Any:
            try:
                for argument in arguments:
                    if type(argument) is not float or not takes_numbers:
                        arguments = tuple(map(operator.call, conversions, arguments))
                        break
                result = compute(*arguments)
            except Failed as failure:
                return failure.error
            except ZeroDivisionError:
                return DIV_ERROR
            except (ValueError, OverflowError):
                return NUM_ERROR
            kind = type(result)
            if kind is float:
                return result if math.isfinite(result) else NUM_ERROR
            if kind is bool:
                return TRUE if result else FALSE
            if kind is str:
                require_length(len(result))
            return float(result) if kind is int else result

        return run

    def each(self, kinds: str, *columns: list[Any]) -> list[Cell]:
        """The function's cell for each row of arguments. While all give plain numbers, none needs looking at."""
        with suppress(Failed, ArithmeticError, ValueError):
            results = list(map(self.compute, *map(_converted, kinds, columns)))
            if _are_numbers(results) and math.isfinite(sum(results)):
                return results
        return list(map(self.bind(kinds), *columns))


def _are_numbers(cells: list[Any]) -> bool:
    return set(map(type, cells)) == {float}


def _converted(kind: str, cells: list[Any]) -> Iterable[Any]:
    if kind in RANGE_KINDS or (kind in _AS_THEY_ARE and _are_numbers(cells)):
        return cells
    return map(CONVERSIONS[kind], cells)


ORDINARY: dict[str, Ordinary] = {}


def define(names: str, required: str, optional: str = "", repeated: str = "") -> Callable[[_F], _F]:
    def enter(compute: _F) -> _F:
        ORDINARY.update(dict.fromkeys(names.split(), Ordinary(compute, required, optional, repeated)))
        return compute

    return enter


def delegate(names: str, required: str) -> None:
    """Functions that formualizer gets right as they are."""
    for name in names.split():
        define(name, required)(partial(apply, name))


def require(condition: bool) -> None:
    if not condition:
        raise Failed(NUM_ERROR)


def require_length(length: int) -> None:
    if length > MAX_TEXT:
        raise NotComputed(f"it makes a text of more than {MAX_TEXT:,} characters")


def broadcast(each: Callable[..., Iterable[Cell]], arguments: Sequence[Value], lifted: Sequence[int]) -> Array:
    """Carry a function over the arrays at the positions `lifted`. `each` is given a list for every argument."""
    arrays = {i: x for i in lifted if isinstance(x := arguments[i], Array)}
    height, width = max(a.height for a in arrays.values()), max(a.width for a in arrays.values())
    if any(a.height not in (1, height) or a.width not in (1, width) for a in arrays.values()):
        raise disputed("combines ranges of different sizes")
    require_size(height, width)
    rows = max(array.distinct_rows for array in arrays.values())
    columns = [arrays[i].spread(rows, width) if i in arrays else [x] * (rows * width) for i, x in enumerate(arguments)]
    return Array(list(each(*columns)), height, width)

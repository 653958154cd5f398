"""Calc's calls, translated to the catalogue's cells and back."""

import re
import struct
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from xlaic.engine.rules import load_rules
from xlaic.functions import call
from xlaic.functions.definition import Argument, Block, Function, Result, as_block
from xlaic.functions.losses import NEED_SCIPY
from xlaic.hosts.libreoffice.bridge import Bridge, NoAnswer
from xlaic.hosts.libreoffice.interface import Passing, passing
from xlaic.hosts.libreoffice.ranges import CIRCULAR, ERRORS, CircularReference, read_range
from xlaic.hosts.libreoffice.zeros import EITHER, meanings
from xlaic.reading.cells import VALUE_ERROR, Cell, CellError, Logical, to_text

# Calc takes a NaN for the error whose code is in its low bits.
ERROR_VALUES: dict[CellError, float] = {
    CellError(name): struct.unpack("<d", struct.pack("<Q", 0x7FF8_0000_0000_0000 | code))[0]
    for code, name in ERRORS.items()
}
# A number as Calc writes it: no grouping, no leading or trailing zeros, and the locale's decimal mark.
WRITTEN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:([^0-9E])[0-9]*[1-9])?(?:E[+-][0-9]{2,3})?")

_bridge = Bridge()


def method(function: Function, decimal_mark: Callable[[], str]) -> Callable[..., Any]:
    """The add-in's method for a function of the catalogue."""
    ways = [passing(parameter) for parameter in function.parameters]

    def run(_add_in: object, document: Any, *values: Any) -> Any:
        references = [(place, value) for place, value in enumerate(values) if ways[place] is Passing.REFERENCE]
        try:
            blocks = {place: read_range(area, document) for place, area in references if area is not None}
        except CircularReference:
            return to_calc(CellError(ERRORS[CIRCULAR]), function.returns_array)
        table = next(iter(blocks.values()), ())
        arguments = [
            blocks[place] if place in blocks else _from_calc(way, value, table, decimal_mark)
            for place, (way, value) in enumerate(zip(ways, values, strict=True))
        ]
        return to_calc(_answer(function, arguments, document), function.returns_array)

    return run


def _answer(function: Function, arguments: Sequence[Argument], document: Any) -> Result:
    """The call's result. It is refused if that depends on whether a 0 is an empty cell, and nothing tells."""
    zeros = [n for n, x in enumerate(arguments) if x == 0 and passing(function.parameters[n]) is Passing.ANY]
    if not zeros:
        return _call(function, arguments)
    results = {}
    for reading in product(EITHER, repeat=len(zeros)):
        meant = dict(zip(zeros, reading, strict=True))
        results[reading] = _call(function, [meant.get(place, x) for place, x in enumerate(arguments)])
    possible = set(results.values())
    if len(possible) > 1:
        possible = {results[reading] for reading in meanings(document, function.name, zeros)}
    if len(possible) == 1:
        return possible.pop()
    if not function.on_refusal:
        return VALUE_ERROR
    names = " or ".join(function.parameters[place].name for place in zeros)
    value = "0 or an empty cell, which LibreOffice does not tell apart"
    wanted = 'left out, or given as text such as B2&""'
    return function.on_refusal(load_rules().refusal("argument-wrong", name=names, value=value, wanted=wanted))


def _call(function: Function, arguments: Sequence[Argument]) -> Result:
    if function.name in NEED_SCIPY:
        try:
            return _bridge.call(function.name, arguments)
        except NoAnswer as failure:
            return function.on_refusal(failure) if function.on_refusal else VALUE_ERROR
    if function.on_refusal and _bridge.failure and as_block(arguments[0])[0][0] == VALUE_ERROR:
        return function.on_refusal(_bridge.failure)  # the table is that of a fit which got no answer
    return call(function.name, arguments)


def _from_calc(way: Passing, value: Any, table: Block, decimal_mark: Callable[[], str]) -> Argument:
    if value is None:
        return None
    if way is Passing.TEXT:
        return from_text(value, table, decimal_mark)
    if way is Passing.TEXTS:
        return tuple(tuple(from_text(text, table, decimal_mark) for text in row) for row in value)
    return from_any(value)


def from_text(text: str, table: Block, decimal_mark: Callable[[], str]) -> Cell:
    """The cell that Calc turned into `text`."""
    written = WRITTEN_NUMBER.fullmatch(text)
    if written is None:
        return text or None
    mark = written[1] or "."
    if mark != "." and mark != decimal_mark():
        return text
    number = float(text.replace(mark, "."))
    # A label such as "1,2" may be text that only looks like a number, and then the table holds that text.
    return text if to_text(number) != text and any(text in row for row in table) else number


def from_any(value: float | str | Block) -> Argument:
    if not isinstance(value, tuple):
        return None if value == "" else value
    end, blank = len(value), ("",) * len(value[0])
    while end > 2 and value[end - 1] == blank:  # a whole column
        end -= 1
    return value[:end]


def to_calc(result: Result, as_array: bool) -> Any:
    if as_array and result == VALUE_ERROR:
        return ()  # Calc makes a plain #VALUE! of this, and ERROR.TYPE does not look inside an array
    rows = tuple([tuple(map(_to_value, row)) for row in as_block(result)])
    return rows if as_array else rows[0][0]


def _to_value(cell: Cell) -> float | str:
    if isinstance(cell, CellError):
        return ERROR_VALUES.get(cell, ERROR_VALUES[VALUE_ERROR])
    if isinstance(cell, Logical):
        return float(cell.value)  # given a bool in an array, Calc repeats the number before it
    return "" if cell is None else cell

"""Cells as pywin32 delivers them, and results as the VBA wrappers read them."""

from itertools import chain
from typing import Any

from xlaic.functions.definition import Argument, Result, is_block
from xlaic.reading.cells import VALUE_ERROR, Cell, CellError, Logical, to_cell

# Excel's XlCVError numbers.
ERRORS = {
    2000: "#NULL!",
    2007: "#DIV/0!",
    2015: "#VALUE!",
    2023: "#REF!",
    2029: "#NAME?",
    2036: "#NUM!",
    2042: "#N/A",
    2043: "#GETTING_DATA",
    2045: "#SPILL!",
    2046: "#CONNECT!",
    2047: "#BLOCKED!",
    2048: "#UNKNOWN!",
    2049: "#FIELD!",
    2050: "#CALC!",
}
ERROR_NUMBERS = {code: number for number, code in ERRORS.items()}
# An error value arrives as a COM status code: this, as a signed integer, plus the error's number.
ERROR_BASE = 0x800A0000 - 2**32
PLAIN_TYPES = frozenset({float, str, type(None)})

# Past these lengths Excel shows #VALUE! in place of the whole result.
LONGEST_TEXT = 32767
LONGEST_TEXT_IN_ARRAY = 255


def from_excel(value: Any) -> Argument:
    if type(value) is not tuple:
        return _cell(value)
    rows = value if value and type(value[0]) is tuple else (value,)  # VBA gives {1,2,3} one dimension
    return tuple(row if PLAIN_TYPES.issuperset(map(type, row)) else tuple(map(_cell, row)) for row in rows)


def to_excel(result: Result) -> object:
    """One value, or a flat list of height, width and values, whose shape xlwings cannot alter on the way."""
    if not is_block(result):
        return _value(result, LONGEST_TEXT)
    cells = list(chain.from_iterable(result))
    if len(cells) == 1:
        return _value(cells[0], LONGEST_TEXT)
    return [len(result), len(result[0]), *(_value(cell, LONGEST_TEXT_IN_ARRAY) for cell in cells)]


def _cell(value: Any) -> Cell:
    if type(value) is int and (number := value - ERROR_BASE) <= 0xFFFF:  # COM's own failure codes are lower still
        return CellError(ERRORS.get(number, f"error {number}"))
    return to_cell(value)


def _value(cell: Cell, longest: int) -> float | str | bool | int:
    if isinstance(cell, CellError):
        return ERROR_NUMBERS.get(cell.code, ERROR_NUMBERS[VALUE_ERROR.code])
    if isinstance(cell, Logical):
        return cell.value
    if isinstance(cell, str):
        units = cell.encode("utf-16-le", "surrogatepass")  # Excel counts these, not characters
        return cell if len(units) <= 2 * longest else units[: 2 * longest - 2].decode("utf-16-le", "ignore") + "…"
    return "" if cell is None else float(cell)

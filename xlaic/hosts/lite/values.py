"""Cells as Excel's JavaScript API delivers them through Pyodide, and results as it reads them."""

from typing import Any

from xlaic.functions.definition import Argument, Result, as_block
from xlaic.reading.cells import NA_ERROR, NUM_ERROR, VALUE_ERROR, Cell, CellError, Logical, to_cell

# A cell with a data type is a dictionary. These types are one plain value, unlike an error, a stock or a picture.
_PLAIN_TYPES = ("Boolean", "Double", "Empty", "FormattedNumber", "String")
_ERROR_TYPES = {NUM_ERROR: "Num", NA_ERROR: "NotAvailable"}


def from_lite(value: Any) -> Argument:
    """A range is a list of rows, and one cell is its value. Only a truly empty cell is None."""
    if isinstance(value, list):
        return tuple(tuple(map(_cell, row)) for row in value)
    return _cell(value)


def to_lite(result: Result) -> list[list[object]]:
    return [[_value(cell) for cell in row] for row in as_block(result)]


def _cell(value: Any) -> Cell:
    if isinstance(value, bool | int | float | str):
        return to_cell(value)
    if value is None or type(value).__name__ == "JsNull":  # JavaScript's null, before and since Pyodide 0.28
        return None
    if not isinstance(value, dict):
        return VALUE_ERROR  # an Excel without data types sends an error as an object
    if value.get("type") in _PLAIN_TYPES:
        return to_cell(value["basicValue"])
    return CellError(str(value.get("basicValue", VALUE_ERROR.code)))


def _value(cell: Cell) -> object:
    if isinstance(cell, CellError):
        return {"type": "Error", "errorType": _ERROR_TYPES.get(cell, "Value")}
    if isinstance(cell, Logical):
        return cell.value
    return "" if cell is None else cell  # Excel would show null as 0

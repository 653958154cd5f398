"""What an input cell accepts, and how a user's value is put into one."""

import math
from typing import Any, NamedTuple

from openpyxl.cell.cell import ERROR_CODES, ILLEGAL_CHARACTERS_RE
from openpyxl.cell.cell import Cell as SheetCell
from openpyxl.worksheet.datavalidation import DataValidation

from xlaic.errors import XlaicError
from xlaic.reading.cells import NUM_ERROR, Cell, CellError, Logical

Value = Cell | int
LONGEST_TEXT = 32767


class Verbatim(str):
    """A user's text outside an input cell. It is never taken for a formula."""


class Accepts(NamedTuple):
    """A cell's data validation. It is only a help in typing: pasting gets past it, and xlaic judges every entry."""

    kind: Any
    operator: Any
    first: str
    second: str | None
    message: str
    strict: bool = True

    def validation(self, cells: str) -> DataValidation:
        return DataValidation(
            type=self.kind,
            operator=self.operator,
            formula1=self.first,
            formula2=self.second,
            allow_blank=True,
            showErrorMessage=True,
            errorStyle="stop" if self.strict else "information",
            error=self.message,
            sqref=cells,
        )


NUMBER = Accepts("decimal", "between", "-1E+300", "1E+300", "Enter a number.")
POSITIVE = Accepts("decimal", "greaterThan", "0", None, "Enter a number above 0.")
NOT_NEGATIVE = Accepts("decimal", "greaterThanOrEqual", "0", None, "Enter a number that is 0 or more.")
COUNT = Accepts("whole", "greaterThanOrEqual", "0", None, "Enter a whole number that is 0 or more.")
LEVEL = Accepts("decimal", "between", "0.0001", "0.9999", "Enter a level from 0.01% to 99.99%.")
A_DATE = Accepts("date", "greaterThan", "1", None, "Enter a date.")


def one_of(*choices: str, strict: bool = True) -> Accepts:
    message = f"{'Choose one of' if strict else 'The usual entries are'}: {', '.join(choices)}."
    return Accepts("list", None, f'"{",".join(choices)}"', None, message, strict)


def listed_in(name: str) -> Accepts:
    return Accepts("list", None, name, None, "Choose from the list.")


def text_up_to(characters: int) -> Accepts:
    message = f"Only {characters} characters fit here. Refer to another document for the rest."
    return Accepts("textLength", "lessThanOrEqual", str(characters), None, message)


YES_NO = one_of("yes", "no")


def enter(cell: SheetCell, value: Value) -> None:
    """Text stays text, even if it reads like a formula or an error."""
    if isinstance(value, float) and not math.isfinite(value):
        value = NUM_ERROR
    if isinstance(value, CellError):
        cell.value = value.code if value.code in ERROR_CODES else "#N/A"
    elif isinstance(value, Logical):
        cell.value = value.value
    elif isinstance(value, str):
        if ILLEGAL_CHARACTERS_RE.search(value) or len(value) > LONGEST_TEXT:
            raise XlaicError(f"A workbook cannot hold {value[:40]!r}: it is too long or has a control character.")
        cell.value = value or None
        if value:
            cell.data_type = "s"
        if value.startswith(("=", "+", "-", "@", "#")):
            cell.quotePrefix = True  # and stays text when the cell is edited
    else:
        cell.value = value

"""What formulas work on, and how one kind of value becomes another."""

import math
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, TypeVar, cast

from xlaic.reading.cells import NA_ERROR, VALUE_ERROR, Cell, CellError, Logical

DIV_ERROR = CellError("#DIV/0!")
REF_ERROR = CellError("#REF!")
NAME_ERROR = CellError("#NAME?")
TRUE, FALSE = Logical.TRUE, Logical.FALSE
MAX_TEXT = 32_767

_T = TypeVar("_T")
_NUMBER = re.compile(r" *([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(%?) *")
_WORD = re.compile(r"[^\W\d_]{2,}")
_DATE_WORD = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m$", re.IGNORECASE)
_FIFTEEN_DIGITS = Context(prec=15, rounding=ROUND_HALF_UP)
_BLANK_AS: dict[type, Cell] = {str: "", float: 0.0, Logical: FALSE}
_PLAIN_TEXT = re.compile("[0-9a-z ]*")


class NotComputed(Exception):
    """No value can be vouched for. Unlike an error value, this passes through IFERROR."""


class Failed(Exception):
    """The result is this error value."""

    def __init__(self, error: CellError) -> None:
        self.error = error


def disputed(what: str) -> NotComputed:
    return NotComputed(f"it {what}, which Excel and LibreOffice treat differently")


class Array:
    """A rectangle of values, row after row. It never changes, so what is derived from it is kept."""

    def __init__(self, cells: list[Cell], height: int, width: int) -> None:
        """If the cells run out early, their last row repeats, as it does down the empty part of a whole column."""
        self.height, self.width, self.distinct_rows = height, width, len(cells) // width
        self.cells = cells if self.distinct_rows == height else cells + cells[-width:] * (height - self.distinct_rows)
        self.has_gaps = False  # whether FALSE stands for "left out", as after an IF with no third argument
        self._derived: dict[Callable[[Array], Any], Any] = {}

    def derived(self, derive: Callable[["Array"], _T]) -> _T:
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(_T, self._derived[derive])

    def at(self, row: int, column: int) -> Cell:
        """What an array formula shows in one of its cells: a single row or column repeats, and past the end is #N/A."""
        row = 0 if self.height == 1 else row
        column = 0 if self.width == 1 else column
        return self.cells[row * self.width + column] if row < self.height and column < self.width else NA_ERROR

    def rows(self) -> tuple[tuple[Cell, ...], ...]:
        return tuple(zip(*[iter(self.cells)] * self.width, strict=True))

    def spread(self, rows: int, width: int) -> list[Cell]:
        """The first rows of a larger rectangle, over which a single row or column repeats."""
        cells = self.cells[: rows * self.width]
        cells = cells if self.width == width else [cell for cell in cells for _ in range(width)]
        return cells * rows if self.height == 1 else cells


def to_value(cell: _T) -> _T:
    """The value itself, unless it is an error value, which then becomes the result."""
    if isinstance(cell, CellError):
        raise Failed(cell)
    return cell


def parse_number(text: str) -> float | None:
    """The number that a text spells, or None if it spells none anywhere."""
    if (match := _NUMBER.fullmatch(text)) and math.isfinite(float(match[1])):
        return float(match[1]) / (100 if match[2] else 1)
    if any(map(str.isdigit, text)) and all(map(_DATE_WORD.match, _WORD.findall(text))):
        raise NotComputed(f'the meaning of the text "{text[:40]}" as a number or date depends on regional settings')
    return None


def to_number(cell: Cell) -> float:
    if type(cell) is float:
        return cell
    if isinstance(cell, str):
        if cell.upper() in Logical.__members__:
            raise disputed(f'takes the text "{cell}" as a number')
        number = parse_number(cell)
        if number is None:
            raise Failed(VALUE_ERROR)
        return number
    return float(to_value(cell) is TRUE)


def to_whole(cell: Cell) -> int:
    number = to_number(cell)
    if number != round(number) and nearly_equal(number, round(number)):
        raise disputed("cuts off a number that is within rounding of a whole one")
    if number < 0 and not number.is_integer():
        raise disputed("gives a negative fraction where a whole number is expected")
    return int(number)


def shown(number: float) -> Decimal:
    """The 15 digits that a spreadsheet shows."""
    return _FIFTEEN_DIGITS.normalize(Decimal(repr(number)))


def to_string(cell: Cell) -> str:
    if isinstance(cell, float):
        if cell and not 1e-4 <= abs(cell) < 1e15:
            raise disputed("turns a very large or small number into text without TEXT")
        return f"{shown(cell + 0.0):f}"
    if isinstance(cell, Logical):
        raise disputed("turns TRUE or FALSE into text")
    return cast(str, to_value(cell) or "")


def to_truth(cell: Cell) -> bool:
    if isinstance(cell, str):
        if cell.upper() in Logical.__members__ or parse_number(cell) is not None:
            raise disputed(f'takes the text "{cell}" as TRUE or FALSE')
        raise Failed(VALUE_ERROR)
    return cell is TRUE if type(cell) is Logical else bool(to_value(cell))


def nearly_equal(a: float, b: float) -> bool:
    """Spreadsheets take numbers that agree to about 15 digits as equal, so that 0.1 + 0.2 = 0.3."""
    return a == b or (abs(a - b) < min(abs(a), abs(b)) * 2.0**-48 and not (a.is_integer() and float(b).is_integer()))


def sort_key(text: str) -> str:
    if not _PLAIN_TEXT.fullmatch(text := text.lower()):
        raise NotComputed("the order of texts with accents or punctuation depends on regional settings")
    return text


def compare(a: Cell, b: Cell, ordered: bool = True) -> int:
    """Negative, zero or positive. Text comes after numbers, and a blank takes on the kind of the other side."""
    a = _BLANK_AS.get(type(b)) if a is None else a
    b = _BLANK_AS.get(type(a)) if b is None else b
    if type(a) is float and type(b) is float:
        return 0 if nearly_equal(a, b) else (a > b) - (a < b)
    if type(a) is not type(b):
        if Logical in (type(a), type(b)) and (ordered or a in (0.0, 1.0) or b in (0.0, 1.0)):
            raise disputed("compares TRUE or FALSE with another kind of value")
        return 1 if isinstance(a, str) else -1
    if not (isinstance(a, str) and isinstance(b, str)):
        return (a is TRUE) - (b is TRUE)
    if not ordered or a.lower() == b.lower():
        return int(a.lower() != b.lower())
    if not a or not b:
        return 1 if a else -1
    return 1 if sort_key(a) > sort_key(b) else -1

"""Numbers written as text, and how far a number may have been rounded."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from xlaic.reading.cells import Cell, fold, without_emphasis

SIGNS = "$€£¥"  # of currencies, which any numeral may carry
YEARS = range(1900, 2100)  # whole numbers that may be calendar years
_SPELLING = str.maketrans({"−": "-", "–": "-", "‐": "-", "‒": "-", "—": "-", "’": "'", **dict.fromkeys(SIGNS)})
_LONGEST = 400  # characters; no float needs more
_RAISED_POWER = re.compile("[⁻⁺⁰¹²³⁴-⁹₀-₉]+")
_FOOTNOTE = re.compile(r"([.,][0-9]+) ?(?:\^[¹²³⁴-⁹]|[ᵃᵇᶜᵈᵉᶠ])$")
_MARKS = " *†‡§★☆✓✔←◄"  # of a footnote or a winner, on either side of a number
_TAG = re.compile(r"</?(?:b|strong)>|(?:<-+|←) ?(?:best|min|lowest)?$|[(\[](?:best|min|lowest|selected|[a-f])[)\]]$")
_POWER_OF_TEN = re.compile(r" ?[x×·*] ?10(?:\^|(?=-))")
# An apostrophe that forces text, a bracket or sign, digits, a power of ten and a percent sign.
_FRAME = re.compile(r"'?(\(?) ?([+-]?) ?([0-9.,' ]*[0-9][.,]?)(e[+-]?[0-9]{1,4})? ?(%?) ?(\)?|-)")
# Digits are grouped in threes, or in twos before the last three as in India.
_DIGITS = {
    mark: re.compile(rf"([0-9]*|[1-9][0-9]{{0,2}}([{group}' ])(?:[0-9]{{2,3}}\2)*[0-9]{{3}})(?:[{mark}]([0-9]*))?")
    for mark, group in (".,", ",.")
}


class Numeral(NamedTuple):
    """A text's value when the decimal mark is a point, and when it is a comma. None where it cannot be read so."""

    point: float | None = None
    comma: float | None = None

    @property
    def ambiguous(self) -> bool:
        return self.point is not None and self.comma is not None and self.point != self.comma

    def with_mark(self, mark: str) -> float | None:
        return self.point if mark == "." else self.comma

    def value(self, mark: str | None) -> float | None:
        """The only reading, or else the one with this mark."""
        if self.ambiguous:
            return self.with_mark(mark) if mark else None
        return self.comma if self.point is None else self.point


def _plainly_spelled(text: str) -> str:
    # Folding would bring a raised digit down to the line, and make 238.61 of 238.6 with footnote 1.
    text = _FOOTNOTE.sub(r"\1", _RAISED_POWER.sub(r"^\g<0>", text.rstrip()))
    text = without_emphasis(fold(text).translate(_SPELLING))
    return _POWER_OF_TEN.sub("e", _TAG.sub("", text).strip(_MARKS))


@lru_cache(maxsize=4096)  # the search for tables asks about a label many times
def read_numeral(text: str) -> Numeral:
    frame = _FRAME.fullmatch(_plainly_spelled(text)) if len(text) < _LONGEST else None
    if not frame:
        return Numeral()
    opening, sign, digits, exponent, percent, closing = frame.groups("")
    if bool(opening) != (closing == ")") or (sign and closing):
        return Numeral()
    power = int(exponent[1:] or 0) - 2 * len(percent)

    def value(mark: str) -> float | None:
        parts = _DIGITS[mark].fullmatch(digits)
        if not parts:
            return None
        number = float(f"{'-' if closing else sign}{re.sub('[^0-9]', '', parts[1]) or 0}.{parts[3] or 0}e{power}")
        return number if math.isfinite(number) else None

    return Numeral(value("."), value(","))


def is_numeral(cell: Cell) -> bool:
    """Whether a cell holds a finite number, under either decimal mark."""
    if not isinstance(cell, str):
        return isinstance(cell, float)
    try:
        return math.isfinite(float(cell))
    except ValueError:
        ends_in_letter = cell[-1:].isascii() and cell[-1:].isalpha()
        is_a_word = not cell or (ends_in_letter and "<" not in cell and "←" not in cell)
        return not is_a_word and read_numeral(cell) != (None, None)


def decimal_mark(cells: Iterable[Cell]) -> str | None:
    """The mark that these cells prove: `2.5` proves a point, `1.234` nothing."""
    for cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            point, comma = read_numeral(cell)
            if (point is None) != (comma is None):
                return "," if point is None else "."
    return None


def to_number(cell: Cell) -> float | None:
    """A lone cell as a finite number, if it is one."""
    if isinstance(cell, str):
        cell = read_numeral(cell).value(None if "," in cell else ".")
    return cell if isinstance(cell, float) and math.isfinite(cell) else None


def rounding(number: float) -> float:
    """Half a unit in the last digit that is not a trailing zero: 0.05 for 828.7, 0.5 for 820."""
    digits, _, exponent = f"{number:.11e}".partition("e")
    decimals = len(digits.partition(".")[2].rstrip("0")) - int(exponent)
    return max(0.5 * 10.0 ** -max(decimals, 0), 1e-12 * abs(number))


def show(number: float, digits: int = 10) -> str:
    """A number for a message."""
    return f"{number + 0.0:,.{digits}g}"


def figure(number: float | None, digits: int = 4) -> str:
    """At least so many significant digits, with no exponent at the usual sizes. Empty for None."""
    if number is None:
        return ""
    if math.isinf(number):
        return "infinite"
    if not 1e-4 <= abs(number) < 1e11:
        return show(number, 3)
    return f"{number:,.{max(digits - 1 - math.floor(math.log10(abs(number))), 0)}f}"


def slack(*numbers: float) -> float:
    """How far rounding may move a sum or difference of these numbers."""
    return sum(rounding(number) for number in numbers if number and math.isfinite(number)) + 1e-9

"""Operators, and the functions of single numbers, truths and dates."""

import math
import operator
from functools import partial

from xlaic.formulas.formualizer_adapter import apply
from xlaic.formulas.functions.registry import define, delegate, require
from xlaic.formulas.values import NotComputed, compare, disputed, nearly_equal, to_number, to_whole
from xlaic.reading.cells import NA_ERROR, Cell, CellError, Logical

DATE_FUNCTIONS = {"DATE", "YEAR", "MONTH", "DAY", "EDATE", "EOMONTH"}
_FIRST_DAY, _LAST_DAY = 61, 2_958_465  # Excel counts a 29 February 1900


@define("+", "nn")
def _add(a: float, b: float) -> float:
    total = a + b
    return 0.0 if abs(total) <= abs(a) * 1e-14 and nearly_equal(a, -b) else total


@define("^ POWER", "nn")
def _power(base: float, exponent: float) -> float:
    if (base == 0 and exponent == 0) or (base < 0 and not exponent.is_integer() and abs(exponent) < 0.5):
        raise disputed("raises 0 to the power 0, or takes a root of a negative number")
    return 1 / base if base == 0 and exponent < 0 else math.pow(base, exponent)


define("-", "nn")(lambda a, b: _add(a, -b))
define("*", "nn")(operator.mul)
define("/", "nn")(operator.truediv)
define("&", "tt")(operator.add)
define("unary-", "n")(lambda a: 0.0 - a)
define("unary%", "n")(lambda a: a / 100)
define("=", "vv")(lambda a, b: compare(a, b, ordered=False) == 0)
define("<>", "vv")(lambda a, b: compare(a, b, ordered=False) != 0)
define("<", "vv")(lambda a, b: compare(a, b) < 0)
define("<=", "vv")(lambda a, b: compare(a, b) <= 0)
define(">", "vv")(lambda a, b: compare(a, b) > 0)
define(">=", "vv")(lambda a, b: compare(a, b) >= 0)

define("TRUE", "")(lambda: True)
define("FALSE", "")(lambda: False)
define("NA", "")(lambda: NA_ERROR)
define("NOT", "b")(operator.not_)
define("ISBLANK", "e")(lambda cell: cell is None)
define("ISTEXT", "e")(lambda cell: isinstance(cell, str))
define("ISNONTEXT", "e")(lambda cell: not isinstance(cell, str))
define("ISLOGICAL", "e")(lambda cell: isinstance(cell, Logical))
define("ISERROR", "e")(lambda cell: isinstance(cell, CellError))
define("ISERR", "e")(lambda cell: isinstance(cell, CellError) and cell != NA_ERROR)
define("ISNA", "e")(lambda cell: cell == NA_ERROR)
define("N", "v")(lambda cell: cell if isinstance(cell, float) else float(cell is Logical.TRUE))
define("T", "v")(lambda cell: cell if isinstance(cell, str) else "")


@define("ISNUMBER", "e")
def _is_number(cell: Cell) -> bool:
    if isinstance(cell, Logical):
        raise disputed("asks whether TRUE or FALSE is a number")
    return isinstance(cell, float)


define("PI", "")(lambda: math.pi)
define("ABS", "n")(abs)
define("SQRT", "n")(math.sqrt)
define("EXP", "n")(math.exp)
define("LN", "n")(math.log)
define("LOG10", "n")(math.log10)
define("LOG", "n", "n")(lambda x, base=10.0: math.log10(x) / math.log10(base))
delegate("SIGN SIN COS TAN ATAN SINH COSH TANH", "n")
delegate("FACT", "w")
delegate("COMBIN", "ww")


def _not_logical(cell: Cell) -> float:
    if isinstance(cell, Logical):
        raise disputed("takes TRUE or FALSE as a number here")
    return to_number(cell)


define("VALUE", "v")(_not_logical)
define("ERF", "v")(lambda cell: math.erf(_not_logical(cell)))
define("ERFC", "v")(lambda cell: math.erfc(_not_logical(cell)))
define("ISEVEN", "v")(lambda cell: to_whole(_not_logical(cell)) % 2 == 0)
define("ISODD", "v")(lambda cell: to_whole(_not_logical(cell)) % 2 == 1)


def _annuity(name: str, rate: float, periods: float, amount: float, end: float = 0.0, due: float = 0.0) -> float:
    if rate <= -1 or 0 < abs(rate) < 1e-7 or periods <= 0 or due not in (0, 1):
        raise NotComputed(f"{name} is not computed for this rate, term or type")
    return float(apply(name, rate, periods, amount, end, due))


for _name in ("PV", "FV", "PMT"):
    define(_name, "nnn", "nn")(partial(_annuity, _name))


def _round(name: str, number: float, digits: int = 0) -> float:
    if abs(digits) > 15:
        raise NotComputed(f"{name} is computed for up to 15 digits")
    return float(apply(name, number, float(digits)))


for _name in ("ROUND", "ROUNDUP", "ROUNDDOWN", "TRUNC"):
    define(_name, "n", "w")(partial(_round, _name))


def _whole_part(number: float) -> int:
    if number != round(number) and abs(number - round(number)) < 1e-14 * abs(number):
        raise disputed("cuts off a number that is within rounding of a whole one")
    return math.floor(number)


define("INT", "n")(_whole_part)


def _to_multiple(direction: int, number: float, step: float) -> float:
    if number < 0 or step <= 0:
        raise NotComputed("CEILING and FLOOR are computed for positive numbers")
    steps = number / step
    return step * (round(steps) if nearly_equal(steps, round(steps)) else direction * math.floor(direction * steps))


define("FLOOR", "nn")(partial(_to_multiple, 1))
define("CEILING", "nn")(partial(_to_multiple, -1))


@define("MOD", "nn")
def _mod(number: float, divisor: float) -> float:
    if abs(number / divisor) > (1e12 if number.is_integer() and divisor.is_integer() else 1e9):
        raise disputed("takes the remainder of a very large quotient")
    return _add(number, -divisor * _whole_part(number / divisor))


@define("GAMMALN GAMMALN.PRECISE", "n")
def _gammaln(x: float) -> float:
    require(x > 0)
    return math.lgamma(x)


define("GAMMA", "n")(math.gamma)


def _valid_day(serial: float) -> float:
    if not _FIRST_DAY <= serial <= _LAST_DAY:
        raise disputed("uses a date before March 1900 or after 9999")
    return float(serial)


@define("DATE", "www")
def _date(year: int, month: int, day: int) -> float:
    if not (1900 < year < 9999 and abs(month) < 10_000 and abs(day) < 30_000):
        raise disputed("uses a date before 1901 or after 9998")
    return _valid_day(apply("DATE", float(year), float(month), float(day)))


def _months_on(name: str, start: Cell, count: Cell) -> float:
    serial, months = _not_logical(start), to_whole(_not_logical(count))
    _valid_day(serial + 32 * months)
    return _valid_day(apply(name, _valid_day(serial) // 1, float(months)))


for _name in ("YEAR", "MONTH", "DAY"):
    define(_name, "n")(partial(lambda name, serial: apply(name, _valid_day(serial)), _name))
for _name in ("EDATE", "EOMONTH"):
    define(_name, "vv")(partial(_months_on, _name))

"""Functions over all the records at once.

The evaluator takes half a second over what this does in a millisecond, and a search for a maximum repeats it many
times. So the functions that likelihoods lean on are given here for NumPy, and any other goes to the evaluator's own.
A likelihood is traced only if the two agree on its value.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special  # type: ignore[import-untyped]

from xlaic.formulas import NotComputed
from xlaic.formulas.functions import ORDINARY
from xlaic.formulas.values import parse_number
from xlaic.reading.cells import NUM_ERROR, Cell, CellError, Logical

# Floats, with NaN for an error value and 1 for TRUE. Where there is text or a blank, objects.
Values = NDArray[Any]
Numbers = NDArray[np.float64]
COMPARISONS = {
    "=": np.equal,
    "<>": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
LN_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def from_cells(cells: Sequence[Cell]) -> Values:
    kinds = set(map(type, cells))
    plain: Sequence[Any] = list(map(_plain, cells)) if kinds & {Logical, CellError} else cells
    return np.array(plain, dtype=object if kinds & {str, type(None)} else float)


def _plain(cell: Any) -> float | str | None:
    if isinstance(cell, CellError):
        return math.nan
    return float(cell.value) if isinstance(cell, Logical) else cell


def _is_number(values: Values) -> NDArray[np.bool_]:
    if values.dtype != object:
        return np.ones(values.shape, dtype=bool)
    return np.array([isinstance(each, float) for each in values.flat]).reshape(values.shape)


def as_numbers(values: Values) -> Numbers:
    """As arithmetic takes them: a blank is 0, and text is an error unless it spells a number."""
    if values.dtype != object:
        return values
    numbers = [each if isinstance(each, float) else _spelled(each) for each in values.flat]
    return np.array(numbers, dtype=float).reshape(values.shape)


def _spelled(text: str | None) -> float:
    if text is None:
        return 0.0
    try:
        number = parse_number(text)
    except NotComputed:
        return math.nan
    return math.nan if number is None else number


def _normal(x: Numbers, mean: Numbers, sd: Numbers, cumulative: Any = True) -> Numbers:
    z = (x - mean) / sd
    return _either(sd > 0, cumulative, lambda: special.ndtr(z), lambda: -z * z / 2 - np.log(sd) - LN_ROOT_TWO_PI)


def _lognormal(x: Numbers, mean: Numbers, sd: Numbers, cumulative: Any = True) -> Numbers:
    return _normal(np.log(x), mean, sd, cumulative) / np.where(cumulative, 1.0, x)


def _weibull(x: Numbers, shape: Any, scale: Numbers, cumulative: Numbers) -> Numbers:
    hazard = (x / scale) ** shape
    valid = (x >= 0) & (shape > 0) & (scale > 0)
    return _either(
        valid,
        cumulative,
        lambda: -np.expm1(-hazard),
        lambda: np.log(shape / scale) + special.xlogy(shape - 1, x / scale) - hazard,
    )


def _gamma(x: Numbers, shape: Numbers, scale: Numbers, cumulative: Numbers) -> Numbers:
    z = x / scale
    return _either(
        (x >= 0) & (shape > 0) & (scale > 0),
        cumulative,
        lambda: special.gammainc(shape, z),
        lambda: special.xlogy(shape - 1, z) - z - special.gammaln(shape) - np.log(scale),
    )


def _poisson(count: Numbers, mean: Numbers, cumulative: Numbers) -> Numbers:
    whole = np.floor(count)
    return _either(
        (count >= 0) & (mean >= 0),
        cumulative,
        lambda: special.pdtr(whole, mean),
        lambda: special.xlogy(whole, mean) - mean - special.gammaln(whole + 1),
    )


def _log_choices(n: Numbers, k: Numbers) -> Numbers:
    n, k = np.floor(n), np.floor(k)
    return np.where((k >= 0) & (k <= n), -special.betaln(k + 1, n - k + 1) - np.log1p(n), np.nan)


def _binomial(count: Numbers, trials: Numbers, chance: Numbers, cumulative: Numbers) -> Numbers:
    k, n = np.floor(count), np.floor(trials)
    return _either(
        (k >= 0) & (k <= n),
        cumulative,
        lambda: np.where(k < n, special.betainc(n - k, k + 1, 1 - chance), 1.0),
        lambda: _log_choices(n, k) + special.xlogy(k, chance) + special.xlog1py(n - k, -chance),
    )


def _either(valid: Any, cumulative: Any, below: Callable[[], Any], log_density: Callable[[], Any]) -> Numbers:
    """The distribution function or the density, as `cumulative` asks. NaN where the arguments are not valid."""
    if np.ndim(cumulative):
        return np.where(valid, np.where(cumulative, below(), np.exp(log_density())), np.nan)
    return np.where(valid, below() if cumulative else np.exp(log_density()), np.nan)


_BY_NAMES: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^ POWER": np.power,
    "unary-": np.negative,
    "LN": np.log,
    "LOG10": np.log10,
    "LOG": lambda x, base=10.0: np.log(x) / np.log(base),
    "EXP": np.exp,
    "SQRT": np.sqrt,
    "ABS": np.abs,
    "FACT": lambda x: special.gamma(np.where(x < 0, np.nan, np.floor(x) + 1)),
    "GAMMALN GAMMALN.PRECISE": lambda x: special.gammaln(np.where(x > 0, x, np.nan)),
    "NORM.DIST NORMDIST": _normal,
    "NORM.S.DIST NORMSDIST": lambda z, cumulative=True: _normal(z, np.array(0.0), np.array(1.0), cumulative),
    "LOGNORM.DIST LOGNORMDIST": _lognormal,
    "WEIBULL.DIST WEIBULL": _weibull,
    "EXPON.DIST EXPONDIST": lambda x, rate, cumulative: _weibull(x, 1.0, 1 / rate, cumulative),
    "GAMMA.DIST GAMMADIST": _gamma,
    "POISSON.DIST POISSON": _poisson,
    "BINOM.DIST BINOMDIST": _binomial,
    "COMBIN": lambda n, k: np.exp(_log_choices(n, k)),
}
_ON_NUMBERS = {name: function for names, function in _BY_NAMES.items() for name in names.split()}


def at_once(name: str, arguments: Sequence[Values]) -> Values | None:
    """A function's values, or None if they must be computed one by one."""
    if name in _ON_NUMBERS:
        result = np.asarray(_ON_NUMBERS[name](*map(as_numbers, arguments)), dtype=float)
        return np.where(np.isinf(result), np.nan, result)
    if name == "IF":
        condition = as_numbers(arguments[0])
        return np.where(np.isnan(condition), np.nan, np.where(condition != 0, arguments[1], arguments[2]))
    if name == "N":
        return np.where(_is_number(arguments[0]), arguments[0], 0.0).astype(float)
    if name in ("ISNUMBER", "ISERROR"):
        is_error = arguments[0] != arguments[0]  # np.isnan does not take text
        return np.asarray(is_error if name == "ISERROR" else _is_number(arguments[0]) & ~is_error, dtype=float)
    if name in COMPARISONS and all(argument.dtype != object for argument in arguments):
        left, right = arguments
        return np.where(np.isnan(left + right), np.nan, COMPARISONS[name](left, right))
    return None


def one_by_one(name: str, arguments: Sequence[Values]) -> Values:
    """A function's values by the evaluator, which is asked once for each distinct row of arguments."""
    function = ORDINARY[name].bind(ORDINARY[name].kinds(len(arguments)) or "")

    def result(values: tuple[Any, ...]) -> Cell:
        try:
            cell: Any = function(*(NUM_ERROR if value != value else value for value in values))
        except NotComputed:
            return NUM_ERROR
        return cell  # type: ignore[no-any-return]

    spread = np.broadcast_arrays(*arguments)
    rows = list(zip(*(each.ravel().tolist() for each in spread), strict=True)) or [()]
    results = {row: result(row) for row in set(rows)}
    return from_cells([results[row] for row in rows]).reshape(spread[0].shape if spread else ())

"""Probability distributions. Tails and quantiles come from SciPy, which is imported only when one is asked for."""

import math
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

from xlaic.formulas.formualizer_adapter import apply
from xlaic.formulas.functions.registry import ORDINARY, define, require
from xlaic.formulas.values import NotComputed, disputed

MAX_SHAPE = 1_000_000  # past this, differences of log-gammas no longer hold seven digits
_imported = cache(import_module)


def _require_shapes(*shapes: float) -> None:
    require(min(shapes) > 0)
    if max(shapes) > MAX_SHAPE:
        raise NotComputed(f"distributions are computed for shapes and counts up to {MAX_SHAPE:,}")


def _require_inside(inside: bool) -> None:
    if not inside:
        raise disputed("takes a distribution at or beyond the end of its range")


def _special(name: str, *arguments: float) -> float:
    return float(getattr(_imported("scipy.special"), name)(*arguments))


def _density(name: str, *arguments: float) -> float:
    return float(apply(name, *arguments, False))


def _require_tails(lower: float, upper: float) -> None:
    require(lower >= 0 and upper >= 0)
    _require_inside(lower > 1e-100 and upper > 1e-100)


@define("NORM.DIST NORMDIST", "nnnb")
def _normal(x: float, mean: float, sd: float, cumulative: bool) -> float:
    require(sd > 0)
    z = (x - mean) / sd
    return math.erfc(-z / math.sqrt(2)) / 2 if cumulative else math.exp(-z * z / 2) / (sd * math.sqrt(math.tau))


@define("NORM.INV NORMINV", "nnn")
def _normal_quantile(p: float, mean: float = 0.0, sd: float = 1.0) -> float:
    require(0 < p < 1 and sd > 0)
    return float(apply("NORM.INV", p, mean, sd))


@define("LOGNORM.DIST", "nnnb")
def _lognormal(x: float, mean: float, sd: float, cumulative: bool) -> float:
    _require_inside(x > 0 or not cumulative)
    require(x > 0)
    return _normal(math.log(x), mean, sd, cumulative) / (1 if cumulative else x)


define("NORM.S.DIST", "nb")(lambda x, cumulative: _normal(x, 0.0, 1.0, cumulative))
define("NORMSDIST", "n")(lambda x: _normal(x, 0.0, 1.0, True))
define("NORM.S.INV NORMSINV", "n")(_normal_quantile)
define("LOGNORMDIST", "nnn")(partial(_lognormal, cumulative=True))
define("LOGNORM.INV LOGINV", "nnn")(lambda p, mean, sd: math.exp(_normal_quantile(p, mean, sd)))


@define("EXPON.DIST EXPONDIST", "nnb")
def _exponential(x: float, rate: float, cumulative: bool) -> float:
    require(rate > 0)
    _require_inside(x >= 0)
    return -math.expm1(-x * rate) if cumulative else rate * math.exp(-x * rate)


@define("WEIBULL.DIST WEIBULL", "nnnb")
def _weibull(x: float, shape: float, scale: float, cumulative: bool) -> float:
    require(x >= 0 and shape > 0 and scale > 0)
    _require_inside(x > 0 or cumulative or shape > 1)
    if x == 0:
        return 0.0
    hazard = math.exp(min(shape * (math.log(x) - math.log(scale)), 700))
    return -math.expm1(-hazard) if cumulative else shape / scale * (x / scale) ** (shape - 1) * math.exp(-hazard)


@define("GAMMA.DIST GAMMADIST", "nnnb")
def _gamma(x: float, shape: float, scale: float, cumulative: bool) -> float:
    _require_shapes(shape)
    require(scale > 0)
    _require_inside(x > 0 or (x == 0 and (cumulative or shape > 1)))
    if x == 0:
        return 0.0
    if cumulative:
        return _special("gammainc", shape, x / scale)
    log_x = math.log(x)
    return math.exp(shape * (log_x - math.log(scale)) - x / scale - math.lgamma(shape) - log_x)


@define("GAMMA.INV GAMMAINV", "nnn")
def _gamma_quantile(p: float, shape: float, scale: float) -> float:
    _require_shapes(shape)
    require(scale > 0)
    _require_tails(p, 1 - p)
    return scale * _special("gammaincinv", shape, p)


@define("BETA.DIST", "nnnb", "nn")
def _beta(x: float, a: float, b: float, cumulative: bool, low: float = 0.0, high: float = 1.0) -> float:
    _require_shapes(a, b)
    defined_at_ends = low < high and (cumulative or min(a, b) > 1)
    _require_inside(low < x < high or (x in (low, high) and defined_at_ends))
    share = (x - low) / (high - low)
    return _special("betainc", a, b, share) if cumulative else _density("BETA.DIST", share, a, b) / (high - low)


@define("BETA.INV BETAINV", "nnn", "nn")
def _beta_quantile(p: float, a: float, b: float, low: float = 0.0, high: float = 1.0) -> float:
    _require_shapes(a, b)
    require(low < high)
    _require_tails(p, 1 - p)
    return low + (high - low) * _special("betaincinv", a, b, p)


define("BETADIST", "nnn", "nn")(lambda x, a, b, *ends: _beta(x, a, b, True, *ends))


def _chi_squared_quantile(lower: float, upper: float, df: int) -> float:
    return 2 * (_special("gammaincinv", df / 2, lower) if lower < upper else _special("gammainccinv", df / 2, upper))


def _fisher_quantile(lower: float, upper: float, d1: int, d2: int) -> float:
    if lower > upper:  # so that the smaller tail keeps its digits
        return 1 / _fisher_quantile(upper, lower, d2, d1)
    return d2 / d1 * _special("betaincinv", d1 / 2, d2 / 2, lower) / _special("betainccinv", d2 / 2, d1 / 2, lower)


def _test_statistic(name: str, in_scipy: str, quantile: Callable[..., float], degrees: str, old: str) -> None:
    @define(f"{name}.DIST", f"n{degrees}b")
    def _lower(x: float, *rest: Any) -> float:
        *df, cumulative = rest
        _require_shapes(*df)
        _require_inside(x > 0 or (x == 0 and cumulative))
        return _special(in_scipy, *df, x) if cumulative else _density(f"{name}.DIST", x, *df)

    @define(f"{name}.DIST.RT {old}DIST", f"n{degrees}")
    def _upper(x: float, *df: int) -> float:
        _require_shapes(*df)
        _require_inside(x >= 0)
        return _special(f"{in_scipy}c", *df, x)

    def inverse(lower: float, upper: float, *df: int) -> float:
        _require_shapes(*df)
        _require_tails(lower, upper)
        return quantile(lower, upper, *df)

    define(f"{name}.INV", f"n{degrees}")(lambda p, *df: inverse(p, 1 - p, *df))
    define(f"{name}.INV.RT {old}INV", f"n{degrees}")(lambda p, *df: inverse(1 - p, p, *df))


_test_statistic("CHISQ", "chdtr", _chi_squared_quantile, "w", "CHI")
_test_statistic("F", "fdtr", _fisher_quantile, "ww", "F")


@define("T.DIST", "nwb")
def _student(x: float, df: int, cumulative: bool) -> float:
    _require_shapes(df)
    return _special("stdtr", df, x) if cumulative else _density("T.DIST", x, df)


@define("T.DIST.2T", "nw")
def _two_tailed(x: float, df: int) -> float:
    require(x >= 0)
    return 2 * _student(-x, df, True)


@define("T.INV.2T TINV", "nw")
def _two_tailed_quantile(p: float, df: int) -> float:
    _require_shapes(df)
    require(0 < p <= 1)
    return 0.0 if p == 1 else math.sqrt(ORDINARY["F.INV.RT"].compute(p, 1, df))


define("T.DIST.RT", "nw")(lambda x, df: _student(-x, df, True))
define("T.INV", "nw")(lambda p, df: math.copysign(_two_tailed_quantile(2 * min(p, 1 - p), df), p - 0.5))


@define("POISSON.DIST POISSON", "wnb")
def _poisson(x: int, mean: float, cumulative: bool) -> float:
    _require_shapes(x + 1)
    require(mean >= 0)
    _require_inside(mean > 0)
    return _special("pdtr", x, mean) if cumulative else _gamma(mean, x + 1, 1.0, False)


@define("BINOM.DIST BINOMDIST", "wwnb")
def _binomial(x: int, n: int, p: float, cumulative: bool) -> float:
    _require_shapes(x + 1, n - x + 1)
    require(0 <= p <= 1)
    if p in (0, 1) or (cumulative and x == n):
        return float(x >= n * p if cumulative else x == n * p)
    return _special("betaincc", x + 1, n - x, p) if cumulative else _density("BINOM.DIST", x, n, p)


@define("NEGBINOM.DIST", "wwnb")
def _negative_binomial(x: int, successes: int, p: float, cumulative: bool = False) -> float:
    _require_inside(x >= 0 and successes >= 1 and p not in (0, 1))
    _require_shapes(x + 1, successes)
    require(0 < p < 1)
    return _special("betainc", successes, x + 1, p) if cumulative else _density("NEGBINOM.DIST", x, successes, p)


define("NEGBINOMDIST", "wwn")(_negative_binomial)

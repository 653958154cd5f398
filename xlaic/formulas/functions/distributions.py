"""Probability distributions. The densities, and a first guess at each quantile, come from formualizer."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from xlaic.formulas.formualizer_adapter import apply
from xlaic.formulas.functions import tails
from xlaic.formulas.functions.registry import ORDINARY, define, require
from xlaic.formulas.functions.tails import Tails
from xlaic.formulas.values import Failed, NotComputed, disputed

MAX_SHAPE = 1_000_000  # past this, differences of log-gammas no longer hold seven digits


def _require_shapes(*shapes: float) -> None:
    require(min(shapes) > 0)
    if max(shapes) > MAX_SHAPE:
        raise NotComputed(f"distributions are computed for shapes and counts up to {MAX_SHAPE:,}")


def _require_inside(inside: bool) -> None:
    if not inside:
        raise disputed("takes a distribution at or beyond the end of its range")


def _value(name: str, tail: Callable[..., Tails], cumulative: bool, *arguments: float) -> float:
    return tail(*arguments)[0] if cumulative else float(apply(name, *arguments, False))


def _quantile(name: str, tail: Callable[..., Tails], lower: float, upper: float, *parameters: float) -> float:
    require(lower >= 0 and upper >= 0)
    _require_inside(lower > 1e-100 and upper > 1e-100)
    try:
        guess = apply(name, lower, *parameters)
    except Failed:
        guess = 0.0
    return tails.quantile(lambda x: tail(x, *parameters), lower, upper, guess)


@define("NORM.DIST NORMDIST", "nnnb")
def _normal(x: float, mean: float, sd: float, cumulative: bool) -> Any:
    require(sd > 0)
    return apply("NORM.DIST", x, mean, sd, cumulative)


@define("NORM.INV NORMINV", "nnn")
def _normal_quantile(p: float, mean: float = 0.0, sd: float = 1.0) -> Any:
    require(0 < p < 1 and sd > 0)
    return apply("NORM.INV", p, mean, sd)


@define("LOGNORM.DIST", "nnnb")
def _lognormal(x: float, mean: float, sd: float, cumulative: bool) -> Any:
    _require_inside(x > 0 or not cumulative)
    require(x > 0 and sd > 0)
    return apply("LOGNORM.DIST", x, mean, sd, cumulative)


define("NORM.S.DIST", "nb")(lambda x, cumulative: _normal(x, 0.0, 1.0, cumulative))
define("NORMSDIST", "n")(lambda x: _normal(x, 0.0, 1.0, True))
define("NORM.S.INV NORMSINV", "n")(_normal_quantile)
define("LOGNORMDIST", "nnn")(partial(_lognormal, cumulative=True))
define("LOGNORM.INV LOGINV", "nnn")(lambda p, mean, sd: math.exp(_normal_quantile(p, mean, sd)))


@define("EXPON.DIST EXPONDIST", "nnb")
def _exponential(x: float, rate: float, cumulative: bool) -> float:
    require(rate > 0)
    _require_inside(x >= 0)
    return _value("EXPON.DIST", lambda *_: tails.exponential(x * rate), cumulative, x, rate)


@define("WEIBULL.DIST WEIBULL", "nnnb")
def _weibull(x: float, shape: float, scale: float, cumulative: bool) -> float:
    require(x >= 0 and shape > 0 and scale > 0)
    _require_inside(x > 0 or cumulative or shape > 1)
    hazard = math.exp(min(shape * (math.log(x) - math.log(scale)), 700)) if x else 0.0
    return _value("WEIBULL.DIST", lambda *_: tails.exponential(hazard), cumulative, x, shape, scale)


@define("GAMMA.DIST GAMMADIST", "nnnb")
def _gamma(x: float, shape: float, scale: float, cumulative: bool) -> float:
    _require_shapes(shape)
    require(scale > 0)
    _require_inside(x > 0 or (x == 0 and (cumulative or shape > 1)))
    return _value("GAMMA.DIST", tails.gamma, cumulative, x, shape, scale)


@define("GAMMA.INV GAMMAINV", "nnn")
def _gamma_quantile(p: float, shape: float, scale: float) -> float:
    _require_shapes(shape)
    require(scale > 0)
    return _quantile("GAMMA.INV", tails.gamma, p, 1 - p, shape, scale)


def _beta_tails(x: float, a: float, b: float) -> Tails:
    return tails.beta(x, max(1 - x, 0.0), a, b)


@define("BETA.DIST", "nnnb", "nn")
def _beta(x: float, a: float, b: float, cumulative: bool, low: float = 0.0, high: float = 1.0) -> float:
    _require_shapes(a, b)
    defined_at_ends = low < high and (cumulative or min(a, b) > 1)
    _require_inside(low < x < high or (x in (low, high) and defined_at_ends))
    if cumulative:
        return tails.beta(x - low, high - x, a, b)[0]
    return float(apply("BETA.DIST", (x - low) / (high - low), a, b, False)) / (high - low)


@define("BETA.INV BETAINV", "nnn", "nn")
def _beta_quantile(p: float, a: float, b: float, low: float = 0.0, high: float = 1.0) -> float:
    _require_shapes(a, b)
    require(low < high)
    return low + (high - low) * _quantile("BETA.INV", _beta_tails, p, 1 - p, a, b)


define("BETADIST", "nnn", "nn")(lambda x, a, b, *ends: _beta(x, a, b, True, *ends))


def _test_statistic(name: str, tail: Callable[..., Tails], degrees: str, old_upper: str, old_inverse: str) -> None:
    @define(f"{name}.DIST", f"n{degrees}b")
    def _lower(x: float, *rest: Any) -> float:
        *df, cumulative = rest
        _require_shapes(*df)
        _require_inside(x > 0 or (x == 0 and cumulative))
        return _value(f"{name}.DIST", tail, cumulative, x, *df)

    @define(f"{name}.DIST.RT {old_upper}", f"n{degrees}")
    def _upper(x: float, *df: int) -> float:
        _require_shapes(*df)
        _require_inside(x >= 0)
        return tail(x, *df)[1]

    def inverse(lower: float, upper: float, *df: int) -> float:
        _require_shapes(*df)
        return _quantile(f"{name}.INV", tail, lower, upper, *df)

    define(f"{name}.INV", f"n{degrees}")(lambda p, *df: inverse(p, 1 - p, *df))
    define(f"{name}.INV.RT {old_inverse}", f"n{degrees}")(lambda p, *df: inverse(1 - p, p, *df))


_test_statistic("CHISQ", tails.chi_squared, "w", "CHIDIST", "CHIINV")
_test_statistic("F", tails.fisher, "ww", "FDIST", "FINV")


@define("T.DIST", "nwb")
def _student(x: float, df: int, cumulative: bool) -> float:
    _require_shapes(df)
    return _value("T.DIST", tails.student, cumulative, x, df)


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
    return _value("POISSON.DIST", lambda *_: tails.gamma(mean, x + 1)[::-1], cumulative, x, mean)


@define("BINOM.DIST BINOMDIST", "wwnb")
def _binomial(x: int, n: int, p: float, cumulative: bool) -> float:
    _require_shapes(x + 1, n - x + 1)
    require(0 <= p <= 1)
    if p in (0, 1) or (cumulative and x == n):
        return float(x >= n * p if cumulative else x == n * p)
    return _value("BINOM.DIST", lambda *_: tails.beta(1 - p, p, n - x, x + 1), cumulative, x, n, p)


@define("NEGBINOM.DIST", "wwnb")
def _negative_binomial(x: int, successes: int, p: float, cumulative: bool = False) -> float:
    _require_inside(x >= 0 and successes >= 1 and p not in (0, 1))
    _require_shapes(x + 1, successes)
    require(0 < p < 1)
    return _value("NEGBINOM.DIST", lambda *_: tails.beta(p, 1 - p, successes, x + 1), cumulative, x, successes, p)


define("NEGBINOMDIST", "wwn")(_negative_binomial)

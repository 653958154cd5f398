"""The severity families, with their parameters in the order of R's actuar.

A family gives the log density of t = ln x and the log survival at t. Limited means and quantiles follow from the
survival function, in `curves`. A class without a place in `SEVERITIES` is only the limit of some family.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_ndtr, ndtr  # type: ignore[import-untyped]

from xlaic.losses.distributions import special
from xlaic.losses.distributions.family import (
    INFINITE,
    LARGE,
    SMALL,
    DataScale,
    Family,
    FamilyParameter,
    Limit,
    Parameters,
    share,
    signed,
)
from xlaic.losses.distributions.special import Values, bounded_exp, softplus

_SHAPE_SCALE = (FamilyParameter("shape"), FamilyParameter("scale"))
_TWO_SHAPES = (FamilyParameter("shape1"), FamilyParameter("shape2"), FamilyParameter("scale"))
_NEAR, _WIDE = (-2.0, -1.0, 0.0, 1.0), (-6.0, -3.0, -1.5, 0.0, 1.5, 3.0, 6.0)
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_LEAST_SPREAD = 1e-4  # of ln x; below it, shapes grow so large that densities lose their digits
_NO_DEDUCTIBLE = "it starts at the least deductible, and that is 0"
_PARETO_TAIL = "the curve is a single-parameter Pareto"


class Severity(Family):
    starts_at_deductible = False  # if so, the least deductible follows the family's own parameters
    needs_deductible = False  # the curve does not reach down to 0

    @abstractmethod
    def log_density(self, t: Values, p: Parameters) -> Values: ...

    @abstractmethod
    def log_survival(self, t: Values, p: Parameters) -> Values: ...

    def obstacle(self, frame: DataScale) -> str:
        if frame.spread < _LEAST_SPREAD:
            return "the amounts hardly differ"
        return _NO_DEDUCTIBLE if self.needs_deductible and not frame.start else ""

    def read(self, written: Sequence[float], start: float) -> Parameters:
        own = super().read(written, start)
        return (*own, start) if self.starts_at_deductible else own


def _shape_and_scale(frame: DataScale, u: Parameters) -> Parameters:
    """For a family in which ln x has a location, ln scale, and a spread, 1 / shape."""
    shape = bounded_exp(u[0]) / frame.spread
    return shape, bounded_exp(frame.centre + u[1] / shape)


def _gamma_shape(frame: DataScale, u: Values) -> Values:
    """Held within about 1e-9 to 1e9, past which the incomplete gamma functions lose their digits."""
    return bounded_exp(u - 2 * math.log(frame.spread), 21)


def _vanishing_scale(frame: DataScale, index: float, start: float) -> Parameters:
    return index, start * 1e-100


class Exponential(Severity):
    name, spellings, default = "Exponential", ("exp", "expon"), True
    parameters = (FamilyParameter("mean"),)
    grid = (_NEAR,)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return (frame.excess * bounded_exp(u[0]),)

    def log_density(self, t: Values, p: Parameters) -> Values:
        return t - np.log(p[0]) + self.log_survival(t, p)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        return -np.exp(t) / p[0]


class SingleParameterPareto(Severity):
    name, spellings, default = "Single-parameter Pareto", ("pareto1", "Pareto I", "single Pareto", "SPP"), True
    parameters: tuple[FamilyParameter, ...] = (FamilyParameter("shape"),)
    starts_at_deductible = needs_deductible = True
    has_scale = False
    grid: tuple[Sequence[float], ...] = (_WIDE,)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return bounded_exp(u[0]) / frame.spread, frame.start

    def log_density(self, t: Values, p: Parameters) -> Values:
        shape, start = p
        return np.where(t >= np.log(start), np.log(shape) + self.log_survival(t, p), -np.inf)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        shape, start = p
        return -shape * np.maximum(t - np.log(start), 0)


EXPONENTIAL, SINGLE_PARAMETER_PARETO = Exponential(), SingleParameterPareto()
_SCALE_TO_ZERO = Limit(f"scale runs to 0: {_PARETO_TAIL}", SINGLE_PARAMETER_PARETO, _vanishing_scale)


class _GammaCurve(Severity):
    def log_density(self, t: Values, p: Parameters) -> Values:
        shape, scale = p
        return special.log_gamma_kernel(shape, t - np.log(scale))

    def log_survival(self, t: Values, p: Parameters) -> Values:
        shape, scale = p
        return special.log_upper_gamma(shape, t - np.log(scale))


def _as_it_is(frame: DataScale, *p: float) -> Parameters:
    return p


class _GammaOfNoShape(_GammaCurve):
    name, parameters, grid = "Gamma of shape 0", _SHAPE_SCALE, (_WIDE,)
    needs_deductible = True

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return SMALL, frame.excess * bounded_exp(u[0])


class Gamma(_GammaCurve):
    name, default, parameters, grid = "Gamma", True, _SHAPE_SCALE, (_NEAR, _WIDE)
    contains = (EXPONENTIAL,)
    limits = (Limit("shape runs to 0: the curve exists only above the deductible", _GammaOfNoShape(), _as_it_is),)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        shape = _gamma_shape(frame, u[0])
        return shape, bounded_exp(frame.centre + u[1] * frame.spread) / (1 + shape)


def _weibull(frame: DataScale, shape: Values, hazard: Values) -> Parameters:
    """The Weibull whose ln x has this hazard at the centre of the claims."""
    return shape, frame.centre - np.log(hazard / shape) / shape


class Weibull(Severity):
    """Held as shape and ln scale. A scale too small for a cell is written as 0, with its logarithm as p3."""

    name, spellings, default = "Weibull", ("weibull_min",), True
    parameters, grid = _SHAPE_SCALE, (_NEAR, _NEAR)
    room = 3
    contains = (EXPONENTIAL,)
    limits = (
        Limit(
            f"shape and scale run to 0: {_PARETO_TAIL}",
            SINGLE_PARAMETER_PARETO,
            lambda frame, index, start: _weibull(frame, 1e-7 * index, index),
        ),
    )

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return _weibull(frame, bounded_exp(u[0], 10) / frame.spread, bounded_exp(u[1]) / frame.spread)

    def log_density(self, t: Values, p: Parameters) -> Values:
        shape, log_scale = p
        z = shape * (t - log_scale)
        return np.log(shape) + z - np.exp(z)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        shape, log_scale = p
        return -np.exp(shape * (t - log_scale))

    def written(self, p: Parameters) -> tuple[float, ...]:
        shape, log_scale = map(float, p)
        scale = float(bounded_exp(log_scale))
        return (shape, 0.0, log_scale) if math.isnan(scale) else (shape, scale)

    def by_name(self, p: Parameters) -> dict[str, float]:
        return dict(zip(("shape", "scale", "log scale"), self.written(p), strict=False))

    def misfit(self, written: Sequence[float]) -> int | None:
        has_log_scale = written[1] == 0 and math.isfinite(written[2])
        return super().misfit(written[:1] if has_log_scale else written)

    def read(self, written: Sequence[float], start: float) -> Parameters:
        return written[0], math.log(written[1]) if written[1] else written[2]


def _lognormal(frame: DataScale, sdlog: Values, slope: Values) -> Parameters:
    """The lognormal whose ln x has a log density that falls at this slope at the centre of the claims."""
    return frame.centre - slope * sdlog**2, sdlog


class Lognormal(Severity):
    name, spellings, default = "Lognormal", ("lnorm", "lognorm"), True
    parameters, grid = (signed("meanlog"), FamilyParameter("sdlog")), ((0.0, 0.7, 1.5), (-1.0, 0.0, 0.5, 1.0))
    limits = (
        Limit(
            f"meanlog falls and sdlog grows without end: {_PARETO_TAIL}",
            SINGLE_PARAMETER_PARETO,
            lambda frame, index, start: _lognormal(frame, 1e4 / index, index),
        ),
    )

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return _lognormal(frame, frame.spread * bounded_exp(u[0], 6), u[1] / frame.spread)

    def log_density(self, t: Values, p: Parameters) -> Values:
        meanlog, sdlog = p
        return -(((t - meanlog) / sdlog) ** 2) / 2 - (np.log(sdlog) + _LOG_ROOT_TWO_PI)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        meanlog, sdlog = p
        return log_ndtr((meanlog - t) / sdlog)


def _burr_log_density(z: Values, shape1: Values, shape2: Values) -> Values:
    """At z = shape2 ln(x / scale). That of the inverse Burr is the same at -z."""
    bend = np.log1p(np.exp(-np.abs(z)))
    return np.log(shape1 * shape2) + np.minimum(z, -shape1 * z) - (1 + shape1) * bend


class _BurrCurve(Severity):
    def as_burr(self, p: Parameters) -> Parameters:
        return p

    def log_density(self, t: Values, p: Parameters) -> Values:
        shape1, shape2, scale = self.as_burr(p)
        return _burr_log_density(shape2 * (t - np.log(scale)), shape1, shape2)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        shape1, shape2, scale = self.as_burr(p)
        return -shape1 * softplus(shape2 * (t - np.log(scale)))


class Pareto(_BurrCurve):
    name, spellings, default = "Pareto", ("Lomax", "Pareto II", "two-parameter Pareto"), True
    parameters, grid = _SHAPE_SCALE, (_WIDE, _WIDE)
    limits = (
        Limit(
            "shape and scale grow without end: the curve is an exponential",
            EXPONENTIAL,
            lambda frame, mean: (LARGE, LARGE * mean),
        ),
        _SCALE_TO_ZERO,
    )

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return (1 + bounded_exp(u[0])) * bounded_exp(u[1]) / frame.spread, bounded_exp(frame.centre + u[0])

    def as_burr(self, p: Parameters) -> Parameters:
        return p[0], 1.0, p[1]


class Loglogistic(_BurrCurve):
    name, spellings, default = "Loglogistic", ("llogis", "Fisk"), True
    parameters, grid, limits = _SHAPE_SCALE, (_NEAR, _WIDE), (_SCALE_TO_ZERO,)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return _shape_and_scale(frame, u)

    def as_burr(self, p: Parameters) -> Parameters:
        return 1.0, *p


LOGNORMAL, WEIBULL, PARETO, LOGLOGISTIC = Lognormal(), Weibull(), Pareto(), Loglogistic()


class _ParetoFromFirstBand(SingleParameterPareto):
    name, parameters, grid = "Pareto from inside the first band", _SHAPE_SCALE, (_WIDE, _WIDE)

    def obstacle(self, frame: DataScale) -> str:
        return "" if frame.grouped else "it would jump at the smallest claim"

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return bounded_exp(u[0]) / frame.spread, frame.start + (frame.smallest - frame.start) * expit(u[1])


def _burr(frame: DataScale, shape2: Values, log_odds: Values, hazard: Values) -> Parameters:
    """The Burr with this hazard of ln x, and this value of shape2 ln(x / scale), at the centre of the claims."""
    return hazard / (shape2 * expit(log_odds)), shape2, bounded_exp(frame.centre - log_odds / shape2)


def _burr_like_weibull(frame: DataScale, shape: float, log_scale: float) -> Parameters:
    log_odds = max(math.log(SMALL), -250 * shape)  # a small shape would push the scale past the largest number
    hazard = shape * math.exp(shape * (frame.centre - log_scale))
    return _burr(frame, shape * (1 + math.exp(log_odds)), log_odds, hazard)


class Burr(_BurrCurve):
    name, spellings, default = "Burr", ("Burr XII", "burr12", "Singh-Maddala"), True
    parameters, grid = (
        _TWO_SHAPES,
        ((-3.0, -2.0, -1.0, 0.0, 0.7, 1.5, 2.3, 3.2), (*_WIDE, 0.7, 4.5, 9.0, 14.0, 22.0), _NEAR),
    )
    contains = (PARETO, LOGLOGISTIC)
    limits = (
        _SCALE_TO_ZERO._replace(embed=lambda frame, index, start: (index, 1.0, start * SMALL)),
        Limit("shape1 and scale grow without end: the curve is a Weibull", WEIBULL, _burr_like_weibull),
        Limit(
            f"shape2 grows without end: {_PARETO_TAIL} that starts inside the first band",
            _ParetoFromFirstBand(),
            lambda frame, index, start: (index / LARGE, LARGE, start),
        ),
    )
    _STEEP = 20.0  # shape2, in units of the spread of ln x

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return _burr(frame, bounded_exp(u[0], 9) / frame.spread, u[1], bounded_exp(u[2]) / frame.spread)

    def is_degenerate(self, frame: DataScale, p: Parameters) -> bool:
        _, shape2, scale = p
        rise = 0.0 if frame.grouped else 1 / shape2  # a rise that only the smallest claim or two show is still a jump
        return bool(shape2 * frame.spread > self._STEEP and np.log(scale / frame.smallest) < rise)


class _InverseGammaCurve(Severity):
    def log_density(self, t: Values, p: Parameters) -> Values:
        shape, scale = p
        return special.log_gamma_kernel(shape, np.log(scale) - t)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        shape, scale = p
        return special.log_lower_gamma(shape, np.log(scale) - t)


class InverseGamma(_InverseGammaCurve):
    name, spellings, default = "Inverse gamma", ("invgamma",), True
    parameters, grid, limits = _SHAPE_SCALE, (_NEAR, _WIDE), (_SCALE_TO_ZERO,)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        shape = _gamma_shape(frame, u[0])
        return shape, shape * bounded_exp(frame.centre + u[1] * frame.spread)


class InverseWeibull(Severity):
    name, spellings = "Inverse Weibull", ("invweibull", "Frechet", "Fréchet")
    parameters, grid, limits = _SHAPE_SCALE, (_NEAR, _WIDE), (_SCALE_TO_ZERO,)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return _shape_and_scale(frame, u)

    def log_density(self, t: Values, p: Parameters) -> Values:
        return WEIBULL.log_density(-t, (p[0], -np.log(p[1])))

    def log_survival(self, t: Values, p: Parameters) -> Values:
        shape, scale = p
        return special.log_exponential_cdf(shape * (np.log(scale) - t))


INVERSE_WEIBULL = InverseWeibull()


class _InverseBurrCurve(Severity):
    def log_density(self, t: Values, p: Parameters) -> Values:
        shape1, shape2, scale = p
        return _burr_log_density(shape2 * (np.log(scale) - t), shape1, shape2)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        shape1, shape2, scale = p
        return special.log_exponential_cdf(np.log(shape1) + special.log_softplus(shape2 * (np.log(scale) - t)))


class _InverseBurrOfNoShape(_InverseBurrCurve):
    name, parameters, grid = "Inverse Burr of shape1 0", _TWO_SHAPES, ((*_NEAR, 2.0), _WIDE)
    needs_deductible = True

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return SMALL, *_shape_and_scale(frame, u)


def _end(frame: DataScale, u: Values) -> Values:
    """An amount above the largest claim, by more than rounding."""
    return frame.largest * (1 + 1e-9 + frame.spread * bounded_exp(u))


class _Power(_InverseBurrCurve):
    """F(x) = (x / scale)^power up to the scale."""

    name, parameters, grid = "Power", _TWO_SHAPES, (_WIDE, _WIDE)
    has_scale = False

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return bounded_exp(u[0]) / frame.spread / LARGE, LARGE, _end(frame, u[1])


def _inverse_burr_like_inverse_weibull(frame: DataScale, shape: float, scale: float) -> Parameters:
    log_shape1 = min(math.log(LARGE), shape * (math.log(scale) + 680))  # keeps the scale above the smallest number
    return math.exp(log_shape1), shape, math.exp(math.log(scale) - log_shape1 / shape)


class InverseBurr(_InverseBurrCurve):
    name, spellings = "Inverse Burr", ("invburr", "Dagum", "Burr III")
    parameters, grid = _TWO_SHAPES, ((-3.0, -1.5, 0.0, 1.5, 3.0), (*_NEAR, 0.5, 2.0, 3.0), (*_WIDE, 12.0, 24.0))
    contains = (LOGLOGISTIC,)
    limits = (
        _SCALE_TO_ZERO._replace(embed=lambda frame, index, start: (1.0, *_vanishing_scale(frame, index, start))),
        Limit(
            "shape1 grows without end: the curve is an inverse Weibull",
            INVERSE_WEIBULL,
            _inverse_burr_like_inverse_weibull,
        ),
        Limit("shape1 runs to 0: the curve exists only above the deductible", _InverseBurrOfNoShape(), _as_it_is),
        Limit("shape2 grows without end: the curve stops dead at its scale", _Power(), _as_it_is),
    )

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return bounded_exp(u[0]), *_shape_and_scale(frame, u[1:])


class _InverseGaussianCurve(Severity):
    def log_density(self, t: Values, p: Parameters) -> Values:
        middle, half_width = self._terms(t, p)
        return np.log(half_width) - _LOG_ROOT_TWO_PI - (middle - half_width) ** 2 / 2

    def log_survival(self, t: Values, p: Parameters) -> Values:
        middle, half_width = self._terms(t, p)
        z = middle - half_width
        log_normal = -(z**2) / 2 - _LOG_ROOT_TWO_PI
        below = ndtr(z) + np.exp(log_normal) * special.mills_ratio(middle + half_width)
        return np.where(z < -1, np.log1p(-below), log_normal + special.log_mills_drop(middle, half_width))

    def _terms(self, t: Values, p: Parameters) -> Parameters:
        mean, shape = p
        return np.exp((np.log(shape) + t) / 2 - np.log(mean)), np.exp((np.log(shape) - t) / 2)


_MEAN_SHAPE = (FamilyParameter("mean"), FamilyParameter("shape"))


class _Levy(_InverseGaussianCurve):
    name, parameters, grid = "Lévy", _MEAN_SHAPE, (_WIDE,)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return INFINITE, bounded_exp(frame.centre + u[0])


class _InverseGaussianOfNoShape(_InverseGaussianCurve):
    name, parameters, grid = "Inverse Gaussian of shape 0", _MEAN_SHAPE, (_WIDE,)
    needs_deductible = True

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        shape = frame.start * SMALL**2
        return np.sqrt(shape * frame.excess * bounded_exp(u[0])), shape


class InverseGaussian(_InverseGaussianCurve):
    name, spellings = "Inverse Gaussian", ("invgauss", "Wald")
    parameters, grid = _MEAN_SHAPE, (_NEAR, _WIDE)
    limits = (
        Limit("mean grows without end: the curve is an inverse gamma of shape 0.5", _Levy(), _as_it_is),
        Limit(
            "mean and shape run to 0: the curve exists only above the deductible",
            _InverseGaussianOfNoShape(),
            _as_it_is,
        ),
    )

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return bounded_exp(frame.centre + u[0] * frame.spread), bounded_exp(frame.centre + u[1]) / frame.spread**2


class _MixedExponentialCurve(Severity):
    parameters = (FamilyParameter("mean1"), FamilyParameter("mean2"), share("share of the first"))

    def log_density(self, t: Values, p: Parameters) -> Values:
        first, second = EXPONENTIAL.log_density(t, p[:1]), EXPONENTIAL.log_density(t, p[1:2])
        return np.logaddexp(np.log(p[2]) + first, np.log1p(-p[2]) + second)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        first, second = EXPONENTIAL.log_survival(t, p[:1]), EXPONENTIAL.log_survival(t, p[1:2])
        return np.logaddexp(np.log(p[2]) + first, np.log1p(-p[2]) + second)

    def is_degenerate(self, frame: DataScale, p: Parameters) -> bool:
        # A claim equal to its deductible draws mean2 to 0, and the ground-up share with it.
        return bool(p[2] < 1e-250) and not frame.grouped

    def mixed(self, frame: DataScale, mean1: Values, mean2: Values, log_odds: Values) -> Parameters:
        """With the odds of the first part among the losses above the least deductible."""
        odds = bounded_exp(log_odds + frame.start / mean1 - frame.start / mean2)
        return mean1, mean2, odds / (1 + odds)


class _ExponentialOrEndless(_MixedExponentialCurve):
    name, grid = "Exponential, or beyond every limit", (_WIDE, _WIDE)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return self.mixed(frame, INFINITE, frame.excess * bounded_exp(u[0]), u[1])


class MixedExponential(_MixedExponentialCurve):
    name, spellings = "Mixed exponential", ("mixexp", "mixture of exponentials", "hyperexponential")
    grid = ((-9.0, -7.0, -5.5, -4.0, -3.0, -2.0, -1.0, -0.3, 0.0), (-1.0, 0.0, 0.3, 1.0, 2.0, 4.0), (*_WIDE, -4.5, 4.5))
    limits = (
        Limit("the two means meet: the curve is an exponential", EXPONENTIAL, lambda frame, mean: (mean, mean, 0.5)),
        Limit("mean1 grows without end: a share of the losses passes any limit", _ExponentialOrEndless(), _as_it_is),
    )

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        one, other = frame.excess * bounded_exp(u[0]), frame.excess * bounded_exp(u[1])
        return self.mixed(frame, np.maximum(one, other), np.minimum(one, other), np.where(other > one, u[2], -u[2]))


class _GeneralisedParetoCurve(Severity):
    parameters = (signed("shape"), FamilyParameter("scale"))
    starts_at_deductible = needs_deductible = True
    has_scale = False

    def log_density(self, t: Values, p: Parameters) -> Values:
        shape, scale, _ = p
        log_survival = self.log_survival(t, p)
        return np.where(np.isfinite(log_survival), t - np.log(scale) + (1 + shape) * log_survival, -np.inf)

    def log_survival(self, t: Values, p: Parameters) -> Values:
        shape, scale, start = p
        excess = np.maximum(np.exp(t) - start, 0) / scale
        return np.where(shape == 0, -excess, -np.log1p(np.maximum(shape * excess, -1)) / shape)


class _Uniform(_GeneralisedParetoCurve):
    name, grid = "Uniform", (_WIDE,)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return -1.0, _end(frame, u[0]) - frame.start, frame.start


class GeneralisedPareto(_GeneralisedParetoCurve):
    name, spellings = "GPD", ("generalised Pareto", "generalized Pareto")
    grid = ((-1.0, -0.3, 0.0, 0.5, 1.2), _WIDE)
    contains = (EXPONENTIAL,)
    limits = (Limit("shape runs to -1: the curve is uniform, and stops dead", _Uniform(), _as_it_is),)

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        # Below a shape of -1 the likelihood has no bound.
        return np.expm1(u[0]), frame.excess * bounded_exp(u[1]), frame.start

    def is_degenerate(self, frame: DataScale, p: Parameters) -> bool:
        return bool(p[1] < 1e-10 * frame.start)


BURR, INVERSE_BURR, INVERSE_GAMMA, GPD = Burr(), InverseBurr(), InverseGamma(), GeneralisedPareto()
SEVERITIES: tuple[Severity, ...] = (
    EXPONENTIAL,
    Gamma(),
    LOGNORMAL,
    WEIBULL,
    PARETO,
    LOGLOGISTIC,
    BURR,
    INVERSE_BURR,
    INVERSE_GAMMA,
    INVERSE_WEIBULL,
    InverseGaussian(),
    MixedExponential(),
    SINGLE_PARAMETER_PARETO,
    GPD,
)

"""Functions whose plain formulas overflow, underflow or cancel."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special  # type: ignore[import-untyped]

Array = NDArray[Any]
Values = Any  # a number, or an array that broadcasts against the others

_LARGEST_EXPONENT = 650.0
_UNDERFLOW = 1e-280
_FRACTION_TERMS = 30
_STIRLING_FROM = 100.0


def bounded_exp(u: Values, most: float = _LARGEST_EXPONENT) -> Values:
    """exp(u), or NaN when u is beyond `most` on either side. NaN keeps a search away from such parameters."""
    return np.exp(np.where(np.abs(u) <= most, u, np.nan))


def softplus(u: Values) -> Values:
    """ln(1 + exp(u))."""
    return np.maximum(u, 0) + np.log1p(np.exp(-np.abs(u)))


def log_softplus(u: Values) -> Values:
    return np.where(u < -40, u, np.log(softplus(u)))


def log_complement(log_p: Values) -> Values:
    """ln(1 - p) from ln p."""
    return np.where(log_p > -math.log(2), np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def log_exponential_cdf(log_z: Values) -> Values:
    """ln(1 - exp(-z)) from ln z."""
    return np.where(log_z < -40, log_z, log_complement(-np.exp(log_z)))


def log_gamma_kernel(shape: Values, log_z: Values) -> Values:
    """ln(z^shape exp(-z) / Gamma(shape))."""
    return shape * log_z - np.exp(log_z) - special.gammaln(shape)


def _log_of_tail(tail: Array, other_tail: Callable[[Array, Array], Array], shape: Array, z: Array) -> Array:
    """Near 1 a tail has lost its digits, so its log comes from the other tail."""
    result = np.array(np.log(tail))
    near_one = tail > 0.999
    result[near_one] = np.log1p(-other_tail(shape[near_one], z[near_one]))
    return result


def log_upper_gamma(shape: Values, log_z: Values) -> Values:
    """The log of the regularised upper incomplete gamma function."""
    shape, log_z = np.broadcast_arrays(shape, log_z)
    z = np.exp(log_z)
    upper = special.gammaincc(shape, z)
    result = _log_of_tail(upper, special.gammainc, shape, z)
    far = (upper < _UNDERFLOW) & np.isfinite(z)
    if far.any():
        a, z = shape[far], z[far]
        fraction = z
        for term in range(_FRACTION_TERMS, 0, -1):  # Legendre's continued fraction
            fraction = z + 2 * term - 1 - a - term * (term - a) / fraction
        result[far] = log_gamma_kernel(a, log_z[far]) - np.log(fraction)
    return result


def log_lower_gamma(shape: Values, log_z: Values) -> Values:
    """The log of the regularised lower incomplete gamma function."""
    shape, log_z = np.broadcast_arrays(shape, log_z)
    z = np.exp(log_z)
    lower = special.gammainc(shape, z)
    result = _log_of_tail(lower, special.gammaincc, shape, z)
    far = (lower < _UNDERFLOW) | (z < _UNDERFLOW)
    a = shape[far]
    result[far] = log_gamma_kernel(a, log_z[far]) + np.log(special.hyp1f1(1, a + 1, z[far]) / a)
    return result


def mills_ratio(z: Values) -> Values:
    """The normal survival function over the normal density."""
    return math.sqrt(math.pi / 2) * special.erfcx(z / math.sqrt(2))


def log_mills_drop(middle: Values, half_width: Values) -> Values:
    """ln(mills_ratio(middle - half_width) - mills_ratio(middle + half_width))."""
    inverse_square = middle**-2.0
    series = inverse_square * (1 - 3 * inverse_square + 15 * inverse_square**2)
    slope = np.where(middle > 300, series, 1 - middle * mills_ratio(middle))
    is_narrow = half_width < 1e-5 * np.maximum(middle, 1)
    difference = mills_ratio(middle - half_width) - mills_ratio(middle + half_width)
    return np.where(is_narrow, np.log(2 * half_width) + np.log(slope), np.log(difference))


def log_rising_ratio(size: Values, count: Values) -> Values:
    """ln(Gamma(size + count) / (Gamma(size) size^count)), which tends to 0 as the size grows."""
    total = size + count
    direct = special.gammaln(total) - special.gammaln(size) - count * np.log(size)
    correction = (1 / total - 1 / size) / 12 - (total**-3.0 - size**-3.0) / 360
    stirling = (total - 0.5) * np.log1p(count / size) - count + correction
    return np.where(size < _STIRLING_FROM, direct, stirling)

"""Both tails of a distribution, each to full precision.

In formualizer one tail is 1 minus the other, which loses a small one, and the gamma series stops too early for
shapes above a few hundred. Its beta distribution is sound, so the others are built on that where they can be.
"""

import math
import struct
from bisect import bisect_left
from collections.abc import Callable

from xlaic.formulas.formualizer_adapter import apply

Tails = tuple[float, float]  # the probabilities below and above
_LARGEST_BITS = 0x7FE0_0000_0000_0000  # positive floats rise with their bit patterns


def exponential(hazard: float) -> Tails:
    return -math.expm1(-hazard), math.exp(-hazard)


def gamma(x: float, shape: float, scale: float = 1.0) -> Tails:
    x /= scale
    if x in (0, math.inf):
        return float(x > 0), float(x == 0)
    front = math.exp(shape * math.log(x) - x - math.lgamma(shape))
    if x <= shape + 1:
        total = term = 1 / shape
        while term > total * 1e-17:
            shape += 1
            term *= x / shape
            total += term
        return front * total, 1 - front * total
    fraction = 0.0  # Legendre's continued fraction, from its far end
    for i in range(100 + int(math.sqrt(shape)), 0, -1):
        fraction = i * (shape - i) / (x - shape + 2 * i + 1 + fraction)
    upper = front / (x - shape + 1 + fraction)
    return 1 - upper, upper


def beta(below: float, above: float, a: float, b: float) -> Tails:
    """At the point that divides the range in the ratio of `below` to `above`."""
    if below > above:
        return beta(above, below, b, a)[::-1]
    lower = float(apply("BETA.DIST", below / (below + above), a, b, True))
    return lower, 1 - lower if lower < 0.999 else float(apply("BETA.DIST", above / (below + above), b, a, True))


def chi_squared(x: float, df: int) -> Tails:
    return gamma(x, df / 2, 2.0)


def fisher(x: float, d1: int, d2: int) -> Tails:
    return beta(x, d2 / d1, d1 / 2, d2 / 2)


def student(x: float, df: int) -> Tails:
    beyond = fisher(x * x, 1, df)[1] / 2
    return (beyond, 1 - beyond) if x < 0 else (1 - beyond, beyond)


def quantile(tails: Callable[[float], Tails], lower: float, upper: float, guess: float) -> float:
    """The positive point with these tails: the guess if it holds to 11 digits, or else found by halving."""

    def reached(x: float) -> bool:
        return tails(x)[0] >= lower if lower < upper else tails(x)[1] <= upper

    def from_bits(bits: int) -> float:
        return float(struct.unpack("d", struct.pack("q", bits))[0])

    if guess > 0 and reached(guess * (1 + 1e-11)) and not reached(guess * (1 - 1e-11)):
        return guess
    return from_bits(bisect_left(range(_LARGEST_BITS), True, key=lambda bits: reached(from_bits(bits))))

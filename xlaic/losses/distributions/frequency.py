"""The families of claim counts. A record's mean is the rate times its exposure, before any extra zeros."""

from abc import abstractmethod

import numpy as np
from scipy.special import betainc, expit, gammainc, gammaln, xlogy  # type: ignore[import-untyped]

from xlaic.losses.distributions.family import LARGE, DataScale, Family, FamilyParameter, Limit, Parameters, share
from xlaic.losses.distributions.special import Values, bounded_exp, log_rising_ratio

_RATE, _SIZE = FamilyParameter("rate"), FamilyParameter("size")
_RATES, _SIZES = (-1.0, 0.0, 1.0), (-3.0, -1.0, 1.0, 3.0, 6.0)
_NO_EXTRA_ZEROS = "zero share runs to 0: the model is"
_NO_EXTRA_SPREAD = "size grows without end: the model is"


class Frequency(Family):
    @abstractmethod
    def log_mass(self, claims: Values, exposure: Values, p: Parameters) -> Values: ...

    @abstractmethod
    def at_least(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        """The chance of this many claims or more, for 1 claim and up."""

    def log_chance(self, claims: Values, is_open: Values, exposure: Values, p: Parameters) -> Values:
        """Of so many claims or, in an open class, of so many or more."""
        logs = self.log_mass(claims, exposure, p)
        if not is_open.any():
            return logs
        return np.where(is_open, np.log(self.at_least(np.maximum(claims, 1), exposure, p)), logs)

    def mean(self, p: Parameters) -> Values:
        """The expected claims per unit of exposure."""
        return p[0]

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return bounded_exp(frame.centre + u[0]), *map(bounded_exp, u[1:])


class Poisson(Frequency):
    name, spellings, default = "Poisson", ("pois",), True
    parameters, grid = (_RATE,), (_RATES,)

    def log_mass(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        mean = p[0] * exposure
        return xlogy(claims, mean) - mean - gammaln(claims + 1)

    def at_least(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        return gammainc(claims, p[0] * exposure)


class Geometric(Frequency):
    name, spellings = "Geometric", ("geom",)
    parameters, grid = (_RATE,), (_RATES,)

    def log_mass(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        return NEGATIVE_BINOMIAL.log_mass(claims, exposure, (p[0], 1.0))

    def at_least(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        return NEGATIVE_BINOMIAL.at_least(claims, exposure, (p[0], 1.0))


POISSON, GEOMETRIC = Poisson(), Geometric()


class NegativeBinomial(Frequency):
    name, spellings, default = "Negative binomial", ("nbinom", "negbin", "NB"), True
    parameters, grid = (_RATE, _SIZE), (_RATES, _SIZES)
    contains = (GEOMETRIC,)
    limits = (Limit(f"{_NO_EXTRA_SPREAD} a Poisson", POISSON, lambda frame, rate: (rate, LARGE)),)

    def log_mass(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        mean, size = p[0] * exposure, p[1]
        spread = log_rising_ratio(size, claims) - (size + claims) * np.log1p(mean / size)
        return xlogy(claims, mean) - gammaln(claims + 1) + spread

    def at_least(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        mean, size = p[0] * exposure, p[1]
        return betainc(claims, size, mean / (mean + size))


NEGATIVE_BINOMIAL = NegativeBinomial()


class _ZeroInflated(Frequency):
    base: Frequency
    default = True

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        rate, *others = self.base.at(frame, u[:-1])
        return rate / expit(-u[-1]), *others, expit(u[-1])

    def log_mass(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        ordinary = np.log1p(-p[-1]) + self.base.log_mass(claims, exposure, p[:-1])
        return np.where(claims == 0, np.logaddexp(np.log(p[-1]), ordinary), ordinary)

    def at_least(self, claims: Values, exposure: Values, p: Parameters) -> Values:
        return (1 - p[-1]) * self.base.at_least(claims, exposure, p[:-1])

    def mean(self, p: Parameters) -> Values:
        return p[0] * (1 - p[-1])


class ZeroInflatedPoisson(_ZeroInflated):
    name, spellings, base = "Zero-inflated Poisson", ("ZIP",), POISSON
    parameters, grid = (_RATE, share("zero share")), (_RATES, _SIZES)
    limits = (Limit(f"{_NO_EXTRA_ZEROS} a Poisson", POISSON, lambda frame, rate: (rate, 0.0)),)


ZERO_INFLATED_POISSON = ZeroInflatedPoisson()


class ZeroInflatedNegativeBinomial(_ZeroInflated):
    name, spellings, base = "Zero-inflated negative binomial", ("ZINB",), NEGATIVE_BINOMIAL
    parameters, grid = (_RATE, _SIZE, share("zero share")), (_RATES, _SIZES, _SIZES)
    limits = (
        Limit(f"{_NO_EXTRA_ZEROS} a negative binomial", NEGATIVE_BINOMIAL, lambda frame, *p: (*p, 0.0)),
        Limit(
            f"{_NO_EXTRA_SPREAD} a zero-inflated Poisson",
            ZERO_INFLATED_POISSON,
            lambda frame, rate, zeros: (rate, LARGE, zeros),
        ),
    )


FREQUENCIES: tuple[Frequency, ...] = (
    POISSON,
    GEOMETRIC,
    NEGATIVE_BINOMIAL,
    ZERO_INFLATED_POISSON,
    ZeroInflatedNegativeBinomial(),
)

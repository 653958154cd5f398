"""How many losses a year exceed an amount: as the listing shows, or as a user states."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, cast

import numpy as np

from xlaic.losses.distributions.curves import Curve
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.experience import Steps
from xlaic.losses.prices.portfolio import Portfolio
from xlaic.losses.records import Bands, Claims, Points


class Volume(Protocol):
    @property
    def base(self) -> float:
        """The amount above which the losses are counted. It is the threshold of the curves below."""

    def a_year(self, curve: Curve | Portfolio | Steps) -> Array:
        """The losses a year, for each set of the curve's parameters."""

    def doubt(self, curve: Curve | Portfolio) -> float:
        """Their relative standard error, apart from what the doubt in the curve adds."""


@dataclass(frozen=True)
class Listed:
    """A claim with the deductible d stands for 1 / S(d) losses."""

    records: Claims | Bands
    years: float

    @property
    def base(self) -> float:
        return self.records.start

    @cached_property
    def _deductibles(self) -> Points:
        return self.records.deductibles.thinned(200)

    def a_year(self, curve: Curve | Portfolio | Steps) -> Array:
        if isinstance(curve, Portfolio):
            return curve.losses / self.years
        amounts, claims = self.records.deductibles if isinstance(curve, Steps) else self._deductibles
        return np.asarray((claims / np.atleast_2d(curve.reaching(amounts))).sum(axis=1) / self.years)

    def doubt(self, curve: Curve | Portfolio) -> float:
        """The number of claims with each deductible is taken as Poisson."""
        if isinstance(curve, Portfolio):
            return curve.doubt
        amounts, claims = self._deductibles
        losses = 1 / curve.reaching(amounts)
        return float(np.sqrt(claims @ losses**2) / (claims @ losses))


@dataclass(frozen=True)
class Stated:
    number: float
    above: float
    base: float  # at most `above`
    share_doubt: float = 0.0  # if the number was carried up from a lower amount by the listing's own share

    def a_year(self, curve: Curve | Portfolio | Steps) -> Array:
        return np.asarray(self.number / np.atleast_2d(curve.reaching(np.array([self.above])))[:, 0])

    def doubt(self, curve: Curve | Portfolio) -> float:
        return self.share_doubt


@dataclass(frozen=True, eq=False)
class Among:
    """The part of a volume that falls to the marked strata of a portfolio."""

    whole: Volume
    marked: Array

    @property
    def base(self) -> float:
        return self.whole.base

    def a_year(self, curve: Curve | Portfolio | Steps) -> Array:
        portfolio = cast("Portfolio", curve)
        return np.asarray(self.whole.a_year(portfolio) * portfolio.among(self.marked).losses / portfolio.losses)

    def doubt(self, curve: Curve | Portfolio) -> float:
        return cast("Portfolio", curve).among(self.marked).doubt


def carried(number: float, below: Steps, claims: float, start: float) -> Stated:
    """From so many losses a year at the start of these steps, those that reach `start`, where `claims` were fitted."""
    share = float(below.reaching(np.array([start]))[0])
    return Stated(number * share, start, start, math.sqrt((1 - share) / claims))

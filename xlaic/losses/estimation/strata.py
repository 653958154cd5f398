"""The terms of a model, and the records in strata of one year and one class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np

from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.scatter import Scatter
from xlaic.losses.records import Claims, Counts, Records

YEAR = "year"
_DEDUCTIBLE_BINS, _LEAST_BINS = 200, 20  # for all the strata together, and for one


class Terms(NamedTuple):
    trend: bool = False
    factors: tuple[str, ...] = ()  # each gives its classes a relativity
    by: str = ""  # the factor in whose classes every parameter is apart

    @property
    def suffix(self) -> str:
        """What follows the family in a model's label."""
        added = [YEAR] * self.trend + list(self.factors)
        return f" by {self.by}" * bool(self.by) + "".join(f" + {name}" for name in added)

    @property
    def classed(self) -> tuple[str, ...]:
        """The factors that the model holds in either way."""
        return (self.by,) if self.by else self.factors

    def less_one(self) -> list["Terms"]:
        fewer = [self._replace(factors=tuple(each for each in self.factors if each != name)) for name in self.factors]
        return [self._replace(trend=False), *fewer] if self.trend else fewer


class Factor(NamedTuple):
    levels: Sequence[str]
    codes: Array  # the place of a level, for each record or stratum


@dataclass(frozen=True, eq=False)
class Strata:
    """`places` has each record's stratum, and the other arrays have an entry for each stratum."""

    records: Records
    places: Array
    years: Array  # all 0 if the records have none
    factors: Mapping[str, Factor] = field(default_factory=dict)

    @classmethod
    def whole(cls, records: Records) -> Self:
        return cls(records, np.zeros(len(records.count), np.intp), np.zeros(1))

    @classmethod
    def of(cls, records: Records, years: Array, factors: Mapping[str, Factor]) -> "Strata":
        """From each record's year and classes."""
        return cls(records, np.arange(len(years)), years, factors).merged(Terms(True, tuple(factors)))

    def __len__(self) -> int:
        return len(self.years)

    def alike(self, terms: Terms) -> tuple[Array, Array]:
        """Of each group of strata that the terms do not tell apart, one stratum; and the group of each stratum."""
        keys = np.unique(self.years, return_inverse=True)[1] if terms.trend else np.zeros(len(self), np.intp)
        for levels, codes in map(self.factors.__getitem__, terms.classed):
            keys = keys * len(levels) + codes
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        return firsts, groups

    def merged(self, terms: Terms) -> "Strata":
        firsts, groups = self.alike(terms)
        factors = {name: each._replace(codes=each.codes[firsts]) for name, each in self.factors.items()}
        return Strata(self.records, groups[self.places], self.years[firsts], factors)

    def among(self, marked: Array) -> "Strata":
        """The marked strata, with their records."""
        kept = marked[self.places]
        factors = {name: each._replace(codes=each.codes[marked]) for name, each in self.factors.items()}
        places = (np.cumsum(marked) - 1)[self.places[kept]]
        return Strata(cast("Claims | Counts", self.records).among(kept), places, self.years[marked], factors)

    def moved(self, shifts: Array) -> "Strata":
        """With each stratum's shift taken out of its records, which then all follow one curve."""
        return replace(self, records=cast("Claims | Counts", self.records).moved(shifts[self.places]))

    def sums(self, values: Array) -> Array:
        """For each stratum, from a value for each record that a row stands for."""
        return np.bincount(self.places, values * self.records.count, len(self))

    @cached_property
    def claims(self) -> Array:
        records = self.records
        return self.sums(records.claims if isinstance(records, Counts) else np.ones(1))

    @cached_property
    def weights(self) -> Array:
        """The exposure of counts, or else the claims."""
        return self.sums(self.records.exposure) if isinstance(self.records, Counts) else self.claims

    def level_sums(self, name: str, values: Array) -> Array:
        """For each level of a factor, from a value for each stratum."""
        levels, codes = self.factors[name]
        return np.bincount(codes, values, len(levels))

    def coefficients(self, terms: Terms) -> int:
        """How many the trend and the relativities have."""
        return terms.trend + sum(len(self.factors[name].levels) - 1 for name in terms.factors)

    def base(self, name: str) -> int:
        """The level with the most claims, to which the others are relative."""
        return int(self.level_sums(name, self.claims).argmax())

    @cached_property
    def deductibles(self) -> Scatter:
        claims = cast("Claims", self.records)
        if len(self) == 1:  # the claims have sorted theirs already
            amounts, weights = claims.deductibles.thinned(_DEDUCTIBLE_BINS)
            return Scatter(amounts, weights, np.zeros(len(amounts), np.intp))
        bins = max(_DEDUCTIBLE_BINS // len(self), _LEAST_BINS)
        return Scatter.of(claims.deductible, claims.count, self.places).thinned(bins)


class Effects(NamedTuple):
    """How far each stratum lies from the base class in the year priced, as the log of a factor on its scale or rate.

    An array has a row for each of a fit's `nearby`, or a single row if it is not estimated.
    """

    terms: Terms = Terms()
    price_year: float = 0.0
    trend: Array = np.zeros(1)
    relativities: Mapping[str, Array] = {}  # for each factor, with a column for each level
    level: Array = np.zeros(1)  # of the base class itself, which is 0 at the estimate

    def shifts(self, strata: Strata, is_priced: bool = False) -> Array:
        """With a column for each stratum: in its own year, or in the year priced."""
        ages = np.zeros(len(strata)) if is_priced else strata.years - self.price_year
        by_class = (logs[:, strata.factors[name].codes] for name, logs in self.relativities.items())
        return np.asarray(sum(by_class, self.level[:, None] + self.trend[:, None] * ages))

    def at_rows(self, rows: Array) -> "Effects":
        def picked(values: Array) -> Array:
            return values[rows] if len(values) > 1 else values

        relativities = {name: picked(logs) for name, logs in self.relativities.items()}
        return self._replace(trend=picked(self.trend), relativities=relativities, level=picked(self.level))

    @property
    def estimate(self) -> "Effects":
        return self.at_rows(np.zeros(1, np.intp))


NO_EFFECTS = Effects()

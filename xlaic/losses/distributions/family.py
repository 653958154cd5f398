"""What every family of distributions states about itself."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from xlaic.losses.distributions.special import Values

if TYPE_CHECKING:
    from xlaic.losses.records import Records

Parameters = tuple[Values, ...]

# How a table writes a parameter that has run to the edge of its range. The curve then equals its limit.
LARGE, SMALL = 1e12, 1e-12
INFINITE = 1e300  # for a mean; pricing takes such a curve's mean as infinite


class DataScale(NamedTuple):
    """Where the records lie. A search runs in coordinates relative to this, so the unit makes no difference."""

    centre: float  # the mean of ln x; for counts, ln of the claims per unit of exposure
    spread: float = 1.0  # the standard deviation of ln x
    start: float = 0.0  # the least deductible
    excess: float = 1.0  # the mean amount above the deductible
    smallest: float = 0.0  # some claim is known to be at most this
    largest: float = math.inf  # some claim is known to be at least this
    grouped: bool = False

    def moved(self, shift: Values) -> "DataScale":
        """The frame of records whose scale or rate is exp(shift) times as large."""
        amounts = {name: getattr(self, name) * np.exp(shift) for name in ("start", "excess", "smallest", "largest")}
        return self._replace(centre=self.centre + shift, **amounts)


class FamilyParameter(NamedTuple):
    name: str
    wanted: str = "above 0"
    allows: Callable[[float], bool] = lambda value: value > 0


def signed(name: str) -> FamilyParameter:
    return FamilyParameter(name, "a number", math.isfinite)


def share(name: str) -> FamilyParameter:
    return FamilyParameter(name, "from 0 to 1", lambda value: 0 <= value <= 1)


class Limit(NamedTuple):
    """A curve that a family approaches at the edge of its parameters."""

    words: str
    curve: "Family"
    embed: Callable[..., Parameters]  # from the frame and that curve's parameters, the family's own that match it


class Family(ABC):
    name: str
    spellings: tuple[str, ...] = ()
    parameters: tuple[FamilyParameter, ...]
    default = False
    grid: tuple[Sequence[float], ...]  # for each coordinate of the search, the values from which it may start
    limits: tuple[Limit, ...] = ()
    contains: tuple["Family", ...] = ()  # special cases, which the family's maximum must reach
    least_claims = 0
    has_scale = True  # whether the likelihood has one smooth peak in a factor on the whole curve
    fixed = 0  # how many of the last parameters are given, and not estimated
    breaks: tuple[float, ...] = ()  # the values of ln x at which the density jumps
    edge = "a parameter runs to the edge of its range, where the likelihood is flat"
    degeneracy = "its likelihood keeps rising toward a curve that jumps at the smallest claim"

    @property
    def k(self) -> int:
        return len(self.parameters) - self.fixed

    @property
    def is_one_scale(self) -> bool:
        """Whether a scale or rate is all that it has, so that a class's relativity gives the class its own curve."""
        return self.has_scale and len(self.grid) == 1

    @property
    def room(self) -> int:
        """The most cells that its parameters take in a table."""
        return len(self.parameters)

    def __eq__(self, other: object) -> bool:
        """A family that has been pickled is still the same one."""
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def shortfall(self, records: "Records") -> str:
        """Why the records are too few for the family, if they are."""
        if records.n < self.least_claims:
            return f"it needs {self.least_claims} claims, and has {records.n:.0f}"
        return records.shortfall(self.k)

    def placed(self, records: "Records") -> "Family":
        """The family, with any fixed parameter that it takes from the records."""
        return self

    @abstractmethod
    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        """The parameters at a point of the search. Coordinates are chosen so that a ridge to a limit is straight."""

    def obstacle(self, frame: DataScale) -> str:
        """Why the family cannot describe such records, if it cannot."""
        return ""

    def is_degenerate(self, frame: DataScale, p: Parameters) -> bool:
        """Whether the curve owes its likelihood to a jump or spike, as `degeneracy` says."""
        return False

    def at_edge(self, u: Parameters) -> list[int]:
        """The coordinates that have reached the end of the range that `at` allows them."""
        return []

    def written(self, p: Parameters) -> tuple[float, ...]:
        """The parameters as a table's p1, p2 and so on."""
        return tuple(map(float, p[: len(self.parameters)]))

    def by_name(self, p: Parameters) -> dict[str, float]:
        return dict(zip((parameter.name for parameter in self.parameters), self.written(p), strict=True))

    def misfit(self, written: Sequence[float]) -> int | None:
        """The place of the first of a table's parameters that is out of range. NaN stands for a blank."""
        for place, (parameter, value) in enumerate(zip(self.parameters, written, strict=False)):
            if not parameter.allows(value):
                return place
        return None

    def read(self, written: Sequence[float], start: float) -> Parameters:
        """The parameters that a table's p1, p2 and so on stand for."""
        return tuple(written[: len(self.parameters)])

    def __repr__(self) -> str:
        return self.name


def named(name: str, families: Sequence[Family]) -> int | None:
    """The place of the family with this name or spelling. Case, spaces and punctuation do not matter."""
    for place, family in enumerate(families):
        if _letters(name) in map(_letters, (family.name, *family.spellings)):
            return place
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))

"""Curves of two parts, for claims whose tail does not follow from their body: a mixture, and splices."""

import math
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy.special import expit, log_ndtr  # type: ignore[import-untyped]

from xlaic.losses.distributions.family import DataScale, Family, FamilyParameter, Limit, Parameters, share, signed
from xlaic.losses.distributions.severity import GPD, LOGNORMAL, SINGLE_PARAMETER_PARETO, Severity
from xlaic.losses.distributions.special import Values, bounded_exp, log_complement
from xlaic.losses.estimation.experience import kaplan_meier
from xlaic.losses.records import Bands, Claims, Records

_ENOUGH_CLAIMS = 100  # with fewer, a second part mostly describes a few claims that happen to lie together
_LEAST_BODY = 0.25  # the share of the uncensored claims below a splice point that xlaic places
_LEAST_IN_PART, _LEAST_DISTINCT = 10, 4
_NARROWEST = 1 / 25  # an sdlog, over the spread of ln x
_FARTHEST = 10.0  # times the largest claim
_AT_EDGE = 0.99


def _sdlog(frame: DataScale, u: Values, widest: float) -> Values:
    """About spread / u. It turns back at each end of its range, so a search meets an ordinary peak there."""
    precision = widest**-2 + (np.sin(u * _NARROWEST) / _NARROWEST) ** 2
    return frame.spread / np.sqrt(precision)


def _is_widest(u: Values, widest: float) -> bool:
    return bool(_sdlog(DataScale(0.0), u, widest) > _AT_EDGE * widest)


def _meanlog(frame: DataScale, u: Values, sdlog: Values) -> Values:
    """As the sdlog grows, u comes to set the slope of the log density, which the claims still determine."""
    return frame.centre + u * (frame.spread + sdlog**2 / frame.spread)


class MixedLognormal(Severity):
    name, spellings = "Mixed lognormal", ("two lognormals", "mixture of lognormals", "mixlnorm")
    parameters = (
        *(signed("meanlog1"), FamilyParameter("sdlog1"), signed("meanlog2"), FamilyParameter("sdlog2")),
        share("share of the first"),
    )
    grid = ((-3.5, -2.0, -0.7, 0.7, 2.5), (0.6, 1.2, 2.5), (0.0, 0.5, 1.0, 2.0), (0.9, 1.5), (-1.0, -0.4, -0.1))
    limits = (Limit("the two parts meet: the curve is a lognormal", LOGNORMAL, lambda frame, *p: (*p, *p, 0.5)),)
    least_claims = _ENOUGH_CLAIMS
    has_scale = False  # a narrow part would find terms that line up some chance cluster of claims
    edge = "a part runs to the edge of its range, as when its sdlog is the most allowed"
    degeneracy = "its likelihood is highest where one part is a spike, or has most of its mean far past the claims"
    _WIDEST = 6.0  # past this, the ground-up share of a part can be too small for a number

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        """u[0] is the log odds of one part among the losses above the least deductible. The higher part comes first."""
        sdlogs = _sdlog(frame, u[1], self._WIDEST), _sdlog(frame, u[3], self._WIDEST)
        one, other = (_meanlog(frame, u[2], sdlogs[0]), sdlogs[0]), (_meanlog(frame, u[4], sdlogs[1]), sdlogs[1])
        start = np.log(frame.start)
        log_odds = u[0] - LOGNORMAL.log_survival(start, one) + LOGNORMAL.log_survival(start, other)
        as_given, swapped = (*one, *other, expit(log_odds)), (*other, *one, expit(-log_odds))
        return tuple(np.where(one[0] >= other[0], a, b) for a, b in zip(as_given, swapped, strict=True))

    def log_density(self, t: Values, p: Parameters) -> Values:
        return _mixed(p[4], LOGNORMAL.log_density(t, p[:2]), LOGNORMAL.log_density(t, p[2:4]))

    def log_survival(self, t: Values, p: Parameters) -> Values:
        return _mixed(p[4], LOGNORMAL.log_survival(t, p[:2]), LOGNORMAL.log_survival(t, p[2:4]))

    def is_degenerate(self, frame: DataScale, p: Parameters) -> bool:
        narrow, wide = sorted(float(sdlog) / frame.spread for sdlog in (p[1], p[3]))
        is_spike = narrow < min(0.15, wide / 4) or narrow * _AT_EDGE < _NARROWEST
        # Half of a part's mean comes from above this. Far past the claims, it would swamp the mean of any mixture.
        heart = max(p[0] + p[1] ** 2, p[2] + p[3] ** 2)
        return is_spike or heart > math.log(_FARTHEST * frame.largest) or not 1e-250 < p[4] < 1 - 1e-9

    def at_edge(self, u: Parameters) -> list[int]:
        return [place for place in (1, 3) if _is_widest(u[place], self._WIDEST)]


def _mixed(share: Values, first: Values, second: Values) -> Values:
    """The log of a weighted mean, from the logs of its two terms."""
    return np.logaddexp(np.log(share) + first, np.log1p(-share) + second)


@dataclass(frozen=True, repr=False)
class Splice(Severity):
    """A lognormal up to a point, and another curve above it with a share of its own. The point is not estimated."""

    tail: Severity
    name: str
    tail_share: float = 0.15  # of the losses, above the point where xlaic places it
    least_claims: int = _ENOUGH_CLAIMS  # for that
    point: float | None = None  # None until it is placed

    starts_at_deductible = True  # the share is of the losses above the least deductible
    has_scale = False
    fixed = 1
    edge = "a part runs to the edge of its range, as when the body is a power of the loss"
    degeneracy = "its likelihood is highest where the body is a spike, or the tail stops dead"
    _WIDEST = 300.0

    @property
    def parameters(self) -> tuple[FamilyParameter, ...]:  # type: ignore[override]
        return *LOGNORMAL.parameters, share("tail share"), *self.tail.parameters, FamilyParameter("splice point")

    @property
    def grid(self) -> tuple[tuple[float, ...], ...]:  # type: ignore[override]
        tail = ((0.0, 0.5), (-3.0, -1.5, 0.0, 1.5)) if self.tail == GPD else ((-1.0, 0.0, 1.0, 2.5),)
        return (1.0,), (-0.5, 0.0), (-4.0, -1.7, 1.0), *tail

    @property
    def breaks(self) -> tuple[float, ...]:  # type: ignore[override]
        return (_just_past(cast("float", self.point)),)

    def placed(self, records: Records) -> Family:
        if self.point:
            return self
        return replace(self, point=_percentile(cast("Claims | Bands", records), self.tail_share))

    def shortfall(self, records: Records) -> str:
        if self.point is None:
            return super().shortfall(records)
        amounts, weights = _known(cast("Claims | Bands", records))
        # The share is fixed by the number of claims in each part, which takes one of its bands.
        needs = (3, self.tail.k + 1) if isinstance(records, Bands) else (_LEAST_DISTINCT, _LEAST_DISTINCT)
        in_body = amounts <= self.point
        for side, within, distinct in (("below", in_body, needs[0]), ("above", ~in_body, needs[1])):
            if weights[within].sum() < _LEAST_IN_PART or within.sum() < distinct:
                return f"it needs {_LEAST_IN_PART} uncensored claims of {distinct} sizes {side} its splice point"
        return ""

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        sdlog, point = _sdlog(frame, u[0], self._WIDEST), cast("float", self.point)
        tail = self.tail.at(frame._replace(start=point, excess=point * frame.spread), u[3:])
        return _meanlog(frame, u[1], sdlog), sdlog, 1 / (1 + bounded_exp(-u[2])), *tail, frame.start

    def log_density(self, t: Values, p: Parameters) -> Values:
        body, tail_share, tail, point, start = p[:2], p[2], p[3:-1], p[-2], p[-1]
        scale = np.log1p(-tail_share) - _log_between(np.log(start), np.log(point), body)
        above = np.log(tail_share) + self.tail.log_density(t, tail)
        return np.where(t > _just_past(point), above, scale + LOGNORMAL.log_density(t, body))

    def log_survival(self, t: Values, p: Parameters) -> Values:
        body, tail_share, tail, joint, start = p[:2], p[2], p[3:-1], np.log(p[-2]), p[-1]
        rest_of_body = _log_between(np.minimum(t, joint), joint, body) - _log_between(np.log(start), joint, body)
        return _mixed(tail_share, self.tail.log_survival(t, tail), rest_of_body)

    def is_degenerate(self, frame: DataScale, p: Parameters) -> bool:
        return bool(p[1] * _AT_EDGE < _NARROWEST * frame.spread or p[3] < -0.9)

    def at_edge(self, u: Parameters) -> list[int]:
        return [0] if _is_widest(u[0], self._WIDEST) else []


def _just_past(point: Values) -> Values:
    """A claim at the point is in the body, however its logarithm is rounded."""
    return np.log(point) + 1e-12


def _log_between(low: Values, high: Values, lognormal: Parameters) -> Values:
    """The log of the chance that ln x lies between two values, from whichever tail keeps its digits."""
    meanlog, sdlog = lognormal
    side = np.where(low + high > 2 * meanlog, -1.0, 1.0)
    one, other = log_ndtr(side * (low - meanlog) / sdlog), log_ndtr(side * (high - meanlog) / sdlog)
    return np.maximum(one, other) + log_complement(-np.abs(one - other))


def _known(records: Claims | Bands) -> tuple[Values, Values]:
    """The distinct exact amounts or the tops of the bands, in rising order, and the claims at each."""
    return (records.high, records.count) if isinstance(records, Bands) else records.exact


def _percentile(records: Claims | Bands, tail_share: float) -> float:
    """The amount that this share of the losses exceed. It is the top of a band, or midway between two amounts."""
    amounts, weights = _known(records)
    if len(amounts) < 2:
        return math.inf
    by_losses = np.searchsorted(-kaplan_meier(records).survival, -tail_share * (1 + 1e-9))
    # Deductibles and limits must not leave either part short of uncensored claims.
    least, most = np.searchsorted(np.cumsum(weights), np.array([_LEAST_BODY, 1 - tail_share]) * weights.sum())
    last = min(max(by_losses, least), most, len(amounts) - 2)
    return float(amounts[last] if isinstance(records, Bands) else (amounts[last] + amounts[last + 1]) / 2)


def has_claims_enough(records: Records) -> bool:
    """Whether the records can support more than the plain families."""
    return isinstance(records, Claims | Bands) and records.n >= _ENOUGH_CLAIMS and len(_known(records)[0]) >= 20


SPLICES = (Splice(SINGLE_PARAMETER_PARETO, "Lognormal-Pareto splice"), Splice(GPD, "Lognormal-GPD splice"))
# A tail that tapers off shows it only in the largest claims, of which a long listing has enough.
_HIGH_SPLICE = Splice(GPD, "Lognormal-GPD high splice", tail_share=0.04, least_claims=750)
COMPOSITES: tuple[Severity, ...] = (MixedLognormal(), *SPLICES, _HIGH_SPLICE)

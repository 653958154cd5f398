"""What the records show without a model, and the points of the plots that set a model against them."""

import math
from typing import Literal, NamedTuple, cast

import numpy as np

from xlaic.losses.distributions.curves import Loss
from xlaic.losses.distributions.frequency import Frequency
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.fitter import Fit
from xlaic.losses.records import Bands, Claims, Counts, Points

_EXPOSURE_BINS, _COUNT_BANDS = 100, 15
_FLAT_ABOVE = 0.95  # the smallest claims would take up much of a plot, and show nothing
_FEWEST_ABOVE = 5  # amounts, for a mean excess


class Steps(NamedTuple):
    """An empirical survival function: the share of losses above each amount."""

    amounts: Array
    survival: Array
    known_to: float  # the records say nothing of the curve past this amount
    is_grouped: bool = False

    def spaced(self, most: int) -> "Steps":
        """At most this many steps for a plot, spread over the body and over a logarithmic tail."""
        size = len(self.amounts)
        if size <= most:
            return self
        ranks = np.concatenate([np.linspace(1, size, most // 2), np.geomspace(1, size, most // 2)])
        kept = np.unique(size - ranks.round().astype(int))
        return self._replace(amounts=self.amounts[kept], survival=self.survival[kept])

    def reaching(self, amounts: Array) -> Array:
        """The share of the losses that are at least each amount."""
        side: Literal["left", "right"] = "right" if self.is_grouped else "left"
        return np.asarray(np.append(1, self.survival)[np.searchsorted(self.amounts, amounts, side)])

    def cost(self, attachment: float, limit: float) -> float | None:
        """The area under the steps within a layer. With no limits and one deductible, that is the mean payment."""
        if attachment + limit > self.known_to:
            return None
        paid = np.clip(np.append(self.amounts, self.known_to) - attachment, 0, limit)
        heights, widths = np.append(1, self.survival), np.diff(paid, prepend=0)
        return float((heights[heights > 0] * widths[heights > 0]).sum())


def kaplan_meier(records: Claims | Bands) -> Steps:
    """Of the losses above the least deductible. Grouped claims give it at the top of each closed band."""
    if isinstance(records, Bands):
        closed = np.isfinite(records.high)
        return Steps(records.high[closed], (1 - np.cumsum(records.count) / records.n)[closed], records.start, True)
    amounts, ends = records.exact
    # Where some claim equals its deductible, the claims with that deductible could all have ended there.
    ties = records.deductible[(records.amount == records.deductible) & ~records.censored]
    entries, exits = records.deductibles, records.amounts
    entered = entries.below(np.where(np.isin(amounts, ties), np.nextafter(amounts, np.inf), amounts))
    survival = np.cumprod(1 - ends / (entered - exits.below(amounts)))
    largest = float(exits.values.max(initial=0))
    if not len(amounts) or survival[-1] > 0:
        return Steps(amounts, survival, largest)
    last = int(np.argmin(survival))
    if amounts[last] == largest:
        return Steps(amounts, survival, math.inf)
    # Every claim with a low deductible has ended before the others enter, so nothing links the two.
    return Steps(amounts[:last], survival[:last], float(amounts[last]))


def mean_excesses(records: Claims | Bands, most: int) -> tuple[Array, Array, float]:
    """At most so many amounts, the mean excess over each, and the largest amount, at which every loss is capped."""
    if isinstance(records, Bands):  # which do not show where in a band its claims lie
        return np.empty(0), np.empty(0), 0.0
    amounts, survival, known_to, _ = kaplan_meier(records)
    cap = min(known_to, records.frame.largest)
    areas = np.cumsum((survival * np.diff(amounts, append=cap))[::-1])[::-1]
    shown = np.flatnonzero(survival[:-_FEWEST_ABOVE] < _FLAT_ABOVE)
    if not len(shown):
        return np.empty(0), np.empty(0), cap
    wanted = np.geomspace(amounts[shown[0]], amounts[shown[-1]], most)
    places = np.unique(np.searchsorted(amounts, wanted).clip(shown[0], shown[-1]))
    return amounts[places], areas[places] / survival[places], cap


def qq_points(records: Claims | Bands, loss: Loss, most: int = 200) -> tuple[Array, Array]:
    """The model's quantiles and the amounts that they stand against, among the losses above its threshold."""
    steps = kaplan_meier(records.above(loss.threshold))
    if isinstance(records, Claims):  # an amount stands at the middle of its step
        steps = steps._replace(survival=(steps.survival + np.append(1, steps.survival)[:-1]) / 2)
    amounts, survival, *_ = steps.spaced(most)
    return loss.quantile(1 - survival[survival > 0]), amounts[survival > 0]


def count_edges(counts: Counts) -> Array:
    """The least number of claims in each band, from 0. The last band is open."""
    least, most = counts.claims.min(), min(counts.claims.max(), counts.open_from)
    even, growing = np.linspace(least, most, _COUNT_BANDS), np.geomspace(max(least, 1), max(most, 1), _COUNT_BANDS)
    return np.unique(np.round([0, *even, *growing]))


def actual_counts(counts: Counts, edges: Array) -> Array:
    """The number of records in each band."""
    return np.bincount(np.searchsorted(edges, counts.claims, side="right") - 1, counts.count, len(edges))


def expected_counts(counts: Counts, fit: Fit, edges: Array) -> Array:
    """The number of records that the model expects in each band."""
    chances, weights = count_chances(counts, fit, edges)
    return np.asarray(weights @ chances[0])


def count_chances(counts: Counts, fit: Fit, edges: Array) -> tuple[Array, Array]:
    """The chance of each band by the fit's nearby parameters and by exposure, and the records with each exposure."""
    log_exposure, weights = Points.of(np.log(counts.exposure), counts.count).thinned(_EXPOSURE_BINS)
    nearby = tuple(column[..., None] for column in fit.nearby)
    at_least = cast("Frequency", fit.curve).at_least(edges[1:], np.exp(log_exposure)[:, None], nearby)
    return -np.diff(at_least, prepend=1, append=0), weights

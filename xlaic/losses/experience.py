"""What the records show without a model, and the points of the plots that set a model against them."""

import math
from typing import NamedTuple, cast

import numpy as np

from xlaic.losses.curves import Loss
from xlaic.losses.estimation import Fit
from xlaic.losses.frequency import Frequency
from xlaic.losses.records import Bands, Claims, Counts, Points
from xlaic.losses.special import Array

_EXPOSURE_BINS, _COUNT_BANDS = 100, 15


class Steps(NamedTuple):
    """An empirical survival function: the share of losses above each amount."""

    amounts: Array
    survival: Array
    known_to: float  # the records say nothing of the curve past this amount

    def spaced(self, most: int) -> "Steps":
        """At most this many steps for a plot, spread over the body and over a logarithmic tail."""
        size = len(self.amounts)
        if size <= most:
            return self
        ranks = np.concatenate([np.linspace(1, size, most // 2), np.geomspace(1, size, most // 2)])
        kept = np.unique(size - ranks.round().astype(int))
        return Steps(self.amounts[kept], self.survival[kept], self.known_to)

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
        return Steps(records.high[closed], (1 - np.cumsum(records.count) / records.n)[closed], records.start)
    amounts, ends = records.exact
    # Where some claim equals its deductible, the claims with that deductible could all have ended there.
    ties = records.deductible[(records.amount == records.deductible) & ~records.censored]
    entries, exits = Points.of(records.deductible, records.count), Points.of(records.amount, records.count)
    entered = _weight_below(entries, np.where(np.isin(amounts, ties), np.nextafter(amounts, np.inf), amounts))
    survival = np.cumprod(1 - ends / (entered - _weight_below(exits, amounts)))
    largest = float(exits.values.max(initial=0))
    if not len(amounts) or survival[-1] > 0:
        return Steps(amounts, survival, largest)
    last = int(np.argmin(survival))
    if amounts[last] == largest:
        return Steps(amounts, survival, math.inf)
    # Every claim with a low deductible has ended before the others enter, so nothing links the two.
    return Steps(amounts[:last], survival[:last], float(amounts[last]))


def _weight_below(points: Points, amounts: Array) -> Array:
    return np.asarray(np.append(0, np.cumsum(points.weights))[np.searchsorted(points.values, amounts)])


def qq_points(records: Claims | Bands, loss: Loss, most: int = 200) -> tuple[Array, Array]:
    """The model's quantiles and the amounts that they stand against, among the losses above its threshold."""
    steps = kaplan_meier(records.above(loss.threshold))
    if isinstance(records, Claims):  # an amount stands at the middle of its step
        steps = steps._replace(survival=(steps.survival + np.append(1, steps.survival)[:-1]) / 2)
    amounts, survival, _ = steps.spaced(most)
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

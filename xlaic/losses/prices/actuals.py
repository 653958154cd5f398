"""Actual against expected claims and cost in a layer, under each claim's own deductible and limit.

A claim with the deductible d stands for 1 / S(d) losses, of which the share S(x) pass x. Only a censored claim shows
its limit, so the share of the claims that each limit stops is that which the listing shows there.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from scipy.special import gammainc, gammaincc  # type: ignore[import-untyped]

from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.fitter import Fit
from xlaic.losses.estimation.strata import Strata
from xlaic.losses.prices.portfolio import Curves
from xlaic.losses.records import Bands, Claims, Points

_GRID = 300
_NONE_EXPECTED = 1e-100  # claims; the cost of so few counts only if it is infinite
_CLOSED = 1e-100  # the share of cover past a limit that stops every claim; not 0, since others may enter higher up
_PAST_LARGEST = 10.0  # a cost is tested up to this multiple of the largest claim
# A gap is a finding if it is both this large and this unlikely. A wider one need not be as unlikely.
_TELLING = ((1.25, 0.002), (2.0, 0.02))


class Tally(NamedTuple):
    actual: float
    expected: float
    chance: float  # under the model, of a figure at least this far out on the same side
    size: float = 1.0  # of one event

    @property
    def is_off(self) -> bool:
        low, high = sorted((self.actual, self.expected))
        return any(high > factor * low and self.chance < chance for factor, chance in _TELLING)


def tally(actual: float, expected: float, size: float = 1.0, tied: float = 0.0) -> Tally:
    """Tested as a Poisson number of events of this size. `tied` more may have been rounded out of the actual."""
    if actual > expected:
        return Tally(actual, expected, float(gammainc(actual / size, expected / size)), size)
    chance = float(gammaincc((actual + tied) / size + 1, expected / size)) if size else 1.0
    return Tally(actual, expected, chance, size)


class Actuals(NamedTuple):
    attachment: float  # for grouped claims, the edge of a band
    claims: Tally
    cost: Tally | None  # of all the claims together; None if they are grouped
    per_loss: Tally | None = None  # the experience against the price, where the deductibles differ

    @property
    def is_off(self) -> bool:
        return any(each and each.is_off for each in (self.claims, self.cost, self.per_loss))

    def beside_price(self, losses: Claims | Bands, price: float, experience: float | None) -> "Actuals":
        """A curve can match the layer's claims, and yet misjudge how many losses the higher deductibles hide."""
        if not (isinstance(losses, Claims) and self.cost and self.cost.actual and experience and price < math.inf):
            return self
        if len(losses.deductibles.values) == 1:
            return self
        amounts, ends = losses.exact
        hidden = amounts <= losses.deductibles.values[-1]
        at_risk = np.maximum(losses.deductibles.below(amounts) - losses.amounts.below(amounts), ends)
        variance = self.cost.size / self.cost.actual + float((ends / at_risk**2)[hidden].sum())  # as a share, squared
        return self._replace(per_loss=tally(experience, price, experience * variance))


class Backtest:
    """Holds fits, averaged by weight, against the records, each in its own year and class."""

    def __init__(self, strata: Strata, fits: Sequence[Fit], weights: Sequence[float]) -> None:
        self.records = cast("Claims | Bands", strata.records)
        self.strata, self.parts = (
            strata,
            [(Curves(fit, strata), weight) for fit, weight in zip(fits, weights, strict=True)],
        )
        if isinstance(self.records, Claims):
            self._limits, self._log_open = _limits(self.records)

    def tail_starts(self) -> list[float]:
        """The amounts that about twice, and a quarter of, the square root of the number of claims exceed."""
        records = self.records
        amounts, claims = (records.low, records.count) if isinstance(records, Bands) else records.amounts
        wanted = np.array([2, 0.25]) * math.sqrt(records.n)
        places = np.searchsorted(np.cumsum(claims), records.n - wanted)
        return [amount for amount in np.unique(amounts[places]).tolist() if amount > records.start]

    def layer(self, attachment: float, limit: float) -> Actuals:
        with np.errstate(all="ignore"):
            if isinstance(self.records, Bands):
                return self._of_bands(self.records, attachment)
            claims = self._claims(self.records, attachment)
            return Actuals(attachment, claims, self.cost(attachment, limit))

    def _of_bands(self, bands: Bands, attachment: float) -> Actuals:
        edges = np.setdiff1d([bands.start, *bands.low, *bands.high], [np.inf])
        edge = float(edges[min(int(np.searchsorted(edges, attachment)), len(edges) - 1)])
        logs = [curves.on_grid(np.array([bands.start, edge]))[0] for curves, _ in self.parts]
        share = float(np.exp(np.diff(logs)[:, 0]) @ [weight for _, weight in self.parts])
        return Actuals(edge, tally(bands.reaching(edge), bands.n * share), None)

    def _claims(self, claims: Claims, attachment: float) -> Tally:
        """A claim whose deductible is above the attachment passes it for sure, and is in both figures."""
        sure = float(claims.count[claims.deductible > attachment].sum())
        tied = float(claims.count[(claims.amount == attachment) & ~claims.censored].sum())
        expected = float(self._passing(np.array([attachment]))[0])
        chance = tally(claims.reaching(attachment) - sure, expected, tied=tied).chance
        return Tally(claims.reaching(attachment), expected + sure, chance)

    @np.errstate(all="ignore")
    def cost(self, attachment: float, limit: float) -> Tally:
        """What single claims show of the layer: from each claim's deductible, and up to its limit."""
        claims = cast("Claims", self.records)
        top, largest = attachment + limit, claims.frame.largest
        bottom = max(attachment, claims.start, claims.frame.smallest * 1e-9)
        end = max(min(top, _PAST_LARGEST * max(largest, attachment)), bottom)
        deductibles = np.unique(self.strata.deductibles.values)
        steps = np.concatenate([each[:: 1 + len(each) // _GRID] for each in (deductibles, self._limits)])
        edges = np.union1d(np.geomspace(bottom, end, _GRID), steps[(bottom < steps) & (steps < end)])
        middles = (edges[1:] + edges[:-1]) / 2
        slices = self._passing(middles) * np.diff(edges)
        paid = np.maximum(np.minimum(claims.amount, top) - np.maximum(claims.deductible, attachment), 0)
        actual, expected = float((paid * claims.count).sum()), float(slices.sum())
        # The mean square payment over the mean. One great claim must count as one event, and not as many.
        size = 2 * float(slices @ (middles - bottom)) / expected if expected else 0.0
        tested = tally(actual, expected, max(size, float(paid.max())))
        return tested._replace(expected=expected + self._cost_past(end, top))

    def _cost_past(self, end: float, top: float) -> float:
        total, amounts = 0.0, np.array([end])
        for curves, weight in self.parts if top > end else ():
            passing = weight * np.exp(self._log_passing(curves, amounts)[:, 0])
            places = np.flatnonzero(passing > _NONE_EXPECTED)
            total += float(curves.each(lambda curve: curve.costs(end, top - end), end, places)[0] @ passing[places])
        return total

    def _passing(self, amounts: Array) -> Array:
        """The expected number of claims that are seen to pass each amount."""
        parts = (weight * np.exp(self._log_passing(curves, amounts)).sum(axis=0) for curves, weight in self.parts)
        return np.asarray(sum(parts, np.zeros(len(amounts))))

    def _log_passing(self, curves: Curves, amounts: Array) -> Array:
        """The log of the expected claims of each stratum whose cover includes each amount, and that pass it."""
        at_entry = self._log_open[np.searchsorted(self._limits, self.strata.deductibles.values, side="right")]
        still_open = self._log_open[np.searchsorted(self._limits, amounts)]
        losses = curves.log_losses(amounts, -at_entry) + still_open
        return np.where(losses > math.log(_CLOSED) / 2, losses + curves.on_grid(amounts), -np.inf)


def _limits(claims: Claims) -> tuple[Array, Array]:
    """The limits at which claims stop, and the log of the share of cover that is open before, between and past them."""
    limits, stopped = Points.of(claims.amount[claims.censored], claims.count[claims.censored])
    going_on = claims.deductibles.below(limits) - claims.amounts.below(np.nextafter(limits, np.inf))
    shares = np.maximum(going_on / (going_on + stopped), _CLOSED)
    return limits, np.append(0, np.cumsum(np.log(shares)))

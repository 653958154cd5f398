"""The losses of a model with terms, where each stratum has a curve of its own."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from typing import cast

import numpy as np

from xlaic.losses.distributions.curves import LEAST_SHARE_SEEN, Curve, Loss
from xlaic.losses.distributions.family import DataScale, Parameters
from xlaic.losses.distributions.frequency import Frequency
from xlaic.losses.distributions.severity import Severity
from xlaic.losses.distributions.special import Array, Values
from xlaic.losses.estimation.fitter import Fit
from xlaic.losses.estimation.regression import in_step
from xlaic.losses.estimation.strata import Strata

_POINTS, _PAST_CLAIMS = 600, 100.0  # of a tabulated curve, which reaches this factor past the claims at each end
_ENDED = -1e3  # the log of no chance


def rates(fit: Fit, strata: Strata, is_priced: bool) -> Array:
    """For counts: each stratum's claims per unit of exposure, with a row for each of the fit's `nearby`."""
    means = [cast("Frequency", part.curve).mean(part.nearby)[:, 0] for part in in_step(fit)]
    return np.asarray(np.array(means).T[:, _parts(fit, strata)] * np.exp(fit.effects.shifts(strata, is_priced)))


def _parts(fit: Fit, strata: Strata) -> Array:
    """The place of each stratum's own fit."""
    return strata.factors[fit.effects.terms.by].codes if fit.parts else np.zeros(len(strata), np.intp)


class Curves:
    """Each stratum's curve, in its own year or the year priced, at the estimate or at each of the fit's `nearby`."""

    def __init__(self, fit: Fit, strata: Strata, is_priced: bool = False, is_nearby: bool = False) -> None:
        self.fit, self.strata, self._parts = fit, strata, in_step(fit) if is_nearby else fit.parts or (fit,)
        self._rows = len(fit.nearby[0]) if is_nearby else 1
        self._shifts = (fit.effects if is_nearby else fit.effects.estimate).shifts(strata, is_priced)

    def log_survival(self, amounts: Values, places: Array) -> Array:
        """Of the ground-up loss, with a column for each amount and the place of its stratum."""
        logs = np.empty((self._rows, len(places)))
        amounts = np.broadcast_to(amounts, places.shape)
        with np.errstate(all="ignore"):
            for family, p, marked in self._blocks(places):
                t = np.log(amounts[marked]) - self._shifts[:, places[marked]]
                logs[:, marked] = np.where(amounts[marked] > 0, family.log_survival(t, p), 0.0)
        return logs

    def on_grid(self, amounts: Array) -> Array:
        """The log survival at the estimate, with a row for each stratum and a column for each amount."""
        firsts, groups = self.strata.alike(self.fit.effects.terms)
        logs = self.log_survival(np.tile(amounts, len(firsts)), np.repeat(firsts, len(amounts)))[0]
        return np.asarray(logs.reshape(len(firsts), -1)[groups])

    def log_losses(self, amounts: Array, log_factors: Values = 0.0) -> Array:
        """For each stratum and rising amount, the log of the losses behind the claims with no higher a deductible."""
        deductibles, claims, groups = self.strata.deductibles
        each = np.log(claims) - self.log_survival(deductibles, groups)[0] + log_factors
        entering = np.full((len(self.strata), len(amounts) + 1), -np.inf)
        np.logaddexp.at(entering, (groups, np.searchsorted(amounts, deductibles)), each)
        return np.asarray(np.logaddexp.accumulate(entering[:, :-1], axis=1))

    def each(self, figure: Callable[[Curve], Array], threshold: float, places: Array) -> Array:
        """A figure of these strata's losses above the threshold, with a column for each."""
        values = np.empty((self._rows, len(places)))
        for family, p, marked in self._blocks(places):
            *p_each, shifts = np.broadcast_arrays(*p, self._shifts[:, places[marked]])
            columns = tuple(each.reshape(-1, 1) for each in p_each)
            curve = Curve(family, columns, threshold, shifts.reshape(-1, 1))
            values[:, marked] = figure(curve).reshape(shifts.shape)
        return values

    def _blocks(self, places: Array) -> Iterator[tuple[Severity, Parameters, Array]]:
        """For each of the fit's parts: its curve, its parameters, and which of the places it has."""
        owners = _parts(self.fit, self.strata)[places]
        for place, part in enumerate(self._parts):
            if (marked := owners == place).any():
                yield cast("Severity", part.curve), tuple(column[: self._rows] for column in part.nearby), marked


class _Tabulated(Severity):
    """A curve through points of ln x and log survival."""

    name, parameters, grid = "Tabulated", (), ()

    def __init__(self, logs: Array, log_survivals: Array) -> None:
        self._points = logs, log_survivals

    def log_survival(self, t: Values, p: Parameters) -> Values:
        return np.interp(t, *self._points, right=-np.inf)

    def log_density(self, t: Values, p: Parameters) -> Values:
        raise NotImplementedError("It is drawn and integrated, but never fitted.")

    def at(self, frame: DataScale, u: Parameters) -> Parameters:
        return ()


@np.errstate(all="ignore")
def as_listed(fit: Fit, strata: Strata, threshold: float) -> Curve:
    """The Kaplan-Meier curve that the fit expects of all the claims together, each in its own year and class."""
    frame, curves = strata.records.frame, Curves(fit, strata)
    ends = max(frame.start, frame.smallest / _PAST_CLAIMS), frame.largest * _PAST_CLAIMS
    deductibles = np.unique(strata.deductibles.values.clip(ends[0]))
    amounts = np.union1d(np.geomspace(*ends, _POINTS), deductibles[:: 1 + len(deductibles) // _POINTS])
    losses, logs = curves.log_losses(amounts)[:, :-1], curves.on_grid(amounts)
    at_risk, going_on = (np.logaddexp.reduce(losses + each, axis=0) for each in (logs[:, :-1], logs[:, 1:]))
    falls = np.nan_to_num(going_on - at_risk, nan=_ENDED, neginf=_ENDED)
    return Curve(_Tabulated(np.log(amounts), np.append(0, np.cumsum(falls))), (), threshold)


class Portfolio(Loss):
    """A loss above the threshold in the year priced, from the listing's mix of classes.

    A claim with the deductible d stands for 1 / S(d) ground-up losses, by the curve of its own class and year.
    """

    def __init__(self, fit: Fit, strata: Strata, threshold: float, is_nearby: bool = False) -> None:
        self.fit, self.threshold, self._is_nearby = fit, threshold, is_nearby
        self._priced = Curves(fit, strata, True, is_nearby)
        self._firsts, self._classes = strata.alike(fit.effects.terms._replace(trend=False))
        entries = strata.deductibles
        seen = Curves(fit, strata, False, is_nearby).log_survival(entries.values, entries.groups)
        counted = self._priced.log_survival(threshold, self._firsts)[:, self._classes[entries.groups]]
        with np.errstate(all="ignore"):
            each = np.exp(counted - seen)
            self.by_stratum = entries.sums(each, len(strata))  # the losses that its claims stand for
            # The number of claims with each deductible is taken as Poisson.
            self._variances = entries.sums(each[0] ** 2, len(strata))
        self._costs: dict[tuple[float, float], Array] = {}

    @property
    def losses(self) -> Array:
        """In all the years listed, for each set of the parameters."""
        return np.asarray(self.by_stratum.sum(axis=1))

    @property
    def doubt(self) -> float:
        """Their relative standard error, apart from what the doubt in the curves adds."""
        return float(np.sqrt(self._variances.sum()) / self.losses[0])

    def among(self, marked: Array) -> "Portfolio":
        """The losses of the marked strata."""
        part = copy(self)
        part.by_stratum, part._variances = np.where(marked, self.by_stratum, 0), np.where(marked, self._variances, 0)
        return part

    def survival(self, x: Values) -> Array:
        amounts, size = np.maximum(np.ravel(x), self.threshold), len(self._firsts)
        logs = self._priced.log_survival(np.repeat(amounts, size), np.tile(self._firsts, len(amounts)))
        with np.errstate(all="ignore"):
            at_threshold = self._priced.log_survival(self.threshold, self._firsts)[:, None]
            chances = self._mixed(np.exp(logs.reshape(len(logs), -1, size) - at_threshold))
        return chances if self._is_nearby else chances.reshape(np.shape(x))

    reaching = survival

    def cost(self, attachment: float, limit: float = math.inf) -> float:
        return float(self.costs(attachment, limit)[0])

    def costs(self, attachment: float, limit: float = math.inf) -> Array:
        if (attachment, limit) not in self._costs:
            each = self._priced.each(lambda curve: curve.costs(attachment, limit), self.threshold, self._firsts)
            self._costs[attachment, limit] = each
        with np.errstate(all="ignore"):
            return np.minimum(self._mixed(self._costs[attachment, limit][:, None])[:, 0], limit)

    def has_losses(self) -> bool:
        return bool(self.losses[0] > 0)

    def reaches_below(self, deductible: float) -> bool:
        """Whether curves fitted above this deductible can be followed down to the threshold."""
        if self.threshold >= deductible:
            return True
        has_start = any(cast("Severity", part.curve).starts_at_deductible for part in self.fit.parts or (self.fit,))
        return not has_start and bool(self.survival(deductible) > LEAST_SHARE_SEEN)

    def _mixed(self, values: Array) -> Array:
        """From values by set of parameters, by figure and by class. A class whose curve has ended has no say."""
        losses = np.zeros((len(self._firsts), len(self.by_stratum)))
        np.add.at(losses, self._classes, self.by_stratum.T)
        shares = (losses / losses.sum(axis=0)).T[:, None]
        return np.asarray(np.where(shares == 0, 0, shares * values).sum(axis=-1))

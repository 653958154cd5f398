"""Fitting a family with terms: a trend, a relativity for each class, or every parameter apart in each class."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from xlaic.losses.distributions.family import Family
from xlaic.losses.distributions.frequency import POISSON
from xlaic.losses.distributions.severity import BURR, EXPONENTIAL, LOGLOGISTIC, LOGNORMAL, WEIBULL
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation import search
from xlaic.losses.estimation.fitter import FLAT, Fit, Fitter, Unfitted, around
from xlaic.losses.estimation.goodness import Goodness, Tester, together
from xlaic.losses.estimation.strata import Effects, Strata, Terms
from xlaic.losses.estimation.surface import Design, Surface, by_stratum
from xlaic.losses.records import Claims, Counts, Records

LEAST_IN_CLASS = 10  # claims, for a curve of its own; fewer gain in AIC by lying close together
_BINS, _LEAST_BINS = 200, 12  # for all the strata together, and for one
_LENDERS = (LOGLOGISTIC, LOGNORMAL, WEIBULL, BURR)
_UNDETERMINED = "the records do not determine its terms"
_LEAST_SLANT = 0.01  # of a flat axis toward the effects; less is rounding
_FARTHEST = 25.0  # between two strata's shifts; effects that reach it are running off without end
_TREND_STEP = 1e-5
_ROOM_BELOW = 0.9  # a borrowed curve starts this far below every deductible, since its terms are in doubt


class Regressions:
    """Fits and tests each model at most once.

    It is quickest to take one set of terms at a time. A `trend` is a yearly rate that is given, and not estimated.
    """

    def __init__(self, fitter: Fitter, strata: Strata, price_year: float, trend: float | None = None) -> None:
        self.fitter, self.strata, self.price_year, self.trend = fitter, strata, price_year, trend
        self._tests: dict[Hashable, Goodness] = {}
        self._testers: tuple[Hashable, list[Tester]] = None, []
        self.fits: dict[tuple[Family, Terms], Fit | Unfitted] = {}
        self._latest: _Scaled | _Apart | None = None  # only one is kept, since each holds copies of the records

    def fit(self, family: Family, terms: Terms) -> Fit | Unfitted:
        if (family, terms) not in self.fits:
            with np.errstate(all="ignore"):
                self.fits[family, terms] = self._fit(family, terms)
        return self.fits[family, terms]

    def test(self, fit: Fit) -> Goodness:
        if fit.identity not in self._tests:
            shifts = fit.effects.shifts(self.strata)[0]
            # Fits with no estimated effects share their testers, which have sorted the records.
            if (key := (fit.effects.terms.by, shifts.tobytes())) != self._testers[0]:
                self._testers = key, [Tester(records) for records, _ in pieces(fit, self.strata)]
            self._tests[fit.identity] = together(list(zip(self._testers[1], fit.parts or (fit,), strict=True)))
        return self._tests[fit.identity]

    def _fit(self, family: Family, terms: Terms) -> Fit | Unfitted:
        if terms == Terms():
            return self.fitter.fit(family)
        if terms.trend and self.trend is not None:
            return self._with_given_trend(family, terms)
        if terms.trend and terms.by:
            return self._apart_with_trend(family, terms)
        if self._latest is None or self._latest.terms != terms:
            self._latest = _Apart(self, terms) if terms.by else _Scaled(self, terms)
        return self._latest.fit(family)

    def lender(self, family: Family, terms: Terms) -> Fit | None:
        """A fit whose effects are sound: the family's own, or if it has no scale, the best of some that have."""
        fits = (self.fit(each, terms) for each in ((family,) if family.has_scale else _LENDERS))
        best = max(
            (fit for fit in fits if isinstance(fit, Fit)), key=lambda fit: fit.loglik - fit.family.k, default=None
        )
        return best if best and best.effects.terms == terms else None

    def _apart_with_trend(self, family: Family, terms: Terms) -> Fit | Unfitted:
        """The classes share the trend that they show when they differ only in scale."""
        if isinstance(untrended := self.fit(family, terms._replace(trend=False)), Unfitted):
            return untrended
        if (lender := self.lender(family, Terms(True, (terms.by,)))) is None:
            return Unfitted(family, _UNDETERMINED)
        trend = lender.effects.trend
        fit = Regressions(self.fitter, self.strata, self.price_year, math.expm1(trend[0])).fit(family, terms)
        if isinstance(fit, Unfitted):
            return fit
        steps = np.array([0, _TREND_STEP, -_TREND_STEP])
        stretch = np.array([lender.standard_error(trend) / _TREND_STEP])
        return _with_doubt(fit, fit.effects._replace(trend=trend[0] + steps), stretch, self.strata)

    @cached_property
    def _given(self) -> Effects:
        return Effects(price_year=self.price_year, trend=np.array([math.log1p(self.trend or 0)]))

    @cached_property
    def _trended(self) -> "Regressions":
        """On the records as they would be in the year priced."""
        shifts = self._given.shifts(self.strata)[0]
        strata = self.strata.moved(shifts)
        start = self.fitter.start * math.exp(-max(shifts.max(), 0))
        return Regressions(Fitter(strata.records, start), strata, self.price_year)

    def _with_given_trend(self, family: Family, terms: Terms) -> Fit | Unfitted:
        fit = self._trended.fit(family, terms._replace(trend=False))
        if isinstance(fit, Unfitted):
            return fit
        held = fit.effects.terms._replace(trend=True)
        effects = fit.effects._replace(terms=held, price_year=self.price_year, trend=self._given.trend)
        return replace(fit, loglik=fit.loglik + _jacobian(self.strata, self._given), effects=effects)


class _Apart:
    """Every parameter apart in each class."""

    def __init__(self, regressions: Regressions, terms: Terms) -> None:
        self.terms, self.strata = terms, regressions.strata
        levels, codes = self.strata.factors[terms.by]
        classes = (self.strata.among(codes == code).records for code in range(len(levels)))
        self._fitters = dict(zip(levels, (Fitter(each, regressions.fitter.start) for each in classes), strict=True))

    def fit(self, family: Family) -> Fit | Unfitted:
        parts = {}
        # The thinnest class is the likeliest to fail.
        for level, fitter in sorted(self._fitters.items(), key=lambda each: each[1].records.n):
            n, name = fitter.records.n, _class_name(self.terms.by, level)
            if isinstance(fitter.records, Claims) and n < LEAST_IN_CLASS:
                return Unfitted(family, f"it needs {LEAST_IN_CLASS} claims in each class, and {name} has {n:.0f}")
            fit = fitter.fit(family)
            if isinstance(fit, Unfitted):
                return Unfitted(family, f"in {name}, {fit.reason}")
            parts[level] = fit
        fits = tuple(map(parts.__getitem__, self._fitters))
        edges = (
            f"in {_class_name(self.terms.by, name)}, {fit.boundary}" for name, fit in parts.items() if fit.boundary
        )
        loglik, stretch = math.fsum(fit.loglik for fit in fits), np.concatenate([fit.stretch for fit in fits])
        base = self.strata.base(self.terms.by)
        whole = replace(fits[base], loglik=loglik, stretch=stretch, effects=Effects(self.terms), parts=fits)
        return replace(whole, nearby=in_step(whole)[base].nearby, boundary="; ".join(edges))


class _Scaled(Fitter):
    """A trend and relativities. A family is first fitted to the records with a good guess at those taken out."""

    def __init__(self, regressions: Regressions, terms: Terms) -> None:
        super().__init__(regressions.strata.records, regressions.fitter.start)
        self.terms, self._regressions, self._plain = terms, regressions, regressions.fitter
        self._strata = regressions.strata.merged(terms)
        self._design = Design(self._strata, terms, regressions.price_year)
        self._all = by_stratum(self._strata)
        self._fewer = self._all.thinned(max(_BINS // len(self._strata), _LEAST_BINS))
        self._lent: Fitter | None = None

    def fit(self, family: Family) -> Fit | Unfitted:
        k = family.k + self._strata.coefficients(self.terms)
        if reason := family.shortfall(self.records) or self.records.shortfall(k) or self._unbounded():
            return Unfitted(family, reason)
        fit = self._remembered(family) if family.has_scale else self._borrowing(family)
        if isinstance(fit, Unfitted):
            return fit
        void = [
            f"{_class_name(name, self._strata.factors[name].levels[code])} has no claims, and its rate runs to 0"
            for name, is_void in self._design.void.items()
            for code in np.flatnonzero(is_void).tolist()
        ]
        return replace(fit, boundary="; ".join(filter(None, (fit.boundary, *void))))

    def _unbounded(self) -> str:
        """A class whose claims are all censored could have any scale."""
        records, strata = cast("Claims | Counts", self.records), self._strata
        exact = strata.sums(~(records.censored if isinstance(records, Claims) else records.is_open))
        for name in self.terms.factors:
            for code in np.flatnonzero(strata.level_sums(name, exact) == 0).tolist():
                return f"every record of {_class_name(name, strata.factors[name].levels[code])} is censored"
        return ""

    def _best(self, family: Family) -> Fit | Unfitted:
        """A limiting curve with no scale gains nothing from the terms."""
        return super()._best(family) if family.has_scale else self._plain.fit(family)

    def _interior(self, family: Family) -> tuple[list[Fit], bool]:
        pilot, guess, fitter = self._pilot
        fits = [pilot] if pilot and pilot.family == family else self._climbed(family, guess, fitter)
        # The peak may lie off a limit that has other effects, and must reach the same family with fewer terms.
        nested = (self._regressions.fits.get((family, terms)) for terms in self.terms.less_one())
        limits = (fit for fit in self._limits(family) if fit.effects.terms == self.terms)
        rivals = [*(fit for fit in nested if isinstance(fit, Fit)), *limits]
        rival = max(rivals, key=lambda fit: fit.loglik, default=None)
        if rival and not any(fit.loglik > rival.loglik - self._tie for fit in fits):
            guess = self._design.coordinates(rival.effects)
            fits += self._climbed(family, guess, self._without(guess))
        return sorted(fits, key=lambda fit: -fit.loglik), isinstance(fitter.fit(family), Unfitted)

    @cached_property
    def _pilot(self) -> tuple[Fit | None, Array, Fitter]:
        """The fit of a family that is easy to climb, its coordinates, and a fitter of the records without them."""
        guess = np.zeros(len(self._design.reference))
        families = (POISSON,) if isinstance(self.records, Counts) else (LOGLOGISTIC, LOGNORMAL, EXPONENTIAL)
        for fit in (fit for family in families for fit in self._climbed(family, guess, self._plain)):
            if not fit.boundary:
                guess = self._design.coordinates(fit.effects)
                return fit, guess, self._without(guess)
        return None, guess, self._plain

    def _without(self, coordinates: Array) -> Fitter:
        return Fitter(self._strata.moved(self._design.shifts(coordinates)).records)

    def _climbed(self, family: Family, guess: Array, fitter: Fitter) -> list[Fit]:
        """The peak near the family's own on the records without this guess, if both are proper."""
        first, n = fitter.fit(family), self.records.n
        if isinstance(first, Unfitted) or first.curve != family:
            return []
        frame = fitter.frame
        surface = Surface(family, frame, self._design, self._fewer)
        start = np.append(first.point, guess / frame.spread)[None]
        peaks = search.refined(surface, search.climb(surface, start, max(1e-5 / n, 1e-14)))
        point, shifts = peaks.points[0], surface.shifts(peaks.points[0])
        at_centre = family.at(frame, tuple(point[: surface.size]))
        loglik = float(self._all(family, at_centre, shifts).sum()) + self._all.constant
        if not math.isfinite(loglik) or family.is_degenerate(self._all.frame(frame, shifts), at_centre):
            return []
        is_flat = np.abs(peaks.axes[0][n * peaks.curvatures[0] <= FLAT, surface.size :]).sum() > _LEAST_SLANT
        if is_flat or np.ptp(shifts[~self._design.is_void]) > _FARTHEST:
            return []
        points, stretch, boundary = around(family, peaks, 0, n)
        coordinates = surface.coordinates(points)
        reference = frame.moved(coordinates @ self._design.reference[:, None])
        nearby = tuple(np.broadcast_arrays(*family.at(reference, tuple(points.T[: surface.size, :, None]))))
        estimate, effects = tuple(column[0, 0] for column in nearby), self._design.effects(coordinates)
        if not np.isfinite(nearby).all():
            return []
        return [Fit(family, loglik, estimate, boundary, family, nearby, stretch, effects=effects)]

    def _borrowing(self, family: Family) -> Fit | Unfitted:
        """A joint, start or narrow part would fit the terms to the claims near it. Such a curve borrows them."""
        if (lender := self._regressions.lender(family, self.terms)) is None:
            return Unfitted(family, _UNDETERMINED)
        shifts = lender.effects.shifts(self._strata)
        if self._lent is None:
            highest = max(shifts[0].max(), lender.effects.shifts(self._strata, is_priced=True)[0].max())
            self._lent = Fitter(self._strata.moved(shifts[0]).records, _ROOM_BELOW * self.start * math.exp(-highest))
        fit = self._lent.fit(family)
        if isinstance(fit, Unfitted):
            return fit
        fit = replace(fit, loglik=fit.loglik + _jacobian(self._strata, lender.effects))
        return _with_doubt(fit, lender.effects, lender.stretch, self._strata)


def _with_doubt(fit: Fit, effects: Effects, stretch: Array, strata: Strata) -> Fit:
    """A fit to the records without these effects, with their axes after its own."""
    sizes = len(fit.stretch), len(stretch)
    middle = np.average(effects.shifts(strata), axis=1, weights=strata.weights)
    pivoted = effects._replace(level=middle[0] - middle)  # other effects would leave the middle where it is
    nearby = tuple(column[_rows(sizes, 0)] for column in fit.nearby)
    return replace(
        fit, nearby=nearby, stretch=np.append(fit.stretch, stretch), effects=pivoted.at_rows(_rows(sizes, 1))
    )


def pieces(fit: Fit, strata: Strata) -> list[tuple[Records, Fit]]:
    """The records with the fit's effects taken out, in as many lots as it has curves."""
    shifts = fit.effects.shifts(strata)[0]
    moved = strata.moved(shifts) if shifts.any() else strata
    if not fit.parts:
        return [(moved.records, fit)]
    codes = strata.factors[fit.effects.terms.by].codes
    return [(moved.among(codes == code).records, part) for code, part in enumerate(fit.parts)]


def _rows(sizes: Sequence[int], place: int) -> Array:
    """Where independent fits with so many axes step along them all in turn, the row of one's `nearby` at each step."""
    up = np.pad(np.arange(1, sizes[place] + 1), (sum(sizes[:place]), sum(sizes[place + 1 :])))
    return np.concatenate([[0], up, np.where(up > 0, up + sizes[place], 0)])


def in_step(fit: Fit) -> list[Fit]:
    """The fit itself, or each of its parts with a row for each of the whole's `nearby`."""
    sizes = [len(part.stretch) for part in fit.parts]
    sizes.append(len(fit.stretch) - sum(sizes))
    nearby = (tuple(column[_rows(sizes, place)] for column in part.nearby) for place, part in enumerate(fit.parts))
    return [replace(part, nearby=each) for part, each in zip(fit.parts, nearby, strict=True)] or [fit]


def _jacobian(strata: Strata, effects: Effects) -> float:
    """What a log-likelihood of the records without these effects gains as one of the amounts that are listed."""
    if not isinstance(claims := strata.records, Claims):
        return 0.0
    return -float(strata.sums(~claims.censored) @ effects.shifts(strata)[0])


def _class_name(factor: str, level: str) -> str:
    return f'{factor} "{level}"'

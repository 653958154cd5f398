"""Reading SciPy distributions with their data.

SciPy keeps neither which parameters were fixed nor whether `dist.fit` converged, so both are read off the likelihood.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy  # type: ignore[import-untyped]
from scipy import stats

from xlaic.errors import XlaicError
from xlaic.importers.data_hints import clues_of_labels
from xlaic.importers.imported import ImportedFit, Vector, is_whole
from xlaic.importers.maximum import SHORTFALL, search
from xlaic.importers.unscored import type_name

Parameters = dict[str, float]
_DEFAULTS = (("loc", 0), ("scale", 1))
_WHOLE = ("loc", "n", "N", "M", "r", "low", "high")  # SciPy's names for the whole parameters of its count families
_AT_PEAK = SHORTFALL / 10  # SciPy's optimisers end nearer to the maximum than this


class _Likelihood:
    def __init__(self, family: Any, lower: Vector, upper: Vector) -> None:
        self.family = family
        self.discrete = isinstance(family, stats.rv_discrete)
        self.size = len(lower)
        exact, left, right = lower == upper, lower == -np.inf, upper == np.inf
        self.exact, self.repeats = np.unique(lower[exact], return_counts=True)
        self.left, self.right = upper[left], lower[right]
        self.intervals = np.array([lower, upper])[:, ~(exact | left | right)]

    def __call__(self, parameters: Parameters) -> float:
        family = self.family
        total = self.repeats @ (family.logpmf if self.discrete else family.logpdf)(self.exact, **parameters)
        if self.repeats.sum() < self.size:
            below, above = family.cdf(self.intervals, **parameters), family.sf(self.intervals, **parameters)
            # Subtract in the nearer tail, where the digits are.
            total += np.log(np.where(below[0] < 0.5, below[1] - below[0], above[0] - above[1])).sum()
            total += family.logcdf(self.left, **parameters).sum() + family.logsf(self.right, **parameters).sum()
        return -math.inf if math.isnan(total) else float(total)


def read(thing: Any, *more: Any) -> ImportedFit:
    """`(distribution, data)` or a result of `stats.fit`, and then perhaps the names of the fixed parameters."""
    if type_name(thing) == "scipy.FitResult" and len(more) < 2:
        return _read(thing._dist(*thing.params), thing._data, *more)
    if isinstance(getattr(thing, "dist", None), stats.rv_continuous | stats.rv_discrete) and 0 < len(more) < 3:
        return _read(thing, *more)
    raise XlaicError(
        f"a {type_name(thing)} is not supported in this form. Give a SciPy distribution with its parameters set, and "
        "its data, as in (stats.gamma(*stats.gamma.fit(data, floc=0)), data)."
    )


def _read(frozen: Any, data: Any, fixed: Iterable[str] | None = None) -> ImportedFit:
    family = frozen.dist
    lower, upper = _bounds(data)
    loglik = _Likelihood(family, lower, upper)
    if loglik.discrete and not ((lower == upper).all() and is_whole(lower)):
        raise XlaicError(f"{family.name} is a distribution of counts, and the data are not all exact counts.")
    parameters = _parameters(frozen, loglik.discrete)
    with np.errstate(all="ignore"):
        value = loglik(parameters)
        is_stated = fixed is not None
        if fixed is None:
            fixed = [name for name in parameters if _is_fixed(name, parameters, loglik)]
        fixed = list(fixed) if isinstance(fixed, Iterable) and not isinstance(fixed, str) else [fixed]
        if unknown := [name for name in fixed if name not in parameters]:
            raise XlaicError(f"{family.name} has no parameter {unknown[0]!r}. It has {', '.join(parameters)}.")
        free = [name for name in parameters if name not in fixed]
        gain = _best_nearby(free, parameters, loglik) - value if math.isfinite(value) else 0
    if not is_stated and _AT_PEAK < gain <= SHORTFALL:
        raise _question(f"each of {', '.join(free)}", fixed)
    fit = ImportedFit(
        loglik=value,
        k=len(free),
        values=np.where(upper == np.inf, lower, upper),
        measure="mass" if loglik.discrete else "density",
        software=f"SciPy {scipy.__version__}",
        own_density=not type(family).__module__.startswith("scipy."),
        origin=clues_of_labels(data),
        lower=lower,
        upper=upper,
        start=float(frozen.support()[0]),
        remarks=f"{family.name}; estimated: {', '.join(free) or 'nothing'}",
    )
    if gain > SHORTFALL:
        return fit.short_of_maximum("fit it again, or name the fixed parameters as in (distribution, data, ['loc'])")
    return fit


def _bounds(data: Any) -> tuple[Vector, Vector]:
    if isinstance(data, stats.CensoredData):  # it has no public accessors
        exact, left, right, intervals = data._uncensored, data._left, data._right, data._interval
        lower = np.concatenate([exact, np.full(len(left), -np.inf), right, intervals[:, 0]])
        return lower, np.concatenate([exact, left, np.full(len(right), np.inf), intervals[:, 1]])
    try:
        values = np.atleast_1d(np.array(data, dtype=float).squeeze())
    except (TypeError, ValueError):
        raise XlaicError(f"its data, a {type_name(data)}, is not a list of numbers.") from None
    if values.ndim != 1 or not values.size or not np.isfinite(values).all() or np.ma.is_masked(data):
        raise XlaicError("its data must be the one column of numbers that was fitted, with none missing.")
    return values, values


def _parameters(frozen: Any, discrete: bool) -> Parameters:
    defaults = {"loc": 0} if discrete else {"loc": 0, "scale": 1}
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), *defaults]
    given = defaults | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    if any(np.ndim(value) for value in given.values()):
        raise XlaicError("its parameters are arrays, so the number estimated is unknown.")
    return {name: float(given[name]) for name in names}


def _is_fixed(name: str, parameters: Parameters, loglik: _Likelihood) -> bool:
    """True for loc = 0 or scale = 1, and False for a value that the search for the maximum is left to confirm.

    A value that a person could have typed is asked about, unless it is exactly at the peak.
    """
    value, family = parameters[name], loglik.family.name
    if not _has_few_digits(value, 8):
        return False
    is_smallest_claim = np.isclose(loglik.exact[:1], value, rtol=1e-12, atol=0).any()
    could_be_deductible = _has_few_digits(value, 5 if value.is_integer() else 3) or (loglik.repeats[:1] > 1).any()
    if is_smallest_claim and not could_be_deductible:
        return False
    if loglik.discrete and name == "loc" and value == 0:
        return True
    if (family, name) == ("nbinom", "n") and value.is_integer():  # stats.fit tries whole numbers only
        mean = loglik.family.mean(value, parameters["p"])
        others = [parameters | {"n": n, "p": n / (n + mean)} for n in (value, value + 1, max(value - 1, 1))]
        if max(others, key=loglik) is others[0]:
            return False
    step = 1e-6 * _typical_size(name, parameters)
    before, at, after = (loglik(parameters | {name: value + move}) for move in (-step, 0, step))
    if math.isfinite(before + after) and max(before, after) <= at + abs(at) * 1e-15:
        return False
    if (name, value) in _DEFAULTS:
        return True
    defaults = [other for other in parameters if (other, parameters[other]) in _DEFAULTS]
    raise _question(f"{name} = {value:.12g}", [name, *defaults])


def _has_few_digits(value: float, digits: int) -> bool:
    return math.isclose(value, float(f"{value:.{digits}g}"), rel_tol=1e-14)


def _question(subject: str, example: list[str]) -> XlaicError:
    return XlaicError(
        f"SciPy does not record whether {subject} was fixed or estimated. Add the names of all the fixed "
        f"parameters as the last item of a tuple, as in (distribution, data, {example}), or [] for none."
    )


def _typical_size(name: str, parameters: Parameters) -> float:
    return abs(parameters.get("scale" if name == "loc" else name, 1)) or 1


def _best_nearby(free: list[str], parameters: Parameters, loglik: _Likelihood) -> float:
    """The highest log-likelihood that a search from the estimates finds. Whole parameters move by one each way."""
    whole = [name for name in free if loglik.discrete and parameters[name].is_integer() and name in _WHOLE]
    real = [name for name in free if name not in whole]
    start = np.array([parameters[name] for name in real])
    standard_errors = np.array([_typical_size(name, parameters) for name in real]) / math.sqrt(loglik.size + 100)

    def best_with(held: Parameters) -> float:
        return search(lambda point: loglik(held | dict(zip(real, point, strict=True))), start, standard_errors)[1]

    neighbours = [parameters | {name: parameters[name] + move} for name in whole for move in (-1, 1)]
    return max(map(best_with, [parameters, *neighbours]))

"""The full log-likelihood of a linear or generalised linear model, given its fitted means.

Libraries report it at a moment estimate of the scale, or without the right constant, so it is computed here.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats  # type: ignore[import-untyped]

from xlaic.errors import XlaicError
from xlaic.importers.imported import ImportedFit, Vector, is_whole


class Means(NamedTuple):
    y: Vector
    mu: Vector
    frequencies: Vector
    precisions: Vector

    def carrying_weight(self) -> tuple["Means", NDArray[np.bool_]]:
        """Without the rows of zero weight, which are not records; and which rows were kept."""
        if not (np.minimum(self.frequencies, self.precisions) >= 0).all():
            raise XlaicError("it has negative or missing weights.")
        kept = self.frequencies * self.precisions > 0
        return Means(*(np.asarray(vector, dtype=float)[kept] for vector in self)), kept


def with_counts(
    fit: ImportedFit, means: Means, trials: Vector | None = None, alpha: float | None = None
) -> ImportedFit:
    """The fit scored as Poisson, as binomial if given `trials`, or as negative binomial if given `alpha`."""
    y, mu, frequencies, precisions = means
    weights = frequencies * precisions
    base = np.ones_like(y) if trials is None else trials
    # A rate weighted by its exposure, or a proportion by its trials, is a model of the counts.
    sizes = [base] if alpha is not None else [base, base * precisions, base * weights]
    size = next((s for s in sizes if is_whole(y * s) and (trials is None or is_whole(s))), None)
    if size is None:
        remarks = "the response is not a count, so this family gives it no likelihood"
        return replace(fit, measure="mass", method="quasi", frequencies=weights).noting(remarks)
    counts: Vector = np.rint(y * size)
    if trials is not None:
        trials = np.round(size)
        logs = stats.binom.logpmf(counts, trials, np.minimum(mu, 1))
    elif alpha is not None:
        logs = stats.nbinom.logpmf(counts, 1 / alpha, 1 / (1 + alpha * mu))
    else:
        logs = stats.poisson.logpmf(counts, mu * size)
    weights = weights * base / size
    if size is not base:
        fit = fit.noting("scored on the counts, which are the response times its weights")
        fit = fit.unlike_library("it scores the weighted rates, not the counts")
    loglik = float(weights @ logs)
    return replace(fit, loglik=loglik, values=counts, measure="mass", frequencies=weights, trials=trials)


def with_amounts(
    fit: ImportedFit, means: Means, power: float, deviance: float, fixed_scale: float | None = None
) -> ImportedFit:
    """The fit scored by the family with this variance power: 0 normal, 1 to 2 Tweedie, 2 gamma, 3 inverse Gaussian."""
    y, _, frequencies, precisions = means
    fit = replace(fit, frequencies=frequencies, precisions=precisions)
    if 1 < power < 2 and (y == 0).any():
        # Each zero has a probability, P(Y <= 0), and not a density.
        fit = replace(fit, lower=np.where(y == 0, -np.inf, y), upper=y)
    loglik = _loglik_by_scale(means, power, deviance)
    scale = deviance / frequencies.sum()  # the maximum for powers 0 and 3, and near it for the rest
    if not 0 < scale < math.inf:
        return replace(fit, k=fit.k + 1).noting("the fit is exact or outside the family's range, so it has no score")
    if power not in (0, 3):
        start = math.log(scale)
        found = optimize.minimize_scalar(lambda s: -loglik(math.exp(s)), bracket=(start, start - 0.1), tol=1e-6)
        scale = math.exp(found.x)
    if fixed_scale is not None and not math.isclose(fixed_scale, scale, rel_tol=1e-4):
        return replace(fit, loglik=loglik(fixed_scale)).given("scale", fixed_scale)
    remarks = f"k counts the scale, set to its maximum-likelihood value of {scale:.6g}"
    fit = fit.unlike_library("it uses a moment estimate of the scale, not the maximum")
    return replace(fit, loglik=loglik(scale), k=fit.k + 1, counts_scale=True).noting(remarks)


def _loglik_by_scale(means: Means, power: float, deviance: float) -> Callable[[float], float]:
    """The log-likelihood as a function of the scale: the saturated model's, less deviance / (2 scale)."""
    y, _, frequencies, precisions = means
    if power:
        y, frequencies, precisions = y[y > 0], frequencies[y > 0], precisions[y > 0]
        if (power >= 2 and len(y) < len(means.y)) or (means.y < 0).any():
            raise XlaicError("its response has values that the family gives no density, such as zeros.")
    ln_y = np.log(y) if power else np.zeros_like(y)
    if power == 2:  # the gamma function is slow, so take it once for each distinct weight
        sum_ln = frequencies @ ln_y
        precisions, which = np.unique(precisions, return_inverse=True)
        frequencies = np.bincount(which, frequencies).astype(float)

    def loglik(scale: float) -> float:
        shape = precisions / scale
        if power in (0, 3):
            saturated = frequencies @ (np.log(shape / math.tau) - power * ln_y) / 2
        elif power == 2:
            saturated = frequencies @ (shape * np.log(shape) - shape - special.gammaln(shape)) - sum_ln
        else:  # compound Poisson: its series is Wright's generalised Bessel function
            a, claims = (2 - power) / (power - 1), shape * y ** (2 - power) / (2 - power)
            series = special.log_wright_bessel(a, 0, claims * (claims * a) ** a)
            saturated = frequencies @ (series - ln_y - claims / (power - 1))
        return float(saturated - deviance / scale / 2)

    return loglik

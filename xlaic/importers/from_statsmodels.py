"""Reading statsmodels results.

A result shares its model with every other fit of that model, and the model shares its arrays with the caller.
So settings are read from the result, and the data is checked against the estimates.
"""

import copy
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import statsmodels  # type: ignore[import-untyped]

from xlaic.errors import XlaicError
from xlaic.importers.glm import Glm, Link
from xlaic.importers.imported import ImportedFit, Vector, is_whole
from xlaic.importers.likelihoods import Means, with_amounts
from xlaic.importers.maximum import SHORTFALL, Derivatives, Regression, search
from xlaic.importers.statsmodels_counts import highest_point
from xlaic.importers.statsmodels_data import origin_of, terms_of
from xlaic.importers.unscored import CHANGED, PENALISED, type_name

_RESCALE = "centre and scale the predictors, or allow more iterations"
_SMALL_EFFECT = 0.03  # a random effect's standard deviation, as a share of the residuals'
_VARIANCE_LIMIT_GAP = 0.5  # how far below a variance of 0 statsmodels may stop, in log-likelihood
_SHORT_OF_LIMIT = "it stopped just short of the limit"
_POWERS = {"Gaussian": 0, "Gamma": 2, "InverseGaussian": 3, "Poisson": 1}


def read(wrapper: Any, *more: Any) -> ImportedFit:
    if more:
        raise XlaicError("a statsmodels result holds its own data. Give it alone, not in a tuple.")
    result = getattr(wrapper, "_results", wrapper)
    model: Any = getattr(result, "model", None)
    if not hasattr(model, "fit") or not hasattr(result, "params"):
        raise XlaicError(f"a {type_name(wrapper)} is not a fitted model. Pass what fit() returns.")
    # By exact class: GEE and GLMGam descend from GLM, but maximise something else.
    reader = _READERS.get(type_name(model))
    if reader is None:
        known = ", ".join(name.partition(".")[2] for name in _READERS)
        raise XlaicError(f"a {type_name(model)} fit is not supported. From statsmodels, these are: {known}.")
    if type(result).__name__.startswith(("Regularized", "L1")) or getattr(result, "regularized", False):
        raise XlaicError(PENALISED)
    if model.endog is None or model.exog is None:
        raise XlaicError("it holds no data, as after remove_data(). Fit it again.")
    if model.endog.ndim != 1:
        raise XlaicError("it has more than one response.")
    fit = ImportedFit(
        loglik=None,
        k=0,
        values=np.array(model.endog, dtype=float),
        measure="density",
        software=f"statsmodels {statsmodels.__version__}",
        origin=origin_of(model),
        terms=terms_of(model),
    )
    with np.errstate(all="ignore"):
        # A constrained result is a shell around the fit of the free parameters.
        fit = reader(fit, getattr(result, "results_constrained", result))
        try:
            return fit.printed_as(result.aic, result.llf) if fit.method == "ML" else fit
        except ValueError:  # it prints no AIC once its Binomial() has been used for other rows
            return fit


def _refuse_changed_data(along_estimates: Vector, residuals: Vector) -> None:
    """Refuse residuals that lean along the fitted values, which no solver that has settled would leave."""
    length = float(np.linalg.norm(along_estimates))
    if abs(along_estimates @ residuals) > max(length, 1e-4 * length**2):
        raise XlaicError(CHANGED)


def _linear(fit: ImportedFit, result: Any) -> ImportedFit:
    model = result.model
    every_row = Means(fit.values, model.exog @ result.params, np.ones_like(fit.values), model.weights)
    means, kept = every_row.carrying_weight()
    design, residuals = model.exog[kept], means.y - means.mu
    regression = Regression([design])
    fit = replace(fit, values=means.y, k=regression.rank, origin=fit.origin.keeping(kept))
    deviance = float(means.precisions @ residuals**2)
    weights = means.precisions / (deviance / len(means.y))

    def loglik(params: Vector) -> float:
        return -float(weights @ (means.y - design @ params) ** 2) / 2

    def derivatives(params: Vector) -> Derivatives:
        return [weights * (means.y - design @ params)], [[weights]]

    if regression.can_exceed(loglik, derivatives, result.params, loglik(result.params) + SHORTFALL):
        _refuse_changed_data(means.mu * np.sqrt(weights), residuals * np.sqrt(weights))
        fit = fit.short_of_maximum(_RESCALE)
    return with_amounts(fit, means, 0, deviance)


def _generalised(fit: ImportedFit, result: Any) -> ImportedFit:
    model, family = result.model, result.model.family
    name = type_name(family).removeprefix("statsmodels.")
    if name not in (*_POWERS, "Tweedie", "Binomial", "NegativeBinomial"):
        raise XlaicError(f"the GLM family {type_name(family)} is not supported.")
    every_row = Means(fit.values, model.predict(result.params), model.freq_weights, model.var_weights)
    means, kept = every_row.carrying_weight()
    fit = replace(fit, origin=fit.origin.keeping(kept))
    glm = Glm(
        means=means,
        design=model.exog[kept],
        offset=(model.predict(result.params, which="linear") - model.exog @ result.params)[kept],
        estimates=result.params,
        link=Link(family.link, family.link.inverse, family.link.deriv),
        power=getattr(family, "var_power", _POWERS.get(name)),
        alpha=family.alpha if name == "NegativeBinomial" else None,
        trials=np.asarray(model.n_trials, dtype=float)[kept] if name == "Binomial" else None,
    )
    if glm.falls_short():
        _refuse_changed_glm(glm, result)
        fit = fit.short_of_maximum(_RESCALE)

    if name == "Binomial" and [part.rpartition("[")[2] for part in model.endog_names] == ["False]", "True]"]:
        # A formula turns a boolean response into two columns, and models the first.
        glm = replace(glm, means=means._replace(y=1 - means.y, mu=1 - means.mu))
    if getattr(family, "eql", False) and glm.has_scale:
        fit = replace(fit, values=means.y, k=glm.regression.rank, method="quasi")
        return fit.noting("statsmodels fits this Tweedie family by quasi-likelihood")
    if name == "Tweedie":
        fit = fit.given("power", family.var_power)
    if name == "NegativeBinomial":
        fit = fit.given("alpha", family.alpha)
    scale = float(result.scale)
    if not glm.has_scale and scale != 1:
        remark = f"fitted with a scale of {scale:.6g}; loglik is at scale 1"
        return replace(glm.scored(fit), method="quasi").noting(remark)
    if not glm.has_scale or _is_estimated(glm, scale * result.df_resid):
        return glm.scored(fit)
    return glm.scored(fit.unlike_library("it does not use the scale that it was given"), fixed_scale=scale)


def _is_estimated(glm: Glm, scale_times_df: float) -> bool:
    y, mu, *_ = glm.means
    pearson = float(glm.weights @ ((y - mu) ** 2 / glm.variance(mu)))
    return any(math.isclose(scale_times_df, total, rel_tol=1e-6) for total in (pearson, glm.deviance(mu)))


def _refuse_changed_glm(glm: Glm, result: Any) -> None:
    history = getattr(result, "fit_history", {}).get("deviance", ())
    has_settled = len(history) > 2 and math.isclose(history[-2], history[-1], rel_tol=1e-6)
    if has_settled and not glm.is_saturated:
        [slopes], [[curvatures]] = glm.derivatives(glm.estimates)
        _refuse_changed_data(glm.design @ glm.estimates * np.sqrt(curvatures), slopes / np.sqrt(curvatures))


def _discrete(fit: ImportedFit, result: Any) -> ImportedFit:
    if hasattr(result, "results_zero"):  # a hurdle, whose two parts are fitted apart
        parts = [result.results_zero, result.results_count]
        models = [result.model.model1, result.model.model2]
        estimates = np.split(result.params, [len(result.params) - len(result.results_count.params)])
    else:
        parts, models, estimates = [result], [result.model], [result.params]
    reports = [getattr(part, "mle_retvals", None) or {} for part in parts]
    reached = -sum(r.get("fopt", math.nan) * len(model.endog) for r, model in zip(reports, models, strict=True))
    if all(np.all(r.get("converged")) for r in reports) and abs(result.model.loglike(result.params) - reached) > 0.01:
        raise XlaicError(CHANGED)
    peaks = [highest_point(model, params) for model, params in zip(models, estimates, strict=True)]
    fit = replace(fit, k=sum(peak.k for peak in peaks), measure="mass")
    if any(peak.falls_short for peak in peaks):
        fit = fit.short_of_maximum(_RESCALE)
    if not is_whole(fit.values):
        return replace(fit, method="quasi").noting("the response is not a count, so this model gives it no likelihood")
    if any(peak.at_limit for peak in peaks):
        fit = fit.noting("alpha or the zero inflation is near 0, and loglik is the maximum that the fit approached")
        fit = fit.unlike_library(_SHORT_OF_LIMIT)
    trials = np.ones_like(fit.values) if type(result.model).__name__ in ("Logit", "Probit") else None
    return replace(fit, loglik=sum(peak.loglik for peak in peaks), values=np.round(fit.values), trials=trials)


def _mixed(fit: ImportedFit, result: Any) -> ImportedFit:
    if not hasattr(result, "freepat") or result.cov_pen is not None or result.model.fe_pen is not None:
        raise XlaicError(PENALISED)
    model = copy.copy(result.model)
    model.reml, model.cov_pen = result.reml, None
    if not np.array_equal(np.sort(np.concatenate(model.endog_li)), np.sort(fit.values)):
        raise XlaicError(CHANGED)
    is_free = np.ones(result.k_re2 + result.k_vc, bool)
    if result.freepat is not None:
        is_free = result.freepat.get_packed(use_sqrt=False, has_fe=False) != 0
    loglik = float(model.loglike(result.params_object, profile_fe=False))
    fit = replace(
        fit,
        loglik=loglik,
        k=Regression([model.exog]).rank + int(is_free.sum()) + 1,
        method="REML" if result.reml else "ML",
        design=np.array(model.exog, dtype=float) if result.reml else None,
    )
    if result.model.reml != result.reml:
        fit = fit.unlike_library("it takes the method from a later fit of the same model")
    best, at_limit = _best_variances(model, result.params_object, is_free)
    if not best > loglik + SHORTFALL:
        return fit
    if at_limit and best < loglik + _VARIANCE_LIMIT_GAP:
        fit = replace(fit, loglik=best).unlike_library(_SHORT_OF_LIMIT)
        return fit.noting("a variance is near 0, and loglik is the maximum that it approached")
    return fit.short_of_maximum('centre and scale the predictors, or try fit(method="powell")')


def _best_variances(model: Any, estimates: Any, is_free: Any) -> tuple[float, bool]:
    """The highest log-likelihood that a search over the free variances finds, and whether one of them ends near 0."""
    model.use_sqrt, model._cov_sing = True, 0
    roots = estimates.get_packed(use_sqrt=True, has_fe=False)
    rows, columns = np.tril_indices(model.k_re)
    sizes = np.sqrt(np.mean(model.exog_re**2, axis=0))[rows] if model.k_re else []
    small = _SMALL_EFFECT / np.concatenate([sizes, np.ones(model.k_vc)])
    is_variance = np.concatenate([rows == columns, np.ones(model.k_vc, bool)])

    def loglik(free_roots: Vector) -> float:
        point = roots.copy()
        point[is_free] = free_roots
        try:
            return float(model.loglike(point))
        except np.linalg.LinAlgError:
            return -math.inf

    with warnings.catch_warnings(action="ignore"):  # of singular covariances on the way
        found, best = search(loglik, roots[is_free], (0.1 * abs(roots) + small)[is_free])
    return best, bool(np.any((abs(found) < small[is_free]) & is_variance[is_free]))


_DISCRETE = (
    "Logit Probit Poisson NegativeBinomial NegativeBinomialP GeneralizedPoisson ZeroInflatedPoisson "
    "ZeroInflatedNegativeBinomialP ZeroInflatedGeneralizedPoisson TruncatedLFPoisson TruncatedLFNegativeBinomialP "
    "TruncatedLFGeneralizedPoisson HurdleCountModel"
)
_READERS = {
    "statsmodels.OLS": _linear,
    "statsmodels.WLS": _linear,
    "statsmodels.GLM": _generalised,
    "statsmodels.MixedLM": _mixed,
} | {f"statsmodels.{name}": _discrete for name in _DISCRETE.split()}

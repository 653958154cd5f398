"""Reading statsmodels results.

A result shares its model with every other fit of that model, and the model shares its arrays with the caller.
So settings are read from the result, and the data is checked against the estimates.
"""

import copy
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]
import statsmodels  # type: ignore[import-untyped]

from xlaic.errors import XlaicError
from xlaic.importers.fit import SHORTFALL, Fit, Vector, is_round, is_whole, rank, type_name, unit_columns
from xlaic.importers.likelihoods import Means, was_estimated, with_amounts, with_counts

_CHANGED = "its data was changed in place after it was fitted. Fit it again, on a copy of the data."
_PENALISED = "it is a regularised fit, whose likelihood is not maximised. Refit the chosen terms with fit()."
_POWERS = {"Gaussian": 0, "Gamma": 2, "InverseGaussian": 3}


def read_statsmodels(wrapper: Any) -> Fit:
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
        raise XlaicError(_PENALISED)
    if model.endog is None or model.exog is None:
        raise XlaicError("it holds no data, as after remove_data(). Fit it again.")
    if model.endog.ndim != 1:
        raise XlaicError("it has more than one response.")
    fit = Fit(
        loglik=None,
        k=0,
        values=np.array(model.endog, dtype=float),
        measure="density",
        software=f"statsmodels {statsmodels.__version__}",
        row_labels=_row_labels(model),
        terms=_terms(model),
    )
    # A constrained result is a shell around the fit of the free parameters.
    with np.errstate(all="ignore"):
        return reader(fit, getattr(result, "results_constrained", result))


def _row_labels(model: Any) -> Any:
    labels, dropped = model.data.row_labels, getattr(model.data, "missing_row_idx", ())
    if labels is None:
        labels = pd.RangeIndex(len(model.data.endog) + len(dropped)).delete(list(dropped))
    renumbered = not len(dropped) and labels.equals(pd.RangeIndex(len(labels)))
    return None if renumbered or len(labels) != len(model.endog) or not labels.is_unique else labels


def _terms(model: Any) -> tuple[str, ...]:
    formula = getattr(model.data, "model_spec", None) or getattr(model.data, "design_info", None)
    names = getattr(formula, "term_names", None) or getattr(formula, "terms", None)
    if names is None:  # count models append their other parameters to the names
        columns = getattr(model.data.orig_exog, "columns", None)
        names = model.exog_names[: model.exog.shape[1]] if columns is None else columns
    return tuple(name for name in map(str, names) if name not in ("Intercept", "const", "1"))


def _weighted_rows(fit: Fit, model: Any, means: Means) -> tuple[Fit, Means]:
    """The fit and its means without the rows of zero weight, which are not records and identify no coefficient."""
    if not (np.minimum(means.frequencies, means.precisions) >= 0).all():
        raise XlaicError("it has negative or missing weights.")
    kept = means.frequencies * means.precisions > 0
    means = Means(*(np.asarray(vector, dtype=float)[kept] for vector in means))
    labels = None if fit.row_labels is None else fit.row_labels[kept]
    return replace(fit, values=means.y, k=rank(model.exog[kept]), row_labels=labels), means


def _at_maximum(fit: Fit, result: Any, means: Means, design: Vector, variance: Vector | float, scale: float) -> Fit:
    """Check the estimates by one more step of IRLS. `design` is the derivative of the means by the coefficients."""
    roots = np.sqrt(means.frequencies * means.precisions / variance / scale)
    design, residuals = design * roots[:, None], (means.y - means.mu) * roots
    if not (fit.converged and np.isfinite(design).all() and np.isfinite(residuals).all()):
        return fit
    design, along_estimates = unit_columns(design), design @ result.params
    if np.sum((design @ np.linalg.lstsq(design, residuals, rcond=None)[0]) ** 2) / 2 <= SHORTFALL:
        return fit
    # Any solver gets the overall size of the coefficients right, even one that loses a badly scaled column.
    length = float(np.linalg.norm(along_estimates))
    if abs(along_estimates @ residuals) > max(length, 1e-4 * length**2):
        raise XlaicError(_CHANGED)
    return replace(fit, converged=False).noting("other coefficients fit better: centre and scale the predictors")


def _linear(fit: Fit, result: Any) -> Fit:
    model = result.model
    means = Means(fit.values, model.exog @ result.params, np.ones_like(fit.values), model.weights)
    fit, means = _weighted_rows(fit, model, means)
    deviance = float(means.precisions @ (means.y - means.mu) ** 2)
    fit = _at_maximum(fit, result, means, model.exog[model.weights > 0], 1, deviance / len(means.y))
    return with_amounts(fit, means, 0, deviance)


def _generalised(fit: Fit, result: Any) -> Fit:
    model, family = result.model, result.model.family
    name = type_name(family).removeprefix("statsmodels.")
    if name not in (*_POWERS, "Tweedie", "Poisson", "Binomial", "NegativeBinomial"):
        raise XlaicError(f"the GLM family {type_name(family)} is not supported.")
    every_row = Means(fit.values, model.predict(result.params), model.freq_weights, model.var_weights)
    fit, means = _weighted_rows(fit, model, every_row)
    kept = model.iweights > 0
    trials = np.asarray(model.n_trials, dtype=float)[kept]
    fit = replace(fit, converged=_converged(result))
    scale = float(result.scale)
    design = model.exog[kept] / family.link.deriv(means.mu)[:, None]
    fit = _at_maximum(fit, result, means, design, family.variance(means.mu) / trials, scale)

    if name == "Binomial" and [part.rpartition("[")[2] for part in model.endog_names] == ["False]", "True]"]:
        # A formula turns a boolean response into two columns, and models the first.
        means = means._replace(y=1 - means.y, mu=1 - means.mu)
        fit = replace(fit, values=means.y)
    power: Any = getattr(family, "var_power", _POWERS.get(name))
    if power in (None, 1):
        alpha = family.alpha if name == "NegativeBinomial" else None
        fit = with_counts(fit, means, trials if name == "Binomial" else None, alpha)
        if scale != 1:
            return replace(fit, method="quasi").noting(f"fitted with a scale of {scale:.6g}; loglik is at scale 1")
        return _with_shape(fit, "alpha", alpha) if alpha else fit
    if getattr(family, "eql", False) or not (1 < power <= 2 or power in (0, 3)):
        return replace(fit, method="quasi").noting("statsmodels fits this Tweedie family by quasi-likelihood")
    weights = means.frequencies * means.precisions
    deviance = float(weights @ _unit_deviances(means, power))
    pearson = float(weights @ ((means.y - means.mu) ** 2 / family.variance(means.mu)))
    estimated = any(math.isclose(scale * result.df_resid, total, rel_tol=1e-6) for total in (pearson, deviance))
    fixed = model.scaletype == scale or (is_round(scale, 8) and not estimated)
    fit = with_amounts(fit, means, power, deviance, scale if fixed else None)
    return _with_shape(fit, "power", power) if name == "Tweedie" else fit


def _unit_deviances(means: Means, power: float) -> Vector:
    y, mu = means.y, means.mu
    if power in (0, 3):
        return (y - mu) ** 2 / (y * mu**2 if power else 1)
    if power == 2:
        return 2 * (y / mu - 1 - np.log(y / mu))
    a, b = 1 - power, 2 - power
    return 2 * (y**b / (a * b) - y * mu**a / a + mu**b / b)


def _with_shape(fit: Fit, name: str, value: float) -> Fit:
    estimated = was_estimated(value)
    remark = f"{name} = {value:.6g} is taken as {'estimated, and counted in k' if estimated else 'fixed'}"
    return replace(fit, k=fit.k + estimated).noting(remark)


def _optimiser_report(result: Any) -> dict[str, Any]:
    return getattr(result, "mle_retvals", None) or {"converged": getattr(result, "converged", None)}


def _converged(result: Any) -> bool | None:
    flag = _optimiser_report(result).get("converged")
    return None if flag is None else bool(np.all(flag))


def _discrete(fit: Fit, result: Any) -> Fit:
    model = result.model
    hurdle = hasattr(result, "results_zero")
    zeros_design = model.exog if hurdle else getattr(model, "exog_infl", np.empty((0, 0)))
    loglik = float(model.loglike(result.params))
    parts = (result.results_zero, result.results_count) if hurdle else (result,)
    reached = -sum(_optimiser_report(part).get("fopt", math.nan) * len(part.model.endog) for part in parts)
    converged = _converged(result)
    if converged and abs(loglik - reached) > 0.01:
        raise XlaicError(_CHANGED)
    k = len(result.params) - sum(design.shape[1] - rank(design) for design in (model.exog, zeros_design))
    fit = replace(fit, k=k, measure="mass", converged=converged)
    if not is_whole(fit.values):
        return replace(fit, method="quasi").noting("the response is not a count, so this model gives it no likelihood")
    trials = np.ones_like(fit.values) if type(model).__name__ in ("Logit", "Probit") else None
    return replace(fit, loglik=loglik, values=np.round(fit.values), trials=trials)


def _mixed(fit: Fit, result: Any) -> Fit:
    if not hasattr(result, "freepat") or result.cov_pen is not None or result.model.fe_pen is not None:
        raise XlaicError(_PENALISED)
    model = copy.copy(result.model)
    model.reml, model.cov_pen = result.reml, None
    if not np.array_equal(np.sort(np.concatenate(model.endog_li)), np.sort(fit.values)):
        raise XlaicError(_CHANGED)
    variances = result.k_re2 + result.k_vc
    if result.freepat is not None:
        variances = np.count_nonzero(result.freepat.get_packed(use_sqrt=False, has_fe=False))
    return replace(
        fit,
        loglik=float(model.loglike(result.params_object, profile_fe=False)),
        k=rank(model.exog) + int(variances) + 1,
        method="REML" if result.reml else "ML",
        converged=bool(result.converged),
        design=np.array(model.exog, dtype=float) if result.reml else None,
    )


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

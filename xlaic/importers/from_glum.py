"""Reading glum's GLMs.

A glum model keeps none of its data, so the caller gives the arguments of its `fit` again. They are checked against
what it does keep: the number of rows, each column's weighted spread, and its test of convergence.
"""

import copy
import inspect
import warnings
from functools import partial
from typing import Any

import glum  # type: ignore[import-untyped]
import numpy as np
import pandas as pd  # type: ignore[import-untyped]
from formulaic.errors import FormulaicError  # type: ignore[import-untyped]
from narwhals.dependencies import is_into_dataframe

from xlaic.errors import XlaicError
from xlaic.importers.data_hints import clues_of_labels, term_names, with_source
from xlaic.importers.glm import Glm, Link
from xlaic.importers.imported import ImportedFit, RecordClues, Vector, all_one
from xlaic.importers.likelihoods import Means
from xlaic.importers.unscored import PENALISED, not_fitted, type_name

_HOW = 'Give it with all the arguments of its fit(), as in (model, X, y, {"sample_weight": w, "offset": o}).'
_POWERS = {"Normal": 0, "Poisson": 1, "Gamma": 2, "InverseGaussian": 3}
_CONSTRAINTS = ("lower_bounds", "upper_bounds", "A_ineq", "monotonic_constraints")
# Both allow for a fit in single precision.
_SAME_SPREAD = 1e-3
_ROUNDING = 1e-5


def read(model: Any, *arguments: Any) -> ImportedFit:
    _refuse_unscored(model)
    given = _fit_arguments(model, arguments)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        try:
            columns, y, weights, offset = _data(model, given)
        except (ValueError, TypeError, KeyError, FormulaicError) as error:
            raise XlaicError(f"glum cannot use the data given with it ({error}). {_HOW}") from None
        _refuse_other_columns(model, columns, weights)
        glm = _glm(model, columns, y, weights, offset)
        _refuse_other_response(model, glm)
        terms = term_names(name for name in model.term_names_ if not name.startswith("_col_"))  # of an array
        fit = ImportedFit(
            loglik=None,
            k=0,
            values=glm.means.y,
            measure="density",
            software=f"glum {glum.__version__}",
            origin=_origin(given, [*columns.T, weights, offset], terms).keeping(weights > 0),
            terms=terms,
        )
        if glm.falls_short() or not np.isfinite(glm.deviance(glm.means.mu)):
            fit = fit.short_of_maximum("check its y and offset, or fit it again with gradient_tol=1e-10")
        if type_name(model.family_instance) == "glum.TweedieDistribution" and glm.power not in _POWERS.values():
            fit = fit.given("power", _as_typed(model.family_instance.power))
        if glm.alpha is not None:
            fit = fit.given("theta", glm.alpha)
        fit = glm.scored(fit)
        return _with_printed_score(fit, model, columns, y, weights, offset) if fit.method == "ML" else fit


def _refuse_unscored(model: Any) -> None:
    if not hasattr(model, "coef_"):
        raise XlaicError(not_fitted(model))
    if isinstance(model, glum.GeneralizedLinearRegressorCV) or model.alpha_search or model.alpha:
        raise XlaicError(PENALISED)
    if any(getattr(model, name, None) is not None for name in _CONSTRAINTS):
        raise XlaicError(
            "its coefficients are constrained. AIC does not apply, since a coefficient that may stop at a bound is "
            "less than a whole parameter. Refit without constraints, with any fixed effect in the offset."
        )


def _fit_arguments(model: Any, arguments: tuple[Any, ...]) -> dict[str, Any]:
    """The arguments by name. A last one that is a dict holds the keywords."""
    has_keywords = bool(arguments) and isinstance(arguments[-1], dict)
    positional, keywords = (arguments[:-1], arguments[-1]) if has_keywords else (arguments, {})
    try:
        bound = inspect.signature(model.fit).bind(*positional, **keywords)
    except TypeError as error:
        raise XlaicError(f"glum keeps no data ({error}). {_HOW}") from None
    bound.apply_defaults()
    return bound.arguments


def _data(model: Any, given: dict[str, Any]) -> tuple[Vector, Vector, Vector, Vector]:
    """The design without its intercept, the response, the weights and the offset."""
    matrix, y, context = given["X"], given["y"], given["context"]
    if hasattr(model, "y_model_spec_"):
        y = model.y_model_spec_.get_model_matrix(matrix, context=context).toarray()
    if y is None:
        raise ValueError("there is no y")
    if is_into_dataframe(matrix):
        matrix = model._convert_from_df(matrix, context=context)
    columns = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float)
    fitted_shape = (model._num_obs, len(model.coef_))
    if columns.shape != fitted_shape:
        raise ValueError(f"its rows and columns number {columns.shape}, and those fitted {fitted_shape}")

    def vector(name: str, values: Any) -> Vector:
        values = np.asarray(values, dtype=float).squeeze()
        if values.shape not in ((), (len(columns),)) or not np.isfinite(values).all():
            raise ValueError(f"{name} is not one finite number for each row")
        return np.asarray(np.broadcast_to(values, len(columns)))

    weights = 1 if given["sample_weight"] is None else given["sample_weight"]
    offset = 0 if given["offset"] is None else given["offset"]
    return columns, vector("y", y), vector("sample_weight", weights), vector("offset", offset)


def _refuse_other_columns(model: Any, columns: Vector, weights: Vector) -> None:
    shares = weights / weights.sum()
    means = shares @ columns
    spreads = np.sqrt(shares @ (columns - means) ** 2)
    gaps = abs(spreads - model.col_stds_)
    if model.fit_intercept:  # without one, glum does not keep the means
        gaps += abs(means - model.col_means_)
    if not (gaps <= _SAME_SPREAD * (spreads + abs(means))).all():
        raise XlaicError(f"it was fitted with another sample_weight or another X than is given with it. {_HOW}")


def _refuse_other_response(model: Any, glm: Glm) -> None:
    """glum stops when the slopes of the standardised coefficients, for each unit of weight, add up to very little."""
    if model.n_iter_ >= model.max_iter or model.step_size_tol or not model._solver.startswith("irls"):
        return  # it may have stopped for another reason
    [slopes], _ = glm.derivatives(glm.estimates)
    slopes = slopes * glm.rough_scale / glm.weights.sum()
    columns = glm.design[:, 1:] if model.fit_intercept else glm.design
    by_column = (slopes @ columns - slopes.sum() * model.col_means_) / model.col_stds_
    total = abs(by_column[model.col_stds_ > 0]).sum()
    if model.fit_intercept:
        total += abs(slopes.sum())
    rounding = _ROUNDING * len(glm.estimates) * abs(slopes).sum()
    if not total < 2 * model._gradient_tol + rounding:
        raise XlaicError(f"it was fitted with another offset or another y than is given with it. {_HOW}")


def _glm(model: Any, columns: Vector, y: Vector, weights: Vector, offset: Vector) -> Glm:
    family, link = model.family_instance, model.link_instance
    name = type_name(family).removeprefix("glum.").removesuffix("Distribution")
    if name not in (*_POWERS, "Tweedie", "Binomial", "NegativeBinomial"):
        raise XlaicError(f"the GLM family {type_name(family)} is not supported.")
    design, estimates = columns, np.asarray(model.coef_, dtype=float)
    if model.fit_intercept:
        design, estimates = np.column_stack([np.ones_like(y), design]), np.append(model.intercept_, estimates)
    # glum fits its weights as precisions, though its own AIC then takes them as frequencies.
    means, kept = Means(y, _mean(link, design @ estimates + offset), np.ones_like(y), weights).carrying_weight()
    return Glm(
        means=means,
        design=design[kept],
        offset=offset[kept],
        estimates=estimates,
        link=Link(link.link, partial(_mean, link), link.derivative),
        power=_as_typed(family.power) if name == "Tweedie" else _POWERS.get(name),
        alpha=_as_typed(family.theta) if name == "NegativeBinomial" else None,
        trials=np.ones_like(means.y) if name == "Binomial" else None,
    )


def _mean(link: Any, predictor: Vector) -> Vector:
    try:
        return np.asarray(link.inverse(predictor))
    except ValueError:  # a power link refuses a negative predictor, which a search may try
        return np.full_like(predictor, np.nan)


def _as_typed(constant: Any) -> float:
    """glum keeps it in single precision, where 1.3 is 1.2999999523."""
    return float(str(constant))


def _origin(given: dict[str, Any], variables: list[Vector], terms: tuple[str, ...]) -> RecordClues:
    is_frame = isinstance(given["X"], pd.DataFrame)
    clues = clues_of_labels(given["X"] if is_frame else given["y"])
    clues = clues._replace(response_name=getattr(given["y"], "name", None), predictors=dict(enumerate(variables)))
    return with_source(clues, given["X"], terms) if is_frame else clues


def _with_printed_score(
    fit: ImportedFit, model: Any, columns: Vector, y: Vector, weights: Vector, offset: Vector
) -> ImportedFit:
    if offset.any():
        fit = fit.unlike_library("it leaves the offset out of the fitted means")
    if fit.precisions is not None and not all_one(fit.precisions):
        fit = fit.unlike_library("it takes each weight as a number of records")
    fresh = copy.copy(model)
    vars(fresh).pop("_info_criteria", None)  # glum keeps the first AIC that it is asked for, even through a new fit
    loglik = model.family_instance.log_likelihood(y, model.predict(columns), weights)
    return fit.printed_as(fresh.aic(columns, y, weights), loglik)

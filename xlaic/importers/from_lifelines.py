"""Reading lifelines' parametric fitters and its Cox model.

A fitter keeps its durations, weights and entries. A regression does not keep its covariates, so the caller gives the
DataFrame again. Either way, the data must give the log-likelihood that the fit reported.
"""

import copy
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import lifelines  # type: ignore[import-untyped]
import numpy as np
import pandas as pd  # type: ignore[import-untyped]
from formulaic.errors import FormulaicError  # type: ignore[import-untyped]
from lifelines import fitters, utils

from xlaic.errors import XlaicError
from xlaic.importers.data_hints import clues_of_labels, term_names, with_source
from xlaic.importers.imported import ImportedFit, RecordClues, Vector, cumulative_ranks
from xlaic.importers.maximum import SHORTFALL, Regression
from xlaic.importers.rows import check
from xlaic.importers.unscored import CHANGED, NO_LIKELIHOOD, PENALISED, not_fitted, type_name

_HOW = "Give it with the DataFrame that it was fitted to, as in (fitter, frame)."
_OTHER_FRAME = f"it was fitted to other data than is given with it. {_HOW}"
_ADVICE = "fit it again from another initial_point, or with a smaller tolerance in fit_options"
_WITHOUT_PARAMETERS = (
    fitters.NonParametricUnivariateFitter,
    lifelines.NelsonAalenFitter,
    lifelines.AalenAdditiveFitter,
)
_SAME_LOGLIK = 1e-3
_EARLIEST, _LATEST = 1e-20, 1e25  # what lifelines puts for bounds of 0 and infinity

Curve = Callable[[Vector], Vector]


class _Records(NamedTuple):
    """Each amount lies between its bounds, and was recorded only because it reached its entry."""

    lower: Vector
    upper: Vector
    weights: Vector
    entries: Vector

    @property
    def values(self) -> Vector:
        return np.where(self.upper == np.inf, self.lower, self.upper)

    def logliks(self, cumulative_hazard: Curve, log_hazard: Curve) -> Vector:
        """Each record's weighted log-likelihood. A regression's curves take one time for every record."""
        stand_in = self.values.clip(_EARLIEST)

        def hazard_until(times: Vector) -> Vector:
            is_inside = (times > 0) & (times < np.inf)
            at_ends = np.where(times > 0, np.inf, 0)
            if not is_inside.any():
                return at_ends
            return np.where(is_inside, cumulative_hazard(np.where(is_inside, times, stand_in)), at_ends)

        is_exact = self.lower == self.upper
        until_lower, until_upper = hazard_until(self.lower), hazard_until(np.where(is_exact, np.inf, self.upper))
        after_lower = np.where(is_exact, log_hazard(stand_in), np.log(-np.expm1(until_lower - until_upper)))
        return np.where(self.weights > 0, self.weights * (hazard_until(self.entries) - until_lower + after_lower), 0)


def read(fitter: Any, *more: Any) -> ImportedFit:
    if isinstance(fitter, lifelines.CoxPHFitter):  # a shell around one of three models
        fitter = vars(fitter).get("_model", fitter)
    if isinstance(fitter, _WITHOUT_PARAMETERS):
        raise XlaicError(NO_LIKELIHOOD)
    if isinstance(fitter, lifelines.CoxTimeVaryingFitter) or not isinstance(fitter, fitters.BaseFitter):
        raise XlaicError(f"a {type_name(fitter)} is not supported. Give a parametric fitter or a CoxPHFitter.")
    if "log_likelihood_" not in vars(fitter):
        raise XlaicError(not_fitted(fitter))
    if np.any(getattr(fitter, "penalizer", 0)):
        raise XlaicError(PENALISED)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        if isinstance(fitter, fitters.ParametricUnivariateFitter):
            if more:
                raise XlaicError("a univariate fitter holds its own data. Give it alone, not in a tuple.")
            return _univariate(fitter)
        if len(more) != 1 or not isinstance(more[0], pd.DataFrame):
            raise XlaicError(f"a lifelines regression does not keep its covariates. {_HOW}")
        reader = _regression if isinstance(fitter, fitters.ParametricRegressionFitter) else _cox
        try:
            return reader(fitter, more[0])
        except (KeyError, TypeError, ValueError, FormulaicError):  # a column is missing, or holds something else
            raise XlaicError(_OTHER_FRAME) from None


def _records(fitter: Any, weights: Any, entries: Any) -> _Records:
    is_exact = np.asarray(fitter.event_observed, dtype=bool)
    if utils.CensoringType.is_interval_censoring(fitter):
        lower, upper = np.where(fitter.lower_bound > 0, fitter.lower_bound, -np.inf), fitter.upper_bound
    elif utils.CensoringType.is_left_censoring(fitter):
        lower, upper = np.where(is_exact, fitter.durations, -np.inf), fitter.durations
    else:
        lower, upper = fitter.durations, np.where(is_exact, fitter.durations, np.inf)
    vectors = np.broadcast_arrays(lower, upper, weights, entries)
    return _Records(*(np.array(vector, dtype=float) for vector in vectors))


def _own_arguments(fitter: Any, records: _Records) -> tuple[str, tuple[Vector, Vector], Any]:
    """The kind of censoring, the times and the events, as lifelines' own log-likelihoods take them."""
    kind = utils.CensoringType.str_censoring_type(fitter)
    times = (records.lower.clip(_EARLIEST), records.upper.clip(max=_LATEST))
    return kind, times, records.lower == records.upper


def _univariate(fitter: Any) -> ImportedFit:
    records, estimates = _records(fitter, fitter.weights, fitter.entry), fitter._fitted_parameters_
    kind, times, events = _own_arguments(fitter, records)
    mean_loss = getattr(fitter, f"_negative_log_likelihood_{kind}_censoring")
    reached = -mean_loss(estimates, times, events, records.entries, records.weights)
    if not _is_reported(fitter, reached * records.weights.sum()):
        raise XlaicError(CHANGED)
    least = np.array([-np.inf if bound is None else bound for bound, _ in fitter._bounds])
    most = np.array([np.inf if bound is None else bound for _, bound in fitter._bounds])
    is_logged = least > 0  # a scale may lie many powers of ten from its maximum

    def logliks(point: Vector) -> Vector:
        params = np.where(is_logged, np.exp(point), point).clip(np.where(is_logged, 0, least), most)
        return records.logliks(partial(fitter._cumulative_hazard, params), partial(fitter._log_hazard, params))

    designs = [np.ones((len(events), 1))] * len(estimates)
    start = np.where(is_logged, np.log(estimates), estimates)
    return _parametric(fitter, _described(fitter, records), designs, logliks, start)


def _regression(fitter: Any, frame: Any) -> ImportedFit:
    records = _records(fitter, fitter.weights, fitter.entry)
    if fitter.strata is not None:  # as the fit did
        frame = frame.set_index(fitter.strata).sort_index()
    designs = fitter.regressors.transform_df(frame)
    if len(designs) != len(records.lower):
        raise XlaicError(_OTHER_FRAME)
    covariates, blocks = utils.DataframeSlicer(designs), list(fitter.regressors.keys())
    ends = np.cumsum([len(fitter.params_[name]) for name in blocks])

    def by_block(point: Vector) -> dict[str, Vector]:
        return dict(zip(blocks, np.split(point, ends[:-1]), strict=True))

    def logliks(point: Vector) -> Vector:
        params = by_block(point)
        return records.logliks(
            lambda times: fitter._cumulative_hazard(params, times, covariates),
            lambda times: fitter._log_hazard(params, times, covariates),
        )

    start = fitter.params_.to_numpy()
    kind, times, events = _own_arguments(fitter, records)
    mean_loglik = getattr(fitter, f"_log_likelihood_{kind}_censoring")
    reached = mean_loglik(by_block(start), times, events, records.weights, records.entries, covariates)
    if not _is_reported(fitter, reached * records.weights.sum()):
        raise XlaicError(_OTHER_FRAME)
    fit = _with_covariates(_described(fitter, records), fitter, frame, designs)
    return _parametric(fitter, fit, [covariates[name] for name in blocks], logliks, start)


def _is_reported(fitter: Any, loglik: float) -> bool:
    return math.isclose(loglik, fitter.log_likelihood_, abs_tol=_SAME_LOGLIK)


def _described(fitter: Any, records: _Records) -> ImportedFit:
    """The fit with its records, of which a row of zero weight is not one."""
    if (records.weights < 0).any():
        raise XlaicError("it has negative weights.")
    kept = _Records(*(vector[records.weights > 0] for vector in records))
    if (kept.values < kept.entries).any():
        raise XlaicError("an amount is less than its entry. Give both from the ground up, not net of the deductible.")
    if (kept.lower.clip(0) < kept.entries).any():
        raise XlaicError(
            "a censored record reaches below its entry, and lifelines counts that part of its probability too. "
            "Use fit_interval_censoring, with no lower bound below its entry."
        )
    curve = getattr(fitter, "_base_fitter", fitter)
    return ImportedFit(
        loglik=None,
        k=0,
        values=kept.values,
        measure="density",
        software=f"lifelines {lifelines.__version__}",
        own_density=not type_name(curve).startswith("lifelines."),
        frequencies=kept.weights,
        lower=kept.lower,
        upper=kept.upper,
        entries=kept.entries,
        start=0,
    )


def _with_covariates(fit: ImportedFit, fitter: Any, frame: Any, designs: Any) -> ImportedFit:
    specs = fitter.regressors.mappings.values()  # each is a formula or a list of columns
    terms = term_names(name for spec in specs for name in getattr(spec, "terms", spec))
    clues = RecordClues() if fitter.strata is not None else clues_of_labels(frame)
    predictors: dict[str | int, Vector] = dict(enumerate(designs.to_numpy(dtype=float).T))
    clues = clues._replace(response_name=getattr(fitter, "duration_col", None), predictors=predictors)
    return replace(fit, terms=terms, origin=with_source(clues, frame, terms))


def _parametric(
    fitter: Any,
    fit: ImportedFit,
    designs: Sequence[Vector],
    logliks: Callable[[Vector], Vector],
    start: Vector,
) -> ImportedFit:
    regression, loglik = Regression(designs), float(logliks(start).sum())
    fit = replace(fit, loglik=loglik, k=regression.rank)
    derivatives = partial(regression.differences, logliks)
    if regression.can_exceed(lambda point: float(logliks(point).sum()), derivatives, start, loglik + SHORTFALL):
        fit = fit.short_of_maximum(_ADVICE)
    fit = fit.unlike_library("it puts a floor under the probability of a record")
    return fit.printed_as(fitter.AIC_, fitter.log_likelihood_)


def _cox(fitter: Any, frame: Any) -> ImportedFit:
    model = copy.copy(fitter)  # the methods below write to it
    model.formula = fitter.formula or list(fitter.params_.index)  # or else it would take every column of the frame
    design, times, events, weights, entries, order, _ = model._preprocess_dataframe(frame.reset_index(drop=True))
    if not np.array_equal(times, fitter.durations) or not _is_reported(fitter, fitter.score(frame) * len(frame)):
        raise XlaicError(_OTHER_FRAME)
    records = _records(fitter, weights, 0 if entries is None else entries)
    standardised, start = (design - design.mean()) / design.std(), np.array(fitter.params_ * design.std(), dtype=float)
    _, best, _ = model._newton_raphson_for_efron_model(standardised, times, events, weights, entries, start, False)

    fit = _with_covariates(_described(fitter, records), fitter, frame.iloc[order], design)
    fit = replace(fit, loglik=float(fitter.log_likelihood_), k=len(start), likelihood="partial", entries=None)
    strata = np.zeros(len(design), int) if fitter.strata is None else design.index.factorize()[0]
    fit = replace(fit, risk_sets=_risk_sets(fit, records, strata))
    if best > fitter.log_likelihood_ + SHORTFALL:
        fit = fit.short_of_maximum(_ADVICE)
    return fit.printed_as(fitter.AIC_partial_, fitter.log_likelihood_)


def _risk_sets(fit: ImportedFit, records: _Records, strata: Any) -> str:
    """What decides the records that each event is set against, in the words of xlaic.R."""
    is_event = records.lower == records.upper
    events = pd.DataFrame({"time": records.lower, "stratum": strata})[is_event]
    parts = ["no ties"]
    if events.duplicated().any():
        parts = ["efron ties"]
    elif (records.weights[is_event] > 1).any():  # a weighted event is taken as Breslow's method takes repeated ones
        parts = ["breslow ties"]
    if strata.any():
        ranks = cumulative_ranks(fit.values, records.weights)
        mean_ranks = np.bincount(strata, records.weights * ranks) / np.bincount(strata, records.weights)
        parts.append(f"{len(mean_ranks)} strata, {check(fit, mean_ranks[strata], records.weights)}")
    order = np.argsort(records.lower)
    events_so_far = np.append(0, (records.weights * is_event)[order].cumsum())
    events_missed = events_so_far[records.lower[order].searchsorted(records.entries, side="right")]
    if events_missed.any():
        parts.append(f"late entry, {check(fit, events_missed, records.weights)}")
    return "; ".join(parts)

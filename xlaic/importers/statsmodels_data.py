"""The row labels and variables that a statsmodels model keeps of its data."""

from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

from xlaic.importers.data_hints import term_names, with_source
from xlaic.importers.imported import RecordClues, Vector


def terms_of(model: Any) -> tuple[str, ...]:
    formula = getattr(model.data, "model_spec", None) or getattr(model.data, "design_info", None)
    names = getattr(formula, "term_names", None) or getattr(formula, "terms", None)
    if names is None:  # count models append their other parameters to the names
        columns = getattr(model.data.orig_exog, "columns", None)
        names = model.exog_names[: model.exog.shape[1]] if columns is None else columns
    return term_names(names)


def origin_of(model: Any) -> RecordClues:
    labels, dropped = model.data.row_labels, getattr(model.data, "missing_row_idx", ())
    if labels is None:
        labels = pd.RangeIndex(len(model.data.endog) + len(dropped)).delete(list(dropped))
    source = _source(model, labels, dropped)
    renumbered = not len(dropped) and labels.equals(pd.RangeIndex(len(labels)))
    origin = RecordClues(labels=labels, is_labelled=not renumbered, response_name=model.data.ynames, source=source)
    if hasattr(model, "truncation"):  # such a model leaves out the rows at or below it
        origin = origin.keeping(model.data.endog > model.truncation)
    if not labels.is_unique or len(origin.labels) != len(model.endog):
        origin = origin._replace(labels=None, is_labelled=False)
    origin = origin._replace(predictors=_predictors(model, named=source is None))
    return origin if source is None else with_source(origin, origin.source, terms_of(model))


def _predictors(model: Any, *, named: bool) -> dict[str | int, Vector]:
    """The design's columns and the exposure. Those whose name says nothing of their contents are numbered."""
    names = getattr(model.data.orig_exog, "columns", ()) if named else ()
    extras: list[Any] = [getattr(model, name, None) for name in ("exposure", "offset", "var_weights")]
    columns = [*model.exog.T, *np.transpose(getattr(model, "exog_infl", [])), *extras]
    keys = {place: name for place, name in enumerate(names) if isinstance(name, str)}
    return {
        keys.get(place, place): np.asarray(column, dtype=float)
        for place, column in enumerate(columns)
        if np.shape(column) == model.endog.shape
    }


def _source(model: Any, labels: Any, dropped: Any) -> Any:
    """The fitted rows of a formula's DataFrame. None if the caller has since reordered it or changed a predictor."""
    frame = getattr(model.data, "frame", None)
    if not isinstance(frame, pd.DataFrame) or not frame.columns.is_unique or len(frame) != len(labels) + len(dropped):
        return None
    if len(dropped):
        frame = frame.iloc[np.delete(np.arange(len(frame)), dropped)]
    fitted = [pd.DataFrame(part) for part in (model.data.orig_endog, model.data.orig_exog)]
    unchanged = [np.array_equal(part[name], frame[name]) for part in fitted for name in part if name in frame]
    return frame if frame.index.equals(labels) and unchanged and all(unchanged) else None

"""`from_fits`, which hands each fit to its library's reader and adds what the caller declares."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from xlaic.engine.rules import load_rules
from xlaic.errors import XlaicError
from xlaic.importers.fit_table import FitTable
from xlaic.table.cells import Cell, to_cell, to_text

if TYPE_CHECKING:
    from xlaic.importers.fit import ImportedFit


def from_fits(fits: Mapping[Any, Any], **declared: Any) -> FitTable:
    """A candidate table whose basis is read from the fits, for `xlaic.compare`, a DataFrame or a file.

    `fits` maps each label to a statsmodels result, a result of `scipy.stats.fit`, or a tuple
    `(distribution, data)` or `(distribution, data, fixed)`: a SciPy distribution with its parameters set, an array or
    `CensoredData`, and the names of the parameters that were not estimated.

    What a fit cannot tell may be declared, as one value for all models or as a dict by label: `data`, `response`,
    `observation`, `unit`, `truncation`, `chat`, `use`, `reason` and `waive`. Declaring `k`, `converged` or
    `case_weights` replaces what was read. `k` is asked for when a fit was handed a constant, such as a GLM's alpha,
    and the weights depend on whether that was estimated.
    """
    if not isinstance(fits, Mapping) or not fits:
        raise XlaicError('from_fits takes a dict of labels and fits, as in {"Gamma": fit1, "Lognormal": fit2}.')
    declarable = load_rules().vocabulary.having("declarable")
    if unknown := [name for name in declared if name not in declarable]:
        raise TypeError(f"from_fits has no argument {unknown[0]!r}. These can be declared: {', '.join(declarable)}.")
    columns = {name: _by_label(name, value, fits) for name, value in declared.items() if value is not None}
    read = [(to_text(to_cell(label)), _read(label, fit)) for label, fit in fits.items()]

    from xlaic.importers.constants import settle_constants
    from xlaic.importers.rows import table_rows

    rows = table_rows(read)
    for label, row in zip(fits, rows, strict=True):
        for name, cells in columns.items():
            if name == "data" and name in row and label in cells:  # a shared name must not hide different rows
                row[name] = f"{to_text(cells[label])}, {row[name]}"
            else:
                row[name] = cells.get(label, row.get(name))
    stated_k = columns.get("k", {})
    unsettled = {label: fit for label, (_, fit) in zip(fits, read, strict=True) if stated_k.get(label) is None}
    settle_constants(dict(zip(fits, rows, strict=True)), unsettled)
    return FitTable(rows)


def _by_label(name: str, value: Any, fits: Mapping[Any, Any]) -> dict[Any, Cell]:
    values = dict(value.items()) if hasattr(value, "items") else dict.fromkeys(fits, value)
    for label, one in values.items():
        if label not in fits:
            raise XlaicError(f"{name} is given for {label!r}, which is not the label of a fit.")
        if not isinstance(one, str) and hasattr(one, "__len__"):
            raise XlaicError(f"{name} must be one text or number for all models, or a dict of them by label.")
    return {label: to_cell(one) for label, one in values.items()}


def _read(label: object, thing: Any) -> "ImportedFit":
    fit, *more = thing if type(thing) is tuple and 0 < len(thing) <= 3 else (thing,)
    libraries = {parent.__module__.partition(".")[0] for parent in type(fit).__mro__}
    try:
        if "statsmodels" in libraries and not more:
            from xlaic.importers.from_statsmodels import read_statsmodels

            return read_statsmodels(fit)
        if "scipy" in libraries:
            from xlaic.importers.from_scipy import read_scipy

            return read_scipy(fit, *more)
        kind = type(thing)
        raise XlaicError(
            f"a {kind.__module__.partition('.')[0]}.{kind.__name__} is not supported. Give a statsmodels result, "
            "a result of scipy.stats.fit, or a tuple such as (stats.gamma(*parameters), data)."
        )
    except XlaicError as error:
        raise XlaicError(f'Model "{label}": {error}') from None

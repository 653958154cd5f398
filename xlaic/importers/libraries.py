"""`from_fits`, which hands each fit to its library's reader and adds what the caller declares.

The reader of a library is the function `read(fit, *more)` in the module `from_<library>.py` of this folder.
"""

import importlib
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from xlaic.engine.rules import load_rules
from xlaic.errors import XlaicError
from xlaic.importers.fit_table import FitTable, Row
from xlaic.importers.unscored import why_unread
from xlaic.reading.cells import Cell, to_cell, to_text

if TYPE_CHECKING:
    from xlaic.importers.imported import ImportedFit

# The libraries that have a reader, each with the oldest release that the tests run.
OLDEST = {"glum": "3.4", "lifelines": "0.30", "scipy": "1.15", "statsmodels": "0.14"}


def from_fits(fits: Mapping[Any, Any], **declared: Any) -> FitTable:
    """A candidate table whose basis is read from the fits, for `xlaic.compare`, a DataFrame or a file.

    `fits` maps each label to one of these:

    - A statsmodels result, a result of `scipy.stats.fit`, or a univariate lifelines fitter.
    - `(distribution, data)` or `(distribution, data, fixed)`: a SciPy distribution with its parameters set, an array
      or `CensoredData`, and the names of the parameters that were not estimated.
    - `(fitter, frame)`: a lifelines regression, and the DataFrame that it was fitted to.
    - `(model, X, y)` or `(model, X, y, {"sample_weight": w, "offset": o})`: a glum GLM, and the arguments of its `fit`.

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
    _refuse_reused_fitters(fits)
    read = [(to_text(to_cell(label)), _read(label, fit)) for label, fit in fits.items()]

    from xlaic.importers.constants import settle_constants
    from xlaic.importers.rows import table_rows

    rows = table_rows(read)
    for label, row in zip(fits, rows, strict=True):
        for name, cells in columns.items():
            row.setdefault(name, None)
            if label in cells:
                _declare(row, name, cells[label])
    stated_k = columns.get("k", {})
    unsettled = {label: fit for label, (_, fit) in zip(fits, read, strict=True) if stated_k.get(label) is None}
    settle_constants(dict(zip(fits, rows, strict=True)), unsettled)
    return FitTable(rows)


def _declare(row: Row, name: str, cell: Cell) -> None:
    if name == "truncation" and row[name] is not None:  # what was read outranks what is declared
        return
    if name == "data" and row[name] is not None:  # a shared name must not hide different rows
        cell = f"{to_text(cell)}, {row[name]}"
    if name == "k" and cell != row[name] and row.get("printed_score") is not None:
        row["printed_reason"] = "; ".join(filter(None, [to_text(row["printed_reason"]), "k was declared here"]))
    row[name] = cell


def _by_label(name: str, value: Any, fits: Mapping[Any, Any]) -> dict[Any, Cell]:
    values = dict(value.items()) if hasattr(value, "items") else dict.fromkeys(fits, value)
    for label, one in values.items():
        if label not in fits:
            raise XlaicError(f"{name} is given for {label!r}, which is not the label of a fit.")
        if not isinstance(one, str) and hasattr(one, "__len__"):
            raise XlaicError(f"{name} must be one text or number for all models, or a dict of them by label.")
    return {label: to_cell(one) for label, one in values.items()}


def _parts(thing: Any) -> tuple[Any, ...]:
    return thing if type(thing) is tuple and thing else (thing,)


def _refuse_reused_fitters(fits: Mapping[Any, Any]) -> None:
    """In glum and lifelines, `fit` overwrites the object and returns it."""
    first_labels: dict[int, Any] = {}
    for label, thing in fits.items():
        fitter = _parts(thing)[0]
        first = first_labels.setdefault(id(fitter), label)
        if first is not label and hasattr(fitter, "fit"):
            raise XlaicError(
                f'"{first}" and "{label}" are one object, which holds only its last fit. Make a new one for each model.'
            )


def _read(label: object, thing: Any) -> "ImportedFit":
    fit, *more = _parts(thing)
    ancestry = (parent.__module__.partition(".")[0] for parent in type(fit).__mro__)
    library = next((name for name in ancestry if name in OLDEST), None)
    try:
        if library is None:
            raise XlaicError(why_unread(fit, list(OLDEST)))
        _require_release(library)
        imported: ImportedFit = importlib.import_module(f"xlaic.importers.from_{library}").read(fit, *more)
    except XlaicError as error:
        raise XlaicError(f'Model "{label}": {error}') from None
    return imported


def _require_release(library: str) -> None:
    """Before its reader is imported, since an older release may lack what that imports."""
    installed, oldest = importlib.import_module(library).__version__, OLDEST[library]
    if _numbers(installed) < _numbers(oldest):
        raise XlaicError(f"xlaic reads {library} {oldest} or later, and this is {installed}. Upgrade it and fit again.")


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:2]]

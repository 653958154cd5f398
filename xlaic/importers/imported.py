"""One fitted model, in terms that no library owns."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
_SAME_LOGLIK = 0.002  # a smaller gap does not show in a score with two decimals


class RecordClues(NamedTuple):
    """What a fit knows of its records besides their response."""

    labels: Any = None  # a pandas Index without duplicates
    is_labelled: bool = False  # the labels do more than number the rows
    response_name: object = None
    predictors: Mapping[str | int, Vector] = {}  # by name, or by number if they have none
    source: Any = None  # the rows of the DataFrame that a formula was evaluated in
    source_names: Set[str] = frozenset()
    used_names: Set[str] = frozenset()  # the columns of `source` that the formula names

    def keeping(self, rows: NDArray[np.bool_]) -> "RecordClues":
        if rows.all():
            return self
        return self._replace(
            labels=None if self.labels is None else self.labels[rows],
            is_labelled=self.labels is not None,
            predictors={name: values[rows] for name, values in self.predictors.items()},
            source=None if self.source is None else self.source[rows],
        )

    def source_column(self, name: str) -> Vector:
        """The column as numbers. Anything else is numbered in alphabetical order."""
        column = self.source[name]
        if column.dtype.kind in "biuf":
            return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
        return np.asarray(column.astype(str).factorize(sort=True)[0], dtype=float)


@dataclass(frozen=True)
class ImportedFit:
    """The vectors have one entry for each row that carries weight."""

    loglik: float | None
    k: int
    values: Vector  # the response; for a censored record its bound, and for an interval the upper one
    measure: str
    software: str
    likelihood: str = "full"
    method: str = "ML"
    converged: bool = True
    constants: tuple[str, ...] = ()  # such as "alpha = 0.5": handed to the fit, perhaps as estimates, and not in k
    own_density: bool = False  # the caller wrote it, so it may be truncated
    frequencies: Vector | None = None  # multiply a record's log-likelihood
    precisions: Vector | None = None  # divide a record's variance
    trials: Vector | None = None
    lower: Vector | None = None  # with `upper`: what is known of each amount, when some are not known exactly
    upper: Vector | None = None
    entries: Vector | None = None  # each amount was recorded only because it reached its entry; 0 for none
    start: float = -math.inf  # the model gives no probability to anything less
    risk_sets: str | None = None  # of a partial likelihood
    origin: RecordClues = RecordClues()  # noqa: RUF009
    terms: tuple[str, ...] = ()
    design: Vector | None = None  # the fixed effects of a REML fit, which are part of its data
    remarks: str = ""
    counts_scale: bool = False  # k includes a scale that the library may not think of as a parameter
    printed_score: float | None = None  # the library's own AIC
    printed_reasons: tuple[str, ...] = ()  # how the library's conventions differ

    @cached_property
    def repeats(self) -> Vector | None:
        """How many records each row stands for. None unless the fit has whole frequency weights."""
        if self.frequencies is None or not is_whole(self.frequencies) or all_one(self.frequencies):
            return None
        return np.round(self.frequencies)

    def given(self, name: str, value: float) -> "ImportedFit":
        return replace(self, constants=(*self.constants, f"{name} = {value:.10g}"))

    def short_of_maximum(self, advice: str) -> "ImportedFit":
        return replace(self, converged=False).noting(f"other estimates fit the data better: {advice}")

    def noting(self, remark: str) -> "ImportedFit":
        return replace(self, remarks=f"{self.remarks}; {remark}" if self.remarks else remark)

    def unlike_library(self, convention: str) -> "ImportedFit":
        return replace(self, printed_reasons=(*self.printed_reasons, convention))

    def printed_as(self, score: float, loglik: float) -> "ImportedFit":
        """The fit with the library's own AIC, and with only those reasons that make a difference to it."""
        if self.loglik is None or not math.isfinite(score):
            return replace(self, printed_reasons=())
        reasons = list(self.printed_reasons) if abs(loglik - self.loglik) > _SAME_LOGLIK else []
        k = round(score / 2 + loglik)
        if self.counts_scale and k == self.k - 1:
            reasons.append("it leaves the scale out of k")
        elif k != self.k:
            reasons.append(f"it counts {k} parameters, where the records identify {self.k}")
        return replace(self, printed_score=float(score), printed_reasons=tuple(reasons))


def is_whole(values: Vector) -> bool:
    """Allows for the rounding in a rate times its exposure, in single precision too."""
    allowed = np.minimum(1e-6 + 3e-7 * abs(values), 0.1)  # or every amount in the millions would pass
    return bool((abs(values - np.round(values)) <= allowed).all())


def all_one(values: Vector) -> bool:
    return bool((abs(values - 1) < 1e-12).all())


def cumulative_ranks(values: Vector, counts: Vector) -> Vector:
    """For each value, the number of records at or below it."""
    _, which = np.unique(values, return_inverse=True)
    return np.asarray(np.bincount(which, counts).cumsum()[which], dtype=float)

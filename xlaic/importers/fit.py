"""One fitted model, in terms that no library owns."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
SHORTFALL = 0.05  # how far below its maximum a log-likelihood may stop and still count as converged


@dataclass(frozen=True)
class Fit:
    """The vectors have one entry for each row that carries weight."""

    loglik: float | None
    k: int
    values: Vector  # the response; for a censored record its bound, and for an interval the upper one
    measure: str
    software: str
    method: str = "ML"
    converged: bool | None = True
    frequencies: Vector | None = None  # multiply a record's log-likelihood
    precisions: Vector | None = None  # divide a record's variance
    trials: Vector | None = None
    lower: Vector | None = None  # with `upper`: what is known of each amount, when some are not known exactly
    upper: Vector | None = None
    row_labels: Any = None  # a pandas Index, when it tells which rows of their source the records are
    terms: tuple[str, ...] = ()
    design: Vector | None = None  # the fixed effects of a REML fit, which are part of its data
    remarks: str = ""

    def noting(self, remark: str) -> "Fit":
        return replace(self, remarks=f"{self.remarks}; {remark}" if self.remarks else remark)


def type_name(thing: object) -> str:
    return f"{type(thing).__module__.partition('.')[0]}.{type(thing).__name__}"


def is_whole(values: Vector) -> bool:
    """Allows for the rounding in a rate times its exposure."""
    return bool(np.allclose(values, np.round(values), rtol=1e-12, atol=1e-6))


def is_round(value: float, digits: int) -> bool:
    """Whether the number has so few digits that a person chose it, not an optimiser."""
    return math.isclose(value, float(f"{value:.{digits}g}"), rel_tol=1e-14)


def unit_columns(design: Vector) -> Vector:
    lengths = np.linalg.norm(design, axis=0)
    return design / np.where(lengths > 0, lengths, 1)


def rank(design: Vector) -> int:
    """The number of coefficients that the data can tell apart, whatever the units of the columns."""
    return int(np.linalg.matrix_rank(unit_columns(design))) if design.size else 0

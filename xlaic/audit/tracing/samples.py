"""Comparing records by their values, in any order, whether listed one by one or as a table of frequencies."""

from typing import NamedTuple

import numpy as np

from xlaic.audit.tracing.arithmetic import Numbers

CLOSE = 1e-4  # so that a copy pasted with five digits is the same data


class Sample(NamedTuple):
    values: Numbers
    weights: Numbers

    @property
    def size(self) -> float:
        return float(self.weights.sum())

    def paired(self, other: "Sample") -> tuple[Numbers, Numbers]:
        """The two samples' values of the same ranks. They must have the same size."""
        if np.array_equal(self.values, other.values) and np.array_equal(self.weights, other.weights):
            return self.values, other.values  # as for most pairs of models, which need no sorting then
        ranked = [each._ranked() for each in (self, other)]
        ends = np.union1d(ranked[0][1], ranked[1][1])
        middles = ends - np.diff(ends, prepend=0.0) / 2
        own, theirs = (values[np.searchsorted(tops, middles).clip(max=tops.size - 1)] for values, tops in ranked)
        return own, theirs

    def equals(self, other: "Sample") -> bool:
        if not np.isclose(self.size, other.size):
            return False
        return not self.values.size or are_close(*self.paired(other))

    def _ranked(self) -> tuple[Numbers, Numbers]:
        order = np.argsort(self.values)
        return self.values[order], np.cumsum(self.weights[order]).round(6)


def are_close(first: Numbers, second: Numbers) -> bool:
    return np.allclose(first, second, rtol=CLOSE, atol=1e-9, equal_nan=True)


def line_through(x: Numbers, y: Numbers) -> tuple[float, float] | None:
    """The slope and intercept, if y is a straight line in x."""
    if not np.isfinite(x + y).all() or np.unique(x).size < 4:
        return None
    slope = (y[-1] - y[0]) / (x[-1] - x[0])
    intercept = y[0] - slope * x[0]
    return (float(slope), float(intercept)) if np.allclose(slope * x + intercept, y, rtol=CLOSE, atol=1e-9) else None

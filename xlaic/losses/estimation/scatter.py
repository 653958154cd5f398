"""Weighted points in groups, and fewer points that give nearly the same sums."""

from typing import NamedTuple, Self

import numpy as np

from xlaic.losses.distributions.special import Array

_KEPT_AT_EACH_END = 2


def two_for_each(values: Array, weights: Array, starts: Array) -> tuple[Array, Array, Array]:
    """Two points with the first three moments of each run of values: where they lie, their weights, and their runs."""
    lengths = np.diff(starts, append=len(values))
    total = np.add.reduceat(weights, starts)
    mean = np.add.reduceat(weights * values, starts) / total
    gap = values - np.repeat(mean, lengths)
    squares = weights * gap * gap
    variance = np.add.reduceat(squares, starts) / total
    wide = (lengths > 1) & (variance > 0)
    lean = (np.add.reduceat(squares * gap, starts) / total)[wide] / (2 * variance[wide])
    reach = np.sqrt(variance[wide] + lean**2)
    upper_share = (1 - lean / reach) / 2
    # Rounding must not carry a point past its run, as below a deductible of 0.
    lower = np.maximum(mean[wide] + lean - reach, values[starts[wide]])
    return (
        np.concatenate([values[starts[~wide]], lower, mean[wide] + lean + reach]),
        np.concatenate([total[~wide], total[wide] * (1 - upper_share), total[wide] * upper_share]),
        np.concatenate([starts[~wide], starts[wide], starts[wide]]),
    )


class Scatter(NamedTuple):
    """Distinct values, in rising order within rising groups."""

    values: Array
    weights: Array
    groups: Array

    @classmethod
    def of(cls, values: Array, weights: Array, groups: Array) -> Self:
        if not len(values):
            return cls(values, weights, groups)
        order = np.argsort(values)
        narrow = groups.astype(np.min_scalar_type(groups.max()))  # which NumPy sorts much faster
        order = order[np.argsort(narrow[order], kind="stable")]
        values, groups = values[order], groups[order]
        starts = np.flatnonzero(_changes(values) | _changes(groups))
        return cls(values[starts], np.add.reduceat(weights[order], starts), groups[starts])

    def thinned(self, bins: int) -> "Scatter":
        """Each group in about so many bins, half of them of equal width and half of equal length."""
        values, weights, groups = self
        firsts = np.flatnonzero(_changes(groups))
        sizes = np.diff(firsts, append=len(values))
        if sizes.max(initial=0) <= bins:
            return self
        first, size = np.repeat(firsts, sizes), np.repeat(sizes, sizes)
        rank, span = np.arange(len(values)) - first, values[first + size - 1] - values[first]
        by_width = np.floor((values - values[first]) / np.where(span > 0, span, 1) * (bins // 2))
        is_outer = (rank <= _KEPT_AT_EACH_END) | (rank >= size - _KEPT_AT_EACH_END)
        starts = np.flatnonzero(_changes(by_width) | _changes(rank * (bins // 2) // size) | is_outer)
        values, weights, runs = two_for_each(values, weights, starts)
        return Scatter.of(values, weights, groups[runs])

    def sums(self, terms: Array, size: int) -> Array:
        """For each of so many groups, the weighted sum of a term for each point, along the last axis."""
        totals = np.zeros((*terms.shape[:-1], size))
        firsts = np.flatnonzero(_changes(self.groups))
        if len(firsts):
            totals[..., self.groups[firsts]] = np.add.reduceat(terms * self.weights, firsts, axis=-1)
        return totals


def _changes(values: Array) -> Array:
    """Marks the first of each run of equal values."""
    return np.append(True, values[1:] != values[:-1])[: len(values)]

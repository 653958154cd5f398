"""The bands of claim counts in which a workbook sets actual against expected records."""

from collections.abc import Sequence

import numpy as np

from xlaic.losses.distributions.special import Array
from xlaic.losses.records import Counts

BANDS = 8


def count_bands(counts: Counts, tops: Sequence[float]) -> tuple[Array, list[str]]:
    """The least count of each band, and its label. With no `tops`, the bands are chosen."""
    tops = [top for top in tops or _even_tops(counts) if top < counts.open_from]
    edges = np.array([0, *(top + 1 for top in tops)])
    pairs = zip(edges, tops, strict=False)
    labels = [f"{low:,.0f}" if low == top else f"{low:,.0f} to {top:,.0f}" for low, top in pairs]
    return edges, [*labels, f"{edges[-1]:,.0f}+"]


def _even_tops(counts: Counts) -> list[float]:
    """Bands with about as many records in each, as far as whole numbers allow. Small counts get a band each."""
    order = np.argsort(counts.claims)
    shares = np.cumsum(counts.count[order]) / counts.n
    tops = [-1.0]
    for band in range(1, BANDS):
        tops.append(max(tops[-1] + 1, float(counts.claims[order][np.searchsorted(shares, band / BANDS)])))
    return tops[1:]

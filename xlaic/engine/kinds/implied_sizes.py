"""What AIC and BIC alone tell of the sample, since BIC - AIC = k (ln n - 2)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from xlaic.engine.kinds.hit import Hit, Options
from xlaic.engine.kinds.intervals import Interval, around, common
from xlaic.engine.phrases import names
from xlaic.engine.scoring import Group
from xlaic.reading.numerals import show
from xlaic.statistics import AIC, CRITERIA

_BIC = CRITERIA["BIC"]
_LEAST_GAP = -10  # BIC lies below AIC only where n is under 8, and so few records bear few parameters
_MOST_SCORE_OF_FEW = 500  # nor do they give a larger score than this, even for amounts in the billions
_MOST_RATE = 20  # of ln n - 2: some billions of records
_MOST_K = 100  # that is tried; among more, some k fits any gap by chance
_LEAST_LOSS = 0.02  # as a share of the records; the scores of sound rivals often differ by less
_CHANCE = 0.1  # the most at which a fractional k may pass for a whole k on other records


class _Sample(NamedTuple):
    """A sample size, and the models whose k would be whole with it."""

    n: float
    k: int  # of the model from which it was found
    rows: list[int]


def from_aic_and_bic(group: Group, row: int) -> float:
    """The n that a model's AIC and BIC imply with its k or its loglik. NaN if they imply none."""
    if AIC not in group.stated or _BIC not in group.stated:
        return math.nan
    k = math.nan
    if "k" in group.columns:
        k = group.columns["k"].numbers[row]
    elif "loglik" in group.columns:
        k = group.stated[AIC].numbers[row] / 2 + group.columns["loglik"].numbers[row]
    gap = group.stated[_BIC].numbers[row] - group.stated[AIC].numbers[row]
    return math.exp(gap / k + 2) if 0 < gap < _MOST_RATE * k else math.nan


def sets_without_k(group: Group) -> Iterator[range]:
    """The sets that state AIC and BIC, but no k or loglik by which the identities could test them."""
    has_both = AIC in group.stated and _BIC in group.stated and not group.table.relative
    if has_both and "k" not in group.columns and "loglik" not in group.columns:
        yield from (range(start, stop) for start, stop in group.table.spans())


def _gaps(group: Group, rows: range) -> dict[int, Interval]:
    """BIC less AIC, by row."""
    aic, bic = group.stated[AIC], group.stated[_BIC]
    gaps = {row: around(bic.numbers[row] - aic.numbers[row], bic.roundings[row] + aic.roundings[row]) for row in rows}
    return {row: gap for row, gap in gaps.items() if math.isfinite(gap.middle)}


def impossible_pair(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Models whose AIC and BIC would need a negative k, or more parameters than records."""
    gaps = _gaps(group, rows)
    if not gaps or common(gaps.values()):
        return  # a constant gap gives the same weights by either
    for row, gap in gaps.items():
        n = group.number("n", row)
        aic = group.stated[AIC].numbers[row]
        least = _LEAST_GAP if abs(aic) < _MOST_SCORE_OF_FEW else 0
        if gap.high < least or (n >= 8 and gap.low > n * (math.log(n) - 2)):
            yield Hit(row, group.stated[_BIC], {"other": show(aic, 12)})


def other_n(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Models whose k is whole only with another n than the rest have, and whose AIC is in proportion to that n."""
    gaps = {} if "n" in group.columns else _gaps(group, rows)
    if len(gaps) < 2 or not all(0 < gap.low < 2 * _MOST_K for gap in gaps.values()):
        return
    samples = []
    for row in sorted(gaps, key=lambda row: gaps[row])[:2]:  # of two, one has the usual n
        for sample in _samples(gaps, row):
            if len(sample.rows) == len(gaps):
                return
            samples.append(sample)
    most = max((len(sample.rows) for sample in samples), default=0)
    for sample in samples:
        if len(sample.rows) < max(most, len(gaps) / 2):
            continue
        sizes = {row: _own_size(group, sample, row, gaps[row]) for row in gaps if row not in sample.rows}
        if all(sizes.values()):
            fields = {"others": names(group.table, sample.rows), "other": f"{sample.n:,.0f}"}
            yield from (Hit(row, group.stated[_BIC], fields | {"n": f"{n:,.0f}"}) for row, n in sizes.items())
            return


def _samples(gaps: dict[int, Interval], row: int) -> Iterator[_Sample]:
    """Each whole n with which this model has a whole k."""
    gap = gaps[row]
    for k in range(math.ceil(gap.high / _MOST_RATE), _MOST_K + 1):
        sizes = Interval(math.exp(gap.low / k + 2), math.exp(gap.high / k + 2)).whole()
        if sizes.high <= max(k, 7):
            return
        if sizes.low <= sizes.high:
            least, most = (math.log(n) - 2 for n in sizes)
            whole = [other for other, span in gaps.items() if math.ceil(span.low / most) <= span.high / least]
            yield _Sample(sizes.middle, k, whole)


def _own_size(group: Group, sample: _Sample, row: int, gap: Interval) -> float | None:
    """The n with which a model's k is whole, if its AIC for each record is then like that of the sample's models."""
    aic = group.stated[AIC].numbers
    nearest = min((aic[other] for other in sample.rows), key=lambda other: abs(other - aic[row]))
    if aic[row] * nearest <= 0:
        return None
    change = math.log(aic[row] / nearest)
    rate = math.log(sample.n) + change - 2
    k = round(gap.middle / rate) if rate > 0.1 else 0
    # One model alone fixes no n, so it is held only against a model of its own k.
    if abs(change) < _LEAST_LOSS or k < 1 or (len(sample.rows) == 1 and k != sample.k):
        return None
    tolerance = min(abs(change) / 4, _CHANCE * rate / k / 2)
    return math.exp(gap.middle / k + 2) if abs(gap.middle / k - rate) <= tolerance else None

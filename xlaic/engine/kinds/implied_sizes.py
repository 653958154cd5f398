"""What scores tell of the sample where k is not stated, since BIC - AIC = k (ln n - 2) and k is whole."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from xlaic.engine.kinds.hit import Hit, Options
from xlaic.engine.phrases import names
from xlaic.engine.scoring import Group
from xlaic.reading.equations import ANY_N, Equation, StatedScore, anchor_in, make_equation
from xlaic.reading.intervals import Interval, common
from xlaic.reading.numerals import show
from xlaic.statistics import AIC, CRITERIA

_BIC = CRITERIA["BIC"]
_LEAST_GAP = -10  # BIC lies below AIC only where n is under 8, and so few records bear few parameters
_MOST_SCORE_OF_FEW = 500  # nor do they give a larger score than this, even for amounts in the billions
_MOST_K = 100  # that is tried; among more, some k fits any gap by chance
_SIZES = Interval(8.0, 4e9)
_LEAST_LOSS = 0.02  # as a share of the records; the scores of sound rivals often differ by less
_CHANCE = 0.1  # the most at which a fractional k may pass for a whole k on other records, given the scores' sizes
_CHANCE_ALONE = 0.002  # and at which it may pass with nothing but its digits to go by
MOST_PER_RECORD = 60  # of a score, for amounts in the trillions
_FEWEST_DIVIDED = 10  # records; a smaller divisor is not told from a penalty


class _Sample(NamedTuple):
    """A sample size, and the models whose k would be whole with it."""

    n: float
    k: int  # of the model from which it was found
    rows: list[int]


def _pair(group: Group, rows: range) -> Equation | None:
    """BIC against AIC, with k and n left open."""
    if AIC not in group.stated or _BIC not in group.stated or group.table.relative:
        return None
    anchor = anchor_in(group.stated[AIC])._replace(criterion=AIC)
    return make_equation(_BIC, group.stated[_BIC], rows, anchor, None, None)


def _gap(pair: Equation, model: StatedScore) -> Interval:
    return pair.gap(model, ANY_N.high)  # with k = 0, n plays no part


def implied_n(group: Group, row: int) -> float:
    """The n that a model's AIC and BIC imply with its k or its loglik. NaN if they imply none."""
    pair = _pair(group, range(row, row + 1))
    if not pair or not pair.models:
        return math.nan
    (model,) = pair.models
    k = group.number("k", row) if "k" in group.columns else model.anchor / 2 + group.number("loglik", row)
    sizes = pair.sizes(model._replace(k=Interval(round(k), round(k))), _SIZES) if k >= 1 else None
    return sizes.middle if sizes else math.nan


def sets_without_k(group: Group) -> Iterator[range]:
    if "k" not in group.columns and not group.table.relative and group.stated:
        yield from (range(start, stop) for start, stop in group.table.spans())


def impossible_pair(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Models whose AIC and BIC would need a negative k, or more parameters than records."""
    pair = None if "loglik" in group.columns else _pair(group, rows)
    if not pair or not pair.models or common(_gap(pair, model) for model in pair.models):
        return  # a constant gap gives the same weights by either
    for model in pair.models:
        n, gap = group.number("n", model.row), _gap(pair, model)
        least = _LEAST_GAP if abs(model.anchor) < _MOST_SCORE_OF_FEW else 0
        if gap.high < least or (n >= _SIZES.low and gap.low > n * (math.log(n) - 2)):
            yield Hit(model.row, pair.column, {"other": show(model.anchor, 12)})


def per_observation(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Scores that are one small share of -2 loglik, or whose BIC and AIC lie closer than any whole k and n put them."""
    scores = group.scores[rows.start : rows.stop]
    if len(scores) < 2 or not all(0 < abs(score) < MOST_PER_RECORD for score in scores):
        return
    divisors = [-2 * group.number("loglik", row) / group.scores[row] for row in rows]
    if all(divisor >= _FEWEST_DIVIDED for divisor in divisors) and max(divisors) < 1.5 * min(divisors):
        yield Hit(rows.start, group.inputs[0], {"words": "they are a small part of -2 loglik"}, whole_set=True)
        return
    pair = _pair(group, rows)
    gaps = [_gap(pair, model) for model in pair.models] if pair else []
    if pair and gaps and 0 < min(gaps).low < 1 and not any(len(each.rows) == len(gaps) for each in _samples(pair)):
        words = "no whole k and n put BIC so close to AIC"
        yield Hit(rows.start, group.inputs[0], {"words": words}, whole_set=True)


def other_n(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Models whose k is whole only with another n than the rest have."""
    pair = _pair(group, rows) if {"n", "loglik"}.isdisjoint(group.columns) else None
    if not pair or len(pair.models) < 2 or not all(0 < _gap(pair, model).low < 2 * _MOST_K for model in pair.models):
        return
    # An AIC that looks round may be exact, and a whole n in every row would then prove it.
    exact = pair._replace(
        models=[each._replace(anchor_slack=min(each.anchor_slack, each.slack)) for each in pair.models]
    )
    for equation, own_sizes in ((pair, _sizes_by_scores), (exact, _sizes_by_digits)):
        samples = []
        for sample in _samples(equation):
            if len(sample.rows) == len(pair.models):
                return
            samples.append(sample)
        most = max((len(sample.rows) for sample in samples), default=0)
        for sample in (each for each in samples if len(each.rows) == most):
            if sizes := own_sizes(equation, sample):
                fields = {"others": names(group.table, sample.rows), "other": f"{sample.n:,.0f}"}
                yield from (Hit(row, pair.column, fields | {"n": f"{n:,.0f}"}) for row, n in sizes.items())
                return


def _whole_pairs(pair: Equation, model: StatedScore, within: Interval = _SIZES) -> Iterator[tuple[int, Interval]]:
    """Each whole k with the whole values of n, above k, that give this model's gap."""
    gap = _gap(pair, model)
    for k in range(max(math.ceil(gap.low / (math.log(within.high) - 2)), 1), _MOST_K + 1):
        fewest = max(within.low, k + 1)
        if fewest > within.high or pair.gap(model, fewest, k).high < 0:
            return
        if sizes := pair.sizes(model, Interval(fewest, within.high), k):
            yield k, sizes


def _samples(pair: Equation) -> Iterator[_Sample]:
    """Each whole n with which one of the two simplest models has a whole k. Of two, one has the usual n."""
    gaps = {model: _gap(pair, model) for model in pair.models}
    for model in sorted(gaps, key=gaps.__getitem__)[:2]:
        for k, sizes in _whole_pairs(pair, model):
            least, most = (math.log(n) - 2 for n in sizes)
            whole = [other.row for other, gap in gaps.items() if math.ceil(gap.low / most) <= gap.high / least]
            yield _Sample(sizes.middle, k, whole)


def _sizes_by_scores(pair: Equation, sample: _Sample) -> dict[int, float]:
    """By row, the n of each model outside the sample, if most are in it and all the rest have one."""
    sizes = {each.row: _size_by_score(pair, sample, each) for each in pair.models if each.row not in sample.rows}
    return sizes if len(sizes) <= len(sample.rows) and all(sizes.values()) else {}


def _size_by_score(pair: Equation, sample: _Sample, model: StatedScore) -> float:
    """The n with which a model's k is whole, if its AIC for each record is then like the sample's. Else 0."""
    scores = (other.anchor for other in pair.models if other.row in sample.rows)
    nearest = min(scores, key=lambda score: abs(score - model.anchor))
    if model.anchor * nearest <= 0:
        return 0.0
    change, gap = math.log(model.anchor / nearest), _gap(pair, model).middle
    rate = math.log(sample.n) + change - 2
    k = round(gap / rate) if rate > 0.1 else 0
    # One model alone fixes no n, so it is held only against a model of its own k.
    if abs(change) < _LEAST_LOSS or k < 1 or (len(sample.rows) == 1 and k != sample.k):
        return 0.0
    tolerance = min(abs(change) / 4, _CHANCE * rate / k / 2)
    return sample.n * math.exp(change) if abs(gap / k - rate) <= tolerance else 0.0


def _sizes_by_digits(pair: Equation, sample: _Sample) -> dict[int, float]:
    """Likewise, where each has a whole n near the sample's, and the scores have so many digits that it is no chance."""
    near = Interval(max(sample.n // 2, _SIZES.low), 2 * sample.n)
    found, chance = {}, 1.0
    for model in (each for each in pair.models if each.row not in sample.rows):
        gap, sizes = _gap(pair, model), next((sizes for _, sizes in _whole_pairs(pair, model, near)), None)
        if sizes is None:
            return {}
        found[model.row] = sizes.middle
        chance *= min(sizes.middle * (gap.high - gap.low), 1.0)
    return found if chance < _CHANCE_ALONE else {}

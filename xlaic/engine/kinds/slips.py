"""Gaps between scores that have the signature of a known slip. A large gap alone is never one."""

import math
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from xlaic.engine import rescaling
from xlaic.engine.kinds import implied_sizes
from xlaic.engine.kinds.hit import Hit, Options
from xlaic.engine.phrases import names, quoted, shown
from xlaic.engine.rescaling_advice import advice
from xlaic.engine.scoring import Group
from xlaic.reading.column import Column
from xlaic.reading.numerals import show
from xlaic.statistics import penalty

_FAR = 20  # between scores; the weight of the worse model is then below 0.0001
_NEAR_SHARE = 0.25  # of a figure's size, within which the figures of sound rivals usually lie
_PLACEHOLDERS = {0.0, *(sign * (10.0**digits - 1) for digits in range(3, 10) for sign in (1, -1))}  # 0, 999, -9999
_LEAST_BARE_SCORE = 100  # a 0 among smaller scores of no named criterion is likely a delta
_UNIT_FACTORS = (1000, 1_000_000)
_UNIT_TOLERANCE = 0.05  # of the Jacobian: for thousands, 0.35 a record, which few sound rivals differ by
_LEAST_EXACT_SHARE = 0.7  # of the records, where some are censored and the table does not say how many
_SCALE_SHARE = 0.05  # of a score; a transformed fit that lies nearer to the others has had its Jacobian added


def slip(group: Group, options: Options) -> Iterator[Hit]:
    """Finds the models whose figures have the given `signature`."""
    suspect_sets, find = SIGNATURES[options["signature"]]
    for rows in group.once(suspect_sets):
        yield from find(group, rows, options)


def _widely_spread_sets(group: Group) -> Iterator[range]:
    """The sets whose scores lie far enough apart for any of these slips. Most sets do not."""
    if group.table.relative:
        return
    for start, stop in group.table.spans():
        scores = group.scores[start:stop]
        if _lie_apart([min(scores)], [max(scores)]) and math.isfinite(sum(scores)):
            yield range(start, stop)


def _placeholder(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """A figure such as 0 or -9999 that lies far from all the real ones."""
    suspects = {row: column for row in rows if (column := placeholder_column(group, row))}
    real = [row for row in rows if row not in suspects]
    if not suspects or not real or _may_be_deltas(group, [group.scores[row] for row in real], suspects):
        return
    nearest_to = {
        score: min(real, key=lambda row: abs(group.scores[row] - score))
        for score in {group.scores[row] for row in suspects}
    }
    for row, column in suspects.items():
        score = group.scores[row]
        nearest = nearest_to[score]
        if abs(group.scores[nearest] - score) > max(_FAR, _NEAR_SHARE * abs(score)):
            yield Hit(row, column, {"others": names(group.table, [nearest]), "other": shown(column, nearest)})


def _may_be_deltas(group: Group, real: list[float], suspects: Iterable[int]) -> bool:
    """True for scores of no named criterion that spread out from 0, where real scores would cluster far from it."""
    if group.criterion or any(group.scores[row] for row in suspects):
        return False
    return 0 < min(real) < max(_LEAST_BARE_SCORE, max(real) - min(real))


def placeholder_column(group: Group, row: int) -> Column | None:
    """The column in which a model has a placeholder. A score that is just the penalty comes of a loglik of 0."""
    loglik, k = group.columns.get("loglik"), group.columns.get("k")
    if loglik and not math.isnan(loglik.numbers[row]):
        return loglik if loglik.numbers[row] / loglik.meaning.factor in _PLACEHOLDERS else None
    score = group.scores[row]
    if score in _PLACEHOLDERS:
        return group.inputs[0]
    n = group.number("n", row)
    if k and group.criterion and not n <= 0 and abs(score - penalty(group.criterion, k.numbers[row], n)) <= 0.05:
        return group.inputs[0]
    return None


def _other_sign(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Figures of the rarer sign that lie far from the rest, and would lie among them with the other sign."""
    column = group.inputs[0]
    figures = {row: column.numbers[row] / column.meaning.factor for row in rows}
    positive = [row for row in rows if figures[row] > 0]
    negative = [row for row in rows if figures[row] < 0]
    odd, rest = sorted((positive, negative), key=len)
    if not odd or min(abs(group.scores[row]) for row in rows) < _FAR:
        return
    sizes = sorted(abs(figures[row]) for row in rest)
    for row in odd:
        least, most = abs(figures[row]) * (1 - _NEAR_SHARE), abs(figures[row]) / (1 - _NEAR_SHARE)
        if bisect(sizes, least) < bisect(sizes, most):
            alike = min(rest[:100], key=lambda other: abs(figures[other] + figures[row]))
            yield Hit(row, column, {"others": names(group.table, [alike]), "other": shown(column, alike)})


def _other_unit(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Clusters of scores that lie apart by what a change of unit adds: 2 n ln 1000, for thousands."""
    if group.sense("measure", rows.start) == "mass" or (group.criterion and group.criterion.quasi):
        return  # counts have no unit
    fewest, most = _exact_records(group, rows.start)
    if not fewest > 0:
        return
    for low, high in pairwise(_clusters(group.scores, rows, apart=fewest * math.log(min(_UNIT_FACTORS)))):
        if any(re.search(options["pattern"], group.table.label(row)) for row in low + high):
            continue
        narrowest = group.scores[high[0]] - group.scores[low[-1]]
        widest = group.scores[high[-1]] - group.scores[low[0]]
        middle = group.scores[high[0]] - group.scores[low[0]]
        factor = min(_UNIT_FACTORS, key=lambda factor: abs(2 * most * math.log(factor) - middle))
        jacobian = 2 * math.log(factor)
        if narrowest <= most * jacobian * (1 + _UNIT_TOLERANCE) and widest >= fewest * jacobian * (1 - _UNIT_TOLERANCE):
            yield from _blame_unit(group, low, high, factor)


def _exact_records(group: Group, row: int) -> tuple[float, float]:
    """The fewest and the most records that may each add a density to the likelihood. NaN if nothing tells."""
    exact = rescaling.exact_count(group, row)
    if not math.isnan(exact):
        return exact, exact
    if "n" in group.columns:
        n = group.columns["n"].numbers[row]
        return n * _LEAST_EXACT_SHARE, n
    n = implied_sizes.from_aic_and_bic(group, row)
    return n, n


def _clusters(scores: Sequence[float], rows: range, apart: float) -> list[list[int]]:
    """The rows from the best score to the worst, parted wherever two neighbours are further apart than this."""
    ranked = sorted(rows, key=lambda row: scores[row])
    clusters = [ranked[:1]]
    for before, row in pairwise(ranked):
        if scores[row] - scores[before] > apart:
            clusters.append([])
        clusters[-1].append(row)
    return clusters


def _blame_unit(group: Group, low: list[int], high: list[int], factor: int) -> Iterator[Hit]:
    """The smaller cluster is blamed; of equals, the better scores, which come of the larger unit."""
    odd, rest = sorted((low, high), key=len)
    change = rescaling.Change(float(factor), 1.0) if odd is low else rescaling.Change(1.0, float(factor))
    fields = {"others": names(group.table, sorted(rest)), "factor": show(factor)}
    fields["change"] = "larger" if odd is low else "smaller"
    for row in sorted(odd):
        yield Hit(row, group.inputs[0], fields | advice(group, [row], rest[0], change))


def _transform_in_label(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Models whose label shows another transform of the response than the rest, and whose scores lie apart."""
    columns = [column for column in group.table.all_columns if _describes_models(column)]
    camps: dict[str, list[tuple[int, str]]] = {}
    for row in rows:
        texts = [column.texts[row][:200] for column in columns]
        if re.search(options["ignore"], group.table.label(row)[:200]) or rescaling.is_rescaled(group, row):
            continue
        match = next(filter(None, (re.search(options["pattern"], text) for text in texts)), None)
        transform = match.lastgroup if match else None
        camps.setdefault(transform or "none", []).append((row, match[0] if match else ""))
    if len(camps) < 2:
        return
    rest = [row for row, _ in camps.pop("none" if "none" in camps else next(iter(camps)))]
    others = names(group.table, rest)
    for camp in camps.values():
        if _lie_apart([group.scores[row] for row, _ in camp], [group.scores[row] for row in rest]):
            yield from (Hit(row, None, {"others": others, "words": quoted(words)}) for row, words in camp)


def _describes_models(column: Column) -> bool:
    """True for the labels, the terms, and a second column of names such as `formula`."""
    return column.role in ("model", "terms") or column.vocabulary.meaning(column.header).role == "model"


def _lie_apart(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    gap = max(min(ours) - max(theirs), min(theirs) - max(ours))
    return gap > _SCALE_SHARE * min(map(abs, theirs))


# For each signature: the sets that are worth a look, and what to look for in each.
SIGNATURES: dict[str, tuple[Callable[[Group], Iterator[range]], Callable[[Group, range, Options], Iterator[Hit]]]] = {
    "placeholder": (_widely_spread_sets, _placeholder),
    "other-sign": (_widely_spread_sets, _other_sign),
    "other-unit": (_widely_spread_sets, _other_unit),
    "transform-in-label": (_widely_spread_sets, _transform_in_label),
    "impossible-pair": (implied_sizes.sets_without_k, implied_sizes.impossible_pair),
    "other-n": (implied_sizes.sets_without_k, implied_sizes.other_n),
}

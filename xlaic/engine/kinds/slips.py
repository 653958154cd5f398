"""Gaps between scores that have the signature of a known slip. A large gap alone is never one."""

import math
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from xlaic.engine import rescaling
from xlaic.engine.kinds import implied_sizes, suspects
from xlaic.engine.kinds.hit import Hit, Options
from xlaic.engine.phrases import names, shown
from xlaic.engine.rescaling_advice import advice
from xlaic.engine.scoring import Group
from xlaic.reading.column import Column
from xlaic.reading.models.group_names import mentions
from xlaic.reading.numerals import show
from xlaic.statistics import penalty

_FAR = 20  # between scores; the weight of the worse model is then below 0.0001
_NEAR_SHARE = 0.25  # of a figure's size, within which the figures of sound rivals usually lie
_PLACEHOLDERS = {0.0, *(sign * (10.0**digits - 1) for digits in range(3, 10) for sign in (1, -1))}  # 0, 999, -9999
_LEAST_BARE_SCORE = 100  # a 0 among smaller scores of no named criterion is likely a delta
_UNIT_FACTORS = (1000, 1_000_000)
_UNIT_TOLERANCE = 0.05  # of the Jacobian: for thousands, 0.35 a record, which few sound rivals differ by
_LEAST_EXACT_SHARE = 0.7  # of the records, where some are censored and the table does not say how many
_NORMAL_CONSTANTS = (1 + math.log(2 * math.pi), math.log(2 * math.pi))  # for each record
_TIGHT = 0.1  # of a score, within which models agree
_OTHER_SIZE = 3


def slip(group: Group, options: Options) -> Iterator[Hit]:
    """Finds the models whose figures have the given `signature`."""
    suspect_sets, find = SIGNATURES[options["signature"]]
    for rows in group.once(suspect_sets):
        yield from find(group, rows, options)


def _widely_spread_sets(group: Group) -> Iterator[range]:
    """The sets whose scores have a gap wide enough for any of these slips. Most sets do not."""
    if group.table.relative:
        return
    for start, stop in group.table.spans():
        scores = group.scores[start:stop]
        least_gap = suspects.SCALE_SHARE * min(map(abs, scores))
        if max(scores) - min(scores) > least_gap and math.isfinite(sum(scores)):
            steps = (high - low for low, high in pairwise(sorted(scores)))
            if max(steps) > least_gap:
                yield range(start, stop)


def _placeholder(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """A figure such as 0 or -9999 that lies far from all the real ones."""
    marked = {row: column for row in rows if (column := placeholder_column(group, row))}
    real = [row for row in rows if row not in marked]
    if not marked or not real or _may_be_deltas(group, [group.scores[row] for row in real], marked):
        return
    nearest_to = {
        score: min(real, key=lambda row: abs(group.scores[row] - score))
        for score in {group.scores[row] for row in marked}
    }
    for row, column in marked.items():
        score = group.scores[row]
        nearest = nearest_to[score]
        if abs(group.scores[nearest] - score) > max(_FAR, _NEAR_SHARE * abs(score)):
            yield Hit(row, column, {"others": names(group.table, [nearest]), "other": shown(column, nearest)})


def _may_be_deltas(group: Group, real: list[float], marked: Iterable[int]) -> bool:
    """True for scores of no named criterion that spread out from 0, where real scores would cluster far from it."""
    if group.criterion or any(group.scores[row] for row in marked):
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
    n = implied_sizes.implied_n(group, row)
    return n, n


def _clusters(scores: Sequence[float] | Mapping[int, float], rows: range, apart: float) -> list[list[int]]:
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


def _other_constant(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Clusters of scores that lie apart by the normal likelihood's constant, which some formulas leave out."""
    n, _ = _exact_records(group, rows.start)
    if not n > 0 or {"loglik", "fingerprint"} & group.declared or group.sense("measure", rows.start) == "mass":
        return
    squares = _sums_of_squares(group, rows)
    if not squares and any(_names_family(group, row) for row in rows):
        return  # distributions may lie any distance apart
    # What is left of a score beside its sum of squares is its penalty and its constant.
    figures = {row: group.scores[row] - (n * math.log(squares[row]) if squares else 0) for row in rows}
    for low, high in pairwise(_clusters(figures, rows, apart=n)):
        narrowest, widest = figures[high[0]] - figures[low[-1]], figures[high[-1]] - figures[low[0]]
        slack = n * _UNIT_TOLERANCE * _NORMAL_CONSTANTS[0] + (_FAR / 2 if squares else 0)
        fits = any(narrowest - slack <= n * each <= widest + slack for each in _NORMAL_CONSTANTS[: 2 if squares else 1])
        if fits and (squares or (widest < 1.2 * narrowest and not _are_richer(group, low, high))):
            odd, rest = sorted((low, high), key=len)
            yield from (Hit(row, group.inputs[0], {"others": names(group.table, sorted(rest))}) for row in sorted(odd))


def _sums_of_squares(group: Group, rows: range) -> Sequence[float]:
    for column in group.table.all_columns:
        if column.vocabulary.hints("sums_of_squares", column.header) and all(column.numbers[row] > 0 for row in rows):
            return column.numbers
    return ()


def _names_family(group: Group, row: int, hint: str = "families") -> bool:
    return mentions(group.columns["model"].vocabulary, hint, group.table.label(row))


def _are_richer(group: Group, ours: list[int], theirs: list[int]) -> bool:
    """Whether each of these models has more parameters than the simplest of the others."""
    return all(group.number("k", row) > min(group.number("k", other) for other in theirs) for row in ours)


def _leader_apart(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Leaders whose scores have another sign or order of size than those of a tight group, which holds the rest."""
    if "fingerprint" in group.columns or group.sense("measure", rows.start) == "mass":
        return
    ranked = sorted(rows, key=group.scores.__getitem__)
    scores = [group.scores[row] for row in ranked]
    cut = max(range(1, len(scores)), key=lambda place: scores[place] - scores[place - 1])
    leaders, last, level = ranked[:cut], scores[cut - 1], scores[cut]
    rest = [row for row in ranked[cut:] if group.scores[row] - level <= _TIGHT * abs(level)]
    if len(rest) < max(len(leaders), 2) or min(abs(level), level - last) < _LEAST_BARE_SCORE:
        return
    if any(_names_family(group, row, "count_families") or placeholder_column(group, row) for row in rows):
        return
    # Where several distributions agree, no other fits three times as well. A predictor may.
    are_agreed = len(rest) > 2 and all(_names_family(group, row) for row in rest) and not _are_terms(group, leaders)
    has_other_size = not 1 / _OTHER_SIZE < last / level < _OTHER_SIZE
    if has_other_size and (are_agreed or (last < 0 < level and not _are_richer(group, leaders, rest))):
        fields = {"others": names(group.table, sorted(rest)), "other": show(level, 6)}
        for row in sorted(leaders):
            yield Hit(row, group.inputs[0], fields | {"value": show(group.scores[row], 6)}, is_symptom=True)


def _are_terms(group: Group, rows: list[int]) -> bool:
    return any(mark in group.table.label(row) for row in rows for mark in "+~")


# For each signature: the sets that are worth a look, and what to look for in each.
SIGNATURES: dict[str, tuple[Callable[[Group], Iterator[range]], Callable[[Group, range, Options], Iterator[Hit]]]] = {
    "placeholder": (_widely_spread_sets, _placeholder),
    "other-sign": (_widely_spread_sets, _other_sign),
    "other-unit": (_widely_spread_sets, _other_unit),
    "other-constant": (_widely_spread_sets, _other_constant),
    "leader-apart": (_widely_spread_sets, _leader_apart),
    "words": (_widely_spread_sets, suspects.words_show_scale),
    "count-in-column": (suspects.sets_beside_counts, suspects.count_in_column),
    "per-observation": (implied_sizes.sets_without_k, implied_sizes.per_observation),
    "impossible-pair": (implied_sizes.sets_without_k, implied_sizes.impossible_pair),
    "other-n": (implied_sizes.sets_without_k, implied_sizes.other_n),
}

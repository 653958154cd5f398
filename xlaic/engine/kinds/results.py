"""The author's own deltas and weights against those that the scores give."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xlaic import statistics
from xlaic.engine.kinds.hit import Hit, Options
from xlaic.engine.phrases import name, quoted
from xlaic.engine.scoring import Group
from xlaic.reading.cells import NOT_COMPUTED, CellError
from xlaic.reading.column import SAMPLE, Column
from xlaic.reading.equations import MOST_PER_PARAMETER
from xlaic.reading.intervals import Interval, around, common
from xlaic.reading.numerals import show, to_number
from xlaic.statistics import CRITERIA, Criterion

OUTCOMES = ("wrong-delta", "wrong-weight", "shifted-deltas", "extract", "other-criterion")
_FEWEST_IN_ORDER = 4  # models; fewer often stand in some criterion's order by chance


class _Scores(NamedTuple):
    name: str
    values: Sequence[float]
    slacks: Sequence[float]

    def edges(self) -> tuple[list[float], list[float]]:
        spans = list(map(around, self.values, self.slacks))
        return [span.low for span in spans], [span.high for span in spans]


class _Reading(NamedTuple):
    """One way to understand a column: of which scores, at what scale, and which entries are then wrong."""

    wrong: list[int]
    scores: _Scores
    scale: float
    stated: dict[int, Interval]
    remark: tuple[str, dict[str, str]] | None = None


def results(group: Group, options: Options) -> Iterator[Hit]:
    """Finds the given `outcome` in the columns of stated results."""
    return (hit for outcome, hit in group.once(_audit) if outcome == options["outcome"])


def _audit(group: Group) -> Iterator[tuple[str, Hit]]:
    columns = sorted(filter(_plausible, group.table.results), key=lambda column: column.role)  # deltas first
    if not columns and group.stated.keys() <= {group.criterion}:
        return
    for start, stop in group.table.spans():
        if math.isfinite(sum(group.scores[start:stop])):
            yield from _audit_set(group, columns, range(start, stop))


def _audit_set(group: Group, columns: list[Column], rows: range) -> Iterator[tuple[str, Hit]]:
    sound_deltas: list[_Scores] = []  # authors often take their weights from their rounded deltas
    followed: dict[str, Column] = {}  # by the name of the scores that it follows from
    for column in columns:
        choices = list(_choices(group, column, rows))
        if column.role == "weight":
            criteria = {choice.name for choice in choices}
            choices += [deltas for deltas in sound_deltas if deltas.name in criteria]
        best = _kindest(_readings(column, rows, choices))
        if best is None:
            continue
        yield from _report(group, column, rows, best)
        if not best.wrong:
            followed.setdefault(best.scores.name, column)
        deltas = [best.scale * delta for delta in column.numbers[rows.start : rows.stop]]
        if column.role == "delta" and not best.wrong and math.isfinite(sum(deltas)):
            sound_deltas.append(_Scores(best.scores.name, deltas, [0.0] * len(rows)))
    yield from _other_criterion(group, rows, followed)


def _other_criterion(group: Group, rows: range, followed: dict[str, Column]) -> Iterator[tuple[str, Hit]]:
    """The author's own criterion, if it is not the one that ranks here. It shows in the results, or in the order."""
    if group.criterion is None or group.criterion.name in followed:
        return
    if followed:
        other, column = next(iter(followed.items()))
        criterion, evidence = CRITERIA[other], f"the column {quoted(column.header)}"
    elif listed_by := _listed_by(group, rows):
        criterion, column, evidence = listed_by, group.stated[listed_by], "the order of the models"
    else:
        return
    theirs = group.stated[criterion].numbers if criterion in group.stated else group.computed(criterion)
    leader, their_leader = (min(rows, key=scores.__getitem__) for scores in (group.scores, theirs))
    leaders = (row for row in (leader, *rows) if statistics.is_tie(group.scores[row], group.scores[leader]))
    shared = next((row for row in leaders if statistics.is_tie(theirs[row], theirs[their_leader])), None)
    if shared is not None:
        winner = f"Both put {name(group.table, shared)} first."
    else:
        winner = f"{criterion.name} puts {name(group.table, their_leader)} first, not {name(group.table, leader)}."
    fields = {"other": criterion.name, "evidence": evidence, "winner": winner}
    yield "other-criterion", Hit(rows.start, column, fields, whole_set=True)


def _listed_by(group: Group, rows: range) -> Criterion | None:
    """The stated criterion in whose order the models stand, if that is not the order of the ranking."""

    def rise(scores: Sequence[float]) -> bool:
        return all(earlier <= later for earlier, later in pairwise(scores[rows.start : rows.stop]))

    if len(rows) < _FEWEST_IN_ORDER or rise(group.scores):
        return None
    return next((criterion for criterion, column in group.stated.items() if rise(column.numbers)), None)


def _kindest(readings: Iterator[_Reading]) -> _Reading | None:
    """The first reading that finds the fewest faults."""
    tried = []
    for reading in readings:
        if not reading.wrong and not reading.remark:
            return reading
        tried.append(reading)
    return min(tried, key=lambda reading: (len(reading.wrong), bool(reading.remark)), default=None)


def _plausible(column: Column) -> bool:
    """A column headed `weight` may as well hold kilograms or a coefficient."""
    if column.role != "weight":
        return True
    numbers = [number for number in column.numbers[:SAMPLE] if not math.isnan(number)]
    return 2 * sum(not 0 <= number <= 100 for number in numbers) <= len(numbers)


def _choices(group: Group, column: Column, rows: range) -> Iterator[_Scores]:
    """The scores of which a column might be the deltas or weights: the ranking criterion's first."""
    named = CRITERIA.get(column.meaning.criterion or "")
    if group.criterion is None and group.inputs:
        yield _stated_scores("score", group.inputs[0], rows)
    # A heading such as "AIC weight" often stands over the weights of AICc.
    unstated = [each for each in CRITERIA.values() if each.corrected or not group.stated]
    wanted = [named] if named in group.stated else [named, group.criterion, *group.stated, *unstated]
    for criterion in dict.fromkeys(filter(None, wanted)):
        if named and named.bayesian != criterion.bayesian:
            continue
        if criterion in group.stated:
            scores = _stated_scores(criterion.name, group.stated[criterion], rows)
        elif group.can_compute(criterion):
            scores = _computed_scores(group, criterion, rows)
        elif criterion is named and criterion.needs_n:
            return  # its results cannot be checked
        elif criterion is group.criterion and group.inputs:
            scores = _stated_scores(criterion.name, group.inputs[0], rows)
        else:
            continue
        if math.isfinite(sum(scores.values)):
            yield scores
        elif criterion is named:
            return


def _stated_scores(title: str, column: Column, rows: range) -> _Scores:
    return _Scores(title, column.numbers[rows.start : rows.stop], column.roundings[rows.start : rows.stop])


def _computed_scores(group: Group, criterion: Criterion, rows: range) -> _Scores:
    values = group.computed(criterion)[rows.start : rows.stop]
    loglik, k = group.columns["loglik"], group.columns["k"]
    k_slacks = {row: 0 if k.numbers[row].is_integer() else k.roundings[row] for row in rows}
    slacks = [2 * loglik.roundings[row] + MOST_PER_PARAMETER * k_slacks[row] for row in rows]
    return _Scores(criterion.name, values, slacks)


def _readings(column: Column, rows: range, choices: list[_Scores]) -> Iterator[_Reading]:
    """Weights may be in percent, and deltas may be best less model."""
    numbers = [number for number in column.numbers[rows.start : rows.stop] if not math.isnan(number)]
    if column.role == "weight":
        scales = [1.0, 0.01] if sum(numbers) > 1.5 else [1.0]
    else:
        scales = [1.0] if any(number > 0 for number in numbers) else [1.0, -1.0]
    read = _read_weights if column.role == "weight" else _read_deltas
    for scale in scales:
        if stated := _stated_results(column, rows, scale):
            yield from (read(stated, scores, scale) for scores in choices)


def _stated_results(column: Column, rows: range, scale: float) -> dict[int, Interval]:
    """What each entry allows, by the model's place in the set."""
    numbers = column.numbers[rows.start : rows.stop]
    # A bare 0, or a weight of 1, does not show how it was rounded; its neighbours do.
    bare = (0.0, 1.0) if column.role == "weight" and scale == 1 else (0.0,)
    slacks = column.roundings[rows.start : rows.stop]
    usual = max(
        (slack for slack, number in zip(slacks, numbers, strict=True) if slack and number not in bare),
        default=0.05 if column.role == "weight" else 0.5,
    )
    stated = {}
    for place, number in enumerate(numbers):
        cell = column.cells[rows.start + place]
        if not math.isnan(number):
            slack = min(max(usual, 0.005), slacks[place]) if number in bare else slacks[place]
            stated[place] = around(number * scale, slack * abs(scale))
        elif isinstance(cell, str) and cell.strip().startswith("<") and (limit := to_number(cell.strip()[1:])):
            stated[place] = Interval(0.0, limit * abs(scale))
        elif isinstance(cell, CellError) and cell != NOT_COMPUTED:
            stated[place] = Interval(math.inf, math.inf)
    return stated


def _read_deltas(stated: dict[int, Interval], scores: _Scores, scale: float) -> _Reading:
    lows, highs = scores.edges()
    best = Interval(min(lows), min(highs))
    origins = {place: Interval(lows[place] - span.high, highs[place] - span.low) for place, span in stated.items()}
    wrong = [place for place, origin in origins.items() if not origin.meets(best)]
    if wrong and len(stated) > 1 and (origin := common(origins.values())) and len(wrong) == len(stated):
        return _Reading([], scores, scale, stated, ("shifted-deltas", {"origin": show(origin.middle, 7)}))
    return _Reading(wrong, scores, scale, stated)


def _read_weights(stated: dict[int, Interval], scores: _Scores, scale: float) -> _Reading:
    if _forgot_the_half(stated, scores):
        scores = scores._replace(slacks=[0.0] * len(scores.values))
    lows, highs = scores.edges()
    floor = min(lows)
    most, least = (statistics.relative_likelihoods([edge - floor for edge in edges]) for edges in (lows, highs))
    all_most, all_least = math.fsum(most), math.fsum(least)
    wrong, shares = [], []
    for place, span in stated.items():
        low = least[place] and least[place] / (least[place] + max(all_most - most[place], 0))
        high = most[place] and most[place] / (most[place] + max(all_least - least[place], 0))
        if not span.meets(Interval(low - 1e-9, high + 1e-9)):
            wrong.append(place)
        lowest_share = (span.low - 1e-9) / (most[place] or 1e-300)
        shares.append(Interval(lowest_share, (span.high + 1e-9) / (least[place] or 1e-300)))
    total = math.fsum(span.middle for span in stated.values())
    # Part of a longer list has weights in the right proportions that add up to less than 1.
    if wrong and total < 1 and (share := common(shares)) and share.high * all_least < 1:
        return _Reading([], scores, scale, stated, ("extract", {"total": show(total, 4)}))
    return _Reading(wrong, scores, scale, stated)


def _forgot_the_half(stated: dict[int, Interval], scores: _Scores) -> bool:
    """True if the scores are whole and the weights are exp(-delta) to three decimals, which is no rounding."""
    if min(scores.slacks) < 0.5 or any(not span.high - span.low < 0.0011 for span in stated.values()):
        return False
    slipped = statistics.weights([2 * delta for delta in statistics.deltas(scores.values)])
    return all(span.holds(slipped[place]) for place, span in stated.items())


def _report(group: Group, column: Column, rows: range, reading: _Reading) -> Iterator[tuple[str, Hit]]:
    if reading.remark:
        yield reading.remark[0], Hit(rows.start, column, reading.remark[1], whole_set=True)
    if reading.wrong:
        deltas = statistics.deltas(reading.scores.values)
        right = statistics.weights(deltas) if column.role == "weight" else deltas
        winners = _winners(column, reading)
        favourite, best = (name(group.table, rows[place]) for place in winners)
        changes = winners[0] != winners[1]
        winner = f"The winner does not change: it is {best}."
        if changes:
            winner = f"The winner changes from {favourite} to {best}."
        for place in reading.wrong:
            fields = {
                "criterion": reading.scores.name,
                "winner": winner,
                "right": show(right[place] / reading.scale, 5),
            }
            yield f"wrong-{column.role}", Hit(rows[place], column, fields, changes_winner=changes)


def _winners(column: Column, reading: _Reading) -> tuple[int, int]:
    """The places of the author's winner and of the right one."""
    sign = -1 if column.role == "weight" else 1
    stated = {place: sign * span.middle for place, span in reading.stated.items() if math.isfinite(span.middle)}
    values = reading.scores.values
    best = min(range(len(values)), key=values.__getitem__)
    favourite = min(stated, key=lambda place: (round(stated[place], 12), values[place]), default=best)
    return best if statistics.is_tie(values[favourite], values[best]) else favourite, best

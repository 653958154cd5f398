"""Finding the sample size under a header that the rules do not list, so that models of other records are refused."""

import math
from collections.abc import Sequence

from xlaic.detection.column_arithmetic import MOST_ROWS, written
from xlaic.detection.draft import Draft
from xlaic.detection.group_names import mentions, words_in
from xlaic.detection.implied_columns import FEWEST_RECORDS, fits_of, has_decimals, unknown_numbers
from xlaic.detection.loose_headers import LOOSE
from xlaic.detection.partitions import Partition
from xlaic.reading.column import Column
from xlaic.reading.vocabulary import Meaning
from xlaic.statistics import CRITERIA

_ANOTHER_SIZE = 1.5  # times n; scores that would follow from this as well say nothing of n
_IN_PROPORTION = 3  # scores may change this many times more or less than the number of records does


def settle_sample_size(draft: Draft, partition: Partition) -> None:
    for column in unknown_numbers(draft):
        trial = column.with_meaning(Meaning("n", LOOSE + column.position))
        sizes = [size for size in written(trial) if math.isfinite(size)]
        if not sizes or max(sizes) < FEWEST_RECORDS or not all(size > 0 and size.is_integer() for size in sizes):
            continue
        if not draft.first("n") and not draft.is_for_xlaic and _gives_the_scores(draft, written(trial)):
            draft.recast(column, trial.meaning, "is read as n, to fit the scores")
        elif _counts_records(draft, trial) and _differs_within_a_set(trial, partition):
            share = _share(draft, written(trial))
            if share is None or share >= MOST_ROWS:
                draft.recast(column, trial.meaning, "counts records, and is read as n")


def _differs_within_a_set(column: Column, partition: Partition) -> bool:
    pairs = {(part, size) for part, size in zip(partition, column.numbers, strict=True) if math.isfinite(size)}
    return len(pairs) > len({part for part, _ in pairs})


def _counts_records(draft: Draft, column: Column) -> bool:
    """True if the header speaks of records. Where it has unknown words too, the scores must grow with the column."""
    vocabulary, header = column.vocabulary, column.header
    if not mentions(vocabulary, "records", header) or mentions(vocabulary, "not_counts", header):
        return False
    if all(vocabulary.hints("records", word) or vocabulary.hints("counting", word) for word in words_in(header).texts):
        return True
    score = draft.first(*CRITERIA, "score", "loglik")
    if score is None:
        return False
    pairs = sorted(pair for pair in zip(column.numbers, score.numbers, strict=True) if math.isfinite(sum(pair)))
    if not pairs or pairs[0][0] == pairs[-1][0]:
        return False
    (fewest, low), (most, high) = pairs[0], pairs[-1]
    expected = high * (most - fewest) / most if most > 0 else 0
    return expected != 0 and 1 / _IN_PROPORTION < (high - low) / expected < _IN_PROPORTION


def _gives_the_scores(draft: Draft, sizes: Sequence[float]) -> bool:
    """True if the scores follow from these sizes, and from no others. A residual df comes close to n, but varies."""
    share = _share(draft, sizes)
    if share is None or share <= MOST_ROWS or not all(map(math.isfinite, sizes)):
        return False
    if (_share(draft, [size * _ANOTHER_SIZE for size in sizes]) or 0) > MOST_ROWS:
        return False
    if len(set(sizes)) == 1:
        return True
    return share == 1 and all(_share(draft, [size] * len(sizes)) != 1 for size in (min(sizes), max(sizes)))


def _share(draft: Draft, sizes: Sequence[float]) -> float | None:
    """The share of rows in which BIC or AICc follows from these sizes. None if the table cannot tell."""
    score, fit, k = draft.first("BIC", "AICc"), draft.first("AIC", "loglik"), draft.first("k")
    if not score or not fit:
        return None
    criterion = CRITERIA[score.role]
    factor, aic_rate = (-0.5, 2) if fit.role == "AIC" else (fit.meaning.factor, 0)
    choices = [written(k)] if k else []
    if criterion.bayesian and has_decimals(score):  # whole scores fit any n with some k
        bare = fits_of(score, fit, factor, [0.0] * len(sizes))
        choices.append(
            [_nearest_k(each.score - each.deviance, n, aic_rate) for each, n in zip(bare, sizes, strict=False)]
        )
    shares = []
    for counts in choices:
        rows = zip(fits_of(score, fit, factor, counts), sizes, strict=False)
        if follow := [each.follows(criterion, n) for each, n in rows if math.isfinite(sum(each) + n)]:
            shares.append(sum(follow) / len(follow))
    return max(shares, default=None)


def _nearest_k(gap: float, n: float, aic_rate: float) -> float:
    """The whole number of parameters that best accounts for the gap between BIC and AIC, or -2 loglik."""
    return max(round(gap / (math.log(n) - aic_rate), 0), 1.0) if n > 1 else math.nan

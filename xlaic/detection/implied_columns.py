"""Finding the log-likelihood and k by their figures, whatever their headers say.

A reading must fit most rows, not all, so that the audit can then blame the rest. The less the headers say, the more
the figures must: some pair of columns will always fit a short table of rounded scores.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from xlaic.detection.column_arithmetic import LARGEST_LN_N, MOST_ROWS, implied_sizes, written
from xlaic.detection.draft import Draft
from xlaic.detection.group_names import mentions, words_in
from xlaic.detection.view import mostly
from xlaic.engine.kinds.intervals import Interval, around, commonest
from xlaic.reading.column import Column
from xlaic.reading.numerals import is_numeral, rounding
from xlaic.reading.vocabulary import FORCED, OTHER, Meaning
from xlaic.statistics import CRITERIA, Criterion, penalty

LOGLIK_FORMS = {1.0: "the log-likelihood", -1.0: "the negative log-likelihood", -0.5: "-2 loglik", 0.5: "2 loglik"}
FEWEST_RECORDS = 10  # a count that is never below this is no number of parameters
SCALES = (1.0, -1.0, -0.5, 0.5)  # of a score: as it should be, and under the conventions that audit.toml refuses
TRIAL_ROWS = 20  # enough to tell a reading from chance, and few enough to try every pair of columns
_TRIAL_COLUMNS = 30  # a table with more unknown columns of numbers has one for each coefficient
_FEWEST_FOR_FREE_N = 3  # rows: one sets n, and a second may agree by chance
_NEARLY_ALL = 0.8  # a column that misses k in more rows, and in several, is a count of predictors or the like
_ROUNDS = 20  # in which the n of a score per observation settles, since a penalty hardly depends on it


class ModelFigures(NamedTuple):
    """One model's figures. Its penalty is what its score has beyond the deviance, which here is -2 loglik."""

    score: float
    deviance: float
    slack: float  # how far rounding may have moved the deviance
    k: float

    def rest(self, times: float) -> Interval:
        """The penalty, if the true score is so many times the stated one."""
        slack = self.slack + abs(times) * rounding(self.score)
        if not self.k.is_integer():
            slack += LARGEST_LN_N * rounding(self.k)
        return around(times * self.score - self.deviance, slack)

    def follows(self, criterion: Criterion, n: float, times: float = 1.0) -> bool:
        is_complete = math.isfinite(sum(self)) and n > 0
        return is_complete and self.rest(times).holds(penalty(criterion, self.k, n))


class _Trial(NamedTuple):
    """One way in which the scores may have come about."""

    score: Column
    fit: Column  # a multiple of the log-likelihood, or else AIC, which holds it too
    factor: float  # that makes it the log-likelihood
    k: Column
    scale: float | None  # None for a score per observation


def fits_of(score: Column, fit: Column, factor: float, counts: Sequence[float]) -> list[ModelFigures]:
    """The first rows' figures. `fit` is AIC, or gives the log-likelihood when multiplied by `factor`."""
    fits = []
    for stated, cell, k in zip(score.numbers, fit.cells[:TRIAL_ROWS], counts, strict=False):
        value = fit.number(cell)
        deviance = -2 * factor * value - (2 * k if fit.role == "AIC" else 0)
        fits.append(
            ModelFigures(stated, deviance, 2 * abs(factor) * rounding(value) if math.isfinite(value) else 0.0, k)
        )
    return fits


def has_decimals(column: Column) -> bool:
    return any(number % 1 > 0 for number in written(column))


def unknown_numbers(draft: Draft) -> list[Column]:
    """The columns of numbers that have no role, except further criteria such as HQIC."""

    def may_have_role(column: Column) -> bool:
        if column.meaning.rank == FORCED or not mostly(map(is_numeral, column.cells[:TRIAL_ROWS])):
            return False
        return not any(word.endswith("IC") or word.lower() in ("aic", "bic") for word in words_in(column.header).texts)

    return list(islice(filter(may_have_role, draft.having("other")), _TRIAL_COLUMNS))


def settle_fit_and_k(draft: Draft, score: Column, k_choices: list[Column]) -> bool:
    """Give their roles to the columns from which the scores follow. Returns False if none do."""
    best, best_share = None, 0.0
    for trial in _trials(draft, score, k_choices):
        if (share := _share(trial, draft.first("n"))) > best_share:
            best, best_share = trial, share
        if best_share == 1:
            break
    if best is None:
        return False
    if best.fit.role == "other":
        choose_loglik(draft, best.fit, best.factor)
    choose_k(draft, best.k)
    return True


def choose_loglik(draft: Draft, chosen: Column, factor: float) -> None:
    draft.recast(chosen, Meaning("loglik", factor=factor), f"is read as {LOGLIK_FORMS[factor]}, to fit the scores")


def choose_k(draft: Draft, chosen: Column) -> None:
    if chosen is draft.first("k"):
        return
    for column in draft.having("k"):
        if column is not chosen:
            draft.recast(column, OTHER)
    draft.recast(chosen, Meaning("k"), "is read as k, to fit the scores")


def _trials(draft: Draft, score: Column, k_choices: list[Column]) -> Iterator[_Trial]:
    """The plainest readings come first, and win a tie."""
    loglik, unknown = draft.first("loglik"), unknown_numbers(draft)
    counts = list(k_choices)
    if all(column in draft.hinted("vague_df") for column in draft.having("k")):  # a clear header is not overruled
        counts += [each for each in unknown if each not in counts and _may_be_k(each, may_be_fraction=bool(loglik))]
    if loglik:
        yield from (_Trial(score, loglik, loglik.meaning.factor, k, s) for s in (*SCALES, None) for k in counts)
        return
    dearest = LARGEST_LN_N * max((count for k in counts for count in written(k) if count > 0), default=0)
    for scale, column, factor in product((*SCALES, None), unknown, LOGLIK_FORMS):
        if dearest and _may_be_fit(score, scale, column, factor, dearest):
            yield from (_Trial(score, column, factor, k, scale) for k in counts if k is not column)
    if score.role == "AIC" and (bic := draft.first("BIC")):
        yield from (_Trial(bic, score, -0.5 / s, k, s) for s in SCALES for k in filter(_is_headed_as_k, counts))


def _is_headed_as_k(column: Column) -> bool:
    is_hinted = column.vocabulary.hints("vague_k", column.header)
    return column.role == "k" or is_hinted or mentions(column.vocabulary, "parameters", column.header)


def _is_headed_as_fit(column: Column) -> bool:
    return column.role != "other" or mentions(column.vocabulary, "likelihoods", column.header)


def _may_be_k(column: Column, may_be_fraction: bool) -> bool:
    is_positive = not any(count <= 0 for count in written(column))
    return is_positive and (may_be_fraction or _is_headed_as_k(column) or not has_decimals(column))


def _may_be_fit(score: Column, scale: float | None, column: Column, factor: float, dearest: float) -> bool:
    """True if what the column leaves of most scores is no more than the dearest penalty."""
    if scale is None:
        return _is_headed_as_fit(column)
    rows = zip(score.numbers, column.cells[:TRIAL_ROWS], strict=False)
    return mostly(0 < stated / scale + 2 * factor * column.number(cell) < dearest for stated, cell in rows)


def _share(trial: _Trial, n: Column | None) -> float:
    """The share of the rows whose scores follow in this way, or 0 if that may be chance."""
    criterion = CRITERIA[trial.score.role]
    fits = fits_of(trial.score, trial.fit, trial.factor, written(trial.k))
    complete = [fit for fit in fits if math.isfinite(sum(fit))]
    if len(complete) < 2:
        return 0.0
    is_n_stated = n is not None and n is not trial.k
    if n and is_n_stated and (criterion.needs_n or trial.scale is None):
        sizes = written(n)
    elif trial.scale is None:
        sizes = [_divisor(criterion, complete[0])] * len(fits)
        fits = [fit._replace(slack=fit.slack + sizes[0] * rounding(complete[0].score)) for fit in fits]
    else:
        sizes = [_likeliest_n(criterion, complete, trial.scale)] * len(fits)
    rows = zip(fits, sizes, strict=False)
    following = [fit.k for fit, size in rows if fit.follows(criterion, size, 1 / trial.scale if trial.scale else size)]
    is_n_free = not is_n_stated and (criterion.needs_n or trial.scale is None)
    return len(following) / len(complete) if _is_no_chance(trial, following, len(complete), is_n_free) else 0.0


def _is_no_chance(trial: _Trial, following: list[float], rows: int, is_n_free: bool) -> bool:
    """True if the rows that fit, whose k are `following`, prove the reading. A free n was chosen to suit them."""
    k_is_headed, fit_is_headed = _is_headed_as_k(trial.k), _is_headed_as_fit(trial.fit)
    share, k_varies = len(following) / rows, len(set(following)) > 1
    if k_is_headed and fit_is_headed:
        if is_n_free:  # models with one k agree on some n, whatever that k is
            return share > MOST_ROWS and (k_varies or trial.k.role == "k")
        return share > MOST_ROWS or (share == MOST_ROWS and trial.k.role == "other" and has_decimals(trial.score))
    if share <= MOST_ROWS or not has_decimals(trial.score) or not (fit_is_headed or has_decimals(trial.fit)):
        return False
    if is_n_free and (len(following) < _FEWEST_FOR_FREE_N or not k_varies):
        return False
    # Another criterion differs from BIC by a multiple of k, just as -2 loglik does for some other n or scale.
    may_be_criterion = trial.factor * (trial.scale or 1) == -0.5
    if may_be_criterion and not fit_is_headed and (is_n_free or trial.scale != 1):
        return False
    counts = sorted(written(trial.k))
    is_index = counts == list(range(1, len(counts) + 1))  # the k of nested models may match it for a while
    has_few_faults = share >= _NEARLY_ALL or len(following) == rows - 1
    return share == 1 or k_is_headed or (k_varies and has_few_faults and not is_index)


def _likeliest_n(criterion: Criterion, fits: Sequence[ModelFigures], scale: float) -> float:
    """The least whole n from which as many scores follow as from any."""
    if not criterion.needs_n:
        return 1.0
    spans = (implied_sizes(fit.rest(1 / scale), fit.k, criterion) for fit in fits)
    least, _ = commonest(filter(None, spans))
    n = math.exp(least) if criterion.bayesian else least
    return float(math.ceil(n)) if math.isfinite(n) else math.nan


def _divisor(criterion: Criterion, fit: ModelFigures) -> float:
    """The n by which this score was divided, if it is per observation; else NaN."""
    n = float(FEWEST_RECORDS**2)
    for _ in range(_ROUNDS):
        n = (fit.deviance + penalty(criterion, fit.k, n)) / (fit.score or math.nan)
        if not FEWEST_RECORDS <= n < math.inf:
            return math.nan
    return n

"""Finding the log-likelihood, k and n by their figures, whatever their headers say.

A reading must fit most rows, not all, so that the rules can then blame the rest. The less the headers say, the more
the figures must: some pair of columns will always fit a short table of rounded scores.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from xlaic.reading.column import Column
from xlaic.reading.equations import MOST_PER_PARAMETER, PLAIN, Convention, Equation, anchor_in, counts_in, make_equation
from xlaic.reading.models.draft import Draft
from xlaic.reading.models.group_names import mentions, words_in
from xlaic.reading.models.loose_headers import LOOSE
from xlaic.reading.models.view import mostly
from xlaic.reading.summary_rows import median
from xlaic.reading.vocabulary import OTHER, Meaning
from xlaic.statistics import CRITERIA

WITH_LOGLIK = [name for name, criterion in CRITERIA.items() if not criterion.quasi]
_FEWEST_RECORDS = 10  # a count that is never below this is no number of parameters
# A score as it should be, and under the conventions that audit.toml refuses.
FORMS = (PLAIN, Convention(-1.0), Convention(-0.5), Convention(0.5), Convention(per_observation=True))
_LOGLIK_FORMS = {1.0: "the log-likelihood", -1.0: "the negative log-likelihood", -0.5: "-2 loglik", 0.5: "2 loglik"}
_TRIAL_ROWS = 20  # enough to tell a reading from chance, and few enough to try every pair of columns
_FEWEST_FOR_FREE_N = 3  # rows: one sets n, and a second may agree by chance
_NEARLY_ALL = 0.8  # a column that misses k in more rows, and in several, is a count of predictors or the like
_ROUNDED_SCORES = 1.5  # how far below 0 whole numbers may put a penalty
_ANOTHER_SIZE = 1.5  # times n; scores that would follow from this as well say nothing of n


class _Trial(NamedTuple):
    """One way in which the scores may have come about."""

    score: Column
    fit: Column  # a multiple of the log-likelihood, or else AIC, which holds it too
    factor: float  # that undoes the multiple
    k: Column | None  # None for any whole k
    form: Convention = PLAIN

    def equation(self, n: Column | None) -> Equation:
        score = _first_rows(self.score, self.score.role)
        fit = _first_rows(self.fit, "AIC" if self.fit.role == "AIC" else "loglik", self.factor)
        rows = range(len(score.cells))
        counts = counts_in(_first_rows(self.k, "k"), rows) if self.k else None
        sizes = _first_rows(n, "n") if n and n is not self.k else None
        equation = make_equation(CRITERIA[score.role], score, rows, anchor_in(fit), counts, sizes)
        return equation if self.k else equation.with_nearest_k()

    def share(self, n: Column | None) -> float:
        """Of the rows, those whose scores follow in this way."""
        equation = self.equation(n)
        return len(equation.following(self.form)) / max(len(equation.models), 1)


def _first_rows(column: Column, role: str, factor: float = 1.0) -> Column:
    if (column.role, column.meaning.factor) == (role, factor) and len(column.cells) <= _TRIAL_ROWS:
        return column
    return column.with_meaning(Meaning(role, factor=factor), column.cells[:_TRIAL_ROWS])


def settle_fit_and_k(draft: Draft, score: Column) -> bool:
    """Give their roles to the columns from which the scores follow. Returns False if none give both."""
    best, best_share = None, 0.0
    for trial in _trials(draft, score):
        if (share := _proven_share(trial, draft.first("n"))) > best_share:
            best, best_share = trial, share
        if best_share == 1:
            break
    if best is None or best.k is None:
        _settle_fit_roughly(draft, score)
        return False
    if best.fit.role != "AIC":
        _choose_loglik(draft, best.fit, best.factor)
    if best.k is not draft.first("k"):
        for rival in (each for each in draft.having("k") if each is not best.k):
            draft.recast(rival, OTHER)
        draft.recast(best.k, Meaning("k"), "is read as k, to fit the scores")
    return True


def _choose_loglik(draft: Draft, column: Column, factor: float) -> None:
    if (column.role, column.meaning.factor) != ("loglik", factor):
        draft.recast(column, Meaning("loglik", factor=factor), f"is read as {_LOGLIK_FORMS[factor]}, to fit the scores")


def _factors(column: Column) -> list[float]:
    """Under a clear header only a sign that makes loglik negative is mended; the reverse is the author's slip."""
    if column.role != "loglik":
        return list(_LOGLIK_FORMS)
    own = column.meaning.factor
    return [own] if any(value * own < 0 for value in column.written) else [own, -own]


def _trials(draft: Draft, score: Column) -> Iterator[_Trial]:
    """The plainest readings come first, and win a tie."""
    loglik, counts = draft.first("loglik"), _k_choices(draft)
    fits = [loglik] if loglik else draft.unknown_numbers()
    dearest = MOST_PER_PARAMETER * max((count for k in counts for count in k.written if count > 0), default=0)
    for form, fit in product(FORMS, fits if counts else ()):
        for factor in _factors(fit):
            if _is_headed_as_fit(fit) or _leaves_a_penalty(score, form, fit, factor, dearest):
                yield from (_Trial(score, fit, factor, k, form) for k in counts if k is not fit)
    if not loglik and score.role == "AIC" and (bic := draft.first("BIC")):
        for form, k in product(FORMS[:-1], filter(_is_headed_as_k, counts)):
            yield _Trial(bic, score, 1 / form.factor, k, form)


def _k_choices(draft: Draft) -> list[Column]:
    def may_be_k(column: Column) -> bool:
        is_positive = not any(count <= 0 for count in column.written)
        return is_positive and bool(draft.first("loglik") or _is_headed_as_k(column) or not _has_decimals(column))

    choices = draft.having("k")
    if not choices and not draft.has_our_headers:  # N may count parameters
        varying = (column for column in draft.hinted("vague_k") if column.role == "n" and len(column.distinct) > 1)
        choices = [column for column in varying if any(number < _FEWEST_RECORDS for number in column.written)]
    if all(column in draft.hinted("vague_df") for column in draft.having("k")):  # a clear header is not overruled
        choices += filter(may_be_k, draft.unknown_numbers())
    return choices


def _has_decimals(column: Column) -> bool:
    return any(number % 1 > 0 for number in column.written)


def _is_headed_as_k(column: Column) -> bool:
    is_hinted = column.vocabulary.hints("vague_k", column.header)
    return column.role == "k" or is_hinted or mentions(column.vocabulary, "parameters", column.header)


def _is_headed_as_fit(column: Column) -> bool:
    is_hinted = column.vocabulary.hints("vague_loglik", column.header)
    return column.role != "other" or is_hinted or mentions(column.vocabulary, "likelihoods", column.header)


def _leaves_a_penalty(score: Column, form: Convention, fit: Column, factor: float, dearest: float) -> bool:
    """True if what the column leaves of most scores is no more than the dearest penalty. It spares most trials."""
    rows = zip(score.numbers[:_TRIAL_ROWS], fit.written, strict=False)
    rests = (stated / form.factor + 2 * factor * value for stated, value in rows)
    return not form.per_observation and mostly(0 < rest < dearest for rest in rests)


def _proven_share(trial: _Trial, n: Column | None) -> float:
    """The share of the rows whose scores follow in this way, or 0 if that may be chance."""
    equation = trial.equation(n)
    rows, following = len(equation.models), [model.k for model in equation.following(trial.form)]
    if rows < 2 or trial.k is None:
        return 0.0
    share, k_varies = len(following) / rows, len(set(following)) > 1
    k_is_headed, fit_is_headed = _is_headed_as_k(trial.k), _is_headed_as_fit(trial.fit)
    is_n_free = equation.seeks_n(trial.form)  # and so was chosen to suit them
    if k_is_headed and fit_is_headed:
        if is_n_free:  # models with one k agree on some n, whatever that k is
            return share * (share > 0.5 and (k_varies or trial.k.role == "k"))
        return share * (share > 0.5 or (share == 0.5 and trial.k.role == "other" and _has_decimals(trial.score)))
    if share <= 0.5 or not _has_decimals(trial.score) or not (fit_is_headed or _has_decimals(trial.fit)):
        return 0.0
    if is_n_free and (len(following) < _FEWEST_FOR_FREE_N or not k_varies):
        return 0.0
    # Another criterion differs from BIC by a multiple of k, just as -2 loglik does for some other n or scale.
    may_be_criterion = trial.factor * trial.form.factor == -0.5 and not fit_is_headed
    if may_be_criterion and (is_n_free or trial.form != PLAIN):
        return 0.0
    is_index = sorted(trial.k.written) == list(range(1, len(trial.k.written) + 1))  # nested k may match it for a while
    has_few_faults = share >= _NEARLY_ALL or len(following) == rows - 1
    return share * (share == 1 or k_is_headed or (k_varies and has_few_faults and not is_index))


def _settle_fit_roughly(draft: Draft, score: Column) -> None:
    """Where no k gives the scores, a column that is headed as a likelihood need only leave the size of a penalty."""
    stated, deviances = draft.having("loglik")[:1], draft.hinted("deviance")
    for column in stated or [each for each in draft.hinted("vague_loglik") + deviances if each.role == "other"]:
        # A deviance often differs from -2 loglik by a constant, and a likelihood may be relative to the best model's.
        is_doubtful = column in deviances or all(not (value < 0 or value > 1) for value in column.written)
        is_trusted = bool(stated) or (draft.first("k") is not None and not is_doubtful)
        for factor in _factors(column):
            any_k = _Trial(score, column, factor, None)
            is_exact = not draft.first("k") and score.role == "AIC" and any_k.share(None) > 0.5
            if (is_trusted or is_exact) and _is_near(any_k._replace(k=draft.first("k"))):
                _choose_loglik(draft, column, factor)
                return


def _is_near(trial: _Trial) -> bool:
    models = trial.equation(None).models
    if not models:
        return False
    if trial.k is None:
        rest = median([model.stated - model.anchor for model in models])
        return -_ROUNDED_SCORES <= rest <= median([abs(model.stated) for model in models]) / 2
    rates = [(model.stated - model.anchor + _ROUNDED_SCORES) / (model.k.middle + 1) for model in models]
    return 0 <= median(rates) <= MOST_PER_PARAMETER


def settle_sample_size(draft: Draft) -> None:
    """Read as n a column from which BIC or AICc follows, or one that is headed as a count of records and varies."""
    for column in draft.unknown_numbers():
        meaning = Meaning("n", LOOSE + column.position)
        sizes = [size for size in column.with_meaning(meaning).written if math.isfinite(size)]
        if not sizes or max(sizes) < _FEWEST_RECORDS or not all(size > 0 and size.is_integer() for size in sizes):
            continue
        if not draft.first("n") and not draft.is_for_xlaic and _gives_the_scores(draft, column):
            draft.recast(column, meaning, "is read as n, to fit the scores")
        elif _is_headed_as_n(column) and draft.varies_within_a_set(column):
            share = _share_with_sizes(draft, column)
            if share is None or share >= 0.5:
                draft.recast(column, meaning, "counts records, and is read as n")


def _is_headed_as_n(column: Column) -> bool:
    words, hints = words_in(column.header).texts, column.vocabulary.hints
    return any(hints("records", w) for w in words) and all(hints("records", w) or hints("counting", w) for w in words)


def _gives_the_scores(draft: Draft, column: Column) -> bool:
    """True if the scores follow from these sizes, and from no others. A residual df comes close to n, but varies."""
    sizes = _first_rows(column, "n").numbers

    def share_with(others: list[float]) -> float | None:
        return _share_with_sizes(draft, column.with_meaning(OTHER, others))

    share = _share_with_sizes(draft, column)
    if share is None or share <= 0.5 or not all(map(math.isfinite, sizes)):
        return False
    if (share_with([size * _ANOTHER_SIZE for size in sizes]) or 0) > 0.5:
        return False
    ends = {min(sizes), max(sizes)}
    return len(ends) == 1 or (share == 1 and all(share_with([size] * len(sizes)) != 1 for size in ends))


def _share_with_sizes(draft: Draft, sizes: Column) -> float | None:
    """The share of rows in which BIC or AICc follows from these sizes. None if the table cannot tell."""
    score, fit, counts = draft.first("BIC", "AICc"), draft.first("AIC", "loglik"), draft.having("k")[:1]
    if not score or not fit:
        return None
    tells_k = score.role == "BIC" and _has_decimals(score)  # whole scores fit any n with some k
    trials = (_Trial(score, fit, fit.meaning.factor, k) for k in [*counts, *[None] * tells_k])
    return max((trial.share(sizes) for trial in trials), default=None)

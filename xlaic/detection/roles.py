"""Settling what a column is from what it holds, where a stranger's header leaves doubt."""

import math

from xlaic.detection import column_arithmetic as arithmetic
from xlaic.detection.column_arithmetic import MOST_ROWS, share_explained, written
from xlaic.detection.draft import Draft
from xlaic.detection.group_names import mentions
from xlaic.detection.implied_columns import FEWEST_RECORDS, LOGLIK_FORMS, choose_k, choose_loglik, settle_fit_and_k
from xlaic.detection.loose_headers import words_of
from xlaic.detection.view import SAMPLE, is_words, mostly
from xlaic.reading.cells import is_blank, to_text
from xlaic.reading.column import Column
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import OTHER, RESULT_ROLES, SCORE_ROLES, Meaning
from xlaic.statistics import CRITERIA

_WITH_LOGLIK = [name for name, criterion in CRITERIA.items() if not criterion.quasi]
_NOT_K = "is not the number of parameters, and is carried along"
_LIKEST_AIC = ("AICc", "QAICc", "QAIC", "BIC")
_USUAL_MISCOUNT = 2.8  # a df that is further than this from k in every row is another figure
_HARDLY_EVER = 0.25  # a df that rises with the penalty in a smaller share of the steps is a residual df
_MOST_SCORES = 12  # columns that a delta or weight is tried against; more only repeat a criterion
_ROUNDED_K = 0.8  # how far apart two equal k may seem, when taken from rounded scores


def settle_roles(draft: Draft) -> None:
    for column in list(draft.columns):
        if column.role == "likelihood" and any(map(is_numeral, column.cells[:SAMPLE])):
            draft.recast(column, OTHER)  # not the kind of likelihood, so perhaps its value
        elif not draft.has_our_headers and _holds_something_else(column):
            draft.recast(column, OTHER, f"does not hold {column.role} values, and is carried along")
    _settle_lost_delta_signs(draft)
    score = draft.first(*_WITH_LOGLIK)
    if not score or not settle_fit_and_k(draft, score, _k_choices(draft)):
        _settle_roughly(draft, score)
    elif (k := draft.first("k")) and not draft.first("loglik", "n") and _belongs_to_a_test(draft, k):
        draft.recast(k, OTHER, _NOT_K)  # with n free, a test's df may fit AIC and BIC by chance
    for column in draft.having(*RESULT_ROLES):
        if reason := _why_no_result(draft, column):
            draft.recast(column, OTHER, f"{reason}, and is not checked")


def _settle_roughly(draft: Draft, score: Column | None) -> None:
    """Settle the log-likelihood and k where no columns, as they are headed, give the scores exactly."""
    if score:
        _settle_loglik(draft, score)
        _settle_k(draft, score)
    for k in draft.having("k"):
        if not _is_other_df(draft, k):
            return
        draft.recast(k, OTHER, _NOT_K)


def _holds_something_else(column: Column) -> bool:
    if column.role not in ("method", "measure", "k", "n", *RESULT_ROLES):
        return False
    cells = [cell for cell in column.cells[:SAMPLE] if not is_blank(cell)]
    if column.role in ("method", "measure"):  # `Method` may hold GLM and GAM, but `lmer REML` must be judged
        texts = [part for text in map(to_text, cells) for part in (text, *words_of(text))]
        return bool(cells) and not any(column.vocabulary.value(column.role, text) for text in texts)
    return mostly(is_words(cell, column.vocabulary) for cell in cells)


def _settle_lost_delta_signs(draft: Draft) -> None:
    """Read as deltas the columns whose Δ was lost: saved in a code page, ΔAIC becomes ?AIC."""
    for name in CRITERIA:
        columns = draft.having(name)
        with_zero = {column for column in columns if 0 in written(column)} if len(columns) > 1 else set()
        scores = [column for column in columns if column not in with_zero][:_MOST_SCORES]
        for column in columns:
            is_marked = column.header.startswith(("?", "\ufffd", "\uf044"))
            if is_marked or (column in with_zero and any(arithmetic.follows_as_delta(column, each) for each in scores)):
                draft.recast(column, Meaning("delta", criterion=name), f"is read as delta {name}")


def _k_choices(draft: Draft) -> list[Column]:
    def may_count_parameters(column: Column) -> bool:
        if column.role == "n" and not (draft.has_our_headers or draft.first("k")):
            return len(column.distinct) > 1 and any(number < FEWEST_RECORDS for number in written(column))
        return column.role == "other" and len(column.distinct) > 1

    return draft.having("k") + list(filter(may_count_parameters, draft.hinted("vague_k")))


def _settle_loglik(draft: Draft, score: Column) -> None:
    """Find the column, and the multiple of the log-likelihood in it, from which the scores follow."""
    stated = draft.first("loglik")
    vague = [column for column in draft.hinted("vague_loglik") + draft.hinted("deviance") if column.role == "other"]
    choices = [stated] if stated else vague
    for column in choices:
        factor = _loglik_factor(draft, score, column)
        if factor and not (stated and factor == stated.meaning.factor):
            choose_loglik(draft, column, factor)
            return


def _loglik_factor(draft: Draft, score: Column, column: Column) -> float | None:
    values, k = written(column), draft.first("k")
    factors = list(LOGLIK_FORMS)
    if column.role == "loglik":
        # Under a clear header only a sign that makes loglik negative is mended; the reverse is the author's slip.
        own = column.meaning.factor
        factors = [own] if any(value * own < 0 for value in values) else [own, -own]
    counts: list[list[float] | None] = [*map(written, _k_choices(draft))]
    for factor in factors:
        if any(share_explained(score, values, factor, each) > MOST_ROWS for each in counts or [None]):
            return factor
    # A deviance often differs from -2 loglik by a constant, and a likelihood may be relative to the best model's.
    is_relative = all(not (value < 0 or value > 1) for value in values)
    if column.role != "loglik" and (not k or is_relative or column in draft.hinted("deviance")):
        return None
    return next((factor for factor in factors if arithmetic.could_be_loglik(score, values, factor, k)), None)


def _settle_k(draft: Draft, score: Column) -> None:
    """Of several columns that may be k, choose the one that gives the scores."""
    loglik = draft.first("loglik")
    if not loglik:
        return
    values, factor = written(loglik), loglik.meaning.factor
    shares = {column: share_explained(score, values, factor, written(column)) for column in _k_choices(draft)}
    best = max(shares, key=shares.__getitem__, default=None)
    if best and shares[best] > MOST_ROWS:
        choose_k(draft, best)


def _is_other_df(draft: Draft, k: Column) -> bool:
    """True if the column is not k: `df` may be residual or a test's, and `K` a number of classes."""
    loglik, score = draft.first("loglik"), draft.first(*_WITH_LOGLIK)
    counts = written(k)
    if score and loglik and share_explained(score, written(loglik), loglik.meaning.factor, counts) > MOST_ROWS:
        return False
    if k.position == draft.label.position:  # it was all there was to name the models by
        return score is not None
    if score and mostly(count % 1 > 0 for count in counts):
        return True  # fractions that do not give the scores
    if _belongs_to_a_test(draft, k):
        return True
    if k not in draft.hinted("vague_df"):
        return False
    figures = written(score or loglik or k)
    if any(math.isfinite(figure) and not count > 0 for figure, count in zip(figures, counts, strict=True)):
        return True  # the null model of a test has none
    if score and loglik:
        implied = [stated / 2 + fit for stated, fit in zip(figures, loglik.numbers, strict=False)]
        return _is_far_from(counts, implied) if score.role == "AIC" else _falls_as_rises(counts, implied)
    others = draft.having(*_WITH_LOGLIK)
    if dearer := next((other for other in others if other.role != others[0].role), None):
        return _falls_as_rises(counts, [high - low for high, low in zip(dearer.numbers, figures, strict=False)])
    return False


def _belongs_to_a_test(draft: Draft, k: Column) -> bool:
    """True for degrees of freedom that name a test, or stand next to its statistic or its p-value."""
    if not mentions(k.vocabulary, "degrees_of_freedom", k.header):
        return False
    nearby = [column for column in draft.columns if abs(column.position - k.position) <= 1 and column.role != "model"]
    return any(mentions(k.vocabulary, "tests", column.header) for column in nearby)


def _is_far_from(counts: list[float], implied: list[float]) -> bool:
    gaps = [k - count for k, count in zip(implied, counts, strict=False) if math.isfinite(k - count)]
    if not gaps or max(gaps) - min(gaps) <= _ROUNDED_K:
        return False  # a constant gap is the audit's to explain
    return _falls_as_rises(counts, implied) or min(map(abs, gaps)) > _USUAL_MISCOUNT


def _falls_as_rises(counts: list[float], penalties: list[float]) -> bool:
    share = arithmetic.rise_together(counts, penalties)
    return share is not None and share < _HARDLY_EVER


def _why_no_result(draft: Draft, column: Column) -> str | None:
    scores = draft.having(column.meaning.criterion or "") or draft.having(*SCORE_ROLES)
    scores = scores[:_MOST_SCORES]
    if not scores:
        return None
    if column.role == "weight":
        namesakes = [other.position for other in draft.columns if other.header == column.header]
        if column.position < scores[0].position < max(namesakes):
            return "is a covariate"
        is_vague = "%" in column.header or column in draft.hinted("vague_weights")
        if is_vague and not any(arithmetic.could_be_weights(column, score) for score in scores):
            return "does not hold weights"
    elif not any(arithmetic.follows_as_delta(column, score) for score in scores):
        if any(arithmetic.is_stepwise(column, score) for score in scores):
            return "is the change from the row above"
        if not column.meaning.criterion and not any(arithmetic.has_a_delta(column, score) for score in scores):
            return "does not hold differences of scores"
    return None


def choose_criterion(draft: Draft) -> str | None:
    """Where the scores leave the choice open, the criterion of the author's own results, or else the nearest to AIC."""
    stated = {column.role: column for column in draft.having(*CRITERIA)}
    if "AIC" in stated or len(stated) == 1 or draft.first("score"):
        return None
    results = draft.having("delta", "weight")
    named = {column.meaning.criterion for column in results if column.meaning.criterion}
    if not stated:
        return next((column.meaning.criterion for column in draft.having("delta") if column.meaning.criterion), None)
    if not named and (delta := draft.first("delta")):
        named = {name for name, score in stated.items() if arithmetic.follows_as_delta(delta, score)}
    return named.pop() if len(named) == 1 and named <= stated.keys() else min(stated, key=_LIKEST_AIC.index)


def score_by_deltas(draft: Draft, criterion: str | None) -> bool:
    """Let the deltas stand in for the scores, where nothing else gives any. Returns True if they do."""
    deltas = draft.having("delta")
    if not deltas or draft.first(*SCORE_ROLES) or all(map(draft.first, CRITERIA[criterion or "AIC"].inputs)):
        return False
    named = [column for column in deltas if column.meaning.criterion]
    for column in named or deltas[:1]:
        sign = 1.0 if any(number > 0 for number in column.numbers) else -1.0
        draft.replace(column, column.with_meaning(Meaning(column.meaning.criterion or "score", factor=sign)))
        draft.remarks.append(f'"{column.header}" stands in for the scores: deltas give the same weights.')
    return True

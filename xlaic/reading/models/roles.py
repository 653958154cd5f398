"""Settling what a column is from what it holds, where a header leaves doubt."""

import math

from xlaic.reading.cells import is_blank, to_text
from xlaic.reading.column import SAMPLE, Column
from xlaic.reading.models.draft import Draft
from xlaic.reading.models.fit_columns import WITH_LOGLIK, settle_fit_and_k
from xlaic.reading.models.group_names import mentions
from xlaic.reading.models.loose_headers import LOOSE
from xlaic.reading.models.result_columns import drop_false_results, rise_together, settle_lost_delta_signs
from xlaic.reading.models.view import is_words, mostly
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import FORCED, OTHER, RESULT_ROLES, Meaning
from xlaic.reading.words import words_of

_NOT_K = "is not the number of parameters"
_USUAL_MISCOUNT = 2.8  # a df that is further than this from k in every row is another figure
_HARDLY_EVER = 0.25  # a df that rises with the penalty in a smaller share of the steps is a residual df
_ROUNDED_K = 0.8  # how far apart two equal k may seem, when taken from rounded scores


def settle_roles(draft: Draft) -> None:
    for column in list(draft.columns):
        if column.role == "likelihood" and any(map(is_numeral, column.cells[:SAMPLE])):
            draft.recast(column, OTHER)  # not the kind of likelihood, so perhaps its value
        elif not draft.has_our_headers and _holds_something_else(column):
            draft.recast(column, OTHER, f"does not hold {column.role} values")
    settle_lost_delta_signs(draft)
    score = draft.first(*WITH_LOGLIK)
    if not score or not settle_fit_and_k(draft, score):
        while (k := draft.first("k")) and k.meaning.rank != FORCED and _is_other_df(draft, k):
            draft.recast(k, OTHER, _NOT_K)
    elif (k := draft.first("k")) and not draft.first("loglik", "n") and _belongs_to_a_test(draft, k):
        draft.recast(k, OTHER, _NOT_K)  # with n free, a test's df may fit AIC and BIC by chance
    drop_false_results(draft)


def settle_unit(draft: Draft) -> None:
    """Read as a unit any column whose entries are all units of money, such as $ and $000, and differ."""
    for column in draft.unknown():
        if not all(is_blank(cell) or column.vocabulary.is_money(cell) for cell in column.distinct):
            continue
        meaning = Meaning("unit", LOOSE + column.position)
        if draft.varies_within_a_set(column.with_meaning(meaning)):
            draft.recast(column, meaning, "holds units")


def _holds_something_else(column: Column) -> bool:
    if column.role not in ("method", "measure", "k", "n", *RESULT_ROLES):
        return False
    cells = [cell for cell in column.cells[:SAMPLE] if not is_blank(cell)]
    if column.role in ("method", "measure"):  # `Method` may hold GLM and GAM, but `lmer REML` must be judged
        texts = [part for text in map(to_text, cells) for part in (text, *words_of(text))]
        return bool(cells) and not any(column.vocabulary.value(column.role, text) for text in texts)
    return mostly(is_words(cell, column.vocabulary) for cell in cells)


def _is_other_df(draft: Draft, k: Column) -> bool:
    """True if the column is not k: `df` may be residual or a test's, and `K` a number of classes."""
    loglik, scores, counts = draft.first("loglik"), draft.having(*WITH_LOGLIK), k.written
    if k.position == draft.label.position:  # it was all there was to name the models by
        return bool(scores)
    if scores and mostly(count % 1 > 0 for count in counts):
        return True  # fractions that do not give the scores
    if _belongs_to_a_test(draft, k):
        return True
    if k not in draft.hinted("vague_df"):
        return False
    figures = (scores[0] if scores else loglik or k).written
    if any(math.isfinite(figure) and not count > 0 for figure, count in zip(figures, counts, strict=True)):
        return bool(scores)  # the null model of a test has none
    if scores and loglik:
        implied = [stated / 2 + fit for stated, fit in zip(figures, loglik.numbers, strict=False)]
        return _is_far_from(counts, implied) if scores[0].role == "AIC" else _falls_as_rises(counts, implied)
    if dearer := next((other for other in scores if other.role != scores[0].role), None):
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
    return min(map(abs, gaps)) > _USUAL_MISCOUNT


def _falls_as_rises(counts: list[float], penalties: list[float]) -> bool:
    share = rise_together(counts, penalties)
    return share is not None and share < _HARDLY_EVER

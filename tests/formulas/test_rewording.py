"""Stored text from AICCHECK and EVTEXT is stale when it is untrue, and not when it is worded differently."""

import pytest

from tests.support.formula_books import Stored, as_calculated, make_book, stored_values
from xlaic.audit.stored.verification import verify
from xlaic.batch.calc import calculate
from xlaic.engine import wording
from xlaic.engine.rules import load_rules

CHECK, TEXT = "AICCHECK(A1:C3)", 'EVTEXT("Gamma","Weibull",A1:C3)'
WRAPS = ["{}", '"1. "&{}', '"STOPPED. "&LEFT({},70)&" ..."', 'IF(LEN({0})>99,LEFT({0},99)&" ...",{0})', "UPPER({})"]
RATIO = (
    'By AIC, the evidence ratio of "Gamma" to "Weibull" is 2.718, so "Gamma" has more support; '
    'that of "Weibull" to "Gamma" is 0.3679.'
)


def book(formula, stored, score=102, n=48):
    table = [["model", "AIC", "n"], ["Gamma", 100, 48], ["Weibull", score, n]]
    return as_calculated(make_book({"S": {"A1": table, "E1": Stored(f"={formula}", stored)}}))


def fresh(formula, **table):
    return stored_values(calculate(book(formula, "old", **table)).data)["S"]["E1"]


def is_stale(formula, stored, **table):
    return "stored-result-stale" in {f.rule for f in verify(book(formula, stored, **table), load_rules()).findings}


def wrapped(wrap, text):
    return fresh(wrap.format('"{}"'.format(text.replace('"', '""'))))


@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize(
    ("call", "old", "stale"),
    [
        (CHECK, "REFUSED sample-size-differs: These were fitted to unlike numbers of records. (1 of 9)", False),
        (CHECK, "REFUSED unit-differs: These were fitted in unlike units.", True),
        (CHECK, "UNVERIFIED sample-size-differs: These were fitted to unlike numbers of records.", True),
        (CHECK, "CONSISTENT", True),
        (CHECK, "not run", True),
        (TEXT, 'By AIC, "Gamma" has 2.72 times the support of "Weibull".', False),
        (TEXT, 'By AIC, "Weibull" has 2.72 times the support of "Gamma".', True),
        (TEXT, RATIO.replace("2.718", "2.731"), True),
        (TEXT, RATIO.replace("AIC", "BIC"), True),
        (TEXT, RATIO.replace("Weibull", "Pareto"), True),
        (TEXT, 'By AIC, "Gamma" and "Weibull" have equal support: the evidence ratio is 1 either way.', True),
        (TEXT, "Only one model is in use.", True),
    ],
)
def test_what_is_stale(wrap, call, old, stale):
    assert is_stale(wrap.format(call), wrapped(wrap, old), n=60 if call == CHECK else 48) == stale


@pytest.mark.parametrize("formula", [TEXT, f'{CHECK}&" "&{TEXT}', *(f"LEFT({TEXT},{n})" for n in range(58, 140, 7))])
@pytest.mark.parametrize("score", [100, 100.001, 102, 115, 60, 1e12])
def test_todays_sentence_survives_a_later_rewording(formula, score, monkeypatch):
    stored, sentence = fresh(formula, score=score), wording.ratio_sentence
    monkeypatch.setattr(wording, "ratio_sentence", lambda *pair: sentence(*pair).replace("evidence ratio", "odds"))
    assert fresh(formula, score=score) != stored
    assert not is_stale(formula, stored, score=score)
    if "LEFT" not in formula:
        assert is_stale(formula, stored, score=score * 1.001)


@pytest.mark.parametrize(("ratio", "stale"), [("1.00000000000043", False), ("1.0000005", False), ("1.0005", True)])
def test_a_stored_sentence_may_favour_a_model_that_ties(ratio, stale):
    stored = f'By AIC, the evidence ratio of "Gamma" to "Weibull" is {ratio}, so "Gamma" has more support.'
    assert is_stale(TEXT, stored, score=100.000001) == stale


def test_the_favoured_model_counts_where_the_ratio_is_cut_off():
    formula = f'MID({TEXT},FIND(" so ",{TEXT}),29)'
    assert is_stale(formula, fresh(formula, score=98))


def test_a_message_without_its_status_is_compared_by_its_figures():
    formula = f'MID({CHECK},FIND(":",{CHECK})+2,999)'
    assert not is_stale(formula, "Some were fitted to 48 records, and some to 60.", n=60)
    assert is_stale(formula, "Some were fitted to 48 records, and some to 55.", n=60)


@pytest.mark.parametrize(
    ("formula", "stored"),
    [
        ('AICCHECK(A1:C3,,,"status")', "consistent"),
        (f'IF(LEFT({CHECK},7)="REFUSED","Do not use these weights","These weights may be used")', "These may be used"),
        ('IF(AICCHECK(A1:C3,,,"status")="refused","The set is refused","The set is fine")', "The set is fine"),
        (f'A2&": "&{CHECK}', "Pareto: REFUSED sample-size-differs: They differ."),
    ],
)
def test_a_formulas_own_words_must_be_the_same(formula, stored):
    assert is_stale(formula, stored, n=60)


def test_cells_made_from_reworded_text_are_not_stale_and_calc_stores_the_new_words():
    old = 'By AIC, "Gamma" has 2.72 times the support of "Weibull".'
    cells = {"A1": [["model", "AIC"], ["Gamma", 100], ["Weibull", 102]], "F1": Stored("=EXOTIC(B2)", 5)}
    cells["E1"] = [[Stored(f"={TEXT}", old)], [Stored("=LEFT(E1,12)", old[:12])], [Stored("=LEN(E1)", len(old))]]
    data = as_calculated(make_book({"S": cells}))
    assert verify(data, load_rules()).findings == []
    values = stored_values(calculate(data).data)["S"]
    assert (values["E1"], values["F1"]) == (fresh(TEXT), 5)

"""A cell, `check --range` and `compare` read a table alike. The tables are synthetic."""

import json
import math
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlaic
from tests.support.extra_columns import sound_table
from tests.support.formula_books import make_book, stored_values
from tests.support.tables import DATA, block, compared, grid, loud
from xlaic.batch.calc import calculate
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.engine.rules import load_rules
from xlaic.functions import FUNCTIONS, call
from xlaic.reading.addresses import Area, address
from xlaic.reading.cells import NA_ERROR, VALUE_ERROR

CASES = json.loads((DATA / "cells.json").read_text(encoding="utf-8"))
SHARES = [math.exp(-delta / 2) for delta in (0, 2.4, 4.6)]
WEIGHTS = [share / sum(SHARES) for share in SHARES]  # of the scores 208.6, 211 and 213.2


def is_allowed(got, answer):
    if answer == "refused":
        return got == VALUE_ERROR
    if isinstance(answer, dict):
        says = [word.lower() in str(got).lower() for word in (*answer["says"], *answer.get("not", ()))]
        return says == [True] * len(answer["says"]) + [False] * len(answer.get("not", ()))
    return got == pytest.approx(answer, rel=1e-6)


def assert_answers(case, cells):
    for row, (formula, answers) in enumerate(case["formulas"].items(), 100):
        assert any(is_allowed(cells[f"A{row}"], answer) for answer in answers), (formula, cells[f"A{row}"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])
def test_typed_in_a_workbook(case):
    arrays = {area: f"{{{formula}}}" for area, formula in case.get("spill", {}).items()}
    book = make_book({"S": {"A1": case["rows"], **arrays, "A100": [[formula] for formula in case["formulas"]]}})
    assert_answers(case, stored_values(calculate(book).data)["S"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])
def test_typed_in_libreoffice(case, office):
    with office.open() as book:
        for row, cells in enumerate(case["rows"]):
            for column, cell in enumerate(cells):
                book.write("Sheet1", address(row, column), cell)
        for area, formula in case.get("spill", {}).items():
            book.enter("Sheet1", area, formula, array=True)
        for row, formula in enumerate(case["formulas"], 100):
            book.enter("Sheet1", f"A{row}", formula)
        assert_answers(case, book.sheet())


@pytest.mark.parametrize(
    "table",
    [
        "Model,AIC / Min,208.6 / A,208.6 / B,211 / C,213.2",
        "Model,AIC / A,208.6 / Avg,210.93 / B,211 / C,213.2 / Max,213.2",
        "Model,AIC / A,208.6 / B,211 / C,213.2 / , / Lowest AIC,208.6 / Total,632.8 / Source: own fits,",
        "Model,AIC / A,208.6 / B,211 / C,213.2 / Std dev,2.3",
        "Motor fits, / Valuation year,2026 / , / Model,AIC / A,208.6 / B,211 / C,213.2",
        "Fits,,, / ,A,B,C / k,2,3,2 / AIC,208.6,211,213.2",
        "Model,A,B,C,Min / AIC,208.6,211,213.2,208.6",
        "Model,LL,B,C / AIC,208.6,211,213.2",
        "Criterion,A,B,C / AIC,208.6,211,213.2",
        "Model,-ℓ,k / A,102.3,2 / B,102.5,3 / C,104.6,2",
        "Model,ℓ(θ),Parameters / A,-102.3,2 / B,-102.5,3 / C,-104.6,2",
        "Model,-2l,k / A,204.6,2 / B,205,3 / C,209.2,2",
        "Model,AIC,0.95,0.99 / A,208.6,10,20 / B,211,11,19 / C,213.2,12,25",
        "Model,delta AIC / A,0 / B,2.4 / C,4.6",
        "Date,Model,AIC / 2026-01-05,A,208.6 / 2026-01-06,B,211 / 2026-01-07,C,213.2",
        "Model,AIC,Scale / A,208.6,$ / B,211,USD / C,213.2,dollars",
        "Model,AIC,Link / A,208.6,log / B,211,identity / C,213.2,log",
        "208.6 / 211 / 213.2",
        "208.6,211,213.2",
        "AIC / 208.6 / 211 / 213.2 / ",
        "AIC,208.6,211,213.2",
        ",A,208.6, / ,B,211, / ,C,213.2,",
    ],
)
def test_the_same_three_models(table):
    result = compared(table)
    assert (result.status, loud(result.findings)) == ("unverified", [])
    assert list(result.weights.values()) == pytest.approx(WEIGHTS)


@pytest.mark.parametrize(
    ("table", "rule"),
    [
        ("Model,AIC,T / A,828.7,48 / B,825.8,48 / C,776.4,45", "column-may-count-records"),
        ("Model,AIC,Umfang / A,31201.5,67576 / B,31150.2,67524 / C,31190.9,67576", "column-may-count-records"),
        ("Model,A,B / Effectif,120,100 / AIC,824,682", "column-may-count-records"),
        ("Model,AIC,Basis / A,208.6,EUR / B,211,GBP", "unit-not-convertible"),
        ("Model,AIC,Amounts / A,208.6,millions / B,911,units", "unit-differs"),
        ("Model,AIC,Divisor / A,208.6,1000 / B,911,1", "words-show-unit"),
        ("Model,AIC / Gamma ($000),208.6 / Burr,911", "words-show-unit"),
        ("Model,AIC,Y / A,4388.5,cost / B,512.9,log(cost)", "label-shows-transform"),
        ("Model,AIC,Target / A,4388.5,paid / B,512.9,ln_paid", "label-shows-transform"),
        ("Model,AIC,Scale / A,4388.5,raw / B,512.9,log", "label-shows-transform"),
        ("Model,AIC,Logged? / A,4388.5,no / B,512.9,yes", "label-shows-transform"),
        (",Price,ln(Price) / AIC,4388.5,512.9", "label-shows-transform"),
        ("Model,AIC / Gamma,9421 / Weibull,9430 / Burr,9402 / Normal,1310", "leader-on-another-scale"),
        ("Model,k,n,AIC / power,3,50,140.05 / logistic curve,3,50,141 / line,3,50,281.2", None),
        ("Model,k,n,AIC / power,3,50,140.05 / cubic,4,50,141 / line,3,50,281.2", "gap-of-a-constant"),
        ("Model,SSE,k,n,AIC / power,60,3,50,15.12 / line,1030,3,50,157.26", None),
        ("Model,loglik,AIC / A,-410.3,4.59 / B,-401.9,4.52", "score-below-fit"),
        ("Model,loglik,AIC / A,410.3,-4.49 / B,431.9,-4.69", "scores-look-divided"),
        ("Model,n,AIC,BIC / A,180,5.492,5.598 / B,180,5.388,5.565", "scores-look-divided"),
        ("Model,AIC / A,208.6 / B,211 / C,213.2 / Average,211.4", "row-may-be-summary"),
        ("Model,AIC / A,208.6 / B,211 / , / Model,AIC / C,90 / D,92", "row-unclear"),
        ("Model,L,k / A,0.02,2 / B,0.05,3", "scores-missing"),
        ("208.6 / failed / 213.2", "score-not-a-number"),
        ("208.6 / -211 / 213.2", "sign-differs"),
        ("Model,AIC,Deviance / A,826,820 / B,748,740", None),
        ("Model,AIC,Year / A,80826.1,2024 / B,80786.4,2023 / C,80830,2024", None),
        ("Model,AIC / Poisson,9421 / Poisson trend,9330 / Binomial,9402 / NB,1310", None),
    ],
)
def test_what_stops_a_ranking(table, rule):
    rules = [name for name, _ in loud(compared(table).findings)]
    assert rule in rules if rule else not rules


def test_an_average_of_two_models_is_no_third():
    assert list(compared("Model,AIC / A,208.6 / B,211 / Average,209.8").weights) == ["A", "B"]


@pytest.mark.parametrize(
    ("table", "rule"),
    [
        ("Model,AIC,Size,waive,reason / A,364,60,, / B,280,48,{},nodes of the grid", "column-may-count-records"),
        (
            "Model,AIC,waive,reason / Gamma A,828,, / Burr A,825,, / Gamma B,1464,{},links / Burr B,1459,,",
            "groups-unclear",
        ),
        (
            "Model,AIC,waive,reason / GLM north,828,{},a term / GAM north,825,, / GLM south,826,, / GAM south,829,,",
            "groups-unclear",
        ),
    ],
)
def test_a_question_can_be_answered_in_the_table(table, rule):
    assert compared(table.format(rule)).status == "waived"


def test_a_ratio_is_refused_only_where_the_doubt_touches_it():
    table = grid("Model,AIC,T / A,828.7,48 / B,825.8,48 / C,776.4,45")
    assert call("EVRATIO", ["B", "A", table]) == pytest.approx(math.exp(1.45))
    assert call("EVRATIO", ["C", "A", table]) == VALUE_ERROR
    groups = grid("model,AIC / Gamma A,828.7 / Burr A,825.8 / Gamma B,1464.2 / Burr B,1459.3")
    assert call("EVRATIO", ["Burr A", "Burr B", groups]) == VALUE_ERROR


def test_bare_scores_that_tie_or_come_with_fifteen_digits():
    scores = block([1 / 3], [1 / 3], [2 + 1 / 3])
    assert call("AICWEIGHT", [0.333333333333333, scores]) == pytest.approx(1 / (2 + math.exp(-1)))
    assert call("EVRATIO", [5.0, 5.0]) == 1
    assert call("EVRATIO", [828.7, 0.0]) == call("EVRATIO", [1.0, 2.0, block([None], [None])]) == VALUE_ERROR


def test_a_lost_score_is_no_padding():
    assert call("AICWEIGHT", [1.0, block([1], [2], [NA_ERROR])]) == VALUE_ERROR
    assert call("AICWEIGHT", ["A", block(["model", "AIC", "n"], ["A", 1, 9], ["B", NA_ERROR, NA_ERROR])]) == VALUE_ERROR


def test_the_check_names_all_that_was_set_aside():
    table = grid("Fits,,, / Model,AIC,KS,Tool / A,208.6,0.1,R / B,211,0.2,R / Min,208.6,,")
    said = call("AICCHECK", [table])
    assert 'Set aside: "KS" (other figures), "Tool" (the same for all).' in said
    assert '"Fits" in row 1 of the range, "Min" in row 5 of the range.' in said
    assert said.endswith(" ".join(xlaic.compare(table).set_aside))


def test_only_the_commands_advice_names_an_option():
    texts = [rule.entry[part] for rule in load_rules().rules.values() for part in ("message", "remedy")]
    texts += [each.help for function in FUNCTIONS.values() for each in (function, *function.parameters)]
    assert [text for text in texts if " --" in text and "xlaic new" not in text] == []


def test_sound_tables_with_extra_columns_are_seldom_refused():
    random = Random(2027)
    refused = sum(call("AICTABLE", [block(*sound_table(random))]) == VALUE_ERROR for _ in range(2000))
    assert refused < 10


SLIPS = [None, "", "NA", "Min", "Total", "AIC", "n", "log(y)", "$000", "USD", "men", "women", 0.0, 48.0, -3.5, 9000.1]


@st.composite
def any_table(draw):
    random = draw(st.randoms(use_true_random=True))
    rows = sound_table(random)
    blank = [None] * len(rows[0])
    for _ in range(random.randint(0, 2)):
        rows.insert(random.randint(0, len(rows)), list(random.choice([blank, *rows])))
    for _ in range(random.choice([0, 0, 1, 2, 8])):
        random.choice(rows)[random.randrange(len(blank))] = random.choice(SLIPS)
    rows = rows[random.choice([0, 0, 0, 1]) :]
    return block(*(zip(*rows, strict=True) if random.random() < 0.3 else rows))


@given(any_table(), st.integers(0, 3), st.integers(0, 3))
def test_every_interface_gives_one_verdict(tmp_path_factory, table, top, left):
    path = tmp_path_factory.getbasetemp() / "any.xlsx"
    path.write_bytes(make_book({"S": {address(top, left): list(map(list, table)), "AZ99": "the end"}}))
    area = Area(top, left, top + len(table) - 1, left + len(table[0]) - 1)
    report = check_file(str(path), Request(ranges=[(None, area)]))
    verdicts = [verdict for _, verdict in report.sets()]
    assert verdicts, report.error
    if len(verdicts) > 1:
        assert call("AICCHECK", [table]).startswith("REFUSED")
        with pytest.raises(xlaic.Refused):
            xlaic.compare(table).weights  # noqa: B018
        return
    (verdict,), python = verdicts, xlaic.compare(table).verdict
    assert (python.status, python.weights, call("AICCHECK", [table, None, None, "status"])) == (
        verdict.status,
        verdict.weights,
        verdict.status,
    )
    weights = [call("AICWEIGHT", [label, table]) for label in python.labels]
    assert weights == (list(verdict.weights) or [VALUE_ERROR] * len(weights))

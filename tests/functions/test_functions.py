import math
import subprocess
import sys

import pytest
from scipy import stats

import xlaic
from tests.support.tables import ROOT, block, grid
from xlaic.engine import queries, wording
from xlaic.functions import arguments, call
from xlaic.reading.cells import VALUE_ERROR, CellError, Logical

TWO = block(["Model", "AIC"], ["A", 244], ["B", 238])
UNEVEN = grid("model,AIC,n / Base,100,1110 / Age,98,1110 / Area,99,1110 / With credit score,90,1088 / ,95,1110")


def test_the_reason_names_the_models_both_values_and_the_remedy():
    assert call("AICCHECK", [UNEVEN[:5]]) == (
        'REFUSED sample-size-differs: "With credit score" has n = 1,088; the other 3 have 1,110. '
        "Refit all on the common records. (1 of 2)"
    )


def test_every_finding_can_be_asked_for():
    lines = [call("AICCHECK", [UNEVEN, None, None, float(item)]) for item in range(1, 5)]
    assert [line.split()[1:2] for line in lines] == [
        ["label-blank:"],
        ["sample-size-differs:"],
        ["basis-undeclared:"],
        [],
    ]
    assert call("AICCHECK", [UNEVEN, None, None, "Status"]) == "refused"


def test_aiccheck_explains_an_unknown_label():
    table = grid("model,AIC / Burr,10 / Gamma,12")
    assert 'The nearest is "Burr"' in call("AICCHECK", [table, None, None, None, "Bur"])


def test_a_ratio_needs_only_its_pair_to_compare():
    assert call("EVRATIO", ["Age", "Base", UNEVEN]) == pytest.approx(math.e)
    assert call("EVRATIO", ["Age", "With credit score", UNEVEN]) == VALUE_ERROR
    assert call("EVRATIO", ["A", "B", grid("model,AIC / A,1 / B,2 / a,3")]) == VALUE_ERROR


def test_a_pair_keeps_the_criterion_of_its_set():
    table = grid("model,AIC,BIC / A,,10 / B,,12 / C,9,14")
    assert call("EVRATIO", ["A", "B", table]) == VALUE_ERROR
    assert call("EVRATIO", ["A", "B", table, "BIC"]) == pytest.approx(math.e)


@pytest.mark.parametrize("label", [" paréto ", "PARE\u0301TO", "Paréto\u00a0", "Ｐaréto", "Par\u200béto"])
def test_labels_match_whatever_their_spelling(label):
    assert call("AICWEIGHT", [label, block(["Paréto", 1], ["B", 1])]) == 0.5


@pytest.mark.parametrize("label", ["A*", "?", 1.0, None, "", CellError("#N/A"), Logical.TRUE])
def test_no_wildcards_and_no_positions(label):
    assert call("AICWEIGHT", [label, TWO]) == VALUE_ERROR


def test_a_range_of_labels_keeps_its_shape():
    ((a, blank), (unknown, b)) = call("AICWEIGHT", [(("A", None), ("C", "B")), TWO])
    assert (a, blank, unknown, b) == (pytest.approx(0.04742587), "", VALUE_ERROR, pytest.approx(0.95257413))


@pytest.mark.parametrize("score", [None, "", "n/a", CellError("#DIV/0!"), Logical.TRUE, math.inf, "nan", "1_0"])
def test_a_bad_score_refuses(score):
    assert call("AICWEIGHT", ["A", (("Model", "AIC"), ("A", 1.0), ("B", score))]) == VALUE_ERROR


def test_true_is_not_answered_from_the_table_that_held_1():
    assert call("AICWEIGHT", ["A", (("A", 1.0), ("B", 1.0))]) == 0.5
    assert call("AICWEIGHT", ["A", (("A", 1.0), ("B", Logical.TRUE))]) == VALUE_ERROR


def test_a_header_that_is_a_number_is_not_a_model():
    assert call("AICWEIGHT", ["A", block(["Model", 2025], ["A", 3000], ["B", 3000])]) == VALUE_ERROR


def test_filling_down_judges_the_table_once(monkeypatch):
    judged, judge = [], queries.judge
    monkeypatch.setattr(queries, "judge", lambda *given: judged.append(1) or judge(*given))
    arguments._judged_table.cache_clear()
    rows = [[f"m{index}", index % 7] for index in range(300)]
    assert sum(call("AICWEIGHT", [label, block(*rows)]) for label, _ in rows) == pytest.approx(1)
    assert judged == [1]


def test_models_tied_at_the_edge_all_enter_the_confidence_set():
    _, *rows = call("AICTABLE", [block(["A", 0], ["B", 4], ["C", 4], ["D", 9]), None, None, 0.8])
    assert [(row[0], row[7].value) for row in rows] == [(1, True), (2, True), (2, True), (4, False)]


@pytest.mark.parametrize(("gap", "ranks"), [(1e-12, [1, 1, 3]), (1e-6, [1, 1, 3]), (1e-4, [1, 2, 3])])
def test_ranks_and_sentences_agree_on_a_tie_and_weights_ignore_it(gap, ranks):
    table = block(["Model", "AIC"], ["A", 240], ["B", 240 + gap], ["C", 250])
    _, *rows = call("AICTABLE", [table])
    assert [row[0] for row in rows] == ranks
    assert rows[0][5] / rows[1][5] - 1 == pytest.approx(gap / 2, rel=0.02, abs=0)
    is_tie = ranks[1] == 1
    assert ("equal support" in call("EVTEXT", ["B", "A", table])) == is_tie
    assert ("shares the lead" in wording.leader_sentence(xlaic.compare(table).verdict)) == is_tie


def test_a_level_that_is_reached_exactly_closes_the_set():
    _, *rows = call("AICTABLE", [block(["A", 0], ["B", 2 * math.log(3)]), None, None, 0.75])
    assert [row[7].value for row in rows] == [True, False]


def test_the_sentence_survives_overflow():
    # exp(1500) = 2.7652e651
    text = call("EVTEXT", ["B", "A", block(["Model", "BIC"], ["A", 100], ["B", 3100])])
    assert text == (
        'By BIC, the evidence ratio of "B" to "A" is 3.62 x 10^-652, so "A" has more support; '
        'that of "A" to "B" is 2.77 x 10^651.'
    )


@pytest.mark.parametrize("entry", [None, "infinite", math.inf, CellError("#NUM!")])
def test_an_entry_counts_however_small_its_weight(entry):
    table = (("model", "AIC", "mean"), ("A", 100.0, 5.0), ("B", 9000.0, entry))
    assert call("AICAVERAGE", ["mean", table]) == VALUE_ERROR


def test_importance_reads_terms_as_a_formula_does():
    table = grid('model,AIC,terms / a,0,"age, area" / b,0,age*area / c,0,"poly(age, 2)" / d,0,')
    importance = {term: call("AICIMPORTANCE", [term, table]) for term in ("Age", "area:age", "poly(age,2)", "ag")}
    assert importance == {"Age": 0.5, "area:age": 0.25, "poly(age,2)": 0.25, "ag": VALUE_ERROR}


def test_a_fit_on_log10_rescales_to_the_lognormal():
    amounts = [120.0, 950.0, 4300.0, 87.0]
    logs, sum_ln = [math.log10(y) for y in amounts], sum(map(math.log, amounts))
    fitted = float(stats.norm.logpdf(logs, *stats.norm.fit(logs)).sum())
    refit = stats.lognorm.logpdf(amounts, *stats.lognorm.fit(amounts, floc=0)).sum()
    assert call("AICRESCALE", [fitted, 4.0, "log10", 1.0, "loglik", sum_ln]) == pytest.approx(refit)


@pytest.mark.parametrize(
    "given",
    [
        [28, None, 1000, 1],
        [None, 5, 1000, 1],
        [28, 5, None, 1],
        [28, 5, 0, 1],
        [28, 5, -1000, 1],
        [28, 5, "-1000", "-1"],
        [28, 5, True, 1],
        [28, -5, 1000, 1],
        [28, 5, "thousnds", 1],
        [28, 5, "ln", 1],
        [28, 5, 1, "ln"],
        [28, 5, 1000, 1, "deviance"],
        [28, 5, 1000, 1, "QAIC"],
    ],
)
def test_a_rescaling_is_never_guessed(given):
    assert call("AICRESCALE", block(given)[0]) == VALUE_ERROR


def test_the_catalogue_needs_only_the_standard_library(tmp_path):
    script = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from xlaic.functions import call
print(call("AICWEIGHT", ["A", (("A", 1.0), ("B", 1.0))]))
"""
    assert subprocess.check_output([sys.executable, "-I", "-S", "-c", script], text=True, cwd=tmp_path) == "0.5\n"


@pytest.mark.parametrize("formula", ["y ~ age - 1", "(age + area)^2", "(age + sex)*area", "age + sex - sex", "0 + age"])
def test_a_term_is_found_inside_a_formula(formula):
    table = block(["model", "AIC", "terms"], ["a", 0, formula], ["b", 0, "age*sex - age"], ["c", 0, "vehicle-age"])
    assert call("AICIMPORTANCE", ["age", table]) == pytest.approx(1 / 3)


@pytest.mark.parametrize("units", [("$000", "$"), ("USD thousands ($000)", "USD"), ("£m", "GBP thousands")])
def test_units_in_words(units):
    assert call("AICRESCALE", [28.0, 5.0, *units]) == pytest.approx(28 + 10 * math.log(1000))


def test_a_pair_that_declares_its_own_criterion_keeps_it():
    table = grid("model,score,criterion / A,1,AIC / B,10,BIC / C,12,BIC")
    assert call("EVTEXT", ["B", "C", table]).startswith('By BIC, the evidence ratio of "B" to "C" is 2.718')


def test_a_pair_does_not_escape_what_the_whole_set_reveals():
    table = grid("model,loglik,k,AIC / A,-120.1,2,246.2 / B,-118.1,3,244.2 / C,-117.1,3,240.2 / D,-117.1,4,242.2")
    assert call("EVRATIO", ["A", "B", table]) == VALUE_ERROR

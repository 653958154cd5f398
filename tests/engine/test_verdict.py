import math
import re

import pytest
from scipy import stats

import xlaic
from tests.support.tables import block, compared, loud, rules_of
from xlaic.functions import call

BASIS = "n,data,response,observation,unit,likelihood"
SAME = "40,motor,amount,claim,USD,full"


@pytest.mark.parametrize(
    ("table", "named", "criterion", "score"),
    [
        ("model,BIC / A,7", None, "BIC", 7),
        ("model,BIC,AIC / A,7,5", None, "AIC", 5),
        ("model,BIC,AIC / A,7,5", "bic", "BIC", 7),
        ("model,BIC,AIC / A,7,", None, "BIC", 7),
        ("model,loglik,k / A,-3,1", None, "AIC", 8),
        ("model,-2LL,k / A,6,1", None, "AIC", 8),
        ("model,loglik,k,n,AIC / A,-3,1,10,8", "BIC", "BIC", 6 + math.log(10)),
        ("model,loglik,k,n,criterion / A,-3,1,10,AICc", None, "AICc", 8.5),
        ("model,loglik,k,chat / A,-3,1,2", "QAIC", "QAIC", 7),
        ("model,score,criterion / A,7,SBC", None, "BIC", 7),
        ("A,7", None, None, 7),
        ("A,7", "BIC", "BIC", 7),
    ],
)
def test_which_criterion_ranks(table, named, criterion, score):
    result = compared(table, named)
    assert (result.status, result.criterion, result.verdict.scores[0]) == (
        "unverified",
        criterion,
        pytest.approx(score),
    )


@pytest.mark.parametrize("table", ["model,AIC / A,7", "model,score,criterion / A,7,AIC", "model,loglik,k / A,-3,1"])
def test_one_criterion_never_stands_in_for_another(table):
    assert loud(compared(table, "BIC").findings) == [("scores-missing", None)]


def test_what_is_not_declared_is_listed():
    assert compared(f"model,AIC,{BASIS} / A,1,{SAME} / B,2,{SAME}").status == "consistent"
    assert compared(f"model,score,{BASIS} / A,1,{SAME} / B,2,{SAME}").not_checked == ["criterion"]
    assert compared(f"model,AIC,{BASIS} / A,1,{SAME} / B,2,{SAME}".replace("USD", "")).not_checked == ["unit"]
    prints = f"model,AIC,{BASIS} / A,1,{SAME}".replace("data", "fingerprint").replace("motor", "n=40 sum=40 sumsq=40")
    assert compared(prints).status == "consistent"


def test_sets_may_be_interleaved_and_declare_different_columns():
    table = "model,set,AIC,BIC,unit / A,x,0,,USD / A,y,,0, / B,X ,2,,USD / ,,,, / B,y,,4,"
    assert compared(table, set="x").weights["A"] == pytest.approx(1 / (1 + math.exp(-1)))
    assert compared(table, set="y").weights["A"] == pytest.approx(1 / (1 + math.exp(-2)))
    assert compared(table, set="y").criterion == "BIC"


def test_a_model_with_no_set_refuses_the_sets_it_might_belong_to():
    assert compared("model,set,AIC / A,x,0 / B,x,1 / C,,2 / D,y,3", set="x").status == "refused"


def test_an_excluded_model_is_not_judged():
    result = compared("model,AIC,n,use,reason / A,1,40,, / B,#NUM!,39,FALSE,no fit / C,1,40,yes,")
    assert dict(result.weights) == {"A": 0.5, "C": 0.5}
    assert result.verdict.exclusions == [("B", "no fit", 1)]


def test_a_waiver_covers_its_own_model_only():
    table = "model,AIC,converged,waive,reason / A,1,yes,, / B,2,no,not-converged,flat ridge"
    assert compared(table).status == "waived"
    assert 'Waived because "flat ridge"' in compared(table).findings[0].message
    assert loud(compared(f"{table} / C,3,no,,").findings) == [("not-converged", "C4")]


@pytest.mark.parametrize(
    ("column", "a", "b"),
    [
        ("truncation", "1000", '"1,000"'),
        ("truncation", "none", "0"),
        ("transform", "log", "ln"),
        ("observation", "claim", "Per claim"),
        ("method", "ML", "maximum likelihood"),
        ("n", "1110", '"1,110"'),
        ("fingerprint", "n=2 sum=3 sumsq=5 sumln=0.69314718056", "N=2 sum=3.0 sumsq=5e0 sumln=0.6931471805599"),
        ("fingerprint", "n=2 sum=1e-16 sumsq=2", "n=2 sum=-3e-17 sumsq=2"),
        ("chat", "1.5", "2.5"),
        ("response", "claim amount", "Claim amount."),
        ("likelihood", "kernel", "constants dropped"),
    ],
)
def test_no_false_alarm(column, a, b):
    assert loud(compared(f"model,AIC,{column} / A,1,{a} / B,2,{b}").findings) == []


def test_differing_chat_refuses_unless_the_criterion_is_known_to_ignore_it():
    table = "model,loglik,k,chat / A,-120,2,1.5 / B,-116,3,2.5"
    assert [compared(table, named).status for named in (None, "QAIC", "AIC")] == ["refused", "refused", "unverified"]


AMOUNTS = [1200.0, 560.0, 8900.0, 2300.0, 410.0, 15000.0]


def lognormal(amounts):
    return float(stats.lognorm.logpdf(amounts, *stats.lognorm.fit(amounts, floc=0)).sum())


def normal(values):
    return float(stats.norm.logpdf(values, *stats.norm.fit(values)).sum())


@pytest.mark.parametrize(
    ("fit", "change"),
    [
        (lognormal, lambda y: y / 1000),
        (lognormal, lambda y: y * 0.92),
        (normal, math.log),
        (normal, math.log10),
        (normal, lambda y: math.log(y / 1000)),
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_following_the_remedy_makes_one_model_tie_with_itself(fit, change, first):
    changed = [change(y) for y in AMOUNTS]
    rows = {
        label: [label, loglik, 2, call("AICFINGERPRINT", [block(values)]), None]
        for label, loglik, values in (("raw", lognormal(AMOUNTS), AMOUNTS), ("changed", fit(changed), changed))
    }
    table = [["model", "loglik", "k", "fingerprint", "rescaled"], *list(rows.values())[:: 1 if first else -1]]
    message = xlaic.compare(table).findings[0].message
    given, label, mark = re.search(r'=AICRESCALE\((.*)\) as the loglik of "(\w+)". Put (\S+) in', message).groups()
    rows[label][1], rows[label][4] = call("AICRESCALE", [part.strip(' "') for part in given.split(",")]), mark
    assert xlaic.compare(table).weights["raw"] == pytest.approx(0.5)


def test_a_rescaling_does_not_excuse_other_records():
    table = "model,AIC,fingerprint,rescaled / A,1,n=2 sum=3 sumsq=5, / B,2,n=2 sum=4 sumsq=8,yes"
    assert "fingerprint-differs" in rules_of(compared(table))


@pytest.mark.parametrize(
    ("columns", "values", "n_exact"),
    [("censoring", "none", "40"), ("censoring", "50000", "n_exact"), ("censoring,n_exact", "50000,37", "37")],
)
def test_the_remedy_counts_only_exact_amounts(columns, values, n_exact):
    table = f"model,AIC,n,unit,{columns} / A,28,40,$000,{values} / B,66,40,USD,{values}"
    assert f"=AICRESCALE(28, {n_exact}, 1000, 1)" in compared(table).findings[0].message


@pytest.mark.parametrize(
    ("header", "factor", "plus"),
    [("loglik", 1, 0), ("NLL", -1, 0), ("-2LL", -2, 0), ("twologlik", 2, 0), ("AIC", -2, 4), ("QAIC", -2 / 1.6, 6)],
)
def test_the_remedy_suits_the_column(header, factor, plus):
    fitted, refit = (factor * lognormal([y / size for y in AMOUNTS]) + plus for size in (1000, 1))
    table = [
        ["model", header, "k", "n", "chat", "unit"],
        ["A", refit, 2, 6, 1.6, "$"],
        ["B", fitted, 2, 6, 1.6, "$000"],
    ]
    formula = re.search(r"enter =(.*) as the", xlaic.compare(table).findings[0].message)[1]
    entered = eval(formula, {"AICRESCALE": lambda *given: call("AICRESCALE", block(given)[0])})
    assert entered == pytest.approx(refit)


def test_logs_are_brought_to_the_unit_that_the_rest_are_brought_to():
    table = "model,AIC,n,unit,transform,sum_ln / A,100,10,$000,none,5 / B,240,10,USD,none,74 / C,90,10,USD,ln,"
    assert '"ln", 1, "score", 74)' in compared(table).findings[1].message


@pytest.mark.parametrize(
    ("table", "rule"),
    [
        ("model,AIC,unit,currency / A,1,thousands,USD / B,2,thousands,EUR", "unit-not-convertible"),
        ("model,AIC,data,sample / A,1,motor,all / B,2,motor,train", "records-differ"),
        ("model,AIC,n,observations / A,1,40,40 / B,2,40,38", "sample-size-differs"),
        ("model,AIC,data / A,1,20240101120001 / B,2,20240101120030", "records-differ"),
        ("model,AIC,unit / A,1,USD / B,2,TBC", "basis-partly-declared"),
        ("model,AIC,use,reason / A,1,no,- / B,2,yes,-", "exclusion-needs-reason"),
        ("model,AIC (larger is better) / A,1 / B,2", "scores-missing"),
        (
            "model,AIC,fingerprint,rescaled / A,1,n=1 sum=1e3 sumsq=1e6,1000 / B,2,n=1 sum=1 sumsq=1,1000",
            "rescaled-wrongly",
        ),
    ],
)
def test_a_conflict_is_not_overlooked(table, rule):
    assert [name for name, _ in loud(compared(table).findings)] == [rule]


def test_a_placeholder_declares_nothing():
    result = compared(f"model,AIC,{BASIS} / A,1,NA,NA,n/a,?,TBC,full / B,2,NA,NA,n/a,?,TBC,full")
    assert (result.status, result.not_checked) == ("unverified", ["n", "data", "response", "observation", "unit"])


@pytest.mark.parametrize("header", ["Log-likelihood (negative)", "Log likelihood (-2LL)", "NLL (fitted)"])
def test_brackets_can_change_what_a_header_means(header):
    assert compared(f"model,{header},k / A,100,2 / B,105,2").weights["A"] > 0.9


def test_partial_likelihoods_compare_whatever_the_unit_of_time():
    days, years = "n=3 sum=7000 sumsq=21000000 sumln=22.8027073786", "n=3 sum=7 sumsq=21 sumln=2.07944154168"
    for kind, is_refused in (("partial", False), ("full", True)):
        rows = [["model", "AIC", "likelihood", "fingerprint"], ["A", 24, kind, days], ["B", 23, kind, years]]
        assert call("AICCHECK", [block(*rows)]).startswith("REFUSED") == is_refused


def test_a_very_large_gap_is_first_put_on_condition():
    unverified = repr(compared("model,AIC,unit / A,1504.2,USD / B,1907.9,USD"))
    assert unverified.index("is real only if both rest on the same records") < unverified.index("practically all")
    assert "same unit" not in unverified
    assert "only if" not in repr(compared(f"model,AIC,{BASIS} / A,1504.2,{SAME} / B,1907.9,{SAME}"))

import csv
import io
import math
import shutil
import subprocess

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.support.tables import ROOT, VOCABULARY, command, grid, loud, shipped_rules
from xlaic.engine.rules import load_rules
from xlaic.engine.verdict import judge
from xlaic.reading.fingerprint import fingerprint
from xlaic.reading.models import read_table

AMOUNTS = [1200.0, 560.0, 8900.0, 2300.0, 410.0, 15000.0]
LOGS = [math.log(y) for y in AMOUNTS]
PLAIN, LOGGED, THOUSANDS = fingerprint(AMOUNTS), fingerprint(LOGS), fingerprint([y / 1000 for y in AMOUNTS])
TWO_UNITS = "model,AIC,n,unit / A,244,10,USD / B,100,10,$000"
B_IN_DOLLARS = 100 + 20 * math.log(1000)
RULES = shipped_rules("options")

# Each refit is R's own fit to the amounts, and needs no conversion.
R_FITS = """
source(commandArgs(TRUE)[1]); library(survival); set.seed(1)
d <- data.frame(age = runif(300, 20, 70)); d$y <- rgamma(300, 3, 3 / (400 + 40 * d$age))
d$paid <- pmin(d$y, 4000); d$exact <- d$y < 4000
capped <- function(y, dist) survreg(Surv(y, d$exact) ~ d$age, dist = dist)
xlaic_write(xlaic_table(list(Target = glm(y ~ age, Gamma("log"), d), ln = lm(log(y) ~ age, d),
  log10 = lm(log10(y / 1000) ~ age, d), thousands = lm(I(y / 1000) ~ age, d))), "exact.csv")
xlaic_write(xlaic_table(list(Target = capped(d$paid, "weibull"), ln = capped(log(d$paid), "gaussian"),
  log10 = capped(log10(d$paid), "gaussian"), thousands = capped(d$paid / 1000, "loglogistic"))), "censored.csv")
cat(sprintf("%.12g", c(AIC(survreg(Surv(y) ~ age, d, dist = "lognormal")), AIC(lm(y ~ age, d)),
  AIC(capped(d$paid, "lognormal")), AIC(capped(d$paid, "loglogistic")))))
"""


def rescaled(table, *labels):
    return judge(read_table(grid(table), VOCABULARY), load_rules(), None, labels)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_fits_from_r_get_the_scores_of_refits(tmp_path, capsys):
    (tmp_path / "fits.R").write_text(R_FITS)
    script = ["Rscript", "fits.R", ROOT / "xlaic" / "importers" / "xlaic.R"]
    refits = list(map(float, subprocess.check_output(script, cwd=tmp_path, text=True).split()))
    for name, (on_logs, in_thousands) in (("exact.csv", refits[:2]), ("censored.csv", refits[2:])):
        assert '--rescale-to "Target"' in command(capsys, "check", tmp_path / name).out
        ran = command(capsys, "check", tmp_path / name, "--rescale-to", "target", "--format", "json")
        scores = [model["score"] for model in ran.files[0]["sets"][0]["models"]]
        assert ran.status == 0
        assert scores[1:] == pytest.approx([on_logs, on_logs, in_thousands], abs=1e-4)


@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from([("loglik", 1, 0), ("NLL", -1, 0), ("-2LL", -2, 0), ("AIC", -2, 4), ("QAIC", -2 / 1.6, 6)]),
    st.sampled_from([0.01, 0.92, 1000.0, "ln", "log10"]),
    st.sampled_from("AB"),
)
def test_a_model_ties_with_itself_on_another_scale(column, change, target):
    header, factor, plus = column
    if isinstance(change, str):
        values, target = [math.log(y, 10 if change == "log10" else math.e) for y in AMOUNTS], "A"
        other = stats.norm.logpdf(values, *stats.norm.fit(values)).sum()
    else:
        values = [y / change for y in AMOUNTS]
        other = stats.lognorm.logpdf(values, *stats.lognorm.fit(values, floc=0)).sum()
    own = stats.lognorm.logpdf(AMOUNTS, *stats.lognorm.fit(AMOUNTS, floc=0)).sum()
    rows = f"A,{factor * own + plus},2,1.6,{PLAIN} / B,{factor * other + plus},2,1.6,{fingerprint(values)}"
    (verdict,) = rescaled(f"model,{header},k,chat,fingerprint / {rows}", target)
    assert verdict.weights == pytest.approx([0.5, 0.5])


def test_rounded_figures_still_agree_with_one_another():
    table = "model,loglik,k,n,AIC,BIC,unit / A,-119.96,2,10,243.9,244.5,USD / B,-48.04,2,10,100.1,100.7,$000"
    (verdict,) = rescaled(table, "A")
    assert loud(verdict.findings) == []
    assert verdict.scores[1] == pytest.approx(B_IN_DOLLARS + 0.1)


def test_the_authors_weights_across_two_scales_are_wrong():
    (verdict,) = rescaled("model,AIC,n,unit,weight / A,230,10,USD,0.000 / B,100,10,$000,1.000", "A")
    assert 'The winner changes from "B" to "A"' in verdict.findings[0].message


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ("model,AIC / A,244 / B,100", "no fingerprint, unit or transform"),
        ("model,AIC,unit / A,244,USD / B,100,$000", '"B" has no n'),
        ("model,AIC,n,unit / A,244,10,USD / B,100,10,EUR", "only ln, log10 and multiples"),
        ("model,AIC,n,transform / A,244,10,none / B,100,10,ln", '"A" has no sum_ln'),
        ("model,AIC,n,transform,sum_ln / A,244,10,none, / B,100,10,ln,20", '"A" has no sum_ln'),
        ("model,AIC,n,transform,sum_ln / A,244,10,none,70 / B,100,10,log2,", 'transform = "log2"'),
        ("model,AIC,n,transform,sum_ln / A,100,10,ln, / B,244,10,none,70", "was fitted on logs"),
        ("model,AIC,n,unit,censoring / A,244,10,USD,limit / B,100,10,$000,limit", "no n_exact"),
        ("model,AIC,n,unit,case_weights / A,244,10,USD,exposure / B,100,10,$000,exposure", "no n_exact"),
        ("model,AIC,n,unit,method / A,244,10,USD,REML / B,100,10,$000,REML", "no n_exact"),
        ("model,AIC,n_exact,transform,sum_ln,method / A,244,8,none,70,REML / B,100,8,ln,,REML", "REML fit on logs"),
        ("model,AIC,n,unit,n_exact / A,244,10,USD,12 / B,100,10,$000,12", "cannot have 12"),
        ("model,AIC,n,unit,measure / A,244,10,USD,mass / B,100,10,$000,mass", "counts"),
        ("model,AIC,n,unit,likelihood / A,244,10,USD,partial / B,100,10,$000,partial", "no full likelihood"),
        ("model,QAIC,n,unit / A,244,10,USD / B,100,10,$000", "no chat"),
        ("model,AIC,n,unit / A,140,10,USD / B,0,10,$000", "a fit that failed"),
        (f"model,AIC,fingerprint / A,120,{PLAIN} / B,30,{fingerprint(list(map(math.log2, AMOUNTS)))}", "nor their ln"),
        (f"model,AIC,fingerprint,n_exact / A,120,{PLAIN},5 / B,30,{LOGGED},5", '"A" has no sum_ln'),
        (f"model,AIC,fingerprint,sum_ln / A,120,{PLAIN},19.9 / B,30,{LOGGED},", "its fingerprint gives"),
        (f"model,AIC,fingerprint,transform / A,120,{PLAIN},none / B,30,{PLAIN},ln", "fingerprints are the same"),
        (f"model,AIC,fingerprint,rescaled / A,120,{LOGGED},ln / B,121,{PLAIN},", "itself rescaled"),
        (f"model,AIC,fingerprint,rescaled / A,37,{THOUSANDS}, / B,120,{LOGGED},ln / C,121,{PLAIN},", "rescaled before"),
    ],
)
def test_in_any_doubt_the_set_is_refused_with_the_cause(table, why):
    (verdict,) = rescaled(table, "A")
    assert (verdict.status, list(verdict.adjustments)) == ("refused", [])
    assert why in verdict.findings[0].message


def test_a_model_is_never_rescaled_twice():
    (verdict,) = rescaled(f"model,AIC,fingerprint,rescaled / A,120,{PLAIN}, / B,121,{LOGGED},ln / C,30,{LOGGED},", "A")
    assert verdict.scores == pytest.approx([120, 121, 30 + 2 * sum(LOGS)])
    assert verdict.weights


def test_rescaling_hides_no_other_conflict():
    table = "model,AIC,n,unit,transform,sum_ln / A,244,10,USD,none,70 / B,100,9,EUR,ln,"
    assert {rule for rule, _ in loud(rescaled(table, "A")[0].findings)} == {
        "sample-size-differs",
        "unit-not-convertible",
    }


def test_a_change_of_unit_does_not_excuse_undeclared_logs():
    (verdict,) = rescaled("model,AIC,n,unit / A,244,10,USD / log(y) ~ age,30,10,$000", "A")
    assert loud(verdict.findings) == [("label-shows-transform", "A3")]


def test_each_set_takes_the_first_label_that_it_has():
    table = "set,model,AIC,n,unit / x,A,244,10,USD / x,B,100,10,$000 / y,C,244,10,USD / y,B,100,10,$000"
    first, second = rescaled(table, "A")
    assert (first.status, second.status) == ("unverified", "refused")
    assert 'Nothing was rescaled: the set ranks no model labelled "A".' in [each.message for each in second.findings]
    assert [each.scores[1] for each in rescaled(table, "A", "C")] == pytest.approx([B_IN_DOLLARS] * 2)


def test_the_option_is_not_advised_where_it_could_not_convert(check):
    report = check("model,AIC,unit / A,244,USD / B,100,$000").out
    assert "AICRESCALE(100, n_exact, 1000, 1)" in report
    assert "--rescale-to" not in report


@pytest.mark.parametrize("option", ["--rescale-to", "--exclude"])
def test_a_misspelt_label_gives_no_report(option, check):
    ran = check("model,AIC / Gamma,244 / Burr,238", option, "Gama")
    assert ran == (2, "", 'xlaic: No model is labelled "Gama". The nearest is "Gamma".\n')


def test_the_ranking_by_another_criterion_is_rescaled_too(check):
    report = check("model,AICc,BIC,n,unit / A,1000,1004,50,USD / B,310,314,50,USD thousands", "--rescale-to", "A").out
    weight = 1 / (1 + math.exp((1004 - 314 - 100 * math.log(1000)) / 2))
    assert f'By BIC, the weights are "A" {weight:.4f}' in report


@pytest.mark.filterwarnings("ignore:.*extension is not supported")
def test_every_format_shows_the_adjustment(check, tmp_path):
    def report(*arguments):
        return check(f"{TWO_UNITS} / C,1,10,USD", "--rescale-to", "A", "--exclude", "C", *arguments)

    sentence = "divided by 1,000. Its log-likelihood changes by -69.08, and its AIC from 100.00 to 238.16."
    assert sentence in report().out
    assert sentence in report("--format", "html").out
    (adjustment,) = report("--format", "json").files[0]["sets"][0]["adjustments"]
    gain = pytest.approx(-10 * math.log(1000))
    assert list(adjustment.values()) == ["B", "A", 1000, 10, None, gain, 100]
    rows = list(csv.DictReader(io.StringIO(report("--format", "csv").out)))
    assert [row["rescaled_from"] for row in rows] == ["", "1000", ""]
    assert float(rows[1]["score_change"]) == pytest.approx(B_IN_DOLLARS - 100)
    report("-o", tmp_path / "report.xlsx")
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert sentence in dict(zip(*book["Sets"].values, strict=True))["Rescaled"]
    assert list(book["Rankings"].values)[1][-1] == pytest.approx(B_IN_DOLLARS - 100)


@pytest.mark.parametrize("entry", RULES, ids=lambda entry: entry["name"])
@pytest.mark.parametrize("side", ["passing", "failing"])
def test_a_rules_example(entry, side, check):
    table, _, options = entry[side].strip().rpartition("\n")
    assert (entry["name"] in check(table, *options.split()).out) == (side == "failing")

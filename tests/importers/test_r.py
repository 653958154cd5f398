"""xlaic.R under the real Rscript. fits.R holds the fits."""

import csv
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import xlaic
from tests.importers.reading import DECLARED, alarms, by_label, follow_advice, needs_r, read, refusals
from xlaic.engine.rules import load_rules
from xlaic.functions import evaluate
from xlaic.importers import from_fits

pytestmark = [needs_r, pytest.mark.filterwarnings("ignore")]
F, LOG = sm.families, sm.families.links.Log()


@pytest.fixture(scope="module")
def exported(_book, tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    _book.to_csv(folder / "book.csv", index=False)
    shutil.copy(files("xlaic.importers") / "xlaic.R", folder)
    run = subprocess.run(["Rscript", Path(__file__).with_name("fits.R")], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return lambda name: list(csv.reader((folder / f"{name}.csv").read_text("utf-8-sig").splitlines()))


def lognormal(data, fixed=None, **options):
    return stats.lognorm(*stats.lognorm.fit(data, floc=0, **options)), data, fixed


def banded(book):
    band = book.amount // 1000 * 1000
    exact = (book.broker < 5) & (band > 0)
    low = np.where(band == 0, -np.inf, np.where(exact, book.amount, band))
    high = np.where(band > 5000, np.inf, np.where(exact, book.amount, band + 1000))
    return lognormal(stats.CensoredData.interval_censored(low, high))


def glm(formula, book, family, **options):
    return smf.glm(formula, book, family=family, **options).fit()


TWINS = {
    "linear": lambda b: smf.ols("amount ~ age + area", b).fit(),
    "aliased": lambda b: smf.ols("amount ~ age", b).fit(),
    "weighted": lambda b: smf.wls("amount ~ area", b, weights=b.exposure * (b.area != "C")).fit(),
    "normal": lambda b: smf.wls("amount ~ area", b, weights=b.exposure * (b.area != "C")).fit(),
    "gamma": lambda b: glm("amount ~ age", b, F.Gamma(LOG), var_weights=b.w),
    "inverse": lambda b: glm("amount ~ age", b, F.InverseGaussian(LOG), var_weights=b.exposure),
    "poisson": lambda b: smf.poisson("claims ~ age", b, exposure=b.exposure).fit(disp=0),
    "rate": lambda b: smf.poisson("claims ~ age", b, exposure=b.exposure).fit(disp=0),
    "repeated": lambda b: glm("claims ~ age", b, F.Poisson(), freq_weights=b.w),
    "negbin": lambda b: smf.negativebinomial("claims ~ age", b).fit(disp=0),
    "theta": lambda b: glm("claims ~ age", b, F.NegativeBinomial(alpha=0.5)),
    "plugged": lambda b: glm("claims ~ age", b, F.NegativeBinomial(alpha=1 / 1.362)),
    "lognormal": lambda b: lognormal(b.amount),
    "shape": lambda b: lognormal(b.amount, ["s", "loc"], fs=0.5),
    "counts": lambda b: (stats.poisson(b.claims.mean()), b.claims),
    "capped": lambda b: lognormal(stats.CensoredData.right_censored(np.minimum(b.amount, 5000), b.amount > 5000)),
    "exponential": lambda b: (stats.expon(scale=b.amount.mean()), b.amount),
    "floored": lambda b: lognormal(stats.CensoredData.left_censored(np.maximum(b.amount, 900), b.amount < 900)),
    "banded": banded,
    "bands": banded,
    "twice": lambda b: smf.ols("amount ~ age", b).fit(),
}


@pytest.mark.parametrize("name", TWINS)
def test_the_same_model_from_r_and_python_ties(exported, book, name):
    r, python = by_label(exported("twins"))[name], read(TWINS[name](book))
    assert float(r["loglik"]) == pytest.approx(python["loglik"], abs=1e-4)
    for column in ("k", "n", "n_exact", "sum_ln"):
        assert float(r[column] or 0) == pytest.approx(python[column] or 0)
    for column in ("fingerprint", "censoring", "case_weights", "measure", "method", "converged"):
        assert r[column] == python[column]
    python |= {name: r[name] for name in DECLARED}
    assert not alarms([r, python])
    assert list(xlaic.compare([r, python]).weights.values()) == pytest.approx([0.5, 0.5], abs=1e-4)


def test_weights_of_a_distribution_repeat_its_records(exported, book):
    r, python = by_label(exported("twins"))["counted"], read(lognormal(book.amount.repeat(book.w)))
    assert (float(r["loglik"]), r["fingerprint"]) == (pytest.approx(python["loglik"]), python["fingerprint"])


def test_binomial_counts_and_shares_tie(exported, book):
    python = by_label(from_fits({"A": glm("lapses + I(trials - lapses) ~ age", book, F.Binomial())}, **DECLARED))
    rows = by_label(exported("binomial")) | python
    assert list(xlaic.compare(rows.values()).weights.values()) == pytest.approx([1 / 3] * 3)


def test_the_fingerprint_is_that_of_the_spreadsheet_function(exported, book):
    for name, values in (("linear", book.amount), ("counts", book.claims)):
        expected = evaluate("AICFINGERPRINT", [tuple((float(value),) for value in values)])
        assert by_label(exported("twins"))[name]["fingerprint"] == read(TWINS[name](book))["fingerprint"] == expected


REFUSED = {
    "different n": "sample-size-differs",
    "other missing rows": "fingerprint-differs",
    "other claim-free rows": "records-differ",
    "another response": "fingerprint-differs",
    "cells": "sample-size-differs",
    "censored or not": "censoring-differs",
    "mass and density": "measure-differs",
    "counts by a density": "measure-differs",
    "weights on other records": "case-weights-differ",
    "other trials": "case-weights-differ",
    "IRLS cut short": "not-converged",
    "survreg cut short": "not-converged",
    "survreg cut short by control": "not-converged",
    "survreg cut short in a function": "not-converged",
    **dict.fromkeys(["loose glm", "loose theta", "loose survreg", "loose fitdist"], "not-converged"),
    **dict.fromkeys(["data gone", "density gone"], "not-converged"),
    **dict.fromkeys(["disjoint", "disjoint, reset", "disjoint, linear", "gaps, reset"], "records-differ"),
    **dict.fromkeys(["equal totals", "equal squares"], "records-differ"),
    "quasi-Poisson": "quasi-likelihood",
    "quasi": "quasi-likelihood",
    "moments": "not-maximum-likelihood",
    "quantiles": "not-maximum-likelihood",
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(exported, case):
    assert REFUSED[case] in refusals(exported(case))


def test_undefined_aicc_is_refused(exported):
    assert "aicc-undefined" in refusals(exported("five records"), "AICc")


@pytest.mark.parametrize(
    "case",
    [
        *("reordered rows", "renamed response", "Poisson and negative binomial", "censored alike", "collapsed records"),
        *("shuffled counts", "vectors", "banded anew", "own density, declared", "one theta", "far-out claim"),
        *("separation", "no claims in a class", "theta without limit", "unscaled", "survreg in a function"),
    ],
)
def test_no_alarm(exported, case):
    assert not alarms(exported(case))
    assert xlaic.compare(exported(case)).status == "consistent"


@pytest.mark.parametrize(
    ("case", "rule"),
    [
        ("nothing shared", "records-in-doubt"),
        ("another name and order", "records-in-doubt"),
        ("masked in vain", "truncation-undeclared"),
        ("own density", "truncation-undeclared"),
        ("masked density", "truncation-undeclared"),
    ],
)
def test_unverified(exported, case, rule):
    comparison = xlaic.compare(exported(case))
    assert comparison.status == "unverified"
    assert rule in [finding.rule for finding in comparison.findings]


def test_one_theta_for_all_matters_to_aicc(exported):
    assert refusals(exported("one theta"), "AICc") == ["k-unknown-for-aicc"]


@pytest.mark.parametrize("case", ["overwritten", "in the formula", "logs", "censored logs"])
def test_following_the_remedy_gives_the_weights_of_a_refit(exported, case):
    mended, refitted = xlaic.compare(follow_advice(exported(case))), xlaic.compare(exported(f"{case}, refitted"))
    assert mended.ratio("A", "B") == pytest.approx(refitted.ratio("A", "B"), rel=1e-5)


def test_labels_stay_text_and_declarations_arrive(exported):
    rows = by_label(exported("labels"))
    assert [(label, row["k"]) for label, row in rows.items()] == [("'=1+1", "7"), ('Größe, "x"', "2")]
    assert xlaic.compare(exported("labels")).status == "consistent"


def test_r_takes_the_columns_that_python_takes(exported):
    """xlaic.R is copied away from the rules, so it holds the one list of columns outside them."""
    listed = dict(exported("errors"))["can be declared"].removesuffix(".").partition(" are ")[2]
    assert set(listed.split(", ")) == set(load_rules().vocabulary.having("declarable"))


def test_each_error_names_its_cause(exported):
    _, *errors = exported("errors")
    assert len(errors) == 12
    assert [(expected, message) for expected, message in errors if expected not in message] == []

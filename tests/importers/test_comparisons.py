"""Real fits through the engine, with nothing typed that a fit can tell."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import xlaic
from tests.importers.reading import alarms, by_label, follow_advice, refusals
from xlaic.errors import XlaicError
from xlaic.importers import from_fits

pytestmark = pytest.mark.filterwarnings("ignore")
F, LOG = sm.families, sm.families.links.Log()


def ols(formula, data):
    return smf.ols(formula, data).fit()


def wls(data, weights):
    return smf.wls("amount ~ age", data, weights=weights).fit()


def poisson(formula, data, **options):
    return smf.glm(formula, data, family=F.Poisson(), **options).fit()


def gamma(formula, data, **options):
    return smf.glm(formula, data, family=F.Gamma(LOG), **options).fit()


def binomial(formula, data, **options):
    return smf.glm(formula, data, family=F.Binomial(), **options).fit()


def mixed(formula, data, **options):
    return smf.mixedlm(formula, data, groups="broker", **options).fit()


def distribution(family, data):
    return family(*family.fit(data, **({} if family is stats.norm else {"floc": 0}))), data


def capped(values, limit):
    return stats.CensoredData.right_censored(np.minimum(values, limit), values > limit)


def flagged(values, start):
    return stats.CensoredData.right_censored(values, np.arange(len(values)) % 10 == start)


def holed(book, **rows):
    return book.assign(**{name: book[name].mask(book.index == row) for name, row in rows.items()})


def claim_free_holes(book):
    first, second = book.index[book.claims == 0][[3, 40]]
    return holed(book, age=first, power=second)


def shuffled(book):
    return book.sample(frac=1, random_state=1).reset_index(drop=True)


def cells(book):
    return book.groupby(["area", "broker"], as_index=False)[["claims", "exposure"]].sum()


def collapsed(book, *by):
    rows = book.groupby(["claims", *by], as_index=False).size()
    return poisson(f"claims ~ {' + '.join(by)}", rows, freq_weights=rows["size"])


REFUSED = {
    "different n": (
        "sample-size-differs",
        lambda b: (ols("amount ~ age", b), ols("amount ~ power", holed(b, power=4))),
    ),
    "other missing rows": (
        "fingerprint-differs",
        lambda b: [ols(f"amount ~ {x}", holed(b, age=3, power=4)) for x in ("age", "power")],
    ),
    "other claim-free rows": (
        "records-differ",
        lambda b: [poisson(f"claims ~ {x}", claim_free_holes(b)) for x in ("age", "power")],
    ),
    "another response": ("fingerprint-differs", lambda b: (ols("amount ~ age", b), ols("other ~ age", b))),
    "cells": (
        "sample-size-differs",
        lambda b: [poisson("claims ~ area", d, exposure=d.exposure) for d in (b, cells(b))],
    ),
    "REML, other effects": (
        "reml-fixed-effects-differ",
        lambda b: (mixed("amount ~ age", b), mixed("amount ~ age + area", b)),
    ),
    "REML, other units of age": (
        "reml-fixed-effects-differ",
        lambda b: [mixed("amount ~ age", d) for d in (b, b.assign(age=b.age * 12))],
    ),
    "REML and ML": ("reml-against-ml", lambda b: (mixed("amount ~ age", b), ols("amount ~ age", b))),
    "censored or not": (
        "censoring-differs",
        lambda b: [distribution(stats.expon, d) for d in (b.amount, flagged(b.amount, 0))],
    ),
    "others censored": (
        "censoring-differs",
        lambda b: [distribution(stats.expon, flagged(b.amount, i)) for i in (0, 1)],
    ),
    "mass and density": ("measure-differs", lambda b: (poisson("claims ~ age", b), ols("claims ~ age", b))),
    "zeros as mass and density": (
        "censoring-differs",
        lambda b: (smf.glm("total ~ age", b, family=F.Tweedie(var_power=1.5)).fit(), ols("total ~ age", b)),
    ),
    "weights or none": ("case-weights-differ", lambda b: (wls(b, b.w), ols("amount ~ age", b))),
    "weights on other records": ("case-weights-differ", lambda b: (wls(b, b.w), wls(b, b.w.to_numpy()[::-1]))),
    "frequencies or none": (
        "case-weights-differ",
        lambda b: [poisson("claims ~ age", b, freq_weights=w) for w in (b.w, None)],
    ),
    "frequency and precision": (
        "case-weights-differ",
        lambda b: (gamma("amount ~ age", b, freq_weights=b.exposure), gamma("amount ~ age", b, var_weights=b.exposure)),
    ),
    "other trials": (
        "case-weights-differ",
        lambda b: [binomial(f"lapses + I({n} - lapses) ~ age", b) for n in ("trials", 9)],
    ),
    "IRLS cut short": (
        "not-converged",
        lambda b: [smf.glm("claims ~ age", b, family=F.Poisson()).fit(maxiter=limit) for limit in (100, 1)],
    ),
    "BFGS cut short": (
        "not-converged",
        lambda b: [smf.negativebinomial("claims ~ age", b).fit(disp=0, maxiter=limit) for limit in (100, 1)],
    ),
    "quasi-Poisson": (
        "quasi-likelihood",
        lambda b: [smf.glm(f"claims ~ {x}", b, family=F.Poisson()).fit(scale="X2") for x in ("age", "area")],
    ),
    "Poisson of amounts": ("quasi-likelihood", lambda b: [poisson(f"amount ~ {x}", b) for x in ("age", "area")]),
    "extended quasi-likelihood": (
        "quasi-likelihood",
        lambda b: [smf.glm("amount ~ age", b, family=F.Tweedie(var_power=p, eql=True)).fit() for p in (1.2, 1.5)],
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(book, case):
    rule, build = REFUSED[case]
    assert rule in refusals(from_fits(dict(zip("AB", build(book), strict=True)), k=3))


def test_ml_beside_reml_is_refused_for_that_alone(book):
    fits = {"A": ols("amount ~ age", book), "B": mixed("amount ~ age", book)}
    assert refusals(from_fits(fits)) == ["reml-against-ml"]


def test_a_shared_name_does_not_hide_other_rows(book):
    fits = {x: poisson(f"claims ~ {x}", claim_free_holes(book)) for x in ("age", "power")}
    assert "records-differ" in refusals(from_fits(fits, data="motor 2025"))


def test_undefined_aicc_is_refused(book):
    table = from_fits({"A": ols("amount ~ age", book[:5]), "B": ols("amount ~ age + power", book[:5])})
    assert "aicc-undefined" in refusals(table, "AICc")
    assert not alarms(table)


SOUND = {
    "reordered rows": lambda b: (ols("amount ~ age", b), ols("amount ~ power", shuffled(b))),
    "reordered, with holes": lambda b: [poisson("claims ~ age", f(holed(b, age=3))) for f in (shuffled, pd.DataFrame)],
    "dropped, then renumbered": lambda b: [
        poisson("claims ~ age", d)
        for h in [holed(b.sort_values("claims", ignore_index=True, ascending=False), age=290)]
        for d in (h, h.dropna(ignore_index=True))
    ],
    "renamed response": lambda b: (ols("amount ~ age", b), ols("loss ~ area", b.rename(columns={"amount": "loss"}))),
    "logs two ways": lambda b: (ols("np.log(amount) ~ age", b), ols("y ~ area", b.assign(y=np.log(b.amount)))),
    "Poisson and negative binomial": lambda b: (
        poisson("claims ~ age", b, exposure=b.exposure),
        smf.negativebinomial("claims ~ age", b).fit(disp=0),
        (stats.poisson(b.claims.mean()), b.claims),
    ),
    "Poisson and binomial": lambda b: (
        poisson("lapses ~ age", b, exposure=b.trials),
        binomial("lapses + I(trials - lapses) ~ age", b),
    ),
    "regression and distribution": lambda b: (gamma("amount ~ age", b), distribution(stats.lognorm, b.amount)),
    "weights in proportion": lambda b: (wls(b, b.w), wls(b, b.w / 7), gamma("amount ~ age", b, var_weights=b.w)),
    "collapsed records": lambda b: (poisson("claims ~ age", b), collapsed(b, "area"), collapsed(b, "broker")),
    "REML, the same effects": lambda b: (
        mixed("amount ~ age + area", b),
        mixed("amount ~ C(area, Treatment('B')) + years", shuffled(b).rename(columns={"age": "years"})),
    ),
    "ML, other effects": lambda b: (
        smf.mixedlm("amount ~ age", b, groups="broker").fit(reml=False),
        ols("amount ~ area", b),
    ),
    "censored alike": lambda b: [distribution(f, capped(b.amount, 5000)) for f in (stats.expon, stats.lognorm)],
}


@pytest.mark.parametrize("case", SOUND)
def test_no_alarm(book, case):
    assert not alarms(from_fits(dict(zip("ABCD", SOUND[case](book), strict=False))))


def test_the_four_things_a_fit_cannot_tell_make_a_set_consistent(book):
    fits = {"A": ols("amount ~ age", book), "B": gamma("amount ~ age", book)}
    assert xlaic.compare(from_fits(fits)).status == "unverified"
    assert xlaic.compare(from_fits(fits, response="amount", observation="claim", unit="USD")).status == "consistent"


def test_precision_weights_can_be_compared_on_purpose(book):
    fits = {"A": ols("amount ~ age", book), "B": wls(book, book.w)}
    assert xlaic.compare(from_fits(fits, case_weights="none")).ratio("B", "A") == pytest.approx(
        np.exp(fits["B"].llf - fits["A"].llf)
    )


def lognormal(data):
    return distribution(stats.lognorm, data)


# Each gives the model on the scale wanted, one on another scale, and that one refitted.
SCALES = {
    "thousands, overwritten": lambda b: (
        gamma("amount ~ age", b),
        gamma("amount ~ power + age", b.assign(amount=b.amount / 1000)),
        gamma("amount ~ power + age", b),
    ),
    "thousands, in the formula": lambda b: [
        ols(f, b) for f in ("amount ~ age", "I(amount / 1000) ~ area", "amount ~ area")
    ],
    "thousands, censored": lambda b: (
        distribution(stats.gamma, capped(b.amount, 5000)),
        lognormal(capped(b.amount / 1000, 5)),
        lognormal(capped(b.amount, 5000)),
    ),
    "thousands, with zeros": lambda b: [
        smf.glm(f, b, family=F.Tweedie(var_power=1.5)).fit()
        for f in ("total ~ 1", "I(total / 1000) ~ age", "total ~ age")
    ],
    "thousands, REML": lambda b: (
        mixed("amount ~ area", b),
        mixed("I(amount / 1000) ~ area", b),
        mixed("amount ~ area", b),
    ),
    "ln, precomputed": lambda b: (
        gamma("amount ~ 1", b),
        ols("y ~ 1", b.assign(y=np.log(b.amount))),
        lognormal(b.amount),
    ),
    "ln, in the formula": lambda b: (gamma("amount ~ 1", b), ols("np.log(amount) ~ 1", b), lognormal(b.amount)),
    "ln of thousands": lambda b: (gamma("amount ~ 1", b), ols("np.log(amount / 1000) ~ 1", b), lognormal(b.amount)),
    "log10": lambda b: (gamma("amount ~ 1", b), ols("np.log10(amount) ~ 1", b), lognormal(b.amount)),
    "ln, censored": lambda b: (
        distribution(stats.gamma, capped(b.amount, 5000)),
        distribution(stats.norm, capped(np.log(b.amount), np.log(5000))),
        lognormal(capped(b.amount, 5000)),
    ),
}


@pytest.mark.parametrize("case", SCALES)
def test_following_the_remedy_gives_the_weights_of_a_refit(book, case):
    first, other, refit = SCALES[case](book)
    table, refitted = from_fits({"A": first, "B": other}), from_fits({"A": first, "B": refit})
    expected = xlaic.compare(refitted)
    for mended in (follow_advice(table), table.rescale(to="A"), table.rescale(to="a").rescale(to="A")):
        assert not alarms(mended)
        comparison = xlaic.compare(mended)
        assert comparison.weights == pytest.approx(expected.weights, rel=1e-3)
        assert comparison.ratio("B", "A") == pytest.approx(expected.ratio("B", "A"), rel=1e-3)
    assert refusals(table)


def test_rescaling_takes_the_unit_along_and_goes_either_way(book):
    fits = {"A": ols("amount ~ age", book), "B": ols("I(amount / 1000) ~ age", book)}
    table = from_fits(fits, unit={"A": "USD", "B": "$000"})
    for to in "AB":
        assert xlaic.compare(table.rescale(to=to)).weights == pytest.approx({"A": 0.5, "B": 0.5})
    assert by_label(table.rescale(to="B"))["A"]["unit"] == "$000"


def test_rescaling_mends_nothing_else(book):
    assert refusals(from_fits({"A": ols("amount ~ age", book), "B": ols("other ~ age", book)}).rescale(to="A"))
    assert refusals(from_fits({y: poisson(f"{y} ~ 1", book) for y in ("claims", "I(2 * claims)")}).rescale(to="claims"))
    table = from_fits({"A": ols("amount ~ age", book), "B": ols("np.log(amount) ~ age", book)})
    for to, message in (("B", "fitted on logs"), ("C", 'No model is labelled "C"')):
        with pytest.raises(XlaicError, match=re.escape(message)):
            table.rescale(to=to)


@settings(max_examples=25, deadline=None)
@given(st.permutations(range(40)), st.sampled_from([0.01, 1.1, 1000.0, 1e6]))
def test_any_order_and_unit_of_a_weighted_fit_ties_with_itself(order, size):
    random = np.random.default_rng(3)
    y, w, x = random.gamma(2, 9, 40).round(), random.uniform(0.1, 3, 40), sm.add_constant(random.normal(size=40))
    fits = {"A": sm.WLS(y, x, w).fit(), "B": sm.WLS(y[order] / size, x[order], w[order]).fit()}
    assert xlaic.compare(from_fits(fits).rescale(to="A")).weights == pytest.approx({"A": 0.5, "B": 0.5})

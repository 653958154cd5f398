"""Each threshold of judgement, from both sides. The data are synthetic."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats

from tests.importers.reading import by_label, read
from xlaic.errors import XlaicError
from xlaic.importers import from_fits
from xlaic.importers.glm import Glm, Link
from xlaic.importers.imported import ImportedFit, RecordClues
from xlaic.importers.likelihoods import Means
from xlaic.importers.records import place_in_samples

pytestmark = pytest.mark.filterwarnings("ignore")


def stopped_at(model, params):
    return model.fit(params, disp=0, method="bfgs", gtol=1e99)


def where(function, value, low, high):
    return optimize.brentq(lambda x: function(x) - value, low, high)


def counts_fit(values, **predictors):
    return ImportedFit(-100.0, 1, np.asarray(values, float), "mass", "none", origin=RecordClues(predictors=predictors))


def match(first, second):
    return place_in_samples([("A", first), ("B", second)])[1].match.outcome


@pytest.mark.parametrize(("loss", "converged"), [(0.045, "yes"), (0.055, "no")])
def test_the_shortfall_that_faults_a_fit(book, loss, converged):
    model, peak = sm.Poisson(book.claims, np.ones(len(book))), math.log(book.claims.mean())
    off = where(lambda level: model.loglike([peak]) - model.loglike([level]), loss, peak, peak + 1)
    assert read(stopped_at(model, [off]))["converged"] == converged


@pytest.mark.parametrize(("loss", "is_asked"), [(0.004, False), (0.006, True)])
def test_how_near_its_peak_a_scipy_parameter_is_taken_as_estimated(book, loss, is_asked):
    mean, sd = book.amount.mean(), book.amount.std(ddof=0)
    fit = stats.norm(mean + sd * math.sqrt(2 * loss / len(book)), sd), book.amount
    if is_asked:
        with pytest.raises(XlaicError, match="fixed or estimated"):
            read(fit)
    else:
        assert read(fit)["k"] == 2


@pytest.mark.parametrize(("for_each_record", "converged"), [(0.9e-4, "yes"), (1.1e-4, "no")])
def test_how_far_below_its_limit_a_fit_may_stop(for_each_record, converged):
    """The counts have too few zeros for a Poisson, which is therefore the limit."""
    counts = np.repeat([0, 1, 2], [3000, 4000, 3000])
    model, loss = sm.ZeroInflatedPoisson(counts, np.ones(10_000)), 0.05 + 10_000 * for_each_record
    poisson = stats.poisson(1).logpmf(counts).sum()
    inflation = where(lambda logit: poisson - model.loglike(np.array([logit, 0])), loss, -20, 0)
    assert read(stopped_at(model, [inflation, 0]))["converged"] == converged


@pytest.mark.parametrize(("share", "converged"), [(0.008, "yes"), (0.012, "no")])
def test_the_zero_inflation_that_is_near_its_limit(share, converged):
    """Both fits lie between 0.05 and 0.25 below the Poisson, which is forgiven only near the limit."""
    counts = np.random.default_rng(0).permutation(np.repeat(range(6), [736, 736, 368, 123, 31, 6]))
    model = sm.ZeroInflatedPoisson(counts, np.ones(len(counts)))
    fit = stopped_at(model, [math.log(share / (1 - share)), math.log(counts.mean() / (1 - share / 2))])
    assert 0.05 < stats.poisson(counts.mean()).logpmf(counts).sum() - fit.llf < 0.25
    assert read(fit)["converged"] == converged


@pytest.mark.parametrize(("loss", "converged"), [(0.45, "yes"), (0.55, "no")])
def test_how_far_below_a_variance_of_zero_a_mixed_model_may_stop(loss, converged):
    groups = 10
    rows = pd.DataFrame({"y": np.tile([1.0, 2, 4, 8, 9], groups), "group": np.arange(5 * groups) // 5})
    ratio = math.expm1(2 * loss / groups) / 5  # equal groups lose ln(1 + 5 ratio) / 2 each
    fit = smf.mixedlm("y ~ 1", rows, groups="group").fit([math.sqrt(ratio)], reml=False, gtol=1e99)
    assert smf.ols("y ~ 1", rows).fit().llf - fit.llf == pytest.approx(loss, abs=0.01)
    assert read(fit)["converged"] == converged


@pytest.mark.parametrize(("effect", "converged"), [(0.015, "yes"), (0.06, "no")])
def test_the_random_effect_that_is_near_zero(effect, converged):
    """Each group's mean is off by just enough for the best effect to be this share of the residuals' spread."""
    groups, size = 4, 5000
    within = np.resize([-1.0, 1.0], size)
    between = math.sqrt(effect**2 + 1 / size) * np.array([-1, 1, -1, 1])
    rows = pd.DataFrame({"y": np.add.outer(between, within).ravel(), "group": np.arange(groups).repeat(size)})
    model = smf.mixedlm("y ~ 1", rows, groups="group")
    start = math.sqrt(1.7 * (effect**2 + 1 / size) - 1 / size)  # about 0.24 below the maximum
    assert read(model.fit([start], reml=False, gtol=1e99))["converged"] == converged


@pytest.mark.parametrize(("mean", "is_saturated"), [(0.5e-10, True), (2e-10, False)])
def test_the_fitted_mean_that_gives_no_slope_to_follow(mean, is_saturated):
    ones, link = np.ones(2), sm.families.links.Log()
    glm = Glm(
        means=Means(ones, np.array([mean, 1]), ones, ones),
        design=np.eye(2),
        offset=0 * ones,
        estimates=np.log([mean, 1]),
        link=Link(link, link.inverse, link.deriv),
        power=1,
        alpha=None,
        trials=None,
    )
    assert glm.is_saturated == is_saturated


@pytest.mark.parametrize(("n", "is_doubtful"), [(1900, True), (2100, False)])
def test_the_gap_in_aicc_that_an_uncounted_constant_may_leave(n, is_doubtful):
    """For k of 1 and 2, one more parameter widens the gap by about 4 / n."""
    random = np.random.default_rng(1)
    rows = pd.DataFrame({"y": random.negative_binomial(2, 0.5, n), "x": random.normal(size=n)})
    family = sm.families.NegativeBinomial(alpha=0.5)
    table = from_fits({terms: smf.glm(f"y ~ {terms}", rows, family=family).fit() for terms in ("1", "x")})
    assert bool(by_label(table)["x"].get("uncounted")) == is_doubtful


@pytest.mark.parametrize(("gap", "reasons"), [(0.0015, ()), (0.0025, ("why",))])
def test_the_gap_from_a_librarys_loglik_that_needs_a_reason(gap, reasons):
    printed = counts_fit([0, 1]).unlike_library("why").printed_as(202 - 2 * gap, gap - 100)
    assert printed.printed_reasons == reasons


@pytest.mark.parametrize(("noise", "outcome"), [(3e-7, "same"), (5e-6, "different")])
def test_the_noise_that_a_predictor_may_have_in_another_order_of_rows(noise, outcome):
    random = np.random.default_rng(4)
    claims, age, order = random.poisson(1, 400), random.normal(size=400), random.permutation(400)
    copy = age + noise * random.choice([-1, 1], 400)
    assert match(counts_fit(claims, age=age), counts_fit(claims[order], age=copy[order])) == outcome


@pytest.mark.parametrize(("levels", "outcome"), [(25, "same"), (16, "unknown")])
def test_how_fine_a_predictor_must_be_to_identify_the_records(levels, outcome):
    """Two rows tie with a chance of about 1 / levels. Each fit also has a predictor that the other lacks."""
    random = np.random.default_rng(4)
    claims, zone, order = random.poisson(1, 800), np.arange(800.0) % levels, random.permutation(800)
    own, theirs = random.normal(size=(2, 800))
    first, second = counts_fit(claims, zone=zone, own=own), counts_fit(claims[order], zone=zone[order], theirs=theirs)
    assert match(first, second) == outcome


@pytest.mark.parametrize(("distinct", "outcome"), [(0.92, "different"), (0.88, "unknown")])
def test_how_distinct_a_predictor_must_be_to_be_known_under_another_name(distinct, outcome):
    random = np.random.default_rng(4)
    claims, sizes = random.poisson(1, 500), np.resize(random.normal(size=round(500 * distinct)), 500)
    others = counts_fit(random.permutation(claims), value=random.permutation(sizes))
    assert match(counts_fit(claims, size=sizes), others) == outcome

"""What is read from lifelines, against SciPy, R and lifelines' own figures."""

import lifelines as ll
import numpy as np
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import xlaic
from tests.importers.reading import DECLARED, assert_tie, by_label, needs_r, read, read_in_r, refusals
from xlaic.errors import XlaicError
from xlaic.importers import from_fits

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def claims(book):
    """The amounts in thousands: capped at 5, floored at 0.9, in bands, and with deductibles."""
    size = book.amount / 1000
    book = book.assign(size=size, capped=size.clip(upper=5), closed=1 * (size < 5))
    book = book.assign(floored=size.clip(0.9), seen=1 * (size > 0.9), weeks=np.ceil(size * 4))
    book = book.assign(low=np.floor(size).clip(upper=6), high=np.floor(size).where(size < 6, np.inf) + 1)
    return book.assign(deductible=np.where((size > 1) & (book.broker < 8), 1.0, 0.0))


def table(*fits, **declared):
    return from_fits(dict(zip("ABCD", fits, strict=False)), **DECLARED, **declared)


def status(*fits, **declared):
    return xlaic.compare(table(*fits, **declared)).status


def regression(fitter, claims, formula="age", duration="capped", **options):
    return fitter.fit(claims, duration, "closed", formula=formula, **options), claims


def cox(claims, formula="age", **options):
    return regression(ll.CoxPHFitter(), claims, formula, "weeks", **options)


def scipy_fit(family, data):
    return family(*family.fit(data, floc=0)), data


UNIVARIATE = {
    "exponential": (ll.ExponentialFitter, 1),
    "Weibull": (ll.WeibullFitter, 2),
    "lognormal": (ll.LogNormalFitter, 2),
    "loglogistic": (ll.LogLogisticFitter, 2),
    "generalised gamma": (ll.GeneralizedGammaFitter, 3),
    "piecewise": (lambda: ll.PiecewiseExponentialFitter([2, 3]), 3),
    "spline": (lambda: ll.SplineFitter([0.5, 2.5, 4.5]), 3),
    "cure": (lambda: ll.MixtureCureFitter(ll.WeibullFitter()), 3),
}
REGRESSIONS = {
    "Weibull": (ll.WeibullAFTFitter, {"formula": "age + area", "ancillary": "age"}, 6),
    "lognormal": (ll.LogNormalAFTFitter, {"formula": "age"}, 3),
    "loglogistic": (ll.LogLogisticAFTFitter, {"formula": "age"}, 3),
    "generalised gamma": (
        ll.GeneralizedGammaRegressionFitter,
        {"regressors": {"mu_": "age", "sigma_": "1", "lambda_": "1"}},
        4,
    ),
    "piecewise": (
        lambda: ll.PiecewiseExponentialRegressionFitter([2]),
        {"regressors": {"lambda_0_": "age", "lambda_1_": "age"}},
        4,
    ),
    "spline": (
        lambda: ll.CRCSplineFitter(3),
        {"regressors": {"beta_": "age"} | {f"gamma{i}_": "1" for i in range(3)}},
        5,
    ),
    "spline Cox": (lambda: ll.CoxPHFitter("spline", n_baseline_knots=2), {"formula": "age"}, 4),
    "piecewise Cox": (lambda: ll.CoxPHFitter("piecewise", breakpoints=[2]), {"formula": "age", "strata": "area"}, 5),
}


def assert_as_lifelines(row, fitter, k, n):
    assert (row["loglik"], row["k"], row["n"]) == (pytest.approx(fitter.log_likelihood_), k, n)
    assert (row["printed_score"], row["printed_reason"]) == (pytest.approx(2 * k - 2 * row["loglik"]), None)
    assert (row["converged"], row["likelihood"]) == ("yes", "full")


@pytest.mark.parametrize("name", UNIVARIATE)
def test_each_univariate_fitter(claims, name):
    build, k = UNIVARIATE[name]
    fitter = build().fit(claims.capped, claims.closed, entry=claims.deductible, weights=claims.w)
    assert_as_lifelines(read(fitter), fitter, k, claims.w.sum())


@pytest.mark.parametrize("name", REGRESSIONS)
def test_each_regression(claims, name):
    build, options, k = REGRESSIONS[name]
    fitter = build().fit(claims, "capped", "closed", weights_col="w", entry_col="deductible", **options)
    assert_as_lifelines(read((fitter, claims)), fitter, k, claims.w.sum())


def test_a_truncated_likelihood_is_conditional_on_reaching_the_deductible(claims):
    fitter = ll.WeibullFitter().fit(claims.capped, claims.closed, entry=claims.deductible, weights=claims.w)
    curve = stats.weibull_min(fitter.rho_, scale=fitter.lambda_)
    logs = np.where(claims.closed, curve.logpdf(claims.capped), curve.logsf(5)) - curve.logsf(claims.deductible)
    assert read(fitter)["loglik"] == pytest.approx(claims.w @ logs)


CENSORED = {
    "none": (
        lambda c: c["size"],
        lambda f, c: f.fit(c["size"]),
        lambda f, c: f.fit(c, "size", formula="1"),
        "Surv(size)",
    ),
    "right": (
        lambda c: stats.CensoredData.right_censored(c.capped, c.closed == 0),
        lambda f, c: f.fit(c.capped, c.closed),
        lambda f, c: f.fit(c, "capped", "closed", formula="1"),
        "Surv(capped, closed)",
    ),
    "left": (
        lambda c: stats.CensoredData.left_censored(c.floored, c.seen == 0),
        lambda f, c: f.fit_left_censoring(c.floored, c.seen),
        lambda f, c: f.fit_left_censoring(c, "floored", "seen", formula="1"),
        'Surv(floored, seen, type = "left")',
    ),
    "interval": (
        lambda c: stats.CensoredData.interval_censored(c.low, c.high),
        lambda f, c: f.fit_interval_censoring(c.low, c.high),
        lambda f, c: f.fit_interval_censoring(c, "low", "high", formula="1"),
        'Surv(replace(low, low == 0, NA), high, type = "interval2")',
    ),
}


@needs_r
@pytest.mark.parametrize("kind", CENSORED)
def test_a_weibull_ties_with_scipy_and_survreg(claims, tmp_path, kind):
    data, univariate, aft, response = CENSORED[kind]
    fits = univariate(ll.WeibullFitter(), claims), (aft(ll.WeibullAFTFitter(), claims), claims)
    rows = by_label(table(*fits, scipy_fit(stats.weibull_min, data(claims))))
    assert_tie([*rows.values(), read_in_r(tmp_path, claims, f"survreg({response} ~ 1, book)")])


@needs_r
@pytest.mark.parametrize(
    ("build", "call"),
    [
        (
            lambda c: regression(ll.LogLogisticAFTFitter(), c, "age + area", weights_col="w"),
            'survreg(Surv(capped, closed) ~ age + area, book, weights = w, dist = "loglogistic")',
        ),
        (cox, "coxph(Surv(weeks, closed) ~ age, book)"),
        (lambda c: cox(c, strata="area"), "coxph(Surv(weeks, closed) ~ age + strata(area), book)"),
        (lambda c: cox(c, entry_col="deductible"), "coxph(Surv(deductible, weeks, closed) ~ age, book)"),
        (
            lambda c: cox(c, entry_col="deductible", strata="area", weights_col="w"),
            "coxph(Surv(deductible, weeks, closed) ~ age + strata(area), book, weights = w)",
        ),
        (
            lambda c: regression(ll.CoxPHFitter(), c, weights_col="w"),
            "coxph(Surv(capped, closed) ~ age, book, weights = w)",
        ),
    ],
)
def test_a_regression_ties_with_r(claims, tmp_path, build, call):
    assert_tie([read(build(claims), **DECLARED), read_in_r(tmp_path, claims, call)])


def test_weights_repeat_records_and_an_empty_band_is_none(claims):
    bands = claims.groupby(["low", "high"], as_index=False).w.count()
    bands.loc[len(bands)] = 900, 1000, 0
    grouped = ll.LogNormalFitter().fit_interval_censoring(bands.low, bands.high, weights=bands.w)
    assert_tie(table(grouped, ll.LogNormalFitter().fit_interval_censoring(claims.low, claims.high)))


def test_a_likelihood_of_log_time_is_refused_until_rescaled(claims):
    lognormal = ll.LogNormalAFTFitter().fit(claims, "size", formula="age"), claims
    logged = table(lognormal, smf.ols("np.log(size) ~ age", claims).fit())
    assert refusals(logged) == ["fingerprint-logged"]
    assert_tie(logged.rescale(to="A"))


def test_a_partial_likelihood_is_compared_only_with_its_own_kind(claims):
    weibull = regression(ll.WeibullAFTFitter(), claims, duration="weeks")
    parametric_cox = regression(ll.CoxPHFitter("piecewise", breakpoints=[8]), claims, duration="weeks")
    assert refusals(table(cox(claims), weibull)) == ["partial-against-full"]
    assert refusals(table(cox(claims), cox(claims, strata="area"))) == ["risk-sets-differ"]
    assert refusals(table(cox(claims), cox(claims, entry_col="low"))) == ["risk-sets-differ"]
    repeated = claims.loc[claims.index.repeat(claims.w)]
    assert "case-weights-differ" in refusals(table(cox(claims, weights_col="w"), cox(repeated)))
    assert status(parametric_cox, weibull) == "consistent"
    assert status(cox(claims), cox(claims[::-1], "age + area")) == "consistent"
    assert status(cox(claims, strata="area"), cox(claims[::-1], "power", strata="area")) == "consistent"


def test_a_cox_model_may_be_given_more_columns_than_it_used(claims):
    fitter = ll.CoxPHFitter().fit(claims[["weeks", "closed", "age"]], "weeks", "closed")
    assert_tie(table((fitter, claims), cox(claims)))


def test_truncation_is_read_and_no_declaration_hides_it(claims):
    large = claims["size"][claims["size"] > 1]
    weibull, lognormal = (f.fit(large, entry=np.ones(len(large))) for f in (ll.WeibullFitter(), ll.LogNormalFitter()))
    pareto = stats.pareto(*stats.pareto.fit(large, floc=0, fscale=1)), large, ["loc", "scale"]
    assert [row["truncation"] for row in by_label(table(weibull, lognormal, pareto)).values()] == [1, 1, 1]
    assert status(weibull, lognormal, pareto) == "consistent"
    for untruncated in (ll.WeibullFitter().fit(large), scipy_fit(stats.lognorm, large)):
        assert refusals(table(weibull, untruncated, truncation=1)) == ["truncation-differs"]


def test_deductibles_on_other_records_are_refused(claims):
    entries = claims.deductible, np.where((claims["size"] > 1) & (claims.broker > 6), 1.0, 0.0)
    fits = [ll.WeibullFitter().fit(claims["size"], entry=entry) for entry in entries]
    assert refusals(table(*fits)) == ["truncation-differs"]


@settings(max_examples=6)
@given(st.permutations(range(300)), st.sampled_from([0.001, 0.01, 100.0]))
def test_any_order_and_unit_of_a_truncated_fit_ties_with_itself(_book, order, size):
    def fitted(amounts, unit):
        large = amounts[amounts > 800]
        return ll.LogNormalFitter().fit(large.clip(upper=5000) * unit, large < 5000, entry=0 * large + 800 * unit)

    assert_tie(table(fitted(_book.amount, 1), fitted(_book.amount.iloc[order], size)).rescale(to="A"))


class OwnExponential(ll.fitters.ParametricUnivariateFitter):
    _fitted_parameter_names = ("scale_",)

    def _cumulative_hazard(self, params, times):
        return times / params[0]


def test_a_curve_of_ones_own_is_unverified_until_truncation_is_declared(claims):
    fits = OwnExponential().fit(claims["size"]), ll.ExponentialFitter().fit(claims["size"])
    assert status(*fits) == "unverified"
    assert_tie(table(*fits, truncation="none"))


def test_a_fit_cut_short_has_not_converged(claims):
    loose = regression(ll.WeibullAFTFitter(), claims, fit_options={"ftol": 0.5})
    assert read(loose)["converged"] == read(cox(claims, fit_options={"max_steps": 1}))["converged"] == "no"


def test_a_band_whose_probability_lifelines_floors_is_scored_truly():
    low, high, counts = np.array([0, 1, 2, 90.0]), np.array([1, 2, 3, np.inf]), np.array([600, 200, 70, 1])
    fitter = ll.ExponentialFitter().fit_interval_censoring(low, high, weights=counts, initial_point=np.ones(1))
    curve, row = stats.expon(scale=fitter.lambda_), read(fitter)
    assert row["loglik"] == pytest.approx(counts @ np.log(curve.sf(low) - curve.sf(high)))
    assert (row["converged"], row["printed_reason"]) == ("no", "it puts a floor under the probability of a record")


def overwritten(claims):
    sizes = claims["size"].to_numpy(copy=True)
    fitter = ll.WeibullFitter().fit(sizes)
    sizes *= 1000
    return fitter


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda c: ll.WeibullFitter(), "not a fitted model"),
        (lambda c: (ll.CoxPHFitter(), c), "not a fitted model"),
        (lambda c: ll.KaplanMeierFitter().fit(c.capped), "AIC does not apply"),
        (lambda c: ll.NelsonAalenFitter().fit(c.capped), "AIC does not apply"),
        (lambda c: ll.CoxTimeVaryingFitter(), "CoxTimeVaryingFitter is not supported"),
        (lambda c: regression(ll.WeibullAFTFitter(penalizer=0.1), c), "penalised.*AIC does not apply"),
        (lambda c: regression(ll.CoxPHFitter(penalizer=np.array([0.1])), c), "penalised"),
        (lambda c: regression(ll.WeibullAFTFitter(), c)[0], "does not keep its covariates"),
        (lambda c: (ll.WeibullFitter().fit(c.capped), c), "holds its own data"),
        (overwritten, "changed in place"),
        (lambda c: ll.WeibullFitter().fit(c["size"] - 0.7 * c.deductible, entry=c.deductible), "from the ground up"),
        (
            lambda c: ll.WeibullFitter().fit_left_censoring(c.floored, c.seen, entry=0 * c.w + 0.1),
            "reaches below its entry",
        ),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_cause(claims, build, message):
    fit = build(claims)
    with pytest.raises(XlaicError, match=f'^Model "A": .*{message}'):
        read(fit)


@pytest.mark.parametrize("build", [cox, lambda claims: regression(ll.WeibullAFTFitter(), claims)])
@pytest.mark.parametrize(
    "change",
    [
        lambda c: c[1:],
        lambda c: c.drop(columns="age"),
        lambda c: c.assign(age=c.power),
        lambda c: c.assign(age=c.area),
        lambda c: c.assign(age=c.age.where(c.age > 25)),
    ],
)
def test_another_frame_than_was_fitted_is_refused(claims, build, change):
    fitter, _ = build(claims)
    with pytest.raises(XlaicError, match="fitted to other data"):
        read((fitter, change(claims)))


def test_how_far_the_records_may_be_from_giving_the_reported_loglik(claims):
    fitter = ll.ExponentialFitter().fit(claims["size"])
    fitter.log_likelihood_ += 0.0005
    assert read(fitter)["k"] == 1
    fitter.log_likelihood_ += 0.001
    with pytest.raises(XlaicError, match="changed"):
        read(fitter)

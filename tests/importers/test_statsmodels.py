"""What is read from statsmodels, against likelihoods worked out with scipy.stats."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats
from statsmodels.discrete import truncated_model as truncated
from statsmodels.regression.mixed_linear_model import MixedLMParams

import xlaic
from tests.importers.reading import read
from xlaic.errors import XlaicError

pytestmark = pytest.mark.filterwarnings("ignore")
F, LOG = sm.families, sm.families.links.Log()


def peak(loglik):
    return -optimize.minimize_scalar(lambda s: -loglik(np.exp(s)), bounds=(-14, 16), options={"xatol": 1e-9}).fun


def test_a_linear_model_counts_its_variance_however_it_is_fitted(book):
    ols = smf.ols("amount ~ age + area", book).fit()
    for fit in (
        ols,
        ols.get_robustcov_results("HC1"),
        smf.glm("amount ~ age + area", book).fit(),
        smf.wls("amount ~ age + area", book, weights=np.full(300, 3.0)).fit(),
        smf.ols("amount ~ age + area + I(2 * age)", book).fit(),
    ):
        row = read(fit)
        assert (row["loglik"], row["k"], row["n"], row["case_weights"]) == (pytest.approx(ols.llf), 5, 300, "none")
    assert read(ols)["terms"] == "area + age"


DENSITIES = {
    F.Gaussian: lambda y, mu, phi: stats.norm.logpdf(y, mu, np.sqrt(phi)),
    F.Gamma: lambda y, mu, phi: stats.gamma.logpdf(y, 1 / phi, scale=mu * phi),
    F.InverseGaussian: lambda y, mu, phi: stats.invgauss.logpdf(y, mu * phi, scale=1 / phi),
}


@pytest.mark.parametrize("family", DENSITIES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("scale", [None, "dev"])
def test_the_likelihood_is_maximised_over_the_scale(book, family, weighted, scale):
    f, w = (book.w, book.exposure) if weighted else (np.ones(300), np.ones(300))
    fit = smf.glm("amount ~ age", book, family=family(LOG), freq_weights=f, var_weights=w).fit(scale=scale)
    row = read(fit)
    best = peak(lambda phi: f @ DENSITIES[family](book.amount, fit.mu, phi / w))
    assert (row["loglik"], row["k"], row["n"]) == (pytest.approx(best, abs=1e-6), 3, f.sum())


@pytest.mark.parametrize("build", [smf.ols, smf.glm])
def test_a_fit_that_lost_a_badly_scaled_column_has_not_converged(book, build):
    formula = "amount ~ area + value + I(value**2)"
    good, bad = (build(formula, book.assign(value=book.other * size)).fit() for size in (1e-3, 1e5))
    assert bad.llf < good.llf - 1
    assert [(read(fit)["k"], read(fit)["converged"]) for fit in (good, bad)] == [(6, "yes"), (6, "no")]


def test_a_fixed_scale_is_not_counted(book):
    model = smf.glm("amount ~ age", book, family=F.Gamma(LOG))
    exponential, gamma = model.fit(scale=1.0), model.fit()
    assert read(exponential)["loglik"] == pytest.approx(stats.expon.logpdf(book.amount, scale=gamma.mu).sum())
    assert (read(exponential)["k"], read(gamma)["k"]) == (2, 3)


@pytest.mark.parametrize("power", [1.5, 1.372])
def test_tweedie_is_a_poisson_sum_of_gammas(book, power):
    fit = smf.glm("total ~ age", book, family=F.Tweedie(var_power=power), var_weights=book.exposure).fit()
    y, mu, claims = book.total.to_numpy(), np.asarray(fit.mu), np.arange(1, 400)[:, None]

    def loglik(phi):
        phi = phi / book.exposure.to_numpy()
        rate, size = mu ** (2 - power) / (phi * (2 - power)), phi * (power - 1) * mu ** (power - 1)
        parts = stats.poisson.pmf(claims, rate) * stats.gamma.pdf(y, claims * (2 - power) / (power - 1), scale=size)
        return np.where(y > 0, np.log(parts.sum(0)), -rate).sum()

    best = -optimize.minimize_scalar(lambda phi: -loglik(phi), bounds=(10, 500)).fun
    row = read(fit)
    assert (row["loglik"], row["k"], row["n_exact"]) == (pytest.approx(best, abs=1e-5), 3, (y > 0).sum())


def test_rows_without_weight_are_not_records(book):
    weights = book.exposure * (book.area != "C")
    kept = book[book.area != "C"]
    expected = smf.wls("amount ~ area", kept, weights=kept.exposure).fit()
    for fit in (smf.wls("amount ~ area", book, weights=weights), smf.glm("amount ~ area", book, var_weights=weights)):
        row = read(fit.fit())
        assert (row["loglik"], row["k"], row["n"]) == (pytest.approx(expected.llf), 3, len(kept))
        assert row["case_weights"] == read(expected)["case_weights"]


def test_every_way_to_give_an_exposure_is_one_model(book):
    fits = [
        smf.poisson("claims ~ age", book, exposure=book.exposure).fit(disp=0),
        smf.glm("claims ~ age", book, family=F.Poisson(), offset=np.log(book.exposure)).fit(),
        smf.glm("I(claims / exposure) ~ age", book, family=F.Poisson(), var_weights=book.exposure).fit(),
        smf.glm("I(claims / exposure) ~ age", book, family=F.Poisson(), freq_weights=book.exposure).fit(),
    ]
    for row in map(read, fits):
        assert (row["loglik"], row["k"], row["case_weights"]) == (pytest.approx(fits[0].llf), 2, "none")
        assert row["fingerprint"] == read(fits[0])["fingerprint"]


def test_every_way_to_give_trials_is_one_model(book):
    family = F.Binomial()  # shared, so that its own record of the trials is another model's
    pairs = smf.glm("lapses + I(trials - lapses) ~ age", book, family=family).fit()
    shares = smf.glm("I(lapses / trials) ~ age", book, family=family, var_weights=book.trials).fit()
    binary = smf.glm("I(1 * (lapses > 0)) ~ age", book, family=family).fit()
    expected = stats.binom.logpmf(book.lapses, book.trials, pairs.mu).sum()
    assert [read(fit)["loglik"] for fit in (pairs, shares)] == pytest.approx([expected] * 2)
    assert read(pairs)["fingerprint"] == read(shares)["fingerprint"]
    assert read(binary)["loglik"] == pytest.approx(smf.logit("I(1 * (lapses > 0)) ~ age", book).fit(disp=0).llf)


def test_a_given_alpha_is_left_out_of_k_until_declared(book):
    free = smf.negativebinomial("claims ~ age", book).fit(disp=0, method="newton")

    def glm(alpha):
        return smf.glm("claims ~ age", book, family=F.NegativeBinomial(alpha=alpha)).fit()

    row = read(glm(free.params["alpha"]))
    assert (row["loglik"], row["k"]) == (pytest.approx(free.llf), 2)
    assert "k leaves out alpha" in row["remarks"]
    assert read(glm(0.5), k=3)["k"] == 3


@pytest.mark.parametrize(
    ("model", "options", "k"),
    [
        (sm.Poisson, {}, 2),
        (sm.NegativeBinomial, {}, 3),
        (sm.NegativeBinomial, {"loglike_method": "nb1"}, 3),
        (sm.NegativeBinomial, {"loglike_method": "geometric"}, 2),
        (sm.NegativeBinomialP, {}, 3),
        (sm.GeneralizedPoisson, {}, 3),
        (sm.ZeroInflatedPoisson, {}, 3),
        (sm.ZeroInflatedNegativeBinomialP, {}, 4),
        (sm.ZeroInflatedGeneralizedPoisson, {}, 4),
        (truncated.HurdleCountModel, {}, 4),
        (truncated.HurdleCountModel, {"dist": "negbin"}, 5),
        (truncated.TruncatedLFPoisson, {}, 2),
        (truncated.TruncatedLFNegativeBinomialP, {}, 3),
        (truncated.TruncatedLFGeneralizedPoisson, {}, 3),
    ],
)
def test_count_models(book, model, options, k):
    fit = model(book.claims, sm.add_constant(book[["age"]] / 50), **options).fit(disp=0, maxiter=500)
    row = read(fit)
    n = (book.claims > 0).sum() if "Truncated" in model.__name__ else 300
    assert (row["loglik"], row["k"], row["n"]) == (pytest.approx(fit.llf), k, n)
    assert (row["measure"], row["n_exact"], row["terms"]) == ("mass", 0, "age")
    assert (row["converged"] == "yes") == np.all(fit.mle_retvals["converged"])


@pytest.mark.parametrize("build", [smf.poisson, lambda *given: smf.glm(*given, family=F.Poisson())])
def test_a_constraint_removes_a_parameter(book, build):
    row = read(build("claims ~ age + power", book).fit_constrained("power = 0"))
    expected = smf.poisson("claims ~ age", book).fit(disp=0).llf
    assert (row["loglik"], row["k"], row["converged"]) == (pytest.approx(expected), 2, "yes")


def test_a_constrained_gamma_keeps_its_scale_and_weights(book):
    def build(formula):
        return smf.glm(formula, book, family=F.Gamma(LOG), var_weights=book.exposure)

    row, expected = read(build("amount ~ age + power").fit_constrained("power = 0")), read(build("amount ~ age").fit())
    assert (row["loglik"], row["k"]) == (pytest.approx(expected["loglik"]), 3)
    assert row["case_weights"] == expected["case_weights"]


def test_a_mixed_model_keeps_its_method_when_its_model_is_fitted_again(book):
    def build():
        return smf.mixedlm("amount ~ age", book, groups="broker")

    model = build()
    reml, ml = model.fit(), model.fit(reml=False)
    assert [read(reml)[name] for name in ("loglik", "k", "method")] == [pytest.approx(build().fit().llf), 4, "REML"]
    assert [read(ml)[name] for name in ("loglik", "k", "method")] == [pytest.approx(ml.llf), 4, "ML"]


def test_a_covariance_held_at_zero_is_not_counted(book):
    model = smf.mixedlm("np.log(amount) ~ exposure", book, groups="broker", re_formula="~exposure")
    free = MixedLMParams.from_components(np.ones(2), np.eye(2))
    assert [read(model.fit(reml=False, free=pattern))["k"] for pattern in (None, free)] == [6, 5]


@pytest.mark.parametrize(
    "fit",
    [
        lambda y, x: sm.OLS(y, x).fit(),
        lambda y, x: sm.GLM(y, x).fit(),
        lambda y, x: sm.GLM(y, x, F.Gamma(LOG)).fit(),
        lambda y, x: sm.GLM(y, x, F.Poisson()).fit(),
        lambda y, x: sm.Poisson(y, x).fit(disp=0),
        lambda y, x: sm.MixedLM(y, x, np.arange(300) % 15).fit(),
    ],
)
@pytest.mark.parametrize("change", [lambda y: y / 1000, lambda y: y * 100, np.log])
def test_an_array_overwritten_after_the_fit_is_noticed(book, fit, change):
    y = book.amount.round().to_numpy(copy=True)
    result = fit(y, sm.add_constant(book.age.to_numpy()))
    assert read(result)["n"] == 300
    y[:] = change(y)
    with pytest.raises(XlaicError, match="changed in place"):
        read(result)


def emptied(fit):
    fit.remove_data()
    return fit


class OwnOLS(sm.OLS):
    pass


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda b: smf.gee("claims ~ age", "broker", b, family=F.Poisson()).fit(), "statsmodels.GEE fit is not"),
        (lambda b: smf.rlm("amount ~ age", b).fit(), "statsmodels.RLM fit is not"),
        (lambda b: smf.quantreg("amount ~ age", b).fit(), "statsmodels.QuantReg fit is not"),
        (lambda b: smf.gls("amount ~ age", b).fit(), "statsmodels.GLS fit is not"),
        (lambda b: OwnOLS(b.amount, b.age).fit(), "OwnOLS fit is not"),
        (lambda b: smf.ols("amount ~ age", b), "statsmodels.OLS is not a fitted model"),
        (lambda b: smf.ols("amount ~ age", b).fit().summary(), "Summary is not a fitted model"),
        (lambda b: sm.OLS(b[["amount", "other"]], b.age).fit(), "more than one response"),
        (lambda b: smf.ols("amount ~ age", b).fit_regularized(alpha=1), "regularised"),
        (lambda b: smf.ols("amount ~ age", b).fit_regularized(alpha=1, L1_wt=0), "regularised"),
        (lambda b: smf.ols("amount ~ age", b).fit_regularized(alpha=1, refit=True), "regularised"),
        (lambda b: smf.poisson("claims ~ age", b).fit_regularized(alpha=1, disp=0), "regularised"),
        (lambda b: sm.MixedLM(*b[["amount", "age", "broker"]].to_numpy().T).fit_regularized(), "regularised"),
        (lambda b: smf.glm("total ~ age", b, family=F.Gamma(LOG)).fit(), "no density"),
        (lambda b: emptied(smf.ols("amount ~ age", b).fit()), "remove_data"),
    ],
)
def test_what_is_not_a_supported_maximum_is_refused_by_name(book, build, message):
    fit = build(book)
    with pytest.raises(XlaicError, match=f'^Model "A": .*{message}'):
        read(fit)


def test_a_boolean_response_is_the_same_records_in_a_glm_and_a_logit():
    frame = pd.DataFrame({"x": np.arange(40.0), "lapsed": np.arange(40) % 5 == 0})
    fits = {
        "glm": smf.glm("lapsed ~ x", frame, family=sm.families.Binomial()).fit(),
        "logit": smf.logit("lapsed ~ x", frame.astype(float)).fit(disp=0),
    }
    assert xlaic.compare(xlaic.from_fits(fits)).weights["glm"] == pytest.approx(0.5)

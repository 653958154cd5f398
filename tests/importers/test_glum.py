"""What is read from glum, against statsmodels, R and glum's own figures."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from glum import GeneralizedHyperbolicSecant, GeneralizedLinearRegressor, GeneralizedLinearRegressorCV
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn import ensemble, linear_model, pipeline

from tests.importers.reading import DECLARED, assert_tie, by_label, needs_r, read, read_in_r, refusals
from xlaic.errors import XlaicError
from xlaic.importers import from_fits

pytestmark = pytest.mark.filterwarnings("ignore")
F, LOG = sm.families, sm.families.links.Log()


def factors(book):
    return book[["age", "area"]].astype({"area": "category"})


def fitted(x, y, keywords=None, **settings):
    model = GeneralizedLinearRegressor(**{"family": "poisson", "drop_first": True} | settings)
    return model.fit(x, y, **keywords or {}), x, y, keywords or {}


def frequency(book, **settings):
    return fitted(factors(book), book.claims, {"offset": np.log(book.exposure)}, **settings)


def severity(book):
    return fitted(factors(book), book.amount, {"sample_weight": book.w}, family="gamma")


FAMILIES = {
    "normal": ("amount", F.Gaussian(), 5),
    "gamma": ("amount", F.Gamma(LOG), 5),
    "inverse.gaussian": ("amount", F.InverseGaussian(LOG), 5),
    "tweedie (1.3)": ("total", F.Tweedie(var_power=1.3), 5),
    "poisson": ("claims", F.Poisson(), 4),
    "negative.binomial (0.7)": ("claims", F.NegativeBinomial(alpha=0.7), 4),
    "binomial": ("claimed", F.Binomial(), 4),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("weighted", [False, True])
def test_each_family_ties_with_statsmodels(book, family, weighted):
    response, twin, k = FAMILIES[family]
    book["claimed"] = 1 * (book.claims > 0)
    weights = book.w - 1 if weighted else np.ones(300)
    fits = {
        "glum": fitted(factors(book), book[response], {"sample_weight": weights}, family=family, gradient_tol=1e-9),
        "statsmodels": smf.glm(f"{response} ~ age + area", book, family=twin, var_weights=weights).fit(),
    }
    assert_tie(from_fits(fits, k=k, **DECLARED))
    assert read(fits["glum"])["k"] == k


@pytest.mark.parametrize("family", FAMILIES)
def test_the_score_is_glums_own_but_for_the_scale(book, family):
    response, _, k = FAMILIES[family]
    book["claimed"] = 1 * (book.claims > 0)
    model, x, y, _ = fit = fitted(factors(book), book[response], family=family, gradient_tol=1e-9)
    row = read(fit)
    assert row["printed_score"] == pytest.approx(model.aic(x, y))
    if k == 4:
        assert (2 * k - 2 * row["loglik"], row["printed_reason"]) == (pytest.approx(model.aic(x, y)), None)
        return
    scale = float(row["remarks"].partition("value of ")[2].partition(";")[0])
    assert row["loglik"] == pytest.approx(model.family_instance.log_likelihood(y, model.predict(x), dispersion=scale))
    assert row["printed_reason"].endswith("it leaves the scale out of k")


def test_glums_own_aic_leaves_out_the_offset(book):
    model, x, y, _ = fit = frequency(book)
    row = read(fit)
    assert row["printed_score"] == pytest.approx(8 - 2 * stats.poisson.logpmf(y, model.predict(x)).sum())
    assert row["printed_reason"] == "it leaves the offset out of the fitted means"


def test_glums_own_aic_takes_weights_as_records_and_a_moment_estimate_of_the_scale(book):
    model, x, y, _ = fit = severity(book)
    mu, row = model.predict(x), read(fit)
    scale = book.w @ (y / mu - 1) ** 2 / (book.w.sum() - 1)
    assert row["printed_score"] == pytest.approx(8 - 2 * book.w @ stats.gamma.logpdf(y, 1 / scale, scale=mu * scale))
    assert row["printed_reason"] == (
        "it uses a moment estimate of the scale, not the maximum; it takes each weight as a number of records; "
        "it leaves the scale out of k"
    )


def test_glums_memory_of_an_aic_is_neither_used_nor_changed(book):
    model, x, y, _ = fitted(factors(book), book.claims)
    first = model.aic(x, y)
    row = read((model.fit(x, book.lapses), x, book.lapses))
    assert row["printed_score"] == pytest.approx(8 - 2 * row["loglik"])
    assert model.aic(x, y) == first


def test_every_way_to_write_a_frequency_model_ties(book):
    offset, dummies = {"offset": np.log(book.exposure)}, pd.get_dummies(factors(book), dtype=float)
    rates = book.claims / book.exposure
    fits = {
        "offset": frequency(book),
        "by position": (*frequency(book)[:3], None, np.log(book.exposure)),
        "rate": fitted(factors(book), rates, {"sample_weight": book.exposure}),
        "single precision": fitted(factors(book), rates.astype("float32"), {"sample_weight": book.exposure}),
        "formula": fitted(book, None, offset, formula="claims ~ age + area"),
        "one-sided": fitted(book, book.claims, offset, formula="age + C(area)"),
        "no intercept": fitted(dummies.to_numpy(), book.claims.tolist(), offset, fit_intercept=False),
        "sparse": fitted(sparse.csc_matrix(dummies.iloc[:, :3]), book.claims, offset),
        "aliased": frequency(book, drop_first=False, solver="lbfgs", gradient_tol=1e-8),
        "statsmodels": smf.poisson("claims ~ age + area", book, exposure=book.exposure).fit(disp=0),
    }
    table = from_fits(fits, **DECLARED)
    assert_tie(table)
    assert by_label(table)["aliased"]["printed_reason"].endswith("it counts 5 parameters, where the records identify 4")


@needs_r
@pytest.mark.parametrize(
    ("build", "call"),
    [
        (frequency, "glm(claims ~ age + area, poisson, book, offset = log(exposure))"),
        (severity, 'glm(amount ~ age + area, Gamma("log"), book, weights = w)'),
    ],
)
def test_a_glm_ties_with_r(book, tmp_path, build, call):
    assert_tie([read(build(book), **DECLARED), read_in_r(tmp_path, book, call)])


@settings(max_examples=15)
@given(st.permutations(range(300)), st.sampled_from([1e-3, 1, 1e4]))
def test_any_order_of_rows_and_unit_of_a_predictor_ties(_book, order, size):
    other = _book.iloc[order].assign(age=lambda book: book.age * size)
    assert_tie(from_fits({"A": severity(_book), "B": severity(other)}, **DECLARED))


def test_fits_on_other_terms_are_refused(book):
    claim_free = book.index[book.claims == 0]
    first, second = (frequency(book.drop(rows)) for rows in (claim_free[:5], claim_free[5:10]))
    assert refusals(from_fits({"A": first, "B": second})) == ["records-differ"]
    unweighted = fitted(factors(book), book.amount, family="gamma")
    assert refusals(from_fits({"A": severity(book), "B": unweighted})) == ["case-weights-differ"]


@pytest.mark.parametrize("control", [{"max_iter": 1, "start_params": np.array([1.0, 0, 0, 0])}, {"gradient_tol": 0.5}])
def test_a_fit_cut_short_has_not_converged(book, control):
    assert read(frequency(book, **control))["converged"] == "no"


def test_a_given_theta_is_asked_about(book):
    fits = {"Poisson": frequency(book), "NB": frequency(book, family="negative.binomial (0.7)")}
    with pytest.raises(XlaicError, match=r'"NB" was handed theta = 0\.7\.'):
        from_fits(fits)


def test_a_model_fitted_twice_is_not_two_models(book):
    model, x = GeneralizedLinearRegressor(family="poisson"), book[["age", "power"]]
    fits = {"A": (model.fit(x[["age"]], book.claims), x[["age"]], book.claims)}
    fits["B"] = model.fit(x, book.claims), x, book.claims
    with pytest.raises(XlaicError, match='"A" and "B" are one object'):
        from_fits(fits)


def with_part(fit, place, part):
    return (*fit[:place], part, *fit[place + 1 :])


def plain(model, book):
    return model.fit(book[["age"]], 1 * (book.claims > 0)), book[["age"]], 1 * (book.claims > 0)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda b: frequency(b)[0], "glum keeps no data"),
        (lambda b: frequency(b)[:2], "there is no y"),
        (lambda b: frequency(b)[:3], "another offset or another y"),
        (lambda b: with_part(frequency(b), 3, {"offset": b.exposure * 1e4}), "another offset"),
        (lambda b: with_part(frequency(b), 3, {"exposure": b.exposure}), "keyword argument 'exposure'"),
        (lambda b: with_part(frequency(b), 2, b.lapses), "another offset or another y"),
        (lambda b: with_part(frequency(b), 2, b.claims.where(b.age > 25)), "y is not one finite number"),
        (lambda b: with_part(frequency(b), 1, factors(b)[::-1]), "another offset or another y"),
        (lambda b: with_part(frequency(b), 1, factors(b)[1:]), r"\(299, 3\), and those fitted \(300, 3\)"),
        (lambda b: with_part(frequency(b), 1, factors(b).assign(age=b.power)), "another X"),
        (lambda b: severity(b)[:3], "another sample_weight"),
        (lambda b: (fitted(b, None, formula="claims ~ age")[0], b[["age"]]), "`claims` is not present"),
        (lambda b: (GeneralizedLinearRegressor(), b[["age"]], b.claims), "not a fitted model"),
        (lambda b: frequency(b, family=GeneralizedHyperbolicSecant()), "GeneralizedHyperbolicSecant is not supported"),
        (lambda b: frequency(b, lower_bounds=np.zeros(3)), "constrained. AIC does not apply"),
        (lambda b: frequency(b, alpha=0.1), "penalised.*AIC does not apply"),
        (lambda b: frequency(b, alpha_search=True, n_alphas=2), "penalised"),
        (lambda b: plain(GeneralizedLinearRegressorCV(cv=2, n_alphas=2), b), "penalised"),
        (lambda b: plain(linear_model.PoissonRegressor(), b), "penalised"),
        (lambda b: plain(linear_model.LogisticRegression(), b), "penalised"),
        (lambda b: plain(linear_model.RidgeCV(), b), "penalised"),
        (lambda b: plain(linear_model.PoissonRegressor(alpha=0), b), "PoissonRegressor is not supported.*glum"),
        (lambda b: plain(ensemble.GradientBoostingRegressor(n_estimators=2), b), "no maximised likelihood"),
        (lambda b: plain(pipeline.make_pipeline(GeneralizedLinearRegressor()), b), "its last step"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_its_cause(book, build, message):
    fit = build(book)
    with pytest.raises(XlaicError, match=f'^Model "A": .*{message}'):
        read(fit)


def test_how_far_a_predictor_may_differ_from_the_one_fitted(book):
    """Stopped by the size of its step, so that the slopes are not examined."""
    centred = (book[["age"]] - book.age.mean()).to_numpy()
    model, *_ = fitted(centred, book.claims, step_size_tol=1e-9)
    assert read((model, centred * 1.0005, book.claims))["k"] == 2
    with pytest.raises(XlaicError, match="another X"):
        read((model, centred * 1.002, book.claims))


def test_how_far_an_offset_may_differ_from_the_one_fitted(book):
    """A shift in the offset leaves the same slope for each claim, of which there is about one to a policy."""
    model, x, y, _ = fitted(book[["age"]], book.claims, gradient_tol=1e-9)
    assert read((model, x, y, {"offset": np.full(len(y), 5e-6)}))["k"] == 2
    with pytest.raises(XlaicError, match="another offset"):
        read((model, x, y, {"offset": np.full(len(y), 4e-5)}))

import numpy as np
import pandas
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.templates.workbooks import Filling, akaike, shipped
from xlaic.templates.build import samples


def mass(model, count, exposure):
    mean = model["p1"] * exposure
    if model["family"] == "Negative binomial":
        return stats.nbinom.pmf(count, model["p2"], model["p2"] / (model["p2"] + mean))
    zero = model.get("p2", 0)
    return zero * (count == 0) + (1 - zero) * stats.poisson.pmf(count, mean)


def assert_agrees_with_scipy(book, models, count, exposure, tops):
    logliks = [np.log(mass(model, count, exposure)).sum() for model in models]
    assert book.passes, book["first_failure"]
    assert book["fit_loglik"] == pytest.approx(logliks, abs=1e-6, rel=0)
    scores = {m["label"]: 2 * (1 + ("p2" in m)) - 2 * value for m, value in zip(models, logliks, strict=True)}
    assert book.weights() == pytest.approx(akaike(scores), rel=1e-6)
    grid = np.arange(600)
    by_count = [mass(model, grid[:, None], exposure).sum(axis=1) for model in models]
    bands = np.split(grid, np.array(tops) + 1)
    assert book["bands_actual"] == [np.isin(count, band).sum() for band in bands]
    for number, band in enumerate(bands, 1):
        assert book[f"expected_{number}"] == pytest.approx([own[band].sum() for own in by_count], rel=1e-6, abs=1e-8)
    assert book["expected_claims"] == pytest.approx([grid @ own for own in by_count], rel=1e-6)


def test_sample_agrees_with_scipy():
    policies = pandas.DataFrame(samples.policies())
    count, exposure = policies["count"].to_numpy(), policies["exposure"].to_numpy()
    assert_agrees_with_scipy(shipped("frequency"), samples.stored("frequency"), count, exposure, range(7))


def test_sample_parameters_are_those_of_statsmodels():
    policies = pandas.DataFrame(samples.policies())
    for model, kind in zip(
        samples.stored("frequency"), (sm.Poisson, sm.NegativeBinomial, sm.ZeroInflatedPoisson), strict=True
    ):
        fit = kind(policies["count"].to_numpy(), np.ones((400, 1)), exposure=policies["exposure"].to_numpy()).fit(
            disp=0
        )
        assert model["loglik"] == pytest.approx(fit.llf, abs=1e-3)


def test_large_grouped_counts_in_wide_bands():
    random = np.random.default_rng(2)
    exposure, alike = random.uniform(5, 30, 120), random.integers(1, 4, 120)
    count = random.poisson(exposure * random.gamma(8, 0.25, 120)) * (random.random(120) > 0.05)
    records = [
        {"exposure": e, "claims": c, "alike": a}
        for e, c, a in zip(exposure.tolist(), count.tolist(), alike.tolist(), strict=True)
    ]
    count, exposure = np.repeat(count, alike), np.repeat(exposure, alike)
    models = [
        {"label": family, "family": family, **values}
        for family, values in (
            ("Zero-inflated Poisson", {"p1": 2.0, "p2": 0.05}),
            ("Poisson", {"p1": 1.9}),
            ("Negative binomial", {"p1": 1.9, "p2": 3.3}),
        )
    ]
    for model in models:
        model["loglik"] = float(np.log(mass(model, count, exposure)).sum())
    tops = [0, 10, 20, 30, 40, 60, 80]
    book = Filling("frequency").table("count", records).table("model", models).set(band_top=tops).calc()
    assert_agrees_with_scipy(book, models, count, exposure, tops)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"model_n": {1: 390}}, "n = 390"),
        ({"model_unit": {1: "accidents"}}, "accidents"),
        ({"model_label": {1: "Poisson"}}, "duplicate"),
        ({"model_loglik": {1: None}}, "needs the log-likelihood"),
        ({"count_claims": {0: 9}}, "Refit on these records"),
        ({"count_claims": {0: 1.5}}, "a count is negative or a fraction"),
        ({"count_exposure": {0: 0}}, "the exposure is not above 0"),
        ({"count_claims": {400: 1}}, "--rows"),
        ({"band_top": {3: 1}}, "rising order"),
        ({"model_p2": {2: 1.2}}, "in its range"),
    ],
)
def test_fault_stops_the_ranking(fault, reason):
    Filling("frequency").set(**fault).calc().assert_stopped(reason)


@pytest.mark.parametrize(
    ("selected", "why", "passes"),
    [("Negative binomial", None, True), ("poisson", "simpler", True), ("Poisson", None, False), ("Other", "x", False)],
)
def test_a_selection_other_than_the_leader_needs_a_reason(selected, why, passes):
    assert Filling("frequency").set(selected_model=selected, selected_why=why).calc().passes == passes

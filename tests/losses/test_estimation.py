"""The search and the tests of fit, on synthetic records."""

import numpy as np
import pytest
from scipy import optimize, stats

import xlaic
from tests.support.tables import rules_of
from xlaic.functions import evaluate
from xlaic.losses.distributions.severity import WEIBULL
from xlaic.losses.estimation import experience
from xlaic.losses.estimation.fitter import Fitter
from xlaic.losses.estimation.goodness import Tester as FitTester
from xlaic.losses.records import Claims

NESTED = {
    "Exponential": ["Gamma", "Weibull", "Pareto", "Mixed exponential", "GPD"],
    "Pareto": ["Burr"],
    "Weibull": ["Burr"],
    "Loglogistic": ["Burr", "Inverse Burr"],
    "Inverse Weibull": ["Inverse Burr"],
    "Single-parameter Pareto": ["Pareto", "Lognormal", "Weibull", "Loglogistic", "Inverse gamma", "GPD"],
}


def synthetic(seed, unit=1.0):
    random = np.random.default_rng(seed)
    draws = [random.lognormal(0, 1.5, 9000), random.pareto(0.9, 9000), random.weibull(2, 9000), random.random(9000)]
    losses = draws[seed % 4]
    deductible = random.choice(np.quantile(losses, [[0.8], [0.1, 0.5], [0.3]][seed % 3]), 9000)
    seen = np.flatnonzero(losses > deductible)[: random.choice([12, 60, 900])]
    limit = np.quantile(losses[seen], 0.9) if seed % 5 < 2 else 1e9
    return {"amount": losses[seen] * unit, "deductible": deductible[seen] * unit, "limit": [limit * unit] * len(seen)}


@pytest.mark.parametrize("seed", range(24))
def test_nesting_units_and_prices_read_back(seed):
    fits = xlaic.fit_severity(synthetic(seed), "all", "3 xs 0.9")
    logliks = {model.name: model.fit.loglik for model in fits.results.models}
    for special, parents in NESTED.items():
        assert all(logliks[parent] >= logliks[special] - 0.005 for parent in parents if parent in logliks)
    assert fits.status == "consistent"
    in_other_unit = xlaic.fit_severity(synthetic(seed, 10.0 ** (12 if seed % 2 else -9)), "all")
    assert dict(in_other_unit.weights) == pytest.approx(dict(fits.weights), abs=1e-4)
    # As a CSV file would hold it, with no boundary column to lean on.
    kept = ["model", "family", "loglik", "k", *(f"p{n}" for n in range(1, 7)), "use", "reason", "truncation"]
    rows = [[f"{row[name]:.15g}" if isinstance(row[name], float) else row[name] for name in kept] for row in fits.table]
    table = tuple(map(tuple, [kept, *rows]))
    for model in fits.results.models:
        price = fits.prices_of(model.name)["3 xs 0.9"]
        assert evaluate("AICLAYER", [0.9, 3.0, table, model.name]) == pytest.approx(price.cost, rel=1e-4)
        assert 0 <= price.standard_error < np.inf
        assert 0 <= price.interval[0] <= price.cost <= price.interval[1] <= 3


@pytest.mark.parametrize("seed", [0, 1, 4])
@pytest.mark.parametrize(
    ("name", "law"),
    [("Gamma", stats.gamma), ("Weibull", stats.weibull_min), ("Inverse gamma", stats.invgamma), ("Burr", stats.burr12)],
)
def test_scipy_finds_nothing_higher(name, law, seed):
    claims = {role: np.array(values) for role, values in synthetic(seed).items()}
    capped = claims["amount"] >= claims["limit"]

    def cost(logs):
        *shapes, scale = np.exp(logs)[..., None]
        seen = law.logpdf(claims["amount"][~capped], *shapes, scale=scale).sum(axis=-1)
        seen += law.logsf(claims["limit"][capped], *shapes, scale=scale).sum(axis=-1)
        total = seen - law.logsf(claims["deductible"], *shapes, scale=scale).sum(axis=-1)
        return np.where(np.isfinite(total), -total, 1e300)

    with np.errstate(all="ignore"):
        bounds, effort = [(-2.5, 2.5)] * (law.numargs + 1), {"maxiter": 30, "popsize": 8, "tol": 0, "polish": False}
        found = optimize.differential_evolution(cost, bounds, seed=0, vectorized=True, updating="deferred", **effort)
    assert xlaic.fit_severity(claims, name).best.fit.loglik >= -found.fun - 0.002


def test_a_tail_heavier_than_pareto_sends_families_to_that_limit():
    amounts = 100 * np.exp(stats.weibull_min(0.8).ppf(np.linspace(0.01, 0.99, 99)) * 1.2)
    shape = len(amounts) / np.log(amounts / 100).sum()
    fits = xlaic.fit_severity(amounts, "Weibull, Lognormal, Pareto, Inverse gamma", threshold=100)
    for model in fits.results.models:
        assert "single-parameter Pareto" in model.fit.boundary
        assert model.fit.loglik == pytest.approx(stats.pareto(shape, scale=100).logpdf(amounts).sum())
        assert model.mean == np.inf
        assert str(evaluate("AICLAYER", [0.0, None, fits.results.table, model.name]).code) == "#NUM!"
    assert [row["k"] for row in fits.table] == [2] * 4
    with pytest.raises(xlaic.Refused, match="threshold-outside-curve"):
        xlaic.fit_severity(amounts, "Weibull", threshold=100, price_above=0)


def test_a_cliff_at_the_smallest_claim_is_not_chased():
    fits = xlaic.fit_severity(stats.pareto(1.5).ppf(np.linspace(0.001, 0.995, 200)), threshold=0)
    assert "jumps at the smallest claim" in next(row["reason"] for row in fits.table if row["model"] == "Burr")


def test_counts_with_no_extra_spread_or_zeros_end_at_the_poisson():
    fits = xlaic.fit_frequency({"claims": [0, 1, 2, 3], "count": [10, 40, 40, 10]})
    best = stats.poisson(1.5).logpmf([0, 1, 2, 3]) @ [10, 40, 40, 10]
    assert [row["loglik"] for row in fits.table] == pytest.approx([best] * 4)
    assert [bool(row["boundary"]) for row in fits.table] == [False, True, True, True]
    records = fits.results.sample.records
    expected = experience.expected_counts(records, fits.best.fit, experience.count_edges(records))
    assert expected == pytest.approx(100 * np.append(stats.poisson(1.5).pmf([0, 1, 2]), stats.poisson(1.5).sf(2)))


def test_a_large_sample_is_fitted_and_tested_as_exactly_as_a_small_one():
    amounts = np.random.default_rng(1).lognormal(8, 1.5, 60_000)
    model, logs = xlaic.fit_severity(amounts, "Lognormal").best, np.log(amounts)
    assert model.parameters == pytest.approx((logs.mean(), logs.std()), rel=1e-6)
    assert model.goodness.ks == pytest.approx(stats.kstest(logs, stats.norm(*model.parameters).cdf)[0], abs=5e-5)


def test_a_true_model_is_rejected_at_about_the_nominal_rate_and_errors_match_the_spread():
    random, p_values, shapes = np.random.default_rng(2), [], []
    for _ in range(400):
        losses, deductible = random.weibull(0.7, 300), random.choice([0, 0.3, 1], 300)
        losses, deductible = losses[losses > deductible], deductible[losses > deductible]
        claims = Claims(np.minimum(losses, 4), deductible, losses >= 4, np.ones(len(losses)))
        fit = Fitter(claims).fit(WEIBULL)
        p_values.append(FitTester(claims).test(fit).p_value)
        shapes.append((fit.estimate[0], fit.standard_error(fit.nearby[0][:, 0])))
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.08
    assert np.std(shapes, axis=0)[0] == pytest.approx(np.mean(shapes, axis=0)[1], rel=0.12)


def test_two_humps_reject_every_plain_family_and_are_found_by_the_mixture():
    amounts = np.exp(np.random.default_rng(3).normal([0, 4], 0.5, (100, 2))).ravel()
    assert "leader-rejected" in rules_of(xlaic.fit_severity(amounts, "Gamma, Lognormal, Burr, Inverse Burr"))
    logs, best = np.log(amounts).reshape(100, 2), xlaic.fit_severity(amounts).best
    high, low = ((part.mean(), part.std()) for part in logs.T[::-1])
    assert (best.name, best.parameters) == ("Mixed lognormal", pytest.approx((*high, *low, 0.5), abs=0.005))


def test_qq_points_of_a_perfect_sample_lie_on_the_diagonal():
    fits = xlaic.fit_severity(10 + stats.expon(scale=5).ppf((np.arange(500) + 0.5) / 500), "Exponential", threshold=10)
    modelled, actual = experience.qq_points(fits.results.sample.records, fits.best.curve, most=50)
    assert 25 <= len(actual) <= 50
    assert modelled == pytest.approx(actual, rel=2e-3)


def test_amounts_that_hardly_differ_are_refused():
    with pytest.raises(xlaic.Refused, match="hardly differ"):
        xlaic.fit_severity(1000 + np.arange(10) * 1e-6)


def test_a_tail_that_the_model_does_not_expect_keeps_its_own_band():
    edges = [0, 25, 50, 100, 150, 250, 500, 1000, 1500, 2500, 4000]
    counts = [30, 31, 57, 42, 65, 84, 45, 10, 11, 3]  # actuar's gdental
    model = xlaic.fit_severity({"from": edges[:-1], "to": edges[1:], "count": counts}, "Exponential").best
    expected = -378 * np.diff(stats.expon(scale=model.mean).sf([*edges[:9], np.inf]))
    pearson = stats.chisquare([*counts[:8], 14], expected, ddof=1)
    assert (model.goodness.chi_square, model.rejected) == (pytest.approx(pearson.statistic, rel=0.03), True)


def test_a_standard_error_on_a_flat_ridge_does_not_depend_on_rounding():
    amounts = (1000 * (1 + np.random.default_rng(21).pareto(1.5, 3000))).round(2)
    errors = []
    for unit in (1, 1.0000001, 7.3):
        claims = {"amount": amounts * unit, "deductible": [1000 * unit] * 3000}
        layer = f"{50000 * unit:.5f} xs {50000 * unit:.5f}"
        errors.append(xlaic.fit_severity(claims, "Weibull", [layer]).prices[layer].standard_error / unit)
    assert errors == pytest.approx([errors[0]] * 3, rel=0.01)

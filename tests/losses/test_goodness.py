"""The statistics of fit where claims tie. The claims are synthetic."""

import numpy as np
import pytest
from scipy import integrate, stats

import xlaic
from xlaic.losses.distributions.severity import EXPONENTIAL, WEIBULL
from xlaic.losses.estimation.fitter import Fitter
from xlaic.losses.estimation.goodness import Tester as FitTester
from xlaic.losses.records import Claims


def round_claims(size):
    """Payments in hundreds, under three deductibles and three limits."""
    random = np.random.default_rng(size)
    paid, limit = 100 * np.ceil(random.gamma(1.5, 4, size)), random.choice([300, 700, 1500], size)
    deductible = random.choice([0.0, 100, 500], size)
    return deductible + np.minimum(paid, limit), deductible, paid > limit, random.choice([1.0, 3, 7], size)


def test_the_distances_are_those_of_the_kaplan_meier_estimate():
    amount, deductible, censored, count = round_claims(200)
    claims = Claims(amount, deductible, censored, count)
    fit = Fitter(claims).fit(EXPONENTIAL)
    # An exponential has no memory, so equal payments tie whatever their deductibles.
    paid, is_censored = (np.repeat(each, count.astype(int)) for each in (amount - deductible, censored))
    places = stats.expon.cdf(paid, scale=paid.sum() / (~is_censored).sum())
    steps = stats.ecdf(stats.CensoredData.right_censored(places, is_censored)).cdf

    def integrand(place):
        return (steps.evaluate(place) - place) ** 2 / (place * (1 - place))

    ad = len(paid) * integrate.quad(integrand, 0, places.max(), points=steps.quantiles)[0]
    ks = max(abs(steps.evaluate(places - nudge) - places).max() for nudge in (0, 1e-9))
    assert FitTester(claims).test(fit)[:2] == pytest.approx((ks, ad), rel=1e-5)


@pytest.mark.parametrize("family", [EXPONENTIAL, WEIBULL], ids=["exponential", "Weibull"])
@pytest.mark.parametrize("size", [40, 300, 30_000])
def test_no_statistic_depends_on_the_order_of_the_claims(size, family):
    columns = np.array(round_claims(size))
    columns[0] += size > 300 and np.arange(size) % 97  # so that neighbours which differ are taken together

    def claims(seed):
        amount, deductible, censored, count = np.random.default_rng(seed).permutation(columns, axis=1)
        return Claims(amount, deductible, censored > 0, count)

    fit = Fitter(claims(0)).fit(family)
    for seed in range(1, 5):
        assert FitTester(claims(seed)).test(fit) == pytest.approx(FitTester(claims(0)).test(fit), rel=1e-9)


def test_claims_at_their_deductible_may_be_counted_in_one_row():
    amount = np.array([250.0, 300, 420, 700, 1300, 2900])
    for repeats in range(2, 30):
        count = np.array([repeats, 1, 1, 1, 1, 1])
        columns = amount, np.full(6, 250.0), np.zeros(6, bool)
        counted = Claims(*columns, count.astype(float))
        listed = Claims(*(np.repeat(each, count) for each in columns), np.ones(count.sum()))
        fit = Fitter(listed).fit(EXPONENTIAL)
        assert FitTester(counted).test(fit).ad == pytest.approx(FitTester(listed).test(fit).ad)


@pytest.mark.parametrize("size", [4, 1000])
def test_grouped_claims_at_their_maximum_give_pearsons_statistic(size):
    edges = stats.expon.ppf(np.linspace(0, 1, size + 1), scale=500)
    counts = 20 + np.random.default_rng(size).poisson(20, size)
    bands = {"from": edges[:-1], "to": [*edges[1:-1], None], "count": counts}
    model = xlaic.fit_severity(bands, "Exponential").best
    expected = counts.sum() * np.diff(stats.expon.cdf(edges, scale=model.parameters[0]))
    pearson = stats.chisquare(counts, expected, ddof=1)
    assert model.goodness[2:] == pytest.approx((pearson.statistic, size - 2, pearson.pvalue), rel=1e-6)

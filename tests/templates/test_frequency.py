import numpy as np
import pandas
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.templates.workbooks import Filling, akaike, shipped
from xlaic.templates.build import samples

POLICIES = pandas.DataFrame(samples.policies())
COUNT, EXPOSURE = POLICIES["count"].to_numpy(), POLICIES["exposure"].to_numpy()


def mass(family, values, count, exposure):
    mean = values[0] * exposure
    base = stats.poisson(mean)
    if "binomial" in family:
        base = stats.nbinom(values[1], values[1] / (values[1] + mean))
    zero = values[-1] if family.startswith("Zero") else 0
    return zero * (count == 0) + (1 - zero) * base.pmf(count)


def assert_agrees_with_scipy(book, models, count, exposure, tops):
    logliks = {family: np.log(mass(family, values, count, exposure)).sum() for family, values in models.items()}
    assert book.passes, book["first_failure"]
    assert book["fit_loglik"] == pytest.approx(list(logliks.values()), abs=1e-6, rel=0)
    # A family that only reaches the likelihood of a simpler one has run to the same curve.
    firsts = [
        f for place, f in enumerate(models) if not np.isclose(list(logliks.values())[:place], logliks[f], 0, 1e-6).any()
    ]
    assert book.weights() == pytest.approx(akaike({f: 2 * len(models[f]) - 2 * logliks[f] for f in firsts}), rel=1e-6)
    grid = np.arange(600)
    by_count = [mass(*model, grid[:, None], exposure).sum(axis=1) for model in models.items()]
    bands = np.split(grid, np.array(tops) + 1)
    assert book["bands_actual"] == [np.isin(count, band).sum() for band in bands]
    for number, band in enumerate(bands, 1):
        assert book[f"expected_{number}"] == pytest.approx([own[band].sum() for own in by_count], rel=1e-6, abs=1e-8)
    totals = dict(zip(models, (grid @ own for own in by_count), strict=True))
    shown = dict(zip(book["rate_model"][1:], book["rate_expected"][1:], strict=True))
    assert shown == pytest.approx({family: totals[family] for family in shown}, rel=1e-6)


def test_sample_is_green_and_agrees_with_scipy():
    book = shipped("frequency")
    columns = [[*book[f"fit_p{number}"], ""] for number in (1, 2, 3)]
    rows = zip(book["fit_label"], *columns, strict=False)
    models = {family: [value for value in values if value != ""] for family, *values in rows}
    assert book.flags == {"ALL CHECKS PASS"}
    assert_agrees_with_scipy(book, models, COUNT, EXPOSURE, range(7))


def test_sample_fits_are_those_of_statsmodels():
    kinds = (sm.Poisson, sm.NegativeBinomial, sm.ZeroInflatedPoisson)
    fits = [kind(COUNT, np.ones((400, 1)), exposure=EXPOSURE).fit(disp=0) for kind in kinds]
    assert shipped("frequency")["fit_loglik"][:3] == pytest.approx([fit.llf for fit in fits], abs=1e-3)


@pytest.mark.parametrize("tops", [[0, 10, 20, 30, 40, 60, 80], [0, 25]])
def test_typed_models_on_large_grouped_counts_in_wide_bands(tops):
    random = np.random.default_rng(2)
    exposure, alike = random.uniform(5, 30, 120), random.integers(1, 4, 120)
    count = random.poisson(exposure * random.gamma(8, 0.25, 120)) * (random.random(120) > 0.05)
    models = {"Zero-inflated Poisson": (2.0, 0.05), "Poisson": (1.9,), "Negative binomial": (1.9, 3.3)}
    rows = [{"family": family, **dict(zip(("p1", "p2"), values, strict=False))} for family, values in models.items()]
    filling = Filling("frequency").clear("count_inputs").table("model", rows).set(band_top=tops)
    book = filling.set(count_exposure=exposure.tolist(), count_claims=count.tolist(), count_alike=alike.tolist()).calc()
    assert_agrees_with_scipy(book, models, np.repeat(count, alike), np.repeat(exposure, alike), tops)


def test_bands_left_blank_follow_large_counts():
    counts = np.random.default_rng(1).poisson(1000, 80).tolist()
    book = Filling("frequency").clear("count_inputs").set(count_claims=counts).calc()
    assert book.passes
    assert book["bands_actual"] == pytest.approx([10] * 8, abs=3)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"model_n": {1: 390}}, "n = 390"),
        ({"model_label": {1: "Poisson"}}, '"Poisson"'),
        ({"count_claims": {0: 1.5}}, "Counts!C7"),
        ({"count_exposure": {0: 0}}, "Counts!D7"),
        ({"count_claims": {400: 1}}, "--rows"),
        ({"band_top": [2, 1]}, "above the top of the band before"),
        ({"model_p1": {2: 0.9}, "model_p2": {2: 1.2}}, "from 0 to 1"),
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

"""Trend and classes: the set of models, what is said of them, and what is refused."""

import math
import pickle
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlaic
from tests.support.terms import YEARS, ZONES, claims, counts
from xlaic.losses.estimation.regression import LEAST_IN_CLASS
from xlaic.losses.estimation.scatter import Scatter

CLAIMS, LAYER = claims(), "30k xs 20k"
FEW = {header: column[:120] for header, column in CLAIMS.items()}


@pytest.fixture(scope="module")
def fits():
    return xlaic.fit_severity(CLAIMS, layers=LAYER, years=8, by=["zone", "cover"])


def labels(fits):
    return [row["model"] for row in fits.table]


def refusal(records, families="Lognormal", **options):
    with pytest.raises(xlaic.Refused) as refused:
        xlaic.fit_severity(records, families, **options)
    return refused.value.findings[0].rule, str(refused.value)


def changed(columns, header, row, value):
    return columns | {header: [*columns[header][:row], value, *columns[header][row + 1 :]]}


def test_every_subset_of_the_terms_is_fitted_and_charged():
    table = xlaic.fit_severity(CLAIMS, "Lognormal", by=["zone", "cover"]).table
    assert {row["model"].removeprefix("Lognormal"): row["k"] for row in table} == {
        "": 2,
        " + year": 3,
        " + zone": 4,
        " + cover": 3,
        " + year + zone": 5,
        " + year + cover": 4,
        " + zone + cover": 5,
        " + year + zone + cover": 6,
        " by zone": 6,
        " by zone + year": 7,
        " by cover": 4,
        " by cover + year": 5,
    }


def test_a_combination_that_adds_nothing_is_left_out():
    assert "Poisson by zone" not in labels(xlaic.fit_frequency(counts(), "Poisson", by="zone"))
    large = claims(deductibles=(5_000,))
    assert labels(xlaic.fit_severity(large, "Single-parameter Pareto", by="zone", trend=0)) == [
        "Single-parameter Pareto",
        "Single-parameter Pareto by zone",
    ]


def test_the_true_effects_are_found(fits):
    assert fits.best.terms.trend and "zone" in fits.best.terms.classed
    assert fits.trend.interval[0] < 0.08 < fits.trend.interval[1]
    assert fits.relativities["zone"]["north"] == (1.0, None)
    for zone in ("east", "south"):
        low, high = fits.relativities["zone"][zone].interval
        assert low < ZONES[zone] < high


def test_support_allows_for_how_many_models_hold_a_term():
    fits = xlaic.fit_severity(FEW, "Lognormal", by="cover")
    weights = {label: fits.weights[label] for label in labels(fits)}
    holding = np.mean([weight for label, weight in weights.items() if "cover" in label])
    lacking = np.mean([weight for label, weight in weights.items() if "cover" not in label])
    support = fits.support["cover"]
    assert (support.by_aic, support.models_with, support.models_without) == (
        pytest.approx(holding / (holding + lacking)),
        4,
        2,
    )
    assert support.by_bic < support.by_aic


def test_the_classes_annual_costs_add_up_to_the_whole(fits):
    for factor in ("zone", "cover"):
        costs = [prices[LAYER].annual_cost for prices in fits.prices_by(factor).values()]
        assert sum(costs) == pytest.approx(fits.prices[LAYER].annual_cost)


def test_each_year_is_held_against_its_own_claims(fits):
    years, amounts = np.array(CLAIMS["year"]), np.array(CLAIMS["amount"])
    for year, experience in fits.experience_by("Year").items():
        own = amounts[years == int(year)]
        assert (experience.listed, experience.tally.actual) == pytest.approx((len(own), (own - 2e4).clip(0, 3e4).sum()))
        assert not experience.tally.is_off


def test_a_thin_last_year_shows_in_the_grossed_up_counts():
    is_kept = [year < YEARS[-1] or row % 3 == 0 for row, year in enumerate(CLAIMS["year"])]
    thin = {header: np.array(column)[is_kept] for header, column in CLAIMS.items()}
    *earlier, last = (each.grossed_up for each in xlaic.fit_severity(thin, "Lognormal").experience_by("year").values())
    assert last < min(earlier) / 2


def test_the_price_is_given_with_and_without_trend(fits):
    sides = fits.prices_by_trend(LAYER)
    untrended = xlaic.fit_severity(CLAIMS, layers=LAYER, years=8, by=["zone", "cover"], trend=0).prices[LAYER]
    assert sides["without trend"].annual_cost == pytest.approx(untrended.annual_cost)
    assert sides["with trend"].annual_cost > 1.3 * untrended.annual_cost


def test_a_trend_of_0_is_a_listing_with_no_years():
    no_years = {header: column for header, column in CLAIMS.items() if header != "year"}
    assert xlaic.fit_severity(CLAIMS, trend=0).table == xlaic.fit_severity(no_years).table


def test_a_given_trend_prices_as_claims_indexed_by_hand():
    listed = claims(deductibles=(0,), limit=None)
    indexed = np.array(listed["amount"]) * 1.05 ** (2027 - np.array(listed["year"]))
    families = ["Lognormal", "Gamma", "Burr"]
    fits = xlaic.fit_severity(listed, families, LAYER, years=8, trend="5%", price_year=2027)
    by_hand = xlaic.fit_severity(indexed, families, LAYER, years=8)
    assert fits.prices[LAYER].annual_cost == pytest.approx(by_hand.prices[LAYER].annual_cost, rel=1e-4)
    assert (fits["Lognormal + year"].k, fits.results.weight(fits["Lognormal"])) == (2, 0)


def test_results_with_terms_can_be_pickled(fits):
    copy = pickle.loads(pickle.dumps(fits))
    assert (copy.prices, copy.trend, copy.relativities) == (fits.prices, fits.trend, fits.relativities)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([1e-3, 7.0]), st.sampled_from([-2018, -25, 30]))
def test_the_unit_the_first_year_and_the_order_change_no_weight(seed, unit, shift):
    listed, families = claims(300, seed=seed), ["Gamma", "Lognormal", "Pareto"]
    order = np.random.default_rng(seed).permutation(len(listed["year"]))
    other = {header: np.array(column)[order] for header, column in listed.items()}
    other |= {header: other[header] * unit for header in ("amount", "deductible", "limit")}
    other["year"] += shift
    first, second = (xlaic.fit_severity(each, families, by="zone", threshold=0) for each in (listed, other))
    assert dict(second.weights) == pytest.approx(dict(first.weights), abs=2e-3)


@settings(max_examples=6)
@given(st.integers(0, 1000))
def test_a_further_term_never_lowers_the_likelihood(seed):
    families = ["Gamma", "Lognormal", "Weibull", "Pareto", "Burr"]
    models = xlaic.fit_severity(claims(250, seed=seed), families, by="zone", threshold=0).results.models
    logliks = {(model.fit.family, model.terms): model.fit.loglik for model in models}
    for (family, terms), loglik in logliks.items():
        nested = [logliks.get((family, fewer), -math.inf) for fewer in terms.less_one() if not terms.by]
        assert loglik > max(nested, default=-math.inf) - 0.01


@settings(max_examples=25)
@given(st.integers(0, 1000), st.integers(1, 5), st.integers(12, 60))
def test_thinned_points_keep_each_groups_first_three_moments(seed, groups, bins):
    random = np.random.default_rng(seed)
    whole = Scatter.of(random.normal(size=800), random.integers(1, 4, 800) * 1.0, random.integers(0, groups, 800))
    fewer = whole.thinned(bins)
    assert len(fewer.values) < len(whole.values)
    for power in range(4):
        assert fewer.sums(fewer.values**power, groups) == pytest.approx(whole.sums(whole.values**power, groups))


def test_the_test_of_fit_keeps_the_true_model_and_rejects_one_that_lacks_a_term():
    wide = {"north": 1.0, "east": 0.03, "south": 30.0}
    p_values = []
    for seed in range(20):
        fits = xlaic.fit_severity(claims(zones=wide, limit=None, seed=seed), "Lognormal", by="zone", threshold=0)
        p_values.append(fits["Lognormal + year + zone"].goodness.p_value)
    assert min(p_values) > 0.001 and 0.3 < np.mean(p_values) < 0.7
    assert fits["Lognormal + year"].rejected


@pytest.mark.parametrize(
    "spelling",
    ["{}", "{}.0", "{}-06-30", "30/06/{}", "AY{}", "{}Q3", "{}0630", "{}06", "Jun {}"],
)
def test_a_year_is_read_however_it_is_spelt(spelling):
    spelt = FEW | {"year": [spelling.format(year) for year in FEW["year"]]}
    assert xlaic.fit_severity(spelt, "Lognormal").table == xlaic.fit_severity(FEW, "Lognormal").table


@pytest.mark.parametrize(
    "spelt",
    [
        lambda year: date(year, 12, 31),
        lambda year: (date(year, 1, 1) - date(1899, 12, 30)).days,
        lambda year: f"30/06/{year % 100}",
        lambda year: f"Jun-{year % 100}",
    ],
)
def test_a_date_counts_as_its_year(spelt):
    dated = FEW | {"year": list(map(spelt, FEW["year"]))}
    assert xlaic.fit_severity(dated, "Lognormal").table == xlaic.fit_severity(FEW, "Lognormal").table


def test_years_of_two_digits_run_on_past_the_century():
    short = FEW | {"year": [(year - 22) % 100 for year in FEW["year"]]}
    assert xlaic.fit_severity(short, "Lognormal").trend == xlaic.fit_severity(FEW, "Lognormal").trend


def test_case_and_spacing_make_no_class():
    careless = FEW | {"zone": [f" {zone.upper()} " if row > 5 else zone for row, zone in enumerate(FEW["zone"])]}
    first, second = (xlaic.fit_severity(each, "Lognormal", by="ZONE") for each in (FEW, careless))
    assert dict(second.weights) == dict(first.weights)


@pytest.mark.parametrize(("header", "blank"), [("year", None), ("zone", ""), ("zone", "NA"), ("zone", math.nan)])
def test_a_blank_term_is_refused_until_it_leaves_every_model(header, blank):
    records = changed(FEW, header, 7, blank)
    rule, text = refusal(records, by="zone")
    assert (rule, "leave_out=['blank']" in text) == ("record-term-blank", True)
    without = {name: column[:7] + column[8:] for name, column in FEW.items()}
    left = xlaic.fit_severity(records, "Lognormal", by="zone", leave_out="blank")
    assert left.table == xlaic.fit_severity(without, "Lognormal", by="zone").table


def test_na_can_be_kept_as_a_class():
    records = FEW | {"zone": ["NA" if zone == "east" else zone for zone in FEW["zone"]]}
    assert "NA" in xlaic.fit_severity(records, "Lognormal", by="zone", keep="NA").relativities["zone"]


@pytest.mark.parametrize("year", [2205, 202, "soon", 2041])
def test_a_year_far_from_the_others_is_refused(year):
    assert refusal(changed(FEW, "year", 3, year))[0] == "record-year-odd"


def test_a_year_within_15_of_the_others_is_kept():
    assert "2040" in xlaic.fit_severity(changed(FEW, "year", 3, 2040), "Lognormal").experience_by("year")


@pytest.mark.parametrize(
    ("column", "rule", "words"),
    [
        (["a"] * 120, "factor-unusable", 'every record that is fitted has "a"'),
        ([f"c{row}" for row in range(120)], "factor-unusable", "120 classes for 120 records"),
        ([zone == "north" for zone in FEW["zone"]], "terms-aliased", 'effect of "other" from that of "zone"'),
        (FEW["year"], "terms-aliased", "the year"),
    ],
)
def test_a_factor_that_cannot_be_used_is_refused(column, rule, words):
    found, text = refusal(FEW | {"other": column}, by=["zone", "other"])
    assert (found, words in text) == (rule, True)


@pytest.mark.parametrize("columns", [{}, {"amount": "amount"}])
def test_the_amounts_cannot_be_their_own_classes(columns):
    found, text = refusal(FEW, by=["zone", "amount"], columns=columns)
    assert (found, "the column that is fitted" in text) == ("factor-unusable", True)


def test_a_stray_full_stop_makes_no_class_of_its_own():
    stopped = changed(FEW, "zone", 0, FEW["zone"][0] + ".")
    fits, clean = (xlaic.fit_severity(listing, "Lognormal", by="zone") for listing in (stopped, FEW))
    assert dict(fits.weights) == pytest.approx(dict(clean.weights))
    assert list(fits.experience_by("zone")) == list(clean.experience_by("zone"))


def test_too_many_factors_or_models_are_refused():
    random = np.random.default_rng(0)
    records = CLAIMS | {name: random.choice(["x", "y"], len(CLAIMS["year"])) for name in ("p", "q", "r")}
    assert "at most 4 factors" in refusal(records, by=["zone", "cover", "p", "q", "r"])[1]
    assert "at most 500 models" in refusal(records, "all", by=["zone", "cover", "p", "q"])[1]


@pytest.mark.parametrize("options", [{"trend": 5}, {"trend": "fast"}, {"trend": "-100%"}, {"price_year": 27}])
def test_a_wrong_trend_or_year_priced_is_refused(options):
    assert refusal(FEW, **options)[0] == "argument-wrong"


@pytest.mark.parametrize("size", [LEAST_IN_CLASS - 1, LEAST_IN_CLASS])
def test_a_thin_class_loses_only_the_models_that_set_it_apart(size):
    records = FEW | {"zone": ["rare"] * size + ["usual"] * (120 - size)}
    table = xlaic.fit_severity(records, "Lognormal", by="zone", trend=0).table
    assert [row["use"] for row in table] == ["yes", "yes", "yes" if size == LEAST_IN_CLASS else "no"]


def test_a_class_with_no_claims_is_a_named_boundary():
    records = {"claims": [3, 5, 0, 0], "exposure": [10, 10, 4, 6], "zone": ["a", "a", "b", "b"]}
    model = xlaic.fit_frequency(records, "Poisson", by="zone")["Poisson + zone"]
    assert model.fit.boundary == 'zone "b" has no claims, and its rate runs to 0'
    assert model.relativities == {"zone": {"a": 1, "b": 0}}
    assert model.fit.loglik == pytest.approx(8 * math.log(4) - 8 - math.log(6 * 120))


def test_a_class_whose_claims_are_all_censored_has_no_relativity():
    records = FEW | {"zone": ["top" if amount == 60_000 else "rest" for amount in FEW["amount"]]}
    table = xlaic.fit_severity(records, "Lognormal", by="zone", trend=0).table
    assert table[1]["reason"] == 'every record of zone "top" is censored'


def test_a_threshold_that_rises_is_not_priced_as_a_trend():
    listed = claims(4_000, trend=0, zones=dict.fromkeys(ZONES, 1.0), deductibles=(2_000,), limit=None)
    is_seen = np.array(listed["amount"]) > np.where(np.array(listed["year"]) > 2022, 8_000, 2_000)
    seen = {header: np.array(column)[is_seen] for header, column in listed.items()}
    fits = xlaic.fit_severity(seen, "Lognormal")
    assert (fits.findings[0].rule, fits.best.name) == ("threshold-moves", "Lognormal")
    seen["deductible"] = np.where(seen["year"] > 2022, 8_000, 2_000)
    assert "threshold-moves" not in {finding.rule for finding in xlaic.fit_severity(seen, "Lognormal").findings}


@pytest.mark.parametrize("seed", range(6))
def test_a_trend_that_power_law_claims_cannot_show_does_not_blow_up_the_price(seed):
    random = np.random.default_rng(seed)
    records = {"amount": 1_000 * random.uniform(size=300) ** (-1 / 1.5), "year": random.choice(YEARS, 300)}
    price = xlaic.fit_severity(records, layers="5k xs 5k", threshold=1_000, years=8).prices["5k xs 5k"]
    true_cost = 300 / 8 * 2_000 * (5**-0.5 - 10**-0.5)
    assert 0.5 < price.annual_cost / true_cost < 2


def test_claims_that_fall_off_nearly_as_a_power_show_no_false_trend():
    """A mixed lognormal could line up chance clusters of them, and the poorer curves give narrow intervals."""
    outside = 0
    for seed in range(12):
        random = np.random.default_rng(seed)
        amount, deductible = 600 * random.pareto(1.5, 2_500), random.choice([1_000, 5_000], 2_500)
        columns = {"amount": amount, "deductible": deductible, "year": random.choice(YEARS, 2_500)}
        fits = xlaic.fit_severity({header: column[amount > deductible] for header, column in columns.items()})
        outside += bool(fits.trend) and not fits.trend.interval[0] < 0 < fits.trend.interval[1]
    assert outside <= 1

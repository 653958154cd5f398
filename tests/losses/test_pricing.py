"""Annual costs, the mixture, thresholds and the test of experience, on synthetic claims."""

import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import xlaic
from tests.support.formula_books import Spill, as_calculated, make_book
from tests.support.tables import block, command, rules_of
from tests.templates.workbooks import Stored
from xlaic.batch.calc import calculate
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.engine.rules import load_rules
from xlaic.functions import evaluate
from xlaic.losses.prices.intervals import Estimate, interval, widened
from xlaic.losses.requests.layers import typed_amounts

LAYER = "5k xs 5k"
LARGE = (1000 * (1 + np.random.default_rng(0).pareto(1.5, 400))).round(2)
ABOVE_1000 = {"amount": LARGE, "deductible": [1000] * 400}
BANDS = {"from": [0, 100, 200, 400, 800], "to": [100, 200, 400, 800, None], "count": [60, 30, 13, 8, 4]}


def evenly(law, size):
    return law.ppf((np.arange(size) + 0.5) / size)


def with_terms(random, size):
    losses, deductibles = random.lognormal(8.5, 1.5, 3 * size), random.choice([500, 2000, 10_000], 3 * size)
    seen = np.flatnonzero(losses > deductibles)[:size]
    limits = random.choice([5e4, 2e5, 1e6], size)
    return {"amount": np.minimum(losses[seen], limits), "deductible": deductibles[seen], "limit": limits}


@pytest.mark.parametrize("frequency", [{"years": 8}, {"claims_per_year": "50 above 1k"}])
@pytest.mark.parametrize(("threshold", "price_above"), [(1000, None), (2000, None), (2000, 7000)])
def test_no_threshold_moves_the_meaning_of_the_frequency(frequency, threshold, price_above):
    kept = LARGE[threshold <= LARGE]
    shape = len(kept) / np.log(kept / threshold).sum()
    cost = threshold**shape * (5000 ** (1 - shape) - 10_000 ** (1 - shape)) / (shape - 1)
    fits = xlaic.fit_severity(ABOVE_1000, "SPP", LAYER, threshold=threshold, price_above=price_above, **frequency)
    price = fits.prices[LAYER]
    assert price.annual_cost == pytest.approx(len(kept) / 8 * cost, rel=1e-5)
    assert price.burning_cost == pytest.approx(np.clip(LARGE - 5000, 0, 5000).sum() / 8)
    assert price.interval[0] < price.annual_cost < price.interval[1]


def test_the_interval_of_a_layer_that_every_loss_fills_is_that_of_a_poisson_count():
    price = xlaic.fit_severity(ABOVE_1000, "SPP", "0.001 xs 1000", years=1).prices["0.001 xs 1000"]
    assert np.array(price.interval) / 0.001 == pytest.approx(stats.chi2.ppf([0.025, 0.975], [800, 802]) / 2, rel=0.005)


@pytest.mark.parametrize(
    ("claims", "options"),
    [
        (ABOVE_1000, {"threshold": 2000}),
        (ABOVE_1000, {"price_above": 2000}),
        ({"amount": [600, 900, 4000], "deductible": [100, 500, 500]}, {}),
    ],
)
def test_a_bare_number_with_two_meanings_is_refused(claims, options):
    with pytest.raises(xlaic.Refused, match="frequency-unclear"):
        xlaic.fit_severity(claims, "Exponential", LAYER, claims_per_year=50, **options)


def test_a_bare_number_is_taken_for_a_whole_list_of_large_losses():
    price = xlaic.fit_severity(LARGE, "SPP", LAYER, threshold=1000, claims_per_year=50).prices[LAYER]
    assert price.annual_cost == pytest.approx(50 * price.cost)


@pytest.mark.parametrize(("claims", "threshold"), [(LARGE, 1000), (LARGE, 2000), (ABOVE_1000, 2000)])
def test_a_number_above_an_amount_that_the_listing_does_not_show_is_refused(claims, threshold):
    with pytest.raises(xlaic.Refused, match="shows every loss"):
        xlaic.fit_severity(claims, "Pareto", LAYER, threshold=threshold, claims_per_year="90 above 500")


def test_a_layer_below_the_fitted_losses_has_a_cost_per_loss_and_no_annual_cost():
    assert xlaic.fit_severity(ABOVE_1000, "SPP", "500 xs 1500", threshold=2000).prices["500 xs 1500"].cost == 500
    with pytest.raises(xlaic.Refused, match=r"layer-below-losses.*below 2,000"):
        xlaic.fit_severity(ABOVE_1000, "SPP", "500 xs 1500", threshold=2000, years=8)


def test_grouped_claims_carry_a_frequency_by_their_own_share():
    fits = xlaic.fit_severity(BANDS, "Exponential", "400 xs 400", threshold=200, claims_per_year="11 above 100")
    assert fits.frequency == pytest.approx((11 * 25 / 55, 200))


def test_a_pricing_threshold_inside_a_band_starts_the_empirical_curve_at_its_top():
    pricing = xlaic.fit_severity(BANDS, "Exponential", "20 xs 150", price_above=150).results.pricing
    assert (pricing.priced_losses.start, pricing.prices[0].experience) == (200, None)
    assert pricing.empirical.survival == pytest.approx([12 / 25, 4 / 25])


def test_a_list_of_large_losses_is_asked_for_its_threshold():
    for amounts in (LARGE, LARGE[:40], LARGE[:100].round(-2)):
        with pytest.raises(xlaic.Refused, match="threshold-unstated"):
            xlaic.fit_severity(amounts)
    assert xlaic.fit_severity(LARGE, "Exponential", threshold=0).mean() == pytest.approx(LARGE.mean())


@pytest.mark.parametrize("size", [30, 300, 30_000])
@pytest.mark.parametrize(
    "law", [stats.lognorm(0.3, scale=9000), stats.gamma(2, scale=3000), stats.invgamma(2, scale=9e3)]
)
@pytest.mark.parametrize("step", [0.01, 1000])
def test_ground_up_claims_are_not_even_if_they_are_rounded(law, size, step):
    amounts = step * np.ceil(evenly(law, size) / step)
    assert xlaic.fit_severity(amounts, "Exponential").mean() == pytest.approx(amounts.mean())


def test_a_model_with_no_support_leaves_the_mean_finite():
    amounts = 100 + evenly(stats.expon(scale=5000), 300)
    fits = xlaic.fit_severity(amounts, "Exponential, SPP", threshold=100)
    assert (fits["Single-parameter Pareto"].mean, fits.mixed) == (math.inf, {"Exponential": 1})
    assert fits.mean() == pytest.approx(amounts.mean())
    assert evaluate("AICLAYER", [0.0, None, fits.results.table]) == pytest.approx(amounts.mean())


@pytest.mark.parametrize(
    ("families", "counted"),
    [("Weibull, SPP, Lognormal", "Single-parameter Pareto"), ("Burr, Weibull, Pareto", "Weibull")],
)
def test_a_limiting_curve_is_counted_once(families, counted):
    amounts = 100 * np.exp(evenly(stats.weibull_min(0.8), 99) * 1.2)
    fits = xlaic.fit_severity(amounts, families, threshold=100)
    assert sorted(fits.weights.values()) == [0, 0, 1]
    assert [evaluate("AICWEIGHT", [label, fits.results.table]) for label in fits.weights] == [1, 0, 0]
    assert fits.weights[counted] == 1
    assert [row["reason"] for row in fits.table if row["use"] == "no"] == [f"it is the same curve as {counted}"] * 2


def test_a_price_far_from_the_experience_is_the_first_thing_said(tmp_path, capsys):
    amounts = [*evenly(stats.expon(scale=100), 900), *range(6000, 7800, 100)]
    (tmp_path / "c.csv").write_text("amount\n" + "\n".join(map(str, amounts)))
    call = ["fit", "severity", tmp_path / "c.csv", "--families", "Exponential", "--layer", LAYER, "--format", "json"]
    headline = json.loads(command(capsys, *call).out)["headline"]
    assert headline.startswith("WARNING: The price of 5k xs 5k is ")
    assert f"against experience of {sum(range(1000, 2800, 100)) / 918:.1f}, on 18 claims" in headline


def test_so_is_a_tail_that_is_too_heavy():
    fits = xlaic.fit_severity(100 + evenly(stats.expon(scale=500), 500), "SPP", LAYER, threshold=100)
    assert [finding.rule for finding in fits.findings[:2]] == ["price-off-experience", "tail-off-experience"]


def test_a_curve_that_misjudges_the_hidden_losses_is_noticed_though_it_matches_the_layer():
    """One class has only small losses, and another only large ones."""
    small, large = 100 + evenly(stats.expon(scale=300), 150), 1500 + evenly(stats.expon(scale=3000), 3000)
    claims = {"amount": [*small, *large], "deductible": [100] * 150 + [1500] * 3000}
    fits = xlaic.fit_severity(claims, "Exponential", LAYER)
    assert not fits.actuals[LAYER].claims.is_off
    assert "stay below the higher deductibles" in fits.findings[0].message


def test_sound_claims_with_deductibles_limits_and_round_amounts_raise_no_alarm_and_are_covered():
    random, layer, law = np.random.default_rng(1), "100k xs 100k", stats.lognorm(1.5, scale=math.exp(8.5))
    cost = law.expect(lambda x: x - 1e5, lb=1e5, ub=2e5) + 1e5 * law.sf(2e5)
    truth = cost * 600 / law.sf([500, 2000, 10_000]).mean()
    alarms, covered, totals = 0, 0, np.zeros(4)
    for _ in range(60):
        claims = with_terms(random, random.poisson(600))
        is_round = (random.random(len(claims["amount"])) < 0.3) & (claims["amount"] > 2e4)
        claims["amount"] = np.where(is_round, claims["amount"].round(-4), claims["amount"])
        fits = xlaic.fit_severity(claims, "Lognormal", layer, years=1)
        actuals, (low, high) = fits.actuals[layer], fits.prices[layer].interval
        alarms, covered = alarms + bool(fits.results.alarms), covered + (low < truth < high)
        totals += [*actuals.claims[:2], *actuals.cost[:2]]
    assert alarms <= 1
    assert covered >= 53
    assert totals[::2] / totals[1::2] == pytest.approx([1, 1], abs=0.06)


def test_the_fitted_total_of_counts_is_set_against_the_actual():
    counts = {"claims": [0, 9, 14, 6, 100], "exposure": [1, 1, 2, 1, 200]}
    assert "the records have 129" in xlaic.fit_frequency(counts, "NB").findings[0].message
    assert "total-off-experience" not in rules_of(xlaic.fit_frequency(counts, "Poisson"))


@pytest.mark.parametrize(("size", "models"), [(99, 9), (100, 13), (750, 14)])
def test_the_default_set_grows_with_the_claims_and_that_of_aicfit_does_not(size, models):
    amounts = evenly(stats.lognorm(1.2, scale=900), size)
    records = block(["amount"], *amounts[:, None])
    assert len(xlaic.fit_severity(amounts).table) == len(evaluate("AICFIT", [records, "extended"])) - 1 == models
    assert np.shape(evaluate("AICFIT", [records])) == (10, 29)
    assert np.shape(evaluate("AICFIT", [records, "all"])) == (15, 29)


@pytest.mark.parametrize("seed", range(6))
def test_the_last_digits_of_the_claims_move_no_figure_of_a_curve_of_two_parts(seed):
    random = np.random.default_rng(seed)
    amounts = 1000 + (random.lognormal(7, 0.6, 2000) if seed % 2 else 1000 * random.pareto(1.5, 800))
    figures = []
    for unit in (1, 1 + 1e-14):
        fits = xlaic.fit_severity(amounts * unit, layers=LAYER, threshold=1000)
        models = [model for model in fits.results.models if model.k > 3]
        figures.append([*(model.goodness.chi_square for model in models), *fits.prices[LAYER].interval])
    assert figures[0] == pytest.approx(figures[1], rel=0.01)


def test_results_can_be_pickled():
    fits = xlaic.fit_severity(ABOVE_1000, layers=LAYER, years=8, splice_at="3k")
    copy = pickle.loads(pickle.dumps(fits))
    assert (copy.prices, copy.table, dict(copy.weights)) == (fits.prices, fits.table, dict(fits.weights))
    assert list(copy["Lognormal-GPD splice at 3,000"].named_parameters)[3:] == ["shape", "scale", "splice point"]


def test_the_command_python_the_function_and_the_workbook_agree(tmp_path, capsys):
    claims = with_terms(np.random.default_rng(2), 300)
    rows = [list(claims), *np.column_stack(list(claims.values())).tolist()]
    fits = xlaic.fit_severity(claims, layers="20k xs 20k", years=6, splice_at=15_000, limits=[1e4, 1e5])
    price, factor = fits.prices["20k xs 20k"], fits.limits()[1].factor
    wanted = pytest.approx([price.cost, *price.cost_interval, price.annual_cost, *price.interval, price.burning_cost])

    (tmp_path / "c.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    call = ["fit", "severity", tmp_path / "c.csv", "--layer", "20k xs 20k", "--years", "6"]
    call += ["--splice-at", "15k", "--limits", "10k,100k"]
    mixture = json.loads(command(capsys, *call, "--format", "json").out)["mixture"]
    layer = mixture["layers"][0]
    assert [
        layer["cost"],
        *layer["cost_interval"],
        layer["annual_cost"],
        *layer["interval"],
        layer["burning_cost"],
    ] == wanted
    assert mixture["limits"][1]["factor"] == pytest.approx(factor)

    arguments = [block(*rows), None, "20k xs 20k", *[None] * 6, 6.0, None, 15_000.0, "10k,100k"]
    cells = evaluate("AICPRICE", arguments)[1]
    assert [*cells[1:7], cells[9]] == wanted
    assert evaluate("AICPRICE", [*arguments, "limits"])[1][4] == pytest.approx(factor)

    assert command(capsys, *call, "-o", tmp_path / "c.xlsx").status == 0
    book = Stored((tmp_path / "c.xlsx").read_bytes())
    parts = ("mixture", "from", "to", "annual", "annual_from", "annual_to", "burning")
    assert [book[f"cost_1_{part}"] for part in parts] == wanted
    assert book["checks_failed"] == 0


@pytest.mark.parametrize("part", ["prices", "experience", "models", "parameters", "limits", "check"])
def test_check_passes_a_sheet_with_each_part_of_aicprice(part, tmp_path):
    formula = Spill(f'=AICPRICE(Claims!A:A,,"5k xs 5k",1000,,,,,,8,,3000,"5k,50k","{part}")')
    data = make_book({"Price": {"A1": formula}, "Claims": {"A1": [["amount"], *LARGE[:, None].tolist()]}})
    done = calculate(data)
    (tmp_path / "book.xlsx").write_bytes(as_calculated(done.data))
    report = check_file(str(tmp_path / "book.xlsx"), Request())
    assert [finding for finding in (*done.findings, *report.findings) if finding.severity == "error"] == []
    assert list(report.sets()) == []


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("100k,500k,1m", [1e5, 5e5, 1e6]),
        ("100,000; 1,500,000", [1e5, 1.5e6]),
        ("100,000, 250,000", [1e5, 2.5e5]),
        ("100000,250000", [1e5, 2.5e5]),
        ("2,500,000", [2.5e6]),
        ("10,20,50", [10, 20, 50]),
    ],
)
def test_lists_of_amounts(text, amounts):
    assert typed_amounts(text, "limits", load_rules()) == amounts


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.floats(0.01, 1), st.floats(0, 1), st.floats(0, 50)), min_size=1, max_size=5), st.floats(0, 1)
)
def test_an_interval_holds_its_figure_within_its_range_and_doubt_only_widens_it(parts, doubt):
    weights = [weight / sum(part[0] for part in parts) for weight, _, _ in parts]
    mean = math.fsum(weight * part[1] for weight, part in zip(weights, parts, strict=True))
    low, high = interval(weights, [Estimate(value, value * error) for _, value, error in parts], 1.0)
    assert 0 <= low <= mean <= high <= 1 + 1e-12
    lower, higher = widened(mean, (low, high), doubt)
    assert 0 <= lower <= low * (1 + 1e-9) + 1e-300
    assert higher >= high * (1 - 1e-9) - 1e-300

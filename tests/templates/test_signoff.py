"""Sign-off of severity has the figures of the model selected, with their inputs, and no others."""

import math

import numpy as np
import pytest

from tests.templates.workbooks import NAMES, Filling, shipped

AMOUNTS = np.random.default_rng(8).lognormal(8, 1.3, 500).round()
LAYER = 20_000  # both its limit and its attachment


def filling(**settings):
    families = ["Exponential", "Lognormal"]
    book = Filling("severity", 500, empty=True).set(claim_amount=AMOUNTS.tolist(), model_family=families)
    return book.set(layer_attachment=LAYER, layer_limit=LAYER, purpose="Renewal", **settings)


def test_every_price_is_that_of_the_model_selected():
    book = filling(years_listed=10, selected_model="Exponential", selected_why="Habit").calc()
    mean = AMOUNTS.mean()
    cost = mean * (math.exp(-LAYER / mean) - math.exp(-2 * LAYER / mean))
    assert book["selected_prices_cost"] == pytest.approx([mean, cost])
    assert book["selected_prices_annual"] == pytest.approx([50 * mean, 50 * cost])
    page = book.text("Sign-off")
    assert "The frequency is 50" in page
    assert "from 500 claims in 10 years" in page
    assert f"at 99%, {mean * math.log(100):,.0f} and {mean * (1 + math.log(100)):,.0f}" in page
    figures = {cell for row in book.sheets["Sign-off"] for cell in row}
    assert figures.isdisjoint(book[f"cost_1_{part}"] for part in ("mixture", "annual", "from", "annual_to", "rate"))
    assert book.flags == {"ALL CHECKS PASS"}
    assert book["signoff_flag"].startswith("CHECKS PASS, with")
    assert 'test rejects "Exponential"' in page
    assert "where this model expects" in page


@pytest.mark.parametrize("name", NAMES)
def test_it_is_green_only_with_a_purpose(name):
    assert shipped(name)["signoff_reason"].startswith("No purpose is stated.")
    assert shipped(name)["signoff_flag"].startswith("CHECKS PASS, with 1 open point")
    assert Filling(name).set(purpose="Renewal").calc()["signoff_flag"] == "ALL CHECKS PASS"


def test_a_threshold_is_not_counted_as_a_deductible():
    page = filling(fit_from=2000).calc().text("Sign-off")
    assert f"{(AMOUNTS >= 2000).sum()} claims, fitted from 2,000, ground-up; none with a deductible" in page
    assert "sumsq" not in page


def test_no_threshold_changes_what_the_frequency_means():
    stated = {"claims_per_year": 50, "counted_above": 0}
    plain, priced_above = (filling(**stated, threshold=above).calc() for above in (None, 5000))
    assert priced_above["cost_1_annual"] == pytest.approx(plain["cost_1_annual"])
    carried = 50 * (AMOUNTS >= 2000).mean()
    assert f"The frequency is {carried:.2f} losses a year above 2,000" in filling(**stated, fit_from=2000).calc().text(
        "Results"
    )
    filling(claims_per_year=50, fit_from=2000).calc().assert_stopped('"Counted above"')


def test_a_question_is_answered_in_the_cell_that_it_names():
    asked = filling().set(claim_amount={3: -50})
    asked.calc().assert_stopped('enter negative under "Leave out" on Setup')
    book = asked.set(leave_out="negative").calc()
    assert book["data_n"] == 499
    assert "Listed: 500 rows" in book.text("Sign-off")

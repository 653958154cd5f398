"""Every input of severity and frequency, with every kind of careless value: the clean result, or a red flag."""

import re

import pytest

from tests.templates.test_careless_inputs import KINDS, careless
from tests.templates.workbooks import Filling, Stored
from xlaic.batch.calc import calculate

MODEL = [f"model_{key}" for key in ("label", "family", "p1", "p2", "p3", "loglik", "n", "k", "use", "reason")]
SHARED = ["data_name", "data_unit", "criterion", "selected_model", "selected_why", "purpose", "limitations", *MODEL]
# The inputs that the two share are all tried in frequency, which is the quicker to compute.
INPUTS = {
    "severity": [
        *("data_name", "data_unit", "selected_model", "model_p1"),
        *("amounts_are", "fit_from", "threshold", "years_listed", "var_level_1", "layer_attachment", "layer_limit"),
        *("claim_id", "claim_amount", "claim_deductible", "claim_limit", "claim_count"),
    ],
    "frequency": [*SHARED, "data_observation", "band_top", "count_id", "count_claims", "count_exposure", "count_alike"],
}
FAMILIES = {"severity": ["Exponential", "Gamma"], "frequency": ["Poisson", "Geometric"]}
FEWEST_ROWS = {"severity": 14, "frequency": 4}  # that hold the default families
# These are other entries that a user could mean, and rightly give other results.
POSSIBLE = {
    "blank": "model_family|var_level_1|layer_limit|claim_limit|count_id",
    "space": "model_family|claim_limit|count_id",
    "zero": "layer_attachment|claim_amount|claim_deductible|claim_count|count_claims|count_alike",
    # And calc leaves out what would read a huge number as text.
    "huge": r"layer_\w+|data_\w+|selected_\w+|criterion|amounts_are|model_(label|family|use|reason)",
    "number as text": "claim_count|count_alike",
}


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("kind", KINDS)
def test_each_input_gives_the_clean_result_or_a_red_flag_that_names_it(name, kind):
    filling = Filling(name, models=FEWEST_ROWS[name]).set(model_family=FAMILIES[name])
    results = ("order_weight", "averaged") if name == "severity" else ("order_weight",)
    clean = filling.calc()
    cells = {}
    for key in INPUTS[name]:
        sheet, left, top, _, _ = filling.cells(key)
        cells[key] = sheet.cell(top, left)
    originals = {key: cell.value for key, cell in cells.items()}
    untried = [key for key in cells if not re.fullmatch(POSSIBLE.get(kind, ""), key)]
    while untried:  # one computation tries many inputs: those that a reason names are put right for the next
        for key, cell in cells.items():
            cell.value = careless(kind, originals[key]) if key in untried else originals[key]
        book = Stored(calculate(filling.saved()).data)  # calc leaves out what would read TRUE as text
        if book.passes:
            assert [book[result] for result in results] == [pytest.approx(clean[result]) for result in results]
            return
        assert book["master_flag"].startswith("CHECKS FAIL"), untried
        reasons = book.text("Entries") + book.text("Checks")
        named = [key for key in untried if is_named(key, cells[key], reasons)]
        assert named, (book["first_failure"], untried)
        untried = [key for key in untried if key not in named]


def is_named(key, cell, reasons):
    """Some reasons name the model or the setting, and not the address."""
    by_words = {
        "model_family": "is not a (severity|frequency) family",
        **dict.fromkeys(("model_p1", "model_p2", "model_p3"), "as its p[123]|no chance at all"),
        "model_loglik": "was typed",
        "model_n": "was fitted on n",
        "model_k": "The k of",
        "selected_model": "The model selected on Sign-off",
        "fit_from": "threshold has",
        "band_top": "top of a band",
        "years_listed": "years has",
        "threshold": "price_above has",
    }
    return re.search(rf"{cell.parent.title}!{cell.coordinate}\b|{by_words.get(key, '$^')}", reasons)

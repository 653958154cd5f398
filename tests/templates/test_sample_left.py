"""A mix of the sample and a user's own entries is red, however the paste was made. The entries are synthetic."""

import numpy as np
import pytest

from tests.templates.workbooks import Filling
from xlaic.batch.relink import relink
from xlaic.templates.build import samples

RANDOM = np.random.default_rng(7)
AMOUNTS = (1000 + RANDOM.lognormal(9, 1, 400)).round().tolist()
COUNTS = RANDOM.poisson(0.7, 450).tolist()
DEDUCTIBLES = [claim["deductible"] for claim in samples.claims()]


def over(values, start=0):
    return dict(enumerate(values, start))


PASTES = {
    "shorter": ("severity", {"claim_amount": over(AMOUNTS[:120])}),
    "longer, in one column": ("severity", {"claim_amount": AMOUNTS, "claim_id": []}),
    "one row short": ("severity", {"claim_amount": over(AMOUNTS[:299]), "claim_deductible": over([0] * 299)}),
    "underneath": ("severity", {"claim_amount": {300: 5000}, "claim_deductible": {300: 0}}),
    "beside": ("severity", {"claim_more_1": AMOUNTS[:120]}),
    "over the references": ("severity", {"claim_id": AMOUNTS}),
    "after rows were deleted": (
        "severity",
        {"claim_id": [], "claim_amount": AMOUNTS[:200], "claim_deductible": DEDUCTIBLES[100:], "claim_limit": []},
    ),
    "shorter counts": ("frequency", {"count_claims": over(COUNTS[:120])}),
    "counts with the sample's exposure": ("frequency", {"count_claims": COUNTS[:400], "count_id": []}),
    "one fit": ("compare", {"fit_model": "Burr", "fit_loglik": -1262.5}),
    "three scores": ("compare", {"fit_model": over("ABC"), "fit_stated_aic": over([828.7, 826.1, 824.8])}),
    "labels alone": ("compare", {"fit_model": list("ABCDE")}),
    "one set of runs": ("segments", {"run_loglik": over([-3500.5 + 9 * number for number in range(6)])}),
}


@pytest.mark.parametrize(("name", "pasted"), PASTES.values(), ids=PASTES)
def test_a_mix_is_red(name, pasted):
    book = Filling(name, 450).set(**pasted).calc()
    book.assert_stopped("mixes your entries with the synthetic sample", "split_" * (name == "segments"))


@pytest.mark.parametrize(("name", "edit"), [("severity", "claim_amount"), ("frequency", "count_claims")])
def test_a_few_edited_cells_are_amber(name, edit):
    book = Filling(name).set(**{edit: {5: 2000 if name == "severity" else 4}}).calc()
    assert book["master_flag"].startswith("CHECKS PASS, with")
    assert "a few cells changed" in book["master_reason"]


@pytest.mark.parametrize("seed", range(3))
def test_own_records_that_are_like_the_sample_raise_no_alarm(seed):
    random = np.random.default_rng(seed)
    exposure = random.choice([0.25, 0.5, 0.75, 1, 1, 1, 2, 3], 400)
    filling = Filling("frequency").clear("count_inputs").set(data_name="Mine", count_exposure=exposure.tolist())
    assert "sample" not in filling.set(count_claims=random.poisson(0.7 * exposure).tolist()).calc()["report_findings"]


def test_the_years_of_the_sample_are_not_taken_for_the_users_unseen():
    book = Filling("severity", 400).clear("claim_inputs").set(claim_amount=AMOUNTS, fit_from=0, data_name="Mine").calc()
    assert 'the sample is still in "Years listed" on Setup' in book["master_reason"]


def test_a_paste_with_no_headers_that_starts_under_reference_is_red():
    filling = Filling("severity", 400, empty=True).set(claim_id=AMOUNTS, claim_amount=[250, 500, 1000, 500] * 100)
    filling.calc().assert_stopped("a column too far left")


def test_a_paste_with_its_own_headers_may_start_under_those_of_the_sheet():
    filling = Filling("severity", 450, empty=True).set(model_family=["Exponential"])
    book = filling.set(claim_id=["loss", *AMOUNTS], claim_amount=["deductible", *[1000] * 400]).calc()
    assert book["fit_p1"] == [pytest.approx(np.mean(AMOUNTS) - 1000)]


def test_so_it_may_in_libreoffice_whose_blanks_are_empty_texts(office, tmp_path):
    filling = Filling("severity", 450, empty=True).set(model_family=["Exponential"])
    book = filling.set(claim_id=["amount", *AMOUNTS], claim_amount=["deductible", *[1000] * 400]).calc()
    (tmp_path / "book.xlsx").write_bytes(relink(book.data, "libreoffice").data)
    sheet, cells = book.places["fit_p1"]
    with office.open(tmp_path / "book.xlsx") as opened:
        opened.recalculate()
        assert opened.sheet(sheet)[cells.partition(":")[0]] == pytest.approx(np.mean(AMOUNTS) - 1000)

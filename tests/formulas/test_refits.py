"""Fits in workbooks: computed, refused by cell, and stale for a changed claim but not for another machine."""

import math
import random
from unittest.mock import Mock

import pytest

from tests.support.formula_books import Spill, Stored, as_calculated, make_book, pack, parts_of, stored_values
from xlaic.audit.stored.verification import verify
from xlaic.batch.calc import calculate
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.engine.rules import load_rules
from xlaic.functions import call, evaluate

FIT = 'AICFIT(Claims!B:C,"all","10k xs 10k")'
TABLE = "A10:AE24"
SHEET = {
    "A1": f"=AICLAYER(10000,,{TABLE})",
    "A2": f'=120*AICQUANTILE(0.99,{TABLE},"Weibull")',
    "A3": '=R11/1000&" thousand"',
    "A4": f"=120*INDEX({FIT},3,18)",
    "A5": '=AICFITCHECK(Claims!B:C,"all")',
    "A10": Spill(f"={FIT}"),
}


def pareto(count, seed=1):
    """Several families meet a boundary or a flat ridge on these."""
    generator = random.Random(seed)
    return [1000 * generator.paretovariate(1.3) for _ in range(count)]


def book(amounts, sheet=SHEET):
    claims = [["amount", "deductible"], *([amount, 1000] for amount in amounts)]
    return make_book({"Fit": sheet, "Claims": {"B3": claims}})


def with_other_claims(amounts, others):
    """A workbook that holds one list of claims and the stored results of another."""
    claims = "xl/worksheets/sheet2.xml"
    return as_calculated(pack(parts_of(calculate(book(amounts)).data) | {claims: parts_of(book(others))[claims]}))


def stale(data):
    return [finding.cell for finding in verify(data, load_rules()).findings if "stale" in finding.rule]


def checked(data, folder):
    (folder / "book.xlsx").write_bytes(data)
    return check_file(str(folder / "book.xlsx"), Request())


def test_calc_fits_and_prices():
    sheet = {"A1": f"=AICLAYER(1400,,{TABLE})", "A10": Spill('=AICFIT(Claims!B3:C99,"Exponential")')}
    done = calculate(book([1100, 1200, 1600, 1700], sheet))
    assert done.findings == []
    assert stored_values(done.data)["Fit"]["A1"] == pytest.approx(400 / math.e)


@pytest.mark.parametrize("records", ["Claims!B3:C99", "Claims!B:C", "Claims!A2:D9"])
def test_a_bad_record_is_named_by_its_cell(records, tmp_path):
    data = book([1100, "12x", 1600], {"A1": Spill(f"=AICFIT({records})")})
    for (finding,) in (calculate(data).findings, checked(data, tmp_path).findings):
        assert 'record-not-a-number at Claims!B5: Row 5 has "12x"' in finding.message


@pytest.mark.parametrize("sheet", [SHEET, {"A10": SHEET["A10"]}])
def test_check_judges_the_fit_consistent(sheet, tmp_path):
    report = checked(as_calculated(calculate(book(pareto(200), sheet)).data), tmp_path)
    assert [str(verdict.status) for _, verdict in report.sets()] == ["consistent"]
    assert {finding.rule for finding in report.findings} <= {"bic-disagrees"}


def test_check_says_that_the_tail_is_far_from_the_experience(tmp_path):
    data = book(pareto(500), {"C2": Spill('=AICFIT(Claims!B:C,"Exponential")')})
    assert [(each.rule, each.place) for each in checked(data, tmp_path).findings] == [("tail-off-experience", "Fit!C2")]


@pytest.mark.parametrize(("count", "seed"), [(8, 1), (30, 2), (60, 3), (500, 4), (3000, 5)])
def test_last_digits_and_order_make_nothing_stale(count, seed):
    amounts = pareto(count, seed)
    others = [amount * (1 + 1e-15) for amount in reversed(amounts)]
    data = with_other_claims(amounts, others)
    assert stored_values(calculate(data).data)["Fit"] != stored_values(data)["Fit"]
    assert stale(data) == []


def test_a_claim_changed_by_a_cent_is_stale_until_calc_stores_the_new_fit():
    amounts = pareto(2000)
    data = with_other_claims(amounts, [amounts[0] + 0.01, *amounts[1:]])
    assert "V11" in stale(data)  # the fingerprint
    assert stale(calculate(data).data) == []


@pytest.mark.parametrize(
    ("column", "change", "is_stale"),
    [
        ("loglik", lambda x: x + 1e-4, True),
        ("mean", lambda x: x * 1.001, True),
        ("mean", lambda x: x * 1.00001, False),
        ("p1", lambda x: x * 1.02, True),
        ("n", lambda x: x + 1, True),
        ("model", lambda _: "Gamma", True),
        ("unit", lambda _: "EUR", True),
        ("fingerprint", lambda x: x.replace("n=40", "n=41"), True),
        ("response", lambda _: "size of loss", False),
        ("se 10k xs 10k", lambda x: x * 1.3, False),
        ("se 10k xs 10k", lambda x: x * 3, True),
    ],
)
def test_one_stored_entry(column, change, is_stale):
    amounts = pareto(40)
    records = (("amount", "deductible"), *((amount, 1000.0) for amount in amounts))
    header, row = call("AICFIT", [records, "Exponential", "10k xs 10k"])
    place = header.index(column)
    cell = Stored(f'=INDEX(AICFIT(Claims!B:C,"Exponential","10k xs 10k"),2,{place + 1})', change(row[place]))
    assert bool(stale(as_calculated(book(amounts, {"A1": cell})))) == is_stale


@pytest.mark.parametrize(
    ("stored", "is_stale"), [("REFUSED record-not-a-number: Other words.", False), ("CONSISTENT", True)]
)
def test_a_stored_status(stored, is_stale):
    data = book([1100, "12x"], {"A1": Stored("=AICFITCHECK(Claims!B:C)", stored)})
    assert bool(stale(as_calculated(data))) == is_stale


@pytest.mark.parametrize(("amounts", "family", "calls"), [([1100, 1300], "Unheard of", 1), ([1100, "12x"], "Gamma", 2)])
def test_a_refused_fit_is_tried_once_and_only_its_bad_records_are_read_again(amounts, family, calls, monkeypatch):
    monkeypatch.setattr("xlaic.formulas.xlaic_calls.evaluate", counted := Mock(wraps=evaluate))
    cells = [[f'=INDEX(AICFIT(Claims!$B$3:$C$9,"{family}"),{row},1)'] for row in (1, 2, 3)]
    (finding,) = calculate(book(amounts, {"A1": cells})).findings
    assert (finding.rule, counted.call_count) == ("call-refused", calls)

"""A filled workbook keeps its results with no add-in, and says when they are out of date. The data are synthetic."""

import functools
import io
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest

from tests.templates.workbooks import NAMES, Filling, Stored, akaike, shipped
from xlaic.cli import main
from xlaic.files.package import open_package, read_part
from xlaic.templates.fill import fill_compare

SHEET = "Plain values"
CLAIMS = np.random.default_rng(6).lognormal(8, 1, 120).round(2)
SCORES = {"=1+1": 100.0, "A & <B>": 102.5, " C_x000D_": 104.0}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled")
    (folder / "severity.csv").write_text(
        "amount,deductible\n" + "".join(f"{x + 50},{n % 2 * 50}\n" for n, x in enumerate(CLAIMS))
    )
    (folder / "frequency.csv").write_text("claims,count\n0,900\n1,80\n2,15\n3,5\n")

    @functools.cache
    def workbook(kind):
        path = folder / f"{kind}.xlsx"
        if kind == "compare":
            path.write_bytes(fill_compare([("model", "AIC"), *SCORES.items()]))
        else:
            layers = ["--layer", "5k xs 5k"] * (kind == "severity")
            assert main(["fit", kind, str(folder / f"{kind}.csv"), *layers, "-o", str(path)]) == 0
        return path

    return workbook


def numbers(cells):
    return [cell for cell in cells if isinstance(cell, float)]


@pytest.mark.parametrize("kind", ["severity", "frequency", "compare"])
def test_a_forced_recalculation_with_no_add_in_leaves_the_results(kind, filled, bare_office):
    stored = Stored(filled(kind).read_bytes())
    sheets = bare_office.recalculate(filled(kind))
    wanted = [*stored["order_weight"], *stored["order_score"]]
    if kind == "severity":
        wanted += [stored["cost_1_mixture"], stored["cost_1_from"], round(stored["fit_p1"][2], 5)]
    assert all(pytest.approx(each) in numbers(sheets[SHEET].values()) for each in wanted)
    assert sheets[SHEET]["B3"].startswith("UP TO DATE")
    assert "add-in gave no answer" in sheets["About"]["B4"]  # and no input is at fault
    assert pytest.approx(wanted[0]) not in numbers(sheets["Ranking" if kind == "compare" else "Results"].values())


def test_it_has_one_formula_and_the_users_text_stays_text(filled):
    cells = [cell for row in openpyxl.load_workbook(filled("compare"))[SHEET].rows for cell in row]
    assert [cell.coordinate for cell in cells if cell.data_type == "f"] == ["B3"]
    values = [cell.value for cell in cells]
    assert {"=1+1", "A & <B>"} <= set(values)
    assert all(pytest.approx(weight) in numbers(values) for weight in akaike(SCORES).values())


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("severity", "claim_amount", CLAIMS[0] + 50.01),
        ("severity", "claim_amount", "pending"),
        ("severity", "claim_amount", None),
        ("severity", "claim_limit", 9000),
        ("severity", "claim_beyond", 1),
        ("severity", "claim_deductible_header", "Limit"),
        ("severity", "criterion", "BIC"),
        ("severity", "threshold", 0),
        ("severity", "layer_limit", 6000),
        ("severity", "model_use", "no"),
        ("frequency", "count_alike", 901),
        ("compare", "fit_stated_aic", 99),
        ("compare", "fit_model", "Other"),
        ("compare", "record_loglik_1", -3),
    ],
)
def test_any_change_of_an_input_puts_it_out_of_date_with_no_add_in(kind, name, value, filled, bare_office):
    sheet, cells = Stored(filled(kind).read_bytes()).places[name]
    with bare_office.open(filled(kind)) as book:
        assert book.sheet(SHEET)["B3"].startswith("UP TO DATE")
        book.write(sheet, cells.partition(":")[0], value)
        assert book.sheet(SHEET)["B3"].startswith("OUT OF DATE")


def test_two_claims_that_exchange_their_deductibles_put_it_out_of_date(filled):
    book = Filling.of(filled("severity").read_bytes()).set(claim_deductible={0: 50, 1: 0}).calc()
    assert book["plain_values_status"].startswith("OUT OF DATE")


def test_so_does_a_figure_that_is_typed_over(filled):
    filling = Filling.of(filled("compare").read_bytes())
    next(cell for row in filling.workbook[SHEET].rows for cell in row if cell.value == 102.5).value = 99
    assert filling.calc()["plain_values_status"].startswith("OUT OF DATE")


def test_signing_off_leaves_it_up_to_date(filled):
    book = Filling.of(filled("severity").read_bytes()).set(purpose="Renewal", selected_model="Lognormal").calc()
    assert book["plain_values_status"].startswith("UP TO DATE")


def test_the_sheet_may_be_deleted(filled):
    filling = Filling.of(filled("compare").read_bytes())
    del filling.workbook[SHEET], filling.workbook["Inputs as written"]
    assert filling.calc().check() == 0


@pytest.mark.parametrize("name", NAMES)
def test_a_workbook_lists_the_features_of_excels_engine(name):
    root = ElementTree.parse(io.BytesIO(read_part(open_package(shipped(name).data), "xl/workbook.xml"))).getroot()
    features = [each.get("name") for each in root[-1].iterfind("{*}ext/{*}calcFeatures/{*}feature")]
    assert (features[0], features[-1], len(features)) == ("microsoft.com:RD", "microsoft.com:ARRAYTEXT_WF", 7)

"""Trend and classes in the functions, the command and its reports."""

import csv
import json

import pytest

import xlaic
from tests.support.tables import command
from tests.support.terms import as_range, claims, counts, saved
from xlaic.engine.findings import Refused
from xlaic.functions import evaluate

CLAIMS, LAYER = claims(), "30k xs 20k"
FAMILIES = "Lognormal, Weibull, Pareto, GPD, Lognormal-Pareto splice"
RANGE = as_range(CLAIMS)


def fitted(by=None, trend=None, families=FAMILIES):
    return evaluate("AICFIT", [RANGE, families, LAYER, *[None] * 6, by, trend])


@pytest.fixture(scope="module")
def table():
    return fitted("zone; cover")


@pytest.fixture(scope="module")
def fits():
    return xlaic.fit_severity(CLAIMS, FAMILIES, LAYER, by=["zone", "cover"])


def test_a_stored_call_keeps_its_models_and_columns():
    no_years = as_range({header: CLAIMS[header] for header in ("amount", "deductible", "limit")})
    assert evaluate("AICFIT", [RANGE]) == evaluate("AICFIT", [no_years])
    assert len(evaluate("AICFITCOUNTS", [as_range(counts())])) == 1 + 4


def test_the_year_alone_is_asked_for_by_name():
    assert [row[0] for row in fitted(None, "estimate", "Gamma")] == ["model", "Gamma", "Gamma + year"]


def test_the_table_is_consistent_and_has_pythons_weights(table, fits):
    assert evaluate("AICCHECK", [table, None, None, "status"]) == "consistent"
    assert evaluate("AICWEIGHT", [fits.best.name, table]) == pytest.approx(fits.weights[fits.best.name])


def test_each_row_prices_from_its_own_cells_as_the_fit_did(table, fits):
    for model in fits.results.counted:
        assert evaluate("AICLAYER", [2e4, 3e4, table, model.name]) == pytest.approx(
            fits.cost(LAYER, model.name), rel=1e-6
        ), model.name
    assert evaluate("AICLAYER", [2e4, 3e4, table]) == pytest.approx(fits.prices[LAYER].cost, rel=1e-3)
    assert evaluate("AICQUANTILE", [0.99, table]) == pytest.approx(fits.var(0.99), rel=1e-3)
    assert evaluate("AICSURVIVAL", [5e4, table]) == pytest.approx(fits.survival(5e4), rel=1e-3)


@pytest.mark.parametrize("wanted", ["zone=south", "South", " ZONE = south "])
def test_one_class_is_priced(wanted, table, fits):
    cost = evaluate("AICLAYER", [2e4, 3e4, table, *[None] * 4, wanted])
    assert cost == pytest.approx(fits.prices_by("zone")["south"][LAYER].cost, rel=1e-2)


@pytest.mark.parametrize("model", ["Lognormal", "Lognormal + year + zone + cover", "Weibull by zone"])
def test_a_table_that_lost_its_last_columns_gives_no_price(model, table):
    for width in range(table[0].index("boundary") + 1, table[0].index("truncation") + 1):
        with pytest.raises(Refused, match=r"classes-missing|curve-start-missing"):
            evaluate("AICLAYER", [2e4, 3e4, tuple(row[:width] for row in table), model])


def test_aicprice_gives_pythons_effects(fits):
    effects = evaluate("AICPRICE", [RANGE, FAMILIES, LAYER, *[None] * 10, "effects", "zone; cover"])
    assert effects[1][2:] == pytest.approx((fits.trend.value, *fits.trend.interval))


@pytest.fixture
def fit(tmp_path, capsys):
    def run(*options, records=CLAIMS):
        path = saved(records, tmp_path / "claims.csv")
        return command(capsys, "fit", "severity", path, "--layer", LAYER, "--years", 8, *options)

    return run


def test_check_accepts_the_saved_table(fit, tmp_path, capsys):
    assert fit("--by", "zone", "--by", "cover", "-o", tmp_path / "fits.csv").status == 0
    ran = command(capsys, "check", tmp_path / "fits.csv", "--strict", "--format", "csv")
    assert ran.status == 0, ran.out
    assert {row["status"] for row in csv.DictReader(ran.out.splitlines())} == {"consistent", "excluded"}


def test_the_json_has_pythons_terms(fit, fits):
    report = json.loads(fit("--by", "zone", "--by", "cover", "--families", FAMILIES, "--format", "json").out)
    leader = report["models"][0]
    assert (leader["model"], leader["trend"]) == (fits.best.name, pytest.approx(fits.best.trend))


def test_a_hundred_models_are_told_in_two_screens(fit):
    lines = fit("--by", "zone", "--by", "cover").out.splitlines()
    assert int((words := " ".join(lines).split())[words.index("leads") + 1]) > 100
    assert len(lines) < 130


def test_the_name_of_a_class_stays_text_in_a_page(fit):
    records = CLAIMS | {"zone": [f"<b>{zone}" for zone in CLAIMS["zone"]]}
    page = fit("--by", "zone", "--families", "Lognormal", "--format", "html", records=records).out
    assert "&lt;b&gt;north" in page and "<b>north" not in page

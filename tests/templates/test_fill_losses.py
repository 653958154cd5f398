"""The workbook of a fit gives what the fit gave."""

import io
import math

import numpy as np
import openpyxl
import pytest

from tests.templates.workbooks import Filling, Stored
from xlaic.batch.fit import FitReport
from xlaic.cli import main
from xlaic.engine.rules import load_rules
from xlaic.losses.fits.results import Results
from xlaic.losses.requests.answers import Answers
from xlaic.losses.requests.options import Options
from xlaic.losses.requests.sample import read_sample
from xlaic.templates.fill_losses import filled_workbook

RANDOM = np.random.default_rng(1)
PAYMENTS = [("limit", "paid", "excess"), *((90.0, min(x, 90.0), 2.0) for x in RANDOM.lognormal(2, 1, 5200).tolist())]
BANDS = [("count", "from", "to"), (60.0, 0.0, 100.0), (30.0, 100.0, 200.0), (13.0, 200.0, 400.0), (12.0, 400.0, None)]
COUNTS = [("claims", "count"), (0.0, 900.0), (1.0, 80.0), (2.0, 15.0), (3.0, 5.0)]
LEDGER = [
    ("amount", "censored"),
    *((-row[1], float(place % 7 == 0)) for place, row in enumerate(PAYMENTS[1:99])),
]
LAYERS = [*(f"10 xs {10 * number + 5}" for number in range(6)), "unlimited xs 60"]


@pytest.mark.parametrize(
    ("grid", "kind", "reading", "options"),
    [
        (
            PAYMENTS,
            "severity",
            {"answers": Answers(net=True), "threshold": 3.0},
            Options(["all"], LAYERS, 5.0, "40 above 5", "EUR", "AICc", splice_at=[20.125], limits=[10, 50.5]),
        ),
        ([row[:2] for row in PAYMENTS[:200]], "severity", {}, Options(["Gamma"])),
        (BANDS, "severity", {}, Options(["Gamma, Pareto"], ["100 xs 100"], criterion="BIC")),
        (COUNTS, "frequency", {}, Options(["all"])),
        ([*COUNTS, ("4+", 3.0)], "frequency", {}, Options(["all"])),
        (LEDGER, "severity", {}, Options(["Gamma, Lognormal"])),
    ],
    ids=["claims", "no deductible", "bands", "counts", "open class", "ledger"],
)
def test_it_has_the_weights_and_costs_of_the_fit_and_no_sample(grid, kind, reading, options):
    results = Results(read_sample(grid, kind, load_rules(), **reading), options)
    book = Stored(filled_workbook(FitReport("mine.csv", "", None, (), results)))
    assert book.passes, book["first_failure"]
    assert book.weights() == pytest.approx({model.name: results.weight(model) for model in results.counted})
    for number, price in enumerate(results.prices if kind == "severity" else (), 1):
        wanted = [price.cost, price.standard_error, price.annual_cost or ""]
        shown = [book[f"cost_{number}_{part}"] for part in ("mixture", "se", "annual")]
        assert shown == pytest.approx(["infinite" if value == math.inf else value for value in wanted])
    assert len(book["claim_amount" if kind == "severity" else "count_claims"]) == len(grid) - 1
    assert "synthetic" not in "".join(map(book.text, book.sheets)).lower()
    assert book.check("--strict") == 0


def test_the_users_text_stays_text():
    results = Results(read_sample(BANDS, "severity", load_rules()), Options(["Gamma"], unit="@A1"))
    data = filled_workbook(FitReport("=1+1", "", None, (), results))
    setup = openpyxl.load_workbook(io.BytesIO(data))["Setup"]
    assert [(cell.value, cell.data_type) for cell in (setup["C7"], setup["C8"])] == [("=1+1", "s"), ("@A1", "s")]
    assert "=1+1: 115 claims in @A1" in Stored(data).text("Results")


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    """Synthetic claims that grow by 8% a year, and are twice as large in the class NA."""
    random, path = np.random.default_rng(3), tmp_path_factory.mktemp("terms") / "claims.csv"
    years, is_large = random.integers(2015, 2025, 400), random.random(400) < 0.4
    amounts = np.exp(8 + 0.08 * (years - 2024) + np.log(2) * is_large + 0.6 * random.normal(size=400)).round(2)
    rows = zip(years, np.where(is_large, "NA", "=EU"), amounts, strict=True)
    lines = [f"=C-{number},{year},{region},{amount}" for number, (year, region, amount) in enumerate(rows, 1)]
    path.write_text("\n".join(["Claim ref,UWY,Region,Paid", *lines]))
    return path, np.column_stack([np.ones(400), years - 2026, is_large]), np.log(amounts)


def test_references_years_and_classes_reach_the_workbook(listing):
    path, design, logs = listing
    options = [
        "--column",
        "year=UWY",
        "--by",
        "Region",
        "--keep",
        "NA",
        "--price-year",
        "2026",
        "--families",
        "Lognormal",
    ]
    assert main(["fit", "severity", str(path), *options, "-o", str(path.with_suffix(".xlsx"))]) == 0
    book = Stored(path.with_suffix(".xlsx").read_bytes())
    assert book.passes, book["first_failure"]
    assert book["claim_id"][:2] == ["=C-1", "=C-2"]
    effects, (squares,) = np.linalg.lstsq(design, logs, rcond=None)[:2]
    assert book["order_model"][0] == "Lognormal + year + Region"
    assert book["order_loglik"][0] == pytest.approx(-200 * (np.log(2 * np.pi * squares / 400) + 1) - logs.sum())
    assert f"The trend is {np.expm1(effects[1]):.1%} a year" in book.text("Sign-off")
    mean = np.exp(effects[0] + effects[2] * design[:, 2] + squares / 800).mean()
    assert book["selected_prices_cost"] == [pytest.approx(mean, rel=1e-4)]
    assert "Trend and relativities" in book.text("Plain values")
    assert book["plain_values_status"].startswith("UP TO DATE")
    other = "NA" if book["claim_class"][0] == "=EU" else "EU"
    assert Filling.of(book.data).set(claim_class={0: other}).calc()["plain_values_status"].startswith("OUT OF DATE")

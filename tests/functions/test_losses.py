"""The functions that fit and price loss distributions."""

import csv
import math
import subprocess
import sys

import numpy as np
import pytest

from tests.support.tables import block, grid, shipped_rules
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.engine.findings import Refused
from xlaic.functions import call, evaluate
from xlaic.losses.estimation import search
from xlaic.reading.cells import NUM_ERROR, VALUE_ERROR

CLAIMS = block(["amount"], *np.random.default_rng(0).lognormal(7, 1.2, (200, 1)).round())
TYPED = grid("model,family,p1,p2,AIC,deductible / Light,Exponential,100,,50,20 / Heavy,Lomax,0.5,80,50,20")
RULES = shipped_rules("records", "terms")


def test_the_catalogue_imports_without_numpy():
    code = "import sys, xlaic.functions as c; assert 'AICFIT' in c.losses.NEED_SCIPY and 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("criterion", ["AIC", "AICc", "BIC"])
def test_a_fitted_table_is_consistent_and_averages_to_the_mixture(criterion):
    table = evaluate("AICFIT", [CLAIMS, "all", "5k xs 5k"])
    assert evaluate("AICCHECK", [table, criterion, None, "status"]) == "consistent"
    mixture = evaluate("AICLAYER", [5000.0, 5000.0, table, None, None, criterion])
    assert evaluate("AICAVERAGE", ["5k xs 5k", table, criterion]) == pytest.approx(mixture)
    assert evaluate("AICAVERAGESE", ["5k xs 5k", "se 5k xs 5k", table, criterion]) > 0


@pytest.mark.parametrize(
    "arguments", [["AICFIT", CLAIMS, "all", "5k xs 5k"], ["AICFITCOUNTS", grid("0 / 4 / 1 / 0 / 9")]]
)
def test_check_accepts_a_saved_table(arguments, tmp_path):
    with open(tmp_path / "fits.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(evaluate(arguments[0], arguments[1:]))
    ((_, verdict),) = check_file(str(tmp_path / "fits.csv"), Request()).sets()
    assert verdict.status == "consistent"
    assert {finding.rule for finding in verdict.findings} <= {"model-excluded"}


def test_only_a_change_of_the_claims_refits(monkeypatch):
    evaluate("AICFIT", [CLAIMS])
    monkeypatch.setattr(search, "climb", lambda *arguments: pytest.fail("refitted"))
    assert "1k xs 2k" in evaluate("AICFIT", [(*CLAIMS,), None, "1k xs 2k"])[0]
    with pytest.raises(pytest.fail.Exception):
        evaluate("AICFIT", [CLAIMS[:-1]])


def test_a_typed_table_is_priced_above_its_truncation():
    light, heavy = math.exp(-3), (400 / 100) ** -0.5
    assert call("AICSURVIVAL", [320.0, TYPED]) == pytest.approx((light + heavy) / 2)
    assert call("AICSURVIVAL", [320.0, TYPED, "light", 0.0]) == pytest.approx(math.exp(-3.2))
    assert call("AICQUANTILE", [1 - (light + heavy) / 2, TYPED]) == pytest.approx(320)
    assert call("AICLAYER", [320.0, None, TYPED, "Light"]) == pytest.approx(100 * light)
    assert call("AICLAYER", [320.0, None, TYPED]) == NUM_ERROR


def test_a_range_gives_a_range():
    assert call("AICSURVIVAL", [block([0, None, "x"]), TYPED]) == ((1.0, "", VALUE_ERROR),)
    assert call("AICQUANTILE", [block([0], [1]), TYPED]) == ((20.0,), (VALUE_ERROR,))
    assert call("AICQUANTILE", [block([None], [None]), TYPED]) == (("",), ("",))
    costs = call("AICLAYER", [block([0, 20]), block([10, None]), TYPED, "Light"])
    assert costs[0] == pytest.approx((10, 100))


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("model,family,p1,AIC / A,Normal,1,50", "family-unknown"),
        ("model,family,p1,AIC / A,Gamma,1,50", "parameter-wrong"),
        ("model,family,p1,p2,AIC / A,Weibull,1,0,50", "parameter-wrong"),
        ("model,family,p1,p2,AIC / A,Exponential,1,7,50", "parameter-wrong"),
        ("model,family,p1,AIC,truncation / A,Exponential,1,50,varies", "curve-start-missing"),
        ("model,family,p1,AIC,n / A,Exponential,1,50,40 / B,Exponential,2,51,41", "sample-size-differs"),
    ],
)
def test_a_refused_curve_has_a_reason(text, rule):
    assert call("AICLAYER", [1.0, 1.0, grid(text)]) == VALUE_ERROR
    assert call("AICCURVECHECK", [grid(text)]).startswith(f"REFUSED {rule}")


def test_a_refused_fit_has_a_reason():
    records = grid("amount / 5 / open / -7")
    assert call("AICFIT", [records]) == VALUE_ERROR
    assert call("AICFITCHECK", [records]).startswith('REFUSED record-not-a-number: Row 3 has "open" as its amount.')
    assert "Row 4" in call("AICFITCHECK", [records, *[None] * 6, 2.0])
    assert call("AICFITCHECK", [grid("0 / 4 / 1 / 0 / 9"), *[None] * 6, "status", "frequency"]) == "consistent"


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule["severity"] != "error"], ids=lambda rule: rule["name"])
@pytest.mark.parametrize("side", ["passing", "failing"])
def test_the_examples_of_warnings_and_notes(rule, side):
    table, _, formula = rule[side].strip().rpartition("\n")
    arguments = next(csv.reader([formula.partition("table, ")[2][:-1]], skipinitialspace=True))
    kind = "frequency" if "AICFITCOUNTS" in formula else "severity"
    given = [grid(table), *arguments[:6], *[None] * (6 - len(arguments))]
    findings = " ".join(evaluate("AICFITCHECK", [*given, item, kind, *arguments[6:]]) for item in (1.0, 2.0, 3.0))
    assert (rule["name"] in findings) == (side == "failing")


def test_a_wrong_option_is_refused():
    with pytest.raises(Refused, match="net has"):
        evaluate("AICFIT", [CLAIMS, None, None, None, "perhaps"])

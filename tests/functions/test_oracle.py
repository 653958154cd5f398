"""The functions against fits that R scored, ranked, averaged and refitted."""

import json
import math

import pytest

from tests.support.tables import DATA, block, grid
from xlaic.functions import call
from xlaic.reading.cells import NUM_ERROR, Logical

ORACLE = json.loads((DATA / "oracle.json").read_text(encoding="utf-8"))
RANKINGS = [pytest.param(s, name, id=f"{s['name']}-{name}") for s in ORACLE["sets"] for name in s["expected"]]


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-300)


def table_of(fits, **more):
    rows = [[m["label"], m["loglik"], m["k"], m["n"], fits.get("chat")] for m in fits["models"]]
    rows = [[*row, *extra] for row, *extra in zip(rows, *more.values(), strict=True)]
    return block(["model", "loglik", "k", "n", "chat", *more], *rows)


@pytest.mark.parametrize(("fits", "criterion"), RANKINGS)
def test_scores_weights_and_ranking(fits, criterion):
    expected, table = fits["expected"][criterion], table_of(fits)
    _, *ranking = call("AICTABLE", [table, criterion])
    rows = {row[1]: row for row in ranking}
    assert list(rows) == expected["ranking"]
    assert [label for label, row in rows.items() if row[7] is Logical.TRUE] == expected["confidence_set_95"]
    figures = zip(fits["models"], expected["values"], expected["deltas"], expected["weights"], strict=True)
    for model, score, delta, weight in figures:
        (arguments,) = block([model["loglik"], model["k"], criterion, model["n"], fits.get("chat")])
        assert call("AICSCORE", arguments) == close(score)
        assert call("AICWEIGHT", [model["label"], table, criterion]) == close(weight)
        assert rows[model["label"]][2:6] == close((score, delta, math.exp(-delta / 2), weight))


@pytest.mark.parametrize(("fits", "criterion"), RANKINGS)
def test_evidence_ratios(fits, criterion):
    for pair in fits["expected"][criterion]["evidence_ratios"]:
        ratio = call("EVRATIO", [pair["numerator"], pair["denominator"], table_of(fits), criterion])
        assert ratio == (NUM_ERROR if pair["log_ratio"] > 710 else close(pair["ratio"] or math.exp(pair["log_ratio"])))


@pytest.mark.parametrize("fits", [s for s in ORACLE["sets"] if "model_average" in s], ids=lambda s: s["name"])
def test_averages(fits):
    expected = fits["model_average"]
    table = table_of(fits, b=expected["estimates"], se=expected["std_errors"])
    assert call("AICAVERAGE", ["b", table, expected["criterion"]]) == close(expected["estimate"])
    assert call("AICAVERAGESE", ["b", "se", table, expected["criterion"]]) == close(expected["se_revised"])


@pytest.mark.parametrize("case", ORACLE["rescale"], ids=lambda case: case["name"])
@pytest.mark.parametrize(("kind", "prefix"), [("score", "aic"), ("loglik", "loglik")])
def test_rescaling_gives_the_refit(case, kind, prefix):
    units = [("ln", 1)] if case["kind"] == "log" else [(case["factor"], 1), (case["unit_from"], case["unit_to"])]
    for source, target in units:
        (arguments,) = block([case[f"{prefix}_from"], case["n_exact"], source, target, kind, case.get("sum_log_y")])
        assert call("AICRESCALE", arguments) == pytest.approx(case[f"{prefix}_to"], abs=1e-7, rel=0)


@pytest.mark.parametrize(
    ("file", "numerator", "denominator", "ratio"),
    [
        ("three_frequency", "A", "B", 3.3201),
        ("added_candidate", "A", "B", 2.7183),
        ("added_candidate", "A", "C", 1.6487),
        ("two_severity", "P", "Q", 4.9530),
        ("numeric_labels", 2.0, 1.0, 4.4817),
        ("best_last", "A", "B", 2.1170),
        ("ratio_below_one", "R", "S", 0.4966),
        ("ratio_below_one", "S", "R", 2.0138),
    ],
)
def test_worked_ratios(file, numerator, denominator, ratio):
    table = grid((DATA / "cases" / "worked" / f"{file}.csv").read_text())
    assert call("EVRATIO", [numerator, denominator, table]) == pytest.approx(ratio, abs=5e-5)


def test_worked_rescalings():
    assert call("AICRESCALE", [28.0, 5.0, 1000.0, 1.0]) == pytest.approx(97.0775528, abs=1e-7)
    assert call("AICRESCALE", [-8.0, 4.0, 1000.0, 1.0, "loglik"]) == pytest.approx(-35.6310211, abs=1e-7)

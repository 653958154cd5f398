"""What users stored with release 0.2.0 still opens whole. That release wrote the files."""

import json

import pytest

from tests.support.formula_books import stored_values
from tests.support.tables import DATA, command, grid
from tests.test_stored import shape
from xlaic.batch.calc import calculate
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.engine.rules import load_rules
from xlaic.functions import FUNCTIONS, evaluate

FOLDER = DATA / "stored_0_2_0"


@pytest.mark.parametrize("name", ["severity.xlsx", "frequency.xlsx", "calls.xlsx"])
def test_check_finds_nothing_stale_or_red(name):
    report = check_file(str(FOLDER / name), Request())
    assert [finding for finding in report.findings if finding.severity == "error"] == []
    assert {str(verdict.status) for _, verdict in report.sets()} == {"consistent"}


@pytest.mark.parametrize("name", ["severity.xlsx", "frequency.xlsx"])
def test_a_template_keeps_its_method_and_its_figures(name):
    """Both have families that run to one curve. The severity has a bare frequency beside mixed deductibles."""
    stored = (FOLDER / name).read_bytes()
    old, new = (stored_values(data)["Results"] for data in (stored, calculate(stored).data))
    assert any("At a boundary" in str(cell) for cell in old.values())
    assert new == pytest.approx(old, rel=1e-3)


def test_a_stored_array_keeps_its_families_and_its_columns():
    stored = (FOLDER / "calls.xlsx").read_bytes()
    old, new = (stored_values(data)["Fit"] for data in (stored, calculate(stored).data))
    frame = [
        cell
        for cell in old
        if cell.rstrip("0123456789") == "A" or cell.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ") in ("5", "20")
    ]
    labels = [cell for cell in frame if isinstance(old[cell], str) and cell != "A3"]
    assert len(labels) == 31 + 9 + 29 + 14
    assert [new[cell] for cell in labels] == [old[cell] for cell in labels]


@pytest.mark.parametrize("name", ["compare.xlsx", "segments.xlsx"])
def test_a_comparison_keeps_its_weights_and_its_flag(name):
    stored = (FOLDER / name).read_bytes()
    result = calculate(stored)
    assert (result.computed, result.findings) == (result.formulas, [])
    old, new = stored_values(stored), stored_values(result.data)
    for sheet, values in old.items():
        figures = {cell: value for cell, value in values.items() if isinstance(value, float)}
        assert {cell: new[sheet][cell] for cell in figures} == pytest.approx(figures, rel=1e-9, abs=1e-11), sheet
    assert "ALL CHECKS PASS" in new["About"].values()


def test_the_selfcheck_passes_with_todays_add_in(office):
    cells = office.recalculate(FOLDER / "selfcheck.xlsx")["Selfcheck"]
    assert [cells[f"A{row}"] for row in range(9, 47) if cells[f"E{row}"] != "ok"] == []
    assert cells["A2"] == "PASS"


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [("severity", ["claims.csv", "--layer", "5k xs 5k", "--claims-per-year", 12]), ("frequency", ["counts.csv"])],
)
def test_a_fit_report_keeps_its_keys_and_each_familys_figures(kind, arguments, capsys, monkeypatch):
    monkeypatch.chdir(FOLDER)
    old = json.loads((FOLDER / f"{kind}.json").read_text("utf-8"))
    families = ",".join(model["family"] for model in old["models"] + old["not_fitted"])
    new = json.loads(command(capsys, "fit", kind, *arguments, "--families", families, "--format", "json").out)
    assert {path for path, _ in shape(old)} <= {path for path, _ in shape(new)}
    now = {model["family"]: model for model in new["models"]}
    for was in old["models"]:
        for name in ("k", "loglik", "mean"):
            assert now[was["family"]][name] == pytest.approx(was[name], rel=1e-4)


def test_a_stored_table_of_parameters_gives_its_own_costs():
    table = grid((FOLDER / "fits.csv").read_text("utf-8-sig"))
    assert evaluate("AICCHECK", [table, None, None, "status"]) == "consistent"
    header, *rows = table
    for row in rows:
        cost = float(row[header.index("5k xs 5k")])
        assert evaluate("AICLAYER", [5e3, 5e3, table, row[0]]) == pytest.approx(cost, rel=1e-6)


def test_functions_keep_their_arguments_and_rules_their_names():
    names, rules = json.loads((FOLDER / "names.json").read_text("utf-8")), load_rules().rules
    for name, parameters in names["functions"].items():
        assert [each.name for each in FUNCTIONS[name].parameters][: len(parameters)] == parameters
        assert all(each.optional for each in FUNCTIONS[name].parameters[len(parameters) :])
    assert names["rules"].keys() <= rules.keys()
    assert all(rules[name].waivable for name, waivable in names["rules"].items() if waivable)

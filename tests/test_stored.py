"""What users stored with release 0.1.0 still opens whole. That release wrote the files, so they are the answers."""

import functools
import json
import tomllib

import pytest

from tests.support.tables import DATA, VOCABULARY, command
from tests.templates.test_shipped import by_address
from tests.templates.workbooks import Stored
from xlaic.batch.calc import calculate
from xlaic.batch.relink import relink
from xlaic.engine.rules import load_rules
from xlaic.functions import FUNCTIONS, call

FOLDER = DATA / "stored_0_1_0"
NAMES = json.loads((FOLDER / "names.json").read_text("utf-8"))
FIRM_RULES = tomllib.loads((FOLDER / "firm.toml").read_text("utf-8"))["rule"]
CONVENTIONS = [rule["name"] for rule in FIRM_RULES if rule.get("outcome") == "convention"]
COMPUTED = [f"{name}.xlsx" for name in ("compare", "severity", "frequency", "segments", "calls", "calls_libreoffice")]


@functools.cache
def old_report(name):
    return json.loads((FOLDER / name).read_text("utf-8"))


def old_file(path):
    files = old_report("report.json")["files"] + old_report("firm_report.json")["files"]
    return next(file for file in files if file["path"] == path)


def cells(data):
    return {sheet: by_address(rows) for sheet, rows in Stored(data).sheets.items()}


def as_stored(value):
    """AICCHECK now goes on to name what it set aside."""
    return value.partition(" Set aside: ")[0] if isinstance(value, str) else value


def assert_same_cells(found, stored):
    for sheet, values in stored.items():
        filled = {address: as_stored(value) for address, value in found[sheet].items() if value != ""}
        assert filled == pytest.approx(values, rel=1e-9, abs=1e-11), sheet


def check(capsys, monkeypatch, *arguments):
    monkeypatch.chdir(FOLDER)
    return json.loads(command(capsys, "check", "--format", "json", *arguments).out)


def pick(record, *keys):
    return tuple(record[key] for key in keys)


def raised(findings):
    """The errors and warnings. Notes may be added, and any message may be reworded."""
    loud = [finding for finding in findings if finding["severity"] != "note"]
    return {pick(finding, "rule", "severity", "sheet", "cell", "waived") for finding in loud}


def identity(judged):
    """A table is known by its first cell, since 0.1.0 could count an empty column into its range."""
    return judged["range"].partition(":")[0], *pick(judged, "sheet", "name", "criterion")


def assert_same_file(new, old):
    assert pick(new, "path", "outcome", "error") == pick(old, "path", "outcome", "error")
    assert raised(new["findings"]) == raised(old["findings"])
    sets = {identity(each): each for each in new["sets"]}
    for was in old["sets"]:
        now = sets[identity(was)]
        assert now["status"] == was["status"], was["name"]
        assert raised(now["findings"]) == raised(was["findings"]), was["name"]
        assert set(now["not_checked"]) >= set(was["not_checked"])
        for model, stored in zip(now["models"], was["models"], strict=True):
            assert {key: model[key] for key in stored} == pytest.approx(stored, rel=1e-9, abs=1e-11)


def shape(value, path=""):
    """Each path of keys, with the type of what it holds."""
    if isinstance(value, dict):
        return {found for key, each in value.items() for found in shape(each, f"{path}/{key}")}
    if isinstance(value, list):
        return {found for each in value for found in shape(each, f"{path}[]")}
    return {(path, type(value))}


@pytest.mark.parametrize("name", COMPUTED)
def test_calc_gives_the_stored_values(name):
    stored = (FOLDER / name).read_bytes()
    result = calculate(stored)
    assert (result.computed, result.findings) == (result.formulas, [])
    assert_same_cells(cells(result.data), cells(stored))


@pytest.mark.parametrize("name", [*COMPUTED, "selfcheck.xlsx", "waived.csv"])
def test_check_reports_what_it_did(name, capsys, monkeypatch):
    (new,) = check(capsys, monkeypatch, name)["files"]
    if name == "severity.xlsx":  # its prices are to be redone
        warning = new["findings"].pop([each["rule"] for each in new["findings"]].index("template-prices-unsound"))
        assert (warning["severity"], new["outcome"]) == ("warning", "warnings")
        new["outcome"] = old_file(name)["outcome"]
    assert_same_file(new, old_file(name))


def test_every_key_of_the_report_is_still_written(capsys, monkeypatch):
    old = old_report("firm_report.json")
    new = check(capsys, monkeypatch, "firm.csv", "--rules", "firm.toml")
    assert shape(old) <= shape(new)
    assert (new["version"], new["summary"]) == (1, old["summary"])
    assert new["rules"]["added"] == old["rules"]["added"]
    assert new["files"][0]["sha256"] == old["files"][0]["sha256"]


def test_a_firms_rules_fire_alike(capsys, monkeypatch):
    """Beside a firm's convention, 0.1.0 also reported the mismatch that the convention explains."""
    (new,) = check(capsys, monkeypatch, "firm.csv", "--rules", "firm.toml")["files"]
    for now, was in zip(new["sets"], old_file("firm.csv")["sets"], strict=True):
        explained = ("score-mismatch", "score-off") if was["name"] in CONVENTIONS else ()
        expected = [
            pick(f, "rule", "severity", "cell", "waived") for f in was["findings"] if f["rule"] not in explained
        ]
        found = [pick(f, "rule", "severity", "cell", "waived") for f in now["findings"]]
        assert (now["name"], now["status"], set(found)) == (was["name"], was["status"], set(expected))
        assert now["name"] in [rule for rule, *_ in found]


def test_a_firms_rule_keeps_a_name_that_was_free(tmp_path):
    name = "probability-above-one"
    assert name not in NAMES["rules"]
    (tmp_path / "firm.toml").write_text((FOLDER / "firm.toml").read_text("utf-8").replace("delta-off", name), "utf-8")
    assert load_rules([tmp_path / "firm.toml"]).rules[name].entry["outcome"] == "wrong-delta"


def test_a_firms_rules_pass_their_own_examples(capsys):
    assert command(capsys, "rules", "--rules", FOLDER / "firm.toml").status == 0


@pytest.mark.parametrize(("values", "text"), NAMES["fingerprints"])
def test_a_fingerprint_is_the_same_text(values, text):
    assert call("AICFINGERPRINT", [(tuple(values),)]) == text


@pytest.mark.parametrize(("name", "signature"), NAMES["signatures"].items())
def test_a_function_keeps_its_arguments_and_adds_only_optional_ones(name, signature):
    old = signature.removeprefix(f"{name}(").removesuffix(")").split(", ")
    kept, added = FUNCTIONS[name].parameters[: len(old)], FUNCTIONS[name].parameters[len(old) :]
    assert [each.name for each in kept] == [name.strip("[]") for name in old]
    assert all(each.optional for each, name in zip(kept, old, strict=True) if name.startswith("["))
    assert all(each.optional for each in added)


def test_every_header_names_the_same_column():
    assert {header: VOCABULARY.exact(header).role for header in NAMES["headers"]} == NAMES["headers"]


def test_every_rule_keeps_its_name_and_its_waiver():
    rules = load_rules().rules
    assert NAMES["rules"].keys() <= rules.keys()
    assert all(rules[name].waivable for name, waivable in NAMES["rules"].items() if waivable)


def test_libreoffice_recalculates_the_long_names(office):
    path = FOLDER / "calls_libreoffice.xlsx"
    assert_same_cells(office.recalculate(path), cells(path.read_bytes()))


@pytest.mark.parametrize("name", COMPUTED[:4])
def test_libreoffice_recalculates_a_template(name, office, tmp_path):
    stored = (FOLDER / name).read_bytes()
    (tmp_path / name).write_bytes(relink(stored, "libreoffice").data)
    assert_same_cells(office.recalculate(tmp_path / name), cells(stored))


def test_the_old_selfcheck_passes_with_todays_add_in(office):
    assert office.recalculate(FOLDER / "selfcheck.xlsx")["Selfcheck"]["A2"] == "PASS"

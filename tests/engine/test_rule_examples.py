"""Each shipped rule against its own examples. Those that need a workbook run beside the code that meets them."""

import ast
import copy
import csv
import re
import tomllib

import pytest

from tests.support.formula_books import make_book
from tests.support.tables import ROOT, block, grid, shipped_rules
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.engine.findings import Refused
from xlaic.engine.rules import load_rules
from xlaic.engine.validation import parse_rules_file
from xlaic.engine.verdict import judge
from xlaic.functions import evaluate
from xlaic.reading.addresses import parse_area
from xlaic.reading.models import read_table

RULES = load_rules()
WORDS = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in (ROOT / "rules" / "vocabulary").glob("*.toml")}
TOPICS = {path.stem for path in (ROOT / "rules").glob("*/*.toml")}
TRIED_ELSEWHERE = {"tracing", "formulas", "templates", "records", "terms", "options"}
ENTRIES = shipped_rules(*sorted(TOPICS - TRIED_ELSEWHERE))
FINDER_ONLY = {entry["name"] for entry in shipped_rules("detection")}
# Without --range, these examples are no comparison at all, or are given a criterion, or end sooner.
MENDED_BY_THE_FINDER = {"scores-missing", "models-missing", "criterion-not-named", "row-unclear", "fits-cut-off"}


def findings_of_call(text):
    table, _, formula = text.strip().rpartition("\n")
    call = ast.parse(formula[1:], mode="eval").body
    given = [grid(table) if isinstance(a, ast.Name) else block([ast.literal_eval(a)])[0][0] for a in call.args]
    try:
        evaluate(call.func.id, given)
    except Refused as refusal:
        return refusal.findings
    return []


def as_csv(text, folder):
    (folder / "table.csv").write_text(text, encoding="utf-8")
    return folder / "table.csv"


def as_workbook(text, folder):
    """Numbers are stored as numbers, and error values other than labels as text, as pasting leaves them."""
    lines = text.strip().replace("\n#", "\n=#").splitlines()
    rows = csv.reader(line.removeprefix("(hidden)") for line in lines)
    cells = [[float(cell) if re.fullmatch(r"-?[0-9.]+", cell) else cell or None for cell in row] for row in rows]

    def hide(book):
        for row, line in enumerate(lines):
            book.worksheets()[0].set_row(row, options={"hidden": line.startswith("(hidden)")})

    (folder / "book.xlsx").write_bytes(make_book({"Sheet": {"A1": cells}}, prepare=hide))
    return folder / "book.xlsx"


def findings_of_file(path, request):
    report = check_file(str(path), request)
    assert not report.error
    return [*report.findings, *(finding for _, verdict in report.sets() for finding in verdict.findings)]


def findings_by_reader(name, text, folder):
    if re.search(r"(?m)^=", text):
        return {"call": findings_of_call(text)}
    found = {"xlsx": findings_of_file(as_workbook(text, folder), Request())}
    if ",=" in text or "(hidden)" in text:
        return found
    found["csv"] = findings_of_file(as_csv(text, folder), Request())
    if name in FINDER_ONLY:
        return found
    if name in MENDED_BY_THE_FINDER:
        found.clear()
    whole = Request(ranges=[(None, parse_area("A1:Z99"))])
    for form in (as_csv, as_workbook):
        found[f"{form.__name__} with --range"] = findings_of_file(form(text, folder), whole)
    return found


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["name"])
@pytest.mark.parametrize("side", ["passing", "failing"])
def test_example(entry, side, tmp_path):
    for reader, findings in findings_by_reader(entry["name"], entry[side], tmp_path).items():
        own = [finding for finding in findings if finding.rule == entry["name"]]
        assert bool(own) == (side == "failing"), reader
        assert not any("?" in finding.message for finding in own)  # the mark of a field that the check does not give


def test_the_order_of_the_rules_changes_no_finding():
    backwards = copy.copy(RULES)
    backwards.checks, backwards._applicable = RULES.checks[::-1], {}
    for rule in RULES.checks:
        table = read_table(grid(rule.entry["failing"]), RULES.vocabulary)
        assert [each.findings for each in judge(table, backwards)] == [each.findings for each in judge(table, RULES)]


def test_every_rules_file_is_loaded_and_no_two_rules_share_a_name():
    assert sorted(entry["name"] for entry in shipped_rules(*TOPICS)) == sorted(RULES.rules)


def test_a_rule_is_among_the_messages_just_if_code_raises_it():
    for path in (ROOT / "rules").glob("*/*.toml"):
        for entry in tomllib.loads(path.read_text("utf-8")).get("rule", ()):
            assert path.parent.name == ("messages" if entry["kind"] == "event" else "checks"), entry["name"]


@pytest.mark.parametrize("name", ["table", "basis", "scores", "audit", "averaging"])
def test_the_shipped_rules_would_pass_as_a_firms_own(name):
    parts = (ROOT / "rules" / "checks" / f"{name}.toml").read_text(encoding="utf-8").split("[[rule]]")
    checks = [part for part in parts[1:] if "trait = " not in part]
    data = parse_rules_file(
        name,
        "[[rule]]".join(["", *checks]).encode(),
        {**WORDS["columns"], **WORDS["headers"], **WORDS["values"], "rule": []},
    )
    assert len(data["rule"]) == len(checks)


def test_the_source_names_every_event_rule_and_no_other_rule():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "xlaic").rglob("*.py"))
    named = {name for name in RULES.rules if f'"{name}"' in source}
    assert named == {rule.name for rule in RULES.rules.values() if rule.entry["kind"] == "event"}


@pytest.mark.parametrize(
    "name",
    [
        "sample-size-differs",
        "records-differ",
        "fingerprint-differs",
        "response-differs",
        "unit-differs",
        "criteria-mixed",
    ],
)
def test_differences_of_records_response_unit_or_criterion_cannot_be_waived(name):
    assert not RULES.rules[name].waivable

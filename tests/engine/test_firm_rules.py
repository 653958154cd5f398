import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlaic
from tests.support.tables import command, compared, grid, loud
from xlaic.engine import rules as loading
from xlaic.errors import RulesError
from xlaic.functions import call
from xlaic.reading.cells import VALUE_ERROR

RULE = """\
[headers]
peer_review = ["reviewed by"]

[[rule]]
name = "too-few-claims"
kind = "number"
columns = ["n"]
minimum = 100
severity = "error"
waivable = true
message = "{model} has only {value} claims."
reason = "Our standard."
remedy = "Pool more years."
passing = "model,AIC,n\\nA,1,100"
failing = "model,AIC,n\\nA,1,99"
"""
SMALL = "model,AIC,n / A,244,40 / B,238,40"


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "firm.toml").write_text(text, encoding="utf-8")
        loading._current.cache_clear()
        return tmp_path / "firm.toml"

    yield write
    loading._current.cache_clear()


def test_a_firm_adds_a_rule(file):
    result = compared(SMALL, rules=[file(RULE)])
    assert loud(result.findings) == [("too-few-claims", "C2"), ("too-few-claims", "C3")]
    assert result.findings[0].message == '"A" has only 40 claims. Pool more years.'
    assert compared(SMALL).status == "unverified"


@pytest.mark.parametrize("name", ["unit-differs", "label-unknown"])
def test_a_rule_with_a_shipped_name_applies_beside_the_shipped_one(name, file):
    text = RULE.replace("too-few-claims", name).replace('"error"', '"note"') + f'[tighten.{name}]\nseverity = "warning"'
    result = compared("model,AIC,n,unit / A,244,40,USD / B,238,40,$000", rules=[file(text)])
    found = {(finding.rule, finding.severity, finding.cell) for finding in result.findings}
    assert found >= {("unit-differs", "error", "D3"), (name, "warning", "C2")}
    with pytest.raises(xlaic.Refused, match='No model of the set is labelled "C"'):
        compared(SMALL, rules=[file(text)]).ratio("A", "C")


def test_two_of_a_firms_rules_cannot_share_a_name(file):
    with pytest.raises(RulesError, match="line 17: A rule has this name already"):
        compared(SMALL, rules=[file(RULE + RULE[RULE.index("[[rule]]") :])])


def test_a_rule_on_stated_results(file):
    rule = RULE.replace('["n"]', '["delta"]').replace("minimum = 100", "maximum = 5")
    assert loud(compared("model,AIC,delta / A,244,6 / B,238,0", rules=[file(rule)]).findings) == [
        ("too-few-claims", "C2")
    ]


def test_a_firm_tightens_a_rule(file):
    assert compared(SMALL, rules=[file('[tighten.basis-undeclared]\nseverity = "error"')]).status == "refused"
    waived = "model,AIC,converged,waive,reason / A,1,yes,, / B,2,no,not-converged,flat"
    assert compared(waived, rules=[file("[tighten.not-converged]\nwaivable = false")]).status == "refused"


def test_the_functions_load_the_firms_file_and_notice_a_change(file, monkeypatch):
    monkeypatch.setenv("XLAIC_RULES", str(file(RULE)))
    table = grid(SMALL)
    assert call("AICWEIGHT", ["A", table]) == VALUE_ERROR
    file(RULE.replace("minimum = 100", "minimum = 10"))
    assert call("AICWEIGHT", ["A", table]) == pytest.approx(0.04742587)


def test_a_missing_file_is_not_taken_for_no_rules(file, monkeypatch):
    monkeypatch.setenv("XLAIC_RULES", f"{file('')}.gone")
    assert call("AICWEIGHT", ["A", grid(SMALL)]) == VALUE_ERROR
    assert "firm.toml.gone cannot be read" in call("AICCHECK", [grid(SMALL)])


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("minimum", "minimun", 'line 8: The key "minimun" is unknown here. Did you mean "minimum"?'),
        ('"number"', '"numbr"', 'line 6: "numbr" is not allowed for kind. Did you mean "number"?'),
        ('["n"]', '["nn"]', 'line 7: No column is called "nn"'),
        ('["n"]', '"n"', "line 7: columns must be a list"),
        ("100\n", '"100"\n', "line 8: minimum must be a number"),
        ("minimum = 100\n", "", "could never fire"),
        ('"error"', '"fatal"', 'line 9: "fatal" is not allowed'),
        ("{value}", "{valeu}", "line 11: The message has no field {valeu}"),
        ("{value}", "{value.__class__}", "line 11: The message has no field"),
        ("{value}", "{value", "line 11: The message has a stray brace"),
        ('reason = "Our standard."\n', "", "line 4: This rule has no reason"),
        ("[[rule]]", "[[rules]]", 'line 4: The key "rules" is unknown'),
        ("= 100", "= ", "line 8"),
        ("[headers]", '[tighten.unit-differs]\nseverity = "note"\n[headers]', "line 2: A rule can be tightened, not"),
        ("[headers]", "[tighten.unit-differs]\nwaivable = true\n[headers]", "line 2: A rule can be tightened, not"),
        ("[headers]", "[tighten.unit-difers]\n[headers]", 'line 1: No rule is called "unit-difers"'),
        ("[headers]", "format = 2\n[headers]", "reads format 1"),
        ("peer_review = [", 'other = ["n", ', 'line 2: The header "n" already means n'),
        ("[headers]", '[values.n]\nx = ["20", "21"]\n[headers]', "line 1: The entries of n are taken as written"),
        ("[headers]", '[values.method]\nML = ["REML"]\n[headers]', 'line 2: Under method, "REML" already means REML'),
        ("waivable = true", 'when = {method = ["REMLL"]}', 'line 10: "REMLL" is not a value of method'),
        ("A,1,99", "A,1,101", "does not fire on its own failing example"),
    ],
)
def test_a_slip_is_refused_with_its_place(file, capsys, old, new, says):
    ran = command(capsys, "rules", "--rules", file(RULE.replace(old, new, 1)))
    assert ran.status == 2
    assert says in ran.err


PIECES = st.sampled_from(
    [
        *RULE.splitlines(),
        *('kind = "same"', 'kind = "header"', 'kind = "identity"', 'kind = "values"', "kind = []", 'pattern = "("'),
        *('outcome = "convention"', "factors = [0]", "when = {n = []}", "when = {n = 1}", 'rows = "excluded"'),
        *("[tighten]", "a = 1", "[values.unit]", "[values]", 'n = ["x"]', "n = []", 'allow = ["x"]', "rule = [1]"),
        *("minimum = nan", "minimum = 1979-05-27", 'columns = ["inputs", "AIC"]', "[tighten.n-not-whole]", "name = 1"),
    ]
)


@given(st.lists(st.tuples(st.integers(0, 15), PIECES, st.booleans()), max_size=4))
def test_a_mangled_file_loads_and_runs_or_is_refused(tmp_path_factory, edits):
    lines = RULE.splitlines()
    for place, piece, replace in edits:
        lines[place : place + replace] = [piece]
    path = tmp_path_factory.mktemp("rules") / "firm.toml"
    path.write_text("\n".join(lines))
    with contextlib.suppress(RulesError):
        assert compared(SMALL, rules=[path]).status in ("refused", "unverified")


VALUATION = """\
[headers]
valuation = ["valuation", "valued at"]

[[rule]]
name = "valuation-differs"
kind = "same"
columns = ["valuation"]
severity = "error"
message = "{models} {has} valuation = {value}; {others} {have} {other}."
remedy = "Refit at one date."
reason = "Claims develop."
"""


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("valuation / A,1,Q1 / B,2,Q1", []),
        ("valuation / A,1,Q1 / B,2,Q2", [("valuation-differs", "C3")]),
        ("valuation / A,1,Q1 / B,2,", [("basis-partly-declared", "C3")]),
        ("valuation / A,1,Q1 / B,2,TBC", [("basis-partly-declared", "C3")]),
        ("valuation / A,1,#REF! / B,2,#REF!", [("basis-error", "C2"), ("basis-error", "C3")]),
        ("valuation,valued at / A,1,Q1,Q1 / B,2,Q1,Q2", [("valuation-differs", "D3")]),
    ],
)
def test_a_column_that_a_firm_compares_is_of_the_basis(file, table, expected):
    assert loud(compared(f"model,AIC,{table}", rules=[file(VALUATION)]).findings) == expected


def test_a_firms_other_columns_may_be_left_blank(file):
    assert not loud(compared("model,AIC,reviewed by / A,1,pricing / B,2,", rules=[file(RULE)]).findings)


@pytest.mark.parametrize(("severity", "expected"), [("error", {"tenths"}), ("note", {"tenths", "score-mismatch"})])
def test_a_firms_convention_replaces_single_mismatches_only_if_it_refuses(file, severity, expected):
    rule = VALUATION.replace("valuation-differs", "tenths").replace('"error"', f'"{severity}"')
    rule = rule.replace('"same"\ncolumns = ["valuation"]', '"identity"\noutcome = "convention"\nfactors = [0.1]')
    rule = rule.replace("{models} {has} valuation = {value}; {others} {have} {other}.", "In tenths.")
    result = compared("model,loglik,k,n,AIC / A,-120.25,2,40,24.45 / B,-116.15,3,40,23.83", rules=[file(rule)])
    assert {finding.rule for finding in result.findings} - {"basis-undeclared"} == expected

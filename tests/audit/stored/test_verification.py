"""What `xlaic check` learns from formulas."""

import csv
import math
import sys

import pytest

from tests.support.formula_books import Spill, Stored, as_calculated, make_book
from tests.support.tables import shipped_rules
from xlaic.audit.stored.verification import verify
from xlaic.batch.calc import calculate
from xlaic.engine.rules import load_rules
from xlaic.formulas import Range
from xlaic.reading.addresses import Area
from xlaic.reading.cells import NOT_COMPUTED

RULES = shipped_rules("formulas")
TABLE = [["model", "AIC"], ["Gamma", 100], ["Weibull", 102]]
BEST = 1 / (1 + math.exp(-1))


def look(cells, calculated=False, found=None):
    data = make_book({"S": {"A1": TABLE, **cells}})
    return verify(as_calculated(data) if calculated else data, load_rules(), found)


def raised(cells, **options):
    return [(finding.rule, finding.cell) for finding in look(cells, **options).findings]


def rules_raised_by(example):
    def cell(text):
        formula, arrow, stored = text.partition(" -> ")
        return Stored(formula, float(stored)) if arrow else float(text) if text.isdigit() else text or None

    data = as_calculated(make_book({"S": {"A1": [list(map(cell, row)) for row in csv.reader(example.splitlines())]}}))
    return {finding.rule for finding in (*verify(data, load_rules()).findings, *calculate(data).findings)}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["name"])
def test_each_rule_passes_and_fails_its_own_examples(rule):
    assert rule["name"] not in rules_raised_by(rule["passing"])
    assert rule["name"] in rules_raised_by(rule["failing"])


@pytest.mark.parametrize("placeholder", [0, "", "#NAME?"])
def test_placeholders_are_computed_without_complaint(placeholder):
    result = look({"B2": Stored("=-2*-48+4", placeholder), "D1": Stored("=AICWEIGHT(A2,A1:B3)", placeholder)})
    assert result.values == {"S": {(1, 1): 100, (0, 3): pytest.approx(BEST)}}
    assert result.findings == []


def test_zeros_under_every_formula_are_placeholders_whoever_saved_them():
    assert raised({"B2": "=50*2", "D1": "=AICWEIGHT(A2,A1:B3)"}, calculated=True) == []


@pytest.mark.parametrize("calculated", [False, True])
def test_a_stale_input_is_reported_with_the_result_that_it_made_stale(calculated):
    result = look({"B2": Stored("=50*2", 102), "D1": Stored("=AICWEIGHT(A2,A1:B3)", 0.5)}, calculated)
    assert [(finding.sheet, finding.cell, finding.message.split(" Recalculate")[0]) for finding in result.findings] == [
        ("S", "D1", "The cell holds 0.5, but its formula gives 0.73105857863."),
        ("S", "B2", "The cell holds 102, but its formula gives 100."),
    ]
    assert result.values["S"][1, 1] == 100


def test_a_tiny_weight_can_be_stale_too():
    assert raised({"B3": 200, "D1": Stored("=AICWEIGHT(A3,A1:B3)", 1e-15)}) == [("stored-result-stale", "D1")]


def test_rounding_in_a_difference_of_totals_is_not_staleness():
    cells = {
        "D1": [
            [1e9 + 0.1],
            [0.2],
            [1e9 + 0.3],
            [Stored("=SUM(D1:D2)-D3", 1.2e-7)],
            [Stored('=IF(D4=0,"nil","off")', "off")],
        ]
    }
    assert look(cells, calculated=True)[:3] == ({}, [], [])


def test_large_numbers_nearby_excuse_no_stale_result():
    cells = {"D1": [[9e14, 100]], "B2": Stored("=VLOOKUP(D1,D1:E1,2,FALSE)", 99.5)}
    assert raised(cells, calculated=True) == [("stored-result-stale", "B2")]


def test_a_number_in_a_text_may_be_written_the_authors_way():
    assert raised({"D1": Stored('="AIC "&B2/8', "AIC 12,5")}, calculated=True) == []


def test_past_the_allowance_of_work_only_what_has_changed_is_computed(monkeypatch):
    monkeypatch.setattr("xlaic.formulas.calculation._MAX_VERIFYING_WORK", 0)
    cells = {"D1": [[Stored("=SUM(B2:B3)", 1)], [Stored("=D1+1", 2)], [Stored("=F1+1", 3)]]}
    result = look(cells, calculated=True)
    assert result.values == {"S": {(0, 3): 202, (1, 3): 203}}
    assert ("stored-value-kept", "D3") in [(finding.rule, finding.cell) for finding in result.findings]


def test_an_applications_values_are_trusted_where_they_cannot_be_computed():
    cells = {
        "B2": Stored("=EXOTIC([1]Fits!A1)", 100),
        "D1": Stored("=AICWEIGHT(A2,A1:B3)", BEST),
        "E1": Stored("=E1+1", 4),
    }
    result = look(cells, calculated=True)
    assert (result.values, result.findings) == ({}, [])
    assert raised(cells | {"D1": Stored("=AICWEIGHT(A2,A1:B3)", 0.5)}, calculated=True) == [
        ("stored-result-stale", "D1")
    ]


def test_a_librarys_values_are_not_and_only_those_that_a_call_needs_are_reported():
    result = look({"B2": Stored("=EXOTIC()", 100), "D1": "=AICWEIGHT(A2,A1:B3)", "F1": "=OTHER()"})
    assert result.values == {"S": dict.fromkeys([(1, 1), (0, 3), (0, 5)], NOT_COMPUTED)}
    assert [(finding.rule, finding.cell) for finding in result.findings] == [
        ("formula-not-computed", c) for c in ("B2", "D1")
    ]


def test_given_the_tables_only_what_bears_on_them_is_verified():
    cells = {"B2": Stored("=F1", 100), "F1": Stored("=3*33", 100), "G1": Stored("=1+1", 3)}
    assert [cell for _, cell in raised(cells, calculated=True, found={"S": [Area(0, 0, 2, 1)]})] == ["F1", "B2"]
    assert [cell for _, cell in raised(cells, calculated=True)] == ["F1", "G1", "B2"]


def test_each_table_that_calls_point_at_is_given_once():
    calls = [
        "=AICWEIGHT(A2,A1:B3)",
        "=EVRATIO(A2,A3,A:B)",
        '=AICCHECK(A1:B3,"aic")',
        '=AICWEIGHT(A2,A1:B3,"AIC","")',
        "=AICSCORE(1,2)",
    ]
    table = Range("S", Area(0, 0, 2, 1))
    assert look({"D1": [calls]}).tables == [(table, ""), (table, "aic")]


def test_a_tables_own_faults_are_left_to_its_verdict():
    assert raised({"B3": "none", "D1": "=AICWEIGHT(A2,A1:B3)"}) == []


def test_the_cells_of_a_new_spill_are_given():
    assert look({"D1": Spill("=B2:B3")}).values == {"S": {(0, 3): 100, (1, 3): 102}}


def test_a_short_range_names_the_models_and_the_range_to_use():
    (finding,) = look({"A4": [["Pareto", 97], ["Burr", "=B9+98"]], "D1": [["=AICWEIGHT(A2,$A$1:$B$3)"]] * 2}).findings
    assert finding.cell == "D1"
    assert finding.message.startswith('The range S!A1:B3 leaves out "Pareto" and 1 more. Use A1:B5.')


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"A4": [["Pareto", 97]], "D1": "=AICWEIGHT(B2,B2:B3)"}, 'S!B2:B3 leaves out "97". Use B2:B4.'),
        (
            {"A8": [["model", "A", "B", "C"], ["AIC", 1, 2, 3]], "D1": "=AICWEIGHT(B8,A8:C9)"},
            'S!A8:C9 leaves out "C". Use A8:D9.',
        ),
    ],
)
def test_bare_scores_and_models_across_can_stop_short_too(cells, message):
    (finding,) = look(cells).findings
    assert message in finding.message


def lines_run_for(sets):
    """Lines of Python, which are the same on every machine, to verify tables that have their weights beside them."""
    cells = {}
    for top in range(1, 4 * sets, 4):
        cells[f"A{top}"] = TABLE
        cells[f"C{top + 1}"] = [[f"=AICWEIGHT(A{top + row},$A${top}:$B${top + 2})"] for row in (1, 2)]
    data, rules, lines = make_book({"S": cells}), load_rules(), 0

    def count(frame, *_):
        nonlocal lines
        lines += 1
        return count if frame.f_code.co_filename.endswith("short_ranges.py") else None

    before = sys.gettrace()
    sys.settrace(count)
    try:
        assert verify(data, rules).findings == []
    finally:
        sys.settrace(before)
    return lines


def test_the_search_for_short_ranges_grows_with_the_number_of_tables():
    assert lines_run_for(400) < 2.2 * lines_run_for(200)


def test_a_range_that_slid_when_copied_down_is_reported():
    findings = look(
        {"A4": [["Pareto", 97]], "D2": [[f"=AICWEIGHT(A{row},A{row}:B{row + 2})"] for row in (2, 3)]}
    ).findings
    assert [(f.cell, 'S!A3:B5 leaves out "Gamma". Use A2:B5.' in f.message) for f in findings] == [("D3", True)]


@pytest.mark.parametrize(
    "below",
    [
        {"A4": [["Minimum AIC", 100]]},
        {"A4": [["Gap", "=B3-B2"]]},
        {"A4": [["Fitted in 2026"]]},
        {"A4": [["model", "AIC"], ["Pareto", 97]]},
        {"A5": [["Claims", 48]]},
        {"A4": [["Pareto", 97], ["Burr", 98]], "E1": "=AICWEIGHT(A4,A4:B5)"},
        {"C1": [["set"], ["fire"], ["fire"]], "A4": [["Pareto", 97, "motor"]], "D1": "=AICWEIGHT(A2,A1:C3)"},
        {"C1": [["use"], ["yes"], ["yes"]], "A4": [["Pareto", 97, "no"]], "D1": "=AICWEIGHT(A2,A1:C3)"},
    ],
)
def test_other_things_below_a_table_are_not_left_out_models(below):
    assert raised({"D1": "=AICWEIGHT(A2,A1:B3)", **below}) == []


@pytest.mark.parametrize(
    ("formula", "hidden"),
    [
        ("=IFERROR({},0)", True),
        ('=IF(ISERROR({0}),"",{0})', True),
        ("=IF(ISNUMBER({}),1,0)", True),
        ("{{=IFERROR(AICWEIGHT(A2:A3,A1:B3),0)}}", True),
        ("=IFNA({},0)", False),
        ("=IFERROR({},NA())", False),
        ("=IFERROR({},AICCHECK(A1:B3))", False),
        ('=IF(AICCHECK(A1:B3,,,"status")="refused","",{})', False),
        ('=IFERROR(AICWEIGHT(A9,A1:B3),"")', False),
    ],
)
def test_guards_that_hide_a_refusal(formula, hidden):
    cell = {"D1": formula.format("AICWEIGHT(A2,A1:B3)")}
    assert raised(cell | {"B3": "none"}) == [("refusal-hidden", "D1")] * hidden
    assert raised(cell) == []


def test_cells_that_feed_a_table_or_show_its_results_are_traced_to_it():
    cells = {"B2": "=E1", "E1": "=INDEX(F1:F9,1)", "F1": 100, "G1": "=AICWEIGHT(A2,A1:B3)", "H1": "=G1", "I1": "=H1*2"}
    lineage = look(cells | {"J1": "=AICSCORE(K1,2)", "K1": -48, "L1": "=B3"}).lineage
    for trace, expected in ((lineage.feeds, "EF"), (lineage.shows, "GHI")):
        cells = {letter: Range("S", Area(0, n, 1, n)) for n, letter in enumerate("EFGHIJKL", 4)}
        traced = {letter: roles for letter in cells if (roles := trace(cells[letter]))}
        assert traced == {letter: {"model", "AIC"} for letter in expected}


@pytest.mark.parametrize("call", ["AICSCORE(B9,2)", "AICRESCALE(B9,48,1000,1)"])
def test_a_guard_in_a_spare_row_hides_nothing(call):
    cells = {"D9": f'=IFERROR({call},"")'}
    assert raised(cells) == []
    assert ("refusal-hidden", "D9") in raised(cells | {"B9": "none"})


@pytest.mark.parametrize("scale", [1e3, 1e7, 1e9])
def test_libreoffice_saving_fifteen_digits_makes_nothing_stale(scale, office, tmp_path):
    call = "ORG.XLAIC.FUNCTIONS."
    results = ["=B3-B2", "=EXP((B3-B2)/2)", f"={call}AICWEIGHT(A3,A1:B4)", f"={call}EVRATIO(A2,A4,A1:B4)"]
    results += ["=EXP((B4-B2)/2)", f"=INDEX({call}AICTABLE(A1:B4),3,4)", "=ABS(B3/B2-1)"]
    scores = [[name, f"={scale}*PI()+SQRT({gap})"] for name, gap in (("a", 0.002), ("b", 0.003), ("c", 700))]
    (tmp_path / "in.xlsx").write_bytes(make_book({"S": {"A1": [TABLE[0], *scores], "D1": [results]}}))
    office.convert(tmp_path / "in.xlsx", tmp_path / "out.xlsx", recalculate=True)
    result = verify((tmp_path / "out.xlsx").read_bytes(), load_rules())
    assert (len(result.tables), result.findings) == (1, [])


def test_large_scores_excuse_no_stale_weight():
    cells = {"B2": [[1e7], [1e7 + 2]], "D1": Stored("=AICWEIGHT(A2,A1:B3)", BEST + 1e-5)}
    assert raised(cells, calculated=True) == [("stored-result-stale", "D1")]

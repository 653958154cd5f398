"""Computing a workbook: references, arrays, and what is reported."""

import io
import math
import random
import re

import openpyxl
import pytest

from tests.support.formula_books import (
    Spill,
    Stored,
    edit_part,
    make_book,
    pack,
    parts_of,
    stored_values,
)
from xlaic.batch.calc import calculate
from xlaic.files.limits import MAX_FORMULA_DEPTH
from xlaic.reading.cells import NA_ERROR, VALUE_ERROR, Logical

TABLE = [["model", "AIC"], ["Gamma", 100], ["Weibull", 102]]
BEST = pytest.approx(1 / (1 + math.exp(-1)), rel=1e-12)
OTHER = pytest.approx(1 / (1 + math.exp(1)), rel=1e-12)
SHEET = "xl/worksheets/sheet1.xml"


def run(cells, **options):
    return run_file(make_book({"S": {"A1": TABLE, **cells}}, **options))


def run_file(data):
    result = calculate(data)
    return stored_values(result.data)["S"], result.findings


def said(findings):
    return [(finding.cell, finding.severity, finding.message) for finding in findings]


@pytest.mark.parametrize(
    "saved",
    [
        "AICWEIGHT",
        "aicweight",
        "[1]!AICWEIGHT",
        r"'C:\Users\O''Neil (home)\xlaic.xlam'!AICWEIGHT",
        "xlaic.xlam!AicWeight",
        "_xll.AICWEIGHT",
        "_xludf.AICWEIGHT",
        "[2]!_xludf.aicweight",
        "_xldudf_XLAIC_AICWEIGHT",
        "ORG.XLAIC.FUNCTIONS.AICWEIGHT",
        "org.xlaic.functions.aicweight",
    ],
)
def test_every_saved_form_of_a_call_is_computed(saved):
    book = edit_part(make_book({"S": {"A1": TABLE, "D1": "=1*CALL(A2,A1:B3)"}}), SHEET, b"CALL", saved.encode())
    values, findings = run_file(book)
    assert (values["D1"], findings) == (BEST, [])


def test_a_workbook_from_openpyxl_gets_its_inputs_calls_and_dependents():
    book = openpyxl.Workbook()
    book.active.title = "S"
    for row in [["=D2+D3", '=AICCHECK(B4:C6)<>""'], [None] * 3 + ["=AICWEIGHT(B5,B4:C6)"], [None] * 3 + ["=1-D2"]]:
        book.active.append(row)
    for row in [["model", "AIC"], ["Gamma", "=-2*'Other sheet'!A1+4"], ["Weibull", "=C5+2"]]:
        book.active.append([None, *row])
    book.create_sheet("Other sheet")["A1"] = "=-48"
    book.save(saved := io.BytesIO())
    values, findings = run_file(saved.getvalue())
    assert [values[cell] for cell in ("A1", "B1", "C6", "D2", "D3")] == [1, Logical.TRUE, 102, BEST, OTHER]
    assert findings == []


def test_names_may_be_local_relative_constant_or_formulas():
    names = {
        "Fits": "=S!$A$1:$B$3",
        "Rate": "=5",
        "S!Rate": "=7",
        "ToTheLeft": "=S!XFD1",
        "Growing": "=OFFSET(S!$A$1,0,0,COUNTA(S!$A:$A),2)",
        "Best": '=AICWEIGHT("Gamma",Fits)',
    }
    values, _ = run({"C2": "=ToTheLeft+rate", "C3": "=AICWEIGHT(A3,Growing)", "C4": "=Best"}, names=names)
    assert [values[cell] for cell in ("C2", "C3", "C4")] == [107, OTHER, BEST]


def test_structured_references():
    columns = [
        {"header": "model"},
        {"header": "AIC", "total_function": "sum"},
        {"header": "share [#]", "formula": "=AICWEIGHT(Fits[@[model]],Fits[[#Headers],[#Data],[model]:[AIC]])"},
    ]
    formulas = [
        "=ROWS(Fits)",
        "=ROWS(Fits[#All])",
        "=Fits[[#Totals],[AIC]]",
        "=SUM(fits[SHARE '['#']])",
        "=COUNTA(Fits[#Headers])",
    ]
    cells = {"A2": TABLE[1:], "F1": [[*formulas, "=Fits[[#This Row],[AIC]]", "=COUNT(Fits[])"]]}
    values, findings = run_file(
        make_book({"S": cells}, tables=[("S", "A1:C4", {"name": "Fits", "columns": columns, "total_row": True})])
    )
    assert [values[cell] for cell in ("C2", "C3")] == [BEST, OTHER]
    assert [values[f"{column}1"] for column in "FGHIJKL"] == [2, 4, 202, pytest.approx(1), 3, VALUE_ERROR, 4]
    assert findings == []


def test_shared_formulas_move_with_their_cell():
    book = make_book({"S": {"A1": TABLE, "C2": [["=FIRST"], ["=SECOND"]]}})
    book = edit_part(book, SHEET, b"<f>FIRST</f>", b'<f t="shared" ref="C2:C3" si="0">AICWEIGHT(A2,$A$1:B$3)</f>')
    values, _ = run_file(edit_part(book, SHEET, b"<f>SECOND</f>", b'<f t="shared" si="0"/>'))
    assert (values["C2"], values["C3"]) == (BEST, OTHER)


@pytest.mark.parametrize("seed", range(5))
def test_formulas_that_only_look_copied_down_keep_their_own_meaning(seed):
    generator = random.Random(seed)
    forms = [
        (lambda n: f'=A{n}+SUM({{1,2}})+LEN("A{n}")', lambda n: n + 3 + len(f"A{n}")),
        (lambda n: f'=A{n}+SUM({{1,2}})+LEN("A1")', lambda n: n + 5),
        (lambda n: f"=SUM(A$1:A{n})", lambda n: n * (n + 1) / 2),
        (lambda n: f"=SUM(A{n}:A{n + 1})", lambda n: 2 * n + 1),
        (lambda n: "=SUM(A5:A6)", lambda n: 11),
        (lambda n: f"=ROWS($1:{n})+LOG10(A$10)", lambda n: n + 1),
        (lambda n: f"=$A${n}", lambda n: n),
    ]
    rows = list(enumerate((form for _ in range(40) for form in [generator.choice(forms)] * generator.randint(1, 5)), 1))
    book = make_book({"S": {"A1": [[n] for n in range(1, 202)], "B1": [[text(n)] for n, (text, _) in rows]}})
    values, _ = run_file(book)
    assert [values[f"B{n}"] for n, _ in rows] == [value(n) for n, (_, value) in rows]


def test_a_range_in_a_plain_formula_means_the_cell_in_the_same_row():
    values, _ = run({"D2": [["=MAX(B2:B3-101,0)"], ["=MAX(B2:B3-101,0)+0"], ["=B2:B3"]]})
    assert [values[cell] for cell in ("D2", "D3", "D4")] == [0, 1, VALUE_ERROR]


def test_names_that_look_like_cells_beyond_the_sheet_are_not_copies():
    names = {"YRS1": "=1", "YRS2": "=2", "A2000001": "=3", "A2000002": "=4"}
    book = make_book({"S": {"D1": [[f"={name}"] for name in names]}}, {f"x_{name}": n for name, n in names.items()})
    values, _ = run_file(edit_part(book, "xl/workbook.xml", b'"x_', b'"'))
    assert list(values.values()) == [1, 2, 3, 4]


@pytest.mark.parametrize("numbered", [True, False])
def test_a_subtotal_passes_over_hidden_rows(numbered):
    def hide(book):
        book.worksheets()[0].set_row(1, options={"hidden": True})

    book = make_book({"S": {"A1": TABLE, "D1": "=SUBTOTAL(109,B2:B3)"}}, prepare=hide)
    if not numbered:
        book = pack(parts_of(book) | {SHEET: re.sub(rb'<row r="\d"', b"<row", parts_of(book)[SHEET])})
    assert run_file(book)[0]["D1"] == 102


def test_an_array_formula_fills_its_range():
    values, _ = run({"D1:E3": "{=AICWEIGHT(A2:A3,A1:B3)}"})
    assert [values[cell] for cell in ("D1", "E1", "D2", "E2", "D3")] == [BEST, BEST, OTHER, OTHER, NA_ERROR]


def test_a_spill_grows_and_feeds_cells_that_come_before_it():
    cells = {"C1": [["=SUM(I:I)"], ["=ROWS(_xlfn.ANCHORARRAY(D5))"]], "D5": Spill("=AICTABLE(A1:B3)"), "M6": "beside"}
    result = calculate(make_book({"S": {"A1": TABLE, **cells}}))
    values = stored_values(result.data)["S"]
    assert [values[cell] for cell in ("C1", "C2", "E6", "I7", "K6", "M6")] == [
        pytest.approx(1),
        3,
        "Gamma",
        OTHER,
        Logical.TRUE,
        "beside",
    ]
    assert b'ref="D5:K7"' in parts_of(result.data)[SHEET]
    assert b'<dimension ref="A1:M7"' in parts_of(result.data)[SHEET]
    assert calculate(result.data).data == result.data


def test_a_spill_shrinks():
    values, _ = run({"D1:D9": Spill("=B2:B3"), "E1": "=COUNT(D1:D9)"})
    assert {cell: value for cell, value in values.items() if cell[0] in "DE"} == {"D1": 100, "D2": 102, "E1": 2}


def test_a_spill_never_overwrites_a_cell():
    values, findings = run({"D1": Spill("=B2:B3"), "D2": "mine"})
    assert ("D1" in values, values["D2"]) == (False, "mine")
    assert said(findings) == [
        ("D1", "error", "No result for D1: its result would spill over D1:D2, which is not empty.")
    ]


@pytest.mark.parametrize("merged", ["D2:E2", "D1:E1"])
def test_a_spill_never_runs_into_merged_cells(merged):
    def merge(book):
        book.worksheets()[0].merge_range(merged, "")
        book.worksheets()[0].write_dynamic_array_formula("D1", "=B2:B3")
        book.worksheets()[0].merge_range("G1:H1", "")
        book.worksheets()[0].write_dynamic_array_formula("G1", "=SUM(B2:B3)")

    values, (finding,) = run({}, prepare=merge)
    assert ({"D1", "D2"} & set(values), values["G1"]) == (set(), 202)
    assert finding.message == "No result for D1: its result would spill over D1:D2, which holds merged cells."


def test_a_spill_saved_over_merged_cells_is_not_filled():
    book = make_book({"S": {"A1": TABLE, "D1:D2": Spill("=B2:B3")}})
    merged = b'</sheetData><mergeCells><mergeCell ref="D2:E2"/></mergeCells>'
    values, (finding,) = run_file(edit_part(book, SHEET, b"</sheetData>", merged))
    assert ({"D1", "D2"} & set(values), "merged cells" in finding.message) == (set(), True)


def test_a_spill_never_runs_into_a_table():
    values, (finding,) = run({"D1": Spill("=B2:B3")}, tables=[("S", "D2:E5", {"header_row": False})])
    assert ("D2" in values, "reaches into a table" in finding.message) == (False, True)


@pytest.mark.parametrize(
    ("formula", "why"),
    [
        ("=E1+1", "circular reference (S!"),
        ("=B2", "circular reference (S!B2 > S!B2)"),
        ("=[1]Fits!A1", "external link to another workbook ([1]Fits!A1)"),
        (r"='C:\fits\[old.xlsx]Fits'!A1", "external link to another workbook"),
        ("=FITGAMMA(1)", "the function FITGAMMA, which xlaic does not compute"),
        ("=Missing", "the name Missing, which"),
        ("=Gone!A1", "a sheet that the workbook does not have"),
        ("=1+*2", "cannot be read"),
        ("=" + "(" * (MAX_FORMULA_DEPTH + 1) + "1" + ")" * (MAX_FORMULA_DEPTH + 1), "nested too deeply"),
        ("=Loop", "nested too deeply"),
    ],
)
def test_a_cell_that_is_not_computed_is_named_and_keeps_no_old_value(formula, why):
    cells = {
        "B2": Stored(formula, 100),
        "D1": Stored("=IFERROR(AICWEIGHT(A2,A1:B3),0)", 0.7),
        "E1": "=B2",
        "F1": "=B3*2",
    }
    values, findings = run(cells, names={"Loop": "=Loop+1"})
    assert (values["F1"], {"B2", "D1", "E1"} & set(values)) == (204, set())
    assert all(why in finding.message and finding.severity == "error" for finding in findings)
    assert all(cell in " ".join(finding.message for finding in findings) for cell in ("B2", "D1", "E1"))


def test_the_deepest_nesting_that_excel_allows_is_computed():
    assert run({"D1": "=" + "IF(B2>1000,0," * 64 + "7" + ")" * 64})[0]["D1"] == 7


def test_a_long_chain_needs_no_deep_stack():
    values, _ = run({"D1": [[f"=D{row + 1}+1"] for row in range(1, 5001)]})
    assert values["D1"] == 5000


def test_names_that_double_at_each_step_finish():
    names = {f"step_{n}": f"=step_{n + 1}+step_{n + 1}" for n in range(40)} | {"step_40": "=1"}
    assert run({"D1": "=step_0"}, names=names)[0]["D1"] == 2**40


def test_cells_with_one_reason_share_a_finding():
    _, findings = run({"D1": [["=FOO()", "=FOO()"]] * 50, "G7": "=FOO()"})
    assert [finding.message.split(": ")[0] for finding in findings] == ["No result for D1:E50, G7"]


def test_a_table_may_be_put_together_in_the_formula():
    assert run({"D1": Spill("=AICWEIGHT(A2,HSTACK(A2:A3,B2:B3+5))")})[0]["D1"] == BEST


def test_a_refusal_is_an_error_value_and_its_reason_points_into_the_table():
    table = [["model", "AIC", "n"], ["Gamma", 100, 48], ["Weibull", 102, 48], ["Pareto", 99, 60]]
    values, (finding,) = run({"E5": table, "I6": [[f"=AICWEIGHT(E{row},$E$5:$G$8)"] for row in (6, 7, 8)]})
    assert values["I6"] == values["I8"] == VALUE_ERROR
    assert finding.message.startswith("AICWEIGHT is refused in I6:I8. sample-size-differs at S!G8: ")


def test_an_unknown_label_among_several_is_explained():
    values, (finding,) = run({"D1": [["Gamma"], ["Gama"]], "E1:E2": "{=AICWEIGHT(D1:D2,A1:B3)}"})
    assert (values["E1"], values["E2"]) == (BEST, VALUE_ERROR)
    assert "Gama" in finding.message


def test_a_stray_cell_in_the_last_corner_costs_nothing():
    values, findings = run({"XFD1048576": "x", "D1": "=AICWEIGHT(A2,A:B)", "D2": "=SUM(B:B)"})
    assert (values["D1"], values["D2"], findings) == (BEST, 202, [])


def test_a_file_whose_results_are_in_date_is_left_as_it_is():
    book = make_book({"S": {"A1": Stored("=0.1+0.2", 0.3), "B1": Stored('="a"&"b"', "ab")}})
    assert calculate(book).data == book


def test_precision_as_displayed_is_not_guessed_at():
    book = edit_part(make_book({"S": {"A1": "=1/3"}}), "xl/workbook.xml", b"<calcPr ", b'<calcPr fullPrecision="0" ')
    values, (finding,) = run_file(book)
    assert values == {}
    assert "precision as displayed" in finding.message

"""The add-in, running in real LibreOffice."""

import itertools
import math
import zipfile

import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils import get_column_letter

from tests.support.formula_cases import WORKBOOK, load_cases
from tests.support.libreoffice import Office, require_libreoffice
from xlaic.functions import FUNCTIONS, call
from xlaic.functions.definition import as_block
from xlaic.hosts.libreoffice.interface import Passing, passing
from xlaic.reading.cells import VALUE_ERROR, CellError, Logical

SHEET = "Sheet1"
QUALIFIED = "ORG.XLAIC.FUNCTIONS."
TWO_MODELS = [["model", "AIC"], ["A", 100], ["B", 102]]
WEIGHT_OF_A = 1 / (1 + math.exp(-1))


def fill(book, rows):
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            address = f"{get_column_letter(column)}{number}"
            (book.enter if str(value).startswith("=") else book.write)(SHEET, address, value)


def result(book, formula, array=False):
    book.write(SHEET, "Z99", None)
    book.enter(SHEET, "Z99", formula, array)
    return book.sheet()["Z99"]


@pytest.fixture
def book(office):
    with office.open() as opened:
        fill(opened, TWO_MODELS)
        yield opened


@pytest.fixture(scope="module")
def case_results(office):
    """Each case typed into a free part of its own workbook."""
    places, top = {}, 1
    with office.open(WORKBOOK) as book:
        for case in load_cases():
            rows, columns = case.shape
            block = [[f"{get_column_letter(10 + c)}{top + r}" for c in range(columns)] for r in range(rows)]
            book.enter(
                "About",
                f"{block[0][0]}:{block[-1][-1]}" if case.shape != (1, 1) else block[0][0],
                case.formula,
                array=case.shape != (1, 1),
            )
            places[case.place], top = block, top + rows
        book.recalculate()
        cells = book.sheet("About")
    return {place: tuple(tuple(cells.get(a) for a in row) for row in block) for place, block in places.items()}


@pytest.mark.parametrize(
    "case", [pytest.param(c, id=c.place, marks=[pytest.mark.xfail(strict=True)] * c.xfail) for c in load_cases()]
)
def test_formula_case(case, case_results):
    # Calc's booleans are 0 and 1, and a formula's cell has no boolean format until someone gives it one.
    expected = case.expected
    if type(expected) is tuple:
        expected = tuple(tuple(float(c.value) if isinstance(c, Logical) else c for c in row) for row in expected)
    case._replace(expected=expected).check(case_results[case.place])


@pytest.mark.parametrize("case", [c for c in load_cases() if isinstance(c.expected, str)], ids=lambda c: c.place)
def test_text_is_the_catalogues_to_the_letter(case, case_results):
    assert case_results[case.place] == ((call(case.function, case.arguments),),)


def test_every_function_has_cases():
    assert {case.function for case in load_cases()} == set(FUNCTIONS)


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_function_wizard_has_the_help(office, function):
    # Calc calls optional whatever can take an array of any type.
    parameters = [[p.name, p.help, passing(p) is Passing.ANY] for p in function.parameters]
    assert office.ask("describe", function.name) == [function.help, parameters]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('=ERROR.TYPE(AICWEIGHT("Z",A1:B3))', 3),
        ('=ERROR.TYPE(EVRATIO("Z","A",A1:B3))', 3),
        ('=IFERROR(AICWEIGHT("Z",A1:B3),7)', 7),
        ('=IF(AICWEIGHT("A",A1:B3)>0.5,1,2)', 1),
        ("=SUM(AICWEIGHT(A2:A3,A1:B3))", 1),
        ("=SUMPRODUCT(AICWEIGHT(A2:A3,A1:B3),B2:B3)", 102 - 2 * WEIGHT_OF_A),
        ('=MATCH("B",INDEX(AICTABLE(A1:B3),0,2),0)', 3),
        ('=IF(INDEX(AICTABLE(A1:B3),2,2)="A",1,2)', 1),
        ('=AICWEIGHT("A",A1:INDEX(B1:B9,3))', WEIGHT_OF_A),
        ('=AICWEIGHT("A",IF(TRUE,A1:B3))', WEIGHT_OF_A),
        ('=AICWEIGHT("A",1:3)', WEIGHT_OF_A),
        ('=ISERR(AICWEIGHT("Z",A1:B3))+ISNUMBER(AICWEIGHT("A",A1:B3))', 2),
        ('=LEN(TEXT(AICWEIGHT("A",A1:B3),"0.0%")&ROUND(AICWEIGHT("A",A1:B3),2))', len("73.1%0.73")),
    ],
)
def test_inside_other_formulas(book, formula, expected):
    assert result(book, formula) == pytest.approx(expected, rel=1e-12)


def test_a_refusal_is_not_swallowed(book):
    assert result(book, '=SUM(AICWEIGHT("Z",A1:B3),1)') == VALUE_ERROR
    assert result(book, '=IFNA(AICWEIGHT("Z",A1:B3),0)') == VALUE_ERROR


OPTIONAL = [(f, place) for f in FUNCTIONS.values() for place, p in enumerate(f.parameters) if p.optional]
ONE_SET = [["model", "AIC", "set", "cost", "se", "terms"], ["A", 100, 1, 5, 1, "age"], ["B", 102, 1, 7, 1, "area"]]
REQUIRED = {
    **{"model": "A", "numerator": "A", "denominator": "B", "column": "cost", "se_column": "se", "term": "age"},
    **{"loglik": -50.0, "k": 2.0, "value": 28.0, "n_exact": 5.0, "from_unit": "ln", "to_unit": 1.0},
    **{"attachment": 1.0, "limit": 1.0, "x": 1.0, "p": 0.5},
}


@pytest.mark.parametrize(("function", "place"), OPTIONAL, ids=[f"{f.name}-{f.parameters[p].name}" for f, p in OPTIONAL])
def test_an_optional_zero_or_empty_cell_gives_the_catalogues_result(book, function, place):
    fill(book, ONE_SET)
    table = tuple(tuple(float(x) if isinstance(x, int) else x for x in row) for row in ONE_SET)
    before = function.parameters[:place]
    given = [None if p.optional else REQUIRED.get(p.name, table) for p in before]
    typed = ",".join("A1:F3" if x is table else f'"{x or ""}"' for x in given)
    zero, empty = (as_block(call(function.name, [*given, x]))[0][0] for x in (0.0, None))
    book.write(SHEET, "I1", 0)
    book.enter(SHEET, "J1", "=1-1")
    for argument, expected in {"0": zero, "I1": zero, "J1": zero, "H1": empty, "Sheet1!$H$1": empty}.items():
        assert result(book, f"={function.name}({typed},{argument})") == expected


def test_set_zero_never_gives_the_weight_of_set_one(book):
    fill(book, ONE_SET)
    assert result(book, '=AICWEIGHT("A",A1:C3,,1)') == pytest.approx(WEIGHT_OF_A)
    assert result(book, '=AICWEIGHT("A",A1:C3,,0)') == VALUE_ERROR
    fill(book, [*ONE_SET, ["A", 50, 0], ["B", 50, 0]])
    assert result(book, '=AICWEIGHT("A",A1:C5,,0)') == 0.5


def test_a_zero_that_may_be_an_empty_cell_is_refused(book):
    fill(book, ONE_SET)
    assert result(book, '=AICWEIGHT("A",A1:C3,,INDEX(H1:H2,1))') == VALUE_ERROR
    assert 'B2&""' in result(book, "=AICCHECK(A1:C3,,INDEX(H1:H2,1))")
    assert result(book, '=AICWEIGHT("A",A1:C3,,INDEX(H1:H2,1)&"")') == pytest.approx(WEIGHT_OF_A)
    book.enter(SHEET, "H9", '=AICWEIGHT("A",A1:C3,,H1)')
    assert result(book, '=AICWEIGHT("A",A1:C3,,0)') == VALUE_ERROR


def test_computed_arrays(book):
    assert result(book, '=AICFINGERPRINT(IF(B1:B3=102,"",IFERROR(-B1:B3/50,"")))', True) == "n=1 sum=-2 sumsq=4"
    assert result(book, "=SUM(AICWEIGHT(LOWER(A2:A3),A1:B3))", True) == pytest.approx(1)
    assert result(book, "=AICFINGERPRINT(1/(B2:B3-100))", True) == CellError("#DIV/0!")


def test_numbers_in_a_computed_array_of_labels(book):
    fill(book, [["model"], [123456789012.345], [0.0000123456789]])
    assert result(book, "=SUM(AICWEIGHT(A2:A3*1,A1:B3))", True) == pytest.approx(1)


@pytest.mark.parametrize(
    ("formula", "error"),
    [
        ('=AICWEIGHT("A",{"A",100;"B",102})', "Err:504"),
        ("=AICWEIGHT(D1:D2,A1:B3)", "Err:504"),
        ("=AICFINGERPRINT(D1:D2)", "Err:504"),
        ("=AICCHECK(A1:B3,D1)", "#DIV/0!"),
        ("=AICSCORE(D1,2)", "#DIV/0!"),
    ],
)
def test_what_calc_does_not_pass_on_is_an_error(book, formula, error):
    book.enter(SHEET, "D1", "=1/0")
    assert result(book, formula) == CellError(error)


def test_hidden_rows_and_a_table_away_from_the_corner(office, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate([["model", "AIC", "use", "reason"], ["C", 1, False, "odd"], *TWO_MODELS[1:]], 5):
            sheet.write_row(row, 3, cells)
        sheet.set_row(8, options={"hidden": True})
        sheet.write_column("A1", [f'={QUALIFIED}AICWEIGHT("A",{table})' for table in ("D6:G9", "D6:G5000", "D:H")])
    cells = office.recalculate(tmp_path / "book.xlsx")[SHEET]
    assert [cells["A1"], cells["A2"], cells["A3"]] == pytest.approx([WEIGHT_OF_A] * 3)


@pytest.mark.parametrize("table", ["A1:C4", "A:C"])
def test_an_edit_is_never_answered_from_a_stale_cache(book, table):
    book.enter(SHEET, "E1", f'=AICWEIGHT("A",{table})')
    edits = [
        ("B3", 102, WEIGHT_OF_A),
        ("B3", 100, 0.5),
        ("B3", None, None),
        ("B2", 1, None),
        ("B3", 1, 0.5),
        ("B3", True, None),  # the same number, in a boolean format
        ("B3", "=NA()", None),
        ("A3", None, None),
        ("B3", None, 1.0),
        ("A4", "C", None),
        ("B4", 3, WEIGHT_OF_A),
    ]
    for address, value, weight in edits:
        (book.enter if value == "=NA()" else book.write)(SHEET, address, value)
        assert book.sheet()["E1"] == (VALUE_ERROR if weight is None else pytest.approx(weight)), (address, value)


@pytest.mark.parametrize(
    ("formula", "shown"),
    [("=1/0", "#DIV/0!"), ("=NA()", "#N/A"), ("=SQRT(-1)", "Err:502"), ("=nothing", "#NAME?"), ("=1>2", "FALSE")],
)
def test_a_computed_bad_score_is_named(book, formula, shown):
    book.enter(SHEET, "B3", formula)
    text = result(book, "=AICCHECK(A1:B3)")
    assert text.startswith("REFUSED") and shown in text


def test_booleans_as_excel_saves_them(office, tmp_path):
    """In a column formatted for numbers."""
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet, decimals = workbook.add_worksheet(), workbook.add_format({"num_format": "0.00"})
        for row, score in zip((0, 3, 6), (True, False, 1), strict=True):
            sheet.write_row(row, 0, ["A", 3], decimals)
            sheet.write_row(row + 1, 0, ["B", score], decimals)
            sheet.write(row, 3, f'={QUALIFIED}AICWEIGHT("B",A{row + 1}:B{row + 2})')
    cells = office.recalculate(tmp_path / "book.xlsx")[SHEET]
    assert [cells["D1"], cells["D4"], cells["D7"]] == [VALUE_ERROR, VALUE_ERROR, pytest.approx(WEIGHT_OF_A)]


def test_a_table_of_long_chains_and_other_calls(office, tmp_path):
    """Calc computes these cells while the add-in is reading them, and abandons a recursion that goes too deep."""
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet["A1"] = f'={QUALIFIED}AICWEIGHT("A",B1:C2)'
    sheet["B1"], sheet["C1"] = "A", f"={QUALIFIED}AICSCORE(-E1,2)"
    sheet["B2"], sheet["C2"] = "B", 4006
    for row in range(1, 2001):
        sheet[f"E{row}"] = f"=E{row + 1}+1" if row % 2 else f"=1+E{row + 1}"
    workbook.save(tmp_path / "book.xlsx")
    assert office.recalculate(tmp_path / "book.xlsx")["Sheet"]["A1"] == pytest.approx(WEIGHT_OF_A)


@pytest.mark.parametrize(("models", "table"), [(1, "A:C"), (3, "A1:C4"), (500, "A1:C501"), (500, "A{row}:C501")])
def test_calls_inside_their_own_table_are_circular(office, tmp_path, models, table):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["model", "AIC", "weight"])
        for row in range(2, models + 2):
            sheet.write_row(row - 1, 0, [f"m{row}", row, f"={QUALIFIED}AICWEIGHT(A{row},{table.format(row=row)})"])
    cells = office.recalculate(tmp_path / "book.xlsx")[SHEET]
    assert {cells[f"C{row}"] for row in range(2, models + 2)} == {CellError("Err:522")}


def test_numbers_keep_their_digits_whatever_their_format(office, tmp_path):
    values = [-123456.789012345, -1.23456789012345e-5, -1.23456789012345e21, -(2.0**53 - 1), 1e-300]
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, (value, code) in enumerate(itertools.product(values, ["0", "0%", "$#,##0", "yyyy-mm-dd"])):
            sheet.write_row(row, 0, [value], workbook.add_format({"num_format": code}))
            sheet.write(row, 1, f"={QUALIFIED}AICSCORE(A{row + 1},0)")
    cells = office.recalculate(tmp_path / "book.xlsx")[SHEET]
    for row in range(1, 21):
        assert math.isclose(cells[f"B{row}"], -2 * cells[f"A{row}"], rel_tol=1e-14)


@pytest.mark.parametrize("name", ["saved.xlsx", "saved.ods"])
def test_a_saved_workbook_recalculates(office, book, tmp_path, name):
    book.enter(SHEET, "D1", '=AICWEIGHT("A",A1:B3)')
    book.save_as(tmp_path / name)
    with office.open(tmp_path / name) as again:
        again.write(SHEET, "B3", 100)
        assert again.sheet()["D1"] == 0.5
    if name.endswith(".ods"):
        assert f"{QUALIFIED}AICWEIGHT(".encode() in zipfile.ZipFile(tmp_path / name).read("content.xml")


def test_plain_names_and_wrong_stored_values(office, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(TWO_MODELS):
            sheet.write_row(number, 0, row)
        sheet.write_formula("D1", '=AICWEIGHT("A",A1:B3)', None, 0.123)
        sheet.write_array_formula("E1:E2", "{=AICWEIGHT(A2:A3,A1:B3)}", None, 0.123)
    cells = office.recalculate(tmp_path / "book.xlsx", retype=True)[SHEET]
    assert [cells["D1"], cells["E1"], cells["E2"]] == pytest.approx([WEIGHT_OF_A, WEIGHT_OF_A, 1 - WEIGHT_OF_A])


def test_a_decimal_comma():
    require_libreoffice()
    german = {
        "/org.openoffice.Setup/L10N/ooSetupSystemLocale": "de-DE",
        "/org.openoffice.Office.Calc/Formula/Syntax/SeparatorArg": ";",
        "/org.openoffice.Office.Calc/Formula/Syntax/SeparatorArrayCol": ".",
    }
    with Office(settings=german) as office, office.open() as book:
        fill(book, [["1,2", 100], [1.2, 102], [-1234.5]])
        assert result(book, '=A3&""') == "-1234,5"
        assert result(book, "=AICSCORE(A3;2)") == 2473
        assert result(book, "=AICWEIGHT(A1;A1:B2)") == pytest.approx(WEIGHT_OF_A)


def test_a_thousands_comma_is_no_decimal_mark(book):
    assert result(book, '=AICSCORE("-1,088",0)') == call("AICSCORE", ["-1,088", 0.0]) != 2.176

import io
import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.formula.tokenizer import Token, Tokenizer
from pyopenvba.interpreter import MISSING

from tests.support.excel import Excel
from tests.support.formula_cases import as_block
from xlaic.functions import FUNCTIONS
from xlaic.reading.cells import CellError
from xlaic.templates import selfcheck

ORACLE = json.loads((Path(__file__).parents[1] / "data/oracle.json").read_text())
ROWS = range(selfcheck.FIRST_ROW, selfcheck.FIRST_ROW + len(selfcheck.CHECKS) + 1)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "selfcheck.xlsx").write_bytes(selfcheck.build())
    return tmp_path / "selfcheck.xlsx"


def outcomes(cells):
    return {cells[f"E{row}"] for row in ROWS}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_has_a_check_that_is_not_a_refusal(name):
    answered = [check.formula for check in selfcheck.CHECKS if not isinstance(check.answer, CellError)]
    assert any(re.search(rf"\b{name}\(", formula) for formula in answered)


def test_the_known_answers_are_those_of_r():
    cement = next(fits for fits in ORACLE["sets"] if fits["name"] == "cement_lm")
    assert [row[:4] for row in selfcheck.MODELS[1:]] == [tuple(model.values()) for model in cement["models"]]
    assert list(selfcheck.AICC_WEIGHTS) == cement["expected"]["AICc"]["weights"]
    from_r = json.dumps([cement, ORACLE["rescale"]])
    for check in selfcheck.CHECKS:
        if isinstance(check.answer, float) and not re.search(
            "AICIMPORTANCE|Two_sets|As_|Losses|Counts|Curve", check.formula
        ):
            assert repr(check.answer) in from_r, check.subject


def test_no_result_is_stored():
    with zipfile.ZipFile(io.BytesIO(selfcheck.build())) as package:
        sheet = "".join(package.read(name).decode() for name in package.namelist() if "worksheets/" in name)
    assert sheet.count("<f>") > 2 * len(selfcheck.CHECKS)
    assert not re.search(r"</f><v>[^<]", sheet)


def test_it_passes_in_libreoffice_and_fails_on_one_changed_number(office, path):
    with office.open(path) as book:
        cells = book.sheet("Selfcheck")
        assert [cells[f"A{row}"] for row in ROWS if cells[f"E{row}"] != "ok"] == []
        assert cells["A2"] == "PASS"
        assert cells["B2"] in (selfcheck.ADVICE["passed"], selfcheck.ADVICE["relink"])
        book.write("Models", "G7", 0.7448)
        cells = book.sheet("Selfcheck")
        assert (cells["A2"], cells["B2"]) == ("FAIL", selfcheck.ADVICE["wrong"])


def test_no_row_is_right_without_the_add_in(bare_office, path):
    cells = bare_office.recalculate(path)["Selfcheck"]
    assert (cells["A2"], cells["B2"], outcomes(cells)) == ("FAIL", selfcheck.ADVICE["missing"], {"wrong"})


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_saved_pass_does_not_show_where_the_add_in_is_missing(office, bare_office, path, suffix):
    saved = path.with_name("passed" + suffix)
    assert office.recalculate(path, save_as=saved)["Selfcheck"]["A2"] == "PASS"
    with bare_office.open(saved) as book:
        assert book.sheet("Selfcheck")["A2"] == "FAIL"


def split_call(formula):
    """The text before a formula's xlaic call, the function, its arguments, and the text after."""
    tokens = Tokenizer(formula).items
    start = next(i for i, token in enumerate(tokens) if token.type == Token.FUNC and token.value[:-1] in FUNCTIONS)
    depth, arguments = 1, [""]
    for end, token in enumerate(tokens[start + 1 :], start + 1):
        depth += (token.subtype == Token.OPEN) - (token.subtype == Token.CLOSE)
        if depth == 0:
            before, after = ("".join(t.value for t in part) for part in (tokens[:start], tokens[end + 1 :]))
            return "=" + before, tokens[start].value[:-1], arguments, after
        if depth == 1 and token.type == Token.SEP:
            arguments.append("")
        else:
            arguments[-1] += token.value
    raise AssertionError(formula)


@pytest.mark.parametrize(("installed", "verdict", "advice"), [(True, "PASS", "passed"), (False, "FAIL", "silent")])
def test_through_the_excel_add_in(path, installed, verdict, advice):
    """The model of Excel calculates the sheet, but cannot call VBA from a formula: each result is put in a range."""
    formulas = openpyxl.load_workbook(path)["Calls"]
    with Excel() as excel:
        excel.load(path)
        if not installed:
            excel.dll.settings.clear()
        sheet, calls = excel.app.sheet("Selfcheck"), excel.app.sheet("Calls")
        sheet.set_value("B5", 1.25)
        for row in ROWS:
            before, name, arguments, after = split_call(formulas[f"B{row}"].value)
            given = [sheet.sheet.vba_get("Evaluate", [text]) if text else MISSING for text in arguments]
            block = excel.new_sheet(as_block(excel.call(name, *given)))
            calls.set_value(f"C{row}", "=#NAME?")
            calls.set_value(f"B{row}", f"{before}{excel.app.sheet(1).name}!{block.vba_get('Address')}{after}")
        assert {sheet.value(f"E{row}") for row in ROWS} == {"ok" if installed else "wrong"}
        assert (sheet.value("A2"), sheet.value("B2")) == (verdict, selfcheck.ADVICE[advice])

"""Calls from the built add-in's VBA to the catalogue and back. Under .ci/wine they cross the real DLL and COM."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyopenvba.interpreter import MISSING, VBAErrorValue, VBAInt

from tests.support.excel import Excel
from tests.support.formula_cases import as_block, load_cases
from xlaic.functions import FUNCTIONS
from xlaic.hosts.excel.values import from_excel, to_excel
from xlaic.reading.cells import NA_ERROR, NUM_ERROR, VALUE_ERROR, CellError, Logical

ORACLE = json.loads((Path(__file__).parents[1] / "data/oracle.json").read_text())
TWO = [["model", "AIC"], ["A", 100], ["B", 102]]
WEIGHT_A = pytest.approx(1 / (1 + math.exp(-1)))
WEIGHT_B = pytest.approx(1 / (1 + math.exp(1)))


@pytest.fixture(scope="module")
def excel():
    with Excel() as running:
        yield running


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, id=case.place, marks=[pytest.mark.xfail] * case.xfail) for case in load_cases()],
)
def test_the_formula_cases(excel, case):
    def argument(value, kind):
        if kind == "reference":
            return excel.new_sheet(as_block(value))
        return MISSING if kind == "omitted" else list(value) if type(value) is tuple else value

    case.check(excel.call(case.function, *map(argument, case.arguments, case.kinds)))


def test_a_range_and_an_array_give_the_same_weight(excel):
    assert excel.call("AICWEIGHT", "A", excel.new_sheet(TWO)) == WEIGHT_A
    assert excel.call("AICWEIGHT", "A", TWO) == WEIGHT_A


def test_a_refusal_and_an_overflow_are_error_values(excel):
    assert excel.call("AICWEIGHT", "nobody", TWO) == VALUE_ERROR
    assert excel.call("EVRATIO", "A", "B", [["model", "AIC"], ["A", 100], ["B", 5000]]) == NUM_ERROR


def test_a_number_equal_to_an_error_number_stays_a_number(excel):
    assert excel.call("AICSCORE", -1006.5, 1) == 2015.0


@pytest.mark.parametrize(("number", "code"), [(2007, "#DIV/0!"), (2042, "#N/A"), (2045, "#SPILL!"), (2099, "2099")])
def test_an_error_cell_arrives_as_that_error(excel, number, code):
    table = [*TWO, ["C", VBAErrorValue(number)]]
    assert excel.call("AICWEIGHT", "A", table) == VALUE_ERROR
    assert code in excel.call("AICCHECK", table)


def test_a_blank_score_and_a_logical_score_are_refused(excel):
    for cell in (None, True):
        assert excel.call("AICWEIGHT", "A", excel.new_sheet([*TWO, ["C", cell]])) == VALUE_ERROR


def test_a_blank_cell_is_not_zero(excel):
    excel.new_sheet(TWO)
    assert excel.call("AICSCORE", excel.range("Z9"), 1) == VALUE_ERROR
    assert excel.call("AICWEIGHT", "A", TWO, excel.range("Z9")) == WEIGHT_A


def test_an_argument_can_be_omitted_in_the_middle(excel):
    table = [["model", "AIC", "set"], ["A", 1, "x"], ["B", 1, "x"], ["A", 100, "y"], ["B", 102, "y"]]
    assert excel.call("AICWEIGHT", "A", table, MISSING, "y") == WEIGHT_A


@pytest.mark.parametrize("number_format", ["$#,##0.00", "yyyy-mm-dd"])
def test_a_format_does_not_change_a_number(excel, number_format):
    cell = excel.new_sheet([[45000.123456789]])
    cell.vba_set("NumberFormat", number_format)
    assert type(cell.vba_get("Value")) is not float
    assert excel.call("AICSCORE", cell, 1) == 2 - 2 * 45000.123456789


def test_labels_give_an_array_of_their_shape(excel):
    assert excel.call("AICWEIGHT", [["A", "B"]], TWO) == ((WEIGHT_A, WEIGHT_B),)
    assert excel.call("AICWEIGHT", [["A"], ["B"]], TWO) == ((WEIGHT_A,), (WEIGHT_B,))
    labels = excel.new_sheet([["A", "B", "nobody"], ["B", None, "A"]])
    assert excel.call("AICWEIGHT", labels, TWO) == ((WEIGHT_A, WEIGHT_B, VALUE_ERROR), (WEIGHT_B, "", WEIGHT_A))


def test_a_long_range_of_labels_keeps_its_shape_but_a_whole_column_is_cut(excel):
    excel.new_sheet([["A"], ["B"]])
    assert excel.call("AICWEIGHT", excel.range("A1:A1200"), TWO) == ((WEIGHT_A,), (WEIGHT_B,), *[("",)] * 1198)
    assert excel.call("AICWEIGHT", excel.range("A:A"), TWO) == ((WEIGHT_A,), (WEIGHT_B,))


@pytest.mark.parametrize(("address", "size"), [("C:D", (6, 2)), ("C4:D900000", (3, 2)), ("4:6", (3, 8))])
def test_only_the_filled_part_of_a_large_range_is_sent(excel, address, size):
    excel.new_sheet(TWO, "C4")
    excel.range("H3000").vba_set("Value", "a note far below")
    excel.range("6:6").vba_set("Hidden", True)
    assert excel.call("AICWEIGHT", "A", excel.range(address)) == WEIGHT_A
    table = excel.dll.sent[2][1]
    assert (len(table), len(table[0])) == size


@pytest.mark.parametrize("last", [4, 5, 63, 64, 65, 1499, 1500])
def test_a_model_far_below_the_others_is_not_cut_off(excel, last):
    excel.new_sheet(TWO)
    excel.range("H1500").vba_set("Value", "a note")
    excel.range(f"B{last}").vba_set("Value", 99.0)
    assert excel.call("AICWEIGHT", "A", excel.range("A:B")) == VALUE_ERROR
    assert len(excel.dll.sent[2][1]) == last


def test_empty_columns_are_refused(excel):
    excel.new_sheet(TWO)
    assert excel.call("AICCHECK", excel.range("X:Z")).startswith("REFUSED")


def test_a_reference_of_several_areas_is_refused_and_not_read_in_part(excel):
    excel.new_sheet([*TWO, [None, None], ["C", 90]])
    assert excel.call("AICWEIGHT", "A", excel.range("A1:B3,A5:B5")) == VALUE_ERROR
    assert excel.call("AICCHECK", excel.range("A1:B3,A5:B5")).startswith("REFUSED")


def test_long_text_survives(excel):
    label = "é😀" * 200
    table = [["model", "AIC"], [label, 100], ["B", 102]]
    sentence = excel.call("EVTEXT", label, "B", table)
    assert len(sentence) > 255
    assert sentence.endswith(" is 0.3679.")
    assert excel.call("AICTABLE", table)[1][1] == "é😀" * 84 + "é…"


@pytest.mark.parametrize("fits", ORACLE["sets"], ids=lambda fits: fits["name"])
def test_confidence_sets_and_averages_match_r(excel, fits):
    average = fits.get("model_average")
    table = [["model", "loglik", "k", "n", "chat", "estimate", "error"]]
    for i, model in enumerate(fits["models"]):
        estimates = (average["estimates"][i], average["std_errors"][i]) if average else (None, None)
        table.append([model["label"], model["loglik"], model["k"], model["n"], fits.get("chat"), *estimates])
    for criterion, expected in fits["expected"].items():
        rows = excel.call("AICTABLE", table, criterion)[1:]
        assert [row[1] for row in rows if row[7] is Logical.TRUE] == expected["confidence_set_95"]
    if average:
        assert excel.call("AICAVERAGE", "estimate", table, average["criterion"]) == pytest.approx(average["estimate"])
        error = excel.call("AICAVERAGESE", "estimate", "error", table, average["criterion"])
        assert error == pytest.approx(average["se_revised"])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_argument_reaches_python_in_order(excel, name):
    arguments = tuple(f"argument {i}" for i, _ in enumerate(FUNCTIONS[name].parameters))
    excel.call(name, *arguments)
    assert excel.dll.sent == ("xlaic.hosts.excel.functions", name, arguments)


def test_a_limit_that_is_left_out_is_no_limit(excel):
    curve = [["model", "AIC", "p1"], ["Exponential", 100, 1000]]
    assert excel.call("AICLAYER", 1000, MISSING, curve) == pytest.approx(1000 * math.exp(-1))
    assert excel.call("AICLAYER", MISSING, 1000, curve) == VALUE_ERROR


def test_a_failure_code_of_com_is_an_error_and_not_a_score(excel):
    parameter_not_found = VBAInt(-2147352572, "Long")
    assert excel.call("AICWEIGHT", "A", [*TWO, ["C", parameter_not_found]]) == VALUE_ERROR


def test_cells_keep_their_kinds():
    row = (1.0, 1, True, "", None, -2146826246, -2146826246.0)
    assert from_excel(row) == ((1.0, 1.0, Logical.TRUE, "", None, NA_ERROR, -2146826246.0),)
    assert to_excel(((Logical.FALSE, None), (CellError("#CALC!"), 2.0))) == [2, 2, False, "", 2050, 2.0]


@given(st.text(min_size=1, max_size=5), st.integers(1, 40_000))
def test_text_is_cut_only_when_excel_could_not_hold_it(piece, times):
    text = piece * times
    for sent, limit in ((to_excel(text), 32767), (to_excel(((text, 1.0),))[2], 255)):
        assert len(sent.encode("utf-16-le")) <= 2 * limit
        if len(text.encode("utf-16-le")) <= 2 * limit:
            assert sent == text
        else:
            assert text.startswith(sent.removesuffix("…"))

"""A value that an application stored stays, and is computed from, for as long as its inputs are unchanged."""

import math

import pytest

from tests.support.formula_books import Stored, as_calculated, edit_part, make_book, stored_values
from xlaic.audit.stored.verification import verify
from xlaic.batch.calc import calculate
from xlaic.engine.rules import load_rules
from xlaic.reading.addresses import Area
from xlaic.reading.cells import NOT_COMPUTED

SHEET = "xl/worksheets/sheet1.xml"
BEST = 1 / (1 + math.exp(-1))
UNRELATED_AND_STALE = {"A1": 1, "B1": Stored("=A1+1", 5)}
NAMES = {"Window": "=OFFSET(S!$A$1,0,4)", "Own": "=_xlfn.LAMBDA(_xlpm.x,_xlpm.x+S!$E$1)"}
READERS_OF_E1 = [
    "=EXOTIC(E1)",
    '=INDIRECT("E"&1)',
    '=SUM(INDIRECT("S!E1:E2"))',
    "=SUM(Before:S!E1)",
    "=EXOTIC()+SUM(OFFSET(A1,0,4))",
    "=EXOTIC(Window)",
    "=EXOTIC(D1:INDEX(F1:F2,1))",
    "=Own(1)",
    "=SUMIF(C1:D1,0,D1)",
    "=E1+TODAY()",
    "=E1*[1]Rates!A1",
    "=AICSCORE(EXOTIC(E1),2)",
]


def book(cells, other=UNRELATED_AND_STALE):
    """The weight of Gamma, whose score is in B2."""
    table = [["model", "AIC"], ["Gamma", None, Stored("=AICWEIGHT(A2,A1:B3)", BEST)], ["Weibull", 102]]
    return as_calculated(make_book({"Before": {}, "S": {"A1": table, **cells}, "Other": other}, NAMES))


def calculated(data):
    result = calculate(data)
    return stored_values(result.data)["S"], {(f.rule, f.cell) for f in result.findings}


def checked(data):
    return verify(data, load_rules(), {"S": [Area(0, 0, 2, 1)]})


@pytest.mark.parametrize("formula", [*READERS_OF_E1, "=RAND()", "=[1]Fits!A1"])
def test_a_value_stays_and_is_computed_from_though_an_unrelated_cell_is_stale(formula):
    data = book({"B2": Stored(formula, 100), "E1": Stored("=H1*2", 6), "H1": 3, "H2": Stored("=B2+1", "#NAME?")})
    values, findings = calculated(data)
    assert [values["B2"], values["C2"], values["H2"]] == pytest.approx([100, BEST, 101])
    assert findings == {("stored-value-kept", "B2")}
    assert checked(data).findings == []


@pytest.mark.parametrize("formula", READERS_OF_E1)
@pytest.mark.parametrize(
    "edit",
    [{"E1": Stored("=H1*2", 6), "H1": 4}, {"E1": 4, "H1": Stored("=E1*2", 6)}],
    ids=["a stale input", "a typed input that another formula shows to have changed"],
)
def test_a_value_whose_input_has_changed_goes_with_all_that_depends_on_it(formula, edit):
    data = book({"B2": Stored(formula, 100), **edit}, other={})
    values, findings = calculated(data)
    assert {"B2", "C2"}.isdisjoint(values)
    assert findings == {("formula-not-computed", "B2"), ("formula-not-computed", "C2")}
    assert checked(data).values["S"][1, 1] == NOT_COMPUTED


@pytest.mark.parametrize("formula", ["=INDIRECT(EXOTIC())", '=INDIRECT("R1C5",FALSE)', "=OFFSET(A1,EXOTIC(),0)"])
def test_a_value_that_may_come_from_anywhere_stays_only_if_nothing_is_stale(formula):
    cells = {"B2": Stored(formula, 100)}
    assert calculated(book(cells, other={}))[0]["B2"] == 100
    assert "B2" not in calculated(book(cells))[0]
    assert checked(book(cells)).values["S"][1, 1] == NOT_COMPUTED


@pytest.mark.parametrize("stale", [False, True])
@pytest.mark.parametrize("reader", ["E1", "E2", "E3"])
def test_a_circle_stays_or_goes_as_a_whole(reader, stale):
    circle = {"E1": "=E2/2", "E2": "=E3/2", "E3": "=E1/2"}
    circle[reader] += "+H1"
    cells = {cell: Stored(formula, 7) for cell, formula in circle.items()}
    values, _ = calculated(book({"B2": 100, "H1": Stored("=1+1", 3 if stale else 2), **cells}))
    assert [values.get(cell) for cell in circle] == [None if stale else 7] * 3


@pytest.mark.parametrize(("factor", "kept"), [(10, [10, 20]), (11, [None, None])])
def test_a_data_table_stays_unless_something_behind_it_has_changed(factor, kept):
    """With A1 at 0, the table's own formula gives 0 whatever the factor."""
    cells = {"A1": [[0, Stored("=C1", 10), factor]], "B2": [[None, "=A1*B1"], [1, Stored("=TABLE", 10)], [2, 20]]}
    data = as_calculated(make_book({"S": cells, "Other": UNRELATED_AND_STALE}))
    data = edit_part(data, SHEET, b"<f>TABLE</f>", b'<f t="dataTable" ref="C3:C4" dt2D="0" dtr="0" r1="A1"/>')
    assert [calculated(data)[0].get(cell) for cell in ("C3", "C4")] == kept


def test_references_made_from_references_take_no_long_time():
    formula = "=" + "INDIRECT(" * 50 + "H1" + ")" * 50
    assert calculated(book({"B2": Stored(formula, 100)}, other={}))[0]["B2"] == 100


def test_a_value_made_from_a_call_that_is_refused_goes():
    values, _ = calculated(book({"B2": "none", "E1": Stored("=EXOTIC(AICWEIGHT(A3,A1:B3))", 0.3)}))
    assert "E1" not in values


def test_a_librarys_zero_is_not_kept_though_an_application_saved_the_file():
    values, _ = calculated(book({"B2": "=EXOTIC()", "E1": "=1+1"}, other={}))
    assert {"B2", "C2"}.isdisjoint(values)

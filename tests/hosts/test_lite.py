"""The xlwings Lite plugin in real Pyodide. .ci/run shows how to fill the folder that XLAIC_PYODIDE names."""

import math
import os
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement

from tests.support.formula_cases import load_cases, matches
from tests.support.lite import OMITTED, Lite, build_wheel
from xlaic.functions import FUNCTIONS, call
from xlaic.reading.cells import NA_ERROR, NUM_ERROR, VALUE_ERROR, Logical

TWO = [["model", "AIC"], ["A", 100], ["B", 102]]
WEIGHT_A = pytest.approx(1 / (1 + math.exp(-1)))
CURVE = [["model", "AIC", "p1"], ["Exponential", 100, 1000]]
EMPTY, ZEROS = [[None, None], [None, None]], [[0, 0], [0, 0]]
STRICT_RULES = 'format = 1\n[tighten.basis-undeclared]\nseverity = "error"\n'


@pytest.fixture(scope="module")
def pyodide(tmp_path_factory):
    if "XLAIC_PYODIDE" not in os.environ:
        pytest.skip("Pyodide is not installed")
    running = Lite(Path(os.environ["XLAIC_PYODIDE"]).absolute(), build_wheel(tmp_path_factory.mktemp("wheel")))
    with running.node:
        yield running


@pytest.fixture
def new_lite(pyodide):
    """Before XLAICSETUP has been tried."""
    pyodide.evaluate("Path('/data/xlaic-setup.txt').unlink(missing_ok=True)")
    return pyodide


@pytest.fixture
def lite(new_lite):
    assert new_lite.call("XLAICSETUP", EMPTY, EMPTY).startswith("PASS")
    return new_lite


@pytest.fixture
def change_rules(lite):
    def change(expression):
        lite.evaluate(expression)
        time.sleep(1)  # after which a change is noticed

    yield change
    change("Path('/data/rules.toml').unlink(missing_ok=True), os.environ.pop('XLAIC_RULES', None)")


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, id=case.place, marks=[pytest.mark.xfail] * case.xfail) for case in load_cases()],
)
def test_the_formula_cases(lite, case):
    arguments = (
        OMITTED if kind == "omitted" else value for value, kind in zip(case.arguments, case.kinds, strict=True)
    )
    case.check(lite.call(case.function, *arguments))


def test_the_wheel_asks_only_for_the_numpy_and_scipy_that_pyodide_has(lite):
    installed = lite.evaluate("sorted(package.name for package in metadata.distributions())")
    assert installed == ["micropip", "numpy", "scipy", "xlaic"]
    wanted = {needed.name: needed.specifier for needed in map(Requirement, lite.evaluate("metadata.requires('xlaic')"))}
    for name in ("numpy", "scipy"):
        assert lite.packages[name]["version"] in wanted[name]


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_each_function_is_published_with_its_parameters_and_help(lite, function):
    published = f"functions[{function.name!r}]"
    names = [f"{p.name}=None" if p.optional else p.name for p in function.parameters]
    assert lite.evaluate(f"str(inspect.signature({published}))") == f"({', '.join(names)})"
    assert lite.evaluate(f"{published}.__doc__") == function.help


def test_a_refusal_is_an_error_that_carries_its_reason(new_lite):
    assert new_lite.call("AICWEIGHT", "nobody", TWO) == VALUE_ERROR
    assert 'No model of the set is labelled "nobody"' in new_lite.message


def test_an_error_is_returned_as_a_value_only_to_an_excel_that_passed_the_setup(new_lite):
    labels, far = [["A"], ["nobody"]], [["model", "AIC"], ["A", 100], ["B", 5000]]
    assert new_lite.call("AICWEIGHT", labels, TWO) == new_lite.call("EVRATIO", "A", "B", far) == VALUE_ERROR
    assert "XLAICSETUP" in new_lite.message
    new_lite.call("XLAICSETUP", EMPTY, EMPTY)
    assert new_lite.call("AICWEIGHT", labels, TWO) == ((WEIGHT_A,), (VALUE_ERROR,))
    assert new_lite.call("EVRATIO", "A", "B", far) == NUM_ERROR


STOCK = {"type": "LinkedEntity", "basicType": "Error", "basicValue": "#VALUE!", "text": "99"}


@pytest.mark.parametrize("cell", [None, "", True, NA_ERROR, STOCK, {"type": "Empty", "basicValue": ""}, {"code": 1}])
def test_what_is_no_number_is_refused_alone_and_in_a_range(lite, cell):
    assert lite.call("AICSCORE", cell, 1) == VALUE_ERROR
    assert lite.call("AICWEIGHT", "A", [*TWO, ["C", cell]]) == VALUE_ERROR


def test_an_error_is_not_taken_for_an_omitted_argument_or_a_blank(lite):
    assert lite.call("AICLAYER", 1000, NA_ERROR, CURVE) == VALUE_ERROR
    assert lite.call("AICWEIGHT", "A", TWO, NA_ERROR) == VALUE_ERROR
    assert lite.call("AICFINGERPRINT", [[1], [NA_ERROR]]) == VALUE_ERROR
    assert "#N/A" in lite.message


def test_an_error_object_of_an_older_excel_is_an_error(lite):
    assert "#VALUE!" in lite.evaluate("functions['AICCHECK']([['A', 1], ['B', js.Error.new()]])")[0][0]


def test_a_date_is_its_serial_number(lite):
    date = {"type": "FormattedNumber", "basicValue": 45000.5, "numberFormat": "yyyy-mm-dd"}
    assert lite.call("AICSCORE", date, 1) == -89999


def test_a_label_that_starts_like_an_error_stays_text(lite):
    assert lite.call("AICTABLE", [["model", "AIC"], ["#1", 100], ["#2", 102]])[1][:2] == (1, "#1")


@pytest.mark.parametrize("setup", [None, (ZEROS, ZEROS), (EMPTY, ZEROS), (EMPTY, OMITTED), (None, None), (TWO, TWO)])
def test_a_zero_that_may_be_an_empty_cell_is_refused_until_the_setup_passes(new_lite, setup):
    if setup:
        assert "PASS" not in new_lite.call("XLAICSETUP", *setup)
    assert new_lite.call("AICWEIGHT", "C", [*TWO, ["C", 0]]) == VALUE_ERROR
    assert new_lite.call("AICLAYER", 1000, 0, CURVE) == VALUE_ERROR
    assert new_lite.call("AICCHECK", [*TWO, ["C", 0]]).startswith("REFUSED argument-wrong: table has a 0 that may")
    assert new_lite.call("AICWEIGHT", "A", TWO) == WEIGHT_A


def test_a_failed_setup_undoes_a_passed_one(lite):
    assert lite.call("AICSCORE", 0, 1) == 2
    assert lite.call("XLAICSETUP", ZEROS, ZEROS).startswith("FAIL")
    assert lite.call("AICSCORE", 0, 1) == VALUE_ERROR


def test_a_zero_needs_no_setup_as_text_or_beside_an_empty_cell(new_lite):
    table = [["model", "AIC"], ["A", 0], ["B", 2]]
    assert new_lite.call("AICLAYER", "0", OMITTED, CURVE) == pytest.approx(1000)
    assert new_lite.call("AICWEIGHT", "A", [*table, [None, None]]) == WEIGHT_A
    assert new_lite.call("AICWEIGHT", "A", [*table, ["", ""]]) == VALUE_ERROR  # every Excel passes ="" like this


CELLS = st.sampled_from([None, "", "x", Logical.TRUE, NA_ERROR, 0.0]) | st.floats(90, 110)


@given(st.lists(CELLS, min_size=2, max_size=4), st.sampled_from([None, 0.0]))
def test_without_the_setup_any_excel_gives_the_right_weight_or_an_error(pyodide, scores, empty_as):
    pyodide.call("XLAICSETUP", ZEROS, ZEROS)
    table = (("model", "AIC"), *zip("ABCD", scores, strict=False))
    passed = [[empty_as if cell is None else cell for cell in row] for row in table]
    shown = pyodide.call("AICWEIGHT", "A", passed)
    assert matches(shown, call("AICWEIGHT", ["A", table])) or (shown == VALUE_ERROR and 0.0 in scores)


def test_an_imported_rules_file_applies_and_a_broken_one_stops_every_number(lite, change_rules):
    assert lite.call("XLAICSETUP", EMPTY, EMPTY).endswith("rules: none.")
    change_rules(f"Path('/data/rules.toml').write_text({STRICT_RULES!r})")
    assert lite.call("XLAICSETUP", EMPTY, EMPTY).endswith("rules: /data/rules.toml.")
    assert lite.call("AICWEIGHT", "A", TWO) == VALUE_ERROR
    assert "basis-undeclared" in lite.message
    change_rules("Path('/data/rules.toml').write_text('format =')")
    assert lite.call("AICSCORE", -1, 1) == VALUE_ERROR
    assert lite.call("AICCHECK", TWO).startswith("REFUSED /data/rules.toml is not TOML")


def test_a_workbook_that_names_the_rules_gives_no_number_without_them(lite, change_rules):
    change_rules("os.environ.update(XLAIC_RULES='/data/rules.toml')")
    assert lite.call("AICWEIGHT", "A", TWO) == VALUE_ERROR
    assert lite.call("AICCHECK", TWO).startswith("REFUSED The rules file /data/rules.toml cannot be read")

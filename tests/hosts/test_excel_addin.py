"""The built add-in: what is in it, how it starts Python, and what it does when it cannot."""

import re
import zipfile
from importlib.metadata import version

import pytest

from tests.support.excel import Excel, read_modules
from tests.support.excel_dll import StandInDll
from xlaic.functions import FUNCTIONS
from xlaic.functions.definition import Function, Parameter
from xlaic.hosts.excel import build, vba
from xlaic.reading.cells import VALUE_ERROR


@pytest.fixture(scope="module")
def addin(tmp_path_factory):
    path = tmp_path_factory.mktemp("addin") / "xlaic.xlam"
    build(path)
    return path


def test_the_file_is_an_add_in_whose_only_public_functions_are_the_catalogue(addin):
    with zipfile.ZipFile(addin) as package:
        assert b"application/vnd.ms-excel.addin.macroEnabled.main+xml" in package.read("[Content_Types].xml")
    modules = read_modules(addin)
    assert set(modules) == {"ThisWorkbook", "Sheet1", "XlaicFunctions", "XlaicBinder", "XlaicReader"}
    assert re.findall(r"^(?:Public )?Function (\w+)", modules["XlaicFunctions"], re.MULTILINE) == list(FUNCTIONS)
    assert "Declare" not in modules["XlaicFunctions"]
    assert 'Attribute VB_Base = "0{00020819-' in modules["ThisWorkbook"]
    for name in vba.CLASSES:
        assert 'Attribute VB_Base = "0{FCFB3D2A-' in modules[name], "a formula could call a standard module"


def test_the_dll_is_the_installed_version_and_keeps_its_notice(addin):
    code = read_modules(addin)["ThisWorkbook"]
    for bits in (32, 64):
        assert (
            f'Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings{bits}-{version("xlwings")}.dll"' in code
        )
    assert "Copyright (C) 2014-present, Zoomer Analytics" in code
    assert "EVEN IF ADVISED OF THE POSSIBILITY OF SUCH DAMAGE." in code


def test_the_code_keeps_to_limits_that_the_interpreter_does_not_check(addin):
    for code in read_modules(addin).values():
        assert code.isascii()
        assert "\n" not in code.replace("\r\n", "")
        assert max(map(len, code.splitlines())) <= 1023
        assert not re.search(r"( _\r\n.*){25}", code)
        first_procedure = re.search(r"^(Public|Private) (Function|Sub) ", code, re.MULTILINE)
        if first_procedure:
            assert not re.search(r"^Private (?!Function|Sub)", code[first_procedure.start() :], re.MULTILINE)


def test_no_variable_is_named_by_a_word_that_vba_reserves(addin):
    code = "\n".join(read_modules(addin).values())
    assert not {name.lower() for name in re.findall(r"(\w+)(?:\(\))? As ", code)} & vba.RESERVED


def test_help_is_registered_once_a_workbook_shows():
    with Excel() as excel:
        excel.model.workbook_showing = False
        excel.run("ThisWorkbook.Workbook_Open")
        assert excel.model.help == {}
        excel.model.workbook_showing = True
        excel.run("ThisWorkbook.xlaicExcel_WorkbookActivate", excel.app.workbook)
        assert excel.model.help == {
            f"'xlaic.xlam'!{name}": ("xlaic", function.help, *(p.help for p in function.parameters))
            for name, function in FUNCTIONS.items()
        }
        assert excel.dll.commands == [], "opening Excel does not start Python"


def test_a_new_function_needs_only_its_definition(monkeypatch):
    parameters = (Parameter("next", 'A "quoted" Δ 😀'), Parameter("type", "x" * 300, optional=True))
    new = Function("AICNEW", "New.", parameters, "", False, lambda rules, first, second: f"{first} {second}")
    monkeypatch.setitem(FUNCTIONS, "AICNEW", new)
    with Excel(dll=StandInDll()) as excel:
        assert excel.call("AICNEW", "a", 2) == "a 2.0"
        excel.run("XlaicRegisterHelp")
        _, _, first, second = excel.model.help["'xlaic.xlam'!AICNEW"]
    assert first.encode("utf-16", "surrogatepass").decode("utf-16") == 'A "quoted" Δ 😀'
    assert second == "x" * 252 + "..."


def test_the_bas_works_alone(tmp_path):
    build(tmp_path / "xlaic.bas")
    with Excel({"XlaicFunctions": (tmp_path / "xlaic.bas").read_text()}) as excel:
        assert excel.call("AICSCORE", -10, 2) == 24.0
        assert excel.call("AICSCORE", "text", 2) == VALUE_ERROR


def test_python_and_the_dll_are_named_by_their_recorded_paths():
    with Excel(dll=StandInDll()) as excel:
        assert excel.call("AICSCORE", -10, 2) == 24.0
    assert excel.dll.commands == [r'"C:\an env\python.exe" -E -P -m xlaic.hosts.excel.server $(CLSID) 1']
    assert excel.dll.library == rf"C:\an env\xlwings64-{version('xlwings')}.dll"
    assert len(excel.dll.sent) == 3, "given a workbook, xlwings would look in it for code"


def test_a_python_that_will_not_start_gives_errors_and_is_tried_once():
    with Excel() as excel:
        python = excel.dll.settings["Interpreter"]
        excel.dll.settings["Interpreter"] = r"C:\gone\python.exe"
        assert excel.call("AICSCORE", -10, 2) == VALUE_ERROR
        assert excel.call("AICCHECK", [["model", "AIC"], ["A", 1]]) == VALUE_ERROR
        assert len(excel.dll.commands) == 1
        excel.run("XlaicRestart")
        assert "Could not create Python process" in excel.app.dialogs[0][1]
        excel.dll.settings["Interpreter"] = python
        excel.run("XlaicRestart")
        assert (len(excel.app.dialogs), excel.model.recalculations) == (1, 1)
        assert excel.call("AICSCORE", -10, 2) == 24.0


def test_a_failure_inside_python_is_an_error_value_and_not_its_text():
    with Excel() as excel:
        assert excel.call("ThisWorkbook.XlaicAsk", "NO_SUCH_FUNCTION", [[1]]) == VALUE_ERROR


@pytest.mark.parametrize(
    ("setting", "value", "reason"),
    [("Interpreter", "", "xlaic install excel"), ("Libraries", "C:\\gone", "could not be loaded from C:\\gone")],
)
def test_bad_settings_give_errors_and_a_reason(setting, value, reason):
    with Excel() as excel:
        excel.dll.settings[setting] = value
        assert excel.call("AICSCORE", -10, 2) == VALUE_ERROR
        excel.run("XlaicRestart")
        assert reason in excel.app.dialogs[0][1]
        assert excel.dll.commands == []

"""The built add-in: what is in it, how it starts Python, and what it does when it cannot."""

import re
import zipfile
from importlib.metadata import version

import openpyxl
import pytest

from tests.support.excel import Excel, WindowsUser, read_modules
from xlaic.catalogue import FUNCTIONS
from xlaic.catalogue.definition import Function, Parameter
from xlaic.hosts.excel import build
from xlaic.table.cells import VALUE_ERROR

SETTINGS = r"Software\VB and VBA Program Settings\xlaic\Excel"


@pytest.fixture
def user(tmp_path):
    windows_user = WindowsUser(tmp_path)
    assert windows_user.xlaic("install", "excel").returncode == 0
    return windows_user


@pytest.fixture(scope="module")
def addin(tmp_path_factory):
    path = tmp_path_factory.mktemp("addin") / "xlaic.xlam"
    build(path)
    return path


def test_the_file_is_an_add_in_whose_only_public_functions_are_the_catalogue(addin):
    with zipfile.ZipFile(addin) as package:
        assert b"application/vnd.ms-excel.addin.macroEnabled.main+xml" in package.read("[Content_Types].xml")
    modules = read_modules(addin)
    assert set(modules) == {"ThisWorkbook", "Sheet1", "XlaicFunctions"}
    assert re.findall(r"^(?:Public )?Function (\w+)", modules["XlaicFunctions"], re.MULTILINE) == list(FUNCTIONS)
    assert "Declare" not in modules["XlaicFunctions"]
    assert 'Attribute VB_Base = "0{00020819-' in modules["ThisWorkbook"]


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


def test_help_is_registered_once_a_workbook_shows(user):
    with Excel(user) as excel:
        excel.workbook_showing = False
        excel.run("ThisWorkbook.Workbook_Open")
        assert excel.help == {}
        excel.workbook_showing = True
        excel.run("ThisWorkbook.xlaicExcel_WorkbookActivate", excel.app.workbook)
        assert excel.help == {
            f"'{excel.app.workbook.name}'!{name}": ("xlaic", function.help, *(p.help for p in function.parameters))
            for name, function in FUNCTIONS.items()
        }
        assert excel.windows.commands == [], "opening Excel does not start Python"


def test_a_new_function_needs_only_its_definition(user, monkeypatch):
    parameters = (Parameter("next", 'A "quoted" Δ 😀'), Parameter("type", "x" * 300, optional=True))
    monkeypatch.setitem(FUNCTIONS, "AICNEW", Function("AICNEW", "New.", parameters, "", False, max))
    build(user.addin, overwrite=True)
    user.before_start(
        "from xlaic.catalogue.definition import *; "
        "aicnew = lambda rules, first, second: f'{first} {second}'; aicnew.__name__ = 'aicnew'; "
        "function(Parameter('next', ''), Parameter('type', '', optional=True), example='')(aicnew)"
    )
    with Excel(user) as excel:
        assert excel.call("AICNEW", "a", 2) == "a 2.0"
        excel.run("XlaicRegisterHelp")
        _, _, first, second = excel.help[f"'{excel.app.workbook.name}'!AICNEW"]
    assert first.encode("utf-16", "surrogatepass").decode("utf-16") == 'A "quoted" Δ 😀'
    assert second == "x" * 252 + "..."


def test_the_bas_works_alone(user, tmp_path):
    build(tmp_path / "xlaic.bas")
    with Excel(user, bas=tmp_path / "xlaic.bas") as excel:
        assert excel.call("AICSCORE", -10, 2) == 24.0
        assert excel.call("AICSCORE", "text", 2) == VALUE_ERROR


def test_a_workbook_and_its_folder_choose_nothing(user, tmp_path):
    folder = tmp_path / "from a stranger"
    folder.mkdir()
    settings = {
        "Interpreter_Win": "other.exe",
        "Interpreter": "other.exe",
        "PYTHONPATH": str(folder),
        "UDF Modules": "x",
    }
    book = openpyxl.Workbook()
    for name in ("xlwings.conf", "xlaic.conf", "myaddin.conf"):
        sheet = book.create_sheet(name)
        for setting in settings.items():
            sheet.append(setting)
        (folder / name).write_text("".join(f'"{key}","{value}"\n' for key, value in settings.items()))
    book.create_sheet("xlaic.py")["A1"] = "raise SystemExit"
    book.save(folder / "book.xlsx")
    for name in ("xlaic", "xlwings", "tomllib", "sitecustomize"):
        (folder / f"{name}.py").write_text("raise SystemExit")
    user.environment["PYTHONPATH"] = "."
    with Excel(user, folder / "book.xlsx", folder=folder) as excel:
        assert excel.call("AICSCORE", -10, 2) == 24.0
        windows = excel.windows
    assert windows.commands == [f'"{user.python}" -E -P -m xlaic.hosts.excel.server $(CLSID)']
    assert windows.loaded == [str(user.dlls[1])]
    assert not {"", ".", str(folder)} & {*windows.sys_path, windows.working_folder}
    assert len(windows.sent) == 3, "given a workbook, xlwings would look in it for code"


def test_the_server_does_not_kill_excel_processes_as_it_exits(user, tmp_path):
    record = tmp_path / "programs run"
    user.before_start(
        "import subprocess; subprocess.CREATE_NO_WINDOW = 0; "
        f"subprocess.run = lambda command, **_: open({str(record)!r}, 'a').write(command[0])"
    )
    with Excel(user) as excel:
        assert excel.call("AICSCORE", -10, 2) == 24.0
    assert not record.exists()


def test_a_python_that_will_not_start_gives_errors_and_is_tried_once(user):
    user.before_start("sys.modules['pywintypes'] = None")
    with Excel(user) as excel:
        assert excel.call("AICSCORE", -10, 2) == VALUE_ERROR
        assert excel.call("AICCHECK", [["model", "AIC"], ["A", 1]]) == VALUE_ERROR
        assert len(excel.windows.commands) == 1
        excel.run("XlaicRestart")
        assert "Python process exited" in excel.app.dialogs[0][1]
        user.before_start("pass")
        excel.run("XlaicRestart")
        assert (len(excel.app.dialogs), excel.recalculations) == (1, 1)
        assert excel.call("AICSCORE", -10, 2) == 24.0


def test_a_failure_inside_python_is_an_error_value_and_not_its_text(user):
    user.before_start("import xlaic.catalogue; xlaic.catalogue.call = None")
    with Excel(user) as excel:
        assert excel.call("AICCHECK", [["model", "AIC"], ["A", 1]]) == VALUE_ERROR


@pytest.mark.parametrize(
    ("setting", "value", "reason"),
    [("Interpreter", "", "xlaic install excel"), ("Libraries", "C:\\gone", "could not be loaded from C:\\gone")],
)
def test_bad_settings_give_errors_and_a_reason(user, setting, value, reason):
    user.set("HKCU", SETTINGS, setting, value)
    with Excel(user) as excel:
        assert excel.call("AICSCORE", -10, 2) == VALUE_ERROR
        excel.run("XlaicRestart")
        assert reason in excel.app.dialogs[0][1]
        assert excel.windows.commands == []

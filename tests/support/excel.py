"""The Excel add-in without Excel. Its VBA runs in pyopenvba's interpreter, against that library's model of a workbook,
and starts the real server. Only Windows and xlwings' DLL are stand-ins.
"""

import os
import pickle
import re
import shlex
import site
import subprocess
import sysconfig
import uuid
import venv
import warnings
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import pytest
from pyopenvba.apps.excel import Application, ExcelApplication, Range
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import EMPTY, MISSING, NULL, VBAArray, VBAErrorValue, VBAInt, VBAObject, method

from tests.support import excel_windows
from xlaic.table.cells import CellError, Logical

with warnings.catch_warnings(action="ignore"):  # oletools uses pyparsing's old names
    from oletools.olevba import VBA_Parser

# From Excel's XlCVError enumeration and winerror.h.
SHOWN_ERRORS = {2007: "#DIV/0!", 2015: "#VALUE!", 2023: "#REF!", 2029: "#NAME?", 2036: "#NUM!", 2042: "#N/A"}
DISP_E_PARAMNOTFOUND = -2147352572

# Takes the place of the Declare statements, which the interpreter cannot call, and of the registry.
WINDOWS_MODULE = """
Public StandIn As Object
Sub UseStandIn(given)
    Set StandIn = given
End Sub
Function GetSetting(appName, section, key, otherwise)
    GetSetting = StandIn.GetSetting(appName, section, key, otherwise)
End Function
Function LoadLibrary(ByVal fileName As String)
    LoadLibrary = StandIn.LoadLibrary(fileName)
End Function
Function XLPyDLLActivateAuto(ByRef result As Variant, ByVal config As String, ByVal mode As Long) As Long
    result = StandIn.Activate(config, mode)
    If result <> "" Then
        XLPyDLLActivateAuto = -2147467259
    ElseIf mode = 1 Then
        Set result = StandIn
    End If
End Function
"""


class WindowsUser:
    """A virtual environment that believes it is on Windows, with a profile and a registry of its own."""

    def __init__(self, folder, name="Python env"):
        if os.name != "posix":
            pytest.skip("the stand-ins for Windows need a POSIX system")
        self.folder, self.prefix = folder, folder / name
        venv.create(self.prefix, symlinks=True)
        self.python = self.prefix / "bin" / "python"
        self.packages = Path(sysconfig.get_path("purelib", "venv", vars={"base": self.prefix}))
        (self.packages / "excel_windows.py").symlink_to(excel_windows.__file__)
        lines = [f"import site; site.addsitedir({path!r})" for path in site.getsitepackages()]
        (self.packages / "windows.pth").write_text("\n".join([*lines, "import excel_windows; excel_windows.pretend()"]))
        self.dlls = [self.prefix / f"xlwings{bits}-{version('xlwings')}.dll" for bits in (32, 64)]
        for dll in self.dlls:
            dll.touch()
        self.registry = excel_windows.Registry(folder / "registry.json")
        self.registry.path.write_text("{}")
        self.addin = folder / "AppData/Microsoft/Excel/XLSTART/xlaic.xlam"
        self.environment = {
            "APPDATA": str(folder / "AppData"),
            "HOME": str(folder),
            "PATH": "",
            "STAND_IN_REGISTRY": str(self.registry.path),
        }

    def xlaic(self, *arguments):
        command = [self.python, "-m", "xlaic", *arguments]
        return subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)

    def set(self, hive, key, name, value):
        with self.registry.CreateKey(hive, key) as opened:
            self.registry.SetValueEx(opened, name, 0, None, value)

    def before_start(self, statement):
        """Run a statement whenever this Python starts, to break it as real ones break."""
        (self.packages / "zz.pth").write_text(f"import sys; {statement}")


class Windows(VBAObject):
    """The registry, xlwings' DLL, and the COM object that the DLL returns."""

    def __init__(self, user, folder):
        self.user, self.folder = user, folder
        self.server, self.commands, self.loaded, self.sent = None, [], [], []

    @method
    def GetSetting(self, application, section, name, otherwise):
        try:
            with self.user.registry.OpenKey(
                "HKCU", rf"Software\VB and VBA Program Settings\{application}\{section}"
            ) as key:
                return self.user.registry.QueryValueEx(key, name)[0]
        except FileNotFoundError:
            return otherwise

    @method
    def LoadLibrary(self, path):
        found = os.path.isfile(path := path.replace("\\", "/"))
        self.loaded += [path] * found
        return VBAInt(int(found), "Long")

    @method
    def Activate(self, command, mode):
        assert self.loaded, "Windows would search for the DLL by its bare name"
        if mode == -1:
            self.stop()
        elif self.server is None:
            self.commands.append(command)
            clsid = f"{{{uuid.uuid4()}}}"
            arguments = shlex.split(command.replace("$(CLSID)", clsid))
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.server = subprocess.Popen(arguments, env=self.user.environment, cwd=self.folder, **pipes)
            try:
                registered, self.sys_path, self.working_folder, self.modules = pickle.load(self.server.stdout)
            except EOFError:
                self.stop()
                return "Python process exited before it was possible to create the interface object."
            assert registered == clsid
        return ""

    @method
    def CallUDF(self, *arguments):
        self.sent = tuple(map(from_variant, arguments))
        pickle.dump(("CallUDF", self.sent), self.server.stdin)
        self.server.stdin.flush()
        succeeded, result = pickle.load(self.server.stdout)
        if not succeeded:
            raise VBARuntimeError(-2147467259, result)
        assert not isinstance(result, tuple), "pywin32 reads a tuple as the result followed by ByRef arguments"
        return to_variant(result)

    def stop(self):
        if self.server is not None:
            self.server.communicate()
            self.server = None


def from_variant(value):
    """As pywin32's PyCom_PyObjectFromVariant."""
    if isinstance(value, VBAArray):
        if value.dimensions == 1:
            return tuple(map(from_variant, value.items))
        height = value.bounds[0][1] - value.bounds[0][0] + 1
        return tuple(tuple(map(from_variant, value.items[row::height])) for row in range(height))
    if isinstance(value, VBAErrorValue):
        return (0x800A0000 | value.number) - 2**32
    if value is MISSING:
        return DISP_E_PARAMNOTFOUND
    if value is EMPTY:
        return None
    assert isinstance(value, int | float | str), f"{value!r} is not a plain value"
    return int(value) if isinstance(value, VBAInt) else value


def to_variant(value):
    """As pywin32's PyCom_VariantFromPyObject, for values and flat lists."""
    if isinstance(value, list):
        assert not any(isinstance(item, list | tuple) for item in value)
        return VBAArray([(0, len(value) - 1)], items=list(map(to_variant, value)))
    return NULL if value is None else VBAInt(value, "Long") if type(value) is int else value


def to_argument(value):
    """A formula's argument as Excel gives it to VBA. A list of rows is an array; one row has one dimension."""
    if isinstance(value, list):
        bounds = [(1, len(value)), (1, len(value[0]))][len(value) == 1 :]
        return VBAArray(bounds, items=[to_argument(cell) for column in zip(*value, strict=True) for cell in column])
    if isinstance(value, CellError):
        return VBAErrorValue({code: number for number, code in SHOWN_ERRORS.items()}[value.code])
    if isinstance(value, Logical):
        return value.value
    return EMPTY if value is None else float(value) if type(value) is int else value


def shown(value):
    """What the sheet shows for a function's result: a cell, or a tuple of rows."""
    if isinstance(value, VBAArray):
        if any(isinstance(item, str) and len(item.encode("utf-16-le")) > 2 * 255 for item in value.items):
            return CellError("#VALUE!")
        height = value.bounds[0][1] - value.bounds[0][0] + 1
        return tuple(tuple(map(shown, value.items[row::height])) for row in range(height))
    if isinstance(value, VBAErrorValue):
        return CellError(SHOWN_ERRORS[value.number])
    assert type(value) in (float, str, bool), repr(value)
    return Logical(value) if isinstance(value, bool) else value


def read_modules(path):
    """{module: code}, as oletools reads the file."""
    parser = VBA_Parser(str(path))
    try:
        return {Path(name).stem: code for _, _, name, code in parser.extract_macros()}
    finally:
        parser.close()


class Excel:
    """A workbook, or an empty one, with the user's add-in or else a .bas. `folder` is Excel's current one."""

    def __init__(self, user, workbook=None, *, folder=None, bas=None):
        self.app = ExcelApplication.open(workbook) if workbook else ExcelApplication()
        if not workbook:
            self.app.add_workbook()
        self.app.workbook.code_name = "ThisWorkbook"
        self.windows, self.help, self.recalculations = Windows(user, folder or user.folder), {}, 0
        self.app.application.__class__, self.app.application.excel = FullerApplication, self
        self.app.add_module(WINDOWS_MODULE, name="Windows")
        for name, code in ({"XlaicFunctions": bas.read_text()} if bas else read_modules(user.addin)).items():
            if name != "Sheet1":
                # The interpreter has no events either: a test runs the handlers itself.
                code = re.sub(r"^Private Declare .*|WithEvents ", "", code, flags=re.MULTILINE)
                self.app.add_module(code, name=name, kind="document" if name == "ThisWorkbook" else "standard")
        self.run("UseStandIn", self.windows)
        self.workbook_showing = True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.windows.stop()

    def run(self, macro, *arguments):
        return self.app.interpreter.run(macro, arguments)

    def call(self, name, *arguments):
        return shown(self.run(name, *map(to_argument, arguments)))

    def range(self, address, sheet=1):
        return self.app.sheet(sheet).sheet.vba_get("Range", [address])

    def new_sheet(self, rows, corner="A1"):
        """Put the rows on a new sheet, which becomes the first. Returns their range."""
        self.app.workbook.vba_get("Worksheets").vba_get("Add", [self.app.sheet(1).sheet])
        block = self.range(corner).vba_get("Resize", [len(rows), len(rows[0])])
        for r, row in enumerate(rows, 1):
            for c, cell in enumerate(row, 1):
                if cell is not None:  # the apostrophe keeps text as text
                    entry = f"'{cell}" if isinstance(cell, str) else to_argument(cell)
                    block.vba_get("Cells", [r, c]).vba_set("Value2", entry)
        return block


class FullerApplication(Application):
    """Adds the members that the model lacks."""

    vba_type_name = "Application"

    @method
    def MacroOptions(self, Macro, Description, Category, ArgumentDescriptions):
        texts = [Description, *ArgumentDescriptions.items]
        if not self.excel.workbook_showing or max(map(len, texts)) > 255:
            raise VBARuntimeError(1004, "Method 'MacroOptions' of object '_Application' failed")
        self.excel.help[Macro] = (Category, *texts)
        return EMPTY

    @method
    def CalculateFull(self):
        self.excel.recalculations += 1
        return EMPTY


def _whole_value2(block):
    """The model's Value2 stops at the used range. Excel's does not."""
    with mock.patch.object(Range, "bounded", lambda self: self.first):
        return block.Value2()


Range._vba_members["value2"].getter = _whole_value2

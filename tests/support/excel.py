"""The Excel add-in without Excel. Its VBA runs in pyopenvba's interpreter, against that library's model of a workbook.

Under .ci/wine it calls Python through xlwings' real DLL and COM. Elsewhere a stand-in calls the catalogue directly.
"""

import re
import tempfile
import warnings
from pathlib import Path

from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.interpreter import EMPTY, VBAArray, VBAErrorValue

from tests.support import excel_model
from tests.support.excel_dll import RealDll, StandInDll
from tests.support.windows import IS_THROWAWAY
from xlaic.hosts.excel import build, vba
from xlaic.reading.cells import CellError, Logical

with warnings.catch_warnings(action="ignore"):  # oletools uses pyparsing's old names
    from oletools.olevba import VBA_Parser

# From Excel's XlCVError enumeration.
SHOWN_ERRORS = {2007: "#DIV/0!", 2015: "#VALUE!", 2023: "#REF!", 2029: "#NAME?", 2036: "#NUM!", 2042: "#N/A"}
MODULE_KINDS = {"ThisWorkbook": "document", **dict.fromkeys(vba.CLASSES, "class")}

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


def built_modules():
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder, "xlaic.xlam"))
        return read_modules(Path(folder, "xlaic.xlam"))


class Excel:
    """Excel with the add-in, or else with the given {module: code}, and an empty workbook."""

    def __init__(self, modules=None, dll=None):
        self.app = ExcelApplication()
        self.model = excel_model.extend(self.app)
        self.dll = dll or (RealDll() if IS_THROWAWAY else StandInDll())
        self.app.add_module(WINDOWS_MODULE, name="Windows")
        for name, code in (modules or built_modules()).items():
            if name != "Sheet1":
                # The interpreter has no application events either: a test runs the handlers itself.
                code = re.sub(r"^Private Declare .*|WithEvents ", "", code, flags=re.MULTILINE)
                self.app.add_module(code, name=name, kind=MODULE_KINDS.get(name, "standard"))
        self.run("UseStandIn", self.dll)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.dll.stop()

    def load(self, path):
        """The workbook as Excel holds it before any event."""
        return excel_model.load(self.app, path)

    def announce(self, book):
        self.run("ThisWorkbook.xlaicExcel_WorkbookOpen", book)
        self.run("ThisWorkbook.xlaicExcel_WorkbookActivate", book)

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

"""Runs under the Python that has LibreOffice's `uno` module. Reads one JSON request a line and answers each."""

import json
import sys
import time
import traceback

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.util.NumberFormat import LOGICAL

CONTENTS = 1 | 2 | 4 | 16  # CellFlags: values, dates, text and formulas
ERROR_RESULT = 4
NAME_ERROR = 525


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(1200):
        try:
            return resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.1)
    sys.exit("LibreOffice did not start")


def error_cells(area):
    return list(area.queryFormulaCells(ERROR_RESULT).getCells())


class Session:
    def __init__(self, context):
        self.context = context
        self.desktop = context.ServiceManager.createInstance("com.sun.star.frame.Desktop")
        self.books = []

    def area(self, book, sheet, address):
        return self.books[book].Sheets.getByName(sheet).getCellRangeByName(address)

    def open(self, url):
        book = self.desktop.loadComponentFromURL(url, "_blank", 0, properties(Hidden=True, MacroExecutionMode=0))
        if book is None or not book.supportsService("com.sun.star.sheet.SpreadsheetDocument"):
            raise ValueError(f"LibreOffice could not open {url} as a spreadsheet")
        self.books.append(book)
        return len(self.books) - 1

    def close(self, book):
        self.books[book].close(True)

    def quit(self):
        self.desktop.terminate()

    def sheets(self, book):
        return self.books[book].Sheets.getElementNames()

    def recalculate(self, book):
        start = time.perf_counter()
        self.books[book].calculateAll()
        return time.perf_counter() - start

    def calculate_on_request(self, book):
        self.books[book].enableAutomaticCalculation(False)

    def retype(self, book):
        for sheet in self.books[book].Sheets:
            for cell in error_cells(sheet):
                if cell.getError() != NAME_ERROR:
                    continue
                formula = cell.getFormula()
                if formula.startswith("{"):
                    cursor = sheet.createCursorByRange(cell)
                    cursor.collapseToCurrentArray()
                    cursor.setArrayFormula(formula[1:-1])
                else:
                    cell.setFormula(formula)

    def read(self, book, sheet):
        """Rows of (row, column, kind, value) for the cells that hold something."""
        document = self.books[book]
        page = document.Sheets.getByName(sheet)
        logical = [
            address
            for ranges in page.getUniqueCellFormatRanges()
            if document.NumberFormats.getByKey(ranges.NumberFormat).Type & LOGICAL
            for address in ranges.getRangeAddresses()
        ]
        cells = []
        for block in page.queryContentCells(CONTENTS):
            corner = block.getRangeAddress()
            for row, values in enumerate(block.getDataArray(), corner.StartRow):
                for column, value in enumerate(values, corner.StartColumn):
                    kind = "plain"
                    if value is None:
                        kind, value = "error", page.getCellByPosition(column, row).getString()
                    elif isinstance(value, float) and any(
                        a.StartRow <= row <= a.EndRow and a.StartColumn <= column <= a.EndColumn for a in logical
                    ):
                        kind, value = "logical", bool(value)
                    cells.append((row, column, kind, value))
        return cells

    def formula(self, book, sheet, address):
        return self.area(book, sheet, address).getFormula()

    def write(self, book, sheet, address, value):
        area = self.area(book, sheet, address)
        if value is None:
            area.clearContents(CONTENTS)
        elif isinstance(value, bool):
            area.setValue(value)
            area.NumberFormat = self.books[book].NumberFormats.getStandardFormat(LOGICAL, area.CharLocale)
        elif isinstance(value, str):
            area.setString(value)
        else:
            area.setValue(value)

    def paste(self, book, sheet, address, rows):
        """Fill a range in one step. Returns the seconds until the flag in B3 can be read."""
        start = time.perf_counter()
        self.area(book, sheet, address).setDataArray(tuple(map(tuple, rows)))
        self.area(book, sheet, "B3").getString()
        return time.perf_counter() - start

    def enter(self, book, sheet, address, formula, array):
        area = self.area(book, sheet, address)
        parser = self.books[book].createInstance("com.sun.star.sheet.FormulaParser")
        parser.CompileEnglish = False
        parser.FormulaConvention = 1  # AddressConvention.XL_A1
        tokens = parser.parseFormula(formula, area.getCellByPosition(0, 0).getCellAddress())
        if array:
            area.setArrayTokens(tokens)
        else:
            area.setTokens(tokens)

    def save(self, book, url, filter_name):
        self.books[book].storeToURL(url, properties(FilterName=filter_name))

    def describe(self, name):
        listed = self.context.ServiceManager.createInstance("com.sun.star.sheet.FunctionDescriptions")
        facts = {fact.Name: fact.Value for fact in listed.getByName(name)}
        return facts["Description"], [(a.Name, a.Description, a.IsOptional) for a in facts["Arguments"]]


def main():
    session = Session(connect(sys.argv[1]))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = {"result": getattr(session, method)(*arguments)}
        except Exception:
            reply = {"failure": traceback.format_exc()}
        print(json.dumps(reply), flush=True)
    session.desktop.terminate()  # the tests were killed


if __name__ == "__main__":
    main()

"""Workbooks with formulas, made with XlsxWriter and read back with openpyxl: neither is the code under test."""

import io
import re
import zipfile
from typing import NamedTuple

import openpyxl
import xlsxwriter

from xlaic.reading.cells import CellError, Logical

# Functions newer than Excel 2007 are saved with a prefix.
_NEWER = re.compile(
    r"(?<![\w.])((?!ORG\.)[A-Z]+\.[A-Z0-9.]+|GAMMA|IFS|IFNA|SWITCH|XOR|MINIFS|MAXIFS|CONCAT|TEXTJOIN|XLOOKUP|LET|[HV]STACK|SEQUENCE)\("
)


class Stored(NamedTuple):
    """A formula with the value that the file holds for it."""

    formula: str
    value: object


class Spill(NamedTuple):
    formula: str


def make_book(sheets, names=(), tables=(), prepare=None):
    """`sheets` is {name: {address: content}}. Text that starts with = is a formula, and with {= an array formula.

    A list of rows fills the cells from its address on. `tables` holds (sheet, range, XlsxWriter's options).
    """
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "strings_to_urls": False}) as book:
        for name in sheets:
            book.add_worksheet(name)
        for name, area, options in tables:
            book.get_worksheet_by_name(name).add_table(area, options)
        for name, cells in sheets.items():
            for place, content in cells.items():
                corners = [xlsxwriter.utility.xl_cell_to_rowcol(corner) for corner in place.split(":")]
                _write(book.get_worksheet_by_name(name), *corners[0], *corners[-1], content)
        for name, text in dict(names).items():
            book.define_name(name, _saved(text))
        if prepare:
            prepare(book)
    return output.getvalue()


def _saved(formula):
    return _NEWER.sub(r"_xlfn.\1(", formula)


def _write(sheet, top, left, bottom, right, content):
    if isinstance(content, list):
        for row, cells in enumerate(content, top):
            for column, cell in enumerate(cells, left):
                _write(sheet, row, column, row, column, cell)
    elif isinstance(content, Spill):
        sheet.write_dynamic_array_formula(top, left, bottom, right, _saved(content.formula))
    elif isinstance(content, Stored):
        sheet.write_formula(top, left, _saved(content.formula), None, content.value)
    elif isinstance(content, str) and content.startswith("{="):
        sheet.write_array_formula(top, left, bottom, right, _saved(content))
    elif isinstance(content, str) and content.startswith("="):
        sheet.write_formula(top, left, _saved(content))
    elif content is not None:
        sheet.write(top, left, content)


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        return {name: package.read(name) for name in package.namelist()}


def pack(parts):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return output.getvalue()


def edit_part(data, name, old, new):
    parts = parts_of(data)
    assert old in parts[name], parts[name]
    return pack(parts | {name: parts[name].replace(old, new)})


def as_calculated(data):
    """As an application would have saved it: with no request to calculate on loading."""
    return edit_part(data, "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")


def stored_values(data):
    """{sheet: {address: cell}}, without the blanks."""

    def convert(cell):
        if cell.data_type == "e":
            return CellError(cell.value)
        return (
            Logical(cell.value) if cell.data_type == "b" else float(cell.value) if cell.data_type == "n" else cell.value
        )

    def cells(sheet):
        for cell in sheet._cells.values():
            if cell.value is not None:
                yield cell.coordinate, convert(cell)
            elif cell.data_type == "str":  # openpyxl's way of giving an empty text
                yield cell.coordinate, ""

    return {
        sheet.title: dict(cells(sheet)) for sheet in openpyxl.load_workbook(io.BytesIO(data), data_only=True).worksheets
    }

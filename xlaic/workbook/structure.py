"""A workbook as its formulas see it: sheets, defined names, tables and how it was last calculated."""

import zipfile
from typing import NamedTuple
from xml.etree import ElementTree

from xlaic.errors import UnreadableFile
from xlaic.table.addresses import Area, parse_area
from xlaic.workbook.package import check_prolog, damage_reported, read_part, relationships, sheet_parts, workbook_part
from xlaic.workbook.worksheet import Worksheet, formula_text, read_worksheet, unescape

_TRUE, _FALSE = ("1", "true"), ("0", "false")


class Table(NamedTuple):
    sheet: str
    area: Area
    columns: tuple[str, ...]  # in lower case
    header_rows: int
    total_rows: int


class Book(NamedTuple):
    parts: dict[str, str]
    sheets: dict[str, Worksheet]
    names: dict[tuple[str | None, str], str]  # by the sheet that it belongs to, if any, and the name in lower case
    tables: dict[str, Table]  # by name in lower case
    calculated: bool  # whether an application evidently calculated the stored values
    dates_from_1904: bool
    precision_as_displayed: bool


def main_part(package: zipfile.ZipFile) -> str:
    main = workbook_part(package)
    if main.endswith(".bin"):
        raise UnreadableFile("The formulas of an .xlsb file cannot be read. Save it as .xlsx or .xlsm.")
    return main


def related(package: zipfile.ZipFile, part: str, kind: str) -> list[str]:
    return [target for found, target in relationships(package, part).values() if found == kind]


def _read_xml(package: zipfile.ZipFile, part: str) -> ElementTree.Element:
    xml = read_part(package, part)
    check_prolog(xml)  # ElementTree would expand entities
    try:
        return ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise UnreadableFile(f"The file is truncated or damaged ({part}: {error}).") from error


def read_book(package: zipfile.ZipFile) -> Book:
    with damage_reported():
        main = main_part(package)
        parts = sheet_parts(package)
        root = _read_xml(package, main)
        strings = [text for part in related(package, main, "sharedStrings") for text in _strings(package, part)]
        worksheets = set(related(package, main, "worksheet"))  # neither charts nor macro sheets
        parts = {name: part for name, part in parts.items() if part in worksheets}
        sheets = {name: read_worksheet(read_part(package, part), strings) for name, part in parts.items()}
        order = [sheet.attrib["name"] for sheet in root.iterfind("{*}sheets/{*}sheet")]
        names = {}
        for name in root.iterfind("{*}definedNames/{*}definedName"):
            scope = order[int(name.attrib["localSheetId"])] if "localSheetId" in name.attrib else None
            names[scope, name.attrib["name"].lower()] = formula_text(name.text or "")
        tables = dict(
            _table(_read_xml(package, table), name)
            for name, part in parts.items()
            for table in related(package, part, "table")
        )
    settings = {key: value for element in root for key, value in element.items()}
    return Book(
        parts,
        sheets,
        names,
        tables,
        _was_calculated(settings, sheets),
        settings.get("date1904") in _TRUE,
        settings.get("fullPrecision") in _FALSE,
    )


def _strings(package: zipfile.ZipFile, part: str) -> list[str]:
    """Each text is one `t`, or runs that hold one each. Pronunciation guides are no part of it."""
    return [
        unescape(
            "".join(
                text.text or ""
                for child in item
                if not child.tag.endswith("}rPh")
                for text in child.iter()
                if text.tag.endswith("}t")
            )
        )
        for item in _read_xml(package, part).iterfind("{*}si")
    ]


def _table(root: ElementTree.Element, sheet: str) -> tuple[str, Table]:
    name, area = root.get("displayName") or root.attrib["name"], parse_area(root.attrib["ref"])
    if area is None:
        raise ValueError(f"the table {name} has no range")
    columns = tuple(unescape(c.attrib["name"]).lower() for c in root.iterfind("{*}tableColumns/{*}tableColumn"))
    headers, totals = int(root.get("headerRowCount", 1)), int(root.get("totalsRowCount", 0))
    return name.lower(), Table(sheet, area, columns, headers, totals)


def _was_calculated(settings: dict[str, str], sheets: dict[str, Worksheet]) -> bool:
    """Libraries ask for a calculation on loading, and store 0 or nothing under every formula."""
    if settings.get("fullCalcOnLoad") in _TRUE or settings.get("calcCompleted") in _FALSE:
        return False
    if settings.get("calcMode") == "manual" and settings.get("calcOnSave") in _FALSE:
        return False
    return any(sheet.stored(*formula.area[:2]) for sheet in sheets.values() for formula in sheet.formulas)

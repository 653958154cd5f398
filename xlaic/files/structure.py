"""A workbook as its formulas see it: sheets, defined names, tables and how it was last calculated."""

import zipfile
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

from xlaic.errors import UnreadableFile
from xlaic.files.package import damage_reported, main_part, open_package, read_part, related, sheet_parts, xml_parser
from xlaic.files.worksheet import Worksheet, formula_text, read_worksheet, unescape
from xlaic.reading.addresses import Area, parse_area

_TRUE, _FALSE = ("1", "true"), ("0", "false")


class NamedTable(NamedTuple):
    """A range formatted as a table, which formulas refer to as `Fits[AIC]`."""

    sheet: str
    area: Area
    columns: tuple[str, ...]  # in lower case
    header_rows: int
    total_rows: int


class Book(NamedTuple):
    parts: dict[str, str]
    sheets: dict[str, Worksheet]
    names: dict[tuple[str | None, str], str]  # by the sheet that it belongs to, if any, and the name in lower case
    tables: dict[str, NamedTable]  # by name in lower case
    calculated: bool  # whether an application evidently calculated the stored values
    dates_from_1904: bool
    precision_as_displayed: bool


def _read_xml(package: zipfile.ZipFile, part: str) -> ElementTree.Element:
    def stop(*_: object) -> None:
        raise StopIteration

    # ElementTree would expand entities, so our own parser first reads as far as a document type can stand.
    xml, parser = read_part(package, part), xml_parser()
    parser.StartElementHandler = stop
    with suppress(StopIteration):
        parser.Parse(xml, True)
    try:
        return ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise UnreadableFile(f"The file is truncated or damaged ({part}: {error}).") from error


def read_book(data: bytes, to_patch: bool = True) -> Book:
    package = open_package(data)
    with damage_reported():
        main = main_part(package)
        parts = sheet_parts(package)
        root = _read_xml(package, main)
        strings = [text for part in related(package, main, "sharedStrings") for text in _strings(package, part)]
        worksheets = set(related(package, main, "worksheet"))  # neither charts nor macro sheets
        parts = {name: part for name, part in parts.items() if part in worksheets}
        sheets = {name: read_worksheet(read_part(package, part), strings, to_patch) for name, part in parts.items()}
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
    dates_from_1904, precision_as_displayed = settings.get("date1904") in _TRUE, settings.get("fullPrecision") in _FALSE
    return Book(
        parts, sheets, names, tables, _was_calculated(settings, sheets), dates_from_1904, precision_as_displayed
    )


def _strings(package: zipfile.ZipFile, part: str) -> list[str]:
    """The shared texts. Each is one `t`, or runs that hold one each; pronunciation guides are no part of it."""
    pieces = (item.findall("{*}t") + item.findall("{*}r/{*}t") for item in _read_xml(package, part).iterfind("{*}si"))
    return [unescape("".join(piece.text or "" for piece in text)) for text in pieces]


def _table(root: ElementTree.Element, sheet: str) -> tuple[str, NamedTable]:
    name, area = root.get("displayName") or root.attrib["name"], parse_area(root.attrib["ref"])
    if area is None:
        raise ValueError(f"the table {name} has no range")
    columns = tuple(unescape(c.attrib["name"]).lower() for c in root.iterfind("{*}tableColumns/{*}tableColumn"))
    headers, totals = int(root.get("headerRowCount", 1)), int(root.get("totalsRowCount", 0))
    return name.lower(), NamedTable(sheet, area, columns, headers, totals)


def _was_calculated(settings: dict[str, str], sheets: dict[str, Worksheet]) -> bool:
    """False for a library's file, which asks for a calculation on loading or stores only 0 or nothing."""
    if settings.get("fullCalcOnLoad") in _TRUE or settings.get("calcCompleted") in _FALSE:
        return False
    if settings.get("calcMode") == "manual" and settings.get("calcOnSave") in _FALSE:
        return False
    return any(sheet.stored(*formula.area[:2]) for sheet in sheets.values() for formula in sheet.formulas)

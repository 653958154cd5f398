"""One sheet's XML: its cells, its formulas, and the byte at which each stands, so that it can be patched in place."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from xlaic.errors import UnreadableFile
from xlaic.files.limits import MAX_CELLS
from xlaic.files.markup import Markup, scan_markup
from xlaic.files.package import xml_parser
from xlaic.reading.addresses import SHEET_COLUMNS, SHEET_ROWS, Area, column_index, parse_area
from xlaic.reading.cells import NUM_ERROR, Cell, CellError, Logical

Position = tuple[int, int]  # row and column
LAST_ROW, LAST_COLUMN = SHEET_ROWS - 1, SHEET_COLUMNS - 1
MAX_FORMULA_LENGTH = 16_384  # twice what Excel allows, since saved function names carry prefixes
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


class Formula(NamedTuple):
    text: str  # without the equals sign
    written_at: tuple[int, int]  # the cell whose references the text shows: a shared formula's first cell
    kind: str  # normal, array, dynamic (an array that spills) or dataTable
    area: Area  # the cells that it fills


class RowPlace:
    """Byte offsets of a row's start tag, of each cell by column, and of its end tag."""

    def __init__(self, start: int) -> None:
        self.start, self.end = start, 0
        self.cells: dict[int, int] = {}


class Worksheet:
    def __init__(self, xml: bytes) -> None:
        self.xml = xml
        self.columns: dict[int, dict[int, Cell]] = defaultdict(dict)  # stored values
        self.formulas: list[Formula] = []
        self.rows: dict[int, RowPlace] = {}
        self.end = 0  # offset of the end tag of the sheet's data

    @cached_property
    def markup(self) -> Markup:
        return scan_markup([self.xml])

    def stored(self, row: int, column: int) -> Cell:
        return self.columns[column].get(row) if column in self.columns else None


def unescape(text: str) -> str:
    """The text with its control characters, which are saved as _x000D_ and the like."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def within_limit(formula: str) -> str:
    if len(formula) > MAX_FORMULA_LENGTH:
        raise UnreadableFile(f"A formula has {len(formula):,} characters; the limit is {MAX_FORMULA_LENGTH:,}.")
    return formula


def formula_text(saved: str) -> str:
    return unescape(within_limit(saved)).removeprefix("=")


@cache
def _column(letters: str) -> int:
    if not (letters.isascii() and letters.isalpha() and column_index(letters) <= LAST_COLUMN):
        raise ValueError(f"there is no column {letters}")
    return column_index(letters)


def _value(kind: str, text: str) -> Cell:
    """Any kind of stored value but a number or a shared text."""
    if kind in ("str", "inlineStr"):
        return unescape(text)
    if not text:
        return None
    if kind == "b":
        return Logical(text.strip() in ("1", "true"))
    if kind == "d":
        from openpyxl.utils.datetime import from_ISO8601, to_excel

        return float(to_excel(from_ISO8601(text)))  # type: ignore[no-untyped-call]
    return CellError(text)


def read_worksheet(xml: bytes, strings: Sequence[str], to_patch: bool = True) -> Worksheet:
    """Raises ValueError, LookupError or ExpatError for a damaged sheet. Only `to_patch` keeps the cells' XML."""
    sheet = Worksheet(xml)
    parser = xml_parser()
    parser.buffer_text = True
    tags: dict[str, str] = {}
    columns, cell_tag, value_tag = sheet.columns, "", ""  # these two are nearly all of a sheet, so they come first
    shared: dict[str, Formula] = {}
    row = column = -1
    filled = 0
    place = RowPlace(0)
    cell: dict[str, str] = {}
    formula: dict[str, str] = {}
    pieces: list[str] = []
    inline = ""

    def start_outside(name: str, _: dict[str, str]) -> None:
        nonlocal cell_tag, value_tag
        prefix, colon, tag = name.rpartition(":")
        if tag == "sheetData":
            cell_tag, value_tag = f"{prefix}{colon}c", f"{prefix}{colon}v"
            tags.update({prefix + colon + t: t for t in ("row", "f", "t", "is", "rPh", "sheetData")})
            parser.StartElementHandler, parser.EndElementHandler = start, end
            parser.CharacterDataHandler = pieces.append

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, place, cell, formula, inline
        if pieces:
            pieces.clear()
        if name == value_tag:
            return
        if name == cell_tag:
            cell, inline = attributes, ""
            column = _column(cell["r"].rstrip("0123456789")) if "r" in cell else column + 1
            place.cells[column] = parser.CurrentByteIndex
        elif (tag := tags.get(name)) == "f":
            formula = attributes
        elif tag == "row":
            row, column = int(attributes.get("r", row + 2)) - 1, -1
            if not 0 <= row <= LAST_ROW:
                raise ValueError(f"there is no row {row + 1}")
            place = RowPlace(parser.CurrentByteIndex)
            if to_patch:
                sheet.rows[row] = place
        elif tag == "rPh":  # pronunciation guides follow the text and are no part of it
            sheet.columns[column].setdefault(row, unescape(inline))

    def end(name: str) -> None:
        nonlocal inline, filled
        if name == cell_tag:
            return
        if name == value_tag:
            kind, text = cell.get("t", "n"), "".join(pieces)
            if kind == "n" and text:
                columns[column][row] = number if math.isfinite(number := float(text)) else NUM_ERROR
            elif kind == "s" and text:
                columns[column][row] = strings[int(text)]
            elif (value := _value(kind, text)) is not None:
                columns[column][row] = value
        elif (tag := tags.get(name)) == "f":
            add_formula(formula_text("".join(pieces)))
        elif tag == "t":
            inline += "".join(pieces)
        elif tag == "is":
            sheet.columns[column].setdefault(row, unescape(inline))
        elif tag == "row":
            place.end = parser.CurrentByteIndex
            filled += len(place.cells)
            if filled > MAX_CELLS:
                raise UnreadableFile(f"A sheet holds more than {MAX_CELLS:,} cells, which is the limit.")
        elif tag == "sheetData":
            sheet.end = parser.CurrentByteIndex
            parser.StartElementHandler = parser.EndElementHandler = parser.CharacterDataHandler = None

    def add_formula(text: str) -> None:
        nonlocal filled
        kind, written_at, area = formula.get("t", "normal"), (row, column), Area(row, column, row, column)
        if kind == "shared":
            kind = "normal"
            if text:
                shared[formula["si"]] = Formula(text, written_at, kind, area)
            else:
                text, written_at, *_ = shared[formula["si"]]
        elif kind != "normal":
            given = parse_area(formula.get("ref", "")) or area
            if given[:2] != written_at or given.bottom > LAST_ROW or given.right > LAST_COLUMN:
                raise ValueError(f"an array formula does not start in the corner of its range {given}")
            area, kind = given, "dynamic" if kind == "array" and "cm" in cell else kind
            filled += (area.bottom - row + 1) * (area.right - column + 1)
        if text or kind == "dataTable":
            sheet.formulas.append(Formula(text, written_at, kind, area))

    parser.StartElementHandler = start_outside
    parser.Parse(xml, True)
    if not to_patch:
        sheet.markup, sheet.xml = scan_markup([xml]), b""
    return sheet

"""An .xlsx sheet's merged cells, hidden lines and totals, which calamine does not tell, found by searching its XML."""

import re
import zipfile
from bisect import bisect
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xlaic.files.package import damage_reported
from xlaic.reading.addresses import SHEET_COLUMNS, Area, parse_area

_FORMULA = re.compile(rb"f(?<=[<:]f)[ >/]")
_HIDDEN = re.compile(rb"<(?:\w+:)?(row|col)\s[^<>]*?hidden=[\"'](?:1|true)[^<>]*>")
_NUMBER = re.compile(rb"\s(r|min|max)=[\"']([0-9]{1,7})")
_ROW = re.compile(rb"<(?:\w+:)?row[\s/>]")
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z0-9:]+)")
_DIMENSION = re.compile(rb"dimension ref=[\"']([A-Z0-9:]+)")
_FILLED = re.compile(rb"<(?:\w+:)?c r=[\"']([A-Z]+[0-9]+)[^<>/]*><(?!/)")
_CELL_FORMULA = re.compile(r"<(?:\w+:)?c [^<>]*?r=[\"']([A-Z0-9]+)[^<>]*>\s*<(?:\w+:)?f([^<>]*)>([^<]+)")
_SHARED_AREA = re.compile(r"ref=[\"']([A-Z0-9:]+)")
_OWN_SHEET_AREA = re.compile(r"(?<![\w!:$.])\$?[A-Z]{1,3}\$?[0-9]+(?::\$?[A-Z]{1,3}\$?[0-9]+)?(?![\w(!])")
_SUMMING = re.compile(r"(?<![A-Z])(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE)\(")


class Markup(NamedTuple):
    merged: list[Area]
    hidden_rows: set[int]
    hidden_columns: set[int]
    has_formulas: bool


def part_chunks(package: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A part in pieces that never split a tag."""
    rest = b""
    with damage_reported(), package.open(name) as part:
        while chunk := part.read(1 << 18):
            chunk = rest + chunk
            cut = chunk.rfind(b">") + 1 or len(chunk)
            rest = chunk[cut:]
            yield chunk[:cut]


def claimed_cells(first_chunk: bytes) -> int:
    """How many cells a sheet says that it reaches over, formatted empty ones included."""
    found = _DIMENSION.search(first_chunk, 0, 4096)
    area = parse_area(found[1].decode()) if found else None
    return (area.bottom + 1) * (area.right + 1) if area else 0


def scan_markup(chunks: Iterable[bytes]) -> Markup:
    merged: list[Area] = []
    rows: set[int] = set()
    columns: set[int] = set()
    has_formulas, unnumbered = False, 0
    for chunk in chunks:
        has_formulas = has_formulas or bool(_FORMULA.search(chunk))
        merged += filter(None, (parse_area(text.decode()) for text in _MERGED.findall(chunk)))
        # Rows that give no number follow each other from the top.
        starts = [] if b"row r=" in chunk else [row.start() for row in _ROW.finditer(chunk)]
        if b"hidden=" in chunk:
            for match in _HIDDEN.finditer(chunk):
                numbers = {name: int(value) for name, value in _NUMBER.findall(match[0])}
                if match[1] == b"row":
                    rows.add(numbers.get(b"r", unnumbered + bisect(starts, match.start())) - 1)
                else:
                    columns.update(range(numbers.get(b"min", 1) - 1, min(numbers.get(b"max", 0), SHEET_COLUMNS)))
        unnumbered += len(starts)
    return Markup(merged, rows, columns, has_formulas)


def summing_cells(xml: str) -> Iterator[Area]:
    """The cells whose formulas draw on other rows of their own column, and on nothing in their own row."""
    found = set()
    for cell, attributes, text in _CELL_FORMULA.findall(xml):
        own = parse_area(cell) or Area(0, 0, 0, 0)
        named = {written: area for written in _OWN_SHEET_AREA.findall(text) if (area := parse_area(written))}
        if any(area.top <= own.top <= area.bottom for area in named.values()):
            continue
        # One cell with its row fixed is a constant, such as a rate of exchange.
        moving = [area for written, area in named.items() if ":" in written or "$" not in written[1:]]
        areas = [area for area in moving if area.left <= own.left <= area.right]
        rows = sum(area.bottom - area.top + 1 for area in areas)
        is_of_table = text.startswith("SUBTOTAL(") and "[" in text and "This Row" not in text
        if rows > 1 or (rows and (_SUMMING.match(text) or areas[0] in found)) or is_of_table:
            found.add(own)
            shared = _SHARED_AREA.search(attributes)
            yield (shared and parse_area(shared[1])) or own


def last_filled(package: zipfile.ZipFile, part: str) -> tuple[int, int]:
    """The last row and the last column that hold a value."""
    row = column = 0
    for chunk in part_chunks(package, part):
        for cell in filter(None, (parse_area(text.decode()) for text in _FILLED.findall(chunk))):
            row, column = max(row, cell.top), max(column, cell.left)
    return row, column

"""The stored values of a workbook: .xlsx, .xlsm, .xlsb, .xls or .ods."""

import io
import re
from collections.abc import Callable
from itertools import chain
from typing import Any, TypeVar

import python_calamine as calamine

from xlaic.errors import UnreadableFile
from xlaic.files.limits import MAX_CELLS
from xlaic.files.markup import claimed_cells, last_filled, part_chunks, scan_markup, summing_cells
from xlaic.files.package import OLE_SIGNATURE, PASSWORD_PROTECTED, is_encrypted, open_package, sheet_parts
from xlaic.files.sheet import Sheet, check_extent
from xlaic.reading.addresses import Area
from xlaic.reading.cells import CELL_TYPES, Cell, CellError, to_cell

T = TypeVar("T")
_LARGE_FILE = 500_000
_SHEET_PART = re.compile(r"(?i)worksheets/[^/]+\.xml$")


def read_workbook(data: bytes) -> list[Sheet]:
    package = None if data.startswith(OLE_SIGNATURE) and not is_encrypted(data) else open_package(data)
    if package is None or "xl/workbook.bin" in package.namelist():  # .xls, .xlsb
        return _values(data, with_merges=True)
    if "content.xml" in package.namelist():  # .ods
        return _values(data, with_merges=False)
    names = [name for name in package.namelist() if _SHEET_PART.search(name)]
    names = names or list(sheet_parts(package).values())
    chunks = {name: part_chunks(package, name) for name in names}
    firsts = {name: next(chunks[name], b"") for name in names}
    if any(claimed_cells(first) > MAX_CELLS for first in firsts.values()):
        for title, name in sheet_parts(package).items():
            check_extent(title, *last_filled(package, name))  # before calamine makes room for them all
    is_large = len(data) > _LARGE_FILE
    scanned = _meanwhile(lambda: {name: scan_markup(chain([firsts[name]], chunks[name])) for name in names}, is_large)
    sheets = _values(data, with_merges=False)
    markups = scanned()
    if any(map(any, markups.values())):
        named = {title: markups.get(name) for title, name in sheet_parts(package).items()}
        sheets = [sheet._replace(**found._asdict()) if (found := named.get(sheet.name)) else sheet for sheet in sheets]
    return sheets


def read_summing_cells(data: bytes, sheet: str) -> tuple[Area, ...]:
    """Of a sheet that has formulas, and so is in an .xlsx or .xlsm file."""
    package = open_package(data)
    xml = b"".join(part_chunks(package, sheet_parts(package)[sheet]))
    return tuple(summing_cells(xml.decode(errors="replace")))


def _meanwhile(work: Callable[[], T], worthwhile: bool) -> Callable[[], T]:
    """Start work in a thread, and return what waits for its result. Calamine and zlib can run at the same time."""
    if not worthwhile:
        return work
    from concurrent.futures import ThreadPoolExecutor

    thread = ThreadPoolExecutor(1)
    future = thread.submit(work)
    thread.shutdown(wait=False)
    return future.result


def _values(data: bytes, with_merges: bool) -> list[Sheet]:
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            _sheet(book, about.name, with_merges, hidden=about.visible != calamine.SheetVisibleEnum.Visible)
            for about in book.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    except calamine.PasswordError as error:
        raise UnreadableFile(PASSWORD_PROTECTED) from error
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise UnreadableFile(f"A sheet spans more than {MAX_CELLS:,} cells. Look for a stray cell.") from error
        raise UnreadableFile(f"The file is truncated, damaged or not a workbook ({error}).") from error


def _sheet(book: calamine.CalamineWorkbook, name: str, with_merges: bool, hidden: bool) -> Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=with_merges)
    check_extent(name, *(sheet.end or (0, 0)))
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    if not CELL_TYPES.issuperset(map(type, chain.from_iterable(values))):
        values = [[value if type(value) in CELL_TYPES else _cell(value) for value in row] for row in values]
    merged = [Area(*first, *last) for first, last in sheet.merged_cell_ranges] if with_merges else []
    return Sheet(name, values, merged, hidden=hidden)


def _cell(value: object) -> Cell:
    return CellError(value.value) if isinstance(value, calamine.CellError) else to_cell(value)

"""The stored values of a workbook: .xlsx, .xlsm, .xlsb, .xls or .ods."""

import io
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any

import python_calamine as calamine

from xlaic.errors import UnreadableFile
from xlaic.table.addresses import Area
from xlaic.table.cells import CELL_TYPES, Cell, CellError, to_cell
from xlaic.workbook import markup
from xlaic.workbook.limits import MAX_CELLS
from xlaic.workbook.package import OLE_SIGNATURE, PASSWORD_PROTECTED, is_encrypted, open_zip, sheet_parts
from xlaic.workbook.sheet import Sheet, check_extent

_LARGE_PART = 1 << 20


def read_workbook(data: bytes) -> list[Sheet]:
    package = None if data.startswith(OLE_SIGNATURE) and not is_encrypted(data) else open_zip(data)
    is_open_document = package is not None and "content.xml" in package.namelist()
    parts = sheet_parts(package) if package and not is_open_document else {}
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = []
        for about in book.sheets_metadata:
            if about.typ == calamine.SheetTypeEnum.WorkSheet:
                part = parts.get(about.name, "")
                if package and part.lower().endswith(".xml"):
                    sheet = _xml_sheet(book, about.name, package, part)
                else:
                    sheet = _sheet(book, about.name, with_merges=not is_open_document)
                sheets.append(sheet._replace(hidden=about.visible != calamine.SheetVisibleEnum.Visible))
    except calamine.PasswordError as error:
        raise UnreadableFile(PASSWORD_PROTECTED) from error
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise UnreadableFile(f"A sheet spans more than {MAX_CELLS:,} cells. Look for a stray cell.") from error
        raise UnreadableFile(f"The file is truncated, damaged or not a workbook ({error}).") from error
    return sheets


def _xml_sheet(book: calamine.CalamineWorkbook, name: str, package: zipfile.ZipFile, part: str) -> Sheet:
    claimed = markup.claimed_extent(package, part)
    if claimed and (claimed.bottom + 1) * (claimed.right + 1) > MAX_CELLS:
        check_extent(name, *markup.last_filled(package, part))  # before calamine makes room for them all
    scanned = _meanwhile(lambda: markup.scan(package, part), package.getinfo(part).file_size > _LARGE_PART)
    return _sheet(book, name, with_merges=False)._replace(**scanned()._asdict())


def _meanwhile(work: Callable[[], markup.Markup], worthwhile: bool) -> Callable[[], markup.Markup]:
    """Calamine and zlib both let go of the interpreter, so a large sheet is searched while it is being read."""
    done: list[markup.Markup] = []

    def attempt() -> None:
        with suppress(UnreadableFile):  # it is raised again below, in the caller's thread
            done.append(work())

    def result() -> markup.Markup:
        thread.join()
        return done[0] if done else work()

    if not worthwhile:
        return work
    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    return result


def _sheet(book: calamine.CalamineWorkbook, name: str, with_merges: bool) -> Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=with_merges)
    check_extent(name, *(sheet.end or (0, 0)))
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    if not CELL_TYPES.issuperset(map(type, chain.from_iterable(values))):
        values = [[value if type(value) in CELL_TYPES else _cell(value) for value in row] for row in values]
    merged = [Area(*first, *last) for first, last in sheet.merged_cell_ranges] if with_merges else []
    return Sheet(name, values, merged)


def _cell(value: object) -> Cell:
    return CellError(value.value) if isinstance(value, calamine.CellError) else to_cell(value)

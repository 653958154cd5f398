"""Reading a reference into cells, with its errors and booleans."""

import threading
from collections.abc import Iterator
from itertools import chain
from typing import Any

from xlaic.functions.definition import Block
from xlaic.reading.cells import CellError, Logical

CIRCULAR = 522
ERRORS = {
    503: "#NUM!",
    519: "#VALUE!",
    521: "#NULL!",
    CIRCULAR: "Err:522",
    524: "#REF!",
    525: "#NAME?",
    532: "#DIV/0!",
    32767: "#N/A",
}
CONTENTS = 1 | 2 | 4 | 16  # com.sun.star.sheet.CellFlags: numbers, dates, texts and formulas
LOGICAL_FORMAT = 1024  # com.sun.star.util.NumberFormat.LOGICAL
# How Calc loads the booleans of an .xlsx file, whatever their format.
BOOLEANS = {("=TRUE()",): Logical.TRUE, ("=FALSE()",): Logical.FALSE}
# Up to this many cells, reading them all is quicker than asking which are filled.
FEW_CELLS = 500
# Reading a range computes its formulas, which may call the add-in again. LibreOffice aborts if that exhausts Python's
# stack, as a long column of formulas inside their own table would.
_nested_reads = threading.Semaphore(50)


class CircularReference(Exception):
    """The range depends on the formula that reads it."""


def read_range(area: Any, document: Any) -> Block:
    """The cells of an XCellRange, down to its last filled row. Blank cells are empty texts."""
    if not _nested_reads.acquire(blocking=False):
        raise CircularReference
    try:
        return _read(area, document)
    finally:
        _nested_reads.release()


def _read(area: Any, document: Any) -> Block:
    place = area.getRangeAddress()
    top, left = place.StartRow, place.StartColumn
    last = place.EndColumn - left, place.EndRow - top
    if (last[0] + 1) * (last[1] + 1) > FEW_CELLS and not area.getCellByPosition(*last).getFormula():
        filled = area.queryContentCells(CONTENTS).getRangeAddresses()
        bottom = max((part.EndRow for part in filled), default=top)
        # Labels beside blank scores are still a table of two columns.
        right = max([min(left + 1, place.EndColumn), *(part.EndColumn for part in filled)])
        area = area.getCellRangeByPosition(0, 0, right - left, bottom - top)
    block: Block = area.getDataArray()
    if {None, 0.0, 1.0}.isdisjoint(chain.from_iterable(block)):
        return block

    rows = list(block)
    for row, column, cell in list(_errors_and_logicals(block, area, document, top)):
        rows[row] = (*rows[row][:column], cell, *rows[row][column + 1 :])
    return tuple(rows)


def _errors_and_logicals(
    block: Block, area: Any, document: Any, top: int
) -> Iterator[tuple[int, int, CellError | Logical]]:
    """Each error and boolean with its row and column. Calc gives None for the one, and 0 or 1 for the other."""
    for column, cells in enumerate(zip(*block, strict=True)):
        values = set(cells)
        if None in values:
            for row in (row for row, cell in enumerate(cells) if cell is None):
                code = area.getCellByPosition(column, row).getError()
                if code == CIRCULAR:
                    raise CircularReference
                yield row, column, CellError(ERRORS.get(code, f"Err:{code}"))
        if 1.0 in values or 0.0 in values:
            strip = area.getCellRangeByPosition(column, 0, column, len(cells) - 1)
            for part in _formatted_as_logical(strip, document):
                for row in range(part.StartRow - top, part.EndRow - top + 1):
                    if cells[row] in (0.0, 1.0):
                        yield row, column, Logical(cells[row] == 1.0)
            formulas = strip.getFormulaArray()
            if not BOOLEANS.keys().isdisjoint(formulas):
                yield from ((row, column, BOOLEANS[text]) for row, text in enumerate(formulas) if text in BOOLEANS)


def _formatted_as_logical(area: Any, document: Any) -> Iterator[Any]:
    if area.getPropertyState("NumberFormat").value != "AMBIGUOUS_VALUE" and not area.NumberFormat:
        return  # all General
    formats = document.getNumberFormats()
    groups = area.getUniqueCellFormatRanges()
    for group in map(groups.getByIndex, range(groups.getCount())):
        if (key := group.NumberFormat) and formats.getByKey(key).Type & LOGICAL_FORMAT:
            yield from group.getRangeAddresses()

"""Finding the comparisons on a sheet that was not laid out for xlaic. The functions themselves never guess."""

from collections.abc import Iterator, Mapping

from xlaic.batch.finding.assembly import Found, assemble, models_across
from xlaic.batch.finding.headers import Header, headers_at, loose_criterion
from xlaic.batch.finding.view import View
from xlaic.statistics import CRITERIA
from xlaic.table.addresses import Area
from xlaic.table.candidates import read_table
from xlaic.table.cells import Cell, Grid, is_blank
from xlaic.table.column import Notation
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import Meaning, Vocabulary
from xlaic.workbook.sheet import Sheet

__all__ = ["Found", "find_tables", "read_range"]


def _notation(sheet: Sheet, decimal: str | None) -> Notation:
    return Notation(decimal, comma_likely=sheet.separator == ";")


def find_tables(
    sheet: Sheet, vocabulary: Vocabulary, overrides: Mapping[str, Meaning] = {}, decimal: str | None = None
) -> list[Found]:
    """In the order of the sheet. `overrides` gives the meaning of a header, or of a column by its letter."""
    view = View(sheet, vocabulary, overrides, sheet.rows, list(zip(*sheet.rows, strict=True)))
    found = list(_search(view, [], decimal))
    found += _search(view.turned(), [each.area for each in found], decimal)
    if not found and sheet.separator and _is_bare(view):
        found = [read_range(sheet, Area(0, 0, view.height - 1, 1), vocabulary, decimal=decimal)]
        found[0].remarks.append("With no header, the two columns are label and score.")
    return sorted(found, key=lambda each: each.area[:2])


def read_range(
    sheet: Sheet,
    area: Area,
    vocabulary: Vocabulary,
    overrides: Mapping[str, Meaning] = {},
    decimal: str | None = None,
    may_turn: bool = False,
) -> Found:
    """A range as the functions read it, with no guessing; turned only if its scores are named down the side."""
    grid: Grid = [row[area.left : area.right + 1] for row in sheet.rows[area.top : area.bottom + 1]]
    view = View(sheet, vocabulary, overrides, grid, ())
    area = area._replace(bottom=area.top + max(len(grid) - 1, 0)) if area.bottom - area.top > 1_000_000 else area
    top, left = area[:2]
    turned = (
        bool(may_turn and grid and grid[0])
        and not any(map(view.is_key, grid[0]))
        and any(view.is_key(row[0]) for row in grid)
    )
    if turned:
        grid, top, left = list(zip(*grid, strict=True)), left, top
    return Found(read_table(grid, vocabulary, top, left, _notation(sheet, decimal), overrides, turned), area, [])


def _is_bare(view: View) -> bool:
    rows = [row for row in view.rows if not all(map(is_blank, row))] if view.width == 2 else []
    return len(rows) > 1 and is_numeral(rows[0][1]) and not any(is_numeral(label) for label, _ in rows)


def _search(view: View, taken: list[Area], decimal: str | None) -> Iterator[Found]:
    waiting = sorted(map(view.on_sheet, taken), reverse=True)
    active: list[Area] = []
    for row in _rows_with_keys(view, waiting, active):
        covered = {column for area in active for column in range(area.left, area.right + 1)}
        free = [column for column in range(view.width) if column not in covered]
        for blocks in headers_at(view, row, free):
            left, right = blocks[0].headings[0].position, blocks[-1].headings[-1].position
            below = (area for area in reversed(waiting) if area.left <= right and left <= area.right)
            for found in _tables(view, blocks, next((area.top for area in below), view.height), decimal):
                active.append(view.on_sheet(found.area))
                yield found


def _rows_with_keys(view: View, waiting: list[Area], active: list[Area]) -> Iterator[int]:
    """Rows that name a score outside every table known so far. The caller adds each new table to `active`."""
    row = 0
    while row < view.height:
        while waiting and waiting[-1].top <= row:
            active.append(waiting.pop())
        active[:] = [area for area in active if area.bottom >= row]
        cells, start = view.rows[row], 0
        free: set[Cell] = set()
        for area in sorted(active, key=lambda area: area.left):
            free.update(cells[start : area.left])
            start = max(start, area.right + 1)
        free.update(cells[start:])
        if any(_names_a_score(view, cell) for cell in free if type(cell) is str):
            yield row
        row = row + 1 if free or not active else min(area.bottom for area in active) + 1


def _names_a_score(view: View, text: str) -> bool:
    if text[-2:].isdigit() and " " not in text and not view.overrides:
        return False  # numbers and IDs, which are most of a large sheet
    return view.is_key(text) or loose_criterion(view, text) is not None


def _tables(view: View, blocks: list[Header], stop: int, decimal: str | None) -> Iterator[Found]:
    first = blocks[0].headings[0]
    rows_are_sets = first.meaning.role in ("set", "data", "response") or view.vocabulary.hints(
        "set_headers", first.text
    )
    if len(blocks) > 1 and rows_are_sets and all(b.having(*CRITERIA) and not b.having("model") for b in blocks):
        yield from models_across(view, blocks, stop, _notation(view.sheet, decimal))
        return
    for block in blocks:
        if found := assemble(view, block, stop, _notation(view.sheet, decimal)):
            if block.name:
                found.table.names = [" / ".join(filter(None, (block.name, name))) for name in found.table.names]
            yield found

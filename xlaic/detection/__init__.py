"""Finding the comparisons on a sheet that was not laid out for xlaic. The functions themselves never guess.

search     looks for a cell that names a score, on the sheet as it stands and then turned (view)
headers    reads the header in that row; blocks parts it into tables that stand side by side
labels     chooses the column that names the models
body       reads down to the table's end, leaving out summaries and notes (asides)
roles      settles doubtful columns by what they hold (agreement)
sets       parts the rows into candidate sets (evidence)
assembly   does all that for one header, on a table in the making (draft); across does it for one set a row
"""

from collections.abc import Mapping

from xlaic.detection.draft import Found
from xlaic.detection.labels import counts_up
from xlaic.detection.search import search
from xlaic.detection.view import View
from xlaic.table.addresses import Area
from xlaic.table.candidates import read_table
from xlaic.table.cells import Cell, Grid, is_blank
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import Meaning, Vocabulary
from xlaic.workbook.sheet import Sheet

__all__ = ["Found", "find_tables", "read_range"]

_MOST_NUMBERED = 30  # rows; a longer list of bare numbers is data
_WHOLE_COLUMN = 1_000_000  # rows; a range as tall as this is reported by its used part


def find_tables(
    sheet: Sheet, vocabulary: Vocabulary, overrides: Mapping[str, Meaning] = {}, decimal: str | None = None
) -> list[Found]:
    """In the order of the sheet. `overrides` gives the meaning of a header, or of a column by its letter."""
    view = View(sheet, vocabulary, overrides, decimal, sheet.rows, list(zip(*sheet.rows, strict=True)))
    found = search(view)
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
    """A range as the functions read it, with no guessing.

    With `may_turn` it is read as a person sees it: merged cells hold for all their rows, and models run across if
    the scores are named down the side.
    """
    rows = [row[area.left : area.right + 1] for row in sheet.rows[area.top : area.bottom + 1]]
    for merge in sheet.merged if may_turn else ():
        _fill_down(rows, merge.top - area.top, merge.bottom - area.top, merge.left - area.left)
    grid: Grid = rows
    view = View(sheet, vocabulary, overrides, decimal, grid, ())
    if area.bottom - area.top > _WHOLE_COLUMN:
        area = area._replace(bottom=area.top + max(len(grid) - 1, 0))
    top, left = area[:2]
    turned = may_turn and _is_named_down_the_side(view)
    if turned:
        grid, top, left, overrides = list(zip(*grid, strict=True)), left, top, view.by_header
    return Found(read_table(grid, vocabulary, top, left, view.notation(), overrides, turned), area, [])


def _fill_down(rows: list[list[Cell]], top: int, bottom: int, column: int) -> None:
    if 0 < top < len(rows) and 0 <= column < len(rows[top]):
        for row in rows[top + 1 : bottom + 1]:
            row[column] = rows[top][column]


def _is_named_down_the_side(view: View) -> bool:
    if not view.rows or any(map(view.is_key, view.rows[0])):
        return False
    return any(view.is_key(row[0]) for row in view.rows if row)


def _is_bare(view: View) -> bool:
    rows = [row for row in view.rows if not all(map(is_blank, row))] if view.width == 2 else []
    labels = [label for label, _ in rows]
    is_numbered = len(labels) <= _MOST_NUMBERED and counts_up(labels)
    return len(rows) > 1 and is_numeral(rows[0][1]) and (is_numbered or not any(map(is_numeral, labels)))

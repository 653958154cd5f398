"""Finding the comparisons on a sheet that was not laid out for xlaic. The functions themselves never guess.

`search` looks for a cell that names a score, `headers` reads that row, and `side_by_side` parts it into tables.
`assembly` then builds each table: `labels` chooses the column that names the models, `body` reads down to the end,
`roles` settles doubtful columns by what they hold, and `sets` parts the rows into candidate sets, with `groups` for
those that nothing declares.

Two layouts are first made into rows and columns: `printouts` cuts a console's lines, and `whole_file` has `blocks` and
`gathering` collect models that have a block or a sheet each.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from xlaic.detection.draft import Found
from xlaic.detection.labels import counts_up
from xlaic.detection.loose_headers import may_name_score
from xlaic.detection.named_figures import may_caption_score
from xlaic.detection.other_criteria import other_rankings
from xlaic.detection.own_reports import keep_refusals
from xlaic.detection.printouts import printout_on
from xlaic.detection.search import search
from xlaic.detection.view import Groups, View
from xlaic.detection.whole_file import Survey, survey
from xlaic.reading.addresses import Area
from xlaic.reading.candidates import read_table
from xlaic.reading.cells import Cell, Grid, is_blank
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import Meaning, Vocabulary
from xlaic.workbook.sheet import Sheet

__all__ = ["Found", "Groups", "Survey", "find_tables", "other_rankings", "read_range", "score_test", "survey"]

_MOST_NUMBERED = 30  # rows; a longer list of bare numbers is data
_WHOLE_COLUMN = 1_000_000  # rows; a range as tall as this is reported by its used part


def find_tables(
    sheet: Sheet,
    vocabulary: Vocabulary,
    overrides: Mapping[str, Meaning] = {},
    decimal: str | None = None,
    groups: Groups | None = None,
) -> list[Found]:
    """The sheet's tables, from the top. `overrides` gives the meaning of a header, or of a column by its letter."""
    view = View(sheet, vocabulary, overrides, decimal, sheet.rows, groups=groups)
    found = search(view)
    if printout := printout_on(view):
        found += printout.tables()
    if not found and sheet.separator and view.width == 2 and _is_labels_and_scores(view):
        found = [read_range(sheet, Area(0, 0, view.height - 1, 1), vocabulary, decimal=decimal)]
        found[0].remarks.append("With no header, the two columns are label and score.")
    return sorted(found, key=lambda each: each.area[:2])


def score_test(vocabulary: Vocabulary, overrides: Mapping[str, Meaning]) -> Callable[[str], bool]:
    """A test of whether a search may stop at a text: as a header, a caption or a line of a printout."""
    view = View(Sheet("", []), vocabulary, {}, None, [])

    def may_start_table(text: str) -> bool:
        if overrides:  # the user may have named any header
            return True
        phrases = {text, *re.split(r" {2,}|[\t|│┃║]", text), *text.split()}
        return may_caption_score(view, text) or any(may_name_score(view, phrase) for phrase in phrases)

    return may_start_table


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
    rows = sheet.within(area)
    if may_turn:
        _fill_merged(rows, area, sheet.merged)
    grid: Grid = rows
    view = View(sheet, vocabulary, overrides, decimal, grid)
    if area.bottom - area.top > _WHOLE_COLUMN:
        area = area._replace(bottom=area.top + max(len(grid) - 1, 0))
    top, left = area[:2]
    is_named_across = any(view.names_score(cell) for row in rows[:1] for cell in row)
    turned = may_turn and not is_named_across and any(view.names_score(row[0]) for row in rows if row)
    if turned:
        grid, top, left, overrides = list(zip(*grid, strict=True)), left, top, view.by_header
    table = read_table(grid, vocabulary, top, left, view.notation(), overrides, turned)
    keep_refusals(table)
    return Found(table, area, [])


def _fill_merged(rows: list[list[Cell]], area: Area, merged: Sequence[Area]) -> None:
    for merge in merged:
        top, column = merge.top - area.top, merge.left - area.left
        if 0 < top < len(rows) and 0 <= column < len(rows[top]):
            for row in rows[top + 1 : merge.bottom - area.top + 1]:
                row[column] = rows[top][column]


def _is_labels_and_scores(view: View) -> bool:
    rows = [row for row in view.rows if not all(map(is_blank, row))]
    labels = [label for label, _ in rows]
    is_numbered = len(labels) <= _MOST_NUMBERED and counts_up(labels)
    return len(rows) > 1 and is_numeral(rows[0][1]) and (is_numbered or not any(map(is_numeral, labels)))

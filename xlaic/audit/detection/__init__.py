"""Finding where the comparisons are on a sheet that was not laid out for xlaic. `reading.models` then reads each.

`search` looks for a cell that names a score, `side_by_side` parts that row into tables, and `comparisons` tells those
of models from the rest. Two layouts are first made into rows and columns: `printouts` cuts a console's lines, and
`whole_file` has `blocks` and `gathering` collect models that have a block or a sheet each.
"""

import re
from collections.abc import Callable

from xlaic.audit.detection.comparisons import Found
from xlaic.audit.detection.named_figures import may_caption_score
from xlaic.audit.detection.printouts import printout_on
from xlaic.audit.detection.search import search
from xlaic.audit.detection.whole_file import Survey, origin_of, survey
from xlaic.files.sheet import Sheet
from xlaic.reading.addresses import Area
from xlaic.reading.cells import is_blank
from xlaic.reading.models import read_table
from xlaic.reading.models.labels import counts_up
from xlaic.reading.models.loose_headers import may_name_score
from xlaic.reading.models.view import Instructions, View
from xlaic.reading.numerals import is_numeral
from xlaic.reading.origin import Origin
from xlaic.reading.vocabulary import Vocabulary

__all__ = ["Found", "Survey", "find_tables", "read_range", "score_test", "survey"]

_MOST_NUMBERED = 30  # rows; a longer list of bare numbers is data
_WHOLE_COLUMN = 1_000_000  # rows; a range as tall as this is reported by its used part


def find_tables(sheet: Sheet, vocabulary: Vocabulary, told: Instructions) -> list[Found]:
    """The sheet's tables, from the top."""
    view = View(sheet.rows, vocabulary, told, origin_of(sheet))
    found = search(view)
    if printout := printout_on(view):
        found += printout.tables()
    if not found and sheet.separator and view.width == 2 and _is_labels_and_scores(view):
        found = [read_range(sheet, Area(0, 0, view.height - 1, 1), vocabulary, told)]
    return sorted(found, key=lambda each: each.area[:2])


def score_test(vocabulary: Vocabulary, told: Instructions) -> Callable[[str], bool]:
    """A test of whether a search may stop at a text: as a header, a caption or a line of a printout."""
    view = View([], vocabulary, Instructions(), Origin())

    def may_start_table(text: str) -> bool:
        if told.columns:  # the user may have named any header
            return True
        phrases = {text, *re.split(r" {2,}|[\t|│┃║]", text), *text.split()}
        return may_caption_score(view, text) or any(may_name_score(view, phrase) for phrase in phrases)

    return may_start_table


def read_range(sheet: Sheet, area: Area, vocabulary: Vocabulary, told: Instructions) -> Found:
    rows = sheet.within(area)
    if area.bottom - area.top > _WHOLE_COLUMN:
        area = area._replace(bottom=area.top + max(len(rows) - 1, 0))
    return Found(read_table(rows, vocabulary, told, origin_of(sheet, area.top, area.left)), area)


def _is_labels_and_scores(view: View) -> bool:
    rows = [row for row in view.rows if not all(map(is_blank, row))]
    labels = [label for label, _ in rows]
    is_numbered = len(labels) <= _MOST_NUMBERED and counts_up(labels)
    return len(rows) > 1 and is_numeral(rows[0][1]) and (is_numbered or not any(map(is_numeral, labels)))

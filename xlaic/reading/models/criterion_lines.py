"""A line such as `Ranked by | AIC`, which looks like a header but only says how the models below are scored."""

from collections import Counter
from collections.abc import Iterator

from xlaic.reading.cells import Cell, is_blank, key, to_text
from xlaic.reading.models.loose_headers import may_name_score
from xlaic.reading.models.view import LOOK_AHEAD, View, is_figure, mostly
from xlaic.reading.models.workings import names_figure, names_parameter
from xlaic.statistics import CRITERIA

_REACH = 2 * LOOK_AHEAD  # rows, which hold the first block of figures and the start of the next


def states_criterion(view: View, row: int, column: int) -> bool:
    """True if this cell ends such a line: the scores are named again further down, and no models stand under it."""
    if not _is_captioned_criterion(view, row, column):
        return False
    below = range(row + 1, min(row + 1 + _REACH, view.height))
    if not any(may_name_score(view, cell) for each in below for cell in view.rows[each]):
        return False
    if view.meaning(view.text(row, column - 1)).role == "criterion":
        return True
    labels = [view.text(each, column - 1) for each in _first_figures(view, below, column)]
    uses = Counter(key(view.text(each, column - 1)) for each in below)
    return len(labels) < 2 or not mostly(_may_be_model(view, label, uses[key(label)]) for label in labels)


def _is_captioned_criterion(view: View, row: int, column: int) -> bool:
    """True for a criterion's name after a caption, with nothing before the two and at most a comment after them."""
    if column == 0 or view.meaning(view.text(row, column)).role not in CRITERIA:
        return False
    cells = view.rows[row]
    if not view.is_words(cells[column - 1]) or (column > 1 and not is_blank(cells[column - 2])):
        return False
    after = (cell for cell in cells[column + 1 : column + 2] if not is_blank(cell))
    if not all(_is_comment(view, cell) for cell in after):
        return False
    return view.meaning(view.text(row, column - 1)).role in ("other", "criterion", "method")


def _is_comment(view: View, cell: Cell) -> bool:
    return view.is_words(cell) and view.meaning(to_text(cell)).role == "other" and not may_name_score(view, cell)


def _first_figures(view: View, rows: range, column: int) -> Iterator[int]:
    """The rows with a figure in this column, down to another header or the first empty row after them."""
    has_figures = False
    for row in rows:
        cells = view.rows[row]
        if is_figure(cells[column]):
            has_figures = True
            yield row
        elif _is_header(view, row, column) or (has_figures and all(map(is_blank, cells[column - 1 : column + 1]))):
            return


def _is_header(view: View, row: int, column: int) -> bool:
    return view.meaning(view.text(row, column - 1)).role == "model" or may_name_score(view, view.rows[row][column])


def _may_be_model(view: View, label: str, uses: int) -> bool:
    """A model may be named for the criterion that chose it, but then only once."""
    if view.meaning(label).role in CRITERIA:
        return uses == 1
    is_figure_of_fit = names_figure(view, label) or names_parameter(view, label) or view.hints("statistics", label)
    return view.hints("families", label) or not is_figure_of_fit

"""A range that someone has pointed at. All of it is one table, so no row with a score is passed over."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import product, takewhile

from xlaic.reading.candidates import Event, Table
from xlaic.reading.cells import NA_ERROR, Cell, Grid, is_blank, key, to_text
from xlaic.reading.header_row import first_filled, header_row
from xlaic.reading.models.assembly import draft_of, table_of
from xlaic.reading.models.body import Body, BodyReader
from xlaic.reading.models.criterion_lines import states_criterion
from xlaic.reading.models.headers import Header, Heading, header_at, sample_rows
from xlaic.reading.models.labels import label_heading
from xlaic.reading.models.loose_headers import is_vague, may_name_score
from xlaic.reading.models.non_model_rows import RowTests, key_columns
from xlaic.reading.models.view import LOOK_AHEAD, RANKING_ROLES, Instructions, View, is_figure, mostly
from xlaic.reading.numerals import is_numeral
from xlaic.reading.origin import Origin
from xlaic.reading.vocabulary import FORCED, Vocabulary

_NOTHING_TOLD, _NO_FILE = Instructions(), Origin()
_EMPTY = frozenset({None, ""})
_NUMBERED_FIT = re.compile(r"[0-9]+ of ([0-9]+) fits")  # as AICFIT writes under `reason`


def read_table(
    grid: Grid, vocabulary: Vocabulary, told: Instructions = _NOTHING_TOLD, origin: Origin = _NO_FILE
) -> Table:
    whole = View(_without_padding(grid), vocabulary, told, origin)
    view, row = _headed(_with_criterion_as_title(whole))
    header = header_at(view, row, range(view.width))
    label = _label(view, header)
    body, unclear = _body(view, header, label)
    draft = draft_of(view, header, label, body)
    draft.has_stated_sets = draft.is_for_xlaic or draft.first("set") is not None
    if not draft.has_stated_sets:
        draft.account.doubts.update((line, ("place", {})) for line in unclear)
    table = table_of(view, draft, body, has_own_labels=label is not None)
    _count_fits(table, len(draft.lines))
    return table


def _without_padding(grid: Grid) -> Grid:
    """A spreadsheet fills what an array leaves of its range with #N/A. In a narrow range, that may be a lost score."""
    if not grid or not grid[0]:
        return [[None]]
    height, width = len(grid), len(grid[0])
    while height > 1 and _EMPTY.issuperset(grid[height - 1]):
        height -= 1
    while width > 2 and all(row[width - 1] == NA_ERROR for row in grid):
        width -= 1
    while width > 2 and height > 1 and all(cell == NA_ERROR for cell in grid[height - 1]):
        height -= 1
    return grid if (height, width) == (len(grid), len(grid[0])) else [row[:width] for row in grid[:height]]


def _with_criterion_as_title(view: View) -> View:
    """The view with a line such as `Ranked by | AIC` cut down to its caption, so that it heads nothing."""
    for row, column in product(range(min(view.height, LOOK_AHEAD)), range(view.width)):
        if view.names_score(view.rows[row][column]) and states_criterion(view, row, column):
            line = [*view.rows[row][:column], None, *view.rows[row][column + 1 :]]
            return View([*view.rows[:row], line, *view.rows[row + 1 :]], view.vocabulary, view.told, view.origin)
    return view


def _headed(upright: View) -> tuple[View, int]:
    """The cells the way round that names the scores most clearly, with the row that does so."""
    for may_be_vague, view in product((False, True), (upright, upright.turned())):
        score_column = partial(_score_column, view, may_be_vague)
        row = header_row(view.rows, score_column)
        column = None if row is None else score_column(view.rows[row])
        if row is not None and column is not None and any(map(is_figure, view.columns[column][row:])):
            return view, row
    for view in (upright, upright.turned()):
        if headers := _implied_headers(view):
            return view.under_headers(headers), 0
    untitled = (row for row in first_filled(upright.rows) if sum(map(bool, upright.rows[row])) > 1)
    return upright, next(untitled, 0)


def _score_column(view: View, may_be_vague: bool, cells: Sequence[Cell]) -> int | None:
    """Where a row without figures names a score. LL is vague, since it may be a loglogistic over its scores."""
    if any(map(is_numeral, cells)):
        return None
    texts = list(map(to_text, cells))
    may_be_vague |= any(view.meaning(text).role in ("score", "criterion") for text in texts)
    for column, text in enumerate(texts):
        names_score = may_name_score(view, text) and (may_be_vague or not is_vague(view, text))
        if names_score or (text and view.is_named_by_letter(column)):
            return column
    return None


def _implied_headers(view: View) -> list[Cell]:
    """Those of bare scores, with or without a label before each. Empty if the range is something else."""
    filled = [column for column, cells in enumerate(view.columns) if not all(map(is_blank, cells))]
    if not filled or len(filled) > 2:
        return []
    *labels, scores = filled
    first = view.rows[first_filled(view.rows)[0]]
    figures = [cell for cell in view.columns[scores] if not is_blank(cell)]
    if not is_figure(first[scores]) or (not labels and not mostly(map(is_figure, figures))):
        return []
    if labels and (is_blank(first[labels[0]]) or view.meaning(to_text(first[labels[0]])).role == "model"):
        return []
    names: dict[int, Cell] = {**dict.fromkeys(labels, "model"), scores: "score"}
    return [names.get(column) for column in range(view.width)]


def _label(view: View, header: Header) -> Heading | None:
    """The column headed as the models; else the first, if its entries differ; else the best that there is."""
    scores = header.having(*RANKING_ROLES)
    if not scores:
        return next(iter(header.having("model") or header.having("other")), None)
    rows, first = sample_rows(view, header, scores[0]), header.headings[0]
    if not header.having("model") and first.role == "other" and first.meaning.rank != FORCED:
        labels = [key(cell) for cell in view.columns[0][rows] if not is_blank(cell)]
        if labels and (header.having("set") or len(set(labels)) == len(labels)):
            return first
    return label_heading(view, header, rows)


def _body(view: View, header: Header, label: Heading | None) -> tuple[Body, list[int]]:
    """The rows of the range. Those with figures that are unlike a model's count as models, and are returned too."""
    start, layout = header.bottom + 1, key_columns(view, header, label)
    tests = RowTests(view, layout)
    if not layout.scores:
        return Body(list(filter(tests.filled, range(start, view.height))), [], {}, [], [], []), []
    body = BodyReader(view, layout, start, view.height).read()
    if header.top == 0 and len(body.rows) == view.height - start:
        return body, []
    known = {*body.rows, *body.headings, *body.skipped, *range(header.top, start)}
    rest = [row for row in range(view.height) if row not in known and not all(map(is_blank, view.rows[row]))]
    scored = [row for row in rest if any(is_figure(view.rows[row][column]) for column in layout.scores)]
    # Sorting a table with its header leaves models directly above that. Other figures there belong to a title.
    above = list(takewhile(scored.__contains__, reversed(range(header.top))))
    unclear = [row for row in scored if row >= start or (row in above and not tests.is_out_of_scale(row, body.rows))]
    skipped = [*body.skipped, *set(rest).difference(unclear)]
    return body._replace(rows=sorted([*body.rows, *unclear]), skipped=skipped), unclear


def _count_fits(table: Table, rows: int) -> None:
    """A function cannot see the size of its own array, so AICFIT numbers its rows for their reader."""
    reasons = table.columns["reason"].keys if "reason" in table.columns else []
    fitted = max((int(found[1]) for text in set(reasons) if (found := _NUMBERED_FIT.fullmatch(text))), default=0)
    if rows < fitted:
        table.events.append(Event("fits-cut-off", None, {"shown": str(rows), "fitted": str(fitted)}))

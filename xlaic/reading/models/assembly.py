"""From a header and the rows under it to a candidate table."""

from collections.abc import Iterable, Iterator, Sequence

from xlaic.reading.candidates import Table, in_sets, make_columns, make_table
from xlaic.reading.cells import Cell, is_blank, to_text
from xlaic.reading.column import Column
from xlaic.reading.models.body import Body
from xlaic.reading.models.draft import Draft
from xlaic.reading.models.fit_columns import settle_sample_size
from xlaic.reading.models.headers import Header, Heading
from xlaic.reading.models.labels import complete_labels, drop_continuations, drop_emphasis
from xlaic.reading.models.non_model_rows import stray_summaries
from xlaic.reading.models.result_columns import authors_criterion, find_unnamed_results, score_by_deltas
from xlaic.reading.models.roles import settle_roles, settle_unit
from xlaic.reading.models.sets import part_into_sets
from xlaic.reading.models.view import RANKING_ROLES, View
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import FORCED, OTHER, Meaning


def draft_of(view: View, header: Header, label: Heading | None, body: Body) -> Draft:
    """The models' rows, with each column in its role."""
    draft = Draft(_columns(view, header, body, label), body.rows)
    draft.account.is_unlabelled = label is None
    summaries, doubtful = stray_summaries(draft)
    draft.account.doubts.update((draft.lines[row], ("summary", {})) for row in doubtful)
    _set_aside(view, draft, [*body.skipped, *(draft.lines[row] for row in summaries)])
    if summaries:
        draft.keep([row for row in range(len(draft.lines)) if row not in summaries])
    if not draft.is_for_xlaic:
        settle_roles(draft)
        drop_emphasis(draft)
        drop_continuations(draft)
    return draft


def table_of(view: View, draft: Draft, body: Body, has_own_labels: bool) -> Table:
    """The draft in sets. Labels that are the author's own are left to repeat, since that is then a fault."""
    if draft.lines and draft.first(*RANKING_ROLES):
        part_into_sets(view, draft, body)
        settle_sample_size(draft)
        settle_unit(draft)
        if not draft.is_for_xlaic:
            find_unnamed_results(draft)
            complete_labels(view, draft, has_own_labels)
    _doubt_refused_rows(draft)
    criterion = authors_criterion(draft)
    relative = score_by_deltas(draft, criterion)
    lines = [view.top + line for line in draft.lines] if view.top else draft.lines
    draft.account.doubts = {view.top + line: doubt for line, doubt in draft.account.doubts.items()}
    for column in draft.columns:
        column.position += view.left
    table = make_table(draft.columns, lines, view.transposed)
    table.criterion, table.relative, table.locate, table.account = criterion, relative, view.locate, draft.account
    return in_sets(table)


def _set_aside(view: View, draft: Draft, lines: Iterable[int]) -> None:
    for line in sorted(lines):
        first = next((cell for cell in view.rows[line] if not is_blank(cell)), None)
        draft.account.set_aside[view.line_name(line)] = to_text(first)


def _doubt_refused_rows(draft: Draft) -> None:
    """An extract of xlaic's own report has the scores of a refused set, without the columns that showed the fault."""
    for column in draft.unknown():
        if all(isinstance(cell, str) and column.vocabulary.hints("statuses", cell) for cell in column.distinct):
            rows = column.rows_meaning(["refused"])
            draft.account.doubts.update((draft.lines[row], ("refused", {"column": column.header})) for row in rows)


def _columns(view: View, header: Header, body: Body, label: Heading | None) -> list[Column]:
    headings = header.headings
    meanings = [OTHER if heading.role == "model" else heading.meaning for heading in headings]
    cells = list(_cells(view, header, body.rows))
    texts, positions = [heading.text for heading in headings], [heading.position for heading in headings]
    columns = make_columns(texts, meanings, positions, cells, view.vocabulary, view.notation())
    if label is None:
        names = [view.line_name(row) for row in body.rows]
        return [*columns, Column("", Meaning("model"), header.left, names, view.vocabulary, columns[0].notation)]
    place = headings.index(label)
    labels = columns[place].with_meaning(Meaning("model", FORCED))
    may_also_be_k = label.role == "k" and all(map(is_numeral, cells[place]))  # the scores will tell
    columns[place : place + 1] = [labels, columns[place]] if may_also_be_k else [labels]
    return columns


def _cells(view: View, header: Header, rows: Sequence[int]) -> Iterator[Sequence[Cell]]:
    """Each column's cells. One that is merged downwards holds for all its rows."""
    merged = [place for place, row in enumerate(rows) if row in view.merges] if view.merges else []
    for heading in header.headings:
        column = view.columns[heading.position]
        if isinstance(rows, range) and not merged:
            yield column[rows.start : rows.stop]
            continue
        cells = [column[row] for row in rows]
        for place in merged:
            if (merge := view.merge_at(rows[place], heading.position)) and merge.top > header.bottom:
                cells[place] = column[merge.top]
        yield cells

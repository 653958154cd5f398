"""From a header and the rows under it to a candidate table."""

from collections.abc import Iterator, Sequence

from xlaic.detection.asides import Layout
from xlaic.detection.body import Body, read_body
from xlaic.detection.draft import Draft, Found
from xlaic.detection.evidence import Partition
from xlaic.detection.headers import Header, Heading, sample_rows
from xlaic.detection.labels import are_statistics, complete_labels, drop_continuations, label_heading
from xlaic.detection.roles import choose_criterion, score_by_deltas, settle_roles
from xlaic.detection.sets import part_into_sets
from xlaic.detection.spellings import is_vague
from xlaic.detection.view import View
from xlaic.statistics import CRITERIA
from xlaic.table.addresses import Area
from xlaic.table.candidates import build_table, make_columns
from xlaic.table.cells import Cell, CellError, key
from xlaic.table.column import Column
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import FORCED, NUMBER_ROLES, OTHER, RESULT_ROLES, SCORE_ROLES, Meaning

_SUREST_FIRST = (*CRITERIA, "score", "loglik", "delta")
_NEAR_THE_TABLE = 8  # rows; the report does not list what was skipped further down
_MOST_LISTED = 12


def assemble(view: View, header: Header, stop: int) -> Found | None:
    """None if what stands under the header is no comparison of models."""
    keys = sorted(header.having(*_SUREST_FIRST), key=lambda heading: _SUREST_FIRST.index(heading.role))
    rows = sample_rows(view, header, keys[0])
    scored = [heading for heading in keys if any(map(_is_figure, view.columns[heading.position][rows]))]
    label = label_heading(view, header, rows)
    if not _is_comparison(view, header, label, keys, scored):
        return None
    body = read_body(view, _layout(header, label, scored or keys), header.bottom + 1, stop)
    headed = label is not None and label.role == "model"
    if not body.rows or not ((headed and not view.transposed) or _has_two_scores(view, body, scored)):
        return None
    draft = Draft(_columns(view, header, body, label), body.rows)
    if not draft.native:
        settle_roles(draft)
        if not _has_scores(draft) or (are_statistics(draft.label) and (view.transposed or not headed)):
            return None
        drop_continuations(draft)
    partition = part_into_sets(view, draft, body)
    if not draft.native:
        if not headed and _lists_winners(draft, partition):
            return None
        complete_labels(view, draft, partition, headed)
    _mention_skipped(view, draft, body)
    area = Area(header.top, header.left, body.rows[-1], header.right)
    return _finished(view, draft, header.name, area)


def _is_figure(cell: Cell) -> bool:
    return is_numeral(cell) or isinstance(cell, CellError)


def _is_comparison(
    view: View, header: Header, label: Heading | None, keys: list[Heading], scored: list[Heading]
) -> bool:
    """A criterion's name is enough. A header that means much else needs a column of models beside it."""
    of_models = label is not None and label.role == "model" and key(label.text) != "name"
    of_models = of_models or (label is not None and label.meaning.rank == FORCED)
    if not scored:
        return of_models and not view.transposed and keys[0].role in CRITERIA
    beside = [view.rows[header.bottom][h.position] for h in header.headings if h.position > scored[0].position]
    if not of_models and 2 * sum(map(is_numeral, beside)) > len(beside):
        return False  # a row of a transposed table
    figures = len(header.having(*NUMBER_ROLES))
    if header.having("criterion") or any(h.meaning.rank == FORCED or not is_vague(view, h.text) for h in scored):
        has_terms = any(heading.text and heading.position < scored[0].position for heading in header.headings)
        return label is not None or figures > 1 or (has_terms and scored[0].role in CRITERIA)
    return of_models and (len(header.headings) == 2 or figures > 1 or bool(header.having("set", "data", "unit", "use")))


def _layout(header: Header, label: Heading | None, keys: list[Heading]) -> Layout:
    last = max(heading.position for heading in header.headings if heading is label or heading.role != "other")
    numbers = [heading for heading in header.having(*NUMBER_ROLES - RESULT_ROLES) if heading is not label]
    return Layout(
        [heading.position for heading in header.headings if heading.position <= last],
        label and label.position,
        [heading.position for heading in keys],
        sorted({heading.position for heading in keys + numbers}),
    )


def _has_two_scores(view: View, body: Body, keys: list[Heading]) -> bool:
    scored = (row for row in body.rows if any(_is_figure(view.rows[row][heading.position]) for heading in keys))
    return next(scored, None) is not None and next(scored, None) is not None


def _has_scores(draft: Draft) -> bool:
    return bool(draft.first(*SCORE_ROLES, "delta") or (draft.first("loglik") and draft.first("k")))


def _lists_winners(draft: Draft, partition: Partition) -> bool:
    """A score for each species compares nothing."""
    delta = draft.first("delta")
    return len(set(partition)) == len(partition) or (delta is not None and not any(delta.numbers))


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
    is_also_k = label.role == "k" and all(map(is_numeral, cells[place]))  # the scores will tell
    columns[place : place + 1] = [labels, columns[place]] if is_also_k else [labels]
    return columns


def _cells(view: View, header: Header, rows: Sequence[int]) -> Iterator[Sequence[Cell]]:
    """Each column's cells. One that is merged downwards holds for all its rows."""
    merged = [place for place, row in enumerate(rows) if row in view.merges] if view.merges else []
    for heading in header.headings:
        column = view.columns[heading.position]
        if isinstance(rows, range) and not merged:
            yield column[rows.start : rows.stop]
            continue
        cells = list(map(column.__getitem__, rows))
        for place in merged:
            if (merge := view.merge_at(rows[place], heading.position)) and merge.top > header.bottom:
                cells[place] = column[merge.top]
        yield cells


def _mention_skipped(view: View, draft: Draft, body: Body) -> None:
    skipped = [view.line_name(row) for row in body.skipped if row <= body.rows[-1] + _NEAR_THE_TABLE]
    if skipped:
        more = " and more" if len(skipped) > _MOST_LISTED else ""
        draft.remarks.append(f"Read as summaries or notes, not as models: {', '.join(skipped[:_MOST_LISTED])}{more}.")


def _finished(view: View, draft: Draft, name: str, area: Area) -> Found:
    criterion = choose_criterion(draft)
    relative = score_by_deltas(draft, criterion)
    table = build_table(draft.columns, draft.lines, view.transposed)
    table.criterion, table.relative = criterion, relative
    if table.excluded:
        table.excluded.criterion = criterion
    if name:
        table.names = [" / ".join(filter(None, (name, own))) for own in table.names]
    return Found(table, view.on_sheet(area), draft.remarks)

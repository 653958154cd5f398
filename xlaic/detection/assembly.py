"""From a header and the rows under it to a candidate table."""

from collections.abc import Iterator, Sequence
from itertools import islice

from xlaic.detection.body import Body, BodyReader
from xlaic.detection.draft import Draft, Found
from xlaic.detection.headers import Header, Heading, sample_rows
from xlaic.detection.labels import are_statistics, complete_labels, drop_continuations, drop_emphasis, label_heading
from xlaic.detection.loose_headers import is_vague
from xlaic.detection.non_model_rows import KeyColumns
from xlaic.detection.own_reports import keep_refusals
from xlaic.detection.partitions import Partition
from xlaic.detection.roles import choose_criterion, score_by_deltas, settle_roles
from xlaic.detection.sample_sizes import settle_sample_size
from xlaic.detection.sets import part_into_sets
from xlaic.detection.view import View, mostly
from xlaic.detection.winners import heads_winners
from xlaic.reading.addresses import Area
from xlaic.reading.candidates import build_table, make_columns
from xlaic.reading.cells import Cell, CellError, key
from xlaic.reading.column import Column
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import FORCED, NUMBER_ROLES, OTHER, RESULT_ROLES, SCORE_ROLES, Meaning
from xlaic.statistics import CRITERIA

_SUREST_FIRST = (*CRITERIA, "score", "loglik", "delta")
_NEAR_THE_TABLE = 8  # rows; the report does not list what was skipped further down
_MOST_LISTED = 12  # skipped rows; more would bury the rest of the account


def assemble(view: View, header: Header, stop: int) -> Found | None:
    """The table under a header, or None if it is no comparison of models."""
    ranking = sorted(header.having(*_SUREST_FIRST), key=lambda heading: _SUREST_FIRST.index(heading.role))
    rows = sample_rows(view, header, ranking[0])
    scored = [heading for heading in ranking if any(map(_is_figure, view.columns[heading.position][rows]))]
    label = label_heading(view, header, rows)
    if not _is_comparison(view, header, label, ranking, scored):
        return None
    body = BodyReader(view, _layout(header, label, scored or ranking), header.bottom + 1, stop).read()
    is_plainly_of_models = label is not None and label.role == "model" and not view.transposed
    if not body.rows or not (is_plainly_of_models or _has_two_scores(view, body, scored)):
        return None
    return _from_body(view, header, label, body)


def assemble_rows(view: View, header: Header) -> Found | None:
    """The table of a view that is nothing but a header and its models, with the labels first."""
    return _from_body(view, header, header.headings[0], Body(range(1, view.height), [], {}, [], []))


def _from_body(view: View, header: Header, label: Heading | None, body: Body) -> Found | None:
    headed = label is not None and label.role == "model"
    is_plainly_of_models = headed and not view.transposed
    draft = Draft(_columns(view, header, body, label), body.rows)
    if not draft.is_for_xlaic:
        settle_roles(draft)
        has_scores = draft.first(*SCORE_ROLES, "delta") or (draft.first("loglik") and draft.first("k"))
        if not has_scores or (are_statistics(draft.label) and not is_plainly_of_models):
            return None
        drop_emphasis(draft)
        drop_continuations(draft)
    partition = part_into_sets(view, draft, body)
    settle_sample_size(draft, partition)
    if not draft.is_for_xlaic:
        if not headed and _compares_nothing(draft, partition) and not heads_winners(view, draft.label.header):
            return None
        complete_labels(view, draft, partition, headed)
    _mention_skipped(view, draft, body)
    return _finished(view, draft, header.name, Area(header.top, header.left, body.rows[-1], header.right))


def _is_figure(cell: Cell) -> bool:
    return is_numeral(cell) or isinstance(cell, CellError)


def _is_comparison(
    view: View, header: Header, label: Heading | None, ranking: list[Heading], scored: list[Heading]
) -> bool:
    """True under a criterion's name. A vague header, such as `Score`, needs a column of models beside it."""
    is_headed = label is not None and label.role == "model" and key(label.text) != "name"
    of_models = is_headed or (label is not None and label.meaning.rank == FORCED)
    if not scored:
        return of_models and not view.transposed and ranking[0].role in CRITERIA
    beside = (view.rows[header.bottom][h.position] for h in header.headings if h.position > scored[0].position)
    if not of_models and mostly(map(is_numeral, beside)):
        return False  # a row of a transposed table
    has_more_figures = len(header.having(*NUMBER_ROLES)) > 1
    is_vaguely_headed = all(heading.meaning.rank != FORCED and is_vague(view, heading.text) for heading in scored)
    if is_vaguely_headed and not header.having("criterion"):
        has_basis = bool(header.having("set", "data", "unit", "use"))
        return of_models and (len(header.headings) == 2 or has_more_figures or has_basis)
    has_terms = any(heading.text and heading.position < scored[0].position for heading in header.headings)
    return label is not None or has_more_figures or (has_terms and scored[0].role in CRITERIA)


def _layout(header: Header, label: Heading | None, ranking: list[Heading]) -> KeyColumns:
    last = next(h.position for h in reversed(header.headings) if h is label or h.role != "other")
    numbers = [heading for heading in header.having(*NUMBER_ROLES - RESULT_ROLES) if heading is not label]
    return KeyColumns(
        [heading.position for heading in header.headings if heading.position <= last],
        label.position if label else None,
        [heading.position for heading in ranking],
        sorted({heading.position for heading in ranking + numbers}),
        [heading.position for heading in header.having("criterion")],
        [heading.position for heading in header.having("delta")],
    )


def _has_two_scores(view: View, body: Body, ranking: list[Heading]) -> bool:
    scored = (row for row in body.rows if any(_is_figure(view.rows[row][heading.position]) for heading in ranking))
    return len(list(islice(scored, 2))) == 2


def _compares_nothing(draft: Draft, partition: Partition) -> bool:
    """True if every set has one row, or all deltas are zero."""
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


def _mention_skipped(view: View, draft: Draft, body: Body) -> None:
    skipped = [view.line_name(row) for row in body.skipped if row <= body.rows[-1] + _NEAR_THE_TABLE]
    if skipped:
        more = " and more" if len(skipped) > _MOST_LISTED else ""
        draft.remarks.append(f"Read as summaries or notes, not as models: {', '.join(skipped[:_MOST_LISTED])}{more}.")


def _finished(view: View, draft: Draft, name: str, area: Area) -> Found:
    criterion = choose_criterion(draft)
    relative = score_by_deltas(draft, criterion)
    table = build_table(draft.columns, draft.lines, view.transposed)
    table.criterion, table.relative, table.locate = criterion, relative, view.locate
    if table.excluded:
        table.excluded.criterion, table.excluded.locate = criterion, view.locate
    if draft.events:
        events = {table.set_of(row): draft.events[line] for row, line in enumerate(table.lines) if line in draft.events}
        table.events += [event._replace(set=index) for index, event in events.items()]
    if view.locate:  # the report cannot name its columns by their letters
        used = [each for each in table.all_columns if each.role not in ("other", "set", "model")]
        draft.remarks.insert(0, "Read: " + ", ".join(f'{each.role} "{each.header}"' for each in used) + ".")
    keep_refusals(table)
    if name:
        table.names = [" / ".join(filter(None, (name, own))) for own in table.names]
    return Found(table, view.on_sheet(area), draft.remarks)

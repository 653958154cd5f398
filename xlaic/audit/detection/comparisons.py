"""Whether what stands under a header is a comparison of models at all."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from xlaic.reading.addresses import Area, Locator
from xlaic.reading.candidates import Table
from xlaic.reading.cells import Cell, key
from xlaic.reading.models.assembly import draft_of, table_of
from xlaic.reading.models.body import Body, BodyReader
from xlaic.reading.models.headers import Header, Heading, sample_rows
from xlaic.reading.models.labels import are_statistics, label_heading
from xlaic.reading.models.loose_headers import is_vague
from xlaic.reading.models.non_model_rows import key_columns, ranking_headings
from xlaic.reading.models.view import View, is_figure, mostly
from xlaic.reading.models.winners import heads_winners
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import FORCED, NUMBER_ROLES, SCORE_ROLES, Meaning
from xlaic.statistics import CRITERIA

_NEAR_THE_TABLE = 8  # rows; the report does not list what was skipped further down
_LIKEST_AIC = ("AICc", "QAICc", "QAIC", "BIC")


class Found(NamedTuple):
    table: Table
    area: Area  # on the sheet


def comparison_under(view: View, header: Header, stop: int) -> Found | None:
    ranking, scored = ranking_headings(view, header)
    label = label_heading(view, header, sample_rows(view, header, ranking[0]))
    if not _heads_comparison(view, header, label, ranking, scored):
        return None
    body = BodyReader(view, key_columns(view, header, label), header.bottom + 1, stop).read()
    with_scores = (row for row in body.rows if any(is_figure(view.rows[row][each.position]) for each in scored))
    if not body.rows or not (_is_plainly_of_models(view, label) or len(list(islice(with_scores, 2))) == 2):
        return None
    near = [row for row in (*body.skipped, *body.foreign) if row <= body.rows[-1] + _NEAR_THE_TABLE]
    return _comparison_in(view, header, label, body._replace(skipped=near))


def comparison_laid_out(
    view: View, figures: Sequence[tuple[str, Meaning]], rows: Sequence[Sequence[Cell]], locate: Locator, name: str = ""
) -> Found | None:
    """Models whose cells form no table on the sheet, read as one. Each row is a label and then the named figures."""
    headings = [Heading(place, *each) for place, each in enumerate([("Model", Meaning("model")), *figures])]
    table = view.with_rows([[heading.text for heading in headings], *rows], locate)
    body = Body(range(1, len(rows) + 1), [], {}, [], [], [])
    return _comparison_in(table, Header(0, 0, headings, name), headings[0], body)


def _comparison_in(view: View, header: Header, label: Heading | None, body: Body) -> Found | None:
    is_headed = label is not None and label.role == "model"
    draft = draft_of(view, header, label, body)
    has_scores = draft.first(*SCORE_ROLES, "delta") or (draft.first("loglik") and draft.first("k"))
    is_of_statistics = are_statistics(draft.label) and not _is_plainly_of_models(view, label)
    if not draft.is_for_xlaic and (not has_scores or is_of_statistics):
        return None
    delta = draft.first("delta")
    table = table_of(view, draft, body, is_headed)
    compares_nothing = len(table.names) == len(draft.lines) or (delta is not None and not any(delta.numbers))
    if compares_nothing and not (is_headed or draft.is_for_xlaic or heads_winners(view, draft.label.header)):
        return None
    if header.name:
        table.names = [" / ".join(filter(None, (header.name, own))) for own in table.names]
    _choose_criterion(table)
    return Found(table, view.on_sheet(Area(header.top, header.left, body.rows[-1], header.right)))


def _is_plainly_of_models(view: View, label: Heading | None) -> bool:
    return label is not None and label.role == "model" and not view.transposed


def _heads_comparison(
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


def _choose_criterion(table: Table) -> None:
    """Nobody is there to ask, and the report gives the ranking by the others too."""
    stated = [name for name in _LIKEST_AIC if name in table.columns]
    if table.criterion is None and len(stated) > 1 and {"AIC", "score"}.isdisjoint(table.columns):
        table.criterion = stated[0]
        if table.excluded:
            table.excluded.criterion = stated[0]

"""Where blocks may lie: at each score that stands outside the tables, with a caption of its own."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from xlaic.audit.detection.named_figures import (
    TALLEST,
    WIDEST,
    Figure,
    figures_at,
    has_outcome,
    may_caption_score,
    run_of_captions,
)
from xlaic.reading.addresses import Area
from xlaic.reading.cells import Cell, is_blank
from xlaic.reading.models.criterion_lines import states_criterion
from xlaic.reading.models.group_names import mentions
from xlaic.reading.models.view import RANKING_ROLES, View


class Site(NamedTuple):
    """The cells about a score, as far as the scores of its neighbours."""

    view: View
    score: Figure
    left: int  # the column of its captions, or of the first of them
    rows: range
    columns: range
    free: Mapping[int, Sequence[Cell]]  # the sheet's rows, without the cells of its tables


def sites_on(view: View, taken: Sequence[Area]) -> list[Site]:
    """A site for each score outside the areas that are taken, column by column."""
    lanes: dict[int, list[Figure]] = {}
    free = _free_rows(view, taken)
    for score in _one_for_each_block(view, _captioned_scores(view, free)):
        is_over_figure = score.value_place[0] > score.place[0]
        left = run_of_captions(view, *score.place).start if is_over_figure else score.place[1]
        lanes.setdefault(left, []).append(score)
    lefts = sorted(lanes)
    sites = []
    for left, (start, stop) in zip(lefts, pairwise([0, *lefts[1:], view.width]), strict=False):
        columns = range(max(start, left - WIDEST), min(stop, left + WIDEST))
        edges = [-1, *(score.value_place[0] for score in lanes[left]), view.height]
        for above, score, below in zip(edges, lanes[left], edges[2:], strict=False):
            sites.append(Site(view, score, left, range(above + 1, below), columns, free))
    return sites


def _captioned_scores(view: View, rows: Mapping[int, Sequence[Cell]]) -> list[Figure]:
    texts = (cell for cell in set(chain.from_iterable(rows.values())) if isinstance(cell, str))
    captions: set[Cell] = {text for text in texts if may_caption_score(view, text)}
    if not captions:
        return []
    places = [(row, column) for row, cells in rows.items() for column, cell in enumerate(cells) if cell in captions]
    figures = (figure for place in places if not states_criterion(view, *place) for figure in figures_at(view, *place))
    return [figure for figure in figures if figure.meaning.role in RANKING_ROLES]


def _free_rows(view: View, taken: Sequence[Area]) -> dict[int, Sequence[Cell]]:
    """The rows with the cells of tables blanked. Those that a table fills are not looked at."""
    whole = sorted(area for area in taken if view.locate or area.right - area.left + 1 >= view.width)
    starts, stops = [0, *(area.bottom + 1 for area in whole)], [*(area.top for area in whole), view.height]
    rows = {row: view.rows[row] for gap in map(range, starts, stops) for row in gap}
    for top, left, bottom, right in set(taken) - set(whole):
        for row in filter(rows.__contains__, range(top, bottom + 1)):
            rows[row] = [*rows[row][:left], *[None] * (right - left + 1), *rows[row][right + 1 :]]
    return rows


def _one_for_each_block(view: View, figures: Sequence[Figure]) -> list[Figure]:
    """The figures of the kind that the most blocks give, and one of another kind for each block that lacks it."""
    is_of_a_model = mentions(view.vocabulary, "families", view.sheet)
    given = [each for each in figures if has_outcome(view, each) or (is_of_a_model and is_blank(each.value))]
    counts = Counter(role for role, _ in dict.fromkeys((each.meaning.role, each.value) for each in given))
    if not counts:
        return []
    role = max(counts, key=lambda each: (counts[each], each != "loglik"))
    scores = [each for each in given if each.meaning.role == role]
    if counts[role] == 1 and is_of_a_model:
        return scores[:1]  # however often it is shown
    patterns = {(each.caption, each.place[1]) for each in scores}
    scores += [each for each in figures if (each.caption, each.place[1]) in patterns and not has_outcome(view, each)]
    rare = [each for each in given if each.meaning.role != "loglik" and counts[each.meaning.role] < counts[role]]
    rows = {each.place[0] for each in scores}
    scores += [each for each in rare if rows.isdisjoint(_rows_of_captions(view, each))]
    scores = sorted(dict.fromkeys(scores), key=lambda each: each.place[::-1])
    return scores[:1] + [each for before, each in pairwise(scores) if not _restates(view, before, each)]


def _rows_of_captions(view: View, figure: Figure) -> Iterator[int]:
    """The rows above and below a caption, as far as its column is filled and a block may reach."""
    row, column = figure.place
    for side in range(row, view.height), range(row, -1, -1):
        yield from takewhile(lambda each: not is_blank(view.rows[each][column]), side[:TALLEST])


def _restates(view: View, first: Figure, second: Figure) -> bool:
    """True for two kinds of one figure in one block, such as `Log Likelihood` and `Full Log Likelihood`."""
    is_next = second.place[1] == first.place[1] and second.place[0] - first.place[0] <= 2
    is_other_kind = first.meaning.role == second.meaning.role and first.caption != second.caption
    return is_next and is_other_kind and not mentions(view.vocabulary, "families", second.caption)

"""Tables with one set a row, where the rows are data sets and each model has a column: `region | AIC gamma | AIC t`."""

import math
from collections.abc import Iterator

from xlaic.detection.agreement import median
from xlaic.detection.asides import Layout
from xlaic.detection.body import read_body
from xlaic.detection.draft import Found
from xlaic.detection.headers import Header, sample_rows
from xlaic.detection.view import View
from xlaic.statistics import CRITERIA
from xlaic.table.addresses import Area
from xlaic.table.candidates import build_table, make_columns
from xlaic.table.cells import Cell, is_blank
from xlaic.table.numerals import to_number
from xlaic.table.vocabulary import Meaning

_CLOSER = 3  # times, by which the scores of a row must lie closer together than those of a column


def has_sets_in_rows(view: View, blocks: list[Header]) -> bool:
    """The first heading says so, or the scores do: those of one set lie close together."""
    if len(blocks) < 2 or any(block.having("model") or not block.having(*CRITERIA) for block in blocks):
        return False
    first = blocks[0].headings[0]
    if first.role in ("set", "data", "response") or view.hints("set_headers", first.text):
        return True
    scores = [block.having(*CRITERIA)[0] for block in blocks]
    rows = view.rows[sample_rows(view, blocks[0], scores[0])]
    numbers = [[to_number(row[score.position]) or math.nan for score in scores] for row in rows]
    numbers = [row for row in numbers if math.isfinite(sum(row))]
    if len(numbers) < 2:
        return False
    along, down = (median(max(line) - min(line) for line in lines) for lines in (numbers, zip(*numbers, strict=True)))
    return _CLOSER * along < down


def models_across(view: View, blocks: list[Header], stop: int) -> Iterator[Found]:
    header, scores = blocks[0], [block.having(*CRITERIA)[0] for block in blocks]
    positions = [heading.position for heading in scores]
    label = None if header.left in positions else header.left
    layout = Layout(sorted({header.left, *positions}), label, positions, positions)
    meanings = [Meaning("model"), scores[0].meaning, Meaning("set")]
    for row in read_body(view, layout, header.bottom + 1, stop).rows:
        name = (label is not None and view.text(row, label)) or view.line_name(row)
        cells: list[list[Cell]] = [
            [block.name for block in blocks],
            [view.rows[row][position] for position in positions],
            [name] * len(blocks),
        ]
        if not all(map(is_blank, cells[1])):
            places = [header.bottom, row, row]
            columns = make_columns(["", scores[0].role, ""], meanings, places, cells, view.vocabulary, view.notation())
            area = view.on_sheet(Area(header.top, header.left, row, max(positions)))
            yield Found(build_table(columns, positions, not view.transposed), area, ["Each row is a set."])

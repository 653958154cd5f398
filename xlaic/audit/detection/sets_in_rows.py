"""Tables with one set a row, where the rows are data sets and each model has a column: `region | AIC gamma | AIC t`."""

import math
from collections.abc import Iterator

from xlaic.audit.detection.comparisons import Found
from xlaic.reading.addresses import Area
from xlaic.reading.candidates import in_sets, make_columns, make_table
from xlaic.reading.cells import Cell, is_blank
from xlaic.reading.models.body import BodyReader
from xlaic.reading.models.headers import Header, sample_rows
from xlaic.reading.models.non_model_rows import KeyColumns
from xlaic.reading.models.view import View
from xlaic.reading.numerals import to_number
from xlaic.reading.summary_rows import median
from xlaic.reading.vocabulary import Meaning
from xlaic.statistics import CRITERIA

_CLOSER = 3  # scores of one set lie at least this many times closer together than those of different data


def has_sets_in_rows(view: View, blocks: list[Header], stop: int) -> bool:
    """True if the first heading names data sets, or the scores lie close together along the rows."""
    if len(blocks) < 2 or any(block.having("model") or not block.having(*CRITERIA) for block in blocks):
        return False
    first = blocks[0].headings[0]
    if first.role in ("set", "data", "response") or view.hints("set_headers", first.text):
        return True
    scores = [block.having(*CRITERIA)[0] for block in blocks]
    sample = sample_rows(view, blocks[0], scores[0])
    rows = view.rows[sample.start : min(sample.stop, stop)]
    numbers = [[to_number(row[score.position]) or math.nan for score in scores] for row in rows]
    numbers = [row for row in numbers if math.isfinite(sum(row))]
    if len(numbers) < 2:
        return False
    along = median(max(row) - min(row) for row in numbers)
    down = median(max(column) - min(column) for column in zip(*numbers, strict=True))
    return _CLOSER * along < down


def table_for_each_row(view: View, blocks: list[Header], stop: int) -> Iterator[Found]:
    header, scores = blocks[0], [block.having(*CRITERIA)[0] for block in blocks]
    positions = [heading.position for heading in scores]
    label = None if header.left in positions else header.left
    layout = KeyColumns(sorted({header.left, *positions}), label, positions, positions)
    meanings = [Meaning("model"), scores[0].meaning, Meaning("set")]
    for row in BodyReader(view, layout, header.bottom + 1, stop).read().rows:
        name = "" if label is None else view.text(row, label)
        figures = [view.rows[row][position] for position in positions]
        if not all(map(is_blank, figures)):
            cells: list[list[Cell]] = [[b.name for b in blocks], figures, [name or view.line_name(row)] * len(blocks)]
            places = [header.bottom, row, row]
            columns = make_columns(["", scores[0].role, ""], meanings, places, cells, view.vocabulary, view.notation())
            area = view.on_sheet(Area(header.top, header.left, row, max(positions)))
            table = make_table(columns, positions, not view.transposed)
            table.locate = view.locate
            table.account.remarks.append("Each row is a set.")
            yield Found(in_sets(table), area)

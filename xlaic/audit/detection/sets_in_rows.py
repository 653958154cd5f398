"""Tables with one set a row, where the rows are data sets and each model has a column: `region | AIC gamma | AIC t`."""

import math
from collections.abc import Hashable, Iterator
from functools import partial

from xlaic.audit.detection.comparisons import Found, comparison_laid_out
from xlaic.audit.detection.side_by_side import without_name
from xlaic.reading.addresses import Area
from xlaic.reading.cells import is_blank, quoted
from xlaic.reading.models.account import some
from xlaic.reading.models.body import BodyReader
from xlaic.reading.models.headers import Header, Heading, sample_rows
from xlaic.reading.models.non_model_rows import KeyColumns
from xlaic.reading.models.view import View
from xlaic.reading.numerals import to_number
from xlaic.reading.summary_rows import median
from xlaic.statistics import CRITERIA

_CLOSER = 3  # scores of one set lie at least this many times closer together than those of different data


def has_sets_in_rows(view: View, blocks: list[Header], stop: int) -> bool:
    """True if the rows are named as data sets, or the scores lie close together along the rows."""
    if len(blocks) < 2 or any(block.having("model") or not block.having(*CRITERIA) for block in blocks):
        return False
    scores = [block.having(*CRITERIA)[0] for block in blocks]
    sample = sample_rows(view, blocks[0], scores[0])
    rows = view.rows[sample.start : min(sample.stop, stop)]
    numbers = [[to_number(row[score.position]) or math.nan for score in scores] for row in rows]
    is_one_line = sum(any(map(math.isfinite, row)) for row in numbers) < 2
    if view.transposed and is_one_line and not scores[0].qualifier:
        return False  # a block for each model, under a line such as `Book | Motor`
    if (names := _names_of_rows(view, blocks)) and _heads_data_sets(view, names):
        return True
    numbers = [row for row in numbers if math.isfinite(sum(row))]
    if len(numbers) < 2:
        return False
    along = median(max(row) - min(row) for row in numbers)
    down = median(max(column) - min(column) for column in zip(*numbers, strict=True))
    return _CLOSER * along < down


def _names_of_rows(view: View, blocks: list[Header]) -> Heading | None:
    """The first column, if the blocks share it, or else the last, if it names data sets."""
    first, last = blocks[0].headings[0], blocks[-1].headings[-1]
    if first == blocks[1].headings[0]:
        return first
    return last if _heads_data_sets(view, last) else None


def _heads_data_sets(view: View, heading: Heading) -> bool:
    return heading.role in ("set", "data", "response") or view.hints("set_headers", heading.text)


def table_for_each_row(view: View, blocks: list[Header], stop: int) -> Iterator[Found]:
    header, scores = blocks[0], [block.having(*CRITERIA)[0].position for block in blocks]
    label = names.position if (names := _names_of_rows(view, blocks)) else None
    layout = KeyColumns(sorted({header.left if label is None else label, *scores}), label, scores, scores)
    models = list(zip(*_figures(blocks), strict=True))
    captions = [(without_name(each.text, header.name) or each.text, each.meaning) for each in models[0]]
    read = {heading.position for model in models for heading in model}
    if label is not None:
        read.add(label)
    remark = f"Each {'column' if view.transposed else 'row'} is a set."
    if unread := _unread(blocks, read):
        remark += f" Not read, since not every model has its own: {some(unread)}."

    def locate(row: int, line: int, column: int) -> str:
        if column == 0:
            return view.address(header.bottom, scores[line - 1])
        return view.address(row, models[line - 1][column - 1].position)

    for row in BodyReader(view, layout, header.bottom + 1, stop).read().rows:
        cells = view.rows[row]
        if all(is_blank(cells[score]) for score in scores):
            continue
        name = "" if label is None else view.text(row, label)
        lines = [[block.name, *(cells[h.position] for h in own)] for block, own in zip(blocks, models, strict=True)]
        if found := comparison_laid_out(view, captions, lines, partial(locate, row), name or view.line_name(row)):
            found.table.account.remarks.insert(0, remark)
            yield found._replace(area=view.on_sheet(Area(header.top, header.left, row, max(read))))


def _figures(blocks: list[Header]) -> list[list[Heading]]:
    """For each kind of figure that every model has, its column in each block. Only n may be one column for all."""
    by_kind = [{_kind(block, each): each for each in reversed(block.headings)} for block in blocks]
    common = [kind for kind in reversed(by_kind[0]) if all(kind in own for own in by_kind)]
    figures = [[own[kind] for own in by_kind] for kind in common]
    return [each for each in figures if each[0] != each[1] or each[0].role == "n"]


def _unread(blocks: list[Header], read: set[int]) -> list[str]:
    texts = dict.fromkeys(each.text for block in blocks for each in block.headings if each.position not in read)
    names = {"", *(block.name for block in blocks)}
    return [quoted(text) for text in texts if text not in names]


def _kind(block: Header, heading: Heading) -> Hashable:
    return without_name(heading.text, block.name) if heading.role == "other" else heading.meaning._replace(rank=0)

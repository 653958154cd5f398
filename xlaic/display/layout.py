"""The blocks that a workbook has room for, stacked into one array."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xlaic.engine.phrases import described
from xlaic.engine.rules import RuleBook
from xlaic.reading.cells import Cell, Grid, to_text

Row = Mapping[str, Cell]
LINE, VALUE = "line", "value"  # the one key of a block of prose, and of a block of one cell
LONGEST_TEXT = 255  # Excel may refuse an array that holds a longer one
_MOST_CELLS = 5_000_000
_CUT = " ..."


class Room(NamedTuple):
    rows: int
    keys: Sequence[str]
    letters: int  # in a line of prose


def read_layout(layout: Grid, rules: RuleBook) -> dict[str, Room]:
    """Each row has a block's name, its rows, its keys with | between them and, for prose, the letters in a line."""
    rooms = {}
    for cells in layout:
        name, rows, keys, letters = [*cells, *[None] * 4][:4]
        if not (isinstance(rows, float) and 1 <= rows <= _MOST_CELLS):
            raise rules.refusal("argument-wrong", name="layout", value=described(rows), wanted="a number of rows")
        width = letters if isinstance(letters, float) and 20 <= letters <= LONGEST_TEXT else LONGEST_TEXT
        rooms[to_text(name)] = Room(int(rows), to_text(keys).split("|"), int(width))
    if sum(room.rows for room in rooms.values()) * _width(rooms) > _MOST_CELLS:
        raise rules.refusal("argument-wrong", name="layout", value="too many cells", wanted=f"at most {_MOST_CELLS:,}")
    return rooms


def _width(rooms: Mapping[str, Room]) -> int:
    return max((len(room.keys) for room in rooms.values()), default=1)


def stacked(blocks: Mapping[str, Sequence[Row]], rooms: Mapping[str, Room]) -> tuple[tuple[Cell, ...], ...]:
    """A block or a key that the workbook asks for, and that has nothing to say, is blank."""
    width = _width(rooms)
    array = []
    for name, room in rooms.items():
        rows = blocks.get(name, ())
        rows = _wrapped(rows, room) if list(room.keys) == [LINE] else _within(rows, room)
        for row in [*rows, *[dict[str, Cell]()] * (room.rows - len(rows))]:
            cells = [array_cell(row.get(key)) for key in room.keys]
            array.append((*cells, *[""] * (width - len(cells))))
    return tuple(array)


def _wrapped(paragraphs: Sequence[Row], room: Room) -> Sequence[Row]:
    """A spreadsheet does not fit a row's height to its formula's text, so each line of prose has a row."""
    texts = [to_text(paragraph[LINE]) for paragraph in paragraphs]
    lines = [line for text in texts for line in textwrap.wrap(text, room.letters, break_on_hyphens=False)]
    if len(lines) > room.rows:
        lines = textwrap.wrap(
            " ".join(texts), room.letters, break_on_hyphens=False, max_lines=room.rows, placeholder=_CUT
        )
    return [{LINE: line} for line in lines]


def _within(rows: Sequence[Row], room: Room) -> Sequence[Row]:
    """The last row that fits says how many do not."""
    if len(rows) <= room.rows:
        return rows
    kept = rows[: room.rows - 1]
    label = next((key for key in room.keys if isinstance(rows[-1].get(key), str)), room.keys[0])
    return [*kept, {label: f"and {len(rows) - len(kept):,} more"}]


def shortened(text: str, letters: int, ending: str) -> str:
    """Cut at the end of a sentence if one fits, and otherwise between words."""
    if len(text) <= letters:
        return text
    whole_sentences = text[: letters - len(ending)].rpartition(". ")[0]
    return f"{whole_sentences}.{ending}" if whole_sentences else textwrap.shorten(text, letters, placeholder=_CUT)


def array_cell(cell: Cell) -> Cell:
    if isinstance(cell, str) and len(cell) > LONGEST_TEXT:
        return shortened(cell, LONGEST_TEXT, _CUT)
    if cell == math.inf:
        return "infinite"
    return "" if cell is None or (isinstance(cell, float) and not math.isfinite(cell)) else cell

"""The text of a reference, as a function from the formula's place to the cells that it means."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from xlaic.formulas.engine import QUOTED
from xlaic.formulas.grid import Grid, Ref, Task, Value
from xlaic.formulas.values import NotComputed
from xlaic.table.addresses import Area, column_index
from xlaic.table.cells import VALUE_ERROR, Cell
from xlaic.workbook.structure import Table
from xlaic.workbook.worksheet import LAST_COLUMN, LAST_ROW

Evaluator = Callable[[Task], Value]
Line = tuple[int, int]  # a row or column: 1 if it moves with the formula, else 0; and its distance or its number

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[1-9][0-9]{0,6}"
_AREA = re.compile(rf"({_COLUMN})({_ROW})(?::({_COLUMN})({_ROW}))?|({_COLUMN}):({_COLUMN})|({_ROW}):({_ROW})")
_MOVABLE = re.compile(
    rf"(?<![\w.\\?$])(?:({_COLUMN})({_ROW})|({_COLUMN}):({_COLUMN})|({_ROW}):({_ROW}))(?![\w.\\?$(!\[])|{QUOTED}"
)
_SHEET = re.compile(r"(?:'((?:[^']|'')*+)'|(\[[^\]]*\][^!\[]*|[^'!\[]+))!(.*)", re.DOTALL)
_TABLE_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*+)\]", re.DOTALL)
_new = tuple.__new__  # a third of the time that a named tuple's own constructor takes


class ExternalLink(NotComputed):
    pass


@lru_cache(maxsize=1 << 15)
def _line(text: str, origin: int) -> Line | None:
    name = text.removeprefix("$")
    index, last = (int(name) - 1, LAST_ROW) if name[0] <= "9" else (column_index(name), LAST_COLUMN)
    if index > last:
        return None
    return (1, index - origin) if len(name) == len(text) else (0, index)


@lru_cache(maxsize=1 << 12)
def _spelled(kind: int | None, first: Line, second: Line) -> str:
    return f"\0{kind}{first}{second}"


def pattern_of(text: str, row: int, column: int) -> str:
    """A key that is the same for formulas that are copies of each other, so that they are compiled once."""

    def relative(match: re.Match[str]) -> str:
        kind = match.lastindex
        if kind is None:
            return match[0]
        first = _line(match[kind - 1], row if kind == 6 else column)
        second = _line(match[kind], column if kind == 4 else row)
        return _spelled(kind, first, second) if first and second else match[0]

    return _MOVABLE.sub(relative, text)


def copier(text: str, row: int) -> Callable[[int], str]:
    """What a formula's text becomes when it is copied to another row. To spell that is quicker than to read it."""
    distances: dict[int, int] = {}

    def slot(match: re.Match[str]) -> str:
        kind = match.lastindex
        if kind not in (2, 6) or not _line(match[kind - 1], 0) or not _line(match[kind], 0):
            return match[0]
        return (":" if kind == 6 else "").join(
            f"{{{distances.setdefault(int(part) - row, len(distances))}}}" if part.isdigit() else part
            for part in (match[kind - 1], match[kind])
        )

    spell = _MOVABLE.sub(slot, text.replace("{", "{{").replace("}", "}}")).format
    lowest, highest = min(distances, default=0), max(distances, default=0)
    return lambda to: spell(*[str(to + d) for d in distances]) if -lowest < to <= LAST_ROW - highest else ""


def split_sheet(text: str) -> tuple[str | None, str]:
    match = _SHEET.fullmatch(text)
    if not match:
        return None, text
    sheet = match[2] or match[1].replace("''", "'")
    if "[" in sheet or "\\" in sheet or "/" in sheet:
        if sheet == "[0]":  # this workbook
            return None, match[3]
        raise ExternalLink(f"it has an external link to another workbook ({text})")
    if ":" in sheet:
        raise NotComputed(f"it refers to several sheets at once ({text})")
    return sheet, match[3]


class OneCell:
    """A reference to one cell, which most references are."""

    __slots__ = ("_column", "_row", "grid")

    def __init__(self, grid: Grid, row: Line, column: Line) -> None:
        self.grid, self._row, self._column = grid, row, column

    def __call__(self, task: Task) -> Ref:
        (a, top), (c, left) = self._row, self._column
        row, column = (a * task.row + top) & LAST_ROW, (c * task.column + left) & LAST_COLUMN
        return _new(Ref, (self.grid, _new(Area, (row, column, row, column))))

    def read(self, task: Task) -> Cell:
        (a, top), (c, left) = self._row, self._column
        return self.grid.cell((a * task.row + top) & LAST_ROW, (c * task.column + left) & LAST_COLUMN)


def area_reference(text: str, grid: Grid, origin: tuple[int, int]) -> Evaluator | None:
    """`B2`, `$B$2:C9`, `B:C` or `2:9`, as written in the cell `origin`. None for any other text."""
    match = _AREA.fullmatch(text)
    if not match:
        return None
    rows = (match[2] or match[7] or "$1", match[4] or match[2] or match[8] or f"${LAST_ROW + 1}")
    columns = (match[1] or match[5] or "$A", match[3] or match[1] or match[6] or "$XFD")
    lines = [_line(name, start) for names, start in zip((rows, columns), origin, strict=True) for name in names]
    if None in lines:
        return None
    (a, top), (b, bottom), (c, left), (d, right) = filter(None, lines)
    if (a, top, c, left) == (b, bottom, d, right):
        return OneCell(grid, (a, top), (c, left))
    if not (a or b or c or d):
        fixed = Ref(grid, Area(min(top, bottom), min(left, right), max(top, bottom), max(left, right)))
        return lambda _: fixed

    def locate(task: Task) -> Ref:
        # References in defined names are saved as seen from A1, and wrap around the sheet's edges.
        r1, r2 = (a * task.row + top) & LAST_ROW, (b * task.row + bottom) & LAST_ROW
        c1, c2 = (c * task.column + left) & LAST_COLUMN, (d * task.column + right) & LAST_COLUMN
        if r1 > r2:
            r1, r2 = r2, r1
        if c1 > c2:
            c1, c2 = c2, c1
        return _new(Ref, (grid, _new(Area, (r1, c1, r2, c2))))

    return locate


def table_reference(text: str, tables: Mapping[str, Table], grids: Mapping[str, Grid]) -> Evaluator | None:
    """`Fits`, `Fits[AIC]`, `Fits[[#This Row],[k]:[n]]` and so on. None if no table is meant."""
    name, bracket, inside = text.lower().partition("[")
    if name in tables:
        return _table_part(text, inside, tables[name], grids)
    if name and bracket:
        raise NotComputed(f"it refers to a table that the workbook does not have ({text})")

    def own_table(task: Task) -> Value:
        """Within a table its name may be left out."""
        for table in tables.values():
            if table.sheet == task.grid.name and table.area.holds(task.row, task.column):
                return _table_part(text, inside, table, grids)(task)
        raise NotComputed(f"it refers to {text} outside a table")

    return own_table if bracket else None


def _table_part(text: str, inside: str, table: Table, grids: Mapping[str, Grid]) -> Evaluator:
    inside = inside.removesuffix("]")
    items = ["#this row"] if inside.startswith("@") else []
    inside = inside.removeprefix("@")
    items += _TABLE_ITEM.findall(inside) if inside.lstrip().startswith("[") else [inside] * bool(inside)
    top, left, bottom, right = table.area
    first, last = top + table.header_rows, bottom - table.total_rows
    bands = {"#all": (top, bottom), "#headers": (top, first - 1), "#totals": (last + 1, bottom)}
    bands |= dict.fromkeys(("#data", "#this row"), (first, last))
    rows = [bands[item] for item in items if item in bands] or [(first, last)]
    names = [re.sub("'(.)", r"\1", item) for item in items if item not in bands]
    top, bottom = min(rows)[0], max(band[1] for band in rows)
    if top > bottom or len(names) > 2 or not set(names) <= set(table.columns):
        raise NotComputed(f"it refers to a part that the table does not have ({text})")
    if names:
        columns = [left + table.columns.index(name) for name in names]
        left, right = min(columns), max(columns)
    grid = grids[table.sheet.lower()]
    if "#this row" in items:
        return lambda task: (
            Ref(grid, Area(task.row, left, task.row, right)) if top <= task.row <= bottom else VALUE_ERROR
        )
    return lambda _: Ref(grid, Area(top, left, bottom, right))

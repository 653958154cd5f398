"""The text of a reference, as a function from the formula's place to the cells that it means."""

import re
from collections.abc import Mapping
from functools import lru_cache

from xlaic.formulas.formualizer_adapter import QUOTED
from xlaic.formulas.sheets import Expression, Ref, Task, Value, WorkingSheet
from xlaic.formulas.values import NotComputed
from xlaic.table.addresses import SHEET_COLUMNS, SHEET_ROWS, Area, column_index
from xlaic.table.cells import VALUE_ERROR, Cell
from xlaic.workbook.structure import NamedTable
from xlaic.workbook.worksheet import LAST_COLUMN, LAST_ROW

Line = tuple[bool, int]  # a row or column: whether it moves with the formula, and so its distance or else its number

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[1-9][0-9]{0,6}"
_AREA = re.compile(rf"({_COLUMN})({_ROW})(?::({_COLUMN})({_ROW}))?|({_COLUMN}):({_COLUMN})|({_ROW}):({_ROW})")
_CELL_OR_LINES = rf"{_COLUMN}{_ROW}|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW}"
_MOVABLE = re.compile(rf"(?<![\w.\\?$])({_CELL_OR_LINES})(?![\w.\\?$(!\[])|({QUOTED})")
_LINE = re.compile(f"{_COLUMN}|{_ROW}")
_SHEET = re.compile(r"(?:'((?:[^']|'')*+)'|(\[[^\]]*\][^!\[]*|[^'!\[]+))!(.*)", re.DOTALL)
_TABLE_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*+)\]", re.DOTALL)


class ExternalLink(NotComputed):
    """A reference to another workbook."""


@lru_cache(maxsize=1 << 15)
def _line(text: str, origin: int) -> Line | None:
    """A row such as `$2` or a column such as `B`, seen from the row or column `origin`. None if off the sheet."""
    name = text.removeprefix("$")
    index, last = (int(name) - 1, LAST_ROW) if name.isdigit() else (column_index(name), LAST_COLUMN)
    if index > last:
        return None
    return (True, index - origin) if name == text else (False, index)


@lru_cache(maxsize=1 << 12)
def _relative(reference: str, row: int, column: int) -> object:
    first, second = _LINE.findall(reference)
    are_rows = first[-1].isdigit(), second[-1].isdigit()
    lines = _line(first, row if are_rows[0] else column), _line(second, row if are_rows[1] else column)
    return (are_rows, lines) if all(lines) else reference


def pattern_of(text: str, row: int, column: int) -> tuple[object, ...]:
    """A key that is the same for formulas that are copies of each other, so that they are compiled once."""
    pieces = _MOVABLE.split(text)  # in threes: other text, a reference, a quoted text
    pieces[1::3] = [reference and _relative(reference, row, column) for reference in pieces[1::3]]
    return tuple(pieces)


def split_sheet(text: str) -> tuple[str | None, str]:
    """The sheet that a reference names, if any, and the rest of it."""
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

    def __init__(self, sheet: WorkingSheet, row: Line, column: Line) -> None:
        self.sheet, self.row, self.column = sheet, row, column

    def __call__(self, task: Task) -> Ref:
        row, column = _locate(self.row, task.row, SHEET_ROWS), _locate(self.column, task.column, SHEET_COLUMNS)
        return Ref(self.sheet, Area(row, column, row, column))

    def read(self, task: Task) -> Cell:
        return self.sheet.cell(
            _locate(self.row, task.row, SHEET_ROWS), _locate(self.column, task.column, SHEET_COLUMNS)
        )


def _locate(line: Line, origin: int, size: int) -> int:
    """A line's number. References in defined names are saved as seen from A1, and wrap around the sheet's edges."""
    moves, number = line
    return (origin + number) % size if moves else number


def area_reference(text: str, sheet: WorkingSheet, origin: tuple[int, int]) -> Expression | None:
    """`B2`, `$B$2:C9`, `B:C` or `2:9`, as written in the cell `origin`. None for any other text."""
    match = _AREA.fullmatch(text)
    if not match:
        return None
    rows = (match[2] or match[7] or "$1", match[4] or match[2] or match[8] or f"${LAST_ROW + 1}")
    columns = (match[1] or match[5] or "$A", match[3] or match[1] or match[6] or "$XFD")
    lines = [_line(name, start) for names, start in zip((rows, columns), origin, strict=True) for name in names]
    if None in lines:
        return None
    top, bottom, left, right = filter(None, lines)
    if (top, left) == (bottom, right):
        return OneCell(sheet, top, left)

    def locate(row: int, column: int) -> Ref:
        rows = _locate(top, row, SHEET_ROWS), _locate(bottom, row, SHEET_ROWS)
        columns = _locate(left, column, SHEET_COLUMNS), _locate(right, column, SHEET_COLUMNS)
        return Ref(sheet, Area(min(rows), min(columns), max(rows), max(columns)))

    if any(moves for moves, _ in (top, bottom, left, right)):
        return lambda task: locate(task.row, task.column)
    fixed = locate(0, 0)
    return lambda _: fixed


def table_reference(
    text: str, tables: Mapping[str, NamedTable], sheets: Mapping[str, WorkingSheet]
) -> Expression | None:
    """`Fits`, `Fits[AIC]`, `Fits[[#This Row],[k]:[n]]` and so on. None if no table is meant."""
    name, bracket, inside = text.lower().partition("[")
    if name in tables:
        return _table_part(text, inside, tables[name], sheets)
    if name and bracket:
        raise NotComputed(f"it refers to a table that the workbook does not have ({text})")

    def own_table(task: Task) -> Value:
        """Within a table its name may be left out."""
        for table in tables.values():
            if table.sheet == task.sheet.name and table.area.holds(task.row, task.column):
                return _table_part(text, inside, table, sheets)(task)
        raise NotComputed(f"it refers to {text} outside a table")

    return own_table if bracket else None


def _table_part(text: str, inside: str, table: NamedTable, sheets: Mapping[str, WorkingSheet]) -> Expression:
    inside = inside.removesuffix("]")
    items = ["#this row"] if inside.startswith("@") else []
    inside = inside.removeprefix("@")
    if inside:
        items += _TABLE_ITEM.findall(inside) if inside.lstrip().startswith("[") else [inside]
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
    sheet = sheets[table.sheet.lower()]
    if "#this row" in items:
        return lambda task: (
            Ref(sheet, Area(task.row, left, task.row, right)) if top <= task.row <= bottom else VALUE_ERROR
        )
    return lambda _: Ref(sheet, Area(top, left, bottom, right))

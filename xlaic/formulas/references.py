"""The text of a reference, as a function from the formula's place to the cells that it means."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat

from xlaic.files.structure import NamedTable
from xlaic.formulas.formualizer_adapter import QUOTED
from xlaic.formulas.sheets import Expression, Place, Ref, Task, Value, WorkingSheet
from xlaic.formulas.values import NotComputed
from xlaic.reading.addresses import SHEET_COLUMNS, SHEET_ROWS, Area, column_index
from xlaic.reading.cells import VALUE_ERROR, Cell

Sheets = Mapping[str, WorkingSheet]  # by name in lower case
Line = tuple[bool, int]  # a row or column: whether it moves with the formula, and so its distance or else its number

_COLUMN = r"\$?(?i:[A-W]?[A-Z]{1,2}|X[A-E][A-Z]|XF[A-D])"  # up to XFD: YRS1 is a name
_ROW = r"\$?[1-9][0-9]{0,6}"
_AREA = re.compile(rf"({_COLUMN})({_ROW})(?::({_COLUMN})({_ROW}))?|({_COLUMN}):({_COLUMN})|({_ROW}):({_ROW})")
_CELL_OR_LINES = rf"{_COLUMN}{_ROW}|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW}"
_MOVABLE = re.compile(rf"(?<![\w.\\?$])({_CELL_OR_LINES})(?![\w.\\?$(!\[])|{QUOTED}")
_MOVING_ROW, _LETTERS = re.compile(r"(?<!\$)1"), re.compile(r"\$?[A-Za-z]+")
_NUMBER = re.compile("([1-9][0-9]*)")
_SHEET = re.compile(r"(?:'((?:[^']|'')*+)'|(\[[^\]]*\][^!\[]*|[^'!\[]+))!(.*)", re.DOTALL)
_TABLE_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*+)\]", re.DOTALL)


class OutsideWorkbook(NotComputed):
    """A reference to no cell of this workbook."""


@lru_cache(maxsize=1 << 12)
def _line(text: str, origin: int) -> Line:
    """A row such as `$2` or a column such as `B`, seen from the row or column `origin`."""
    name = text.removeprefix("$")
    index = int(name) - 1 if name.isdigit() else column_index(name)
    return (True, index - origin) if name == text else (False, index)


@lru_cache(maxsize=1 << 12)
def _layout(between_numbers: tuple[str, ...], column: int) -> tuple[str, list[int]]:
    """A formula's text with its columns as distances, and which of its numbers are rows that move when it is copied."""

    def in_references(pattern: re.Pattern[str], new: Callable[[re.Match[str]], str], text: str) -> str:
        return _MOVABLE.sub(lambda found: pattern.sub(new, found[0]) if found[1] else found[0], text)

    marked = in_references(_MOVING_ROW, lambda _: "2", "1".join(between_numbers))  # 2 for a row that moves, else 1
    relative = in_references(_LETTERS, lambda letters: f"\0{_line(letters[0], column)}", marked)
    return relative, [index for index, mark in enumerate(_NUMBER.findall(marked)) if mark == "2"]


@lru_cache(maxsize=1 << 12)  # the copies of a shared formula all have its first cell's text
def pattern_of(text: str, row: int, column: int) -> tuple[object, ...]:
    """A key that is the same for formulas that are copies of each other, so that they are compiled once."""
    pieces = _NUMBER.split(text)
    layout, moving = _layout(tuple(pieces[::2]), column)
    numbers = pieces[1::2]
    for index in moving:
        if (line := float(numbers[index])) > SHEET_ROWS:  # the end of a name
            return text, row, column
        numbers[index] = line - row
    return layout, *numbers


def copied_down(text: str, written_at: tuple[int, int], rows: range) -> Iterator[str]:
    """A formula's text as it would stand in each of these rows of the column that it was written in, while it fits."""
    row, column = written_at
    pieces = _NUMBER.split(text)
    columns: list[Iterable[str]] = [repeat(piece, len(rows)) for piece in pieces]
    for index in _layout(tuple(pieces[::2]), column)[1]:
        distance = int(pieces[2 * index + 1]) - row
        columns[2 * index + 1] = map(str, range(rows.start + distance, SHEET_ROWS + 1))
    return map("".join, zip(*columns, strict=False))


def split_sheet(text: str) -> tuple[str | None, str]:
    """The sheet that a reference names, if any, and the rest of it."""
    match = _SHEET.fullmatch(text)
    if not match:
        return None, text
    sheet = match[2] or match[1].replace("''", "'")
    if "[" in sheet or "\\" in sheet or "/" in sheet:
        if sheet == "[0]":  # this workbook
            return None, match[3]
        raise OutsideWorkbook(f"it has an external link to another workbook ({text})")
    return sheet, match[3]


class OneCell:
    """A reference to one cell, which most references are."""

    def __init__(self, sheet: WorkingSheet, row: Line, column: Line) -> None:
        self.sheet, self.row, self.column = sheet, row, column

    def __call__(self, task: Task) -> Ref:
        row, column = _locate(self.row, task.row, SHEET_ROWS), _locate(self.column, task.column, SHEET_COLUMNS)
        return Ref(self.sheet, Area(row, column, row, column))

    def read(self, task: Task) -> Cell:
        row, column = _locate(self.row, task.row, SHEET_ROWS), _locate(self.column, task.column, SHEET_COLUMNS)
        return self.sheet.cell(row, column)

    def stretched(self) -> Expression:
        """The cells that are meant in all the rows of a task."""
        if not self.row[0]:
            return self

        def locate(task: Task) -> Ref:
            first = self(task).area
            return Ref(self.sheet, first._replace(bottom=first.top + task.area.bottom - task.row))

        return locate

    def places(self, origins: Sequence[Place]) -> list[Place]:
        """The cell that is meant in each of these."""
        name, (row_moves, down), (column_moves, across) = self.sheet.name, self.row, self.column
        if not (row_moves or column_moves):
            return [Place(name, down, across)] * len(origins)
        return [Place(name, down + row * row_moves, across + column * column_moves) for _, row, column in origins]


def _locate(line: Line, origin: int, size: int) -> int:
    """A line's number. References in defined names are saved as seen from A1, and wrap around the sheet's edges."""
    moves, number = line
    return (origin + number) % size if moves else number


def area_reference(text: str, sheet: WorkingSheet, origin: tuple[int, int]) -> Expression | None:
    """`B2`, `$B$2:C9`, `B:C` or `2:9`, as written in the cell `origin`. None for any other text."""
    match = _AREA.fullmatch(text)
    if not match:
        return None
    rows = (match[2] or match[7] or "$1", match[4] or match[2] or match[8] or f"${SHEET_ROWS}")
    columns = (match[1] or match[5] or "$A", match[3] or match[1] or match[6] or "$XFD")
    if max(int(rows[0].lstrip("$")), int(rows[1].lstrip("$"))) > SHEET_ROWS:
        return None
    top, bottom = _line(rows[0], origin[0]), _line(rows[1], origin[0])
    left, right = _line(columns[0], origin[1]), _line(columns[1], origin[1])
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


def table_reference(text: str, tables: Mapping[str, NamedTable], sheets: Sheets) -> Expression | None:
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


def _table_part(text: str, inside: str, table: NamedTable, sheets: Sheets) -> Expression:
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

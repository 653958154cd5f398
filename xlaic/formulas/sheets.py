"""Sheets while they are being computed, their formulas, and references into them."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import accumulate, chain, islice, product
from typing import Any, Generic, NamedTuple, TypeVar, cast

from xlaic.engine.findings import Finding
from xlaic.files.limits import MAX_CELLS
from xlaic.files.worksheet import Formula, Position, Worksheet
from xlaic.formulas.values import Array, NotComputed
from xlaic.functions.definition import Argument, Function, Kind, Parameter, Result, is_block
from xlaic.reading.addresses import Area, address
from xlaic.reading.cells import CELL_TYPES, Cell, is_blank

T = TypeVar("T")
# What a Memo holds is reckoned in bytes.
COMPUTED_CELL = 32
INDEXED_CELL = 160  # any cell that is read may come to be looked up
_ENTRY = 500
_MEMO_SIZE = 50_000_000  # besides an index of the whole workbook
NO_NAMES: "Mapping[object, Value]" = {}


class Place(NamedTuple):
    """A cell of a workbook. Rows and columns count from 0."""

    sheet: str
    row: int
    column: int

    @property
    def area(self) -> Area:
        return Area(self.row, self.column, self.row, self.column)


class Range(NamedTuple):
    sheet: str
    area: Area


def shape(area: Area) -> tuple[int, int]:
    return area.bottom - area.top + 1, area.right - area.left + 1


def positions(area: Area) -> Iterable[Position]:
    top, left, bottom, right = area
    if top == bottom and left == right:
        return ((top, left),)
    return product(range(top, bottom + 1), range(left, right + 1))


def require_size(height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise NotComputed(f"it works on {height * width:,} cells at once, and the limit is {MAX_CELLS:,}")


class Call(NamedTuple):
    """One use of an xlaic function."""

    function: Function
    arguments: list[Argument]
    table: "Ref | None"
    result: Result
    refusal: tuple[Finding, ...]

    @property
    def given(self) -> Iterator[tuple[Parameter, Argument]]:
        return zip(self.function.parameters, self.arguments, strict=False)

    def argument(self, kind: Kind) -> Argument:
        """What was given for the parameter of this kind."""
        return next((argument for parameter, argument in self.given if parameter.kind == kind), None)

    @property
    def is_spare(self) -> bool:
        """Whether the call stands in a row that has no model yet, so that a guard around it hides nothing."""
        return any(parameter.kind == "subject" and not is_block(x) and is_blank(x) for parameter, x in self.given)


class Program:
    """A compiled formula, with what can be told of it without running it."""

    def __init__(self) -> None:
        self.run: Expression = lambda _: None
        self.references: dict[Expression, None] = {}  # in the order in which they are written
        self.computed_references: dict[Expression, None] = {}  # such as OFFSET gives
        self.functions: set[str] = set()
        self.calls_xlaic = False
        self.opaque = False  # it may read cells that neither tells


class Task:
    """A formula to compute. It stands in its cells until their values are known, and for good if they cannot be."""

    # A workbook may have millions, so each is kept small.
    __slots__ = "area calls cause column done formula names program reason reworded row sheet trusted".split()  # noqa: SIM905

    def __init__(self, sheet: "WorkingSheet", formula: Formula, area: Area) -> None:
        self.sheet, self.formula, self.area = sheet, formula, area
        self.row, self.column = area.top, area.left
        self.done = False
        self.program: Program | None = None
        self.calls: tuple[Call, ...] = ()
        self.names: Mapping[object, Value] = NO_NAMES  # the values of defined names and LET variables
        self.cause: Task | None = None  # if not computed: the first formula in the chain that could not be
        self.reason = ""
        self.trusted = False  # not computed, but nothing speaks against its stored value
        self.reworded = False  # its result says what its stored value says, in other words

    def __str__(self) -> str:
        return f"{self.sheet.name}!{address(self.row, self.column)}"

    def remember(self, name: object, value: "Value") -> None:
        self.names = {**self.names, name: value}

    @property
    def place(self) -> Place:
        return Place(self.sheet.name, self.row, self.column)

    @property
    def stored(self) -> Cell:
        return self.sheet.saved.stored(self.row, self.column)


class Waiting(Exception):
    """These formulas must be computed first."""

    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks


class Blocked(NotComputed):
    """A cell that is needed was not computed."""

    def __init__(self, task: Task) -> None:
        self.cause = task.cause or task

    def __str__(self) -> str:
        return f"{self.cause} is not computed because {self.cause.reason}"


class Memo(dict[object, Any]):
    """Ranges already read and results already found, so that a column of formulas over one range pays for it once."""

    def __init__(self, workbook_cells: int) -> None:
        self.capacity = _MEMO_SIZE + workbook_cells * INDEXED_CELL
        self.held = 0
        self.work = 0  # in cells

    def keep(self, key: object, value: object, size: int = 0) -> None:
        if self.held > self.capacity + 2 * size:
            self.clear()
        self[key] = value
        self.held += size + _ENTRY

    def clear(self) -> None:
        super().clear()
        self.held = 0

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Forget afterwards what is kept meanwhile, and do not count its work."""
        entries, held, work = len(self), self.held, self.work
        yield
        while len(self) > entries:
            self.popitem()
        self.held, self.work = held, work


class CellIndex(Generic[T]):
    """An item for each of some cells, kept in order so that those within an area are found quickly."""

    def __init__(self, items: dict[Position, T] | None = None) -> None:
        self.items = items or {}
        self._rows: dict[int, list[int]] = defaultdict(list)  # by column
        for row, column in self.items:
            self._rows[column].append(row)
        for rows in self._rows.values():
            rows.sort()

    def add(self, row: int, column: int, item: T) -> None:
        self.items[row, column] = item
        insort(self._rows[column], row)

    def within(self, area: Area) -> Iterator[Position]:
        for column, rows in self._rows.items():
            if area.left <= column <= area.right:
                indexes = range(bisect_left(rows, area.top), bisect_right(rows, area.bottom))
                yield from ((rows[index], column) for index in indexes)


class RangeIndex:
    """Many ranges, indexed to tell quickly whether any of them overlaps another."""

    def __init__(self, ranges: Iterable[Range]) -> None:
        self.ranges = list(ranges)
        self._band = cache(self._in_columns)

    def _in_columns(self, sheet: str, left: int, right: int) -> tuple[list[int], list[int]]:
        """The first rows of the ranges in these columns, in order, each with the lowest row reached so far."""
        areas = sorted(area for on, area in self.ranges if on == sheet and area.left <= right and left <= area.right)
        return [area.top for area in areas], list(accumulate((area.bottom for area in areas), max))

    def overlap(self, cells: Range) -> bool:
        tops, reached = self._band(cells.sheet, cells.area.left, cells.area.right)
        above = bisect_right(tops, cells.area.bottom)
        return above > 0 and reached[above - 1] >= cells.area.top


class WorkingSheet:
    def __init__(self, name: str, saved: Worksheet, memo: Memo) -> None:
        self.name, self.saved, self.memo = name, saved, memo
        self.columns: dict[int, dict[int, Any]] = defaultdict(dict, {c: v.copy() for c, v in saved.columns.items()})
        self.tasks: dict[Position, Task] = {}  # by first cell
        self.outdated = CellIndex[Cell]()  # stored values that are out of date. A placeholder was never in date.
        self.long_ranges: dict[tuple[int, int], set[Area]] = defaultdict(set)  # the first few read, by their columns

    def add(self, task: Task) -> None:
        corner, written_at = (task.row, task.column), task.formula.written_at
        self.tasks[written_at if written_at == corner else corner] = task  # one pair in memory, not two
        for row, column in positions(task.area):
            self.columns[column][row] = task

    @cached_property
    def _last_rows(self) -> dict[int, int]:
        return {column: max(cells) for column, cells in self.columns.items() if cells}

    @cached_property
    def formula_cells(self) -> CellIndex[Task]:
        blocks = [task for task in self.tasks.values() if task.formula.kind != "normal"]
        index = CellIndex(self.tasks.copy() if blocks else self.tasks)
        for task in blocks:
            for row, column in islice(positions(task.area), 1, None):
                index.add(row, column, task)
        return index

    def formulas_in(self, area: Area) -> list[Task]:
        """The formulas that fill any cell of an area."""
        return list(dict.fromkeys(map(self.formula_cells.items.__getitem__, self.formula_cells.within(area))))

    def differences(self) -> Iterator[tuple[Position, Cell | Task, Cell]]:
        """Each cell whose result is not its stored value, with the two. Cells that a spill has left are among them."""
        for task in self.tasks.values():
            cells = positions(task.area)
            if task.area != task.formula.area:
                cells = {*cells, *positions(task.formula.area)}
            for row, column in cells:
                result, stored = self.columns[column].get(row), self.saved.stored(row, column)
                if task.done and result != stored:
                    yield (row, column), result, stored

    @contextmanager
    def holding(self, contents: Mapping[Position, Cell | Task]) -> Iterator[None]:
        """Put other contents in some cells, and the old ones back afterwards."""
        old = {(row, column): self.columns[column].get(row) for row, column in contents}
        old_last_rows = self._last_rows.copy()
        try:
            for (row, column), content in contents.items():
                self.columns[column][row] = content
                self._last_rows[column] = max(row, self._last_rows.get(column, row))
            self.memo.clear()
            yield
        finally:
            for (row, column), content in old.items():
                self.columns[column][row] = content
            self._last_rows = old_last_rows
            self.memo.clear()

    def cell(self, row: int, column: int) -> Cell:
        value = self.columns[column].get(row)
        if type(value) is Task:
            raise Blocked(value) if value.done else Waiting([value])
        return value

    def used(self, area: Area) -> Area:
        """The area without the empty rows and columns at its end."""
        top, left, bottom, right = area
        columns = range(left, right + 1) if right - left < len(self._last_rows) else self._last_rows  # the fewer
        in_use = [column for column in columns if left <= column <= right and self._last_rows.get(column, -1) >= top]
        last_row = max(map(self._last_rows.__getitem__, in_use), default=top)
        return Area(top, left, min(bottom, last_row), max(in_use, default=left))

    def read(self, area: Area) -> Array:
        found: Array | Task | None = self.memo.get((self, area))
        if found is None:
            found = self._read(area)
            self.memo.keep((self, area), found, len(found.cells) * INDEXED_CELL if isinstance(found, Array) else 0)
        if isinstance(found, Task):
            raise Blocked(found)
        return found

    def _read(self, area: Area) -> Array | Task:
        """The values in an area, or the first formula in it that could not be computed."""
        height, width = shape(area)
        require_size(height, width)
        rows = range(area.top, min(area.bottom, self.used(area).bottom + 1) + 1)  # Array repeats the first empty row
        columns = [map(self.columns[column].get, rows) for column in range(area.left, area.right + 1)]
        cells = list(columns[0] if width == 1 else chain.from_iterable(zip(*columns, strict=True)))
        self.memo.work += len(cells)
        if CELL_TYPES.issuperset(map(type, cells)):
            return Array(cells, height, width)
        tasks = [cell for cell in cells if type(cell) is Task]
        if waiting := [task for task in tasks if not task.done]:
            raise Waiting(waiting)
        return tasks[0]


class Ref(NamedTuple):
    sheet: WorkingSheet
    area: Area

    @property
    def range(self) -> Range:
        return Range(self.sheet.name, self.area)

    @property
    def is_outdated(self) -> bool:
        """Whether any of these cells is known to differ from what the application saw."""
        return any(self.sheet.outdated.within(self.area))


Value = Cell | Array | Ref
Expression = Callable[[Task], Value]  # a compiled part of a formula


def size_of(value: Value) -> tuple[int, int]:
    if type(value) is Ref:
        return shape(value.area)
    return (value.height, value.width) if type(value) is Array else (1, 1)


def whole(value: Value) -> Array:
    """Every cell of a range or array."""
    if isinstance(value, Ref):
        return value.sheet.read(value.area)
    return value if isinstance(value, Array) else Array([value], 1, 1)


def filled(value: Value) -> Array:
    """As `whole`, but without a range's trailing blanks, so that a whole column costs only its used rows."""
    if not isinstance(value, Ref):
        return whole(value)
    sheet, (top, left, bottom, right) = value
    if top == bottom and left == right:
        return Array([sheet.cell(top, left)], 1, 1)
    if (filled, value) not in sheet.memo:
        sheet.memo.keep((filled, value), sheet.read(sheet.used(value.area)))
    return cast(Array, sheet.memo[filled, value])


def part(value: Value, area: Area) -> Value:
    """An area of a range or array, counted from its corner."""
    if isinstance(value, Ref):
        top, left = value.area[:2]
        return Ref(value.sheet, Area(top + area.top, left + area.left, top + area.bottom, left + area.right))
    array = whole(value)
    if shape(area) == size_of(array):
        return array
    return Array([array.cells[row * array.width + column] for row, column in positions(area)], *shape(area))


def aligned(*values: Value) -> list[Array]:
    """Ranges of one size, all cut to the last row and column that any of them uses."""
    sizes = [shape(v.sheet.used(v.area)) if isinstance(v, Ref) else size_of(v) for v in values]
    height, width = map(max, zip(*sizes, strict=True))
    return [whole(part(value, Area(0, 0, height - 1, width - 1))) for value in values]

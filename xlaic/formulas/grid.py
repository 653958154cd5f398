"""Sheets while they are being computed, and references into them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import TYPE_CHECKING, Any, NamedTuple

from xlaic.catalogue.definition import Argument, Result
from xlaic.engine.findings import Finding
from xlaic.formulas.values import Array, NotComputed
from xlaic.table.addresses import Area, address
from xlaic.table.cells import CELL_TYPES, Cell
from xlaic.workbook.limits import MAX_CELLS
from xlaic.workbook.worksheet import Formula, Worksheet

if TYPE_CHECKING:
    from xlaic.formulas.compiler import Program

_KEPT_CELLS = 6_000_000


def shape(area: Area) -> tuple[int, int]:
    return area.bottom - area.top + 1, area.right - area.left + 1


def positions(area: Area) -> Iterable[tuple[int, int]]:
    top, left, bottom, right = area
    if top == bottom and left == right:
        return ((top, left),)
    return product(range(top, bottom + 1), range(left, right + 1))


def require_size(height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise NotComputed(f"it works on {height * width:,} cells at once, and the limit is {MAX_CELLS:,}")


class Call(NamedTuple):
    """One use of an xlaic function."""

    name: str
    arguments: list[Argument]
    table: "Ref | None"
    result: Result
    refusal: tuple[Finding, ...]


class Task:
    """A formula to compute. It stands in its cells until their values are known, and for good if they cannot be."""

    __slots__ = "area calls calls_xlaic cause column done formula grid names program reason row trusted".split()  # noqa: SIM905

    def __init__(self, grid: "Grid", formula: Formula, area: Area) -> None:
        self.grid, self.formula, self.area = grid, formula, area
        self.row, self.column = area.top, area.left
        self.done = self.calls_xlaic = False
        self.program: Program | None = None
        self.calls: list[Call] = []
        self.names: dict[object, Value] = {}  # the values of defined names and LET variables
        self.cause: Task | None = None  # if not computed: the first formula in the chain that could not be
        self.reason = ""
        self.trusted = False  # not computed, but nothing speaks against its stored value

    @property
    def address(self) -> str:
        return address(self.row, self.column)


class Waiting(Exception):
    """These formulas must be computed first."""

    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks


class Blocked(NotComputed):
    """A cell that is needed was not computed."""

    def __init__(self, task: Task) -> None:
        self.task = task


class Memo(dict[object, Any]):
    """Ranges already read and results already found, so that a column of formulas over one range pays for it once."""

    def __init__(self) -> None:
        self.held = self.work = 0  # in cells

    def keep(self, key: object, value: object, cells: int) -> None:
        if self.held > _KEPT_CELLS + 2 * cells:
            self.clear()
            self.held = 0
        self[key] = value
        self.held += cells + 20


class Grid:
    def __init__(self, name: str, sheet: Worksheet, memo: Memo) -> None:
        self.name, self.sheet, self.memo = name, sheet, memo
        self.columns: dict[int, dict[int, Any]] = defaultdict(dict, {c: v.copy() for c, v in sheet.columns.items()})
        self.tasks: dict[tuple[int, int], Task] = {}
        self._last_rows: dict[int, int] = {}

    def add(self, task: Task) -> None:
        self.tasks[task.row, task.column] = task
        for row, column in positions(task.area):
            self.columns[column][row] = task

    def seal(self) -> None:
        """Call once all formulas are added."""
        self._last_rows = {column: max(cells) for column, cells in sorted(self.columns.items()) if cells}

    def results(self) -> Iterator[tuple[int, int]]:
        """The cells that computed formulas fill, and those that a spill has left."""
        for task in self.tasks.values():
            if task.done:
                yield from positions(task.area)
                if task.area != task.formula.area:
                    yield from positions(task.formula.area)

    def cell(self, row: int, column: int) -> Cell:
        value = self.columns[column].get(row)
        if type(value) is Task:
            raise Blocked(value) if value.done else Waiting([value])
        return value

    def used(self, area: Area) -> Area:
        """The area without the empty rows and columns at its end."""
        top, left, bottom, right = area
        columns = range(left, right + 1) if right - left < len(self._last_rows) else self._last_rows
        filled = [c for c in columns if left <= c <= right and self._last_rows.get(c, -1) >= top]
        last = max(map(self._last_rows.__getitem__, filled), default=top)
        return Area(top, left, min(bottom, last), filled[-1] if filled else left)

    def unfinished(self, area: Area) -> list[Task]:
        top, left, bottom, right = self.used(area)
        rows = range(top, bottom + 1)
        columns = [self.columns[column] for column in self._last_rows if left <= column <= right]
        # Whichever is fewer, the rows asked for or the cells filled.
        cells = (c.get(row) for c in columns for row in (rows if len(rows) < len(c) else filter(rows.__contains__, c)))
        return [cell for cell in cells if type(cell) is Task and not cell.done]

    def read(self, area: Area) -> Array:
        found: Array | Task | None = self.memo.get((self, area))
        if found is None:
            height, width = shape(area)
            require_size(height, width)
            rows = range(area.top, min(area.bottom, self.used(area).bottom + 1) + 1)
            columns = [map(self.columns[column].get, rows) for column in range(area.left, area.right + 1)]
            cells = list(columns[0] if width == 1 else chain.from_iterable(zip(*columns, strict=True)))
            self.memo.work += len(cells)
            if CELL_TYPES.issuperset(map(type, cells)):
                found = Array(cells, height, width)
            else:
                tasks = [cell for cell in cells if type(cell) is Task]
                if waiting := [task for task in tasks if not task.done]:
                    raise Waiting(waiting)
                found = tasks[0]
            self.memo.keep((self, area), found, len(found.cells) if isinstance(found, Array) else 0)
        if isinstance(found, Task):
            raise Blocked(found)
        return found


class Ref(NamedTuple):
    grid: Grid
    area: Area


Value = Cell | Array | Ref


def size_of(value: Value) -> tuple[int, int]:
    if type(value) is Ref:
        return shape(value.area)
    return (value.height, value.width) if type(value) is Array else (1, 1)


def whole(value: Value) -> Array:
    """Every cell of a range or array."""
    if isinstance(value, Ref):
        return value.grid.read(value.area)
    return value if isinstance(value, Array) else Array([value], 1, 1)


def filled(value: Value) -> Array:
    """As `whole`, for those that have no use for trailing blanks: a whole column then costs only its used rows."""
    if not isinstance(value, Ref):
        return whole(value)
    top, left, bottom, right = value.area
    if top == bottom and left == right:
        return Array([value.grid.cell(top, left)], 1, 1)
    found: Array | None = value.grid.memo.get((filled, value))
    if found is None:
        value.grid.memo.keep((filled, value), found := value.grid.read(value.grid.used(value.area)), 0)
    return found


def part(value: Value, area: Area) -> Value:
    """An area of a range or array, counted from its corner."""
    if isinstance(value, Ref):
        top, left = value.area[:2]
        return Ref(value.grid, Area(top + area.top, left + area.left, top + area.bottom, left + area.right))
    array = whole(value)
    if shape(area) == size_of(array):
        return array
    return Array([array.cells[row * array.width + column] for row, column in positions(area)], *shape(area))


def aligned(*values: Value) -> list[Array]:
    """Ranges of one size, all cut to the last row and column that any of them uses."""
    sizes = [shape(v.grid.used(v.area)) if isinstance(v, Ref) else size_of(v) for v in values]
    height, width = map(max, zip(*sizes, strict=True))
    return [whole(part(value, Area(0, 0, height - 1, width - 1))) for value in values]

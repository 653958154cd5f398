"""What formulas compute, with a column of copies as one expression. Equal nodes are told apart by identity."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from xlaic.formulas import NotComputed, Place
from xlaic.reading.cells import Cell


class Untraceable(Exception):
    """The reason completes a sentence that starts with the model's name and a colon."""


OBSTACLES = (Untraceable, NotComputed, RecursionError)  # each leaves a model untraced, and is no error


def reason_for(obstacle: Exception) -> str:
    return "its formulas run in too long a chain" if isinstance(obstacle, RecursionError) else str(obstacle)


class Allowance:
    """The work that one workbook may take. It is counted rather than timed, so it is the same on every machine."""

    TERMS = 3_000_000  # records times models
    STEPS = 2_000_000_000  # of arithmetic on one number
    FOR_A_CELL = 300  # the steps that Python spends on a cell, beside what NumPy spends on a number

    def __init__(self) -> None:
        self.terms_left, self._steps_left = self.TERMS, self.STEPS

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise Untraceable("the workbook's formulas take more work than xlaic allows for tracing")


@dataclass(eq=False)
class Node:
    size: int = field(default=0, init=False)  # how many values it has, one for each record; 0 for a single value

    @property
    def sources(self) -> Sequence["Node"]:
        return ()


@dataclass(eq=False)
class Constant(Node):
    value: Cell


@dataclass(eq=False)
class Input(Node):
    """A typed cell or, if `computed`, a part of a formula that is taken at its value, such as MEDIAN(claims)."""

    value: Cell
    cell: Place
    computed: bool = False
    is_count: bool = False


@dataclass(eq=False)
class Column(Node):
    """An input for each record."""

    values: Sequence[Cell]
    cells: Sequence[Place]
    computed: bool = False

    def __post_init__(self) -> None:
        self.size = len(self.values)


@dataclass(eq=False)
class Apply(Node):
    """An operator or a function, record by record."""

    name: str
    arguments: Sequence[Node]

    def __post_init__(self) -> None:
        self.size = max((argument.size for argument in self.arguments), default=0)

    @property
    def sources(self) -> Sequence[Node]:
        return self.arguments


@dataclass(eq=False)
class Pieces(Node):
    """Cells that do not all hold one formula. Each piece has the indexes of its cells, and what they compute."""

    cells: Sequence[Place]
    pieces: Sequence[tuple[Sequence[int], Node]]

    def __post_init__(self) -> None:
        self.size = len(self.cells)

    @property
    def sources(self) -> Sequence[Node]:
        return [node for _, node in self.pieces]


@dataclass(eq=False)
class Total(Node):
    """The sum of `terms` over the records, taken in `cell`. `summed` are the cells of its range."""

    terms: Node
    cell: Place
    summed: Sequence[Place]

    @property
    def sources(self) -> Sequence[Node]:
        return [self.terms]


def apply(name: str, *arguments: Node) -> Apply:
    return Apply(name, arguments)


def walk(start: Node, stop_at: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Each node behind `start` once, from the left. Those that it stops at are given, but not what is behind them."""
    stack, seen = [start], set()
    while stack:
        node = stack.pop()
        if node in seen:
            continue
        seen.add(node)
        yield node
        if not stop_at(node):
            stack += reversed(node.sources)


def is_total(node: Node) -> bool:
    return isinstance(node, Total)


def is_guard(node: Node) -> bool:
    """True for the test that IFERROR makes."""
    return isinstance(node, Apply) and node.name == "ISERROR"


def columns_of(node: Node) -> list[Column]:
    """The columns that it reads record by record, rather than through a total."""
    return [each for each in walk(node, is_total) if isinstance(each, Column)]


def number_of(node: Node) -> float | None:
    """The value of a constant or an input, if that is a number."""
    value = node.value if isinstance(node, Constant | Input) else None
    return value if isinstance(value, float) else None


def typed_numbers(start: Node) -> dict[Input, float]:
    """The single cells behind a node in which a number is typed."""
    typed = (node for node in walk(start) if isinstance(node, Input) and not node.computed)
    return {node: node.value for node in typed if isinstance(node.value, float)}

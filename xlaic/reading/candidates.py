"""The candidate table: models in rows, gathered into sets."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple

from xlaic.reading.addresses import Locator, address
from xlaic.reading.cells import Cell
from xlaic.reading.column import Column, Notation
from xlaic.reading.vocabulary import NUMBER_ROLES, OTHER, RESULT_ROLES, Meaning, Vocabulary

_MAY_REPEAT = RESULT_ROLES | {"other"}


class Event(NamedTuple):
    """Something met while reading a table. The rules say how grave it is, and in what words."""

    name: str
    cell: str | None
    fields: Mapping[str, str]
    set: int | None = None  # if it concerns one set only
    row: int | None = None  # the model in whose row it can be waived
    sheet: str | None = None  # if the cell is not on the table's
    changes_winner: bool = False  # whether mending it would put another model first


class Account:
    """What the reader made of the cells, beyond the roles of the columns."""

    def __init__(self) -> None:
        self.remarks: list[str] = []  # its judgements, in sentences
        self.set_aside: dict[str, str] = {}  # the first words of each row that is no model, by its place
        self.doubts: dict[int, tuple[str, Mapping[str, str]]] = {}  # by a model's line: what is unclear, in fields
        self.is_unlabelled = False  # the models are named by their places


class Evidence(NamedTuple):
    """What the formulas behind a set's scores show."""

    sentences: Sequence[str]
    shows_basis: bool  # the records, response, unit and likelihood of every model, so that none need be declared
    explained: Sequence[int] = ()  # the places in the set of the models whose wrong scores an event accounts for


class Table:
    """The models of set `s` are the rows from `bounds[s]` up to `bounds[s + 1]`."""

    def __init__(self, columns: Sequence[Column], lines: Sequence[int], transposed: bool = False) -> None:
        self.all_columns = columns
        self.columns: dict[str, Column] = {}
        self.twins: list[Column] = []  # second columns for a role of the basis, such as currency beside unit
        for column in sorted(columns, key=lambda column: column.meaning.rank):
            if column.role not in _MAY_REPEAT and self.columns.setdefault(column.role, column) is not column:
                self.twins.append(column)
        self.results = [column for column in columns if column.role in RESULT_ROLES]
        self.lines = lines  # each model's row on the sheet; its column, if the table is transposed
        self.transposed = transposed
        self.locate: Locator | None = None  # for a table that is no rectangle of cells; `lines` are then only an order
        self.names: Sequence[str | None] = [None]
        self.bounds: Sequence[int] = [0, len(lines)]
        self.excluded: Table | None = None  # the models marked use = no, in the same sets
        self.events: list[Event] = []
        self.account = Account()
        self.evidence: dict[int, Evidence] = {}  # by set
        self.criterion: str | None = None  # named by the headers, though no column states its scores
        self.relative = False  # the scores are deltas

    def __len__(self) -> int:
        return len(self.lines)

    def spans(self) -> Iterable[tuple[int, int]]:
        return pairwise(self.bounds)

    def rows(self, index: int) -> range:
        return range(self.bounds[index], self.bounds[index + 1])

    def set_of(self, row: int) -> int:
        return bisect_right(self.bounds, row) - 1

    def address(self, row: int, column: Column) -> str:
        """The true cell. It has its sheet's name, as in 'Gamma fit'!B7, if the table comes from several sheets."""
        line, locate = self.lines[row], self.locate or address
        return locate(column.position, line) if self.transposed else locate(line, column.position)

    def text(self, role: str, row: int) -> str:
        return self.columns[role].texts[row] if role in self.columns else ""

    def label(self, row: int) -> str:
        return self.text("model", row)

    def select(self, sets: Sequence[Sequence[int]], names: Sequence[str | None]) -> "Table":
        """A table of the given rows, in the given sets."""
        rows = list(chain.from_iterable(sets))
        table = self._like([column.take(rows) for column in self.all_columns], [self.lines[row] for row in rows])
        table.names, table.bounds = names, [0, *accumulate(map(len, sets))]
        return table

    def without_blank_columns(self) -> "Table":
        kept = [column for column in self.all_columns if column.role == "other" or len(column.blanks) < len(self)]
        if len(kept) == len(self.all_columns):
            return self
        table = self._like(kept, self.lines)
        table.names, table.bounds = self.names, self.bounds
        if "model" in self.columns:
            table.columns["model"] = self.columns["model"]
        return table

    def _like(self, columns: Sequence[Column], lines: Sequence[int]) -> "Table":
        table = Table(columns, lines, self.transposed)
        table.events, table.criterion, table.relative = self.events, self.criterion, self.relative
        table.locate, table.account = self.locate, self.account
        return table


def make_columns(
    headers: Sequence[str],
    meanings: Sequence[Meaning],
    positions: Sequence[int],
    cells: Sequence[Sequence[Cell]],
    vocabulary: Vocabulary,
    notation: Notation,
) -> list[Column]:
    columns = [Column(*parts, vocabulary, notation) for parts in zip(headers, meanings, positions, cells, strict=True)]
    notation.evidence = [column.cells for column in columns if column.role in NUMBER_ROLES]
    return columns


def make_table(columns: Sequence[Column], lines: Sequence[int], transposed: bool = False) -> Table:
    """A table of one set, in which one column counts for each role."""
    columns, events = _one_for_each_role(columns)
    table = Table(columns, lines, transposed)
    table.events = events
    return table


def _one_for_each_role(columns: Sequence[Column]) -> tuple[list[Column], list[Event]]:
    chosen: dict[str, Column] = {}
    kept, events = [], []
    for column in sorted(columns, key=lambda column: column.meaning.rank):
        rival = chosen.setdefault(column.role, column)
        if rival is not column and column.role not in _MAY_REPEAT:
            # A second label or synonym is only more detail, but two columns of one figure must agree.
            rivals = rival.meaning.rank == column.meaning.rank and column.role != "model"
            if rivals and list(rival.cells) != list(column.cells):
                events.append(Event("column-repeated", None, {"first": rival.header, "second": column.header}))
            column = column if column.role in column.vocabulary.having("repeatable") else column.with_meaning(OTHER)
        kept.append(column)
    return sorted(kept, key=lambda column: column.position), events


def in_sets(table: Table) -> Table:
    """The table parted by its `set` column, with the models that its `use` column excludes set apart."""
    use, column = table.columns.get("use"), table.columns.get("set")
    unused = set(use.rows_meaning(["no"])) if use else set()
    sets, names = [list(range(len(table)))], list(table.names)
    if column and len(table):
        sets = _rows_by_set(table, column, unused)
        names = [column.texts[rows[0]] or None for rows in sets]
    if not unused and list(chain(*sets)) == list(range(len(table))):  # the rows need not move
        table.names, table.bounds = names, [0, *accumulate(map(len, sets))]
        return table
    used = table.select([[row for row in rows if row not in unused] for rows in sets], names)
    if unused:
        used.excluded = table.select([[row for row in rows if row in unused] for rows in sets], names)
    return used


def _rows_by_set(table: Table, column: Column, unused: set[int]) -> list[list[int]]:
    sets: dict[str, list[int]] = defaultdict(list)
    for name, rows in groupby(range(len(table)), column.keys.__getitem__):
        sets[name] += rows
    if len(sets) > 1 and "" in sets:
        strays = [row for row in sets[""] if row not in unused]
        if strays:  # such a model could belong to any set, and would change that set's weights
            fields = {"model": f'"{table.label(strays[0])}"'}
            table.events.append(Event("set-blank", table.address(strays[0], column), fields))
        else:
            excluded = sets.pop("")
            next(iter(sets.values())).extend(excluded)
    return list(sets.values())

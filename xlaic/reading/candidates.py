"""The candidate table: models in rows, gathered into sets."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple

from xlaic.reading.addresses import Locator, address, column_letters
from xlaic.reading.cells import Cell, Grid, is_blank, to_text
from xlaic.reading.column import Column, Notation
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import NUMBER_ROLES, OTHER, RESULT_ROLES, Meaning, Vocabulary, header_key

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
        table.locate = self.locate
        return table


def read_table(
    grid: Grid,
    vocabulary: Vocabulary,
    top: int = 0,
    left: int = 0,
    notation: Notation | None = None,
    overrides: Mapping[str, Meaning] = {},
    transposed: bool = False,
) -> Table:
    """A range exactly as it is given: a header row and then models, or two bare columns of label and score."""
    start = next((index for index, row in enumerate(grid) if not all(map(is_blank, row))), len(grid))
    first = grid[start] if start < len(grid) else ()
    if _is_bare(first, vocabulary):
        headers = ["model", "score"]
    else:
        headers = [to_text(cell) for cell in first]
        start += 1
    positions = range(left, left + len(headers))
    meanings = overridden(vocabulary.meanings(headers), headers, positions, overrides)
    if meanings and meanings[0].role == "other" and all(meaning.role != "model" for meaning in meanings):
        meanings[0] = Meaning("model")
    cells = list(zip(*grid[start:], strict=True)) or [()] * len(headers)
    columns = make_columns(headers, meanings, positions, cells, vocabulary, notation or Notation())
    return build_table(columns, range(top + start, top + max(start, len(grid))), transposed)


def overridden(
    meanings: list[Meaning], headers: Sequence[str], positions: Sequence[int], overrides: Mapping[str, Meaning]
) -> list[Meaning]:
    """The user may name a column by its header or, where no header is so spelled, by its letter."""
    keys = list(map(header_key, headers))
    for name, meaning in overrides.items():
        names = keys if name in keys else [column_letters(position).lower() for position in positions]
        meanings = [meaning if each == name else old for each, old in zip(names, meanings, strict=True)]
    return meanings


def _is_bare(row: Sequence[Cell], vocabulary: Vocabulary) -> bool:
    if len(row) != 2 or is_blank(row[0]) or (vocabulary.exact(to_text(row[0])) or OTHER).role == "model":
        return False
    return is_numeral(row[1])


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


def build_table(columns: Sequence[Column], lines: Sequence[int], transposed: bool = False) -> Table:
    """Settle which column counts for each role, skip empty rows, and gather the sets."""
    columns, events = _one_for_each_role(columns)
    table = Table(columns, lines, transposed)
    table.events = events
    if "model" not in table.columns:
        events.append(Event("label-column-missing", None, {}))
    blanks = [set(column.blanks) for column in table.columns.values()]
    if blanks and (empty := set.intersection(*blanks)):
        table = table.select([[row for row in range(len(table)) if row not in empty]], [None])
    return _in_sets(table)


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


def _in_sets(table: Table) -> Table:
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

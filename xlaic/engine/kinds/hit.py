"""What a check hands to the engine, and the words in which it shows cells and models."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from xlaic.engine.scoring import Group
from xlaic.table.candidates import Table
from xlaic.table.cells import Cell, CellError, Logical, is_blank, to_text
from xlaic.table.column import Column
from xlaic.table.numerals import show


class Hit(NamedTuple):
    row: int
    column: Column | None
    fields: Mapping[str, str] = {}
    whole_set: bool = False  # about the set, and `row` only shows where


Options = Mapping[str, Any]
Check = Callable[[Group], Iterable[Hit]]


def chosen(group: Group, roles: Sequence[str]) -> list[Column]:
    """The declared columns among those that a rule names. `inputs` stands for those that give the score."""
    columns = list(filter(None, map(group.columns.get, roles)))
    if group.table.results or group.table.twins:
        columns += [column for column in (*group.table.results, *group.table.twins) if column.role in roles]
    return list(dict.fromkeys(group.inputs + columns)) if "inputs" in roles else columns


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= 120 else f'"{text[:117]}..."'


def name(table: Table, row: int) -> str:
    return quoted(table.label(row)) if table.label(row) else "The model with no label"


def names(table: Table, rows: Sequence[int]) -> str:
    listed = [name(table, row) for row in rows[:4]]
    if len(rows) > 4:
        listed[3] = f"{len(rows) - 3:,} more"
    return listed[0] if len(listed) == 1 else f"{', '.join(listed[:-1])} and {listed[-1]}"


def shown(column: Column, row: int) -> str:
    number = math.nan if column.role in ("unit", "data", "model") else column.number(column.cells[row])
    return described(column.cells[row]) if math.isnan(number) else show(number, 12)


def described(cell: Cell) -> str:
    if is_blank(cell):
        return "a blank"
    if isinstance(cell, CellError):
        return f"the error {cell.code}" if cell.code.startswith("#") else cell.code
    if isinstance(cell, float):
        return show(cell, 12)
    return cell.name if isinstance(cell, Logical) else quoted(to_text(cell))

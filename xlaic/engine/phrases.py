"""How cells and models are written in a message."""

import math
import re
from collections.abc import Sequence

from xlaic.reading.candidates import Table
from xlaic.reading.cells import NOT_COMPUTED, Cell, Logical, as_error, is_blank, to_text
from xlaic.reading.cells import quoted as quoted
from xlaic.reading.column import Column
from xlaic.reading.numerals import show

# What no shell acts on between double quotes, and no option starts with.
_PLAIN_LABEL = re.compile(r"[\w(~][\w .,:;+*/()\[\]~=|&<>'#^-]{0,119}")
_MOST_OPTIONS = 3


def listed(words: Sequence[str], joiner: str = "and") -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {joiner} {words[-1]}"


def name(table: Table, row: int) -> str:
    return quoted(table.label(row)) if table.label(row) else "The model with no label"


def names(table: Table, rows: Sequence[int]) -> str:
    first = [name(table, row) for row in rows[:4]]
    if len(rows) > 4:
        first[3] = f"{len(rows) - 3:,} more"
    return listed(first)


def option(flag: str, table: Table, rows: Sequence[int]) -> str:
    """The option for each of these models, to paste into a command. Empty if a label would not be safe there."""
    if len(rows) > _MOST_OPTIONS:
        return f"{flag} for each of them"
    options = [typed_option(flag, table.label(row)) for row in rows]
    return " ".join(options) if all(options) else ""


def typed_option(flag: str, text: str) -> str:
    return f'{flag} "{text}"' if _PLAIN_LABEL.fullmatch(text) else ""


def shown(column: Column, row: int) -> str:
    number = math.nan if column.role in ("unit", "data", "model") else column.number(column.cells[row])
    return described(column.cells[row]) if math.isnan(number) else show(number, 12)


def described(cell: Cell) -> str:
    if is_blank(cell):
        return "a blank"
    if error := as_error(cell):
        return error.code if error == NOT_COMPUTED else f"the error {error.code}"
    if isinstance(cell, float):
        return show(cell, 12)
    return cell.name if isinstance(cell, Logical) else quoted(to_text(cell))

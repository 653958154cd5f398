"""Checks of single cells."""

import math
from collections.abc import Iterator

from xlaic.engine.kinds.hit import Check, Hit, Options, chosen
from xlaic.engine.scoring import Group
from xlaic.table.cells import NOT_COMPUTED, Cell, CellError, is_blank
from xlaic.table.column import Column
from xlaic.table.numerals import read_numeral, show

PROBLEMS = ("blank", "not-a-number", "error", "ambiguous", "not-computed")


def filled(options: Options) -> Check:
    """Every model fills the column, if any does or if it is `required`."""

    def check(group: Group) -> Iterator[Hit]:
        for column in chosen(group, options["columns"]):
            yield from (Hit(row, column) for row in column.blanks)
        for role in options["columns"] if options.get("required") else ():
            if role not in group.columns:
                yield from (Hit(row, None, {"column": role}) for row in range(len(group.table)))

    return check


def unique(options: Options) -> Check:
    """No two models of a set share a value."""

    def check(group: Group) -> Iterator[Hit]:
        for column in chosen(group, options["columns"]):
            keys = column.keys
            for start, stop in group.table.spans():
                if len(set(keys[start:stop])) < stop - start:
                    first: dict[str, int] = {}
                    for row in range(start, stop):
                        if keys[row] and (other := first.setdefault(keys[row], row)) != row:
                            yield Hit(row, column, {"other": f'"{column.texts[other]}"'})

    return check


def number(options: Options) -> Check:
    """A cell has none of the listed `problems`, and its number lies within the bounds."""
    low, above, high = options.get("minimum", -math.inf), options.get("above", -math.inf), options.get("maximum")
    problems = set(options.get("problems", ()))
    only_errors = problems <= {"error", "not-computed"}  # a column of text need not be read as numbers
    bounded = not {"minimum", "above", "maximum", "whole"}.isdisjoint(options)

    def outside(value: float) -> bool:
        fraction = options.get("whole") and abs(value - round(value)) > 1e-6
        return bool(value < low or value <= above or (high is not None and value > high) or fraction)

    def check(group: Group) -> Iterator[Hit]:
        for column in chosen(group, options["columns"]):
            for row in () if not problems else column.errors if only_errors else column.non_numbers:
                if _problem(column.cells[row]) in problems:
                    yield Hit(row, column, _readings(column.cells[row]))
            if bounded and (wrong := {value for value in set(column.numbers) if value == value and outside(value)}):
                yield from (Hit(row, column) for row, value in enumerate(column.numbers) if value in wrong)

    return check


def _problem(cell: Cell) -> str:
    if is_blank(cell):
        return "blank"
    if isinstance(cell, str) and read_numeral(cell).ambiguous:
        return "ambiguous"
    if isinstance(cell, CellError):
        return "not-computed" if cell == NOT_COMPUTED else "error"
    return "not-a-number"


def _readings(cell: Cell) -> dict[str, str]:
    numeral = read_numeral(cell) if isinstance(cell, str) else ()
    return {"readings": " or ".join(show(value).replace(",", "") for value in numeral if value is not None)}


def values(options: Options) -> Check:
    """A cell that is filled holds one of `allow`, and none of `forbid`."""

    def rows(column: Column) -> list[int]:
        allowed, forbidden = (senses(column, options.get(side, ())) for side in ("allow", "forbid"))
        wrong = {
            cell for cell, sense in column.senses.items() if sense in forbidden or (allowed and sense not in allowed)
        }
        return column.rows_where(wrong.__contains__)

    def check(group: Group) -> Iterator[Hit]:
        for column in chosen(group, options["columns"]):
            yield from (Hit(row, column) for row in rows(column))

    return check


def senses(column: Column, spellings: list[str]) -> set[object]:
    return set(map(column.sense, spellings))

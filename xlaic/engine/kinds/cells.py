"""Checks of single cells."""

import math
from collections.abc import Iterator

from xlaic.engine.kinds.hit import Hit, Options, chosen
from xlaic.engine.scoring import Group
from xlaic.reading.cells import NOT_COMPUTED, Cell, as_error, is_blank
from xlaic.reading.column import Column
from xlaic.reading.numerals import read_numeral, show

PROBLEMS = ("blank", "not-a-number", "error", "ambiguous", "not-computed")
_ERRORS = {"error", "not-computed"}
_BOUNDS = {"minimum", "above", "maximum", "whole"}


def filled(group: Group, options: Options) -> Iterator[Hit]:
    """Finds blanks in a column that other models fill, or that is `required`."""
    for column in chosen(group, options):
        yield from (Hit(row, column) for row in column.blanks)
    for role in options["columns"]:
        if options.get("required") and role not in group.columns:
            yield from (Hit(row, None, {"column": role}) for row in range(len(group.table)))


def unique(group: Group, options: Options) -> Iterator[Hit]:
    """Finds models that repeat the value of an earlier one in their set."""
    for column in chosen(group, options):
        for start, stop in group.table.spans():
            first_rows: dict[str, int] = {}
            for row, key in enumerate(column.keys[start:stop], start):
                if key and first_rows.setdefault(key, row) != row:
                    yield Hit(row, column, {"other": f'"{column.texts[first_rows[key]]}"'})


def number(group: Group, options: Options) -> Iterator[Hit]:
    """Finds cells that have one of the listed `problems`, or whose number is out of bounds."""
    problems, has_bounds = set(options.get("problems", ())), not _BOUNDS.isdisjoint(options)
    for column in chosen(group, options):
        if problems:
            yield from _with_problems(column, problems)
        if has_bounds:
            wrong = {value for value in set(column.numbers) if _is_out_of_bounds(value, options)}
            if wrong:
                yield from (Hit(row, column) for row, value in enumerate(column.numbers) if value in wrong)


def _is_out_of_bounds(value: float, options: Options) -> bool:
    if math.isnan(value):
        return False
    if options.get("whole") and abs(value - round(value)) > 1e-6:
        return True
    too_low = value < options.get("minimum", -math.inf) or value <= options.get("above", -math.inf)
    return bool(too_low or value > options.get("maximum", math.inf))


def _with_problems(column: Column, problems: set[str]) -> Iterator[Hit]:
    # To find only errors, a column of text need not be read as numbers.
    suspect_rows = column.errors if problems <= _ERRORS else column.non_numbers
    for row in suspect_rows:
        if _problem(column.cells[row]) in problems:
            yield Hit(row, column, _readings(column.cells[row]))


def _problem(cell: Cell) -> str:
    if is_blank(cell):
        return "blank"
    if isinstance(cell, str) and read_numeral(cell).ambiguous:
        return "ambiguous"
    if as_error(cell):
        return "not-computed" if cell == NOT_COMPUTED else "error"
    return "not-a-number"


def _readings(cell: Cell) -> dict[str, str]:
    numeral = read_numeral(cell) if isinstance(cell, str) else ()
    return {"readings": " or ".join(show(value).replace(",", "") for value in numeral if value is not None)}


def values(group: Group, options: Options) -> Iterator[Hit]:
    """Finds filled cells that hold one of `forbid`, or none of `allow`."""
    for column in chosen(group, options):
        present = set(column.senses.values())
        wrong = present.intersection(map(column.sense, options.get("forbid", ())))
        if options.get("allow"):
            wrong |= present.difference(map(column.sense, options["allow"]))
        yield from (Hit(row, column) for row in column.rows_with_sense(wrong))

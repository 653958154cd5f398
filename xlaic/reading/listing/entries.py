"""The cells under a listing's header as arrays of numbers, with one entry for each row."""

import math
import re
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from xlaic.reading.cells import Cell, Grid, is_blank, key, to_text
from xlaic.reading.column import Column, Notation
from xlaic.reading.listing.forms import FLAGS, MONEY, Origin
from xlaic.reading.listing.layout import Layout
from xlaic.reading.listing.money import without_currency
from xlaic.reading.numerals import SIGNS, decimal_mark, is_numeral, read_numeral
from xlaic.reading.vocabulary import OTHER, Vocabulary

Array = NDArray[Any]

NONE = {"deductible": 0.0, "limit": math.inf, "to": math.inf}  # what each of these is when there is none
# The column of a candidate table whose spellings of none they share.
_NONE_AS_IN = {"deductible": "truncation", "limit": "censoring", "to": "censoring"}
_OPEN_CLASS = re.compile(r"(?:>=|≥|at least) ?([0-9]+)|([0-9]+) ?(?:\+|(?:or|and|&) (?:more|over|above|up))")
_ABOVE_CLASS = re.compile(r"(?:>|over|more than) ?([0-9]+)")
_GLANCE = 200  # rows, to see how the other columns write numbers


class Entries:
    """`numbers` has NaN where a cell is `blank`, or cannot be read. A ledger's signs are turned."""

    def __init__(self, grid: Grid, layout: Layout, vocabulary: Vocabulary, origin: Origin, decimal: str | None) -> None:
        self.layout, self.vocabulary, self.origin = layout, vocabulary, origin
        self.top = origin.top + layout.first  # the first row's line on the sheet
        self.body = self._unmerged(grid[layout.first :])
        self._columns: dict[int, list[Cell]] = {}
        cells = {role: self.cells(place) for role, place in layout.places.items()}
        cells |= without_currency({role: cells[role] for role in MONEY if role in cells}, vocabulary)
        self._notation = Notation(decimal, origin.comma_likely)
        self._notation.evidence = [*cells.values(), *zip(*self.body[:_GLANCE], strict=True)]
        self.unclear = None if decimal else self._unclear(cells)
        self.numbers: dict[str, Array] = {}
        self.blank: dict[str, Array] = {}
        self.is_open = np.zeros(len(self.body), dtype=bool)  # for a class such as 4+
        self.written: list[str] = []  # the roles with more than bare numbers in their cells
        for role in layout.places:
            self._read(role, cells[role])
        self.is_ledger = self._turn_signs()

    def cells(self, place: int, rows: Array | None = None) -> list[Cell]:
        """A column's cells, in every row or in some."""
        if place not in self._columns:
            self._columns[place] = list(map(itemgetter(place), self.body))
        column = self._columns[place]
        return column if rows is None or len(rows) == len(column) else list(map(column.__getitem__, rows.tolist()))

    def figures(self, place: int, rows: Array) -> Array:
        """The numbers of some rows in a column that has no role, with NaN where there is none."""
        cells = self.cells(place, rows)
        if not any(map(is_numeral, cells[:: 1 + len(cells) // _GLANCE])) and len(set(cells)) > _GLANCE:
            return np.full(len(cells), math.nan)  # such as references, which are slow to read one by one
        usual_mark = "," if self.origin.comma_likely else "."
        column = self._column(cells, Notation(self._notation.given or decimal_mark(cells) or usual_mark))
        plain = _plain_numbers(column)
        return _each_distinct(column) if plain is None else plain

    def texts(self, row: int) -> dict[int, str]:
        """What a row holds in each of the table's columns that it fills."""
        cells = self.body[row]
        return {place: to_text(cells[place]) for place in self.layout.block if not is_blank(cells[place])}

    def flags(self, cells: Sequence[Cell]) -> Array:
        """1 for a yes, 0 for a no, and NaN. Beside a status such as "capped", any other status is a no."""
        distinct = set(cells)
        marks = {cell for cell in distinct if self.vocabulary.hints("censored_marks", to_text(cell))}
        answers = {"yes": 1.0, "no": 0.0, None: 0.0 if marks else math.nan}
        read = {cell: answers[self.vocabulary.value("use", key(cell).removesuffix(".0"))] for cell in distinct}
        return np.fromiter(map((read | dict.fromkeys(marks, 1.0)).__getitem__, cells), float)

    def _column(self, cells: Sequence[Cell], notation: Notation) -> Column:
        return Column("", OTHER, 0, cells, self.vocabulary, notation)

    def _unmerged(self, body: Grid) -> Grid:
        """A term or label that is merged downwards holds for each record beside it. What is added up counts once."""
        places = self.layout.places
        main = places[self.layout.form.main]
        added = {main, places.get("count"), places.get("exposure")}
        rows = list(body) if self.origin.merged else cast("list[Sequence[Cell]]", body)
        for area in self.origin.merged:
            top, place = area.top - self.top, area.left - self.origin.left
            if top < 0 or place in added or place not in self.layout.titles:
                continue
            for row in range(top + 1, min(area.bottom - self.top + 1, len(rows))):
                if not is_blank(rows[row][main]):
                    rows[row] = [*rows[row][:place], rows[top][place], *rows[row][place + 1 :]]
        return rows

    def _unclear(self, cells: dict[str, list[Cell]]) -> tuple[str, int] | None:
        """The role and row of a number such as 85.587, if no number in the table shows which mark is the decimal."""
        for role, column in cells.items():
            marks = ".," if role in MONEY or self.origin.comma_likely else ","
            if decimal_mark(column[:_GLANCE]) or not any(map(joined(column).__contains__, marks)):
                continue
            if decimal_mark(column) or (any(map(decimal_mark, cells.values())) and self._notation.proven):
                continue
            for row, cell in enumerate(column):
                # A column without a role, such as one of periods like 2020.01, can only show that a mark is thousands.
                if isinstance(cell, str) and read_numeral(cell).ambiguous and (self._notation.proven or cell) in cell:
                    return role, row
        return None

    def _read(self, role: str, cells: list[Cell]) -> None:
        column = self._column(cells, self._notation)
        if role not in FLAGS and (plain := _plain_numbers(column)) is not None:
            self.numbers[role], self.blank[role] = plain, np.zeros(len(cells), dtype=bool)
            return
        self.written.append(role)
        numbers = self.flags(cells) if role in FLAGS else _each_distinct(column)
        rows = np.flatnonzero(np.isnan(numbers))
        others = [cells[row] for row in rows.tolist()]
        meant = {cell: self._meant(role, cell) for cell in set(others)}
        numbers[rows] = [meant[cell] for cell in others]
        self.is_open[rows] |= (role == "claims") & (numbers[rows] > 0)
        blanks = {cell for cell, number in meant.items() if math.isnan(number) and self.is_unknown(cell)}
        self.numbers[role], self.blank[role] = numbers, np.zeros(len(cells), dtype=bool)
        self.blank[role][rows] = [cell in blanks for cell in others]

    def _meant(self, role: str, cell: Cell) -> float:
        """The number that words such as "unlimited" or "4 or more" stand for, or NaN."""
        text = key(cell).strip(f"{SIGNS} ")  # the accounting format shows 0 as "$ -"
        if role == "claims" and (found := _OPEN_CLASS.fullmatch(text)):
            return float(found[1] or found[2]) or math.nan
        if role == "claims" and (found := _ABOVE_CLASS.fullmatch(text)):
            return float(found[1]) + 1
        if role == "amount" and (text == "nil" or (text == "-" and text != key(cell))):
            return 0.0
        if role not in NONE or not text:
            return math.nan
        is_none = self.vocabulary.hints("no_terms", text) or self.vocabulary.value(_NONE_AS_IN[role], text) == "none"
        return NONE[role] if is_none else math.nan

    def is_unknown(self, cell: Cell) -> bool:
        return is_blank(cell) or (isinstance(cell, str) and self.vocabulary.hints("placeholders", cell))

    def _turn_signs(self) -> bool:
        amounts = self.numbers.get("amount")
        if amounts is None or (amounts < 0).sum() <= (amounts > 0).sum():
            return False
        self.numbers["amount"] = 0.0 - amounts
        for role in NONE.keys() & self.numbers.keys():
            terms = self.numbers[role]
            if not (np.isfinite(terms) & (terms > 0)).any():
                self.numbers[role] = np.abs(terms)
        return True


def joined(cells: Sequence[Cell]) -> str:
    """The cells that are text, one on each line."""
    try:
        return "\n".join(cast("Sequence[str]", cells))
    except TypeError:
        return "\n".join([cell for cell in cells if isinstance(cell, str)])


def _each_distinct(column: Column) -> Array:
    read = {cell: column.number(cell) for cell in column.distinct}
    return np.fromiter(map(read.__getitem__, column.cells), float)


def _plain_numbers(column: Column) -> Array | None:
    """A column of numbers at once, or one of text if `float` reads every cell as the column itself would."""
    if all(type(cell) is float for cell in column.cells):
        numbers = np.array(column.cells, float)
        return numbers if np.isfinite(numbers).all() else None
    cells = cast("Sequence[str]", column.cells)
    try:
        text = "".join(cells)
        if "_" in text or ("." in text and column.number("1.234") != 1.234):
            return None
        if "," in text and "." not in text and column.number("1,234") == 1.234:
            cells = [cell.replace(",", ".") for cell in cells]
        numbers = np.fromiter(map(float, cells), float, len(cells))
    except (TypeError, ValueError):
        return None
    return numbers if np.isfinite(numbers).all() else None

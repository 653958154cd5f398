"""The columns that give each record its year and its classes."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xlaic.reading.cells import Cell, as_error, is_blank, key, to_text
from xlaic.reading.listing.entries import Array, Entries
from xlaic.reading.numerals import to_number

MOST_YEARS = 100  # different ones; a column with more numbers the years of a simulation
_GLANCE = 1_000  # rows
_PIVOT = 50  # of years with two digits, the earlier ones are taken to follow 1999
_SERIAL_DATES = (10_000, 80_000)  # as a spreadsheet holds the dates from 1927 to 2119
_DAY_0 = np.datetime64("1899-12-30")
_FULL_YEAR = re.compile(r"(?<![0-9])(1[89][0-9]{2}|2[01][0-9]{2})(?![0-9])")
_PACKED_DATE = re.compile(r"((?:19|20)[0-9]{2})[0-9]{2}(?:[0-9]{2})?")  # 202403 or 20240331
_SHORT_YEAR = re.compile(r"(?:[0-9]{1,2}([-/.])[0-9]{1,2}\1|(?:[0-9]{1,2}[- ])?[^\W\d]+[-' ]*)([0-9]{2})(?: [0-9:]+)?")
_DIGITS = re.compile(r"([0-9]+)")


class Classes(NamedTuple):
    levels: Sequence[str]  # in natural order, each as it is first written
    codes: Array  # for each row, the place of its level, or -1 for a blank


class TermColumns:
    """`years` has NaN where a cell is blank or cannot be read. `kept` are entries such as NA that are classes."""

    def __init__(self, entries: Entries, kept: Collection[str]) -> None:
        self._entries, self._kept, layout = entries, kept, entries.layout
        self.factors = dict(layout.factors)  # the column of each, by its name
        self.classes = {name: self._classes(entries.cells(place)) for name, place in self.factors.items()}
        self.year = next(filter(self._holds_years, layout.years), None)
        self.years = np.zeros(len(entries.body)) if self.year is None else _years(entries.cells(self.year))

    @property
    def roles(self) -> Mapping[int, str]:
        year = {} if self.year is None else {self.year: "year"}
        return year | dict.fromkeys(self.factors.values(), "class")

    def is_blank(self, cell: Cell) -> bool:
        return self._entries.is_unknown(cell) or as_error(cell) is not None

    def _holds_years(self, place: int) -> bool:
        if self._entries.layout.is_year_chosen:
            return True
        cells = self._entries.cells(place)
        years = _years([cell for cell in cells[:: 1 + len(cells) // _GLANCE] if not self.is_blank(cell)])
        known = years[~np.isnan(years)]
        return 2 * len(known) > len(years) and len(np.unique(known)) <= MOST_YEARS

    def _classes(self, cells: Sequence[Cell]) -> Classes:
        """Case, spacing and a stray full stop at the end make no difference."""
        distinct = [cell for cell in dict.fromkeys(cells) if key(cell) in self._kept or not self.is_blank(cell)]
        spellings = {key(cell): " ".join(to_text(cell).split()) for cell in reversed(distinct)}
        stopped = {name for name in spellings if name.endswith(".") and name.rstrip(".") in spellings}
        places = {name: place for place, name in enumerate(sorted(spellings.keys() - stopped, key=_natural_order))}
        levels = [spellings[name] for name in places]
        places |= {name: places[name.rstrip(".")] for name in stopped}
        codes = dict.fromkeys(cells, -1) | {cell: places[key(cell)] for cell in distinct}
        return Classes(levels, np.fromiter(map(codes.__getitem__, cells), np.intp))


def _natural_order(text: str) -> list[tuple[int, str]]:
    """Band 2 comes before band 10."""
    return [(len(part) if part.isdecimal() else 0, part) for part in _DIGITS.split(text)]


def _years(cells: Sequence[Cell]) -> Array:
    read = {cell: _year(cell) for cell in set(cells)}
    years = np.fromiter(map(read.__getitem__, cells), float, len(cells))
    distinct = np.unique(years[~np.isnan(years)])
    wraps = distinct.max(initial=0) < 100 and np.diff(distinct).max(initial=0) > _PIVOT  # as 98, 99, 00 and 01 do
    return _in_full(years) if wraps else years


def _in_full(years: Array | int) -> Array:
    return np.asarray(years + np.where(years < _PIVOT, 2000, 1900))


def _year(cell: Cell) -> float:
    """The calendar year of a year or a date, or NaN. Years may also be counted from 0 or 1."""
    text = key(cell)
    if is_blank(cell) or as_error(cell):
        return math.nan
    if (number := to_number(cell)) is not None and _SERIAL_DATES[0] <= number < _SERIAL_DATES[1]:
        return float(str(_DAY_0 + int(number))[:4])
    if found := _FULL_YEAR.search(text) or _PACKED_DATE.fullmatch(text):
        return float(found[1])
    if found := _SHORT_YEAR.fullmatch(text):
        return float(_in_full(int(found[2])))
    return number if number is not None and number.is_integer() and 0 <= number < _SERIAL_DATES[0] else math.nan

"""How a candidate table holds classes: a column of relativities for each level, and one of shares for each class."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from xlaic.engine.phrases import described, listed, name
from xlaic.engine.queries import JudgedSet
from xlaic.reading.cells import Cell, fold, key

COUNT, APART, START = "classes", "apart by", "starts at"
_SHARE = "share of "
_BETWEEN_LEVELS = re.compile(r" ?; ?(?=[^;]*=)")
_MOST_NAMED = 8


def level_header(factor: str, level: str) -> str:
    return f"{factor}={level}"


def share_header(levels: Mapping[str, str]) -> str:
    return _SHARE + "; ".join(map(level_header, levels, levels.values()))


class StatedClass(NamedTuple):
    share: float  # of the losses above the table's truncation
    relativity: float = 1.0
    part: int = 0  # which set of the row's parameters is its own


class StatedClasses:
    """The classes of a table that `wanted` names, as in "region=north; cover=fire". A blank names them all."""

    def __init__(self, judged: JudgedSet, wanted: Cell) -> None:
        self._judged = judged
        self._columns = {_plain(column.header): column for column in judged.table.all_columns}
        shares = [header for header in self._columns if header.startswith(_SHARE) and "=" in header]
        self._levels = {header: _BETWEEN_LEVELS.split(header.removeprefix(_SHARE)) for header in shares}
        known = list(dict.fromkeys(level for levels in self._levels.values() for level in levels))
        asked = [_in_full(item, known) for item in _BETWEEN_LEVELS.split(_plain(key(wanted))) if item]
        self._wanted = [header for header, levels in self._levels.items() if set(asked) <= set(levels)]
        if asked and not self._wanted:
            examples = f"Its classes include {listed(known[:_MOST_NAMED])}" if known else "It has no classes"
            raise judged.rules.refusal("class-not-listed", value=described(wanted), known=examples)

    def number(self, header: str, row: int) -> float:
        """NaN if there is none."""
        column = self._columns.get(header)
        return column.number(column.cells[row]) if column else math.nan

    def of(self, row: int) -> list[StatedClass]:
        """One class, if the model has no factor."""
        count = self.number(COUNT, row)
        if not (count > 1 and (self._levels or "terms" in self._columns)):
            return [StatedClass(1.0)]
        stated = list(self._stated(row))
        has_all = len(self._levels) == count and all(
            set(each) <= self._columns.keys() for each in self._levels.values()
        )
        if not (has_all and all(each.share >= 0 and each.relativity > 0 for each in stated)):
            raise self._judged.rules.refusal("classes-missing", model=name(self._judged.table, row), count=f"{count:g}")
        return stated

    def apart_by(self, row: int) -> str:
        return key(self._columns[APART].cells[row]) if APART in self._columns else ""

    def _stated(self, row: int) -> Iterator[StatedClass]:
        apart = self.apart_by(row)
        parts = [header for header in self._columns if apart and header.startswith(f"{apart}=")]
        for header in self._wanted:
            levels = self._levels[header]
            relativities = (self.number(level, row) for level in levels)
            relativity = math.prod(each for each in relativities if not math.isnan(each))
            part = next((place for place, level in enumerate(parts) if level in levels), 0)
            yield StatedClass(self.number(header, row), relativity, part)


def _plain(text: str) -> str:
    return re.sub(" ?= ?", "=", fold(text))


def _in_full(item: str, known: list[str]) -> str:
    """A level needs no factor before it, if only one factor has it."""
    matches = [level for level in known if level.partition("=")[2] == item]
    return matches[0] if len(matches) == 1 else item

"""A1 addresses. Rows and columns count from 0 everywhere in the code."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
_AREA = re.compile(r"([A-Z]{1,3})([1-9][0-9]{0,6})(?::([A-Z]{1,3})([1-9][0-9]{0,6}))?")

Locator = Callable[[int, int], str]  # the address of what stands in a row and a column


def column_letters(column: int) -> str:
    letter = chr(ord("A") + column % 26)
    return letter if column < 26 else column_letters(column // 26 - 1) + letter


def column_index(letters: str) -> int:
    index = 0
    for letter in letters.upper():
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


def address(row: int, column: int) -> str:
    return f"{column_letters(column)}{row + 1}"


def qualified(sheet: str, cell: str) -> str:
    """A cell as a formula on another sheet may name it."""
    escaped = sheet.replace("'", "''")
    return f"'{escaped}'!{cell}"


def unqualified(place: str) -> tuple[str | None, str]:
    """The sheet, if `qualified` has named one, and the cell."""
    sheet, _, cell = place.rpartition("!")
    return sheet[1:-1].replace("''", "'") or None, cell


class Area(NamedTuple):
    """A rectangle of cells, its last row and column included."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"{address(self.top, self.left)}:{address(self.bottom, self.right)}"

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def overlaps(self, other: "Area") -> bool:
        rows_meet = self.top <= other.bottom and other.top <= self.bottom
        return rows_meet and self.left <= other.right and other.left <= self.right


def enclosing(areas: Iterable[Area]) -> Area:
    tops, lefts, bottoms, rights = zip(*areas, strict=True)
    return Area(min(tops), min(lefts), max(bottoms), max(rights))


def parse_area(text: str) -> Area | None:
    """`B2:D9` or `B2`, in either case and with or without dollar signs."""
    match = _AREA.fullmatch(text.replace("$", "").strip().upper())
    if not match:
        return None
    top, bottom = sorted((int(match[2]) - 1, int(match[4] or match[2]) - 1))
    left, right = sorted((column_index(match[1]), column_index(match[3] or match[1])))
    return Area(top, left, bottom, right)

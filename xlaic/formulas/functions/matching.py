"""Finding values in a range through an index that is built once, so that a column of lookups stays linear."""

import re
from array import array as packed
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

from xlaic.formulas.values import FALSE, TRUE, Array, disputed
from xlaic.reading.cells import Cell, Logical

_WILDCARD = re.compile(r"~([*?~])|([*?])|(.)", re.DOTALL)
_MARK = re.compile("[*?~]")
_LIKE_A_NUMBER = re.compile("[-0-9.*?]+")


@lru_cache(maxsize=256)
def wildcards(text: str, whole: bool = True) -> re.Pattern[str]:
    """`*` is any run of characters and `?` any one; `~` escapes them."""
    pieces = [""]
    for escaped, wild, plain in _WILDCARD.findall(text):
        if wild == "*":
            pieces.append("")
        elif plain == "~":
            raise disputed("searches for a ~ that escapes nothing")
        else:
            pieces[-1] += "." if wild else re.escape(escaped or plain)
    pieces[-1] += r"\Z" if whole else ""
    # Each piece takes its earliest place and keeps it; backtracking would take exponential time.
    return re.compile(pieces[0] + "".join(f"(?>.*?{piece})" for piece in pieces[1:]), re.DOTALL)


class Index:
    def __init__(self, array: Array) -> None:
        self.cells = array.cells

    @cached_property
    def places(self) -> dict[Cell, list[int]]:
        places = defaultdict(list)
        for place, cell in enumerate(self.cells):
            places[cell.lower() if type(cell) is str else cell].append(place)
        return dict(places)

    @cached_property
    def number_places(self) -> memoryview:
        """The places of the numbers, from the smallest up. Slicing a memoryview copies nothing."""
        found = sorted((cell, place) for place, cell in enumerate(self.cells) if type(cell) is float)
        return memoryview(packed("q", [place for _, place in found]))

    @cached_property
    def numbers(self) -> list[float]:
        return sorted(cell for cell in self.cells if type(cell) is float)

    def has_near_miss(self, value: float) -> bool:
        above = bisect_left(self.numbers, value)
        return any(abs(x - value) < abs(value) * 1e-14 for x in self.numbers[max(above - 1, 0) : above + 1])

    @property
    def has_logicals(self) -> bool:
        return TRUE in self.places or FALSE in self.places

    def equal(self, value: Cell, wild: bool = True) -> Sequence[int]:
        """The places, in order, of the cells that equal a value."""
        if not isinstance(value, str):
            return self.places.get(value, ())
        if not (wild and _MARK.search(value)):
            return self.places.get(value.lower(), ())
        match = wildcards(value.lower()).match
        return sorted(p for key, places in self.places.items() if type(key) is str and match(key) for p in places)


def holds(pieces: Sequence[Index], value: Cell) -> bool:
    return any(value in index.places for index in pieces)


def require_clear(pieces: Sequence[Index], value: Cell) -> None:
    """Refuse a value that one application would find in these pieces of a range and another would not."""
    if isinstance(value, Logical) and holds(pieces, float(value.value)):
        raise disputed("looks for TRUE or FALSE among numbers")
    if not isinstance(value, float):
        return
    if value in (0, 1) and holds(pieces, Logical(bool(value))):
        raise disputed("looks for a number among TRUE and FALSE")
    if not holds(pieces, value) and any(index.has_near_miss(value) for index in pieces):
        raise disputed("matches numbers that differ only after 15 digits")


def require_clear_pattern(pieces: Sequence[Index], value: Cell) -> None:
    """As `require_clear`, for a value in which wildcards count."""
    require_clear(pieces, value)
    if not (isinstance(value, str) and _MARK.search(value)):
        return
    if _LIKE_A_NUMBER.fullmatch(value) and any(index.numbers or index.has_logicals for index in pieces):
        raise disputed("matches numbers against a wildcard")
    wildcards(value.lower())  # raises for a stray ~

"""Finding values in a range through an index that is built once, so that a column of lookups stays linear."""

import re
from array import array as packed
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

from xlaic.formulas.values import FALSE, TRUE, Array, disputed
from xlaic.table.cells import Cell, Logical

_WILDCARD = re.compile(r"~([*?~])|([*?])|(.)", re.DOTALL)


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

    def require_clear(self, value: Cell) -> None:
        """Refuse a value that one application would find here and another would not."""
        if isinstance(value, Logical) and float(value.value) in self.places:
            raise disputed("looks for TRUE or FALSE among numbers")
        if isinstance(value, float):
            if value in (0, 1) and Logical(bool(value)) in self.places:
                raise disputed("looks for a number among TRUE and FALSE")
            if value not in self.places:
                above = bisect_left(self.numbers, value)
                if any(abs(x - value) < abs(value) * 1e-14 for x in self.numbers[max(above - 1, 0) : above + 1]):
                    raise disputed("matches numbers that differ only after 15 digits")

    def equal(self, value: Cell, wild: bool = True) -> Sequence[int]:
        """The places, in order, of the cells that equal a value."""
        if not isinstance(value, str):
            self.require_clear(value)
            return self.places.get(value, ())
        if not (wild and any(mark in value for mark in "*?~")):
            return self.places.get(value.lower(), ())
        if (self.numbers or TRUE in self.places or FALSE in self.places) and re.fullmatch(r"[-0-9.*?]+", value):
            raise disputed("matches numbers against a wildcard")
        match = wildcards(value.lower()).match
        return sorted(p for key, places in self.places.items() if type(key) is str and match(key) for p in places)

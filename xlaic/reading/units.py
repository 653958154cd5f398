"""Units of the response: what is counted, and in lots of how many."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from xlaic.reading.cells import Cell, key, to_text
from xlaic.reading.numerals import to_number

_WORDS = re.compile(r"[^\W\d_]+\$?|[0-9]+(?:[,.' ][0-9]+)*(?:e[0-9]+)?s?|[^\w\s'’(),.\[\]]")


class Unit(NamedTuple):
    base: str  # a currency code, other words as written, or nothing as in "thousands"
    size: float
    is_currency: bool = False

    def converts_to(self, other: "Unit") -> bool:
        """Whether the two sizes alone give the conversion. A misspelt word must not count as size 1."""
        if self.base and other.base:
            return self.base == other.base
        return all(unit.is_currency or not unit.base for unit in (self, other))


def has_mm(cell: Cell) -> bool:
    return "mm" in key(cell)


def parse_unit(
    cell: Cell, sizes: Mapping[str, float], currencies: Mapping[str, str], fillers: frozenset[str], beside_mm: bool
) -> Unit:
    text = key(cell)
    plain = to_number(text) if re.fullmatch(r"[0-9.,e+-]+", text) else None
    if plain and plain > 0:
        return Unit("", plain)
    parts = [part for written in _WORDS.findall(text) for part in _unjoined(written, sizes, currencies)]
    # A code says more than the sign or word beside it, as in "CAD $".
    coded = [word for word in parts if currencies.get(word) == word.upper()]
    codes = sorted({currencies[word] for word in coded or parts if word in currencies})
    doubtful = _doubtful_sizes(cell, codes, beside_mm)
    lots = set()  # "USD thousands ($000)" names one size twice
    named = []
    for word in parts:
        if word in sizes and word not in doubtful:
            lots.add(sizes[word])
        elif word[0].isdigit() and (lot := re.fullmatch(r"1?((?:000)+)s?", re.sub(r"[,.' ]", "", word))):
            lots.add(1000.0 ** min(len(lot[1]) // 3, 10))
        elif word not in currencies and (word not in fillers or (word == text and len(word) <= 2)):  # s, in
            named.append(word)
    return Unit(" ".join(codes + named), math.prod(lots, start=1.0), len(codes) == 1 and not named)


def _doubtful_sizes(cell: Cell, codes: list[str], beside_mm: bool) -> set[str]:
    """The letters that need not mean millions here. They count as words, so only the same spelling equals them."""
    if not codes:
        return {"m", "mm"}  # metres and millimetres
    # American accounts write M for a thousand, and MM for a million.
    is_american = codes[0] in ("USD", "CAD") and "M" in to_text(cell)
    return {"m"} if beside_mm or is_american else set()


def _unjoined(word: str, sizes: Mapping[str, float], currencies: Mapping[str, str]) -> tuple[str, ...]:
    """Parts a size from the currency that it is joined to: kEUR, USDm."""
    if word not in currencies and len(word) < 12:
        for cut in range(1, len(word)):
            head, tail = word[:cut], word[cut:]
            if (head in sizes and tail in currencies) or (head in currencies and tail in sizes):
                return head, tail
    return (word,)

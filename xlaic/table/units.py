"""Units of the response: what is counted, and in lots of how many."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from xlaic.table.cells import Cell, key
from xlaic.table.numerals import to_number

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


def parse_unit(cell: Cell, sizes: Mapping[str, float], currencies: Mapping[str, str], fillers: frozenset[str]) -> Unit:
    words: list[str] = []
    text = key(cell)
    plain = to_number(text) if re.fullmatch(r"[0-9.,e+-]+", text) else None
    if plain and plain > 0:
        return Unit("", plain)
    lots = set()  # "USD thousands ($000)" names one size twice
    for written in _WORDS.findall(text):
        for word in _unjoined(written, sizes, currencies):
            if word in sizes:
                lots.add(sizes[word])
                if word in currencies:  # pence
                    words.append(word)
            elif word[0].isdigit() and (lot := re.fullmatch(r"1?((?:000)+)s?", re.sub(r"[,.' ]", "", word))):
                lots.add(1000.0 ** min(len(lot[1]) // 3, 10))
            elif word not in fillers or (word == text and len(word) == 1):
                words.append(word)
    # A code says more than the sign or word beside it, as in "CAD $".
    coded = [word for word in words if currencies.get(word) == word.upper()]
    named = [word for word in words if word not in currencies]
    codes = sorted({currencies[word] for word in coded or words if word in currencies})
    return Unit(" ".join(codes + named), math.prod(lots, start=1.0), len(codes) == 1 and not named)


def _unjoined(word: str, sizes: Mapping[str, float], currencies: Mapping[str, str]) -> tuple[str, ...]:
    """Parts a size from the currency that it is joined to: kEUR, USDm."""
    if word not in currencies and len(word) < 12:
        for cut in range(1, len(word)):
            head, tail = word[:cut], word[cut:]
            if (head in sizes and tail in currencies) or (head in currencies and tail in sizes):
                return head, tail
    return (word,)

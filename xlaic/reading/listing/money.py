"""Currencies and units, in an amount such as CHF 1'200, and in a header or title such as "Paid (£000)"."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from xlaic.reading.cells import Cell, is_blank
from xlaic.reading.numerals import SIGNS, is_numeral
from xlaic.reading.units import Unit
from xlaic.reading.vocabulary import Vocabulary

_NAME = re.compile(r"[^\W\d_]+\$?|₹")
_SAMPLE = 20  # cells of each column
# A figure with its size, as in "over 1.5 million", is an amount. In "x 1000" and "(1,000 EUR)" it is the unit.
_AMOUNT = re.compile(r"(?i)(?<![0-9,.])(?<!\bin )(?<!\bx )(?<![(\[x])[1-9][0-9,.]* ?[a-z]*")
_UNDERSCORE = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z])")


def stated_unit(text: str, vocabulary: Vocabulary) -> Unit:
    """The currency, if any, and the size that a header, title or note gives among its other words."""
    unit = vocabulary.unit(_AMOUNT.sub(" ", _UNDERSCORE.sub(" ", text)))
    codes = [word for word in unit.base.split() if word.isupper()]
    return Unit(codes[0] if len(codes) == 1 else "", unit.size)


def currency_of(cell: Cell, vocabulary: Vocabulary) -> str | None:
    """The currency's name, if the cell holds one and a number."""
    found = _NAME.search(cell) if isinstance(cell, str) else None
    if found and vocabulary.is_currency(found[0]) and is_numeral(_without(found[0], cell)):
        return found[0]
    return None


def without_currency(columns: Mapping[str, list[Cell]], vocabulary: Vocabulary) -> Mapping[str, list[Cell]]:
    """The columns without the currency that they usually name. An amount in any other stays text, and is refused."""
    name = next(filter(None, (_usual_currency(cells, vocabulary) for cells in columns.values())), None)
    if name is None:
        return columns
    bare = {role: [_without(name, cell) for cell in cells] for role, cells in columns.items()}
    left = "".join(cell for cells in bare.values() for cell in cells if isinstance(cell, str))
    return columns if any(sign in left for sign in SIGNS) else bare


def _usual_currency(cells: Sequence[Cell], vocabulary: Vocabulary) -> str | None:
    """Most entries must name it, since a lone "EUR 1000" may be a header that gives the unit."""
    filled = [cell for cell in cells[:_SAMPLE] if not is_blank(cell)]
    counts = Counter(currency_of(cell, vocabulary) for cell in filled)
    return next((name for name, count in counts.items() if 2 * count > len(filled)), None)


def _without(name: str, cell: Cell) -> Cell:
    return cell.replace(name, "", 1).strip() if isinstance(cell, str) else cell

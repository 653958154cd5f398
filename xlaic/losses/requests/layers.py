"""Layers as people type them: 5m xs 5m, 250,000 xs 250,000, unlimited xs 1m."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from xlaic.engine.phrases import described, quoted
from xlaic.engine.rules import RuleBook
from xlaic.reading.cells import fold, to_cell
from xlaic.reading.numerals import read_numeral

_LARGEST = 1e30
_EXCESS_OF = re.compile(r" ?(?:xs|x/s|(?:in )?excess(?: of)?| x )\.? ?")
_AMOUNT = re.compile(r"(.*[0-9.]) ?([a-z]*)")
_BETWEEN_AMOUNTS = re.compile(r";|,\s")
_ROUND_THOUSANDS = re.compile(r"\D*(\d{1,2},\d{3}|\d{1,3})(,000)+")
_MAY_BE_THOUSANDS = re.compile(r"\d,\d{3}(,|$)")


class Layer(NamedTuple):
    text: str
    limit: float
    attachment: float


def read_layer(text: str, rules: RuleBook, units: Iterable[str] = ()) -> Layer:
    """`units` are texts that may say that the claims are in thousands or millions."""
    parts = _EXCESS_OF.split(fold(text))
    amounts = [read_amount(part, rules) for part in parts]
    if len(amounts) != 2 or not (amounts[0] > 0 and 0 <= amounts[1] < math.inf):
        raise rules.refusal("layer-unreadable", value=quoted(text))
    if any(map(_has_size, parts)):
        _refuse_second_size(text, "The layer", rules, units)
    return Layer(text.strip(), *amounts)


def typed_amount(given: float | str, name: str, rules: RuleBook, units: Iterable[str] = ()) -> float:
    """A threshold or the like, which is read in one way whether it comes from an option, a cell or Python."""
    amount = read_amount(given, rules) if isinstance(given, str) else given
    if not 0 <= amount <= _LARGEST:
        wanted = f"0 or more, at most {_LARGEST:g}, and a number that reads one way, such as 250000, 2.5 or 1.5m"
        raise rules.refusal("argument-wrong", name=name, value=described(to_cell(given)), wanted=wanted)
    if isinstance(given, str) and _has_size(fold(given)):
        _refuse_second_size(given, name, rules, units)
    return amount


def typed_amounts(given: float | str, name: str, rules: RuleBook, units: Iterable[str] = ()) -> list[float]:
    """A list such as "100k,500k,1m" or "100,000; 250,000", or one amount."""
    if not isinstance(given, str):
        return [typed_amount(given, name, rules, units)]
    items = _BETWEEN_AMOUNTS.split(given.strip())
    if len(items) == 1 and not _ROUND_THOUSANDS.fullmatch(items[0]):
        if _MAY_BE_THOUSANDS.search(given):
            wanted = "written with semicolons between the amounts, or with no separator within one"
            raise rules.refusal("argument-wrong", name=name, value=quoted(given), wanted=wanted)
        items = given.split(",")
    return [typed_amount(item.strip(), name, rules, units) for item in items]


def _refuse_second_size(text: str, name: str, rules: RuleBook, units: Iterable[str]) -> None:
    """5m of claims in millions could mean 5, or 5,000,000."""
    if scaled_unit := next((unit for unit in units if rules.vocabulary.unit(unit).size != 1), None):
        wanted = f"written with no k or m, in the unit of the claims, which is that of {quoted(scaled_unit)}"
        raise rules.refusal("argument-wrong", name=name, value=quoted(text), wanted=wanted)


def _has_size(amount: str) -> bool:
    match = _AMOUNT.fullmatch(amount)
    return bool(match and match[2])


def read_amount(text: str, rules: RuleBook) -> float:
    """An amount such as 250,000 or 1.5m. NaN if the text is none, or could be read in two ways."""
    if rules.vocabulary.value("censoring", text) == "none":
        return math.inf
    match = _AMOUNT.fullmatch(fold(text))
    if not match:
        return math.nan
    numeral = read_numeral(match[1])
    size = rules.vocabulary.size(match[2]) if match[2] else 1.0
    # 250,000 is thousands, and 1.250m a decimal. 250.000 and 1,250m could be either, and are not guessed.
    is_unclear = numeral.ambiguous and (("," in match[1]) == bool(match[2]))
    number = numeral.value(".")
    return math.nan if number is None or size is None or is_unclear else number * size

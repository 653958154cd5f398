"""What a user asks of a fit: as it was given, and as it is read."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlaic.engine.phrases import described, quoted
from xlaic.engine.rules import RuleBook
from xlaic.losses.records import Counts
from xlaic.losses.requests.layers import Layer, read_amount, read_layer, typed_amount, typed_amounts
from xlaic.losses.requests.limits import MOST_LAYERS, MOST_LIMITS, MOST_SPLICES, refuse_past
from xlaic.losses.requests.sample import Sample
from xlaic.losses.requests.terms import check_aliasing
from xlaic.reading.cells import fold, key, to_cell
from xlaic.reading.numerals import show, to_number

_ABOVE = re.compile(r" ?(?:above|over|xs|>) ?")
_LEAST_NUMBER, _MOST_NUMBER = 1e-12, 1e12  # of years, or of claims in one
_YEARS_AWAY = 30  # the farthest that a trend is followed
_STEEPEST = 0.5  # of a trend with no percent sign, past which one may have been meant
_CALENDAR_YEARS = set(range(1950, 2100)) - {2000}  # simulated losses may cover 2,000 years


class Options(NamedTuple):
    families: Sequence[str] = ()  # names, or lists of them with commas; "all"; none for the default set
    layers: Sequence[str | Layer] = ()
    price_above: float | str | None = None  # prices are per loss above this; by default, the least deductible
    claims_per_year: float | str | None = None  # a number, or a text such as "26.5 above 1.2m"
    unit: str | None = None
    criterion: str | None = None
    years: float | str | None = None
    splice_at: Sequence[float | str] = ()
    limits: Sequence[float | str] = ()
    trend: float | str | None = None  # a rate a year, such as 0.04 or "4%"; 0 for none; by default it is estimated
    price_year: float | str | None = None  # by default, the latest listed
    counted_above: float | None = None  # the amount of `claims_per_year`, if it is given apart
    plain_families: bool = False  # for AICFIT, whose array must go on fitting the range that it was entered in
    # A workbook of release 0.2.0 states its method, and checks it by formulas: every model has a weight and is in the
    # mixture, and the claims a year are those above the pricing threshold.
    first_method: bool = False


class Request:
    """Raises `Refused` for a wrong option."""

    def __init__(self, options: Options, sample: Sample) -> None:
        rules, records = sample.rules, sample.records
        self.units = units = [options.unit or "", sample.scale_text]
        refuse_past(MOST_LAYERS, len(options.layers), "layers", rules)
        layers = [read_layer(each, rules, units) if isinstance(each, str) else each for each in options.layers]
        self.layers = list({fold(layer.text): layer for layer in layers}.values())
        start = 0.0 if isinstance(records, Counts) else records.start
        above = start if options.price_above is None else options.price_above
        self.threshold = typed_amount(above, "price_above", rules, units)
        self.splice_points = sorted(_amounts(options.splice_at, "splice_at", start, rules, units))
        self.limits = _amounts(options.limits, "limits", self.threshold, rules, units)
        refuse_past(MOST_SPLICES, len(self.splice_points), "splice points", rules)
        refuse_past(MOST_LIMITS, len(self.limits), "limits", rules)
        if isinstance(records, Counts) and layers:
            raise rules.refusal(
                "argument-wrong", name="layers", value=quoted(layers[0].text), wanted="left out for counts"
            )

        self._read_terms(options, sample)
        number, self.counted_above = options.claims_per_year, options.counted_above
        if isinstance(number, str) and len(parts := _ABOVE.split(fold(number))) == 2:
            number, self.counted_above = parts[0], typed_amount(parts[1], "claims_per_year", rules, units)
        if options.first_method:
            self.counted_above = self.threshold
        self.claims_per_year = _positive(number, "claims_per_year", '26.5 or "26.5 above 1.2m"', rules)
        self.years = _positive(options.years, "years", "14 or 7.5", rules)
        if self.years in _CALENDAR_YEARS:
            wanted = "how many years the claims cover, such as 14, and not a calendar year"
            raise rules.refusal("argument-wrong", name="years", value=f"{self.years:.0f}", wanted=wanted)
        if self.years and self.claims_per_year:
            wanted = "left out when the claims per year are stated, since each gives the frequency"
            raise rules.refusal("argument-wrong", name="years", value=show(self.years), wanted=wanted)

    def _read_terms(self, options: Options, sample: Sample) -> None:
        rules, years = sample.rules, sample.strata.years
        self.trend = read_trend(options.trend, rules)  # None unless it is given
        self.has_trend = sample.has_years and (bool(np.ptp(years)) if self.trend is None else self.trend != 0)
        if self.trend and not sample.has_years:
            wanted = "left out, unless the records have a column of years or dates, headed year"
            raise rules.refusal("argument-wrong", name="trend", value=f"{100 * self.trend:g}%", wanted=wanted)
        check_aliasing(sample.strata, self.has_trend and self.trend is None, rules)
        self.price_year = float(years.max())
        if options.price_year is None:
            return
        given, year = described(to_cell(options.price_year)).replace(",", ""), to_number(to_cell(options.price_year))
        if not self.has_trend:
            wanted = "left out, since there is no trend; that needs a column of years, and several or a given rate"
            raise rules.refusal("argument-wrong", name="price_year", value=given, wanted=wanted)
        if year is None or not years.min() - _YEARS_AWAY <= year <= years.max() + _YEARS_AWAY:
            wanted = f"within {_YEARS_AWAY} years of those listed, which are {years.min():g} to {years.max():g}"
            raise rules.refusal("argument-wrong", name="price_year", value=given, wanted=wanted)
        self.price_year = year


def read_trend(given: float | str | None, rules: RuleBook) -> float | None:
    """A rate a year, or None if it is to be estimated."""
    cell = to_cell(given)
    if key(cell) in ("", "estimate", "true"):
        return None
    number = to_number(key(cell).removesuffix("%").replace(",", ".")) if key(cell) not in ("none", "false") else 0.0
    rate = math.nan if number is None else number / 100 if key(cell).endswith("%") else number
    if not -_STEEPEST < rate < (1 if key(cell).endswith("%") else _STEEPEST):
        wanted = 'a rate a year such as 4% or 0.04, from -50% to below 100%; or 0 for none; or "estimate"'
        raise rules.refusal("argument-wrong", name="trend", value=described(cell), wanted=wanted)
    return rate


def _amounts(
    given: Sequence[float | str], name: str, floor: float, rules: RuleBook, units: Sequence[str]
) -> list[float]:
    amounts = [amount for each in given for amount in typed_amounts(each, name, rules, units)]
    if too_low := [amount for amount in amounts if amount <= floor]:
        wanted = f"above {show(floor)}, where the losses start"
        raise rules.refusal("argument-wrong", name=name, value=show(too_low[0]), wanted=wanted)
    return list(dict.fromkeys(amounts))


def _positive(given: float | str | None, name: str, examples: str, rules: RuleBook) -> float | None:
    if given is None:
        return None
    number = read_amount(given, rules) if isinstance(given, str) else given
    if math.isnan(number) or not _LEAST_NUMBER <= number <= _MOST_NUMBER:
        wanted = f"above 0, and a number that reads one way, such as {examples}"
        raise rules.refusal("argument-wrong", name=name, value=described(to_cell(given)), wanted=wanted)
    return float(number)

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlaic
from xlaic.engine.rules import load_rules
from xlaic.functions import call
from xlaic.reading.cells import VALUE_ERROR

unit = load_rules().vocabulary.unit


@pytest.mark.parametrize(
    "spellings",
    [
        ["USD", "usd", "$", "US$", "dollars", "US dollars"],
        ["$000", "USD thousands", "$'000", "$000s", "USD (000s)", "k$", "$k", "kUSD", "thousands of dollars", "$1,000"],
        ["£m", "GBP millions", "million pounds", "GBPm", "£000,000"],
        ["$MM", "$mm", "$m", "USD millions"],
        ["MEUR", "€M", "EUR millions"],
        ["CAD", "CAD $", "C$", "CAD dollars"],
        ["thousands", "'000", "1000", 1000.0, "1,000", "000s", "in thousands"],
        ["km", "KM"],
    ],
)
def test_spellings_of_one_unit(spellings):
    assert {unit(spelling) for spelling in spellings} == {unit(spellings[0])}


def test_other_units_stay_apart():
    spellings = [
        "USD",
        "CAD",
        "EUR",
        "USD thousands",
        "USD millions",
        "thousands",
        "cents",
        "pence",
        "USD 2020",
        "USD 2024",
    ]
    assert len(set(map(unit, [*spellings, "m", "km", "cm", "days", "years"]))) == len(spellings) + 5


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("m", "mm"),
        ("m", "millions"),
        ("$M", "$MM"),
        ("$m", "$mm"),
        ("€M", "€MM"),
        ("USD M", "USD millions"),
        ("$M", "$000"),
        ("R$ mil", "BRL millions"),
        ("in", "units"),
    ],
)
def test_spellings_that_may_mean_two_things_equal_no_other(first, second):
    table = [["model", "AIC", "unit"], ["A", 244, first], ["B", 238, second]]
    assert xlaic.compare(table).status == "refused"
    assert xlaic.compare([*table[:2], ["B", 238, first]]).status == "unverified"


def test_a_doubtful_size_converts_to_nothing():
    assert call("AICRESCALE", [28.0, 5.0, "$M", "$MM"]) == VALUE_ERROR
    assert call("AICRESCALE", [28.0, 5.0, "m", "mm"]) == VALUE_ERROR
    assert call("AICRESCALE", [28.0, 5.0, "$MM", "$000"]) == pytest.approx(28 + 10 * math.log(1000))


@given(st.text())
def test_any_text_is_a_unit_of_positive_size(text):
    assert unit(text).size > 0

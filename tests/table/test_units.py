import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlaic.engine.rules import load_rules

unit = load_rules().vocabulary.unit


@pytest.mark.parametrize(
    "spellings",
    [
        ["USD", "usd", "$", "US$", "dollars", "US dollars"],
        ["$000", "USD thousands", "$'000", "$000s", "USD (000s)", "k$", "$k", "kUSD", "thousands of dollars", "$1,000"],
        ["£m", "GBP millions", "million pounds", "GBPm", "£000,000"],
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


@given(st.text())
def test_any_text_is_a_unit_of_positive_size(text):
    assert unit(text).size > 0

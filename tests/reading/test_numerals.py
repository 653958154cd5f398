import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlaic.reading.numerals import decimal_mark, is_numeral, read_numeral, rounding, show, to_number


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("238.6", 238.6),
        ("238,6", 238.6),
        (" 28,305.2 ", 28305.2),
        ("28.305,2", 28305.2),
        ("28\u00a0305,2", 28305.2),
        ("28\u202f305.2", 28305.2),
        ("28’305.2", 28305.2),
        ("1,234,567", 1234567),
        ("12,34,567.5", 1234567.5),
        ("0,621", 0.621),
        (".5", 0.5),
        ("−120.1", -120.1),
        ("– 120.1", -120.1),
        ("(120.1)", -120.1),
        ("120.1-", -120.1),
        ("'238.6", 238.6),
        ("$1,200.50", 1200.5),
        ("62.1 %", 0.621),
        ("2.386E+02", 238.6),
        ("3.1 × 10⁻⁵", 3.1e-5),
        ("3.1x10^-5", 3.1e-5),
        ("3.1 × 10−5", 3.1e-5),
        ("238.6**", 238.6),
        ("238.6†", 238.6),
        ("238.6ᵃ", 238.6),
        ("238.6¹", 238.6),
        ("２３８．６", 238.6),
    ],
)
def test_spellings(text, number):
    assert to_number(text) == number
    assert is_numeral(text)


@pytest.mark.parametrize(
    "text",
    ["", "-", "NA", "nan", "inf", "1.2.3", "1,2,3", "12 34", "(12", "2025-01-02", "238.6 (0.6)", "10²", "2₁", "1e999"],
)
def test_no_numbers(text):
    assert to_number(text) is None
    assert not is_numeral(text)


def test_one_group_of_three_is_ambiguous():
    assert read_numeral("1,234") == (1234, 1.234)
    assert read_numeral("1.234") == (1.234, 1234)
    assert to_number("1,234") is None


def test_a_column_proves_its_mark():
    assert decimal_mark(["1,234", "n/a", "987,5"]) == ","
    assert decimal_mark(["1,234", "987.5"]) == "."
    assert decimal_mark(["1,234", "987", 2.5]) is None


@pytest.mark.parametrize(("number", "half"), [(828.7, 0.05), (820.0, 0.5), (0.038, 0.0005), (3.1e-5, 5e-7), (0.0, 0.5)])
def test_rounding(number, half):
    assert rounding(number) == pytest.approx(half)


@given(st.floats(-1e9, 1e9), st.integers(0, 6))
def test_rounding_covers_what_was_rounded_away(number, decimals):
    rounded = round(number, decimals)
    assert abs(rounded - number) <= rounding(rounded) * (1 + 1e-3)


@given(st.floats(-1e12, 1e12), st.integers(0, 5), st.sampled_from([",.", ".,", " ,", " .", "'.", "\u00a0,"]))
def test_any_locale_reads_back(number, decimals, marks):
    text = f"{number:,.{decimals}f}".translate(str.maketrans(",.", marks))
    assert read_numeral(text).value(marks[1]) == float(f"{number:.{decimals}f}")


@given(st.floats(-1e15, 1e15))
def test_a_shown_number_reads_back(number):
    assert read_numeral(show(number)).value(".") == pytest.approx(number, rel=1e-9)


@given(st.text("0123456789.,' -+()%eEx×^²⁻*$−_٣", max_size=12) | st.text(max_size=6))
def test_any_text_is_a_finite_number_or_none(text):
    number = to_number(text)
    assert number is None or (math.isfinite(number) and is_numeral(text))
    assert all(value is None or math.isfinite(value) for value in read_numeral(text))

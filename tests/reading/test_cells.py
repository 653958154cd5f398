from hypothesis import given
from hypothesis import strategies as st

from xlaic.reading.addresses import Area, address, parse_area
from xlaic.reading.cells import csv_safe, fold, from_csv_safe


@given(st.text("'=+-@ \t\ra1"))
def test_csv_text_cannot_start_a_formula_and_comes_back_whole(text):
    assert not csv_safe(text).lstrip(" ").startswith(tuple("=+-@\t\r"))
    assert from_csv_safe(csv_safe(text)) == text


@given(st.text())
def test_spaces_around_a_label_never_matter(text):
    assert fold(f" {text}\u00a0") == fold(text)


@given(st.integers(0, 1_048_575), st.integers(0, 16_383))
def test_an_address_reads_back(row, column):
    assert parse_area(address(row, column)) == Area(row, column, row, column)


def test_addresses():
    assert [address(0, column) for column in (0, 25, 26, 701, 702, 16_383)] == [
        "A1",
        "Z1",
        "AA1",
        "ZZ1",
        "AAA1",
        "XFD1",
    ]

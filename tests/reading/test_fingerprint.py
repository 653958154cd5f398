import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlaic.reading.fingerprint import fingerprint, parse_fingerprint

amounts = st.lists(st.floats(0.01, 1e9), min_size=2, max_size=30)


def summary(values):
    return parse_fingerprint(fingerprint(values))


def test_the_text():
    assert fingerprint([1000.0, 2000.0, 4000.0]) == "n=3 sum=7000 sumsq=21000000 sumln=22.8027073786"  # ln 8e9
    assert fingerprint([0.0, -0.0, 2.0]) == "n=3 sum=2 sumsq=4"
    assert fingerprint([1.0, 2.0], [2, 1]) == fingerprint([1.0, 1.0, 2.0])


@given(amounts)
def test_order_does_not_matter(values):
    assert fingerprint(values) == fingerprint(sorted(values))


@given(amounts, st.sampled_from([1000, 0.001, 1.0873]))
def test_a_change_of_unit_is_recognised(values, factor):
    assert summary([value * factor for value in values]).scale_of(summary(values)) == pytest.approx(factor)


@given(amounts)
def test_one_other_record_is_noticed(values):
    assert summary([values[0] * 1.01, *values[1:]]).scale_of(summary(values)) is None


@given(amounts)
def test_logs_are_recognised(values):
    assert summary([math.log(value) for value in values]).log_of(summary(values)) == "ln"


number = st.one_of(st.floats().map(repr), st.text("0123456789.,e+-", max_size=8))
prints = st.one_of(st.text(), st.builds("n={} sum={} sumsq={} sumln={}".format, st.just("2"), number, number, number))


@given(prints, prints)
def test_any_two_texts_can_be_compared(first, second):
    a, b = parse_fingerprint(first), parse_fingerprint(second)
    if a and b:
        assert 0 < (a.scale_of(b) or 1) < math.inf
        assert a.log_of(b) in (None, "ln", "log10")
        assert a.scale_of(a) == 1

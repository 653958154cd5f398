"""Twice the input may take twice the work. Work is counted in calls, which are the same on every machine."""

import cProfile

import pytest

from xlaic.audit.detection import find_tables, survey
from xlaic.engine.rules import load_rules
from xlaic.files.sheet import Sheet
from xlaic.reading.models.view import Instructions

RULES = load_rules()


def blocks_under_their_summary(number):
    scores = {"Gamma": 1000.25 + 9 * number, "Pareto": 1004.75 + 9 * number}
    rows = [["Curve", "AIC"], *map(list, scores.items()), [None, None]]
    for name, score in scores.items():
        rows += [[name, None], ["shape", 1.4], ["k", 2.0], ["AIC", score], [None, None]]
    return Sheet(f"Line {number}", rows)


def across(size, caption, first):
    """Three models run across, with a row of AIC and then one of this caption, over and over."""
    pair = [["AIC", 10.5, 12.25, 17.75], [caption, first, 3.5, 4.25]]
    return [Sheet("Fits", [["Model", "a", "b", "c"], *pair * size])]


def long_list(size):
    rows = [[f"B{number}", "Gamma", name, 100.5 + number] for number in range(4 * size) for name in ("AIC", "BIC")]
    return [Sheet("Fits", [["book", "model", "statistic", "value"], *rows])]


SHAPES = {
    "a long list of two criteria": long_list,
    "a summary and blocks on each sheet": lambda size: list(map(blocks_under_their_summary, range(size))),
    "one score many times": lambda size: across(size, "AIC", 9.5),
    "scores that may be deltas": lambda size: across(size, "AIC", 0.0),
    "many deltas": lambda size: across(size, "delta", 0.0),
    "a long row of captions": lambda size: [Sheet("Fits", [["AIC", "note"] * 3 * size])],
}


def calls(sheets):
    with cProfile.Profile() as profile:
        survey(
            sheets,
            {sheet.name: find_tables(sheet, RULES.vocabulary, Instructions()) for sheet in sheets},
            RULES,
            Instructions(),
        )
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("shape", SHAPES)
def test_work_grows_with_the_input(shape):
    calls(SHAPES[shape](2))  # which imports what it needs
    assert calls(SHAPES[shape](80)) < 2.5 * calls(SHAPES[shape](40))

import io
import math

import openpyxl
import pytest

from tests.templates.workbooks import Stored, akaike
from xlaic.errors import XlaicError
from xlaic.reading.cells import NA_ERROR, Logical, to_cell
from xlaic.templates.fill import fill_compare


def filled(*rows):
    return Stored(fill_compare([tuple(map(to_cell, row)) for row in rows]))


def test_every_column_reaches_xlaic_and_no_sample_is_left():
    basis = {
        **{key: f"my {key}" for key in ("data", "response", "observation", "truncation", "censoring", "case_weights")},
        **{"unit": "EUR", "likelihood": "full", "transform": "none", "measure": "density", "method": "ML"},
        **{"fixed_effects": "age", "converged": "yes", "software": "R", "terms": "age", "n_exact": 5, "sum_ln": 38.4},
        **{"fingerprint": "n=5 sum=12500 sumsq=41250000 sumln=38.4", "rescaled": "no", "n": 5},
    }
    book = filled(
        ("Model", "-2LL", "npar", *basis, "=remarks()", "weight"),
        ("=1+1", 240, 2, *basis.values(), "@note", 0.5),
        ("#N/A", 232, 3, *basis.values(), None, 0.5),
    )
    assert book.flags == {"ALL CHECKS PASS"}
    assert book.weights() == pytest.approx(akaike({"=1+1": 244, "#N/A": 238}))
    for key, value in basis.items():
        assert book[f"fit_{key}"] == [value, value]
    assert book.check("--strict") == 0
    assert book[next(name for name in book.places if name.startswith("fit_extra"))] == ["@note"]
    everything = "\n".join(map(book.text, book.sheets))
    assert not any(word in everything for word in ("ynthetic", "Lognormal", "M001"))
    cells = [cell for row in openpyxl.load_workbook(io.BytesIO(book.data))["Fits"].iter_rows(min_row=5) for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}


def test_a_conflict_is_written_and_shown():
    filled(("model", "loglik", "k", "n"), ("A", -180, 2, 60), ("B", -137, 3, 48)).assert_stopped("48")


@pytest.mark.parametrize("score", [NA_ERROR, math.inf, "n/a"])
def test_a_bad_score_is_not_dropped(score):
    filled(("model", "AIC"), ("A", 10), ("B", score), ("C", 12)).assert_stopped("Fits!F9")


def test_more_models_than_the_usual_capacity_in_several_sets():
    rows = [(number, "BIC", 100 + number, "north" if number < 24 else "south", None, None) for number in range(26)]
    book = filled(
        ("model", "criterion", "score", "set", "use", "reason"),
        ("x", None, None, "north", Logical.FALSE, "failed"),
        *rows,
    )
    assert book.passes, book["first_failure"]
    assert (book["criterion"], book["set_shown"]) == ("BIC", "north")
    assert book.weights() == pytest.approx(akaike({str(number): number for number in range(24)}))
    assert '"x" (failed)' in book.text("Sign-off")


@pytest.mark.parametrize(
    ("criterion", "score"),
    [("AICc", lambda ll, k: -2 * ll + 2 * k + 2 * k * (k + 1) / (39 - k)), ("QAIC", lambda ll, k: -ll + 2 * k + 2)],
)
def test_other_criteria_reconcile(criterion, score):
    chat = 2 if criterion == "QAIC" else None
    book = filled(
        ("model", "loglik", "k", "n", "chat", "criterion"),
        ("A", -120, 2, 40, chat, criterion),
        ("B", -116, 3, 40, chat, criterion),
    )
    assert book.passes, book["first_failure"]
    assert book.weights() == pytest.approx(akaike({"A": score(-120, 2), "B": score(-116, 3)}))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("model", "AIC")], "1 to 500 models"),
        ([("A", 1), ("B", 2)], "what its scores are"),
        ([("model", "AIC"), ("A",)], "differ in length"),
        ([("model", "AIC"), ("A\x00", 1)], "control character"),
    ],
)
def test_a_table_that_cannot_be_held_is_refused(rows, message):
    with pytest.raises(XlaicError, match=message):
        filled(*rows)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([("model", "AICc", "BIC"), ("A", 10, 15), ("B", 12, 13)], '"Rank by" has a blank'),
        (
            [("model", "loglik", "k", "n", "criterion"), ("A", -9, 2, 40, "AIC"), ("B", -8, 3, 40, "BIC")],
            "Score all by one criterion",
        ),
        ([("model", "loglik", "k", "criterion"), ("A", -9, 2, "DIC"), ("B", -8, 3, "DIC")], "Write AIC, AICc"),
    ],
)
def test_no_criterion_is_picked_where_the_engine_would_refuse(rows, reason):
    filled(*rows).assert_stopped(reason)


def test_a_second_column_for_the_unit_does_not_replace_the_first():
    book = filled(("model", "AIC", "unit", "currency"), ("A", 10, "thousands", "USD"), ("B", 12, "millions", "USD"))
    book.assert_stopped("millions")

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tables import block
from xlaic.functions import FUNCTIONS, call
from xlaic.functions.definition import as_block
from xlaic.reading.cells import CELL_TYPES, NOT_COMPUTED, CellError, Logical

# A lone 0, 999 or minus sign is refused as a slip, so these have none.
scores = st.lists(st.floats(1000, 2200), min_size=2, max_size=12)
sizes = st.lists(st.floats(1e-300, allow_infinity=False).filter(lambda size: size % 10 != 9), min_size=1, max_size=12)
any_scores = sizes | sizes.map(lambda values: [-value for value in values])


def table(values):
    return block(*([f"m{index}", value] for index, value in enumerate(values)))


def weights(rows):
    return {label: call("AICWEIGHT", [label, rows]) for label, _ in rows}


@given(any_scores)
def test_weights_sum_to_one_for_scores_of_any_size(values):
    assert math.fsum(weights(table(values)).values()) == pytest.approx(1, abs=1e-12)


@given(any_scores, st.randoms())
def test_row_order_changes_nothing(values, random):
    rows = table(values)
    assert weights(tuple(random.sample(rows, len(rows)))) == weights(rows)


@given(scores, st.floats(-1e6, -1e4) | st.floats(1e4, 1e6))
def test_a_common_shift_changes_nothing(values, shift):
    assert weights(table([value + shift for value in values])) == pytest.approx(weights(table(values)), rel=1e-8)


@given(scores)
def test_a_third_model_leaves_a_ratio_alone(values):
    assert call("EVRATIO", ["m0", "m1", table(values)]) == call("EVRATIO", ["m0", "m1", table(values[:2])])


@given(scores)
def test_a_ratio_times_its_reverse_is_one(values):
    there, back = (call("EVRATIO", [*pair, table(values)]) for pair in (("m0", "m1"), ("m1", "m0")))
    assert there * back == pytest.approx(1)


@given(st.floats(-1e6, 1e6), st.integers(0, 10**5), st.floats(1e-9, 1e9), st.floats(1e-9, 1e9), st.booleans())
def test_rescaling_there_and_back_returns(value, n, source, target, loglik):
    kind = "loglik" if loglik else "score"
    there = call("AICRESCALE", [value, float(n), source, target, kind])
    assert call("AICRESCALE", [there, float(n), target, source, kind]) == pytest.approx(value, abs=1e-8)


HEADERS = [
    *("AIC", "AICc", "BIC", "QAIC", "QAICc", "loglik", "k", "n", "chat", "delta", "weight", "-2LL", "Quasi.LL", "dBIC"),
    *("set", "use", "reason", "score", "criterion", "unit", "transform", "fingerprint", "rescaled", "method", "waive"),
    *("terms", "x", "n_exact", "sum_ln", "censoring", "converged", "loglik", "k", "n", "AIC"),
]
WORDS = [
    *("A", "B", "x", "", " ", "no", "AICc", "QAIC", "REML", "ln", "none", "$000", "USD", "1,234", "<0.01", "status"),
    *(
        "score-mismatch",
        "a*b",
        "n=2 sum=3 sumsq=5 sumln=0.69314718056",
        "n=2 sum=3e300 sumsq=1e-320",
        "n=1 sum=0 sumsq=0",
    ),
]
numbers = st.one_of(st.integers(-3, 40).map(float), st.floats(), st.sampled_from([0.5, 1e308, -1e308, 5e-324, 1e-9]))
cells = st.one_of(
    numbers,
    st.sampled_from(WORDS),
    st.text(max_size=6),
    st.sampled_from([None, Logical.TRUE, CellError("#N/A"), NOT_COMPUTED]),
)


@st.composite
def tables(draw):
    """Mostly well formed, so that the deeper checks are reached."""
    header = draw(st.lists(st.sampled_from(HEADERS), min_size=1, max_size=7, unique=True))
    kinds = [draw(st.sampled_from([numbers, numbers, numbers, st.sampled_from(WORDS), cells])) for _ in header]
    return ("model", *header), *((label, *map(draw, kinds)) for label in "ABCD"[: draw(st.integers(0, 4))])


grids = (
    st.integers(1, 4).flatmap(lambda width: st.lists(st.tuples(*[cells] * width), min_size=1, max_size=4)).map(tuple)
)


@settings(max_examples=max(600, settings().max_examples))
@given(st.sampled_from(sorted(FUNCTIONS)), st.data())
def test_no_grid_makes_a_function_crash_or_return_nan(name, data):
    def argument(parameter):
        if parameter.shape == "range":
            return data.draw(st.one_of(tables(), tables(), grids))
        likely = st.none() if parameter.optional else st.one_of(st.sampled_from(["A", "B", "x"]), numbers)
        return data.draw(st.one_of(likely, likely, likely, cells, grids))

    result = call(name, list(map(argument, FUNCTIONS[name].parameters)))
    for row in as_block(result):
        assert all(type(cell) in CELL_TYPES and (not isinstance(cell, float) or math.isfinite(cell)) for cell in row)
    assert name != "AICCHECK" or isinstance(result, str)

"""The functions for NumPy agree with the evaluator's, which other tests hold against LibreOffice."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from xlaic.audit.tracing import arithmetic
from xlaic.audit.tracing.quadrature import sample
from xlaic.formulas.functions import ORDINARY


@pytest.mark.parametrize("name", arithmetic._ON_NUMBERS)
@given(
    numbers=st.lists(st.integers(1, 400).map(lambda tenths: tenths / 10), min_size=4, max_size=4), flag=st.booleans()
)
def test_a_function_at_once_is_the_same_one_by_one(name, numbers, flag):
    kinds = ORDINARY[name].required
    if name.startswith("BINOM"):
        numbers[2] /= 41
    arguments = [
        np.array(float(flag)) if kind == "b" else np.array([x]) for kind, x in zip(kinds, numbers, strict=False)
    ]
    with np.errstate(all="ignore"):
        fast = arithmetic.at_once(name, arguments)
    assert fast == pytest.approx(arithmetic.one_by_one(name, arguments), rel=1e-9, abs=1e-14, nan_ok=True)


@pytest.mark.parametrize(
    "curve",
    [
        stats.gamma(0.2, scale=3000),  # a pole at 0
        stats.gamma(0.6, loc=500, scale=3000),  # and elsewhere
        stats.lomax(0.4, scale=2000),  # a very long tail
        stats.genpareto(-0.6, scale=5000),  # an upper end
        stats.norm(1e6, 30),
        stats.norm(3, 1.5),  # on both sides of 0, as logarithms are
        stats.logistic(-6, 0.7),
    ],
)
@pytest.mark.parametrize("more", [[], [0.0]])
def test_a_density_integrates_to_its_survival_function(curve, more):
    data, marks = np.append(curve.ppf(np.linspace(0.03, 0.97, 30)), more), curve.ppf([0.4, 0.999])
    with np.errstate(all="ignore"):
        sampled = sample(curve.logpdf, data, np.append(marks, max(curve.support()[0], 0)))
        assert sampled.tails(sampled.logs, np.array([-math.inf, *marks])) == pytest.approx([1, 0.6, 0.001], rel=1e-5)

"""Prices over extreme parameters."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from xlaic.losses.distributions.curves import Curve, Mixture
from xlaic.losses.distributions.severity import SEVERITIES

FAMILIES = {family.name: family for family in SEVERITIES}


def curve(name, *written, threshold=0.0):
    return Curve(FAMILIES[name], FAMILIES[name].read(written, threshold), threshold)


def powers(least, most):
    return st.floats(least, most).map(lambda power: 10**power)


RANGES = {"meanlog": st.floats(-30, 30), "share of the first": st.floats(0, 1)}
RANGES |= dict.fromkeys(["scale", "mean", "mean1", "mean2"], powers(-6, 12))


@pytest.mark.parametrize("family", SEVERITIES, ids=repr)
@settings(max_examples=40)
@given(data=st.data(), threshold=st.just(0.0) | powers(-3, 7), layers=st.tuples(*[powers(-3, 10)] * 3))
def test_a_cost_is_within_its_limit_and_adjacent_layers_add_up(family, data, threshold, layers):
    assume(threshold or not family.starts_at_deductible)
    written = [data.draw(RANGES.get(parameter.name, powers(-2.5, 2.5))) for parameter in family.parameters]
    loss, (attachment, first, second) = curve(family.name, *written, threshold=threshold), layers
    with np.errstate(all="ignore"):  # a curve with next to no losses above its threshold has too few digits left
        assume(loss.family.log_survival(np.log(threshold or 1e-300), loss.parameters) > -1e6)
    lower, upper = loss.cost(attachment, first), loss.cost(attachment + first, second)
    assert 0 <= lower <= first
    assert lower + upper == pytest.approx(loss.cost(attachment, first + second), rel=1e-6, abs=1e-280)
    least, most = first * loss.survival([attachment + first, attachment])
    assert least * (1 - 1e-6) - 1e-280 <= lower <= most * (1 + 1e-6) + 1e-280


def test_a_steep_burr_is_priced_as_the_pareto_that_it_nearly_is():
    exact = 1000**1.5 * (25_000**-0.5 - 50_000**-0.5) / 0.5
    assert curve("Burr", 1.5 / 400, 400, 1000).cost(25_000, 25_000) == pytest.approx(exact, rel=1e-9)


def test_a_far_tail_keeps_its_digits():
    assert curve("Exponential", 10).cost(5000, 10) == pytest.approx(10 * (math.exp(-500) - math.exp(-501)), 1e-9, 0)
    # A gamma of shape 2 has the survival function (1 + x) exp(-x), which underflows here.
    assert curve("Gamma", 2, 1, threshold=2000).cost(2000) == pytest.approx(2002 / 2001, rel=1e-9)


@pytest.mark.parametrize(("shape", "mean"), [(0.9, math.inf), (1, math.inf), (1.001, 500_000), (3, 250)])
def test_a_mean_is_infinite_exactly_when_it_should_be(shape, mean):
    assert curve("Pareto", shape, 500).mean() == pytest.approx(mean)


def test_an_infinite_mean_does_not_average_away():
    mixture = Mixture([curve("Exponential", 10), curve("Pareto", 0.9, 10)], [1.0, 0.0], 0.0)
    assert mixture.mean() == mixture.tvar(0.9) == math.inf


def test_var_and_tvar_of_a_mixture():
    mixture = Mixture([curve("Exponential", 10), curve("Exponential", 20)], [0.5, 0.5], 0.0)
    level = 1 - (0.01 + 0.1) / 2
    assert mixture.quantile(level) == pytest.approx(20 * math.log(10))
    assert mixture.tvar(level) == pytest.approx(20 * math.log(10) + (10 * 0.01 + 20 * 0.1) / 0.11)


def test_a_gpd_of_negative_shape_ends():
    loss = curve("GPD", -0.5, 100, threshold=50)
    assert (loss.mean(), loss.cost(250)) == pytest.approx((50 + 100 / 1.5, 0))

"""Each threshold of judgement, from both sides. The data are synthetic, and the estimates have closed forms."""

import math

import numpy as np
import pytest
from scipy import stats

from tests.audit.tracing.test_variations import MEAN, MU, PLAIN, SCALE, SHAPE, SIGMA, X, column, judged
from tests.formulas.opening import evaluator_of
from tests.support.formula_books import make_book
from tests.support.likelihood_books import errors, verdicts
from xlaic.audit.tracing import running_totals
from xlaic.audit.tracing.estimates import estimates_in
from xlaic.audit.tracing.evaluation import Calculator
from xlaic.audit.tracing.expressions import Allowance, Column, Constant, Input, Total, apply
from xlaic.audit.tracing.parameters import TracedParameter
from xlaic.audit.tracing.penalty import part_score
from xlaic.formulas import Place

N = len(X)
CELL = Place("Data", 0, 0)
EXPONENTIAL = "=SUMPRODUCT(-LN(H7)-x/H7)"


def rules(verdict):
    return [finding.rule for finding in errors(verdict)]


def mu_short_by(loss):
    return MU + SIGMA * math.sqrt(2 * loss / N)


def of_table(folder, table, data):
    (verdict,) = verdicts(make_book({"Summary": {"A1": table}, "Data": data}, {"x": "=Data!$A$2:$A$41"}), folder)
    return verdict


@pytest.mark.parametrize(("loss", "expected"), [(0.09, []), (0.11, ["not-at-maximum"])])
def test_the_gain_that_faults_a_maximum(loss, expected, tmp_path):
    loglik = "=SUMPRODUCT(LN(LOGNORM.DIST(x,H7,sigma,FALSE)))"
    assert rules(judged(tmp_path, loglik, 2, {"H7": mu_short_by(loss)})) == expected


@pytest.mark.parametrize(("n", "expected"), [(48, []), (50, ["n-not-of-records"])])
def test_the_change_in_a_penalty_that_faults_its_n(n, expected, tmp_path):
    """With one parameter, BIC moves by ln(48 / 40) = 0.18 or by ln(50 / 40) = 0.22."""
    table = [["Model", "BIC"], ["Gamma", "=2*LN(40)-2*Data!J1"], ["Exponential", f"=LN({n})-2*Data!J2"]]
    data = {"A2": column(X), "H1": SHAPE, "H2": SCALE, "H7": MEAN, "J1": PLAIN, "J2": EXPONENTIAL}
    assert rules(of_table(tmp_path, table, data)) == expected


@pytest.mark.parametrize(("loss", "expected"), [(0.004, ["k-miscounted"]), (0.006, [])])
def test_how_near_its_peak_an_input_is_taken_as_estimated(loss, expected, tmp_path):
    loglik = "=SUMPRODUCT(LN(LOGNORM.DIST(x,H7,sigma,FALSE)))"
    assert rules(judged(tmp_path, loglik, 1, {"H7": mu_short_by(loss)})) == expected


@pytest.mark.parametrize(("curvature", "expected"), [(0.12, ["k-miscounted"]), (0.08, [])])
def test_how_sharp_a_peak_shows_an_estimate(curvature, expected, tmp_path):
    small = SIGMA * math.sqrt(curvature / N)
    loglik = f"=SUMPRODUCT(LN(LOGNORM.DIST(x,H7+{MU - small},sigma,FALSE)))"
    assert rules(judged(tmp_path, loglik, 1, {"H7": small})) == expected


@pytest.mark.parametrize(("gap", "expected"), [(0.49, []), (0.53, ["figure-typed"])])
def test_a_typed_score_may_be_rounded_to_a_whole_number(gap, expected, tmp_path):
    score = 2 - 2 * stats.expon(scale=MEAN).logpdf(X).sum()
    table = [["Model", "k", "loglik", "AIC"], ["Gamma", 2, "=Data!J1", "=2*B2-2*C2"]]
    table.append(["Exponential", 1, "=Data!J2", score + gap])
    data = {"A2": column(X), "H1": SHAPE, "H2": SCALE, "H7": MEAN, "J1": PLAIN, "J2": EXPONENTIAL}
    assert [rule for rule in rules(of_table(tmp_path, table, data)) if rule == "figure-typed"] == expected


@pytest.mark.parametrize(("change", "expected"), [(0.8e-4, []), (1.3e-4, ["data-copy-differs"])])
def test_how_far_a_copy_of_a_claim_may_differ(change, expected, tmp_path):
    copy = X.copy()
    copy[5] *= 1 + change
    copy[9] *= 1 - change
    cells = {"C2": column(copy), "H7": copy.mean()}
    assert rules(judged(tmp_path, "=SUMPRODUCT(-LN(H7)-C2:C41/H7)", 1, cells)) == expected


@pytest.mark.parametrize(("gap", "is_truncated"), [(0.8e-5, False), (1.3e-5, True)])
def test_how_near_the_least_claim_a_start_was_fitted(gap, is_truncated, tmp_path):
    start = X.min() * (1 - gap)
    cells = {"H7": N / np.log(X / start).sum(), "H8": start}
    verdict = judged(tmp_path, "=SUMPRODUCT(LN(H7)+H7*LN(H8)-(H7+1)*LN(x))", 2, cells)
    assert ("truncated-differently" in rules(verdict)) == is_truncated


@pytest.mark.parametrize(("mass", "is_faulted"), [(0.96, False), (0.94, True)])
def test_how_much_a_normal_on_square_roots_may_put_below_zero(mass, is_faulted, tmp_path):
    mean = np.sqrt(X).mean()
    cells = {"H7": mean, "H8": mean / stats.norm.ppf(mass)}
    verdict = judged(tmp_path, "=SUMPRODUCT(LN(NORMDIST(SQRT(x),H7,H8,FALSE)/(2*SQRT(x))))", 2, cells)
    assert ("terms-not-densities" in rules(verdict)) == is_faulted


@pytest.mark.parametrize(("total", "is_read"), [(0.91, True), (0.89, False)])
def test_how_much_of_a_curve_its_bands_must_hold(total, is_read, tmp_path):
    scales = (1234.5, 1233.5)
    top = stats.expon(scale=scales[0]).ppf(total)
    bands = [[0, 400.5, 30], [400.5, 1000.5, 32], [1000.5, 1900.5, 21], [1900.5, top, 17]]
    loglik = "=SUMPRODUCT(E1:E4*LN(EXP(-C1:C4/H{0})-EXP(-D1:D4/H{0})))"
    cells = {"C1": bands, "H7": column(scales)}
    verdict = judged(tmp_path, loglik.format(7), 0, cells, other=(loglik.format(8), 0))
    assert any("a probability of bands" in sentence for sentence in verdict.traced) == is_read


@pytest.mark.parametrize(("largest", "are_counts"), [(10_000, True), (10_001, False)])
def test_the_largest_count(largest, are_counts, tmp_path):
    """Only a probability of counts can be seen to leave out ln y!."""
    counts = largest - np.arange(0, 300, 13)
    cells = {"C1": column(counts), "H7": column([counts.mean(), counts.mean() + 0.1])}
    whole = "=SUMPRODUCT(LN(POISSON(C1:C24,H8,FALSE)))"
    verdict = judged(tmp_path, "=SUMPRODUCT(C1:C24*LN(H7)-H7)", 1, cells, other=(whole, 1))
    assert ("constant-left-out" in rules(verdict)) == are_counts


@pytest.mark.parametrize(("middle", "are_counts"), [(200, True), (201, False)])
def test_the_largest_classes_of_a_table_of_counts(middle, are_counts, tmp_path):
    classes = [[middle + step, 9 - abs(step)] for step in range(-3, 4)]
    loglik = "=SUMPRODUCT(D1:D7*LN(POISSON(C1:C7,H{},FALSE)))"
    cells = {"C1": classes, "H7": column([middle + 0.1, middle + 0.2])}
    verdict = judged(tmp_path, loglik.format(7), 1, cells, other=(loglik.format(8), 1))
    assert ("count" in verdict.traced[0]) == are_counts


@pytest.mark.parametrize(("rows_above", "is_seen"), [(4, True), (5, False)])
def test_how_far_above_its_terms_a_heading_may_stand(rows_above, is_seen, tmp_path):
    first = rows_above + 1
    pareto, weibull = (f"=2-2*SUM(Data!{letter}{first}:{letter}{first + N - 1})" for letter in "CD")
    table = [["Model", "AIC"], ["Pareto", pareto], ["Weibull", weibull]]
    rows = [[x, None, *(f"=-LN($H${r})-A{line}/$H${r}" for r in (1, 2))] for line, x in enumerate(X.tolist(), first)]
    data = {f"A{first}": rows, "C1": [["Weibull", "Pareto"]], "H1": column([MEAN, MEAN + 0.5])}
    assert ("label-on-other-sum" in rules(of_table(tmp_path, table, data))) == is_seen


@pytest.mark.parametrize(("length", "is_sum"), [(3, True), (2, False)])
def test_the_shortest_running_total(length, is_sum):
    totals = [[0], *([f"=B{line}+A{line + 1}"] for line in range(1, length + 1))]
    evaluator = evaluator_of(make_book({"Data": {"A2": column(X), "B1": totals}}))
    last = Place("Data", length, 1)
    terms = running_totals.terms_of(last, evaluator.written([last])[0], evaluator)
    assert terms == ([Place("Data", row, 0) for row in (1, 2, 3)] if is_sum else None)


@pytest.mark.parametrize(("records", "expected"), [(4, []), (3, ["term-unlike-others"])])
def test_the_fewest_records_that_can_show_a_density_of_their_own(records, expected, tmp_path):
    """The last few claims are a second year, with a scale of its own."""
    scales = ["$H$7"] * (N - records) + ["$H$8"] * records
    terms = [[f"=-LN({scale})-A{line}/{scale}"] for line, scale in enumerate(scales, 2)]
    cells = {"C2": terms, "H7": column([X[:-records].mean(), X[-records:].mean()])}
    assert rules(judged(tmp_path, "=SUM(C2:C41)", 2, cells)) == expected


@pytest.mark.parametrize(("count", "is_estimate"), [(5.0, True), (4.0, False)])
def test_the_least_typed_count_that_makes_a_total_a_mean(count, is_estimate):
    ratio = apply("/", Total(Column([1.0, 2.0], [CELL] * 2), CELL, ()), Constant(count))
    assert estimates_in(ratio) == [ratio] * is_estimate


@pytest.mark.parametrize(("figure", "charge"), [(12.0, 24), (13.0, 0)])
def test_the_least_whole_number_that_is_an_n_and_not_a_k(figure, charge):
    calculator = Calculator(Allowance())
    _, penalty = part_score(apply("*", Constant(2.0), Input(figure, CELL)), calculator)
    assert calculator.number(penalty) == charge


@pytest.mark.parametrize(("shape", "is_whole"), [(30.0, True), (31.0, False)])
def test_the_largest_shape_that_is_searched_among_whole_numbers(shape, is_whole):
    assert TracedParameter(Input(shape, CELL), shape, slope=1.0, curvature=1.0).is_small_whole == is_whole


@pytest.mark.parametrize(("jump", "is_stepped"), [(0.06, True), (0.04, False)])
def test_the_jump_that_shows_an_input_to_be_cut_to_a_whole_number(jump, is_stepped):
    step = 1e-4
    assert TracedParameter(Input(3.0, CELL), 3.0, jump / (2 * step), jump / step**2).is_stepped == is_stepped

"""Tracing says no more than it has shown, and names the cause. The data are synthetic, and SciPy fits them."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from tests.support.formula_books import make_book
from tests.support.likelihood_books import FAMILIES, LAYOUTS, Plan, errors, verdicts

RANDOM = np.random.default_rng(24)
X = (300 + RANDOM.lognormal(6, 0.6, 50)).round(1)
COUNTS = np.bincount(np.minimum(RANDOM.negative_binomial(1.5, 0.5, 900), 6)).astype(float)


def maximum(loglik, start):
    with np.errstate(all="ignore"):
        best = optimize.minimize(lambda p: -np.nan_to_num(loglik(*p), nan=-1e9), start, method="Nelder-Mead", tol=1e-9)
    return best.x.tolist(), -best.fun


def judged(folder, rows, cells, header=("Model", "loglik", "k", "AIC"), score="=2*C{r}-2*B{r}"):
    table = [list(header), *([*row, score.format(r=line)] for line, row in enumerate(rows, 2))]
    (verdict,) = verdicts(make_book({"Summary": {"A1": table}, "Data": cells}), folder)
    return verdict


def rules(verdict):
    return [finding.rule for finding in errors(verdict)]


def down(formula, count, top=2):
    return [[formula.format(r=line, above=line - 1)] for line in range(top, top + count)]


def column(values):
    return [[float(value)] for value in values]


# Each curve of counts: SciPy's, its first estimates, its direct formula, and its first and later rows by recursion.
CURVES = {
    "Poisson": (stats.poisson, [1.5], "POISSON(A{r},@1,FALSE)", "EXP(-@1)", "#{above}*@1/A{r}"),
    "Geometric": (lambda p: stats.nbinom(1, p), [0.4], "@1*(1-@1)^A{r}", "@1+0", "#{above}*(1-@1)"),
    "NB": (
        stats.nbinom,
        [1.5, 0.5],
        "EXP(GAMMALN(A{r}+@1)-GAMMALN(@1)-GAMMALN(A{r}+1))*@2^@1*(1-@2)^A{r}",
        "@2^@1",
        "#{above}*(@1+A{r}-1)/A{r}*(1-@2)",
    ),
}


def frequency_table(recursive, exact, label="6+", branch=False):
    """Rows for the summary, and the sheet. The models in `exact` take the last class as exactly 6."""
    cells = {"A1": [["Claims", "Policies"], *([float(y), n] for y, n in enumerate(COUNTS))], "A8": label}
    rows = []
    for letter, at, (name, (curve, start, direct, first, later)) in zip("CDE", "JKL", CURVES.items(), strict=True):

        def loglik(*p, name=name, curve=curve):
            last = curve(*p).pmf(6) if name in exact else curve(*p).sf(5)
            return COUNTS @ np.log([*curve(*p).pmf(range(6)), last])

        cells[f"{at}1"] = column(maximum(loglik, start)[0])
        usual = later if name in recursive else direct
        if branch and name not in exact:
            usual = f'IF(A{{r}}="6+",1-SUM(#$2:#{{above}}),{usual})'
        texts = [usual.format(r=line, above=line - 1) for line in range(2, 9)]
        texts[0] = first if name in recursive or branch else texts[0]
        if name in exact and label != 6:
            texts[-1] = texts[-1].replace("A8", "6")
        if name not in exact and not branch:
            texts[-1] = "1-SUM(#2:#7)"
        cells[f"{letter}2"] = [["=" + text.replace("@", f"${at}$").replace("#", letter)] for text in texts]
        rows.append([name, f"=SUMPRODUCT(Data!B2:B8,LN(Data!{letter}2:{letter}8))", len(start)])
    return rows, cells


@pytest.mark.parametrize("recursive", ["", "NB", "NB Geometric", "Poisson", "Poisson Geometric NB"])
@pytest.mark.parametrize("label", ["6+", 6])
@pytest.mark.parametrize("exact", ["Poisson", "NB", "", "Poisson Geometric NB"])
def test_a_last_class_is_open_in_every_model_or_in_none(recursive, label, exact, tmp_path):
    verdict = judged(tmp_path, *frequency_table(recursive.split(), exact.split(), label))
    if exact in CURVES:
        (finding,) = errors(verdict)
        assert (finding.rule, finding.message.startswith(f'"{exact}"')) == ("censored-differently", True)
    else:
        assert (verdict.status, rules(verdict)) == ("consistent", [])


@pytest.mark.parametrize("recursive", [[], ["NB", "Geometric"]])
@pytest.mark.parametrize(("exact", "found"), [(["Poisson"], ["censored-differently"]), ([], [])])
def test_a_branch_may_open_the_last_class(recursive, exact, found, tmp_path):
    assert rules(judged(tmp_path, *frequency_table(recursive, exact, branch=True))) == found


def test_a_binomial_adds_up_to_one_without_an_open_class(tmp_path):
    rows, cells = frequency_table([], list(CURVES), 6)
    cells |= {"M1": COUNTS @ np.arange(7) / COUNTS.sum() / 6, "F2": "=(1-M1)^6"}
    cells["F3"] = down("=F{above}*(7-A{r})/A{r}*$M$1/(1-$M$1)", 6, 3)
    verdict = judged(tmp_path, [*rows, ["Binomial", "=SUMPRODUCT(Data!B2:B8,LN(Data!F2:F8))", 1]], cells)
    assert (verdict.status, rules(verdict)) == ("consistent", [])


def bands(top):
    bounds = np.array([0, 550, 700, 900, top])
    counts = np.histogram(X, bounds)[0]
    (scale,), _ = maximum(lambda scale: counts @ np.log(np.diff(stats.expon.cdf(bounds, 0, scale))), [700])
    return np.column_stack([bounds[:-1], bounds[1:], counts]).tolist(), scale


IN_BANDS = "=SUMPRODUCT(Data!{2}1:{2}4*LN(EXP(-Data!{0}1:{0}4/Data!{3})-EXP(-Data!{1}1:{1}4/Data!{3})))"


def test_a_density_of_the_claims_does_not_compare_with_the_chances_of_their_bands(tmp_path):
    table, scale = bands(1e9)
    single = "=SUMPRODUCT(-LN(Data!H1)-Data!A2:A51/Data!H1)"
    rows = [["Single", single, 1], ["Banded", IN_BANDS.format(*"LMN", "H2"), 1]]
    verdict = judged(tmp_path, rows, {"A2": column(X), "H1": column([X.mean(), scale]), "L1": table})
    assert rules(verdict) == ["terms-of-other-kind"]


def test_the_top_band_is_open_in_every_model_or_in_none(tmp_path):
    (wide, scale), (narrow, other) = bands(1e9), bands(2500)
    rows = [["Open", IN_BANDS.format(*"LMN", "H1"), 1], ["Closed", IN_BANDS.format(*"PQR", "H2"), 1]]
    (finding,) = errors(judged(tmp_path, rows, {"H1": column([scale, other]), "L1": wide, "P1": narrow}))
    assert (finding.rule, finding.message.startswith('"Closed"')) == ("bands-differ", True)


SCORES = {"BIC": "=C{r}*LN(@)-2*B{r}", "AICc": "=2*C{r}-2*B{r}+2*C{r}*(C{r}+1)/(@-C{r}-1)"}


@pytest.mark.parametrize("criterion", SCORES)
@pytest.mark.parametrize("recursive", [[], list(CURVES)])
@pytest.mark.parametrize("n", ["COUNT(Data!B2:B8)", "7", "ROWS(Data!A2:A8)", "SUM(Data!B2:B8)", "900"])
def test_n_is_the_number_of_records_and_not_of_rows(criterion, recursive, n, tmp_path):
    header, score = ("Model", "loglik", "k", criterion), SCORES[criterion].replace("@", n)
    verdict = judged(tmp_path, *frequency_table(recursive, []), header, score)
    if n.startswith(("SUM", "900")):
        assert (verdict.status, rules(verdict)) == ("consistent", [])
    else:
        (finding,) = errors(verdict)
        assert "takes n = 7, but the log-likelihood is that of 900 records" in finding.message


def test_a_bic_beside_the_aic_that_ranks_is_held_to_the_records_too(tmp_path):
    rows, cells = frequency_table([], [])
    rows = [[*row, f"=2*C{line}-2*B{line}"] for line, row in enumerate(rows, 2)]
    header = ("Model", "loglik", "k", "AIC", "BIC")
    assert rules(judged(tmp_path, rows, cells, header, SCORES["BIC"].replace("@", "7"))) == ["n-not-of-records"]


def two_curves(first=2, last=51, summed=X, helpers=False):
    """An exponential and an Erlang over some rows of column A."""
    terms = ["-LN(Data!$H$1)-{x}/Data!$H$1", "LN({x})-2*LN(Data!$H$2)-{x}/Data!$H$2"]
    cells = {"A1": "Paid", "A2": column(X), "H1": column([summed.mean(), summed.mean() / 2])}
    sums = [f"=SUMPRODUCT({term.format(x=f'Data!A{first}:A{last}')})" for term in terms]
    if helpers:
        cells |= {f"{at}2": down("=" + term.format(x="A{r}"), 50) for at, term in zip("BC", terms, strict=True)}
        sums = [f"=SUM(Data!{at}{first}:{at}{last})" for at in "BC"]
    return [["Exponential", sums[0], 1], ["Erlang", sums[1], 1]], cells


@pytest.mark.parametrize("helpers", [False, True])
@pytest.mark.parametrize(("first", "last", "cells"), [(2, 48, "A49:A51"), (2, 50, "A51"), (3, 51, "A2")])
def test_rows_that_every_sum_misses_are_a_warning(helpers, first, last, cells, tmp_path):
    verdict = judged(tmp_path, *two_curves(first, last, X[first - 2 : last - 1], helpers))
    (finding,) = errors(verdict)
    assert (finding.rule, finding.severity) == ("sums-miss-records", "warning")
    assert f"(Data!{cells})" in finding.message
    assert verdict.weights


def test_two_short_sums_do_not_outvote_a_whole_one(tmp_path):
    rows, cells = two_curves(2, 48, X[:47])
    whole = ["Rayleigh", "=SUMPRODUCT(LN(WEIBULL(Data!A2:A51,2,Data!H3,FALSE)))", 1]
    found = errors(judged(tmp_path, [*rows, whole], cells | {"H3": math.sqrt((X**2).mean())}))
    assert [finding.message.partition(" sums 47")[0] for finding in found] == ['"Exponential"', '"Erlang"']


def test_a_class_that_every_sum_misses_is_a_warning(tmp_path):
    rows, cells = frequency_table([], list(CURVES), 6)
    assert rules(judged(tmp_path, rows, cells | {"A9": [[7, 3]]})) == ["sums-miss-records"]
    assert rules(judged(tmp_path, rows, cells | {"A9": [[7, 0]]})) == []


@pytest.mark.parametrize("helpers", [False, True])
@pytest.mark.parametrize(
    "more", [{"A52": "=SUM(A2:A51)"}, {"A52": X.sum()}, {"A1": 2026}, {"A53": 700}, {"A52": column([0, 0])}]
)
def test_a_total_or_a_header_is_no_record(helpers, more, tmp_path):
    rows, cells = two_curves(helpers=helpers)
    assert rules(judged(tmp_path, rows, cells | more)) == []


def test_rows_with_a_sum_of_their_own_were_left_out_on_purpose(tmp_path):
    rows, cells = two_curves(2, 41, X[:40], helpers=True)
    assert rules(judged(tmp_path, rows, cells | {"J1": "Holdout", "J2": "=SUM(B42:B51)"})) == []


def test_sorted_claims_below_the_threshold_were_left_out_on_purpose(tmp_path):
    ordered = np.sort(X)
    tail = ordered[ordered > 600]
    x = f"Data!A{52 - tail.size}:A51"
    cells = {"A1": "Paid", "A2": column(ordered), "H1": column([tail.mean() - 600, 1 / np.log(tail / 600).mean(), 600])}
    shifted = f"=SUMPRODUCT(-LN(Data!H1)-({x}-Data!H3)/Data!H1)"
    pareto = f"=SUMPRODUCT(LN(Data!H2)+Data!H2*LN(Data!H3)-(Data!H2+1)*LN({x}))"
    verdict = judged(tmp_path, [["Exponential", shifted, 1], ["Pareto", pareto, 1]], cells)
    assert (rules(verdict), "truncated at 600" in verdict.traced[0]) == ([], True)


def shifted_lognormal(guard, claims=X, bound=None):
    def loglik(mu, sigma, low):
        return stats.lognorm.logpdf(claims[claims > (bound or -1e9)], sigma, bound or low, math.exp(mu)).sum()

    values, _ = maximum(loglik, [6, 0.6, claims.min() - 100])
    gumbel = stats.gumbel_r.fit(claims)
    term = "LN(NORMDIST(LN(A{r}-$H$3),$H$1,$H$2,FALSE)/(A{r}-$H$3))"
    cells = {"A2": column(claims), "H1": column([*values[:2], bound or values[2], *gumbel])}
    cells["B2"] = down(f"={guard.replace('@', term)}", claims.size)
    cells["C2"] = down("=-LN($H$5)-(A{r}-$H$4)/$H$5-EXP(-(A{r}-$H$4)/$H$5)", claims.size)
    return [["Shifted", "=SUM(Data!B2:B51)", 3], ["Gumbel", "=SUM(Data!C2:C51)", 2]], cells


@pytest.mark.parametrize("guard", ["@", "IFERROR(@,0)", "IFERROR(@,-10)", "IF(A{r}>$H$3,@,0)"])
@pytest.mark.parametrize("claims", [X, X - X.min() + 20], ids=["a bound above 0", "a bound below 0"])
def test_a_fitted_lower_bound_is_no_truncation(guard, claims, tmp_path):
    verdict = judged(tmp_path, *shifted_lognormal(guard, claims))
    assert (verdict.status, rules(verdict)) == ("consistent", [])
    assert "truncated" not in verdict.traced[0]


@pytest.mark.parametrize("fallback", [0, -5])
def test_iferror_is_named_for_the_records_that_it_hides(fallback, tmp_path):
    bound = np.sort(X)[1] + 0.0123
    (finding,) = errors(judged(tmp_path, *shifted_lognormal(f"IFERROR(@,{fallback})", bound=bound)))
    assert finding.message.startswith(f'IFERROR gives {fallback} for 2 records of "Shifted"')
    assert finding.cell == f"B{2 + np.argmax(bound > X)}"


def test_records_that_iferror_takes_from_every_model_are_counted(tmp_path):
    cells = {"A2": column([*X, 0, 0]), "H1": column([np.log(X).mean(), np.log(X).std(), X.mean() / 2])}
    cells["B2"] = down("=IFERROR(LN(NORMDIST(LN(A{r}),$H$1,$H$2,FALSE)/A{r}),0)", 52)
    cells["C2"] = down("=IFERROR(LN(A{r})-2*LN($H$3)-A{r}/$H$3,0)", 52)
    verdict = judged(tmp_path, [["Lognormal", "=SUM(Data!B2:B53)", 2], ["Erlang", "=SUM(Data!C2:C53)", 1]], cells)
    assert (rules(verdict), "IFERROR stands in for the terms of 2 records" in verdict.traced[0]) == ([], True)


ALIVE = np.array([1500.0, 987, 745, 613, 529, 473, 431, 397])


def retention(stale=1.0, k=2, in_force="B8"):
    """A geometric and a beta-geometric curve of lapses. The last row takes the policies that are still in force."""

    def loglik(survival):
        return -np.diff(ALIVE) @ np.log(-np.diff(survival)) + ALIVE[-1] * np.log(survival[-1])

    years = np.arange(8)
    (rate,), _ = maximum(lambda rate: loglik((1 - rate) ** years), [0.2])
    (a, b), best = maximum(lambda a, b: loglik(special.beta(a, b + years) / special.beta(a, b)), [1, 1])
    cells = {"A1": np.column_stack([years, ALIVE]).tolist(), "J1": column([rate, a * stale, b])}
    cells["C1"] = down("=(1-$J$1)^A{r}", 8, 1)
    cells["D1"] = down("=EXP(GAMMALN($J$3+A{r})+GAMMALN($J$2+$J$3)-GAMMALN($J$3)-GAMMALN($J$2+$J$3+A{r}))", 8, 1)
    cells["E2"] = [*down("=(B{above}-B{r})*LN(C{above}-C{r})", 7), ["=B8*LN(C8)"]]
    cells["F2"] = [*down("=(B{above}-B{r})*LN(D{above}-D{r})", 7), [f"={in_force}*LN(D8)"]]
    return [["Geometric", "=SUM(Data!E2:E9)", 1], ["Beta", "=SUM(Data!F2:F9)", k]], cells | {"L1": ALIVE[-1]}, best


@pytest.mark.parametrize("in_force", ["B8", "L1"])
@pytest.mark.parametrize(
    ("stale", "k", "found"),
    [(1, 2, []), (1.3, 2, ["not-at-maximum"]), (1, 3, ["k-miscounted"]), (1.3, 3, ["k-miscounted"])],
)
def test_a_count_of_policies_is_never_moved_as_a_parameter(stale, k, found, in_force, tmp_path):
    rows, cells, best = retention(stale, k, in_force)
    verdict = judged(tmp_path, rows, cells)
    assert rules(verdict) == found
    for finding in errors(verdict):
        assert not any(f"Data!{cell}" in finding.message for cell in ("A8", "B8", "L1"))
        assert (f"would be {4 - 2 * best:,.2f} in place" in finding.message) == ((stale, k) != (1.3, 3))


@pytest.mark.parametrize("in_force", ["=B8*LN(D8)", "=L1*LN(D8)", "=(B1-L2)*LN(D8)", "=B1*L3*LN(D8)"])
def test_a_mended_score_moves_only_the_parameters_when_no_other_model_has_the_count(in_force, tmp_path):
    rows, cells, best = retention(stale=1.3)
    cells |= {"L2": ALIVE[0] - ALIVE[-1], "L3": ALIVE[-1] / ALIVE[0]}
    cells["E2"][-1], cells["F2"][-1] = ["=SUM(B8:B9)*LN(C8)"], [in_force]
    (finding,) = errors(judged(tmp_path, rows, cells))
    assert finding.rule == "not-at-maximum"
    assert f"would be {4 - 2 * best:,.2f} in place" in finding.message


def test_no_mended_score_is_given_if_another_input_could_be_the_parameter(tmp_path):
    rows, cells = two_curves()
    rows[1][1] = "=SUMPRODUCT(LN(GAMMADIST(Data!A2:A51,Data!H3,Data!H2,FALSE)))"
    (finding,) = errors(judged(tmp_path, rows, cells | {"H2": 171.3, "H3": 2.345}))
    assert (finding.rule, "mended" in finding.message, finding.changes_winner) == ("not-at-maximum", False, False)


@pytest.mark.parametrize("layout", LAYOUTS[:2])
@pytest.mark.parametrize("header", ["NLL", "Log-likelihood"])
@pytest.mark.parametrize("stale", [1, 1.2])
def test_one_finding_names_a_sign_that_every_score_has_wrong(layout, header, stale, tmp_path):
    plan = Plan(seed=2)
    cells, rows = {"A2": column(plan.amounts)}, []
    for letter, at, name in zip("BCD", "JKL", plan.families, strict=True):
        first, second = plan.fit(name)[0]
        cells[f"{at}1"] = column([first, second * stale])
        term = FAMILIES[name].built_in.format(x="{x}", a=f"Data!${at}$1", b=f"Data!${at}$2")
        cells[f"{letter}2"] = down("=-" + term.format(x="A{r}"), 60)
        in_one_cell = f"=-SUMPRODUCT({term.format(x='Data!A2:A61')})"
        rows.append([name, f"=SUM(Data!{letter}2:{letter}61)" if layout == "columns" else in_one_cell, 2])
    (finding,) = errors(judged(tmp_path, rows, cells, ("Model", header, "k", "AIC")))
    assert finding.message.startswith('The log-likelihood enters the score of "Lognormal", "Weibull" and "Gamma" with')
    assert ("would" in finding.message) == (stale == 1)
    rightly = judged(tmp_path, rows, cells, ("Model", "NLL", "k", "AIC"), "=2*C{r}+2*B{r}")
    assert rules(rightly) == ([] if stale == 1 else ["not-at-maximum"] * 3)


def test_the_sign_of_a_frequency_table_is_named_too(tmp_path):
    rows, cells = frequency_table(list(CURVES), [])
    assert rules(judged(tmp_path, rows, cells, score="=2*C{r}+2*B{r}")) == ["likelihood-negated"]


@pytest.mark.parametrize(("typed", "place"), [(-350.25, (None, "B4")), ("=Data!K9", ("Data", "K9"))])
def test_a_typed_figure_among_live_ones_is_named(typed, place, tmp_path):
    rows, cells = two_curves()
    verdict = judged(tmp_path, [*rows, ["Gamma", typed, 2]], cells | {"K9": -350.25})
    (finding,) = errors(verdict)
    assert (finding.rule, finding.sheet, finding.cell) == ("figure-typed", *place)
    assert verdict.traced[1].startswith('Not traced for "Gamma" (the leader): its score rests on a figure typed in')


@pytest.mark.parametrize(("gap", "is_named"), [(0, False), (-9, True)])
def test_a_typed_score_is_named_if_its_formulas_give_another(gap, is_named, tmp_path):
    rows, cells = two_curves()
    typed = round(2 - 2 * stats.expon.logpdf(X, 0, X.mean()).sum() + gap, 2)
    table = [["Model", "loglik", "k", "AIC"], [*rows[0], typed], [*rows[1], "=2*C3-2*B3"]]
    (verdict,) = verdicts(make_book({"Summary": {"A1": table}, "Data": cells}), tmp_path)
    assert ("figure-typed" in rules(verdict)) == is_named


def test_not_traced_names_every_model_and_the_leader_first(tmp_path):
    rows, cells = two_curves()
    others = [[f"M{number}", f"=-SUMPRODUCT(Data!A2:A51/{100 + 3 * number})", 2] for number in range(7)]
    said = judged(tmp_path, [*rows, *others], cells).traced[1]
    assert said.startswith('Not traced for "M6" (the leader), "M0", "M1", "M2", "M3", "M4" and "M5":')

"""Ways to write a sound likelihood, each beside a plain one, and slips in them. The data are synthetic.

Estimates come from their closed forms or from SciPy.
"""

import math

import numpy as np
import pytest
from scipy import optimize, stats

from tests.support.formula_books import Spill, make_book
from tests.support.likelihood_books import errors, verdicts

RANDOM = np.random.default_rng(3)
X = (500 + RANDOM.gamma(3, 1200, 40)).round(2)
Y = RANDOM.negative_binomial(2, 0.6, 40)
MEAN, MU, SIGMA = X.mean(), np.log(X).mean(), np.log(X).std()
SHAPE, _, SCALE = stats.gamma.fit(X, floc=0)
WHOLE_SHAPE = max(range(1, 20), key=lambda shape: stats.gamma.logpdf(X, shape, scale=MEAN / shape).sum())
LINES = range(2, 42)
PLAIN = "=SUMPRODUCT(LN(GAMMA.DIST(x,H1,H2,FALSE)))"
SHIFTED = "=SUMPRODUCT(-LN(H3)-(x-500)/H3)"


def down(formula):
    return [[formula.format(r=line, above=line - 1)] for line in LINES]


def column(values):
    return [[float(value)] for value in values]


def judged(folder, loglik, k=2, cells=(), other=(PLAIN, 2), score=None):
    rows = [["Model", "k", "AIC"], ["Plain", other[1], "=2*B2-2*Data!J1"], ["Tried", k, score or "=2*B3-2*Data!J2"]]
    data = {"A2": column(X), "B2": column(Y), "H1": column([SHAPE, SCALE, MEAN - 500, MU, SIGMA])}
    data |= {"J1": other[0], "J2": loglik, **dict(cells)}
    names = {"x": "=Data!$A$2:$A$41", "y": "=Data!$B$2:$B$41", "mu": "=Data!$H$4", "sigma": "=Data!$H$5"}
    (verdict,) = verdicts(make_book({"Summary": {"A1": rows}, "Data": data}, names), folder)
    return verdict


LOGNORMAL = "LN(LOGNORM.DIST(A{r},mu,sigma,FALSE))"
NORMAL_ON_LOGS = "=SUMPRODUCT(LN(NORMDIST(LN(x),mu,sigma,FALSE)))"
SOUND = {
    "sufficient statistics": ("=-COUNT(x)*LN(H7)-SUM(x)/H7", 1, {"H7": MEAN}),
    "a typed n": ("=-40*LN(H7)-SUM(x)/H7", 1, {"H7": MEAN}),
    "only right at the estimate": ("=-COUNT(x)*(LN(AVERAGE(x))+1)", 1),
    "estimates by formula": (
        "=SUM(D2:D41)",
        2,
        {
            "C2": down("=LN(A{r})"),
            "D2": down("=LN(LOGNORM.DIST(A{r},$H$7,$H$8,FALSE))"),
            "H7": "=AVERAGE(C2:C41)",
            "H8": "=STDEV.P(C2:C41)",
        },
    ),
    "parts added up": ("=SUM(H7:H10)", 1, {"H7": "=-ROWS(x)*LN(H12)", "H8": "=-SUM(x)/H12", "H12": MEAN}),
    "a whole column with spare rows": (
        "=SUM(C:C)",
        2,
        {"C1": "ln f", "C2": [[f'=IF(A{r}="","",{LOGNORMAL.format(r=r)})'] for r in range(2, 90)]},
    ),
    "a guard": ("=SUM(C2:C41)", 2, {"C2": down(f"=IFERROR({LOGNORMAL},0)")}),
    "a floor": ("=SUM(C2:C41)", 2, {"C2": down("=LN(MAX(LOGNORM.DIST(A{r},mu,sigma,FALSE),1E-300))")}),
    "a product": ("=LN(PRODUCT(C2:C41))", 2, {"C2": down("=LOGNORM.DIST(A{r},mu,sigma,FALSE)")}),
    "a running total": ("=D41", 2, {"C2": down(f"={LOGNORMAL}"), "D2": [["=C2"], *down("=D{above}+C{r}")[1:]]}),
    "a spill": ("=SUM(C2:C41)", 2, {"C2:C41": Spill("=LN(LOGNORM.DIST(x,mu,sigma,FALSE))")}),
    "LET": ("=LET(_xlpm.v,x,-ROWS(_xlpm.v)*LN(H7)-SUM(_xlpm.v)/H7)", 1, {"H7": MEAN}),
    "a lookup": (
        '=VLOOKUP("b",L1:M2,2,FALSE)',
        2,
        {"L1": [["a", "=J1"], ["b", "=SUM(C2:C41)"]], "C2": down(f"={LOGNORMAL}")},
    ),
    "SUMIF as a lookup": (
        '=SUMIF(L1:L3,"b",M1:M3)',
        2,
        {"L1": [["a", "=J1"], ["b", "=SUM(C2:C41)"], ["c", 0]], "C2": down(f"={LOGNORMAL}")},
    ),
    "logarithms pasted as values": (
        "=SUMPRODUCT(LN(NORMDIST(C2:C41,mu,sigma,FALSE))-C2:C41)",
        2,
        {"C2": column(np.log(X).round(6))},
    ),
    "thousands, adjusted": (
        "=SUMPRODUCT(-LN(H7)-C2:C41/H7)-40*LN(1000)",
        1,
        {"C2": column(X / 1000), "H7": MEAN / 1000},
    ),
    "a normal with claims below 0": ("=SUMPRODUCT(LN(NORMDIST(x,H7,H8,FALSE)))", 2, {"H7": MEAN, "H8": X.std()}),
    "two lists": (
        "=SUMPRODUCT(-LN(H7)-C2:C26/H7)+SUMPRODUCT(-LN(H7)-D2:D16/H7)",
        1,
        {"C2": column(X[:25]), "D2": column(X[25:]), "H7": MEAN},
    ),
    "a fixed shape": ("=SUMPRODUCT(LN(GAMMADIST(x,H7,H8,FALSE)))", 1, {"H7": 2, "H8": MEAN / 2}),
    "a whole shape": (
        "=SUMPRODUCT((H7-1)*LN(x)-x/H8-H7*LN(H8)-LN(FACT(H7-1)))",
        2,
        {"H7": WHOLE_SHAPE, "H8": "=AVERAGE(x)/H7"},
    ),
    "a Pareto from the least claim": (
        "=SUMPRODUCT(LN(H7)+H7*LN(H8)-(H7+1)*LN(x))",
        2,
        {"H7": 40 / np.log(X / X.min()).sum(), "H8": "=MIN(x)"},
    ),
    "parameters as logarithms": ("=SUMPRODUCT(-H7-x/EXP(H7))", 1, {"H7": math.log(MEAN)}),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_variation_is_consistent(name, tmp_path):
    verdict = judged(tmp_path, *SOUND[name])
    assert (verdict.status, verdict.findings) == ("consistent", [])
    assert "2 models on the same 40 records" in verdict.traced[0]


def test_a_jacobian_may_be_added_in_the_score(tmp_path):
    assert judged(tmp_path, NORMAL_ON_LOGS, score="=2*B3-2*Data!J2+2*SUMPRODUCT(LN(x))").status == "consistent"
    (finding,) = errors(judged(tmp_path, NORMAL_ON_LOGS))
    right = 4 - 2 * stats.lognorm.logpdf(X, SIGMA, scale=math.exp(MU)).sum()
    assert (finding.rule, f"{right:,.2f} in place" in finding.message) == ("jacobian-missing", True)


def test_the_excess_over_a_threshold_compares_with_a_truncated_curve(tmp_path):
    pareto = "=SUMPRODUCT(LN(H7)+H7*LN(500)-(H7+1)*LN(x))"
    verdict = judged(tmp_path, pareto, 1, {"H7": 40 / np.log(X / 500).sum()}, other=(SHIFTED, 1))
    assert verdict.status == "consistent"
    assert "truncated at 500" in verdict.traced[0]


def test_a_payment_plus_its_deductible_must_be_truncated_there(tmp_path):
    deductibles = np.resize([100.0, 250.0, 500.0], 40)
    cells = {"C2": column(X - deductibles), "D2": column(deductibles), "E2": down("=C{r}+D{r}")}
    cells |= {"H7": (X - deductibles).mean(), "H8": MEAN}
    truncated = "=SUMPRODUCT(-LN(H7)-E2:E41/H7+D2:D41/H7)"
    (finding,) = errors(judged(tmp_path, "=SUMPRODUCT(-LN(H8)-E2:E41/H8)", 1, cells, other=(truncated, 1)))
    assert finding.rule == "truncated-differently"
    assert finding.message.startswith('"Tried" is not truncated, whereas the density of "Plain" is truncated at each')


def test_a_capped_claim_may_lack_the_deductible_that_most_claims_have(tmp_path):
    deductibles, amounts = np.resize([400.0, 400.0, 0.0], 40), np.minimum(X, 5000)
    capped = amounts == 5000

    def loss(p):
        curve = stats.lognorm(p[1], scale=math.exp(p[0]))
        return -(np.where(capped, curve.logsf(amounts), curve.logpdf(amounts)) - curve.logsf(deductibles)).sum()

    best = optimize.minimize(loss, [MU, SIGMA], method="Nelder-Mead", tol=1e-9).x
    tail = "LN(NORMSDIST((mu-LN({}))/sigma))".format
    cells = {"A2": column(amounts), "B2": column(deductibles), "E2": column(capped), "H4": column(best)}
    cells["C2"] = down(f"=IF(E{{r}}=1,{tail('A{r}')},{LOGNORMAL})-IF(B{{r}}>0,{tail('B{r}')},0)")
    cells["D2"] = down("=IF(E{r}=1,0,-LN($H$7))-(A{r}-B{r})/$H$7")
    cells["H7"] = (amounts - deductibles).sum() / (~capped).sum()
    verdict = judged(tmp_path, "=SUM(C2:C41)", 2, cells, other=("=SUM(D2:D41)", 1))
    assert set(deductibles[capped]) == {0, 400}
    assert (verdict.status, verdict.findings) == ("consistent", [])


def test_estimates_by_moments_are_not_the_maximum(tmp_path):
    cells = {"H7": "=AVERAGE(x)^2/VAR.P(x)/1.5", "H8": "=AVERAGE(x)/H7"}
    (finding,) = errors(judged(tmp_path, "=SUMPRODUCT(LN(GAMMADIST(x,H7,H8,FALSE)))", 2, cells))
    right = 4 - 2 * stats.gamma.logpdf(X, SHAPE, scale=SCALE).sum()
    assert (finding.rule, f"{right:,.2f} in place" in finding.message) == ("not-at-maximum", True)


def test_a_round_number_is_fixed_unless_solver_changed_it(tmp_path):
    rows = [["Model", "k", "AIC"], ["Plain", 2, f"=4-2*{PLAIN[1:]}"], ["Tried", 0, "=-2*SUMPRODUCT(-LN(H7)-x/H7)"]]
    cells = {"A2": column(X * 4000 / MEAN), "H1": column([SHAPE, SCALE * 4000 / MEAN]), "H7": 4000, "L1": rows}
    names = {"x": "=Data!$A$2:$A$41"}
    assert verdicts(make_book({"Data": cells}, names), tmp_path)[0].status == "consistent"
    (solved,) = verdicts(make_book({"Data": cells}, names | {"Data!solver_adj": "=Data!$H$7"}), tmp_path)
    assert [finding.rule for finding in errors(solved)] == ["k-miscounted"]


def test_a_mass_at_zero_counts_towards_the_whole(tmp_path):
    cells = {"A42": column([0] * 10), "H7": 0.2000001, "H8": MEAN}
    for letter, density in (("C", "GAMMADIST(A{r},$H$1,$H$2,FALSE)"), ("D", "EXP(-A{r}/$H$8)/$H$8")):
        cells[f"{letter}2"] = [[f"=LN(IF(A{r}=0,$H$7,(1-$H$7)*{density.format(r=r)}))"] for r in range(2, 52)]
    verdict = judged(tmp_path, "=SUM(D2:D51)", 2, cells, other=("=SUM(C2:C51)", 3))
    assert verdict.status == "consistent"
    assert "a probability for the 10 records at 0" in verdict.traced[0]


def test_a_mixture_by_sumproduct_has_three_parameters(tmp_path):
    claims = np.concatenate([X[:20] / 30, X[20:]])

    def loss(p):
        return -np.log(p[0] * stats.expon.pdf(claims, 0, p[1]) + (1 - p[0]) * stats.expon.pdf(claims, 0, p[2])).sum()

    share, low, high = optimize.minimize(loss, [0.4, 150, 4000], method="Nelder-Mead", tol=1e-9).x
    cells = {"A2": column(claims), "L1": [[share, "=1-L1"], [low, high]], "H7": claims.mean()}
    cells["C2"] = down("=LN(SUMPRODUCT($L$1:$M$1/$L$2:$M$2*EXP(-A{r}/$L$2:$M$2)))")
    other = ("=SUMPRODUCT(-LN(H7)-x/H7)", 1)
    assert judged(tmp_path, "=SUM(C2:C41)", 3, cells, other).status == "consistent"
    assert [finding.rule for finding in errors(judged(tmp_path, "=SUM(C2:C41)", 2, cells, other))] == ["k-miscounted"]


POISSON = ("=SUMPRODUCT(y*LN(H7)-H7-GAMMALN(y+1))", 1)


@pytest.mark.parametrize(("rows", "rules"), [(Y.max() + 1, []), (Y.max(), ["sum-covers-other-records"])])
def test_a_frequency_table_compares_with_its_raw_counts(rows, rules, tmp_path):
    table = [[count, f"=COUNTIF(y,L{count + 1})"] for count in range(rows)]
    geometric = f"=SUMPRODUCT(M1:M{rows}*(L1:L{rows}*LN(H8)-(L1:L{rows}+1)*LN(1+H8)))"
    verdict = judged(tmp_path, geometric, 1, {"L1": table, "H7": Y.mean() + 1e-6, "H8": Y.mean() + 2e-6}, POISSON)
    assert [finding.rule for finding in errors(verdict)] == rules


def test_a_last_class_must_be_open_in_every_model(tmp_path):
    counts = np.bincount(np.minimum(Y, 3))

    def best(curve):
        return optimize.minimize_scalar(
            lambda mean: -counts @ np.log([*curve(mean).pmf([0, 1, 2]), curve(mean).sf(2)]), (0.5, 1, 4)
        ).x

    means = best(stats.poisson), best(lambda mean: stats.nbinom(1, 1 / (1 + mean)))
    rows = [
        [y, int(counts[y]), f"=POISSON(L{y + 1},$H$7,FALSE)", f"=$H$8^L{y + 1}/(1+$H$8)^(L{y + 1}+1)"] for y in range(4)
    ]
    cells = {"L1": rows, "N4": "=1-SUM(N1:N3)", "H7": column(means)}
    sums = ("=SUMPRODUCT(M1:M4,LN(O1:O4))", 1)
    other = ("=SUMPRODUCT(M1:M4,LN(N1:N4))", 1)
    assert [finding.rule for finding in errors(judged(tmp_path, *sums, cells, other))] == ["censored-differently"]
    assert judged(tmp_path, *sums, cells | {"L4": "3+", "O4": "=1-SUM(O1:O3)"}, other).status == "consistent"


@pytest.mark.parametrize(("kept_by", "rules"), [("both", []), ("one", ["constant-left-out"])])
def test_the_multinomial_coefficient_is_kept_by_all_or_by_none(kept_by, rules, tmp_path):
    bounds = np.array([0, 2500, 4000, 6000, 1e9])
    counts = np.histogram(X, bounds)[0]

    def best(shape):
        return optimize.minimize_scalar(
            lambda scale: -counts @ np.log(np.diff(stats.weibull_min.cdf(bounds, shape, scale=scale))), (2e3, 4e3, 9e3)
        ).x

    cells = {"L1": np.column_stack([bounds[:-1], bounds[1:], counts]).tolist(), "H7": column([best(1), best(2)])}
    ways = "+GAMMALN(SUM(N1:N4)+1)-SUMPRODUCT(GAMMALN(N1:N4+1))"
    bands = "=SUMPRODUCT(N1:N4*LN(EXP(-((L1:L4/{0})^{1}))-EXP(-((M1:M4/{0})^{1}))))"
    tried = bands.format("H8", 2) + (ways if kept_by == "both" else "")
    verdict = judged(tmp_path, tried, 1, cells, other=(bands.format("H7", 1) + ways, 1))
    assert [finding.rule for finding in errors(verdict)] == rules


@pytest.mark.parametrize(
    ("tail", "status"), [("-D2:D4/H8", "consistent"), ("LN(1-EXP(-D2:D4/H8))", "refused"), ("0", "refused")]
)
def test_capped_claims_may_be_counted_in_a_list_of_their_own(tail, status, tmp_path):
    counts, caps = np.array([4, 2, 1]), np.array([12_000, 20_000, 30_000])
    cells = {"C2": np.column_stack([counts, caps]).tolist()}
    cells |= {"H7": math.sqrt(((X**2).sum() + counts @ caps**2) / 40), "H8": (X.sum() + counts @ caps) / 40}
    rayleigh = "=SUMPRODUCT(LN(2*x/H7^2)-(x/H7)^2)-SUMPRODUCT(C2:C4*(D2:D4/H7)^2)"
    verdict = judged(tmp_path, f"=SUMPRODUCT(-LN(H8)-x/H8)+SUMPRODUCT(C2:C4*({tail}))", 1, cells, (rayleigh, 1))
    assert verdict.status == status
    assert "47 records" in verdict.traced[0]
    assert all(finding.message.startswith('"Tried"') for finding in verdict.findings)

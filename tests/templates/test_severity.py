"""Fits, layer costs and VaR against SciPy, typed models, and what stops the ranking."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from tests.templates.workbooks import Filling, Stored, akaike, shipped
from xlaic.batch.relink import relink
from xlaic.templates.build import samples

LAWS = {
    "Exponential": lambda mean: stats.expon(scale=mean),
    "Gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    "Lognormal": lambda meanlog, sdlog: stats.lognorm(sdlog, scale=math.exp(meanlog)),
    "Weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "Pareto": lambda shape, scale: stats.lomax(shape, scale=scale),
    "Loglogistic": lambda shape, scale: stats.fisk(shape, scale=scale),
    "Burr": lambda shape1, shape2, scale: stats.burr12(c=shape2, d=shape1, scale=scale),
    "Inverse gamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
}
LEVELS = (0.95, 0.99, 0.995)
CLAIMS = samples.claims()


def close(value):
    return pytest.approx(value, rel=1e-6, abs=1e-8)


def parameters(model):
    return [model[key] for key in ("p1", "p2", "p3") if key in model]


def model(family, *values, **more):
    return {"label": family, "family": family, **{f"p{n}": value for n, value in enumerate(values, 1)}, **more}


def loglik(law, claims):
    loss = np.array([min(claim["amount"], claim.get("limit") or math.inf) for claim in claims], float)
    censored = np.array([claim["amount"] >= (claim.get("limit") or math.inf) for claim in claims])
    floor = np.array([claim.get("deductible") or 0 for claim in claims], float)
    return float(law.logpdf(loss[~censored]).sum() + law.logsf(loss[censored]).sum() - law.logsf(floor).sum())


def maximum(law, start, claims=CLAIMS):
    options = {"xatol": 1e-7, "fatol": 1e-9}
    found = optimize.minimize(
        lambda logs: -loglik(law(*np.exp(logs)), claims), np.log(start), method="Nelder-Mead", options=options
    )
    return np.exp(found.x).tolist(), float(-found.fun)


def cost(law, threshold, attachment, limit):
    start, top = max(attachment, threshold), attachment + (limit or math.inf)
    sure = max(0, min(top, threshold) - attachment)
    if top == math.inf and not np.isfinite(law.mean()):
        return "infinite"
    if top <= start:
        return sure
    ends = np.linspace(math.log(start or 1e-12), min(math.log(top), 120), 13)
    with np.errstate(all="ignore"):
        areas = [
            integrate.fixed_quad(lambda u: np.exp(u) * law.sf(np.exp(u)), *ends[i : i + 2], n=300) for i in range(12)
        ]
    return sure + sum(area for area, _ in areas) / law.sf(threshold)


def mixture_of(weights):
    """Each model that the better ones leave over 0.1% of the support to, and its share among those."""
    kept = {
        label: weight for label, weight in weights.items() if sum(w for w in weights.values() if w > weight) < 0.999
    }
    return {label: weight / sum(kept.values()) for label, weight in kept.items()}


def assert_agrees_with_scipy(book, claims, models, threshold, layers):
    laws = {model["label"]: LAWS[model["family"]](*parameters(model)) for model in models}
    logliks = {label: loglik(law, claims) for label, law in laws.items()}
    weights = akaike({m["label"]: 2 * m.get("k", len(parameters(m))) - 2 * logliks[m["label"]] for m in models})
    assert book.passes, book["first_failure"]
    assert book["fit_loglik"] == pytest.approx(list(logliks.values()), abs=1e-6, rel=0)
    assert book.weights() == close(weights)
    shares = mixture_of(weights)
    for place, (key, layer) in enumerate([("mean", (0, None)), *enumerate(layers, 1)]):
        costs = [cost(law, threshold, *layer) for law in laws.values()]
        assert book[f"cost_{key}"] == close(costs), key
        mixed = [each for label, each in zip(laws, costs, strict=True) if label in shares]
        average = "infinite" if "infinite" in mixed else np.dot(mixed, list(shares.values()))
        assert book["averaged"][place] == close(average)
    for number, level in enumerate(LEVELS, 1):
        own = [law.isf((1 - level) * law.sf(threshold)) for law in laws.values()]
        assert book[f"var_{number}"] == close(own)
        tails = [cost(law, var, 0, None) for law, var in zip(laws.values(), own, strict=True)]
        assert book[f"tvar_{number}"] == close(tails)

        def beyond(x, level=level):
            return sum(shares[label] * laws[label].sf(x) / laws[label].sf(threshold) for label in shares) - (1 - level)

        mixture = optimize.brentq(beyond, min(own) / 2, max(own) * 2)
        assert book["averaged"][5 + number] == book[f"var_{number}_mixture"] == close(mixture)


def fill(claims, models, threshold=None, layers=()):
    terms = [{"attachment": attachment, "limit": limit} for attachment, limit in layers]
    filling = Filling("severity", 500).table("claim", claims).table("model", models).table("layer", terms)
    return filling.set(threshold=threshold, years_listed=None, data_name=None)


def own_claims():
    """The sample's claims, in a workbook that does not know them for its sample."""
    layers = [{"attachment": 25_000, "limit": 25_000}]
    return Filling("severity", empty=True).table("claim", CLAIMS).table("layer", layers).set(years_listed=15)


def heavy_claims(scale):
    random = np.random.default_rng(5)
    losses = scale * random.pareto(0.9, 500)
    terms = zip(random.choice([0, 0.1, 0.5], 500) * scale, random.choice([0, 20, 600], 500) * scale, strict=True)
    return [
        {"amount": float(loss), "deductible": float(floor), "limit": float(cap) or None}
        for loss, (floor, cap) in zip(losses, terms, strict=True)
        if loss > floor and (cap or loss < 600 * scale)
    ]


def fitted(book):
    rows = zip(book["fit_label"], book["fit_p1"], book["fit_p2"], [*book["fit_p3"], ""], strict=False)
    return [model(family, *(value for value in values if value != "")) for family, *values in rows]


def test_sample_is_green_at_its_maxima_and_agrees_with_scipy():
    assert "not fitted, because it starts at the least deductible" in shipped("severity").text("Results")
    assert shipped("severity").flags == {"ALL CHECKS PASS"}
    book = Filling("severity").set(model_family=list(LAWS)).calc()
    layers = list(zip(book["layer_attachment"], [*book["layer_limit"], None], strict=True))
    assert_agrees_with_scipy(book, CLAIMS, fitted(book), 0, layers)
    for fit, found in zip(fitted(book), book["fit_loglik"], strict=True):
        assert maximum(LAWS[fit["family"]], np.multiply(parameters(fit), 1.1))[1] == pytest.approx(found, abs=2e-3)
    laws = {fit["label"]: LAWS[fit["family"]](*parameters(fit)) for fit in fitted(book)}
    deductibles = [claim.get("deductible") or 0 for claim in CLAIMS]
    totals = {label: cost(law, 0, *layers[0]) * (1 / law.sf(deductibles)).sum() for label, law in laws.items()}
    total = sum(share * totals[label] for label, share in mixture_of(book.weights()).items())
    assert book["cost_1_annual"] == close(total / book["years_listed"])
    assert book["cost_1_rate"] == close(book["cost_1_annual"] / book["layer_limit"][0])


def test_standard_errors_have_their_closed_form():
    amounts = np.random.default_rng(1).exponential(1000, 200)
    mean = amounts.mean()
    models = [model("Exponential"), model("Exponential", 1.2 * mean, k=0, label="Fixed")]
    book = fill([{"amount": x} for x in amounts.tolist()], models, None, [(0, None)]).calc()
    errors, costs = np.array([mean / math.sqrt(200), 0]), np.array([mean, 1.2 * mean])
    weights = np.array([book.weights()[each["label"]] for each in models])
    assert book["se_1"] == pytest.approx(errors, rel=1e-4)
    assert book["cost_1_se"] == pytest.approx(math.sqrt(weights @ (errors**2 + (costs - weights @ costs) ** 2)), 1e-4)


def test_typed_heavy_tails_in_millions_with_infinite_means():
    claims = heavy_claims(0.01)
    models = [
        model("Exponential", 0.07),
        model("Gamma", 0.3, 0.1),  # the limit is so far out that 1 - F(x) is 0
        model("Lognormal", -4.4, 1.9),
        model("Weibull", 0.45, 0.025),
        model("Pareto", 0.9, 0.01),
        model("Burr", 0.5, 2, 0.004),  # the mean is only just infinite
        model("Burr", 1, 0.95, 0.012, k=2, label="Burr, shape1 1"),
        model("Pareto", 1, 0.012, k=1, label="Pareto, shape 1"),
    ]
    layers = [(0, 0.5), (0.02, 0.08), (1, 99), (0.001, 0.002), (2, None)]
    book = fill(claims, models, 0, layers).calc()
    assert_agrees_with_scipy(book, claims, models, 0, layers)
    assert "The mean is infinite under" in book.text("Checks")
    assert book.check("--strict") == 0


def test_an_infinite_mean_with_no_support_is_left_out_and_leaves_the_flag_green():
    models = [{"family": "Exponential"}, {"family": "Single-parameter Pareto"}]
    excesses = stats.expon(scale=5000).ppf((np.arange(200) + 0.5) / 200)
    claims = [{"amount": 100 + float(excess), "deductible": 100} for excess in excesses]
    book = fill(claims, models, 100, [(1000, 1000)]).calc()
    assert book.flags == {"ALL CHECKS PASS"}
    assert book["averaged"][0] == close(100 + excesses.mean())
    assert "99.9% of the support: Exponential." in book.text("Results")


def test_payments_net_of_the_deductible_and_layers_around_the_threshold():
    claims = heavy_claims(1000)
    models = [model("Gamma", 0.05, 9000), model("Lognormal", 7, 1.9), model("Burr", 2, 0.7, 4000)]
    layers = [(0, 200), (300, 5000), (500, 19_500), (10_000, None)]
    net = [{**c, **{key: c[key] - (c["deductible"] or 0) for key in ("amount", "limit") if c[key]}} for c in claims]
    book = fill(net, models, 500, layers).set(amounts_are="net of deductible").calc()
    assert_agrees_with_scipy(book, claims, models, 500, layers)
    amounts = np.array([claim["amount"] for claim in claims if claim["amount"] > 500])
    for number, (attachment, limit) in enumerate(layers[:3], 1):  # no claim's limit lies within these
        assert book[f"cost_{number}_claims"] == (amounts > attachment).sum()
        assert book[f"cost_{number}_experience"] == close(np.clip(amounts - attachment, 0, limit).mean())


@pytest.mark.parametrize("burr", [(0.01, 150, 900), (0.02, 100, 500), (0.005, 120, 1000)])
def test_a_steep_burr_is_priced_as_the_pareto_that_it_is_above_the_threshold(burr):
    index, threshold = burr[0] * burr[1], 1200
    amounts = threshold * (1 + np.random.default_rng(3).pareto(index, 300))
    claims = [{"amount": amount, "deductible": threshold} for amount in amounts.tolist()]
    book = fill(claims, [model("Burr", *burr)], threshold, [(0, 25_000), (25_000, 25_000)]).calc()

    def area(low, high):
        return threshold**index * (high ** (1 - index) - low ** (1 - index)) / (1 - index)

    assert book["averaged"][1:3] == close([threshold + area(threshold, 25_000), area(25_000, 50_000)])


def test_typed_maxima_agree_when_rounded_or_with_a_fixed_parameter():
    (meanlog, sdlog), top = maximum(LAWS["Lognormal"], [9.5, 0.9])
    (scale,), fixed_top = maximum(lambda scale: LAWS["Pareto"](3, scale), [30_000])
    models = [
        model("Lognormal", round(meanlog, 2), round(sdlog, 3), loglik=round(top, 1), n=300),
        model("Pareto", 3, round(scale), loglik=fixed_top, k=1),
        model("Pareto", 3, round(scale), label="No k"),
        model("Pareto", 3, 1.5 * scale, k=1, label="Off in both"),
        model("Lognormal", label="Fitted"),
    ]
    book = fill(CLAIMS, models, None, [(25_000, 25_000)]).calc()
    assert book["fit_state"] == ["agrees", "agrees", "not at its maximum", "not at its maximum", "fitted"]
    assert book["master_flag"].startswith("CHECKS PASS, with")
    assert '"No k" is not at its maximum' in book.text("Checks")
    assert book["se_1"][0] == book["se_1"][4]
    chances = dict(zip(book["order_model"], book["order_p_value"], strict=True))
    assert chances["Lognormal"] == pytest.approx(chances["Fitted"], abs=0.02)


def test_grouped_claims_and_counts_follow_the_headers():
    edges, counts = np.array([0, 100, 200, 400, np.inf]), [60, 30, 13, 12]
    bands = [
        {"amount": a, "deductible": b, "limit": n}
        for a, b, n in zip([0, 100, 200, 400], [100, 200, 400, None], counts, strict=True)
    ]
    filling = fill(bands, [model("Exponential"), model("Pareto")])
    book = filling.set(claim_amount_header="from", claim_deductible_header="to", claim_limit_header="count").calc()
    best = optimize.minimize_scalar(lambda mean: -np.log(-np.diff(np.exp(-edges / mean))) @ counts, (100, 200))
    assert book["fit_loglik"][0] == close(-best.fun)
    assert 'AIC chooses "Pareto", but BIC chooses "Exponential"' in book.text("Checks")
    assert book["master_flag"].startswith("CHECKS PASS, with")

    lumps = [{"amount": amount, "count": 40} for amount in (100, 110, 120, 5000, 5100, 5200)]
    fill(lumps, [model("Exponential")]).calc().assert_stopped("start abruptly at 100")
    book = fill(lumps, [model("Exponential")]).set(fit_from=0).calc()
    assert (book["data_n"], book["fit_p1"]) == (240, [close(2605)])
    assert book["master_reason"].startswith("The tail is far from the experience")
    assert book["master_flag"].startswith("CHECKS PASS, with")


def test_a_cleared_or_excluded_row_leaves_the_others_as_they_were():
    nine = [*LAWS, "Single-parameter Pareto"]
    filling = Filling("severity").set(model_family=nine).clear("model_inputs", 0).clear("layer_inputs", 0)
    filling.set(model_use={2: "no"}, model_reason={2: "tail too light"}, selected_model="gamma", selected_why="Habit")
    book, full = filling.calc(), Filling("severity").set(model_family=nine).calc()
    kept = {label: weight for label, weight in full.weights().items() if label not in ("Exponential", "Lognormal")}
    assert book.weights() == close({label: weight / sum(kept.values()) for label, weight in kept.items()})
    assert book["averaged"][1] == book["fit_loglik"][0] == ""
    assert "Lognormal: excluded (tail too light)" in book.text("Results")
    assert "Lognormal: excluded (tail too light)" in book.text("Sign-off")
    assert book.check("--strict") == 0


@pytest.mark.parametrize("scale", [1e-6, 1e5])
def test_the_plot_puts_a_curve_where_its_labels_say_in_any_unit(scale):
    amounts = scale * (1 + np.random.default_rng(2).exponential(3, 200))
    book = fill([{"amount": x, "deductible": scale} for x in amounts.tolist()], [model("Exponential")]).calc()
    lines = {row[1].removeprefix("survival: "): row[2:] for row in book.sheets["Call"]}
    layout = next(row for row in book.sheets["Call"] if row[1] == "ticks")
    blocks = book["call_layout"]
    top = 5 + int(sum(blocks[1 : blocks.index("ticks") : 4]))
    columns = zip(*(row[1:] for row in book.sheets["Answer"][top : top + 8]), strict=True)
    lines |= dict(zip(layout[3].split("|"), columns, strict=False))

    def values(axis, positions):
        texts = [label for label in lines[f"survival {axis} labels"] if label.strip()]
        ticks = [float(text.replace(",", "").replace("m", "e6").replace("%", "e-2")) for text in texts]
        return np.exp(np.interp(positions[:40], lines[f"survival {axis} ticks"][: len(ticks)], np.log(ticks)))

    x, y = values("x", lines["survival 1 x"]), values("y", lines["survival 1 y"])
    assert y == pytest.approx(np.exp(-(x - scale) / (amounts.mean() - scale)), rel=1e-4)
    x, y = values("x", lines["survival 0 x"]), values("y", lines["survival 0 y"])
    assert y == close([(amounts > amount * (1 + 1e-9)).mean() for amount in x])
    assert np.ptp(lines["survival 0 x"][:40]) > 0.6


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"model_n": {2: 290}}, '"Lognormal" was fitted on n = 290'),
        ({"model_label": {2: "gamma"}}, "gamma"),
        ({"model_p1": {2: 9}, "model_p2": {2: 1}, "model_loglik": {2: -3000.5}}, "but -3,000.5 was typed"),
        ({"model_p1": {1: 2}}, '"Gamma" has a blank as its p2'),
        ({"model_p1": {8: 2}}, "needs the least deductible"),
        ({"model_k": {1: 1}}, 'The k of "Gamma"'),
        ({"model_use": {1: "no"}}, "reason"),
        ({"model_family": []}, "list of models"),
        ({"claim_amount": {3: "pending", 5: -1}}, 'Claims!C10: Row 10 has "pending" as its amount'),
        ({"claim_deductible": {3: "#N/A"}}, "Claims!D10"),
        ({"claim_deductible_header": "SIR 2027"}, "Claims!D6"),
        ({"claim_amount": {300: 5000}}, "--rows"),
        ({"claim_beside": {0: 5000}}, "outside its shaded cells"),
        ({"model_family": {20: "GPD"}}, "--models"),
        ({"claims_per_year": 5, "years_listed": None}, "the deductibles differ"),
        ({"fit_from": 30_000}, "has no annual cost"),
        ({"claim_before": {1: 5000}}, "outside its shaded cells"),
        ({"splice_at": "20k; soon"}, '"Splice at" has "soon"'),
        ({"counted_above": 500}, "unless the claims a year are given"),
        ({"classes_by": "Region"}, '"Region"'),
        ({"trend": 0.04}, '"Trend a year" has 4%'),
        ({"layer_limit": {5: 1000}}, "shaded layers"),
        ({"model_family": {9: "Exponential"}, "model_label": {9: "A"}, "fit_from": 1e9}, "no claim reaches"),
    ],
)
def test_fault_stops_the_ranking_and_the_costs(fault, reason):
    book = own_claims().set(**fault).calc()
    book.assert_stopped(reason)
    assert book["averaged"] == book["cost_1"] == []


def test_in_libreoffice_pasted_claims_are_priced_and_a_bad_one_is_named(office, tmp_path):
    amounts = np.random.default_rng(4).lognormal(1, 0.6, 2000)
    sample = shipped("severity")
    (tmp_path / "book.xlsx").write_bytes(relink(sample.data, "libreoffice").data)
    with office.open(tmp_path / "book.xlsx") as book:
        book.write(*sample.places["claim_inputs"], None)
        book.ask("paste", "Claims", "C6:C2006", [["loss"], *([amount] for amount in amounts.tolist())])
        book.write(*sample.places["selected_model"], "Lognormal")
        book.write(*sample.places["selected_why"], "The claims were drawn from it.")
        for name, value in {"purpose": "A trial", "data_name": "Drawn", "years_listed": 4}.items():
            book.write(*sample.places[name], value)
        page = book.sheet("Sign-off")
        assert page["B3"] == "ALL CHECKS PASS"
        assert any(f"meanlog {np.log(amounts).mean():.5f}"[:-1] in str(text) for text in page.values())
        book.save_as(tmp_path / "saved.xlsx")
        for value in ("=1/0", "=TRUE()", "=-5"):
            book.enter("Claims", "C1500", value)
            assert book.sheet("About")["B4"].startswith("Claims!C1500")
    assert Stored((tmp_path / "saved.xlsx").read_bytes()).check("--strict") == 0

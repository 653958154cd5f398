"""Likelihoods, layer costs and VaR against SciPy, and what stops the ranking."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from tests.templates.workbooks import Filling, akaike, shipped
from xlaic.templates.build import samples

LAWS = {
    "Exponential": lambda mean: stats.expon(scale=mean),
    "Gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    "Lognormal": lambda meanlog, sdlog: stats.lognorm(sdlog, scale=math.exp(meanlog)),
    "Weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "Pareto": lambda shape, scale: stats.lomax(shape, scale=scale),
    "Burr": lambda shape1, shape2, scale: stats.burr12(c=shape2, d=shape1, scale=scale),
}
LEVELS = (0.95, 0.99, 0.995)


def close(value):
    return pytest.approx(value, rel=1e-6, abs=1e-8)


def parameters(model):
    return [model[key] for key in ("p1", "p2", "p3") if key in model]


def loglik(law, claims):
    loss = np.array([min(claim["amount"], claim["limit"] or math.inf) for claim in claims], float)
    censored = np.array([claim["amount"] >= (claim["limit"] or math.inf) for claim in claims])
    floor = np.array([claim["deductible"] or 0 for claim in claims], float)
    return float(law.logpdf(loss[~censored]).sum() + law.logsf(loss[censored]).sum() - law.logsf(floor).sum())


def cost(law, threshold, attachment, limit):
    """By integrating the survival function, where the sheet uses closed forms."""
    start, top = max(attachment, threshold), attachment + (limit or math.inf)
    sure = max(0, min(top, threshold) - attachment)
    if top == math.inf and not np.isfinite(law.mean()):
        return "infinite"
    if top <= start:
        return sure
    ends = np.linspace(math.log(start or 1e-12), min(math.log(top), 90), 9)
    areas = [
        integrate.fixed_quad(lambda u: np.exp(u + law.logsf(np.exp(u))), *ends[i : i + 2], n=300)[0] for i in range(8)
    ]
    return sure + sum(areas) / law.sf(threshold)


def assert_agrees_with_scipy(book, claims, models, threshold, layers):
    laws = {model["label"]: LAWS[model["family"]](*parameters(model)) for model in models}
    logliks = {label: loglik(law, claims) for label, law in laws.items()}
    weights = akaike({m["label"]: 2 * m.get("k", len(parameters(m))) - 2 * logliks[m["label"]] for m in models})
    assert book.passes, book["first_failure"]
    assert book["fit_loglik"] == pytest.approx(list(logliks.values()), abs=1e-6, rel=0)
    assert book.weights() == close(weights)
    for place, (key, layer) in enumerate([("mean", (0, None)), *enumerate(layers, 1)]):
        costs = [cost(law, threshold, *layer) for law in laws.values()]
        assert book[f"cost_{key}"] == close(costs), key
        average = "infinite" if "infinite" in costs else np.dot(costs, list(weights.values()))
        assert book["averaged"][place] == close(average)
    for number, level in enumerate(LEVELS, 1):
        own = [law.isf((1 - level) * law.sf(threshold)) for law in laws.values()]
        assert book[f"var_{number}"] == close(own)

        def beyond(x, level=level):
            return sum(weights[label] * law.sf(x) / law.sf(threshold) for label, law in laws.items()) - (1 - level)

        assert book["averaged"][5 + number] == close(optimize.brentq(beyond, min(own) / 2, max(own) * 2))


def fill(claims, models, threshold, layers):
    for model in models:
        model["loglik"] = round(loglik(LAWS[model["family"]](*parameters(model)), claims), 3)
    terms = [{"attachment": attachment, "limit": limit} for attachment, limit in layers]
    return (
        Filling("severity", 500)
        .table("claim", claims)
        .table("model", models)
        .table("layer", terms)
        .set(threshold=threshold)
    )


def model(family, *values, **more):
    return {"label": family, "family": family, **{f"p{n}": value for n, value in enumerate(values, 1)}, **more}


def heavy_claims(scale):
    random = np.random.default_rng(5)
    losses = scale * random.pareto(0.9, 500)
    terms = zip(random.choice([0, 0.1, 0.5], 500) * scale, random.choice([0, 20, 600], 500) * scale, strict=True)
    return [
        {"amount": float(loss), "deductible": float(floor) or None, "limit": float(cap) or None}
        for loss, (floor, cap) in zip(losses, terms, strict=True)
        if loss > floor and (cap or loss < 600 * scale)
    ]


def test_sample_agrees_with_scipy():
    book = shipped("severity")
    layers = list(zip(book["layer_attachment"], [*book["layer_limit"], None], strict=True))
    assert_agrees_with_scipy(book, samples.claims(), samples.stored("severity"), book["threshold"], layers)


def test_sample_parameters_are_at_the_maximum():
    claims = samples.claims()
    for fit in samples.stored("severity"):
        law, start = LAWS[fit["family"]], np.log(parameters(fit))
        best = optimize.minimize(lambda p, law=law: -loglik(law(*np.exp(p)), claims), start + 0.02, method="BFGS")
        assert -best.fun == pytest.approx(fit["loglik"], abs=2e-4)


def test_heavy_tails_in_millions_with_infinite_means_and_two_added_models():
    claims = heavy_claims(0.01)
    models = [
        model("Exponential", 0.07),
        model("Gamma", 0.3, 0.1),  # the limit is so far out that 1 - F(x) is 0
        model("Lognormal", -4.4, 1.9),
        model("Weibull", 0.45, 0.025),
        model("Pareto", 0.9, 0.01),
        model("Burr", 0.5, 2, 0.004),  # the mean is only just infinite
        {**model("Burr", 1, 0.95, 0.012, k=2), "label": "Loglogistic"},
        {**model("Pareto", 1, 0.012, k=1), "label": "Pareto, shape 1"},
    ]
    layers = [(0, 0.5), (0.02, 0.08), (1, 99), (0.001, 0.002), (2, None)]
    book = fill(claims, models, 0, layers).calc()
    assert_agrees_with_scipy(book, claims, models, 0, layers)
    assert "infinite mean" in book.text("Checks")
    assert book.check("--strict") == 0
    assert book.text("Results").count("infinite") == 2 * 5


def test_payments_net_of_the_deductible_and_layers_around_the_threshold():
    claims = heavy_claims(1000)
    models = [model("Gamma", 0.05, 9000), model("Lognormal", 7, 1.9), model("Burr", 2, 0.7, 4000)]
    layers = [(0, 200), (300, 5000), (500, 19_500), (10_000, None)]
    net = [{**c, **{key: c[key] - (c["deductible"] or 0) for key in ("amount", "limit") if c[key]}} for c in claims]
    book = fill(claims, models, 500, layers).table("claim", net).set(amounts_are="net of deductible").calc()
    assert_agrees_with_scipy(book, claims, models, 500, layers)
    for number, (attachment, limit) in enumerate(layers, 1):
        top = attachment + (limit or math.inf)
        seen = [c["amount"] for c in claims if c["amount"] > 500 and (c["limit"] or math.inf) >= top]
        assert book[f"cost_{number}_claims"] == len(seen)
        assert book[f"cost_{number}_experience"] == close(np.mean(np.clip(seen, attachment, top)) - attachment)


def test_removing_and_excluding_models():
    book = (
        Filling("severity").clear("model_inputs", 0).set(model_use={4: "no"}, model_reason={4: "tail too heavy"}).calc()
    )
    kept = [fit for fit in samples.stored("severity") if fit["label"] not in ("Exponential", "Pareto")]
    assert book.passes
    assert book.weights() == pytest.approx(
        akaike({m["label"]: 2 * len(parameters(m)) - 2 * m["loglik"] for m in kept}), abs=1e-4
    )
    assert book.check("--strict") == 0
    assert "Excluded: tail too heavy" in book.text("Sign-off")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"model_n": {2: 290}}, '"Lognormal" was fitted on n = 290'),
        ({"model_unit": {2: "USD thousands"}}, "USD thousands"),
        ({"model_label": {2: "gamma"}}, "duplicate"),
        ({"model_loglik": {2: None}}, '"Lognormal" needs the log-likelihood'),
        ({"model_p2": {1: None}}, '"Gamma" needs just these parameters'),
        ({"claim_amount": {0: 9000, 5: 14_000}}, "Refit on these claims"),
        ({"claim_amount": {3: "1,200"}}, "Row 9 of Claims: a figure is missing or is text"),
        ({"claim_deductible": {3: "#N/A"}}, "Row 9 of Claims: an error value"),
        ({"claim_amount": {300: 5000}}, "--rows"),
        ({"model_label": {8: "Ninth"}}, "--models"),
    ],
)
def test_fault_stops_the_ranking_and_the_costs(fault, reason):
    book = Filling("severity").set(**fault).calc()
    book.assert_stopped(reason)
    assert book["averaged"] == []


def test_threshold_beyond_a_model_gives_no_costs():
    book = Filling("severity").set(threshold=400_000).calc()
    assert book["averaged"] == []
    assert "threshold" in book["master_reason"]
    assert "STOPPED" in book.text("Results")

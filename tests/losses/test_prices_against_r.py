"""Curves of two parts, annual costs, intervals, limit factors and expected claims, against R and actuar."""

import shutil
import subprocess

import numpy as np
import pytest

import xlaic
from xlaic.losses.distributions.composite import COMPOSITES
from xlaic.losses.distributions.curves import Curve

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

AMOUNTS = np.array([150.0, 900, 4000, 20000])
WRITTEN = {  # above a deductible of 100
    "Mixed lognormal": [8, 1.3, 6, 0.8, 0.2],
    "Lognormal-Pareto splice": [6.5, 1.4, 0.15, 1.6, 2000],
    "Lognormal-GPD splice": [6.5, 1.4, 0.15, 0.4, 1500, 2000],
}
SCRIPT = """
suppressMessages({library(fitdistrplus); library(actuar)})
say <- function(name, ...) cat(name, ":", sprintf("%.17g", c(...)), "\\n")
x <- c(150, 900, 4000, 20000)
mix <- function(f) function(x) 0.2 * f(x, 8, 1.3) + 0.8 * f(x, 6, 0.8)
say("Mixed lognormal", c(mix(dlnorm)(x), mix(levlnorm)(x) - mix(levlnorm)(100)) / (1 - mix(plnorm)(100)))
splice <- function(density, limited) {
  P <- function(x) plnorm(x, 6.5, 1.4); mass <- P(2000) - P(100); u <- pmin(x, 2000)
  body <- (levlnorm(u, 6.5, 1.4) - levlnorm(100, 6.5, 1.4) - (1 - P(2000)) * (u - 100)) / mass
  c(ifelse(x > 2000, 0.15 * density(x), 0.85 * dlnorm(x, 6.5, 1.4) / mass),
    0.85 * body + 0.15 * (ifelse(x > 2000, limited(x), x) - 100))
}
say("Lognormal-Pareto splice", splice(\\(x) dpareto1(x, 1.6, 2000), \\(x) levpareto1(x, 1.6, 2000)))
say("Lognormal-GPD splice",
    splice(\\(x) dpareto2(x, 2000, 2.5, scale=3750), \\(x) levpareto2(x, 2000, 2.5, scale=3750)))

best <- function(start, loglik) {
  for (round in 1:4) start <- optim(start, loglik, control=list(fnscale=-1, reltol=1e-14, maxit=5000))$par
  list(par=start, value=loglik(start), covariance=solve(-optimHess(start, loglik)))
}
data(danishuni); y <- danishuni$Loss; say("danish", y)
low <- y[y <= 5]; high <- y[y > 5]; shares <- c(length(low), length(high))
body <- best(c(0, 0), \\(p) sum(dlnorm(low, p[1], exp(p[2]), log=TRUE) - log(diff(plnorm(c(1, 5), p[1], exp(p[2]))))))
rest <- body$value + sum(shares * log(shares / length(y)))
gpd <- best(c(0, 1), \\(p) sum(dpareto2(high, 5, exp(p[1]), scale=exp(p[2]), log=TRUE)))
say("spliced at 5", rest + sum(dpareto1(high, length(high) / sum(log(high / 5)), 5, log=TRUE)), rest + gpd$value)
two <- function(p, f, ...) plogis(p[5]) * f(..., p[1], exp(p[2])) + plogis(-p[5]) * f(..., p[3], exp(p[4]))
both <- best(c(0.5, -1.5, -4, 0.8, -6), \\(p) sum(log(two(p, dlnorm, y) / (1 - two(p, plnorm, 1)))))
say("two lognormals", both$value)

set.seed(1); loss <- rpareto(4000, 2, 8000); d <- rep_len(c(500, 2000, 10000), 4000)
y <- loss[loss > d]; d <- d[loss > d]; say("amount", y); say("deductible", d)
S <- function(x, p) ppareto(x, exp(p[1]), exp(p[2]), lower.tail=FALSE)
lev <- function(x, p) levpareto(x, exp(p[1]), exp(p[2]))
fit <- best(log(c(2.1, 8000)), \\(p) sum(dpareto(y, exp(p[1]), exp(p[2]), log=TRUE) - log(S(d, p))))
p <- fit$par; z <- qnorm(0.975); ends <- c(-z, z)
error <- function(f) {
  slope <- sapply(1:2, \\(i) (f(p + 1e-5 * (1:2 == i)) - f(p - 1e-5 * (1:2 == i))) / 2e-5)
  sqrt(drop(slope %*% fit$covariance %*% slope))
}
layer <- function(p) lev(1e5, p) - lev(5e4, p)
hazard <- function(p) log(-log(layer(p) / S(500, p) / 5e4))
annual <- function(p) layer(p) * sum(1 / S(d, p)) / 8
say("parameters", exp(p[1] + ends * sqrt(fit$covariance[1, 1])), exp(p[2] + ends * sqrt(fit$covariance[2, 2])))
say("cost", layer(p) / S(500, p), 5e4 * exp(-exp(hazard(p) - ends * error(hazard))))
say("annual", annual(p), sum(pmin(pmax(y - 5e4, 0), 5e4)) / 8, sum(S(500, p) / S(d, p)) / 8)
doubt <- sqrt(error(\\(p) log(annual(p)))^2 + sum(S(d, p)^-2) / sum(1 / S(d, p))^2)
say("annual interval", annual(p) * exp(ends * doubt))
say("stated", 30 * layer(p) / S(2e4, p))
say("expected", sum(S(5e4, p) / S(d, p)), 8 * annual(p))
say("limited", 500 + (lev(c(2e4, 1e5, 1e6), p) - lev(500, p)) / S(500, p))
"""
LAYER = "50k xs 50k"


@pytest.fixture(scope="module")
def r():
    done = subprocess.run(["Rscript", "-"], input=SCRIPT, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    answers = (line.split(" : ") for line in done.stdout.splitlines())
    return {name: np.array(numbers.split(), dtype=float) for name, numbers in answers}


@pytest.fixture(scope="module")
def claims(r):
    return {"amount": r["amount"], "deductible": r["deductible"]}


@pytest.fixture(scope="module")
def fits(claims):
    return xlaic.fit_severity(claims, "Pareto", LAYER, years=8, limits="20k,100k,1m")


@pytest.mark.parametrize("family", [family for family in COMPOSITES if family.name in WRITTEN], ids=repr)
def test_a_curve_of_two_parts_agrees_with_actuar(family, r):
    curve = Curve(family, family.read(WRITTEN[family.name], 100.0), 100.0)
    logs = family.log_density(np.log(AMOUNTS), curve.parameters) - family.log_survival(np.log(100), curve.parameters)
    ours = [*np.exp(logs) / AMOUNTS, *(curve.cost(100, limit - 100) for limit in AMOUNTS)]
    assert ours == pytest.approx(r[family.name], rel=1e-7)


def test_their_maxima_on_the_danish_losses(r):
    fits = xlaic.fit_severity(r["danish"], "Mixed lognormal", threshold=1, splice_at=5)
    models = [fits[f"Lognormal-{tail} splice at 5"] for tail in ("Pareto", "GPD")]
    assert [model.fit.loglik for model in models] == pytest.approx(r["spliced at 5"], abs=1e-3)
    assert [model.k for model in models] == [4, 5]
    assert fits["Mixed lognormal"].fit.loglik == pytest.approx(r["two lognormals"][0], abs=1e-3)


def test_intervals(fits, r):
    price = fits.prices[LAYER]
    assert [*fits.best.intervals["shape"], *fits.best.intervals["scale"]] == pytest.approx(r["parameters"], rel=1e-3)
    assert [price.cost, *price.cost_interval] == pytest.approx(r["cost"], rel=1e-3)
    assert price.interval == pytest.approx(r["annual interval"], rel=0.01)  # R's is on the plain log scale


def test_annual_costs(fits, claims, r):
    price = fits.prices[LAYER]
    assert [price.annual_cost, price.burning_cost, fits.frequency.losses] == pytest.approx(list(r["annual"]), rel=1e-4)
    stated = xlaic.fit_severity(claims, "Pareto", LAYER, claims_per_year="30 above 20k")
    assert stated.prices[LAYER].annual_cost == pytest.approx(r["stated"][0], rel=1e-4)


def test_expected_claims_and_cost(fits, r):
    actuals = fits.actuals[LAYER]
    assert [actuals.claims.expected, actuals.cost.expected] == pytest.approx(r["expected"], rel=1e-4)
    assert [actuals.claims.actual, actuals.cost.actual] == pytest.approx([sum(r["amount"] > 5e4), 8 * r["annual"][1]])


def test_increased_limit_factors(fits, r):
    _, means, factors = zip(*fits.limits(), strict=True)
    assert [*means, *factors] == pytest.approx([*r["limited"], *r["limited"] / r["limited"][0]], rel=1e-4)

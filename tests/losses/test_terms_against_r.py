"""Fits with a trend and classes against survreg, glm, glm.nb and zeroinfl, and a truncated one against optim."""

import math
import shutil
import subprocess

import numpy as np
import pytest

import xlaic
from tests.support.terms import claims, counts, saved

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

CENSORED, TRUNCATED, COUNTS = claims(deductibles=(0,)), claims(), counts()
FORMULAS = {"": "1", " + year": "age", " + zone": "zone", " + year + zone + cover": "age + zone + cover"}
IN_SURVREG = {
    "Exponential": "exponential",
    "Lognormal": "lognormal",
    "Weibull": "weibull",
    "Loglogistic": "loglogistic",
}
SCRIPT = """
suppressMessages({library(survival); library(MASS); library(pscl); library(actuar)})
say <- function(name, ...) cat(name, ":", sprintf("%.17g", c(...)), "\\n")
load <- function(file) within(read.csv(file), {age <- year - 2025; zone <- relevel(factor(zone), "north")})
censored <- load("censored.csv"); d <- load("truncated.csv"); counts <- load("counts.csv")
score <- function(fit) c(logLik(fit), attr(logLik(fit), "df"))
surv <- function(terms, law, data=censored)
  survreg(as.formula(paste("Surv(amount, amount < limit) ~", terms)), data, dist=law)
counted <- function(terms) as.formula(paste("claims ~ offset(log(exposure)) +", terms))
inflated <- function(terms) zeroinfl(counted(paste(terms, "| 1")), counts, reltol=1e-13)
fit <- surv("age + zone + cover", "lognormal"); say("lognormal", coef(fit)[2:4], sqrt(diag(vcov(fit)))[2:4])
fit <- glm(counted("age + zone + cover"), poisson, counts); say("poisson", coef(fit)[2:4], sqrt(diag(vcov(fit)))[2:4])
say("rate", sum(predict(fit, transform(counts, age=2), type="response")) / sum(counts$exposure))
say("Weibull by zone", rowSums(sapply(split(censored, censored$zone), \\(part) score(surv("1", "weibull", part)))))
say("given", score(surv("offset(age * log(1.04)) + zone", "lognormal")))

X <- model.matrix(~ age + zone, d); exact <- d$amount < d$limit
peak <- function(density, tail, start) {
  minus <- function(b) {
    scale <- exp(X %*% b[1:4]); shape <- exp(b[5])
    own <- ifelse(exact, density(d$amount, scale, shape), tail(d$amount, scale, shape))
    -sum(own - tail(d$deductible, scale, shape))
  }
  for (i in 1:3) start <- optim(start, minus, method="BFGS", control=list(reltol=1e-15))$par
  list(b=start, loglik=-minus(start))
}
fit <- peak(\\(x, s, a) dpareto(x, a, s, log=TRUE), \\(x, s, a) ppareto(x, a, s, FALSE, TRUE), c(9, 0, 0, 0, 1))
say("Pareto", fit$loglik, fit$b[2])
fit <- peak(\\(x, s, a) dlnorm(x, log(s), a, TRUE), \\(x, s, a) plnorm(x, log(s), a, FALSE, TRUE), c(8, 0, 0, 0, 0))
say("Lognormal", fit$loglik, fit$b[2])
own <- X %*% fit$b[1:4]; priced <- own + (2 - d$age) * fit$b[2]; sdlog <- exp(fit$b[5])
each <- (levlnorm(50000, priced, sdlog) - levlnorm(20000, priced, sdlog)) / plnorm(d$deductible, own, sdlog, FALSE)
say("annual", sum(each) / 8, tapply(each, d$zone, sum) / 8)
"""


@pytest.fixture(scope="module")
def r(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms")
    for name, columns in {"censored": CENSORED, "truncated": TRUNCATED, "counts": COUNTS}.items():
        saved(columns, folder / f"{name}.csv")
    lines = []
    for suffix, terms in FORMULAS.items():
        fits = {family: f'surv("{terms}", "{law}")' for family, law in IN_SURVREG.items()}
        fits["Poisson"] = f'glm(counted("{terms}"), poisson, counts)'
        fits["Negative binomial"] = f'glm.nb(counted("{terms}"), counts)'
        fits["Zero-inflated Poisson"] = f'inflated("{terms}")'
        lines += [f'say("score of {family}{suffix}", score({fit}))' for family, fit in fits.items()]
    script = SCRIPT + "\n".join(lines) + "\n"
    done = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, cwd=folder)
    assert not done.returncode, done.stderr
    answers = (line.split(" : ") for line in done.stdout.splitlines())
    return {name: np.array(numbers.split(), dtype=float) for name, numbers in answers}


@pytest.fixture(scope="module")
def severity():
    return xlaic.fit_severity(CENSORED, list(IN_SURVREG), by=["zone", "cover"])


@pytest.fixture(scope="module")
def frequency():
    return xlaic.fit_frequency(COUNTS, by=["zone", "cover"], price_year=2027)


def score(model):
    return [model.fit.loglik, model.k]


@pytest.mark.parametrize("suffix", FORMULAS)
@pytest.mark.parametrize("family", IN_SURVREG)
def test_censored_claims_agree_with_survreg(family, suffix, severity, r):
    assert score(severity[family + suffix]) == pytest.approx(r[f"score of {family}{suffix}"], abs=1e-3)


@pytest.mark.parametrize("suffix", FORMULAS)
@pytest.mark.parametrize("family", ["Poisson", "Negative binomial", "Zero-inflated Poisson"])
def test_counts_agree_with_r(family, suffix, frequency, r):
    assert score(frequency[family + suffix]) == pytest.approx(r[f"score of {family}{suffix}"], abs=1e-3)


def test_classes_apart_add_up_their_own_fits(severity, r):
    assert score(severity["Weibull by zone"]) == pytest.approx(r["Weibull by zone"], abs=1e-3)


@pytest.mark.parametrize(("family", "fixture"), [("Lognormal", "severity"), ("Poisson", "frequency")])
def test_the_effects_and_their_errors_agree_with_r(family, fixture, r, request):
    fit = request.getfixturevalue(fixture)[f"{family} + year + zone + cover"].fit
    east, _, south = fit.effects.relativities["zone"].T
    logs = [fit.effects.trend, east, south]
    assert [*(each[0] for each in logs), *map(fit.standard_error, logs)] == pytest.approx(r[family.lower()], rel=2e-3)


def test_a_rate_is_that_of_the_year_priced(frequency, r):
    assert frequency["Poisson + year + zone + cover"].mean == pytest.approx(r["rate"][0], rel=1e-4)


def test_a_given_trend_is_an_offset(r):
    model = xlaic.fit_severity(CENSORED, "Lognormal", by="zone", trend="4%")["Lognormal + year + zone"]
    assert score(model) == pytest.approx(r["given"], abs=1e-3)


@pytest.mark.parametrize("family", ["Pareto", "Lognormal"])
def test_truncated_claims_agree_with_optim(family, r):
    model = xlaic.fit_severity(TRUNCATED, family, by="zone")[f"{family} + year + zone"]
    assert [model.fit.loglik, math.log1p(model.trend)] == pytest.approx(r[family], abs=5e-4)


def test_an_annual_cost_grosses_up_each_claim_in_its_own_year_and_class(r):
    fits = xlaic.fit_severity(TRUNCATED, "Lognormal", "30k xs 20k", years=8, by="zone", price_year=2027)
    model, (layer,), pricing = fits["Lognormal + year + zone"], fits.results.layers, fits.results.pricing
    groups = {group.level: group.marked for group in fits.results.terms.classes}
    alone = fits.results.blend._replace(models=[model], shares=[1.0])
    by_zone = [pricing.price_among(layer, alone, groups[zone]).annual_cost for zone in ("north", "east", "south")]
    assert [fits.prices_of(model.name)[layer.text].annual_cost, *by_zone] == pytest.approx(r["annual"], rel=2e-3)

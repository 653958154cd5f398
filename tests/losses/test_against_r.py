"""Densities, limited means and quantiles against actuar; fit statistics against fitdistrplus and survival."""

import math
import shutil
import subprocess

import numpy as np
import pytest

import xlaic
from xlaic.losses.distributions.curves import Curve
from xlaic.losses.distributions.frequency import FREQUENCIES
from xlaic.losses.distributions.severity import SEVERITIES
from xlaic.losses.estimation.experience import kaplan_meier

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

AMOUNTS, LEVELS = np.array([150.0, 900, 4000, 20000]), [0.01, 0.5, 0.995]
# The name in R, its arguments there, and p1 to p3. The last two start at 100.
IN_R = {
    "Exponential": ("exp", "rate=1/800", [800]),
    "Gamma": ("gamma", "0.6, scale=2000", [0.6, 2000]),
    "Lognormal": ("lnorm", "6.5, 1.4", [6.5, 1.4]),
    "Weibull": ("weibull", "0.7, scale=900", [0.7, 900]),
    "Pareto": ("pareto", "1.6, scale=700", [1.6, 700]),
    "Loglogistic": ("llogis", "1.7, scale=700", [1.7, 700]),
    "Burr": ("burr", "0.8, 2.1, scale=700", [0.8, 2.1, 700]),
    "Inverse Burr": ("invburr", "0.8, 2.1, scale=700", [0.8, 2.1, 700]),
    "Inverse gamma": ("invgamma", "2.2, scale=1500", [2.2, 1500]),
    "Inverse Weibull": ("invweibull", "1.6, scale=600", [1.6, 600]),
    "Inverse Gaussian": ("invgauss", "1200, 500", [1200, 500]),
    "Mixed exponential": ("mixed", "5000, 400, 0.2", [5000, 400, 0.2]),
    "Single-parameter Pareto": ("pareto1", "1.3, 100", [1.3]),
    "GPD": ("pareto2", "100, 1/0.4, scale=500/0.4", [0.4, 500]),
}
COUNTS_IN_R = {
    "Poisson": ("dpois(k, 3)", [1.5]),
    "Geometric": ("dgeom(k, 1/4)", [1.5]),
    "Negative binomial": ("dnbinom(k, 250, mu=3)", [1.5, 250.0]),
    "Zero-inflated Poisson": ("0.3 * (k == 0) + 0.7 * dpois(k, 3)", [1.5, 0.3]),
    "Zero-inflated negative binomial": ("0.3 * (k == 0) + 0.7 * dnbinom(k, 0.8, mu=3)", [1.5, 0.8, 0.3]),
}
SCRIPT = """
suppressMessages({library(fitdistrplus); library(actuar); library(survival)})
say <- function(name, ...) cat(name, ":", sprintf("%.17g", c(...)), "\\n")
x <- c(150, 900, 4000, 20000); levels <- c(0.01, 0.5, 0.995); k <- 0:6
mix <- function(f) function(x, a, b, w) w * f(x, 1/a) + (1 - w) * f(x, 1/b)
dmixed <- mix(dexp); levmixed <- mix(levexp); mmixed <- mix(mexp)
qmixed <- function(p, ...) sapply(p, \\(p) uniroot(\\(x) mix(pexp)(x, ...) - p, c(0, 1e6), tol=1e-12)$root)
data(groundbeef); data(danishuni); data(toxocara); data(gdental)
say("beef", groundbeef$serving); say("danish", danishuni$Loss); say("toxocara", toxocara$number)
tight <- list(reltol=1e-14)
for (law in c("gamma", "lnorm", "weibull")) {
  fit <- fitdist(groundbeef$serving, law, control=tight); tests <- gofstat(fit)
  say(law, fit$loglik, tests$ks, tests$ad)
}
fit <- fitdist(danishuni$Loss, "lnorm"); say("danish se", fit$estimate, fit$sd)
say("nbinom", fitdist(toxocara$number, "nbinom", control=tight)$loglik)
edges <- c(0, 25, 50, 100, 150, 250, 500, 1000); counts <- gdental[, 2]
counts <- c(counts[1:7], sum(counts[8:10])); say("dental", counts)
bands <- data.frame(left=rep(edges, counts), right=rep(c(edges[-1], NA), counts))
fit <- fitdistcens(bands, "lnorm", control=tight)
chances <- diff(c(plnorm(edges, fit$estimate[1], fit$estimate[2]), 1))
say("grouped", fit$loglik, chisq.test(counts, p=chances)$statistic)
loss <- danishuni$Loss; deductible <- rep_len(c(0.5, 1.4, 2), length(loss)); seen <- loss > deductible
steps <- summary(survfit(Surv(deductible[seen], pmin(loss[seen], 30), loss[seen] < 30) ~ 1, timefix=FALSE))
say("steps", steps$surv)
"""


@pytest.fixture(scope="module")
def r():
    lines = [
        f'say("{name}", d{law}(x, {given}), lev{law}(x, {given}), q{law}(levels, {given}), m{law}(1, {given}))'
        for name, (law, given, _) in IN_R.items()
    ]
    lines += [f'say("{name}", {masses})' for name, (masses, _) in COUNTS_IN_R.items()]
    done = subprocess.run(["Rscript", "-"], input=SCRIPT + "\n".join(lines) + "\n", capture_output=True, text=True)
    assert not done.returncode, done.stderr
    answers = (line.split(" : ") for line in done.stdout.splitlines())
    return {name: np.array(numbers.split(), dtype=float) for name, numbers in answers}


@pytest.mark.parametrize("family", SEVERITIES, ids=repr)
def test_a_severity_family_agrees_with_actuar(family, r):
    start = 100.0 if family.starts_at_deductible else 0.0
    curve = Curve(family, family.read(IN_R[family.name][2], start), start)
    densities = np.exp(family.log_density(np.log(AMOUNTS), curve.parameters)) / AMOUNTS
    ours = [*densities, *(curve.cost(0, limit) for limit in AMOUNTS), *curve.quantile(LEVELS), curve.mean()]
    assert ours == pytest.approx(r[family.name], rel=1e-8, abs=0)


@pytest.mark.parametrize("family", FREQUENCIES, ids=repr)
def test_a_frequency_family_agrees_with_r(family, r):
    parameters, claims = COUNTS_IN_R[family.name][1], np.arange(7.0)
    assert np.exp(family.log_mass(claims, 2.0, parameters)) == pytest.approx(r[family.name], rel=1e-10)
    assert family.at_least(claims + 1, 2.0, parameters) == pytest.approx(1 - np.cumsum(r[family.name]), rel=1e-9)


@pytest.mark.parametrize("law", ["gamma", "lnorm", "weibull"])
def test_fit_statistics_agree_with_fitdistrplus(law, r):
    model = xlaic.fit_severity(r["beef"], law).best
    assert [model.fit.loglik, model.goodness.ks, model.goodness.ad] == pytest.approx(r[law], rel=1e-5)


def test_a_standard_error_agrees_with_fitdistrplus(r):
    meanlog, sdlog, meanlog_error, sdlog_error = r["danish se"]
    mean = math.exp(meanlog + sdlog**2 / 2)
    price = xlaic.fit_severity(r["danish"], "Lognormal", "unlimited xs 0", threshold=0).prices["unlimited xs 0"]
    assert (price.cost, price.standard_error) == pytest.approx(
        (mean, mean * math.hypot(meanlog_error, sdlog * sdlog_error)), rel=1e-4
    )


def test_counts_agree_with_fitdistrplus(r):
    assert xlaic.fit_frequency(r["toxocara"], "NB").best.fit.loglik == pytest.approx(r["nbinom"][0], abs=1e-6)


def test_grouped_claims_agree_with_fitdistrplus_and_pearson(r):
    edges = [0, 25, 50, 100, 150, 250, 500, 1000]
    model = xlaic.fit_severity({"from": edges, "to": [*edges[1:], None], "count": r["dental"]}, "Lognormal").best
    assert [model.fit.loglik, model.goodness.chi_square] == pytest.approx(r["grouped"], rel=1e-5)
    assert model.goodness.degrees == 8 - 1 - 2


def test_kaplan_meier_agrees_with_survival(r):
    deductible = np.resize([0.5, 1.4, 2], len(r["danish"]))
    seen = r["danish"] > deductible
    claims = {"amount": r["danish"][seen], "deductible": deductible[seen], "limit": [30] * seen.sum()}
    records = xlaic.fit_severity(claims, "Exponential", threshold=0).results.sample.records
    assert kaplan_meier(records).survival == pytest.approx(r["steps"], rel=1e-10)


@pytest.mark.parametrize(
    ("family", "loglik", "cost", "at_boundary"),
    [
        ("Gamma", -3607.8673, 0.450645, True),
        ("Lognormal", -3342.6203, 0.479706, False),
        ("Weibull", -3343.3925, 0.490347, False),
        ("Burr", -3332.5491, 0.475285, False),
        ("Inverse Burr", -3335.8238, 0.447802, True),
        ("Inverse Gaussian", -3449.6731, 0.540225, True),
        ("Mixed exponential", -3373.7746, 0.614854, False),
        ("GPD", -3339.0105, 0.461356, False),
    ],
)
def test_the_danish_fire_losses_above_one_million(family, loglik, cost, at_boundary, r):
    """The expected figures come from a separate search with many starts."""
    fits = xlaic.fit_severity(r["danish"], family, "12 xs 6", threshold=1)
    model = fits.best
    assert model.fit.loglik == pytest.approx(loglik, abs=1e-3)
    assert fits.prices["12 xs 6"].cost == pytest.approx(cost, rel=1e-3)
    assert bool(model.fit.boundary) == at_boundary

"""xlaic.R on the fits of mgcv, lme4, pscl, statmod, coxph, fitdistr and unknown classes. libraries.R holds the fits."""

import csv
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special, stats

import xlaic
from tests.importers.reading import alarms, by_label, follow_advice, needs_r, refusals
from xlaic.importers.imported import is_whole

pytestmark = needs_r
XLAIC = (sys.executable, "-m", "xlaic")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    shutil.copy(files("xlaic.importers") / "xlaic.R", folder)
    script = Path(__file__).with_name("libraries.R")
    run = subprocess.run(["Rscript", script], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return folder


@pytest.fixture
def exported(folder):
    return lambda name: list(csv.reader((folder / f"{name}.csv").read_text("utf-8-sig").splitlines()))


def column(table, name, convert=str):
    return {label: convert(row[name]) for label, row in by_label(table).items()}


def test_loglik_and_k_are_the_librarys_own(exported):
    plain, own = exported("plain"), exported("own")
    for name in ("loglik", "k"):
        assert column(plain, name, float) == pytest.approx(column(own, name, float), abs=1e-4)
    assert set(column(plain, "converged").values()) == {"yes"}
    assert not {"printed_score", "unknown_class"} & set(plain[0])


def test_a_weighted_tweedie_is_a_poisson_sum_of_gammas(folder, exported):
    costs = pd.read_csv(folder / "costs.csv")
    paid, counts = costs.premium > 0, np.arange(1, 80)[:, None]

    def loglik(scale):  # with the power 1.5, each claim is exponential
        rate = 2 * np.sqrt(costs.mu) * costs.exposure / scale
        sizes = stats.gamma.pdf(costs.premium[paid], counts, scale=(costs.mu / rate)[paid])
        return np.log((stats.poisson.pmf(counts, rate[paid]) * sizes).sum(axis=0)).sum() - rate[~paid].sum()

    best = -optimize.minimize_scalar(lambda scale: -loglik(scale), bounds=(5, 60), method="bounded").fun
    row = by_label(exported("Tweedie"))["A"]
    assert (float(row["loglik"]), row["k"]) == (pytest.approx(best, abs=1e-4), "3")
    assert float(row["n_exact"]) == paid.sum() < len(costs)


def test_quadrature_gives_the_whole_integral(folder, exported):
    def likelihood(herd):
        def integrand(z):
            chances = special.expit(herd.eta + herd.sd * z)
            return stats.binom.pmf(herd.incidence, herd["size"], chances).prod() * stats.norm.pdf(z)

        return integrate.fixed_quad(np.vectorize(integrand), -7, 7, n=60)[0]

    expected = sum(np.log(likelihood(herd)) for _, herd in pd.read_csv(folder / "herds.csv").groupby("herd"))
    assert column(exported("nine points"), "loglik", float)["A"] == pytest.approx(expected, abs=1e-3)


SAME_MODEL = ["Poisson", "negative binomial", "gamma", "Tweedie", "zeros", "two scales of time", "single precision"]
SAME_MODEL += ["Efron's weights, neighbour", "weights without ties", "a band from 0, neighbour"]


@pytest.mark.parametrize("case", SAME_MODEL)
def test_the_same_model_from_several_libraries_ties(exported, case):
    comparison = xlaic.compare(exported(case))
    weights = list(comparison.weights.values())
    assert comparison.status == "consistent"
    assert weights == pytest.approx([1 / len(weights)] * len(weights), abs=0.002)


TRAPS = {
    "REML against ML": "reml-against-ml",
    "other fixed effects": "reml-fixed-effects-differ",
    "a predictor in another unit": "reml-fixed-effects-differ",
    "conditional": "conditional-against-marginal",
    "quadrature": "quadrature-differs",
    "Cox": "partial-against-full",
    "strata": "risk-sets-differ",
    "ties": "risk-sets-differ",
    "late entry": "risk-sets-differ",
    "Efron's weights": "case-weights-differ",
    "a band from 0": "censoring-differs",
    "log of time": "fingerprint-logged",
    "zeros as a density": "censoring-differs",
    "dropped rows": "sample-size-differs",
    "free scale": "quasi-likelihood",
}
SOUND = ["conditional alone", "nine points", "scaled t", "on a boundary", "shuffled, Cox", "shuffled, REML"]


@pytest.mark.parametrize("case", TRAPS)
def test_a_trap_is_refused_for_its_cause(exported, case):
    assert set(refusals(exported(case))) - {"fingerprint-differs"} == {TRAPS[case]}


@pytest.mark.parametrize("case", [*(f"{trap}, neighbour" for trap in TRAPS), *SOUND])
def test_its_neighbour_is_consistent(exported, case):
    assert not alarms(exported(case))
    assert xlaic.compare(exported(case)).status == "consistent"


def test_the_remedy_for_the_log_of_time_gives_the_weights_of_a_refit(exported):
    mended = xlaic.compare(follow_advice(exported("log of time")))
    assert mended.weights == pytest.approx(xlaic.compare(exported("log of time, neighbour")).weights, rel=1e-5)


def test_amounts_in_the_millions_are_not_taken_for_counts(exported):
    assert column(exported("millions"), "method") == {"A": "quasi"}
    assert not is_whole(np.array([5_200_000.3]))


def test_a_normal_on_the_logs_is_rescaled_to_the_lognormal(folder):
    command = [*XLAIC, "check", "logs, fitdistr.csv", "--rescale-to", "A"]
    assert "have equal support" in subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_a_fit_that_stopped_short_has_not_converged(exported):
    converged = column(exported("stopped short"), "converged")
    assert converged == dict.fromkeys(["gam", "lmer", "glmer", "zeroinfl", "hurdle", "coxph", "fitdistr"], "no")


def test_a_note_gives_both_scores_and_the_reason(exported):
    printed = column(exported("printed"), "AIC", float)
    assert len(printed) == 9
    for reason, theirs in printed.items():
        row = by_label(exported(reason))["A"]
        ours = 2 * float(row["k"]) - 2 * float(row["loglik"])
        [note] = [each for each in xlaic.compare(exported(reason)).findings if each.rule == "printed-score-differs"]
        for part in (reason, f"{ours:,.2f}", "Inf" if theirs == np.inf else f"{theirs:,.2f}"):
            assert part in note.message


@pytest.mark.parametrize("form", ["text", "json", "html"])
def test_each_report_shows_the_printed_score_and_ranks_by_ours(folder, form):
    command = [*XLAIC, "check", "--strict", "--format", form, "nine points.csv"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert "has AIC 193.97 here, and 110.01 in the program" in run.stdout


@pytest.mark.parametrize(
    "case",
    ["nls", "gam of another family", "polr", "S4", "penalised Cox", "fitdistr alone", "fitdistr with other data"],
)
def test_an_unknown_class_is_unverified(exported, case):
    comparison = xlaic.compare(exported(case))
    assert (comparison.status, alarms(exported(case))) == ("unverified", [])
    assert {"k", "likelihood"} <= set(comparison.not_checked)


@pytest.mark.parametrize(
    ("case", "rule"),
    [
        ("on logs", "fingerprint-logged"),
        ("on other rows", "sample-size-differs"),
        ("by REML", "reml-against-ml"),
        ("with other fixed effects", "reml-fixed-effects-differ"),
        ("partial", "partial-against-full"),
    ],
)
def test_what_the_generics_tell_of_an_unknown_class_is_judged(exported, case, rule):
    assert rule in refusals(exported(f"unknown, {case}"))


def test_each_error_names_its_cause(exported):
    _, *errors = exported("errors")
    assert len(errors) == 9
    assert [(expected, message) for expected, message in errors if expected not in message] == []

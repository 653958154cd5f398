import math
import random
from itertools import zip_longest

import pytest

from tests.templates.workbooks import Filling, akaike, shipped
from xlaic.templates.build import samples

RUNS = samples.stored("segments")
SETS = ("All regions", *samples.REGIONS)


def aic(run):
    return 2 * run["k"] - 2 * run["loglik"]


def leader(runs, name):
    return min((run for run in runs if run["set"] == name and "use" not in run), key=aic)


def by_set(book):
    """The weights on Rankings, where only the first row of a set names it."""
    sets = {}
    for name, model, weight in zip_longest(book["top_set"], book["top_model"], book["top_weight"]):
        runs = sets.setdefault(name, {}) if name else list(sets.values())[-1]
        runs[model] = weight
    return sets


def test_sample_ranks_each_set_and_adds_aic_but_not_bic():
    book = shipped("segments")
    for name in SETS:
        assert by_set(book)[name] == pytest.approx(
            akaike({run["model"]: aic(run) for run in RUNS if run["set"] == name})
        )
    choices = [
        [run for run in RUNS if run["model"] == label and run["set"] != SETS[0]] for label in by_set(book)["West"]
    ]
    parts = min(choices, key=lambda runs: sum(map(aic, runs)))
    assert parts != [leader(RUNS, name) for name in samples.REGIONS]
    place = book["split_order_model"].index("Split")
    assert book["split_order_score"][place] == pytest.approx(sum(map(aic, parts)))
    bic = sum(part["k"] * math.log(6000) - 2 * part["loglik"] for part in parts)
    assert book["split_order_bic"][place] == pytest.approx(bic)


def test_the_headline_says_when_bic_chooses_the_other():
    book = shipped("segments")
    assert book["split_order_model"][0] == "Split"
    assert book["split_order_bic"][0] > book["split_order_bic"][1]
    assert all('BIC disagrees: it chooses "Pooled"' in book.text(sheet) for sheet in ("Pooled or split", "Sign-off"))


def test_segments_gain_nothing_by_each_choosing_its_own_best_run():
    logliks = {"all": (-200, -200.5), "a": (-98, -102), "b": (-101.5, -98.2)}
    runs = [
        {"set": name, "model": model, "loglik": loglik, "k": 2, "n": 100 if name == "all" else 50}
        for name, own in logliks.items()
        for model, loglik in zip(("Gamma", "Lognormal"), own, strict=True)
    ]
    sets = [{"name": name, "role": "pooled" if name == "all" else "segment"} for name in logliks]
    book = Filling("segments").table("run", runs).table("set", sets).calc()
    assert book.weights("split_") == pytest.approx(akaike({"Pooled": 404, "Split": 407}))  # and not 400.4


def test_a_shuffled_log_with_exclusions_and_a_named_run():
    dice = random.Random(8)
    sizes = {2023: 700, 2024: 300, "both*": 1000, "other": 50}
    runs = [
        {"set": name, "model": f"a*{n}", "loglik": -size - dice.uniform(0, 4), "k": n % 4 + 1, "n": size}
        for name, size in sizes.items()
        for n in range(30)
    ]
    runs += [{"set": "other", "model": f"x{n}", "use": "no", "reason": "no convergence"} for n in range(7)]
    dice.shuffle(runs)
    sets = [
        {"name": name, "role": role} for name, role in zip(sizes, ("segment", "segment", "pooled", None), strict=True)
    ]
    book = Filling("segments", 130).table("run", runs).table("set", sets).set(set_run={0: "a*2", 1: "a*5"}).calc()
    assert book.passes, book["first_failure"]
    weights = {n: akaike({r["model"]: aic(r) for r in runs if r["set"] == n and "use" not in r}) for n in sizes}
    assert [w for w in book["run_weight"] if w != ""] == pytest.approx(
        [weights[r["set"]][r["model"]] for r in runs if "use" not in r]
    )
    named = next(run for run in runs if (run["set"], run["model"]) == (2023, "a*2"))
    other = next(run for run in runs if (run["set"], run["model"]) == (2024, "a*5"))
    scores = {"Pooled": aic(leader(runs, "both*")), "Split": aic(named) + aic(other)}
    assert book.weights("split_") == pytest.approx(akaike(scores))
    assert "flatters the split" in book.text("Checks")
    assert "and 19 more" in book.text("Rankings")
    assert book.text("Sign-off").count("no convergence") == 7


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"run_n": {7: 1900}}, "1,900"),
        ({"run_unit": {7: "thousands of claims"}}, "thousands of claims"),
        ({"run_model": {7: "intercept only"}}, "intercept only"),
        ({"run_loglik": {7: None}}, '"age"'),
    ],
)
def test_fault_stops_its_own_set_and_the_split(fault, reason):
    book = Filling("segments").set(**fault).calc()
    book.assert_stopped(reason, "split_")
    assert list(by_set(book)["North"]) == ["Not ranked: see Checks"]
    assert by_set(book)["South"] == by_set(shipped("segments"))["South"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"run_n": dict.fromkeys(range(6, 12), 1900)}, "but the pooled n is 6,000"),
        ({"run_response": dict.fromkeys(range(6, 12), "large claims")}, "differs from the pooled set in response"),
        ({"run_method": dict.fromkeys(range(6), "REML")}, "differs from the pooled set in method"),
        ({"run_likelihood": dict.fromkeys(range(6), "kernel")}, "differs from the pooled set in likelihood"),
        ({"run_measure": dict.fromkeys(range(6), "mass")}, "differs from the pooled set in measure"),
        ({"run_method": ["restricted ML"] * 24}, "REML"),
        ({"set_fingerprint": {1: "n=1984 sum=480 sumsq=620"}}, "fingerprints on Sets do not add up"),
        ({"set_role": {3: "other"}}, "n add up to"),
        ({"set_role": {0: None}}, "mark one set as pooled"),
        ({"set_run": {1: "no such run"}}, "the label of a run"),
        ({"run_set": {7: "Nroth"}}, "Log!B13"),
        ({"run_model": {24: "late"}}, "--rows"),
        ({"set_name": {12: "late"}}, "--models"),
    ],
)
def test_fault_stops_the_split(fault, reason):
    Filling("segments").set(**fault).calc().assert_stopped(reason, "split_")


@pytest.mark.parametrize("column", ["observation", "unit", "transform", "truncation", "censoring", "case_weights"])
def test_every_column_that_the_sets_must_share_is_compared(column):
    book = Filling("segments").set(**{f"run_{column}": dict.fromkeys(range(12, 18), "other")}).calc()
    book.assert_stopped(f'"South" differs from the pooled set in {column}', "split_")


def halves(first, second, fingerprints=()):
    """The pooled records are 1.5, 2, 3 and 4.25."""
    logliks = {"all": -7.1, "a": first, "b": second}
    runs = [{"set": name, "model": "m", "loglik": loglik, "k": 1, "n": 2} for name, loglik in logliks.items()]
    runs[0]["n"] = 4
    sets = [{"name": name, "role": "pooled" if name == "all" else "segment"} for name in logliks]
    return Filling("segments").table("run", runs).table("set", sets).set(set_fingerprint=list(fingerprints)).calc()


def test_segments_that_overlap_are_stopped_though_their_n_add_up():
    pooled, first = "n=4 sum=10.75 sumsq=33.3125", "N = 2; sum = 3,5; sumsq = 6,25"
    disjoint = halves(-2.2, -3.3, [pooled, first, "n=2 sum=7.25 sumsq=27.0625"])
    assert disjoint.passes
    assert "could overlap" not in disjoint.text("Checks")
    halves(-2.2, -3.3, [pooled, first, "n=2 sum=5 sumsq=13"]).assert_stopped("do not add", "split_")
    halves(-2.2, -2.2).assert_stopped("same n and loglik", "split_")
    assert "The segments could overlap" in halves(-2.2, -3.3).text("Checks")


def test_sets_alone_need_no_roles():
    book = Filling("segments").set(set_role=[]).calc()
    assert book.flags == {"ALL CHECKS PASS"}
    assert "nothing to show here" in book.text("Pooled or split")
    assert book.check("--strict") == 0

import math
import random

import pytest

from tests.templates.workbooks import Filling, akaike, shipped
from xlaic.templates.build import samples

RUNS = samples.stored("segments")
SETS = ("All regions", *samples.REGIONS)


def aic(run):
    return 2 * run["k"] - 2 * run["loglik"]


def leader(runs, name):
    return min((run for run in runs if run["set"] == name and "use" not in run), key=aic)


def test_sample_ranks_each_set_and_adds_aic_but_not_bic():
    book = shipped("segments")
    for number, name in enumerate(SETS, 1):
        shown = dict(zip(book[f"top_{number}_model"], book[f"top_{number}_weight"], strict=True))
        assert shown == pytest.approx(akaike({run["model"]: aic(run) for run in RUNS if run["set"] == name}))
    parts = [leader(RUNS, name) for name in samples.REGIONS]
    place = book["split_order_model"].index("Split")
    assert book["split_order_score"][place] == pytest.approx(sum(map(aic, parts)))
    assert book["split_order_bic"][place] == pytest.approx(
        sum(p["k"] * math.log(6000) - 2 * p["loglik"] for p in parts)
    )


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
    book = Filling("segments", 130).table("run", runs).table("set", sets).set(set_run={0: "a*2"}).calc()
    assert book.passes, book["first_failure"]
    weights = {n: akaike({r["model"]: aic(r) for r in runs if r["set"] == n and "use" not in r}) for n in sizes}
    assert [w for w in book["run_weight"] if w != ""] == pytest.approx(
        [weights[r["set"]][r["model"]] for r in runs if "use" not in r]
    )
    named = next(run for run in runs if (run["set"], run["model"]) == (2023, "a*2"))
    scores = {"Pooled": aic(leader(runs, "both*")), "Split": aic(named) + aic(leader(runs, 2024))}
    assert book.weights("split_") == pytest.approx(akaike(scores))
    assert "22 more on Log" in book.text("Rankings")
    assert book["exclusions"].count("no convergence") == 5
    assert "And 2 more" in book["exclusions"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"run_n": {7: 1900}}, "1,900"),
        ({"run_unit": {7: "thousands of claims"}}, "thousands of claims"),
        ({"run_model": {7: "intercept only"}}, "duplicate"),
        ({"run_loglik": {7: None}}, '"age"'),
    ],
)
def test_fault_stops_its_own_set_and_the_split(fault, reason):
    book = Filling("segments").set(**fault).calc()
    book.assert_stopped(reason, "Pooled or split", "split_")
    assert reason in book.text("Rankings")
    assert book["top_2_weight"] == []
    assert book["top_3_weight"] == shipped("segments")["top_3_weight"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"run_n": dict.fromkeys(range(6, 12), 1900)}, "but the pooled n is 6000"),
        ({"run_response": dict.fromkeys(range(6, 12), "large claims")}, "differs from the pooled set in: response"),
        ({"run_method": dict.fromkeys(range(6), "REML")}, "differs from the pooled set in: method"),
        ({"run_method": ["restricted ML"] * 24}, "reml-fixed-effects-differ"),
        ({"set_fingerprint": {1: "n=1984 sum=480 sumsq=620"}}, "fingerprints on Sets do not add up"),
        ({"set_role": {3: "other"}}, "n add up to"),
        ({"set_role": {0: None}}, "mark one set as pooled"),
        ({"set_run": {1: "no such run"}}, "no run in use called"),
        ({"run_set": {7: "Nroth"}}, "Row 13 of Log"),
        ({"run_model": {24: "late"}}, "--rows"),
        ({"set_name": {12: "late"}}, "--models"),
    ],
)
def test_fault_stops_the_split(fault, reason):
    Filling("segments").set(**fault).calc().assert_stopped(reason, "Pooled or split", "split_")


def test_every_column_that_the_sets_must_share_is_compared():
    columns = "response observation unit likelihood transform truncation censoring case_weights measure method".split()  # noqa: SIM905
    usual = {"likelihood": "kernel", "measure": "mass", "method": "MLE"}
    south = {f"run_{column}": dict.fromkeys(range(12, 18), usual.get(column, "other")) for column in columns}
    reason = f'"South" differs from the pooled set in: {" ".join(columns)}'
    Filling("segments").set(**south).calc().assert_stopped(reason, "Pooled or split", "split_")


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
    assert disjoint["split_ranked"] == 1
    assert "could overlap" not in disjoint.text("Checks")
    halves(-2.2, -3.3, [pooled, first, "n=2 sum=5 sumsq=13"]).assert_stopped("do not add", "Pooled or split", "split_")
    halves(-2.2, -2.2).assert_stopped("same n and loglik as another segment", "Pooled or split", "split_")
    assert "The segments could overlap. Row 6 of Sets" in halves(-2.2, -3.3).text("Checks")


def test_sets_alone_need_no_roles():
    book = Filling("segments").set(set_role=[]).calc()
    assert book.flags == {"ALL CHECKS PASS"}
    assert book["split_headline"] == "Not in use."
    assert book.check("--strict") == 0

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


def test_sets_alone_need_no_roles():
    book = Filling("segments").set(set_role=[]).calc()
    assert book.flags == {"ALL CHECKS PASS"}
    assert book["split_headline"] == "Not in use."
    assert book.check("--strict") == 0

import math
import random

import numpy as np
import pandas
import pytest
from scipy import optimize, stats

from tests.templates.compare_cases import COMMON, LIST_A, rescaled_with_records
from tests.templates.workbooks import Filling, akaike, shipped
from xlaic.templates.build import samples


@pytest.fixture(scope="module")
def clean():
    return rescaled_with_records().calc()


def test_the_sample_and_its_rescaled_twin_equal_fits_made_in_dollars(clean):
    claims, book = pandas.DataFrame(samples.motor_claims()), clean
    size, factors = claims["size"].to_numpy(), np.column_stack([np.ones(150), claims["power"], claims["age"]])
    laws = {
        "Gamma": lambda level, shape: stats.gamma.logpdf(size, shape, scale=np.exp(level) / shape),
        "Lognormal": lambda level, sdlog: stats.lognorm.logpdf(size, sdlog, scale=np.exp(level)),
    }
    aic, bic = {}, {}
    for label, k in zip(book["fit_model"], map(int, book["fit_k"]), strict=True):
        law = laws[label.split(",")[0]]

        def loss(p, law=law, k=k):
            return -law(factors[:, : k - 1] @ p[1:], np.exp(p[0])).sum()

        least = optimize.minimize(loss, [0, 7.6, 0, 0][:k]).fun
        aic[label], bic[label] = 2 * least + 2 * k, 2 * least + k * math.log(150)
    assert book["rescale_after"] == pytest.approx(list(aic.values())[2:], abs=1e-3)
    assert shipped("compare")["order_score"] == pytest.approx(sorted(aic.values()), abs=1e-3)
    assert book["rescale_gain"][0] == pytest.approx(-150 * math.log(1000))
    assert book.weights() == pytest.approx(akaike(aic), abs=1e-4)
    assert book["order_bic_weight"] == pytest.approx([akaike(bic)[label] for label in book["order_model"]], abs=1e-4)


def test_a_reversal_is_shown_as_provisional(clean):
    book = clean
    assert book["seeming_score"] == pytest.approx([364, 280])
    assert book["common_order_model"] == ["A", "B"]
    assert book["common_order_score"] == pytest.approx([264, 280])
    assert '"B" seems 84.0 better' in book.text("Common records")
    assert '"A" is 16.0 better' in book.text("Common records")
    assert ", ".join(f"M{number:03}" for number in range(3, 61, 5)) in book.text("Common records")
    assert "PROVISIONAL" in book.text("Common records")
    assert "PROVISIONAL" in book.text("Sign-off")


def test_common_records_in_any_order_and_a_picked_pair():
    dice = random.Random(3)
    everyone = ["a*", "a?", "~a", "ab", *range(100, 300)]
    lists = {n: {record: -dice.uniform(1, 3) for record in dice.sample(everyone, 190)} for n in (2, 3, 4)}
    filling = rescaled_with_records(200).clear("record_inputs").set(record_label_1=None)
    for n, logliks in lists.items():
        ids = [f" {record} ".upper() if n == 3 else record for record in logliks]
        facts = {"label": f"M{n}", "k": n, "unit": "USD", "refitted": "no", "id": ids, "loglik": [*logliks.values()]}
        filling.set(**{f"record_{key}_{n}": value for key, value in facts.items()})
    book = filling.set(pick_first="Gamma, power", pick_second="Gamma, power + age").calc()
    common = set.intersection(*map(set, lists.values()))
    assert book.passes
    assert book.weights("common_") == pytest.approx(
        akaike({f"M{n}": 2 * n - 2 * sum(map(lists[n].get, common)) for n in lists})
    )
    assert ", ".join(str(record) for record in lists[4] if record not in common) in book.text("Common records")
    gain = book["rescale_after"][0] - (2 * 3 + 2 * 1266.7791)
    assert f'"Gamma, power" to "Gamma, power + age" is {math.exp(gain / 2):.4g}' in book.text("Ranking")


def test_refitted_lists_are_not_provisional():
    filling = rescaled_with_records().set(record_id_1=COMMON, record_loglik_1=[LIST_A[claim] for claim in COMMON])
    book = filling.set(record_refitted_1="yes").calc()
    assert book.flags == {"ALL CHECKS PASS"}
    assert book["common_order_score"] == pytest.approx([264, 280])
    assert "PROVISIONAL" not in book.text("Common records")


def test_near_misses_on_fits_raise_no_alarm():
    failed = {"fit_model": "Burr", "fit_loglik": "#N/A", "fit_k": "none", "fit_use": "no", "fit_reason": "no maximum"}
    filling = rescaled_with_records().set(**{name: {5: value} for name, value in failed.items()})
    filling.set(fit_censoring=["at 9,000"] * 5, fit_n_exact=dict.fromkeys((2, 3, 4), 149))
    book = filling.set(fit_sum_of_logs={4: 1141.59}, fit_transform={2: "identity", 3: "log"}).calc()
    assert book.passes, book["first_failure"]
    assert book["rescale_gain"] == pytest.approx([-149 * math.log(1000), -1141.588, -1141.59])


def test_a_rescaled_qaic_moves_by_its_own_chat():
    fits = [
        {"model": "A", "stated_qaic": 400, "chat": 0.5, "unit": "USD"},
        {"model": "B", "stated_qaic": 120, "chat": 0.5, "unit": "USD thousands", "rescale": "yes", "n_exact": 10},
    ]
    book = rescaled_with_records().table("fit", fits).set(criterion="QAIC").calc()
    assert book.weights() == pytest.approx(akaike({"A": 400, "B": 120 + 2 * 10 * math.log(1000) / 0.5}))


def test_either_half_can_be_left_empty():
    records_only = rescaled_with_records().clear("fit_inputs").set(selected_model="A").calc()
    assert records_only.passes
    assert "It ranks 1 of 2" in records_only.text("Sign-off")
    fits_only = rescaled_with_records().clear("record_inputs").set(record_label_1=None, record_label_2=None).calc()
    assert fits_only.flags == {"ALL CHECKS PASS"}
    assert (records_only.check("--strict"), fits_only.check("--strict")) == (0, 0)


def test_rounded_stated_scores_survive_rescaling(clean):
    book = clean
    stated = [round(2 * k - 2 * loglik, 1) for k, loglik in zip(book["fit_k"], book["fit_loglik"], strict=True)]
    both = rescaled_with_records().set(fit_stated_aic=stated).calc()
    alone = rescaled_with_records().set(fit_stated_aic=stated, fit_loglik=[], fit_k=[]).calc()
    assert both.weights() == pytest.approx(book.weights(), abs=0.02)
    assert alone.weights() == pytest.approx(book.weights(), abs=0.02)
    assert alone.passes
    assert alone["order_bic"] == []


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"fit_n": {1: 140}}, "140"),
        ({"fit_rescale": {2: None}}, "USD thousands"),
        ({"fit_model": {1: "gamma, no factors"}}, "gamma, no factors"),
        ({"fit_loglik": {1: None}}, "Gamma, power"),
        ({"fit_n_exact": {2: None}, "fit_censoring": ["at 9,000"] * 5}, "cannot be rescaled"),
        ({"fit_transform": {4: None}}, "its transform is not ln"),
        ({"fit_unit": {2: "EUR thousands"}}, "cannot be rescaled"),
        ({"fit_sum_of_logs": {3: None}}, 'Fits!P11: "for logs: sum of ln y" has a blank'),
        ({"fit_loglik": {2: "pending"}}, "Fits!C10"),
        ({"fit_n_exact": {2: 151}}, "151"),
        ({"fit_n_exact": dict.fromkeys((2, 3, 4), 15)}, "has n_exact = 15. It must equal n"),
        ({"fit_n_exact": {3: 140}, "fit_censoring": ["at 9,000"] * 5}, "has n_exact of 140"),
        ({"fit_sum_of_logs": {4: 1114.588}}, "has a sum of ln y of 1,114.588"),
        ({"fit_sum_ln": {0: 1114.588}}, "has 1,114.588"),
        ({"fit_measure": ["mass"] * 5}, "cannot be rescaled"),
        ({"fit_stated_aic": [2567.9, 2593.6, 467.7, 251.7, 252.2]}, "2,593.6"),
        ({"fit_stated_bic": [2573.9, 2548.6, 467.7, 260.7, 264.3]}, "Fits!G10"),
        ({"fit_loglik": [], "fit_stated_qaic": [30, 31, 32, 33, 34], "criterion": "QAIC"}, "chat"),
        ({"fit_model": {20: "One more"}}, "--models"),
        ({"record_id_1": {60: "M999"}}, "--rows"),
    ],
)
def test_fault_on_fits_stops_the_ranking(fault, reason):
    rescaled_with_records().set(**fault).calc().assert_stopped(reason)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"record_id_2": {5: "M001"}}, "once in each list"),
        ({"record_loglik_2": {5: None}}, "the record's log-likelihood"),
        ({"record_loglik_1": {2: "#N/A"}}, "Records!D17"),
        ({"record_refitted_1": "yes"}, '"A" is said to be fitted on just the common records'),
        ({"record_unit_2": "USD"}, "USD thousands"),
    ],
)
def test_fault_on_records_stops_only_that_ranking(fault, reason, clean):
    book = rescaled_with_records().set(**fault).calc()
    book.assert_stopped(reason, "common_")
    assert book.weights() == clean.weights()


def pasted_example(name):
    filling = Filling("compare").clear("fit_inputs")
    source, left, top, right, bottom = filling.cells(name)
    target, first, start, _, _ = filling.cells("record_inputs" if name == "example_lists" else "fit_inputs")
    for line, row in enumerate(source.iter_rows(top, bottom, left, right, values_only=True), start):
        for column, value in enumerate(row, first):
            target.cell(line, column).value = value
    return filling


def test_the_example_in_thousands_is_refused_and_then_mended_as_the_flag_says():
    filling = pasted_example("example_units")
    filling.calc().assert_stopped("rescale")
    book = filling.set(fit_rescale={1: "yes"}, unit_wanted="USD").calc()
    assert book.flags == {"ALL CHECKS PASS"}
    assert book["order_score"] == pytest.approx([2539.56, 473.67 + 300 * math.log(1000)], abs=0.01)


def test_the_example_of_60_against_48_is_refused_and_then_ranked_on_records():
    pasted_example("example_samples").calc().assert_stopped("Records")
    book = (
        pasted_example("example_lists").set(record_label_1="A", record_k_1=2, record_label_2="B", record_k_2=3).calc()
    )
    assert book["seeming_score"] == pytest.approx([364, 280])
    assert book["common_order_score"] == pytest.approx([264, 280])

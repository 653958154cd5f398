"""Records as people keep them, and the Python calls."""

import math

import numpy as np
import pandas as pd
import pytest

import xlaic
from tests.support.tables import grid, loud
from xlaic.engine.rules import load_rules
from xlaic.losses.requests.answers import Answers
from xlaic.losses.requests.layers import read_layer
from xlaic.losses.requests.sample import read_sample
from xlaic.reading.origin import Origin

AMOUNTS = [1200.5, 340.0, 95.0, 6100.0]


def read(text, kind="severity", threshold=0.0, origin=None, **answers):
    return read_sample(grid(text), kind, load_rules(), Answers(**answers), threshold, origin or Origin())


@pytest.mark.parametrize(
    "text",
    [
        "1200.5 / 340 / 95 / 6100",
        "Fire claims / 1200.5 / 340 /  / 95 / 6100",
        "Losses / id,Claim Amount (USD) / a,1200.5 / b,340 / , / c,95 / d,6100 / Source: the claims system",
        'amount,limit / "$1,200.50",unlimited / 340, / 95,none / "6,100",',
        'amount / "1.200,5" / 340 / 95 / 6.100',
        'amount / "1200,5" / 340 / 95 / 6100',
        "amount,count,deductible / 1200.5,1,0 / 340,,0 / 95,1,0 / 6100,1,none / 77,0,0",
    ],
)
def test_spellings_and_layouts_give_the_same_claims(text):
    assert read(text).records.amount.tolist() == AMOUNTS


@pytest.mark.parametrize(
    "claims",
    [AMOUNTS, np.array(AMOUNTS), pd.Series(AMOUNTS), pd.DataFrame(AMOUNTS), pd.DataFrame({"loss": AMOUNTS})],
)
def test_python_takes_amounts_in_any_container(claims):
    fits = xlaic.fit_severity(claims, "Exponential")
    assert fits.mean() == pytest.approx(np.mean(AMOUNTS))
    assert fits.weights["exponential"] == 1
    assert repr(fits).startswith("CONSISTENT: 1 model by AIC")


def test_a_missing_value_in_a_list_is_refused():
    with pytest.raises(xlaic.Refused, match="Row 2"):
        xlaic.fit_severity([1, math.nan, 3])


def test_every_fault_is_named_by_its_first_cell_on_the_sheet():
    text = "id,amount,deductible,limit / a,open,0, / b,#N/A,0, / c,-5,0, / d,0,0, / e,40,50, / f,70,50,50 / g,,0,"
    text += " / h,9,x,"
    with pytest.raises(xlaic.Refused) as refusal:
        read(text, origin=Origin(top=10, left=1, sheet="Claims"))
    assert loud(refusal.value.findings) == [
        ("record-not-a-number", "C12"),
        ("record-faults-more", "C13"),
        ("record-not-a-number", "D19"),
        ("record-blank", "C18"),
        ("record-negative", "C14"),
        ("limit-not-above-deductible", "E17"),
        ("amount-below-deductible", "C16"),
    ]
    assert refusal.value.findings[0].place == "Claims!C12"


@pytest.mark.parametrize(
    ("text", "kind", "rule"),
    [
        ("12x / 340 / 95", "severity", "record-not-a-number"),
        ('amount / "1,200" / 340 / 95', "severity", "record-mark-unclear"),
        ("from,to,count / 0,100,3 / 50,200,4", "severity", "bands-do-not-meet"),
        ("from,to,count", "severity", "records-missing"),
        ("claims / 1 / 2.5", "frequency", "record-out-of-range"),
        ("claims,exposure / 1,1 / 2,", "frequency", "record-blank"),
        ("claims,policies / 7,90 / 1,10", "frequency", "record-column-ambiguous"),
    ],
)
def test_doubtful_records_are_refused(text, kind, rule):
    with pytest.raises(xlaic.Refused, match=rule):
        read(text, kind)


def test_a_column_can_be_named_by_header_or_letter():
    assert read("claims,policies / 0,90 / 1,10", "frequency", columns=(("count", "Policies"),)).records.n == 100
    assert read("paid,incurred / 1,2 / 3,4", columns=(("amount", "B"),)).records.amount.tolist() == [2, 4]


def test_net_amounts_a_threshold_and_an_amount_above_its_limit():
    sample = read("amount,deductible,limit / 20,100,900 / 150,100,900 / 950,100,900 / 50,300,", net=True, threshold=200)
    assert sample.records.amount.tolist() == [250, 1000, 350]
    assert sample.records.deductible.tolist() == [200, 200, 300]
    assert sample.records.censored.tolist() == [False, True, False]
    assert [note.rule for note in sample.notes] == ["amounts-above-limit", "claims-below-threshold"]


def test_a_count_stands_for_repeated_rows():
    counted = xlaic.fit_severity({"amount": AMOUNTS, "count": [3, 1, 2, 1]}, "Gamma").table[0]
    assert counted == pytest.approx(xlaic.fit_severity(np.repeat(AMOUNTS, [3, 1, 2, 1]), "Gamma").table[0], rel=1e-6)


def test_the_price_of_a_layer():
    fits = xlaic.fit_severity(AMOUNTS, "Exponential", "1k xs 1k", price_above=300, claims_per_year="4 above 300")
    mean = np.mean(AMOUNTS)
    cost = mean * (math.exp(-700 / mean) - math.exp(-1700 / mean))
    price = fits.prices["1k xs 1k"]
    assert (price.cost, price.annual_cost, price.rate_on_line) == pytest.approx((cost, 4 * cost, 4 * cost / 1000))
    assert (price.experience, price.claims_reaching) == pytest.approx(((200.5 + 1000) / 3, 2))


def test_there_is_no_experience_for_a_layer_past_the_limits():
    fits = xlaic.fit_severity({"amount": AMOUNTS, "limit": [2000] * 4}, "Exponential", ["1k xs 1k", "2k xs 1k"])
    assert [price.experience for price in fits.prices.values()] == [pytest.approx(1200.5 / 4), None]


@pytest.mark.parametrize(
    ("text", "limit", "attachment"),
    [
        ("5000000 xs 5000000", 5e6, 5e6),
        ("2.5M XS 250k", 2.5e6, 25e4),
        ("$750,000 xs $250,000", 75e4, 25e4),
        ("5mxs1m", 5e6, 1e6),
        ("Unlimited xs 1 000 000", math.inf, 1e6),
        ("1e6 excess of 0", 1e6, 0),
    ],
)
def test_layers_as_typed(text, limit, attachment):
    assert read_layer(text, load_rules()) == (text, limit, attachment)


@pytest.mark.parametrize(
    "text", ["5m", "0 xs 5", "5 xs -1", "5q xs 1", "250.000 xs 1", "5 xs unlimited", "1 xs 2 xs 3"]
)
def test_what_is_not_a_layer(text):
    with pytest.raises(xlaic.Refused, match="layer-unreadable"):
        read_layer(text, load_rules())

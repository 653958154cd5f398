"""Every row and column of a listing is used, is left out for a stated reason, or is asked about."""

import csv
import json
import math
import os
import pickle
import shlex

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import xlaic
from tests.cli import test_fit_files
from tests.support.tables import ROOT, command, grid
from xlaic.functions import evaluate

FOLDER = ROOT / "tests" / "data" / "listings"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))
FAMILY = {"severity": "Exponential", "frequency": "Poisson"}
AMOUNTS = [1200.5, 340.0, 95.0, 6100.0]


fit = test_fit_files.fit  # the fixture


def pasted(refused, capsys):
    """The report of the command that a refusal ends with."""
    words = shlex.split(refused.err.splitlines()[-1], posix=os.name != "nt")
    assert words[:2] == ["xlaic", "fit"]
    ran = command(capsys, *(word.strip('"') for word in words[1:]))
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def mean_of(report):
    return next(iter(report["models"][0]["parameters"].values()))


def name(case):
    return " ".join([case["file"], *case.get("args", ())])


@pytest.mark.parametrize("case", CASES, ids=name)
def test_a_listing_is_fitted_rightly_or_asked_about(case, fit, capsys):
    ran = fit(FOLDER / case["file"], *case.get("args", ()), kind=case["kind"])
    if ran.status:
        assert any(word.lower() in ran.err.replace(case["file"], "").lower() for word in case["refusal"])
        if "loglik" not in case or ", run:" not in ran.err:
            return
    report = pasted(ran, capsys) if ran.status else json.loads(ran.out)
    assert (report["n"], report["models"][0]["loglik"]) == (case["n"], pytest.approx(case["loglik"], abs=0.01))
    listed, *parts = report["reconciliation"]
    assert listed["rows"] == sum(line["rows"] for line in parts)
    assert listed["total"] == pytest.approx(sum(line["total"] for line in parts))
    assert all(column["role"] or column["reason"] for column in report["columns"])


def rows_of(path):
    if path.suffix == ".xlsx":
        return list(openpyxl.load_workbook(path, data_only=True).active.values)
    return list(csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t" if path.suffix == ".txt" else ","))


# A cell has the value of a formula only once something has computed it.
SEEN_IN_CELLS = [case for case in CASES if "args" not in case and not case["file"].endswith(("sum.xlsx", "las.xlsx"))]


@pytest.mark.parametrize("case", SEEN_IN_CELLS, ids=name)
def test_python_and_a_cell_give_the_commands_answer_in_their_own_words(case):
    rows, family = rows_of(FOLDER / case["file"]), FAMILY[case["kind"]]
    width = max(map(len, rows))
    cells = [[float(c) if isinstance(c, int) else c for c in row] + [None] * (width - len(row)) for row in rows]
    function = "AICFIT" if case["kind"] == "severity" else "AICFITCOUNTS"
    calls = [
        lambda: getattr(xlaic, f"fit_{case['kind']}")(cells, family).table[0],
        lambda: dict(zip(*evaluate(function, [tuple(map(tuple, cells)), family]), strict=True)),
    ]
    for call in calls:
        try:
            row = call()
        except xlaic.Refused as refusal:
            assert "refusal" in case or case["file"] == "merged_terms.xlsx"  # whose merges only the file shows
            assert "--" not in str(refusal)
        else:
            assert (row["n"], row["loglik"]) == (case["n"], pytest.approx(case["loglik"], abs=0.01))


MANY_FAULTS = (
    "ref,Paid,Gross incurred,own share / c1,10,2120,2000 / c2,20,,2000 / c3,0,3400,2000 / c4,-5,-40,2500"
    " / c5,30,2950,2500 / c6,40,6100,2500 / c7,0,,2500"
)


def test_one_refusal_asks_everything_and_its_command_works(fit, capsys):
    refused = fit(MANY_FAULTS, "--layer", "1k xs 3k", "--unit", "it's $USD; x")
    for rule in ("record-column-ambiguous", "record-column-unread", "record-blank", "record-negative"):
        assert refused.err.count(rule) == 1
    report = pasted(refused, capsys)
    assert mean_of(report) == pytest.approx((120 + 1400 + 450 + 3600) / 4)
    assert report["unit"] == "it's $USD; x"
    assert "Left out: 2 incomplete records and 1 negative claim." in report["headline"]


def test_python_and_a_cell_take_the_answers_that_they_ask_for():
    with pytest.raises(xlaic.Refused) as refusal:
        xlaic.fit_severity(grid(MANY_FAULTS))
    keywords = "columns={'amount': 'Gross incurred', 'deductible': 'own share'}, leave_out=['blank', 'negative']"
    assert str(pickle.loads(pickle.dumps(refusal.value))).endswith(f"call again with {keywords}.")
    columns = {"amount": "Gross incurred", "deductible": "own share"}
    fits = xlaic.fit_severity(grid(MANY_FAULTS), "Exponential", columns=columns, leave_out=["blank", "negative"])
    assert fits.best.parameters == pytest.approx((1392.5,))
    assert 'give columns "amount=Gross incurred"' in evaluate("AICFITCHECK", [grid(MANY_FAULTS)])
    answers = ["blank, negative", "amount=Gross incurred; deductible=own share"]
    table = evaluate("AICFIT", [grid(MANY_FAULTS), "Exponential", *[None] * 5, *answers])
    assert dict(zip(*table, strict=True))["p1"] == pytest.approx(1392.5)


def test_a_limit_of_0_is_not_blamed_on_net_amounts(fit, capsys):
    refused = fit("amount,deductible,limit / 120,50,0 / 340,50,340 / 95,50,0 / 610,50,1000")
    assert "--net" not in refused.err
    assert mean_of(pasted(refused, capsys)) == pytest.approx((70 + 290 + 45 + 560) / 3)


@pytest.mark.parametrize(
    "text",
    [
        "amount,currency / 120,EUR / 34000,JPY / 95,EUR",
        "amount,status / 120,0 / 340,1 / 95,0 / 610,0",
        "Severity,Claim count / 250,21 / 274,40 / 244,23",
        "a,b / 120,7.5 / 9340,1.5 / 95,88 / 61,2.25",
    ],
)
def test_no_command_is_offered_on_a_mere_guess(text, fit):
    refused = fit(text)
    assert refused.status != 0
    assert ", run:" not in refused.err


@pytest.mark.parametrize(
    ("header", "references", "is_asked"),
    [
        ("ClaimID", ["C-1", "C-1", "C-2", "C-3"], True),
        ("Claim number", [20451, 20452, 20451, 20460], True),
        ("Policy no", ["P-1", "P-1", "P-2", "P-3"], False),
        ("Claim no", [1, 2, 1, 3], False),
        ("Claim ref", ["pending", "pending", "C-1", "C-2"], False),
        ("Claim class", ["A1", "A1", "B2", "B2"], False),
    ],
)
def test_a_claim_in_several_rows_is_asked_about(header, references, is_asked, fit):
    text = " / ".join([f"{header},amount", *(f"{a},{b}" for a, b in zip(references, AMOUNTS, strict=True))])
    assert ("A1 record-claims-repeated" in fit(text).err) == is_asked
    assert mean_of(json.loads(fit(text, "--column", "other=A").out)) == pytest.approx(np.mean(AMOUNTS))


def test_a_placeholder_under_the_header_of_a_reference_is_no_repeated_claim():
    claims = {"ClaimNum": [20081656] * 199 + [20081657], "amount": np.geomspace(100, 9000, 200)}
    assert xlaic.fit_severity(claims, "Exponential", threshold=0).table[0]["n"] == 200


def test_a_ledgers_recoveries_are_what_is_left_out(fit):
    report = json.loads(fit("amount / -120 / -340 / 50 / -95", "--leave-out", "negative").out)
    assert mean_of(report) == pytest.approx(185)


def test_a_limit_that_is_written_once_for_several_claims_is_asked_about(fit):
    assert "B3 record-blank" in fit("amount,limit / 120,500 / 500, / 95, / 340,").err
    assert fit("amount,limit / 120,500 / 500, / 950, / 340,").status == 0


def test_a_file_that_ends_in_mid_row_is_refused_though_a_limit_may_be_blank(fit, tmp_path):
    (tmp_path / "cut.csv").write_text("amount,limit\n120,500\n500,500\n340,500\n9")
    assert "A5 record-cut-off" in fit(tmp_path / "cut.csv").err


@pytest.mark.parametrize("spelling", ["3+", "3 or more", ">=3", "≥ 3", ">2", "more than 2"])
def test_an_open_class(spelling):
    def minus_loglik(rate):
        return -(stats.poisson.logpmf([0, 1, 2], rate) @ [60, 25, 10] + 5 * stats.poisson.logsf(2, rate))

    best = optimize.minimize_scalar(minus_loglik, bounds=(0.1, 2), method="bounded")
    fits = xlaic.fit_frequency({"claims": [0, 1, 2, spelling], "policies": [60, 25, 10, 5]}, "Poisson")
    assert fits.best.fit.loglik == pytest.approx(-best.fun)


@pytest.mark.parametrize(("text", "n"), [("1,000", 2), ("1k", 2), ("300", 3), ("1.000", None)])
def test_a_threshold_as_text_is_read_in_one_way(text, n, fit):
    listing = " / ".join(map(str, ["amount", *AMOUNTS]))
    ran = fit(listing, "--threshold", text)
    if n is None:
        assert "reads one way" in ran.err
        assert "reads one way" in evaluate("AICFITCHECK", [grid(listing), None, None, text])
        return
    in_cell = dict(zip(*evaluate("AICFIT", [grid(listing), "Exponential", None, text]), strict=True))
    in_python = xlaic.fit_severity(AMOUNTS, "Exponential", threshold=text).table[0]
    assert json.loads(ran.out)["n"] == in_cell["n"] == in_python["n"] == n


@pytest.mark.parametrize(
    ("title", "is_scaled"),
    [
        ("Claims in EUR thousands", True),
        ("Claims (£000)", True),
        ("Amounts x 1000", True),
        ("USD m", True),
        ("The 100 largest claims", False),
        ("Claims above 1 million", False),
        ("Losses over $250,000 in 2000", False),
    ],
)
def test_a_unit_in_a_title(title, is_scaled, fit):
    ran = fit(f'"{title}" /  / amount / 1.5 / 3.25 / 12', "--layer", "10k xs 10k")
    assert ("with no k or m" in ran.err) == is_scaled


def test_series_are_paired_by_their_index():
    frame = pd.DataFrame({"amount": AMOUNTS, "deductible": [1000, 100, 0, 5000]})
    columns = {"amount": frame.amount.sort_values(), "deductible": frame.deductible}
    assert xlaic.fit_severity(columns, "Exponential").best.parameters == pytest.approx((1635.5 / 4,))
    with pytest.raises(xlaic.Refused, match="indexes differ"):
        xlaic.fit_severity({"amount": frame.amount[1:], "deductible": frame.deductible[:3]})


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ({"amount": AMOUNTS, "limit": [5000]}, "columns of 4 and 1 entries"),
        (pd.DataFrame({"amount": [*AMOUNTS, math.nan]}), "record-blank: Row 6"),
        ({"amount": [*AMOUNTS, None]}, "record-blank: Row 6"),
    ],
)
def test_python_loses_no_record(records, cause):
    with pytest.raises(xlaic.Refused, match=cause):
        xlaic.fit_severity(records)


@pytest.mark.parametrize("label", [None, "claims", "y"])
def test_value_counts_are_a_tally(label):
    counts = pd.Series([0] * 30 + [1] * 8 + [2] * 2, name=label)
    for records in (counts.value_counts(), counts.value_counts().to_dict(), counts, counts.rename("count")):
        assert xlaic.fit_frequency(records, "Poisson").best.mean == pytest.approx(0.3)


FIRM = """
format = 1
[[rule]]
name = "claim-not-credible"
kind = "records"
require = ["amount <= 5000"]
leave_out = "incredible"
severity = "error"
message = "Row {row} has {value}, which must be {wanted}."
remedy = "Ask the claims department."
reason = "No policy pays more."
passing = "amount\\n120\\n340"
failing = "amount\\n120\\n6000"
[[rule]]
name = "few-claims"
kind = "records"
require = ["n >= 4"]
severity = "warning"
message = "There are only {value} claims."
remedy = "Pool more years."
reason = "Our standard."
"""


def test_a_firms_rules_on_records(fit, tmp_path, capsys):
    (tmp_path / "firm.toml").write_text(FIRM)
    assert command(capsys, "rules", "--rules", tmp_path / "firm.toml").status == 0
    refused = fit("amount / 120 / 340 / 95 / 6100", "--rules", tmp_path / "firm.toml")
    assert 'A5 claim-not-credible: Row 5 has "6100", which must be at most 5,000.' in refused.err
    headline = pasted(refused, capsys)["headline"]
    assert headline.endswith("Left out: 1 incredible record. WARNING: There are only 3 claims.")


@pytest.mark.parametrize(
    ("right", "wrong"), [("amount <=", "amuont <="), ("n >= 4", "n >= limit"), ("only {value}", "{row}")]
)
def test_a_slip_in_such_a_rule_is_named_by_its_line(right, wrong, fit, tmp_path):
    text = FIRM.replace(right, wrong)
    (tmp_path / "firm.toml").write_text(text)
    line = text[: text.rindex(wrong)].count("\n") + 1
    assert f"firm.toml, line {line}:" in fit("amount / 120 / 340", "--rules", tmp_path / "firm.toml").err


@settings(max_examples=60, deadline=None)
@given(
    st.integers(0, 2**32 - 1),
    st.lists(st.integers(3, 25), min_size=2, max_size=5),
    st.sampled_from(["", "{}", "{} Total", "Subtotal", None]),
    st.booleans(),
    st.sets(st.sampled_from(["Grand total", "Avg", "Max", "note", "nil", "ledger"])),
)
def test_dressing_a_listing_changes_no_claim(seed, sizes, label, is_above, extras):
    draw = np.random.default_rng(seed)
    groups = [draw.lognormal(8, 1.5, size).round(2).tolist() for size in sizes]
    claims = [amount for group in groups for amount in group]
    rows = []
    for year, group in enumerate(groups, 2020):
        members = [(f"C{year}-{place}", "fire", amount) for place, amount in enumerate(group)]
        members += [(f"C{year}-99", "theft", 0.0)] * ("nil" in extras)
        subtotal = [] if label is None else [(label.format(year), None, round(sum(group), 2))]
        rows += subtotal + members if is_above else members + subtotal
    figures = {"Grand total": sum(claims), "Avg": np.mean(claims), "Max": max(claims)}
    rows += [(text, None, round(figure, 2)) for text, figure in figures.items() if text in extras]
    rows = [(*row[:2], -row[2] if "ledger" in extras else row[2]) for row in rows]
    rows += [("Source: the claims system, 31 March 2026", None, None)] * ("note" in extras)
    fits = xlaic.fit_severity([("Ref", "Peril", "Incurred"), *rows], "Exponential")
    assert fits.reconciliation[0]["rows"] == len(rows)
    assert (fits.reconciliation[-1]["rows"], fits.mean()) == (len(claims), pytest.approx(np.mean(claims)))


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 2**32 - 1), st.sampled_from([8, 40, 400]), st.sampled_from([0, 2]), st.booleans())
def test_a_sound_listing_loses_no_claim_and_raises_no_question(seed, size, decimals, is_sorted):
    draw = np.random.default_rng(seed)
    amounts = (50 + draw.lognormal(8, 1.5, size)).round(decimals)
    claims = {
        "claim no": 100_000 + np.arange(size),
        "name": draw.choice(["Max", "Ann Sum", "Lee"], size),
        "cause": draw.choice(["Total loss", "Hail", "Theft, mean street"], size),
        "closed": np.where(draw.random(size) < 0.3, "", "2024-03-01"),
        "age": draw.integers(18, 80, size),
        "garage": draw.integers(0, 2, size),
        "amount": np.sort(amounts) if is_sorted else amounts,
    }
    assert xlaic.fit_severity(claims, "Exponential").mean() == pytest.approx(amounts.mean())


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("row,kicks,Freq / 1,0,109 / 2,1,65 / 3,2,22 / 4,3,3 / 5,4,1", 122 / 200),
        ("claims,service / 0,0 / 0,60 / 3,1100 / 40,19000 / 0,0 / 18,7000 / 0,250 / 29,17000 / 1,550", 91 / 44960),
        ("claims,exposure / 0,1 / 1,0 / 2,0.5 / 0,0 / 1,0.5", 3 / 2),
    ],
)
def test_the_command_for_counts_finds_the_tally_or_the_exposure(text, rate, fit, capsys):
    assert mean_of(pasted(fit(text, kind="frequency"), capsys)) == pytest.approx(rate)


LISTING = " / ".join(["Ref,Date,Amount", *(f"C-{n},2024-01-{n:02},{100 + 7 * n * n}.25" for n in range(1, 25))])


@pytest.mark.parametrize(
    ("rows", "rule"),
    [
        ("All claims,,99000", "record-is-total"),
        (" / Std dev,,1301 / 95th pct,,3700", "record-is-total"),
        ("C-25 2024-01-25 48", "record-unsplit"),
        (" / C-25 burst pipe in kitchen 4475.25", "record-unsplit"),
        ("C-25,4475.25,", "record-unsplit"),
    ],
)
def test_a_row_that_is_no_note_and_no_record_is_asked_about(rows, rule, fit):
    assert f" {rule}: " in fit(f"{LISTING} / {rows}").err
    assert "--leave-out blank" not in fit(f"{LISTING} / {rows}").err


def test_a_row_that_looks_like_a_total_can_be_kept_or_left_out(fit):
    text = "amount / 120 / 340 / 95 / 610 / 35 / 1200"
    assert "--keep 7" in fit(text).err
    assert mean_of(json.loads(fit(text, "--keep", "7").out)) == pytest.approx(400)
    assert mean_of(json.loads(fit(text, "--leave-out", "7").out)) == pytest.approx(240)


def test_a_row_of_units_counts(fit):
    assert fit("amount,limit / EUR,EUR / 120,500 / 340,500").status == 0
    assert "record-units-differ" in fit("amount,limit / EUR 000,EUR / 1.2,5000 / 3.4,5000").err


@pytest.mark.parametrize(("setting", "status"), [("kind,severity", "consistent"), ("blank deductible,ask", "refused")])
def test_a_workbook_that_says_a_blank_deductible_is_none_keeps_that_meaning(setting, status):
    records = grid("amount,deductible / 120,50 / 340, / 95,50")
    assert evaluate("AICFITREPORT", [records, grid("Exponential"), grid(setting), grid("status"), 1.0]) == ((status,),)

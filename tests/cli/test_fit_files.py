"""Claims files as people save them give the clean result, or a message that names the cause."""

import json

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import xlaic
from tests.engine.test_rule_examples import findings_of_call
from tests.support.tables import command, shipped_rules
from xlaic.cli import main

AMOUNTS = [1200.5, 340.0, 95.0, 6100.0]
MEAN = sum(AMOUNTS) / 4  # the exponential's estimate
SIX = "120.25 / 340 / 95.5 / 610.01 / 35 / 800.24"  # which add up to 2001
REFERENCED = "id,amount / c1,120 / c2,340 / c3,95 / c4,610 / c5,35 / c6,801"


@pytest.fixture
def fit(tmp_path, capsys):
    def run(content, *options, kind="severity"):
        path = content
        if isinstance(content, str):
            path = tmp_path / "my claims.csv"
            path.write_text(content.replace(" / ", "\n") + "\n", encoding="utf-8")
        family = "Exponential" if kind == "severity" else "Poisson"
        return command(capsys, "fit", kind, path, "--families", family, "--format", "json", *options)

    return run


def estimate(ran):
    assert ran.status == 0, ran.err
    plain = next(model for model in json.loads(ran.out)["models"] if model["model"] == model["family"])
    return next(iter(plain["parameters"].values()))


@pytest.mark.parametrize(
    "text",
    [
        "1200.5 / 340 / 95 / 6100",
        "amount / 1,200.50 / 340 / 95 / 6,100",
        "Claim amount / 1 200,5 / 340 / 95 / 6 100",
        "amount / $1,200.50 / $340.00 / $95.00 / $6,100.00",
        "amount / 1200,5 / 340 / 95 / 6100",
        "Fire claims, 2020 to 2024 /  / amount / 1,200.50 / 340 /  / 95 / 6,100 / Source: the claims system",
        "Fire claims of the north /  / xyz / 1200.5 / 340 / 95 / 6100 /  / 4 rows selected",
        "Losses / All amounts are gross / id,loss / a,1200.5 / b,340 / c,95 / d,6100 / Note: in USD, net of VAT",
        "id;Betrag;limit / a;1.200,50 €; / b;340,00 €; / c;95,00 €; / d;6.100,00 €;",
        "amount;limit / 1200,5;9000 / 340;9000 / 95 / 6100",
        "amount\tnote / 1,200.5\tfire, then flood / 340 / 95\t / 6,100\tx",
        "amount,limit / 1200.5,9000, / 340,900, / 95,900, / 6100,9000,",
        "amount,limit / 1200.5 / 340,9000,reopened / 95 / 6100",
        '"","amount","limit" / "1",1200.5,NA / "2",340,9000 / "3",95,Inf / "4",6100,NA',
        '"amount" "limit" / "1" 1200.5 NA / "2" 340 9000 / "3" 95 NA / "4" 6100 NA',
        '"amount" / "1" 1200.5 / "2" 340 / "3" 95 / "4" 6100',
        "amount / 1,1200.5 / 2,340 / 3,95 / 4,6100",
        '"","x" / "1",1200.5 / "2",340 / "3",95 / "4",6100',
        "amount,,year,rate / 1200.5,,2020,0.1 / 340,,2021,0.2 / 95,,2022,0.3 / 6100,,2023,0.1 / ,,2024,0.2",
        "amount,,limit / 1200.5,,9000 / 340,,9000 / 95,,9000 / 6100,,9000",
        "type,amount / Total loss,1200.5 / Partial,340 / Total loss,95 / Partial,6100",
        "amount;deductible / $ 1,200.50;$ - / $ 340.00;$ - / $ 95.00;$ - / $ 6,100.00;$ -",
        "amount / $1,200.50 / $340 / $95 / $6,100 / Note: amounts in € were converted at 108%",
        'id,amount / a,"USD 1,200.50" / b,USD 340 / c,USD 95 / d,"USD 6,100"',
        "amount;deductible / 1.200,50 EUR;0 EUR / 340,00 EUR;0 / 95,00 EUR;- / 6.100,00 EUR;0 EUR",
        "CHF 1'200.50 / CHF 340.00 / CHF 95.00 / CHF 6'100.00",
        "USD1200.5 / USD340 / USD95 / USD6100",
        "amount;id / R$ 1.200,50;a / R$ 340,00;b / R$ 95,00;c / R$ 6.100,00;d",
        "amount,total / 1200.5,1200.5 / 340,1540.5 / 95,1635.5 / 6100,7735.5",
        "amount,status / 1200.5,open / 340,closed / 95,closed / 6100,open",
        "amount,Currency / 1200.5,USD / 340, / 95,usd / 6100,USD",
        "amount,Currency rate / 1200.5,1.1 / 340,0.93 / 95,1.27 / 6100,1",
        "amount,censored / 1200.5,0 / 340,0 / 95,0 / 6100,0",
        "type,amount / Total,1200.5 / Partial,340 / Total,95 / Partial,6100",
    ],
)
def test_the_clean_result(text, fit):
    assert estimate(fit(text)) == pytest.approx(MEAN)


@pytest.mark.parametrize(
    ("text", "status", "cause"),
    [
        ("amount / 1,234 / 340 / 2,500", 1, "--decimal point"),
        ("amount / 1,234 / 2,345 / 3,456", 1, "--decimal point"),
        ("amount / 1.234 / 340 / 2.500", 1, "--decimal comma"),
        ("1200,500 / 3400,500", 2, "has no header"),
        ("amount,deductible / 1,234,500 / 2,345,500 / 3,456,500", 2, "Line 2 has 3 fields"),
        ("amount,limit / 120,5000 / 1,234, / 340,", 2, "Line 3 has 3 fields"),
        ("Amount, USD / 1,234 / 340 / 2,500", 2, "end of the number before it"),
        ("amount\tid / £ 1.234\ta / £ 340\tb / £ 2.500\tc", 1, "--decimal comma"),
        ("amount\tdeductible / 1.234\t500 / 3.400\t1.000 / 2.500\t500", 1, "--decimal comma"),
        ("amount,deductible / 1200,5% / 3400,10%", 1, "not a percentage"),
        ("amount,deductible / $1200,€100 / $3400,€100", 1, "B2 record-sign-differs"),
        ("amount / USD 120 / EUR 340 / USD 95", 1, "A3 record-not-a-number"),
        ("amount / EUR 120 / $340 / EUR 95", 1, "record-not-a-number"),
        ("EUR 1000 / 120 / 340 / 95", 1, "A1 record-not-a-number"),
        ("amount / 120 k / 340 k / 95 k", 1, "record-not-a-number"),
        ("amount,Status / 120,closed / 340,Capped / 95,open", 1, "B1 record-censoring-unread"),
        ("Paid,Reserve,Total / 120,0,120 / 340,500,840 / 95,10,105", 1, "--column amount=Total"),
        ("amount,limit,censored / 120,340,1 / 340,340,0 / 95,340,0", 1, "C1 record-censoring-unread"),
        ("amount / 1.234 / 12.500", 1, "A2 record-mark-unclear"),
        ("amount,Currency / 120,USD / 340,EUR / 95,usd", 1, "B1 record-currencies-mixed"),
        ("amount / 120 / 340 / 95 / 610 / 35 / 1200", 1, "A7 record-is-total"),
        ("amount / 120 / (340.00) / 95", 1, "A3 record-negative"),
        (f"{REFERENCED} /  / Exchange rate,1.08", 1, "B9 record-is-total"),
        ("amount / $120 / €340 / $95", 1, "A3 record-sign-differs"),
        ("id,xyz / a,120 / b,340", 2, "--column amount=HEADER"),
        ("amount", 2, "no records"),
        ("amount / 120 / 340 / pending review", 1, "A4 record-not-a-number"),
        ("120 units / 340 units", 1, "A1 record-not-a-number"),
        ("amount / 120 / 340 /  / amount / 95 / 610", 1, "A5 records-in-two-tables"),
        ("amount,,amount / 120,,95 / 340,,610", 1, 'C "amount" or A "amount"'),
        ("amount,,loss / 120,,95 / 340,,610 / 77,,88", 1, "C1 records-in-two-tables"),
        ("amount,,layer,limit / 120,,first,100 / 340,,, / 95,,,", 1, "D1 records-in-two-tables"),
    ],
)
def test_a_message_that_names_the_cause(text, status, cause, fit):
    ran = fit(text)
    assert (ran.status, ran.out) == (status, "")
    assert cause in ran.err


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        (f"amount / {SIX} / 2001 / 75 / 30 / 105", (8, 2106)),
        (f"amount / {SIX} / 2001 / 75 / 30 / 105 / 12", (9, 2118)),
        ("amount / 12000 / 341 / 12341 / 75 / 30 / 105", (4, 12446)),
        (f"amount / {SIX} / 2001 / 333.5", (6, 2001)),
        ("id,amount / a,120 / b,340 / Total,460", (2, 460)),
        ("id,amount / Total,460 / a,120 / b,340", (2, 460)),
        ("id,amount / a,120 / b,340 / ,460", (2, 460)),
        ("id,amount / a,120 / b,340 / Average,230", (2, 460)),
        ("y,amount / 2020,12 / 2020,34 / 2020 Total,46 / 2021,7 / 2021 Total,7 / 2022,9", (4, 62)),
        ("y,amount / a,12 / b,34 / Subtotal,46 / c,7 / d,8 / Subtotal,15", (4, 61)),
        ("id,amount / Fire, / c1,120 / c2,340 / Theft, / c3,95 / c4,610", (4, 1165)),
    ],
)
def test_totals_and_headings_are_left_out(text, claims, fit):
    assert estimate(fit(text)) == pytest.approx(claims[1] / claims[0])


@pytest.mark.parametrize("seed", range(20))
def test_every_subtotal_is_left_out_though_none_has_a_label(seed):
    draw = np.random.default_rng(seed)
    years = [draw.lognormal(8, 1.5, size).round(2).tolist() for size in draw.integers(2, 30, 4)]
    claims = [amount for year in years for amount in year]
    below = [amount for year in years for amount in (*year, round(sum(year), 2))]
    above = [amount for year in years for amount in (round(sum(year), 2), *year)]
    for listing in (claims, below, above, [*below, sum(claims)], [*above, sum(claims)]):
        assert xlaic.fit_severity(listing, "Exponential").mean() == pytest.approx(np.mean(claims))


def test_records_that_only_resemble_a_total_or_a_footer_are_fitted(fit):
    assert estimate(fit("amount / 100 / 200 / 300 / 400 / 500 / 1500 / 500")) == pytest.approx(500)
    assert estimate(fit("amount / 2250 / 10250 / 250 / 12750 / 500")) == pytest.approx(5200)
    assert estimate(fit(f"{REFERENCED} /  / c7,99")) == pytest.approx(300)
    assert estimate(fit(f"{REFERENCED} / new,99")) == pytest.approx(300)


@pytest.mark.parametrize("flags", [(0, 1, 0), ("yes", "no", "yes"), ("closed", "capped", "open")])
def test_a_flag_that_agrees_with_the_limits_is_no_fault(flags, fit):
    text = "amount,limit,censored / 120,340,{} / 340,340,{} / 95,340,{}".format(*flags)
    assert estimate(fit(text)) == pytest.approx(555 / 2)


@pytest.mark.parametrize(("header", "options"), [("amount", ["--unit", "DKK millions"]), ("Incurred ($000)", [])])
def test_a_layer_with_a_size_is_refused_if_the_claims_have_one_too(header, options, fit):
    text = f"{header} / 1.5 / 3.25 / 12"
    refused = fit(text, "--layer", "10m xs 10m", *options)
    assert (refused.status != 0, "with no k or m" in refused.err) == (True, True)
    assert fit(text, "--layer", "unlimited xs 10", *options).status == 0
    assert fit("amount / 1.5 / 3.25 / 12", "--layer", "10m xs 10m", "--unit", "DKK").status == 0


def test_the_report_says_that_amounts_were_net(fit):
    assert "net of the deductible" in fit("amount,deductible / 120,50 / 340,50", "--net").out


def test_the_answers_that_the_messages_ask_for(fit):
    assert estimate(fit("Paid,Total / 120,120 / 340,840", "--column", "amount=Paid")) == pytest.approx(230)
    assert estimate(fit("amount / 1,234 / 340 / 2,500", "--decimal", "point")) == pytest.approx(1358)
    assert estimate(fit("amount / 1.234 / 340 / 2.500", "--decimal", "comma")) == pytest.approx(1358)
    assert estimate(fit("id;xyz / a;120,5 / b;339,5", "--column", "amount=xyz")) == pytest.approx(230)
    assert estimate(fit("Fire / id,xyz / a,120 / b,340", "--column", "amount=B")) == pytest.approx(230)
    assert estimate(fit("amount,,amount / 120,,90 / 340,,610", "--range", "C1:C9")) == pytest.approx(350)
    assert estimate(fit("amount,excess / 120,100 / 340,100", "--column", "other=excess")) == pytest.approx(230)
    assert fit("amount / 120 / 340", "--column", "other=SIR").status == 2
    assert fit("amount / 120 / 340", "--column", "limit=A").status == 2
    assert "C3 record-negative" in fit("amount,,amount / 120,,90 / 340,,-1", "--range", "C1:C9").err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("claims / 3 / 5 / 2 / 7 / 4 / 6 / 27", "A8 record-is-total"),
        ("claims,term / 0,1 / 1,0.5 / 0,0.25 / 2,1", "--column exposure=term"),
        (" / ".join(["claims,fleet", *(f"{n * n + n % 3},{10 * n * n}" for n in range(1, 13))]), "exposure=fleet"),
        ("claims,risks / 0,90 / 1,9 / 2,1", "--column count=risks"),
    ],
)
def test_counts_that_would_mislead(text, cause, fit):
    assert cause in fit(text, kind="frequency").err


def test_a_total_of_counts_is_left_out(fit):
    assert estimate(fit("year,claims / 2020,3 / 2021,5 / Total,8", kind="frequency")) == pytest.approx(4)
    with_exposure = "year,claims,exposure / 2020,3,10 / 2021,5,12 / ,8,22"
    assert estimate(fit(with_exposure, kind="frequency")) == pytest.approx(8 / 22)
    assert estimate(fit("claims,policies / 0,90 / 1,9 / 2,1 / Total,100", kind="frequency")) == pytest.approx(0.11)


def test_small_counts_may_add_up_by_chance(fit):
    assert estimate(fit("claims / 0 / 0 / 1 / 0 / 0 / 0 / 0 / 1", kind="frequency")) == pytest.approx(0.25)


def policies(seed, size):
    draw = np.random.default_rng(seed)
    loss = draw.lognormal(8, 1.5, 3 * size).round()
    deductible, limit = draw.choice([500, 1000, 2500], 3 * size), draw.choice([10_000, 25_000], 3 * size)
    return [column[loss > deductible][:size] for column in (np.minimum(loss, limit), deductible, limit)]


@pytest.mark.parametrize("header", ["SIR", "Pol Lim", "v2", ""])
@pytest.mark.parametrize("role", ["deductible", "limit"])
def test_a_term_under_an_unknown_header_is_asked_about(header, role, fit):
    amount, deductible, limit = policies(0, 60)
    known, terms = ("limit", (limit, deductible)) if role == "deductible" else ("deductible", (deductible, limit))
    text = " / ".join([f"amount,{known},{header}", *(f"{a},{b},{c}" for a, b, c in zip(amount, *terms, strict=True))])
    refused, name = fit(text), header or "C"
    assert refused.status == 1
    assert f"{role}={name}" in refused.err
    assert f"other={name}" in refused.err
    used = (amount - deductible).sum() / (amount < limit).sum()
    assert estimate(fit(text, "--column", f"{role}={name}")) == pytest.approx(used)
    assert estimate(fit(text, "--column", f"other={name}")) != pytest.approx(used)


@pytest.mark.parametrize("size", [6, 40, 500])
@pytest.mark.parametrize("scale", [1, 1e-3])
@pytest.mark.parametrize("seed", range(10))
def test_years_ids_and_codes_raise_no_alarm(seed, scale, size):
    draw = np.random.default_rng(seed)
    amount = (2100 + draw.lognormal(8, 1.5, size).round()) * scale
    others = [
        np.arange(1, size + 1),
        100_000 + np.arange(size),
        np.full(size, 2020),
        draw.integers(2015, 2025, size),
        draw.integers(1, 13, size),
        draw.integers(0, 2, size),
        draw.integers(1, 4, size),
        draw.integers(18, 80, size),
        draw.integers(43_000, 45_000, size),
        amount,
        np.where(draw.random(size) < 0.7, amount, amount * 1.37),
        np.where(draw.random(size) < 0.7, amount, amount * 0.63),
        np.full(size, 1e9),
    ]
    claims = {"amount": amount} | {f"v{place}": column for place, column in enumerate(others)}
    assert xlaic.fit_severity(claims, "Exponential", threshold=0).mean() == pytest.approx(amount.mean())


def workbook(folder, sheets, prepare=lambda book: None):
    with xlsxwriter.Workbook(folder / "claims.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
        prepare(book)
    return folder / "claims.xlsx"


ROWS = [["id", "amount"], *([f"c{place}", amount] for place, amount in enumerate(AMOUNTS))]


def test_the_sheet_with_claims_is_found(tmp_path, fit):
    ran = fit(workbook(tmp_path, {"About": [["Losses"]], "Years": [[2020], [2021], [2022]], "Data": ROWS, "Empty": []}))
    assert estimate(ran) == pytest.approx(MEAN)
    assert json.loads(ran.out)["file"]["sheet"] == "Data"


def test_of_two_sheets_with_claims_one_must_be_named(tmp_path, fit):
    path = workbook(tmp_path, {"Old": ROWS[:3], "New": ROWS})
    assert fit(path).status == 2
    assert '"Old" and "New"' in fit(path).err
    assert estimate(fit(path, "--sheet", "new")) == estimate(fit(path, "--range", "New!A1:B5")) == pytest.approx(MEAN)
    assert "no sheet named" in fit(path, "--sheet", "Newer").err


def test_hidden_rows_are_fitted_and_named(tmp_path, fit):
    ran = fit(workbook(tmp_path, {"Data": ROWS}, lambda book: book.worksheets()[0].set_row(2, options={"hidden": 1})))
    assert estimate(ran) == pytest.approx(MEAN)
    assert "fitted with the rest: 1 row, from row 3" in ran.out


@pytest.mark.parametrize("stored", [0, "", 777])
def test_formulas_give_their_results_whatever_is_stored(stored, tmp_path, fit):
    def add_formulas(book):
        for row in range(2, 6):
            book.worksheets()[0].write_formula(f"A{row}", f"=Raw!B{row}*2", None, stored)

    ran = fit(workbook(tmp_path, {"Data": [["amount"]], "Raw": [["id", "v"], *ROWS[1:]]}, add_formulas))
    assert estimate(ran) == pytest.approx(2 * MEAN)
    assert "computed afresh" in ran.out


@pytest.mark.parametrize("stored", [0, ""])
def test_a_formula_that_cannot_be_computed_is_not_taken_for_nothing(stored, tmp_path, fit):
    def add_formula(book):
        book.worksheets()[0].write_formula("B3", "=MYMACRO(1)", None, stored)

    ran = fit(workbook(tmp_path, {"Data": [["amount", "deductible"], [120, 50], [340], [95, 50]]}, add_formula))
    assert ran.status == 1
    assert "Data!B3" in ran.err


RULES = shipped_rules("records")


@pytest.mark.parametrize(
    "rule",
    [rule for rule in RULES if rule["severity"] == "error" and "\n=" in rule["failing"]],
    ids=lambda rule: rule["name"],
)
@pytest.mark.parametrize("side", ["passing", "failing"])
def test_the_examples_of_the_refusals(rule, side):
    own = [finding for finding in findings_of_call(rule[side]) if finding.rule == rule["name"]]
    assert bool(own) == (side == "failing")
    assert not any("?" in finding.message for finding in own)  # the mark of a field that the check does not give


PIECES = ["amount", "limit", "from", "to", "count", "claims", "Total", "1", "2", "340", "1,234", "2.5", "NA", "-", '"']


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from([*PIECES, ""]), max_size=4), max_size=8), st.sampled_from(",;\t "))
def test_any_file_gives_a_status(tmp_path, rows, separator):
    (tmp_path / "f.csv").write_text("\n".join(map(separator.join, rows)))
    for kind, family in (("severity", "Exponential"), ("frequency", "Poisson")):
        assert main(["fit", kind, str(tmp_path / "f.csv"), "--families", family]) in (0, 1, 2)


def test_a_formula_shows_a_total_but_not_one_that_converts_a_claim(tmp_path, fit):
    rows = [["Rate", 2], ["Fee", 5], [], *ROWS, ["c8", "=100*B$1+B$2"], ["c9", "=SUM(B5:B7)"], ["c10", "=B10*1.1"]]
    assert estimate(fit(workbook(tmp_path, {"Data": rows}))) == pytest.approx((sum(AMOUNTS) + 205) / 5)


def test_a_column_of_counts_is_not_offered_as_the_amounts(fit):
    ran = fit("size class,count / tiny,30 / small,31 / middling,57 / large,42 / huge,650")
    assert ran.status == 2
    assert "from, to and count" in ran.err
    assert "amount=count" not in ran.err


def test_a_column_headed_claims_is_offered_as_the_amounts_and_its_logarithm_is_not(fit):
    amounts = [0.045, 0.45, 0.8, 1.1, 2.6, 3.0, 7.5, 50.0]
    ran = fit("claims,logclaims / " + " / ".join(f"{amount},{np.log(amount):.3f}" for amount in amounts))
    assert "--column amount=claims" in ran.err
    assert "amount=logclaims" not in ran.err

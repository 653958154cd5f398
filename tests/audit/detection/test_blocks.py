"""Workbooks with a block or a sheet for each model. The figures are synthetic, and follow AIC = 2k - 2 loglik."""

from itertools import chain, zip_longest

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.formula_books import make_book
from xlaic.audit.detection import find_tables, survey
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.engine.rules import load_rules
from xlaic.engine.verdict import judge
from xlaic.files.sheet import Sheet
from xlaic.reading.addresses import parse_area, unqualified
from xlaic.reading.models.view import Instructions

RULES = load_rules()
FITS = [("Gamma", -512.31, 2.0), ("Lognormal", -511.08, 2.0), ("Burr", -510.47, 3.0)]
SCORES = {"Gamma": 1028.62, "Lognormal": 1026.16, "Burr": 1026.94}
CLAIMS = [["Claim", "ln f"], *([900.0 + 7 * row, -7.3] for row in range(40))]
SUMMARY = [["Curve", "AIC"], *map(list, SCORES.items())]


def card(name, loglik, k, *more):
    return [[name], ["shape", 1.4], ["Log-likelihood", loglik], ["k", k], ["AIC", round(2 * k - 2 * loglik, 2)], *more]


def padded(rows):
    width = max(map(len, rows))
    return [[*row, *[None] * (width - len(row))] for row in rows]


def under(*parts):
    return [row for part in parts for row in (*part, [])]


def beside(*parts):
    """With an empty column after each."""
    height = max(map(len, parts))
    parts = [padded([*part, *[[]] * (height - len(part))]) for part in parts]
    return [[cell for row in rows for cell in (*row, None)] for rows in zip_longest(*parts)]


def read(book):
    sheets = [Sheet(name, padded(rows)) for name, rows in book.items()]
    seen = survey(
        sheets,
        {sheet.name: find_tables(sheet, RULES.vocabulary, Instructions()) for sheet in sheets},
        RULES,
        Instructions(),
    )
    tables = [each.table for each in chain(*seen.tables.values())]
    verdicts = [verdict for table in tables for verdict in judge(table, RULES)]
    faults = [finding for verdict in verdicts for finding in verdict.findings if finding.severity != "note"]
    sets = [dict(zip(verdict.labels, verdict.scores, strict=True)) for verdict in verdicts]
    return tables, sets, {(finding.rule, finding.place) for finding in (*faults, *seen.findings)}


def each(make):
    return [make(name, loglik, k) for name, loglik, k in FITS]


def sheets(make):
    return dict(zip(SCORES, each(make), strict=True))


SOUND = {
    "in one row each": {"Fits": each(lambda name, ll, k: [name, "LL", ll, "k", k, "AIC", SCORES[name]])},
    "under headers": {"Fits": under(*each(lambda name, ll, k: [[name], ["LL", "k", "AIC"], [ll, k, SCORES[name]]]))},
    "in one cell each": {"Fits": each(lambda name, ll, k: [f"{name}: AIC = {SCORES[name]}, k = {k}"])},
    "named in the caption": {"Fits": [[f"AIC ({name})", score] for name, score in SCORES.items()]},
    "a long list": {"Fits": [[name, *row] for name, *fit in FITS for row in card(name, *fit)[2:]]},
    "tables of one row": sheets(lambda name, ll, k: [["Model", "logLik", "k"], [name, ll, k]]),
    "totals under the claims": sheets(lambda *fit: [*CLAIMS, *card(*fit)[2:]]),
    "unnamed sheets": {f"Sheet{-ll:.0f}": [["Distribution", name], *card(name, ll, k)[1:]] for name, ll, k in FITS},
    "with a conclusion": {"Fits": under(*each(card), [["Best model", "Lognormal"], ["AIC", 1026.16]])},
    "with a glossary": {**sheets(card), "Notes": [["AIC", "Akaike information criterion"], ["k", "Parameters"]]},
    "with a summary": {**sheets(card), "Summary": SUMMARY},
    "log-likelihoods beside a summary": {
        "Fits": beside(
            under(*each(lambda *fit: card(*fit)[:3])),
            [["Model", *SCORES], ["AIC", *SCORES.values()]],
        )
    },
    "with a summary below": {"Fits": under(*each(card), SUMMARY)},
}


@pytest.mark.parametrize("book", SOUND.values(), ids=SOUND)
def test_a_sound_layout_gives_one_set(book):
    _, sets, findings = read(book)
    assert sets == [pytest.approx(SCORES)]
    assert not findings


@st.composite
def books(draw):
    """A workbook, and the cell of each model's figures in it."""
    fits = draw(st.permutations(FITS))[: draw(st.integers(2, 3))]
    cards = [card(*fit) for fit in fits]
    for rows in cards:
        rows[1:1] = [[f"p{number}", 0.7] for number in range(draw(st.integers(0, 2)))]
    add_claims = draw(st.sampled_from([lambda x: x, lambda x: beside(x, CLAIMS), lambda x: beside(CLAIMS, x)]))
    if arrange := draw(st.sampled_from([under, beside, None])):
        return fits, {"Fits": add_claims(arrange(*cards))}
    return fits, {f"{rows[0][0]}'s fit": add_claims(rows) for rows in cards}


def cell_at(book, place):
    sheet, _, cell = place.rpartition("!")
    row, column = parse_area(cell)[:2]
    return book[sheet[1:-1].replace("''", "'") or "Fits"][row], column


@given(books())
def test_every_address_is_the_true_cell(made):
    fits, book = made
    (table,), _, findings = read(book)
    assert not findings
    for row, (name, loglik, k) in enumerate(fits):
        for role, value in {"model": name, "loglik": loglik, "k": k, "AIC": SCORES[name]}.items():
            cells, column = cell_at(book, table.address(row, table.columns[role]))
            assert cells[column] == value


@given(books(), st.sampled_from([None, "did not converge", 1019.5]), st.integers(0, 1))
def test_a_planted_fault_is_found_at_its_cell(made, fault, row):
    _, book = made
    (table,), _, _ = read(book)
    place = table.address(row, table.columns["AIC"])
    cells, column = cell_at(book, place)
    cells[column] = fault
    assert "!".join(filter(None, unqualified(place))) in {cell for _, cell in read(book)[2]}


def test_a_summary_does_not_hide_a_fault_of_the_blocks():
    book = {**sheets(lambda name, ll, k: card(name, ll, k, ["n", 64.0 if k == 3 else 70.0])), "Summary": SUMMARY}
    assert read(book)[2] == {("sample-size-differs", "Burr!B6")}


def test_a_typed_summary_that_is_out_of_date():
    _, sets, findings = read({**sheets(card), "Summary": [*SUMMARY[:3], ["Burr", 1031.4]]})
    assert (len(sets), findings) == (1, {("summary-differs", "Summary!B4")})


def test_a_block_with_another_criterion_is_not_overlooked():
    rows = under(*each(lambda name, ll, k: [[name], ["BIC" if k == 3 else "AIC", SCORES[name]]]))
    assert read({"Fits": rows})[2] == {("score-blank", "B8")}


def test_sheets_of_two_portfolios_give_two_sets():
    shifts = {"Motor": 0, "Home": 300}
    book = {f"{line} {name}": card(name, ll - shift, k) for line, shift in shifts.items() for name, ll, k in FITS}
    assert [list(each) for each in read(book)[1]] == [[f"{line} {name}" for name in SCORES] for line in shifts]


@pytest.mark.parametrize(
    "book",
    [
        {"Kent": card("Gamma", -512.3, 2.0), "Essex": card("Burr", -911.2, 3.0)},
        {"Male": card("Gompertz", -512.3, 2.0), "Female": card("Gompertz", -513.2, 2.0)},
        {"Gamma": card("Gamma", -512.3, 2.0), "Poisson": card("Poisson", -100.2, 1.0)},
        {"Fits": under(*(rows[1:] for rows in each(card)))},
    ],
)
def test_blocks_that_may_be_of_different_data_are_declined(book):
    _, sets, findings = read(book)
    assert (sets, [rule for rule, _ in findings]) == ([], ["blocks-not-compared"])


def test_the_formulas_of_blocks_are_computed(tmp_path):
    cards = sheets(lambda name, ll, k: [["Log-likelihood", ll], ["k", k], ["AIC", "=2*B2-2*B1"]])
    (tmp_path / "book.xlsx").write_bytes(make_book({name: {"A1": rows} for name, rows in cards.items()}))
    ((table, verdict),) = check_file(str(tmp_path / "book.xlsx"), Request()).sets()
    assert list(verdict.scores) == pytest.approx(list(SCORES.values()))
    assert table.reading[0] == "Gathered from a sheet for each model, at 'Gamma'!B3, 'Lognormal'!B3, 'Burr'!B3."

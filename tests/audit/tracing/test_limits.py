"""Past each of its limits, tracing says so and claims nothing. The data are synthetic."""

from unittest import mock

import pytest

from tests.support.formula_books import make_book
from tests.support.likelihood_books import Plan, errors, verdicts
from xlaic.audit.tracing.expressions import Allowance
from xlaic.audit.tracing.translation import Lifter

CLAIMS = [100.0 + 37 * number + number**2 / 7 for number in range(130)]
MEAN = sum(CLAIMS) / len(CLAIMS)
LINES = range(1, len(CLAIMS) + 1)


def erlang(shape, scale):
    return f"SUMPRODUCT(LN(GAMMADIST(x,{shape},{scale},FALSE)))"


def judged(folder, logliks, cells=(), k=1):
    """The model in row r + 1 has the shape r, and its scale in column B."""
    rows = [[f"Erlang {shape}", MEAN / shape, f"={2 * k}-2*{loglik}"] for shape, loglik in enumerate(logliks, 1)]
    data = {"A1": [[claim] for claim in CLAIMS], **dict(cells)}
    sheets = {"Summary": {"A1": [["Model", "Scale", "AIC"], *rows]}, "Data": data}
    (verdict,) = verdicts(make_book(sheets, {"x": f"=Data!$A$1:$A${len(CLAIMS)}"}), folder)
    return verdict


@pytest.mark.parametrize(
    ("models", "said"),
    [(50, "Traced to the formulas: 50 models"), (51, "Not traced: the set has more than 50 models.")],
)
def test_the_most_models(models, said, tmp_path):
    verdict = judged(tmp_path, [erlang(shape, f"B{shape + 1}") for shape in range(1, models + 1)])
    assert verdict.traced[0].startswith(said)


@pytest.mark.parametrize(("formulas", "status"), [(60, "consistent"), (61, "unverified")])
def test_the_most_formulas_in_a_column(formulas, status, tmp_path):
    terms = [[f"=-LN(Summary!$B$2)-A{line}/Summary!$B$2+0*{line % formulas}"] for line in LINES]
    verdict = judged(tmp_path, ["SUM(Data!B1:B130)", erlang(2, "B3")], {"B1": terms})
    assert verdict.status == status
    assert ("more than 60 different formulas" in " ".join(verdict.traced)) == (formulas > 60)


@pytest.mark.parametrize(
    ("allowed", "said"),
    [(260, "Traced to the formulas"), (259, "Not traced: the workbook's likelihoods have more than 259 terms.")],
)
def test_the_most_terms(allowed, said, tmp_path, monkeypatch):
    monkeypatch.setattr(Allowance, "TERMS", allowed)
    assert judged(tmp_path, [erlang(1, "B2"), erlang(2, "B3")]).traced[0].startswith(said)


@pytest.mark.parametrize("steps", [10, 10**5, 3 * 10**5])
def test_past_the_allowance_of_work_nothing_is_claimed(steps, tmp_path, monkeypatch):
    monkeypatch.setattr(Allowance, "STEPS", steps)
    (verdict,) = verdicts(Plan().book(), tmp_path)
    assert (verdict.status, errors(verdict)) == ("unverified", [])
    assert "more work than xlaic allows" in " ".join(verdict.traced)


def test_the_allowance_may_run_out_at_the_very_last_step(tmp_path, monkeypatch):
    bands = {"C1": [[0, 1000, 30], [1000, 3000, 42], [3000, 6000, 21], [6000, 1e9, 7]]}
    chances = "EXP(-((Data!C1:C4/B{0})^{1}))-EXP(-((Data!D1:D4/B{0})^{1}))"
    logliks = [f"SUMPRODUCT(Data!E1:E4*LN({chances.format(shape + 1, shape)}))" for shape in (1, 2)]
    spent, spend = [], Allowance.spend
    monkeypatch.setattr(Allowance, "spend", lambda self, steps: (spent.append(steps), spend(self, steps)))
    assert "a probability of bands" in judged(tmp_path, logliks, bands, k=0).traced[0]
    monkeypatch.setattr(Allowance, "STEPS", sum(spent) - 1)
    assert "more work than xlaic allows" in " ".join(judged(tmp_path, logliks, bands, k=0).traced)


@pytest.mark.parametrize("is_read_in_stages", [False, True])
def test_a_long_chain_of_cells_is_no_error(is_read_in_stages, tmp_path):
    """Where the first model reads the chain in stages, the second meets its length only once a parameter is moved."""
    chain = [["=Summary!B3"], *([f"=C{line}*1"] for line in range(1, 1500))]
    stages = "".join(f"+0*Data!C{line}" for line in range(50, 1501, 50)) if is_read_in_stages else ""
    verdict = judged(tmp_path, [erlang(1, "B2") + stages, erlang(2, "Data!C1500")], {"C1": chain})
    assert (verdict.status, errors(verdict)) == ("unverified", [])
    assert "too long a chain" in " ".join(verdict.traced)


def test_past_the_most_terms_only_the_first_model_is_followed(tmp_path, monkeypatch):
    """Following every model's cells first would take the memory that the limit is there to save."""
    monkeypatch.setattr(Allowance, "TERMS", 179)
    monkeypatch.setattr(Lifter, "lift", mock.create_autospec(Lifter.lift, side_effect=Lifter.lift))
    (verdict,) = verdicts(Plan(layout="linked sheets").book(), tmp_path)
    assert (verdict.status, len(verdict.weights)) == ("unverified", 3)
    assert {call.args[1][0].sheet for call in Lifter.lift.call_args_list} == {"Summary", "Lognormal", "Claims"}

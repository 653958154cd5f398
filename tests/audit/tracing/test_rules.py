"""Each rule of tracing against its own examples, and what a reviewer and an author can do about a finding."""

import csv
import re
import subprocess
import sys

import pytest

from tests.support.formula_books import make_book
from tests.support.likelihood_books import Plan, errors, verdicts
from tests.support.tables import shipped_rules
from xlaic.cli import main

ENTRIES = shipped_rules("tracing")
EXAMPLES = {entry["name"]: entry for entry in ENTRIES}


def as_book(text):
    rows = csv.reader(text.strip().splitlines())
    cells = [[float(cell) if re.fullmatch(r"-?[0-9.]+(e9)?", cell) else cell or None for cell in row] for row in rows]
    return make_book({"Sheet": {"A1": cells}})


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_failing_example_fires_its_rule(name, tmp_path):
    (verdict,) = verdicts(as_book(EXAMPLES[name]["failing"]), tmp_path)
    own = [finding for finding in verdict.findings if finding.rule == name]
    assert own
    assert "?" not in own[0].message  # the mark of a field that the code does not give
    assert ("--exclude" in own[0].advice) == (own[0].severity == "error")


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_passing_example_is_consistent(name, tmp_path):
    (verdict,) = verdicts(as_book(EXAMPLES[name]["passing"]), tmp_path)
    assert (verdict.status, errors(verdict)) == ("consistent", [])


@pytest.mark.parametrize(("name", "status"), [("not-at-maximum", "waived"), ("density-in-other-unit", "refused")])
def test_only_a_matter_of_judgement_can_be_waived(name, status, tmp_path):
    lines = EXAMPLES[name]["failing"].strip().splitlines()
    lines[0] += ",waive,reason"
    lines[2] += f",{name},agreed with the reviewer"
    (verdict,) = verdicts(as_book("\n".join(lines)), tmp_path)
    assert verdict.status == status


def test_the_rest_are_ranked_once_the_faulty_model_is_excluded(tmp_path, capsys):
    path = tmp_path / "book.xlsx"
    path.write_bytes(Plan(slip="short").book())
    assert main(["check", str(path)]) == 1
    assert '--exclude "Lognormal"' in " ".join(capsys.readouterr().out.split())
    assert main(["check", str(path), "--exclude", "Lognormal", "--strict"]) == 0


def test_a_typed_score_beside_traced_ones_leaves_the_set_unverified(tmp_path):
    text = EXAMPLES["k-miscounted"]["passing"].replace("\n0.7\n", "\n0.7,,Gamma,,18.9\n")
    (verdict,) = verdicts(as_book(text), tmp_path)
    assert verdict.status == "unverified"
    assert verdict.traced[1].startswith('Not traced for "Gamma"')


def test_two_models_that_would_tie_share_the_lead(tmp_path):
    # A Weibull of shape 1 is the exponential. The stated scores differ only by the k that is miscounted.
    rows = [
        ["claim", None, "model", "scale", "AIC"],
        [1.2, None, "Exponential", 2.65, "=2-2*SUMPRODUCT(-LN(D2)-A2:A5/D2)"],
        [3.4, None, "Weibull", 2.6500001, "=6-2*SUMPRODUCT(LN(WEIBULL(A2:A5,1,D3,FALSE)))"],
        [0.7],
        [5.3],
    ]
    (verdict,) = verdicts(make_book({"Sheet": {"A1": rows}}), tmp_path)
    (finding,) = errors(verdict)
    assert '"Exponential" and "Weibull" would share the lead.' in finding.message
    assert not finding.changes_winner


def test_a_workbook_without_a_likelihood_imports_no_numpy(tmp_path):
    rows = [["model", "loglik", "k", "BIC"], ["A", -50, 2, "=C2*LN(90)-2*B2"], ["B", -48, 3, "=C3*LN(90)-2*B3"]]
    path = tmp_path / "book.xlsx"
    path.write_bytes(make_book({"Sheet": {"A1": rows}}))
    program = "import sys; from xlaic.cli import main; sys.exit(main(sys.argv[1:]) or 'numpy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program, "check", path], capture_output=True, text=True)
    assert done.returncode == 0
    assert "raced" not in done.stdout

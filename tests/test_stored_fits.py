"""The fits that users stored with release 0.2.0 still open whole. That release wrote the files."""

import pytest

from tests.support.formula_books import stored_values
from tests.support.tables import DATA
from xlaic.batch.calc import calculate
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request

FOLDER = DATA / "stored_0_2_0"


@pytest.mark.parametrize("name", ["severity.xlsx", "frequency.xlsx", "calls.xlsx"])
def test_check_finds_nothing_stale_or_red(name):
    report = check_file(str(FOLDER / name), Request())
    assert [finding for finding in report.findings if finding.severity == "error"] == []
    assert {str(verdict.status) for _, verdict in report.sets()} == {"consistent"}


@pytest.mark.parametrize("name", ["severity.xlsx", "frequency.xlsx"])
def test_a_template_keeps_its_method_and_its_figures(name):
    """Both have families that run to one curve. The severity has a bare frequency beside mixed deductibles."""
    stored = (FOLDER / name).read_bytes()
    old, new = (stored_values(data)["Results"] for data in (stored, calculate(stored).data))
    assert any("At a boundary" in str(cell) for cell in old.values())
    assert new == pytest.approx(old, rel=1e-3)


def test_a_stored_array_keeps_its_families_and_its_columns():
    stored = (FOLDER / "calls.xlsx").read_bytes()
    old, new = (stored_values(data)["Fit"] for data in (stored, calculate(stored).data))
    frame = [
        cell
        for cell in old
        if cell.rstrip("0123456789") == "A" or cell.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ") in ("5", "20")
    ]
    labels = [cell for cell in frame if isinstance(old[cell], str) and cell != "A3"]
    assert len(labels) == 31 + 9 + 29 + 14
    assert [new[cell] for cell in labels] == [old[cell] for cell in labels]

"""Each limit of a fit is refused past its size, with the limit and what to do."""

import itertools

import numpy as np
import pytest

import xlaic
from tests.support.tables import command
from xlaic.batch import fit
from xlaic.engine.rules import load_rules
from xlaic.functions import evaluate
from xlaic.losses.requests import limits

AMOUNTS = (("amount",), (120.0,), (340.0,), (95.0,), (6100.0,))
ENDLESS = np.broadcast_to(1.0, 10**10)  # takes no memory until it is copied


@pytest.mark.parametrize("records", [ENDLESS, {"amount": ENDLESS}, itertools.repeat(1.0)], ids=type)
def test_python_refuses_too_many_records_before_it_copies_them(records):
    with pytest.raises(xlaic.Refused, match="at most 2,000,000 rows long; merge"):
        xlaic.fit_severity(records)


def test_a_function_refuses_too_many_rows():
    with pytest.raises(xlaic.Refused, match="at most 2,000,000 rows"):
        evaluate("AICFIT", [((1.0,),) * 2_000_002], load_rules())


def test_a_long_file_is_refused_before_it_is_read(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(fit, "contents", lambda path: pytest.fail("the file was read"))
    (tmp_path / "c.csv").write_bytes(b"amount\n" + b"1\n" * 2_000_001)
    ran = command(capsys, "fit", "severity", tmp_path / "c.csv")
    assert ran.status == 2
    assert "at most 2,000,000 rows" in ran.err


def test_a_file_at_the_limit_is_fitted_and_so_is_a_range_of_a_longer_one(tmp_path, capsys, monkeypatch):
    (tmp_path / "c.csv").write_text("amount\n120\n340\n95\n6100\n")
    call = ("fit", "severity", tmp_path / "c.csv", "--families", "Exponential")
    monkeypatch.setattr(fit, "MOST_ROWS", 4)
    assert command(capsys, *call).status == 0
    monkeypatch.setattr(fit, "MOST_ROWS", 3)
    assert command(capsys, *call).status == 2
    assert command(capsys, *call, "--range", "A1:A4").status == 0


def test_too_many_rows_for_a_workbook_are_refused_before_the_fit(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(fit, "Results", lambda *_: pytest.fail("the claims were fitted"))
    (tmp_path / "c.csv").write_text("amount\n" + "120\n" * 200_001)
    ran = command(capsys, "fit", "severity", tmp_path / "c.csv", "-o", tmp_path / "c.xlsx")
    assert ran.status == 2
    assert "at most 200,000 rows long; for more, choose another format" in ran.err
    assert not (tmp_path / "c.xlsx").exists()


def bands(size):
    rows = [(100.0 * n, 100.0 * n + 100, 10.0 + size - n) for n in range(size)]
    return "AICFIT", [(("from", "to", "count"), *rows), "Exponential"]


def layers(size):
    return "AICFIT", [AMOUNTS, "Exponential", tuple((f"100 xs {n}",) for n in range(size))]


def mixed(size):
    rows = [(f"m{n}", "Exponential", 100.0 + n, 244.0 + n / 100) for n in range(size)]
    return "AICSURVIVAL", [500.0, (("model", "family", "p1", "AIC"), *rows)]


@pytest.mark.parametrize(
    ("call", "most"), [(bands, limits.MOST_BANDS), (layers, limits.MOST_LAYERS), (mixed, limits.MOST_MIXED)]
)
def test_a_call_works_up_to_its_limit(call, most):
    assert evaluate(*call(most), load_rules())
    with pytest.raises(xlaic.Refused, match=f"at most {most:,} "):
        evaluate(*call(most + 1), load_rules())


def test_a_workbook_lists_models_up_to_its_limit():
    def problem(size):
        models = tuple((f"m{n}", "Exponential") for n in range(size))
        return evaluate("AICFITREPORT", [AMOUNTS, models, ((None,),), (("problem",),), 1.0], load_rules())[0][0]

    assert problem(limits.MOST_MODELS) == ""
    assert "at most 100 models" in problem(limits.MOST_MODELS + 1)

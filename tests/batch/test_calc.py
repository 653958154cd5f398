"""The command `xlaic calc`."""

import math
import os
import re

import pytest

from tests.support.formula_books import (
    edit_part,
    make_book,
    pack,
    parts_of,
    stored_values,
)
from tests.support.tables import ROOT, command
from xlaic.cli import main
from xlaic.reading.cells import VALUE_ERROR

TABLE = [["model", "AIC"], ["Gamma", 100], ["Weibull", 102]]
BEST = pytest.approx(1 / (1 + math.exp(-1)), rel=1e-12)
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def book(tmp_path):
    path = tmp_path / "in.xlsx"
    path.write_bytes(make_book({"S": {"A1": TABLE, "D1": "=AICWEIGHT(A2,A1:B3)"}}))
    return path


def test_the_command_writes_the_same_bytes_each_time_and_leaves_its_input(book, tmp_path, capsys):
    before = book.read_bytes()
    assert [main(["calc", str(book), "-o", str(tmp_path / name)]) for name in ("a.xlsx", "b.xlsx")] == [0, 0]
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()
    assert stored_values((tmp_path / "a.xlsx").read_bytes())["S"]["D1"] == BEST
    assert book.read_bytes() == before
    assert "1 of 1 formulas computed" in capsys.readouterr().out


def test_a_refusal_exits_with_1_and_still_writes(book, tmp_path, capsys):
    book.write_bytes(edit_part(book.read_bytes(), SHEET, b"AICWEIGHT(A2", b"AICWEIGHT(A1"))
    assert main(["calc", str(book), "-o", str(tmp_path / "out.xlsx")]) == 1
    assert capsys.readouterr().out.startswith("error S!D1 call-refused: ")
    assert stored_values((tmp_path / "out.xlsx").read_bytes())["S"]["D1"] == VALUE_ERROR


def test_no_file_is_replaced_unless_asked(book, capsys):
    before = book.read_bytes()
    assert main(["calc", str(book), "-o", str(book)]) == 2
    assert ("--force" in capsys.readouterr().err, book.read_bytes()) == (True, before)
    assert main(["calc", str(book), "-o", str(book), "--force"]) == 0
    assert stored_values(book.read_bytes())["S"]["D1"] == BEST


@pytest.mark.parametrize(
    ("problem", "status"), [(OSError(28, "No space left on device"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_failure_while_writing_leaves_nothing(problem, status, book, tmp_path, monkeypatch):
    def fail(_):
        raise problem

    monkeypatch.setattr(os, "fsync", fail)
    assert main(["calc", str(book), "-o", str(tmp_path / "out.xlsx")]) == status
    assert os.listdir(tmp_path) == ["in.xlsx"]


@pytest.mark.parametrize("command", [["calc"], ["relink", "--to", "excel"]])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: edit_part(data, SHEET, b"AICWEIGHT(", b"['x" * 10_000), "the limit is 16,384"),
        (lambda data: b"model,AIC\n", "not a workbook"),
        (lambda data: pack({"notes.txt": b""}), "not an Excel workbook"),
        (lambda data: edit_part(data, SHEET, b"</sheetData>", b""), "damaged"),
        (
            lambda data: edit_part(data, SHEET, b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet'),
            "document type",
        ),
        (
            lambda data: pack(
                parts_of(data) | {SHEET: parts_of(data)[SHEET].decode().replace("UTF-8", "UTF-16").encode("utf-16")}
            ),
            "UTF-16",
        ),
    ],
)
def test_a_bad_file_is_named_with_its_cause(command, damage, cause, book, tmp_path, capsys):
    book.write_bytes(damage(book.read_bytes()))
    assert main([*command, str(book), "-o", str(tmp_path / "out.xlsx")]) == 2
    error = capsys.readouterr().err
    assert "in.xlsx" in error
    assert cause in error
    assert os.listdir(tmp_path) == ["in.xlsx"]


def test_the_output_keeps_the_inputs_extension(book, tmp_path, capsys):
    assert main(["calc", str(book), "-o", str(tmp_path / "out.csv")]) == 2
    assert "must end in .xlsx" in capsys.readouterr().err


def test_the_manuals_example_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "calc.md").read_text(encoding="utf-8")
    rows = [[cell.strip(" `") for cell in line.split("|")] for line in re.findall(r"(?m)^\| [123] \|(.*)\|$", page)[:3]]
    rows = [[float(cell) if cell.lstrip("-").isdigit() else cell for cell in row] for row in rows]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fits.xlsx").write_bytes(make_book({"Fits": {"A1": rows}}))
    ran = command(capsys, "calc", "fits.xlsx", "-o", "fits-computed.xlsx")
    assert ran.out == re.findall(r"```text\n(.*?)```", page, re.S)[0]

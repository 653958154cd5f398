"""Copies down a column are computed together, and give what they give one by one."""

import math
import random
import re

import pytest

from tests.support.formula_books import Stored, as_calculated, make_book, stored_values
from tests.support.random_formulas import ROWS, data_rows, same, shapes, works_cell_by_cell, write_call
from xlaic.audit.stored.verification import verify
from xlaic.batch.calc import calculate
from xlaic.engine.rules import load_rules
from xlaic.formulas import copies
from xlaic.formulas.calculation import Calculation
from xlaic.reading.addresses import Area, address

LINES = range(1, 21)


def filled_down(formula, lines=LINES):
    return [[formula.format(line, line - 1, line + 1)] for line in lines]


def computed(cells, names=()):
    return stored_values(calculate(make_book({"S": cells}, names)).data)["S"]


def logs_book(wrong=()):
    """As an application saved it, but for the lines whose logarithm is wrong."""
    rows = [[line + 1, Stored(f"=LN(A{line})", math.log(line + 1) + (line in wrong))] for line in LINES]
    return as_calculated(make_book({"S": {"A1": rows}}))


@pytest.mark.parametrize("seed", range(3))
def test_every_function_filled_down_gives_what_it_gives_one_by_one(seed, monkeypatch):
    generator = random.Random(seed)
    cells = {"A1": data_rows(generator)}
    calls = [write_call(name, shape, generator, True) for name, shape in shapes() if works_cell_by_cell(name)]
    for column, call in enumerate(calls, 14):
        in_one_row = re.sub(rf"\$([A-Z])\$1:\$\1\${ROWS}", r"\1¶", call)
        cells[address(0, column)] = [["=" + in_one_row.replace("¶", str(line))] for line in range(1, ROWS + 3)]
    together = computed(cells)
    monkeypatch.setattr(copies, "_STRETCH", 1)
    assert together == computed(cells)
    assert len(together) > 0.7 * ROWS * len(calls)


@pytest.mark.parametrize(
    "formula",
    [
        "=IF(A{0}>0,LN(A{0}),$D$1)",
        "=IFERROR(1/A{0},B{0})&B{2}",
        "=IF(A{0}>3,B{0})",
        "=B{0}",
        "=rate*A{2}",
        "=A{0}+N(C{1})",
        "=A{0}+C{2}",
        "=E{1}+1",
        "=E{0}*2+E{2}",
    ],
)
def test_guards_blanks_and_recurrences_agree_with_libreoffice(formula, office, tmp_path):
    rows = [[line % 7 - 2, None if line % 3 else line] for line in LINES]
    beside = "=C{0}/2" if "E{1}" in formula else "=A{0}/2"
    cells = {"A1": rows, "D1": "=SUM(A:A)", "C2": filled_down(formula, LINES[1:]), "E2": filled_down(beside, LINES[1:])}
    path = tmp_path / "book.xlsx"
    path.write_bytes(make_book({"S": cells}, {"rate": "=S!$D$1"}))
    ours, theirs = computed(cells, {"rate": "=S!$D$1"}), office.recalculate(path)["S"]
    assert [line for line in LINES[1:] if not same(ours[f"C{line}"], theirs.get(f"C{line}"))] == []


def test_a_copy_that_cannot_be_computed_holds_up_no_other():
    cells = {"A1": [["1,000" if line == 9 else line] for line in LINES], "B1": filled_down("=A{0}*2")}
    values = computed(cells)
    assert [values.get(f"B{line}") for line in LINES] == [None if line == 9 else 2 * line for line in LINES]


def test_a_formula_that_only_looks_like_a_copy_is_computed_as_it_is_written():
    cells = {"A1": [[line] for line in LINES], "B1": filled_down("=A{0}*2"), "B5": "=A4*2", "B9": "=A9*3"}
    values = computed(cells)
    assert [values[f"B{line}"] for line in LINES] == [{5: 8, 9: 27}.get(line, 2 * line) for line in LINES]


def test_only_the_first_copy_of_each_column_is_computed_by_itself(monkeypatch):
    singly, results = [], Calculation.results
    monkeypatch.setattr(Calculation, "results", lambda self, task: singly.append(str(task)) or results(self, task))
    cells = {"A1": "=SUM(B1:B20)", "B1": filled_down("=C{0}+1"), "C1": filled_down("=D{0}*2"), "D1": [[1]] * 20}
    assert computed(cells)["A1"] == 60
    assert set(singly) == {"S!A1", "S!B1", "S!C1"}


@pytest.mark.parametrize("line", LINES)
def test_a_stale_value_is_found_wherever_it_stands(line, monkeypatch):
    monkeypatch.setattr(copies, "_STRETCH", 8)
    findings = verify(logs_book(wrong={line}), load_rules()).findings
    assert [(finding.rule, finding.cell) for finding in findings] == [("stored-result-stale", f"B{line}")]


def test_copies_that_nothing_needs_are_not_reported():
    findings = verify(logs_book(wrong={3, 15}), load_rules(), {"S": [Area(0, 0, 9, 1)]}).findings
    assert [finding.cell for finding in findings] == ["B3"]


def test_copies_take_nothing_from_the_allowance_of_work(monkeypatch):
    monkeypatch.setattr("xlaic.formulas.calculation._MAX_VERIFYING_WORK", 0)
    monkeypatch.setattr(copies, "_STRETCH", 8)
    assert [finding.cell for finding in verify(logs_book(wrong={20}), load_rules()).findings] == ["B20"]

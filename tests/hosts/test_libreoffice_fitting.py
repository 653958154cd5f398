"""Fitting and pricing in real LibreOffice, through the Python that installed the add-in."""

import math
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.support.libreoffice import Office, require_libreoffice
from xlaic.reading.cells import NUM_ERROR, VALUE_ERROR, CellError

SHEET = "Sheet1"
FIT = "E1:AG2"
# The real server, which notes its process and each reading of claims, which starts their fits afresh.
WATCHED = """
import os, sys
from xlaic.losses.requests.sample import Sample
from xlaic.hosts.libreoffice.server import serve
def note(name, text):
    with open(name, "a") as file:
        print(text, file=file)
def read(*arguments, original=Sample.__init__, **options):
    note("samples", "read")
    original(*arguments, **options)
Sample.__init__ = read
note("processes", os.getpid())
serve(sys.argv[-1])
"""


def fitted(office, records="A1:A9"):
    book = office.open()
    for row, value in enumerate(["amount", 100, 200, 600, 700], 1):
        book.write(SHEET, f"A{row}", value)
    book.enter(SHEET, FIT, f'=AICFIT({records},"Exponential")', True)
    book.enter(SHEET, "C1", f'=AICLAYER(0,"",{FIT})')
    book.enter(SHEET, "C2", f'=AICFITCHECK({records},"Exponential")')
    book.enter(SHEET, "C3", f"=AICCHECK({FIT})")
    return book


def write_curve(book, **columns):
    for letter, (header, value) in zip("ABCD", columns.items(), strict=True):
        book.write(SHEET, f"{letter}1", header)
        book.write(SHEET, f"{letter}2", value)


def is_running(process):
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return False


def wait_for_end(process):
    deadline = time.monotonic() + 30
    while is_running(process):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("records", ["A1:A9", "A1:B10001", "A:A"])
def test_an_edit_to_a_claim_reaches_the_price(office, records):
    with fitted(office, records) as book:
        assert book.sheet()["C1"] == pytest.approx(400)
        assert book.sheet()["C3"].startswith("CONSISTENT")
        book.write(SHEET, "A6", 1400)
        assert book.sheet()["C1"] == pytest.approx(600)
        book.enter(SHEET, "A6", "=1/0")
        cells = book.sheet()
        assert cells["E1"] == cells["C1"] == VALUE_ERROR
        assert "#DIV/0!" in cells["C2"] and "Python" not in cells["C3"]


def test_threshold_zero_is_not_an_omitted_one(office):
    with office.open() as book:
        write_curve(book, model="Exponential", AIC=9, p1=1000, truncation=500)
        book.write(SHEET, "F1", 0)
        for threshold, exponent in {"": -0.5, "F2": -0.5, "0": -1, "F1": -1}.items():
            book.enter(SHEET, "H1", f"=AICSURVIVAL(1000,A1:D2,,{threshold})")
            assert book.sheet()["H1"] == pytest.approx(math.exp(exponent)), threshold


def test_ranges_of_attachments_and_limits_stay_paired(office):
    layers = {4: (0, 1000), 5: (1000, None), 6: (1000, 0), 7: (2000, 1000)}
    costs = [1000 * share for share in (1 - math.exp(-1), math.exp(-1), 0, math.exp(-2) - math.exp(-3))]
    with office.open() as book:
        write_curve(book, model="Exponential", AIC=9, p1=1000, truncation=0)
        for row, (attachment, limit) in layers.items():
            book.write(SHEET, f"A{row}", attachment)
            book.write(SHEET, f"B{row}", limit)
            book.enter(SHEET, f"C{row}", f"=AICLAYER(A{row},B{row},A1:D2)")
        book.enter(SHEET, "E4:E8", "=AICLAYER(A4:A8,B4:B8,A1:D2)", True)
        book.enter(SHEET, "F4", "=SUMPRODUCT(AICLAYER(A4:A7,B4:B7,A1:D2))")
        book.enter(SHEET, "G4", "=AICLAYER(A4,,A1:D2)")
        cells = book.sheet()
    for column in "CE":
        assert [cells[f"{column}{row}"] for row in layers] == pytest.approx(costs), column
    assert cells["F4"] == pytest.approx(sum(costs))
    assert cells["E8"] == ""
    assert isinstance(cells["G4"], CellError), "Calc lets no such argument be left out"


def test_one_cell_written_as_a_range_is_never_taken_for_an_empty_one(office):
    with office.open() as book:
        write_curve(book, model="Exponential", AIC=9, p1=1000, truncation=500)
        book.write(SHEET, "F1", 0)
        book.enter(SHEET, "H1", "=AICSURVIVAL(1000,A1:D2,,F2)")
        book.enter(SHEET, "H2", "=AICSURVIVAL(1000,A1:D2,,F1:F1)")
        book.recalculate()
        assert [book.sheet()[cell] for cell in ("H1", "H2")] == pytest.approx([math.exp(-0.5), math.exp(-1)])


def test_an_infinite_cost_is_an_error_value(office):
    with office.open() as book:
        write_curve(book, model="Pareto", AIC=9, p1=0.5, p2=0.5)
        book.enter(SHEET, "H1", "=AICLAYER(1,F1,A1:D2)")
        assert book.sheet()["H1"] == NUM_ERROR


@pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")
def test_the_life_of_the_python_that_fits(tmp_path):
    require_libreoffice()
    (tmp_path / "watched.py").write_text(WATCHED)
    (tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} watched.py "$@"\n')
    (tmp_path / "python").chmod(0o755)

    def noted(name):
        return (tmp_path / name).read_text().split()

    with Office() as office:
        office.python_record.unlink()
        book = fitted(office)
        cells = book.sheet()
        assert cells["E1"] == cells["C1"] == VALUE_ERROR
        for reason in (cells["C2"], cells["C3"]):
            assert reason.startswith("REFUSED Fitting needs") and "xlaic install libreoffice" in reason

        office.python_record.write_text(str(tmp_path / "python"))
        for _ in range(3):
            book.recalculate()
        assert book.sheet()["C1"] == pytest.approx(400)
        assert (len(noted("processes")), len(noted("samples"))) == (1, 1)
        book.write(SHEET, "A2", 500)
        assert book.sheet()["C1"] == pytest.approx(500)
        assert (len(noted("processes")), len(noted("samples"))) == (1, 2)

        os.kill(int(noted("processes")[0]), signal.SIGKILL)
        time.sleep(0.5)
        book.recalculate()
        assert book.sheet()["C1"] == pytest.approx(500)
        _, second = noted("processes")
        assert is_running(second)
        office.ask("quit")
        wait_for_end(second)

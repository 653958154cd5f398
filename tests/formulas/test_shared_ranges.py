"""Ranges that grow, shrink or slide are read in pieces. That must change no result, and must save the work."""

import math
import random
from fractions import Fraction
from itertools import accumulate

import pytest

from tests.formulas.opening import evaluator_of
from tests.support.formula_books import Stored, as_calculated, make_book, stored_values
from tests.support.random_formulas import same
from xlaic.audit.stored.verification import verify
from xlaic.batch.calc import calculate
from xlaic.engine.rules import load_rules
from xlaic.files.structure import read_book
from xlaic.formulas import Place, Range
from xlaic.formulas.passes import compute
from xlaic.formulas.shared_ranges import cut
from xlaic.formulas.sheets import CellIndex, Task, WorkingSheet
from xlaic.reading.addresses import Area

RANGES = {
    "growing": "{column}$1:{column}{row}",
    "shrinking": "{column}{row}:{column}${last}",
    "sliding": "{column}{row}:{column}{end}",
    "fixed": "{column}$1:{column}${last}",
    "whole": "{column}:{column}",
}
# A holds amounts, B labels and C small whole numbers.
TOTALS = [f"{name}({{A}})" for name in ("SUM", "AVERAGE", "MIN", "MAX", "COUNT", "COUNTA", "COUNTBLANK")]
WITH_KEYS = [
    "COUNTIF({B},B{row})",
    "COUNTIF({A},A{row})",
    'COUNTIF({B},"<>"&B{row})',
    'COUNTIF({B},"")',
    'COUNTIF({B},"f*")',
    'COUNTIF({A},"<="&A{row})',
    'COUNTIFS({A},">"&A{row},{B},B{row},{C},C{row})',
    'COUNTIFS({C},">0",{C},"<="&C{row})',
    "SUMIF({B},B{row},{A})",
    'SUMIF({C},"<"&C{row},{A})',
    'AVERAGEIF({A},">="&A{row})',
    'SUMIFS({A},{C},">="&C{row},{B},B{row})',
    "MAXIFS({A},{B},B{row})",
    "RANK(A{row},{A})",
    "RANK.AVG(C{row},{C},1)",
    "MATCH(B{row},{B},0)",
]
ODD_CELLS = [None, "", "text", "3", True, "=1/0", "=NA()", "=UNKNOWN()", '=""', 0.1 + 0.2, "=0.1+0.2", "f*", "~", "?"]


def records(generator, count):
    amounts = [0.3, -0.3, 0.1, 0.2, 0, 1e15, -1e15, *(round(generator.uniform(-9, 9), 2) for _ in range(20))]
    labels = ["fire", "Fire", "flood", "motor"]
    return [[generator.choice(amounts), generator.choice(labels), generator.randrange(5)] for _ in range(count)]


def book(rows, formulas, kinds):
    def written(formula, kind, row):
        places = {"row": row, "last": len(rows), "end": row + len(rows) // 2}
        return "=" + formula.format(row=row, **{c: RANGES[kind].format(column=c, **places) for c in "ABC"})

    copies = [[written(f, kind, row) for f in formulas for kind in kinds] for row in range(1, len(rows) + 1)]
    return make_book({"S": {"A1": rows, "E1": copies}})


def outcomes(data):
    """Each formula's value, or else why it has none."""
    sheet = compute(read_book(data), load_rules(), trust=False).sheets["s"]
    held = {(row, column): sheet.columns[column][row] for row, column in sheet.tasks}
    return {place: (str(cell.cause), cell.reason) if type(cell) is Task else cell for place, cell in held.items()}


def cut_finely(monkeypatch):
    """So that sixty rows meet every kind of piece."""
    for module in ("shared_ranges", "functions.aggregates", "functions.criteria"):
        monkeypatch.setattr(f"xlaic.formulas.{module}.SHORT", 3)
    monkeypatch.setattr("xlaic.formulas.shared_ranges._ROUND_NUMBERS", (4, 16))
    monkeypatch.setattr("xlaic.formulas.shared_ranges._READ_WHOLE", 1)


def test_pieces_cover_a_range_once_and_are_few():
    generator = random.Random(1)
    for _ in range(500):
        start = generator.randrange(100_000)
        stop = start + generator.randrange(1, 10 ** generator.randrange(1, 7))
        starts, stops = zip(*cut(start, stop), strict=True)
        assert (*starts, stop) == (start, *stops)
        assert len(set(starts)) == len(starts) <= 7


@pytest.mark.parametrize("seed", range(8))
def test_pieces_give_exactly_what_whole_ranges_give(seed, monkeypatch):
    generator = random.Random(seed)
    rows = records(generator, 60)
    for _ in range(seed * 2):
        generator.choice(rows)[generator.randrange(3)] = generator.choice(ODD_CELLS)
    data = book(rows, [*TOTALS, *WITH_KEYS, "XLOOKUP(C{row},{C},{A})"], list(RANGES)[:4])
    whole = outcomes(data)  # sixty rows are too few to be cut
    cut_finely(monkeypatch)
    assert outcomes(data) == whole


def test_long_ranges_agree_with_libreoffice(office, tmp_path):
    generator = random.Random(1)
    rows = records(generator, 200)
    for row in rows:
        row[0] = round(generator.lognormvariate(3, 1), 1)
    path = tmp_path / "book.xlsx"
    path.write_bytes(book(rows, [*TOTALS, *WITH_KEYS], ["growing", "shrinking", "fixed"]))
    calculated = calculate(path.read_bytes())
    ours, theirs = stored_values(calculated.data)["S"], office.recalculate(path)["S"]
    assert calculated.findings == []
    assert [cell for cell, value in ours.items() if not same(value, theirs.get(cell))] == []


def test_a_running_sum_is_rounded_only_once():
    generator = random.Random(2)
    amounts = [generator.randrange(-999, 999) * 2.0 ** generator.choice([-10, 0, 40]) for _ in range(1300)]
    found = outcomes(book([[amount] for amount in amounts], ["SUM({A})"], ["growing"]))
    assert list(found.values()) == [float(total) for total in accumulate(map(Fraction, amounts))]


@pytest.fixture
def cells_visited(monkeypatch):
    """A count of the cells that are read, or searched for formulas."""
    counts, read, within = [], WorkingSheet._read, CellIndex.within

    def counted_read(sheet, area):
        counts.append(sheet.used(area).bottom - area.top + 1)
        return read(sheet, area)

    def counted_within(index, area):
        for position in within(index, area):
            counts.append(1)
            yield position

    monkeypatch.setattr(WorkingSheet, "_read", counted_read)
    monkeypatch.setattr(CellIndex, "within", counted_within)
    return counts


ROWS = 2000
LINEAR = 250 * ROWS  # reading each running range afresh takes 1,000 cells a row


@pytest.mark.parametrize("kind", RANGES)
def test_work_grows_with_the_rows_even_over_formulas(kind, cells_visited):
    rows = [[f"={row % 7}+1", "fire"] for row in range(ROWS)]
    found = outcomes(book(rows, ["SUM({A})+SUMIF({B},B{row},{A})+COUNTIF({A},A{row})"], [kind]))
    assert all(type(value) is float for value in found.values())
    assert sum(cells_visited) < LINEAR


@pytest.mark.parametrize(("step", "rest"), [(1, "A{0}:A$2000"), (-1, "A$1:A{0}")])
def test_a_recursion_through_a_running_range_waits_for_few_cells_at_a_time(step, rest, cells_visited):
    rows = [[f"=B{row + step}+1", f"=MAX({rest.format(row)})"] for row in range(1, ROWS + 1)]
    rows[-1 if step > 0 else 0][0] = 1
    found = outcomes(make_book({"T": {"A1": f"=S!B{ROWS // 2}"}, "S": {"A1": rows}}))
    assert [found[row, 1] for row in range(ROWS)] == list(range(1, ROWS + 1))[::-step]
    assert sum(cells_visited) < LINEAR


def test_changed_inputs_reach_a_running_total_and_are_then_forgotten(cells_visited):
    rows = [[1, f"=A{row}*2", f"=SUM(B$1:B{row})"] for row in range(1, ROWS + 1)]
    evaluator = evaluator_of(make_book({"S": {"A1": rows, "E1": "=SUM(C:C)"}}))
    total, unchanged = Place("S", 0, 4), ROWS * (ROWS + 1)
    assert evaluator.value(total, {Place("S", 499, 0): 11}) == unchanged + 20 * (ROWS - 499)
    assert sum(cells_visited) < LINEAR
    assert evaluator.value(total) == unchanged


def test_stale_running_totals_behind_a_call_are_verified_and_traced_without_the_square(cells_visited):
    rows = [[Stored("=0.5*2", 1), Stored(f"=SUM(A$1:A{row})", row + 0.5)] for row in range(1, ROWS + 1)]
    table = [["model", "AIC"], ["a", Stored("=MAX(B:B)", ROWS)], ["b", ROWS + 2]]
    cells = {"A1": rows, "D1": table, "G1": Stored('=AICWEIGHT("a",D1:E3)', 1 / (1 + math.exp(-1)))}
    result = verify(as_calculated(make_book({"S": cells})), load_rules())
    assert len(result.values["S"]) == ROWS
    assert result.lineage.feeds(Range("S", Area(700, 0, 700, 0))) == {"model", "AIC"}
    assert sum(cells_visited) < LINEAR

"""The public interface: a cell's precedents, and its value under changed inputs."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formulas.opening import evaluator_of
from tests.support.formula_books import Spill, Stored, as_calculated, make_book, stored_values
from xlaic.batch.calc import calculate
from xlaic.formulas import NotComputed, Place, Range
from xlaic.formulas.calculation import Calculation
from xlaic.reading.addresses import address, parse_area

TABLE = [["model", "AIC"], ["Gamma", 100], ["Weibull", 102]]


def cells(text):
    sheet, _, area = text.rpartition("!")
    return Range(sheet or "S", parse_area(area))


def place(text):
    sheet, area = cells(text)
    return Place(sheet, area.top, area.left)


def opened(content, other=(), **options):
    return evaluator_of(make_book({"S": content, "Other": dict(other)}, **options))


def value(evaluator, cell, changes=()):
    return evaluator.value(place(cell), {place(text): new for text, new in dict(changes).items()})


@pytest.fixture
def computed(monkeypatch):
    """The addresses of the formulas that are computed, as that happens."""
    seen, results = [], Calculation.results

    def recording(calculation, task):
        found = results(calculation, task)
        seen.append(address(task.row, task.column))
        return found

    monkeypatch.setattr(Calculation, "results", recording)
    return seen


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=B2+B3*B2", ["B2", "B3"]),
        ("=IF(TRUE,B2,SUM(B2:B9))", ["B2", "B2:B9"]),
        ("=Twice+other!A1", ["Other!C3", "Other!A1"]),
        ("{=SUM(LN(B2:B3))}", ["B2:B3"]),
        ("=AICWEIGHT(A2,A1:B3)", ["A2", "A1:B3"]),
        ("=UNKNOWN(B2)", ["B2"]),
        ("=SUM(OFFSET(A1,B2-99,1,2))", ["A1", "B2", "B2:B3"]),
        ("=1+1", []),
        (7, []),
    ],
)
def test_precedents(formula, expected):
    evaluator = opened({"A1": TABLE, "D1": formula}, names={"Twice": "=2*Other!$C$3"})
    assert sorted(evaluator.precedents(place("D1"))) == sorted(map(cells, expected))


def test_every_cell_of_an_array_formula_belongs_to_it():
    evaluator = opened({"A1": TABLE, "D1:D2": "{=B2:B3*2}"})
    assert evaluator.precedents(place("D2")) == [cells("B2:B3")]
    assert evaluator.formulas_in(cells("A2:F9")) == [place("D1")]


@pytest.mark.parametrize(
    ("content", "changes", "before", "after"),
    [
        ({"D1": "=D2*2", "D2": "=D3+1", "D3": "=B2"}, {"B2": 5}, 202, 12),
        ({"D1": "=D2*2", "D2": "=D3+1", "D3": "=B2"}, {"D2": 4, "B2": 5}, 202, 8),
        ({"D1": "=SUM(B:B)"}, {"B9": 8, "B2": None}, 202, 110),
        ({"D1": "=Twice"}, {"other!C3": 4}, 6, 8),
        ({"D1": "=Other!A1"}, {"B3": 1}, 103, 2),
        ({"D1": "=SUM(E1:E2)", "E1:E2": "{=B2:B3*2}"}, {"B3": 1}, 404, 202),
        ({"D1": "=SUM(E1:E2)", "E1:E2": "{=B2:B3*2}"}, {"B3": 1, "E1": 7}, 404, 9),
        ({"D1": "=SUM(_xlfn.ANCHORARRAY(E1))", "E1": Spill("=B2:B3*2")}, {"B3": 1}, 404, 202),
        ({"D1": "=AICWEIGHT(A2,A1:B3)"}, {"B3": 100}, 1 / (1 + math.exp(-1)), 0.5),
        ({"D1": "=IF(B2>0,1,E1)", "E1": "=B2*3"}, {"B2": -2}, 1, -6),
        ({"D1": "=OFFSET(A1,C1,4)", "C1": 0, "E1": 1, "E2": "=B2*3"}, {"C1": 1, "B2": 2}, 1, 6),
        ({"D1": "=SUM(B1:INDEX(B3:B4,1))"}, {"B2": 1}, 202, 103),
        ({"D1": "=SUM(B1:INDEX(B1:B4,C1))", "C1": 1}, {"C1": 3, "B2": 1}, 0, 103),
        ({"D1": "=B2"}, {"D1": "typed"}, 100, "typed"),
    ],
)
def test_a_value_under_changes_leaves_the_workbook_as_it_was(content, changes, before, after):
    other = {"A1": "=S!B3+1", "C3": 3}
    evaluator = opened({"A1": TABLE, **content}, other, names={"Twice": "=2*Other!$C$3"})
    values = [value(evaluator, "D1", each) for each in (changes, {}, changes, {})]
    assert values == pytest.approx([after, before, after, before])


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ({"D1": Stored("=UNKNOWN(B2)", 5)}, "the function UNKNOWN"),
        ({"D1": Stored("=IF(B2=100,5,E1)", 5), "E1": "=D1"}, "circular reference"),
        ({"D1": "=F3+5", "F1": Spill("=SEQUENCE(IF(B2=100,2,3))")}, "size of the spill at S!F1"),
    ],
)
def test_what_cannot_be_computed_under_the_changes_is_refused(content, why):
    evaluator = evaluator_of(as_calculated(make_book({"S": {"A1": TABLE, **content}})))
    with pytest.raises(NotComputed, match=why):
        value(evaluator, "D1", {"B2": 1})
    assert (value(evaluator, "D1"), value(evaluator, "D1", {"B3": 1})) == (5, 5)


def test_only_what_lies_between_the_changes_and_the_cell_is_computed_again(computed):
    rows = [[row, f"=LN(EXPON.DIST(A{row},$E$2,FALSE))"] for row in range(1, 201)]
    summary = [[50], ["=1/E1"], ["=SUM(B1:B200)"], ["=-2*E3+2"], [Spill("=E3*{1,2}")]]
    evaluator = opened({"A1": rows, "E1": summary})
    value(evaluator, "E4")
    for cell, changes, expected in [
        ("B7", {"A7": 3}, {"B7"}),
        ("B7", {"E1": 40}, {"E2", "B7"}),
        ("B7", {"A8": 3}, set()),
        ("E3", {"A7": 3}, {"B7", "E3"}),
        ("E3", {"E1": 40}, {"E2", "E3", *(f"B{row}" for row in range(1, 201))}),
    ]:
        computed.clear()
        value(evaluator, cell, changes)
        assert sorted(computed) == sorted(expected)
    assert value(evaluator, "E3", {"E1": 40}) == pytest.approx(-200 * math.log(40) - 20100 / 40)


FORMULAS = [
    "={a}+{b}",
    "=SUM(A1:A{above})",
    "=IF({a}>0,{b},Other!A1)",
    "=Scaled-{a}",
    "{{=MAX(A1:A{above}*{a})}}",
    "=INDEX(A1:A{above},1+({a}>0))",
    "=OFFSET(A1,1+({a}>0),0)",
    '=COUNTIF(A1:A{above},">0")',
    "=AICSCORE({a},2)",
    '=AICWEIGHT("a",Other!C1:D2)',
]
NUMBERS = st.integers(-5, 5)


@st.composite
def columns(draw):
    """Three numbers, and then formulas that each refer to cells above them."""
    column = [draw(NUMBERS) for _ in range(3)]
    for above in range(3, draw(st.integers(4, 10))):
        a, b = (f"A{draw(st.integers(1, above))}" for _ in range(2))
        column.append(draw(st.sampled_from(FORMULAS)).format(a=a, b=b, above=above))
    return column


def book_of(column):
    other = {"A1": "=S!A2*2", "C1": [["a", "=S!A1"], ["b", "=S!A3"]]}
    return make_book({"S": {"A1": [[cell] for cell in column]}, "Other": other}, names={"Scaled": "=3*S!$A$3"})


@settings(max_examples=40, deadline=None)
@given(columns(), st.data())
def test_a_value_under_changes_is_that_of_the_edited_workbook(column, data):
    evaluator = evaluator_of(book_of(column))
    edits = data.draw(st.dictionaries(st.integers(0, len(column) - 1), NUMBERS, min_size=1, max_size=3))
    for changes in (edits, {}):
        edited = book_of([changes.get(row, cell) for row, cell in enumerate(column)])
        expected = stored_values(calculate(edited).data)["S"]
        placed = {Place("S", row, 0): number for row, number in changes.items()}
        found = {f"A{row + 1}": evaluator.value(Place("S", row, 0), placed) for row in range(len(column))}
        assert found == pytest.approx(expected)


def test_a_part_that_all_copies_share_follows_its_inputs():
    copies = [[row, f"=A{row}+LN(rate*$D$1)-EXP(beside)+LET(rate,A{row},1*SQRT(rate*rate))"] for row in (1, 2, 3)]
    names = {"rate": "=Other!$A$1", "beside": "=S!$A1"}  # the second moves with the formula
    evaluator = opened({"A1": copies, "D1": 2, "E1": "=SUM(B1:B3)"}, {"A1": "=1+2"}, names=names)
    rest = 12 - sum(map(math.exp, (1, 2, 3)))
    assert evaluator.value(place("E1")) == pytest.approx(rest + 3 * math.log(6))
    assert evaluator.value(place("E1"), {place("Other!A1"): 5}) == pytest.approx(rest + 3 * math.log(10))
    assert evaluator.value(place("E1"), {place("D1"): 7}) == pytest.approx(rest + 3 * math.log(21))

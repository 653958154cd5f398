"""The ordinary functions, against real LibreOffice and against SciPy."""

import math
import random
import subprocess
import sys
from collections import Counter

import pytest
from scipy import stats

from tests.support.formula_books import make_book, stored_values
from tests.support.random_formulas import ROWS, data_rows, same, shapes, works_cell_by_cell, write_call
from xlaic.batch.calc import calculate
from xlaic.formulas.functions import ORDINARY
from xlaic.formulas.special_forms import SPECIAL_FORMS
from xlaic.reading.addresses import address
from xlaic.reading.cells import CellError, Logical

# Older LibreOffice lacks these, so each is compared with a formula that means the same.
TWINS = {
    "XLOOKUP": (
        'XLOOKUP(E3,E1:E12,A1:A12)+XLOOKUP("none",E1:E12,A1:A12,7)',
        "INDEX(A1:A12,MATCH(TRUE,INDEX(E1:E12=E3,0),0))+7",
    ),
    "LET": ("LET(_xlpm.x,A1:A12,_xlpm.m,AVERAGE(_xlpm.x),SUMPRODUCT((_xlpm.x-_xlpm.m)^2))", "DEVSQ(A1:A12)"),
    "FILTER": ("SUM(_xlfn._xlws.FILTER(A1:B12,C1:C12>0.5))", "SUMPRODUCT(A1:B12*(C1:C12>0.5))"),
    "SORT": ("INDEX(_xlfn._xlws.SORT(A1:D12,4,-1),2,1)", "INDEX(A1:A12,MATCH(LARGE(D1:D12,2),D1:D12,0))"),
    "UNIQUE": ("SUM(_xlfn.UNIQUE(B1:B12))", "SUMPRODUCT(B1:B12/COUNTIF(B1:B12,B1:B12))"),
    "SEQUENCE": ("SUMPRODUCT(SEQUENCE(12,1,3,2),A1:A12)", "SUMPRODUCT(2*ROW(A1:A12)+1,A1:A12)"),
    "HSTACK": ("SUMPRODUCT(HSTACK(C1:C12,A1:A12),H1:I12)", "SUMPRODUCT(C1:C12*H1:H12+A1:A12*I1:I12)"),
    "VSTACK": ("SUMPRODUCT(VSTACK(A1:B2,A3:B12),H1:I12)", "SUMPRODUCT(A1:B12,H1:I12)"),
    "SINGLE": ("_xlfn.SINGLE(A1:A12)", "INDEX(A1:A12,ROW())"),
    "ANCHORARRAY": ("SUM(_xlfn.ANCHORARRAY(Z1))", "SUM(Z1:Z12)"),
}
# Each distribution, with the column of data that it suits and the same one in SciPy.
LIKELIHOODS = {
    "NORM.DIST({},2,1.5,FALSE)": ("A", stats.norm(2, 1.5).logpdf),
    "NORM.S.DIST({},FALSE)": ("A", stats.norm().logpdf),
    "LOGNORM.DIST({},0.4,0.9,FALSE)": ("A", stats.lognorm(0.9, scale=math.exp(0.4)).logpdf),
    "GAMMA.DIST({},1.7,1.3,FALSE)": ("A", stats.gamma(1.7, scale=1.3).logpdf),
    "EXPON.DIST({},0.45,FALSE)": ("A", stats.expon(scale=1 / 0.45).logpdf),
    "WEIBULL.DIST({},1.2,2.4,FALSE)": ("A", stats.weibull_min(1.2, scale=2.4).logpdf),
    "BETA.DIST({},1.4,2.2,FALSE)": ("C", stats.beta(1.4, 2.2).logpdf),
    "CHISQ.DIST({},3,FALSE)": ("A", stats.chi2(3).logpdf),
    "T.DIST({},5,FALSE)": ("A", stats.t(5).logpdf),
    "F.DIST({},4,9,FALSE)": ("A", stats.f(4, 9).logpdf),
    "POISSON.DIST({},4.2,FALSE)": ("B", stats.poisson(4.2).logpmf),
    "BINOM.DIST({},12,0.35,FALSE)": ("B", stats.binom(12, 0.35).logpmf),
    "NEGBINOM.DIST({},3,0.4,FALSE)": ("B", stats.nbinom(3, 0.4).logpmf),
    "1-GAMMA.DIST({},1.7,1.3,TRUE)": ("A", stats.gamma(1.7, scale=1.3).logsf),
}


def both(cells, office, tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(make_book({"S": cells}))
    return stored_values(calculate(path.read_bytes()).data)["S"], office.recalculate(path)["S"]


def computed(formula):
    return stored_values(calculate(make_book({"S": {"C1": formula, "A1": [[1], [True], ["2"]]}})).data)["S"].get("C1")


def test_every_function_has_a_proof():
    assert {name for name, _ in shapes()} | set(TWINS) == {*ORDINARY, *SPECIAL_FORMS, "LET"}


@pytest.mark.parametrize("seed", range(3))
def test_functions_agree_with_libreoffice_for_single_values_and_over_ranges(seed, office, tmp_path):
    generator = random.Random(seed)
    cells, calls = {"A1": data_rows(generator)}, {}
    for column, (name, shape) in enumerate(shapes(), 14):
        for row, wrap in enumerate(("={}", "={}", "={}", "{{={}}}"), 20):
            cells[address(row, column)] = formula = wrap.format(write_call(name, shape, generator))
            calls[address(row, column)] = name, formula
        if works_cell_by_cell(name):
            formula = f"{{={write_call(name, shape, generator, over_ranges=True)}}}"
            cells[f"{address(30, column)}:{address(29 + ROWS, column)}"] = formula
            calls |= {address(30 + row, column): (name, formula) for row in range(ROWS)}
    ours, theirs = both(cells, office, tmp_path)
    compared = {cell: call for cell, call in calls.items() if cell in ours}
    for cell, (_, formula) in compared.items():  # of several errors in a range, LibreOffice passes on any one
        if "$G$1:" in formula and isinstance(ours[cell], CellError) and isinstance(theirs.get(cell), CellError):
            theirs[cell] = ours[cell]
    assert [(c, call, ours[c], theirs.get(c)) for c, call in compared.items() if not same(ours[c], theirs.get(c))] == []
    with_a_value = Counter(name for cell, (name, _) in compared.items() if not isinstance(ours[cell], CellError))
    assert {name for name, _ in shapes()} - set(with_a_value) == {"NA"}
    assert len(compared) > 0.85 * len(calls)


def test_an_empty_cell_is_what_it_is_to_libreoffice(office, tmp_path):
    odd = ["N1", "N2", "N3", "N4"]
    forms = ["SWITCH(N1,{},1,2)", "SWITCH({},N1,1,2)", "N1={}", "EXACT(N1,{})", "MATCH({},N1:N1,0)", "COUNTIF(N1,{})"]
    formulas = [form.format(cell) for form in forms for cell in odd]
    generator = random.Random(1)
    rows = data_rows(generator)  # first, so that a new function leaves the data as they are
    for name, shape in shapes():
        arguments = shape.split(",")
        if shape and not set(shape) & set('({"') and name not in ("ISEVEN", "ISODD"):  # to these Excel's blank is 0
            emptied = ([*arguments[:place], "N1", *arguments[place + 1 :]] for place in range(len(arguments)))
            formulas += [write_call(name, ",".join(each), generator) for each in emptied]
    cells = {"A1": rows, "N2": [['=""'], [False], [0]], "P1": [[f"={text}"] for text in formulas]}
    ours, theirs = both(cells, office, tmp_path)
    compared = {f"P{row}": text for row, text in enumerate(formulas, 1) if f"P{row}" in ours}
    assert [text for cell, text in compared.items() if not same(ours[cell], theirs.get(cell))] == []
    assert len(compared) > 0.7 * len(formulas)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=SWITCH(B9,FALSE,1,2)", 2),
        ('=SWITCH(B9,"x",1,5,2,3)', 3),
        ('=SWITCH(B9,"",1,2)', None),
        ("=SWITCH(FALSE,B9,1,2)", None),
        ("=SUM(OFFSET(A1,0,0,,1))", 1),
        ("=SUM(OFFSET(A1,0,0,B9,1))", None),
        ("=ISNA(XLOOKUP(7,A1:A1,A1:A1,,0))", Logical.TRUE),
        ("=XLOOKUP(7,A1:A1,A1:A1,B9)", 0),
        ("=SUM(_xlfn._xlws.SORT(A1:A1,B9))", None),
    ],
)
def test_an_empty_cell_is_not_false_empty_text_or_an_omitted_argument(formula, expected):
    assert computed(formula) == expected


def test_newer_functions_agree_with_their_older_equivalents(office, tmp_path):
    cells = {"A1": data_rows(random.Random(1)), "Z1:Z12": "{=A1:A12*2}"}
    for row, (new, old) in enumerate(TWINS.values(), 1):
        cells |= {f"N{row}": f"={new}", f"O{row}": f"{{={old}}}"}
    ours, theirs = both(cells, office, tmp_path)
    for row in range(1, len(TWINS) + 1):
        assert ours[f"N{row}"] == pytest.approx(theirs[f"O{row}"], rel=1e-9)


def test_log_likelihoods_use_every_claim(office, tmp_path):
    rows = data_rows(random.Random(7))
    cells, expected = {"A1": rows}, {}
    for row, (density, (column, log_density)) in enumerate(LIKELIHOODS.items(), 1):
        terms = f"LN({density.format(f'{column}1:{column}{ROWS}')})"
        cells |= {f"N{row}": f"=SUMPRODUCT({terms})", f"O{row}": f"{{=SUM({terms})}}"}
        total = sum(log_density(line["ABC".index(column)]) for line in rows)
        expected |= {f"N{row}": total, f"O{row}": total}
    for values in both(cells, office, tmp_path):
        assert {cell: values[cell] for cell in expected} == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("NORM.S.DIST(-30,TRUE)", 4.90671392715e-198),
        ("NORM.S.INV(1E-40)", -13.3109213714),
        ("GAMMA.DIST(3670,85492,0.043,TRUE)", 0.312504851841),
        ("GAMMA.DIST(3670,85492,0.043,FALSE)", 0.0281896657583),
        ("GAMMA.DIST(1E-8,7,2,TRUE)", 1.55009919957e-62),
        ("GAMMA.INV(0.41,5603,0.28)", 1563.98257357),
        ("GAMMA.INV(1E-9,0.1,1)", 6.07304836241e-91),
        ("EXPON.DIST(1E-17,0.5,TRUE)", 5e-18),
        ("WEIBULL.DIST(0.01,24,1000,TRUE)", 1e-120),
        ("CHISQ.DIST.RT(400,3)", 2.2138865931e-86),
        ("CHISQ.DIST(13370,13513,TRUE)", 0.192456338595),
        ("CHISQ.INV.RT(1E-20,8)", 112.823203852),
        ("T.DIST(-27,7377,TRUE)", 1.70153473504e-153),
        ("T.DIST.2T(35,92)", 5.85516267951e-55),
        ("T.INV(1E-30,905)", -11.8965833767),
        ("F.DIST.RT(105,2,79)", 5.6338504836e-23),
        ("F.INV.RT(1E-20,3,9)", 103105.231231),
        ("BETA.DIST(0.01,30,2,TRUE)", 3.07e-59),
        ("BETA.INV(1E-20,0.12,0.19)", 9.86409892549e-166),
        ("POISSON.DIST(5,100,TRUE)", 3.26145636672e-36),
        ("POISSON.DIST(4278,4222.3,TRUE)", 0.806629594177),
        ("POISSON.DIST(4278,4222.3,FALSE)", 0.00423078865742),
        ("BINOM.DIST(100,2000,0.25,TRUE)", 3.34709000493e-127),
        ("NEGBINOM.DIST(2,50,0.1,TRUE)", 1.07875e-47),
    ],
)
def test_tails_keep_their_digits(formula, expected):
    """The expected values are those of R 4.2's pgamma, qbeta and so on."""
    assert computed(f"={formula}") == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(("cumulative", "is_loaded"), [("FALSE", False), ("TRUE", True)])
def test_scipy_is_loaded_only_for_a_tail(cumulative, is_loaded, tmp_path):
    table = [["model", "AIC"], ["Gamma", f"=100+GAMMA.DIST(1,2,3,{cumulative})"], ["Weibull", 102]]
    (tmp_path / "book.xlsx").write_bytes(make_book({"S": {"A1": table}}))
    script = "import sys; from xlaic.cli import main; main(['check', 'book.xlsx']); print('scipy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "Weibull" in done.stdout
    assert done.stdout.split()[-1] == str(is_loaded)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-2^2", 4.0),
        ("2^3^2", 64.0),
        ("0.1+0.2=0.3", Logical.TRUE),
        ("0.3-0.2-0.1", 0.0),
        ('1/3&""', "0.333333333333333"),
        ('"#N/A"', "#N/A"),
        ("#N/A", CellError("#N/A")),
        ('"say ""no"""&""""', 'say "no""'),
        ("A3+1", 3.0),
        ("B9", 0.0),
        ("SUM(0.1,0.2,-0.3)", 0.0),
        ("SUM(1E-20,0)", 1e-20),
        ('IF(FALSE,1,)&"x"', "x"),
        ('TRIM(" a\u00a0  b"&CHAR(9))', "a\u00a0 b\t"),
        ('"<a>&"&CHAR(13)&"]]>"', "<a>&\r]]>"),
        ("EXP(1000)", CellError("#NUM!")),
        ("IF(A1=1,5,UNKNOWN())", 5.0),
        ("+".join(["A1"] * 250), 250.0),
        (f'SEARCH("{"a*" * 40}b","{"a" * 200}")', CellError("#VALUE!")),
    ],
)
def test_corners_of_the_language(formula, expected):
    assert computed(f"={formula}") == expected


@pytest.mark.parametrize(
    "formula",
    [
        "SUM(A1:A2)",
        'A2&""',
        "A2=1",
        "COUNTIF(A1:A3,2)",
        '"1,000"+1',
        '"1/2/2020"+1',
        '1E-7&""',
        "0^0",
        "MATCH(2,{3,1,2})",
        "SUM(LN(A1:A3))",
        "SUMPRODUCT(IF(A1:A3=5,1,0))",
        'TEXT(1,"# ?/?")',
        "IFERROR(UNKNOWN(),0)",
        "ISERROR(RAND())",
        'REPT("x",1E9)',
        "SUMPRODUCT(A:XFD*1)",
    ],
)
def test_what_cannot_be_vouched_for_gets_no_value(formula):
    assert computed(f"={formula}") is None

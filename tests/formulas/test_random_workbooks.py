"""Whole random workbooks, computed by `xlaic calc` and by real LibreOffice with the add-in."""

import random

import pytest

from tests.support.formula_books import make_book, parts_of, stored_values
from tests.support.random_formulas import same
from xlaic.batch.calc import calculate
from xlaic.batch.relink import relink
from xlaic.functions import FUNCTIONS
from xlaic.reading.cells import VALUE_ERROR

DENSITIES = {
    "Gamma": ("GAMMA.DIST({},Mean^2/Spread^2,Spread^2/Mean,FALSE)", 2),
    "Lognormal": ("LOGNORM.DIST({},AVERAGE(Losses[log]),STDEV.P(Losses[log]),FALSE)", 2),
    "Weibull": ("WEIBULL.DIST({},1.3,Mean,FALSE)", 2),
    "Exponential": ("EXPON.DIST({},1/Mean,FALSE)", 1),
    "Normal": ("NORM.DIST({},Mean,Spread,FALSE)", 2),
}


def random_book(generator):
    n = generator.randint(15, 60)
    amounts = [[round(generator.gammavariate(2, 600), 2) + 1] for _ in range(n)]
    labels = generator.sample(list(DENSITIES), generator.randint(3, 5))
    last, other_sample = len(labels) + 1, generator.random() < 0.25
    rows = []
    for row, label in enumerate(labels, 2):
        density, k = DENSITIES[label]
        terms = f"LN({density.format(generator.choice(['Claims', 'Losses[paid]', f'Data!$A$2:$A${n + 1}']))})"
        loglik = generator.choice([f"=SUMPRODUCT({terms})", f"{{=SUM({terms})}}"])
        score = generator.choice([f"=-2*B{row}+2*C{row}", f"=AICSCORE(B{row},C{row})"])
        size = "=COUNT(Data!A:A)" + "-1" * (other_sample and row == 3)
        rows.append(
            [label, loglik, k, size, score, f"=Mean*{row}", f"=Spread/{row}", generator.choice(["age", "age+area"])]
        )
    header = ["model", "loglik", "k", "n", "AIC", "estimate", "error", "terms"]

    def table():
        return generator.choice(
            ["Fits", f"'The fits'!$A$1:$H${last}", "'The fits'!$A:$H", f"INDEX(Fits,1,1):INDEX(Fits,{last},8)"]
        )

    def model():
        index = generator.randrange(len(labels))
        return generator.choice(
            [f'"{labels[index].upper()}"', f"'The fits'!A{index + 2}", f"INDEX(Fits,{index + 2},1)"]
        )

    def criterion():
        return generator.choice(["", ',"AIC"', ',"BIC"', ',"AICc"'])

    results = {
        "A1": [
            [
                f"=AICWEIGHT({model()},{table()}{criterion()})",
                f"=LN(EVRATIO({model()},{model()},{table()}{criterion()}))",
                f"=EVTEXT({model()},{model()},{table()})",
                f'=IF(AICCHECK({table()},,,"status")="refused",-1,ROUND(100*A{row},3))',
                f"=AICRESCALE('The fits'!E2,COUNT(Claims),1,1000)+SUM(D$1:D{row})",
            ]
            for row in range(1, 6)
        ],
        f"G1:N{last}": f"{{=AICTABLE({table()}{criterion()})}}",
        f"P1:P{last - 1}": f"{{=AICWEIGHT('The fits'!A2:A{last},{table()})*100}}",
        "R1": [["model", "AIC", "p1", "p2"], ["Gamma", 100, 2, "=Mean/2"], ["Weibull", 101, 1.4, "=Mean"]],
        "A13": [
            ["=AICLAYER(500,1000,R1:U3)", '=AICSURVIVAL(Mean,R1:U3,"Gamma")', "=AICQUANTILE(0.9,R1:U3)"],
            ["=AICCURVECHECK(R1:U3)", "=AICFITCHECK(Claims)", '=INDEX(AICFITREPORT(Claims,"Gamma","","loglik",1),1,1)'],
            ['=INDEX(AICPRICE(Claims,"Gamma","500 xs 500"),2,9)'],
            ['=INDEX(AICFIT(Claims,"Gamma"),2,3)', "=INDEX(AICFITCOUNTS('The fits'!C2:C4),2,3)"],
            [f"=AICWHY({model()},{table()})"],
        ],
        "R20": [["workbook", "compare", "workbook", "frequency"], ["criterion", "AIC", "criterion", "AIC"]],
        "R23": [["flag", 1, "value"], ["label", "family"], ["Simple", "Poisson"]],
        "R27": [["=INDEX(AICRANKBOOK(R20:S21,R23:T23,Fits,R24:S24),1,1)"]],
        "R28": [["=INDEX(AICFITBOOK(T20:U21,R23:T23,'The fits'!C1:C4,R24:S25),1,1)"]],
        "A8": [
            [f'=AICAVERAGE("estimate",{table()})', f'=AICAVERAGESE("estimate","error",{table()})'],
            [f'=AICIMPORTANCE("age",{table()})', "=AICFINGERPRINT(Claims)"],
            [f"=SUM(P1:P{last - 1})", f"=INDEX(AICTABLE({table()}),2,2)"],
            ['=AICWEIGHT("Pareto",Fits)', '=IFERROR(H2&" leads with "&TEXT(L2,"0.0%"),"none")'],
        ],
    }
    columns = [{"header": "paid"}, {"header": "log", "formula": "=LN(Losses[@[paid]])"}]
    return make_book(
        {"Results": results, "The fits": {"A1": [header, *rows]}, "Data": {"A2": amounts}},
        names={
            "Claims": f"=Data!$A$2:$A${n + 1}",
            "Mean": "=AVERAGE(Claims)",
            "Spread": "=STDEV.S(Claims)",
            "Fits": f"='The fits'!$A$1:$H${last}",
        },
        tables=[("Data", f"A1:B{n + 1}", {"name": "Losses", "columns": columns})],
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_random_workbook_gives_the_same_in_libreoffice(seed, office, tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(relink(random_book(random.Random(seed)), "libreoffice").data)
    result, theirs = calculate(path.read_bytes()), office.recalculate(path)
    ours = stored_values(result.data)
    assert result.computed == result.formulas
    for sheet, cells in theirs.items():
        assert {c: (ours[sheet].get(c), cells[c]) for c in cells if not same(ours[sheet].get(c), cells[c])} == {}
    refused = ours["Results"]["D1"] == -1
    assert ours["Results"]["A10"] == (VALUE_ERROR if refused else pytest.approx(100))


def test_the_random_workbooks_call_every_function():
    text = b"".join(parts_of(random_book(random.Random(0))).values()).decode()
    assert [name for name in FUNCTIONS if f"{name}(" not in text] == []

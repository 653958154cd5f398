"""Run in this folder, with release 0.2.0 installed. The records are synthetic."""

import json
import os
import random
import tempfile
from pathlib import Path

import xlsxwriter

from xlaic.catalogue import FUNCTIONS
from xlaic.cli import main
from xlaic.engine.rules import load_rules

draw = random.Random(4)
deductibles = [draw.choice([1000, 1000, 2500]) for _ in range(120)]
# So heavy a tail that several families run to the single-parameter Pareto.
claims = [(round(deductible * draw.paretovariate(1.2), 2), deductible) for deductible in deductibles]
light = [(round(1000 + draw.lognormvariate(7, 1), 2), 1000) for _ in range(120)]


def write_calls(path):
    with xlsxwriter.Workbook(path) as book:
        fit, sheet = book.add_worksheet("Fit"), book.add_worksheet("Claims")
        for row, cells in enumerate([("amount", "deductible"), *light]):
            sheet.write_row(row, 0, cells)
        fit.write_formula("A1", "=AICLAYER(5000,5000,A5:AE14)")
        fit.write_formula("A2", "=AICQUANTILE(0.99,A5:AE14)")
        fit.write_formula("A3", "=AICFITCHECK(Claims!A1:B121)")
        fit.write_array_formula("A5:AE14", '{=AICFIT(Claims!A1:B121,,"5k xs 5k")}')
        fit.write_array_formula("A20:AC34", '{=AICFIT(Claims!A1:B121,"all")}')


with tempfile.TemporaryDirectory() as folder:
    listing, counts, calls = (os.path.join(folder, name) for name in ("claims.csv", "counts.csv", "calls.xlsx"))
    Path(listing).write_text("amount,deductible\n" + "".join(f"{amount},{least}\n" for amount, least in claims))
    Path(counts).write_text("claims,count\n0,820\n1,140\n2,28\n3,9\n4,3\n")
    write_calls(calls)
    layers = ["--layer", "10k xs 10k", "--layer", "unlimited xs 20k"]
    main(
        ["fit", "severity", listing, *layers, "--price-above", "2000", "--claims-per-year", "12", "-o", "severity.xlsx"]
    )
    main(["fit", "frequency", counts, "-o", "frequency.xlsx"])
    main(["calc", calls, "-o", "calls.xlsx"])

for name in ("compare", "segments", "selfcheck"):
    main(["new", name])
Path("claims.csv").write_text("amount,deductible\n" + "".join(f"{amount},{least}\n" for amount, least in light))
Path("counts.csv").write_text("claims,count\n0,820\n1,140\n2,28\n3,9\n4,3\n")
for report in ("severity.json", "fits.csv"):
    main(["fit", "severity", "claims.csv", "--layer", "5k xs 5k", "--claims-per-year", "12", "-o", report])
main(["fit", "frequency", "counts.csv", "-o", "frequency.json"])
names = {
    "functions": {name: [each.name for each in function.parameters] for name, function in FUNCTIONS.items()},
    "rules": {name: rule.waivable for name, rule in load_rules().rules.items()},
}
Path("names.json").write_text(json.dumps(names, indent=1) + "\n")

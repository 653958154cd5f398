"""Times the add-in in real LibreOffice.

From the checkout: python benchmarks/libreoffice.py [weights] [functions] [fitting] [template]

Each figure of the first two parts is the best of three hard recalculations. Every one follows an edit to all the
tables, so that no verdict is left over from the one before. The tables and the claims are synthetic.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # for tests; xlaic itself is timed as installed

import xlsxwriter

from tests.support.libreoffice import Office
from xlaic.hosts.libreoffice import build
from xlaic.hosts.libreoffice.extension import MANIFEST
from xlaic.losses.distributions.severity import SEVERITIES
from xlaic.reading.cells import CellError

TARGET = 10
HEADER = ["model", "loglik", "k", "n", "data", "response", "observation", "unit", "likelihood", "mean", "se", "terms"]
BASIS = ["motor", "claim amount", "claim", "USD", "full"]
XLAIC = "=ORG.XLAIC.FUNCTIONS."
WEIGHT = XLAIC + "AICWEIGHT(A{row},{table})"
# An add-in function that is handed the label and the table's cells, and returns 1.
NOTHING = "=ORG.IDLE.FUNCTIONS.NOTHING(A{row},{table})"
IDLE_ADD_IN = {
    "META-INF/manifest.xml": MANIFEST,
    "functions.idl": "module org { module idle { interface XIdle { any nothing([in] any a, [in] any b); }; }; };",
    "component.py": """
import unohelper
from org.idle import XIdle
class Idle(unohelper.Base, XIdle):
    def __init__(self, context): pass
    def nothing(self, a, b): return 1.0
g_ImplementationHelper = unohelper.ImplementationHelper()
g_ImplementationHelper.addImplementation(Idle, "org.idle.Functions", ("org.idle.Functions",))
""",
    "CalcAddIns.xcu": """<oor:component-data xmlns:oor="http://openoffice.org/2001/registry"
 oor:package="org.openoffice.Office" oor:name="CalcAddIns"><node oor:name="AddInInfo">
<node oor:name="org.idle.Functions" oor:op="replace"><node oor:name="AddInFunctions">
<node oor:name="nothing" oor:op="replace"><prop oor:name="DisplayName"><value xml:lang="en-US">NOTHING</value></prop>
</node></node></node></node></oor:component-data>""",
}
ARGUMENTS = {
    "AICWEIGHT": "A{row},{table}",
    "AICWHY": "A{row},{table}",
    "EVRATIO": 'A{row},"m0",{table}',
    "EVTEXT": 'A{row},"m0",{table}',
    "AICRESCALE": 'B{row},D{row},1000,1,"loglik"',
    "AICSCORE": 'B{row},C{row},"AICc",D{row}',
    "AICCHECK": "{table}",
    "AICTABLE": "{table}",
    "AICAVERAGE": '"mean",{table}',
    "AICAVERAGESE": '"mean","se",{table}',
    "AICIMPORTANCE": '"age",{table}',
    "AICFINGERPRINT": "{means}",
}


def seconds(office, formula, tables, models, calls, columns=9):
    """To recalculate `calls` formulas beside each of `tables` tables, which are `columns` wide."""
    path, generator = office.folder / "timed.xlsx", random.Random(1)
    with xlsxwriter.Workbook(path) as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        decimals = workbook.add_format({"num_format": "0.00"})
        sheet.write("Z1", 500)
        for top in range(0, tables * (models + 2), models + 2):
            sheet.write_row(top, 0, HEADER[:columns], bold)
            table = f"$A${top + 1}:${chr(64 + columns)}${top + models + 1}"
            for model in range(models):
                row = top + model + 1
                cells = [f"m{model}", None, 1 + model % 4, 400, *BASIS, generator.uniform(5, 6), 0.1, "age, area"]
                sheet.write_row(row, 0, cells[:columns])
                sheet.write(row, 1, f"=-$Z$1-{generator.uniform(0, 9)}" if model == 0 else -500 - model / 7, decimals)
                if model < calls:
                    means = f"$J${top + 2}:$J${top + models + 1}"
                    sheet.write(row, 14, formula.format(row=row + 1, table=table, means=means))
    with office.open(path) as book:
        book.ask("calculate_on_request")
        times = []
        for _ in range(3):
            book.write("Sheet1", "Z1", 500 + random.random())
            times.append(book.recalculate())
        answer = book.sheet()["O2"]
    if isinstance(answer, CellError) or str(answer).startswith("REFUSED"):
        sys.exit(f"{formula} gave {answer}")
    return min(times)


def weights(office):
    print(f"{'AICWEIGHT':52}{'xlaic':>9}{'nothing':>9}{'ratio':>7}")
    for title, shape, target in [
        ("10,000 cells over 1,000 tables of 10 models", (1000, 10, 10), f"  target: under {TARGET}"),
        ("1,000 cells over 100 tables of 10 models", (100, 10, 10), ""),
        ("filled down a table of 100 models", (1, 100, 100), ""),
        ("filled down a table of 1,000 models", (1, 1000, 1000), ""),
    ]:
        ours, idle = seconds(office, WEIGHT, *shape), seconds(office, NOTHING, *shape)
        print(f"{title:52}{ours:8.3f}s{idle:8.3f}s{ours / idle:7.1f}{target}")
    for title, formula, shape in [
        ("one array of 1,000 labels", "{{" + XLAIC + "AICWEIGHT(A2:A1001,{table})}}", (1, 1000, 1)),
        ("one array of 10,000 labels", "{{" + XLAIC + "AICWEIGHT(A2:A10001,{table})}}", (1, 10000, 1)),
        ("filled down 100 models, as whole columns", XLAIC + "AICWEIGHT(A{row},A:I)", (1, 100, 100)),
    ]:
        print(f"{title:52}{seconds(office, formula, *shape):8.3f}s")


def functions(office):
    print(f"\n{'One call beside each table':28}{'100 x 10 models':>17}{'1,000 x 10':>12}{'100 x 100':>12}")
    for name in ARGUMENTS:
        formula = f"{XLAIC}{name}({ARGUMENTS[name]})"
        a, b, c = (seconds(office, formula, *size, 1, len(HEADER)) for size in [(100, 10), (1000, 10), (100, 100)])
        print(f"{name:28}{a:16.3f}s{b:11.3f}s{c:11.3f}s")
    whole_column = seconds(office, XLAIC + "AICFINGERPRINT(Z:Z)", 1, 10, 1)
    print(f"{'AICFINGERPRINT(Z:Z), once':28}{whole_column:16.3f}s")


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def fitting(office):
    """A fit, its status and four calls on its table, recalculated as they are when a person edits a claim."""
    path, generator = office.folder / "claims.xlsx", random.Random(1)
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("Claims")
        workbook.add_worksheet("Fit")
        sheet.write_row(0, 0, ["amount", "deductible", "limit"])
        for row in range(1, 2001):
            sheet.write_row(row, 0, [min(1000 + round(generator.lognormvariate(9, 1.6)), 10**6), 1000, 10**6])
    print(f"\n{'2,000 claims':44}{'first fit':>10}{'an edit':>10}{'slowest':>10}{'no change':>11}")
    for title, records, families in [
        ("room for 10,000; Python starts", "Claims!A1:C10001", "default"),
        ("room for 10,000; all 14 families", "Claims!A1:C10001", "all"),
        ("whole columns", "Claims!A:C", "default"),
    ]:
        arguments = f'{records},"{families}",{{"100k xs 100k","500k xs 500k"}}'
        with office.open(path) as book:
            book.write("Claims", "A2", generator.randrange(2000, 9000))
            rows = 15 if families == "all" else 1 + sum(family.default for family in SEVERITIES)
            table = f"A10:AG{9 + rows}"
            first = timed(book.enter, "Fit", table, f"=AICFIT({arguments})", True)
            first += timed(book.sheet, "Fit")
            calls = [f"AICFITCHECK({arguments})", f"AICLAYER(250000,250000,{table})", f"AICQUANTILE(0.995,{table})"]
            for row, call in enumerate([*calls, f"AICSURVIVAL(100000,{table})", f"AICWEIGHT(A11,{table})"], 1):
                book.enter("Fit", f"A{row}", f"={call}")
            edits, costs = [], set()
            for _ in range(7):
                edit = timed(book.write, "Claims", "A3", generator.randrange(2000, 900_000))
                edits.append(edit + timed(book.sheet, "Fit"))
                costs.add(book.sheet("Fit")["A2"])
            if len(costs) < len(edits):
                sys.exit(f"The edits gave only {costs}")
            print(
                f"{title:44}{first:9.3f}s{statistics.median(edits):9.3f}s{max(edits):9.3f}s{book.recalculate():10.3f}s"
            )
    print("target: an edit under 1 s")


def template(office):
    """An edit to one claim of the severity workbook, until Results shows it."""
    generator, source, path = random.Random(2), office.folder / "listing.csv", office.folder / "severity.xlsx"
    amounts = [1000 + generator.lognormvariate(9, 1.6) for _ in range(2000)]
    claims = [f"{amount:.0f},1000,{generator.randrange(2018, 2026)},{generator.choice('ABC')}" for amount in amounts]
    source.write_text("\n".join(["amount,deductible,year,zone", *claims]))
    print(f"\n{'The severity workbook, 2,000 claims':44}{'an edit':>10}{'slowest':>10}")
    for title, terms in [("no terms", ["--trend=0"]), ("a year", []), ("a year and a class", ["--by=zone"])]:
        options = ["--layer=100k xs 100k", "--years=8", "--for=libreoffice", "--force", "-o", path, *terms]
        subprocess.run(["xlaic", "fit", "severity", source, *options], check=True, capture_output=True)
        with office.open(path) as book:
            edits, costs = [], set()
            for _ in range(7):
                edit = timed(book.write, "Claims", "C7", generator.randrange(2000, 900_000))
                edits.append(edit + timed(book.sheet, "Results"))
                costs.add(book.sheet("Results")["D14"])
        if len(costs) < len(edits):
            sys.exit(f"The edits gave only {costs}")
        print(f"{title:44}{statistics.median(edits):9.3f}s{max(edits):9.3f}s")


def main():
    with tempfile.TemporaryDirectory() as folder:
        ours, idle = Path(folder, "xlaic.oxt"), Path(folder, "idle.oxt")
        build(ours)
        with zipfile.ZipFile(idle, "w") as archive:
            for name, text in IDLE_ADD_IN.items():
                archive.writestr(name, text)
        with Office([ours, idle]) as office:
            for part in (weights, functions, fitting, template):
                if part.__name__ in (sys.argv[1:] or [part.__name__]):
                    part(office)


if __name__ == "__main__":
    main()

"""Times `xlaic calc`. From the checkout: python benchmarks/calc.py [libreoffice] [growth] [running] [templates]

Whole processes are timed. Each figure is the best of three runs. The workbooks are synthetic.
"""

import io
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # for tests; xlaic itself is timed as installed

from tests.support.formula_books import make_book, stored_values
from tests.support.libreoffice import Office
from tests.templates.workbooks import NAMES, Filling
from xlaic.batch.relink import relink

SET_SIZE = 10
ALWAYS_RECALCULATE = {"/org.openoffice.Office.Calc/Formula/Load/OOXMLRecalcMode": 0}
# Each is copied down from row 2 to row {last}, beside amounts in A and lines of business in B.
COPIED_DOWN = [
    "SUM(A$2:A{row})",
    "MAX(A{row}:A${last})-AVERAGE(A{row}:A${last})",
    "COUNTIF(A$2:A{row},A{row})",
    "SUMIF(B$2:B{row},B{row},A$2:A{row})",
    'COUNTIFS(B$2:B{row},B{row},A$2:A{row},">"&A{row})',
    "MATCH(A{row},A$2:A{row},0)",
    "COUNTIF(A:A,A{row})",
    'SUMIF(A:A,"<="&A{row})',
    'COUNTIFS(B:B,B{row},A:A,">"&A{row})',
    "VLOOKUP(A{row},A:B,2,FALSE)",
    "RANK(A{row},A:A)",
    "A{row}/SUM(A$2:A${last})",
]


def weights_book(cells, set_size=SET_SIZE):
    """One AICWEIGHT and one score formula for each model, in tables of `set_size`."""
    generator, rows = random.Random(cells), []
    for _ in range(cells // set_size):
        top = len(rows) + 1
        rows.append(["model", "loglik", "k", "AIC", "weight"])
        for row in range(top + 1, top + set_size + 1):
            weight = f"=AICWEIGHT(A{row},$A${top}:$D${top + set_size})"
            rows.append([f"M{row}", generator.uniform(-510, -500), row % 4 + 1, f"=-2*B{row}+2*C{row}", weight])
    return relink(make_book({"Models": {"A1": rows}}), "libreoffice").data


def claims_book(claims):
    """What is worked out for each claim, lookups and ranks over the whole column included."""
    generator, span = random.Random(claims), f"$A$1:$A${claims}"
    rows = [
        [
            round(generator.lognormvariate(7, 1), 2),
            f'=IF(ISNUMBER(A{row}),LN(GAMMA.DIST(A{row},1.2,AVERAGE({span})/1.2,FALSE)),"")',
            f"=SMALL({span},ROW())",
            f'=COUNTIF({span},"<="&A{row})/COUNT({span})',
            f"=INDEX($B$1:$B${claims},MATCH(C{row},{span},0))",
        ]
        for row in range(1, claims + 1)
    ]
    return make_book({"Claims": {"A1": rows}})


def ledger_book(formula, rows):
    """A formula copied down beside amounts that are themselves formulas."""
    generator = random.Random(rows)
    lines = [
        [
            f"=ROUND(D{row}*1.05,0)",
            generator.choice(["fire", "motor", "marine"]),
            "=" + formula.format(row=row, last=rows + 1),
            generator.lognormvariate(7, 1),
        ]
        for row in range(2, rows + 2)
    ]
    return make_book({"Ledger": {"A1": [["amount", "line", "result", "paid"], *lines]}})


def template_book(name, rows):
    """A template filled to its last row, with the sample's rows over and over, or with random records."""
    generator, filling = random.Random(rows), Filling(name, rows)
    # Without the sample's record, which would take the repeats for a mix with it.
    next(row[2] for row in filling.workbook["Call"].rows if row[1].value == "sample").value = None
    if name == "compare":
        ids = list(range(1, rows + 1))
        filling.clear("record_inputs")
        for n in (1, 2):
            filling.set(**{f"record_id_{n}": ids, f"record_loglik_{n}": [generator.uniform(-9, -7) for _ in ids]})
    else:
        inputs = {"severity": "claim_inputs", "frequency": "count_inputs", "segments": "run_inputs"}[name]
        sheet, left, top, right, _ = filling.cells(inputs)
        sample = [row for row in sheet.iter_rows(top, top + rows - 1, left, right, values_only=True) if row[0]]
        for row in range(len(sample), rows):
            values = list(sample[row % len(sample)])
            values[name == "segments"] = f"Record {row}"  # the id, or the run's label
            if name == "severity":
                values[1] = round(values[1] * generator.uniform(0.99, 1), 2)
            for column, value in enumerate(values, left):
                sheet.cell(top + row, column).value = value
    filling.workbook.save(file := io.BytesIO())
    return file.getvalue()


def best_time(command, **options):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def time_calc(folder, data):
    (folder / "book.xlsx").write_bytes(data)
    return best_time([sys.executable, "-m", "xlaic", "calc", "book.xlsx", "-o", "out.xlsx", "--force"], cwd=folder)


def against_libreoffice(folder):
    ours = time_calc(folder, weights_book(10_000))
    with Office(settings=ALWAYS_RECALCULATE) as office:
        office.recalculate(folder / "book.xlsx")  # so that the profile is complete before it is timed
        shutil.copytree(office.folder / "profile", folder / "profile", ignore=shutil.ignore_patterns(".lock"))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        folder / "theirs",
        folder / "book.xlsx",
    ]
    path = os.pathsep.join([str(Path(shutil.which("soffice")).parent), os.defpath])
    theirs = best_time(command, env={"PATH": path, "HOME": str(folder)})
    a, b = (stored_values(file.read_bytes())["Models"] for file in (folder / "out.xlsx", folder / "theirs/book.xlsx"))
    assert all(abs(value - b[cell]) < 1e-9 for cell, value in a.items() if isinstance(value, float))
    print(f"10,000 weights over 10,000 formulas: calc {ours:.2f} s, LibreOffice {theirs:.2f} s")
    print(f"  {theirs / ours:.1f} times as fast (target: 2)")


def report_growth(title, folder, make, size):
    small, large = (time_calc(folder, make(n)) for n in (size, 10 * size))
    print(f"{title}: {size:,} in {small:.2f} s, {10 * size:,} in {large:.2f} s, {large / small:.1f} times (target: 12)")


def growth(folder):
    report_growth("Weights in sets of ten", folder, weights_book, 10_000)
    report_growth("Weights in one set", folder, lambda cells: weights_book(cells, cells), 10_000)
    report_growth("Claims with lookups and ranks", folder, claims_book, 2_000)


def running(folder):
    for formula in COPIED_DOWN:
        report_growth(formula.format(row=2, last="n"), folder, partial(ledger_book, formula), 4_000)


def templates(folder):
    for name in NAMES:
        report_growth(f"Template {name}", folder, partial(template_book, name), 1_000)


JOBS = {"libreoffice": against_libreoffice, "growth": growth, "running": running, "templates": templates}

if __name__ == "__main__":
    for job in sys.argv[1:] or JOBS:
        with tempfile.TemporaryDirectory() as scratch:
            JOBS[job](Path(scratch))

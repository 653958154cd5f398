"""Time `xlaic check` in each format and on each kind of input, and `xlaic.compare`, at one size and ten times it.

usage: python interfaces.py [MODELS [WORD]]     MODELS is the smaller size (10,000); WORD picks jobs by name
"""

import csv
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import xlsxwriter
from make_inputs import COLUMNS, rows

import xlaic


def plain(body):
    return [COLUMNS, *body]


def one_set(body):
    return [["model", "loglik", "k"], *([f"m{index}", row[2], row[3]] for index, row in enumerate(body))]


def refused(body):
    """The last model of each set has another n and another unit."""
    return plain(
        [*row[:4], row[4] + 1, *row[5:8], "USD thousands", row[9]] if row[0] == "mixture" else row for row in body
    )


def audited(body):
    """Rounded as in a paper, with no n, so that every identity and stated result is checked."""
    table = [["Segment", "Model", "logLik", "K", "AIC", "BIC", "Delta AIC", "Weight"]]
    for start in range(0, len(body), 10):
        fits = body[start : start + 10]
        scores = [2 * k - 2 * loglik for _, _, loglik, k, *_ in fits]
        support = [math.exp((min(scores) - score) / 2) for score in scores]
        for (label, name, loglik, k, n, *_), score, share in zip(fits, scores, support, strict=True):
            figures = loglik, k, score, k * math.log(n) - 2 * loglik, score - min(scores), share / sum(support)
            table.append([name, label, *(round(figure, 2) for figure in figures)])
    return table


def formulas(body):
    """Each score is a formula with its value stored."""
    lines = enumerate(body, 2)
    return [[*COLUMNS, "AIC"], *([*row, (f"=2*D{line}-2*C{line}", 2 * row[3] - 2 * row[2])] for line, row in lines)]


def stacked(body):
    tables = (one_set(body[start : start + 10]) for start in range(0, len(body), 10))
    return [row for table in tables for row in (*table, [])]


JOBS = {
    "csv report": (plain, "xlsx", "csv"),
    "text report": (plain, "xlsx", "text"),
    "json report": (plain, "xlsx", "json"),
    "html report": (plain, "xlsx", "html"),
    "xlsx report": (plain, "xlsx", "xlsx"),
    "csv input": (plain, "csv", "csv"),
    "one set": (one_set, "xlsx", "csv"),
    "all refused": (refused, "xlsx", "csv"),
    "all audited": (audited, "xlsx", "csv"),
    "a formula in each row": (formulas, "xlsx", "csv"),
    "stacked tables of ten": (stacked, "xlsx", "csv"),
}


def save(path, table):
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(table)
        return
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(
            tuple, lambda _, row, column, cell, *__: sheet.write_formula(row, column, cell[0], None, cell[1])
        )
        for index, row in enumerate(table):
            sheet.write_row(index, 0, row)


def best_of_three(work):
    times = []
    while len(times) < 3 and sum(times) < 5:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def check(folder, body, shape, ending, form):
    path = folder / f"{shape.__name__}{len(body)}.{ending}"
    if not path.exists():
        save(path, shape(body))
    command = ["xlaic", "check", path, "--format", form, "-o", folder / "report", "--force"]

    def work():
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != (shape is refused):
            sys.exit(f"{shape.__name__}: exit {done.returncode}: {done.stderr}")

    return best_of_three(work)


def compare(body):
    header, *models = one_set(body)
    frame = pd.DataFrame(models, columns=header)
    return best_of_three(lambda: dict(xlaic.compare(frame).weights))


if __name__ == "__main__":
    size, word = int(sys.argv[1]) if sys.argv[1:] else 10_000, "".join(sys.argv[2:])
    bodies = [list(rows(random.Random(2), range(models // 10))) for models in (size, 10 * size)]
    print(f"{'models':24}{size:>10,}{10 * size:>10,}")
    with tempfile.TemporaryDirectory() as folder:
        for name, job in JOBS.items():
            if word in name:
                print(
                    f"{name:24}" + "".join(f"{check(Path(folder), body, *job):8.2f} s" for body in bodies), flush=True
                )
    print(f"{'compare, DataFrame':24}" + "".join(f"{compare(body):8.2f} s" for body in bodies))

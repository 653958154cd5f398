"""Time `xlaic fit` in each format, and `xlaic.fit_severity`, beside SciPy and R scripts, on synthetic claims (Unix).

usage: python fit.py [CLAIMS ...]     by default 2000, 100000 and 1000000
Needs pandas; R with actuar is used when present. Exits 1 if a target is missed.
"""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
FAMILIES = "Exponential,Gamma,Weibull,Pareto,Lognormal,Loglogistic,Burr,Inverse gamma"
TARGETS = {2_000: 2, 1_000_000: 5}  # by the number of claims, how many times as fast as the SciPy script
MOST_MB = 500
SMALL = 10_000  # R is timed up to so many claims
LARGE_WORKBOOK, WORKBOOK_SECONDS, WORKBOOK_MB = 100_000, 5, 400  # to write it, to check it and to compute it
WORKBOOK_JOBS = ("xlsx", "check xlsx", "calc xlsx")
ROUNDS = 3
PYTHON_CALL = "import sys, pandas, xlaic; print(xlaic.fit_severity(pandas.read_csv(sys.argv[1]), sys.argv[2]))"


def write_claims(path, size):
    random = np.random.default_rng(0)
    loss = random.lognormal(8.5, 1.5, 2 * size).round(2)
    deductible, limit = random.choice([500, 1000, 5000], 2 * size), random.choice([100_000, 1_000_000], 2 * size)
    rows = np.column_stack([np.minimum(loss, limit), deductible, limit])[loss > deductible][:size]
    np.savetxt(path, rows, "%.2f", ",", header="amount,deductible,limit", comments="")


def commands(path, size):
    xlaic = [sys.executable, "-m", "xlaic"]
    fit = [*xlaic, "fit", "severity", path, "--families", FAMILIES, "--layer", "500k xs 500k"]
    named = {"SciPy script": [sys.executable, HERE / "fit_baseline.py", path]}
    named |= {form: [*fit, "--format", form] for form in ("csv", "text", "json", "html")}
    named["default set"] = [*xlaic, "fit", "severity", path, "--layer", "500k xs 500k", "--years", "10"]
    named["Python call"] = [sys.executable, "-c", PYTHON_CALL, path, FAMILIES]
    if size <= LARGE_WORKBOOK:
        book = path.with_suffix(".xlsx")
        named["xlsx"] = [*fit, "-o", book, "--force"]
        named["check xlsx"] = [*xlaic, "check", book]
        named["calc xlsx"] = [*xlaic, "calc", book, "-o", book.with_stem("computed"), "--force"]
    if size <= SMALL and shutil.which("Rscript"):
        named["R script"] = ["Rscript", HERE / "fit_baseline.R", path]
    return named


def run(command):
    """Wall seconds, CPU seconds, peak MB and what the command printed; None if it failed."""
    with tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL).pid, 0)
        wall = time.perf_counter() - start
        out.seek(0)
        return None if status else (wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read())


def logliks(table):
    return {row["family"]: float(row["loglik"]) for row in csv.DictReader(table.splitlines())}


def measure(path, size):
    """Print the figures for one file, and return what was missed."""
    named = commands(path, size)
    rounds = [{name: run(command) for name, command in named.items()} for _ in range(ROUNDS)]
    if failed := [name for name in named if not all(each[name] for each in rounds)]:
        print(f"{size:,} claims: {', '.join(failed)} failed")
    medians = {
        name: [statistics.median(each[name][place] for each in rounds) for place in range(3)]
        for name in named
        if name not in failed
    }
    script_wall = medians["SciPy script"][0]
    for name, (wall, cpu, peak) in medians.items():
        print(
            f"{size:>9,} claims  {name:<12} {wall:6.2f} s  CPU {cpu:6.2f} s  {peak:4.0f} MB  {script_wall / wall:4.1f}x"
        )
    ours, theirs = logliks(rounds[0]["csv"][3]), logliks(rounds[0]["SciPy script"][3])
    missed = [*failed, *(f"the maximum of {name}" for name in theirs if ours[name] < theirs[name] - 0.1)]
    wall, _, peak = medians["csv"]
    if script_wall / wall < TARGETS.get(size, 0) or peak > MOST_MB:
        missed.append(f"the time or memory for {size:,} claims")
    if size <= SMALL and script_wall / medians["default set"][0] < TARGETS.get(size, 0):
        missed.append(f"the time of the default set for {size:,} claims")
    for name in medians.keys() & WORKBOOK_JOBS:
        wall, _, peak = medians[name]
        if wall > WORKBOOK_SECONDS or peak > WORKBOOK_MB:
            missed.append(f"the time or memory of {name} for {size:,} claims")
    return missed


def main():
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        for size in map(int, sys.argv[1:] or sorted([*TARGETS, LARGE_WORKBOOK])):
            path = Path(folder, "claims.csv")
            write_claims(path, size)
            missed += measure(path, size)
    return f"missed: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main())

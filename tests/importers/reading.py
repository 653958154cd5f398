"""Looking into tables of fits, and at what the engine says of them."""

import ast
import csv
import re
import shutil
import subprocess
import sys
from importlib.resources import files

import pytest

import xlaic
from xlaic.functions import evaluate
from xlaic.importers import from_fits

DECLARED = {"response": "outcome", "observation": "policy", "unit": "count"}
# As in pyproject.toml: glum, and the pandas that lifelines needs, have no wheels for Python 3.15.
ABSENT = ("glum", "lifelines") if sys.version_info >= (3, 15) else ()
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def by_label(table):
    header, *rows = table
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def read(fit, **declared):
    return by_label(from_fits({"A": fit}, **declared))["A"]


def alarms(table, criterion=None):
    return [str(finding) for finding in xlaic.compare(table, criterion).findings if finding.severity != "note"]


def refusals(table, criterion=None):
    comparison = xlaic.compare(table, criterion)
    assert comparison.status == "refused"
    return [finding.rule for finding in comparison.findings if finding.severity == "error"]


def assert_tie(table):
    """The models are one and the same, and nothing is held against them."""
    comparison = xlaic.compare(table)
    assert comparison.status == "consistent", alarms(table)
    weights = list(comparison.weights.values())
    assert len(weights) > 1
    assert weights == pytest.approx([1 / len(weights)] * len(weights), abs=1e-3)


def read_in_r(folder, book, call):
    """The row that xlaic.R gives for this call on the data frame `book`."""
    book.to_csv(folder / "book.csv", index=False)
    shutil.copy(files("xlaic.importers") / "xlaic.R", folder)
    table = f'xlaic_table(list(R = {call}), response = "outcome", observation = "policy", unit = "count")'
    script = f'source("xlaic.R"); library(survival); book <- read.csv("book.csv"); xlaic_write({table}, "row.csv")'
    run = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return by_label(csv.reader((folder / "row.csv").read_text("utf-8-sig").splitlines()))["R"]


def follow_advice(table):
    """Do just what the refusal says, as a user would in a sheet."""
    [message] = alarms(table)
    [(call, label)] = re.findall(r'=AICRESCALE(\(.*?\)) as the loglik of "(.*?)"', message)
    arguments = [x if isinstance(x, str) else float(x) for x in ast.literal_eval(call)]
    rows = by_label(table)
    rows[label]["loglik"] = evaluate("AICRESCALE", arguments)
    rows[label]["rescaled"] = re.search(r"Put (\S+) in a column headed rescaled", message)[1]
    return list(rows.values())

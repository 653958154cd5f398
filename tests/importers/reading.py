"""Looking into tables of fits, and at what the engine says of them."""

import ast
import re
import shutil

import pytest

import xlaic
from xlaic.catalogue import evaluate
from xlaic.importers import from_fits

DECLARED = {"response": "outcome", "observation": "policy", "unit": "count"}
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


def follow_advice(table):
    """Do just what the refusal says, as a user would in a sheet."""
    [message] = alarms(table)
    [(call, label)] = re.findall(r'=AICRESCALE(\(.*?\)) as the loglik of "(.*?)"', message)
    arguments = [x if isinstance(x, str) else float(x) for x in ast.literal_eval(call)]
    rows = by_label(table)
    rows[label]["loglik"] = evaluate("AICRESCALE", arguments)
    rows[label]["rescaled"] = re.search(r"Put (\S+) in a column headed rescaled", message)[1]
    return list(rows.values())

"""Short ways to write a table and to run the command line."""

import json
import tomllib
from pathlib import Path
from typing import NamedTuple

import xlaic
from xlaic.cli import main
from xlaic.engine.rules import load_rules
from xlaic.files.delimited import read_delimited
from xlaic.reading.cells import to_cell

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
VOCABULARY = load_rules().vocabulary


def block(*rows):
    """Rows of Python values as a range."""
    return tuple(tuple(map(to_cell, row)) for row in rows)


def grid(text):
    """CSV text as a range; ` / ` parts the rows too."""
    sheet = read_delimited(("sep=,\n" + text.replace(" / ", "\n").strip()).encode(), VOCABULARY)
    return tuple(map(tuple, sheet.rows))


def compared(text, *arguments, **options):
    return xlaic.compare(grid(text), *arguments, **options)


def loud(findings):
    """The rule and cell of each error or warning."""
    return [(finding.rule, finding.cell) for finding in findings if finding.severity != "note"]


def rules_of(comparison):
    return {finding.rule for finding in comparison.findings}


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def files(self):
        return json.loads(self.out)["files"]


def command(capsys, *arguments):
    status = main(list(map(str, arguments)))
    return Ran(status, *capsys.readouterr())


def shipped_rules(*topics):
    paths = [path for topic in topics for path in sorted((ROOT / "rules").glob(f"*/{topic}.toml"))]
    return [entry for path in paths for entry in tomllib.loads(path.read_text("utf-8")).get("rule", ())]

"""xlaic's wheel, installed in real Pyodide under Node, and called as Excel calls an xlwings Lite function."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy.special

from xlaic.functions.definition import as_block
from xlaic.reading.cells import VALUE_ERROR, CellError, Logical, to_cell

ROOT = Path(__file__).parents[2]
OMITTED = object()
ERRORS = {"Value": "#VALUE!", "Num": "#NUM!", "NotAvailable": "#N/A"}


def build_wheel(folder):
    """From a copy, since building leaves files beside the source."""
    source = folder / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "tests"))
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, source], check=True)
    return next(folder.glob("*.whl"))


def _sent(cell):
    if isinstance(cell, CellError):
        return {"type": "Error", "basicType": "Error", "basicValue": cell.code}
    return cell.value if isinstance(cell, Logical) else cell


def _shown(value):
    assert value is not None, "Excel would show 0"
    return CellError(ERRORS[value["errorType"]]) if isinstance(value, dict) else to_cell(value)


class Lite:
    def __init__(self, pyodide, wheel):
        command = ["node", Path(__file__).with_name("lite_runtime.js"), pyodide, wheel]
        self.node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        self.packages = json.loads((pyodide / "node_modules/pyodide/pyodide-lock.json").read_text())["packages"]
        self.message = None  # at the warning sign of the last cell
        self._send(self.packages["scipy"]["version"])

    def _send(self, message):
        print(json.dumps(message), file=self.node.stdin, flush=True)

    def evaluate(self, expression):
        """The value of a Python expression in the driver."""
        self._send(expression)
        while "special" in (reply := json.loads(self.node.stdout.readline())):
            compute = getattr(scipy.special, reply["special"])
            with np.errstate(all="ignore"):
                self._send(compute(*reply["arguments"]).tolist())
        return reply["result"]

    def call(self, name, *arguments):
        """What the cell shows. Excel sends every argument as rows of cells, and an omitted one as null."""
        blocks = (
            None if value is OMITTED else value if type(value) is list else as_block(value) for value in arguments
        )
        sent = [block and [list(map(_sent, row)) for row in block] for block in blocks]
        reply = self.evaluate(f"call({name!r}, {sent!r})")
        if isinstance(reply, dict):
            assert reply["exception"] in ("Refused", "RulesError", "XlaicError"), reply
            self.message = reply["message"]
            return VALUE_ERROR
        block = tuple(tuple(map(_shown, row)) for row in reply)
        return block[0][0] if len(block) == len(block[0]) == 1 else block

"""An evaluator with every formula of a workbook computed."""

from xlaic.engine.rules import load_rules
from xlaic.files.structure import read_book
from xlaic.formulas import Evaluator
from xlaic.formulas.passes import compute


def evaluator_of(data):
    return Evaluator(compute(read_book(data), load_rules(), trust=True))

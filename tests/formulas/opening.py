"""An evaluator with every formula of a workbook computed."""

from xlaic.engine.rules import load_rules
from xlaic.formulas import Evaluator
from xlaic.formulas.passes import compute
from xlaic.workbook.structure import read_book


def evaluator_of(data):
    return Evaluator(compute(read_book(data), load_rules(), trust=True))

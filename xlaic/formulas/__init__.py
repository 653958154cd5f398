"""The evaluator: what a workbook's formulas compute, and from which cells."""

from xlaic.formulas.evaluator import Evaluator
from xlaic.formulas.sheets import Place, Range
from xlaic.formulas.values import NotComputed

__all__ = ["Evaluator", "NotComputed", "Place", "Range"]

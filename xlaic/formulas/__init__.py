"""The evaluator: what a workbook's formulas compute, and from which cells."""

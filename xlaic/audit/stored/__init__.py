"""Holding a workbook's stored values against its formulas."""

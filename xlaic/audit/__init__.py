"""A stranger's workbook: where its tables are, whether its stored values are current, and what its formulas compute."""

"""Reading and patching workbook files."""

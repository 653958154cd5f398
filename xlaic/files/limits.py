"""Sizes past which a file is refused at once. Each is far above what a comparison of models needs."""

MAX_UNPACKED_BYTES = 1_000_000_000  # a file, or all the parts of a zipped workbook
MAX_CELLS = 20_000_000  # the rectangle from a sheet's first cell to its last
MAX_FORMULA_DEPTH = 64  # brackets within brackets, as in Excel

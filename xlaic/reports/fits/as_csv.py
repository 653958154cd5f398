"""The candidate table, which `xlaic check` and the spreadsheet functions accept."""

import csv
from typing import TextIO

from xlaic.batch.fit import FitReport
from xlaic.reading.cells import Cell, csv_safe, to_text


def write(report: FitReport, output: TextIO) -> None:
    header, *rows = report.results.table
    if report.results.options.criterion:  # or the table would be ranked by AIC
        header = (*header, "criterion")
        rows = [(*row, report.results.verdict.criterion) for row in rows]
    # All text is quoted, since a spreadsheet in another locale would split it at a semicolon.
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_field, row) for row in (header, *rows))


def _field(cell: Cell) -> str | float:
    if not isinstance(cell, float):
        return csv_safe(to_text(cell))
    is_count = cell.is_integer() and abs(cell) < 2**53
    return int(cell) if is_count else float(cell)

"""One row for each model. Findings that belong to no model go to the terminal."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import TextIO

from xlaic.batch.outcome import FileReport
from xlaic.engine import wording
from xlaic.reports import Run, models
from xlaic.table.cells import csv_safe

HEADER = "file,sheet,range,set,criterion,findings,model,status,score,delta,weight\n"


def write(reports: Iterable[FileReport], run: Run, output: TextIO) -> None:
    output.write(HEADER)
    for report in reports:
        aside = [report.error or report.outcome] if not report.tables else []
        for line in aside + [wording.finding_line(finding) for finding in report.findings]:
            print(wording.printable(f"{report.path}: {line}"), file=sys.stderr)
        for table, verdict in report.sets():
            rules = " ".join(dict.fromkeys(finding.rule for finding in verdict.findings)) if verdict.findings else ""
            texts = report.path, table.sheet, table.range, verdict.name or "", verdict.criterion or "", rules
            start = ",".join(map(_field, texts))
            rows = [
                f"{start},{_field(label)},{verdict.status if excluded is None else 'excluded'},"
                f"{'' if score is None else score},{'' if delta is None else delta},"
                f"{'' if weight is None else weight}\n"
                for label, score, delta, weight, excluded in models(verdict)
            ]
            output.write("".join(rows))


@lru_cache(maxsize=4096)
def _field(text: str) -> str:
    """The csv module would look at every field of every row; most of ours repeat, or are numbers."""
    text = csv_safe(text)
    return '"{}"'.format(text.replace('"', '""')) if any(mark in text for mark in '",\r\n;\t') else text

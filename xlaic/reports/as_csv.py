"""One row for each model. Findings that belong to no model go to the terminal."""

import math
import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import TextIO

from xlaic.batch.outcome import FileReport
from xlaic.engine import wording
from xlaic.engine.verdict import Verdict
from xlaic.reading.cells import csv_safe, to_text
from xlaic.reports import Run, figures, score_changes, with_exclusions

HEADER = "file,sheet,range,set,criterion,findings,model,status,score,delta,weight"
_QUOTED = frozenset('",\r\n;\t')  # a spreadsheet in another locale splits at the last two


def write(reports: Iterable[FileReport], run: Run, output: TextIO) -> None:
    output.write(f"{HEADER},rescaled_from,score_change\n" if run.rescales else f"{HEADER}\n")
    for report in reports:
        remarks = [wording.finding_line(finding) for finding in report.findings]
        if not report.tables:
            remarks.insert(0, report.error or report.outcome)
        for remark in remarks:
            print(wording.printable(f"{report.path}: {remark}"), file=sys.stderr)
        for table in report.tables:
            place = ",".join(map(_field, (report.path, table.sheet, table.range)))
            output.write("".join([_rows(place, verdict, run.rescales) for verdict in table.verdicts]))


def _rows(place: str, verdict: Verdict, rescales: bool) -> str:
    import orjson  # here, it loads while the workers are already busy

    rules = " ".join(dict.fromkeys(finding.rule for finding in verdict.findings))
    start, status = f"{place},{_field(verdict.name or '')},{verdict.criterion or ''},{rules}", verdict.status
    # orjson writes numbers in full several times as fast as repr, and null for what is not finite.
    numbers = orjson.dumps(list(figures(verdict))).decode()[2:-2].replace("null", "").split("],[")
    if rescales:
        numbers = [f"{text},{adjustment}" for text, adjustment in zip(numbers, _adjustments(verdict), strict=False)]
    labels = map(_field, verdict.labels)
    rows = [f"{start},{label},{status},{text}\n" for label, text in zip(labels, numbers, strict=False)]
    end = "excluded,,,,,\n" if rescales else "excluded,,,\n"
    return "".join(with_exclusions(verdict, rows, lambda model: f"{start},{_field(model.label)},{end}"))


def _adjustments(verdict: Verdict) -> list[str]:
    """Two fields for each model."""
    fields, changes = [","] * len(verdict.labels), score_changes(verdict)
    for each in verdict.adjustments:
        change = changes[each.model]
        fields[each.model] = f"{to_text(each.conversion.change.mark)},{change if math.isfinite(change) else ''}"
    return fields


@lru_cache(maxsize=4096)
def _field(text: str) -> str:
    """The text as a CSV field. Most fields repeat, so caching this is faster than the csv module."""
    text = csv_safe(text)
    return text if _QUOTED.isdisjoint(text) else '"' + text.replace('"', '""') + '"'

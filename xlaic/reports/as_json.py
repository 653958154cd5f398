"""The report for programs: one line for each set, so that a large one can be searched and compared."""

import json
from collections.abc import Iterable
from typing import TextIO

from xlaic import __version__
from xlaic.batch.outcome import FileReport, TableReport
from xlaic.engine.findings import Finding
from xlaic.engine.verdict import Verdict
from xlaic.reports import Run, models

_encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode


def write(reports: Iterable[FileReport], run: Run, output: TextIO) -> None:
    head = {"version": 1, "xlaic": __version__, "rules": {"shipped": run.rules.version, "added": run.added_rules()}}
    output.write(_opened(head, "files"))
    for count, report in enumerate(reports):
        about = {"path": report.path, "sha256": report.sha256, "outcome": report.outcome, "error": report.error}
        about_file = {**about, "findings": [_finding(finding, None) for finding in report.findings]}
        output.write(f"{',' * bool(count)}\n{_opened(about_file, 'sets')}")
        output.writelines(f"{',' * bool(place)}\n {_encode(_set(*pair))}" for place, pair in enumerate(report.sets()))
        output.write("]}")
    output.write(f'],\n"summary": {_encode({"files": run.tally.files, "sets": run.tally.sets})}}}\n')


def _opened(fields: object, name: str) -> str:
    """An object whose last member is a list still to be written."""
    return f'{_encode(fields)[:-1]}, "{name}": ['


def _finding(finding: Finding, sheet: str | None) -> dict[str, object]:
    return {**finding._asdict(), "sheet": finding.sheet or sheet}


def _set(table: TableReport, verdict: Verdict) -> dict[str, object]:
    return {
        "sheet": table.sheet,
        "range": table.range,
        "name": verdict.name,
        "criterion": verdict.criterion,
        "status": verdict.status,
        "reading": table.reading,
        "models": [
            {"label": label, "score": score, "delta": delta, "weight": weight, "excluded": excluded}
            for label, score, delta, weight, excluded in models(verdict)
        ],
        "not_checked": verdict.not_checked,
        "findings": [_finding(finding, table.sheet) for finding in verdict.findings],
    }

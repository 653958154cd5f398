"""What `xlaic check` is asked, and what it finds in a file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from xlaic.engine.findings import Finding
from xlaic.engine.verdict import Verdict
from xlaic.reading.addresses import Area
from xlaic.reading.models.view import Instructions

# Worst first.
Outcome = Literal["unreadable", "failed", "warnings", "no table found", "unverified", "waived", "passed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class Request(NamedTuple):
    rules_files: tuple[str, ...] = ()
    criterion: str | None = None
    ranges: Sequence[tuple[str | None, Area]] = ()  # to read in place of searching, each on a named sheet or the first
    told: Instructions = Instructions()
    encoding: str | None = None
    hashes: bool = True  # whether the report shows them
    exclude: Sequence[str] = ()  # labels of models to leave out
    rescale_to: Sequence[str] = ()  # labels; each set takes the first that it has


class TableReport(NamedTuple):
    sheet: str
    range: str
    reading: Sequence[str]  # how the table was read, in sentences
    verdicts: Sequence[Verdict]


class FileReport(NamedTuple):
    path: str
    sha256: str | None = None
    error: str | None = None
    findings: Sequence[Finding] = ()  # those that belong to no set
    tables: Sequence[TableReport] = ()

    def sets(self) -> Iterator[tuple[TableReport, Verdict]]:
        return ((table, verdict) for table in self.tables for verdict in table.verdicts)

    def labels(self) -> Iterator[str]:
        """Those of the excluded models too."""
        for _, verdict in self.sets():
            yield from verdict.labels
            yield from (exclusion.label for exclusion in verdict.exclusions)

    @property
    def outcome(self) -> Outcome:
        if self.error:
            return "unreadable"
        severities = {finding.severity for finding in self.findings}
        severities.update(finding.severity for _, verdict in self.sets() for finding in verdict.findings)
        if "error" in severities:
            return "failed"
        if "warning" in severities:
            return "warnings"
        if not self.tables:
            return "no table found"
        if any(verdict.not_checked for _, verdict in self.sets()):
            return "unverified"
        return "waived" if any(verdict.status == "waived" for _, verdict in self.sets()) else "passed"


class Tally:
    """Counts of files by outcome and of sets by status, kept while the reports stream past."""

    def __init__(self) -> None:
        self.files: Counter[Outcome] = Counter()
        self.sets: Counter[str] = Counter()

    def add(self, report: FileReport) -> None:
        self.files[report.outcome] += 1
        self.sets.update(verdict.status for table in report.tables for verdict in table.verdicts)

    def exit_status(self, strict: bool) -> int:
        if self.files["unreadable"] or not (self.sets or self.files["failed"]):
            return 2
        return int(bool(self.files["failed"] or (strict and (self.files["warnings"] or self.files["unverified"]))))

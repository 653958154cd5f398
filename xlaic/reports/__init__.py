"""The report formats. Each is a module with `write(reports, run, output)`, imported only when asked for."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from xlaic import __version__
from xlaic.batch.outcome import OUTCOMES, Tally
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import Verdict
from xlaic.engine.wording import counted

FORMATS = {"text": "as_text", "json": "as_json", "csv": "as_csv", "html": "as_html", "xlsx": "as_xlsx"}
STATUSES = ("refused", "waived", "unverified", "consistent")  # worst first


class Run(NamedTuple):
    rules: RuleBook
    tally: Tally  # complete once the reports have all been read

    def summary(self) -> str:
        files = ", ".join(f"{self.tally.files[name]:,} {name}" for name in OUTCOMES if self.tally.files[name])
        sets = ", ".join(f"{self.tally.sets[name]:,} {name}" for name in STATUSES if self.tally.sets[name])
        text = f"{counted(self.tally.files.total(), 'file')}: {files}."
        return f"{text} {counted(self.tally.sets.total(), 'set')}: {sets}." if sets else text

    def added_rules(self) -> dict[str, str]:
        return {source.path: sha256(source.content).hexdigest() for source in self.rules.added}

    def versions(self) -> list[tuple[str, str]]:
        added = [("Added rules", f"{path}, SHA-256 {digest}") for path, digest in self.added_rules().items()]
        return [("xlaic", __version__), ("Shipped rules", self.rules.version), *added]


class Model(NamedTuple):
    label: str
    score: float | None
    delta: float | None
    weight: float | None
    excluded: str | None = None  # the reason


def models(verdict: Verdict) -> Iterator[Model]:
    """In the table's order, the excluded ones too. A figure that is missing or not finite is None."""
    blank = [None] * len(verdict.labels)
    scores, deltas = (
        [x if x - x == 0 else None for x in figures] or blank for figures in (verdict.scores, verdict.deltas)
    )
    rows = list(map(Model, verdict.labels, scores, deltas, verdict.weights or blank))
    for exclusion in reversed(verdict.exclusions):
        rows.insert(exclusion.place, Model(exclusion.label, None, None, None, exclusion.reason))
    return iter(rows)

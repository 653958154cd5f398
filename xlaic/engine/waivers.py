"""The `waive` and `reason` columns."""

import re
from collections.abc import Iterator

from xlaic.engine.findings import Finding
from xlaic.engine.kinds.hit import Hit
from xlaic.engine.phrases import name, quoted
from xlaic.engine.rules import Rule, RuleBook
from xlaic.reading.candidates import Table


class Waivers:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.by_row: dict[int, list[str]] = {}
        self._by_set: dict[tuple[int, str], int] = {}
        if "waive" not in table.columns:
            return
        for row, text in enumerate(table.columns["waive"].keys):
            self.by_row[row] = [word for word in re.split(r"[\s,;]+", text) if word not in ("", "-", "no", "none")]
            for rule in self.by_row[row]:
                if self._reason(row):
                    self._by_set.setdefault((table.set_of(row), rule), row)

    def _reason(self, row: int) -> str:
        reasons = self.table.columns.get("reason")
        return reasons.texts[row] if reasons and reasons.cells[row] in reasons.senses else ""

    def apply(self, rule: Rule, hit: Hit, finding: Finding) -> Finding:
        """A finding about one model is waived in that model's row, one about the set in any of its rows."""
        row = self._by_set.get((self.table.set_of(hit.row), rule.name)) if hit.whole_set else hit.row
        if not rule.waivable or row is None or rule.name not in self.by_row.get(row, ()) or not self._reason(row):
            return finding
        message = f"Waived because {quoted(self._reason(row))}: {finding.message}"
        return finding._replace(severity="note", message=message, waived=True)

    def faults(self, rules: RuleBook) -> Iterator[tuple[int, Finding]]:
        for row, names in self.by_row.items():
            for text in names:
                if fault := self._fault(rules.rules.get(text), row):
                    cell = self.table.address(row, self.table.columns["waive"])
                    yield row, rules.report(fault, cell=cell, model=name(self.table, row), rule=quoted(text))

    def _fault(self, rule: Rule | None, row: int) -> str | None:
        if rule is None:
            return "waiver-unknown"
        if not rule.waivable:
            return "waiver-not-allowed"
        return None if self._reason(row) else "waiver-needs-reason"

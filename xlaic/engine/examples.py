"""Running a rule's own examples, where they are plain tables."""

import csv
from itertools import zip_longest

from xlaic.engine.findings import Finding
from xlaic.engine.rules import Rule, RuleBook
from xlaic.engine.verdict import judge
from xlaic.errors import RulesError
from xlaic.table.candidates import read_table
from xlaic.table.cells import Cell, CellError


def example_grid(text: str) -> list[tuple[Cell, ...]]:
    columns = zip_longest(*csv.reader(text.strip().splitlines()), fillvalue="")
    return [
        tuple(CellError(cell) if cell.startswith("#") else cell for cell in row) for row in zip(*columns, strict=True)
    ]


def example_findings(rule: Rule, rules: RuleBook, side: str) -> list[Finding]:
    """What the rule says of its `passing` or `failing` example."""
    verdicts = judge(read_table(example_grid(rule.entry.get(side, "")), rules.vocabulary), rules)
    return [finding for verdict in verdicts for finding in verdict.findings if finding.rule == rule.name]


def check_examples(rules: RuleBook) -> None:
    for rule in rules.rules.values():
        for side in ("passing", "failing") if "file" in rule.entry else ():
            if side in rule.entry and bool(example_findings(rule, rules, side)) != (side == "failing"):
                verb = "does not fire" if side == "failing" else "fires"
                raise RulesError(f"{rule.entry['file']}: the rule {rule.name} {verb} on its own {side} example.")

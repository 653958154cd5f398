"""Running a rule's own examples, where they are plain tables."""

from collections.abc import Sequence

from xlaic.engine.findings import Finding, Refused
from xlaic.engine.rules import Rule, RuleBook
from xlaic.engine.verdict import judge
from xlaic.errors import RulesError, UnreadableFile
from xlaic.files.delimited import read_delimited, read_delimited_records
from xlaic.reading.models import read_table


def example_findings(rule: Rule, rules: RuleBook, side: str) -> list[Finding]:
    """What the rule says of its `passing` or `failing` example, read as a CSV file is."""
    if not rule.entry.get(side, "").strip():
        return []
    if rule in rules.of_records:
        return [finding for finding in _of_records(rule.entry[side], rules) if finding.rule == rule.name]
    sheet = read_delimited(rule.entry[side].strip().encode(), rules.vocabulary)
    verdicts = judge(read_table(sheet.rows, rules.vocabulary), rules)
    return [finding for verdict in verdicts for finding in verdict.findings if finding.rule == rule.name]


def _of_records(example: str, rules: RuleBook) -> Sequence[Finding]:
    """A listing is one of counts if it has the column claims. A last line that calls a function is passed over."""
    from xlaic.losses.requests.sample import read_sample

    rows = read_delimited_records(example.partition("\n=")[0].strip().encode(), lambda header: header).rows
    try:
        return read_sample(rows, "frequency" if "claims" in rows[0] else "severity", rules).notes
    except Refused as refusal:
        return refusal.findings


def check_examples(rules: RuleBook) -> None:
    """Raises RulesError unless each added rule fires on its failing example, and not on its passing one."""
    for rule in rules.rules.values():
        for side, wrongly in (("passing", "fires"), ("failing", "does not fire")):
            if "file" not in rule.entry or side not in rule.entry:
                continue
            place = f"{rule.entry['file']}: the rule {rule.name}"
            try:
                fires = bool(example_findings(rule, rules, side))
            except UnreadableFile as error:
                raise RulesError(f"{place} has a {side} example that cannot be read. {error}") from error
            if fires != (side == "failing"):
                raise RulesError(f"{place} {wrongly} on its own {side} example.")

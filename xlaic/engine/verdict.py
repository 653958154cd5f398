"""Running the rules over a table, and the verdict on each of its sets."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from xlaic import statistics
from xlaic.engine.findings import SEVERITIES, Finding
from xlaic.engine.kinds import KINDS, cells
from xlaic.engine.kinds.hit import Hit, name, quoted, shown
from xlaic.engine.rules import Rule, RuleBook
from xlaic.engine.scoring import Group, groups
from xlaic.engine.waivers import Waivers
from xlaic.statistics import Criterion
from xlaic.table.candidates import Event, Table

Status = Literal["consistent", "unverified", "waived", "refused"]


class Exclusion(NamedTuple):
    label: str
    reason: str
    place: int  # how many of the ranked models come before it in the table


class Verdict(NamedTuple):
    name: str | None
    status: Status
    criterion: str | None
    findings: Sequence[Finding]  # the gravest first
    not_checked: Sequence[str]  # what must be declared before the set can be called consistent
    undeclared: Sequence[str]  # every column that the rules would have compared
    labels: Sequence[str]
    scores: Sequence[float]  # NaN where a model has none
    deltas: Sequence[float]  # empty when refused, like the weights
    weights: Sequence[float]
    exclusions: Sequence[Exclusion] = ()


class _Found:
    """The findings of each set, and which sets they refuse."""

    def __init__(self, rules: RuleBook) -> None:
        self.rules = rules
        self.findings: dict[int, list[Finding]] = defaultdict(list)
        self.refused: set[int] = set()
        self.not_checked: dict[int, Sequence[str]] = {}

    def add(self, index: int, finding: Finding, refuses: bool = True) -> None:
        self.findings[index].append(finding)
        if refuses and finding.severity == "error":
            self.refused.add(index)

    def add_events(self, sets: Sequence[int], events: Sequence[Event]) -> None:
        for event in events:
            finding = self.rules.report(event.name, None, event.cell, **event.fields)
            for index in sets if event.set is None else [event.set]:
                self.add(index, finding)

    def of(self, index: int) -> Sequence[Finding]:
        found = self.findings.get(index, ())
        return sorted(
            found,
            key=lambda finding: (
                SEVERITIES.index(finding.severity),
                not finding.waived,
                self.rules.order[finding.rule],
            ),
        )


def judge(table: Table, rules: RuleBook, criterion: Criterion | None = None) -> list[Verdict]:
    """One verdict for each set of the table, in its order."""
    found = _Found(rules)
    everything = range(len(table.names))
    found.add_events(everything, table.events)
    if table.excluded:
        for sets, group in groups(table.excluded, criterion):
            _run(group, sets, rules, found, "excluded")
            _report_exclusions(group.table, sets, found)
    verdicts: dict[int, Verdict] = {}
    for sets, group in groups(table, criterion):
        found.add_events(sets, group.events)
        _run(group, sets, rules, found, "used")
        verdicts.update(zip(sets, _verdicts(group, sets, rules, found), strict=True))
    for index in everything if len(verdicts) < len(everything) else ():
        if index not in verdicts:
            found.add_events([index], [Event("models-missing", None, {})])
            verdicts[index] = Verdict(table.names[index], "refused", None, found.of(index), (), (), (), (), (), ())
    if table.excluded:
        return [verdicts[index]._replace(exclusions=_exclusions(table, table.excluded, index)) for index in everything]
    return list(map(verdicts.__getitem__, everything))


def _run(group: Group, sets: Sequence[int], rules: RuleBook, found: _Found, rows: str) -> None:
    table, waivers = group.table, Waivers(group.table)
    explained: set[tuple[int, object]] = set()
    late: list[tuple[int, Finding]] = []
    for rule in rules.applicable(group.declared, group.scoring, rows):
        for hit in _hits(rule, group):
            index = sets[table.set_of(hit.row)]
            if rule.kind == "identity":  # once a convention accounts for a column, its cells are not blamed singly
                if (index, hit.column) in explained:
                    continue
                if rule.entry["outcome"] == "convention":
                    explained.add((index, hit.column))
            if rule.kind == "declared":
                found.not_checked[index] = [*found.not_checked.get(index, ()), *hit.fields["columns"].split(", ")]
            finding = waivers.apply(rule, hit, _finding(rule, group, hit))
            if KINDS[rule.kind].refuses:
                found.add(index, finding)
            else:
                late.append((index, finding))
    for row, finding in waivers.faults(rules) if rows == "used" else ():
        found.add(sets[table.set_of(row)], finding)
    for index, finding in late:
        if index not in found.refused:  # a refused set has no right numbers to hold the author's against
            found.add(index, finding, refuses=False)


def _hits(rule: Rule, group: Group) -> Iterable[Hit]:
    hits, entry = rule.check(group), rule.entry
    if entry.get("once"):
        firsts: dict[int, Hit] = {}
        for hit in hits:
            firsts.setdefault(group.table.set_of(hit.row), hit._replace(whole_set=True))
        hits = firsts.values()
    if "when" in entry:
        hits = _filtered(hits, group, entry["when"], keep=True)
    return _filtered(hits, group, entry["unless"], keep=False) if "unless" in entry else hits


def _filtered(hits: Iterable[Hit], group: Group, condition: Mapping[str, list[str]], keep: bool) -> Iterator[Hit]:
    matching = None
    for hit in hits:
        rows, sets = matching = matching or _matching(group, condition)
        if (group.table.set_of(hit.row) in sets if hit.whole_set else hit.row in rows) == keep:
            yield hit


def _matching(group: Group, condition: Mapping[str, list[str]]) -> tuple[set[int], set[int]]:
    """The rows that have one of the values in each of the columns (any value, if none is listed), and their sets."""
    if not all(role in group.columns for role in condition):
        return set(), set()
    rows = set(range(len(group.table)))
    for role, spellings in condition.items():
        column = group.columns[role]
        senses = cells.senses(column, spellings)
        matching = {cell for cell, sense in column.senses.items() if not senses or sense in senses}
        rows.intersection_update(column.rows_where(matching.__contains__))
    return rows, set(map(group.table.set_of, rows))


def _finding(rule: Rule, group: Group, hit: Hit) -> Finding:
    fields = {"model": name(group.table, hit.row), "criterion": group.criterion.name if group.criterion else "score"}
    column = hit.column
    if column:
        plain = column.meaning.factor == 1 and column.role != "score" and column is group.columns.get(column.role)
        fields |= {"column": column.role if plain else column.header, "value": shown(column, hit.row)}
    elif not hit.whole_set:
        column = group.columns.get("model")
    return rule.finding({**fields, **hit.fields}, group.table.address(hit.row, column) if column else None)


def _verdicts(group: Group, sets: Sequence[int], rules: RuleBook, found: _Found) -> Iterator[Verdict]:
    table, scores = group.table, group.scores
    criterion = group.criterion and group.criterion.name
    undeclared = [role for role in rules.compared if role not in group.columns]
    labels = group.columns["model"].texts if "model" in group.columns else [""] * len(table)
    suspect = not math.isfinite(sum(scores))
    for index, title, (start, stop) in zip(sets, table.names, table.spans(), strict=True):
        values, not_checked = scores[start:stop], found.not_checked.get(index, ())
        status: Status = "unverified" if not_checked else "consistent"
        if suspect and index not in found.refused and not all(map(math.isfinite, values)):
            row = next(row for row in range(start, stop) if not math.isfinite(scores[row]))
            found.add_events([index], [Event("score-overflows", None, {"model": name(table, row)})])
        findings = found.of(index) if index in found.findings else ()
        deltas: Sequence[float] = ()
        weights: Sequence[float] = ()
        if index in found.refused:
            status = "refused"
        else:
            deltas = statistics.deltas(values)
            weights = statistics.weights(deltas)
            if findings and any(finding.waived for finding in findings):
                status = "waived"
        yield Verdict(
            title, status, criterion, findings, not_checked, undeclared, labels[start:stop], values, deltas, weights
        )


def _report_exclusions(table: Table, sets: Sequence[int], found: _Found) -> None:
    for row, reason in enumerate(table.columns["reason"].texts if "reason" in table.columns else ()):
        if reason:
            fields = {"model": name(table, row), "reason": quoted(reason)}
            event = Event("model-excluded", table.address(row, table.columns["use"]), fields)
            found.add_events([sets[table.set_of(row)]], [event])


def _exclusions(table: Table, excluded: Table, index: int) -> list[Exclusion]:
    reasons = excluded.columns.get("reason")
    lines = sorted(table.lines[table.bounds[index] : table.bounds[index + 1]])
    return [
        Exclusion(excluded.label(row), reasons.texts[row] if reasons else "", bisect(lines, excluded.lines[row]))
        for row in excluded.rows(index)
    ]

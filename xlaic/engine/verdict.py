"""The verdict on each set of a table."""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from xlaic import statistics
from xlaic.engine.findings import SEVERITIES, Finding
from xlaic.engine.kinds.hit import Hit
from xlaic.engine.options import Adjustment, rescaled
from xlaic.engine.phrases import name, quoted
from xlaic.engine.rules import RuleBook
from xlaic.engine.running import Firing, run_rules
from xlaic.engine.scoring import Group, groups
from xlaic.engine.waivers import Waivers
from xlaic.reading.candidates import Event, Evidence, Table
from xlaic.statistics import Criterion

Status = Literal["consistent", "unverified", "waived", "refused"]
_NO_EVIDENCE = Evidence((), shows_basis=False)
_SHOWN_BY_FORMULAS = frozenset({"n", "data", "response", "observation", "unit", "likelihood"})


class Exclusion(NamedTuple):
    label: str
    reason: str
    place: int  # how many of the ranked models come before it in the table


class Verdict(NamedTuple):
    name: str | None
    status: Status
    criterion: str | None
    findings: Sequence[Finding]  # the gravest first
    not_checked: Sequence[str] = ()  # what must be declared before the set can be called consistent
    undeclared: Sequence[str] = ()  # every column that the rules would have compared
    labels: Sequence[str] = ()
    scores: Sequence[float] = ()  # NaN where a model has none
    deltas: Sequence[float] = ()  # empty when refused, like the weights
    weights: Sequence[float] = ()
    exclusions: Sequence[Exclusion] = ()
    # Errors that two models alone might not show, each with its model's place, or None if it concerns them all.
    shown_by_set: Sequence[tuple[int | None, Finding]] = ()
    traced: Sequence[str] = ()  # what the formulas behind the scores were seen to compute, or not, in sentences
    adjustments: Sequence[Adjustment] = ()  # that `scores` include


class _Account:
    """What has been found of one set so far."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.findings: list[Finding] = []
        self.of_results: list[Finding] = []  # of the author's own deltas and weights, which never refuse a set
        self.not_checked: list[str] = []
        self.shown_by_set: list[tuple[int | None, Finding]] = []
        self.adjustments: Sequence[Adjustment] = ()

    @property
    def status(self) -> Status:
        if any(finding.severity == "error" for finding in self.findings):
            return "refused"
        if any(finding.waived for finding in self.findings + self.of_results):
            return "waived"
        return "unverified" if self.not_checked else "consistent"

    def listed(self, rules: RuleBook) -> list[Finding]:
        # A refused set has no right numbers to hold the author's against.
        found = self.findings + self.of_results if self.of_results and self.status != "refused" else self.findings
        return sorted(
            found, key=lambda each: (SEVERITIES.index(each.severity), not each.waived, rules.order[each.rule])
        )


def judge(
    table: Table, rules: RuleBook, criterion: Criterion | None = None, rescale_to: Sequence[str] = ()
) -> list[Verdict]:
    """One verdict for each set of the table, in its order. `rescale_to` holds labels."""
    accounts = [_Account(table.evidence.get(index, _NO_EVIDENCE)) for index in range(len(table.names))]
    _enter_events(table.events, table, accounts, rules)
    if table.excluded:
        for sets, group in groups(table.excluded, criterion):
            _enter_excluded(group, [accounts[index] for index in sets], rules)
    verdicts: dict[int, Verdict] = {}
    for sets, group in groups(table, criterion):
        own_accounts = [accounts[index] for index in sets]
        if rescale_to:
            group, adjustments = rescaled(group, rescale_to, criterion)
            for account, own in zip(own_accounts, adjustments, strict=True):
                account.adjustments = own
        _enter_used(group, own_accounts, rules)
        verdicts.update(zip(sets, _verdicts(group, own_accounts, rules), strict=True))
    for index, account in enumerate(accounts):
        if index not in verdicts:
            account.findings.append(rules.report("models-missing"))
            verdicts[index] = Verdict(table.names[index], "refused", None, account.listed(rules))
        if table.excluded:
            verdicts[index] = verdicts[index]._replace(exclusions=_exclusions(table, table.excluded, index))
    return [verdicts[index] for index in range(len(accounts))]


def _enter_events(events: Sequence[Event], table: Table, accounts: Sequence[_Account], rules: RuleBook) -> None:
    waivers = Waivers(table) if any(event.row is not None for event in events) else None
    for event in events:
        finding = rules.report(event.name, event.sheet, event.cell, **event.fields)
        finding = finding._replace(changes_winner=event.changes_winner)
        if waivers and event.row is not None:
            finding = waivers.apply(rules.events[event.name], Hit(event.row, None), finding)
        concerned = accounts if event.set is None else [accounts[event.set]]
        for account in concerned:
            account.findings.append(finding)


def _enter_firings(firings: Iterable[Firing], group: Group, accounts: Sequence[_Account]) -> None:
    for rule, hit, finding, index in firings:
        account = accounts[index]
        asks_for_basis = (
            hit.not_checked and _SHOWN_BY_FORMULAS.issuperset(hit.not_checked) and finding.severity == "note"
        )
        if account.evidence.shows_basis and (asks_for_basis or rule.kind.last_resort):
            continue  # evidence outranks both a missing declaration and a guess from the size of the scores
        if hit.is_symptom and hit.row - group.table.bounds[index] in account.evidence.explained:
            continue
        findings = account.findings if rule.kind.refuses else account.of_results
        findings.append(finding)
        account.not_checked += hit.not_checked
        if rule.kind.needs_whole_set and finding.severity == "error":
            place = None if hit.whole_set else hit.row - group.table.bounds[index]
            account.shown_by_set.append((place, finding))


def _enter_used(group: Group, accounts: Sequence[_Account], rules: RuleBook) -> None:
    waivers = Waivers(group.table)
    _enter_events(group.events, group.table, accounts, rules)
    firings = run_rules(group, rules, "used", waivers)
    _enter_firings((each for each in firings if not each.rule.kind.last_resort), group, accounts)
    guesses = [each for each in firings if each.rule.kind.last_resort and accounts[each.set].status != "refused"]
    explained = {each.hit.row for each in guesses if not each.hit.is_symptom}
    _enter_firings(
        (each for each in guesses if not (each.hit.is_symptom and each.hit.row in explained)), group, accounts
    )
    for row, finding in waivers.faults(rules):
        accounts[group.table.set_of(row)].findings.append(finding)


def _enter_excluded(group: Group, accounts: Sequence[_Account], rules: RuleBook) -> None:
    table = group.table
    _enter_firings(run_rules(group, rules, "excluded", Waivers(table)), group, accounts)
    for row in range(len(table)):
        if reason := table.text("reason", row):
            cell = table.address(row, table.columns["use"])
            finding = rules.report("model-excluded", cell=cell, model=name(table, row), reason=quoted(reason))
            accounts[table.set_of(row)].findings.append(finding)


def _verdicts(group: Group, accounts: Sequence[_Account], rules: RuleBook) -> Iterator[Verdict]:
    table = group.table
    undeclared = [role for role in rules.compared if role not in group.columns]
    labels = group.columns["model"].texts if "model" in group.columns else [""] * len(table)
    criterion = group.criterion.name if group.criterion else None
    for account, title, (start, stop) in zip(accounts, table.names, table.spans(), strict=True):
        scores = group.scores[start:stop]
        if not all(map(math.isfinite, scores)) and account.status != "refused":
            row = next(row for row in range(start, stop) if not math.isfinite(group.scores[row]))
            account.findings.append(rules.report("score-overflows", model=name(table, row)))
        status = account.status
        deltas = [] if status == "refused" else statistics.deltas(scores)
        yield Verdict(
            name=title,
            status=status,
            criterion=criterion,
            findings=account.listed(rules),
            not_checked=list(dict.fromkeys(account.not_checked)),
            undeclared=() if account.evidence.shows_basis else undeclared,
            labels=labels[start:stop],
            scores=scores,
            deltas=deltas,
            weights=statistics.weights(deltas),
            shown_by_set=account.shown_by_set,
            traced=account.evidence.sentences,
            adjustments=account.adjustments,
        )


def _exclusions(table: Table, excluded: Table, index: int) -> list[Exclusion]:
    lines = sorted(table.lines[row] for row in table.rows(index))
    return [
        Exclusion(excluded.label(row), excluded.text("reason", row), bisect(lines, excluded.lines[row]))
        for row in excluded.rows(index)
    ]

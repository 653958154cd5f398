"""A judged set as a workbook shows it: the ranking, the headline, the findings and the selection."""

import math
from collections.abc import Iterable, Iterator, Sequence

from xlaic import statistics
from xlaic.display.display import SELECTION, Display
from xlaic.display.layout import Row
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.queries import JudgedSet, JudgedTable
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import Verdict
from xlaic.reading.cells import Cell, fold, to_text

_TIED_BY_BIC = 0.01
_OF_NOTE = (
    "n",
    "data",
    "fingerprint",
    "response",
    "observation",
    "unit",
    "likelihood",
    "transform",
    "truncation",
    "censoring",
    "case_weights",
    "measure",
    "method",
)


def ranked(table: JudgedTable, criterion: Cell, set_name: Cell = None) -> list[Row]:
    """The set's models, best first. Raises `Refused`."""
    judged = table.candidates(criterion, set_name)
    verdict, by_bic = judged.accepted(), table.candidates("BIC", set_name).verdict
    rows: list[Row] = []
    for place, rank, _, _ in statistics.ranking(verdict.scores):
        row: dict[str, Cell] = {"rank": float(rank), "model": verdict.labels[place]}
        for role in table.table.columns.keys() & {"k", "n", "loglik"}:
            row[role] = table.table.columns[role].numbers[judged.rows[place]]
        row |= {"score": verdict.scores[place], "delta": verdict.deltas[place], "weight": verdict.weights[place]}
        if by_bic.weights:
            row |= {"bic": by_bic.scores[place], "bic weight": by_bic.weights[place]}
        rows.append(row)
    return rows


def number(row: Row, key: str) -> float:
    cell = row.get(key)
    return cell if isinstance(cell, float) else math.nan


def best_of(rows: Sequence[Row], room: int, group: int = 1) -> list[Row]:
    """The rows that fit, and one for the rest. Each has what the sheet needs to work out its weight again."""
    kept = rows if len(rows) <= room else rows[: max(room - 1, 1)]
    rest = rows[len(kept) :]
    weight, bic_weight = (math.fsum(number(row, key) for row in rest if key in row) for key in ("weight", "bic weight"))
    shown: list[Row] = [{**row, "group": float(group), "share shown": 1 - weight} for row in kept]
    if rest:
        has_bic = "bic weight" in rows[0]
        shown.append(
            {"model": f"and {len(rest):,} more", "weight": weight, "bic weight": bic_weight if has_bic else None}
        )
    return shown


def show_ranking(display: Display, block: str, rows: Sequence[Row], criterion: str | None) -> None:
    display.blocks[block] = best_of(rows, display.room(block))
    name = criterion or "Score"
    display.blocks[f"{block} titles"] = [{"score": name, "delta": f"Δ {name}", "weight": f"{name} weight"}]


def share_in_words(weight: float) -> str:
    if weight > 0.995:
        return "over 99%"
    return "under 1%" if weight < 0.005 else f"{weight:.0%}"


def headline(rows: Sequence[Row], criterion: str | None) -> str:
    """Who leads, and by how much. It names the choice of BIC whenever that is another."""
    rows = [row for row in rows if "rank" in row]
    labels = [quoted(to_text(row["model"])) for row in rows]
    if len(rows) == 1:
        return f"{labels[0]} is the only model in use."
    first, second = (share_in_words(number(row, "weight")) for row in rows[:2])
    text = (
        f"By {criterion or 'the scores'}, {labels[0]} leads with {first} of the support, and {labels[1]} has {second}."
    )
    if rows[1]["rank"] == 1:
        text = f"By {criterion or 'the scores'}, {labels[0]} and {labels[1]} share the lead, each with {first}."
    if "bic" not in rows[0] or criterion == "BIC":
        return text
    choice = min(rows, key=lambda row: number(row, "bic"))
    if number(choice, "bic") > number(rows[0], "bic") - _TIED_BY_BIC:
        return f"{text} BIC agrees."
    share = share_in_words(number(choice, "bic weight"))
    return f"{text} BIC disagrees: it chooses {labels[rows.index(choice)]}, with {share}."


def in_workbook(
    findings: Iterable[Finding], sheet: str | None, rules: RuleBook, remedies: bool = False
) -> list[Finding]:
    """The findings, placed on a sheet or on none. With `remedies`, they point to the columns of compare."""
    placed = []
    for finding in findings:
        remedy = (remedies and rules.rules[finding.rule].entry.get("in_workbook")) or finding.remedy
        worded = finding._replace(message=f"{finding.problem} {remedy}".strip(), remedy=remedy)
        placed.append(worded._replace(sheet=sheet, cell=finding.cell if sheet else None))
    return placed


def errors(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.findings if finding.severity == "error"]


def doubts(verdict: Verdict, sheet: str | None, rules: RuleBook) -> list[Finding]:
    """What keeps a ranked set from being called consistent, and any warning."""
    is_consistent = verdict.status == "consistent"
    findings = [finding for finding in verdict.findings if finding.rule != "model-excluded"]  # they are listed apart
    open_points = [finding for finding in findings if finding.severity == "warning" or not is_consistent]
    return in_workbook(open_points, sheet, rules, remedies=True)


def exclusions(verdict: Verdict) -> Iterator[str]:
    if verdict.exclusions:
        reasons = [f"{quoted(each.label)} ({each.reason})" for each in verdict.exclusions]
        yield f"Excluded{f' from {quoted(verdict.name)}' if verdict.name else ''}: {listed(reasons)}."


def label_in(display: Display, name: str, judged: JudgedSet) -> str | None:
    """The label that a cell names, as the set spells it. Raises `Refused`, with the nearest label if there is one."""
    entry = display.inputs.entry(name)
    if not to_text(entry.value):
        return None
    try:
        return judged.verdict.labels[judged.places(judged.counted_as(entry.value))[0]]
    except Refused as refusal:
        remedy = "Choose one from the list in that cell."
        found = refusal.findings[0]
        placed = found._replace(message=f"{found.problem} {remedy}", remedy=remedy, sheet=entry.sheet, cell=entry.cell)
        raise Refused([placed]) from None


def selection(display: Display, judged: JudgedSet, rows: Sequence[Row]) -> str | None:
    """Check Sign-off's selection, and give the label that it describes: the leader's until one is selected."""
    with display.checking(SELECTION):
        label = label_in(display, "selected_model", judged)
        if label is None:
            display.put("selection", f"None is selected yet, so this page describes the leader, {rows[0]['model']}.")
            return to_text(rows[0]["model"])
        row = next(row for row in rows if fold(to_text(row["model"])) == fold(label))
        share = share_in_words(number(row, "weight"))
        place = f"{number(row, 'rank'):.0f} of {len(judged.rows)}"
        display.put("selection", f"It ranks {place}, with {share} of the support.")
        if row["rank"] != 1 and not display.inputs.text("selected_why"):
            display.record(SELECTION, [display.rules.report("selection-unexplained", model=quoted(label))])
        return label
    return None


def undeclared(roles: Sequence[str]) -> str:
    basis = [role for role in roles if role in _OF_NOTE]
    return f"{listed(basis).capitalize()}." if basis else "Nothing."

"""Segments: one pooled model against the same model fitted to each segment.

A segment that took its own best run would gain by the choice, which AIC does not charge for. So all take one model.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xlaic.display import ranking
from xlaic.display.display import Display, Judged
from xlaic.display.inputs import Entry
from xlaic.display.layout import Row
from xlaic.display.ranking import number
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.queries import JudgedTable
from xlaic.engine.rules import RuleBook
from xlaic.reading.cells import Cell, is_blank, key, to_text
from xlaic.reading.fingerprint import TOLERANCE, Fingerprint, parse_fingerprint
from xlaic.reading.models import read_table
from xlaic.reading.numerals import show

ADDS_UP = "The segments make up the pooled set, on the same basis"
FAIR = "Pooled and split are compared like with like"
# Segments have their own records and terms, and each set's verdict covers its convergence and software.
_OWN_TO_A_SET = ("n", "data", "fingerprint", "fixed_effects", "converged", "software", "criterion")
_FIGURES = ("loglik", "k", "n")


class ListedSet(NamedTuple):
    name: Entry
    role: str
    run: Entry
    fingerprint: Entry

    @property
    def title(self) -> str:
        return quoted(to_text(self.name.value))


class Part(NamedTuple):
    """A set, and the run that it carries forward."""

    listed: ListedSet
    run: Row
    row: int  # in the table of the log


def show_split(
    display: Display, log: JudgedTable, sets: Sequence[ListedSet], rankings: Mapping[str, Sequence[Row]]
) -> None:
    rules = display.rules
    with display.checking(ADDS_UP):
        pooled, *segments = parts = _parts(display, log, sets, rankings)
        _require_one_basis(log, parts)
        display.record(ADDS_UP, _partition_doubts(display, pooled, segments))
        table = JudgedTable(read_table(_candidates(log, pooled, segments), rules.vocabulary), rules)
        display.judged.append(Judged(display.inputs.second.sheet, display.inputs.second.cells, table.table, "AIC"))
        judged = table.candidates("AIC", None)
        if found := ranking.errors(judged.verdict):
            raise Refused(ranking.in_workbook(found, None, rules))
        rows = ranking.ranked(table, "AIC")
        display.record(FAIR, _unfairness(rules, segments, rankings[key(pooled.listed.name.value)]))
        ranking.show_ranking(display, "split", rows, "AIC")
        display.say("headline", ranking.headline(rows, "AIC"))
        _show_parts(display, log, parts)
        # The fingerprints are on Sets, and have their own check.
        undeclared = [role for role in judged.verdict.undeclared if role != "fingerprint"]
        display.say("undeclared", ranking.undeclared(undeclared))
        ranking.selection(display, judged, rows)


def _show_parts(display: Display, log: JudgedTable, parts: Sequence[Part]) -> None:
    pooled, *segments = parts
    rows = [{**part.run, "set": to_text(part.listed.name.value), "role": part.listed.role} for part in parts]
    display.blocks["parts"] = rows
    display.say("sums", _sums(pooled, segments))
    data = log.table.text("data", pooled.row) or pooled.listed.title
    display.say("data", f"Pooled: {data}, n = {show(number(pooled.run, 'n'))}.")


def _parts(
    display: Display, log: JudgedTable, sets: Sequence[ListedSet], rankings: Mapping[str, Sequence[Row]]
) -> list[Part]:
    """The pooled set first."""
    rules = display.rules
    pooled = [each for each in sets if each.role == "pooled"]
    segments = [each for each in sets if each.role == "segment"]
    if len(pooled) != 1 or len(segments) < 2:
        raise rules.refusal(
            "segments-not-the-whole", problem="Sets must mark one set as pooled, and two or more as segments"
        )
    runs: dict[ListedSet, dict[str, Row]] = {}
    for each in (*pooled, *segments):
        if key(each.name.value) not in rankings:
            raise display.inputs.wrong(each.name, "a set that has runs on Log, since it has a role")
        runs[each] = {key(run["model"]): run for run in rankings[key(each.name.value)]}
        if not is_blank(each.run.value) and key(each.run.value) not in runs[each]:
            raise display.inputs.wrong(each.run, f"blank, or the label of a run of {each.title} that is in use")
    shared = _best_shared(runs, segments)
    parts = []
    for each, own in runs.items():
        has_no_choice = each.role == "pooled" or len(own) == 1
        label = key(each.run.value) or (next(iter(own)) if has_no_choice else shared)
        if not label:
            raise rules.refusal("segments-share-no-model")
        if any(math.isnan(number(own[label], role)) for role in _FIGURES):
            raise rules.refusal("segments-not-the-whole", problem=f"The run from {each.title} needs loglik, k and n")
        judged = log.candidates("AIC", each.name.value)
        parts.append(Part(each, own[label], judged.rows[judged.places(label)[0]]))
    return parts


def _best_shared(runs: Mapping[ListedSet, Mapping[str, Row]], segments: Sequence[ListedSet]) -> str:
    """The model with the least total AIC among those run in every segment, and if possible on the pooled set too."""
    everywhere = set.intersection(*map(set, runs.values()))
    labels = everywhere or set.intersection(*(set(runs[each]) for each in segments))

    def total(label: str) -> float:
        return math.fsum(number(runs[each][label], "score") for each in segments)

    return min(sorted(labels), key=total, default="")


def _unfairness(rules: RuleBook, segments: Sequence[Part], pooled_runs: Sequence[Row]) -> Iterator[Finding]:
    labels = {key(part.run["model"]): quoted(to_text(part.run["model"])) for part in segments}
    if len(labels) > 1:
        yield rules.report("split-unlike", problem=f"The segments carry different models: {listed([*labels.values()])}")
    elif labels.keys().isdisjoint(key(run["model"]) for run in pooled_runs):
        yield rules.report("split-unlike", problem=f"The pooled set has no run of {listed([*labels.values()])}")


def _shared_basis(log: JudgedTable) -> list[str]:
    roles = log.rules.vocabulary.having("basis")
    return [role for role in roles if role in log.table.columns and role not in _OWN_TO_A_SET]


def _require_one_basis(log: JudgedTable, parts: Sequence[Part]) -> None:
    def sense(role: str, part: Part) -> object:
        column = log.table.columns[role]
        return column.senses.get(column.cells[part.row])

    for part in parts[1:]:
        if differing := [role for role in _shared_basis(log) if sense(role, part) != sense(role, parts[0])]:
            problem = f"{part.listed.title} differs from the pooled set in {listed(differing)}"
            raise log.rules.refusal("segments-not-the-whole", problem=problem)


def _partition_doubts(display: Display, pooled: Part, segments: Sequence[Part]) -> list[Finding]:
    """Raises `Refused` if the segments are seen not to be the pooled records."""
    rules = display.rules

    def refusal(problem: str) -> Refused:
        return rules.refusal("segments-not-the-whole", problem=problem)

    whole, together = number(pooled.run, "n"), _total(segments, "n")
    if together != whole:
        raise refusal(f"The segments' n add up to {show(together)}, but the pooled n is {show(whole)}")
    prints = {part.listed: _fingerprint(display, part) for part in (pooled, *segments)}
    given = [each for each in prints.values() if each]
    if len(given) == len(prints):
        if not _add_up(given[0], given[1:]):
            raise refusal("The segments' fingerprints on Sets do not add up to the pooled one")
        return []
    if len({(part.run["n"], part.run["loglik"]) for part in segments}) < len(segments):
        raise refusal("Two segments have the same n and loglik")
    lacking = [each.title for each, found in prints.items() if not found]
    return [rules.report("segments-unproven", sets=listed(lacking))]


def _fingerprint(display: Display, part: Part) -> Fingerprint | None:
    entry, n = part.listed.fingerprint._replace(label="Fingerprint"), number(part.run, "n")
    found = parse_fingerprint(entry.value)
    if not is_blank(entry.value) and (found is None or found.n != n):
        raise display.inputs.wrong(entry, f"blank, or AICFINGERPRINT of the {show(n)} responses of {part.listed.title}")
    return found


def _add_up(whole: Fingerprint, parts: Sequence[Fingerprint]) -> bool:
    """A sum of both signs can be near 0, so its rounding is measured by the sum of squares."""
    gap = abs(math.fsum(part.sum for part in parts) - whole.sum)
    gap_of_squares = abs(math.fsum(part.sumsq for part in parts) - whole.sumsq)
    return gap <= TOLERANCE * math.sqrt(whole.n * whole.sumsq) and gap_of_squares <= TOLERANCE * whole.sumsq


def _total(parts: Sequence[Part], figure: str) -> float:
    return math.fsum(number(part.run, figure) for part in parts)


def _candidates(log: JudgedTable, pooled: Part, segments: Sequence[Part]) -> list[list[Cell]]:
    """With the fixed effects declared, the engine refuses REML scores, which compare only under the same ones."""
    roles = [*_shared_basis(log), *log.table.columns.keys() & {"data"}]
    basis = [log.table.columns[role].cells[pooled.row] for role in roles]
    return [
        ["model", *_FIGURES, "fixed_effects", *roles],
        ["Pooled", *(pooled.run[figure] for figure in _FIGURES), "pooled", *basis],
        ["Split", *(_total(segments, figure) for figure in _FIGURES), "by segment", *basis],
    ]


def _sums(pooled: Part, segments: Sequence[Part]) -> str:
    text = f"The segments' AICs add up to {_total(segments, 'score'):,.2f}, which is the AIC of the split."
    if math.isnan(bic := _total(segments, "bic")):
        return text
    charge = f"ln {show(number(pooled.run, 'n'))}"
    return f"{text} Their own BICs add up to {bic:,.2f}, which is not its BIC: each parameter must be charged {charge}."

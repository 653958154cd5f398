"""The segments workbook: a log of runs ranked within each set, and then one pooled model against a split."""

from collections.abc import Iterator, Sequence

from xlaic.display import ranking, split
from xlaic.display.display import Display, Judged
from xlaic.display.inputs import Inputs
from xlaic.display.layout import Row
from xlaic.display.split import ListedSet
from xlaic.engine.findings import Refused
from xlaic.engine.phrases import listed
from xlaic.engine.queries import JudgedTable
from xlaic.engine.wording import counted
from xlaic.reading.cells import CellError, Logical, is_blank, key, to_text
from xlaic.reading.models import read_table

LISTED = "Every run is in a set that is listed once on Sets"
RANKS = "The scores of each set can be compared"
DECLARED = "Log declares the basis of each set in full, and no row is set aside"
CHECKS = (LISTED, RANKS, DECLARED, split.ADDS_UP, split.FAIR)
_ROLES = ("pooled", "segment", "other")


def show(display: Display) -> None:
    with display.checking(LISTED):
        sets = list(_listed_sets(display.inputs))
        table = _read_log(display.inputs, sets)
    if display.outcome(LISTED) == "FAIL":
        return
    display.judged.append(Judged(display.inputs.first.sheet, display.inputs.first.cells, table.table, "AIC"))
    rankings = _show_sets(display, table)
    in_use = counted(len(table.table), "run")
    display.say("data", f"{in_use} in use, in {counted(len(table.table.names), 'set')}.")
    parts = [each for each in sets if each.role in ("pooled", "segment")]
    if not parts:
        display.say("headline", "No set is marked as pooled or as a segment on Sets, so there is nothing to show here.")
    elif all(rankings.get(key(each.name.value)) != [] for each in parts):
        split.show_split(display, table, parts, rankings)


def _listed_sets(inputs: Inputs) -> Iterator[ListedSet]:
    seen = set()
    for row in range(1, len(inputs.second.rows)):
        name, role, run, fingerprint = entries = [inputs.second.entry(row, column) for column in range(4)]
        if all(is_blank(entry.value) for entry in entries):
            continue
        if is_blank(name.value) or isinstance(name.value, CellError | Logical) or key(name.value) in seen:
            raise inputs.wrong(name, "a name that no other set has")
        if key(role.value) not in ("", *_ROLES):
            raise inputs.wrong(role, listed([*_ROLES, "blank"], "or"))
        seen.add(key(name.value))
        yield ListedSet(name, key(role.value), run, fingerprint)


def _read_log(inputs: Inputs, sets: Sequence[ListedSet]) -> JudgedTable:
    log, rules = inputs.first, inputs.rules
    if log.is_empty:
        raise rules.refusal("workbook-empty", where=log.sheet, wanted="each run's set, label, loglik, k and n")
    table = read_table(log.rows, rules.vocabulary, origin=log.origin)
    names = {key(each.name.value) for each in sets}
    place = table.columns["set"].position - log.corner.column if "set" in table.columns else 0
    for index, name in enumerate(table.names):
        if key(name) not in names and table.rows(index) and not table.transposed:
            line = table.lines[table.rows(index)[0]] - log.corner.row
            raise inputs.wrong(log.entry(line, place), "the name of a set that is listed on Sets")
    return JudgedTable(table, rules)


def _show_sets(display: Display, judged_table: JudgedTable) -> dict[str, list[Row]]:
    """The ranking of each set by its key, which is empty if the set is refused."""
    table, log, rules = judged_table.table, display.inputs.first, display.rules
    rankings: dict[str, list[Row]] = {}
    shown: list[Row] = []
    beside: list[Row] = [{} for _ in log.rows[1:]]
    room = max(display.room("rankings") // len(table.names), 2)
    for group, name in enumerate(table.names, 1):
        rankings[key(name)] = []
        with display.checking(RANKS):
            judged = judged_table.candidates("AIC", name)
            if found := ranking.errors(judged.verdict):
                raise Refused(ranking.in_workbook(found, log.sheet, rules))
            rankings[key(name)] = ranking.ranked(judged_table, "AIC", name)
            display.record(DECLARED, ranking.doubts(judged.verdict, log.sheet, rules))
            display.say("excluded", *ranking.exclusions(judged.verdict))
            for row, delta, weight in zip(judged.rows, judged.verdict.deltas, judged.verdict.weights, strict=True):
                if not table.transposed:
                    beside[table.lines[row] - log.corner.row - 1] = {"delta": delta, "weight": weight}
        first, *others = ranking.best_of(rankings[key(name)], room, group) or [{"model": "Not ranked: see Checks"}]
        shown += [{**first, "set": to_text(name)}, *others]
    if table.account.set_aside:
        display.record(
            DECLARED, [rules.report("rows-set-aside", where=log.sheet, rows=listed([*table.account.set_aside]))]
        )
    if not display.blocks.get("excluded"):
        display.say("excluded", "None.")
    display.blocks |= {"rankings": shown, "runs": beside}
    return rankings

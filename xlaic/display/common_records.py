"""Compare: models that were fitted on different records, ranked on the records that they all have."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xlaic import statistics
from xlaic.display import ranking
from xlaic.display.display import Display, Judged
from xlaic.display.inputs import Inputs
from xlaic.display.layout import Row
from xlaic.engine.findings import Refused
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.queries import JudgedSet, JudgedTable
from xlaic.reading.cells import Cell, CellError, is_blank, key, to_text
from xlaic.reading.models import read_table

LISTS = "The lists on Records can be matched and ranked"
REFITTED = "The lists declare their basis, and every model was refitted on the common records"
_LARGEST = 1e12
_BASIS = ("data", "response", "observation", "likelihood")


class RecordList(NamedTuple):
    label: str
    k: float
    unit: Cell
    is_refitted: bool
    logliks: dict[str, float]  # by the key of each ID
    ids: dict[str, str]  # as they were typed


def is_in_use(inputs: Inputs) -> bool:
    return not inputs.second.is_empty or any(not is_blank(entry.value) for entry in inputs.entries["record_label"])


def show_common(display: Display) -> tuple[JudgedSet, list[Row]] | None:
    """The judged set and its ranking, unless it is refused."""
    rules = display.rules
    with display.checking(LISTS):
        lists = list(_lists(display.inputs))
        common = _common(display.inputs, lists)
        table = JudgedTable(read_table(_candidates(display.inputs, lists, common), rules.vocabulary), rules)
        display.judged.append(Judged(display.inputs.second.sheet, display.inputs.second.cells, table.table, "AIC"))
        judged = table.candidates("AIC", None)
        if found := ranking.errors(judged.verdict):
            raise Refused(ranking.in_workbook(found, None, rules))
        rows = ranking.ranked(table, "AIC")
        ranking.show_ranking(display, "common", rows, "AIC")
        unrefitted = [quoted(each.label) for each in lists if not each.is_refitted]
        provisional = [rules.report("common-ranking-provisional", models=listed(unrefitted))] if unrefitted else []
        display.record(REFITTED, [*provisional, *ranking.doubts(judged.verdict, None, rules)])
        display.say("common headline", *(each.problem for each in provisional))
        display.say("common headline", f"There are {len(common):,} common records. {ranking.headline(rows, 'AIC')}")
        _show_seeming(display, lists, common, rows)
        return judged, rows
    return None


def _lists(inputs: Inputs) -> Iterator[RecordList]:
    table = inputs.second
    facts = (inputs.entries[f"record_{fact}"] for fact in ("label", "k", "unit", "refitted"))
    for place, (label, k, unit, refitted) in enumerate(zip(*facts, strict=False)):
        logliks, ids = {}, {}
        for row in range(1, len(table.rows)):
            record, loglik = table.entry(row, 2 * place), table.entry(row, 2 * place + 1)
            if is_blank(record.value) and is_blank(loglik.value):
                continue
            if is_blank(record.value) or isinstance(record.value, CellError) or key(record.value) in ids:
                raise inputs.wrong(record, "the record's ID, once in each list")
            ids[key(record.value)] = to_text(record.value)
            logliks[key(record.value)] = inputs.number(loglik, "the record's log-likelihood")
            if abs(logliks[key(record.value)]) > _LARGEST:
                raise inputs.wrong(loglik, "the log-likelihood of one record")
        if not ids and is_blank(label.value):
            continue
        if not ids or is_blank(label.value):
            raise inputs.wrong(label, "the label of the model whose records are listed under it")
        count = inputs.number(k, "the number of parameters")
        if not 0 <= count <= len(ids):
            raise inputs.wrong(k, "from 0 to the number of records")
        yield RecordList(to_text(label.value), count, unit.value, inputs.says_yes(refitted), logliks, ids)


def _common(inputs: Inputs, lists: Sequence[RecordList]) -> set[str]:
    common = set.intersection(*(set(each.ids) for each in lists)) if lists else set()
    if not common:
        raise inputs.rules.refusal("lists-unmatched", problem="No ID on Records is in every list")
    for each in lists:
        if each.is_refitted and (extra := _left_out(each, common)):
            problem = (
                f"{quoted(each.label)} is said to be fitted on just the common records, but has {quoted(extra[0])}"
            )
            raise inputs.rules.refusal("lists-unmatched", problem=problem)
    return common


def _left_out(records: RecordList, common: set[str]) -> list[str]:
    return [text for record, text in records.ids.items() if record not in common]


def _candidates(inputs: Inputs, lists: Sequence[RecordList], common: set[str]) -> list[list[Cell]]:
    basis = [inputs.entry(f"records_{role}").value for role in _BASIS]
    rows: list[list[Cell]] = [["model", "loglik", "k", "n", "unit", *_BASIS]]
    for each in lists:
        loglik = math.fsum(each.logliks[record] for record in common)
        rows.append([each.label, loglik, each.k, float(len(common)), each.unit, *basis])
    return rows


def _show_seeming(display: Display, lists: Sequence[RecordList], common: set[str], rows: Sequence[Row]) -> None:
    """What the sums over different records made it seem."""
    scores = [2 * each.k - 2 * math.fsum(each.logliks.values()) for each in lists]
    deltas = statistics.deltas(scores)
    on_common = {key(row["model"]): row["delta"] for row in rows}
    display.blocks["seeming"] = [
        {
            "model": each.label,
            "pasted": float(len(each.ids)),
            "left out": float(len(each.ids) - len(common)),
            "refitted": "yes" if each.is_refitted else "no",
            "score": score,
            "seeming delta": delta,
            "delta": on_common.get(key(each.label)),
        }
        for each, score, delta in zip(lists, scores, deltas, strict=True)
    ]
    for each in lists:
        if extra := _left_out(each, common):
            display.say("left out", f"From {quoted(each.label)}, {len(extra):,}: {', '.join(extra)}.")
    if "left out" not in display.blocks:
        display.say("left out", "None. Every model has the same records.")
        return
    seeming, leader = quoted(lists[deltas.index(0)].label), quoted(to_text(rows[0]["model"]))
    display.say(
        "reversal",
        f"As pasted, {seeming} seems {sorted(deltas)[1]:,.1f} better than the next, but sums over different records "
        f"cannot be compared. On the common records, {leader} is {ranking.number(rows[1], 'delta'):,.1f} better.",
    )

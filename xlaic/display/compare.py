"""The compare workbook: the fits of any software, rescaled where they are marked, and ranked."""

from collections.abc import Sequence

from xlaic.display import common_records, conversions, ranking
from xlaic.display.display import Display, Judged
from xlaic.display.inputs import Entry, Inputs
from xlaic.display.layout import Row
from xlaic.engine import wording
from xlaic.engine.findings import Refused
from xlaic.engine.phrases import listed
from xlaic.engine.queries import JudgedSet, JudgedTable
from xlaic.reading.candidates import Table
from xlaic.reading.cells import Cell, is_blank, key, to_text
from xlaic.reading.models import read_table
from xlaic.reading.models.account import judgements
from xlaic.statistics import CRITERIA

RANKS = "The scores on Fits can be compared"
DECLARED = "Fits declares the basis in full, with no waiver, and no row is set aside"
CHECKS = (RANKS, DECLARED, common_records.LISTS, common_records.REFITTED)
RESCALE, SUM_OF_LOGS = "rescale", "for logs: sum of ln y"  # the two headers that are the workbook's own
_DESCRIBED = ("data", "n", "response", "observation", "unit", "set")


def show(display: Display) -> None:
    inputs = display.inputs
    has_lists = common_records.is_in_use(inputs)
    on_common = common_records.show_common(display) if has_lists else None
    if not has_lists:
        display.say("common headline", "Records is empty, so there is nothing to show here.")
        ranking.show_ranking(display, "common", [], "AIC")
    if inputs.first.is_empty and has_lists:
        display.say("headline", "Fits is empty. The models on Records are ranked on Common records.")
        outcome = on_common
    else:
        outcome = _show_fits(display)
    if outcome:
        _show_signoff(display, *outcome)
    if on_common and outcome is not on_common:
        display.say("considered", *(to_text(line["line"]) for line in display.blocks["common headline"]))


def _show_fits(display: Display) -> tuple[JudgedSet, list[Row]] | None:
    inputs, rules, sheet = display.inputs, display.rules, display.inputs.first.sheet
    with display.checking(RANKS):
        if inputs.first.is_empty:
            raise rules.refusal("workbook-empty", where=sheet, wanted="each model's loglik, k and n, or its AIC")
        criterion = rules.vocabulary.criterion(inputs.text("criterion"))
        if criterion is None:
            raise inputs.wrong(inputs.entry("criterion"), listed(list(CRITERIA), "or"))
        table = _read(inputs)
        if marked := _marked(inputs, table):
            table, display.blocks["rescaled"] = conversions.rescaled(inputs, table, criterion, marked)
        display.judged.append(Judged(sheet, inputs.first.cells, table, criterion.name))
        judged_table = JudgedTable(table, rules)
        judged = judged_table.candidates(criterion.name, None)
        if found := ranking.errors(judged.verdict):
            raise Refused(ranking.in_workbook(found, sheet, rules, remedies=True))
        rows = ranking.ranked(judged_table, criterion.name)
        ranking.show_ranking(display, "ranking", rows, criterion.name)
        display.say("headline", ranking.headline(rows, criterion.name))
        display.say("ratio", _ratio(display, judged, rows))
        display.say("notes", *_notes(judged, rows))
        display.record(DECLARED, ranking.doubts(judged.verdict, sheet, rules))
        if table.account.set_aside:
            display.record(
                DECLARED, [rules.report("rows-set-aside", where=sheet, rows=listed([*table.account.set_aside]))]
            )
        return judged, rows
    return None


def _read(inputs: Inputs) -> Table:
    """The fits of the set to rank, without the workbook's own two columns."""
    fits = inputs.first
    header = list(map(key, fits.rows[0]))
    own = [place for place, title in enumerate(header) if title in (RESCALE, SUM_OF_LOGS)]
    rows: list[list[Cell]] = [[None if place in own else cell for place, cell in enumerate(row)] for row in fits.rows]
    if "set" in header:
        _keep_one_set(inputs, rows, header.index("set"))
    if "transform" in header:
        _fill_transform(rows, header.index("transform"))
    return read_table(rows, inputs.rules.vocabulary, origin=fits.origin)


def _keep_one_set(inputs: Inputs, rows: list[list[Cell]], place: int) -> None:
    entry = inputs.entry("set_shown")
    sets = {key(row[place]): to_text(row[place]) for row in rows[1:] if not is_blank(row[place])}
    if is_blank(entry.value) and len(sets) <= 1:
        return
    if key(entry.value) not in sets:
        raise inputs.wrong(entry, f"a set of Fits: {listed([*sets.values()], 'or')}" if sets else "blank")
    for row in rows[1:]:
        if key(row[place]) not in ("", key(entry.value)):
            row[:] = [None] * len(row)


def _fill_transform(rows: list[list[Cell]], place: int) -> None:
    """The sheet asks for a transform only of a fit on logs."""
    filled = [row for row in rows[1:] if not all(map(is_blank, row))]
    if any(not is_blank(row[place]) for row in filled):
        for row in filled:
            row[place] = "none" if is_blank(row[place]) else row[place]


def _marked(inputs: Inputs, table: Table) -> dict[int, Entry]:
    """The rows of the table that are to be rescaled, each with its cell for the sum of ln y."""
    fits = inputs.first
    header = list(map(key, fits.rows[0]))
    if RESCALE not in header or table.transposed:
        return {}
    mark = header.index(RESCALE)
    logs = header.index(SUM_OF_LOGS) if SUM_OF_LOGS in header else len(header)
    lines = {row: line - fits.corner.row for row, line in enumerate(table.lines)}
    return {row: fits.entry(line, logs) for row, line in lines.items() if inputs.says_yes(fits.entry(line, mark))}


def _ratio(display: Display, judged: JudgedSet, rows: Sequence[Row]) -> str:
    """A mistyped pick spoils only this sentence."""
    try:
        first = ranking.label_in(display, "pick_first", judged) or rows[0]["model"]
        rivals = [row["model"] for row in rows if row["model"] != first]
        second = ranking.label_in(display, "pick_second", judged) or next(iter(rivals), None)
    except Refused as refusal:
        return refusal.findings[0].message
    return wording.ratio_sentence(*judged.pair(first, second)) if second else ""


def _notes(judged: JudgedSet, rows: Sequence[Row]) -> list[str]:
    notes = [*ranking.exclusions(judged.verdict), *judgements(judged.table)]
    if "bic" not in rows[0]:
        notes.append("BIC is not shown. It needs a stated BIC, or loglik, k and n, for every model.")
    return notes


def _show_signoff(display: Display, judged: JudgedSet, rows: Sequence[Row]) -> None:
    table, verdict = judged.table, judged.verdict
    basis = [f"{role} = {text}" for role in _DESCRIBED if (text := table.text(role, judged.rows[0]))]
    display.say("data", f"{'; '.join(basis)}." if basis else "Nothing is declared of the data.")
    if rescaled := len(display.blocks.get("rescaled", ())):
        display.say("data", f"{wording.counted(rescaled, 'fit')} rescaled to {display.inputs.text('unit_wanted')}.")
    ranking.show_ranking(display, "candidates", rows, verdict.criterion)
    display.say("considered", ranking.headline(rows, verdict.criterion), *ranking.exclusions(verdict))
    display.say("undeclared", ranking.undeclared(verdict.undeclared))
    ranking.selection(display, judged, rows)

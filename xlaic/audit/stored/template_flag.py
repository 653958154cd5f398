"""What a workbook that was made from a template says of itself on its Checks sheet."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from xlaic.engine.findings import Finding
from xlaic.engine.rules import RuleBook
from xlaic.formulas.evaluator import Evaluator
from xlaic.formulas.references import split_sheet
from xlaic.formulas.sheets import Call, Place
from xlaic.formulas.values import NotComputed
from xlaic.functions.definition import as_block, is_block
from xlaic.functions.workbooks import WORKBOOK_CALLS, workbook_display
from xlaic.reading.addresses import address, parse_area
from xlaic.reading.cells import to_text

if TYPE_CHECKING:
    from xlaic.display.display import Judged

Names = Mapping[tuple[str | None, str], str]

# Every release's templates define all of these, and a workbook is taken for a template only if it does.
_NAMES = ("master_flag", "first_failure", "input_outcome", "input_detail", "output_outcome", "output_detail")
_OF_FIRST_SEVERITY = "node_weight"  # only the severity workbook of 0.1.0, which priced by formulas, has this name
VALUES_STATUS, UP_TO_DATE = "plain_values_status", "UP TO DATE"
OWN_SHEET = "xlaic_sheet_"  # and a number: a name on each sheet of a workbook that has one call behind it
_SETTLED = ("PASS", "OPEN", "not run")
_MOST_CHECKS = 1000
_BROKEN = "its checks cannot be worked out, so a part of the Checks sheet may have been deleted or overwritten."


def is_template(names: Names) -> bool:
    return all((None, name) in names for name in _NAMES)


def own_sheets(names: Names) -> set[str]:
    """The sheets whose tables are the inputs of a workbook's one call, or copies of its answer."""
    places = (place for (_, name), place in names.items() if name.startswith(OWN_SHEET))
    return {split_sheet(place)[0] or "" for place in places} if is_template(names) else set()


def own_tables(calls: Iterable[Call], rules: RuleBook) -> Iterator["Judged"]:
    """The tables of models that such a call ranks, which stand for those on its sheets."""
    for call in calls:
        if call.function.name in WORKBOOK_CALLS and is_block(call.result):
            yield from workbook_display(rules, call.function.name, *map(as_block, call.arguments)).judged


def flag_findings(evaluator: Evaluator, names: Names, rules: RuleBook) -> Iterator[Finding]:
    """What the workbook says of itself. It is computed afresh, whatever the file stores."""
    if not is_template(names):
        return
    if (None, _OF_FIRST_SEVERITY) in names:
        yield rules.report("template-prices-unsound")
    with suppress(NotComputed, KeyError):  # the sheet may have been deleted
        for place, status in _texts(evaluator, names[None, VALUES_STATUS]).items():
            if not status.startswith(UP_TO_DATE):
                yield rules.report("template-values-outdated", *place)
    yield from _failures(evaluator, names, rules)


def _failures(evaluator: Evaluator, names: Names, rules: RuleBook) -> Iterator[Finding]:
    """The first check that fails, or else each open point."""
    try:
        outcomes = _texts(evaluator, names[None, "input_outcome"]) | _texts(evaluator, names[None, "output_outcome"])
        details = _texts(evaluator, names[None, "input_detail"]) | _texts(evaluator, names[None, "output_detail"])
    except (NotComputed, KeyError):  # the last for a sheet that has gone
        yield rules.report("template-flag-red", reason=_BROKEN)
        return
    checks = list(zip(outcomes.items(), details.values(), strict=False))
    for (place, outcome), detail in checks:
        if outcome not in _SETTLED:
            yield rules.report("template-flag-red", *place, reason=detail or _BROKEN)
            return
    for (place, outcome), detail in checks:
        if outcome == "OPEN":
            yield rules.report("template-point-open", *place, reason=detail)


def _texts(evaluator: Evaluator, reference: str) -> dict[tuple[str, str], str]:
    """The text of each cell of a column of checks, by its sheet and address."""
    sheet, _, cells = reference.rpartition("!")
    sheet, area = sheet.strip("'").replace("''", "'"), parse_area(cells)
    if area is None or area.bottom - area.top > _MOST_CHECKS:
        raise NotComputed(f"{reference} is no column of checks")
    places = [Place(sheet, row, area.left) for row in range(area.top, area.bottom + 1)]
    return {(sheet, address(place.row, place.column)): to_text(evaluator.value(place)) for place in places}

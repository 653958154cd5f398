"""Compare: the fits that are marked to be rescaled, brought to one unit by the engine's own conversion."""

import math
from collections.abc import Mapping

from xlaic.display.inputs import Entry, Inputs
from xlaic.display.layout import Row
from xlaic.engine import rescaling
from xlaic.engine.findings import Refused
from xlaic.engine.options import with_cells
from xlaic.engine.phrases import described, name
from xlaic.engine.rescaling import Change, Conversion, Unconvertible
from xlaic.engine.scoring import Group
from xlaic.reading.candidates import Table
from xlaic.reading.cells import Cell, is_blank
from xlaic.reading.fingerprint import LOG_BASES
from xlaic.reading.numerals import show
from xlaic.reading.units import Unit
from xlaic.statistics import Criterion

_LOGS_TOLERANCE = 0.01
_LARGEST = 1e12


def rescaled(
    inputs: Inputs, table: Table, criterion: Criterion | None, sums_of_logs: Mapping[int, Entry]
) -> tuple[Table, list[Row]]:
    """The converted table, and each fit before and after. `sums_of_logs` has a cell for each row that is marked."""
    wanted = inputs.entry("unit_wanted")
    if is_blank(wanted.value):
        raise inputs.wrong(wanted, "filled in, since a fit is marked to be rescaled")
    group = Group(table.without_blank_columns(), criterion)
    conversions: dict[int, Conversion] = {}
    cells: dict[int, dict[str, Cell]] = {}
    for row, logs in sums_of_logs.items():
        try:
            conversions[row] = found = _conversion(inputs, group, row, logs)
            _require_agreement(group, row, conversions)
        except Unconvertible as obstacle:
            cell = table.address(row, table.columns["model"])
            finding = inputs.rules.report("fit-not-rescaled", logs.sheet, cell, why=str(obstacle))
            raise Refused([finding]) from None
        cells[row] = rescaling.converted_cells(group, row, row, found)
        if "unit" in group.columns:
            cells[row]["unit"] = wanted.value
    converted = with_cells(table, cells)
    after = Group(converted.without_blank_columns(), criterion)
    return converted, [_before_and_after(group, after, row, found) for row, found in conversions.items()]


def _conversion(inputs: Inputs, group: Group, row: int, logs: Entry) -> Conversion:
    transform, count = group.sense("transform", row, "none"), rescaling.exact_count(group, row)
    if isinstance(transform, str) and transform in LOG_BASES:
        found = Conversion(Change(transform), count, inputs.number(logs, "the sum of ln y, for a fit on logs"))
    elif transform == "none" and not is_blank(logs.value):
        raise Unconvertible(f"{name(group.table, row)} has a sum of ln y, but its transform is not ln or log10")
    elif transform == "none":
        found = Conversion(_unit_change(inputs, group, row), count, math.nan)
    else:
        raise Unconvertible(f"{name(group.table, row)} has a transform other than none, ln or log10")
    rescaling.require_convertible(group, row, row, found)
    for column in rescaling.figure_columns(group):
        # Once it was shifted, the engine would no longer know such a figure for the mark of a fit that failed.
        if column.numbers[row] == 0 or abs(column.numbers[row]) > _LARGEST:
            raise Unconvertible(f"{name(group.table, row)} has {show(column.numbers[row])} as its {column.header}")
    if count <= 0 or (rescaling.all_exact(group, row) and count < group.number("n", row)):
        why = "It must equal n, unless the censoring column says how some records are censored"
        raise Unconvertible(f"{name(group.table, row)} has n_exact = {show(count)}. {why}")
    return found


def _unit_change(inputs: Inputs, group: Group, row: int) -> Change:
    wanted = inputs.entry("unit_wanted").value
    unit = group.sense("unit", row)
    if not isinstance(unit, Unit):
        raise Unconvertible(f"{name(group.table, row)} has no unit")
    target = group.columns["unit"].sense(wanted)
    if not (isinstance(target, Unit) and unit.converts_to(target)):
        own = described(group.columns["unit"].cells[row])
        raise Unconvertible(f"{name(group.table, row)} is in {own}, which is no multiple of {described(wanted)}")
    return Change(unit.size, target.size)


def _require_agreement(group: Group, row: int, conversions: Mapping[int, Conversion]) -> None:
    """One sample has one count of exact amounts, and one sum of ln y."""
    own, model = conversions[row], name(group.table, row)
    for other in range(len(group.table)):
        theirs = conversions.get(other, Conversion(own.change, math.nan, group.number("sum_ln", other)))
        figures = (("n_exact", own.n_exact, theirs.n_exact), ("a sum of ln y", own.sum_ln, theirs.sum_ln))
        for title, ours, rival in figures:
            if abs(ours - rival) > _LOGS_TOLERANCE and (
                other in conversions or group.sense("transform", other) not in LOG_BASES
            ):
                raise Unconvertible(
                    f"{model} has {title} of {show(ours)}, but {name(group.table, other)} has {show(rival)}"
                )


def _before_and_after(before: Group, after: Group, row: int, found: Conversion) -> Row:
    source = found.change.source
    return {
        "model": before.table.label(row),
        "fitted in": f"{source} y" if isinstance(source, str) else before.table.text("unit", row),
        "exact": found.n_exact,
        "gain": found.gain,
        "before": before.scores[row],
        "after": after.scores[row],
    }

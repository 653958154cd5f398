"""What a reviewer can ask for without editing the author's table: `--exclude` and `--rescale-to`."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import NamedTuple

from xlaic.engine import rescaling
from xlaic.engine.kinds.slips import placeholder_column
from xlaic.engine.phrases import listed, name, quoted
from xlaic.engine.rescaling import Conversion, Unconvertible
from xlaic.engine.scoring import Group
from xlaic.reading.candidates import Event, Table
from xlaic.reading.cells import Cell, key
from xlaic.reading.column import Column
from xlaic.reading.vocabulary import Meaning
from xlaic.statistics import Criterion

_EXCLUDED: dict[str, Cell] = {"use": "no", "reason": "the reviewer left it out with --exclude"}
_SHOW_THE_SCALE = ("fingerprint", "unit", "transform")
_LAST_DIGITS = 1e-12  # of a sum, which its arithmetic may change


class Adjustment(NamedTuple):
    model: int  # its place in the set
    to: str  # the label of the model whose scale it now has
    conversion: Conversion
    score_as_fitted: float


def with_excluded(table: Table, labels: Collection[str]) -> Table:
    """The table as if its author had excluded these models, in each set that has them."""
    if not labels or "model" not in table.columns:
        return table
    unwanted = set(map(key, labels))
    named = {row for row, label in enumerate(table.columns["model"].keys) if label in unwanted}
    if not named:
        return table
    sets = range(len(table.names))
    used = table.select([[row for row in table.rows(index) if row not in named] for index in sets], table.names)
    before = table.excluded or table.select([[] for _ in sets], table.names)
    rows = [
        [*(row for row in table.rows(index) if row in named), *(len(table) + row for row in before.rows(index))]
        for index in sets
    ]
    whole = with_cells(_stacked(table, before), dict.fromkeys(named, _EXCLUDED))
    used.excluded = whole.select([sorted(each, key=whole.lines.__getitem__) for each in rows], table.names)
    return used


def _stacked(upper: Table, lower: Table) -> Table:
    pairs = zip(upper.all_columns, lower.all_columns, strict=True)
    columns = [top.with_meaning(top.meaning, [*top.cells, *bottom.cells]) for top, bottom in pairs]
    table = Table(columns, [*upper.lines, *lower.lines], upper.transposed)
    table.criterion, table.locate = upper.criterion, upper.locate
    return table


def rescaled(group: Group, labels: Sequence[str], named: Criterion | None) -> tuple[Group, list[list[Adjustment]]]:
    """The group with each set on the scale of the first of these models that it has, and each set's adjustments."""
    table = group.table
    cells: dict[int, Mapping[str, Cell]] = {}
    events: list[Event] = []
    adjustments: list[list[Adjustment]] = [[] for _ in table.names]
    for index, (start, stop) in enumerate(table.spans()):
        rows = range(start, stop)
        target = _first_labelled(table, rows, labels)
        if target is None:
            why = f"the set ranks no model labelled {listed(list(map(quoted, labels)), 'or')}"
            events.append(Event("nothing-rescaled", None, {"why": why}, index))
            continue
        try:
            conversions = _conversions(group, rows, target)
        except Unconvertible as obstacle:
            fields = {"model": name(table, target), "why": str(obstacle)}
            events.append(Event("rescaling-impossible", None, fields, index))
            continue
        if not conversions:
            evidence = listed([role for role in _SHOW_THE_SCALE if role in group.columns])
            why = f"to judge by {evidence}, all the models are on the scale of {name(table, target)}"
            events.append(Event("nothing-rescaled", None, {"why": why}, index))
        for row, conversion in conversions.items():
            cells[row] = rescaling.converted_cells(group, row, target, conversion)
            adjustments[index].append(Adjustment(row - start, table.label(target), conversion, group.scores[row]))
    converted = Group(with_cells(table, cells), named)
    converted.events += events
    return converted, adjustments


def _first_labelled(table: Table, rows: range, labels: Sequence[str]) -> int | None:
    by_label = {table.columns["model"].keys[row]: row for row in rows} if "model" in table.columns else {}
    return next((by_label[label] for label in map(key, labels) if label in by_label), None)


def _conversions(group: Group, rows: range, target: int) -> dict[int, Conversion]:
    """For all the models of a set that need one, or `Unconvertible`."""
    if group.declared.isdisjoint(_SHOW_THE_SCALE):
        raise Unconvertible("the table has no fingerprint, unit or transform to show how each model was fitted")
    marked = [row for row in rows if rescaling.is_rescaled(group, row)]
    if target in marked:
        raise Unconvertible("it was itself rescaled. Name a model that stands as it was fitted")
    conversions = {row: found for row in rows if (found := rescaling.needed_conversion(group, row, target))}
    for row, conversion in conversions.items():
        if marked and not isinstance(conversion.change.source, str):
            raise Unconvertible(f"{name(group.table, marked[0])} was rescaled before, and to which unit is not known")
        if group.inputs and placeholder_column(group, row):  # once converted, it would pass for a real figure
            raise Unconvertible(f"{name(group.table, row)} has a figure such as a fit that failed would leave")
    return conversions


def with_cells(table: Table, cells: Mapping[int, Mapping[str, Cell]]) -> Table:
    """A copy with other cells, given by row and role. A column that it lacks is placed over the labels."""
    by_role: dict[str, dict[int, Cell]] = defaultdict(dict)
    for row, changes in cells.items():
        for role, cell in changes.items():
            by_role[role][row] = cell
    changed = copy(table)
    changed.columns, columns = dict(table.columns), list(table.all_columns)
    for role, new_cells in by_role.items():
        if role not in table.columns:
            changed.columns[role] = table.columns["model"].with_meaning(Meaning(role), [None] * len(table))
            columns.append(changed.columns[role])
        old = changed.columns[role]
        columns[columns.index(old)] = changed.columns[role] = _column_with(old, new_cells)
    changed.all_columns = columns
    return changed


def _column_with(old: Column, cells: Mapping[int, Cell]) -> Column:
    new = old.with_meaning(old.meaning, [cells.get(row, cell) for row, cell in enumerate(old.cells)])
    # A converted figure has many digits, but is no more exact than the one that was typed.
    pairs = zip(old.roundings, new.numbers, strict=True)
    new.roundings = [max(slack, _LAST_DIGITS * abs(number)) for slack, number in pairs]
    return new

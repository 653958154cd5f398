"""Checks that the models of a set stand on one basis."""

import math
from collections.abc import Hashable, Iterator, Sequence

from xlaic.engine import rescaling
from xlaic.engine.kinds.hit import Hit, Options, chosen
from xlaic.engine.phrases import names, option, shown
from xlaic.engine.rescaling_advice import advice
from xlaic.engine.scoring import Group
from xlaic.reading.candidates import Table
from xlaic.reading.column import Column
from xlaic.reading.units import Unit
from xlaic.statistics import AIC

_SAME_SCORE = 0.005  # closer scores look alike in a report


def declared(group: Group, options: Options) -> Iterator[Hit]:
    """Finds sets that lack a column, or both of `a|b`. What they lack is listed as not checked."""
    present = set(group.columns)
    if group.criterion:
        present.add("criterion")
    if "trait" in options:
        present.update(column.vocabulary.stands_in_for(role) for role, column in group.columns.items())
    alternatives = [roles.split("|") for roles in options["columns"]]
    missing = [roles[0] for roles in alternatives if present.isdisjoint(roles)]
    if missing:
        fields = {"columns": ", ".join(missing)}
        yield from (Hit(start, None, fields, whole_set=True, not_checked=missing) for start, _ in group.table.spans())


def unread(group: Group, options: Options) -> Iterator[Hit]:
    """Finds models that fill the column. Their k, their likelihood and the basis they leave blank are not checked."""
    for column in chosen(group, options):
        basis = [group.columns[role] for role in column.vocabulary.having("basis") if role in group.columns]
        for row in column.filled_rows():
            blank = [each.role for each in basis if each.cells[row] not in each.senses]
            unchecked = list(dict.fromkeys(["k", "likelihood", *blank]))
            yield Hit(row, column, {"columns": ", ".join(unchecked)}, not_checked=unchecked)


def printed(group: Group, options: Options) -> Iterator[Hit]:
    """Finds models for which the column holds another AIC than the table gives."""
    scores = group.stated[AIC].numbers if AIC in group.stated else group.computed(AIC)
    reasons = group.columns.get("printed_reason")
    for column in chosen(group, options):
        for row in column.filled_rows():
            ours, theirs = scores[row], column.numbers[row]
            if math.isnan(ours) or abs(ours - theirs) <= max(column.roundings[row], _SAME_SCORE):
                continue
            causes = [reasons.texts[row].strip()] if reasons else []
            if rescaling.is_rescaled(group, row):
                causes.append("the score here was rescaled")
            cause = "; ".join(filter(None, causes)) or "no reason is given"
            value = shown(column, row) if math.isnan(theirs) else f"{theirs:,.2f}"  # R may print Inf
            yield Hit(row, column, {"expected": f"{ours:,.2f}", "value": value, "cause": cause})


def same(group: Group, options: Options) -> Iterator[Hit]:
    """Finds the models that mean something else by a column than the rest of their set do."""
    for column in chosen(group, options):
        if len(column.distinct) == 1:
            continue
        for start, stop in group.table.spans():
            if len(set(column.cells[start:stop])) > 1:
                yield from _differences(group, column, range(start, stop), options.get("rescalable"))


def _differences(group: Group, column: Column, rows: range, rescalable: bool | None) -> Iterator[Hit]:
    camps: dict[Hashable, list[int]] = {}
    for row in rows:
        if column.cells[row] in column.senses:
            camps.setdefault(column.senses[column.cells[row]], []).append(row)

    def standing(sense: Hashable) -> tuple[bool, int, float]:
        """Scores are brought to the untransformed response, else to the commonest and then the smallest unit."""
        plain = column.role == "transform" and sense == "none"
        return plain, len(camps[sense]), -sense.size if isinstance(sense, Unit) else 0

    reference = camps.pop(max(camps, key=standing)) if camps else []
    for camp in camps.values():
        fields = two_sides(group.table, column, camp, reference, len(rows))
        if rescalable is not None:
            target = rescaling.in_common_unit(group, reference)
            change = rescaling.declared_change(group, camp[0], target, column.role)
            if bool(change) != rescalable:
                continue
            fields |= advice(group, camp, target, change) if change else {"rescale": "", "rescale_to": ""}
        yield Hit(camp[0], column, fields, whole_set=True)


def two_sides(table: Table, column: Column, odd: Sequence[int], rest: Sequence[int], size: int) -> dict[str, str]:
    """The fields of a message that sets the odd models against the rest, in a set of this size."""
    others = f"the other {len(rest):,}" if len(rest) > 1 and len(odd) + len(rest) == size else names(table, rest)
    return {
        "models": names(table, odd),
        "has": "has" if len(odd) == 1 else "have",
        "others": others,
        "have": "has" if len(rest) == 1 else "have",
        "other": shown(column, rest[0]),
        "exclude": option("--exclude", table, odd),
    }

"""Checks that the models of a set stand on one basis."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from xlaic.engine import rescaling
from xlaic.engine.kinds.hit import Check, Hit, Options, chosen, name, names, shown
from xlaic.engine.scoring import Group
from xlaic.table.candidates import Table
from xlaic.table.column import Column
from xlaic.table.fingerprint import LOG_BASES, Fingerprint, parse_fingerprint
from xlaic.table.numerals import show
from xlaic.table.units import Unit

RELATIONS = ("unreadable", "other-records", "other-scale", "logs", "wrong-mark", "other-n")


def declared(options: Options) -> Check:
    """The set declares each column, or one of `a|b`. What it does not is listed as not checked."""

    def check(group: Group) -> Iterator[Hit]:
        present = {*group.columns, *["criterion"] * bool(group.criterion)}
        present.update(
            column.vocabulary.columns[role].get("stands_in_for", role) for role, column in group.columns.items()
        )
        if missing := [roles.partition("|")[0] for roles in options["columns"] if present.isdisjoint(roles.split("|"))]:
            fields = {"columns": ", ".join(missing)}
            yield from (Hit(start, None, fields, whole_set=True) for start, _ in group.table.spans())

    return check


def same(options: Options) -> Check:
    """The models that fill the column all mean the same by it."""

    def check(group: Group) -> Iterator[Hit]:
        for column in chosen(group, options["columns"]):
            cells = column.cells
            for start, stop in group.table.spans() if len(column.distinct) > 1 else ():
                if cells[start:stop].count(cells[start]) < stop - start:
                    yield from _differences(group, column, range(start, stop), options.get("rescalable"))

    return check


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
        fields = _two_sides(group.table, column, camp, reference, len(rows))
        if rescalable is not None:
            target = rescaling.in_common_unit(group, reference)
            change = rescaling.declared_change(group, camp[0], target, column.role)
            if bool(change) != rescalable:
                continue
            fields["rescale"] = rescaling.advice(group, camp, target, change) if change else ""
        yield Hit(camp[0], column, fields, whole_set=True)


def _two_sides(table: Table, column: Column, odd: Sequence[int], rest: Sequence[int], size: int) -> dict[str, str]:
    others = f"the other {len(rest):,}" if len(rest) > 1 and len(odd) + len(rest) == size else names(table, rest)
    return {
        "models": names(table, odd),
        "has": "has" if len(odd) == 1 else "have",
        "others": others,
        "have": "has" if len(rest) == 1 else "have",
        "other": shown(column, rest[0]),
    }


def fingerprint(options: Options) -> Check:
    """The fingerprints of a set do not stand in the given `relation`."""

    def check(group: Group) -> Iterator[Hit]:
        yield from (hit for relation, hit in group.once(_relations) if relation == options["relation"])

    return check


class _Camp(NamedTuple):
    """Models with one fingerprint and one entry under `rescaled`."""

    print: Fingerprint
    rescaled: Hashable
    rows: list[int]


def _relations(group: Group) -> list[tuple[str, Hit]]:
    column, marks = group.columns["fingerprint"], group.columns.get("rescaled")
    prints = {cell: parse_fingerprint(cell) for cell in column.senses}
    found = [("unreadable", Hit(row, column)) for row in column.rows_where(lambda c: prints.get(c, True) is None)]
    for row, n in enumerate(group.numbers("n")):
        if (summary := prints.get(column.cells[row])) and abs(summary.n - n) > 0.5:
            found.append(("other-n", Hit(row, column, {"other": show(n)})))
    for start, stop in group.table.spans():
        camps: dict[Hashable, _Camp] = {}
        for row in range(start, stop):
            if summary := prints.get(column.cells[row]):
                mark = marks.senses.get(marks.cells[row], "no") if marks else "no"
                camps.setdefault((summary, mark), _Camp(summary, mark, [])).rows.append(row)
        if len(camps) > 1:
            found += _against_reference(group, list(camps.values()), stop - start)
    return found


def _against_reference(group: Group, camps: list[_Camp], size: int) -> Iterator[tuple[str, Hit]]:
    column = group.columns["fingerprint"]
    ranked = sorted(camps, key=lambda camp: (camp.rescaled == "no", len(camp.rows), camp.print.sumsq), reverse=True)
    reference = ranked[0]
    if reference.rescaled == "no":  # logs are brought to the amounts, never the reverse
        reference = next((camp for camp in ranked if reference.print.log_of(camp.print)), reference)
    for camp in camps:
        factor = reference.print.scale_of(camp.print)
        logs = None if factor else camp.print.log_of(reference.print)
        fields = _two_sides(group.table, column, camp.rows, reference.rows, size)
        change = rescaling.Change(logs or factor or 1.0, 1.0)
        if not factor and not logs:
            relation = "other-records"
        elif camp.rescaled != "no":
            if isinstance(reference.rescaled, float) and factor:
                change = rescaling.Change(factor * reference.rescaled, 1.0)
            elif reference.rescaled != "no":
                continue  # its own mark gives no scale to hold this one against
            if _as_marked(camp.rescaled, change):
                continue
            relation = "wrong-mark"
            fields |= {"model": name(group.table, camp.rows[0]), "needed": change.mark}
            fields["marked"] = shown(group.columns["rescaled"], camp.rows[0])
        elif factor == 1:
            continue
        else:
            relation = "logs" if logs else "other-scale"
            fields["rescale"] = rescaling.advice(group, camp.rows, reference.rows[0], change)
            fields["change"] = logs or _as_words(factor or 1.0)
        yield relation, Hit(camp.rows[0], column, fields, whole_set=True)


def _as_marked(mark: Hashable, change: rescaling.Change) -> bool:
    if isinstance(mark, float) and isinstance(change.source, float):
        return abs(mark / change.source - 1) < 1e-6
    return mark == change.source or (not isinstance(mark, float) and mark not in LOG_BASES)


def _as_words(factor: float) -> str:
    return f"divided by {show(factor)}" if factor > 1 else f"times {show(1 / factor)}"

"""How the fingerprints of a set stand to one another, and to its other columns."""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from xlaic.engine import rescaling
from xlaic.engine.kinds.basis import two_sides
from xlaic.engine.kinds.hit import Hit, Options
from xlaic.engine.phrases import name, shown
from xlaic.engine.rescaling_advice import advice
from xlaic.engine.scoring import Group
from xlaic.reading.cells import to_text
from xlaic.reading.fingerprint import LOG_BASES, TOLERANCE, Fingerprint, parse_fingerprint
from xlaic.reading.numerals import show

RELATIONS = ("unreadable", "other-records", "other-scale", "logs", "wrong-mark", "other-n")


class _Camp(NamedTuple):
    """Models with one fingerprint and one entry under `rescaled`."""

    print: Fingerprint
    rescaled: Hashable
    rows: list[int]


def fingerprint(group: Group, options: Options) -> Iterator[Hit]:
    """Finds fingerprints that stand in the given `relation`."""
    return (hit for relation, hit in group.once(_relations) if relation == options["relation"])


def _relations(group: Group) -> Iterator[tuple[str, Hit]]:
    column = group.columns["fingerprint"]
    prints = {cell: parse_fingerprint(cell) for cell in column.senses}
    sizes = group.numbers("n")
    for start, stop in group.table.spans():
        camps: dict[Hashable, _Camp] = {}
        for row in range(start, stop):
            if summary := prints.get(column.cells[row]):
                mark = group.sense("rescaled", row, "no")
                camps.setdefault((summary, mark), _Camp(summary, mark, [])).rows.append(row)
                if abs(summary.n - sizes[row]) > 0.5 and not _counts_other_things(group, row, summary):
                    yield "other-n", Hit(row, column, {"other": show(sizes[row]), "count": show(summary.n)})
            elif column.cells[row] in prints:
                yield "unreadable", Hit(row, column)
        if len(camps) > 1:
            yield from _against_reference(group, list(camps.values()), stop - start)


def _counts_other_things(group: Group, row: int, summary: Fingerprint) -> bool:
    """True if the table shows why n is not the count of values: they are weighted, or are only the exact ones."""
    return group.sense("case_weights", row, "none") != "none" or group.sense("n_exact", row) == summary.n


def _against_reference(group: Group, camps: list[_Camp], size: int) -> Iterator[tuple[str, Hit]]:
    column = group.columns["fingerprint"]
    ranked = sorted(camps, key=lambda camp: (camp.rescaled == "no", len(camp.rows), camp.print.sumsq), reverse=True)
    reference = ranked[0]
    if reference.rescaled == "no":  # logs are brought to the amounts, never the reverse
        reference = next((camp for camp in ranked if reference.print.log_of(camp.print)), reference)
    for camp in camps:
        if found := _relation(group, camp, reference):
            relation, fields = found
            sides = two_sides(group.table, column, camp.rows, reference.rows, size)
            yield relation, Hit(camp.rows[0], column, sides | fields, whole_set=True)


def _relation(group: Group, camp: _Camp, reference: _Camp) -> tuple[str, dict[str, str]] | None:
    """The relation and the fields of its message, or None if the two agree."""
    change = rescaling.fingerprint_change(camp.print, reference.print)
    if change is None:
        return "other-records", {"difference": _difference(camp.print, reference.print)}
    source = change.source
    if camp.rescaled != "no":
        return _wrong_mark(group, camp, reference, source)
    # A partial likelihood depends only on the order of the times.
    is_partial = all(group.sense("likelihood", row) == "partial" for row in (*camp.rows, *reference.rows))
    if source == 1 or is_partial:
        return None
    fields = advice(group, camp.rows, reference.rows[0], change)
    if isinstance(source, str):
        return "logs", fields | {"change": source}
    words = f"divided by {show(source)}" if source > 1 else f"times {show(1 / source)}"
    return "other-scale", fields | {"change": words}


def _difference(odd: Fingerprint, rest: Fingerprint) -> str:
    """The plainest figure that tells two samples apart."""
    if odd.n != rest.n:
        return f"they number {show(odd.n)} against {show(rest.n)}"
    if not math.isclose(odd.sum, rest.sum, rel_tol=TOLERANCE):
        return f"they are as many, but add up to {show(odd.sum, 12)} against {show(rest.sum, 12)}"
    return "they have the same number and total, but another spread"


def _wrong_mark(group: Group, camp: _Camp, reference: _Camp, source: float | str) -> tuple[str, dict[str, str]] | None:
    if isinstance(reference.rescaled, float) and isinstance(source, float):
        source *= reference.rescaled
    elif reference.rescaled != "no":
        return None  # the reference's own mark gives no scale to hold this one against
    if _is_as_marked(camp.rescaled, source):
        return None
    row = camp.rows[0]
    marked, needed = shown(group.columns["rescaled"], row), to_text(source)
    return "wrong-mark", {"model": name(group.table, row), "marked": marked, "needed": needed}


def _is_as_marked(mark: Hashable, source: float | str) -> bool:
    if isinstance(mark, float):
        return isinstance(source, float) and abs(mark / source - 1) < 1e-6
    return mark == source or mark not in LOG_BASES  # "yes" accepts any change

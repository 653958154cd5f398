"""Checks of what is averaged or summed over the models."""

import re
from collections import Counter
from collections.abc import Iterator

from xlaic.engine.kinds.hit import Hit, Options, chosen
from xlaic.engine.phrases import quoted
from xlaic.engine.scoring import Group
from xlaic.reading.terms import show_term


def balance(group: Group, options: Options) -> Iterator[Hit]:
    """Finds sets whose terms are not each in the same number of models, and in about half of them."""
    for column in chosen(group, options):
        terms = {cell: list(map(show_term, column.vocabulary.terms(cell))) for cell in column.distinct}
        for start, stop in group.table.spans():
            counts = Counter(term for cell in column.cells[start:stop] for term in terms[cell])
            size, times = stop - start, set(counts.values())
            if len(times) > 1 or any(abs(2 * count - size) > 1 for count in times - {size}):
                listed = sorted(counts, key=lambda term: (-counts[term], term))
                ends = listed if len(listed) <= 6 else listed[:3] + listed[-3:]
                shares = ", ".join(f"{quoted(term)} is in {counts[term]}" for term in ends)
                yield Hit(start, column, {"shares": shares, "total": str(size)}, whole_set=True)


def header(group: Group, options: Options) -> Iterator[Hit]:
    """Finds unknown columns whose header matches `pattern`."""
    for column in group.table.all_columns:
        if column.role == "other" and re.search(options["pattern"], column.header[:200]):
            fields = {"column": quoted(column.header)}
            yield from (Hit(start, column, fields, whole_set=True) for start, _ in group.table.spans())

"""Rows that sum up other rows or stand under them, and would pass for records."""

import string
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from xlaic.engine.phrases import quoted
from xlaic.fitting.entries import MOST_FINDINGS, Entries
from xlaic.fitting.layout import words
from xlaic.losses.special import Array
from xlaic.reading.cells import Cell, to_text

_TOLERANCE = 1e-4  # a total of unrounded amounts differs a little from that of the amounts shown
_TOTAL_AFTER = 5  # among fewer records, one may well equal the sum of the others
_EXACT = 1e-12
_TELLING_STEPS = 10_000  # of the unit that amounts are rounded to; a sum so fine is hardly ever met by chance
_FOOTER_ROWS = 3
_LONGEST_LABEL = 60
_NO_DIGITS = str.maketrans("", "", string.digits)


@np.errstate(all="ignore")  # amounts so large that their sum overflows are refused elsewhere
def check_totals(entries: Entries, role: str) -> None:
    """Note a fault against each total or subtotal of a role."""
    values = np.nan_to_num(entries.numbers[role])
    for cells in entries.labels():
        _check_labels(entries, role, values, cells)
    sums = np.cumsum(values) - values
    enough_above = np.cumsum(values > 0) > _TOTAL_AFTER
    is_total = _equal(values, sums)
    for record in np.flatnonzero(is_total).tolist():
        is_last = record == len(values) - 1
        is_sparse = record > 1 and entries.filled(record) < min(map(entries.filled, (record - 2, record - 1)))
        # Small counts often equal a sum by chance.
        is_total[record] = (is_last and enough_above[record]) or (is_sparse and (is_last or enough_above[record]))
    entries.fault("record-is-total", role, is_total, sign="that is the sum of the rows above it")
    if enough_above.any() and _equal(values[0], values[1:].sum()):
        entries.fault("record-is-total", role, np.arange(len(values)) == 0, sign="that is the sum of the rows below it")
    is_subtotal = np.isin(np.arange(len(values)), list(islice(_subtotals(values), MOST_FINDINGS)))
    entries.fault("record-is-total", role, is_subtotal, sign="that is the sum of the rows above it")
    is_footer = np.arange(len(values)) >= _footer_start(entries)
    entries.fault("record-is-total", role, is_footer, sign="stands apart under the table, unlike its other rows")


def _subtotals(values: Array) -> Iterator[int]:
    """Rows that look like any other, but are the sum of those since the last such row. The first must be exact."""
    sums = np.cumsum(values) - values
    is_exact = _equal(values, sums, _EXACT) & (np.cumsum(values > 0) > 2)
    found = [record for record in np.flatnonzero(is_exact).tolist() if _steps(values[: record + 1]) >= _TELLING_STEPS]
    while found:
        yield found[0]
        start = found[0] + 1
        rest = values[start:]
        found = (start + np.flatnonzero(_equal(rest, np.cumsum(rest) - rest))).tolist()


def _steps(values: Array) -> float:
    """The last value in the largest unit that divides them all, such as a cent or 250."""
    millionths = np.round(values * 1e6).astype(np.int64)
    return float(millionths[-1] / np.gcd.reduce(millionths))


def _footer_start(entries: Entries) -> int:
    """Where a few lines such as "Exchange rate, 1.08" begin, under the table's last empty row. Else past the end."""
    size = len(entries)
    gaps = np.flatnonzero(np.diff(entries.lines) > 1)
    start = int(gaps[-1]) + 1 if len(gaps) else 0
    if start < _TOTAL_AFTER or size - start > _FOOTER_ROWS:
        return size
    references = [cells for cells in entries.labels() if all(map(_has_digit, cells[:start]))]  # or dates
    is_unlike = references and not any(_has_digit(cell) for cells in references for cell in cells[start:])
    return start if is_unlike else size


def _has_digit(cell: Cell) -> bool:
    return any(map(str.isdigit, to_text(cell)))


def _check_labels(entries: Entries, role: str, values: Array, cells: Sequence[Cell]) -> None:
    """A label such as "2021 total" counts if the sums bear it out, since "Total loss" may describe a claim."""
    hints = entries.rules.vocabulary.hints
    texts = [cell for cell in cells if isinstance(cell, str) and len(cell) < _LONGEST_LABEL]
    stems = {text.translate(_NO_DIGITS) for text in texts}  # few, even among a million ids
    all_words = set(words(" ".join(stems)))
    known = [word for word in all_words if hints("total_words", word) or hints("summary_labels", word)]
    labels = {text for text in texts if any(word in text.casefold() for word in known)} if known else set()
    if not labels:
        return
    labelled = np.flatnonzero([cell in labels for cell in cells])
    plain = values.copy()
    plain[labelled] = 0
    above = np.cumsum(plain)[labelled]
    groups = np.diff(above, prepend=0, append=plain.sum())
    adds_up = np.any([_equal(values[labelled], sums) for sums in (above, groups[:-1], groups[1:], plain.sum())], axis=0)
    are_totals = adds_up.mean() > 0.5
    labelled_cells = Counter(cells[record] for record in labelled.tolist())
    for record, is_sum in zip(labelled.tolist()[:MOST_FINDINGS], adds_up, strict=False):
        label = str(cells[record])
        is_plain_label = hints("total_words", label) or hints("summary_labels", label)
        if (is_sum and are_totals) or (is_plain_label and labelled_cells[label] == 1):
            entries.fault(
                "record-is-total", role, np.arange(len(values)) == record, sign=f"is labelled {quoted(label)}"
            )


def _equal(values: Array, sums: Array, tolerance: float = _TOLERANCE) -> Array:
    return np.asarray((values > 0) & (np.abs(values - sums) <= tolerance * values))

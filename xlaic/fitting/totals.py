"""Rows that sum up other rows, and would pass for the largest records."""

import string
from collections import Counter

import numpy as np

from xlaic.engine.phrases import quoted
from xlaic.fitting.entries import MOST_FINDINGS, Entries
from xlaic.fitting.layout import words
from xlaic.losses.special import Array

_TOLERANCE = 1e-4  # a total of unrounded amounts differs a little from that of the amounts shown
_TOTAL_AFTER = 5  # among fewer records, one may well equal the sum of the others
_LONGEST_LABEL = 60
_NO_DIGITS = str.maketrans("", "", string.digits)


@np.errstate(all="ignore")  # amounts so large that their sum overflows are refused elsewhere
def check_totals(entries: Entries, role: str) -> None:
    """Note a fault against each total or subtotal of a role."""
    values = np.nan_to_num(entries.numbers[role])
    for place in entries.layout.unread:
        if place in entries.layout.block:
            _check_labels(entries, role, values, place)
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


def _check_labels(entries: Entries, role: str, values: Array, place: int) -> None:
    """A label such as "2021 total" counts if the sums bear it out, since "Total loss" may describe a claim."""
    hints, cells = entries.rules.vocabulary.hints, entries.cells(place)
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
    labelled_cells = Counter(cells[record] for record in labelled)
    for record, is_sum in zip(labelled.tolist()[:MOST_FINDINGS], adds_up, strict=False):
        label = str(cells[record])
        is_plain_label = hints("total_words", label) or hints("summary_labels", label)
        if (is_sum and are_totals) or (is_plain_label and labelled_cells[label] == 1):
            entries.fault(
                "record-is-total", role, np.arange(len(values)) == record, sign=f"is labelled {quoted(label)}"
            )


def _equal(values: Array, sums: Array) -> Array:
    return np.asarray((values > 0) & (np.abs(values - sums) <= _TOLERANCE * values))

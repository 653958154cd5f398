"""The rows of a listing that sum up others, known by their formulas, their labels or their arithmetic."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, takewhile

import numpy as np

from xlaic.reading.listing.entries import Array, Entries, joined
from xlaic.reading.listing.rows import NO_DIGITS, Likeness
from xlaic.reading.numerals import rounding
from xlaic.reading.summary_rows import summaries_named, summary_of

_NEAR = 1e-4  # a total of unrounded amounts differs a little from that of the amounts shown
_EXACT = 1e-9
_TELLING_STEPS = 10_000  # of the unit that amounts are rounded to; a sum so fine is hardly ever met by chance
_TOTAL_AFTER = 5  # among fewer records, one may well equal the sum of the others
_LEAST_TOTAL_COUNT = 20  # and so may a smaller count
_LARGEST, _AT_EACH_END = 2_000, 20  # the rows whose shapes are compared with a record's
_FOOTER_ROWS = 6
_LARGE_PERCENTILE = 95
_LONGEST_LABEL = 60


class Summaries:
    """`found` marks the summaries among some rows. `doubts` says of a row why it may be one, where that is all."""

    @np.errstate(all="ignore")  # amounts so large that their sum overflows are refused elsewhere
    def __init__(self, entries: Entries, likeness: Likeness, measure: str, rows: Array) -> None:
        self._entries, self._likeness, self._measure, self._rows = entries, likeness, measure, rows
        self._values = np.nan_to_num(entries.numbers[measure][rows])
        self._labels = dict(self._labelled())
        self.found = self._by_formula()
        self._sift_marked()
        if measure != "count":  # in a tally, one class may well hold as many as the others
            self._sift_bare()
        self._sift_footer()
        self.doubts = {int(rows[index]): sign for index, sign in self._doubts()}

    def _by_formula(self) -> Array:
        entries = self._entries
        column = entries.origin.left + entries.layout.places[self._measure]
        areas = [area for area in entries.origin.summing if area.left <= column <= area.right]
        found = np.isin(self._rows + entries.top, [line for area in areas for line in range(area.top, area.bottom + 1)])
        return found if 2 * found.sum() < len(found) else np.zeros_like(found)

    def _labelled(self) -> Iterator[tuple[int, tuple[int, str]]]:
        """Each row with a word such as total or avg, and that label's column and text."""
        entries = self._entries
        bare = {place for role, place in entries.layout.places.items() if role not in entries.written}
        for place in sorted(set(entries.layout.block) - bare, reverse=True):
            cells = entries.cells(place)
            is_repetitive = len(set(cells[:_LARGEST])) < _LARGEST // 2
            text = joined(list(set(cells)) if is_repetitive else cells)
            stems = set(text.translate(NO_DIGITS).split("\n"))  # few, even among a million references
            short = [stem for stem in stems if len(stem) < _LONGEST_LABEL]
            if not summaries_named(entries.vocabulary, " ".join(set(" ".join(short).split()))):
                continue
            labels = {stem for stem in short if summaries_named(entries.vocabulary, stem)}
            for index, row in enumerate(self._rows.tolist()):
                if isinstance(cell := cells[row], str) and cell.translate(NO_DIGITS) in labels:
                    yield index, (place, cell)

    def _looked_at(self) -> list[int]:
        size = len(self._rows)
        largest = np.argpartition(self._values, size - _LARGEST)[-_LARGEST:] if size > _LARGEST else np.arange(size)
        ends = [*range(size)[:_AT_EACH_END], *range(size)[-_AT_EACH_END:]]
        return sorted({*largest.tolist(), *ends, *self._labels})

    def _sift_marked(self) -> None:
        """Rows that differ from the records in one way are totals if most of them add up, as "Total loss" does not."""
        groups = defaultdict(list)
        for index in self._looked_at():
            row = int(self._rows[index])
            differences = self._likeness.differences(row)
            if index in self._labels:
                is_renamed = self._labels[index][0] == self._likeness.key and self._likeness.key in differences
                is_bare = np.isnan(self._entries.numbers[self._entries.layout.form.main][row])
                self.found[index] |= is_renamed or self._likeness.is_alien(row) or (is_bare and not self._is_named(row))
            if differences or index in self._labels:
                groups[index in self._labels, differences].append(index)
        # Subtotals of two levels may differ in two ways, and add up only together, or once the others are known.
        together = (False, ()), sorted(chain.from_iterable(groups.values()))
        for (is_labelled, _), group in [*groups.items(), together, *groups.items()] if groups else ():
            marks = np.array(group, dtype=int)
            adds_up = self._adds_up(marks)
            is_borne_out = is_labelled or adds_up.sum() > 2 or self._is_telling_or_last(marks[adds_up])
            if 2 * adds_up.sum() > len(marks) and is_borne_out:
                self.found[marks[adds_up]] = True

    def _is_named(self, row: int) -> bool:
        return self._likeness.has_references and self._likeness.key not in self._likeness.differences(row)

    def _is_telling_or_last(self, marks: Array) -> bool:
        is_last = len(self._rows) > 2 and len(self._rows) - 1 in marks
        return is_last or any(
            _is_telling(self._values[max(index - 9, 0) : index + 9], self._values[index]) for index in marks
        )

    def _adds_up(self, marks: Array) -> Array:
        """Whether each marked row is the sum of the plain rows between it and another mark, or of them all."""
        is_mark = self.found.copy()
        is_mark[marks] = True
        running = np.cumsum(np.where(is_mark, 0, self._values))
        values = self._values[marks]
        stops = np.unique([0, *running[is_mark], *running[-1:]])
        ends = np.array([running[marks] - values, running[marks] + values, values])
        slack = _NEAR * values
        is_met = np.searchsorted(stops, ends + slack, "right") > np.searchsorted(stops, ends - slack)
        return np.asarray((values > 0) & (is_met[0] | is_met[1] | _equal(values, running[-1:].sum(), _NEAR)))

    def _sift_bare(self) -> None:
        """Rows that look like any other need sums that chance would not give."""
        for step in (1, -1):
            plain = np.flatnonzero(~self.found)[::step]
            values = self._values[plain]
            rest = values[:-1].sum()  # which is twice the total if it has subtotals in it
            if len(plain) > _TOTAL_AFTER and _equal(values[-1], np.array([rest, rest / 2]), _NEAR / 100).any():
                self.found[plain[-1]] = _is_telling(values, values[-1])
        for step in (1, -1):
            plain = np.flatnonzero(~self.found)[::step]
            subtotals = _subtotals(self._values[plain])
            if len(subtotals) > 1 or (subtotals and subtotals[0] >= _TOTAL_AFTER):
                self.found[plain[subtotals]] = True

    def _sift_footer(self) -> None:
        """Under the records, an average or the like follows a total, or has a label or shape of its own."""
        size = len(self._rows)
        for index in range(max(size - _FOOTER_ROWS, 2), size):
            value, is_alien = float(self._values[index]), self._likeness.is_alien(int(self._rows[index]))
            if index in self._labels and not self._is_named(int(self._rows[index])):
                names = summaries_named(self._entries.vocabulary, self._labels[index][1])
            elif self._measure == "amount" and (is_alien or self._is_apart(index)) and index >= _TOTAL_AFTER:
                names = ["average"]
            else:
                continue
            above = self._values[:index][~self.found[:index]].tolist()
            self.found[index] |= bool(summary_of(value, above, rounding(value), names))

    def _doubts(self) -> Iterator[tuple[int, str]]:
        plain = np.flatnonzero(~self.found)
        values = self._values[plain]
        if len(plain) < 3:
            return
        yield from self._labelled_alone(plain)
        if len(plain) <= _TOTAL_AFTER:
            return
        yield from self._unlike(plain)
        is_small = self._measure == "claims" and max(values[-1], values[0]) < _LEAST_TOTAL_COUNT
        if self._measure == "count" or is_small or (values > 0).sum() <= _TOTAL_AFTER:
            return
        for step, side in ((1, "above"), (-1, "below")):
            ordered = values[::step]
            last = ordered[-1]
            sums = np.cumsum(ordered[:-1])
            partial_sums = sums[_TOTAL_AFTER:][sums[_TOTAL_AFTER:] < 2 * last]
            stops_short = _equal(last, partial_sums, _EXACT).any() and _is_telling(ordered, last)
            found = [len(plain) - 1] if _equal(last, sums[-1], _NEAR) or stops_short else _subtotals(ordered)
            yield from ((int(index), f"is the sum of rows {side} it") for index in plain[::step][found])

    def _labelled_alone(self, plain: Array) -> Iterator[tuple[int, str]]:
        """Labelled rows that no reference vouches for, if they are larger than any record or end the table."""
        unnamed = [index for index in self._labels if not (self.found[index] or self._is_named(int(self._rows[index])))]
        if not unnamed:
            return
        uses = Counter(self._labels.values())
        at_foot = set(takewhile(self._labels.__contains__, plain[::-1][:_FOOTER_ROWS].tolist()))
        largest = self._values[np.setdiff1d(plain, unnamed)].max(initial=0)
        for index in unnamed:
            if uses[self._labels[index]] == 1 and (index in at_foot or self._values[index] > largest):
                yield index, f'is labelled "{" ".join(self._labels[index][1].split())}"'

    def _unlike(self, plain: Array) -> Iterator[tuple[int, str]]:
        """Rows with none of a record's marks, if they are the largest rows or lie at the foot of the table."""
        aliens = [i for i in self._looked_at() if not self.found[i] and self._likeness.is_alien(int(self._rows[i]))]
        others = np.setdiff1d(plain, aliens, assume_unique=True) if aliens else plain[:0]
        if len(others) < _TOTAL_AFTER:
            return
        first, footer = aliens[0], plain[plain >= aliens[0]].tolist()
        is_unnamed = self._likeness.key not in self._entries.texts(int(self._rows[first]))
        are_last = first > others[-1] and (is_unnamed or len(others) >= _AT_EACH_END)
        level = 100 if len(aliens) == 1 else _LARGE_PERCENTILE
        if len(footer) <= _FOOTER_ROWS and (are_last or self._is_apart(first)):
            yield from ((index, "is unlike the other rows") for index in footer if self._values[index])
        elif np.median(self._values[aliens]) > np.percentile(self._values[others], level):
            yield from ((index, "is unlike the other rows") for index in aliens if self._values[index])

    def _is_apart(self, index: int) -> bool:
        """Whether a row follows an empty one, a note or a summary."""
        return bool(self._rows[index] > self._rows[index - 1] + 1 or self.found[index - 1])


def _subtotals(values: Array) -> list[int]:
    """Rows that are the sum of those since the last such row, or of all so far. The first must be exact."""
    running = np.cumsum(values)
    large = np.flatnonzero(3 * values > running)  # few, and every total is among them
    exact = large[_equal(values[large], running[large] - values[large], _EXACT)].tolist()
    after_several = (index for index in exact if (values[:index] > 0).sum() > 1)
    found = [index for index in after_several if _is_telling(values[:index], values[index])][:1]
    if not found:
        return []
    group, total = 0.0, float(values[found[0]])
    for index, value in enumerate(values[found[0] + 1 :].tolist(), found[0] + 1):
        if value > 0 and min(abs(value - group), abs(value - total)) <= _NEAR / 10 * value:
            found.append(index)
            group = 0.0
        else:
            group, total = group + value, total + value
    return found


def _is_telling(values: Array, total: float) -> bool:
    """Whether a total is many times the largest unit that divides all the values, such as a cent or 250."""
    unit = np.gcd.reduce(np.round(values * 1e6).astype(np.int64))
    return bool(total * 1e6 >= _TELLING_STEPS * unit)


def _equal(values: Array, sums: Array, tolerance: float) -> Array:
    return np.asarray((values > 0) & (np.abs(values - sums) <= tolerance * values))

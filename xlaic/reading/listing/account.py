"""What each row and column of a listing is. This describes; the rules decide what to make of it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xlaic.reading.cells import Grid, to_text
from xlaic.reading.listing.columns import OtherColumns, Suspicion
from xlaic.reading.listing.entries import Array, Entries, joined
from xlaic.reading.listing.forms import BANDS, CLAIMS, FLAGS, MONEY
from xlaic.reading.listing.layout import has_word, is_spelling
from xlaic.reading.listing.money import stated_unit
from xlaic.reading.listing.rows import Likeness, sort_wordy_rows
from xlaic.reading.listing.summaries import Summaries
from xlaic.reading.listing.terms import TermColumns
from xlaic.reading.numerals import SIGNS, is_numeral
from xlaic.reading.units import Unit

_MOST_REPEATS = 1_000  # cells of text that are compared with the header


class ColumnRead(NamedTuple):
    letters: str
    header: str
    role: str | None  # None if the column is set aside
    reason: str | None = None  # why it is


class Account:
    """Rows are counted from the first under the header. Each is empty, a note, a summary, or else a record.

    The user has `vouched` that some rows are no summaries.
    """

    def __init__(
        self, grid: Grid, entries: Entries, terms: TermColumns, net: bool, is_main_chosen: bool, vouched: Sequence[int]
    ) -> None:
        self.entries, self.layout, self.terms = entries, entries.layout, terms
        self.measure = measure = self._measure()
        likeness = Likeness(entries, measure)
        self.empty, self.notes, self.unsplit = sort_wordy_rows(entries, likeness)
        self.is_record = np.ones(len(entries.body), dtype=bool)
        self.is_record[self.empty + self.notes] = False
        rows = np.flatnonzero(self.is_record)
        summaries = Summaries(entries, likeness, measure, rows)
        self.summaries = np.setdiff1d(rows[summaries.found], vouched)
        self.doubts = {row: sign for row, sign in summaries.doubts.items() if row not in vouched}
        self.is_record[self.summaries] = False

        main = entries.numbers[self.layout.form.main]
        is_sound = self.is_record & ((main > 0) if self.layout.form is CLAIMS else (main >= 0))
        is_sound[list(self.doubts)] = False
        others = OtherColumns(entries, np.flatnonzero(is_sound), net, is_main_chosen)
        roles = {**terms.roles, **{place: role for role, place in self.layout.places.items()}}
        suspicions = {place: others.suspicion(place) for place in self.layout.titles if place not in roles}
        self.suspects: dict[int, Suspicion] = {place: each for place, each in suspicions.items() if each}
        self.columns = {
            place: ColumnRead(entries.origin.letters(place), title, roles[place])
            if place in roles
            else ColumnRead(entries.origin.letters(place), title, None, others.reason(place))
            for place, title in self.layout.titles.items()
        }
        self.scale_text = next((text for text in self._captions(grid) if self._unit(text).size != 1), "")

    @property
    def are_payments(self) -> bool:
        """Whether the header of the amounts suggests that they are net."""
        return has_word(self.entries.vocabulary, "paid", self.layout.titles[self.layout.places[self.layout.form.main]])

    def differing_unit(self) -> str | None:
        """A role whose header gives another currency or size than the amounts have."""
        places, numbers, main = self.layout.places, self.entries.numbers, self.layout.form.main
        units = {role: self._unit(self._header(place)) for role, place in places.items() if role in MONEY}
        size = self._unit(self.scale_text).size
        for role, unit in units.items():
            is_stated = role != main and (unit.base or unit.size != 1)
            is_foreign = unit.base and units[main].base not in ("", unit.base)
            # A header with no unit is taken to share it, unless the amounts meet the limits once they are scaled.
            meets = role == "limit" and size != 1 and np.isclose(numbers[main] * size, numbers[role]).any()
            is_titled = self.scale_text not in ("", self._header(places[main])) and unit.size == 1
            if is_foreign or meets or (is_stated and unit.size != size and not (is_titled and units[main] == unit)):
                return role
        return None

    @cached_property
    def marked_censored(self) -> tuple[Array, bool]:
        """The claims that a flag marks, and whether it calls exact any that reach their limit."""
        numbers = self.entries.numbers
        unmarked = np.full(len(self.is_record), np.nan)
        marked = (numbers.get("censored", unmarked) == 1) | (numbers.get("uncensored", unmarked) == 0)
        at_limit = numbers["amount"] >= numbers.get("limit", unmarked)
        at_limit &= self.is_record & (numbers.get("limit", unmarked) > 0)
        if at_limit.any() and (marked != at_limit)[self.is_record].all():  # coded the other way round
            return at_limit, False
        return marked, not numbers.keys().isdisjoint(FLAGS) and bool((at_limit & ~marked).any())

    def repeated_headers(self) -> list[int]:
        form, entries = self.layout.form, self.entries
        place = self.layout.places[form.main]
        rows = np.flatnonzero(self.is_unreadable(form.main))[:_MOST_REPEATS]
        texts = zip(rows.tolist(), map(to_text, entries.cells(place, rows)), strict=True)
        header = self.layout.titles[place]
        return [row for row, text in texts if text == header or is_spelling(entries.vocabulary, text, form, form.main)]

    def is_unreadable(self, role: str) -> Array:
        return np.asarray(self.is_record & np.isnan(self.entries.numbers[role]) & ~self.entries.blank[role])

    def odd_signs(self) -> Iterator[tuple[str, Array, str]]:
        """Each role and the records in which it has a percent sign, or another currency's than the first amount."""
        roles = [role for role in self.entries.written if role in MONEY]
        rows = np.flatnonzero(self.is_record)
        columns = {role: self.entries.cells(self.layout.places[role], rows) for role in roles}
        text = "".join(map(joined, columns.values()))
        first, *others = sorted((sign for sign in SIGNS if sign in text), key=text.index) or [""]
        for sign in [*others, "%"] if "%" in text else others:
            for role, cells in columns.items():
                marked = rows[[isinstance(cell, str) and sign in cell for cell in cells]]
                yield role, marked, "an amount, and not a percentage" if sign == "%" else f"in {first}, like the first"

    def _measure(self) -> str:
        """The role that a row of totals would add up."""
        if self.layout.form is CLAIMS:
            return "amount"
        roles = ("count",) if self.layout.form is BANDS else ("exposure", "count", "claims")
        return next((role for role in roles if role in self.layout.places and self._is_mostly_filled(role)), roles[-1])

    def _is_mostly_filled(self, role: str) -> bool:
        main = self.entries.numbers[self.layout.form.main]
        return bool(2 * np.isfinite(self.entries.numbers[role]).sum() > np.isfinite(main).sum())

    def _header(self, place: int) -> str:
        """With the row of units under it, if there is one."""
        under = to_text(self.entries.body[0][place]) if self.notes[:1] == [0] else ""
        return f"{self.layout.titles[place]} {under}".strip()

    def _unit(self, text: str) -> Unit:
        return stated_unit(text, self.entries.vocabulary)

    def _captions(self, grid: Grid) -> Iterator[str]:
        """Whatever may say that the amounts are in thousands: their header, a title, a note or a constant column."""
        main = self.layout.places[self.layout.form.main]
        yield self._header(main)
        yield from (" ".join(map(to_text, row)).strip() for row in grid[: max(self.layout.first - 1, 0)])
        yield from (" ".join(self.entries.texts(row).values()) for row in self.notes[:_MOST_REPEATS])
        first = np.flatnonzero(self.is_record)[:1]
        for place, column in self.columns.items():
            if column.reason == "constant":
                texts = map(to_text, self.entries.cells(place, first))
                yield from (text for text in texts if not is_numeral(text) and text[1:])

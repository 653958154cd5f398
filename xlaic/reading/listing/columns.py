"""Each column that has no role: why it cannot matter, or else what it may be."""

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from xlaic.reading.cells import Cell, is_blank, key, to_text
from xlaic.reading.listing.entries import Array, Entries
from xlaic.reading.listing.forms import CLAIMS, COUNTS, FLAGS
from xlaic.reading.listing.layout import has_word, is_spelling, is_tally, words
from xlaic.reading.listing.rows import Shape, shape_of
from xlaic.reading.numerals import YEARS, is_numeral

_SAMPLE = 20_000  # records, spread over the table
_NEARLY_ALL = 0.95
_NEAR = 0.2  # a deductible far under this share of every amount hardly changes the fit
_TELLING = 5  # so many claims would lie below an unrelated column's values by chance
_LEAST_GAIN = 6  # in the Poisson log-likelihood, from taking a column as the exposure
_IN_STEP = 0.7  # a correlation that a mere rating factor seldom has
_MOST_STATUSES = 8
_FEW_COLUMNS = 3  # without a role; a file so narrow was cut down to what matters
_LEAST_REFERENCE = 1000  # smaller numbers may count claims, or start again each year
_MOST_USES = 50  # of a reference, on average; a column with more is filled with a placeholder
_MISSPELT = 0.8  # of a word's letters that agree with a role's name

FAINT, SHOWN, NAMED = range(3)  # how much speaks for a suspicion


class Suspicion(NamedTuple):
    roles: tuple[str, ...]  # that it may have, the likeliest first; or "currency", "reserve", "pooled" or "repeated"
    sign: str
    strength: int = SHOWN


class OtherColumns:
    """Holds the columns without a role against the records, or against a sample of them."""

    def __init__(self, entries: Entries, records: Array, net: bool, is_main_chosen: bool) -> None:
        self.entries, self.layout, self.vocabulary = entries, entries.layout, entries.vocabulary
        self.net, self.is_main_chosen = net, is_main_chosen
        self.records, self.rows = records, records[:: 1 + len(records) // _SAMPLE]
        self.main = entries.numbers[self.layout.form.main][self.rows]
        self.figures = {place: entries.figures(place, self.rows) for place in self.layout.unread}
        self.levels = {place: self._few_levels(place) for place in self.layout.unread}
        self.filled = {role for role, numbers in entries.numbers.items() if not np.isnan(numbers[records]).all()}

    def reason(self, place: int) -> str:
        """Why a column that raises no suspicion is set aside."""
        if place in self.layout.ignored:
            return "as asked"
        cells = [cell for cell in self.entries.cells(place, self.rows) if not is_blank(cell)]
        if len(self.levels[place] or set(cells)) < 2 or not cells:
            return "constant" if cells else "empty"
        figures = self.figures[place][~np.isnan(self.figures[place])]
        if 2 * len(figures) <= len(cells):
            return "codes or dates" if shape_of(cells[len(cells) // 2]) is Shape.CODE else "text"
        return "years" if _are_years(figures) else "unrelated figures"

    def suspicion(self, place: int) -> Suspicion | None:
        if place in self.layout.ignored or not len(self.rows):
            return None
        tests = {
            CLAIMS: (self._money, self._flag, self._whole_amount, self._term, self._pooled, self._repeated),
            COUNTS: (self._tally, self._exposure),
        }
        return next(filter(None, (test(place) for test in tests.get(self.layout.form, (self._money,)))), None)

    def _says(self, name: str, place: int) -> bool:
        return has_word(self.vocabulary, name, self.layout.titles[place])

    def _names(self, role: str, place: int) -> bool:
        """Whether the header has a word for the role, or a near miss of its name."""
        likeness = (SequenceMatcher(None, word, role).ratio() for word in words(self.layout.titles[place]))
        is_long = len(role) > len("limit")  # a short name is near too many words
        return self._says(role, place) or (is_long and any(share >= _MISSPELT for share in likeness))

    def _names_amount(self, place: int) -> bool:
        header = self.layout.titles[place]
        return is_spelling(self.vocabulary, header, CLAIMS, "amount") or self.vocabulary.hints("total_labels", header)

    def _few_levels(self, place: int) -> set[Cell]:
        """The distinct cells of a column that has few, from every record, since one in a million can matter."""
        has_few = len(set(self.entries.cells(place, self.rows[:1000]))) <= 4 * _MOST_STATUSES
        return set(self.entries.cells(place, self.records)) if has_few else set()

    def _money(self, place: int) -> Suspicion | None:
        if not np.isnan(self.figures[place]).all():
            return None
        names = {key(cell) for cell in self.levels[place] if not is_numeral(cell)} - {""}
        units = {self.vocabulary.unit(name) for name in names if not self.vocabulary.hints("placeholders", name)}
        spelled = [self.vocabulary.unit(name) for name in names if len(name) > 2 or not name.isalpha()]  # not US or M
        are_codes = all(len(name) == len("USD") for name in names) and any(unit.is_currency for unit in spelled)
        is_money = are_codes or 2 * sum(unit.is_currency or not unit.base for unit in spelled) > len(names)
        if len(units) > 1 and (is_money or self._says("currency", place)):
            return Suspicion(("currency",), ", ".join(sorted(map(str.upper, names))[:_MOST_STATUSES]))
        return None

    def _flag(self, place: int) -> Suspicion | None:
        levels = self.levels[place]
        if not self.filled.isdisjoint(FLAGS) or not 1 < len(set(map(key, levels))) <= _MOST_STATUSES:
            return None
        if not (self.entries.flags(list(levels)) == 1).any() and not self._says("censoring", place):
            return None
        flags = self.entries.flags(self.entries.cells(place, self.records))
        marked, amounts = flags == 1, self.entries.numbers["amount"][self.records]
        is_two_valued = len(set(map(key, levels))) == 2
        is_named = self._says("censoring", place) or ("limit" not in self.filled and self._says("limit", place))
        if marked.all() or not marked.any():
            is_coded = is_two_valued and self._says("censoring", place)
            return Suspicion((), "its header says so", NAMED) if is_coded else None
        at_limit = amounts >= self.entries.numbers["limit"][self.records] if "limit" in self.filled else amounts < 0
        if np.array_equal(marked, at_limit) or np.array_equal(marked, ~at_limit):
            return None
        if any(self.vocabulary.hints("censored_marks", to_text(cell)) and key(cell) != "x" for cell in levels):
            return Suspicion(FLAGS[:1], "its entries say so")
        if not is_two_valued or np.isnan(self.entries.flags([cell for cell in levels if not is_blank(cell)])).any():
            return None
        for role, side in zip(FLAGS, (marked, ~marked), strict=True):
            if _pile_up(amounts[side], amounts[~side]):
                return Suspicion((role,), "the claims on one side of it stop at a few round amounts")
        roles = FLAGS if 2 * marked.sum() <= len(marked) else FLAGS[::-1]  # censored claims are usually the fewer
        if is_named:
            return Suspicion(roles, "its header says so", NAMED)
        said = words(self.layout.titles[place])
        lists = ("event", "settled") if self._says("paid", self.layout.places["amount"]) else ("event",)
        if said and all(any(has_word(self.vocabulary, name, word) for name in lists) for word in said):
            return Suspicion(roles, "it holds only a yes or a no for each claim")
        is_nameless = len("".join(said)) <= 2 and len(self.figures) <= _FEW_COLUMNS
        if is_nameless and all(map(is_numeral, levels)):
            return Suspicion(roles, "it holds only 0 and 1", FAINT)
        return None

    def _whole_amount(self, place: int) -> Suspicion | None:
        """The amounts read may be only a part, as what is paid is of what is incurred."""
        values, amounts = np.abs(self.figures[place]), self.main
        if self.is_main_chosen or not (values > 0).any():
            return None
        is_paid = self._says("paid", self.layout.places["amount"])
        wholes = (np.abs(other) for each, other in self.figures.items() if each != place)
        if self._says("reserve", place):
            has_whole = any(_nearly_all(np.isclose(other, amounts + np.nan_to_num(values))) for other in wholes)
            return Suspicion(("reserve",), "") if is_paid and not has_whole else None
        is_running = (np.diff(values) >= 0).all() and np.allclose(np.diff(values), amounts[1:])
        if is_running or not _nearly_all(values >= amounts) or not (values > amounts).any():
            return None
        is_sum = any(_nearly_all(np.isclose(values, amounts + np.nan_to_num(part))) for part in wholes)
        is_settled = is_paid and (values == amounts).mean() > _NEAR  # as the incurred is, once a claim is closed
        if is_sum or self._names_amount(place) or (is_settled and not self._acts_as_limit(values)):
            return Suspicion(("amount",), "the amounts read are a part of it")
        if is_paid and _move_together(values, amounts) and not self._acts_as_limit(values):
            return Suspicion(("amount",), "it is larger than the payments, and moves with them", FAINT)
        return None

    def _term(self, place: int) -> Suspicion | None:
        values = self.figures[place]
        terms, amounts = values[values > 0], self.main[values > 0]
        is_flag = (terms == 1).all() and len(terms) < len(values)
        if is_flag or not len(terms) or self._names_amount(place):
            return None
        lacks_deductible, lacks_limit = "deductible" not in self.filled, "limit" not in self.filled
        is_even = _are_repeated(terms) or _are_round(terms)
        if lacks_deductible and is_even and self._names("deductible", place):
            return Suspicion(("deductible",), "its header says so", NAMED)
        if lacks_limit and self._names("limit", place) and self._reach(values):
            return Suspicion(("limit",), "its header says so", NAMED)
        if self._says("other", place):
            return None
        if lacks_deductible and self.net and _are_terms(terms):
            return Suspicion(("deductible",), "it holds a few round amounts, and the claims are said to be net of one")
        if lacks_deductible and _acts_as_deductible(terms, amounts, self.main):
            return Suspicion(("deductible",), "the amounts start from it")
        return Suspicion(("limit",), "the amounts stop at it") if lacks_limit and self._acts_as_limit(values) else None

    def _reach(self, limits: Array) -> bool:
        """A limit that no claim reaches does not change the fit. A sample of the claims cannot show that."""
        return len(self.rows) < len(self.records) or bool(((self.main >= limits) & (limits > 0)).any())

    def _acts_as_limit(self, values: Array) -> bool:
        terms, amounts = values[values > 0], self.main[values > 0]
        reached = terms[amounts == terms]
        is_ceiling = _nearly_all(amounts <= terms) and 0 < len(reached) < _NEARLY_ALL * len(values)
        return is_ceiling and (_are_round(terms) or (_are_repeated(terms) and _are_repeated(reached)))

    def _pooled(self, place: int) -> Suspicion | None:
        """Beside a number of claims, known by its header or by its zeros, an amount may be their total."""
        values = self.figures[place]
        if not (_are_whole(values) and values.min() >= 1 and values.max() > 1):
            return None
        nil = np.flatnonzero(self.entries.numbers["amount"] == 0)[:_SAMPLE]
        shares_zeros = len(nil) >= _TELLING and np.median(values) == 1 and not self.entries.figures(place, nil).any()
        is_named = is_spelling(self.vocabulary, self.layout.titles[place], COUNTS, "claims")
        return Suspicion(("pooled",), "") if is_named or shares_zeros else None

    def _repeated(self, place: int) -> Suspicion | None:
        """A list of payments or of valuations has several rows for one claim."""
        said = words(self.layout.titles[place])
        rest = [word for word in said if not has_word(self.vocabulary, "claim", word)]
        is_reference = len(rest) < len(said) and all(has_word(self.vocabulary, "reference", word) for word in rest)
        if not is_reference or (self.figures[place] < _LEAST_REFERENCE).any():
            return None
        uses = Counter(self.entries.cells(place, self.records[:_SAMPLE]))
        repeated = [cell for cell, count in uses.items() if count > 1 and any(map(str.isdigit, to_text(cell)))]
        if len(repeated) <= (1 - _NEARLY_ALL) * len(uses) or uses.total() > _MOST_USES * len(uses):
            return None
        return Suspicion(("repeated",), f"{to_text(repeated[0])} in {uses[repeated[0]]:,} rows")

    def _tally(self, place: int) -> Suspicion | None:
        values = self.figures[place]
        is_falling = _are_whole(values) and values.min() >= 0 and (np.diff(values) < 0).any()
        if "count" not in self.filled and is_falling and len(values) > 2 and is_tally(self.main.tolist()):
            return Suspicion(("count",), "the rows list 0, 1, 2 and more claims in turn")
        return None

    def _exposure(self, place: int) -> Suspicion | None:
        values = self.figures[place]
        known = ~np.isnan(values)
        values, claims = values[known], self.main[known]
        if "exposure" in self.filled or 2 * len(values) <= len(known) or values.min() < 0 or not values.any():
            return None
        if self._names("exposure", place) and not _are_years(values):
            return Suspicion(("exposure",), "its header says so", NAMED)
        is_cost = (claims == 0).any() and (values[claims == 0] > 0).mean() < _NEAR  # there only with a claim
        if is_cost or not _nearly_all(values[claims > 0] > 0) or self._says("amount", place) or np.ptp(values) == 0:
            return None
        if self._says("other", place) or np.array_equal(values, claims) or is_tally(claims.tolist()):
            return None
        gain = _gain(values[values > 0], claims[values > 0])
        if values.max() <= 1 and not _are_whole(values) and gain > -_LEAST_GAIN / 2:
            return Suspicion(("exposure",), "it holds fractions up to 1")
        is_serial = np.ptp(np.diff(values)) == 0
        if is_serial or len(values) < _TELLING or gain < _LEAST_GAIN:
            return None
        strength = SHOWN if np.corrcoef(values, claims)[0, 1] > _IN_STEP else FAINT
        return Suspicion(("exposure",), "the claims rise in step with it", strength)


def _gain(exposure: Array, claims: Array) -> float:
    """How much likelier the claims are in proportion to the values than alike, for the scatter that is left."""
    if not claims.any():
        return 0.0
    shares = exposure / exposure.mean()
    expected = claims.mean() * shares
    gain = float(claims @ np.log(shares))
    return gain / max(1.0, float(np.mean((claims - expected) ** 2 / expected))) if gain > 0 else gain


def _move_together(values: Array, amounts: Array) -> bool:
    known = values > 0
    is_varied = known.sum() > 2 * _TELLING and np.ptp(values[known]) and np.ptp(amounts[known])
    return bool(is_varied and np.corrcoef(np.log(values[known]), np.log(amounts[known]))[0, 1] > _IN_STEP)


def _pile_up(marked: Array, others: Array) -> bool:
    """Whether the marked amounts are round, as limits are, while the others are not."""
    if len(marked) < 3 or len(others) < 3:
        return False
    return _are_round(marked) and _round_share(others) < 0.5 and np.median(marked) > np.median(others)


def _acts_as_deductible(terms: Array, amounts: Array, all_amounts: Array) -> bool:
    below = (amounts < terms).sum()
    below_by_chance = np.searchsorted(np.sort(all_amounts), terms).sum() / len(all_amounts)
    if below > (1 - _NEARLY_ALL) * below_by_chance or (amounts == terms).mean() > _NEARLY_ALL:
        return False
    if below_by_chance >= _TELLING and _are_repeated(terms):
        return True
    is_constant = len(terms) == len(all_amounts) and terms.min() == terms.max() and not _are_years(terms)
    return (is_constant or _are_terms(terms)) and bool((terms >= _NEAR * amounts).any())


def _nearly_all(marks: Array) -> bool:
    return bool(len(marks) and marks.mean() >= _NEARLY_ALL)


def _are_whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all())


def _are_years(values: Array) -> bool:
    return _are_whole(values) and bool(values.min() >= YEARS.start and values.max() < YEARS.stop)


def _are_terms(values: Array) -> bool:
    """Whether the values are a few round amounts, and not codes such as months, which lie close together."""
    levels = np.unique(values)
    are_codes = len(levels) > 1 and _are_whole(levels) and np.median(np.diff(levels)) == 1
    return _are_repeated(values) and _are_round(values) and not are_codes


def _are_repeated(values: Array) -> bool:
    return len(np.unique(values)) <= max(len(values) / 2, min(len(values) - 1, 3))


def _are_round(values: Array) -> bool:
    return _round_share(values) >= _NEARLY_ALL


def _round_share(values: Array) -> float:
    """Of the values that have two significant digits, or three that end in 5."""
    digits = values / 10 ** np.floor(np.log10(values) - 2) / 5
    return float(np.isclose(digits, np.round(digits), rtol=1e-9).mean())

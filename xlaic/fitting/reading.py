"""Records from a grid: checked row by row, made ground-up, and cut at a threshold."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xlaic.engine.findings import Finding
from xlaic.engine.phrases import quoted
from xlaic.engine.rules import RuleBook
from xlaic.fitting.entries import Entries
from xlaic.fitting.layout import (
    BANDS,
    CLAIMS,
    COUNTS,
    NO_CHOICES,
    Choices,
    Finder,
    Kind,
    Origin,
    describe_column,
    words,
)
from xlaic.fitting.limits import MOST_BANDS, MOST_ROWS, refuse_past
from xlaic.fitting.totals import check_totals
from xlaic.fitting.unread_columns import refuse_unread_terms
from xlaic.losses.estimation import Fitter
from xlaic.losses.goodness import Tester
from xlaic.losses.records import Bands, Claims, Counts
from xlaic.losses.special import Array
from xlaic.reading.cells import Cell, Grid, key
from xlaic.reading.fingerprint import fingerprint
from xlaic.reading.numerals import is_numeral, show

SMALLEST, LARGEST = 1e-30, 1e30  # of an amount or an exposure
LARGEST_COUNT = 1e9
_CURRENCY_WORDS = {"currency", "ccy"}


class ColumnRead(NamedTuple):
    letters: str
    header: str
    role: str | None  # None if the column was not read

    def __str__(self) -> str:
        return describe_column(self.letters, self.header)


class Sample:
    """Records that are ready to fit. It remembers its fits. Raises `Refused`, with a finding for each bad row.

    With `net`, amounts and limits are net of the deductible. A `threshold` is always a ground-up amount.
    `columns` maps a role, such as amount, to the header or the letter of its column, and other to those to ignore.
    """

    def __init__(
        self,
        grid: Grid,
        kind: Kind,
        rules: RuleBook,
        *,
        threshold: float = 0.0,
        net: bool = False,
        columns: Choices = NO_CHOICES,
        origin: Origin = Origin(),  # noqa: B008  (a tuple)
    ) -> None:
        self.kind, self.rules, self.threshold, self.net = kind, rules, threshold, net
        self.notes: list[Finding] = []
        if not 0 <= threshold <= LARGEST:
            raise rules.refusal("argument-wrong", name="threshold", value=show(threshold), wanted="0 or more")
        refuse_past(MOST_ROWS, len(grid) - 1, "rows", rules)
        layout = Finder(kind, rules, columns, origin).layout(grid)
        if net and layout.form is not CLAIMS:
            raise rules.refusal("argument-wrong", name="net", value="TRUE", wanted="left out, except for single claims")
        if threshold and layout.form is COUNTS:
            raise rules.refusal("argument-wrong", name="threshold", value=show(threshold), wanted="left out for counts")
        self.headers = layout.headers
        entries = Entries(grid, layout, rules, origin)
        self.entered = entries.numbers  # by role, as they were given: before any threshold, and with NaN for a blank
        self.columns = _columns(entries)
        self.lines = entries.lines  # each record's row on its sheet, counted from 0
        self.remarks = [origin.top + layout.first + row for row in entries.remarks]  # the rows of notes under them
        self.assumptions = list(_assumptions(entries))  # in sentences
        if net:
            self.assumptions.append("The amounts and limits are net of the deductible, which is added back.")
        self.records: Claims | Bands | Counts
        if layout.form is COUNTS:
            self.records = _counts(entries)
        elif layout.form is BANDS:
            refuse_past(MOST_BANDS, len(entries), "bands", rules)
            self.records = _bands(entries, threshold)
        else:
            self.records = self._claims(entries, net)
        if not self.records.n:
            raise rules.refusal("records-missing", cause="nothing is counted under the header")
        refuse_unread_terms(entries, net, is_main_chosen=layout.form.required[0] in columns)
        if threshold and not isinstance(self.records, Counts):
            self.records = self._above(self.records, threshold)
        self.fitter, self.tester = Fitter(self.records), Tester(self.records)

    @property
    def reading(self) -> str:
        """Which columns were read as what, and which were not read."""
        read = ", ".join(f"{column} as {column.role}" for column in self.columns if column.role)
        unread = ", ".join(str(column) for column in self.columns if not column.role)
        empty = [
            f"The {role} column holds no number." for role, values in self.entered.items() if np.isnan(values).all()
        ]
        return " ".join([f"Columns read: {read}. Not read: {unread or 'none'}.", *empty, *self.assumptions])

    @cached_property
    def basis(self) -> dict[str, Cell]:
        """The columns of a candidate table that say what a likelihood on these records describes."""
        records = self.records
        if isinstance(records, Counts):
            data = f"counts on an exposure of {_sum(records.exposure * records.count)}"
            return _basis(data, "number of claims", "record", "mass", records.claims, records.count)
        if isinstance(records, Bands):
            closed = np.isfinite(records.high)
            data = f"claims in bands whose tops add up to {_sum((records.high * records.count)[closed])}"
            basis = _basis(data, "loss amount", "claim", "mass", records.low, records.count)
            return basis | {"truncation": records.start, "censoring": "grouped"}
        data, censored = "claims", records.count[records.censored]
        if records.deductible.max() > records.start:
            data = f"claims whose deductibles add up to {_sum(records.deductible * records.count)}"
        basis = _basis(data, "loss amount", "claim", "density", records.amount, records.count)
        censoring = f"{_sum(censored)} at the limit" if len(censored) else "none"
        return basis | {"truncation": records.start, "censoring": censoring}

    def _claims(self, entries: Entries, net: bool) -> Claims:
        amount, count = entries.required("amount"), _count(entries, "count", entries.optional("count", 1.0))
        deductible, limit = entries.optional("deductible", 0.0), entries.optional("limit", math.inf)
        check_totals(entries, "amount")
        _check_size(entries, "amount", amount)
        _check_size(entries, "deductible", deductible)
        shift = deductible if net else 0.0
        entries.fault("record-out-of-range", "amount", amount + shift == 0, wanted="above 0")
        entries.fault("limit-not-above-deductible", "limit", limit + shift <= deductible)
        entries.fault("amount-below-deductible", "amount", amount + shift < deductible)
        entries.refuse_faults()
        if over := count[amount > limit].sum():
            self.notes.append(self.rules.report("amounts-above-limit", count=show(over)))
        kept = count > 0
        return Claims((np.minimum(amount, limit) + shift)[kept], deductible[kept], (amount >= limit)[kept], count[kept])

    def _above(self, records: Claims | Bands, threshold: float) -> Claims | Bands:
        kept = records.above(threshold)
        if not kept.n:
            raise self.rules.refusal("records-missing", cause=f"no claim reaches the threshold of {show(threshold)}")
        if kept.n < records.n:
            figures = {"count": show(records.n - kept.n), "total": show(records.n), "threshold": show(threshold)}
            self.notes.append(self.rules.report("claims-below-threshold", None, None, **figures))
        return kept


def _bands(entries: Entries, threshold: float) -> Bands:
    low, high = entries.required("from"), entries.optional("to", math.inf)
    count = _count(entries, "count", entries.required("count"))
    _check_size(entries, "from", low)
    _check_size(entries, "to", np.where(np.isinf(high), 0, high))
    entries.fault("record-out-of-range", "to", high <= low, wanted="above the start of its band")
    wanted = f"at least the threshold of {show(threshold)}, or the band must end by then"
    entries.fault("record-out-of-range", "from", (low < threshold) & (threshold < high), wanted=wanted)
    entries.refuse_faults()
    edges, places = np.unique(np.column_stack([low, high]), axis=0, return_inverse=True)
    lows, highs = edges.T
    gaps = lows[1:] - highs[:-1]
    # 0 to 25 and then 26 to 50 are meant to meet. A wide gap is a band in which no claim fell.
    is_amiss = (gaps < 0) | ((gaps > 0) & (gaps <= np.minimum(1, (highs - lows)[:-1] / 4)))
    entries.fault("bands-do-not-meet", "from", np.append(False, is_amiss)[places.ravel()])
    entries.refuse_faults()
    totals = np.bincount(places.ravel(), count)
    return Bands(lows[totals > 0], highs[totals > 0], totals[totals > 0], float(low.min(initial=math.inf)))


def _counts(entries: Entries) -> Counts:
    check_totals(entries, "exposure" if entries.has("exposure") else "claims")
    claims = _count(entries, "claims", entries.required("claims"))
    count = _count(entries, "count", entries.optional("count", 1.0))
    exposure = entries.required("exposure") if entries.has("exposure") else np.ones(len(entries))
    entries.fault("record-out-of-range", "exposure", exposure <= 0, wanted="above 0")
    _check_size(entries, "exposure", exposure)
    entries.refuse_faults()
    return Counts(claims[count > 0], exposure[count > 0], count[count > 0])


def _count(entries: Entries, role: str, values: Array) -> Array:
    wrong = (values < 0) | (values > LARGEST_COUNT) | (values != np.floor(values))
    entries.fault("record-out-of-range", role, wrong, wanted=f"a whole number from 0 to {show(LARGEST_COUNT)}")
    return values


def _check_size(entries: Entries, role: str, values: Array) -> None:
    entries.fault("record-negative", role, values < 0)
    extreme = (values > LARGEST) | ((values > 0) & (values < SMALLEST))
    entries.fault("record-out-of-range", role, extreme, wanted=f"between {SMALLEST:g} and {LARGEST:g}")


def _assumptions(entries: Entries) -> Iterator[str]:
    """What is usually right, but would spoil the fit if it were not."""
    if text := entries.point_assumed_in:
        yield f"The point in {quoted(text)} is read as a decimal mark. If it marks thousands, give --decimal comma."
    if entries.layout.form is not CLAIMS:
        return
    for place, title in entries.layout.titles.items():
        if _CURRENCY_WORDS.isdisjoint(words(title)) or place not in entries.layout.unread:
            continue
        names = {key(cell) for cell in set(entries.cells(place)) if not is_numeral(cell)} - {""}
        if len(names) > 1:
            yield f"{quoted(title)} names {len(names)} currencies, and the amounts are taken to be converted to one."


def _columns(entries: Entries) -> list[ColumnRead]:
    layout = entries.layout
    roles = {place: role for role, place in layout.places.items()}
    return [
        ColumnRead(entries.origin.letters(place), title, roles.get(place)) for place, title in layout.titles.items()
    ]


def _basis(data: str, response: str, observation: str, measure: str, values: Array, count: Array) -> dict[str, Cell]:
    return {
        "data": data,
        "fingerprint": fingerprint(values.tolist(), None if (count == 1).all() else count.tolist()),
        "response": response,
        "observation": observation,
        "likelihood": "full",
        "measure": measure,
        "method": "ML",
        "software": "xlaic",
    }


def _sum(values: Array) -> str:
    return f"{values.sum():.10g}"

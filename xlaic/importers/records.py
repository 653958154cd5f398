"""Whether fits used the same records, which equal fingerprints do not show. xlaic.R decides in the same way.

Two samples of counts often have the same totals. So the records are lined up by label or by position, and each
variable that both fits know is compared together with the response.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlaic.importers.imported import ImportedFit, Vector, cumulative_ranks

Order = NDArray[np.intp]
_CHECKSUM_ERROR = 1e-6  # allows for data held in single precision
_FINE = 0.05  # a variable tells records apart if two of them share its value less often than this
_NEARLY_UNIQUE = 0.9  # with this share of distinct values, a variable is known by them under any name


class Match(NamedTuple):
    outcome: Literal["same", "different", "unknown", "unrelated"]  # the last are left to the fingerprints
    why: str = ""


class Placing(NamedTuple):
    sample: str  # the label of the first fit of these records
    match: Match  # with the fit named by `other`
    other: str


_SAME = Match("same")


class _Variable:
    def __init__(self, name: str, values: Vector, records: "_Records") -> None:
        self.name, self.values, self._ranks, self._repeats = name, values, records.ranks, records.repeats

    @cached_property
    def levels(self) -> Vector:
        return np.unique(self.values)

    @cached_property
    def is_fine(self) -> bool:
        is_row_number = (np.diff(self.values) == 1).all()
        return _chance_of_tie(self.values) < _FINE and not is_row_number

    @cached_property
    def _checksum(self) -> float:
        """The same for the same pairs of response and value, in any order of the rows and any unit."""
        values = np.nan_to_num(self.values)
        centred = values - np.average(values, weights=self._repeats)
        spread = math.sqrt(np.average(centred**2, weights=self._repeats)) or 1
        return float(self._repeats @ np.sin(self._ranks + 3 * centred / spread)) / math.sqrt(self._repeats.sum())

    def agrees_with(self, other: "_Variable", order: Order | None) -> bool:
        """True if the two go with the same responses, or if row by row one is a recoding of the other."""
        if order is not None and np.array_equal(self.values, other.values[order], equal_nan=True):
            return True
        if abs(self._checksum - other._checksum) < _CHECKSUM_ERROR:
            return True
        if order is None:
            return False
        own, theirs = self.levels.searchsorted(self.values), other.levels.searchsorted(other.values[order])
        pairs = np.unique(own * len(other.levels) + theirs)
        keeps_order = (np.diff(pairs % len(other.levels)) >= 0).all()
        is_function = len(pairs) == max(len(self.levels), len(other.levels))
        return is_function and bool(keeps_order or not (self.is_fine or other.is_fine))

    def twin_among(self, others: Sequence["_Variable"]) -> "_Variable | None":
        """The same variable under another name or none, if its values show it."""
        tests = (
            lambda other: np.array_equal(self.values, other.values),
            lambda other: abs(self._checksum - other._checksum) < _CHECKSUM_ERROR,
            self._shares_most_values,
        )
        return next((other for test in tests for other in others if test(other)), None)

    def _shares_most_values(self, other: "_Variable") -> bool:
        if min(len(self.levels), len(other.levels)) < _NEARLY_UNIQUE * len(self.values) or not self.is_fine:
            return False
        some = self.levels[:: len(self.levels) // 500 + 1]
        return bool(np.mean(other.levels.take(other.levels.searchsorted(some), mode="clip") == some) >= 0.5)


class _Records:
    def __init__(self, label: str, fit: ImportedFit) -> None:
        self.label, self.origin = label, fit.origin
        self.repeats = np.ones_like(fit.values) if fit.repeats is None else fit.repeats
        self.levels, which = np.unique(fit.values, return_inverse=True)
        self.counts = np.bincount(which, self.repeats)
        self.ranks = cumulative_ranks(fit.values, self.repeats)  # stand for the response in any unit, or logged
        self.chance_of_tie = _chance_of_tie(self.ranks)
        varying = {name: values for name, values in fit.origin.predictors.items() if np.ptp(values) > 0}
        self.predictors = {name: _Variable(str(name), values, self) for name, values in varying.items()}
        self._columns: dict[str, _Variable] = {}
        named = {name for name in self.predictors if isinstance(name, str)}
        self.column_names, self.used_names = named | fit.origin.source_names, named | fit.origin.used_names

    def column(self, name: str) -> _Variable:
        if name in self.predictors:
            return self.predictors[name]
        if name not in self._columns:
            self._columns[name] = _Variable(name, self.origin.source_column(name), self)
        return self._columns[name]

    @cached_property
    def is_mixed(self) -> bool:
        """False if the rows are sorted by response, so that another sample would line up with them too."""
        changes_if_shuffled = len(self.ranks) * (1 - self.chance_of_tie)
        return bool(np.count_nonzero(np.diff(self.ranks)) > changes_if_shuffled / 2)

    @cached_property
    def evidence(self) -> set[object]:
        """A mark for each thing by which these records can be told from others."""
        return {self.origin.is_labelled, *(variable.values.sum() for variable in self.predictors.values())}


def place_in_samples(fits: Sequence[tuple[str, ImportedFit]]) -> list[Placing]:
    """For each fit, the sample that it belongs to, and any difference or doubt that comparing it showed."""
    everyone = [_Records(label, fit) for label, fit in fits]
    samples: list[list[_Records]] = []  # of each, only the fits that add evidence, so that the work stays linear
    placings = {}
    for records in sorted(everyone, key=lambda records: -len(records.predictors)):
        placings[records] = _place(records, samples)
    return [placings[records] for records in everyone]


def _place(records: _Records, samples: list[list[_Records]]) -> Placing:
    placing = Placing(records.label, _SAME, "")
    for sample in samples:
        matches = [Placing(sample[0].label, _match(records, other), other.label) for other in sample]
        by_outcome = {found.match.outcome: found for found in reversed(matches)}
        if "different" in by_outcome:
            placing = by_outcome["different"]._replace(sample=records.label)
            continue
        if "unrelated" in by_outcome:
            continue
        if records.evidence.difference(*(other.evidence for other in sample)):
            sample.append(records)
        return by_outcome.get("same") or by_outcome["unknown"]
    samples.append([records])
    return placing


def _match(a: _Records, b: _Records) -> Match:
    if _only_totals_agree(a, b):
        return Match("different", "the responses differ, though their totals agree")
    if not np.array_equal(a.counts, b.counts):
        return Match("unrelated")
    order, labels_in_common = _line_up(a, b)
    both_labelled = a.origin.is_labelled and b.origin.is_labelled
    if both_labelled and 0.5 <= labels_in_common < 1:
        return Match("different", "some row labels differ")
    in_step = order is not None and (a.is_mixed or (both_labelled and labels_in_common == 1))
    used_names = a.used_names | b.used_names
    if in_step and all(own.agrees_with(theirs, order) for own, theirs in _shared_variables(a, b, used_names)):
        return _SAME

    # Once rows are collapsed, a column that no model uses may hold totals.
    collapsed = max(a.repeats.max(), b.repeats.max()) > 1
    shared = _shared_variables(a, b, used_names if collapsed else a.column_names)
    conflicts = [(own, theirs) for own, theirs in shared if not own.agrees_with(theirs, order)]
    agreeing = [own for own, theirs in shared if (own, theirs) not in conflicts]
    support = sum(variable.is_fine for variable in agreeing) + (a.chance_of_tie < _FINE)
    if conflicts:
        return _weigh(conflicts, support, order if in_step else None)
    if support:
        return _SAME
    if both_labelled and labels_in_common < 1 and a.origin.labels.dtype == b.origin.labels.dtype:
        return Match("different", "the row labels differ, or go with other responses")
    # A fit whose every predictor agrees would have the same likelihood on the other's records.
    is_covered = a.used_names <= {own.name for own in agreeing} if a.used_names else len(agreeing) >= len(a.predictors)
    names = {str(each.origin.response_name) for each in (a, b) if each.origin.response_name is not None}
    only_one_response = not b.predictors and len(names) < 2
    if is_covered and (agreeing or order is not None or only_one_response):
        return _SAME
    problem = "the responses differ row by row" if order is None else "the rows are sorted by response"
    return Match("unknown", f"{problem}, and no label or predictor identifies the rows")


def _weigh(conflicts: Sequence[tuple[_Variable, _Variable]], support: int, order: Order | None) -> Match:
    """Whether variables conflict because they were redefined, or because the records are others.

    `support` counts the fine variables that agree. `order` is given if the rows are known to be in step.
    """
    fine = [(own, theirs) for own, theirs in conflicts if own.is_fine]
    name = (fine or conflicts)[0][0].name
    why = f"{'a predictor' if name.isdigit() else name} has other values for the same responses"
    if order is not None:  # other records change a few rows, and a new definition changes most
        fine = [(own, theirs) for own, theirs in fine if np.mean(own.values == theirs.values[order]) > 0.5]
    if support > len(fine):
        return _SAME
    nothing_in_favour = not support and order is None
    return Match("different" if len(fine) > 1 or nothing_in_favour else "unknown", why)


def _only_totals_agree(a: _Records, b: _Records) -> bool:
    totals = [[each.counts @ each.levels**power for power in range(3)] for each in (a, b)]
    if not np.allclose(totals[0], totals[1], rtol=1e-9, atol=0):
        return False
    at_ends = b.levels[b.counts.cumsum().searchsorted(a.counts.cumsum()).clip(max=len(b.levels) - 1)]
    return not np.allclose(a.levels, at_ends, rtol=1e-6, atol=1e-9)


def _line_up(a: _Records, b: _Records) -> tuple[Order | None, float]:
    """An order of b's rows that gives a's responses, if labels or positions do, and the share of labels in common.

    The share is 0 if a label in common goes with two responses, since the labels then mean different things.
    """
    if len(a.ranks) != len(b.ranks):
        return None, 1
    in_common = 0.0
    own, theirs = a.origin.labels, b.origin.labels
    if own is not None and theirs is not None and own.nlevels == theirs.nlevels:
        order = theirs.get_indexer(own)
        found = order >= 0
        if np.array_equal(a.ranks[found], b.ranks[order[found]]):
            in_common = float(found.mean())
        if in_common == 1:
            return order, 1
    by_position = np.arange(len(a.ranks)) if np.array_equal(a.ranks, b.ranks) else None
    return by_position, in_common


def _shared_variables(a: _Records, b: _Records, wanted: set[str]) -> list[tuple[_Variable, _Variable]]:
    """Pairs of the same variable in both: the wanted ones by name, and any other predictor by its values."""
    names = wanted & a.column_names & b.column_names
    pairs = [(a.column(name), b.column(name)) for name in sorted(names)]
    if a.used_names and b.used_names and a.used_names | b.used_names <= names:
        return pairs
    others = [variable for name, variable in b.predictors.items() if name not in names]
    twins = [(own, own.twin_among(others)) for name, own in a.predictors.items() if name not in names]
    return pairs + [(own, twin) for own, twin in twins if twin]


def _chance_of_tie(values: Vector) -> float:
    """The chance that two different rows have the same value."""
    _, counts = np.unique(values, return_counts=True)
    return float(counts @ (counts - 1)) / max(len(values) * (len(values) - 1), 1)

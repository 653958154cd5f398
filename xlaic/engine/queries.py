"""Questions put to a table: which set, which model, what ratio. The functions and the Python API share them."""

from difflib import get_close_matches
from functools import cached_property
from math import isclose

from xlaic.engine.findings import Refused
from xlaic.engine.phrases import described, quoted
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import Verdict, judge
from xlaic.reading.candidates import Table
from xlaic.reading.cells import Cell, CellError, fold, is_blank, key, without_emphasis
from xlaic.reading.numerals import to_number
from xlaic.statistics import CRITERIA, Criterion

SAME_CURVE = "it is the same curve as "  # and a label: the reason that a fit gives for such a row


def named_criterion(cell: Cell, rules: RuleBook) -> Criterion | None:
    criterion = rules.vocabulary.criterion(cell)
    if criterion is None and not is_blank(cell):
        raise rules.refusal("criterion-argument-unknown", value=described(cell))
    return criterion


class JudgedTable:
    """A table, judged once for each criterion that is asked for."""

    def __init__(self, table: Table, rules: RuleBook) -> None:
        self.table, self.rules = table, rules
        self._sets = {fold(name or ""): index for index, name in enumerate(table.names)}
        self._verdicts: dict[Criterion | None, list[Verdict]] = {}
        self._answers: dict[tuple[Cell, Cell], JudgedSet] = {}

    def candidates(self, criterion: Cell, set_name: Cell) -> "JudgedSet":
        if (criterion, set_name) not in self._answers:
            named, index = named_criterion(criterion, self.rules), self._index(set_name)
            if named not in self._verdicts:
                self._verdicts[named] = judge(self.table, self.rules, named)
            verdict = self._verdicts[named][index]
            self._answers[criterion, set_name] = JudgedSet(self.table, self.rules, index, verdict, named)
        return self._answers[criterion, set_name]

    def _index(self, set_name: Cell) -> int:
        if is_blank(set_name) and len(self._sets.keys() - {""}) <= 1:
            return 0
        if not is_blank(set_name) and key(set_name) in self._sets:
            return self._sets[key(set_name)]
        names = [quoted(name) for name in self.table.names[:7] if name]
        if len(names) == 7:
            names[6] = "..."
        rule = "set-not-named" if is_blank(set_name) else "set-unknown"
        raise self.rules.refusal(rule, value=described(set_name), sets=", ".join(names) or "none")


class JudgedSet:
    def __init__(self, table: Table, rules: RuleBook, index: int, verdict: Verdict, named: Criterion | None) -> None:
        self.table, self.rules, self.index, self.verdict = table, rules, index, verdict
        self.rows = table.rows(index)
        # A pair keeps its set's criterion, unless the rows declare their own.
        self._pair_criterion = named if named or "criterion" in table.columns else CRITERIA.get(verdict.criterion or "")
        self._pairs: dict[tuple[int, ...], Verdict] = {}

    def accepted(self) -> Verdict:
        return _accepted(self.verdict)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, label in enumerate(self.verdict.labels):
            places.setdefault(fold(label), []).append(place)
        places.pop("", None)
        return places

    @cached_property
    def _reasons(self) -> dict[str, str]:
        return {fold(exclusion.label): exclusion.reason for exclusion in self.verdict.exclusions}

    def places(self, label: Cell) -> list[int]:
        """Where a label stands in the set: once, unless the set is refused for it."""
        wanted = key(label)
        if self.table.account.is_unlabelled and wanted not in self._places:
            return [self._place_of_score(label)]
        if wanted not in self._places:
            wanted = without_emphasis(wanted)  # as the reader took the label
        if wanted in self._places and not isinstance(label, CellError):
            return self._places[wanted]
        if not self._places:
            self.accepted()
        if wanted in self._reasons:
            raise self.rules.refusal("label-excluded", value=described(label), reason=quoted(self._reasons[wanted]))
        close = get_close_matches(wanted, self._places, 1) if len(self._places) <= 100 and len(wanted) < 100 else []
        hint = f" The nearest is {quoted(self.verdict.labels[self._places[close[0]][0]])}." if close else ""
        raise self.rules.refusal("label-unknown", value=described(label), hint=hint)

    def _place_of_score(self, score: Cell) -> int:
        """Models with one score have one weight, so the first will do. A host may pass only 15 digits."""
        number = to_number(score)
        if number is None and isinstance(score, str) and not is_blank(score):
            raise self.rules.refusal("label-column-missing", value=described(score))
        places = (place for place, each in enumerate(self.verdict.scores) if isclose(each, number or 0, rel_tol=1e-14))
        if number is None or (place := next(places, None)) is None:
            self.accepted()
            raise self.rules.refusal("score-unknown", value=described(score))
        return place

    def counted_as(self, label: Cell) -> Cell:
        """The label itself, unless a fit has counted its curve under another."""
        reason = self._reasons.get(key(label), "")
        return reason.removeprefix(SAME_CURVE) if reason.startswith(SAME_CURVE) else label

    def weight(self, label: Cell) -> float:
        weights, counted = self.accepted().weights, self.counted_as(label)
        place = self.places(counted)[0]
        return weights[place] if counted is label else 0.0

    def pair(self, numerator: Cell, denominator: Cell) -> tuple[Verdict, int, int]:
        """A verdict that covers two models, and their places in it. A fault in a third does not touch their ratio."""
        top, bottom = self.places(numerator), self.places(denominator)
        if self.verdict.status != "refused":
            return self.verdict, top[0], bottom[0]
        places = tuple(sorted({*top, *bottom}))
        if places not in self._pairs:
            if faults := [finding for place, finding in self.verdict.shown_by_set if place in (None, *places)]:
                raise Refused(faults)
            two = self.table.select([[self.rows[place] for place in places]], [self.verdict.name])
            two.events = [event for event in two.events if event.cell is None]
            self._pairs[places] = judge(two, self.rules, self._pair_criterion)[0]
        return _accepted(self._pairs[places]), places.index(top[0]), places.index(bottom[0])


def _accepted(verdict: Verdict) -> Verdict:
    if verdict.status == "refused":
        raise Refused([finding for finding in verdict.findings if finding.severity == "error"])
    return verdict

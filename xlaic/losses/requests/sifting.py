"""The rows of a listing, sifted by the rules: each is kept, is left out for a reason, or raises a question."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from xlaic.engine.findings import Finding
from xlaic.engine.phrases import described, listed, quoted
from xlaic.engine.predicates import ROLES, Predicate, read_predicate
from xlaic.engine.rules import Rule, RuleBook
from xlaic.engine.wording import counted
from xlaic.losses.distributions.special import Array
from xlaic.losses.requests.answers import Answer, Answers, Question
from xlaic.reading.cells import key, to_text
from xlaic.reading.listing.account import Account
from xlaic.reading.listing.entries import NONE, joined
from xlaic.reading.listing.forms import BANDS, CLAIMS, COUNTS
from xlaic.reading.listing.layout import is_tally
from xlaic.reading.numerals import show, to_number

_ROWS_NAMED = 8
_MOST_BY_NUMBER = 20  # rows that an answer leaves out one by one
_FEW = 0.25  # of the records; a fault in more of them is likelier a convention of the file
_NET = Answer(("the amounts and limits are net of the deductible",), Answers(net=True))
_LEAVE_OUT_BLANKS = Answer(("the records with a blank are to be left out",), Answers(leave_out=("blank",)))
_YEARS_APART = 15  # a year so far from all the others would decide the trend
_NOUNS = {
    "note": "note",
    "summary": "summary row",
    "named": "named row",
    "nil": "nil claim",
    "unexposed": "unexposed record",
    "blank": "incomplete record",
    "negative": "negative claim",
    "below-deductible": "below-deductible claim",
    "below-threshold": "below-threshold row",
}


class Line(NamedTuple):
    """A line of the reconciliation."""

    kind: str  # "listed", "fitted", or why its rows are left out
    rows: int
    total: float  # of the amounts as they are listed, or else of the numbers of claims
    first_row: int | None = None  # on the sheet, counted from 1

    @property
    def label(self) -> str:
        return counted(self.rows, _NOUNS.get(self.kind, f"{self.kind} record"))


class Sifting:
    """`figures` holds an array for each role, with an entry for each row. Amounts and limits are ground-up."""

    def __init__(self, account: Account, rules: RuleBook, answers: Answers) -> None:
        self.account, self.entries, self.rules, self.answers = account, account.entries, rules, answers
        self.kept = account.is_record.copy()
        self.questions: list[Question] = []
        self.notes: list[Finding] = []
        self._left_out = {"note": np.array(account.notes, dtype=int), "summary": account.summaries}
        self._numbered = np.arange(len(self.kept)) + self.entries.top + 1
        self.leave_out("named", np.isin(self._numbered, [int(item) for item in answers.leave_out if item.isdecimal()]))
        self.entered = self._entered()
        self._sift_shapes()
        self._sift_cells()
        self._sift_terms()
        self.figures = self._figures()
        for rule in rules.of_records:
            for predicate in predicates(rule):
                self._apply(rule, predicate)

    def leave_out(self, kind: str, marked: Array) -> None:
        rows = np.flatnonzero(marked & self.kept)
        self._left_out[kind] = np.union1d(self._left_out.get(kind, rows), rows)
        self.kept[rows] = False

    def ask(self, rule: str, role: str, rows: Array, answers: Sequence[Answer] = (), **fields: str) -> None:
        """About a role's cell in some rows. A row is named once, for its first fault."""
        self._report(self.rules.events[rule], role, rows[self.kept[rows]], answers, False, **fields)

    def reconciliation(self) -> list[Line]:
        """The rows that are not empty, each kind that is left out of them, and those that remain."""
        form, numbers = self.account.layout.form, self.entries.numbers
        weights = np.nan_to_num(numbers.get("count", 1.0), nan=1.0)
        totals = np.nan_to_num(numbers["count"] if form is BANDS else numbers[form.main] * weights)
        lines = [Line("listed", len(totals) - len(self.account.empty), float(totals.sum()))]
        for kind, rows in self._left_out.items():
            if len(rows):
                lines.append(Line(kind, len(rows), float(totals[rows].sum()), int(self._numbered[rows[0]])))
        return [*lines, Line("fitted", int(self.kept.sum()), float(totals[self.kept].sum()))]

    def _entered(self) -> dict[str, Array]:
        """The columns that hold anything, with the entries that the user says mean none."""
        entered = dict(self.entries.numbers)
        for role, text in self.answers.none:
            if role in entered:
                is_none = self.entries.blank[role] if text == "blank" else entered[role] == to_number(text)
                entered[role] = np.where(is_none, NONE[role], entered[role])
        required = self.account.layout.form.required
        has_entries = {role for role in entered if not self.entries.blank[role][self.kept].all()}
        return {role: values for role, values in entered.items() if role in has_entries or role in required}

    def _sift_shapes(self) -> None:
        account, form = self.account, self.account.layout.form
        for row in account.unsplit[:1]:
            rows, text = np.array(account.unsplit), quoted(" ".join(self.entries.texts(row).values()))
            self._ask_to_drop("record-unsplit", form.main, rows, "such a text is no record", False, text=text)
        if (line := self.entries.origin.cut_line) is not None and 0 <= line - self.entries.top < len(self.kept):
            rows = np.array([line - self.entries.top])
            self._ask_to_drop("record-cut-off", form.main, rows, "no row is missing after it", False)
        rows = np.array(account.repeated_headers(), dtype=int)
        at = "".join(self._cell(account.layout.places[form.main], row) for row in rows[:1])
        self._ask_to_drop("records-in-two-tables", form.main, rows, "the tables are parts of one", False, at=at)
        for sign in dict.fromkeys(account.doubts.values()):
            rows = np.array(sorted(row for row, each in account.doubts.items() if each == sign))
            numbers = tuple(map(str, self._numbered[rows[self.kept[rows]]].tolist()))
            dropped = Answer(("such a row is no record",), Answers(leave_out=numbers))
            kept = Answer(("it is a record",), Answers(keep=numbers))
            self.ask("record-is-total", account.measure, rows, [dropped, kept], sign=sign)

    def _sift_cells(self) -> None:
        form, entered = self.account.layout.form, self.entered
        for role in entered:
            rows = np.flatnonzero(self.account.is_unreadable(role) & self.kept)
            text = joined(self.entries.cells(self.account.layout.places[role], rows))
            is_wordy = not any(map(str.isdigit, text))  # and so no amount that is merely mistyped
            self._ask_to_drop("record-not-a-number", role, rows, "such a row is to be left out", is_wordy)
        for role, rows, wanted in self.account.odd_signs():
            self.ask("record-sign-differs", role, rows, wanted=wanted)
        if form is CLAIMS:
            self.leave_out("nil", entered["amount"] == 0)
        if form is COUNTS and "exposure" in entered:
            self.leave_out("unexposed", (entered["exposure"] == 0) & (entered["claims"] == 0))
        for role, values in entered.items():
            if (is_blank := np.isnan(values) & self.kept).any() and not self._may_be_blank(role):
                self._sift_blanks(role, is_blank)

    def _sift_terms(self) -> None:
        """A record with no year or class is left out of every model or of none, so that all have the same records."""
        terms = self.account.terms
        for name, (_, codes) in terms.classes.items():
            self._sift_lacking(name, terms.factors[name], codes < 0, may_be_class=True)
        if terms.year is None:
            return
        cells, rows = self.entries.cells(terms.year), np.flatnonzero(np.isnan(terms.years) & self.kept)
        is_blank = np.zeros(len(cells), bool)
        is_blank[rows] = [terms.is_blank(cells[row]) for row in rows.tolist()]
        self._sift_lacking("year", terms.year, is_blank, may_be_class=False)
        vouched = [int(item) for item in self.answers.keep if item.isdecimal()]
        is_stray = _stray_years(terms.years, self.kept) & ~np.isin(self._numbered, vouched)
        for is_odd, are_years in ((np.isnan(terms.years), False), (is_stray, True)):
            rows = np.flatnonzero(is_odd & self.kept)
            numbers = tuple(map(str, self._numbered[rows].tolist()))
            answers = [Answer(("such a row is to be left out",), Answers(leave_out=numbers))]
            answers += [Answer(("its year is right",), Answers(keep=numbers))] * are_years
            answers = [*answers * (len(rows) <= _MOST_BY_NUMBER), self._with_no_trend(terms.year)]
            self._report(self.rules.events["record-year-odd"], "year", rows, answers, True, terms.year)

    def _sift_lacking(self, role: str, place: int, is_blank: Array, may_be_class: bool) -> None:
        if "blank" in self.answers.leave_out:
            self.leave_out("blank", is_blank)
        rows = np.flatnonzero(is_blank & self.kept)
        answers = [_LEAVE_OUT_BLANKS] if may_be_class else [_LEAVE_OUT_BLANKS, self._with_no_trend(place)]
        written = {key(cell): to_text(cell) for cell in self.entries.cells(place, rows)}
        if may_be_class and written and all(written):
            entries = tuple(written.values())
            answers.append(Answer((f"{listed(list(map(quoted, entries)))} is a class",), Answers(keep=entries)))
        is_usual = len(rows) > _FEW * self.kept.sum()
        self._report(self.rules.events["record-term-blank"], role, rows, answers, is_usual, place)

    def _with_no_trend(self, place: int) -> Answer:
        return Answer(("no trend is wanted",), Answers(columns=(("other", self.entries.origin.letters(place)),)))

    def _may_be_blank(self, role: str) -> bool:
        """A blank count is 1, except in a table of bands or a tally, where it might as well be 0."""
        form = self.account.layout.form
        if role == "count":
            return form is CLAIMS or (form is COUNTS and not is_tally(self.entered["claims"][self.kept].tolist()))
        return role in ("to", "censored") or (role == "limit" and not self._limits_run_on())

    def _sift_blanks(self, role: str, is_blank: Array) -> None:
        if "blank" in self.answers.leave_out:
            self.leave_out("blank", is_blank)
            return
        answers = [_LEAVE_OUT_BLANKS]
        if role in NONE and not (self.entered[role] == NONE[role]).any():
            answers.append(Answer((f"a blank {role} means none",), Answers(none=((role, "blank"),))))
        is_usual = is_blank.sum() > _FEW * self.kept.sum()
        self.ask("record-blank", role, np.flatnonzero(is_blank), answers[::-1] if is_usual else answers)

    def _limits_run_on(self) -> bool:
        """Whether a blank limit repeats the one above, as merged cells do: claims reach that, and none passes it."""
        amounts, limits = self.entered["amount"][self.kept], self.entered["limit"][self.kept]
        is_blank = np.isnan(limits)
        above = limits[np.maximum.accumulate(np.where(is_blank, 0, np.arange(len(limits))))][is_blank]
        return bool((amounts[is_blank] <= above).all() and (amounts[is_blank] == above).any())

    def _figures(self) -> dict[str, Array]:
        form, size = self.account.layout.form, len(self.kept)
        defaults = NONE | {"count": 1.0, "exposure": 1.0}
        figures = {role: self.entered.get(role, np.full(size, math.nan)) for role in form.roles if role in ROLES}
        for role in figures.keys() & defaults.keys():
            figures[role] = np.where(np.isnan(figures[role]), defaults[role], figures[role])
        for role in ("amount", "limit") if self.answers.net else ():
            figures[role] = figures[role] + np.where(figures[role] > 0, figures["deductible"], 0)
        return figures

    def _apply(self, rule: Rule, predicate: Predicate) -> None:
        if predicate.subject not in self.figures:
            return
        with np.errstate(invalid="ignore"):
            is_broken = predicate.breaches(self.figures) & self.kept
        kind, role = rule.entry.get("leave_out"), predicate.subject
        if kind in self.answers.leave_out:
            self.leave_out(kind, is_broken)
            return
        if role not in self.account.layout.places or not is_broken.any():
            return
        values = np.unique(self.entered.get(role, self.figures[role])[is_broken])
        answers = [Answer((f"the {kind} records are to be left out",), Answers(leave_out=(kind,)))] if kind else []
        is_toss_up = False
        if role in ("deductible", "limit") and values[0] <= 0:  # a code such as -99
            code = show(values[0]).replace(",", "")
            answers = [Answer((f"a {role} of {code} means none",), Answers(none=((role, code),)))]
        elif role == "count" and role not in dict(self.answers.columns):
            letters = self.entries.origin.letters(self.account.layout.places[role])
            answers = [Answer((f"column {letters} counts no records",), Answers(columns=(("other", letters),)))]
        elif role == "exposure" and is_broken.sum() <= _MOST_BY_NUMBER:
            numbers = tuple(map(str, self._numbered[is_broken].tolist()))
            answers = [Answer(("the records with such an exposure are to be left out",), Answers(leave_out=numbers))]
        elif predicate.bound == "deductible" and not self.answers.net:
            answers = [Answer(("the amounts are ground-up", *each.conditions), each.given) for each in answers]
            answers.insert(0 if self.account.are_payments else len(answers), _NET)
            is_toss_up = answers[0] is not _NET and is_broken.sum() > _FEW * self.kept.sum()
        self._report(rule, role, np.flatnonzero(is_broken), answers, is_toss_up, wanted=predicate.wanted)

    def _report(
        self,
        rule: Rule,
        role: str,
        rows: Array,
        answers: Sequence[Answer],
        is_toss_up: bool,
        place: int | None = None,
        /,
        **fields: str,
    ) -> None:
        """The first row in full, and the others in one line. The column is by default the role's."""
        if not len(rows):
            return
        place = self.account.layout.places[role] if place is None else place
        first, sheet = int(rows[0]), self.entries.origin.sheet
        value = described(self.entries.body[first][place])
        texts = {"row": str(self._numbered[first]), "role": role, "value": value, **fields}
        findings = [rule.finding(texts, self._cell(place, first), sheet)]
        if others := self._numbered[rows[1 : _ROWS_NAMED + 2]].tolist():
            named = ", ".join(map(str, others[:_ROWS_NAMED])) + (" and others" if others[_ROWS_NAMED:] else "")
            count, cell = counted(len(rows) - 1, "more row"), self._cell(place, int(rows[1]))
            more = self.rules.report("record-faults-more", sheet, cell, count=count, rows=named)
            findings.append(more._replace(severity=rule.severity))
        if rule.severity != "error":
            self.notes += findings
            return
        self.questions += [Question(findings[0], answers, is_toss_up), *map(Question, findings[1:])]
        self.kept[rows] = False

    def _cell(self, place: int, row: int) -> str:
        return self.entries.origin.address(self.account.layout.first + row, place)

    def _ask_to_drop(self, rule: str, role: str, rows: Array, condition: str, is_likely: bool, **fields: str) -> None:
        """The only answer is to leave the rows out by their numbers."""
        rows = rows[self.kept[rows]]
        answer = Answer((condition,), Answers(leave_out=tuple(map(str, self._numbered[rows].tolist()))))
        answers = [answer] if len(rows) <= _MOST_BY_NUMBER else []
        self._report(self.rules.events[rule], role, rows, answers, not is_likely, **fields)


def _stray_years(years: Array, kept: Array) -> Array:
    """Those that a wide gap parts from the median."""
    known = years[kept & ~np.isnan(years)]
    distinct = np.unique(known)
    run_starts = distinct[1:][np.diff(distinct) > _YEARS_APART]
    middle = np.searchsorted(run_starts, np.median(known) if len(known) else 0, "right")
    return np.asarray(~np.isnan(years) & (np.searchsorted(run_starts, years, "right") != middle))


def predicates(rule: Rule) -> Iterator[Predicate]:
    return (cast("Predicate", read_predicate(text)) for text in rule.entry["require"])

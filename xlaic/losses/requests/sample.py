"""The records of a listing that are ready to fit, with the reconciliation of every row to them."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from xlaic.engine.findings import Finding
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.predicates import TOTALS
from xlaic.engine.rules import RuleBook
from xlaic.losses.distributions.special import Array
from xlaic.losses.estimation.truncation import unstated_threshold
from xlaic.losses.records import Bands, Claims, Counts
from xlaic.losses.requests.answers import Answers, Question, Questions, asking_at_once
from xlaic.losses.requests.layers import typed_amount
from xlaic.losses.requests.limits import MOST_BANDS, MOST_FACTORS, MOST_ROWS, refuse_past
from xlaic.losses.requests.questions import ColumnQuestions, describe_column
from xlaic.losses.requests.sifting import Line, Sifting, predicates
from xlaic.losses.requests.terms import stratified
from xlaic.reading.cells import Cell, Grid, fold
from xlaic.reading.fingerprint import fingerprint
from xlaic.reading.listing.account import Account
from xlaic.reading.listing.entries import Entries
from xlaic.reading.listing.forms import BANDS, CLAIMS, COUNTS, FORMS, Kind
from xlaic.reading.listing.layout import Finder, Unfound
from xlaic.reading.listing.terms import TermColumns
from xlaic.reading.numerals import show, to_number
from xlaic.reading.origin import Origin

_MARKS = {None: None, "point": ".", "comma": ","}
_TELLING_ZEROS = 5  # expected, and so hardly ever all absent by chance
_TELLING_ONES = 15  # where the counts vary too much for a Poisson to tell
_MOST_COLUMNS_NAMED = 8


def read_sample(
    grid: Grid,
    kind: Kind,
    rules: RuleBook,
    answers: Answers = Answers(),  # noqa: B008  (a tuple)
    threshold: float | str | None = None,
    origin: Origin = Origin(),  # noqa: B008
    unit: str = "",
) -> "Sample":
    """Raises `Refused`, or `Questions` with all that must be settled. A `threshold` is ground-up, or None."""
    refuse_past(MOST_ROWS, len(grid) - 1, "rows", rules)
    _check_answers(answers, kind, rules)

    def read(given: Answers) -> Sample:
        return Sample(_account(grid, kind, rules, given, origin), kind, rules, given, threshold, unit)

    return asking_at_once(read, answers)


def _check_answers(answers: Answers, kind: Kind, rules: RuleBook) -> None:
    def check(name: str, values: Iterable[str | None], allowed: list[str], others: str = "") -> None:
        for value in values:
            if value is not None and value not in allowed:
                wanted = listed([*allowed, others] if others else allowed, "or")
                raise rules.refusal("argument-wrong", name=name, value=quoted(value), wanted=wanted)

    roles = [*dict.fromkeys(role for form in reversed(FORMS[kind]) for role in form.roles), "year", "other"]
    kinds = ["blank", *dict.fromkeys(rule.entry["leave_out"] for rule in rules.of_records if "leave_out" in rule.entry)]
    check("A column's role", (role for role, _ in answers.columns), roles)
    check("What to leave out", (item for item in answers.leave_out if not item.isdecimal()), kinds, "a row's number")
    odd = (item for item in answers.keep if not (item.isdecimal() or answers.by))
    check("What to keep", odd, [], "a row's number")
    refuse_past(MOST_FACTORS, len(answers.by), "factors", rules)
    check("A term that may be none", (role for role, _ in answers.none), ["deductible", "limit"])
    check("What means none", (text for _, text in answers.none if to_number(text) is None), ["blank"], "a number")
    check("The decimal mark", [answers.decimal], ["point", "comma"])


def _account(grid: Grid, kind: Kind, rules: RuleBook, answers: Answers, origin: Origin) -> Account:
    """Each step rests on the one before, so its questions are raised before the next is taken."""
    layout = Finder(kind, rules.vocabulary, answers.choices, origin).layout(grid)
    asker = ColumnQuestions(rules, origin, layout.titles)
    if isinstance(layout, Unfound):
        if not layout.titles:
            raise rules.refusal("records-missing", cause="the range or file is empty")
        raise Questions([asker.of_unfound(layout)])
    _stop_for(asker.of_layout(layout))
    if answers.net and layout.form is not CLAIMS:
        raise rules.refusal("argument-wrong", name="net", value="TRUE", wanted="left out, except for single claims")
    if layout.form is BANDS and (answers.by or layout.is_year_chosen):
        wanted = "left out for grouped claims, which take no terms"
        raise rules.refusal("argument-wrong", name="A year or class", value="given", wanted=wanted)
    if not answers.reads_year:
        layout = layout._replace(years=())
    entries = Entries(grid, layout, rules.vocabulary, origin, _MARKS[answers.decimal])
    _stop_for(asker.of_decimal_mark(entries))
    vouched = [int(number) - 1 - entries.top for number in answers.keep if number.isdecimal()]
    terms = TermColumns(entries, list(map(fold, answers.keep)))
    return Account(grid, entries, terms, answers.net, layout.form.main in dict(answers.columns), vouched)


def _stop_for(questions: Iterable[Question]) -> None:
    if asked := list(questions):
        raise Questions(asked)


class Sample:
    """It keeps the records, and not the cells that they were read from."""

    def __init__(
        self, account: Account, kind: Kind, rules: RuleBook, answers: Answers, threshold: float | str | None, unit: str
    ) -> None:
        self.kind, self.rules, self.net = kind, rules, answers.net
        entries, layout = account.entries, account.layout
        self.columns = list(account.columns.values())
        self.scale_text = account.scale_text  # that says that the amounts are in thousands or the like
        self.states_threshold = threshold is not None
        least = 0.0 if threshold is None else threshold
        self.threshold = typed_amount(least, "threshold", rules, [unit, self.scale_text])
        if self.threshold and layout.form is COUNTS:
            wanted = "left out for counts"
            raise rules.refusal("argument-wrong", name="threshold", value=show(self.threshold), wanted=wanted)
        doubts = list(ColumnQuestions(rules, entries.origin, layout.titles).of_account(account, dict(answers.columns)))
        _stop_for(doubts if any(question.answers for question in doubts) else ())
        sifting = Sifting(account, rules, answers)
        if layout.form is BANDS:
            _check_bands(sifting, self.threshold)
        if layout.form is COUNTS and not sifting.questions:
            doubts += _lacking_zeros(sifting)
        _stop_for([*doubts, *sifting.questions])

        self.notes: list[Finding] = sifting.notes
        rows = np.flatnonzero(sifting.kept)
        self.lines = rows + entries.top  # each record's row on its sheet, counted from 0
        self.entered = _entered(sifting)
        self.is_open = entries.is_open[sifting.kept]
        self.entered_terms = {entries.layout.titles[place]: entries.cells(place, rows) for place in account.terms.roles}
        self.assumptions = list(_assumptions(account, answers))  # in sentences
        self.before_threshold = self.records = self._records(sifting)
        if self.threshold and not isinstance(self.records, Counts):
            self.records = self._above(self.records)
        self.has_years = account.terms.year is not None
        self.strata = stratified(self.records, account.terms, sifting.kept & (sifting.figures["count"] > 0), rules)
        self.reconciliation = sifting.reconciliation()
        if self.left_out:
            self.notes.append(rules.report("records-left-out", what=self.left_out))
        self._check_totals()
        if threshold is None and isinstance(self.records, Claims) and (start := unstated_threshold(self.records)):
            raise Questions([Question(rules.report("threshold-unstated", smallest=show(start)))])

    @property
    def left_out(self) -> str:
        """What is left out of the rows that look like records, unless by the threshold."""
        labels = [line.label for line in self.reconciliation[1:-1] if line.kind not in ("note", "below-threshold")]
        return listed(labels) if labels else ""

    @property
    def reconciled(self) -> str:
        """The reconciliation in a sentence."""

        def figures(line: Line) -> str:
            total = f"{line.total:,.2f}".removesuffix(".00") if 1 <= abs(line.total) < 1e15 else show(line.total, 4)
            return f"totalling {total}" if "amount" in self.entered else f"with {total} claims"

        whole, *parts, fitted = self.reconciliation
        start = f"Listed: {whole.rows:,} {'row' if whole.rows == 1 else 'rows'} {figures(whole)}"
        if not parts:
            return f"{start}, all fitted."
        less = listed([f"{line.label} {figures(line)}" if line.total else line.label for line in parts])
        return f"{start}. Less {less}. Fitted: {fitted.rows:,} {figures(fitted)}."

    @property
    def reading(self) -> str:
        """Which columns were read as what, and why the others were set aside."""
        read, aside = [], dict[str | None, list[str]]()
        for letters, header, role, reason in self.columns:
            if role:
                read.append(f"{describe_column(letters, header)} as {role}")
            else:
                aside.setdefault(reason, []).append(describe_column(letters, header))
        for names in aside.values():
            if len(names) > _MOST_COLUMNS_NAMED + 1:
                names[_MOST_COLUMNS_NAMED:] = [f"{len(names) - _MOST_COLUMNS_NAMED} more"]
        reasons = "; ".join(f"{listed(names)} ({reason})" for reason, names in aside.items())
        return " ".join([f"Columns read: {', '.join(read)}. Set aside: {reasons or 'none'}.", *self.assumptions])

    @cached_property
    def basis(self) -> dict[str, Cell]:
        """The columns of a candidate table that say what a likelihood on these records describes."""
        records = self.records
        if isinstance(records, Counts):
            data = f"counts on an exposure of {_sum(records.exposure * records.count)}"
            if records.is_open.any():
                data += f", with {_sum(records.count[records.is_open])} in an open class"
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

    def _records(self, sifting: Sifting) -> Claims | Bands | Counts:
        form, kept = sifting.account.layout.form, sifting.kept & (sifting.figures["count"] > 0)
        if not kept.any():
            cause = "every row is left out" if sifting.account.is_record.any() else "there is no row under the header"
            raise self.rules.refusal("records-missing", cause="nothing is counted" if sifting.kept.any() else cause)
        figures = sifting.figures if kept.all() else {role: values[kept] for role, values in sifting.figures.items()}
        if form is COUNTS:
            return Counts(figures["claims"], figures["exposure"], figures["count"], sifting.entries.is_open[kept])
        records: Claims | Bands
        if form is BANDS:
            edges, places = np.unique(np.column_stack([figures["from"], figures["to"]]), axis=0, return_inverse=True)
            start = float(sifting.figures["from"][sifting.kept].min())
            records = Bands(edges[:, 0], edges[:, 1], np.bincount(places.ravel(), figures["count"]), start)
            is_below = figures["from"] < self.threshold
        else:
            amount, limit, count = figures["amount"], figures["limit"], figures["count"]
            if over := count[amount > limit].sum():
                self.notes.append(self.rules.report("amounts-above-limit", count=show(over)))
            censored = (amount >= limit) | sifting.account.marked_censored[0][kept]
            records = Claims(np.minimum(amount, limit), figures["deductible"], censored, count)
            is_below = ~records.reach(self.threshold)
        kept[kept] = is_below
        sifting.leave_out("below-threshold", kept)
        return records

    def _above(self, records: Claims | Bands) -> Claims | Bands:
        kept, threshold = records.above(self.threshold), show(self.threshold)
        if not kept.n:
            raise self.rules.refusal("records-missing", cause=f"no claim reaches the threshold of {threshold}")
        if kept.n < records.n:
            figures = {"count": show(records.n - kept.n), "total": show(records.n), "threshold": threshold}
            self.notes.append(self.rules.report("claims-below-threshold", None, None, **figures))
        return kept

    def _check_totals(self) -> None:
        records = self.records
        totals = {"n": records.n, "total_claims": records.n}
        if isinstance(records, Counts):
            totals["total_claims"] = float(records.claims @ records.count)
            totals["total_exposure"] = float(records.exposure @ records.count)
        for rule in self.rules.of_records:
            for each in predicates(rule):
                if each.subject in TOTALS and each.breaches(totals):
                    fields = {"role": each.subject, "value": show(totals[each.subject]), "wanted": each.wanted}
                    self.notes.append(rule.finding(fields))
        _stop_for(Question(note) for note in self.notes if note.severity == "error")


def _entered(sifting: Sifting) -> dict[str, Array]:
    """The records by role, as a template takes them: before any threshold, and censored only by their limits."""
    entered = {role: values[sifting.kept] for role, values in sifting.entered.items() if role in sifting.figures}
    if "amount" in entered and (flagged := sifting.account.marked_censored[0][sifting.kept]).any():
        limits = entered.get("limit", math.nan)
        entered["limit"] = np.where(flagged, np.fmin(limits, entered["amount"]), limits)
    return entered


def _check_bands(sifting: Sifting, threshold: float) -> None:
    rules, rows = sifting.rules, np.flatnonzero(sifting.kept)
    refuse_past(MOST_BANDS, len(rows), "bands", rules)
    low, high = sifting.figures["from"][rows], sifting.figures["to"][rows]
    if ((low < threshold) & (threshold < high)).any():
        raise rules.refusal("argument-wrong", name="threshold", value=show(threshold), wanted="at the start of a band")
    edges, places = np.unique(np.column_stack([low, high]), axis=0, return_inverse=True)
    lows, highs = edges.T
    gaps = lows[1:] - highs[:-1]
    # 0 to 25 and then 26 to 50 are meant to meet. A wide gap is a band in which no claim fell.
    is_amiss = (gaps < 0) | ((gaps > 0) & (gaps <= np.minimum(1, (highs - lows)[:-1] / 4)))
    sifting.ask("bands-do-not-meet", "from", rows[np.append(False, is_amiss)[places.ravel()]])


def _lacking_zeros(sifting: Sifting) -> Iterator[Question]:
    """A list of claims by policy leaves out the policies that had none."""
    claims, exposure, count = (sifting.figures[role][sifting.kept] for role in ("claims", "exposure", "count"))
    if not count.any() or not claims.all():
        return
    expected = count @ np.exp(-exposure * (claims @ count) / (exposure @ count))
    if expected >= _TELLING_ZEROS or count[claims == 1].sum() >= _TELLING_ONES:
        yield Question(sifting.rules.report("counts-lack-zeros", ones=show(count[claims == 1].sum())))


def _assumptions(account: Account, answers: Answers) -> Iterator[str]:
    if account.entries.is_ledger:
        yield "The amounts are negative, as in a ledger, and their signs are turned."
    if account.scale_text and account.layout.form is not COUNTS:
        yield f"Every amount is in the unit of {quoted(account.scale_text)}."
    if answers.net:
        yield "The amounts and limits are net of the deductible, which is added back."
    for role, text in answers.none:
        yield f"A {role} that is {text} means none."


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

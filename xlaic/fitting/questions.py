"""The questions about a listing's columns, each with the answers that would settle it."""

from collections.abc import Iterator, Mapping

import numpy as np

from xlaic.engine.phrases import described, listed, quoted
from xlaic.engine.rules import RuleBook
from xlaic.fitting.answers import Answer, Answers, Question
from xlaic.reading.cells import to_text
from xlaic.reading.listing.account import Account
from xlaic.reading.listing.columns import Suspicion
from xlaic.reading.listing.entries import Entries
from xlaic.reading.listing.forms import FLAGS, Origin
from xlaic.reading.listing.layout import Layout, Unfound, has_word
from xlaic.reading.numerals import read_numeral, show
from xlaic.reading.vocabulary import header_key

_MOST_HEADERS, _MOST_LIKELY = 12, 4
_MEANINGS = {
    "censored": "is 1 or yes for the censored claims",
    "uncensored": "is 0 or no for the censored claims",
    "claims": "is the number of claims",
    "count": "says how many records a row stands for",
    "other": "has no bearing on the fit",
}


def describe_column(letters: str, header: str) -> str:
    return f"{letters} {quoted(header)}" if header else letters


class ColumnQuestions:
    def __init__(self, rules: RuleBook, origin: Origin, titles: Mapping[int, str]) -> None:
        self.rules, self.origin, self.titles = rules, origin, titles

    def of_unfound(self, unfound: Unfound) -> Question:
        wanted = f"{unfound.role} = {quoted(unfound.name)}" if unfound.name else unfound.role
        found = [quoted(title) for title in self.titles.values() if title]
        shown = ", ".join(found[:_MOST_HEADERS]) + (" and others" if found[_MOST_HEADERS:] else "")
        finding = self.rules.report("record-column-missing", wanted=wanted, found=shown or "absent", role=unfound.role)
        return Question(finding, [self._answer(unfound.role, place) for place in unfound.likely[:_MOST_LIKELY]])

    def of_layout(self, layout: Layout) -> Iterator[Question]:
        for readings in layout.rivals:
            columns = list(dict.fromkeys(self._column(place) for _, place in readings))
            roles = list(dict.fromkeys(f"the {role}" for role, _ in readings))
            doubt = f"{listed(columns, 'or')} could be {listed(roles, 'or')}"
            finding = self.rules.report("record-column-ambiguous", doubt=doubt)
            yield Question(finding, [self._answer(*reading) for reading in readings])
        for place in layout.barred:
            finding = self.rules.report("band-terms-unsupported", header=quoted(self.titles[place]))
            yield Question(finding)
        for row, place in layout.strays:
            cell = self.origin.address(row, place)
            finding = self.rules.report("records-in-two-tables", self.origin.sheet, cell, at=cell)
            yield Question(finding, [self._answer("other", place, "is no part of the records")])

    def of_decimal_mark(self, entries: Entries) -> Iterator[Question]:
        if entries.unclear is None:
            return
        role, row = entries.unclear
        place = entries.layout.places[role]
        text = to_text(entries.body[row][place])
        value, numeral = described(text), read_numeral("".join(each for each in text if not each.isalpha()))
        cell = self.origin.address(entries.layout.first + row, place)
        finding = self.rules.report("record-mark-unclear", self.origin.sheet, cell, value=value, role=role)
        readings = {"point": numeral.point or 0.0, "comma": numeral.comma or 0.0}
        marks = sorted(readings, key=readings.__getitem__, reverse=True)  # money seldom has three decimals
        plain = {mark: show(readings[mark]).replace(",", "") for mark in marks}
        yield Question(finding, [Answer((f"{value} means {plain[mark]}",), Answers(decimal=mark)) for mark in marks])

    def of_account(self, account: Account, chosen: Mapping[str, str]) -> Iterator[Question]:
        entries, places = account.entries, account.layout.places
        for place, suspicion in account.suspects.items():
            yield self._of_suspect(account.layout, place, suspicion)
        if differing := account.differing_unit():
            first, other = (self._column(places[role]) for role in (account.layout.form.main, differing))
            cell = self._header_cell(account.layout, places[differing])
            yield Question(self.rules.report("record-units-differ", self.origin.sheet, cell, first=first, other=other))
        if "amount" in places and "count" in places and "count" not in chosen:
            is_total = has_word(entries.vocabulary, "pooled", self.titles[places["amount"]])
            if is_total and (entries.numbers["count"][account.is_record] > 1).any():
                yield self._of_suspect(account.layout, places["count"], Suspicion(("pooled",), ""))
        for role in {*FLAGS} & places.keys() - chosen.keys() if "limit" in places else ():
            is_exact = entries.numbers[role] == (role == "uncensored")
            if np.any(is_exact & (entries.numbers["amount"] >= entries.numbers["limit"]) & account.is_record):
                suspicion = Suspicion(FLAGS, "it takes as exact some claims that reach their limit")
                yield self._of_suspect(account.layout, places[role], suspicion)

    def _of_suspect(self, layout: Layout, place: int, suspicion: Suspicion) -> Question:
        roles, sign = suspicion
        main = layout.places[layout.form.main]
        as_read = self._answer("amount", main, "holds the amounts to fit")
        answers = [*(self._answer(role, place) for role in roles), self._answer("other", place)]
        if roles == ("currency",):
            rule, answers = "record-currencies-mixed", [self._answer("other", place, "shows only what was converted")]
        elif roles == ("pooled",):
            rule, answers = "record-amounts-pooled", [self._answer("other", place, "does not count a row's claims")]
            answers += [self._answer("count", place, "counts claims that each have the amount shown")]
        elif roles == ("reserve",):
            rule, answers = "record-reserve-unread", [as_read]
        elif roles == ("amount",):
            rule, answers = "record-column-unread", [answers[0], as_read]
        else:
            rule = "record-censoring-unread" if set(roles) <= set(FLAGS) else "record-column-unread"
        fields = {"column": self._column(place), "role": "".join(roles[:1]), "sign": sign}
        return Question(self.rules.report(rule, self.origin.sheet, self._header_cell(layout, place), **fields), answers)

    def _header_cell(self, layout: Layout, place: int) -> str:
        return self.origin.address(max(layout.first - 1, 0), place)

    def _column(self, place: int) -> str:
        return describe_column(self.origin.letters(place), self.titles.get(place, ""))

    def _answer(self, role: str, place: int, meaning: str = "") -> Answer:
        """It names the column by its header if that is plain and no other column's, and otherwise by its letter."""
        header = self.titles.get(place, "")
        is_plain = header[:1].isalpha() and all(each.isalnum() or each in " _.-" for each in header)
        is_unique = list(map(header_key, self.titles.values())).count(header_key(header)) == 1
        name = header if is_plain and is_unique else self.origin.letters(place)
        condition = f"{self._column(place)} {meaning or _MEANINGS.get(role, f'is the {role}')}"
        return Answer((condition,), Answers(columns=((role, name),)))

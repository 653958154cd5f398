"""The questions about a listing's columns, each with the answers that would settle it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from xlaic.engine.phrases import described, listed, quoted
from xlaic.engine.rules import RuleBook
from xlaic.losses.requests.answers import Answer, Answers, Question
from xlaic.losses.requests.limits import MOST_LEVELS
from xlaic.reading.cells import to_text
from xlaic.reading.listing.account import Account
from xlaic.reading.listing.columns import FAINT, Suspicion
from xlaic.reading.listing.entries import Entries
from xlaic.reading.listing.forms import FLAGS
from xlaic.reading.listing.layout import Layout, Unfound, has_word
from xlaic.reading.numerals import read_numeral, show
from xlaic.reading.origin import Origin
from xlaic.reading.vocabulary import header_key

_MOST_HEADERS, _MOST_LIKELY = 12, 4
_MEANINGS = {
    "censored": "is 1 or yes for the censored claims",
    "uncensored": "is 0 or no for the censored claims",
    "claims": "is the number of claims",
    "count": "says how many records a row stands for",
}
_CONVERTED = "the amounts are converted already"
_SEPARATE = "each row is a claim of its own"
_SINGLE = "each amount is that of one claim"


def describe_column(letters: str, header: str) -> str:
    return f"{letters} {quoted(header)}" if header else letters


class ColumnQuestions:
    def __init__(self, rules: RuleBook, origin: Origin, titles: Mapping[int, str]) -> None:
        self.rules, self.origin, self.titles = rules, origin, titles

    def of_unfound(self, unfound: Unfound) -> Question:
        if unfound.is_a_factor:
            name, cause = quoted(unfound.name), "it is the column that is fitted"
            return Question(self.rules.report("factor-unusable", name=name, cause=cause, most=MOST_LEVELS))
        wanted = f"{unfound.role} = {quoted(unfound.name)}" if unfound.name else unfound.role
        found = [quoted(title) for title in self.titles.values() if title]
        shown = ", ".join(found[:_MOST_HEADERS]) + (" and others" if found[_MOST_HEADERS:] else "")
        if unfound.role == "by":
            return Question(self.rules.report("class-column-missing", name=quoted(unfound.name), found=shown))
        finding = self.rules.report("record-column-missing", wanted=wanted, found=shown or "absent", role=unfound.role)
        answers = [self._answer(unfound.role, place) for place in unfound.likely[:_MOST_LIKELY]]
        return Question(finding, answers, is_toss_up=len(answers) > 1)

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
        by_roles = defaultdict[frozenset[str], dict[int, Suspicion]](dict)
        for place, suspicion in account.suspects.items():
            by_roles[frozenset(suspicion.roles)][place] = suspicion
        yield from (self._of_suspects(account.layout, suspects) for suspects in by_roles.values())
        if differing := account.differing_unit():
            first, other = (self._column(places[role]) for role in (account.layout.form.main, differing))
            cell = self._header_cell(account.layout, places[differing])
            yield Question(self.rules.report("record-units-differ", self.origin.sheet, cell, first=first, other=other))
        if "amount" in places and "count" in places and "count" not in chosen:
            is_total = has_word(entries.vocabulary, "pooled", self.titles[places["amount"]])
            if is_total and (entries.numbers["count"][account.is_record] > 1).any():
                yield self._of_suspects(account.layout, {places["count"]: Suspicion(("pooled",), "")})
        for role in {*FLAGS} & places.keys() - chosen.keys():
            if account.marked_censored[1]:
                suspicion = Suspicion((role,), "it takes as exact some claims that reach their limit")
                yield self._of_suspects(account.layout, {places[role]: suspicion})

    def _of_suspects(self, layout: Layout, suspects: Mapping[int, Suspicion]) -> Question:
        """One question about the columns that are suspected of one role."""
        places = sorted(suspects, key=lambda place: -suspects[place].strength)
        roles, sign, strength = suspects[places[0]]
        as_read = self._answer("amount", layout.places[layout.form.main], "holds the amounts to fit")
        answers = [self._answer(role, place) for place in places for role in suspects[place].roles]
        has_rival = any(suspects[place].strength == strength for place in places[1:])
        is_toss_up = strength == FAINT or has_rival or len(roles) > 1
        if roles == ("currency",):
            rule, answers, is_toss_up = "record-currencies-mixed", [self._aside(places, _CONVERTED)], True
        elif roles == ("pooled",):
            each_alike = self._answer("count", places[0], "counts claims that each have the amount shown")
            rule, answers, is_toss_up = "record-amounts-pooled", [self._aside(places, _SINGLE), each_alike], True
        elif roles == ("repeated",):
            rule, answers, is_toss_up = "record-claims-repeated", [self._aside(places, _SEPARATE)], True
        elif roles == ("reserve",):
            rule, answers, is_toss_up = "record-reserve-unread", [as_read], False
        else:
            rule = "record-censoring-unread" if set(roles) <= set(FLAGS) else "record-column-unread"
            answers.append(as_read if roles == ("amount",) else self._aside(places))
        fields = {"column": self._column(places[0]), "role": "".join(roles[:1]), "sign": sign}
        finding = self.rules.report(rule, self.origin.sheet, self._header_cell(layout, places[0]), **fields)
        return Question(finding, answers, is_toss_up)

    def _aside(self, places: Sequence[int], condition: str = "") -> Answer:
        columns = tuple(pair for place in places for pair in self._answer("other", place).given.columns)
        names = listed([self._column(place) for place in places])
        return Answer((condition or f"{names} can be set aside",), Answers(columns))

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

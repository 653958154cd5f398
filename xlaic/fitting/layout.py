"""Which rows and columns of a grid hold the records."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, takewhile
from typing import Literal, NamedTuple, cast

from xlaic.engine.findings import Refused
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.rules import RuleBook
from xlaic.fitting.currencies import currency_of
from xlaic.reading.addresses import address, column_letters
from xlaic.reading.cells import Cell, Grid, fold, is_blank, to_text
from xlaic.reading.column import Notation
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import header_key

Kind = Literal["severity", "frequency"]
# For each role, the header or letter of its column. Under "other", one or several columns to leave unread.
Choices = Mapping[str, str | Sequence[str]]
NO_CHOICES: Choices = {}
Row = Sequence[Cell]

_HEADER_WITHIN = 30  # rows that are not empty
_LEAST_IN_TABLE = 3  # fewer numbers under a header are a summary
_PRICE = re.compile(r"\w{1,3}[ $.]+[0-9][0-9., ]*")  # USD 1,200


class Form(NamedTuple):
    """A kind of record. rules/records.toml lists the headers of each role under `<name>_<role>`."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    barred: tuple[str, ...] = ()  # roles that it cannot honour, and so must not pass over

    @property
    def roles(self) -> tuple[str, ...]:
        return *self.required, *self.optional


CLAIMS = Form("claims", ("amount",), ("deductible", "limit", "count"))
BANDS = Form("bands", ("from", "to", "count"), (), barred=("deductible", "limit"))
COUNTS = Form("counts", ("claims",), ("exposure", "count"))
FORMS: Mapping[Kind, tuple[Form, ...]] = {"severity": (BANDS, CLAIMS), "frequency": (COUNTS,)}
_Header = tuple[Form, dict[str, list[int]]]


class Origin(NamedTuple):
    """Where a grid lies, for the addresses in findings, and how its text writes numbers."""

    top: int = 0
    left: int = 0
    sheet: str | None = None
    notation: Notation | None = None

    def address(self, row: int, place: int) -> str:
        return address(self.top + row, self.left + place)

    def letters(self, place: int) -> str:
        return column_letters(self.left + place)


class Layout(NamedTuple):
    form: Form
    first: int  # the first row under the header
    places: Mapping[str, int]  # the column of each role
    titles: Mapping[int, str]  # the header, perhaps empty, of every column with something in it
    block: range  # the table's columns; an empty column parts it from whatever stands beside it
    ignored: Sequence[int] = ()  # the columns that the user calls other

    @property
    def headers(self) -> dict[str, str]:
        return {role: self.titles[place] or role for role, place in self.places.items()}

    @property
    def unread(self) -> list[int]:
        return [place for place in self.titles if place not in self.places.values()]


class Finder:
    """Finds records by their headers, and by the user's choices of columns."""

    def __init__(self, kind: Kind, rules: RuleBook, choices: Choices, origin: Origin) -> None:
        self.forms, self.rules, self.origin = FORMS[kind], rules, origin
        others = choices.get("other", ())
        self.others = [others] if isinstance(others, str) else others
        self.chosen = {role: str(header) for role, header in choices.items() if role != "other"}
        roles = [*dict.fromkeys(role for form in reversed(self.forms) for role in form.roles), "other"]
        if unknown := [role for role in self.chosen if role not in roles]:
            raise rules.refusal(
                "argument-wrong", name="A column's role", value=quoted(unknown[0]), wanted=listed(roles, "or")
            )

    def role(self, header: str) -> str:
        """The first role that a header may stand for, or else "other"."""
        chosen = (role for role, name in self.chosen.items() if header_key(name) == header_key(header))
        known = (role for form in self.forms for role in form.roles if self._is_spelling(header, form, role))
        return next(chosen, None) or next(known, "other")

    def layout(self, grid: Grid) -> Layout:
        """Under the row that has the headers of a form, or else in a lone column."""
        candidates = _first_filled(grid)
        if not candidates:
            raise self.rules.refusal("records-missing", cause="the range or file is empty")
        index = self._header_row(grid, candidates)
        return self._lone_column(grid, candidates) if index is None else self._headed(grid, index)

    def evidence(self, grid: Grid) -> int:
        """2 for known headers with numbers under them; 1 for the headers alone, or a lone column of numbers; else 0."""
        candidates = _first_filled(grid)
        index = self._header_row(grid, candidates)
        if index is not None:
            return 1 + any(is_numeral(cell) for row in candidates if row > index for cell in grid[row])
        numbers = sum(is_numeral(cell) for row in candidates for cell in grid[row])
        return int(numbers >= _LEAST_IN_TABLE and len(_titles(grid, 0)) == 1)

    def _header_row(self, grid: Grid, candidates: Sequence[int]) -> int | None:
        """A title such as "Losses" passes for a header, so the last such row above the numbers counts."""
        found, place = None, None
        for index in candidates:
            if header := self._as_header(grid[index]):
                form, matches = header
                found, place = index, matches[form.required[0]][0]
            elif place is not None and is_numeral(grid[index][place]):
                break
            if found is not None and self.chosen and _is_wide(grid[found]):
                break  # a column that is chosen by letter has a "header" in every row of text
        return found

    def _as_header(self, row: Row) -> _Header | None:
        """The form whose headers the row has, and the columns that match each of its roles."""
        for form in self.forms:
            matches = {role: self._matches(row, form, role) for role in form.roles}
            has_number = any(is_numeral(row[place]) for places in matches.values() for place in places)
            if not has_number and all(matches.get(role) for role in (*form.required, *self.chosen)):
                return form, matches
        return None

    def _matches(self, row: Row, form: Form, role: str) -> list[int]:
        """The columns whose header stands for a role. The user's choice comes first, and then the role's own name."""
        if role in self.chosen:
            is_optional = role in form.optional  # and so may have no header
            return [place for place in self._named(row, self.chosen[role]) if is_optional or not is_blank(row[place])]
        ignored = self._ignored(row)
        texts = {place: to_text(cell) for place, cell in enumerate(row) if cell and place not in ignored}
        named = [place for place, text in texts.items() if header_key(text) == role]
        return named or [place for place, text in texts.items() if self._is_spelling(text, form, role)]

    def _is_spelling(self, header: str, form: Form, role: str) -> bool:
        return self.rules.vocabulary.hints(f"{form.name}_{role}", header.replace("[", "(").partition("(")[0])

    def _named(self, row: Row, name: str) -> list[int]:
        """The columns with this header, or else the one with this letter."""
        headed = [place for place, cell in enumerate(row) if cell and header_key(to_text(cell)) == header_key(name)]
        return headed or [place for place in range(len(row)) if self.origin.letters(place) == name.strip().upper()]

    def _ignored(self, row: Row) -> list[int]:
        return [place for name in self.others for place in self._named(row, name)]

    def _headed(self, grid: Grid, index: int) -> Layout:
        row = grid[index]
        form, matches = cast("_Header", self._as_header(row))
        for name in self.others:
            if not self._named(row, name):
                raise self._missing(row, f"other = {quoted(name)}", "other")
        places = self._settled(row, matches)
        for role in form.required:
            if role not in places:  # its column was chosen for another role
                raise self._missing(row, role, role)
        for role in form.barred:
            if unread := [place for place in self._matches(row, CLAIMS, role) if place not in places.values()]:
                raise self.rules.refusal("band-terms-unsupported", header=quoted(to_text(row[unread[0]])))
        titles = dict.fromkeys(places.values(), "") | _titles(grid, index)
        block = _block(titles, places[form.required[0]])
        layout = Layout(form, index + 1, places, dict(sorted(titles.items())), block, self._ignored(row))
        self._refuse_other_tables(grid, layout)
        return layout

    def _settled(self, row: Row, matches: Mapping[str, list[int]]) -> dict[str, int]:
        """The one column of each role that has any."""
        chosen = {place for role in self.chosen for place in matches[role]}
        roles: dict[int, str] = {}
        for role, found in matches.items():
            places = [place for place in found if role in self.chosen or place not in chosen]
            names = [describe_column(self.origin.letters(place), to_text(row[place])) for place in places]
            if len(places) > 1:
                doubt = f"{listed(names, 'or')} could be the {role}"
                raise self.rules.refusal("record-column-ambiguous", doubt=doubt)
            if places and roles.setdefault(places[0], role) != role:
                doubt = f"{names[0]} could be the {roles[places[0]]} or the {role}"
                raise self.rules.refusal("record-column-ambiguous", doubt=doubt)
        return {role: place for place, role in roles.items()}

    def _refuse_other_tables(self, grid: Grid, layout: Layout) -> None:
        """Beyond an empty column, a header such as limit or amount may belong to another table."""
        main_role = layout.form.required[0]
        for role, place in layout.places.items():
            is_doubtful = place not in layout.block and role not in self.chosen
            if is_doubtful and _last_number(grid, place) != _last_number(grid, layout.places[main_role]):
                raise second_table(self.rules, self.origin, layout.first - 1, place, layout.titles[place])
        if main_role in self.chosen:
            return
        for place in set(layout.unread) - {*layout.block, *layout.ignored}:
            column = [row[place] for row in grid]
            for text in dict.fromkeys(cell for cell in column if isinstance(cell, str) and cell[:1].isalpha()):
                if not self._is_spelling(text, layout.form, main_role):
                    continue
                index = column.index(text)
                if sum(map(is_numeral, column[index + 1 : index + 1 + _LEAST_IN_TABLE])) == _LEAST_IN_TABLE:
                    raise second_table(self.rules, self.origin, index, place, text)

    def _lone_column(self, grid: Grid, candidates: Sequence[int]) -> Layout:
        form = self.forms[-1]
        role = form.required[0]
        top = next((index for index in candidates if not _is_title(grid, index)), candidates[0])
        titles = _titles(grid, top)
        ignored = self._ignored(grid[top])
        places = [place for place in titles if place not in ignored and not _holds_row_names(grid, top, place)]
        if len(places) != 1 or self.chosen not in ({}, {role: self.origin.letters(places[0])}):
            widest = max((grid[index] for index in candidates), key=lambda row: sum(not is_blank(cell) for cell in row))
            wanted = [f"{name} = {quoted(header)}" for name, header in self.chosen.items()]
            if role not in self.chosen:
                wanted.insert(0, role)
            raise self._missing(widest, " and ".join(wanted), role)
        text = titles[places[0]]
        # A first entry such as "12x" or "n/a" is a bad amount, and must not pass for a header.
        is_price = _PRICE.fullmatch(text) or currency_of(text, self.rules.vocabulary)
        is_word = isinstance(grid[top][places[0]], str) and text[:1].isalpha() and not is_price
        if is_word and not self.rules.vocabulary.hints("placeholders", text):
            return Layout(form, top + 1, {role: places[0]}, titles, _block(titles, places[0]), ignored)
        return Layout(form, top, {role: places[0]}, dict.fromkeys(titles, ""), _block(titles, places[0]), ignored)

    def _missing(self, row: Row, wanted: str, role: str) -> Refused:
        found = [quoted(to_text(cell)) for cell in row if not is_blank(cell)]
        return self.rules.refusal("record-column-missing", wanted=wanted, found=", ".join(found[:12]), role=role)


def second_table(rules: RuleBook, origin: Origin, row: int, place: int, header: str) -> Refused:
    cell = origin.address(row, place)
    return Refused([rules.report("records-in-two-tables", origin.sheet, cell, at=cell, header=quoted(header))])


def describe_column(letters: str, header: str) -> str:
    return f"{letters} {quoted(header)}" if header else letters


def words(text: str) -> list[str]:
    """The words of a header or label, also where capitals or underscores part them, as in PolLim."""
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))


def _first_filled(grid: Grid) -> list[int]:
    return list(islice((index for index, row in enumerate(grid) if not all(map(is_blank, row))), _HEADER_WITHIN))


def _is_wide(row: Row) -> bool:
    return sum(not is_blank(cell) for cell in row) > 1


def _is_title(grid: Grid, index: int) -> bool:
    """Whether a row holds several words and no number, with an empty row somewhere between it and the numbers."""
    if len(words(" ".join(map(to_text, grid[index])))) < 2:
        return False
    above_numbers = takewhile(lambda row: not any(map(is_numeral, row)), grid[index : index + _HEADER_WITHIN])
    return any(all(map(is_blank, row)) for row in above_numbers)


def _titles(grid: Grid, top: int) -> dict[int, str]:
    """The text in a row, for each column that has something in or under that row."""
    filled = (p for p in range(len(grid[top])) if not all(is_blank(row[p]) for row in islice(grid, top, None)))
    return {place: to_text(grid[top][place]) for place in filled}


def _block(titles: Mapping[int, str], place: int) -> range:
    left = right = place
    while left - 1 in titles:
        left -= 1
    while right + 1 in titles:
        right += 1
    return range(left, right + 1)


def _last_number(grid: Grid, place: int) -> int:
    return next((index for index in reversed(range(len(grid))) if is_numeral(grid[index][place])), -1)


def _holds_row_names(grid: Grid, top: int, place: int) -> bool:
    """Whether a column with no header numbers the rows, as R and pandas write it."""
    first_names = [to_text(row[place]) for row in grid[top : top + 4]]
    return first_names in (["", "1", "2", "3"], ["", "0", "1", "2"])

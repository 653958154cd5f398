"""Where in a grid the records lie, and which column has which role."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from xlaic.reading.cells import Cell, Grid, fold, is_blank, to_text
from xlaic.reading.header_row import HEADER_WITHIN, first_filled, header_row
from xlaic.reading.listing.forms import BANDS, CLAIMS, FORMS, TERMS, Form, Kind
from xlaic.reading.listing.money import currency_of
from xlaic.reading.numerals import is_numeral, to_number
from xlaic.reading.origin import Origin
from xlaic.reading.vocabulary import Vocabulary, header_key
from xlaic.reading.words import words_of

Row = Sequence[Cell]
Reading = tuple[str, int]  # a role and a column

_LEAST_IN_TABLE = 3  # fewer numbers under a header are a summary
_GLANCE = 200  # rows, to see what a column holds
_MOST_WORDS = 6
_EITHER_SIGN = 0.2  # with more than this share of each sign, a column holds logs or changes, and no amounts
_OF_A_TALLY = 6  # a promise that no header can rival
_SPREAD = 5_000  # rows, likewise, from all over the table
_LEAST_NAME = 1_000  # whole numbers above this that hardly vary are years or references
_VARIED, _TAIL = 5, 3  # amounts: the most rows for each distinct one, and the least ratio of the largest to the median
_PRICE = re.compile(r"\w{1,3}[ $.]+[0-9][0-9., ]*")  # USD 1,200
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|[0-9]+")


class Layout(NamedTuple):
    form: Form
    first: int  # the first row under the header
    places: Mapping[str, int]  # the column of each role
    titles: Mapping[int, str]  # the header, perhaps empty, of every column with something in it
    block: range  # the table's columns; an empty column parts it from whatever stands beside it
    ignored: Sequence[int] = ()  # the columns that the user calls other
    rivals: Sequence[Sequence[Reading]] = ()  # groups of readings, of which only one can hold
    barred: Sequence[int] = ()  # columns with a role that the form cannot honour
    strays: Sequence[tuple[int, int]] = ()  # the row and column of each header that seems to head another table
    factors: Mapping[str, int] = {}  # the column of each factor, by its header
    years: Sequence[int] = ()  # the columns that may hold the year, the likeliest first
    is_year_chosen: bool = False

    @property
    def unread(self) -> list[int]:
        return [place for place in self.titles if place not in self.places.values()]


class Unfound(NamedTuple):
    """No row heads a column for the role."""

    role: str
    name: str  # by which the user chose it, if they did
    titles: Mapping[int, str]  # of the row that is most like a header; none in an empty grid
    likely: Sequence[int] = ()  # the columns that could hold it
    is_a_factor: bool = False  # its column is there, but the user asked for classes by it


class Finder:
    """Finds records by their headers, and by the user's choices: each a role, and a header or letter."""

    def __init__(self, kind: Kind, vocabulary: Vocabulary, choices: Sequence[tuple[str, str]], origin: Origin) -> None:
        self.forms, self.vocabulary, self.origin = FORMS[kind], vocabulary, origin
        self.chosen = {role: name for role, name in choices if role not in ("other", *TERMS)}
        self._terms = [(role, name) for role, name in choices if role in TERMS]
        self._aside = [name for role, name in choices if role == "other"]
        # Claims may be classed by their deductible or limit. Any other column of classes has no second role.
        classes = [name for _, name in self._terms if self.role(name) not in ("deductible", "limit")]
        self.others = [*self._aside, *classes]

    def role(self, header: str) -> str:
        """The first role that a header may stand for, or else "other"."""
        chosen = (role for role, name in self.chosen.items() if header_key(name) == header_key(header))
        known = (role for form in self.forms for role in form.roles if is_spelling(self.vocabulary, header, form, role))
        return next(chosen, None) or next(known, "other")

    def layout(self, grid: Grid) -> Layout | Unfound:
        """Under the row that has the headers of a form, or else with no known header."""
        if not first_filled(grid):
            return Unfound(self.forms[-1].main, "", {})
        index = self._header_row(grid)
        layout = self._unheaded(grid) if index is None else self._headed(grid, index)
        return self._with_terms(layout, grid) if isinstance(layout, Layout) else layout

    def _with_terms(self, layout: Layout, grid: Grid) -> Layout | Unfound:
        header = [layout.titles.get(place) for place in range(len(grid[0]))]
        chosen: dict[str, list[int]] = {role: [] for role in TERMS}
        for role, name in self._terms:
            if not (places := [place for place in self._named(header, name) if place in layout.titles]):
                return Unfound(role, name, layout.titles)
            chosen[role].append(places[0])
        if (fitted := layout.places[layout.form.main]) in chosen["by"]:
            return Unfound(layout.form.main, layout.titles[fitted], layout.titles, is_a_factor=True)
        factors = {" ".join((header[place] or self.origin.letters(place)).split()): place for place in chosen["by"]}
        free = [] if layout.form is BANDS else [place for place in layout.unread if place not in layout.ignored]
        keys = {place: header_key(_outside_brackets(layout.titles[place])) for place in free}
        spellings = map(header_key, self.vocabulary.hint_list("year_headers"))
        years = [place for spelling in spellings for place in free if keys[place] == spelling]
        if any(header_key(name) == "year" for name in factors):  # each year is then a class, and there is no trend
            years = []
        return layout._replace(factors=factors, years=chosen["year"] or years, is_year_chosen=bool(chosen["year"]))

    def evidence(self, grid: Grid) -> int:
        """2 for known headers with numbers under them; 1 for the headers alone, or a lone column of numbers; else 0."""
        candidates, index = first_filled(grid), self._header_row(grid)
        if index is not None:
            return 1 + any(is_numeral(cell) for row in candidates if row > index for cell in grid[row])
        numbers = sum(is_numeral(cell) for row in candidates for cell in grid[row])
        return int(numbers >= _LEAST_IN_TABLE and len(_titles(grid, 0)) == 1)

    def _header_row(self, grid: Grid) -> int | None:
        """A row of words comes first, since a record may be labelled "Loss"."""

        def main_column(row: Row) -> int | None:
            form = self._form(row)
            return self._matches(row, form, form.main)[0] if form else None

        index = header_row(grid, lambda row: None if any(map(is_numeral, row)) else main_column(row))
        return header_row(grid, main_column) if index is None else index

    def _form(self, row: Row) -> Form | None:
        """The form whose headers the row has."""
        for form in self.forms:
            matches = {role: self._matches(row, form, role) for role in form.roles}
            has_number = any(is_numeral(row[place]) for places in matches.values() for place in places)
            if not has_number and all(matches.get(role) for role in (*form.required, *self.chosen)):
                return form
        return None

    def _matches(self, row: Row, form: Form, role: str) -> list[int]:
        """The columns whose header stands for a role. The user's choice comes first, and then the role's own name."""
        if role in self.chosen:
            is_optional = role in form.optional  # and so may have no header
            return [place for place in self._named(row, self.chosen[role]) if is_optional or not is_blank(row[place])]
        taken = [place for name in (*self.others, *self.chosen.values()) for place in self._named(row, name)]
        texts = {place: to_text(cell) for place, cell in enumerate(row) if cell and place not in taken}
        named = [place for place, text in texts.items() if header_key(text) == role]
        return named or [place for place, text in texts.items() if is_spelling(self.vocabulary, text, form, role)]

    def _named(self, row: Row, name: str) -> list[int]:
        """The columns with this header, or else the one with this letter."""
        headed = [place for place, cell in enumerate(row) if cell and header_key(to_text(cell)) == header_key(name)]
        return headed or [place for place in range(len(row)) if self.origin.letters(place) == name.strip().upper()]

    def _ignored(self, row: Row) -> list[int]:
        return [place for name in self.others for place in self._named(row, name)]

    def _headed(self, grid: Grid, index: int) -> Layout | Unfound:
        row, titles = grid[index], _titles(grid, index)
        form = self._form(row) or self.forms[-1]
        for name in self._aside:
            if not self._named(row, name):
                return Unfound("other", name, titles)
        readings = self._readings(form, row, grid[index + 1 : index + _GLANCE])
        places = dict(reversed(readings))
        by_role = ([each for each in readings if each[0] == role] for role in places)
        by_place = ([each for each in readings if each[1] == place] for place in set(places.values()))
        rivals = [group for group in (*by_role, *by_place) if len(group) > 1]
        barred = [place for role in form.barred for place in self._matches(row, CLAIMS, role)]
        titles = dict(sorted((dict.fromkeys(places.values(), "") | titles).items()))
        places = {role: places[role] for role in form.roles if role in places}
        block = _block(titles, places[form.main])
        layout = Layout(form, index + 1, places, titles, block, self._ignored(row), rivals)
        unhonoured = [place for place in barred if place in layout.unread]
        return layout._replace(barred=unhonoured, strays=list(self._strays(grid, layout)))

    def _readings(self, form: Form, row: Row, body: Grid) -> list[Reading]:
        """Each role with each column that could have it, the likelier first. The cells settle what headers do not."""
        readings = []
        for role in form.roles:
            places = self._matches(row, form, role)
            with_figures = [place for place in places if _figures(body, place)]
            ranked = sorted(with_figures or places, key=lambda place: -sum(map(abs, _figures(body, place))))
            listed = [place for place in ranked if _is_listed(self.vocabulary, to_text(row[place]), form, role)]
            is_plain = listed == ranked[:1]  # beside a smaller amount such as "Total paid"
            readings += [(role, place) for place in (listed if is_plain else ranked)]
        if form.main == "claims" and is_tally(_figures(body, readings[0][1])):  # so "policies" counts its records
            tallied = {place for role, place in readings if role == "count"}
            return [(role, place) for role, place in readings if role != "exposure" or place not in tallied]
        return readings

    def _strays(self, grid: Grid, layout: Layout) -> Iterator[tuple[int, int]]:
        """Beyond an empty column, a header such as limit or amount may belong to another table."""
        main = layout.form.main
        for role, place in layout.places.items():
            is_doubtful = place not in layout.block and role not in self.chosen
            if is_doubtful and _last_number(grid, place) != _last_number(grid, layout.places[main]):
                yield layout.first - 1, place
        if main in self.chosen or layout.rivals:
            return
        for place in set(layout.unread) - {*layout.block, *layout.ignored}:
            column = [row[place] for row in grid]
            for text in dict.fromkeys(cell for cell in column if isinstance(cell, str) and cell[:1].isalpha()):
                if not is_spelling(self.vocabulary, text, layout.form, main):
                    continue
                index = column.index(text)
                if sum(map(is_numeral, column[index + 1 : index + 1 + _LEAST_IN_TABLE])) == _LEAST_IN_TABLE:
                    yield index, place

    def _unheaded(self, grid: Grid) -> Layout | Unfound:
        """A lone column, or columns that the user chose by their letters."""
        form, candidates = self.forms[-1], first_filled(grid)
        top = next((index for index in candidates if not _is_title(grid, index)), candidates[0])
        titles, ignored = _titles(grid, top), self._ignored(grid[top])
        by_letter = {self.origin.letters(place): place for place in titles}
        places = {role: by_letter.get(name.upper(), -1) for role, name in self.chosen.items()}
        lone = [place for place in titles if place not in ignored and not _holds_row_names(grid, top, place)]
        if len(lone) == 1 and not places:
            places = {form.main: lone[0]}
        if form.main not in places or -1 in places.values() or len(set(places.values())) < len(places):
            return self._unfound(grid, form, candidates)
        text = titles[places[form.main]]
        # A first entry such as "12x" or "n/a" is a bad amount, and must not pass for a header.
        is_price = _PRICE.fullmatch(text) or currency_of(text, self.vocabulary)
        is_word = isinstance(grid[top][places[form.main]], str) and text[:1].isalpha() and not is_price
        block = _block(titles, places[form.main])
        if is_word and not self.vocabulary.hints("placeholders", text):
            return Layout(form, top + 1, places, titles, block, ignored)
        return Layout(form, top, places, dict.fromkeys(titles, ""), block, ignored)

    def _unfound(self, grid: Grid, form: Form, candidates: Sequence[int]) -> Unfound:
        top = max(candidates, key=lambda index: sum(not (is_blank(cell) or is_numeral(cell)) for cell in grid[index]))
        titles = _titles(grid, top)
        for role, name in self.chosen.items():
            if not self._named(grid[top], name) or role == form.main:
                return Unfound(role, name, titles)
        factors = [place for role, name in self._terms if role == "by" for place in self._named(grid[top], name)]
        for place in factors:
            if self.role(titles.get(place, "")) == form.main:
                return Unfound(form.main, titles[place], titles, is_a_factor=True)
        body = grid[top + 1 :: 1 + len(grid) // _SPREAD]
        columns = {place: _figures(body, place) for place in titles if place not in self._ignored(grid[top])}
        scores = {place: self._promise(form, titles[place], figures) for place, figures in columns.items() if figures}
        best = max([0, *scores.values()])
        least = max(best - 1, 1 if best or form is not CLAIMS else 0)  # so that only a clear lead leaves one column
        likely = sorted((place for place in scores if scores[place] >= least), key=lambda place: -scores[place])
        return Unfound(form.main, "", titles, likely)

    def _promise(self, form: Form, header: str, figures: Sequence[float]) -> int:
        """How much speaks for a column as the amounts, or the numbers of claims. Below 0 if it cannot be."""
        sizes = sorted(abs(figure) for figure in figures if figure) or [0.0]
        are_whole = all(figure >= 0 and figure.is_integer() for figure in figures)
        is_serial = len(figures) > 2 and len({after - before for before, after in pairwise(figures)}) == 1
        is_name = are_whole and sizes[0] > _LEAST_NAME and sizes[-1] < 2 * sizes[0]
        is_other = any(has_word(self.vocabulary, name, header) for name in ("other", "exposure", "deductible", "limit"))
        has_both_signs = _EITHER_SIGN < sum(figure < 0 for figure in figures) / len(figures) < 1 - _EITHER_SIGN
        is_run_together = len(words(header)) > _MOST_WORDS  # as when the header has another separator
        if form is not CLAIMS and header and figures[0] == 0 and is_tally(figures) and len(figures) < _GLANCE:
            return _OF_A_TALLY
        if is_serial or is_name or is_other or has_both_signs or is_run_together or not (are_whole or form is CLAIMS):
            return -1
        if form is CLAIMS:  # amounts vary, and have a long tail
            looks_right = _VARIED * len(set(sizes)) > len(sizes) and sizes[-1] > _TAIL * sizes[len(sizes) // 2]
        else:
            looks_right = [figure for figure, _ in Counter(figures).most_common(2)] == [0, 1]
        names_role, names_claim = (has_word(self.vocabulary, name, header) for name in (form.main, "claim"))
        if form is CLAIMS and self.role(header) == "count" and not names_claim:  # `claims` may head either
            return -1
        return 2 * names_role + names_claim + looks_right


def words(text: str) -> list[str]:
    """The words of a header or label, also where capitals or digits part them, as in PolLim."""
    return words_of(fold(_JOINT.sub(" ", text)))


def has_word(vocabulary: Vocabulary, name: str, text: str) -> bool:
    return any(vocabulary.hints(f"{name}_words", word) for word in words(text))


def is_spelling(vocabulary: Vocabulary, header: str, form: Form, role: str) -> bool:
    """Whether a header is listed for the role or, like total_claim_amount, has only words that speak of an amount."""
    if _is_listed(vocabulary, header, form, role):
        return True
    bare = _outside_brackets(header)
    if role != "amount" or not has_word(vocabulary, "amount", bare):
        return False
    known = ("amount", "claim", "neutral")
    rest = [word for word in words(bare) if not any(has_word(vocabulary, name, word) for name in known)]
    return all(vocabulary.is_currency(word) or vocabulary.size(word) for word in rest)


def _is_listed(vocabulary: Vocabulary, header: str, form: Form, role: str) -> bool:
    return vocabulary.hints(f"{form.name}_{role}", _outside_brackets(header))


def _outside_brackets(header: str) -> str:
    return header.replace("[", "(").partition("(")[0]


def is_tally(claims: Sequence[float]) -> bool:
    """Whether the rows list 0, 1, 2 and more claims in turn, up or down."""
    rising = sorted(set(claims))
    return rising[:2] in ([0, 1], [1, 2]) and list(claims) in (rising, rising[::-1])


def _figures(body: Grid, place: int) -> list[float]:
    """Roughly, since the decimal mark is not known yet."""
    return [to_number(row[place]) or 0.0 for row in body if is_numeral(row[place])]


def _is_title(grid: Grid, index: int) -> bool:
    """Whether a row holds several words and no number, with an empty row somewhere between it and the numbers."""
    if len(words(" ".join(map(to_text, grid[index])))) < 2:
        return False
    above_numbers = takewhile(lambda row: not any(map(is_numeral, row)), grid[index : index + HEADER_WITHIN])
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

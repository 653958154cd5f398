"""Which rows and columns of a grid hold the records."""

from collections.abc import Mapping, Sequence
from itertools import islice, zip_longest
from typing import Literal, NamedTuple

from xlaic.engine.phrases import quoted
from xlaic.engine.rules import RuleBook
from xlaic.table.addresses import column_letters
from xlaic.table.cells import Cell, Grid, is_blank, to_text
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import header_key

Kind = Literal["severity", "frequency"]

_HEADER_WITHIN = 30  # rows that are not empty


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


class Layout(NamedTuple):
    form: Form
    first: int  # the first row under the header
    places: Mapping[str, int]  # the column of each role
    headers: Mapping[str, str]


def find_layout(grid: Grid, kind: Kind, rules: RuleBook, overrides: Mapping[str, str], left: int = 0) -> Layout:
    """The first row that has the headers of a form, or else a lone column. `overrides` maps roles to headers."""
    roles = list(dict.fromkeys(role for form in reversed(FORMS[kind]) for role in form.roles))
    for role in overrides.keys() - set(roles):
        raise rules.refusal("argument-wrong", name="A column's role", value=quoted(role), wanted=_either(roles))
    filled = (index for index, row in enumerate(grid) if not all(map(is_blank, row)))
    candidates = list(islice(filled, _HEADER_WITHIN))
    if not candidates:
        raise rules.refusal("records-missing", cause="the range or file is empty")
    for index, following in zip_longest(candidates, candidates[1:]):
        header = _as_header(grid[index], kind, rules, overrides, left)
        if not header:
            continue
        is_lone = sum(not is_blank(cell) for cell in grid[index]) == 1
        is_title = is_lone and following and _as_header(grid[following], kind, rules, overrides, left)
        if not is_title:
            return _settled(grid[index], index, *header, rules, overrides)
    return _lone_column(grid, candidates, FORMS[kind][-1], rules, overrides)


def _as_header(
    row: Sequence[Cell], kind: Kind, rules: RuleBook, overrides: Mapping[str, str], left: int
) -> tuple[Form, dict[str, list[int]]] | None:
    """The form whose headers the row has, and the columns that match each of its roles."""
    for form in FORMS[kind]:
        matches = {role: _matches(row, form, role, rules, overrides, left) for role in form.roles}
        has_number = any(is_numeral(row[place]) for places in matches.values() for place in places)
        if not has_number and all(matches.get(role) for role in (*form.required, *overrides)):
            return form, matches
    return None


def _matches(
    row: Sequence[Cell], form: Form, role: str, rules: RuleBook, overrides: Mapping[str, str], left: int
) -> list[int]:
    """The columns whose header stands for a role. The user's choice comes first, and then the role's own name."""
    texts = list(map(to_text, row))
    named = [place for place, text in enumerate(texts) if header_key(text) == header_key(overrides.get(role, role))]
    if role in overrides and not named:
        letters = overrides[role].strip().upper()
        return [place for place, text in enumerate(texts) if text and column_letters(left + place) == letters]
    bare = [text.replace("[", "(").partition("(")[0] for text in texts]
    return named or [place for place, text in enumerate(bare) if rules.vocabulary.hints(f"{form.name}_{role}", text)]


def _settled(
    row: Sequence[Cell],
    index: int,
    form: Form,
    matches: Mapping[str, list[int]],
    rules: RuleBook,
    overrides: Mapping[str, str],
) -> Layout:
    chosen = {place for role in overrides for place in matches[role]}
    roles: dict[int, str] = {}
    for role, found in matches.items():
        places = [place for place in found if role in overrides or place not in chosen]
        if len(places) > 1:
            doubt = f"{_either([quoted(to_text(row[place])) for place in places])} could be the {role}"
            raise rules.refusal("record-column-ambiguous", doubt=doubt, role=role)
        if places and roles.setdefault(places[0], role) != role:
            doubt = f"{quoted(to_text(row[places[0]]))} could be the {roles[places[0]]} or the {role}"
            raise rules.refusal("record-column-ambiguous", doubt=doubt, role=role)
    for role in form.barred:
        for place in set(_matches(row, CLAIMS, role, rules, {}, 0)) - set(roles):
            raise rules.refusal("band-terms-unsupported", header=quoted(to_text(row[place])))
    headers = {role: to_text(row[place]) for place, role in roles.items()}
    return Layout(form, index + 1, {role: place for place, role in roles.items()}, headers)


def _lone_column(
    grid: Grid, candidates: Sequence[int], form: Form, rules: RuleBook, overrides: Mapping[str, str]
) -> Layout:
    role, first = form.required[0], candidates[0]
    places = [place for place in range(len(grid[first])) if any(not is_blank(row[place]) for row in grid)]
    if len(places) > 1 or overrides:
        widest = max((grid[index] for index in candidates), key=lambda row: sum(not is_blank(cell) for cell in row))
        found = [quoted(to_text(cell)) for cell in widest if not is_blank(cell)]
        wanted = ", ".join(f"{name} = {quoted(header)}" for name, header in overrides.items())
        raise rules.refusal(
            "record-column-missing",
            wanted=wanted if role in overrides else " and ".join(filter(None, (role, wanted))),
            found=", ".join(found[:12]),
            role=role,
        )
    top = grid[first][places[0]]
    # A first entry such as "12x" or "n/a" is a bad amount, and must not pass for a header.
    is_header = isinstance(top, str) and top.strip()[0].isalpha() and not rules.vocabulary.hints("placeholders", top)
    return Layout(form, first + is_header, {role: places[0]}, {role: to_text(top) if is_header else role})


def _either(texts: Sequence[str]) -> str:
    return f"{', '.join(texts[:-1])} or {texts[-1]}"

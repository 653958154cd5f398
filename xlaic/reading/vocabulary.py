"""What headers and values mean. The spellings themselves are data in the rules files."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from xlaic.reading.cells import Cell, fold, key, without_emphasis
from xlaic.reading.terms import Term, parse_terms
from xlaic.reading.units import Unit, parse_unit
from xlaic.statistics import CRITERIA, Criterion

SCORE_ROLES = frozenset({*CRITERIA, "score"})
RESULT_ROLES = frozenset({"delta", "weight"})
NUMBER_ROLES = SCORE_ROLES | RESULT_ROLES | {"loglik", "quasi_loglik", "k", "n", "chat", "n_exact", "sum_ln"}
_SIGNS = str.maketrans({"δ": "delta", "∆": "delta", "△": "delta", "ω": "w", "ĉ": "chat", "ℓ": "l", "#": "no"})
_SYMBOLS = ("n", "k", "d", "w")  # in brackets, these are as likely to be units
_LONGEST_UNIT = 40  # characters
_DASHES = ("-", "−", "–")
_NOT_WORD = re.compile(r"[\W_]+")


class Meaning(NamedTuple):
    role: str  # the column's name in the rules; "other" for one that is only carried along
    rank: int = 0  # of several headers for one role, the lowest counts
    criterion: str | None = None  # whose delta or weight
    factor: float = 1.0


OTHER = Meaning("other")
FORCED = -1  # the rank of a meaning that the user gave
_MULTIPLE_RANK = 100  # loglik itself counts before -2 loglik, however it is spelled
_BRACKETED_RANK = 1000  # a header that is known whole counts before one that is known in part


@lru_cache(maxsize=4096)
def header_key(text: str) -> str:
    """Case, spaces and punctuation do not matter in a header, but a leading minus sign does."""
    text = without_emphasis(fold(text)).translate(_SIGNS).lstrip("([' ")
    sign = "minus" if text.startswith(_DASHES) else ""
    return sign + _NOT_WORD.sub("", text)


def _role(name: str, column: Mapping[str, Any]) -> Meaning:
    if "to_loglik" in column:
        return Meaning("loglik", _MULTIPLE_RANK, factor=column["to_loglik"])
    return Meaning(name)


class Vocabulary:
    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data = data
        self._meanings: dict[str, Meaning] = {}
        self._columns: Mapping[str, Mapping[str, Any]] = data["columns"]
        self.roles = {name: _role(name, column) for name, column in self._columns.items()}
        self._by_trait: dict[str, list[str]] = {}
        for role, column in self._columns.items():
            self._learn(role, column["headers"], data["criteria"])
            for trait in column.get("traits", ()):
                self._by_trait.setdefault(trait, []).append(role)
        self._symbols = {header_key(symbol): role for symbol, role in data["symbols"].items()}
        self._exports = [
            ([{*map(header_key, choice)} for choice in export["having"]], export["read"]) for export in data["export"]
        ]
        self._values = {
            role: {fold(spelling): value for value, spellings in values.items() for spelling in (value, *spellings)}
            for role, values in data["values"].items()
        }
        units = data["units"]
        self._sizes = {word: float(size) for size, words in units["sizes"].items() for word in map(fold, words)}
        self._currencies = {fold(w): code for code, words in units["currencies"].items() for w in (code, *words)}
        self._fillers = frozenset(units["fillers"])
        self._hints: Mapping[str, Sequence[str]] = data["hints"]
        self._hint_keys = cache(self._keys_of_hints)
        # The tables of a sheet, and the files of a folder, tend to have the same headers and declarations.
        self.meaning = lru_cache(maxsize=4096)(self._meaning)
        self.unit = lru_cache(maxsize=256)(self._unit)
        self.roles_in_export = lru_cache(maxsize=256)(self._roles_in_export)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Vocabulary, (self._data,)  # its caches cannot be pickled

    def _learn(self, role: str, spellings: Sequence[str], criteria: Mapping[str, list[str]]) -> None:
        meaning = self.roles[role]
        for rank, spelling in enumerate(spellings, meaning.rank):
            before, slot, after = spelling.partition("{}")
            before, after = header_key(before), header_key(after)
            if not slot:
                self._meanings.setdefault(before, meaning._replace(rank=rank))
                continue
            for criterion, names in criteria.items():
                found = (
                    Meaning(criterion, rank) if role == "score" else meaning._replace(rank=rank, criterion=criterion)
                )
                for name in names:
                    self._meanings.setdefault(before + name + after, found)

    def _meaning(self, header: str) -> Meaning:
        """A header counts whole, or else by what stands outside or inside its brackets."""
        if len(header) > 120:
            return OTHER
        if found := self.exact(header):
            return found
        if "L" not in header and header_key(header) in self._symbols:
            return self.roles[self._symbols[header_key(header)]]._replace(rank=_BRACKETED_RANK)
        outside, bracket, inside = header.replace("[", "(").partition("(")
        if not bracket:
            return OTHER
        found, within = self.exact(outside), self.exact(inside)
        if within and (within.role not in NUMBER_ROLES or header_key(inside) in _SYMBOLS):
            within = None
        if found and found.role in NUMBER_ROLES:
            if within and within.role == found.role:
                found = within  # Log likelihood (-2LL)
            elif any(self.hints("changes_meaning", word) for word in _NOT_WORD.split(inside) if word):
                found = self.exact(f"{inside} {outside}")  # Log likelihood (negative)
                within = None
        found = found or within or OTHER
        return found._replace(rank=found.rank + _BRACKETED_RANK) if found.role != "other" else OTHER

    def _roles_in_export(self, keys: frozenset[str]) -> dict[str, Meaning]:
        """The headers that mean something else than usual in the export of the program that writes these."""
        roles = {}
        for having, read in self._exports:
            if all(choice & keys for choice in having):
                roles.update({header_key(header): Meaning(role) for header, role in read.items()})
        return roles

    def having(self, trait: str) -> Sequence[str]:
        """The columns with one of the traits that rules/vocabulary/columns.toml explains."""
        return self._by_trait[trait]

    def stands_in_for(self, role: str) -> str:
        return str(self._columns.get(role, {}).get("stands_in_for", role))

    def exact(self, header: str) -> Meaning | None:
        return self._meanings.get(header_key(header))

    def hints(self, name: str, text: str) -> bool:
        """Whether the text is in one of the lists that help to find tables."""
        return (header_key(text) or text.strip()) in self._hint_keys(name)

    def hint_list(self, name: str) -> Sequence[str]:
        return self._hints[name]

    def _keys_of_hints(self, name: str) -> set[str]:
        return {header_key(word) or word for word in self._hints[name]}

    def value(self, role: str, cell: Cell) -> str | None:
        """The standard spelling of a column's value, if it has one."""
        return self._values[role].get(key(cell)) if role in self._values else None

    def is_currency(self, word: str) -> bool:
        return fold(word) in self._currencies

    def is_money(self, cell: Cell) -> bool:
        """True for a text that is nothing but a currency, a size such as thousands, or both. One letter is neither."""
        if not isinstance(cell, str) or len(cell) > _LONGEST_UNIT or (len(cell) == 1 and cell.isalpha()):
            return False
        unit = self.unit(cell, False)
        return unit.is_currency or (not unit.base and not cell.strip()[:1].isdigit())

    def criterion(self, cell: Cell) -> Criterion | None:
        return CRITERIA.get(self.meaning(key(cell)).role)

    def _unit(self, cell: Cell, beside_mm: bool = False) -> Unit:
        """`beside_mm` says that the same table or call writes MM as well."""
        return parse_unit(cell, self._sizes, self._currencies, self._fillers, beside_mm)

    def size(self, word: str) -> float | None:
        """What a word such as k or million multiplies an amount of money by."""
        return self._sizes.get(word)

    def terms(self, cell: Cell) -> frozenset[Term]:
        return frozenset() if self.value("terms", cell) else parse_terms(key(cell))

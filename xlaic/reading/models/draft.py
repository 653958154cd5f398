"""A table in the making, with an account of how it was read."""

from collections.abc import Collection, Hashable, Sequence
from itertools import islice

from xlaic.reading.candidates import Account
from xlaic.reading.column import Column
from xlaic.reading.models.group_names import words_in
from xlaic.reading.models.view import LOOK_AHEAD, mostly
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import FORCED, Meaning

Partition = Sequence[Hashable]  # a key for each row

_ENOUGH_OWN_COLUMNS = 3  # a stranger may have `data` and `unit` by chance, but hardly a third
_MOST_UNKNOWN = 30  # columns that are tried; a table with more has one for each coefficient


def groups(partition: Partition, rows: Collection[int]) -> list[list[int]]:
    found: dict[Hashable, list[int]] = {}
    for row in rows:
        found.setdefault(partition[row], []).append(row)
    return list(found.values())


class Draft:
    def __init__(self, columns: Sequence[Column], lines: Sequence[int]) -> None:
        self.columns = list(columns)
        self.lines = lines  # each model's row in the view
        self.partition: Partition = [0] * len(lines)  # into sets
        self.account = Account()
        # A table that declares its basis in our words is taken at its word.
        own = {column.role for column in columns}.intersection(columns[0].vocabulary.having("distinctive"))
        self.is_for_xlaic = len(own) >= _ENOUGH_OWN_COLUMNS
        self.has_stated_sets = self.is_for_xlaic  # so that no other column parts its rows
        # So, in most things, is one whose headers are all our own names for the columns.
        self.has_our_headers = all(column.header == column.role for column in columns)

    @property
    def label(self) -> Column:
        return next(column for column in self.columns if column.role == "model")

    def having(self, *roles: str) -> list[Column]:
        """The columns with these roles, in the order of the roles, and the surest header first."""
        found = [column for column in self.columns if column.role in roles]
        if len(found) > 1:
            found.sort(key=lambda column: (roles.index(column.role), column.meaning.rank))
        return found

    def first(self, *roles: str) -> Column | None:
        return next(iter(self.having(*roles)), None)

    def hinted(self, hint: str) -> list[Column]:
        return [column for column in self.columns if column.vocabulary.hints(hint, column.header)]

    def unknown(self) -> list[Column]:
        """The columns that have no role, and that the user has not set aside."""
        return [column for column in self.columns if column.role == "other" and column.meaning.rank != FORCED]

    def unknown_numbers(self) -> list[Column]:
        """Those that hold numbers, except further criteria such as HQIC."""

        def may_have_role(column: Column) -> bool:
            words = words_in(column.header).texts
            is_criterion = any(word.endswith("IC") or word.lower() in ("aic", "bic") for word in words)
            return not is_criterion and mostly(map(is_numeral, column.cells[:LOOK_AHEAD]))

        return list(islice(filter(may_have_role, self.unknown()), _MOST_UNKNOWN))

    def varies_within_a_set(self, column: Column) -> bool:
        pairs = zip(self.partition, column.cells, strict=True)
        filled = {(part, column.senses[cell]) for part, cell in pairs if cell in column.senses}
        return len(filled) > len({part for part, _ in filled})

    def remark(self, sentence: str) -> None:
        if sentence not in self.account.remarks:
            self.account.remarks.append(sentence)

    def replace(self, old: Column, new: Column) -> None:
        self.columns[self.columns.index(old)] = new

    def relabel(self, labels: Sequence[str]) -> None:
        self.replace(self.label, self.label.with_meaning(self.label.meaning, labels))

    def recast(self, column: Column, meaning: Meaning, remark: str = "") -> None:
        """Read a column as something else than its header suggests, unless the user said what it is."""
        if column.meaning.rank == FORCED:
            return
        self.replace(column, column.with_meaning(meaning))
        if remark:
            self.remark(f'"{column.header}" {remark}.')

    def keep(self, rows: Sequence[int]) -> None:
        self.columns = [column.take(rows) for column in self.columns]
        self.lines = [self.lines[row] for row in rows]
        self.partition = [self.partition[row] for row in rows]

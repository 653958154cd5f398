"""The cells of the records as arrays of numbers, and the findings about those that are wrong."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple, cast

import numpy as np

from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import described
from xlaic.engine.rules import RuleBook
from xlaic.fitting.layout import Layout
from xlaic.losses.special import Array
from xlaic.table.addresses import address
from xlaic.table.cells import Cell, Grid, is_blank
from xlaic.table.column import Column, Notation
from xlaic.table.numerals import read_numeral
from xlaic.table.vocabulary import Meaning

MOST_FINDINGS = 20
# The roles that may say "none" in words, and the column of a candidate table whose spellings of it they share.
_NONE_AS_IN = {"deductible": "truncation", "limit": "censoring", "to": "censoring"}


class Origin(NamedTuple):
    """Where a grid lies, for the addresses in findings, and how its text writes numbers."""

    top: int = 0
    left: int = 0
    sheet: str | None = None
    notation: Notation | None = None


class Entries:
    """One number for each role and each row that is not empty. A blank is NaN."""

    def __init__(self, grid: Grid, layout: Layout, rules: RuleBook, origin: Origin) -> None:
        self.layout, self.rules, self.origin = layout, rules, origin
        self._body = grid[layout.first :]
        self._findings: list[tuple[int, Finding]] = []
        self._fault_count = 0
        notation = origin.notation or Notation()
        cells = {role: list(map(itemgetter(place), self._body)) for role, place in layout.places.items()}
        notation.evidence = list(cells.values())
        numbers, blanks = {}, {}
        for role, place in layout.places.items():
            column = Column(layout.headers[role], Meaning(role), place, cells[role], rules.vocabulary, notation)
            numbers[role], blanks[role] = _numbers(column)
        self._rows = self._record_rows(np.all(list(blanks.values()), axis=0))
        self._faulty = np.zeros(len(self._rows), dtype=bool)
        self.numbers = {role: values[self._rows] for role, values in numbers.items()}
        for role, values in self.numbers.items():
            self.fault("record-not-a-number", role, np.isnan(values) & ~blanks[role][self._rows])

    def __len__(self) -> int:
        return len(self._rows)

    def has(self, role: str) -> bool:
        """Whether the role has a column with something in it."""
        return role in self.numbers and not np.isnan(self.numbers[role]).all()

    def required(self, role: str) -> Array:
        self.fault("record-blank", role, np.isnan(self.numbers[role]))
        return self.numbers[role]

    def optional(self, role: str, blank: float) -> Array:
        if not self.has(role):
            return np.full(len(self), blank)
        return np.where(np.isnan(self.numbers[role]), blank, self.numbers[role])

    def fault(self, rule: str, role: str, wrong: Array, **fields: str) -> None:
        """Note a rule against a role's cell in the marked rows. A row is named once, for its first fault."""
        records = np.flatnonzero(wrong & ~self._faulty)
        self._faulty[records] = True
        self._fault_count += len(records)
        for row in self._rows[records[:MOST_FINDINGS]].tolist():
            place, line = self.layout.places[role], self.origin.top + self.layout.first + row
            cell = self._body[row][place]
            is_ambiguous = isinstance(cell, str) and read_numeral(cell).ambiguous
            hint = " Its comma or point could mark decimals or thousands." if is_ambiguous else ""
            texts = {"row": line + 1, "role": role, "value": described(cell), "hint": hint, **fields}
            finding = self.rules.report(rule, self.origin.sheet, address(line, self.origin.left + place), **texts)
            self._findings.append((row, finding))

    def refuse_faults(self) -> None:
        if not self._findings:
            return
        findings = [finding for _, finding in sorted(self._findings, key=itemgetter(0))[:MOST_FINDINGS]]
        if self._fault_count > len(findings):
            findings.append(self.rules.report("record-faults-more", count=f"{self._fault_count - len(findings):,}"))
        raise Refused(findings)

    def _record_rows(self, unfilled: Array) -> Array:
        """A row with only a claim's number or date is a record that lacks its amount. A remark below them is not."""
        last = np.flatnonzero(~unfilled).max(initial=-1)
        is_record = ~unfilled
        for row in np.flatnonzero(unfilled).tolist():
            others = [cell for cell in self._body[row] if not is_blank(cell)]
            is_remark = row > last and len(others) == 1 and " " in str(others[0]).strip()
            is_record[row] = bool(others) and not is_remark
        return np.flatnonzero(is_record)


def _numbers(column: Column) -> tuple[Array, Array]:
    """The column's numbers, with NaN where it has none, and which of its cells say nothing."""
    numbers = _plain_numbers(column)
    if numbers is not None:
        return numbers, np.zeros(len(numbers), dtype=bool)
    read = {cell: column.number(cell) for cell in column.distinct}
    empty = {cell for cell, number in read.items() if math.isnan(number) and _says_nothing(cell, column)}
    numbers = np.fromiter(map(read.__getitem__, column.cells), float)
    return numbers, np.fromiter(map(empty.__contains__, column.cells), bool)


def _says_nothing(cell: Cell, column: Column) -> bool:
    if is_blank(cell):
        return True
    return column.role in _NONE_AS_IN and column.vocabulary.value(_NONE_AS_IN[column.role], cell) == "none"


def _plain_numbers(column: Column) -> Array | None:
    """A column of text at once, if `float` reads every cell as the column itself would."""
    cells = cast("Sequence[str]", column.cells)
    try:
        text = "".join(cells)
        if "_" in text or ("." in text and column.number("1.234") != 1.234):
            return None
        if "," in text and "." not in text and column.number("1,234") == 1.234:
            cells = [cell.replace(",", ".") for cell in cells]
        numbers = np.fromiter(map(float, cells), float, len(cells))
    except (TypeError, ValueError):
        return None
    return numbers if np.isfinite(numbers).all() else None

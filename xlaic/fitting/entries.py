"""The cells of the records as arrays of numbers, and the findings about those that are wrong."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from operator import itemgetter
from typing import cast

import numpy as np

from xlaic.engine.findings import Finding, Refused
from xlaic.engine.phrases import described
from xlaic.engine.rules import RuleBook
from xlaic.fitting.currencies import without_currency
from xlaic.fitting.layout import Layout, Origin, second_table, words
from xlaic.losses.special import Array
from xlaic.reading.addresses import address
from xlaic.reading.cells import Cell, Grid, is_blank, to_text
from xlaic.reading.column import Column, Notation
from xlaic.reading.numerals import SIGNS, decimal_mark, read_numeral
from xlaic.reading.vocabulary import OTHER, Meaning

MOST_FINDINGS = 20
_WORDS_IN_REMARK = 2
_AMBIGUOUS = " Its comma or point could mark decimals or thousands; say which with --decimal point or --decimal comma."
_MONEY = ("amount", "deductible", "limit", "from", "to")
# The roles that may say "none" in words, and the column of a candidate table whose spellings of it they share.
_NONE_AS_IN = {"deductible": "truncation", "limit": "censoring", "to": "censoring"}


class Entries:
    """One number for each role and each row that is not empty. A blank is NaN."""

    def __init__(self, grid: Grid, layout: Layout, rules: RuleBook, origin: Origin) -> None:
        self.layout, self.rules, self.origin = layout, rules, origin
        self._body = grid[layout.first :]
        self._findings: list[tuple[int, Finding]] = []
        self._fault_count = 0
        self._notation = origin.notation or Notation()
        main = layout.form.required[0]
        cells = {role: list(map(itemgetter(place), self._body)) for role, place in layout.places.items()}
        cells |= without_currency({role: cells[role] for role in _MONEY if role in cells}, rules.vocabulary)
        self._notation.evidence = list(cells.values())
        self._notation.comma_likely |= any(map(_may_group_by_points, cells.values()))
        numbers, blanks = {}, {}
        columns = {role: self._column(role, place, cells[role]) for role, place in layout.places.items()}
        plain = {role: _plain_numbers(column) for role, column in columns.items()}
        for role, column in columns.items():
            numbers[role], blanks[role] = _numbers(column, plain[role])
        self.remarks = self._remarks(np.any([~np.isnan(values) for values in numbers.values()], axis=0))
        self._rows = self._record_rows(np.all(list(blanks.values()), axis=0))
        self._faulty = np.zeros(len(self._rows), dtype=bool)
        self.numbers = {role: values[self._rows] for role, values in numbers.items()}
        not_numbers = {role: np.isnan(values) & ~blanks[role][self._rows] for role, values in self.numbers.items()}
        self._refuse_repeated_header(not_numbers[main])
        for role, wrong in not_numbers.items():
            self.fault("record-not-a-number", role, wrong)
        self._check_signs([role for role in _MONEY if role in plain and plain[role] is None])
        self.point_assumed_in = self._point_assumed_in(cells[main])

    @property
    def lines(self) -> Array:
        """The row of the sheet that each record stands in, counted from 0."""
        return np.asarray(self._rows + self.origin.top + self.layout.first)

    def cells(self, place: int, records: Array | slice = slice(None)) -> list[Cell]:
        """Each record's cell in any column, or those of some records."""
        return [self._body[row][place] for row in self._rows[records].tolist()]

    def sampled(self, place: int, records: Array) -> Array:
        """The numbers of some records in a column that has no role, with NaN where there is none."""
        cells = self.cells(place, records)
        notation = Notation(self._notation.given or decimal_mark(cells) or self._usual_mark)
        column = Column("", OTHER, place, cells, self.rules.vocabulary, notation)
        return _numbers(column, _plain_numbers(column))[0]

    def labels(self) -> Iterator[list[Cell]]:
        """The records' cells in each of the table's columns that has no role."""
        return (self.cells(place) for place in self.layout.unread if place in self.layout.block)

    def filled(self, record: int) -> int:
        """How many of the table's cells a record fills."""
        row = self._body[self._rows[record]]
        return sum(not is_blank(row[place]) for place in self.layout.block)

    @property
    def _usual_mark(self) -> str:
        return "," if self._notation.comma_likely else "."

    def _column(self, role: str, place: int, cells: Sequence[Cell]) -> Column:
        return Column(self.layout.headers[role], Meaning(role), place, cells, self.rules.vocabulary, self._notation)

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
            hint = _AMBIGUOUS if is_ambiguous else ""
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

    def _remarks(self, has_number: Array) -> list[int]:
        """The rows under the last record that hold only a note."""
        remarks: list[int] = []
        is_apart = False
        for row in range(np.flatnonzero(has_number).max(initial=-1) + 1, len(self._body)):
            texts = self._texts(row)
            is_apart = is_apart or not texts
            if texts and self._is_remark(row, texts, is_apart or bool(remarks)):
                remarks.append(row)
        return remarks

    def _is_remark(self, row: int, texts: Mapping[int, str], is_apart: bool) -> bool:
        """Words where an amount belongs may be a claim, so they must stand apart or begin as a note does."""
        if any(not isinstance(self._body[row][place], str) for place in texts):
            return False
        first, *_ = texts.values()
        opening = words(first)
        if opening and self.rules.vocabulary.hints("remark_words", opening[0]):
            return True
        if texts.keys().isdisjoint(self.layout.places.values()) and len(texts) == 1:
            return " " in first
        return is_apart and len(opening) >= _WORDS_IN_REMARK

    def _texts(self, row: int) -> dict[int, str]:
        cells = self._body[row]
        return {place: to_text(cells[place]) for place in self.layout.block if not is_blank(cells[place])}

    def _record_rows(self, unfilled: Array) -> Array:
        """A row with only a claim's number or date is a record that lacks its amount."""
        is_record = ~unfilled
        for row in np.flatnonzero(unfilled).tolist():
            is_record[row] = bool(self._texts(row))
        is_record[self.remarks] = False
        return np.flatnonzero(is_record)

    def _check_signs(self, roles: Sequence[str]) -> None:
        """Amounts are read without their currency signs, so those must agree. A percentage is no amount."""
        columns = {role: self.cells(self.layout.places[role]) for role in roles}
        texts = {role: [cell if isinstance(cell, str) else "" for cell in cells] for role, cells in columns.items()}
        joined = "".join(map("".join, texts.values()))
        currencies = sorted((sign for sign in SIGNS if sign in joined), key=joined.index)
        wanted = {"%": "an amount, and not a percentage"} if "%" in joined else {}
        for sign in currencies[1:]:
            wanted[sign] = f"in {currencies[0]}, like the first amount"
        for role, sign in product(roles, wanted):
            has_sign = np.array([sign in text for text in texts[role]], dtype=bool)
            self.fault("record-out-of-range", role, has_sign, wanted=wanted[sign])

    def _point_assumed_in(self, cells: Sequence[Cell]) -> str:
        """A number such as 12.345, if nothing shows that its point marks decimals."""
        text = next((cell.strip() for cell in cells if isinstance(cell, str) and "." in cell), "")
        if self._notation.given or not read_numeral(text).ambiguous:
            return ""
        return "" if decimal_mark(cells) or self._notation.proven else text

    def _refuse_repeated_header(self, is_text: Array) -> None:
        role = self.layout.form.required[0]
        place, header = self.layout.places[role], self.layout.headers[role]
        for row in self._rows[is_text][:MOST_FINDINGS].tolist():
            text = to_text(self._body[row][place])
            if text == header or self.rules.vocabulary.hints(f"{self.layout.form.name}_{role}", text):
                raise second_table(self.rules, self.origin, self.layout.first + row, place, text)


def _numbers(column: Column, plain: Array | None) -> tuple[Array, Array]:
    """The column's numbers, with NaN where it has none, and which of its cells say nothing."""
    if plain is not None:
        return plain, np.zeros(len(plain), dtype=bool)
    read = {cell: column.number(cell) for cell in column.distinct}
    empty = {cell for cell, number in read.items() if math.isnan(number) and _says_nothing(cell, column)}
    numbers = np.fromiter(map(read.__getitem__, column.cells), float)
    return numbers, np.fromiter(map(empty.__contains__, column.cells), bool)


def _says_nothing(cell: Cell, column: Column) -> bool:
    if is_blank(cell):
        return True
    if column.role not in _NONE_AS_IN:
        return False
    if isinstance(cell, str):
        cell = cell.strip(f"{SIGNS} ")  # the accounting format shows 0 as "$ -"
    is_missing = isinstance(cell, str) and column.vocabulary.hints("no_terms", cell)
    return is_missing or column.vocabulary.value(_NONE_AS_IN[column.role], cell) == "none"


def _may_group_by_points(cells: Sequence[Cell]) -> bool:
    """Whether the column reads like 950, 1.200, 12.345: points only before three digits, and some numbers with none."""
    if decimal_mark(cells):
        return False
    texts = {cell.strip().strip(f"{SIGNS} \xa0") for cell in cells if isinstance(cell, str)}
    return any("." in text for text in texts) and any(map(str.isdecimal, texts))


def _plain_numbers(column: Column) -> Array | None:
    """A column of numbers at once, or one of text if `float` reads every cell as the column itself would."""
    if all(type(cell) is float for cell in column.cells):
        numbers = np.array(column.cells, float)
        return numbers if np.isfinite(numbers).all() else None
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

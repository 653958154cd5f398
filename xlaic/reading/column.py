"""One column of a candidate table. Checks ask about whole columns, so each distinct cell is looked at once."""

import math
import re
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cached_property
from typing import cast

from xlaic.reading.cells import Cell, CellError, as_error, is_blank, key, to_text
from xlaic.reading.numerals import decimal_mark, read_numeral, rounding
from xlaic.reading.units import has_mm
from xlaic.reading.vocabulary import NUMBER_ROLES, Meaning, Vocabulary

SAMPLE = 200  # rows that are enough to show what a column holds
_COUNTS = ("n", "n_exact", "truncation", "censoring")
_TAKEN_AS_WRITTEN = (NUMBER_ROLES - {"n", "chat"}) | {"model", "set", "use", "other"}
_TRAILING_ZEROS = re.compile(r"(?P<mark>[.,])(?P<decimals>[0-9]{1,9}0) ?%? *$")


class Notation:
    """Which decimal mark a table's numbers use, where they are text."""

    def __init__(self, given: str | None = None, comma_likely: bool = False) -> None:
        self.given = given
        self.comma_likely = comma_likely  # as in a file whose separator is a semicolon
        self.evidence: list[Sequence[Cell]] = []

    @cached_property
    def proven(self) -> str | None:
        marks = set(map(decimal_mark, self.evidence)) - {None}
        return marks.pop() if len(marks) == 1 else None


class Column:
    def __init__(
        self,
        header: str,
        meaning: Meaning,
        position: int,
        cells: Sequence[Cell],
        vocabulary: Vocabulary,
        notation: Notation,
    ) -> None:
        self.header = header
        self.meaning = meaning
        self.role = meaning.role
        self.position = position  # on the sheet
        self.cells = cells
        self.vocabulary = vocabulary
        self.notation = notation

    def take(self, rows: Sequence[int]) -> "Column":
        return self.with_meaning(self.meaning, [self.cells[row] for row in rows])

    def with_meaning(self, meaning: Meaning, cells: Sequence[Cell] | None = None) -> "Column":
        cells = self.cells if cells is None else cells
        return Column(self.header, meaning, self.position, cells, self.vocabulary, self.notation)

    @cached_property
    def distinct(self) -> set[Cell]:
        return set(self.cells)

    def rows_where(self, test: Callable[[Cell], object]) -> list[int]:
        found = set(filter(test, self.distinct))
        return [row for row, cell in enumerate(self.cells) if cell in found] if found else []

    def filled_rows(self) -> list[int]:
        return self.rows_where(lambda cell: cell in self.senses)

    def rows_meaning(self, spellings: Sequence[str]) -> list[int]:
        return self.rows_with_sense(set(map(self.sense, spellings)))

    def rows_with_sense(self, wanted: Collection[Hashable]) -> list[int]:
        return self.rows_where(lambda cell: cell in self.senses and self.senses[cell] in wanted) if wanted else []

    def _says_nothing(self, cell: Cell) -> bool:
        """In a declaration, NA or TBC is as good as a blank."""
        if is_blank(cell):
            return True
        if not isinstance(cell, str) or len(cell) > 8 or self.role in _TAKEN_AS_WRITTEN or as_error(cell):
            return False
        return self.vocabulary.hints("placeholders", cell) and not self.vocabulary.value(self.role, cell)

    @cached_property
    def blanks(self) -> list[int]:
        if self.role in NUMBER_ROLES:
            return [row for row in self.non_numbers if self._says_nothing(self.cells[row])]
        return self.rows_where(self._says_nothing)

    @cached_property
    def errors(self) -> list[int]:
        if self._all_finite:
            return []
        if self.role == "model":  # any text can be a name
            return self.rows_where(lambda cell: isinstance(cell, CellError))
        return self.rows_where(as_error)

    @cached_property
    def texts(self) -> list[str]:
        return self._each(to_text)

    @cached_property
    def keys(self) -> list[str]:
        return self._each(key)

    def _each(self, convert: Callable[[Cell], str]) -> list[str]:
        converted = {cell: convert(cell) for cell in self.distinct}
        return list(map(converted.__getitem__, self.cells))

    @cached_property
    def _all_finite(self) -> bool:
        try:
            return math.isfinite(sum(cast("Sequence[float]", self.cells)))
        except TypeError:
            return False

    @cached_property
    def numbers(self) -> Sequence[float]:
        """Each cell as a finite number, or NaN. A column of -2 loglik or the like gives loglik."""
        numbers = cast("Sequence[float]", self.cells) if self._all_finite else list(map(self.number, self.cells))
        return numbers if self.meaning.factor == 1 else [number * self.meaning.factor for number in numbers]

    @cached_property
    def written(self) -> list[float]:
        """The first numbers as they stand, whatever the header says of their sign."""
        return list(map(self.number, self.cells[:SAMPLE]))

    @cached_property
    def non_numbers(self) -> list[int]:
        return [] if self._all_finite else [row for row, number in enumerate(self.numbers) if math.isnan(number)]

    def number(self, cell: Cell) -> float:
        """A cell of this column as it is written, or NaN."""
        if isinstance(cell, str):
            cell = self._read(cell)
        return cell if isinstance(cell, float) and math.isfinite(cell) else math.nan

    def _read(self, text: str) -> float | None:
        text = text.strip()
        if text[-4:-3] != "." and "_" not in text:  # so not 1.234, which may be a thousand and more
            try:
                return float(text)
            except ValueError:
                pass
        numeral = read_numeral(text)
        mark = self._mark if numeral.ambiguous else None
        if numeral.ambiguous and not mark:
            if self.role in _COUNTS and not text.endswith(".000"):
                mark = "." if "," in text else ","
            elif "." in text and not self.notation.comma_likely:
                mark = "."
        return numeral.value(mark)

    @cached_property
    def _mark(self) -> str | None:
        return self.notation.given or decimal_mark(self.cells) or self.notation.proven

    @cached_property
    def roundings(self) -> list[float]:
        """How far each of `numbers` may be from the number that its cell was rounded from."""
        factor = self.meaning.factor
        by_number = {number: rounding(number / factor) for number in set(self.numbers) if math.isfinite(number)}
        slacks = [by_number.get(number, 0.0) for number in self.numbers]
        # Text shows its trailing zeros. They count, unless the whole column may merely have been padded.
        finest = 0.0 if self.role == "weight" else min(filter(None, slacks), default=1.0) * 0.99
        for row, cell in enumerate(self.cells):
            if isinstance(cell, str) and (written := self._written_rounding(cell)) >= finest:
                slacks[row] = min(written, slacks[row])
        return [slack * abs(factor) for slack in slacks]

    def _written_rounding(self, text: str) -> float:
        """Half a unit in the last decimal, if there are several and it is a zero. Otherwise infinite."""
        zeros = _TRAILING_ZEROS.search(text)
        if not zeros or read_numeral(text).with_mark(zeros["mark"]) != self.number(text):
            return math.inf
        decimals = len(zeros["decimals"]) + (2 if "%" in text else 0)
        return 0.5 * 10.0**-decimals

    @cached_property
    def _has_mm(self) -> bool:
        return any(map(has_mm, self.distinct))

    def sense(self, cell: Cell) -> Hashable:
        """What a cell declares, so that two spellings of one thing are equal."""
        if self.role == "unit":
            return self.vocabulary.unit(cell, self._has_mm)
        if self.role in ("terms", "fixed_effects"):
            return self.vocabulary.terms(cell)
        if self.role == "criterion" and (criterion := self.vocabulary.criterion(cell)):
            return criterion.name
        if standard := self.vocabulary.value(self.role, cell):
            return standard
        number = self.number(cell) if self.role != "data" else math.nan  # a sample's name may be a long number
        return key(cell).rstrip(".") if math.isnan(number) else float(f"{number:.12g}")

    @cached_property
    def senses(self) -> dict[Cell, Hashable]:
        """The sense of each distinct cell that is not blank."""
        return {cell: self.sense(cell) for cell in self.distinct if not self._says_nothing(cell)}

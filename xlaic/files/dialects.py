"""How a text file parts its fields, and whether each row's fields stand under the right headers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any

from xlaic.errors import UnreadableFile
from xlaic.reading.numerals import is_numeral
from xlaic.reading.vocabulary import NUMBER_ROLES

SEPARATORS = "\t;,|"
_SAMPLE_ROWS, _SAMPLE_FIELDS = 100, 100  # enough to tell the separator by
_NO_SEPARATOR = "\x1f"  # for a file of one column
_LINE_END = re.compile(r"\r\n?|\n")
_SAMPLE_WIDTH = 200  # characters of a line
_WORD = re.compile(r"[^\W\d]+")
_COMMAND = re.compile(r"[>.] [a-z]")
_WIDE_GAP = re.compile(r"(?:^|[^\s,;|]) {2,}[^\s,;|]")
_SPACED_FIGURE = re.compile(r"[^\s,;|] +-?[0-9.][0-9.,]*(?:\s|$)")
_PARTED_FIGURE = re.compile(
    r"(?:[;|\t]|(?<![0-9]),|,(?![0-9]{3}\b))"  # a separator, and not the comma of 1,250
    r'\s*"?-?[0-9][0-9.,]*+(?:(?<=,)|"?\s*(?:[,;|\t]|$))'  # a number that fills its field
)
_SPLIT_THOUSANDS = re.compile(r"[^\w.,]*[0-9]{1,3},[0-9]{3}(\.[0-9]*)?\W*")

Rows = list[list[Any]]


class TableDialect:
    """What the headers and rows of candidate tables look like."""

    def __init__(self, role: Callable[[str], str]) -> None:
        self.role = role  # of a header; "other" if it is unknown

    def holds_numbers(self, header: str) -> bool:
        return self.role(header) in NUMBER_ROLES

    def separator(self, sample: str) -> str:
        """The right separator brings out the most headers in one row, and then the most rows of one width."""
        scores = {separator: self._evidence(sample, separator) for separator in SEPARATORS}
        best = max(scores, key=scores.__getitem__)
        if scores[best][0]:
            return best
        # Spaces, as R writes by default, are everywhere in titles and labels, so they count only as a last resort.
        headers, even_rows = self._evidence(sample, " ")
        return " " if headers and even_rows > scores[best][1] else best

    def is_printout(self, sample: str) -> bool:
        """True if more lines are commands, or have figures set apart by spaces, than have a separator for that."""
        if "  " not in sample:
            return False
        lines = [line[:_SAMPLE_WIDTH] for line in sample.splitlines()]
        commands = sum(1 for line in lines if _COMMAND.match(line))
        aligned = sum(1 for line in lines if _WIDE_GAP.search(line) and _SPACED_FIGURE.search(line))
        parted = sum(1 for line in lines if _PARTED_FIGURE.search(line) and not line.startswith((">", "+")))
        return commands + aligned > parted and any(map(self.holds_numbers, _WORD.findall(sample)))

    def _evidence(self, sample: str, separator: str) -> tuple[int, int]:
        """The most known headers in one row, and the most rows of one width."""
        split = [row[:_SAMPLE_FIELDS] for row in islice(row_reader(sample, separator), _SAMPLE_ROWS) if len(row) > 1]
        roles = ({self.role(cell) for cell in row if not is_numeral(cell)} - {"other"} for row in split)
        return max(map(len, roles), default=0), max(Counter(map(len, split)).values(), default=0)

    def align(self, rows: Rows, separator: str) -> None:
        """Refuse a row with more fields than its header, or add a blank header if the first field is a row name."""
        header: list[str] = []
        header_line = 0
        for line, row in enumerate(rows, 1):
            if len(row) > 1 and not any(map(is_numeral, reversed(row))):
                if any(map(self.holds_numbers, row)):
                    header, header_line = row, line
                elif len(row) > len(header):
                    header = []
            elif header and self._overflows(row, header):
                if line != header_line + 1 or not self._has_row_name(row, header, separator):
                    raise _too_many_fields(line, row, header, separator)
                header.insert(0, "")

    def _overflows(self, row: list[str], header: list[str]) -> bool:
        """True if a number lies past the header's end, or in a last column of text. Words there are a comment."""
        extra = row[len(header) :]
        if not any(cell.strip() for cell in extra):
            return False
        has_moved = is_numeral(row[len(header) - 1]) and not self.holds_numbers(header[-1])
        return has_moved or any(map(is_numeral, extra))

    def _has_row_name(self, row: list[str], header: list[str], separator: str) -> bool:
        """R leaves out the header of its row names. With commas, the extra field might as well be part of a number."""
        if len(row) != len(header) + 1:
            return False
        role = self.role(header[0])
        is_numbered = row[0].isdecimal() and not is_numeral(row[1])
        return is_numbered or role in NUMBER_ROLES or (separator != "," and role != "model" and bool(header[0]))


class RecordDialect(TableDialect):
    """Claims and counts. They may fill a single column, and hold no label by which a split number would show."""

    def holds_numbers(self, header: str) -> bool:
        return self.role(header) != "other"

    def separator(self, sample: str) -> str:
        if row_name := re.search(rf'[\r\n]"1"([{SEPARATORS} ]).*[\r\n]+"2"\1', sample):
            return row_name[1]
        lines = [line for line in _LINE_END.split(sample, _SAMPLE_ROWS)[:_SAMPLE_ROWS] if line.strip()]
        is_number = [is_numeral(line.strip('"')) and "\t" not in line.strip() for line in lines]
        usual = super().separator(sample)
        if not any(is_number):
            return usual
        first = is_number.index(True)
        if first == 0:
            if all("," in line and '"' not in line for line in lines):
                raise UnreadableFile(
                    "The file has no header, so its commas could part columns or belong to the numbers. "
                    "Add a first row such as amount, or amount,deductible."
                )
            return _NO_SEPARATOR if all(is_number) else usual
        header = next(row_reader(lines[first - 1], usual))
        is_one_name = len(header) == 1 or (usual == " " and sum(map(self.holds_numbers, header)) < 2)
        is_lone = is_one_name and self._evidence(sample, usual)[0] < 2
        return _NO_SEPARATOR if is_lone and not _are_numbered([line.split(",") for line in lines[first:]]) else usual

    def align(self, rows: Rows, separator: str) -> None:
        top = self._header_row(rows)
        if top is None:
            return
        header = rows[top]
        if separator == "," and self._spills_into_last_column(header, rows[top + 1 :]):
            raise UnreadableFile(
                f'Every entry under "{header[-1]}" could be the end of the number before it, as in 1,234. '
                "Put quotation marks round such numbers, or give every row all its fields."
            )
        records = [(line, row) for line, row in enumerate(rows[top + 1 :], top + 2) if len(row) > len(header)]
        longer = [(line, row) for line, row in records if any(map(is_numeral, row))]
        if all(len(row) == len(header) + 1 for _, row in longer) and _are_numbered([row for _, row in longer]):
            header.insert(0, "")
            return
        # A trailing comma is harmless, unless each row that has one could also hold a split number.
        are_split = separator == "," and all(_has_split_number(row) for _, row in longer)
        for line, row in longer:
            if are_split or self._overflows(row, header):
                raise _too_many_fields(line, row, header, separator)

    def _spills_into_last_column(self, header: list[str], body: Rows) -> bool:
        """Whether only the rows that could hold a split number reach an unknown last column."""
        if len(header) < 2 or self.holds_numbers(header[-1]) or not self.holds_numbers(header[-2]):
            return False
        full = [row for row in body if len(row) == len(header)]
        has_short_row = any(len(row) == len(header) - 1 for row in body)
        return has_short_row and bool(full) and all(_has_split_number(row[-2:]) for row in full)

    def _header_row(self, rows: Rows) -> int | None:
        """Of the rows with no number that stand over one with a number, the first that has a known header."""
        filled = islice((index for index, row in enumerate(rows) if any(row)), _SAMPLE_ROWS)
        has_number = {index: any(map(is_numeral, rows[index])) for index in filled}
        tops = [top for top, below in pairwise(has_number) if has_number[below] and not has_number[top]]
        known = [top for top in tops if any(map(self.holds_numbers, rows[top]))]
        return next(iter(known or tops), None)


def row_reader(text: str, separator: str, strict: bool = False) -> Any:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # a quarter of a StringIO's memory
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _too_many_fields(line: int, row: list[str], header: list[str], separator: str) -> UnreadableFile:
    return UnreadableFile(
        f"Line {line} has {len(row)} fields and its header has {len(header)}. "
        f'Put quotation marks round any number or label that holds "{separator}".'
    )


def _has_split_number(row: list[str]) -> bool:
    return any(_SPLIT_THOUSANDS.fullmatch(f"{left},{right}") for left, right in pairwise(row))


def _are_numbered(rows: Rows) -> bool:
    """Whether the rows begin 1, 2, 3 and so on, as R names them, and those are not thousands."""
    is_counting = all(row[0] == str(number) and len(row) > 1 for number, row in enumerate(rows, 1))
    return len(rows) > 2 and is_counting and not all(_has_split_number(row[:2]) for row in rows)

"""Cells as the reader sees them: upright, or turned so that a transposed table reads like any other."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from xlaic.reading.addresses import Area, Locator, column_letters
from xlaic.reading.cells import Cell, CellError, Grid, is_blank, to_text
from xlaic.reading.column import Notation
from xlaic.reading.numerals import is_numeral
from xlaic.reading.origin import Origin
from xlaic.reading.vocabulary import SCORE_ROLES, Meaning, Vocabulary, header_key

RANKING_ROLES = SCORE_ROLES | {"loglik", "delta"}  # the search for a table starts at the header of one of these
LOOK_AHEAD = 12  # rows below a header that show whether a column is in use

Groups = Literal["together", "apart"]  # the user's word on groups of rows that nothing declares as sets


def mostly(answers: Iterable[bool]) -> bool:
    """True if more than half of the answers are."""
    answers = list(answers)
    return sum(answers) > len(answers) / 2


def is_figure(cell: Cell) -> bool:
    return is_numeral(cell) or isinstance(cell, CellError)


def is_failure(cell: Cell, vocabulary: Vocabulary) -> bool:
    """Whether a cell holds what is written in place of a number: NA, a dash, an error value."""
    if isinstance(cell, str):
        return vocabulary.hints("missing", cell) or cell.startswith("#")
    return isinstance(cell, CellError)


def is_words(cell: Cell, vocabulary: Vocabulary) -> bool:
    """True for text, unless it is a number, a bound such as <0.01, or a mark such as NA."""
    if not isinstance(cell, str) or is_blank(cell):
        return False
    return not is_numeral(cell.lstrip("<> ")) and not is_failure(cell, vocabulary)


class Instructions(NamedTuple):
    """What the user has said about how to read."""

    columns: Mapping[str, Meaning] = {}  # by header key or column letter
    decimal: str | None = None
    groups: Groups | None = None


class View:
    def __init__(
        self, rows: Grid, vocabulary: Vocabulary, told: Instructions, origin: Origin, transposed: bool = False
    ) -> None:
        self.rows, self.vocabulary, self.told, self.origin, self.transposed = rows, vocabulary, told, origin, transposed
        self.height, self.width = len(rows), len(rows[0]) if rows else 0
        self.top, self.left = (origin.left, origin.top) if transposed else (origin.top, origin.left)
        self.hints, self.locate, self.sheet = vocabulary.hints, origin.locate, origin.sheet or ""
        # A name that is the letter of a column in use must not make a header of every label "B".
        in_use = range(origin.left, origin.left + (self.height if transposed else self.width))
        letters = set(map(column_letters, in_use)) if told.columns else set()
        self.by_header = {name: meaning for name, meaning in told.columns.items() if name.upper() not in letters}
        self.overrides = self.by_header if transposed else told.columns
        self._ends: dict[int, int] = {}
        self._breaks: dict[int, list[int]] = {}

    @cached_property
    def columns(self) -> Grid:
        return list(zip(*self.rows, strict=True))

    def turned(self) -> "View":
        view = View(self.columns, self.vocabulary, self.told, self.origin, transposed=True)
        view.columns = self.rows
        return view

    def with_rows(self, rows: Grid, locate: Locator) -> "View":
        """A view of cells that were laid out anew."""
        told, origin = self.told._replace(columns=self.by_header), self.origin._replace(merged=(), locate=locate)
        return View(rows, self.vocabulary, told, origin)

    def under_headers(self, headers: Sequence[Cell]) -> "View":
        """The view with a header that the cells lack, in the place of the row above them."""
        view = View([headers, *self.rows], self.vocabulary, self.told, self.origin._replace(merged=()), self.transposed)
        view.top -= 1
        return view

    def notation(self) -> Notation:
        """A new notation for each table, since each proves its own decimal mark."""
        return Notation(self.told.decimal, self.origin.comma_likely)

    def on_sheet(self, area: Area) -> Area:
        """An area of the view as the sheet has it, or the reverse."""
        return Area(area.left, area.top, area.right, area.bottom) if self.transposed else area

    def address(self, row: int, column: int) -> str:
        return self.origin.address(column, row) if self.transposed else self.origin.address(row, column)

    def line_name(self, row: int) -> str:
        line = self.top + row
        if self.origin == Origin():
            return f"{'column' if self.transposed else 'row'} {line + 1} of the range"
        return f"column {column_letters(line)}" if self.transposed else f"row {line + 1}"

    def text(self, row: int, column: int) -> str:
        return to_text(self.rows[row][column]) if 0 <= row < self.height else ""

    def under(self, row: int, column: int) -> list[Cell]:
        """The first few entries below a cell, in the same table."""
        if row not in self._ends:
            self._ends[row] = self._end_of_figures(row + 1)
        return [cell for cell in self.columns[column][row + 1 : self._ends[row]] if not is_blank(cell)]

    def _end_of_figures(self, start: int) -> int:
        """The first empty row or header after rows with numbers, if it is near."""
        has_figures = False
        for row, cells in enumerate(self.rows[start : start + LOOK_AHEAD], start):
            if float in map(type, cells) or any(map(is_numeral, cells)):
                has_figures = True
            elif has_figures and (all(map(is_blank, cells)) or any(map(self.names_score, cells))):
                return row
        return start + LOOK_AHEAD

    def meaning(self, header: str) -> Meaning:
        given = self.by_header.get(header_key(header)) if self.by_header else None
        return given or self.vocabulary.meaning(header)

    def names_score(self, cell: Cell) -> bool:
        return isinstance(cell, str) and self.meaning(cell).role in RANKING_ROLES

    def is_named_by_letter(self, column: int) -> bool:
        """Whether the user has said that the column with this letter holds the scores."""
        meaning = self.overrides.get(column_letters(self.left + column).lower()) if self.overrides else None
        return meaning is not None and meaning.role in RANKING_ROLES

    def is_words(self, cell: Cell) -> bool:
        return is_words(cell, self.vocabulary)

    @cached_property
    def merges(self) -> dict[int, dict[int, Area]]:
        """The merged area that covers a cell, by row and then column."""
        by_row: dict[int, dict[int, Area]] = {}
        for top, left, bottom, right in map(self.on_sheet, self.origin.merged):
            area = Area(top - self.top, left - self.left, bottom - self.top, right - self.left)
            if area.top < 0 or area.left < 0:
                continue  # its value lies outside the range
            columns = dict.fromkeys(range(area.left, min(area.right + 1, self.width)), area)
            for row in range(area.top, min(area.bottom + 1, self.height)):
                by_row.setdefault(row, {}).update(columns)
        return by_row

    def merge_at(self, row: int, column: int) -> Area | None:
        return self.merges.get(row, {}).get(column)

    def breaks(self, column: int, start: int) -> Iterator[int]:
        """The rows from `start` on in which this column holds no number, and then the sheet's end."""
        if column not in self._breaks:
            cells = self.columns[column]
            found = [row for row, cell in enumerate(cells) if type(cell) is not float and not is_numeral(cell)]
            self._breaks[column] = [*found, self.height]
        rows = self._breaks[column]
        return (rows[place] for place in range(bisect_left(rows, start), len(rows)))

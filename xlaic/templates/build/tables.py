"""Tables on a sheet: of inputs, of copies from xlaic's answer, or of plain formulas."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openpyxl.utils import get_column_letter as letter

from xlaic.reading.addresses import SHEET_ROWS
from xlaic.templates.build.charts import Line
from xlaic.templates.build.entries import Accepts, Value
from xlaic.templates.build.page import LEFT, Page, area
from xlaic.templates.build.styles import TEXT, Style

_PLACE = re.compile(r"\[(\w+)\]")


class SheetColumn(NamedTuple):
    key: str
    header: str | None  # None if xlaic words it, in the block of the table's titles
    format: str = TEXT
    width: float = 12
    accepts: Accepts | None = None
    span: int = 1
    look: str = ""
    align: str | None = None
    formula: str = ""  # in which [key] is another column's cell in the same row, and [#] the row's number

    @property
    def is_text(self) -> bool:
        return self.format == TEXT and self.align is None


def widths(columns: Sequence[SheetColumn]) -> list[float]:
    return [column.width for column in columns]


class SheetTable:
    """A header and `size` rows at the page's next free row. With a prefix, each column is named `prefix_key`.

    A column with no formula copies xlaic's `block` or, if there is none, is an input.
    """

    def __init__(
        self,
        page: Page,
        columns: Sequence[SheetColumn],
        size: int,
        prefix: str = "",
        block: str = "",
        *,
        left: int = LEFT,
        is_full: bool = False,
    ) -> None:
        self.page, self.columns, self.size, self.prefix, self.block = page, columns, size, prefix, block
        self.top, self.bottom = page.row + 1, page.row + size
        self.places: dict[str, int] = {}
        for column in columns:
            self.places[column.key] = left
            left += column.span
        self.right = left - 1
        if block:
            page.book.call.reserve(block, size)
        self._write_header()
        for column in columns:
            self._write(column)
        page.row += size
        if block and not is_full:
            self.rule_filled_rows(next((each for each in columns if each.key == "model"), columns[0]).key)

    def _write_header(self) -> None:
        page, call = self.page, self.page.book.call
        for column in self.columns:
            header = column.header
            if header is None:
                call.reserve(f"{self.block} titles", 1)
                header = call.copy(f"{self.block} titles", column.key)
            side = Style(format=column.format, align=column.align).side
            page.put(page.row, self.places[column.key], header, Style("header", TEXT, side, True), column.span)
        headers = ((each.header or "AIC weight", self.places[each.key], each.span) for each in self.columns)
        page.advance(max(page.lines(*header) for header in headers))

    def _write(self, column: SheetColumn) -> None:
        page = self.page
        usual_look = "result" if self.block or column.formula else "input"
        style = Style(column.look or usual_look, column.format, column.align)
        for row, content in enumerate(self._contents(column), self.top):
            page.put(row, self.places[column.key], content, style, column.span)
        page.accept(self.cells(column.key), column.accepts)
        if self.prefix:
            page.define(f"{self.prefix}_{column.key.replace(' ', '_')}", self.cells(column.key))

    def _contents(self, column: SheetColumn) -> Iterator[Value]:
        records = self.page.book.contents.tables.get(self.prefix, ())
        assert len(records) <= self.size
        formula = _PLACE.sub(lambda found: f"${letter(self.places[found[1]])}<row>", column.formula)
        for number in range(self.size):
            if formula:
                yield formula.replace("<row>", str(self.top + number)).replace("[#]", str(number + 1))
            elif self.block:
                yield self.page.book.call.copy(self.block, column.key, number, as_text=column.is_text)
            else:
                yield records[number].get(column.key) if number < len(records) else None

    def cells(self, key: str, last: str | None = None) -> str:
        return area(self.top, self.places[key], self.bottom, self.places[last or key])

    def series(self, key: str, most: int | None = None) -> Line:
        place, bottom = self.places[key], min(self.bottom, self.top + (most or self.size) - 1)
        return Line(*map(self.page.reference, (area(self.top - 1, place), area(self.top, place, bottom))))

    def rule_filled_rows(self, key: str) -> None:
        """Draw a line under each row in use, so that spare rows are plain paper."""
        cells = area(self.top, self.places[self.columns[0].key], self.bottom, self.right)
        self.page.rule_under(cells, f"LEN(${letter(self.places[key])}{self.top})>0")

    def pass_as(self, role: str, remedy: str) -> None:
        inputs = [self.places[column.key] for column in self.columns if not (column.formula or column.look)]
        pass_table(self.page, self.prefix, role, (self.top, inputs[0], self.bottom, inputs[-1]), remedy)


def pass_table(page: Page, prefix: str, role: str, corners: tuple[int, int, int, int], remedy: str) -> None:
    """Name the input cells, and give them to the call as its first or second table. Nothing may follow on the page."""
    top, left, bottom, right = corners
    page.define(f"{role}_table", area(top - 1, left, bottom, right))
    page.define(f"{prefix}_header", area(top - 1, left))
    page.define(f"{prefix}_inputs", area(top, left, bottom, right))
    page.define(f"{prefix}_beyond", area(bottom + 1, left, SHEET_ROWS, right))
    page.define(f"{prefix}_before", area(top - 1, 1, SHEET_ROWS, left - 1))
    outside = f"COUNTA({prefix}_beyond)+COUNTA({prefix}_before)"
    if page.sheet.cell(top, right + 1).value is None:
        # LibreOffice 7.4 counts the last column in use in place of one that has no cell at all.
        page.put(top, right + 1, None, Style("body"))
        page.define(f"{prefix}_beside", area(top, right + 1, SHEET_ROWS, right + 1))
        outside += f"+COUNTA({prefix}_beside)"
    page.book.call.pass_room(f"{role} table", prefix, page.name, outside, remedy)

"""Two layouts of repeated formulas: SheetTable has an item in each row, and Across a model in each column.

In a formula, `[key]` is the cell of that column (or line) for the same item, and `[#]` is the item's number.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from openpyxl.formatting.rule import DataBarRule
from openpyxl.utils import get_column_letter as letter

from xlaic.reading.addresses import SHEET_ROWS
from xlaic.templates.build.charts import Line
from xlaic.templates.build.entries import Accepts, Value
from xlaic.templates.build.page import LEFT, Page, area
from xlaic.templates.build.styles import TEXT, WHOLE, Style

Record = Mapping[str, Value]
_PLACE = re.compile(r"\[(\w+)\]")


class SheetColumn(NamedTuple):
    key: str
    header: str
    formula: str | None = None  # without one, the column holds the records' values
    format: str = TEXT
    width: float = 12
    accepts: Accepts | None = None
    span: int = 1
    look: str | None = None  # by default "input" or "formula"
    align: str | None = None
    at_once: bool = False  # one array formula fills the column


SERIAL = SheetColumn("no", "No.", "[#]", WHOLE, 8)
SPACER = SheetColumn("", "", width=2)


def widths(columns: Sequence[SheetColumn]) -> list[float]:
    return [column.width for column in columns]


def blank_if(condition: str, formula: str) -> str:
    return f'=IF({condition},"",{formula})'


def pick(name: str, row: str = "[row]") -> str:
    """A formula for one entry of an input column, "" if blank. INDEX, unlike a reference, survives deleted rows."""
    return blank_if(f"{row}=0", f'IF(ISBLANK(INDEX({name},{row})),"",INDEX({name},{row}))')


def pick_text(name: str, row: str = "[row]") -> str:
    return blank_if(f"{row}=0", f"TRIM(INDEX({name},{row}))")


def filled_row(prefix: str) -> str:
    """The item's number if that row of the inputs holds anything, or else 0."""
    return f"=IF([no]>ROWS({prefix}_inputs),0,IF(COUNTA(INDEX({prefix}_inputs,[no],0))>0,[no],0))"


def position(label: str, labels: str, numbers: str) -> str:
    """A formula for a label's place in a list, or 0. MATCH would read the * in "age*region" as a wildcard."""
    return f"SUMPRODUCT(({labels}={label})*{numbers})"


def figure(number: str, places: int = 4) -> str:
    """A number for a sentence. TEXT is avoided, since its codes differ from country to country."""
    return f'IF({number}=INT({number}),FIXED({number},0),ROUND({number},{places})&"")'


def shortened(text: str, letters: int) -> str:
    return f'IF(LEN({text})>{letters},LEFT({text},{letters})&" ...",{text})'


def first_text(name: str) -> str:
    return f'INDEX({name},MATCH("?*",{name},0))'


def texts_in(name: str) -> str:
    return f'SUMPRODUCT(--({name}<>""))'


class SheetTable:
    """A header and `size` rows at the page's next free row. With a prefix, each column is named `prefix_key`."""

    def __init__(
        self,
        page: Page,
        columns: Sequence[SheetColumn],
        size: int,
        prefix: str = "",
        records: Sequence[Record] = (),
        *,
        left: int = LEFT,
        look: str = "formula",
        lines: int = 1,
        header_lines: int = 1,  # 0 for no header
    ) -> None:
        assert len(records) <= size
        self.page, self.columns, self.size, self.prefix = page, columns, size, prefix
        self.top = page.row + 1 if header_lines else page.row
        self.bottom, self.lines = self.top + size - 1, lines
        self.places: dict[str, int] = {}
        for column in columns:
            self.places[column.key] = left
            left += column.span
        shown = [column for column in columns if column is not SPACER]
        for column in shown:
            self._write(column, records, look)
        if header_lines:
            self._write_header(shown, header_lines)
        for _ in range(size):
            page.advance(lines)

    def _write_header(self, columns: Sequence[SheetColumn], lines: int) -> None:
        page = self.page
        for column in columns:
            side = Style(format=column.format, align=column.align).side
            page.put(page.row, self.places[column.key], column.header, Style("header", TEXT, side, True), column.span)
        page.advance(max(lines, *(page.lines(c.header, self.places[c.key], c.span) for c in columns)))

    def _write(self, column: SheetColumn, records: Sequence[Record], look: str) -> None:
        page, place = self.page, self.places[column.key]
        usual_look = look if column.formula else "input"
        style = Style(column.look or usual_look, column.format, column.align, self.lines > 1)
        formula = _PLACE.sub(lambda m: f"${letter(self.places[m[1]])}<row>", column.formula or "")
        for number, row in enumerate(range(self.top, self.bottom + 1), 1):
            content: Value
            if formula == "[#]":
                content = number
            elif formula and (number == 1 or not column.at_once):
                content = formula.replace("<row>", str(row)).replace("[#]", str(number))
            else:
                content = records[number - 1].get(column.key) if number <= len(records) else None
            page.put(row, place, content, style, column.span)
        if column.at_once:
            page.sheet.cell(self.top, place).value.ref = self.cells(column.key).replace("$", "")  # type: ignore[union-attr]
        page.accept(self.cells(column.key), column.accepts)
        if self.prefix:
            page.define(f"{self.prefix}_{column.key}", self.cells(column.key))

    def cells(self, key: str, last: str | None = None, *, header: bool = False) -> str:
        top = self.top - 1 if header else self.top
        return area(top, self.places[key], self.bottom, self.places[last or key])

    def reference(self, key: str) -> str:
        return self.page.reference(self.cells(key))

    def footer(self, label: str, look: str, formulas: Mapping[str, str]) -> None:
        """Add a row under the table, with a formula for some of the columns after the first."""
        page, (first, *others) = self.page, self.columns
        page.put(page.row, self.places[first.key], label, Style(look), first.span)
        for column in others:
            style = Style(look, column.format, column.align)
            page.put(page.row, self.places[column.key], formulas.get(column.key), style, column.span)
        page.advance()

    def series(self, key: str, most: int | None = None) -> Line:
        place, bottom = self.places[key], min(self.bottom, self.top + (most or self.size) - 1)
        return Line(*map(self.page.reference, (area(self.top - 1, place), area(self.top, place, bottom))))

    def as_main_input(self, below: int = SHEET_ROWS) -> None:
        """Name the header, the inputs and so many rows below them, which must stay empty. By default that is all."""
        keys = [column.key for column in self.columns if not column.formula and column is not SPACER]
        first, last = self.places[keys[0]], self.places[keys[-1]]
        self.page.define(f"{self.prefix}_header", area(self.top - 1, first))
        self.page.define(f"{self.prefix}_inputs", self.cells(keys[0], keys[-1]))
        self.page.define(
            f"{self.prefix}_beyond", area(self.bottom + 1, first, min(self.bottom + below, SHEET_ROWS), last)
        )
        self.keep_header()

    def keep_header(self) -> None:
        if self.size > 30:
            self.page.sheet.freeze_panes = f"A{self.top}"
            self.page.sheet.print_title_rows = f"{self.top - 1}:{self.top - 1}"

    def rule_filled_rows(self, key: str) -> None:
        """Draw a line under each row in use, so that spare rows are plain paper."""
        cells = self.cells(self.columns[0].key, self.columns[-1].key)
        self.page.rule_under(cells, f'${letter(self.places[key])}{self.top}<>""')

    def bars(self, key: str) -> None:
        rule = DataBarRule("num", 0, "num", 1, color="8CCBCB", minLength=0, maxLength=100)  # type: ignore[no-untyped-call]
        self.page.sheet.conditional_formatting.add(self.cells(key).replace("$", ""), rule)


class Across:
    """Workings with a line for each step and a column for each of `size` models."""

    def __init__(self, page: Page, size: int) -> None:
        self.page, self.size, self.left = page, size, LEFT + 1
        self.rows: dict[str, int] = {}

    def line(
        self,
        key: str,
        label: str,
        formula: str,
        format: str = TEXT,
        *,
        name: str = "",
        look: str = "formula",
        lines: int = 1,
    ) -> None:
        page = self.page
        self.rows[key] = page.row
        page.put(page.row, LEFT, label, Style(look))
        placed = _PLACE.sub(lambda m: f"<column>${self.rows[m[1]]}", formula)
        for number, column in enumerate(range(self.left, self.left + self.size), 1):
            content = placed.replace("<column>", letter(column)).replace("[#]", str(number))
            page.put(page.row, column, number if formula == "[#]" else content, Style(look, format, "right", lines > 1))
        if name:
            page.define(name, self.cells(key))
        page.advance(lines)

    def cells(self, key: str) -> str:
        return area(self.rows[key], self.left, self.rows[key], self.left + self.size - 1)

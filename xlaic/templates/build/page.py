"""A workbook of sheets that are written from the top down, each under the same banner and master flag."""

import io
import math
import textwrap
from collections.abc import Sequence
from copy import copy
from datetime import datetime
from typing import Any, Literal

from openpyxl import Workbook
from openpyxl.cell.cell import Cell as SheetCell
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Border, Font, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.utils import get_column_letter as letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from xlaic.templates.build import styles
from xlaic.templates.build.entries import Accepts, Value, enter
from xlaic.templates.build.styles import LOOKS, TEXT, Style
from xlaic.workbook.package import main_part, open_package, read_part
from xlaic.workbook.patching import replace_parts

Kind = Literal["guide", "input", "result", "working"]
TABS = {"guide": styles.TEAL, "input": "F2C94C", "result": styles.NAVY, "working": "A6ADB8"}
LEFT = 2  # column A is a margin
LINE = 13.5  # points
PROSE_WIDTH = 135  # on a wide sheet, text stops here so that it fits the screen
PRINTED_WIDTH = 300  # the most that is shrunk onto one page
# Excel also recalculates a workbook that does not list every feature of its own engine (MS-XLSX, calcFeatures).
_FEATURES = (
    '<extLst><ext uri="{B58B0392-4F1F-4190-BB64-5DF3571DCE5F}" '
    'xmlns:xcalcf="http://schemas.microsoft.com/office/spreadsheetml/2018/calcfeatures"><xcalcf:calcFeatures>'
    + "".join(
        f'<xcalcf:feature name="microsoft.com:{name}"/>'
        for name in ("RD", "Single", "FV", "CNMTM", "LET_WF", "LAMBDA_WF", "ARRAYTEXT_WF")
    )
    + "</xcalcf:calcFeatures></ext></extLst>"
).encode()


def area(row: int, column: int, last_row: int | None = None, last_column: int | None = None) -> str:
    corner = f"${letter(column)}${row}"
    if last_row is None and last_column is None:
        return corner
    return f"{corner}:${letter(last_column or column)}${last_row or row}"


class TemplateBook:
    def __init__(self, title: str) -> None:
        self.title = title
        self.workbook = Workbook()
        self.workbook.remove(self.workbook.worksheets[0])
        self.pages: list[Page] = []
        self._styles: dict[Style, Any] = {}

    def dress(self, cell: SheetCell, style: Style) -> None:
        # openpyxl hashes each font and border anew for every cell, which would be most of a large build's time.
        if style in self._styles:
            cell._style = copy(self._styles[style])  # type: ignore[attr-defined]
            return
        cell.font, cell.fill, cell.border = LOOKS[style.look]
        cell.number_format, cell.alignment = style.format, style.alignment
        self._styles[style] = copy(cell._style)  # type: ignore[attr-defined]

    def ordered(self) -> list["Page"]:
        """The pages in the order of their tabs: About, inputs, results, Checks and Sign-off, then workings."""
        return sorted(self.pages, key=lambda page: list(TABS).index(page.kind))

    def save(self) -> bytes:
        for place, page in enumerate(self.ordered()):
            page.set_print_area()
            self.workbook.move_sheet(page.sheet, place - self.workbook.index(page.sheet))
        properties = self.workbook.properties
        properties.title, properties.creator, properties.created = self.title, "xlaic", datetime(2027, 1, 1)
        # A reviewer with no add-in must see the stored numbers, and Excel recalculates what an older engine saved.
        self.workbook.calculation.fullCalcOnLoad = False
        self.workbook.calculation.calcId = 191029
        file = io.BytesIO()
        self.workbook.save(file)
        package = open_package(file.getvalue())
        main = main_part(package)
        return replace_parts(
            package, {main: read_part(package, main).replace(b"</workbook>", _FEATURES + b"</workbook>")}
        )


class Page:
    """One sheet, written from the top down. `row` is its next free row."""

    def __init__(
        self,
        book: TemplateBook,
        name: str,
        purpose: str,
        kind: Kind,
        widths: Sequence[float],
        *,
        one_page: bool = False,
        hidden: bool = False,  # which alone keeps a sheet out of a printed workbook
    ) -> None:
        self.book, self.name, self.purpose, self.kind, self.widths = book, name, purpose, kind, list(widths)
        self.sheet: Worksheet = book.workbook.create_sheet(name)
        book.pages.append(self)
        if hidden:
            self.sheet.sheet_state = "hidden"
        self.right = LEFT + len(widths) - 1
        self.prose_span = max(n for n in range(1, len(widths) + 1) if sum(widths[:n]) <= PROSE_WIDTH)
        for column, width in enumerate([2, *widths], 1):
            self.sheet.column_dimensions[letter(column)].width = width
        self._set_view(one_page)
        self.row = self.printed_from = 1
        self.text(f"{book.title}: {name}", "title", height=32)
        self.text(purpose, "note", height=16)
        self.text("=master_flag", "flag", height=19)
        self.colour(area(3, LEFT), 'LEFT($B$3,11)="CHECKS FAIL"', styles.BAD)
        self.colour(area(3, LEFT), 'LEFT($B$3,11)="CHECKS PASS"', styles.OPEN)
        self.text("=master_reason", "alarm", height=26)

    def _set_view(self, one_page: bool) -> None:
        sheet = self.sheet
        sheet.sheet_view.showGridLines = False
        sheet.sheet_format.defaultRowHeight, sheet.sheet_format.customHeight = 16, True
        sheet.sheet_properties.tabColor = TABS[self.kind]
        sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        sheet.page_setup.paperSize = sheet.PAPERSIZE_A4
        sheet.page_setup.orientation = "landscape" if sum(self.widths) > PROSE_WIDTH else "portrait"
        sheet.page_setup.fitToHeight = int(one_page)
        sheet.page_setup.fitToWidth = math.ceil(sum(self.widths) / PRINTED_WIDTH)
        sheet.page_margins.left = sheet.page_margins.right = sheet.page_margins.top = 0.5
        sheet.print_options.horizontalCentered = one_page
        sheet.page_margins.bottom = 0.8
        sheet.oddFooter.left.text, sheet.oddFooter.right.text = "&F, &A", "Page &P of &N"  # type: ignore[union-attr]

    def set_print_area(self) -> None:
        if self.sheet.sheet_state == "visible":  # LibreOffice prints even a hidden sheet that has an area
            self.sheet.print_area = area(self.printed_from, LEFT, self.row - 1, self.right)

    def put(self, row: int, column: int, content: Value, style: Style, span: int = 1) -> None:
        """Text that starts with = is a formula, and with {= an array formula, unless the cell is an input."""
        cell = self.sheet.cell(row, column)
        assert isinstance(cell, SheetCell)
        self.book.dress(cell, style)
        if style.look != "input" and type(content) is str and content.startswith(("=", "{=")):
            cell.value = content if content[0] == "=" else ArrayFormula(cell.coordinate, content[1:-1])
        else:
            enter(cell, content)
        if span > 1:
            self.sheet.merge_cells(None, row, column, row, column + span - 1)

    def reference(self, cells: str) -> str:
        return f"'{self.name}'!{cells}"

    def define(self, name: str, cells: str) -> None:
        assert name not in self.book.workbook.defined_names, name
        self.book.workbook.defined_names[name] = DefinedName(name, attr_text=self.reference(cells))

    def accept(self, cells: str, accepts: Accepts | None) -> None:
        if accepts:
            self.sheet.add_data_validation(accepts.validation(cells.replace("$", "")))

    def colour(self, cells: str, condition: str, colours: tuple[str, str]) -> None:
        look = DifferentialStyle(font=Font(color=colours[0]), fill=styles.solid(colours[1]))
        self.sheet.conditional_formatting.add(cells.replace("$", ""), Rule("expression", dxf=look, formula=[condition]))

    def rule_under(self, cells: str, condition: str) -> None:
        """Draw a line under the cells while the condition holds, so that spare rows are plain paper."""
        line = DifferentialStyle(border=Border(bottom=Side("thin", color=styles.RULE)))
        self.sheet.conditional_formatting.add(cells.replace("$", ""), Rule("expression", dxf=line, formula=[condition]))

    def divide(self, top: int, bottom: int, column: int) -> None:
        """Draw a white gap down the left of a column, between two tables that stand side by side."""
        for row in range(top, bottom + 1):
            cell = self.sheet.cell(row, column)
            cell.border = Border(left=Side("thick", color="FFFFFF"), bottom=cell.border.bottom)

    def width(self, column: int, span: int) -> float:
        return sum(self.widths[column - LEFT : column - LEFT + span])

    def lines(self, content: Value, column: int, span: int) -> int:
        """How many lines fixed text takes. Spreadsheets do not fit a row's height to merged cells."""
        if not isinstance(content, str) or content.startswith(("=", "{=")):
            return 1
        letters = max(1, int(1.1 * self.width(column, span) - 2))
        return max(1, len(textwrap.wrap(content, letters, break_long_words=False)))

    def advance(self, lines: int = 1, height: float | None = None) -> None:
        if height or lines > 1:
            self.sheet.row_dimensions[self.row].height = height or LINE * lines + 4
        self.row += 1

    def gap(self) -> None:
        self.advance(height=9)

    def text(self, content: str, look: str = "body", lines: int = 1, height: float | None = None) -> None:
        self.put(self.row, LEFT, content, Style(look, wrap=True), self.prose_span)
        self.advance(max(lines, self.lines(content, LEFT, self.prose_span)), height)

    def heading(self, title: str) -> None:
        if self.row > 5:
            self.gap()
        self.put(self.row, LEFT, title, Style("heading"), len(self.widths))
        self.advance(height=21)
        self.advance(height=4)

    def field(
        self,
        label: str,
        content: Value,
        name: str | None = None,
        *,
        look: str = "formula",
        format: str = TEXT,
        accepts: Accepts | None = None,
        hint: str = "",
        spans: tuple[int, int] = (1, 1),
        lines: int = 1,
    ) -> None:
        """A label, one value and, in the rest of the row, a hint."""
        column, after = LEFT + spans[0], LEFT + sum(spans)
        lines = max(lines, self.lines(content, column, spans[1]), self.lines(label, LEFT, spans[0]))
        self.put(self.row, LEFT, label, Style("label", wrap=True), spans[0])
        self.put(self.row, column, content, Style(look, format, "left", wrap=lines > 1), spans[1])
        if hint:
            span = self.prose_span - sum(spans)
            self.put(self.row, after, hint, Style("hint", wrap=True), span)
            lines = max(lines, self.lines(hint, after, span))
        if name:
            self.define(name, area(self.row, column))
        self.accept(area(self.row, column), accepts)
        self.advance(lines)

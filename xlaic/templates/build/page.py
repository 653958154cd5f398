"""A workbook of sheets that are written from the top down, each under the same banner and master flag."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from copy import copy
from datetime import datetime
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from openpyxl import Workbook
from openpyxl.cell.cell import Cell as SheetCell
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Border, Font, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.utils import get_column_letter as letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from xlaic.audit.stored.template_flag import OWN_SHEET
from xlaic.display.display import FAILS, PASSES_BUT
from xlaic.display.layout import LINE
from xlaic.files.package import main_part, open_package, read_part
from xlaic.files.patching import replace_parts
from xlaic.templates.build import styles
from xlaic.templates.build.call import Call
from xlaic.templates.build.entries import Accepts, Value, enter
from xlaic.templates.build.styles import LOOKS, TEXT, Style

Kind = Literal["guide", "input", "result", "working"]
TABS = {"guide": styles.TEAL, "input": "F2C94C", "result": styles.NAVY, "working": "A6ADB8"}
LEFT = 2  # column A is a margin
GRID = (5, 27, *[10] * 10)  # of a sheet of results, which then prints upright at a readable size
ROW_HEIGHT, LINE_HEIGHT = 15, 12.75  # in points
_PROSE_WIDTH = 135  # on a wide sheet, text stops here so that it fits the screen
_LETTERS_PER_WIDTH = 1.16
_PAPER = (540, 765)  # what A4 has inside its margins, in points
_POINTS_PER_WIDTH = 5.25
_LEAST_SCALE = 0.75  # a sheet that would shrink further takes another page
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


Record = Mapping[str, Value]


class Contents(NamedTuple):
    """What a workbook's inputs hold."""

    settings: Record  # by defined name
    tables: Mapping[str, Sequence[Record]] = MappingProxyType({})  # by the prefix of their names
    headers: Mapping[str, str] = MappingProxyType({})  # of the main table, by key, where they are not the usual ones
    source: str = ""  # where the entries come from
    is_sample: bool = False


class TemplateBook:
    def __init__(self, title: str, contents: Contents) -> None:
        self.title, self.contents, self.call = title, contents, Call()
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
        return sorted(self.pages, key=lambda page: (page.name != "About", list(TABS).index(page.kind)))

    def save(self) -> bytes:
        for place, page in enumerate(self.ordered()):
            page.set_printing()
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
        self, book: TemplateBook, name: str, purpose: str, kind: Kind, widths: Sequence[float], flag: str = "master"
    ) -> None:
        """`flag` is the prefix of the two names that the banner shows. A sheet of workings is hidden."""
        self.book, self.name, self.purpose, self.kind, self.widths = book, name, purpose, kind, list(widths)
        self.sheet: Worksheet = book.workbook.create_sheet(name)
        book.pages.append(self)
        self.right = self.printed_right = LEFT + len(widths) - 1
        self.printed_bottom: int | None = None  # if not all of it is printed
        self.tables_top: int | None = None  # where tables start that follow each other
        self.prose_span = max(n for n in range(1, len(widths) + 1) if sum(widths[:n]) <= _PROSE_WIDTH)
        for column, width in enumerate([2, *widths], 1):
            self.sheet.column_dimensions[letter(column)].width = width
        self.sheet.sheet_state = "hidden" if kind == "working" else "visible"
        self.sheet.sheet_view.showGridLines = False
        self.sheet.sheet_format.defaultRowHeight, self.sheet.sheet_format.customHeight = ROW_HEIGHT, True
        self.sheet.sheet_properties.tabColor = TABS[kind]
        self.define(f"{OWN_SHEET}{len(book.pages)}", area(1, LEFT))
        self.row = 1
        self.text(f"{book.title}: {name}", "title", height=24)
        self.text(purpose, "note")
        self.text(f"={flag}_flag", "flag", height=18)
        self.text(f"={flag}_reason", "alarm", lines=2)
        self.colour(area(3, LEFT), f'LEFT($B$3,{len(FAILS)})="{FAILS}"', styles.BAD)
        is_amber = f'LEFT($B$3,{len(PASSES_BUT)})="{PASSES_BUT}"'
        self.colour(area(3, LEFT), is_amber, styles.OPEN)
        self.colour(area(4, LEFT), is_amber, (styles.OPEN[0], "FFFFFF"))

    def set_printing(self) -> None:
        sheet, bottom = self.sheet, self.printed_bottom or self.row - 1
        if sheet.sheet_state == "hidden":  # LibreOffice prints even a hidden sheet that has an area
            return
        width = self.width(LEFT, self.printed_right - LEFT + 1)
        is_wide = width * _POINTS_PER_WIDTH * _LEAST_SCALE > _PAPER[0]
        heights = (
            sheet.row_dimensions[row].height if row in sheet.row_dimensions else 0 for row in range(1, bottom + 1)
        )
        height = sum(each or ROW_HEIGHT for each in heights)
        sheet.print_area = area(1, LEFT, bottom, self.printed_right)
        sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        sheet.page_setup.paperSize = sheet.PAPERSIZE_A4
        sheet.page_setup.orientation = "landscape" if is_wide else "portrait"
        sheet.page_setup.fitToHeight = math.ceil(height * _LEAST_SCALE / _PAPER[not is_wide])
        margins = sheet.page_margins
        margins.left = margins.right = margins.top = 0.38
        margins.bottom, margins.footer = 0.6, 0.3
        sheet.print_options.horizontalCentered = True
        sheet.oddFooter.left.text, sheet.oddFooter.right.text = "&F, &A", "Page &P of &N"  # type: ignore[union-attr]

    def put(self, row: int, column: int, content: Value, style: Style, span: int = 1) -> None:
        """Text that starts with = is a formula, unless it is a user's."""
        cell = self.sheet.cell(row, column)
        assert isinstance(cell, SheetCell)
        self.book.dress(cell, style)
        if style.look not in ("input", "pasted") and type(content) is str and content.startswith("="):
            cell.value = content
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

    def colour_headers(self, top: int, left: int, bottom: int, right: int) -> None:
        """Among tables that follow each other, a header is a filled row under a blank one."""
        self.tables_top = top
        cells, above, own = area(top, left, bottom, right), f"${letter(left)}{top - 1}", f"${letter(left)}{top}"
        self.colour(cells, f"AND(LEN({above})=0,LEN({own})>0)", ("FFFFFF", styles.NAVY))
        self.rule_under(cells, f"LEN({own})>0")

    def width(self, column: int, span: int) -> float:
        return sum(self.widths[column - LEFT : column - LEFT + span])

    def letters(self, column: int, span: int) -> int:
        """How many letters a line of these columns holds."""
        return max(1, int(_LETTERS_PER_WIDTH * self.width(column, span)) - 2)

    def lines(self, content: Value, column: int, span: int) -> int:
        """How many lines fixed text takes. Spreadsheets do not fit a row's height to merged cells."""
        if not isinstance(content, str) or content.startswith("="):
            return 1
        return max(1, len(textwrap.wrap(content, self.letters(column, span), break_long_words=False)))

    def advance(self, lines: int = 1, height: float | None = None) -> None:
        if height or lines > 1:
            self.sheet.row_dimensions[self.row].height = height or LINE_HEIGHT * lines + 3
        self.row += 1

    def gap(self) -> None:
        self.advance(height=6)

    def text(self, content: str, look: str = "body", lines: int = 1, height: float | None = None) -> None:
        self.put(self.row, LEFT, content, Style(look, wrap=True), self.prose_span)
        self.advance(max(lines, self.lines(content, LEFT, self.prose_span)), height)

    def heading(self, title: str) -> None:
        if self.row > 5:
            self.gap()
        self.put(self.row, LEFT, title, Style("heading"), len(self.widths))
        self.advance(height=18)
        self.advance(height=3)

    def prose(self, block: str, rows: int, look: str = "body", label: str = "", label_span: int = 0) -> None:
        """The lines of a block of xlaic's prose, beside a label if there is one."""
        column, span = LEFT + label_span, self.prose_span - label_span
        self.book.call.reserve(block, rows, self.letters(column, span))
        if label:
            self.put(self.row, LEFT, label, Style("key"), label_span)
        for number in range(rows):
            self.put(self.row, column, self.book.call.copy(block, LINE, number), Style(look), span)
            self.advance(height=LINE_HEIGHT + 1)

    def field(
        self,
        label: str,
        content: Value,
        name: str = "",
        *,
        style: Style = Style(),  # noqa: B008  (a tuple)
        hint: str = "",
        spans: tuple[int, int] = (1, 1),
        lines: int = 1,
    ) -> None:
        """A label, one value and, in the rest of the row, a hint."""
        column, after = LEFT + spans[0], LEFT + sum(spans)
        if style.look != "input":
            lines = max(lines, self.lines(content, column, spans[1]))
        self.put(self.row, LEFT, label, Style("label", wrap=True), spans[0])
        self.put(self.row, column, content, style._replace(align="left", wrap=lines > 1), spans[1])
        if hint:
            span = self.prose_span - sum(spans)
            self.put(self.row, after, hint, Style("hint", wrap=True), span)
            lines = max(lines, self.lines(hint, after, span))
        if name:
            self.define(name, area(self.row, column))
        self.advance(max(lines, self.lines(label, LEFT, spans[0])))

    def setting(
        self,
        label: str,
        name: str,
        hint: str = "",
        accepts: Accepts | None = None,
        *,
        format: str = TEXT,
        spans: tuple[int, int] = (1, 1),
        lines: int = 1,
    ) -> None:
        """One input cell, which is passed to xlaic."""
        self.accept(area(self.row, LEFT + spans[0]), accepts)
        self.book.call.pass_cell(name, label, self.name)
        value = self.book.contents.settings.get(name)
        self.field(label, value, name, style=Style("input", format), hint=hint, spans=spans, lines=lines)

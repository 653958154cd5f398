"""The sheet of a filled workbook that keeps its results as plain values, which no recalculation can wipe.

It is written as formulas that copy the results, and `frozen` removes those formulas once they have been computed. So
the records are fitted only once. A hidden sheet keeps the inputs as they were, and ordinary formulas compare them.
"""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import groupby

from openpyxl.cell.cell import Cell as SheetCell
from openpyxl.worksheet.cell_range import CellRange

from xlaic.audit.stored.template_flag import UP_TO_DATE, VALUES_STATUS
from xlaic.files.package import open_package, read_part, sheet_parts
from xlaic.files.patching import replace_parts
from xlaic.templates.build import styles
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.styles import Style

SHEET, _INPUTS = "Plain values", "Inputs as written"
_COPIED = ("Ranking", "Results", "Details")
_FIRST_ROW = 5  # under the banner
_WIDTHS = (5, 30, *[10] * 10)
_STATUS = (
    f'=IF(plain_values_changes=0,"{UP_TO_DATE}: no input has changed since these values were written.",'
    '"OUT OF DATE: an input, or a figure here, has changed since these values were written. Do not rely on them.")'
)
_KEEP = "IF(TRUE,{})"  # marks a formula that `frozen` removes
_KEPT = re.compile(rb"<c ([^>]*)><f>IF\(TRUE,[^<]*</f><v[^>]*>([^<]*)</v></c>")
_ROW = re.compile(rb"<row ([^>]*[^/])>(.*?)</row>", re.DOTALL)
_SUM_ROUNDING = 1e-12  # applications add up a long column in different ways


def add_plain_values(book: TemplateBook, classes: Sequence[tuple[int, str]] = ()) -> None:
    """Call this on a finished workbook, and `frozen` on the computed file.

    `classes` are the texts in the records that matter, each with the place of its column.
    """
    pages = {page.name: page for page in book.pages}
    sources = [pages[name] for name in _COPIED if name in pages]
    widest = max(len(source.widths) + _shift(source) for source in sources)
    purpose = "The results as xlaic wrote them. They need no add-in, and do not follow later changes."
    page = Page(book, SHEET, purpose, "guide", [*_WIDTHS, *[10] * (widest - len(_WIDTHS))])
    page.sheet.cell(3, LEFT).value = _STATUS
    page.define(VALUES_STATUS, area(3, LEFT))
    page.colour(area(3, LEFT), f'LEFT($B$3,{len(UP_TO_DATE)})<>"{UP_TO_DATE}"', styles.BAD)
    page.put(4, LEFT, _kept('"When written: "&master_flag&" "&master_reason'), Style("body", wrap=True))
    for source in sources:
        _copy_page(source, page)
        page.printed_bottom = page.printed_bottom or page.row - 1  # Details prints on its own sheet
    _write_comparison(book, page, classes)
    pages["About"].field(SHEET, f"If the other sheets show no numbers, read {SHEET}. It says whether it is up to date.")


def frozen(data: bytes) -> bytes:
    """The computed workbook, with the copies as plain values."""
    package = open_package(data)
    parts = [sheet_parts(package)[name] for name in (SHEET, _INPUTS)]
    return replace_parts(package, {part: _ROW.sub(_frozen_row, read_part(package, part)) for part in parts})


def _frozen_row(row: re.Match[bytes]) -> bytes:
    attributes, cells = row.groups()
    values = [value for _, value in _KEPT.findall(cells)]
    is_spare = values and not any(values)  # it was room for one more model
    return b"<row %b%b>%b</row>" % (attributes, b' hidden="1"' if is_spare else b"", _KEPT.sub(_frozen_cell, cells))


def _frozen_cell(cell: re.Match[bytes]) -> bytes:
    attributes, value = cell.groups()
    if b' t="str"' not in attributes:
        return b"<c %b><v>%b</v></c>" % (attributes, value)
    attributes = attributes.replace(b' t="str"', b"")
    if not value:
        return b"<c %b/>" % attributes
    return b'<c %b t="inlineStr"><is><t xml:space="preserve">%b</t></is></c>' % (attributes, value)


def _kept(formula: str) -> str:
    return "=" + _KEEP.format(formula)


def _shift(source: Page) -> int:
    """By how many columns a sheet moves, so that its labels come under the wide column."""
    return int(source.widths[0] > _WIDTHS[0] * 2)


def _copy_page(source: Page, page: Page) -> None:
    """Copy each row that holds a result. The room for charts and the reviewer's own picks are left out."""
    shift, merged = _shift(source), source.sheet.merged_cells.ranges
    for row in source.sheet.iter_rows(_FIRST_ROW, source.row - 1):
        cells = [cell for cell in row if isinstance(cell, SheetCell) and cell.has_style]
        if not any(cell.value for cell in cells) or any(map(_is_input, cells)):
            continue
        line = cells[0].row
        if line == source.tables_top:
            page.gap()
            page.colour_headers(page.row, LEFT + shift, page.row + source.row - line, source.right + shift)
        if cells[0].font.size > 11:  # a heading
            page.gap()
        for cell in cells:
            target = page.sheet.cell(page.row, cell.column + shift)
            target._style = copy(cell._style)  # type: ignore[union-attr, attr-defined]
            target.value = _kept(source.reference(cell.coordinate)) if cell.value else None
        for span in (span for span in merged if span.min_row == line):
            page.sheet.merge_cells(None, page.row, span.min_col + shift, page.row, span.max_col + shift)
        page.advance(height=source.sheet.row_dimensions[line].height)


def _cells_of(book: TemplateBook, name: str) -> str:
    return str(book.workbook.defined_names[name].attr_text).rpartition("!")[2].replace("$", "")


def _is_input(cell: object) -> bool:
    return isinstance(cell, SheetCell) and cell.has_style and cell.fill == styles.LOOKS["input"].fill


def _write_comparison(book: TemplateBook, values: Page, classes: Sequence[tuple[int, str]]) -> None:
    """Write the hidden sheet. Each of its first rows counts the changes in one place, with no xlaic function."""
    sources = [page for page in book.pages if page.kind == "input" or page.name in _COPIED]
    inputs = [(page, cells) for page in sources for cells in _input_blocks(page)]
    page = Page(book, _INPUTS, f"What {SHEET} tests, to tell whether it is up to date.", "working", [14] * 8)
    top = page.row
    shown = values.reference(area(_FIRST_ROW, LEFT, values.row - 1, values.right))
    totals = [f"SUM({shown})", *_totals(book)]
    for place, text in classes:
        line, entries = top + len(totals), f"INDEX(records,0,{place + 1})"
        page.put(line, LEFT + 2, text, Style("input"))
        totals.append(f"SUMPRODUCT(({entries}={area(line, LEFT + 2)})*ROW({entries}))")
    for total in totals:
        then = area(page.row, LEFT + 1)
        page.put(page.row, LEFT, f"=IFERROR(IF(ABS({total}-{then})>{_SUM_ROUNDING}*ABS({then}),1,0),1)", Style())
        page.put(page.row, LEFT + 1, _kept(total), Style())
        page.advance()
    for source, cells in inputs:
        written = area(page.row, LEFT + 1, page.row + cells.size["rows"] - 1, LEFT + cells.size["columns"])
        # Joined to a text, or LibreOffice would compare numbers as their formats show them.
        changes = f'SUMPRODUCT(1-EXACT({source.reference(cells.coord)}&"",{written}&""))'
        page.put(page.row, LEFT, f"=IFERROR({changes},1)", Style())
        for row in source.sheet.iter_rows(cells.min_row, cells.max_row, cells.min_col, cells.max_col):
            for column, cell in enumerate(row, LEFT + 1):
                if cell.value is not None:
                    page.put(page.row, column, cell.value, Style("input"))  # type: ignore[arg-type]
            page.advance()
    page.field("Changes", f"=SUM({area(top, LEFT, page.row - 1)})", "plain_values_changes")


def _totals(book: TemplateBook) -> Iterator[str]:
    """Check totals of what is too long to keep twice: the records, and the rows that must stay empty."""
    names = book.workbook.defined_names
    yield from (f"COUNTA({name})" for name in names if name.endswith(("_beyond", "_beside", "_before")))
    if "records" not in names:
        return
    yield "COUNTA(records)"
    cells = CellRange(_cells_of(book, "records"))
    page = next(page for page in book.pages if names["records"].attr_text.startswith(page.reference("")))
    headed = [cell.column for cell in page.sheet[cells.min_row] if cell.value]
    for place in headed:
        column = page.reference(area(cells.min_row, place, cells.max_row))
        yield f"SUM({column})"
        yield f"SUMPRODUCT({column},ROW({column}))"  # which changes if two records exchange a figure


def _input_blocks(page: Page) -> Iterator[CellRange]:
    """The shaded cells as rectangles, and the headers of the records, which say what the columns are."""
    runs: list[CellRange] = []
    for row in page.sheet.iter_rows():
        for is_input, cells in groupby(row, _is_input):
            columns = [cell.column or 0 for cell in cells]
            if not is_input:
                continue
            line = row[0].row or 0
            above = (
                run for run in runs if (run.min_col, run.max_col, run.max_row + 1) == (columns[0], columns[-1], line)
            )
            if run := next(above, None):
                run.expand(down=1)
            else:
                runs.append(CellRange(None, columns[0], line, columns[-1], line))
    yield from runs
    records = page.book.workbook.defined_names.get("records")
    if records and records.attr_text.startswith(page.reference("")):
        cells_of_records = CellRange(_cells_of(page.book, "records"))
        cells_of_records.shrink(bottom=cells_of_records.size["rows"] - 1)
        yield cells_of_records

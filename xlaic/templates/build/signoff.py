"""The one-page Sign-off sheet: its top and its foot. Each workbook writes what lies between."""

from xlaic.templates.build.entries import A_DATE, listed_in, text_up_to
from xlaic.templates.build.page import GRID, LEFT, Page, TemplateBook
from xlaic.templates.build.styles import DATE, Style
from xlaic.templates.build.tables import SheetColumn, SheetTable

_LABEL_SPAN = 2
_WIDE = (_LABEL_SPAN, len(GRID) - _LABEL_SPAN)
_SIGNATURE_HEIGHT = 24


def start_signoff(book: TemplateBook, choices: str, data_lines: int, data: str = "data") -> Page:
    """`choices` names the list of the models that may be selected."""
    purpose = "One page to print: the data, the model chosen, what is left open, and who signs."
    page = Page(book, "Sign-off", purpose, "result", GRID, flag="signoff")
    page.heading("Purpose, data and selection")
    _written(page, "Purpose", "purpose")
    described(page, "Data", data, data_lines)
    page.setting("Model selected", "selected_model", accepts=listed_in(choices), spans=_WIDE)
    page.put(page.row, LEFT + _LABEL_SPAN, book.call.value("selection"), Style("body"), _WIDE[1])
    page.advance()
    _written(page, "Why, if it is not the leader", "selected_why")
    return page


def described(page: Page, label: str, block: str, rows: int) -> None:
    page.prose(block, rows, label=label, label_span=_LABEL_SPAN)


def finish_signoff(page: Page, limitations: str, open_lines: int = 5) -> None:
    page.heading("Limitations")
    described(page, "Open points", "open points", open_lines)
    page.field("Of the method", limitations, style=Style("body"), spans=_WIDE)
    _written(page, "Of this work", "limitations")
    page.gap()
    columns = [
        SheetColumn("role", "Signatures", look="label", span=_LABEL_SPAN, formula='=CHOOSE([#],"Preparer","Reviewer")'),
        SheetColumn("name", "Name", span=4),
        SheetColumn("date", "Date", DATE, accepts=A_DATE, span=2, align="left"),
        SheetColumn("signature", "Signature", span=4),
    ]
    table = SheetTable(page, columns, 2, "signed")
    for row in (table.top, table.bottom):
        page.sheet.row_dimensions[row].height = _SIGNATURE_HEIGHT


def _written(page: Page, label: str, name: str, lines: int = 2) -> None:
    letters = page.letters(LEFT + _LABEL_SPAN, _WIDE[1]) * lines
    page.setting(label, name, accepts=text_up_to(letters), spans=_WIDE, lines=lines)

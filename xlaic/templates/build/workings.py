"""The hidden sheets: Call, with what xlaic is given, and Answer, with what it returns."""

import json
from collections.abc import Sequence

from openpyxl.worksheet.formula import ArrayFormula

from xlaic.templates.build.call import ANSWER, ANSWER_LEFT, ANSWER_TOP, Setting
from xlaic.templates.build.entries import Value, Verbatim
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.styles import Style

_LAYOUT_HEADERS = ("Block", "Rows", "Keys", "Letters in a line")


def start_workings(book: TemplateBook) -> Page:
    """The sheet Call, on which other sheets may put what they need and do not show."""
    purpose = "What xlaic is given. Above that are copies of its answer, for charts and defined names."
    return Page(book, "Call", purpose, "working", (26, *[14] * 7))


def copy_across(page: Page, block: str, key: str, size: int, name: str = "") -> str:
    """Copy one key of a block into a row, and give its reference."""
    page.book.call.reserve(block, size)
    return write_across(page, f"{block}: {key}", [page.book.call.copy(block, key, row) for row in range(size)], name)


def write_across(page: Page, label: str, contents: Sequence[Value], name: str = "") -> str:
    cells = area(page.row, LEFT + 1, None, LEFT + len(contents) if len(contents) > 1 else None)
    _write_row(page, [label, *contents])
    if name:
        page.define(name, cells)
    return page.reference(cells)


def keep_sample(
    book: TemplateBook,
    prefix: str,
    keys: Sequence[str],
    figures: Sequence[str],
    names: Sequence[str],
    settings: Sequence[str] = (),
) -> None:
    """Give xlaic the sample, so that it can tell what a paste has left of it. `keys` are those of the whole table."""
    contents = book.contents
    if not contents.is_sample:
        return

    def columns(wanted: Sequence[str]) -> dict[int, list[Value]]:
        cells = {keys.index(key): [record.get(key) for record in contents.tables[prefix]] for key in wanted}
        return {place: values if any(values) else [] for place, values in cells.items()}

    kept = {name: contents.settings[name] for name in settings if name in contents.settings}
    text = json.dumps({"figures": columns(figures), "names": columns(names), "settings": kept}, separators=(",", ":"))
    book.call.settings.append(Setting("sample", Verbatim(text)))


def write_call(page: Page, function: str) -> None:
    """Write the call and its arguments. No sheet may ask for a block after this."""
    call = page.book.call
    page.heading("Whether xlaic has answered")
    corner = f"{ANSWER}!{area(ANSWER_TOP, ANSWER_LEFT)}"
    answered = f"=IF(COUNTA(call_settings,first_table,second_table)>0,IF(ISERROR({corner}),0,1),0)"
    page.field("1 if so", answered, "answered", hint="The count makes LibreOffice pass on the first edit.")
    settings = [Setting("workbook", page.book.title.lower()), *call.settings]
    _write_list(page, "Settings", "call_settings", [title.capitalize() for title in Setting._fields], settings)
    layout = [(name, block.rows, "|".join(block.keys), block.letters) for name, block in call.blocks.items()]
    _write_list(page, "The blocks of Answer, from the top", "call_layout", _LAYOUT_HEADERS, layout)

    width = max(len(block.keys) for block in call.blocks.values())
    purpose = "The one array that xlaic returns. Call lists its blocks."
    answer = Page(page.book, ANSWER, purpose, "working", [14] * width)
    cells = area(ANSWER_TOP, ANSWER_LEFT, call.bottom, ANSWER_LEFT + width - 1).replace("$", "")
    formula = f"={function}(call_settings,call_layout,first_table,second_table)"
    answer.sheet[cells.partition(":")[0]] = ArrayFormula(cells, formula)


def _write_list(page: Page, title: str, name: str, headers: Sequence[str], rows: Sequence[Sequence[Value]]) -> None:
    page.heading(title)
    _write_row(page, headers, "header")
    page.define(name, area(page.row, LEFT, page.row + len(rows) - 1, LEFT + len(headers) - 1))
    for row in rows:
        _write_row(page, row)


def _write_row(page: Page, contents: Sequence[Value], look: str = "formula") -> None:
    for column, content in enumerate(contents, LEFT):
        page.put(page.row, column, content, Style(look))
    page.advance()

"""The About sheet."""

from collections.abc import Sequence

from openpyxl.worksheet.hyperlink import Hyperlink

from xlaic.templates.build.entries import Verbatim
from xlaic.templates.build.page import LEFT, Page, TemplateBook
from xlaic.templates.build.styles import Style

Entries = Sequence[tuple[str, str]]
_HIDDEN = (
    "Call gathers the inputs for one xlaic function, and Answer holds what it returns. They are hidden so that they "
    "do not print. Right-click a tab to show them."
)
COMMON = (
    (
        "Adding and removing",
        "Type or paste values into the shaded cells, and clear the cells to remove an entry. No formula needs an "
        "edit. Entries past the shaded rows turn the flag red; xlaic new with --rows or --models gives more room.",
    ),
    (
        "The add-in",
        "The workbook has no macros and stores its results, so it can be read anywhere. To recalculate it, install "
        "the xlaic add-in for Excel or LibreOffice, or run xlaic calc on the saved file.",
    ),
    (
        "What a pass means",
        "The flag says that the checks on the Checks sheet found nothing. It does not say that any model fits well, "
        "and the workbook claims compliance with no professional standard.",
    ),
)


def write_about(book: TemplateBook, purpose: str, steps: Sequence[str], method: Entries) -> None:
    """Write the About sheet. Call this last, since it lists the other sheets."""
    others = [other for other in book.ordered() if other.kind != "working"]
    page = Page(book, "About", purpose, "guide", (22, 100))
    page.heading("How to use it")
    for number, step in enumerate(steps, 1):
        page.field(f"Step {number}", step)
    if book.contents.source:
        page.field("The sample" if book.contents.is_sample else "The source", Verbatim(book.contents.source))
    page.heading("Sheets")
    for other in others:
        page.put(page.row, LEFT, other.name, Style("link"))
        page.sheet.cell(page.row, LEFT).hyperlink = Hyperlink(ref="", location=other.reference("A1"))
        page.put(page.row, LEFT + 1, other.purpose, Style(wrap=True))
        page.advance(page.lines(other.purpose, LEFT + 1, 1))
    page.field("Hidden sheets", _HIDDEN)
    page.heading("Colours")
    for example, look, meaning in (
        ("Input", "input", "Yours to change. Sheets of inputs have a yellow tab."),
        ("Formula", "formula", "Leave as it is. It copies a result of xlaic. Sheets of results have a blue tab."),
    ):
        page.put(page.row, LEFT, example, Style(look))
        page.put(page.row, LEFT + 1, meaning, Style())
        page.advance()
    for title, entries in (("Method", method), ("Good to know", COMMON)):
        page.heading(title)
        for label, text in entries:
            page.field(label, text)

"""The parts that the severity and frequency templates share."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from xlaic.display.details import ACROSS
from xlaic.display.fit_inputs import CLASS, CRITERIA
from xlaic.losses.requests.families import FOR_MANY_CLAIMS
from xlaic.templates.build import signoff, styles
from xlaic.templates.build.call import Setting
from xlaic.templates.build.entries import COUNT, NUMBER, YES_NO, Verbatim, listed_in, one_of
from xlaic.templates.build.page import GRID, LEFT, Page, Record, TemplateBook, area
from xlaic.templates.build.ranking import ranking_columns
from xlaic.templates.build.styles import CHANCE, LOGLIK, WHOLE, Style
from xlaic.templates.build.tables import SheetColumn, SheetTable, pass_table, widths
from xlaic.templates.build.workings import copy_across, keep_sample, write_across

if TYPE_CHECKING:
    from xlaic.losses.distributions.family import Family

HEADER_ROW = 6  # of the records
TERM_HEADERS = {"year": "Year", "class": CLASS}
_RECORD_COLUMNS, _PRINTED_COLUMNS, _PRINTED_RECORDS = 20, 8, 45
_DETAIL_WIDTHS = (36, *[14] * ACROSS)
_MODEL_COLUMNS = (
    SheetColumn("label", "Label, if not the family", width=23),
    SheetColumn("family", "Family", width=28, accepts=listed_in("family_name")),
    *(SheetColumn(f"p{n}", f"p{n}", width=10, accepts=NUMBER, align="right") for n in (1, 2, 3)),
    SheetColumn("loglik", "Log-lik.", LOGLIK, 11, NUMBER),
    SheetColumn("n", "n", WHOLE, 7, COUNT),
    SheetColumn("k", "k", WHOLE, 5, COUNT),
    SheetColumn("use", "Use", width=6, accepts=YES_NO),
    SheetColumn("reason", "Reason, if not used", width=23),
)
TERMS = (
    "Trend and classes",
    "A term multiplies the scale or the rate. Every family is fitted with every subset of the terms, on the same "
    "records, and all are ranked as one set.",
)


def usual_models(families: Sequence["Family"]) -> list[Record]:
    usual = [family for family in families if family.default]
    usual += [family for family in FOR_MANY_CLAIMS if family in families]
    return [{"family": family.name} for family in usual]


def families_entry(families: Sequence["Family"], note: str) -> tuple[str, str]:
    """For About."""
    orders = (f"{family.name} ({', '.join(each.name for each in family.parameters)})" for family in families)
    return "Order of the parameters", f"{note} {'; '.join(orders)}."


def write_records(
    book: TemplateBook, sheet: str, prefix: str, headers: Mapping[str, str], note: str, rows: int
) -> None:
    """Its rows have no formula and no style of their own, so spare room costs nothing."""
    purpose = f"The records to fit. There is room for {rows:,} rows, of which the first {_PRINTED_RECORDS} are printed."
    page = Page(book, sheet, purpose, "input", [16] * _RECORD_COLUMNS)
    page.text(f"{note} Clear any sample first. The headers say what the columns are, so paste yours over them.", "note")
    assert page.row == HEADER_ROW
    keys = [*headers, *(f"more_{number}" for number in range(1, _RECORD_COLUMNS - len(headers) + 1))]
    top, bottom = page.row + 1, page.row + rows
    for column, key in enumerate(keys, LEFT):
        side = "left" if column == LEFT else "right"
        header = book.contents.headers.get(key, headers.get(key, ""))
        page.put(page.row, column, Verbatim(header), Style("header", align=side))
        page.define(f"{prefix}_{key}", area(top, column, bottom))
        page.define(f"{prefix}_{key}_header", area(page.row, column))
        for row, record in enumerate(book.contents.tables.get(prefix, ()), top):
            if record.get(key) is not None:
                page.put(row, column, record[key], Style("pasted", align=side))
    remedy = f"Move or clear them, or make more room with xlaic new {book.title.lower()} --rows."
    pass_table(page, prefix, "first", (top, LEFT, bottom, page.right), remedy)
    page.define("records", area(HEADER_ROW, LEFT, bottom, page.right))
    keep_sample(book, prefix, keys, keys[1:], keys[:1], ("data_name", "years_listed"))
    page.colour(area(top, LEFT, bottom, page.right), "1=1", (styles.INPUT_INK, styles.INPUT_FILL))
    page.sheet.freeze_panes = f"A{top}"
    page.printed_bottom, page.printed_right = HEADER_ROW + _PRINTED_RECORDS, LEFT + _PRINTED_COLUMNS - 1


def start_setup(book: TemplateBook, purpose: str) -> Page:
    page = Page(book, "Setup", purpose, "input", widths(_MODEL_COLUMNS))
    page.heading("Data")
    page.setting("Name of the data", "data_name", "Such as the book and the years.")
    if not book.contents.is_sample:
        book.call.settings.append(Setting("source", Verbatim(book.contents.source)))
    return page


def write_terms(page: Page) -> None:
    page.setting("Rank by", "criterion", "BIC is shown beside it.", one_of(*CRITERIA))
    page.setting("Classes by", "classes_by", f"Headers, as in Region; Cover. If blank, any column headed {CLASS}.")
    hint = "If blank, it is estimated from any column of years. Enter 0 for none."
    page.setting("Trend a year", "trend", hint, format="0.0%")
    page.setting("Year to price", "price_year", "If blank, the latest listed.")


def write_answers(page: Page, *, of_amounts: bool) -> None:
    page.heading("Only if the flag asks")
    page.setting("Columns are", "columns_are", "As in year=UWY. Set one aside with other=Status.")
    page.setting("Leave out", "leave_out", "Kinds of record, such as blank; negative. Or the numbers of rows.")
    page.setting("Keep", "keep", "The numbers of rows that look like totals, or an entry such as NA that is a class.")
    if of_amounts:
        page.setting("None is written", "none_is", "As in deductible=blank; limit=0.")
    page.setting("Decimal mark", "decimal_mark", "Of numbers that were pasted as text.", one_of("point", "comma"))


def write_short_list(page: Page, prefix: str, columns: Sequence[SheetColumn], size: int, remedy: str) -> None:
    """A list whose cells are passed as settings. An entry in the row under it turns the flag red."""
    table = SheetTable(page, columns, size, prefix)
    for column in columns:
        page.book.call.pass_column(f"{prefix}_{column.key}", column.header or "", page.name, size)
    page.define(f"{prefix}_header", area(table.top - 1, LEFT))
    page.define(f"{prefix}_inputs", area(table.top, LEFT, table.bottom, table.right))
    page.define(f"{prefix}_beyond", area(page.row, LEFT, page.row, table.right))
    outside = f"COUNTA({prefix}_beyond)+MAX(0,ROWS({prefix}_inputs)-{size})"
    page.book.call.pass_room(f"{prefix} room", prefix, page.name, outside, remedy)


def write_models(page: Page, workings: Page, families: Sequence["Family"], size: int) -> None:
    """The last part of Setup, and the figures that a script reads by its rows."""
    page.heading("Models: name a family for xlaic to fit, or type its parameters too, in the order that About gives")
    remedy = f"Move or clear them, or make more room with xlaic new {page.book.title.lower()} --models."
    SheetTable(page, _MODEL_COLUMNS, size, "model").pass_as("second", remedy)
    write_across(workings, "Families", [family.name for family in families], "family_name")
    write_across(workings, "Records fitted", [page.book.call.value("records", as_text=False)], "data_n")
    for key in ("label", "state", "loglik", "p1", "p2", "p3"):
        copy_across(workings, "listed", key, size, f"fit_{key}")


def start_results(book: TemplateBook, purpose: str) -> Page:
    page = Page(book, "Results", purpose, "result", GRID)
    page.prose("headline", 2, "lead")
    page.prose("data", 2)
    return page


def write_ranking(page: Page, size: int) -> SheetTable:
    page.heading("Ranking, with the chi-square test")
    tests = [SheetColumn("p value", "p", CHANCE), SheetColumn("test", "Test", align="right")]
    return SheetTable(page, [*ranking_columns("n", label_span=2), *tests], size, "order", "ranking")


def start_details(book: TemplateBook, purpose: str) -> Page:
    page = Page(book, "Details", purpose, "result", _DETAIL_WIDTHS)
    page.prose("reading", 3)
    return page


def write_details(page: Page, size: int) -> None:
    """Tables that follow each other."""
    page.gap()
    page.book.call.reserve("details", size)
    page.colour_headers(page.row, LEFT, page.row + size - 1, page.right)
    for row in range(size):
        page.put(page.row, LEFT, page.book.call.copy("details", "label", row), Style("result"))
        for place in range(1, ACROSS + 1):
            page.put(
                page.row, LEFT + place, page.book.call.copy("details", str(place), row), Style("result", styles.ANY)
            )
        page.advance()


def start_signoff(book: TemplateBook) -> Page:
    page = signoff.start_signoff(book, "order_model", 4, "signed data")
    signoff.described(page, "Models considered", "considered", 2)
    page.heading("The model selected, and no other")
    signoff.described(page, "Fit", "model", 2)
    signoff.described(page, "Parameters (95% intervals)", "parameters", 4)
    return page

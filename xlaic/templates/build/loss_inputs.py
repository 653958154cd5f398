"""The input sheets that the severity and frequency templates share: the records, and the list of models."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from openpyxl.utils import get_column_letter as letter

from xlaic.reading.addresses import SHEET_ROWS
from xlaic.templates.build import styles
from xlaic.templates.build.entries import COUNT, NUMBER, YES_NO, Accepts, Value, listed_in, one_of
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.requirements import Requirement, filled, valid, valid_rows
from xlaic.templates.build.styles import LOGLIK, TEXT, WHOLE, Style
from xlaic.templates.build.tables import SPACER, Record, SheetColumn, SheetTable, widths

if TYPE_CHECKING:
    from xlaic.losses.family import Family

CRITERIA = ("AIC", "AICc", "BIC")
HEADER_ROW = 7  # of the records
PRINTED_RECORDS = 40
SETUP_WIDTHS = (26, 16, 16, 66)
_GUARD_ROWS = 2  # under the list of models, where an entry turns the flag red
_MODEL_COLUMNS = (
    SheetColumn("label", "Label, if not the family", width=17),
    SheetColumn("family", "Family", width=27, accepts=listed_in("family_name")),
    *(SheetColumn(f"p{n}", f"Parameter {n}", width=12, accepts=NUMBER, align="right") for n in (1, 2, 3)),
    SheetColumn("loglik", "Reported log-lik.", None, LOGLIK, 14, NUMBER),
    SheetColumn("n", "Fitted on n", None, WHOLE, 8, COUNT),
    SheetColumn("k", "k, if some were fixed", None, WHOLE, 11, COUNT),
    SheetColumn("use", "Use", width=6, accepts=YES_NO),
    SheetColumn("reason", "Reason, if not used", width=22),
)
MODEL_REQUIREMENTS = valid_rows("model", _MODEL_COLUMNS)


class Contents(NamedTuple):
    """What a workbook's inputs hold. By default, nothing but the default families."""

    settings: Mapping[str, Value]  # by defined name
    records: Sequence[Sequence[Value]] = ()
    headers: Sequence[str] = ()  # of the records, if not the usual ones
    families: Sequence[str] = ()
    layers: Sequence[Record] = ()
    sample: str = ""  # what About says of the sample, if this is one
    source: str = ""  # the reconciliation of the file that the records were taken from


class Setting(NamedTuple):
    name: str
    label: str
    hint: str = ""
    accepts: Accepts | None = None
    format: str = TEXT
    is_required: bool = False


DATA_NAME = Setting("data_name", "Name of the data", "Such as the book and the years.")
CRITERION = Setting("criterion", "Rank by", "BIC is shown beside it.", one_of(*CRITERIA), is_required=True)


def write_settings(page: Page, title: str, settings: Sequence[Setting], contents: Contents) -> list[Requirement]:
    """Write a group of inputs on Setup, and return what they must satisfy."""
    page.heading(title)
    required = []
    for name, label, hint, accepts, format, is_required in settings:
        value = contents.settings.get(name)
        page.field(label, value, name, look="input", format=format, accepts=accepts, hint=hint, spans=(1, 2))
        required += valid(name, label, accepts)
        if is_required:
            required.append(filled(name, label))
    return required


def write_records(
    book: TemplateBook, sheet: str, prefix: str, headers: Mapping[str, str], note: str, rows: int, contents: Contents
) -> None:
    """Write the sheet. Its rows have no formula and no style of their own, so spare room costs nothing."""
    purpose = f"The records to fit. There is room for {rows:,} rows, of which the first {PRINTED_RECORDS} are printed."
    page = Page(book, sheet, purpose, "input", [112 / len(headers)] * len(headers), one_page=True)
    page.text(note, "note")
    page.gap()
    assert page.row == HEADER_ROW
    top, bottom = page.row + 1, page.row + rows
    for column, (key, header) in enumerate(headers.items(), LEFT):
        shown = dict(enumerate(contents.headers, LEFT + 1)).get(column, header)
        page.put(page.row, column, shown, Style("header", align="left" if column == LEFT else "right"))
        page.define(f"{prefix}_{key}", area(top, column, bottom))
        page.define(f"{prefix}_{key}_header", area(page.row, column))
    for row, record in enumerate(contents.records, top):
        for column, value in enumerate(record, LEFT):
            if value is not None:
                page.put(row, column, value, Style("pasted", align="left" if column == LEFT else "right"))
    page.define("records", area(page.row, LEFT, bottom, page.right))
    page.define(f"{prefix}_header", area(page.row, LEFT))
    page.define(f"{prefix}_inputs", area(top, LEFT, bottom, page.right))
    page.define(f"{prefix}_beyond", area(bottom + 1, LEFT, SHEET_ROWS, page.right))
    # LibreOffice 7.4 counts the last column in use in place of one that has no cell at all.
    page.put(page.row, page.right + 1, None, Style("body"))
    page.define(f"{prefix}_beside", area(top, page.right + 1, SHEET_ROWS, page.right + 1))
    page.colour(f"{letter(LEFT)}{top}:{letter(page.right)}{bottom}", "1=1", (styles.INPUT_INK, styles.INPUT_FILL))
    page.sheet.freeze_panes = f"A{top}"
    page.row = top + PRINTED_RECORDS


def most_parameters(families: Sequence["Family"]) -> int:
    return max(len(family.parameters) for family in families)


def write_models(book: TemplateBook, families: Sequence["Family"], size: int, note: str, contents: Contents) -> None:
    from xlaic.fitting.families import FOR_MANY_CLAIMS

    place = "ROW()-ROW(model_header)"
    beside = f'=IF(OR(inputs_ok=0,{place}>COLUMNS(fit_state)),"",INDEX({{}},1,{place}))'.format
    columns = [
        *_MODEL_COLUMNS,
        SPACER,
        SheetColumn("state", "Outcome", beside("fit_state"), width=17),
        *(
            SheetColumn(f"used_{n}", f"Parameter {n} in use", beside(f"fit_rounded_{n}"), width=16, align="right")
            for n in range(1, most_parameters(families) + 1)
        ),
        SheetColumn("computed", "Log-lik. here", beside("fit_loglik"), LOGLIK, 14),
    ]
    page = Page(book, "Models", "The candidates, one a row.", "input", widths(columns), one_page=True)
    page.text(
        "Name a family and xlaic fits it. To rank a fit of your own, type its parameters too, to six figures if you "
        "can. To exclude a model and keep it on record, set Use to no and give a reason.",
        "note",
    )
    usual = [
        *(family for family in families if family.default),
        *(each for each in FOR_MANY_CLAIMS if each in families),
    ]
    names = contents.families or [family.name for family in usual]
    table = SheetTable(page, columns, size, "model", [{"family": name} for name in names])
    table.as_main_input(_GUARD_ROWS)
    first = area(table.top, table.places["state"]).replace("$", "")
    page.colour(table.cells("state"), f'{first}="not at its maximum"', styles.OPEN)
    page.row += _GUARD_ROWS
    page.heading("Families and the order of their parameters")
    page.text(note, "note")
    guide = [
        SheetColumn("name", "Family", look="label", span=2),
        SheetColumn("parameters", "Parameters", look="formula", span=6),
    ]
    entries = [{"name": f.name, "parameters": ", ".join(p.name for p in f.parameters)} for f in families]
    SheetTable(page, guide, len(families), "family", entries)

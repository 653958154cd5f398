"""The Entries sheet: what each input must satisfy, and the first cell that does not.

A first group finds TRUE and FALSE, which spreadsheets read differently, and error values in place of text, which would
spread to other tests. The other groups and the checks wait until it passes.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from openpyxl.worksheet.cell_range import CellRange

from xlaic.templates.build.checks import FlagCheck, messages_check
from xlaic.templates.build.entries import Accepts, Verbatim
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.styles import BAD, WHOLE, Style, unless_zero
from xlaic.templates.build.tables import SERIAL, SheetColumn, SheetTable, blank_if, filled_row, texts_in

_HEADERS = {"Input": 24, "Advice if it fails": 52, "First row at fault": 11, "Column": 9, "What is wrong": 80}
_SHOWN_LETTERS = 40
READABLE_CHECK = messages_check(
    "No input is TRUE or FALSE, and no text is an error value", "unreadable_faults", lines=2
)


class Requirement(NamedTuple):
    """`fault` and `when` are array formulas, with a result for each cell. An error value counts as a fault."""

    name: str  # the defined name of one cell or one column
    label: str
    fault: str
    advice: str
    when: str = "1"
    evidence: str = ""  # a formula for a sentence to put before the advice
    first: bool = False  # of the group that the others wait for, where TRUE or FALSE is a fault too


def valid(name: str, label: str, accepts: Accepts | None = None, when: str = "1") -> list[Requirement]:
    """Each cell is blank or holds what it accepts. By default that is any text, or a number that stands for one."""
    if accepts and accepts.kind != "list":
        required = [Requirement(name, label, "0", accepts.message, first=True)]
    else:
        required = [Requirement(name, label, f"ISERROR({name})", "Enter text, or clear the cell.", first=True)]
    if accepts and accepts.fault:
        required.append(Requirement(name, label, accepts.fault.format(x=name), accepts.message, when))
    return required


def filled(name: str, label: str, when: str = "1", advice: str = "Fill it in.") -> Requirement:
    return Requirement(name, label, f'TRIM({name})=""', advice, when)


def given(name: str, label: str, when: str, advice: str = "Fill it in.") -> Requirement:
    """As `filled`, for a number."""
    return Requirement(name, label, f'{name}=""', advice, when)


def valid_rows(prefix: str, columns: Sequence[SheetColumn]) -> list[Requirement]:
    """`valid` for each input of a table with a `use` column. An excluded row may hold anything in place of a number."""
    in_use = f'TRIM({prefix}_use)<>"no"'
    tested = [column for column in columns if column.key != "converged"]  # xlaic alone reads it, and takes TRUE
    return [each for c in tested for each in valid(f"{prefix}_{c.key}", c.header, c.accepts, in_use)]


def write_entries(
    book: TemplateBook,
    groups: Mapping[tuple[str, str], Sequence[Requirement]],
    *,
    others: Sequence[str] = (),
    hidden: bool = False,
) -> None:
    """Write the sheet. Each group has a heading, and a name for its messages, which are "" when all is well.

    `others` name the inputs that are checked elsewhere.
    """
    purpose = "What each input must hold, and the first cell that does not. Mend the topmost first."
    page = Page(book, "Entries", purpose, "working", list(_HEADERS.values()), hidden=hidden)
    first = [each for group in groups.values() for each in group if each.first]
    columns = [each.name for each in first if ":" in _place(book, each.name)[1]]
    unreadable = [each._replace(fault=f"{each.fault}+{_is_logical(each.name, columns)}") for each in first]
    _write_group(page, "TRUE, FALSE and error values", "unreadable_faults", unreadable)
    # LibreOffice passes no edit through an array formula that it has not worked out since loading. This count does.
    inputs = dict.fromkeys([*(each.name for group in groups.values() for each in group), *others])
    page.field("Inputs filled in", f"=COUNTA({','.join(inputs)})", "inputs_filled")
    readable = f"=IF(AND(inputs_filled>=0,{texts_in('unreadable_faults')}=0),1,0)"
    page.field("None found (1 if so)", readable, "inputs_readable")
    for (heading, name), group in groups.items():
        _write_group(page, heading, name, [each for each in group if not each.first])
    printed_to = page.row
    for prefix, names in groupby(columns, _prefix):
        _write_scan(page, prefix, list(names))
    page.row = printed_to  # the scans are long, and not worth printing


def once_readable(checks: Sequence[FlagCheck]) -> list[FlagCheck]:
    """The checks, each run only once READABLE_CHECK has passed."""
    return [check._replace(when=f"IF(inputs_readable=1,{check.when or 1},0)") for check in checks]


def _place(book: TemplateBook, name: str) -> tuple[str, str]:
    """The sheet and the cells of a defined name."""
    sheet, cells = next(book.workbook.defined_names[name].destinations)
    return sheet, cells


def _prefix(name: str) -> str:
    return name.partition("_")[0]


def _is_logical(name: str, columns: Sequence[str]) -> str:
    """A formula that is true for the first cell of an input that holds TRUE or FALSE."""
    if name not in columns:
        return f"ISLOGICAL({name})"
    entry = f'IFERROR(MATCH("* {name} *",{_prefix(name)}_scan_logicals,0),0)'
    return f"(ROW({name})-ROW({_prefix(name)}_header)={entry})"


def _write_scan(page: Page, prefix: str, names: Sequence[str]) -> None:
    """List the inputs of each row that hold TRUE or FALSE. Only a test of one cell finds them in every spreadsheet."""
    sheet, cells = _place(page.book, names[0])
    page.heading(f"TRUE and FALSE on {sheet}")
    found = "&".join(f'IF(ISLOGICAL(INDEX({name},[row]))," {name} ","")' for name in names)
    columns = [
        SERIAL._replace(align="left"),
        SheetColumn("row", "If filled", filled_row(prefix), unless_zero(WHOLE), align="left"),
        SheetColumn("logicals", "In these inputs", blank_if("[row]=0", found)),
    ]
    SheetTable(page, columns, CellRange(cells).size["rows"], f"{prefix}_scan")


def _write_group(page: Page, heading: str, name: str, requirements: Sequence[Requirement]) -> None:
    page.heading(heading)
    for column, header in enumerate(_HEADERS, LEFT):
        page.put(page.row, column, header, Style("header", wrap=True))
    page.advance(2)
    top = page.row
    for requirement in requirements:
        _write_row(page, requirement)
    messages = area(top, page.right, page.row - 1)
    page.define(name, messages)
    page.colour(messages, f'{area(top, page.right).replace("$", "")}<>""', BAD)


def _write_row(page: Page, requirement: Requirement) -> None:
    name, label, fault, advice, when, evidence, first = requirement
    label_cell, advice_cell, row, letters = (area(page.row, column) for column in range(LEFT, page.right))
    sheet, _ = _place(page.book, name)
    first_row = f"MIN(IF(IFERROR(IF({when},{fault},0),1),ROW({name})))"
    if not first:
        first_row = f"IF(inputs_readable=1,{first_row},0)"
    corner = f"INDEX({name},1,1)"
    held = _described(f"INDEX({name},{row}-ROW({corner})+1,1)")
    parts = [f'"{sheet}!"', letters, row, '" ("', label_cell, '") "', held, '". "', evidence, advice_cell]
    page.put(page.row, LEFT, Verbatim(label), Style(wrap=True))
    page.put(page.row, LEFT + 1, advice, Style(wrap=True))
    page.put(page.row, LEFT + 2, f"{{={first_row}}}", Style(format=unless_zero(WHOLE), align="left"))
    page.put(page.row, LEFT + 3, blank_if(f"{row}=0", _column_letters(f"COLUMN({corner})")), Style())
    page.put(page.row, LEFT + 4, blank_if(f"{row}=0", "&".join(filter(None, parts))), Style(wrap=True))
    page.advance(1 if first else max(2, page.lines(advice, LEFT + 1, 1)))


def _column_letters(number: str) -> str:
    return f'IF({number}>26,CHAR(64+INT(({number}-1)/26)),"")&CHAR(65+MOD({number}-1,26))'


def _described(cell: str) -> str:
    text = f'IF(TRIM({cell})="","holds only spaces","holds the text """&LEFT({cell},{_SHOWN_LETTERS})&"""")'
    number = f'IF(ABS({cell})<1E+15,"holds "&ROUND({cell},4),"holds a huge number")'
    value = f'IF(ISTEXT({cell}),{text},IF(ISLOGICAL({cell}),"holds TRUE or FALSE",{number}))'
    return f'IF(ISERROR({cell}),"holds an error value",IF({cell}="","is empty",{value}))'

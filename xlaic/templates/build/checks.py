"""The Checks sheet and the master flag. The sheet itself checks only what xlaic cannot: its answer, and its weights."""

from collections.abc import Sequence

from openpyxl.utils import get_column_letter as letter

from xlaic.display.display import FAILS
from xlaic.templates.build import styles
from xlaic.templates.build.page import LEFT, Page, TemplateBook, area
from xlaic.templates.build.styles import PRECISE, SCORE, WHOLE, Style
from xlaic.templates.build.tables import SheetColumn, SheetTable
from xlaic.templates.build.workings import copy_across

_SHARED_CHECKS = 3  # the sample, the entries and the selection
_COLUMNS = (
    SheetColumn("check", "Check", look="formula", span=4),
    SheetColumn("outcome", "Outcome", look="label", span=2),
)
_OUTCOME = LEFT + 4  # the column
_FOUND_LINES = 14
NO_ADD_IN = (
    "The xlaic add-in gave no answer. Install it and recalculate (LibreOffice may need xlaic relink --to libreoffice "
    "first), or run xlaic calc on this file."
)
_WEIGHTS_DIFFER = (
    "The weights shown differ from those worked out by plain formulas. A formula may have been overwritten."
)


def write_checks(book: TemplateBook, workings: Page, own_checks: int, rankings: Sequence[SheetTable]) -> None:
    """The first ranking is worked out again on this sheet, and any others on `workings`."""
    purpose = "Every check behind the flag. FAIL must be mended, and OPEN is a point for the reviewer to weigh."
    page = Page(book, "Checks", purpose, "result", (42, 8, *[18] * 4))
    page.heading("By xlaic")
    table = SheetTable(page, _COLUMNS, own_checks + _SHARED_CHECKS, "input", "checks", is_full=True)
    page.heading("By this sheet")
    gaps = ",".join(f"plain_{ranking.prefix}_gap" for ranking in rankings)
    agree = f'=IF(answered=0,"not run",IFERROR(IF(MAX({gaps})<=weight_tolerance,"PASS","FAIL"),"FAIL"))'
    _write_own(page, "The add-in has answered", '=IF(answered=1,"PASS","FAIL")')
    _write_own(page, "The weights agree with plain formulas", agree)
    page.define("output_outcome", area(page.row - 2, _OUTCOME, page.row - 1))
    for outcome, colours in (("PASS", styles.GOOD), ("OPEN", styles.OPEN), ("FAIL", styles.BAD)):
        page.colour(area(table.top, _OUTCOME, page.row - 1), f'${letter(_OUTCOME)}{table.top}="{outcome}"', colours)
    page.heading("What xlaic found, and what to do")
    page.prose("found", _FOUND_LINES)
    for place, ranking in enumerate(rankings):
        _reconcile(workings if place else page, workings, ranking)
    _write_details(workings, table.size)
    _write_flag(workings)


def _write_own(page: Page, title: str, outcome: str) -> None:
    page.put(page.row, LEFT, title, Style(), _OUTCOME - LEFT)
    page.put(page.row, _OUTCOME, outcome, Style("label"), 2)
    page.advance()


def _write_details(page: Page, size: int) -> None:
    """The reason for each outcome, which `xlaic check` reports."""
    page.heading("The reasons of the checks")
    SheetTable(page, [SheetColumn("detail", "By xlaic", span=8)], size, "input", "checks")
    reason = '=IF(INDEX(output_outcome,[#])="FAIL",CHOOSE([#],no_add_in,weights_differ),"")'
    SheetTable(page, [SheetColumn("detail", "By the sheet", span=8, formula=reason)], 2, "output")


def _reconcile(page: Page, workings: Page, ranking: SheetTable) -> None:
    """Work out each weight that a ranking shows from its delta. A set that is cut short has less than 1 to share."""
    shown, plain = ranking.prefix, f"plain_{ranking.prefix}"
    copy_across(workings, ranking.block, "share shown", ranking.size, f"{plain}_share")
    copy_across(workings, ranking.block, "group", ranking.size, f"{plain}_group")
    page.heading(f"The weights on {ranking.page.name}, by plain formulas")

    def if_ranked(formula: str) -> str:
        return f'=IF([set]="","",{formula})'

    group = f"INDEX({plain}_group,1,[#])"
    weight = f"[support]/SUMIF({plain}_set,[set],{plain}_support)*INDEX({plain}_share,1,[#])"
    columns = [
        SheetColumn("model", "Model", formula=if_ranked(f"INDEX({shown}_model,[#])")),
        SheetColumn("set", "Set", WHOLE, formula=f'=IF(ISNUMBER({group}),{group},"")'),
        SheetColumn("delta", "Δ", SCORE, formula=if_ranked(f"INDEX({shown}_delta,[#])")),
        SheetColumn("support", "exp(−Δ/2)", PRECISE, formula=if_ranked("EXP(-[delta]/2)")),
        SheetColumn("weight", "Over their sum", PRECISE, formula=if_ranked(weight)),
        SheetColumn("gap", "Gap to xlaic's", PRECISE, formula=if_ranked(f"ABS([weight]-INDEX({shown}_weight,[#]))")),
    ]
    SheetTable(page, columns, ranking.size, plain).rule_filled_rows("model")


def _write_flag(page: Page) -> None:
    call = page.book.call
    page.heading("The flag")

    def write(label: str, name: str, content: str | float) -> None:
        page.field(label, content, name, spans=(1, 7))

    def own_or(formula: str, block: str) -> str:
        return f"=IF(sheet_failures>0,{formula},{call.value(block)[1:]})"

    write("Gap allowed in a weight", "weight_tolerance", 1e-9)
    write("If there is no answer", "no_add_in", NO_ADD_IN)
    write("If the weights differ", "weights_differ", _WEIGHTS_DIFFER)
    write("The sheet's checks that fail", "sheet_failures", '=COUNTIF(output_outcome,"FAIL")')
    write("All checks that fail", "checks_failed", '=COUNTIF(input_outcome,"FAIL")+sheet_failures')
    write("First failure", "first_failure", own_or('INDEX(output_detail,MATCH("FAIL",output_outcome,0))', "failure"))
    write("Flag", "master_flag", own_or(f'"{FAILS}. See the Checks sheet."', "flag"))
    write("Under the flag", "master_reason", own_or("first_failure", "reason"))
    write("Flag of Sign-off", "signoff_flag", own_or("master_flag", "sign-off flag"))
    write("Under that flag", "signoff_reason", own_or("first_failure", "sign-off reason"))
    write("The rules that fired", "report_findings", call.value("findings"))

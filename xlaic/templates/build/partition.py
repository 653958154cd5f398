"""Segments: whether the segments make up the pooled records. Their fingerprints then add up to the pooled one."""

from functools import partial

from xlaic.reading.fingerprint import TOLERANCE
from xlaic.templates.build.checks import FlagCheck
from xlaic.templates.build.page import Page
from xlaic.templates.build.styles import SCIENTIFIC, WHOLE
from xlaic.templates.build.tables import SheetColumn, SheetTable, blank_if, pick_text

CHECK = FlagCheck(
    "Fingerprints show that the segments make up the pooled records",
    "SUM(print_lacking)=0",
    '"The segments could overlap. Row "&(MATCH(1,print_lacking,0)+ROW(set_header))&" of Sets needs the fingerprint of '
    "that set's responses, with the n that Log gives.\"",
    "split_ranked=1",
    "OPEN",
    lines=3,
)


def write_workings(page: Page, size: int) -> None:
    """Write the sums, and define partition_problem: why the segments are not the pooled records, or else ""."""
    page.heading("Whether the segments make up the pooled records")
    given = pick_text("set_fingerprint", "INDEX(by_row,[#])").removeprefix("=")
    # Reads 1.5 and 1,5 alike, whichever decimal mark the spreadsheet uses.
    marked = f'SUBSTITUTE(SUBSTITUTE(LOWER({given}),",","."),".",MID(1/2,2,1))'
    text = f'=" "&SUBSTITUTE(SUBSTITUTE(SUBSTITUTE({marked},";"," ")," =","="),"= ","=")&" "'
    lacking = "=IF(COUNT([n]:[sumsq])<3,1,IF([n]=INDEX(chosen_n,[#]),0,1))*INDEX(chosen_part,[#])"
    if_segment = partial(blank_if, 'INDEX(by_role,[#])<>"segment"')
    twins = 'SUMPRODUCT((by_role="segment")*(chosen_n=INDEX(chosen_n,[#]))*(chosen_loglik=INDEX(chosen_loglik,[#])))-1'
    columns = [
        SheetColumn("text", "Fingerprint", text, span=2),
        *(SheetColumn(part, f"Its {part}", _part(part), align="right") for part in ("n", "sum", "sumsq")),
        SheetColumn("lacking", "Lacking (1 if so)", lacking, WHOLE),
        SheetColumn("twins", "Segments just like it", if_segment(twins), WHOLE),
    ]
    SheetTable(page, columns, size, "print")
    wide = (1, page.prose_span - 1)
    page.field("Rounding allowed", TOLERANCE, "print_tolerance", format=SCIENTIFIC, spans=wide)
    page.field("What is wrong", _problem(), "partition_problem", spans=wide, lines=3)


def _part(name: str) -> str:
    """A formula for the number after `name=` in the fingerprint, or "" if there is none."""
    start = f'(FIND(" {name}=",[text])+{len(name) + 2})'
    return f'=IFERROR(VALUE(MID([text],{start},FIND(" ",[text],{start})-{start})),"")'


def _total(role: str, name: str) -> str:
    return f'SUMIF(by_role,"{role}",{name})'


def _problem() -> str:
    def gap(name: str) -> str:
        return f"ABS({_total('segment', name)}-{_total('pooled', name)})"

    n, parts_n, squares = _total("pooled", "chosen_n"), _total("segment", "chosen_n"), _total("pooled", "print_sumsq")
    advice = "Every record must be in just one segment."
    sizes = (
        f'"The segments\' n add up to "&{parts_n}&", but the pooled n is "&{n}&". {advice} Check the roles on Sets."'
    )
    # A sum of both signs can be near 0, so its rounding is measured by the sum of squares.
    sums_differ = (
        f"OR({gap('print_sum')}>print_tolerance*SQRT({n}*{squares}),{gap('print_sumsq')}>print_tolerance*{squares})"
    )
    sums = f'"The segments\' fingerprints on Sets do not add up to the pooled one. {advice}"'
    twin = "INDEX(chosen_name,MATCH(MAX(print_twins),print_twins,0))"
    twins = f'"Set """&{twin}&""" has the same n and loglik as another segment. {advice}"'
    without_prints = f'IF(MAX(print_twins)>0,{twins},"")'
    return f'=IF({parts_n}<>{n},{sizes},IF(SUM(print_lacking)>0,{without_prints},IF({sums_differ},{sums},"")))'

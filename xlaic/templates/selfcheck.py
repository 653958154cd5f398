"""A workbook that calls every function against known answers and shows one PASS or FAIL.

The fits are linear models of Hald's cement data (MuMIn::Cement) and a lognormal for actuar::dental. Their answers were
computed in R with MuMIn, or are closed forms. None comes from xlaic.
"""

import io
import math
from collections.abc import Iterable
from typing import NamedTuple

from openpyxl import Workbook
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.worksheet import Worksheet

from xlaic import __version__
from xlaic.batch.relink import HOSTS
from xlaic.formulas.call_names import rewrite_calls
from xlaic.reading.cells import NUM_ERROR, VALUE_ERROR, CellError

MODELS = (
    ("model", "loglik", "k", "n", "terms", "X1 estimate", "X1 error"),
    ("X1+X2", -28.156196381095306, 4, 13, "X1 + X2", 1.4683057422155545, 0.12130092360626667),
    ("X1+X4", -29.817053133620206, 4, 13, "X1 + X4", 1.4399582849988775, 0.13841663979068436),
    ("X1+X2+X3", -26.951798435297533, 5, 13, "X1 + X2 + X3", 1.6958901674847853, 0.20458202327844957),
    ("X1+X2+X4", -26.933142735931288, 5, 13, "X1 + X2 + X4", 1.4519379630278038, 0.11699759496819342),
    ("X1+X3+X4", -27.309976116290805, 5, 13, "X1 + X3 + X4", 1.0518541590715305, 0.2236845362704937),
    ("full", -26.918344895825854, 6, 13, "X1 + X2 + X3 + X4", 1.5511026475084468, 0.7447698671309765),
)
AICC_WEIGHTS = (
    0.5700543031479507,
    0.10829672055666155,
    0.11726253208335942,
    0.11947067985696497,
    0.08196051476704726,
    0.0029552495880161363,
)
DENTAL_AIC = 139.13276314905377
LONG_LABEL = "A model whose label is so long that a sentence about it takes more than 255 characters"
# Synthetic tables, by their names in the workbook.
ODD_TABLES = {
    "Other_sizes": (("model", "AIC", "n"), ("A", 100, 60), ("B", 102, 48)),
    "Error_score": (("model", "AIC"), ("A", 100), ("B", 102), ("C", "=NA()")),
    "Blank_score": (("model", "AIC"), ("A", 100), ("B", 102), ("C", None)),
    "Far_apart": (("model", "AIC"), ("A", 100), ("B", 5000)),
    "Two_sets": (("model", "AIC", "set"), ("Γ", 100, "x"), ("B", 100, "x"), ("Γ", 100, "y"), ("B", 102, "y")),
    "Long_label": (("model", "AIC"), (LONG_LABEL, 100), ("B", 102)),
    "Losses": (("amount", "deductible"), (300, 100), (500, 100), (1000, 200), (900, 200), (250, 100)),
    "True_loss": (("amount",), (300,), (True,), (1000,)),
    "Counts": (("claims", "count"), (0, 50), (1, 30), (2, 15), (3, 5)),
    "Of_compare": (("workbook", "compare"), ("criterion", "AIC")),
    "Of_frequency": (("workbook", "frequency"), ("criterion", "AIC")),
    "Two_blocks": (("ranking", 9, "weight"), ("listed", 1, "p1")),
    "No_lists": (("ID", "Log-likelihood"),),
    "One_family": (("label", "family"), ("Simple", "Poisson")),
    "Curve": (("model", "AIC", "p1"), ("Exponential", 100, 1000)),
}
ODD_NUMBERS = {"As_money": (1.23456789, '"$"#,##0.00'), "As_date": (45000.25, "yyyy-mm-dd")}


class KnownAnswer(NamedTuple):
    subject: str
    formula: str
    answer: float | str | CellError


# The question changes at each calculation and every other call depends on it, so stored results never pass.
FRESH = KnownAnswer("A new question each time", "AICSCORE(-Draw,1)", math.nan)
CHECKS = (
    KnownAnswer("Weight", 'AICWEIGHT("X1+X2",Cement)', 0.20036973798812682),
    KnownAnswer("Weight by BIC", 'AICWEIGHT("full",Cement,"BIC")', 0.06683145107049492),
    KnownAnswer("Evidence ratio", 'EVRATIO("X1+X2","full",Cement,"AICc")', 192.8954851933941),
    KnownAnswer(
        "Evidence ratio in words", 'IF(FIND("4.77",EVTEXT("X1+X2","X1+X2+X4",Cement,"AICc"))>0,"yes","no")', "yes"
    ),
    KnownAnswer("Score", 'AICSCORE(Models!B2,4,"AICc",13)', 69.31239276219061),
    KnownAnswer("Change of unit", "AICRESCALE(0.9776575694110257,10,1000,1)", DENTAL_AIC),
    KnownAnswer("Change from logs", 'AICRESCALE(37.634561903601636,10,"ln",1,"score",50.74910062272606)', DENTAL_AIC),
    KnownAnswer("Ranking: second model", 'INDEX(AICTABLE(Cement,"AICc"),3,2)', "X1+X2+X4"),
    KnownAnswer("Ranking: its weight", 'INDEX(AICTABLE(Cement,"AICc"),3,6)', AICC_WEIGHTS[3]),
    KnownAnswer("Last in the 95% set", 'IF(INDEX(AICTABLE(Cement,"AICc"),6,8),"yes","no")', "yes"),
    KnownAnswer("First outside it", 'IF(INDEX(AICTABLE(Cement,"AICc"),7,8),"yes","no")', "no"),
    KnownAnswer("Averaged estimate", 'AICAVERAGE("X1 estimate",Cement,"AICc")', 1.4560795612155848),
    KnownAnswer("Its standard error", 'AICAVERAGESE("X1 estimate","X1 error",Cement,"AICc")', 0.20742205710547834),
    KnownAnswer("Importance of a term", 'AICIMPORTANCE("X3",Cement,"AICc")', sum(AICC_WEIGHTS[i] for i in (2, 4, 5))),
    KnownAnswer("Fingerprint", "AICFINGERPRINT({1,2,4})", "n=3 sum=7 sumsq=21 sumln=2.07944154168"),
    KnownAnswer("Status", 'AICCHECK(Cement,,,"status")', "unverified"),
    KnownAnswer("Reason for a refusal", "LEFT(AICCHECK(Other_sizes),27)", "REFUSED sample-size-differs"),
    KnownAnswer("Reason for a mistyped label", 'LEFT(AICWHY("x9",Cement),21)', "REFUSED label-unknown"),
    KnownAnswer("A range of labels", 'INDEX(AICWEIGHT(Models!A2:A7,Cement,"AICc"),2,1)', AICC_WEIGHTS[1]),
    KnownAnswer("Whole columns", 'AICWEIGHT("full",Models!A:G,"AICc")', AICC_WEIGHTS[5]),
    KnownAnswer("Greek, and an omitted argument", 'AICWEIGHT("Γ",Two_sets,,"y")', 1 / (1 + math.exp(-1))),
    KnownAnswer("A currency format", "AICSCORE(As_money,1)", 2 - 2 * 1.23456789),
    KnownAnswer("A date format", "AICSCORE(As_date,1)", 2 - 2 * 45000.25),
    KnownAnswer("Long text", 'IF(LEN(EVTEXT(INDEX(Long_label,2,1),"B",Long_label))>255,"yes","no")', "yes"),
    KnownAnswer("Fit to claims: the mean excess", 'ROUND(INDEX(AICFIT(Losses,"Exponential"),2,6),2)', 2250 / 5),
    KnownAnswer("Fit to counts: the mean", 'ROUND(INDEX(AICFITCOUNTS(Counts,"Poisson"),2,6),5)', 75 / 100),
    KnownAnswer("Reason for a refused fit", "LEFT(AICFITCHECK(True_loss),27)", "REFUSED record-not-a-number"),
    KnownAnswer("Ranking workbook", "INDEX(AICRANKBOOK(Of_compare,Two_blocks,Far_apart,No_lists),1,1)", 1.0),
    KnownAnswer("Fitting workbook", "ROUND(INDEX(AICFITBOOK(Of_frequency,Two_blocks,Counts,One_family),10,1),4)", 0.75),
    KnownAnswer("Report of a fit", 'ROUND(INDEX(AICFITREPORT(Losses,"Exponential","","p1",1),1,1),2)', 2250 / 5),
    KnownAnswer(
        "Price of a layer", 'ROUND(INDEX(AICPRICE(Losses,"Exponential","unlimited xs 0"),2,2),2)', 100 + 2250 / 5
    ),
    KnownAnswer("Layer cost", "AICLAYER(1000,1000,Curve)", 1000 * (math.exp(-1) - math.exp(-2))),
    KnownAnswer("An unlimited layer", 'AICLAYER(1000,"",Curve)', 1000 * math.exp(-1)),
    KnownAnswer("Survival", "AICSURVIVAL(2000,Curve)", math.exp(-2)),
    KnownAnswer("Quantile", "AICQUANTILE(0.5,Curve)", 1000 * math.log(2)),
    KnownAnswer("Status of the curves", "AICCURVECHECK(Curve)", "OK"),
    KnownAnswer("Other sample sizes are refused", 'AICWEIGHT("A",Other_sizes)', VALUE_ERROR),
    KnownAnswer("An error cell is refused", 'AICWEIGHT("A",Error_score)', VALUE_ERROR),
    KnownAnswer("A blank score is refused", 'AICWEIGHT("A",Blank_score)', VALUE_ERROR),
    KnownAnswer("Overflow", 'EVRATIO("A","B",Far_apart)', NUM_ERROR),
)
ERROR_TYPES = {VALUE_ERROR: 3, NUM_ERROR: 6}
FIRST_ROW = 9

ADVICE = {
    "passed": "The add-in is working. Every function gave its known answer.",
    "relink": "The add-in is working. For this LibreOffice, run xlaic relink on workbooks written elsewhere.",
    "missing": "The functions were not found. Run xlaic doctor. If it finds nothing, restart the application and open "
    "this workbook again. In Excel, you can also press Alt+F8 and run XlaicBind.",
    "silent": "The functions were found, but Python did not answer. Run xlaic doctor.",
    "wrong": "The add-in runs, but the rows marked wrong differ from their known answers. Run xlaic doctor. "
    "A firm's rules file that refuses more than xlaic's own can also cause this.",
}
GOOD, BAD = ("C6EFCE", "006100"), ("FFC7CE", "9C0006")


def build() -> bytes:
    """The workbook, with no stored results."""
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Selfcheck"
    _add_checks(sheet)
    _add_verdict(sheet)
    _add_calls(book.create_sheet("Calls"))
    _add_models(book.create_sheet("Models"))
    _add_odd_tables(book.create_sheet("Oddities"))
    for page in book.worksheets:
        page.page_setup.orientation, page.page_setup.fitToHeight = "landscape", 0
        page.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]
    book.properties.creator, book.properties.title = "xlaic", "xlaic selfcheck"
    book.calculation.fullCalcOnLoad = True
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _add_checks(sheet: Worksheet) -> None:
    _add_header(sheet, FIRST_ROW - 1, ("Check", "Formula", "Known answer", "Result", "Outcome"))
    live = f"$E${FIRST_ROW}"
    for row, (subject, formula, answer) in enumerate((FRESH, *CHECKS), FIRST_ROW):
        known, result = f"C{row}", f"D{row}"
        if isinstance(answer, CellError):
            # Python failing to start is #VALUE! too, and is no refusal.
            right = f'IF(ISERROR({result}),AND(ERROR.TYPE({result})={ERROR_TYPES[answer]},{live}="ok"),FALSE)'
        elif isinstance(answer, float):
            right = f"IF(ISNUMBER({result}),ABS({result}-{known})<=Tolerance*ABS({known}),FALSE)"
        else:
            right = f"IF(ISTEXT({result}),EXACT({result},{known}),FALSE)"
        shown = answer.code if isinstance(answer, CellError) else answer
        called = f"=IF(Long_names,Calls!C{row},Calls!B{row})"
        sheet.append([subject, formula, shown, called, f'=IF({right},"ok","wrong")'])
        if isinstance(answer, CellError):
            sheet[known].data_type = "s"
        for cell in sheet[row]:
            cell.alignment = Alignment(horizontal="left")
            cell.border = Border(bottom=Side(style="hair", color="999999"))
        if isinstance(answer, float):
            sheet[known].number_format = sheet[result].number_format = "0.0#########"
    sheet[f"C{FIRST_ROW}"] = "=2*Draw+2"
    _colour(sheet, f"E{FIRST_ROW}:E{sheet.max_row}", f'E{FIRST_ROW}="ok"')


def _add_calls(sheet: Worksheet) -> None:
    sheet["A1"] = (
        "Each call twice, because older LibreOffice reads only long names from a file. One column may be #NAME?."
    )
    sheet["A3"], sheet["B3"] = "Long names are needed", f"=AND(ISERROR(B{FIRST_ROW}),ISNUMBER(C{FIRST_ROW}))"
    _name(sheet, "Long_names", "$B$3")
    _add_header(sheet, FIRST_ROW - 1, ("Check", "By plain name", "By long name"))
    for check in (FRESH, *CHECKS):
        call = f"=IF(Draw>0,{check.formula})"
        sheet.append([check.subject, call, rewrite_calls(call, HOSTS["libreoffice"])[0]])
    _set_widths(sheet, 31, 42, 42)


def _add_verdict(sheet: Worksheet) -> None:
    outcomes, first = f"E{FIRST_ROW}:E{FIRST_ROW + len(CHECKS)}", f"D{FIRST_ROW}"
    sheet["A1"], sheet["A1"].font = f"xlaic {__version__} selfcheck", _font(14)
    sheet["A2"] = f'=IF(COUNTIF({outcomes},"ok")=ROWS({outcomes}),"PASS","FAIL")'
    sheet["A2"].font, sheet["A2"].alignment = _font(28), Alignment("center", "center")
    _colour(sheet, "A2", 'A2="PASS"')
    sheet["B2"] = (
        '=IF(A2="PASS",IF(Long_names,"{relink}","{passed}"),'
        'IF(ISERROR({first}),IF(ERROR.TYPE({first})=3,"{silent}","{missing}"),"{wrong}"))'
    ).format(first=first, **ADVICE)
    sheet["B2"].alignment = Alignment(vertical="center", wrap_text=True, indent=1, horizontal="left")
    sheet.merge_cells("B2:E2")
    sheet.row_dimensions[2].height = 48
    sheet["A3"] = (
        "If the box above is empty, or the time below is not now, nothing was calculated: enable editing and press F9."
    )
    sheet["A3"].font = _font(10, "667080", bold=False)
    rows: tuple[tuple[str, str | float, str], ...] = (
        ("Calculated at", "=NOW()", "yyyy-mm-dd hh:mm:ss"),
        ("Random draw", "=1+RAND()", "0.000000"),
        ("Relative tolerance", 1e-9, "0E+00"),
    )
    for row, (label, value, number_format) in enumerate(rows, 4):
        sheet.cell(row, 1, label)
        cell = sheet.cell(row, 2, value)
        cell.number_format, cell.alignment = number_format, Alignment(horizontal="left")
    _name(sheet, "Draw", "$B$5")
    _name(sheet, "Tolerance", "$B$6")
    _set_widths(sheet, 31, 70, 42, 42, 10)
    sheet.sheet_view.showGridLines = False


def _add_models(sheet: Worksheet) -> None:
    _add_header(sheet, 1, MODELS[0])
    for row in MODELS[1:]:
        sheet.append(row)
    _name(sheet, "Cement", f"$A$1:$G${len(MODELS)}")
    sheet["I1"] = "Hald's cement data, fitted in R. The known answers are from R's MuMIn package."
    _set_widths(sheet, 12, 14, 5, 5, 20, 14, 14)


def _add_odd_tables(sheet: Worksheet) -> None:
    sheet["A1"] = "Synthetic tables and cells. Some are faulty on purpose."
    for name, rows in ODD_TABLES.items():
        top = sheet.max_row + 3
        sheet.cell(top - 1, 1, name).font = _font()
        _add_header(sheet, top, rows[0])
        for row in rows[1:]:
            sheet.append(row)
        _name(sheet, name, f"$A${top}:${'ABC'[len(rows[0]) - 1]}${sheet.max_row}")
    for name, (number, number_format) in ODD_NUMBERS.items():
        row_number = sheet.max_row + 2
        sheet.cell(row_number, 1, name).font = _font()
        sheet.cell(row_number, 2, number).number_format = number_format
        _name(sheet, name, f"$B${row_number}")
    _set_widths(sheet, 24, 12, 8)


def _name(sheet: Worksheet, name: str, address: str) -> None:
    assert sheet.parent is not None
    sheet.parent.defined_names.add(DefinedName(name, attr_text=f"{sheet.title}!{address}"))


def _font(size: int = 11, colour: str = "000000", *, bold: bool = True) -> Font:
    return Font(name="Calibri", size=size, color=colour, bold=bold)


def _add_header(sheet: Worksheet, row: int, titles: Iterable[str | float | None]) -> None:
    for column, title in enumerate(titles, 1):
        cell = sheet.cell(row, column, title)
        cell.font, cell.fill = _font(colour="FFFFFF"), PatternFill("solid", fgColor="1F3A5F")


def _set_widths(sheet: Worksheet, *widths: int) -> None:
    for letter, width in zip("ABCDEFG", widths, strict=False):
        sheet.column_dimensions[letter].width = width


def _colour(sheet: Worksheet, address: str, good: str) -> None:
    for condition, (back, fore) in ((good, GOOD), (f"NOT({good})", BAD)):
        rule = FormulaRule([condition], fill=PatternFill(bgColor=back), font=Font(color=fore))  # type: ignore[no-untyped-call]
        sheet.conditional_formatting.add(address, rule)

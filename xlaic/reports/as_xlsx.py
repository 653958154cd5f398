"""A workbook of values alone: a summary, then the sets, the findings, the rankings and their charts."""

import io
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.chart import BarChart, Reference
from openpyxl.formatting.rule import DataBarRule
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.worksheet.pagebreak import Break

from xlaic import statistics
from xlaic.batch.outcome import FileReport
from xlaic.engine import wording
from xlaic.engine.findings import Finding
from xlaic.engine.verdict import Verdict
from xlaic.errors import XlaicError
from xlaic.reports import Run, figures, review
from xlaic.table.addresses import column_letters

MAX_ROWS = 1_048_576
MAX_CHARTS = 24  # every set has bars in its weight column; more charts than this make a workbook slow
CHARTED_MODELS = 12
_FIGURES = ("Rank", "Score", "Delta", "Weight")
_BLUE = "1F4E79"
_TONES = {
    "bad": ("FBE3E1", "96190F", "refused failed error unreadable"),
    "doubtful": ("FDF0CD", "6D4B00", "waived warning warnings unverified"),
    "good": ("DDF1E1", "17602B", "consistent passed"),
}
_TONE_OF = {word: tone for tone, (_, _, words) in _TONES.items() for word in words.split()}


def write(reports: Iterable[FileReport], run: Run, output: TextIO) -> None:
    files = review.files_worst_first(reports)
    if sum(len(v.labels) + len(v.findings) for report in files for _, v in report.sets()) >= MAX_ROWS:
        raise XlaicError("The report has more rows than a sheet holds. Use --format csv.")
    book = _styled_book()
    _summary(_Sheet(book, "Summary", {"": 18, " ": 62, "  ": 68}), files, run)
    where = {"File": min(max(16, *(len(report.path) + 2 for report in files)), 60), "Range": 18, "Set": 16}
    details = {"Leading ratio": 44, "Exclusions": 22, "Waivers": 18, "Not checked": 36, "Read as": 36}
    sets = _Sheet(book, "Sets", {"Status": 12, **where, "Criterion": 11, **details})
    findings = _Sheet(book, "Findings", {"Severity": 11, **where, "Cell": 12, "Rule": 26, "Finding": 80})
    numbers = {"Rank": 8, "Model": 28, "Score": 14, "Delta": 12, "Weight": 26, "95% set": 11}
    rankings = _Sheet(book, "Rankings", {"Status": 12, **where, "Criterion": 11, **numbers})
    charts = _Sheet(book, "Charts", {"": 78, " ": 78})
    drawn = 0
    for report in files:
        _findings(findings, [report.path, "", ""], report.findings)
        for table, verdict in review.sets_worst_first(report):
            place = [report.path, review.place(table), verdict.name]
            particulars = review.particulars(table, verdict).values()
            sets.add([verdict.status, *place, verdict.criterion, wording.leading_sentence(verdict), *particulars])
            _findings(findings, place, verdict.findings)
            first = rankings.rows + 1
            _ranking(rankings, place, verdict)
            if verdict.weights and drawn < MAX_CHARTS:
                chart = _chart(rankings.sheet, first, verdict, ", ".join(filter(None, place[::-1])))
                charts.sheet.add_chart(chart, f"{'AB'[drawn % 2]}{3 + 16 * (drawn // 2)}")
                if drawn and drawn % 4 == 0:
                    charts.sheet.row_breaks.append(Break(id=1 + 8 * drawn))
                drawn += 1
    charts.add(
        [f"Weights of the first {wording.counted(drawn, 'ranked set')}, best {CHARTED_MODELS} models at most"], "title"
    )
    bars = DataBarRule("num", 0, "num", 1, color="7FA8D1", minLength=0, maxLength=100)
    rankings.sheet.conditional_formatting.add(f"J2:J{rankings.rows + 1}", bars)
    for sheet in (sets, findings, rankings):
        sheet.sheet.auto_filter.ref = f"A1:{column_letters(len(sheet.widths) - 1)}{sheet.rows}"
    saved = io.BytesIO()
    book.save(saved)
    output.buffer.write(saved.getvalue())


def _styled_book() -> Workbook:
    book, wrapped = Workbook(write_only=True), Alignment(vertical="top", wrap_text=True)
    right = Alignment(horizontal="right", vertical="top", indent=1)

    def style(name: str, colour: str = "000000", fill: str | None = None, bold: bool = False, **more: Any) -> None:
        more = {"alignment": wrapped, "fill": PatternFill("solid", fgColor=fill) if fill else PatternFill(), **more}
        font = Font(name="Calibri", size=14 if name == "title" else 11, bold=bold, color=colour)
        book.add_named_style(NamedStyle(f"report {name}", font=font, **more))

    style("text")
    style("title", _BLUE, bold=True, alignment=Alignment())
    style("header", "FFFFFF", _BLUE, bold=True)
    style("figure header", "FFFFFF", _BLUE, bold=True, alignment=right)
    style("figure", alignment=right)
    style("score", number_format="#,##0.00", alignment=right)
    style("weight", number_format="0.0000", alignment=right)
    for tone, (fill, colour, _) in _TONES.items():
        style(tone, colour, fill, bold=True)
    return book


class _Sheet:
    def __init__(self, book: Workbook, name: str, widths: Mapping[str, int]) -> None:
        self.sheet: Any = book.create_sheet(name)
        self.rows, self.widths = 0, list(widths.values())
        for column, width in enumerate(widths.values()):
            self.sheet.column_dimensions[column_letters(column)].width = width
        self.sheet.sheet_properties.pageSetUpPr.fitToPage = True
        self.sheet.page_setup.orientation, self.sheet.page_setup.fitToHeight = "landscape", 0
        if "" in widths:
            self.sheet.sheet_view.showGridLines = False
        else:
            self.sheet.freeze_panes, self.sheet.print_title_rows = "A2", "1:1"
            styles = {column: "figure header" for column, title in enumerate(widths) if title in _FIGURES}
            self.add(list(widths), "header", styles)

    def add(self, values: Sequence[object], style: str = "text", formats: Mapping[int, str] = {}) -> None:
        """The first cell takes the colour of the status that it names."""
        styles = {0: _TONE_OF.get(str(values[0]), style), **formats} if values else {}
        texts = [(text, width) for text, width in zip(values, self.widths, strict=False) if isinstance(text, str)]
        lines = max((len(textwrap.wrap(text, width)) for text, width in texts if len(text) > width), default=1)
        if lines > 1 and style != "title":  # not every viewer fits a row to its wrapped text
            self.sheet.row_dimensions[self.rows + 1].height = min(15 * lines + 3, 409)
        self.sheet.append([self._cell(value, styles.get(column, style)) for column, value in enumerate(values)])
        self.rows += 1

    def _cell(self, value: Any, style: str) -> Any:
        if value is None:
            return None
        cell = WriteOnlyCell(self.sheet, _storable(value) if isinstance(value, str) else value)
        if isinstance(value, str):
            cell.data_type = "s"  # =1+1 and #N/A stay text
        cell.style = f"report {style}"
        return cell


def _storable(text: str) -> str:
    return (
        ILLEGAL_CHARACTERS_RE.sub(" ", text.encode(errors="replace").decode())
        .replace("\ufffe", "")
        .replace("\uffff", "")
    )


def _summary(sheet: _Sheet, files: Sequence[FileReport], run: Run) -> None:
    sheet.add([review.TITLE], "title")
    for row in [("Result", run.summary()), *review.provenance(run), ()]:
        sheet.add(row)
    sheet.add(["Outcome", "File", "SHA-256"], "header")
    for report in files:
        sheet.add([report.outcome, ": ".join(filter(None, (report.path, report.error))), report.sha256])
    sheet.add([])
    sheet.add(["Status of a set", "Meaning"], "header")
    for row in [*review.MEANINGS.items(), (), ("Caution", review.CAUTION)]:
        sheet.add(row)


def _findings(sheet: _Sheet, place: Sequence[str | None], findings: Sequence[Finding]) -> None:
    for finding in findings:
        cell = "!".join(filter(None, (finding.sheet, finding.cell)))
        sheet.add(["waived" if finding.waived else finding.severity, *place, cell, finding.rule, finding.message])


def _ranking(sheet: _Sheet, place: Sequence[str | None], verdict: Verdict) -> None:
    ranked = [
        (label, *(x if math.isfinite(x) else None for x in numbers))
        for label, numbers in zip(verdict.labels, figures(verdict), strict=True)
    ]
    rows: list[Sequence[object]] = [(None, *model) for model in ranked]
    if verdict.weights:
        order = statistics.ranking(verdict.scores)
        rows = [(each.rank, *ranked[each.model], "yes" if each.in_confidence_set else "no") for each in order]
    for row in rows:
        sheet.add(
            [verdict.status, *place, verdict.criterion, *row],
            formats={5: "figure", 7: "score", 8: "score", 9: "weight"},
        )


def _chart(rankings: Any, first: int, verdict: Verdict, title: str) -> BarChart:
    last = first + min(len(verdict.labels), CHARTED_MODELS) - 1
    chart: Any = BarChart(barDir="bar", gapWidth=40)
    chart.add_data(Reference(rankings, min_col=10, min_row=first, max_row=last))
    chart.set_categories(Reference(rankings, min_col=7, min_row=first, max_row=last))
    chart.series[0].graphicalProperties.solidFill = _BLUE
    chart.title, chart.legend, chart.width, chart.height = _storable(title)[:80], None, 14.5, 7.5
    chart.title.overlay = False
    chart.title.tx.rich.p[0].pPr.defRPr.sz = 1100
    chart.x_axis.delete = chart.y_axis.delete = False
    chart.x_axis.scaling.orientation = "maxMin"
    chart.y_axis.scaling.min, chart.y_axis.scaling.max, chart.y_axis.crosses = 0, 1, "max"
    chart.y_axis.number_format, chart.y_axis.majorUnit = "0.0", 0.2
    chart.y_axis.numFmt.sourceLinked = False
    return chart  # type: ignore[no-any-return]

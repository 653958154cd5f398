"""Charts, drawn from cells so that they follow the inputs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from openpyxl.chart import BarChart, LineChart
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumRef, StrRef
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import Series, SeriesLabel
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.drawing.text import CharacterProperties, Font, Paragraph, ParagraphProperties, RegularTextRun

from xlaic.templates.build import styles
from xlaic.templates.build.page import LEFT, Page

COLOURS = (styles.NAVY, styles.TEAL, styles.AMBER, styles.PLUM)
POINT = 12700


class Line(NamedTuple):
    """References to a series' name and to its values."""

    name: str
    values: str


def bars(title: str, labels: str, lines: Sequence[Line], number_format: str, *, upright: bool = False) -> Any:
    chart: Any = BarChart(barDir="col" if upright else "bar", gapWidth=60)
    _dress(chart, title, labels, lines, number_format)
    for series, colour in zip(chart.series, COLOURS, strict=False):
        series.graphicalProperties = GraphicalProperties(solidFill=colour)
        series.invertIfNegative = False
    chart.y_axis.scaling.min = 0
    if not upright:
        chart.x_axis.scaling.orientation, chart.y_axis.crosses = "maxMin", "max"  # the best model on top
    return chart


def tails(title: str, amounts: str, lines: Sequence[Line]) -> Any:
    """Dots for the first series and curves for the others, on a log scale."""
    chart: Any = LineChart()
    _dress(chart, title, amounts, lines, "0.0%")
    for series, colour in zip(chart.series, COLOURS, strict=False):
        series.smooth, series.marker = False, Marker("none")
        series.graphicalProperties = GraphicalProperties(ln=LineProperties(solidFill=colour, w=int(1.5 * POINT)))
    dots = chart.series[0]
    dots.graphicalProperties = GraphicalProperties(ln=LineProperties(noFill=True))
    paint = GraphicalProperties(solidFill=COLOURS[0], ln=LineProperties(solidFill=COLOURS[0]))
    dots.marker = Marker("circle", 5, paint)
    scale = chart.y_axis.scaling
    scale.logBase, scale.min, scale.max = 10, 0.001, 1
    chart.x_axis.tickLblPos, chart.x_axis.tickLblSkip, chart.x_axis.majorTickMark = "low", 2, "none"
    chart.x_axis.crosses = "min"
    return chart


def place(page: Page, rows: int, *charts: tuple[Any, int]) -> None:
    """Charts side by side, each over the given number of columns."""
    column = LEFT - 1
    for chart, span in charts:
        start, end = AnchorMarker(column, 0, page.row - 1, 0), AnchorMarker(column + span, 0, page.row - 1 + rows, 0)
        chart.anchor = TwoCellAnchor(_from=start, to=end)
        page.sheet.add_chart(chart)
        column += span
    page.row += rows


def _letters(size: int, colour: str, bold: bool = False) -> CharacterProperties:
    return CharacterProperties(sz=size * 100, b=bold, solidFill=colour, latin=Font(typeface="Calibri"))


def _small_print() -> RichText:
    letters = _letters(9, styles.GREY)
    return RichText(p=[Paragraph(ParagraphProperties(defRPr=letters), letters, r=[])])


def _dress(chart: Any, title: str, labels: str, lines: Sequence[Line], number_format: str) -> None:
    for number, line in enumerate(lines):
        chart.series.append(
            Series(
                idx=number,
                order=number,
                tx=SeriesLabel(StrRef(line.name)),
                cat=AxDataSource(strRef=StrRef(labels)),
                val=NumDataSource(NumRef(line.values)),
            )
        )
    run = RegularTextRun(_letters(10, styles.NAVY, bold=True), title)
    chart.title = Title(Text(rich=RichText(p=[Paragraph(r=[run])])), overlay=False)
    chart.legend.position, chart.legend.overlay, chart.legend.txPr = "b", False, _small_print()
    chart.roundedCorners = False
    chart.graphical_properties = GraphicalProperties(ln=LineProperties(noFill=True))
    for axis in (chart.x_axis, chart.y_axis):
        axis.delete, axis.txPr = False, _small_print()
        axis.spPr = GraphicalProperties(ln=LineProperties(solidFill=styles.RULE))
    chart.y_axis.number_format = number_format
    chart.y_axis.majorGridlines.spPr = GraphicalProperties(ln=LineProperties(solidFill=styles.PALE))

"""Charts, drawn from cells so that they follow the inputs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from openpyxl.chart import BarChart, ScatterChart
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumRef, StrRef
from openpyxl.chart.label import DataLabel, DataLabelList
from openpyxl.chart.legend import LegendEntry
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import Series, SeriesLabel, XYSeries
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.drawing.text import CharacterProperties, Font, Paragraph, ParagraphProperties, RegularTextRun

from xlaic.templates.build import styles
from xlaic.templates.build.page import LEFT, Page

COLOURS = (styles.NAVY, styles.TEAL, styles.AMBER, styles.PLUM)
_MARK = "B3261E"
POINT = 12700
_MARGINS = ((-0.19, 1.07), (-0.12, 1.03))  # the ends of the two axes of a plot, which leave room for its labels


class Line(NamedTuple):
    """References to a series' name and to its values."""

    name: str
    values: str


class Path(NamedTuple):
    """References to a series' name and to the two coordinates of its points."""

    name: str
    across: str
    up: str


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


def log_plot(
    titles: tuple[str, str, str],
    dots: Path,
    curves: Sequence[Path],
    axes: Path,
    ticks: Sequence[tuple[Path, str]],
    marks: Path | None = None,
) -> Any:
    """A plot of positions from 0 to 1, with the titles of the chart and its two axes.

    Each tick is a series whose name is its label, on the side given, so that the scale follows the cells. There are no
    grid lines: applications paint series in opposite orders, so in one of them the lines would cover the points.
    """
    chart: Any = ScatterChart(scatterStyle="lineMarker")
    _add_path(chart, axes, styles.GREY, 0.5)
    for path, side in ticks:
        _add_path(chart, path, styles.GREY, 0.5).dLbls = _label_of_first_point(side)
    chart.legend.legendEntry = [LegendEntry(number, delete=True) for number in range(len(chart.series))]
    _add_points(chart, dots, COLOURS[0], "circle", 3)
    for number, path in enumerate(curves, 1):
        _add_path(chart, path, COLOURS[number], 1.5 if number == 1 else 1)
    if marks:
        _add_points(chart, marks, _MARK, "triangle", 6)
    _frame(chart, titles[0])
    for axis, title, (low, high) in zip((chart.x_axis, chart.y_axis), titles[1:], _MARGINS, strict=True):
        axis.scaling.min, axis.scaling.max, axis.crosses = low, high, "min"
        axis.majorGridlines, axis.number_format = None, '""'
        axis.spPr = GraphicalProperties(ln=LineProperties(noFill=True))
        axis.title = _title(title, _letters(9, styles.GREY)) if title else None
    return chart


def place(page: Page, rows: int, *charts: tuple[Any, int]) -> None:
    """Charts side by side, each over the given number of columns."""
    column = LEFT
    for chart, span in charts:
        anchor(page, chart, page.row, rows, column, span)
        column += span
    page.row += rows


def anchor(page: Page, chart: Any, top: int, rows: int, left: int, columns: int) -> None:
    start, end = AnchorMarker(left - 1, 0, top - 1, 0), AnchorMarker(left - 1 + columns, 0, top - 1 + rows, 0)
    chart.anchor = TwoCellAnchor(_from=start, to=end)
    page.sheet.add_chart(chart)


def _add_path(chart: Any, path: Path, colour: str, points: float) -> Any:
    number = len(chart.series)
    series = XYSeries(
        idx=number,
        order=number,
        tx=SeriesLabel(StrRef(path.name)),
        xVal=AxDataSource(numRef=NumRef(path.across)),
        yVal=NumDataSource(NumRef(path.up)),
        smooth=False,
        marker=Marker("none"),
        spPr=GraphicalProperties(ln=LineProperties(solidFill=colour, w=int(points * POINT))),
    )
    chart.series.append(series)
    return series


def _add_points(chart: Any, path: Path, colour: str, shape: Any, size: int) -> None:
    points = _add_path(chart, path, colour, 0)
    points.graphicalProperties = GraphicalProperties(solidFill=colour, ln=LineProperties(noFill=True))
    points.marker = Marker(shape, size, GraphicalProperties(solidFill=colour, ln=LineProperties(solidFill=colour)))


def _label_of_first_point(side: Any) -> DataLabelList:
    parts = ("showLegendKey", "showVal", "showCatName", "showSerName", "showPercent", "showBubbleSize")
    nothing: dict[str, Any] = dict.fromkeys(parts, False)
    name = DataLabel(0, dLblPos=side, txPr=_small_print(), **(nothing | {"showSerName": True}))
    return DataLabelList([name], **nothing)


def _title(text: str, letters: CharacterProperties) -> Title:
    return Title(Text(rich=RichText(p=[Paragraph(r=[RegularTextRun(letters, text)])])), overlay=False)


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
    _frame(chart, title)
    chart.y_axis.number_format = number_format
    chart.y_axis.majorGridlines.spPr = GraphicalProperties(ln=LineProperties(solidFill=styles.PALE))


def _frame(chart: Any, title: str) -> None:
    chart.title = _title(title, _letters(10, styles.NAVY, bold=True))
    chart.legend.position, chart.legend.overlay, chart.legend.txPr = "b", False, _small_print()
    chart.roundedCorners = False
    chart.graphical_properties = GraphicalProperties(ln=LineProperties(noFill=True))
    for axis in (chart.x_axis, chart.y_axis):
        axis.delete, axis.txPr = False, _small_print()
        axis.spPr = GraphicalProperties(ln=LineProperties(solidFill=styles.RULE))

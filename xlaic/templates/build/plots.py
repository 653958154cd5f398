"""Severity: the three plots, and the cells on Call that they are drawn from."""

from typing import Any

from xlaic.display.fit import CHARTED
from xlaic.losses.fits.plots import MOST_TICKS
from xlaic.templates.build import charts
from xlaic.templates.build.charts import Path
from xlaic.templates.build.page import Page
from xlaic.templates.build.workings import copy_across, write_across

_POINTS = 40
_TICK = -0.015  # where a tick ends, beside an axis that runs from 0 to 1
_TITLES = {
    "survival": "Chance that a loss exceeds each amount",
    "excess": "Mean excess over each amount, capped at the largest claim",
}


class Plots:
    def __init__(self, workings: Page) -> None:
        self.page, self.call = workings, workings.book.call
        workings.heading("For the plots, whose axes run from 0 to 1")
        self.call.reserve("charted", CHARTED)
        self.call.reserve("ticks", MOST_TICKS)
        self.curves = [self._name("charted", "model", row) for row in range(CHARTED)]
        self.axes = Path(self._cells("Axes"), self._cells(0, 0, 1), self._cells(1, 0, 0))
        self.tick = self._cells(_TICK, 0)
        self._copies: dict[str, str] = {}

    def of_curves(self, plot: str, curves: int = CHARTED) -> Any:
        """The survival or mean-excess plot."""
        dots = self._path(f"{plot} 0", self._cells("Claims"))
        lines = [self._path(f"{plot} {number}", name) for number, name in enumerate(self.curves[:curves], 1)]
        marks = self._path(f"{plot} layers", self._cells("Ends of layers"))
        titles = (_TITLES[plot], "Ground-up loss (log scales)", "")
        return charts.log_plot(titles, dots, lines, self.axes, self._ticks(f"{plot} x", f"{plot} y"), marks)

    def qq(self) -> Any:
        ends = self._cells(0, 1)
        diagonal = Path(self._cells("A perfect fit"), ends, ends)
        titles = ("QQ plot", "The model's quantile (log scales)", "The claims' quantile")
        return charts.log_plot(titles, self._path("qq", self.curves[0]), [diagonal], self.axes, self._ticks("qq", "qq"))

    def _cells(self, *contents: str | float) -> str:
        return write_across(self.page, "For a plot", contents)

    def _name(self, block: str, key: str, row: int) -> str:
        """A chart makes up a name for a series that has none, so this is never empty."""
        return self._cells(f'{self.call.copy(block, key, row)}&" "')

    def _path(self, series: str, name: str) -> Path:
        keys = f"{series} x", f"{series} y"
        for key in keys:
            self._copies[key] = self._copies.get(key) or copy_across(self.page, series.split()[0], key, _POINTS)
        return Path(name, *(self._copies[key] for key in keys))

    def _ticks(self, across: str, up: str) -> list[tuple[Path, str]]:
        ticks = []
        for row in range(MOST_TICKS):
            x, y = (self._cells(*[self.call.copy("ticks", f"{scale} ticks", row)] * 2) for scale in (across, up))
            ticks.append((Path(self._name("ticks", f"{across} labels", row), x, self.tick), "b"))
            ticks.append((Path(self._name("ticks", f"{up} labels", row), self.tick, y), "l"))
        return ticks

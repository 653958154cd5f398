"""Severity: the Details sheet, which shows tables just as xlaic returns them."""

from collections.abc import Sequence
from typing import Any

from xlaic.templates.build import charts
from xlaic.templates.build.loss_results import listed
from xlaic.templates.build.loss_workings import Report
from xlaic.templates.build.page import LEFT, Page, TemplateBook
from xlaic.templates.build.styles import AMOUNT, TEXT, WHOLE
from xlaic.templates.build.tables import SheetColumn, SheetTable

_TAILS = 2  # rows of experience, after those of the layers
_EXPERIENCE = (
    *(("Layer", TEXT), ("Claims past", AMOUNT), ("Actual claims", WHOLE), ("Expected claims", "#,##0.0")),
    *(("Actual cost", AMOUNT), ("Expected cost", AMOUNT), ("Outcome", TEXT)),
)


def ask_for(report: Report, layers: int, limits: int) -> None:
    report.line("parameters", "fit_parameters")
    report.block("actuals", {f"experience {n}": "" for n in range(1, layers + _TAILS + 1)}, len(_EXPERIENCE))
    report.line("limited 0", "limited_titles", 1 + 2 * limits)
    report.block("limited_means", {f"limited {n}": "" for n in range(1, report.size + 2)}, 1 + 2 * limits)


def write_details(book: TemplateBook, models: int, layers: int, limits: int, chart: Any) -> None:
    purpose = "The prices against the claims, increased limit factors, and the parameters with their intervals."
    page = Page(book, "Details", purpose, "result", (30, *[13] * 2 * limits), one_page=True)
    page.heading("Actual against expected")
    page.text(
        "Of the listed claims together, each under its own deductible and limit, against the mixture. The tail's cost "
        "runs to ten times the amount that its claims pass.",
        "note",
    )
    _copied(page, "actuals", _EXPERIENCE, layers + _TAILS)
    charts.place(page, 22, (chart, 8))
    page.heading("Parameters, with 95% intervals in brackets")
    columns = [
        SheetColumn("model", "Curve", listed("fit_label")),
        SheetColumn(
            "parameters",
            "Parameters of the ground-up loss",
            listed("fit_parameters"),
            span=page.right - LEFT,
            look="hint",
        ),
    ]
    SheetTable(page, columns, models, look="result").rule_filled_rows("model")
    page.heading("Limited means and increased limit factors (ILFs), for the limits on Setup")
    formats = [AMOUNT, "0.0000"] * limits
    titles = [(f'=IF(ranked=0,"",INDEX(limited_titles,1,{place}))', format) for place, format in enumerate(formats, 2)]
    _copied(page, "limited_means", [("Curve", TEXT), *titles], models + 1)


def _copied(page: Page, block: str, titles: Sequence[tuple[str, str]], rows: int) -> None:
    columns = [
        SheetColumn(
            f"c{place}",
            title,
            f'=IF(ranked=0,"",INDEX({block},[#],{place}))',
            format,
            align="right" if place > 1 else "left",
        )
        for place, (title, format) in enumerate(titles, 1)
    ]
    SheetTable(page, columns, rows, look="result", header_lines=2).rule_filled_rows("c1")

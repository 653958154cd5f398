"""A workbook to try `xlaic check` on: three curves fitted in formulas to synthetic claims, with one slip."""

import io
import random

import xlsxwriter  # type: ignore[import-untyped]

from xlaic.functions import evaluate
from xlaic.functions.definition import Argument, as_block
from xlaic.templates.build import computed

CLAIMS = 80
FUNCTIONS = {"Lognormal": "LOGNORM.DIST", "Weibull": "WEIBULL.DIST", "Gamma": "GAMMA.DIST"}
STOPS_SHORT = "Weibull"
FIRST_ROW = 4  # of the models, and of the claims


def build() -> bytes:
    draw = random.Random(1)
    claims = [round(draw.lognormvariate(8.5, 1.0)) for _ in range(CLAIMS)]
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "use_future_functions": True}) as book:
        heading = book.add_format({"bold": True, "align": "right"})
        figure = book.add_format({"num_format": "#,##0.000"})
        summary, data = book.add_worksheet("Summary"), book.add_worksheet("Claims")
        for sheet, title in ((summary, "Choice of severity curve (synthetic)"), (data, "Synthetic claims")):
            sheet.write("A1", title, book.add_format({"bold": True, "font_size": 14}))
            sheet.set_column("A:F", 14, figure)
        summary.set_column("E:E", 5)
        summary.write("A3", "Model", book.add_format({"bold": True}))
        summary.write_row("B3", ["Parameter 1", "Parameter 2", "Log-likelihood", "k", "AIC"], heading)
        data.write_row("A3", ["Paid", *(f"ln f, {name}" for name in FUNCTIONS)], heading)
        data.write_column(f"A{FIRST_ROW}", claims, book.add_format({"num_format": "#,##0"}))
        for row, (column, name) in enumerate(zip("BCD", FUNCTIONS, strict=True), FIRST_ROW):
            summed = claims[:-1] if name == STOPS_SHORT else claims
            loglik = f"=SUM(Claims!{column}{FIRST_ROW}:{column}{FIRST_ROW + len(summed) - 1})"
            summary.write_row(f"A{row}", [name, *_parameters(name, summed), loglik, 2, f"=2*E{row}-2*D{row}"])
            density = f"{FUNCTIONS[name]}(A{{}},Summary!$B${row},Summary!$C${row},FALSE)"
            lines = range(FIRST_ROW, FIRST_ROW + CLAIMS)
            data.write_column(f"{column}{FIRST_ROW}", [f"=LN({density.format(line)})" for line in lines])
    return computed(output.getvalue())


def _parameters(family: str, claims: list[int]) -> list[object]:
    """As Solver would leave them."""
    records: Argument = (("amount",), *((float(claim),) for claim in claims))
    header, row = as_block(evaluate("AICFIT", [records, family]))
    return [row[header.index(name)] for name in ("p1", "p2")]

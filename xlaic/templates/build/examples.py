"""Compare: the Examples sheet, with two mistakes to paste in and mend. Their figures are synthetic."""

from collections.abc import Sequence

from xlaic.templates.build import fits
from xlaic.templates.build.page import LEFT, Page, Record, TemplateBook, area
from xlaic.templates.build.styles import Style
from xlaic.templates.build.tables import SheetColumn, widths

_BASIS = {"data": "Example claims", "response": "claim amount", "observation": "claim", "likelihood": "full"}
_IN_THOUSANDS: Sequence[Record] = (
    {**_BASIS, "model": "Gamma, in dollars", "loglik": -1266.779, "k": 3, "n": 150, "unit": "USD"},
    {**_BASIS, "model": "Weibull, in thousands", "loglik": -233.835, "k": 3, "n": 150, "unit": "USD thousands"},
)
_ON_OTHER_CLAIMS: Sequence[Record] = (
    {**_BASIS, "model": "A", "loglik": -180, "k": 2, "n": 60, "unit": "USD thousands"},
    {**_BASIS, "model": "B", "loglik": -137, "k": 3, "n": 48, "unit": "USD thousands"},
)
_CLAIMS = [f"M{number:03}" for number in range(1, 61)]
_LEFT_OUT = _CLAIMS[2::5]
_PRINTED_RECORDS = 6


def write_examples(book: TemplateBook) -> None:
    columns = fits.COLUMNS[: [column.key for column in fits.COLUMNS].index("likelihood") + 1]
    purpose = "Two common mistakes to try, with synthetic figures. Clear Fits, then copy an example's rows into it."
    page = Page(book, "Examples", purpose, "guide", widths(columns))
    page.heading("Dollars against thousands")
    page.text(
        "The Weibull seems far better, with an AIC of 473.67 against 2,539.56, but it was fitted in thousands. The "
        "flag turns red. Set its rescale to yes on Fits, and enter USD as the unit wanted on Ranking. Its AIC then "
        "rises by 2 × 150 × ln 1000 = 2,072.33 to 2,546.00, and the gamma leads."
    )
    _write_rows(page, "example_units", columns, _IN_THOUSANDS)
    page.heading("60 claims against 48")
    page.text(
        "B seems far better, with an AIC of 280 against 364, but it was fitted to only 48 of the 60 claims. The flag "
        "turns red, and no adjustment can mend that. Clear Fits again, and copy the lists below to the first four "
        "columns of Records. Enter the labels A and B there, with k = 2 and 3. On the 48 common claims, A scores 264 "
        "and leads."
    )
    _write_rows(page, "example_samples", columns, _ON_OTHER_CLAIMS)
    page.gap()
    common = [claim for claim in _CLAIMS if claim not in _LEFT_OUT]
    of_a, of_b = _shares(common, -130) | _shares(_LEFT_OUT, -50), _shares(common, -137)
    lists = [
        SheetColumn("a", "ID, for A"),
        SheetColumn("of a", "Log-lik.", "0.0000"),
        SheetColumn("b", "ID, for B"),
        SheetColumn("of b", "Log-lik.", "0.0000"),
    ]
    rows: list[Record] = [{"a": claim, "of a": of_a[claim]} for claim in _CLAIMS]
    rows[: len(common)] = [{**row, "b": claim, "of b": of_b[claim]} for row, claim in zip(rows, common, strict=False)]
    page.printed_bottom = page.row + _PRINTED_RECORDS
    _write_rows(page, "example_lists", lists, rows)


def _shares(claims: Sequence[str], total: float) -> dict[str, float]:
    """Uneven terms that add up to the total."""
    sizes = [3 + place % 7 for place in range(len(claims))]
    return {claim: total * size / sum(sizes) for claim, size in zip(claims, sizes, strict=True)}


def _write_rows(page: Page, name: str, columns: Sequence[SheetColumn], rows: Sequence[Record]) -> None:
    """The rows are shaded like the inputs, so that a plain paste of them leaves those as they were."""
    for place, column in enumerate(columns, LEFT):
        style = Style("input", column.format, column.align)
        page.put(page.row, place, column.header, Style("header", align=style.side))
        for line, row in enumerate(rows, page.row + 1):
            page.put(line, place, row.get(column.key), style)
    page.define(name, area(page.row + 1, LEFT, page.row + len(rows), LEFT + len(columns) - 1))
    page.row += len(rows) + 1

"""The severity or frequency template, holding the records and options of a fit in place of the sample."""

import math

from xlaic.fitting.results import Results
from xlaic.reading.cells import Cell
from xlaic.templates.build import computed, frequency, severity
from xlaic.templates.build.entries import Value
from xlaic.templates.build.loss_inputs import HEADER_ROW, Contents
from xlaic.templates.build.page import LEFT
from xlaic.templates.build.plain_values import add_plain_values, frozen
from xlaic.templates.capacity import TEMPLATES
from xlaic.workbook.package import open_package
from xlaic.workbook.patching import patch_sheet, replace_parts
from xlaic.workbook.structure import read_book

SPARE_ROWS = 1000
_BAND_ROLES = ("from", "to", "count")


def filled_workbook(results: Results, data_name: str) -> bytes:
    """Return the computed workbook."""
    return frozen(computed(_draft(results, data_name)))


def _draft(results: Results, data_name: str) -> bytes:
    """The workbook with no results yet. What it was built from is freed before it is computed."""
    sample = results.sample
    is_severity = sample.kind == "severity"
    template, sheet = (severity, "Claims") if is_severity else (frequency, "Counts")
    roles = [header.lower() for header in template.HEADERS.values()][1:]
    headers = []
    if "from" in sample.entered:
        roles, headers = list(_BAND_ROLES), [*map(str.capitalize, _BAND_ROLES), ""]
    contents = Contents(
        {**template.DEFAULTS, **_settings(results, data_name)},
        headers=headers,
        families=[family.name for family in results.families],
        layers=[{"attachment": layer.attachment, "limit": _finite(layer.limit)} for layer in results.layers],
        source=f"In the file that this was made from. {sample.reconciled}",
    )
    usual = TEMPLATES[sample.kind]
    rows, models = max(usual.rows, len(sample.lines) + SPARE_ROWS), max(usual.models, len(results.candidates))
    book = template.build(rows, models, contents)
    add_plain_values(book)
    # Plain numbers go straight into the sheet's XML, which is several times quicker than openpyxl.
    cells: dict[tuple[int, int], Cell] = {}
    for column, role in enumerate(roles, LEFT):
        numbers = sample.entered[role].tolist() if role in sample.entered else []
        cells.update({(row, column): n for row, n in enumerate(numbers, HEADER_ROW) if math.isfinite(n)})
    for record in sample.is_open.nonzero()[0].tolist():
        cells[HEADER_ROW + record, LEFT] = f"{sample.entered['claims'][record]:.0f}+"
    data = book.save()
    saved = read_book(data)
    return replace_parts(open_package(data), {saved.parts[sheet]: patch_sheet(saved.sheets[sheet], cells)})


def _settings(results: Results, data_name: str) -> dict[str, Value]:
    sample, options = results.sample, results.options
    request = results.request
    return {
        "data_name": data_name,
        "data_unit": options.unit,
        "criterion": results.verdict.criterion,
        "amounts_are": "net of deductible" if sample.net else "ground-up",
        "fit_from": sample.threshold if sample.states_threshold else None,
        "threshold": None if options.price_above is None else results.threshold,
        "years_listed": request.years,
        "claims_per_year": request.claims_per_year,
        "counted_above": request.counted_above,
        **{f"splice_at_{number}": point for number, point in enumerate(request.splice_points, 1)},
        **{f"cover_limit_{number}": limit for number, limit in enumerate(request.limits, 1)},
    }


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None

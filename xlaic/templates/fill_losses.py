"""The severity or frequency template, holding the records and options of a fit in place of the sample."""

import math
import os
from collections.abc import Mapping, Sequence
from itertools import islice

from xlaic.batch.fit import FitReport
from xlaic.display.fit_inputs import GROUND_UP, NET
from xlaic.files.package import open_package
from xlaic.files.patching import patch_sheet, replace_parts
from xlaic.files.structure import read_book
from xlaic.losses.requests.sample import Sample
from xlaic.reading.addresses import column_letters
from xlaic.reading.cells import Cell, is_blank, to_text
from xlaic.templates.build import computed, frequency, severity
from xlaic.templates.build.entries import Value
from xlaic.templates.build.loss_sheets import HEADER_ROW, TERM_HEADERS
from xlaic.templates.build.page import LEFT, Contents, Record
from xlaic.templates.build.plain_values import add_plain_values, frozen
from xlaic.templates.capacity import TEMPLATES

SPARE_ROWS = 1000
_MOST_TEXTS = 250  # of classes or dates that the sheet of plain values watches
_BAND_ROLES = ("from", "to", "count", "")  # under the headers of single claims


def filled_workbook(report: FitReport) -> bytes:
    """Return the computed workbook."""
    return frozen(computed(_draft(report)))


def _draft(report: FitReport) -> bytes:
    """The workbook with no results yet. What it was built from is freed before it is computed."""
    results, sample = report.results, report.results.sample
    template, sheet = (severity, "Claims") if sample.kind == "severity" else (frequency, "Counts")
    own_keys = list(template.HEADERS)[1:]
    roles = _BAND_ROLES if "from" in sample.entered else [template.HEADERS[key].lower() for key in own_keys]
    headers = {key: role.capitalize() for key, role in zip(own_keys, roles, strict=True)}
    columns = [report.references, *(_figures(sample, role) for role in roles)]
    # The columns are named by their letters, since a class may have the header of another column, such as Limit.
    told = [
        "other=B",
        *(f"{role}={_letter(place)}" for place, role in enumerate(roles, 1) if _is_filled(columns[place])),
    ]

    year = next((column.header for column in sample.columns if column.role == "year"), None)
    titles = [year, *(title for title in sample.entered_terms if title != year)]
    term_keys = [*TERM_HEADERS, *(f"more_{number}" for number in range(1, len(titles)))]
    headers |= {key: title for key, title in zip(term_keys, titles, strict=False) if title}
    told += [f"year={_letter(len(columns))}"] if year in sample.entered_terms else []
    classes = [_letter(len(columns) + place) for place in range(1, len(titles))]
    term_places = range(len(columns) + len(titles) - 1, len(columns) - 1, -1)  # the classes before the dates
    columns += [sample.entered_terms.get(title or "", ()) for title in titles]

    settings = {
        **template.DEFAULTS,
        **_settings(report),
        "columns_are": "; ".join(told),
        "classes_by": "; ".join(classes),
    }
    layers: list[Record] = [{"attachment": each.attachment, "limit": _finite(each.limit)} for each in results.layers]
    tables: Mapping[str, Sequence[Record]] = {
        "model": [{"family": each.name} for each in results.families],
        "layer": layers,
    }
    contents = Contents(settings, tables, headers, f"In the file that this was made from. {sample.reconciled}")
    usual = TEMPLATES[sample.kind]
    models = max(usual.models, len(results.families))
    book = template.build(max(usual.rows, len(sample.lines) + SPARE_ROWS), models, contents)
    texts = ((place, cell) for place in term_places for cell in dict.fromkeys(columns[place]) if isinstance(cell, str))
    add_plain_values(book, list(islice(texts, _MOST_TEXTS)))
    return _with_records(book.save(), sheet, columns)


def _is_filled(cells: Sequence[Cell]) -> bool:
    return not all(map(is_blank, cells))


def _letter(place: int) -> str:
    return column_letters(LEFT - 1 + place)


def _figures(sample: Sample, role: str) -> list[Cell]:
    cells: list[Cell] = list(map(_finite, sample.entered[role].tolist())) if role in sample.entered else []
    if role == "claims":
        return [f"{to_text(cell)}+" if is_open else cell for cell, is_open in zip(cells, sample.is_open, strict=True)]
    return cells


def _with_records(data: bytes, sheet: str, columns: Sequence[Sequence[Cell]]) -> bytes:
    """They go straight into the sheet's XML, which is several times quicker than openpyxl."""
    cells: dict[tuple[int, int], Cell] = {}
    for place, column in enumerate(columns, LEFT - 1):
        cells.update({(row, place): cell for row, cell in enumerate(column, HEADER_ROW) if not is_blank(cell)})
    saved = read_book(data)
    return replace_parts(open_package(data), {saved.parts[sheet]: patch_sheet(saved.sheets[sheet], cells)})


def _settings(report: FitReport) -> dict[str, Value]:
    results = report.results
    sample, options, request = results.sample, results.options, results.request
    return {
        "data_name": os.path.basename(report.path),
        "data_unit": options.unit,
        "criterion": results.verdict.criterion,
        "amounts_are": NET if sample.net else GROUND_UP,
        "fit_from": sample.threshold if sample.states_threshold else None,
        "threshold": None if options.price_above is None else results.threshold,
        "years_listed": request.years,
        "claims_per_year": request.claims_per_year,
        "counted_above": request.counted_above,
        "splice_at": _amounts(request.splice_points),
        "cover_limits": _amounts(request.limits),
        "trend": request.trend,
        "price_year": None if options.price_year is None else request.price_year,
        "keep": "; ".join(entry for entry in report.answers.keep if not entry.isdecimal()),
    }


def _amounts(amounts: Sequence[float]) -> str:
    """With a fourth decimal, an amount such as 2.125 cannot be taken for thousands."""
    return "; ".join(f"{amount!r}000" if amount % 1 else f"{amount:.0f}" for amount in amounts)


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None

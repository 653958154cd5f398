"""The frequency workbook: the rate of claims, and the records that each model expects beside those observed."""

from collections.abc import Iterator, Sequence
from typing import cast

from xlaic.display import details, fit
from xlaic.display.display import Display
from xlaic.display.fit_inputs import Fitted, fitted
from xlaic.display.inputs import Inputs
from xlaic.display.layout import Row
from xlaic.engine.wording import counted
from xlaic.losses.estimation.experience import actual_counts
from xlaic.losses.fits import figures
from xlaic.losses.fits.count_bands import count_bands
from xlaic.losses.fits.model import Blend, Model, alone
from xlaic.losses.fits.results import Results
from xlaic.losses.records import Counts
from xlaic.reading.cells import is_blank
from xlaic.reading.numerals import figure

CHECKS = fit.CHECKS


def show(display: Display) -> None:
    with display.checking(fit.FITS):
        tops = list(_tops(display.inputs))
        found = fitted(display.inputs, "frequency")
    if display.outcome(fit.FITS) == "FAIL":
        return
    results = found.results
    selected = fit.show_fit(display, found, _records_in_words(display.inputs, results))
    models = fit.charted(results, selected)
    rates = [_rate(results, model.name, alone(model)) for model in models]
    display.blocks["rates"] = [_rate(results, figures.MIXTURE, results.blend), *rates]
    basis = f"A rate is the claims per unit of exposure{fit.in_year(results)}, with its 95% interval."
    display.say("rates basis", basis, figures.mixture_in_words(results))
    _show_bands(display, found, models, tops)
    details.show_details(display, results, details.described(results, selected), ())
    if selected:
        display.blocks["selected rates"] = rates[:1]
        display.say("selected rates basis", basis)
        display.reservations += results.total_warnings(selected)


def _tops(inputs: Inputs) -> Iterator[float]:
    lower, wanted = -1.0, "a whole number, above the top of the band before"
    for entry in inputs.entries["band_top"]:
        if is_blank(entry.value):
            continue
        top = inputs.number(entry, wanted)
        if top <= lower or top % 1:
            raise inputs.wrong(entry, wanted)
        yield (lower := top)


def _records_in_words(inputs: Inputs, results: Results) -> str:
    counts = cast("Counts", results.sample.records)
    each = f", each a {observation}," if (observation := inputs.text("data_observation")) else ""
    claims = f"{counts.claims @ counts.count:,.0f}{' or more' * bool(counts.is_open.any())}"
    exposure = figure(float(counts.exposure @ counts.count), 6)
    unit = inputs.text("data_unit") or "claims"
    return f"{counted(int(counts.n), 'record')}{each} with {claims} {unit} on an exposure of {exposure}."


def _rate(results: Results, name: str, blend: Blend) -> Row:
    """Only a maximum has an interval, so typed parameters give none."""
    is_typed = any(model.scored for model in blend.models)
    low, high = (None if is_typed else results.terms.rate(blend).interval) or (None, None)
    total = results.total_claims(blend.average(lambda model: model.listed_rate))
    return {
        "model": name,
        "rate": blend.average(lambda model: model.mean),
        "from": low,
        "to": high,
        "expected": total.expected if total else None,
        "actual": total.actual if total else None,
    }


def _show_bands(display: Display, found: Fitted, models: Sequence[Model], tops: Sequence[float]) -> None:
    counts = cast("Counts", found.results.sample.records)
    edges, labels = count_bands(counts, tops)
    actual = actual_counts(counts, edges).tolist()
    expected = {model: model.expected_counts(edges).tolist() for model in (*models, *found.listed) if model}
    numbered = {str(number): model for number, model in enumerate(models, 1)}
    display.blocks["bands titles"] = [{key: model.name for key, model in numbered.items()}]
    display.blocks["bands"] = [
        {"label": label, "actual": actual[band], **{key: expected[model][band] for key, model in numbered.items()}}
        for band, label in enumerate(labels)
    ]
    display.blocks["listed bands"] = [
        {str(band): records for band, records in enumerate(expected[model], 1)} if model else {}
        for model in found.listed
    ]

"""The frequency template: from counts and exposure to a ranking, and actual against expected."""

from xlaic.display.fit import CHARTED
from xlaic.display.frequency import CHECKS
from xlaic.losses.fits.count_bands import BANDS
from xlaic.losses.requests.families import FAMILIES
from xlaic.templates.build import charts, loss_sheets, samples, signoff
from xlaic.templates.build.about import write_about
from xlaic.templates.build.checks import write_checks
from xlaic.templates.build.entries import COUNT
from xlaic.templates.build.page import GRID, LEFT, Contents, Page, Record, TemplateBook, area
from xlaic.templates.build.styles import FIGURE, WHOLE
from xlaic.templates.build.tables import SheetColumn, SheetTable
from xlaic.templates.build.workings import copy_across, start_workings, write_call

DEFAULTS = {"criterion": "AIC"}
HEADERS = {"id": "Reference", "claims": "Claims", "exposure": "Exposure", "alike": "Count"}
_EXPECTED = "#,##0.0"
_LEAST_RANKED = 10  # rows, since terms add models
_DETAILS_PER_MODEL, _PRINTED_DETAILS = 30, 57  # rows
_COUNTS_NOTE = (
    "One record a row, such as a policy. Only Claims is needed. Leave the whole of Exposure blank if every record "
    "has 1. Count says how many records a row stands for."
)
_FAMILIES_NOTE = (
    "A record's mean is μ = rate × exposure, before any extra zeros. The negative binomial's variance is μ + μ² / size."
)
_RATE_COLUMNS = (
    SheetColumn("model", "Model", span=3),
    SheetColumn("rate", "Rate", FIGURE, look="key"),
    SheetColumn("from", "95% from", FIGURE, span=2),
    SheetColumn("to", "95% to", FIGURE, span=2),
    SheetColumn("expected", "Claims expected", _EXPECTED, span=2),
    SheetColumn("actual", "Claims listed", WHOLE, span=2),
)
STEPS = (
    "On Counts, clear any sample and paste your records' claims and exposure. xlaic fits them at once.",
    "On Setup, name the data, say what one record is, and name any columns of classes.",
    "Read Results, and then Details. The line under the flag says what is left to do.",
    "Complete Sign-off, and print it.",
)
METHOD = (
    (
        "Fit",
        "Maximum likelihood, with ln(count!) kept. A record's mean is the rate times its exposure; the size and the "
        "zero share are the same for every record. Where a parameter runs to the edge of its range, the model keeps "
        "its full k, and the curve that it tends to is counted once.",
    ),
    (
        "Test of fit",
        "The chi-square test has its own bands, allows for the estimated parameters, and rejects at 1%.",
    ),
    (
        "Actual against expected",
        "The number of records whose count falls in each band, beside the sum of each record's chance of that band.",
    ),
    loss_sheets.TERMS,
    loss_sheets.families_entry(FAMILIES["frequency"], _FAMILIES_NOTE),
)
_LIMITATIONS = (
    "The records are taken to be independent, complete and fully developed; none of that is tested. Differences that "
    "other rating factors would explain show as extra variance. A weight is a share of support among these models, "
    "and not the probability that one is true."
)


def empty() -> Contents:
    return Contents(DEFAULTS, {"model": loss_sheets.usual_models(FAMILIES["frequency"])})


def sample() -> Contents:
    settings = {**DEFAULTS, "data_name": "Synthetic fleet policies", "data_observation": "policy"}
    policies: list[Record] = [{**policy, "claims": policy["count"]} for policy in samples.policies()]
    about = "400 synthetic policies of varying risk. Replace them, and the entries on Setup."
    return Contents(settings, {**empty().tables, "count": policies}, {}, about, is_sample=True)


def build(rows: int, models: int, contents: Contents) -> TemplateBook:
    book = TemplateBook("Frequency", contents)
    workings = start_workings(book)
    loss_sheets.write_records(book, "Counts", "count", HEADERS | loss_sheets.TERM_HEADERS, _COUNTS_NOTE, rows)
    loss_sheets.write_models(_write_setup(book), workings, FAMILIES["frequency"], models)
    for band in range(1, BANDS + 1):
        copy_across(workings, "listed bands", str(band), models, f"expected_{band}")
    workings.define("expected_bands", area(workings.row - BANDS, LEFT + 1, workings.row - 1, LEFT + models))

    results = loss_sheets.start_results(book, "The rate of claims, the ranking, and actual against expected.")
    results.heading("Rate of claims")
    SheetTable(results, _RATE_COLUMNS, 1 + CHARTED, "rate", "rates")
    results.prose("rates basis", 3, "note")
    ranking = loss_sheets.write_ranking(results, max(models, _LEAST_RANKED))
    _write_bands(results, CHARTED, "bands")
    results.prose("notes", 6, "note")

    details = loss_sheets.start_details(book, "How the records were read, and more figures. One page is printed.")
    details.printed_bottom = details.row + _PRINTED_DETAILS
    loss_sheets.write_details(details, _DETAILS_PER_MODEL * models)
    write_checks(book, workings, len(CHECKS), [ranking])
    page = loss_sheets.start_signoff(book)
    SheetTable(page, _RATE_COLUMNS, 1, "selected_rate", "selected rates")
    page.prose("selected rates basis", 1, "note")
    _write_bands(page, 1)
    signoff.finish_signoff(page, _LIMITATIONS)
    write_call(workings, "AICFITBOOK")
    purpose = "Fit count distributions to claims and exposure, rank them, and set actual against expected."
    write_about(book, purpose, STEPS, METHOD)
    return book


def _write_setup(book: TemplateBook) -> Page:
    page = loss_sheets.start_setup(book, "What the records are, how to band their counts, and the models to fit.")
    page.setting("One record is a", "data_observation", "Such as policy, policy-year or accident year.")
    page.setting("What is counted", "data_unit", "If not claims.")
    loss_sheets.write_terms(page)
    page.heading("Bands for actual against expected")
    page.text("Leave these blank for xlaic to choose. The last band takes the rest.", "note")
    columns = [SheetColumn("top", "Top of the band", WHOLE, accepts=COUNT)]
    loss_sheets.write_short_list(page, "band", columns, BANDS - 1, f"Give no more than {BANDS - 1} tops of bands.")
    loss_sheets.write_answers(page, of_amounts=False)
    return page


def _write_bands(page: Page, curves: int, prefix: str = "") -> None:
    """The first curve is that of the model selected."""
    page.heading("Actual against expected records")
    keys = [str(number) for number in range(1, curves + 1)]
    columns = [SheetColumn("label", "Claims", span=2), SheetColumn("actual", "Actual", WHOLE, look="key")]
    columns += [SheetColumn(key, None, _EXPECTED, span=3) for key in keys]
    table = SheetTable(page, columns, BANDS, prefix, "bands")
    lines = [table.series(key) for key in ("actual", *keys)]
    chart = charts.bars("Records by number of claims", table.series("label").values, lines, WHOLE, upright=True)
    charts.place(page, 14 if prefix else 10, (chart, len(GRID)))

"""The frequency template: from counts and exposure to a ranking, and actual against expected."""

from typing import Any

from xlaic.templates.build import charts, loss_inputs, loss_results, samples
from xlaic.templates.build.about import write_about
from xlaic.templates.build.checks import FlagCheck
from xlaic.templates.build.entries import COUNT
from xlaic.templates.build.loss_inputs import Contents, Setting
from xlaic.templates.build.loss_results import LABEL_SPAN
from xlaic.templates.build.loss_workings import (
    Report,
    column_entries,
    loss_ranking,
    write_candidates,
    write_loss_checks,
)
from xlaic.templates.build.page import LEFT, Page, TemplateBook
from xlaic.templates.build.requirements import Requirement, valid
from xlaic.templates.build.styles import TEXT, WHOLE, Style
from xlaic.templates.build.tables import SheetColumn, SheetTable, figure

BANDS, CHARTED = 8, 3
EXPECTED = "#,##0.0"
DEFAULTS = {"criterion": "AIC"}
HEADERS = {"id": "Reference", "claims": "Claims", "exposure": "Exposure", "alike": "Count"}
_COUNTS_NOTE = (
    "One record a row, such as a policy. Leave the whole of Exposure blank if every record has 1. Count says how many "
    "records a row stands for, if not one. The headers decide what the columns are, so you can paste yours over them."
)
_FAMILIES_NOTE = (
    "A record's mean is μ = rate × exposure, before any extra zeros. The negative binomial's variance is μ + μ² / size."
)
_DATA = (
    loss_inputs.DATA_NAME,
    Setting("data_observation", "One record is a", "Such as policy, policy-year or accident year."),
    Setting("data_unit", "What is counted", "If not claims."),
    loss_inputs.CRITERION,
)
_UNIT = 'IF(TRIM(data_unit)="","claims",TRIM(data_unit))'
_OBSERVATION = 'IF(TRIM(data_observation)="","record",TRIM(data_observation))'
STEPS = (
    "On Counts, replace the rows with your records' claims and exposure. xlaic fits the families at once.",
    "On Setup, name the data and say what one record is.",
    "Read Results. On Models you can add a family, or a fit of your own.",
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
)
_LIMITATIONS = (
    "The records are taken to be independent, complete and fully developed; none of that is tested. One rate covers "
    "them all, so trend and differences that rating factors would explain show as extra variance. A weight is a share "
    "of support among these models, and not the probability that one is true."
)
_ADDS_UP = FlagCheck(
    "Actual and expected records each add up to all the records",
    "AND(SUM(bands_actual)=data_n,ABS(SUM(expected_bands)/COUNT(expected_1)/data_n-1)<0.000001)",
    '"The bands do not add up. A formula may have been overwritten."',
    "ranked=1",
)


def sample() -> Contents:
    return Contents(
        {**DEFAULTS, "data_name": "Synthetic fleet policies", "data_observation": "policy"},
        [(policy["id"], policy["count"], policy["exposure"]) for policy in samples.policies()],
        sample="400 synthetic policies of varying risk. Replace them, and the entries on Setup.",
    )


def build(rows: int, models: int, contents: Contents | None = None) -> TemplateBook:
    from xlaic.losses.frequency import FREQUENCIES

    contents = contents or sample()
    book, ranking = TemplateBook("Frequency"), loss_ranking(models)
    setup = _setup(book, contents)
    loss_inputs.write_records(book, "Counts", "count", HEADERS, _COUNTS_NOTE, rows, contents)
    loss_inputs.write_models(book, FREQUENCIES, models, _FAMILIES_NOTE, contents)
    _report(book, models)
    page = write_candidates(book, ranking, response='"claim count"', observation=_OBSERVATION, unit=_UNIT)
    bands = _bands(page)

    purpose = "The records that each model expects beside those observed, and the ranking."
    results = Page(book, "Results", purpose, "result", loss_results.WIDTHS, one_page=True)
    loss_results.write_headline(results, ranking, contents.source)
    charts.place(results, 18, (_chart(bands), len(loss_results.WIDTHS)))
    _actual_against_expected(results, [f"INDEX(order_row,{rank})" for rank in range(1, models + 1)])
    loss_results.write_ranking(results, ranking, distances=False)

    loss_results.write_loss_signoff(
        book,
        ranking,
        data=f'IF(TRIM(data_name)="","",TRIM(data_name)&". ")&{figure("data_n")}&" records"'
        '&IF(TRIM(data_observation)="","",", each a "&TRIM(data_observation)&",")'
        f'&" with "&{figure("data_claims")}&" "&{_UNIT}&" on an exposure of "&{figure("data_exposure", 2)}'
        '&". Check totals: "&data_fingerprint',
        chart=_chart(bands),
        tests=[("Claims per unit of exposure", "fit_mean", "0.0000")],
        figures=lambda signoff: _actual_against_expected(signoff, ["chosen_row"]),
        limitations=_LIMITATIONS,
    )
    room = FlagCheck(
        f"There are no more than {BANDS} bands",
        f"AND(COUNTA(band_beyond)=0,ROWS(band_top)<{BANDS})",
        f'"Give no more than {BANDS - 1} tops of bands on Setup."',
    )
    write_loss_checks(page, ranking, "count", "records", setup, room, [_ADDS_UP])
    purpose = "Fit count distributions to claims and exposure, rank them, and set actual against expected."
    write_about(book, purpose, STEPS, METHOD, contents.sample or contents.source)
    return book


def _setup(book: TemplateBook, contents: Contents) -> list[Requirement]:
    page = Page(book, "Setup", "What the records are, and how to band their counts.", "input", loss_inputs.SETUP_WIDTHS)
    required = loss_inputs.write_settings(page, "Data", _DATA, contents)
    page.heading("Bands for actual against expected")
    page.text(
        "Leave these blank for xlaic to choose. Or give the highest count in each band, in rising order; the last band "
        "takes the rest.",
        "note",
    )
    columns = [
        SheetColumn("name", "Band", '="Band [#]"', look="label"),
        SheetColumn("top", "Up to", None, WHOLE, accepts=COUNT),
    ]
    SheetTable(page, columns, BANDS - 1, "band").as_main_input()
    return [*required, *valid("band_top", "Up to", COUNT)]


def _report(book: TemplateBook, size: int) -> None:
    settings = {"kind": ["frequency"], "band tops": column_entries("band_top", BANDS - 1)}
    report = Report(book, "Counts", size, max(size, BANDS), settings)
    report.line("claims", "data_claims", 1)
    report.line("exposure", "data_exposure", 1)
    report.line("mean", "fit_mean")
    report.line("band labels", "band_labels", BANDS)
    report.line("actual", "band_records", BANDS)
    report.block("expected_bands", {f"expected {band}": f"expected_{band}" for band in range(1, BANDS + 1)})
    report.line("expected claims", "expected_claims")
    report.call()


def _bands(page: Page) -> SheetTable:
    page.heading("Bands, with the records expected by the model of Sign-off and the others that lead")
    others = [f"IF(INDEX(order_row,{rank})=chosen_row,INDEX(order_row,1),INDEX(order_row,{rank}))" for rank in (2, 3)]
    columns = [
        SheetColumn("label", "Claims", '=IF(ranked=0,"",INDEX(band_labels,1,[#]))'),
        SheetColumn("actual", "Actual", '=IF(ranked=0,"",INDEX(band_records,1,[#]))', WHOLE),
    ]
    for number, row in enumerate(["chosen_row", *others], 1):
        is_shown = f"ranked_count>={number}"
        name, expected = f"INDEX(fit_label,1,{row})", f"INDEX(expected_bands,[#],{row})"
        columns.append(SheetColumn(f"top_{number}", f'=IF({is_shown},{name}," ")', f'=IF({is_shown},{expected},"")'))
    return SheetTable(page, columns, BANDS, "bands", header_lines=2)


def _chart(bands: SheetTable) -> Any:
    lines = [bands.series(key) for key in ("actual", *(f"top_{number}" for number in range(1, CHARTED + 1)))]
    return charts.bars("Records by number of claims", bands.reference("label"), lines, WHOLE, upright=True)


def _actual_against_expected(page: Page, rows: list[str]) -> None:
    """Write the actual records, and then those expected by each of these rows of Models, the first with its ratio."""
    page.heading("Actual against expected: records by number of claims")
    numbers = range(1, BANDS + 1)
    actual = [*(f"INDEX(bands_actual,{band})" for band in numbers), "data_claims"]

    def write(label: str | None, cells: list[str], style: Style, shown: str = "ranked=1") -> None:
        page.put(page.row, LEFT, label, Style(style.look), LABEL_SPAN)
        for column, cell in enumerate(cells, LEFT + LABEL_SPAN):
            page.put(page.row, column, f'=IF({shown},{cell},"")', style)
        page.advance()

    def expected(row: str) -> list[str]:
        return [*(f"INDEX(expected_bands,{band},{row})" for band in numbers), f"INDEX(expected_claims,1,{row})"]

    write(None, [*(f"INDEX(bands_label,{band})" for band in numbers), '"All claims"'], Style("header", TEXT, "right"))
    write("Actual", actual, Style("total", WHOLE))
    ratios = [f'IF(N({under})<0.05,"",{over}/{under})' for over, under in zip(actual, expected(rows[0]), strict=True)]
    write(f'=IF(ranked=0,"","Actual ÷ "&INDEX(fit_label,1,{rows[0]}))', ratios, Style(format="#,##0%"))
    for row in rows:
        write(f'=IF({row}=0,"",INDEX(fit_label,1,{row}))', expected(row), Style("result", EXPECTED), f"{row}>0")

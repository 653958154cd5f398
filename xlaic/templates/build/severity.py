"""The severity template: from claims with deductibles and limits to a ranking, layer costs and VaR."""

from xlaic.display.fit_inputs import GROUND_UP, NET
from xlaic.display.severity import AVERAGED_LAYERS, CHECKS, LEVELS
from xlaic.losses.requests.families import FAMILIES
from xlaic.templates.build import charts, loss_sheets, samples, signoff
from xlaic.templates.build.about import write_about
from xlaic.templates.build.checks import write_checks
from xlaic.templates.build.entries import LEVEL, POSITIVE, Value, one_of
from xlaic.templates.build.page import GRID, LEFT, Contents, Page, Record, TemplateBook, area
from xlaic.templates.build.plots import Plots
from xlaic.templates.build.styles import AMOUNT, WHOLE
from xlaic.templates.build.tables import SheetColumn, SheetTable
from xlaic.templates.build.workings import copy_across, start_workings, write_call

DEFAULTS: dict[str, Value] = {
    "amounts_are": GROUND_UP,
    "criterion": "AIC",
    "var_level_1": 0.95,
    "var_level_2": 0.99,
    "var_level_3": 0.995,
}
HEADERS = {"id": "Reference", "amount": "Amount", "deductible": "Deductible", "limit": "Limit", "count": "Count"}
_MONEY = "General"
_DETAILS_PER_MODEL, _PRINTED_DETAILS = 9, 44  # rows
_SAMPLE_LAYERS = ((25_000, 25_000), (50_000, 50_000), (100_000, 150_000), (250_000, 250_000), (500_000, None))
_CLAIMS_NOTE = (
    "One claim a row. Only Amount is needed. For none, enter a deductible of 0 and leave the limit blank. Count says "
    "how many claims a row stands for. Head grouped claims From, To and Count."
)
_FAMILIES_NOTE = "As in R's actuar, with a scale and never a rate."
_PRICE_COLUMNS = (
    SheetColumn("layer", "Layer", span=2),
    SheetColumn("cost", "Cost per loss", AMOUNT, look="key"),
    SheetColumn("from", "95% from", AMOUNT),
    SheetColumn("to", "95% to", AMOUNT),
    SheetColumn("experience", "Experience", AMOUNT),
    SheetColumn("claims", "Claims behind it", WHOLE),
    SheetColumn("annual", "Annual\ncost", AMOUNT, look="key"),
    SheetColumn("annual from", "95% from", AMOUNT),
    SheetColumn("annual to", "95% to", AMOUNT),
    SheetColumn("burning", "Burning\ncost", AMOUNT),
    SheetColumn("rate", "Loss on\nline", "0.00%"),
)
STEPS = (
    "On Claims, clear any sample and paste your claims. xlaic fits them at once.",
    "On Setup, name the data and its unit, and enter the years listed and the layers to price.",
    "Read Results, and then Details. The line under the flag says what is left to do.",
    "Complete Sign-off, and print it. It prices the model selected, where Results prices the mixture.",
)
METHOD = (
    (
        "Fit",
        "Maximum likelihood, with each claim truncated at its deductible and censored at its limit. Where a parameter "
        "runs to the edge of its range, the model keeps its full k and is priced by its limiting curve, "
        "which is counted once.",
    ),
    (
        "Tests of fit",
        "All three allow for deductibles and limits. Smaller Kolmogorov-Smirnov and Anderson-Darling statistics are "
        "better. The chi-square test also allows for the estimated parameters, and rejects at 1%.",
    ),
    (
        "Layer cost",
        "The expected payment in the layer, per ground-up loss above the threshold. The mixture averages, by weight, "
        "the fewest models that hold 99.9% of the support. Its 95% interval allows for the doubt in each model's "
        "parameters and for the spread between the models.",
    ),
    (
        "Annual cost",
        "The cost times the losses a year. With the years listed, a claim stands for more losses the higher its "
        "deductible is, and the interval includes the doubt in their number. The burning cost is the experience of "
        "a year.",
    ),
    (
        "Experience",
        "The area under the Kaplan-Meier curve within the layer, if the claims show all of it. With one deductible "
        "and no limits, that is the mean payment. The claims behind it are those that reach the layer.",
    ),
    (
        "VaR and TVaR",
        "The quantile of one loss above the threshold, not of a year's total, and the mean loss beyond it. For the "
        "mixture, the survival functions are averaged and then inverted.",
    ),
    loss_sheets.TERMS,
    loss_sheets.families_entry(FAMILIES["severity"], _FAMILIES_NOTE),
)
_LIMITATIONS = (
    "The claims are taken to be independent, complete and fully developed; none of that is tested. "
    "The body of the data drives the ranking, so a layer above the largest claims rests on the assumed tail. "
    "A weight is a share of support among these models, and not the probability that one is true."
)


def empty() -> Contents:
    return Contents(DEFAULTS, {"model": loss_sheets.usual_models(FAMILIES["severity"])})


def sample() -> Contents:
    settings = {**DEFAULTS, "data_name": "Synthetic liability claims", "data_unit": "USD", "years_listed": 14.75}
    layers: list[Record] = [{"attachment": attachment, "limit": limit} for attachment, limit in _SAMPLE_LAYERS]
    about = "300 synthetic claims drawn from a lognormal. Replace them, and the entries on Setup."
    return Contents(settings, {**empty().tables, "claim": samples.claims(), "layer": layers}, {}, about, is_sample=True)


def build(rows: int, models: int, contents: Contents) -> TemplateBook:
    book, layers = TemplateBook("Severity", contents), max(AVERAGED_LAYERS, len(contents.tables.get("layer", ())))
    workings = start_workings(book)
    loss_sheets.write_records(book, "Claims", "claim", HEADERS | loss_sheets.TERM_HEADERS, _CLAIMS_NOTE, rows)
    loss_sheets.write_models(_write_setup(book, layers), workings, FAMILIES["severity"], models)
    _name_figures(workings, models, layers)
    plots = Plots(workings)

    results = loss_sheets.start_results(book, "The prices under the mixture of the models, and their ranking.")
    results.heading("Prices under the mixture")
    _write_prices(results, "prices", layers, 3)
    ranking = loss_sheets.write_ranking(results, models)
    charts.place(results, 17, (plots.of_curves("survival"), 6), (plots.qq(), len(GRID) - 6))
    results.prose("notes", 6, "note")

    details = loss_sheets.start_details(book, "How the claims were read, and more figures. One page is printed.")
    charts.place(details, 15, (plots.of_curves("excess"), 5))
    details.printed_bottom = details.row + _PRINTED_DETAILS
    loss_sheets.write_details(details, _DETAILS_PER_MODEL * models)

    write_checks(book, workings, len(CHECKS), [ranking])
    page = loss_sheets.start_signoff(book)
    _write_prices(page, "selected prices", layers, 2)
    charts.place(page, 13, (plots.of_curves("survival", 1), len(GRID)))
    signoff.finish_signoff(page, _LIMITATIONS)
    write_call(workings, "AICFITBOOK")
    purpose = "Fit loss distributions to claims with deductibles and limits, rank them, and price layers from them."
    write_about(book, purpose, STEPS, METHOD)
    return book


def _write_setup(book: TemplateBook, layers: int) -> Page:
    page = loss_sheets.start_setup(book, "What the claims are, what to price, and the models to fit.")
    page.setting("Unit", "data_unit", "Of every amount in the workbook, such as USD or EUR thousands.")
    hint = "Ground-up is the loss before the deductible. Net is the payment."
    page.setting("Amounts and limits are", "amounts_are", hint, one_of(GROUND_UP, NET))
    hint = "Smaller ground-up losses are left out. For a list of large losses, its start."
    page.setting("Fit the losses from", "fit_from", hint, format=_MONEY)
    loss_sheets.write_terms(page)
    page.setting("Splice at", "splice_at", "Amounts, as in 100k; 250k. Each adds two spliced models.", format=_MONEY)
    page.heading("Prices")
    page.setting("Years listed", "years_listed", "The years of exposure that the claims cover.", POSITIVE)
    page.setting("Or claims a year", "claims_per_year", "The losses expected in a year, if Years listed is blank.")
    hint = "The ground-up amount that those losses exceed. No threshold changes it."
    page.setting("Counted above", "counted_above", hint, format=_MONEY)
    page.setting(
        "Price per loss above", "threshold", "A ground-up amount. If blank, the least deductible.", format=_MONEY
    )
    hint = "As in 100k; 500k; 1m. Details gives the increased limit factors."
    page.setting("Limits for ILFs", "cover_limits", hint, format=_MONEY)
    for number in range(1, LEVELS + 1):
        page.setting(f"VaR level {number}", f"var_level_{number}", "", LEVEL, format="0.00%")
    page.gap()
    columns = [
        SheetColumn("attachment", "Attachment", _MONEY),
        SheetColumn("limit", "Limit, or blank for none", _MONEY),
    ]
    remedy = f"Only the {layers} shaded layers are priced. Price the others in a second copy."
    loss_sheets.write_short_list(page, "layer", columns, layers, remedy)
    loss_sheets.write_answers(page, of_amounts=True)
    return page


def _write_prices(page: Page, block: str, layers: int, lines: int) -> None:
    SheetTable(page, _PRICE_COLUMNS, 1 + layers, block.replace(" ", "_"), block)
    page.prose(f"{block} basis", lines + 1, "note")


def _name_figures(page: Page, models: int, layers: int) -> None:
    """For scripts: the figures of each row of the list of models, and those of the mixture."""
    copy_across(page, "listed", "mean", models, "cost_mean")
    for number in range(1, layers + 1):
        for key in ("cost", "se"):
            copy_across(page, "listed costs", f"{key} {number}", models, f"{key}_{number}")
    for number in range(1, LEVELS + 1):
        for key in ("var", "tvar"):
            copy_across(page, "listed tails", f"{key} {number}", models, f"{key}_{number}")
            copy_across(page, "mixture tails", f"{key} {number}", 1, f"{key}_{number}_mixture")
    copy_across(page, "averaged", "figure", 1 + AVERAGED_LAYERS + LEVELS, "averaged")
    for key in ("se", *(column.key for column in _PRICE_COLUMNS[1:])):
        copy_across(page, "prices", key, 1 + layers)
        part = "mixture" if key == "cost" else key.replace(" ", "_")
        for column, layer in enumerate(["mean", *range(1, layers + 1)], LEFT + 1):
            page.define(f"cost_{layer}_{part}", area(page.row - 1, column))

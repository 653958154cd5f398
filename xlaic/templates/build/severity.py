"""The severity template: from claims with deductibles and limits to a ranking, layer costs and VaR."""

from collections.abc import Mapping, Sequence
from typing import Any

from xlaic.templates.build import charts, details, loss_inputs, loss_results, prices, samples
from xlaic.templates.build.about import write_about
from xlaic.templates.build.checks import FlagCheck
from xlaic.templates.build.entries import LEVEL, NOT_NEGATIVE, POSITIVE, Value, one_of
from xlaic.templates.build.loss_inputs import Contents, Setting
from xlaic.templates.build.loss_workings import (
    Report,
    as_entered,
    column_entries,
    loss_ranking,
    write_candidates,
    write_loss_checks,
)
from xlaic.templates.build.page import LEFT, Page, TemplateBook
from xlaic.templates.build.requirements import Requirement, given, valid
from xlaic.templates.build.styles import SCORE, STATISTIC
from xlaic.templates.build.tables import SheetColumn, SheetTable, figure

LAYERS, POINTS, TICKS, CURVES = 5, 60, 8, 3
_SPLICES, _LIMITS = 3, 4  # cells on Setup
_EXCESS_TITLE = "Mean excess over each amount, capped at the largest claim (log scales)"
_SCALES = ("survival x", "survival y", "qq", "excess x", "excess y")
DEFAULTS: dict[str, Value] = {
    "amounts_are": "ground-up",
    "criterion": "AIC",
    "var_level_1": 0.95,
    "var_level_2": 0.99,
    "var_level_3": 0.995,
}
HEADERS = {"id": "Reference", "amount": "Amount", "deductible": "Deductible", "limit": "Limit", "count": "Count"}
_MONEY = "#,##0.00##"
_SAMPLE_LAYERS = ((25_000, 25_000), (50_000, 50_000), (100_000, 150_000), (250_000, 250_000), (500_000, None))
_CLAIMS_NOTE = (
    "One claim a row. For none, enter a deductible of 0 and leave the limit blank; an amount at its limit is censored. "
    "Count says how many claims a row stands for, if not one. The headers decide what the columns are, so you can "
    "paste your own over them: for grouped claims, From, To and Count."
)
_FAMILIES_NOTE = "As in R's actuar, with a scale and never a rate. The parameters always describe the ground-up loss."
_DATA = (
    loss_inputs.DATA_NAME,
    Setting("data_unit", "Unit", "Of every amount in the workbook, such as USD or EUR thousands."),
    Setting(
        "amounts_are",
        "Amounts and limits are",
        "Ground-up: the loss before the deductible, and the largest loss covered. Net of deductible: the payment, "
        "and the largest payment.",
        one_of("ground-up", "net of deductible"),
        is_required=True,
    ),
    Setting(
        "fit_from",
        "Fit the losses from",
        "Smaller ground-up losses are left out. For a list of large losses, its start; 0 if it has every loss.",
        NOT_NEGATIVE,
    ),
    loss_inputs.CRITERION,
)
_PRICES = (
    Setting("threshold", "Price per loss above", "A ground-up amount. Blank for the least deductible.", NOT_NEGATIVE),
    Setting("years_listed", "Years listed", "The years of exposure that the claims cover, for annual costs.", POSITIVE),
    Setting(
        "claims_per_year", "Or claims a year", "The number of losses expected in a year, if Years is blank.", POSITIVE
    ),
    Setting("counted_above", "Counted above", "The ground-up amount that those losses exceed.", NOT_NEGATIVE),
    *(Setting(f"var_level_{number}", f"VaR level {number}", "", LEVEL, "0.00%") for number in prices.LEVELS),
)
STEPS = (
    "On Claims, replace the rows with your claims, each with its deductible and limit. xlaic fits them at once.",
    "On Setup, name the data and its unit, and enter the layers to price.",
    "Read Results, then Prices and Details. On Models you can add families, or a fit of your own.",
    "Complete Sign-off, and print it.",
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
)
_LIMITATIONS = (
    "The claims are taken to be independent, complete, and at one level of inflation and development; none of that is "
    "tested. The body of the data drives the ranking, so a layer above the largest claims rests on the assumed tail. "
    "A weight is a share of support among these models, and not the probability that one is true."
)


def sample() -> Contents:
    settings: dict[str, Value] = {"data_name": "Synthetic liability claims", "data_unit": "USD", "years_listed": 15}
    return Contents(
        {**DEFAULTS, **settings},
        [list(claim.values()) for claim in samples.claims()],
        layers=[{"attachment": attachment, "limit": limit} for attachment, limit in _SAMPLE_LAYERS],
        sample="300 synthetic claims drawn from a lognormal. Replace them, and the entries on Setup.",
    )


def build(rows: int, models: int, contents: Contents | None = None) -> TemplateBook:
    from xlaic.fitting.families import FAMILIES

    families = FAMILIES["severity"]
    parameters = loss_inputs.most_parameters(families)
    contents = contents or sample()
    book, ranking, layers = TemplateBook("Severity"), loss_ranking(models), max(LAYERS, len(contents.layers))
    splices, limits = _numbered("splice_at", _SPLICES, contents), _numbered("cover_limit", _LIMITS, contents)
    setup = _setup(book, layers, splices, limits, contents)
    loss_inputs.write_records(book, "Claims", "claim", HEADERS, _CLAIMS_NOTE, rows, contents)
    loss_inputs.write_models(book, families, models, _FAMILIES_NOTE, contents)
    report = _report(book, models, layers, parameters, {"splice at": splices, "limits of cover": limits})
    unit = 'IF(TRIM(data_unit)="","as in the records",TRIM(data_unit))'
    page = write_candidates(book, ranking, response='"ground-up loss"', observation='"claim"', unit=unit)
    prices.write_workings(page, models, layers)

    results = Page(
        book, "Results", "The fit, the prices and the ranking.", "result", loss_results.WIDTHS, one_page=True
    )
    loss_results.write_headline(results, ranking, contents.source)
    prices.write_mixture(results, layers)
    charts.anchor(results, _survival_plot(report), results.row, 24, LEFT, 6)
    charts.anchor(results, _qq_plot(report), results.row, 24, LEFT + 6, 5)
    results.row += 24
    loss_results.write_ranking(results, ranking, distances=True)
    prices.write_by_model(book, models, layers)
    details.write_details(book, models, layers, len(limits), _plot_of_curves(report, "excess", _EXCESS_TITLE))

    loss_results.write_loss_signoff(
        book,
        ranking,
        data=_data_summary(),
        chart=_survival_plot(report),
        tests=[("Kolmogorov-Smirnov", "fit_ks", STATISTIC), ("Anderson-Darling", "fit_ad", SCORE)],
        figures=lambda signoff: prices.write_mixture(signoff, layers, with_chosen=True),
        limitations=_LIMITATIONS,
        points=["infinite_means"],
        parameters=parameters,
    )
    room = FlagCheck(
        f"There are no more than {layers} layers",
        f"AND(COUNTA(layer_beyond)=0,ROWS(layer_inputs)<={layers})",
        f'"Only the {layers} shaded layers on Setup are priced. Price the others in a second copy."',
    )
    write_loss_checks(page, ranking, "claim", "claims", setup, room, prices.CHECKS)
    purpose = "Fit loss distributions to claims with deductibles and limits, rank them, and price layers from them."
    write_about(book, purpose, STEPS, METHOD, contents.sample or contents.source)
    return book


def _numbered(name: str, least: int, contents: Contents) -> list[str]:
    """The names of a row of like inputs: the usual number, or as many as are filled."""
    filled = sum(each.startswith(name) for each in contents.settings)
    return [f"{name}_{number}" for number in range(1, max(least, filled) + 1)]


def _setup(
    book: TemplateBook, size: int, splices: Sequence[str], limits: Sequence[str], contents: Contents
) -> list[Requirement]:
    page = Page(book, "Setup", "What the claims are, and what to price.", "input", loss_inputs.SETUP_WIDTHS)
    required = loss_inputs.write_settings(page, "Data", _DATA, contents)
    required += loss_inputs.write_settings(page, "Prices", _PRICES, contents)
    more = [
        *_alike(splices, "Splice at", "Each amount adds two models, which take the spare rows of Models."),
        *_alike(limits, "Limit for ILFs", "Details gives the increased limit factors, relative to the first."),
    ]
    required += loss_inputs.write_settings(page, "Splices and limits", more, contents)
    page.heading("Layers of the ground-up loss")
    page.text("A layer pays the loss above its attachment, up to its limit. Leave the limit blank for none.", "note")
    columns = [
        SheetColumn("name", "Layer", '="Layer "&(ROW()-ROW(layer_header))', look="label"),
        SheetColumn("attachment", "Attachment", None, _MONEY, accepts=NOT_NEGATIVE),
        SheetColumn("limit", "Limit", None, _MONEY, accepts=POSITIVE),
    ]
    SheetTable(page, columns, size, "layer", contents.layers).as_main_input()
    page.sheet.freeze_panes = None
    return [
        *required,
        *valid("layer_attachment", "Attachment", NOT_NEGATIVE),
        *valid("layer_limit", "Limit", POSITIVE),
        given("layer_attachment", "Attachment", 'layer_limit<>""', "Give one, which may be 0, or clear the limit."),
    ]


def _alike(names: Sequence[str], label: str, hint: str) -> list[Setting]:
    return [Setting(name, f"{label} {n}", hint if n == 1 else "", POSITIVE, _MONEY) for n, name in enumerate(names, 1)]


def _report(book: TemplateBook, size: int, layers: int, parameters: int, lists: Mapping[str, Sequence[str]]) -> Report:
    settings: dict[str, Sequence[Value]] = {
        "kind": ["severity"],
        "net": ['=IF(TRIM(amounts_are)="ground-up","no","yes")'],
        "blank deductible": ["ask"],
        "fit from": [as_entered("fit_from")],
        "price above": [as_entered("threshold")],
        "claims a year": [as_entered("claims_per_year")],
        "counted above": [as_entered("counted_above")],
        "years": [as_entered("years_listed")],
        **{setting: list(map(as_entered, names)) for setting, names in lists.items()},
        "room for models": [size],
        "attachments": column_entries("layer_attachment", layers),
        "limits": column_entries("layer_limit", layers),
        "levels": [as_entered(f"var_level_{number}") for number in prices.LEVELS],
        "selected": [as_entered("selected_model")],
    }
    limits = len(lists["limits of cover"])
    report = Report(book, "Claims", size, max(size, layers, POINTS, 1 + 2 * limits), settings, parameters)
    for line in ("truncated", "censored", "bands", "amounts-above-limit", "claims-below-threshold"):
        report.line(line, f"data_{line.replace('-', '_')}", 1)
    prices.ask_for(report, layers)
    details.ask_for(report, layers, limits)
    report.line("charted", "charted", CURVES)
    for scale in _SCALES:
        report.line(f"{scale} ticks", length=TICKS)
        report.line(f"{scale} labels", length=TICKS)
    for series in (
        *(f"{plot} {part}" for plot in ("survival", "excess") for part in (*range(CURVES + 1), "layers")),
        "qq",
    ):
        report.line(f"{series} x", length=POINTS)
        report.line(f"{series} y", length=POINTS)
    report.call()
    _chart_workings(report)
    return report


def _chart_workings(report: Report) -> None:
    """Write the names of the series, and each grid line as its label and its position twice."""
    report.page.heading("For the charts, whose axes run from 0 to 1")
    named = '=IF(ranked=0," ",IF({0}=""," ",{0}))'.format
    curves = (named(f"INDEX(charted,1,{number})") for number in range(1, CURVES + 1))
    report.write("names", ["Claims (Kaplan-Meier)", *curves, "A perfect fit", "Ends of the layers"])
    report.write("ends", [0, 1])
    for scale in _SCALES:
        for tick in range(1, TICKS + 1):
            label, position = (report.reference(f"{scale} {line}", tick, tick) for line in ("labels", "ticks"))
            report.write(f"{scale} {tick}", [named(label), *[f"=IF(ranked=0,0,N({position}))"] * 2])


def _grid(report: Report, across: str, up: str) -> tuple[Sequence[charts.Path], Sequence[charts.Path]]:
    ends, ticks = report.reference("ends", 1, 2), range(1, TICKS + 1)

    def parts(line: str) -> tuple[str, str]:
        return report.reference(line, 1, 1), report.reference(line, 2, 3)

    upright = [charts.Path(label, position, ends) for label, position in (parts(f"{across} {n}") for n in ticks)]
    level = [charts.Path(label, ends, position) for label, position in (parts(f"{up} {n}") for n in ticks)]
    return upright, level


def _path(report: Report, series: str, name: int) -> charts.Path:
    across, up = (report.reference(f"{series} {letter}", 1, POINTS) for letter in "xy")
    return charts.Path(report.reference("names", name, name), across, up)


def _plot_of_curves(report: Report, plot: str, title: str) -> Any:
    dots, *curves = (_path(report, f"{plot} {number}", number + 1) for number in range(CURVES + 1))
    grid, layers = _grid(report, f"{plot} x", f"{plot} y"), _path(report, f"{plot} layers", CURVES + 3)
    return charts.log_plot((title, "Ground-up loss", ""), dots, curves, *grid, marks=layers)


def _survival_plot(report: Report) -> Any:
    return _plot_of_curves(report, "survival", "Chance that a loss exceeds each amount (log scales)")


def _qq_plot(report: Report) -> Any:
    ends = report.reference("ends", 1, 2)
    diagonal = charts.Path(report.reference("names", CURVES + 2, CURVES + 2), ends, ends)
    titles = ("QQ plot (log scales)", "The model's quantile", "The claims' quantile")
    return charts.log_plot(titles, _path(report, "qq", 2), [diagonal], *_grid(report, "qq", "qq"))


def _data_summary() -> str:
    name = 'IF(TRIM(data_name)="","",TRIM(data_name)&". ")'
    unit = 'IF(TRIM(data_unit)="",""," in "&TRIM(data_unit))'
    terms = f'{figure("data_truncated")}&" with a deductible and "&{figure("data_censored")}&" at the limit. "'
    form = f'IF(data_bands="",", "&TRIM(amounts_are)&"; "&{terms},", grouped in "&data_bands&" bands. ")'
    notes = loss_results.sentences("data_claims_below_threshold", "data_amounts_above_limit")
    return f'{name}&{figure("data_n")}&" claims"&{unit}&{form}&{notes}&"Check totals: "&data_fingerprint'

"""The compare template: rank fits from any software, rescale them, and mend different samples."""

from xlaic.display.compare import CHECKS
from xlaic.statistics import CRITERIA
from xlaic.templates.build import charts, fits, samples, signoff
from xlaic.templates.build.about import write_about
from xlaic.templates.build.checks import write_checks
from xlaic.templates.build.entries import NOT_NEGATIVE, NUMBER, YES_NO, listed_in, one_of
from xlaic.templates.build.examples import write_examples
from xlaic.templates.build.page import GRID, LEFT, Contents, Page, TemplateBook, area
from xlaic.templates.build.ranking import WEIGHT_NOTE, ranking_columns, weights_chart
from xlaic.templates.build.styles import SCORE, WHOLE, Style
from xlaic.templates.build.tables import SheetColumn, SheetTable
from xlaic.templates.build.workings import start_workings, write_call

FITS_PER_LIST, MOST_LISTS = 5, 20  # the capacity of Records grows with that of Fits
_PRINTED_RECORDS, _PRINTED_LISTS = 45, 4
_RESCALED_SHOWN = 10
_DEFAULTS = {"criterion": "AIC"}
_SAMPLE_BASIS = {
    "data": "Synthetic motor claims",
    "response": "claim amount",
    "observation": "claim",
    "unit": "USD",
    "likelihood": "full",
}
_LIST_FACTS = (
    ("label", "Model", None),
    ("k", "k", NOT_NEGATIVE),
    ("unit", "Unit", None),
    ("refitted", "Refitted", YES_NO),
)
STEPS = (
    "On Fits, clear any sample. Type or paste each model's label with its loglik, k and n, or with just its AIC.",
    "Read Ranking. Pick any two models there to read their evidence ratio.",
    "Back on Fits, fill in the basis, from data to likelihood. The flag is amber until you do, green if the models "
    "agree in it, and red if they do not. The line under the flag says what to do next.",
    "Complete Sign-off, and print it.",
)
METHOD = (
    (
        "Comparable scores",
        "Scores compare only if they describe the same records and the same response, in the same unit and under "
        "the same kind of likelihood. xlaic reads what Fits declares and stops the ranking on a conflict.",
    ),
    ("Weights", WEIGHT_NOTE),
    (
        "Evidence ratio",
        "exp(Δ/2), where Δ is the difference between two models' scores. It is neither a likelihood ratio nor a "
        "Bayes factor.",
    ),
    (
        "Another unit, or logs",
        "A density has a unit. Going from thousands to ones takes ln 1000 off the log-likelihood for each amount that "
        "was observed exactly, and going from ln y to y takes off the sum of ln y. Censored records do not move.",
    ),
    (
        "Different samples",
        "A model with more records has more terms in its log-likelihood, and no penalty makes up for that. The "
        "remedy is to refit on the common records. Until every model is refitted, the ranking there is provisional.",
    ),
)
_LIMITATIONS = (
    "What Fits declares is taken on trust, and so is that each fit is at its maximum. The ranking is relative: the "
    "leader may still fit badly. Neither AIC nor BIC allows for a search over many more models than are listed."
)


def empty() -> Contents:
    return Contents(_DEFAULTS)


def sample() -> Contents:
    """All of it is on the first screen of Fits, so that clearing that leaves nothing behind."""
    about = (
        "Five regressions, fitted by maximum likelihood to 150 synthetic motor claims. Lognormal beats gamma and the "
        "car's power matters, but the driver's age does not earn its extra parameter."
    )
    rows = [{**_SAMPLE_BASIS, **fit} for fit in samples.stored("compare")]
    return Contents(_DEFAULTS, {"fit": rows}, source=about, is_sample=True)


def build(rows: int, models: int, contents: Contents) -> TemplateBook:
    book, lists = TemplateBook("Compare", contents), min(models // FITS_PER_LIST, MOST_LISTS)
    workings = start_workings(book)
    fits.write_fits(book, models)
    _write_records(book, rows, lists)
    rankings = [_write_ranking(book, models), _write_common(book, lists)]
    write_checks(book, workings, len(CHECKS), rankings)
    _write_signoff(book, models)
    if contents.is_sample or not contents.tables:
        write_examples(book)
    write_call(workings, "AICRANKBOOK")
    write_about(book, "Rank fitted models by AIC and BIC, once their scores are shown to be comparable.", STEPS, METHOD)
    return book


def _write_records(book: TemplateBook, rows: int, lists: int) -> None:
    """A pair of columns for each model."""
    purpose = "Only for models fitted on different records: each one's log-likelihood for every record, in any order."
    page = Page(book, "Records", purpose, "input", (14, *[13] * 2 * lists))
    for label, hint in (
        ("Data", "The name of the sample."),
        ("Response", "What is modelled, such as claim amount."),
        ("Observation", "What one record is, such as a claim."),
        ("Likelihood", "Enter full if every constant is kept."),
    ):
        page.setting(label, f"records_{label.lower()}", hint, spans=(1, 2))
    page.text(
        "Under Refitted, answer yes once a model has been fitted on just the records that all of them have.", "note"
    )
    numbers = range(1, lists + 1)
    for key, label, accepts in _LIST_FACTS:
        page.put(page.row, LEFT, label, Style("label"))
        for number in numbers:
            name, column = f"record_{key}_{number}", LEFT + 2 * number - 1
            page.put(page.row, column, None, Style("input"), 2)
            page.accept(area(page.row, column), accepts)
            page.define(name, area(page.row, column))
            book.call.pass_cell(name, label, page.name, listed_as=f"record_{key}")
        page.advance()
    columns = []
    for number in numbers:
        columns.append(SheetColumn(f"id_{number}", "ID"))
        columns.append(SheetColumn(f"loglik_{number}", "Log-likelihood", "0.0000", accepts=NUMBER))
    table = SheetTable(page, columns, rows, "record", left=LEFT + 1)
    table.pass_as(
        "second", "Move or clear them, or make more room with xlaic new compare --rows, or --models for more lists."
    )
    page.printed_bottom = table.top + min(rows, _PRINTED_RECORDS) - 1
    page.printed_right = LEFT + 2 * min(lists, _PRINTED_LISTS)


def _write_ranking(book: TemplateBook, size: int) -> SheetTable:
    purpose = "The models on Fits, best first, and the evidence ratio of any two."
    page = Page(book, "Ranking", purpose, "result", (5, 24, 4, 7, 9.5, 9.5, 7.5, 8, 9.5, 8, 1, 35))
    page.prose("headline", 2, "lead")
    page.prose("ratio", 2)
    page.gap()
    for label, name, hint, accepts in (
        ("Rank by", "criterion", "BIC is shown beside it.", one_of(*CRITERIA)),
        ("Evidence ratio of", "pick_first", "Pick from the list. If blank, the leader.", listed_in("order_model")),
        ("Against", "pick_second", "If blank, the best of the others.", listed_in("order_model")),
        ("Unit wanted", "unit_wanted", "Such as USD. Only if a fit is marked to be rescaled.", None),
        ("Set to rank", "set_shown", "Only if the set column of Fits names several sets.", None),
    ):
        page.setting(label, name, hint, accepts, spans=(2, 4))
    page.heading("Ranking")
    table = SheetTable(page, ranking_columns(), size, "order", "ranking")
    charts.anchor(page, weights_chart(table), table.top - 1, 13, page.right, 1)
    page.text(WEIGHT_NOTE, "note")
    page.prose("notes", 3, "note")
    page.heading("Fits that are marked to be rescaled")
    columns = [
        SheetColumn("model", "Model", span=2),
        SheetColumn("fitted in", "Fitted in", span=3),
        SheetColumn("exact", "Exact amounts", WHOLE),
        SheetColumn("gain", "Log-lik. changes by", SCORE, span=2),
        SheetColumn("before", "Score before", SCORE),
        SheetColumn("after", "Score after", SCORE),
    ]
    SheetTable(page, columns, max(_RESCALED_SHOWN, size // 2), "rescale", "rescaled")
    return table


def _write_common(book: TemplateBook, size: int) -> SheetTable:
    page = Page(
        book, "Common records", "The models on Records, ranked on the records that they all have.", "result", GRID
    )
    page.prose("common headline", 3, "lead")
    page.heading("Ranking on the common records")
    table = SheetTable(page, ranking_columns(label_span=3), size, "common_order", "common")
    page.heading("What the different samples made it seem")
    page.prose("reversal", 2)
    columns = [
        SheetColumn("model", "Model", span=3),
        SheetColumn("pasted", "Records pasted", WHOLE),
        SheetColumn("left out", "Left out", WHOLE),
        SheetColumn("refitted", "Refitted", align="right"),
        SheetColumn("score", "Seeming AIC", SCORE, span=2),
        SheetColumn("seeming delta", "Behind, as pasted", SCORE, span=2),
        SheetColumn("delta", "Behind, on the common records", SCORE, span=2),
    ]
    SheetTable(page, columns, size, "seeming", "seeming")
    page.heading("Records left out, since some other model lacks them")
    page.prose("left out", 30)
    return table


def _write_signoff(book: TemplateBook, size: int) -> None:
    page = signoff.start_signoff(book, "signed_order_model", 2)
    page.heading("Models considered")
    page.prose("considered", 4)
    SheetTable(page, ranking_columns(label_span=3), size, "signed_order", "candidates")
    signoff.described(page, "Not declared, so not compared", "undeclared", 2)
    signoff.finish_signoff(page, _LIMITATIONS)

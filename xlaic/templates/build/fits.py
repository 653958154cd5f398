"""Compare: the Fits sheet."""

from xlaic.display.compare import RESCALE, SUM_OF_LOGS
from xlaic.statistics import CRITERIA
from xlaic.templates.build.entries import COUNT, NOT_NEGATIVE, NUMBER, POSITIVE, YES_NO, Verbatim, one_of
from xlaic.templates.build.page import LEFT, Page, TemplateBook
from xlaic.templates.build.styles import LOGLIK, SCORE, WHOLE, Style
from xlaic.templates.build.tables import SheetColumn, SheetTable, widths
from xlaic.templates.build.workings import keep_sample


def _text(key: str, width: float = 13, *usual: str) -> SheetColumn:
    return SheetColumn(key, key, width=width, accepts=one_of(*usual, strict=False) if usual else None)


def _score(key: str) -> SheetColumn:
    return SheetColumn(f"stated_{key.lower()}", key, SCORE, 10, NUMBER)


# The first two groups fill the first screen, and are enough for a green flag.
GROUPS = {
    "The fit: give loglik, k and n, or just a score": (
        _text("model", 23),
        SheetColumn("loglik", "loglik", LOGLIK, 11, NUMBER),
        SheetColumn("k", "k", width=11, accepts=NOT_NEGATIVE, align="right"),
        SheetColumn("n", "n", WHOLE, 9, COUNT),
        _score("AIC"),
        _score("BIC"),
    ),
    "Its basis: the same for every model, or the scores do not compare": (
        _text("data", 21),
        _text("response", 13),
        _text("observation", 12),
        _text("unit", 14),
        _text("likelihood", 14, "full", "kernel"),
    ),
    "Only for a fit in another unit or on logs": (
        _text("transform", 11, "none", "ln", "log10"),
        SheetColumn("rescale", RESCALE, width=9, accepts=YES_NO),
        SheetColumn("n_exact", "n_exact", WHOLE, 13, COUNT),
        # Not sum_ln, which describes the data as fitted, and so for a fit on logs is the sum of ln ln y.
        SheetColumn("sum_of_logs", SUM_OF_LOGS, LOGLIK, 20, NUMBER),
    ),
    "Only to exclude a model or waive a rule": (
        SheetColumn("use", "use", width=10, accepts=YES_NO),
        _text("reason", 30),
        _text("waive", 16),
    ),
    "Optional: more of the basis. Fill a column for every model or for none": (
        _text("fingerprint", 46),
        _text("truncation"),
        _text("censoring"),
        _text("case_weights", 14),
        _text("measure", 11, "density", "mass"),
        _text("method", 11, "ML", "REML", "quasi", "moments"),
        _text("fixed_effects", 18),
        _text("converged", 12, "yes", "no"),
        _text("software", 20),
    ),
    "Optional: other columns that xlaic reads": (
        _text("set"),
        _text("terms", 20),
        _text("rescaled", 10),
        SheetColumn("sum_ln", "sum_ln", LOGLIK, 12, NUMBER),
        SheetColumn("chat", "chat", "0.000", 9, POSITIVE),
        *map(_score, ("AICc", "QAIC", "QAICc")),
    ),
}
HINTS = {
    "model": "Any label",
    "loglik": "At its maximum",
    "k": "Parameters",
    "n": "Records",
    "stated_aic": "If no loglik",
    "stated_bic": "If known",
    "data": "Which records were fitted",
    "response": "What is modelled",
    "observation": "What one record is",
    "unit": "Of the response",
    "likelihood": "full keeps all constants",
    "transform": "ln if fitted to ln y",
    "rescale": "yes to convert",
    "n_exact": "Only if some are censored",
    "sum_of_logs": "In the unit wanted",
    "use": "no drops it",
    "reason": "Why it is excluded, or the rule waived",
    "waive": "The name of a rule",
}
COLUMNS = tuple(column for group in GROUPS.values() for column in group)
STATED = {name: f"stated_{name.lower()}" for name in CRITERIA}


def write_fits(book: TemplateBook, size: int) -> None:
    extras = [SheetColumn(key, Verbatim(header), width=24) for key, header in book.contents.headers.items()]
    groups = {**GROUPS, "Carried along": extras}
    columns = [*COLUMNS, *extras]
    purpose = "One fitted model a row, as your software printed it. The columns after likelihood are seldom needed."
    page = Page(book, "Fits", purpose, "input", widths(columns))
    left = LEFT
    for title, group in groups.items():
        if group:
            page.put(page.row, left, title, Style("band"), len(group))
            left += len(group)
    page.advance()
    for place, column in enumerate(columns, LEFT):
        side = Style(format=column.format, align=column.align).side
        page.put(page.row, place, HINTS.get(column.key), Style("hint", align=side, wrap=True))
    page.advance(2)
    table = SheetTable(page, columns, size, "fit")
    table.pass_as("first", "Move or clear them, or make more room with xlaic new compare --models.")
    keep_sample(book, "fit", [column.key for column in columns], ["loglik"], ["model", "data"])
    page.printed_right = table.places["n_exact"]
    page.sheet.freeze_panes = f"C{table.top}"

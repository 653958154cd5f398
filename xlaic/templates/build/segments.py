"""The segments template: rank a log of runs within each set, and weigh one pooled model against a split."""

from xlaic.display.segments import CHECKS
from xlaic.reading.fingerprint import fingerprint
from xlaic.templates.build import charts, samples, signoff
from xlaic.templates.build.about import write_about
from xlaic.templates.build.checks import write_checks
from xlaic.templates.build.entries import COUNT, NOT_NEGATIVE, NUMBER, YES_NO, listed_in, one_of
from xlaic.templates.build.page import GRID, Contents, Page, Record, TemplateBook
from xlaic.templates.build.ranking import WEIGHT_NOTE, ranking_columns, weights_chart
from xlaic.templates.build.styles import LOGLIK, SCORE, SHARE, WHOLE
from xlaic.templates.build.tables import SheetColumn, SheetTable, widths
from xlaic.templates.build.workings import keep_sample, start_workings, write_call

_RUNS_PER_SET = 4  # on Rankings, when every set is in use
_PRINTED_RUNS = 34
_LOG_COLUMNS = (
    SheetColumn("set", "set", width=14, accepts=listed_in("set_name")),
    SheetColumn("model", "model", width=24),
    SheetColumn("loglik", "loglik", LOGLIK, 13, NUMBER),
    SheetColumn("k", "k", width=6, accepts=NOT_NEGATIVE, align="right"),
    SheetColumn("n", "n", WHOLE, 10, COUNT),
    SheetColumn("data", "data", width=27),
    SheetColumn("response", "response", width=13),
    SheetColumn("observation", "observation", width=13),
    SheetColumn("unit", "unit", width=9),
    SheetColumn("likelihood", "likelihood", width=11, accepts=one_of("full", "kernel", strict=False)),
    SheetColumn("method", "method", width=9, accepts=one_of("ML", "REML", "quasi", strict=False)),
    SheetColumn("converged", "converged", width=11, accepts=one_of("yes", "no", strict=False)),
    SheetColumn("use", "use", width=7, accepts=YES_NO),
    SheetColumn("reason", "reason", width=32),
    *(SheetColumn(key, key, width=13) for key in ("transform", "truncation", "censoring", "case_weights", "measure")),
    *(SheetColumn(key, key, width=13) for key in ("fixed_effects", "software")),
)
_PART_COLUMNS = (
    SheetColumn("set", "Set", span=2),
    SheetColumn("role", "Role"),
    SheetColumn("model", "Run", span=4),
    SheetColumn("k", "k", align="right"),
    SheetColumn("n", "n", WHOLE),
    SheetColumn("loglik", "Log-lik.", SCORE),
    SheetColumn("score", "AIC", SCORE),
    SheetColumn("bic", "Own BIC", SCORE),
)
STEPS = (
    "On Sets, name each set of runs. Mark the whole portfolio as pooled and each of its parts as a segment. "
    "Give their fingerprints, which show whether the segments make up the whole.",
    "On Log, clear any sample and paste every run with its set, in any order. Give one model the same label in every "
    "set. Keep failed runs, with use set to no.",
    "Read Rankings for the leaders of each set. The last columns of Log show the weight of every run.",
    "Read Pooled or split. Then complete Sign-off, and print it.",
)
METHOD = (
    (
        "Sets",
        "Runs compare only within a set, where they must share their records, response and unit. A conflict stops "
        "that set's ranking and leaves the others standing.",
    ),
    (
        "Pooled against split",
        "One run from each of several disjoint segments makes a single model of the whole, whose log-likelihood and "
        "k are the sums. So AIC adds over segments, provided that they make up the pooled records, "
        "on one basis. REML fits cannot be weighed in this way, since the split has other fixed effects.",
    ),
    (
        "Like with like",
        "Every segment carries the same model: the one with the least total AIC among those that were run in all the "
        "sets. Segments that each took their own best run would gain by the choice, which AIC does not charge for.",
    ),
    (
        "BIC does not add",
        "Its penalty is k ln n with n for the whole. Adding the segments' own BICs charges each parameter too "
        "little, and favours the split.",
    ),
    ("Weights", WEIGHT_NOTE),
)
_LIMITATIONS = (
    "What Sets and Log declare is taken on trust, and goodness of fit is not tested. A pooled model with interactions "
    "may match the split with fewer parameters."
)


def empty() -> Contents:
    return Contents({})


def sample() -> Contents:
    policies = samples.portfolio()
    sets: list[Record] = []
    for name in ("All regions", *samples.REGIONS):
        counts = [each["count"] for each in policies if name in ("All regions", each["region"])]
        sets.append({"name": name, "role": "segment" if sets else "pooled", "fingerprint": fingerprint(counts)})
    basis = {"response": "claim count", "observation": "policy", "unit": "claims", "likelihood": "full"}
    runs = [
        {**run, **basis, "data": f"Synthetic motor, {run['set']}", "method": "ML", "converged": "yes"}
        for run in samples.stored("segments")
    ]
    about = (
        "Poisson GLMs, fitted by maximum likelihood to 6,000 synthetic policies in three regions. Replace all of it."
    )
    return Contents({}, {"set": sets, "run": runs}, source=about, is_sample=True)


def build(rows: int, models: int, contents: Contents) -> TemplateBook:
    book = TemplateBook("Segments", contents)
    workings = start_workings(book)
    _write_sets(book, models)
    _write_log(book, rows)
    by_set = _write_rankings(book, models)
    write_checks(book, workings, len(CHECKS), [_write_split(book, models), by_set])
    _write_signoff(book, models)
    write_call(workings, "AICRANKBOOK")
    purpose = "Rank a log of GLM runs set by set, and weigh one pooled model against a model for each segment."
    write_about(book, purpose, STEPS, METHOD)
    return book


def _write_sets(book: TemplateBook, size: int) -> None:
    columns = [
        SheetColumn("name", "Set", width=24),
        SheetColumn("role", "Role", width=12, accepts=one_of("pooled", "segment", "other")),
        SheetColumn("run", "Run to carry forward", width=30),
        SheetColumn("fingerprint", "Fingerprint", width=56),
    ]
    purpose = "Every set on Log. One may be pooled, with two or more segments that together make it up."
    page = Page(book, "Sets", purpose, "input", widths(columns))
    page.text(
        "Leave the run blank for xlaic to choose. A fingerprint is AICFINGERPRINT of the set's responses.", "note"
    )
    table = SheetTable(page, columns, size, "set")
    table.pass_as("second", "Move or clear them, or make more room with xlaic new segments --models.")


def _write_log(book: TemplateBook, rows: int) -> None:
    book.call.reserve("runs", rows)
    results = [
        SheetColumn("margin", "", width=2, look="body"),
        SheetColumn("delta", "Δ AIC", SCORE, 10, formula=book.call.beside("runs", "delta", "run_header")),
        SheetColumn("weight", "Weight", SHARE, 10, formula=book.call.beside("runs", "weight", "run_header")),
    ]
    columns = [*_LOG_COLUMNS, *results]
    purpose = "One run a row, in any order. Use the full log-likelihood, and count any dispersion in k."
    page = Page(book, "Log", purpose, "input", widths(columns))
    table = SheetTable(page, columns, rows, "run")
    table.pass_as("first", "Move or clear them, or make more room with xlaic new segments --rows.")
    keep_sample(book, "run", [column.key for column in columns], ["loglik"], ["model", "data"])
    page.sheet.freeze_panes = f"A{table.top}"
    page.printed_bottom, page.printed_right = table.top + min(rows, _PRINTED_RUNS) - 1, table.places["use"]


def _write_rankings(book: TemplateBook, size: int) -> SheetTable:
    purpose = "The best runs of each set. Scores and weights compare only within a set."
    page = Page(book, "Rankings", purpose, "result", (20, 6, 30, 5, 9, *[10.5] * 5))
    titles = {"model": "Run", "score": "AIC", "delta": "Δ AIC", "weight": "AIC weight"}
    columns = [column._replace(header=titles.get(column.key, column.header)) for column in ranking_columns("bic")]
    return SheetTable(page, [SheetColumn("set", "Set", look="key"), *columns], size * _RUNS_PER_SET, "top", "rankings")


def _write_split(book: TemplateBook, size: int) -> SheetTable:
    purpose = "One model for the whole portfolio, against the same model fitted to each segment."
    page = Page(book, "Pooled or split", purpose, "result", GRID)
    page.prose("headline", 2, "lead")
    page.heading("Ranking")
    table = SheetTable(page, ranking_columns(label_span=3), 2, "split_order", "split")
    page.text(WEIGHT_NOTE, "note")
    charts.place(page, 9, (weights_chart(table), len(GRID)))
    page.heading("What the two are made of")
    page.prose("sums", 2)
    SheetTable(page, _PART_COLUMNS, size, "part", "parts")
    return table


def _write_signoff(book: TemplateBook, size: int) -> None:
    page = signoff.start_signoff(book, "split_order_model", 2)
    page.heading("Pooled or split")
    page.prose("headline", 2)
    SheetTable(page, ranking_columns(label_span=3), 2, block="split")
    page.gap()
    SheetTable(page, _PART_COLUMNS, size, block="parts")
    signoff.described(page, "Runs excluded", "excluded", 3)
    signoff.described(page, "Not declared, so not compared", "undeclared", 2)
    signoff.finish_signoff(page, _LIMITATIONS)

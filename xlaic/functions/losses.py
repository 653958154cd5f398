"""Fitting and pricing loss distributions. These functions alone need NumPy and SciPy, and import them when called."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from xlaic.engine.findings import Finding, Refused
from xlaic.engine.rules import RuleBook
from xlaic.functions.arguments import CRITERION, SET, bad_argument, candidates, number
from xlaic.functions.definition import (
    FUNCTIONS,
    Argument,
    Block,
    Parameter,
    Result,
    as_block,
    function,
    is_block,
)
from xlaic.functions.ranking import refusal_line, status_item
from xlaic.reading.cells import VALUE_ERROR, Cell, CellError, fold, is_blank, key, to_text

if TYPE_CHECKING:
    from xlaic.losses.distributions.curves import Loss
    from xlaic.losses.fits.results import Results
    from xlaic.losses.requests.answers import Answers, Question
    from xlaic.losses.requests.options import Options
    from xlaic.losses.requests.sample import Sample
    from xlaic.reading.listing.forms import Kind

_WIDEST = 500
_LONGEST_TEXT = 255  # Excel may refuse an array that holds a longer one
_FAMILIES = Parameter(
    "families",
    'Names in a range or with commas between them, "all" or "extended". If omitted: the usual ones.',
    "range",
    True,
)
_SEVERITY_OPTIONS = (
    _FAMILIES,
    Parameter("layers", 'A layer such as "5m xs 5m", or a range of them. Each gets a column of costs.', "range", True),
    Parameter("threshold", "Fit only the losses from this amount up. 0 says that none were left out.", optional=True),
    Parameter("net", "TRUE if amounts and limits are net of the deductible.", optional=True),
    Parameter("unit", 'The unit of the amounts, such as "USD thousands".', optional=True),
    Parameter("price_above", "Price per loss above this amount. If omitted: the least deductible.", optional=True),
)
_ANSWERS = (
    Parameter("leave_out", 'Records to leave out, such as "blank, negative, below-deductible".', "range", True),
    Parameter("columns", 'What columns are, such as "amount=Paid; other=Status", or a range of such.', "range", True),
)
_TERMS = (
    Parameter("by", 'Columns of classes, such as "region; cover", or a range of their headers.', "range", True),
    Parameter("trend", '"estimate", or a rate such as 4%, or 0. If omitted: estimated only with `by`.', optional=True),
    Parameter("price_year", "The year to price. If omitted: the latest listed.", optional=True),
)
_CURVE = (
    Parameter(
        "table",
        "A candidate table with its header row, and the columns family, p1, p2 and so on.",
        "range",
        kind="table",
    ),
    Parameter("model", "A model's label. If omitted: the mixture of all the models by weight.", optional=True),
    Parameter("threshold", "Count only the losses above this. If omitted: the table's truncation.", optional=True),
    CRITERION,
    SET,
    Parameter("of_class", 'A class such as "region=north". If omitted: the mix of all the classes.', optional=True),
)


def _records(help: str) -> Parameter:
    return Parameter("records", help, "range", kind="records")


@function(
    _records("Claims under the headers amount, deductible, limit, count; or from, to, count."),
    *_SEVERITY_OPTIONS,
    *_ANSWERS,
    *_TERMS,
    example='=AICFIT(A1:C501, "all", "5m xs 5m")',
    returns_array=True,
)
def aicfit(rules: RuleBook, records: Block, *options: Argument) -> Result:
    """Fits severity curves to claims, and gives their candidate table with tests of fit and layer costs."""
    return _numbered(fit_results(rules, "severity", records, _named("AICFIT", options)).table)


@function(
    _records("Counts under the header claims, and optionally exposure and count."),
    _FAMILIES,
    *_ANSWERS,
    *_TERMS,
    example="=AICFITCOUNTS(A1:B501)",
    returns_array=True,
)
def aicfitcounts(rules: RuleBook, records: Block, *options: Argument) -> Result:
    """Fits frequency distributions to claim counts, and gives their candidate table with a test of fit."""
    return _numbered(fit_results(rules, "frequency", records, _named("AICFITCOUNTS", options)).table)


def _numbered(table: Block) -> Block:
    """Each fit says how many there are, so that whatever reads an array that was entered too short can refuse it."""
    header, *rows = table
    at = header.index("reason")
    numbers = (row[at] or f"{number} of {len(rows)} fits" for number, row in enumerate(rows, 1))
    return header, *((*row[:at], number, *row[at + 1 :]) for row, number in zip(rows, numbers, strict=True))


@function(
    _records("The records, as given to AICFIT or AICFITCOUNTS."),
    *_SEVERITY_OPTIONS,
    Parameter("item", 'Which finding to show, counted from 1, or "status" for the status alone.', optional=True),
    Parameter("kind", '"severity" (default) for AICFIT, or "frequency" for AICFITCOUNTS.', optional=True),
    *_ANSWERS,
    *_TERMS,
    example="=AICFITCHECK(A1:C501)",
    on_refusal=refusal_line,
)
def aicfitcheck(rules: RuleBook, records: Block, *arguments: Argument) -> Result:
    """The status of a fit and its first finding, as text: a bad row, or a price that is far from the experience."""
    given = _named("AICFITCHECK", arguments)
    item, kind = _first(given["item"]), _first(given["kind"])
    if key(kind) not in ("", "severity", "frequency"):
        raise bad_argument(rules, "kind", kind, '"severity" or "frequency"')
    of: Kind = "frequency" if key(kind) == "frequency" else "severity"
    return _status(rules, item, lambda: fit_results(rules, of, records, given))


@function(
    _records("Claims, as for AICFIT."),
    _FAMILIES._replace(help='Names in a range or with commas between them, or "all". If omitted: the extended set.'),
    Parameter("layers", 'A layer such as "5m xs 5m", or a range of them.', "range", True),
    *_SEVERITY_OPTIONS[2:],
    *_ANSWERS,
    Parameter("years", "The years that the claims cover, for annual costs.", optional=True),
    Parameter("claims_per_year", 'Or the losses expected in a year, as in "26.5 above 1.2m".', optional=True),
    Parameter("splice_at", "An amount, or a range of them. Each adds curves that are spliced there.", "range", True),
    Parameter("limits", 'Limits for increased limit factors, in a range or as in "100k,500k,1m".', "range", True),
    Parameter("part", 'The table to give, such as "prices" (default), "classes" or "check".', optional=True),
    _TERMS[0],
    _TERMS[1]._replace(help="A rate a year such as 4%, or 0 for none. If omitted: estimated from any years."),
    _TERMS[2],
    example='=AICPRICE(A1:C501, , "5m xs 5m", , , , , , , 14)',
    returns_array=True,
)
def aicprice(rules: RuleBook, records: Block, *arguments: Argument) -> Result:
    """Fits curves to claims, and gives each layer's price with its 95% interval, experience and annual cost."""
    from xlaic.losses.fits.figures import PARTS
    from xlaic.losses.fits.table import table_cell

    given = _named("AICPRICE", arguments)
    part = _first(given["part"])
    if key(part) not in ("", "check", *PARTS):
        raise bad_argument(rules, "part", part, f"one of {', '.join(PARTS)} and check")
    if key(part) == "check":
        return _status(rules, None, lambda: fit_results(rules, "severity", records, given))
    rows = PARTS[key(part) or "prices"](fit_results(rules, "severity", records, given))
    return tuple(tuple(map(table_cell, row)) for row in rows)


def _status(rules: RuleBook, item: Cell, fit: Callable[[], "Results"]) -> str:
    try:
        verdict = fit().verdict
    except Refused as refusal:
        return status_item(rules, "refused", refusal.findings, item)
    return status_item(rules, str(verdict.status), verdict.findings, item)


@function(
    Parameter(
        "attachment",
        "Where the layer starts on the ground-up loss, or a range of such amounts.",
        "values",
        kind="subject",
    ),
    Parameter("limit", "The most that the layer pays, or a range like that of attachment. Blank for none.", "values"),
    *_CURVE,
    example="=AICLAYER(5000000, 5000000, E1:AF10)",
    returns_array=True,
)
def aiclayer(rules: RuleBook, attachment: Argument, limit: Argument, table: Block, *choice: Cell) -> Result:
    """A layer's expected payment per loss above the threshold. #NUM! if it is infinite."""
    loss = _loss(rules, table, *choice)

    def cost(bottom: Cell, size: Cell) -> float:
        is_unlimited = is_blank(size) or rules.vocabulary.value("censoring", size) == "none"
        width = math.inf if is_unlimited else number(rules, "limit", size, "0 or more, or blank for none", least=0)
        return loss.cost(number(rules, "attachment", bottom, "0 or more", least=0), width)

    if not is_block(limit):
        return _each(attachment, lambda bottom: cost(bottom, limit))
    if not is_block(attachment):
        return _each(limit, lambda size: cost(attachment, size))
    if list(map(len, attachment)) != list(map(len, limit)):
        raise rules.refusal("argument-wrong", name="limit", value="another shape", wanted="shaped like attachment")
    limits = zip(attachment, limit, strict=True)
    return tuple(tuple(_entry(cost, *pair) for pair in zip(*rows, strict=True)) for rows in limits)


@function(
    Parameter("x", "An amount, or a range of amounts.", "values", kind="subject"),
    *_CURVE,
    example='=AICSURVIVAL(1000000, E1:AF10, "Burr")',
    returns_array=True,
)
def aicsurvival(rules: RuleBook, x: Argument, table: Block, *choice: Cell) -> Result:
    """The chance that a loss above the threshold exceeds x."""
    loss = _loss(rules, table, *choice)
    return _at_once(x, lambda cell: number(rules, "x", cell), lambda amounts: loss.survival(amounts).tolist())


@function(
    Parameter("p", "A level from 0 to below 1, or a range of levels.", "values", kind="subject"),
    *_CURVE,
    example="=AICQUANTILE(0.995, E1:AF10)",
    returns_array=True,
)
def aicquantile(rules: RuleBook, p: Argument, table: Block, *choice: Cell) -> Result:
    """The amount that a loss above the threshold stays below with chance p: the VaR of one loss."""
    loss, wanted = _loss(rules, table, *choice), "from 0 to below 1"

    def level(cell: Cell) -> float:
        value = number(rules, "p", cell, wanted, least=0)
        if value >= 1:
            raise bad_argument(rules, "p", cell, wanted)
        return value

    return _at_once(p, level, lambda levels: loss.quantile(levels).tolist())


@function(*_CURVE, example="=AICCURVECHECK(E1:AF10)", on_refusal=refusal_line)
def aiccurvecheck(rules: RuleBook, table: Block, *choice: Cell) -> Result:
    """OK, or the reason why AICLAYER, AICSURVIVAL and AICQUANTILE refuse a table."""
    _loss(rules, table, *choice)
    return "OK"


@function(
    _records("The records under their header row. The first column may hold references."),
    Parameter("models", "Rows of label, family, p1, p2, p3, loglik, n, k, use and reason, with no header.", "range"),
    Parameter("settings", 'Rows of a name and its values, such as "attachments" and an amount for each.', "range"),
    Parameter("lines", 'A column with the names of the lines wanted, such as "loglik" and "cost 1".', "range"),
    Parameter("width", "How many cells each line is to have, from 1 to 500."),
    example="=AICFITREPORT(A1:D501, F2:O9, Q1:V4, X1:X40, 10)",
    returns_array=True,
)
def aicfitreport(rules: RuleBook, records: Block, models: Block, settings: Block, lines: Block, width: Cell) -> Result:
    """The results behind the severity and frequency workbooks of release 0.2.0, with one named line a row."""
    from xlaic.losses.fits.report import report
    from xlaic.losses.fits.table import table_cell

    wanted = f"from 1 to {_WIDEST}"
    size = int(number(rules, "width", width, wanted, least=1))
    if size > _WIDEST:
        raise bad_argument(rules, "width", width, wanted)
    found = {fold(name): cells for name, cells in report(records, models, settings, size, rules).items()}
    rows = ((*found.get(key(line[0]), ()), *[""] * size) for line in lines)
    return tuple(tuple(_within_limit(table_cell(cell)) for cell in row[:size]) for row in rows)


def _within_limit(cell: Cell) -> Cell:
    if isinstance(cell, str) and len(cell) > _LONGEST_TEXT:
        return cell[: _LONGEST_TEXT - 3] + "..."
    return cell


# A host whose Python has no SciPy passes these on to one that has.
NEED_SCIPY = {name for name, entry in FUNCTIONS.items() if entry.compute.__module__ == __name__} | {"AICFITBOOK"}


def _named(function_name: str, arguments: Sequence[Argument]) -> dict[str, Argument]:
    """The arguments after the records."""
    return dict(zip((each.name for each in FUNCTIONS[function_name].parameters[1:]), arguments, strict=True))


def _first(argument: Argument) -> Cell:
    return as_block(argument)[0][0]


def fit_results(rules: RuleBook, kind: "Kind", records: Block, given: Mapping[str, Argument]) -> "Results":
    """The fit behind a call of AICFIT, AICFITCOUNTS or AICPRICE."""
    from xlaic.losses.requests.options import Options, read_trend

    def texts(name: str) -> tuple[str, ...]:
        return _texts(rules, name, given.get(name))

    def amount(name: str) -> float | str | None:
        return _amount(rules, name, _first(given.get(name)))

    is_price = "years" in given  # the others' arrays must go on fitting the ranges that they were entered in
    trend = "".join(texts("trend")) or ("estimate" if is_price or texts("by") or texts("price_year") else "0")
    answers = _answers(rules, given)._replace(reads_year=read_trend(trend, rules) != 0)
    unit, least = "".join(texts("unit")), amount("threshold")
    sample = _sample(rules, kind, records, answers, least, unit if isinstance(least, str) else "")
    options = Options(
        texts("families"),
        texts("layers"),
        price_above=amount("price_above"),
        claims_per_year=amount("claims_per_year"),
        unit=unit,
        years=amount("years"),
        splice_at=_amounts(rules, "splice_at", given.get("splice_at")),
        limits=_amounts(rules, "limits", given.get("limits")),
        trend=trend,
        price_year=amount("price_year"),
        plain_families=not is_price,
    )
    return _fitted(sample, options)


def _answers(rules: RuleBook, given: Mapping[str, Argument]) -> "Answers":
    from xlaic.losses.requests.answers import Answers, items_of, pair_of

    def parts(name: str) -> list[str]:
        return [part.strip() for text in _texts(rules, name, given[name]) for part in text.split(";") if part.strip()]

    net = _first(given.get("net"))
    is_net = "no" if is_blank(net) else rules.vocabulary.value("use", net)
    if is_net is None:
        raise bad_argument(rules, "net", net, "TRUE or FALSE")
    kinds = items_of(parts("leave_out"))
    if numbered := [item for item in kinds if item.isdecimal()]:  # a range does not know its rows' numbers
        raise bad_argument(rules, "leave_out", numbered[0], 'kinds of record, such as "blank"')
    return Answers(tuple(map(pair_of, parts("columns"))), kinds, net=is_net == "yes", by=tuple(parts("by")))


@lru_cache(maxsize=8)
def _sample(
    rules: RuleBook, kind: "Kind", records: Block, answers: "Answers", threshold: float | str | None, unit: str
) -> "Sample":
    """Remembered by content, as its fits are, so that another layer or unit fits nothing again."""
    from xlaic.losses.requests.answers import Questions
    from xlaic.losses.requests.sample import read_sample

    try:
        return read_sample(records, kind, rules, answers, threshold, unit=unit)
    except Questions as asked:
        raise Refused(list(map(_in_arguments, asked.questions))) from None


def _in_arguments(question: "Question") -> Finding:
    """The finding, with each answer that an argument can give."""
    finding, sentences = question.finding, []
    for conditions, given in question.answers:
        kinds = [kind for kind in given.leave_out if not kind.isdecimal()]
        arguments = [f'columns "{role}={name}"' for role, name in given.columns]
        arguments += [f'leave_out "{kind}"' for kind in kinds] + ["net TRUE"] * given.net
        sentences += [f" If {conditions[0]}, give {argument}." for argument in arguments]
    more = "".join(sentences)
    return finding._replace(message=finding.message + more, remedy=finding.remedy + more)


@lru_cache(maxsize=8)
def _fitted(sample: "Sample", options: "Options") -> "Results":
    from xlaic.losses.fits.results import Results, memory_of

    return Results(sample, options, memory=memory_of(sample))


def _amounts(rules: RuleBook, name: str, argument: Argument) -> tuple[float | str, ...]:
    amounts = (_amount(rules, name, cell) for row in as_block(argument) for cell in row)
    return tuple(amount for amount in amounts if amount is not None)


def _amount(rules: RuleBook, name: str, cell: Cell) -> float | str | None:
    """Text is left for the fit to read, as it reads the command's."""
    return cell if isinstance(cell, str) and not is_blank(cell) else _threshold(rules, name, cell)


def _loss(rules: RuleBook, table: Block, *choice: Cell) -> "Loss":
    from xlaic.losses.fits.stated import stated_loss

    model, threshold, criterion, set_name, of_class = choice
    judged = candidates(rules, table, criterion, set_name)
    return stated_loss(judged, model, _threshold(rules, "threshold", threshold), of_class)


def _threshold(rules: RuleBook, name: str, cell: Cell) -> float | None:
    return None if is_blank(cell) else number(rules, name, cell, "0 or more", least=0)


def _texts(rules: RuleBook, name: str, argument: Argument) -> tuple[str, ...]:
    cells = [cell for row in as_block(argument) for cell in row if not is_blank(cell)]
    for cell in cells:
        if isinstance(cell, CellError):
            raise bad_argument(rules, name, cell, "text")
    return tuple(map(to_text, cells))


def _each(argument: Argument, compute: Callable[[Cell], float]) -> Result:
    if not is_block(argument):
        return compute(argument)
    return tuple(tuple(_entry(compute, cell) for cell in row) for row in argument)


def _entry(compute: Callable[..., float], cell: Cell, *others: Cell) -> Cell:
    """Within a range, a blank gives a blank and a wrong entry spoils only its own cell."""
    try:
        return "" if is_blank(cell) else compute(cell, *others)
    except Refused:
        return VALUE_ERROR


def _at_once(
    argument: Argument, read: Callable[[Cell], float], compute: Callable[[list[float]], list[float]]
) -> Result:
    """Like `_each`, with one call of `compute` for all the numbers."""
    numbers = [cell for row in as_block(_each(argument, read)) for cell in row if isinstance(cell, float)]
    answers = dict(zip(numbers, compute(numbers), strict=True))
    return _each(argument, lambda cell: answers[read(cell)])

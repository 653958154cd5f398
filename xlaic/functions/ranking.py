"""Weights, ratios and the ranking, and the reason when they are refused."""

from collections.abc import Sequence

from xlaic import statistics
from xlaic.engine import wording
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.rules import RuleBook
from xlaic.functions.arguments import CRITERION, SET, TABLE, bad_argument, candidates, judged_table, number
from xlaic.functions.definition import Argument, Block, Parameter, Result, function, is_block
from xlaic.functions.sentences import same_ratio
from xlaic.reading.cells import VALUE_ERROR, Cell, Logical, is_blank, key
from xlaic.reading.models.account import judgements

_LABELS = Parameter(
    "model", "The model's label, or its score among bare scores. A range gives a range.", "values", kind="subject"
)
_PAIR = (
    Parameter("numerator", "The label or bare score of the model whose support is measured.", kind="subject"),
    Parameter("denominator", "The label or bare score of the model that it is measured against.", kind="subject"),
)


@function(_LABELS, TABLE, CRITERION, SET, example='=AICWEIGHT("Burr", A1:I7)', returns_array=True)
def aicweight(rules: RuleBook, model: Argument, table: Block, criterion: Cell, set_name: Cell) -> Result:
    """A model's Akaike weight: its share of the support within its set. If it gives #VALUE!, AICWHY says why."""
    judged = candidates(rules, table, criterion, set_name)
    if not is_block(model):
        return judged.weight(model)
    judged.accepted()

    def weight(label: Cell) -> Cell:
        try:
            return "" if is_blank(label) else judged.weight(label)
        except Refused:
            return VALUE_ERROR

    return tuple(tuple(map(weight, row)) for row in model)


@function(
    *_PAIR,
    TABLE._replace(help=f"{TABLE.help} If omitted, the first two arguments are scores.", optional=True),
    CRITERION,
    SET,
    example='=EVRATIO("Burr", "Gamma", A1:I7)',
)
def evratio(rules: RuleBook, top: Cell, bottom: Cell, table: Block | None, criterion: Cell, set_name: Cell) -> Result:
    """The evidence ratio of one model to another: above 1 when the first has more support. #NUM! if too large."""
    if table is None:
        wanted = "a score, unless the third argument is a table"
        top, bottom = number(rules, "numerator", top, wanted), number(rules, "denominator", bottom, wanted)
        table = ((top,), (bottom,))
    verdict, numerator, denominator = candidates(rules, table, criterion, set_name).pair(top, bottom)
    return statistics.evidence_ratio(verdict.scores[numerator], verdict.scores[denominator])


@function(*_PAIR, TABLE, CRITERION, SET, example='=EVTEXT("Burr", "Gamma", A1:I7)', same_result=same_ratio)
def evtext(rules: RuleBook, top: Cell, bottom: Cell, table: Block, criterion: Cell, set_name: Cell) -> Result:
    """The evidence ratio as a sentence that names both models, the criterion, the direction and the reciprocal."""
    return wording.ratio_sentence(*candidates(rules, table, criterion, set_name).pair(top, bottom))


@function(
    TABLE,
    CRITERION,
    SET,
    Parameter(
        "level", "The weight that the confidence set must reach, above 0 and up to 1. Default 0.95.", optional=True
    ),
    example='=AICTABLE(A1:I7, "BIC")',
    returns_array=True,
)
def aictable(rules: RuleBook, table: Block, criterion: Cell, set_name: Cell, level: Cell) -> Result:
    """The ranking under a header: rank, model, score, delta, relative likelihood, weight, cumulative weight, and
    whether the model is in the confidence set."""
    wanted = "above 0 and at most 1"
    share = 0.95 if is_blank(level) else number(rules, "level", level, wanted)
    if not 0 < share <= 1:
        raise bad_argument(rules, "level", level, wanted)
    verdict = candidates(rules, table, criterion, set_name).accepted()
    support = statistics.relative_likelihoods(verdict.deltas)
    columns = verdict.labels, verdict.scores, verdict.deltas, support, verdict.weights
    rows: list[tuple[Cell, ...]] = [wording.RANKING_HEADER]
    for model, rank, cumulative, inside in statistics.ranking(verdict.scores, share):
        rows.append((float(rank), *(column[model] for column in columns), cumulative, Logical(inside)))
    return tuple(rows)


def status_line(status: str, findings: Sequence[Finding], position: int = 1) -> str:
    if position > len(findings):
        return status.upper() if position == 1 else ""
    count = f" ({position} of {len(findings)})" if len(findings) > 1 else ""
    return f"{status.upper()} {findings[position - 1]}{count}"


def status_item(rules: RuleBook, status: str, findings: Sequence[Finding], item: Cell) -> str:
    """What a function of checks shows for its `item` argument."""
    if key(item) == "status":
        return status
    position = 1 if is_blank(item) else number(rules, "item", item, 'a number from 1, or "status"', least=1)
    return status_line(status, findings, int(position))


def refusal_line(error: Exception) -> str:
    return status_line("refused", error.findings) if isinstance(error, Refused) else f"REFUSED {error}"


@function(
    _LABELS,
    TABLE,
    CRITERION,
    SET,
    example='=AICWHY("Log normal", A1:I7)',
    returns_array=True,
    on_refusal=refusal_line,
)
def aicwhy(rules: RuleBook, model: Argument, table: Block, criterion: Cell, set_name: Cell) -> Result:
    """OK, or the reason why AICWEIGHT gives #VALUE! for the same arguments, such as a mistyped label."""
    judged = candidates(rules, table, criterion, set_name)

    def reason(label: Cell) -> Cell:
        try:
            # First, since a fault elsewhere in the table would hide a bad label.
            judged.places(judged.counted_as(label))
            judged.accepted()
        except Refused as refusal:
            return refusal_line(refusal)
        return "OK"

    if not is_block(model):
        return reason(model)
    return tuple(tuple("" if is_blank(label) else reason(label) for label in row) for row in model)


@function(
    TABLE,
    CRITERION,
    SET,
    Parameter("item", 'Which finding to show, counted from 1, or "status" for the status alone.', optional=True),
    Parameter("model", "A label to look up as well, to learn why its weight is refused.", optional=True),
    example="=AICCHECK(A1:I7)",
    on_refusal=refusal_line,
)
def aiccheck(rules: RuleBook, table: Block, criterion: Cell, set_name: Cell, item: Cell, model: Cell) -> Result:
    """The status of a comparison and its first finding, as text, and then what was set aside in reading the table."""
    findings: Sequence[Finding] = ()
    try:
        judged = candidates(rules, table, criterion, set_name)
        status, findings = judged.verdict.status, judged.verdict.findings
        if not is_blank(model):
            judged.places(model)
    except Refused as refusal:
        status, findings = "refused", list(dict.fromkeys([*refusal.findings, *findings]))
    account = judgements(judged_table(rules, table).table) if is_blank(item) else ()
    return " ".join([status_item(rules, status, findings, item), *account])

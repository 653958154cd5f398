"""Functions that prepare a table's entries: a score, a score on another scale, a fingerprint."""

import math

from xlaic import statistics
from xlaic.engine.phrases import described
from xlaic.engine.queries import named_criterion
from xlaic.engine.rules import RuleBook
from xlaic.functions.arguments import bad_argument, number
from xlaic.functions.definition import Block, Parameter, Result, function
from xlaic.reading.cells import Cell, is_blank
from xlaic.reading.fingerprint import LOG_BASES, fingerprint
from xlaic.reading.numerals import is_numeral
from xlaic.reading.units import Unit, has_mm

_ABOVE_ZERO = math.ulp(0.0)


@function(
    Parameter("loglik", "The maximised log-likelihood.", kind="subject"),
    Parameter("k", "The number of estimated parameters, scale and dispersion included."),
    Parameter("criterion", "AIC (default), AICc, BIC, QAIC or QAICc.", optional=True, kind="criterion"),
    Parameter("n", "The number of observations, for AICc, BIC and QAICc.", optional=True),
    Parameter("chat", "The overdispersion factor, for QAIC and QAICc.", optional=True),
    example='=AICSCORE(-120, 2, "BIC", 40)',
)
def aicscore(rules: RuleBook, loglik: Cell, k: Cell, criterion: Cell, n: Cell, chat: Cell) -> Result:
    """An information criterion from a log-likelihood. Smaller is better."""
    chosen = named_criterion(criterion, rules) or statistics.AIC
    count = number(rules, "k", k, "0 or more", least=0)
    size = number(rules, "n", n, "1 or more", least=1) if chosen.needs_n else 1.0
    factor = number(rules, "chat", chat, "above 0", least=_ABOVE_ZERO) if chosen.quasi else 1.0
    if not statistics.is_defined(chosen, count, size):
        raise bad_argument(rules, "n", n, f"more than k + {1 + chosen.quasi} for {chosen.name}")
    return statistics.scores(chosen, [number(rules, "loglik", loglik)], [count], [size], [factor])[0]


@function(
    Parameter("value", "The score as fitted, or a log-likelihood. A negative value needs kind.", kind="subject"),
    Parameter("n_exact", "How many amounts were observed exactly. Censored and grouped records do not count."),
    Parameter("from_unit", 'The unit it was fitted in: a size (1000), words ("USD thousands"), "ln" or "log10".'),
    Parameter("to_unit", 'The unit wanted: a size (1) or words ("USD").'),
    Parameter("kind", 'What value is: "score" or "loglik". If omitted: a score, of 0 or more.', optional=True),
    Parameter("sum_ln", "For a fit on logs: the sum of ln y over the exact amounts, with y in to_unit.", optional=True),
    example="=AICRESCALE(28, 5, 1000, 1)",
)
def aicrescale(
    rules: RuleBook, value: Cell, n_exact: Cell, from_unit: Cell, to_unit: Cell, kind: Cell, sum_ln: Cell
) -> Result:
    """Converts a score to another unit, or from logs. For a log-likelihood, set kind to "loglik". A negative value is
    refused unless kind says which it is."""
    given = number(rules, "value", value)
    exact = number(rules, "n_exact", n_exact, "a count, 0 or more", least=0)
    if given < 0 and is_blank(kind):
        raise rules.refusal("kind-not-named", value=described(value))
    form = "score" if is_blank(kind) else rules.vocabulary.value("kind", kind)
    if form is None:
        raise bad_argument(rules, "kind", kind, '"score" or "loglik"')
    target = _unit(rules, "to_unit", to_unit, from_unit)
    base = LOG_BASES.get(rules.vocabulary.value("transform", from_unit) or "")
    if base:
        shift = statistics.log_shift(exact, number(rules, "sum_ln", sum_ln, "the sum of ln y"), base)
    else:
        source = _unit(rules, "from_unit", from_unit, to_unit)
        if not source.converts_to(target):
            raise rules.refusal("units-not-convertible", source=described(from_unit), target=described(to_unit))
        shift = statistics.unit_shift(exact, source.size, target.size)
    return given + (shift if form == "loglik" else -2 * shift)


def _unit(rules: RuleBook, name: str, cell: Cell, other: Cell) -> Unit:
    unit = rules.vocabulary.unit(cell, has_mm(other))
    in_words = isinstance(cell, str) and not is_blank(cell) and not is_numeral(cell)
    is_log = rules.vocabulary.value("transform", cell) in LOG_BASES
    is_size = is_numeral(cell) and (unit.is_currency or not unit.base)  # $000 reads as a number too
    if is_log or not (in_words or is_size):
        raise bad_argument(rules, name, cell, "a size above 0, or a unit in words")
    return unit


@function(
    Parameter(
        "values", "The response values that the model was fitted to. Blanks are skipped; text is refused.", "range"
    ),
    example="=AICFINGERPRINT(B2:B501)",
)
def aicfingerprint(rules: RuleBook, values: Block) -> Result:
    """A short text that is the same for the same records in any order, for a table's fingerprint column."""
    numbers = [number(rules, "An entry of values", cell) for row in values for cell in row if not is_blank(cell)]
    if not numbers:
        raise bad_argument(rules, "values", None, "at least one number")
    return fingerprint(numbers)

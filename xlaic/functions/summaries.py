"""Sums and averages over all the models of a set."""

import math
from collections.abc import Sequence

from xlaic import statistics
from xlaic.engine.phrases import described, name
from xlaic.engine.queries import JudgedSet
from xlaic.engine.rules import RuleBook
from xlaic.functions.arguments import CRITERION, SET, TABLE, bad_argument, candidates
from xlaic.functions.definition import Block, Parameter, Result, function
from xlaic.reading.cells import Cell, fold, is_blank, key
from xlaic.reading.column import Column

_COLUMN = Parameter("column", "The header of the table's column that holds each model's estimate.")


@function(_COLUMN, TABLE, CRITERION, SET, example='=AICAVERAGE("layer cost", A1:K7)')
def aicaverage(rules: RuleBook, column: Cell, table: Block, criterion: Cell, set_name: Cell) -> Result:
    """The models' estimates, averaged by their weights. Refused if any is blank or not finite."""
    judged = candidates(rules, table, criterion, set_name)
    return statistics.average(judged.accepted().weights, _numbers(judged, column))


@function(
    _COLUMN,
    Parameter("se_column", "The header of the column that holds each estimate's standard error."),
    TABLE,
    CRITERION,
    SET,
    example='=AICAVERAGESE("layer cost", "se", A1:K7)',
)
def aicaveragese(rules: RuleBook, column: Cell, errors: Cell, table: Block, criterion: Cell, set_name: Cell) -> Result:
    """The standard error of the averaged estimate, which counts the spread between the models as well."""
    judged = candidates(rules, table, criterion, set_name)
    weights = judged.accepted().weights
    return statistics.average_standard_error(weights, _numbers(judged, column), _numbers(judged, errors, least=0))


@function(
    Parameter("term", "A term as the table's terms column lists it, such as age or age:area."),
    TABLE,
    CRITERION,
    SET,
    example='=AICIMPORTANCE("age", A1:J9)',
)
def aicimportance(rules: RuleBook, term: Cell, table: Block, criterion: Cell, set_name: Cell) -> Result:
    """The summed weight of the models whose terms column lists a term. Refused if none does."""
    judged = candidates(rules, table, criterion, set_name)
    weights = judged.accepted().weights
    column = judged.table.columns.get("terms") or _column(judged, "terms")
    wanted, shares = rules.vocabulary.terms(term), []
    if len(wanted) != 1:
        raise bad_argument(rules, "term", term, "one term, such as age or age:area")
    for row, weight in zip(judged.rows, weights, strict=True):
        cell = column.cells[row]
        if not (isinstance(cell, str | float) or cell is None):
            raise bad_argument(rules, f"The terms of {name(judged.table, row)}", cell, "a list of terms")
        if wanted <= rules.vocabulary.terms(cell):
            shares.append(weight)
    if not shares:
        raise rules.refusal("term-unknown", value=described(term))
    return min(math.fsum(shares), 1.0)


def _column(judged: JudgedSet, header: Cell) -> Column:
    found = [column for column in judged.table.all_columns if fold(column.header) == key(header)]
    if len(found) != 1 or is_blank(header):
        raise judged.rules.refusal("column-unknown", value=described(header), count=len(found))
    return found[0]


def _numbers(judged: JudgedSet, header: Cell, least: float = -math.inf) -> Sequence[float]:
    """However small a model's weight, its entry counts: an infinite mean does not average away."""
    column = _column(judged, header)
    numbers = [column.number(column.cells[row]) for row in judged.rows]
    for row, value in zip(judged.rows, numbers, strict=True):
        if not value >= least:
            entry = f"The {column.header} of {name(judged.table, row)}"
            wanted = "a finite number, 0 or more" if least == 0 else "a finite number"
            raise bad_argument(judged.rules, entry, column.cells[row], wanted)
    return numbers

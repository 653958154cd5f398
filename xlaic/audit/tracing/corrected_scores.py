"""How a score would change if a slip were mended and the model refitted. NaN where that cannot be told."""

import math
from collections.abc import Callable

import numpy as np

from xlaic.audit.tracing.densities import Reading
from xlaic.audit.tracing.expressions import Column, Node, Pieces, is_guard, is_total, number_of, walk
from xlaic.audit.tracing.model import TracedModel
from xlaic.audit.tracing.parameters import climb


def with_usual_terms(model: TracedModel) -> float:
    """The change if the usual formula were copied over the odd ones."""
    terms, calculator = model.terms, model.calculator
    if len(terms.totals) > 1 or not terms.is_whole:
        return math.nan
    outside = model.loglik - terms.under({}).sum()  # such as n ln S(d), which moves with the parameters
    if not math.isclose(outside, 0, abs_tol=1e-4):
        return math.nan
    return _refitted(model, lambda values: float(calculator.numbers(terms.usual, values)[terms.used].sum()))


def on_records_of(model: TracedModel, other: TracedModel) -> float:
    """The change if its one column of data held the other model's."""
    if not (model.readings and other.readings) or len(other.columns) != 1 or other.terms.weight:
        return math.nan
    leaves = [node for node in walk(model.likelihood) if isinstance(node, Column | Pieces)]
    if len(leaves) != 1 or not _are_alike(model.readings[0], other.readings[0]):
        return math.nan
    data = model.calculator.numbers(other.columns[0])[other.terms.used]
    own_data = model.calculator.numbers(leaves[0])[model.terms.used]
    if not np.isin(own_data, data).mean() > 0.5:
        return math.nan
    outside = walk(model.likelihood, is_total)
    counts = [node for node in outside if number_of(node) == model.terms.count]
    changes = {leaves[0]: data, **dict.fromkeys(counts, float(data.size))}
    return _refitted(model, lambda values: model.calculator.number(model.likelihood, {**changes, **values}))


def _are_alike(own: Reading, theirs: Reading) -> bool:
    """Whether the records are all that differs."""
    same_start = own.start.meets(theirs.start, own.exact, theirs.exact)
    own_size, other_size = (np.median(each.values[each.exact]) + 1 for each in (own, theirs))
    same_scale = 0.5 <= own_size / other_size <= 2
    return bool(same_start and same_scale and own.form == theirs.form and own.censored.any() == theirs.censored.any())


def _refitted(model: TracedModel, loglik: Callable[[dict[Node, float]], float]) -> float:
    if not model.parameters.is_sure:
        return math.nan
    typed = [each for each in model.parameters.estimated if each.is_typed and not each.is_stepped]
    # With IFERROR in force, the search would gain by turning terms into errors.
    nodes = (*walk(model.likelihood), *walk(model.terms.usual))
    unguarded: dict[Node, float] = {node: 0.0 for node in nodes if is_guard(node)}
    return -2 * climb(lambda values: loglik(unguarded | values) - model.loglik, typed, {}).gain

"""The faults that one model shows by itself."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from xlaic import statistics
from xlaic.audit.tracing import corrected_scores, phrases
from xlaic.audit.tracing.densities import BASE_TEN, LN_TEN
from xlaic.audit.tracing.expressions import Column, Input, Node, Pieces, Total, walk
from xlaic.audit.tracing.model import TracedModel
from xlaic.audit.tracing.parameters import MATERIAL_GAIN, Maximum
from xlaic.audit.tracing.penalty import implied_counts, part_score
from xlaic.audit.tracing.places import address_of
from xlaic.formulas import NotComputed, Place
from xlaic.reading.numerals import show
from xlaic.statistics import Criterion


class Slip(NamedTuple):
    rule: str
    cell: Place
    fields: Mapping[str, str] = {}
    change: float = math.nan  # in the score once it is mended and refitted, if that can be told


def in_formulas(model: TracedModel) -> Slip | None:
    return _typed_term(model) or _sliding_reference(model) or _miswritten(model)


def _typed_term(model: TracedModel) -> Slip | None:
    """A number that is typed among formulas that depend on the parameters."""
    fitted = {*model.own_inputs, *model.terms.held}
    for column in (node for node in walk(model.likelihood) if isinstance(node, Pieces)):
        formulas = sum(len(indexes) for indexes, node in column.pieces if node.size and fitted & set(walk(node)))
        typed = list(_typed_among(column, is_table=bool(model.terms.weight)))
        if 0 < len(typed) < formulas:
            cell, value = typed[0]
            more = f" So do {len(typed) - 1} more." if len(typed) > 1 else ""
            return Slip(
                "term-typed", cell, {"value": show(value), "more": more}, corrected_scores.with_usual_terms(model)
            )
    return None


def _typed_among(column: Pieces, is_table: bool) -> Iterator[tuple[Place, float]]:
    """The numbers typed in the column itself. A 0 or 1 is passed over at its ends, or anywhere in a table of bands."""
    for indexes, node in column.pieces:
        for index, (cell, value) in zip(indexes, _typed_cells(node), strict=False):
            is_bound = value in (0, 1) and (is_table or index in (0, column.size - 1))
            if cell == column.cells[index] and isinstance(value, float) and not is_bound:
                yield cell, value


def _typed_cells(node: Node) -> list[tuple[Place, object]]:
    if isinstance(node, Column) and not node.computed:
        return list(zip(node.cells, node.values, strict=True))
    return [(node.cell, node.value)] if isinstance(node, Input) and not node.computed else []


def _sliding_reference(model: TracedModel) -> Slip | None:
    """A column of data that starts at a number and is empty from near the top is a reference that lacks its $."""
    records = np.flatnonzero(model.terms.used & ~model.terms.odd).tolist()
    if not records:
        return None
    first = records[0]
    for column in model.columns:
        values = [column.values[record] for record in records]
        is_empty_below = all(value is None for value in values[max(len(values) // 4, 1) :])
        is_beside_records = any(
            other.cells[first][:2] == column.cells[first][:2] for other in model.columns if other is not column
        )
        if isinstance(values[0], float) and is_empty_below and not is_beside_records:
            fields = {"first": address_of(column.cells[first])}
            return Slip("reference-slides", model.terms.frame.cell_of(first + 1), fields)
    return None


def _miswritten(model: TracedModel) -> Slip | None:
    if model.is_negated:
        return Slip("likelihood-negated", model.source.cell, {}, -4 * model.loglik)
    is_base_ten = model.readings[0].form is BASE_TEN if model.readings else math.isclose(model.band_total(LN_TEN), 1)
    change = -2 * (LN_TEN - 1) * model.loglik
    return Slip("logarithm-not-natural", model.first_cell, {}, change) if is_base_ten else None


def in_guard(model: TracedModel) -> Slip:
    first = int(model.guarded.argmax())
    count = phrases.counted(model.terms.weights[model.guarded].sum(), "record")
    fields = {"count": count, "value": show(model.terms.actual[first])}
    return Slip("term-error-hidden", model.terms.frame.cell_of(first), fields)


def in_sample_size(model: TracedModel, criterion: Criterion | None) -> Slip | None:
    """A BIC or an AICc that charges for another n than the number of records in the likelihood."""
    count = model.terms.count
    if not model.is_read or not count.is_integer():
        return None
    for charged, cell, k, n in _charges(model, criterion):
        change = statistics.penalty(charged, k, count) - statistics.penalty(charged, k, n)
        if abs(change) > 2 * MATERIAL_GAIN and not any(math.isclose(n, each) for each in _other_sizes(model)):
            fields = {"criterion": charged.name, "n": show(n), "count": phrases.counted(count, "record")}
            return Slip("n-not-of-records", cell, fields, change if charged == criterion else math.nan)
    return None


def _charges(model: TracedModel, criterion: Criterion | None) -> Iterator[tuple[Criterion, Place, float, float]]:
    """Each criterion that charges for n, with its cell, and the k and n in its formula or else in the table."""
    sized = model.candidate.sized
    if criterion and criterion.needs_n and not criterion.quasi and criterion not in dict(sized):
        sized = [(criterion, model.source), *sized]
    for charged, figure in sized:
        k, n = implied_counts(part_score(figure.node, model.calculator)[1], charged, model.calculator)
        yield charged, figure.cell, k or model.k or math.nan, n or model.candidate.n


def _other_sizes(model: TracedModel) -> Iterator[float]:
    """What authors rightly take for n too: the uncensored records, or the total of the claims, trials or exposure."""
    terms = model.terms
    yield from (reading.sample(reading.exact).size for reading in model.readings)
    for column in model.columns:
        yield float(model.calculator.numbers(column)[terms.used] @ terms.weights[terms.used])


def in_parameters(model: TracedModel, criterion: Criterion | None) -> Slip | None:
    parameters = model.parameters
    cells = list(dict.fromkeys(address_of(_cell_of(each.node)) for each in parameters.estimated))
    if parameters.right_k is not None and model.k is not None:
        n = model.terms.count if math.isnan(model.candidate.n) else model.candidate.n
        right, stated = (statistics.penalty(criterion or statistics.AIC, k, n) for k in (parameters.right_k, model.k))
        fields = {"k": show(model.k), "right": str(parameters.right_k), "cells": ", ".join(cells) or "none"}
        return Slip("k-miscounted", model.source.cell, fields, right - stated)
    better = parameters.better
    if better is None or not _is_confirmed(model, better):
        return None
    moved = sorted(better.values, key=lambda node: -abs(better.values[node] / model.calculator.number(node) - 1))
    typed = [node for node in better.values if isinstance(node, Input)]
    values = ", ".join(f"{address_of(node.cell)} = {show(better.values[node], 5)}" for node in typed[:6])
    fields = {"gain": show(better.gain, 3), "values": values or "other values than its formulas estimate"}
    return Slip("not-at-maximum", _cell_of(moved[0]), fields, -2 * better.gain if parameters.is_sure else math.nan)


def _cell_of(node: Node) -> Place:
    """Where an input is typed, or an estimate takes its sum."""
    return next(each.cell for each in walk(node) if isinstance(each, Input | Total))


def _is_confirmed(model: TracedModel, better: Maximum) -> bool:
    """Whether the workbook's own formulas gain as much. A part that was taken at its value may move with the inputs."""
    changes = {node.cell: value for node, value in better.values.items() if isinstance(node, Input)}
    if len(changes) < len(better.values):
        taken = [node for node in walk(model.likelihood) if isinstance(node, Input) and node.computed]
        return all(node.is_count for node in taken) and model.is_function_of_record
    try:
        return model.gives(model.evaluator.value(model.source.cell, changes), better.values)
    except NotComputed:
        return False

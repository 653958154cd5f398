"""Which inputs were estimated, and whether they stand at the maximum. Each is moved, to see what happens."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize  # type: ignore[import-untyped]

from xlaic.audit.tracing.arithmetic import Numbers
from xlaic.audit.tracing.expressions import (
    Column,
    Constant,
    Input,
    Node,
    columns_of,
    is_total,
    number_of,
    typed_numbers,
    walk,
)
from xlaic.audit.tracing.terms import Terms

MATERIAL_GAIN = 0.1  # in log-likelihood; twice this in a score moves a weight by a tenth of itself
_SOLVED_GAIN = 0.005  # more than Solver and rounding leave
_LARGEST_WHOLE_SHAPE = 30
_MOST_INPUTS = 80
_STEP = 1e-4
_CLEAR_CURVATURE = 0.1  # below this, a peak may be only a flat stretch
_JUMP = 0.05  # over one step, which no smooth likelihood of under a million records makes


class TracedParameter(NamedTuple):
    """An input or an estimate that may be a parameter, with what the log-likelihood does near it."""

    node: Node
    value: float
    slope: float  # against the logarithm of the value, so that no search crosses 0
    curvature: float  # positive at a peak

    @property
    def is_typed(self) -> bool:
        return isinstance(self.node, Input)

    @property
    def is_small_whole(self) -> bool:
        return self.is_typed and self.value.is_integer() and 0 < self.value <= _LARGEST_WHOLE_SHAPE

    @property
    def is_stepped(self) -> bool:
        """Whether a function such as FACT cuts it to a whole number."""
        return self.value.is_integer() and not abs(self.curvature) < _JUMP / _STEP**2

    @property
    def is_at_peak(self) -> bool:
        if self.is_stepped:
            return False
        is_flat = abs(self.slope) < _SOLVED_GAIN  # as where Solver ran towards a boundary
        return is_flat or (self.curvature > 0 and self.slope**2 / (2 * self.curvature) < _SOLVED_GAIN)


class Maximum(NamedTuple):
    gain: float
    values: dict[Node, float]


class Parameters(NamedTuple):
    estimated: Sequence[TracedParameter]  # those at their peak, and as many more as k counts
    right_k: int | None = None  # if the stated k cannot be right
    better: Maximum | None = None  # if the log-likelihood can still rise
    is_checked: bool = True
    is_sure: bool = False  # that no other inputs could be the parameters, so that a mended score can be given


def is_round(number: float) -> bool:
    """Whether a person may have chosen it, as with 2, 0.5 or 25,000."""
    return float(f"{number:.2g}") == number


def examine(terms: Terms, k: float | None, shared: Collection[float], solved: Collection[Node]) -> Parameters:
    """Which inputs k counts, and whether k is right and they stand at the maximum.

    `shared` are the values of inputs that other models have too, and `solved` the cells that Solver changed.
    """
    movable = _movable(terms)
    movable = [each for each in movable if each.is_at_peak or not _is_datum(terms, each.node)]
    on_edges = _on_edges(terms, movable)
    movable = [each for each in movable if each not in on_edges]
    at_peak = [each for each in movable if each.is_at_peak]
    at_clear_peak = [each for each in at_peak if each.curvature > _CLEAR_CURVATURE]
    surely_fitted = [each for each in at_clear_peak if each.node in solved or not _looks_chosen(each)]
    if k is None:
        return Parameters(surely_fitted, is_checked=False)
    off_peak = [each for each in movable if not each.is_at_peak]
    likely = [each for each in off_peak if each.node in solved or _is_own_estimate(each, shared)]
    least_k = _independent(terms, surely_fitted)
    if least_k > k:
        return Parameters(surely_fitted, right_k=least_k, is_sure=not likely)

    # What k counts beyond those at their peak is sought among the others, the likeliest first.
    fitted = [each for each in at_peak if each in at_clear_peak or each.value not in shared]
    missing = round(k) - _count(terms, fitted)
    has_own_on_edge = any(each.value not in shared for each in on_edges)
    if missing > len(likely) and (has_own_on_edge or _has_unseen(terms, shared)):
        return Parameters([*fitted, *likely], is_checked=False)
    possible = [each for each in off_peak if each not in likely and not _is_setting(each, shared)]
    possible.sort(key=lambda each: (_looks_chosen(each), each.value in shared))
    stale = [*likely, *possible][: max(missing, 0)]
    if len(stale) < missing:
        return Parameters([*fitted, *stale], right_k=round(k) - missing + len(stale), is_sure=not stale)

    estimated = [*fitted, *stale] if missing >= 0 else surely_fitted
    best = _maximum(terms, estimated, stale)
    is_sure = missing <= 0 or missing == len(likely) or _count(terms, [*fitted, *likely, *possible]) == round(k)
    return Parameters(estimated, better=best if best.gain > MATERIAL_GAIN else None, is_sure=is_sure)


def is_at_trough(terms: Terms) -> bool:
    """Whether the estimates make the sum as low as it can be, as they do a negative log-likelihood."""
    turned = [each._replace(curvature=-each.curvature) for each in _movable(terms) if not _looks_chosen(each)]
    level = [each for each in turned if abs(each.curvature) > _CLEAR_CURVATURE and each.is_at_peak]
    return bool(level) and all(each.curvature > 0 for each in turned if each in level or abs(each.slope) < 1)


def _is_datum(terms: Terms, node: Node) -> bool:
    """True for a cell in a column of data, or just under one. A last row with a formula of its own reads it singly."""
    if not isinstance(node, Input):
        return False
    columns = (each for each in (*walk(terms.likelihood), *columns_of(terms.usual)) if isinstance(each, Column))
    ends = ((each.cells[0], each.cells[-1]) for each in columns if not each.computed and each.size > 2)
    sheet, row, column = node.cell
    return any(
        first.sheet == sheet and first.row <= row <= last.row + 1 and first.column <= column <= last.column
        for first, last in ends
        if first.row < last.row or row == first.row
    )


def _looks_chosen(parameter: TracedParameter) -> bool:
    return parameter.is_typed and is_round(parameter.value)


def _is_setting(parameter: TracedParameter, shared: Collection[float]) -> bool:
    """True for a round number that models share, such as a threshold. A small whole one may be shared by chance."""
    return _looks_chosen(parameter) and parameter.value in shared and not parameter.is_small_whole


def _is_own_estimate(parameter: TracedParameter, shared: Collection[float]) -> bool:
    return parameter.is_typed and not is_round(parameter.value) and parameter.value not in shared


def _movable(terms: Terms) -> list[TracedParameter]:
    counts = (terms.count, terms.stated_count)
    inputs = [node for node, value in typed_numbers(terms.likelihood).items() if value not in (0, *counts)]
    nodes = [*inputs, *terms.held]
    parameters = (_measured(terms, node) for node in nodes[:_MOST_INPUTS])
    return [each for each in parameters if each.slope or each.curvature]


def _measured(terms: Terms, node: Node) -> TracedParameter:
    value = terms.calculator.number(node)
    moved = [value * math.exp(step) for step in (-_STEP, 0, _STEP)]
    less, here, more = (terms.calculator.number(terms.likelihood, {node: each}) for each in moved)
    return TracedParameter(node, value, (more - less) / (2 * _STEP), (2 * here - more - less) / _STEP**2)


def _on_edges(terms: Terms, parameters: Sequence[TracedParameter]) -> list[TracedParameter]:
    """The inputs that have no peak: a Pareto's start at the least claim, a share of 1, or a count of records."""
    columns = [node for node in walk(terms.likelihood) if isinstance(node, Column) and node is not terms.weight]
    least = {min((value for value in column.values if isinstance(value, float)), default=0.0) for column in columns}
    typed = [each for each in parameters if each.is_typed and not each.is_at_peak]
    at_ends = [each for each in typed if (each.value in least and each.slope > 0) or 0.999 < each.value < 1]
    # Against its logarithm, an input that only multiplies something bends exactly as much as it slopes.
    straight = [each for each in typed if math.isclose(each.slope, -each.curvature, rel_tol=1e-3)]
    return [*at_ends, *straight, *(each for each in parameters if math.isnan(each.slope) and not each.is_stepped)]


def _has_unseen(terms: Terms, shared: Collection[float]) -> bool:
    """Whether the formulas may hold parameters that cannot be moved."""

    def may_hide_one(node: Node) -> bool:
        if isinstance(node, Column):
            return node.computed and node is not terms.weight
        if isinstance(node, Constant):
            return not is_round(number_of(node) or 0.0) and node.value not in shared
        if isinstance(node, Input):
            return (node.computed and not node.is_count) or node.value == 0
        return False

    nodes = walk(terms.likelihood, lambda node: node in terms.held)
    has_inner_total = any(map(is_total, walk(terms.usual, lambda node: node in terms.held)))
    return has_inner_total or terms.has_outer_estimate or any(map(may_hide_one, nodes))


def _count(terms: Terms, parameters: Sequence[TracedParameter]) -> int:
    """How much of k these take. Each typed cell counts, but an estimate that formulas work out twice counts once."""
    typed = [each for each in parameters if each.is_typed]
    if len(typed) == len(parameters):
        return len(typed)
    return len(typed) + _independent(terms, parameters) - _independent(terms, typed)


def _independent(terms: Terms, parameters: Sequence[TracedParameter]) -> int:
    """How many parameters these make. Three shares that are scaled to add up to 1 are two."""
    effects = []
    for each in parameters:
        less, more = (terms.under({each.node: each.value * (1 + step)}) for step in (-_STEP, _STEP))
        effect = np.nan_to_num(more - less)
        if (size := np.linalg.norm(effect)) > _STEP**2:
            effects.append(effect / size)
    return int(np.linalg.matrix_rank(np.array(effects), tol=1e-4)) if effects else 0


def _maximum(terms: Terms, estimated: Sequence[TracedParameter], stale: Sequence[TracedParameter]) -> Maximum:
    """The best that moving the estimated parameters gives. `stale` are those of them that are off their peak."""

    def gain_at(values: dict[Node, float]) -> float:
        moved = terms.calculator.number(terms.likelihood, {**terms.guards, **values})
        return moved - terms.calculator.number(terms.likelihood)

    is_one_of_several = len(stale) == 1 and (len(estimated) > 1 or stale[0].is_stepped)
    moved = [each for each in estimated if not each.is_stepped]
    if not any(each.node in terms.held for each in stale):  # estimates by formula then follow the typed ones
        moved = [each for each in moved if each.node not in terms.held]
    if is_one_of_several and (stale[0].is_small_whole or stale[0].is_stepped):
        # An Erlang's shape or a binomial's trials are at their best if neither whole neighbour is better.
        others = [each for each in moved if each is not stale[0]]
        return max((climb(gain_at, others, {stale[0].node: stale[0].value + step}) for step in (0, -1, 1)), key=_gain)
    return climb(gain_at, moved, {})


def _gain(maximum: Maximum) -> float:
    return maximum.gain if math.isfinite(maximum.gain) else -math.inf


def climb(
    gain_at: Callable[[dict[Node, float]], float], parameters: Sequence[TracedParameter], fixed: dict[Node, float]
) -> Maximum:
    """The highest gain that moving the parameters gives."""
    scales = np.array([1 / math.sqrt(max(abs(each.curvature), abs(each.slope), 1.0)) for each in parameters])
    best = Maximum(gain_at(fixed), fixed)

    def loss(steps: Numbers) -> float:
        nonlocal best
        factors = np.exp(steps * scales)
        values = fixed | {
            each.node: each.value * float(factor) for each, factor in zip(parameters, factors, strict=True)
        }
        gain = gain_at(values)
        if not math.isfinite(gain):
            return 1e10
        best = max(best, Maximum(gain, values), key=_gain)
        return -gain

    if parameters:
        minimize(loss, np.zeros(len(parameters)), method="BFGS", options={"gtol": 1e-3, "eps": 1e-5, "maxiter": 60})
    return best

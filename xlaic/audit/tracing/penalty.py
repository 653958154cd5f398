"""A score's formula, parted into the log-likelihood and the charge for parameters."""

import math
from collections.abc import Iterator

from xlaic import statistics
from xlaic.audit.tracing.evaluation import Calculator
from xlaic.audit.tracing.expressions import Apply, Constant, Input, Node, Total, apply, is_total, number_of, walk
from xlaic.audit.tracing.sums import fold
from xlaic.statistics import Criterion

_MOST_PARAMETERS = 60
_LEAST_N = 13  # a smaller whole number is more likely k
_IN_A_PENALTY = {"+", "-", "*", "/", "^", "LN", "N", "unary-"}


def part_score(score: Node, calculator: Calculator) -> tuple[Node, Node]:
    """The log-likelihood and the penalty."""
    likelihood: list[Node] = [Constant(0.0)]
    penalty: list[Node] = [Constant(0.0)]
    for factor, node in summands(score, 1.0):
        if _is_penalty(node, calculator):
            penalty.append(apply("*", Constant(factor), node))
        else:
            likelihood.append(apply("*", Constant(-factor / 2), node))
    return fold("+", likelihood), fold("+", penalty)


def implied_counts(penalty: Node, criterion: Criterion, calculator: Calculator) -> tuple[int | None, float | None]:
    """The k, and the n among the penalty's own figures, for which the criterion charges this penalty."""
    charge = calculator.number(penalty)
    figures = {calculator.number(node) for node in walk(penalty, is_total)}
    sizes = sorted((each for each in figures if each > 1 and each.is_integer()), reverse=True)
    for n in sizes if criterion.needs_n else [1.0]:
        for k in range(1, _MOST_PARAMETERS):
            if math.isclose(statistics.penalty(criterion, k, n), charge):
                return k, n
    return None, None


def summands(node: Node, factor: float) -> Iterator[tuple[float, Node]]:
    """The parts that add up to a node, each with its factor. Rounding for display is passed over."""
    if not isinstance(node, Apply) or not node.arguments:
        yield factor, node
        return
    first, last = node.arguments[0], node.arguments[-1]
    if node.name in ("+", "-"):
        yield from summands(first, factor)
        yield from summands(last, factor if node.name == "+" else -factor)
    elif node.name == "unary-":
        yield from summands(first, -factor)
    elif node.name in ("N", "ROUND"):
        yield from summands(first, factor)
    elif node.name == "*" and (multiple := _multiple(first)):
        yield from summands(last, factor * multiple)
    elif node.name == "*" and (multiple := _multiple(last)):
        yield from summands(first, factor * multiple)
    else:
        yield factor, node


def _multiple(node: Node) -> float | None:
    """The 2 or the -1 by which a log-likelihood is multiplied."""
    if isinstance(node, Apply) and node.name == "unary-":
        inner = _multiple(node.arguments[0])
        return None if inner is None else -inner
    return number_of(node) if isinstance(node, Constant) and node.value in (1.0, -1.0, 2.0) else None


def _is_penalty(node: Node, calculator: Calculator) -> bool:
    """True for arithmetic on whole numbers that, unlike a log-likelihood, does not double when n does."""
    for each in walk(node, is_total):
        if isinstance(each, Apply) and each.name not in _IN_A_PENALTY:
            return False
        if not isinstance(each, Apply) and not calculator.number(each).is_integer():
            return False
    doubled = {each: 2 * calculator.number(each) for each in _sizes_in(node, calculator)}
    return abs(calculator.number(node, doubled)) <= 1.6 * abs(calculator.number(node))


def _sizes_in(node: Node, calculator: Calculator) -> list[Node]:
    figures = (each for each in walk(node, is_total) if isinstance(each, Constant | Input | Total))
    return [each for each in figures if calculator.number(each) >= _LEAST_N]

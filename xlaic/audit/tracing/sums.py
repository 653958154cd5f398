"""The functions of whole ranges, each written with plain totals over the records. Others raise NotComputed."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from xlaic.audit.tracing.expressions import Column, Constant, Node, Total, apply, columns_of
from xlaic.formulas import NotComputed, Place
from xlaic.formulas.formualizer_adapter import Node as Syntax
from xlaic.reading.cells import Cell, key

COUNTS = ("COUNT", "COUNTA", "ROWS", "COLUMNS")
_SPREADS = {"VAR.P": 0.0, "VARP": 0.0, "VAR.S": 1.0, "VAR": 1.0}  # with what each takes off the count
_SPREADS |= {name.replace("VAR", "STDEV"): less for name, less in _SPREADS.items()}
_CONDITIONAL = [name + ending for name in ("SUM", "COUNT", "AVERAGE") for ending in ("IF", "IFS")]
_ON_LOGS = {"PRODUCT": "SUM", "GEOMEAN": "AVERAGE"}
_PLAIN = ("SUM", "SUMPRODUCT", "SUMSQ", "SUMXMY2", "DEVSQ", "AVERAGE", "SUBTOTAL")
NAMES = (*COUNTS, *_SPREADS, *_CONDITIONAL, *_ON_LOGS, *_PLAIN)


class Argument(NamedTuple):
    node: Node
    cells: Sequence[Place]  # if it is a range
    items: Sequence[Node]  # each cell's own expression, if the range is a few figures rather than records


def reads_records(node: Node) -> bool:
    """False for a few figures that are added up, such as the parts of a log-likelihood."""
    typed = (column for column in columns_of(node) if not column.computed)
    return any(sum(value is not None for value in column.values) > 2 for column in typed)


def fold(sign: str, nodes: Sequence[Node]) -> Node:
    return reduce(lambda left, right: apply(sign, left, right), nodes)


def numbers(nodes: Sequence[Node]) -> list[Node]:
    """With text and blanks as 0, as a sum takes them."""
    return [apply("N", node) for node in nodes]


def extreme(name: str, nodes: Sequence[Node]) -> Node:
    """MIN or MAX as a choice, which passes over a blank as they do."""

    def choice(first: Node, second: Node) -> Node:
        wins = apply("<" if name == "MIN" else ">", second, first)
        return apply("IF", apply("*", apply("ISNUMBER", second), wins), second, first)

    return reduce(choice, nodes)


def total(name: str, arguments: Sequence[Argument], cell: Place) -> Node:
    if name == "SUM":
        return fold("+", [_product_summed([argument], cell) for argument in arguments])
    if name == "SUMPRODUCT":
        return _product_summed(arguments, cell)
    if name == "SUMSQ":
        return fold("+", [_product_summed([argument, argument], cell) for argument in arguments])
    if name == "SUMXMY2":
        gap = Argument(apply("-", arguments[0].node, arguments[1].node), arguments[0].cells, ())
        return _product_summed([gap, gap], cell)
    if name == "PRODUCT" and not any(argument.node.size for argument in arguments):
        return fold("*", [argument.node for argument in arguments])
    if len(arguments) > 1 or not reads_records(arguments[0].node):
        raise NotComputed
    if name in _ON_LOGS:
        values = arguments[0].node
        logs = apply("IF", apply("ISNUMBER", values), apply("LN", values), Constant(""))
        return apply("EXP", total(_ON_LOGS[name], [arguments[0]._replace(node=logs)], cell))
    return _moment(name, arguments[0], cell)


def _product_summed(factors: Sequence[Argument], cell: Place) -> Node:
    if len({factor.node.size for factor in factors}) > 1:
        raise NotComputed
    if all(factor.items for factor in factors):
        rows = zip(*(factor.items for factor in factors), strict=True)
        return fold("+", [fold("*", numbers(row)) for row in rows])
    product = fold("*", numbers([factor.node for factor in factors]))
    return Total(product, cell, factors[-1].cells) if product.size else product


def _moment(name: str, argument: Argument, cell: Place) -> Node:
    value = apply("N", argument.node)
    is_number = apply("ISNUMBER", argument.node)
    count = Total(is_number, cell, argument.cells)
    mean = apply("/", Total(value, cell, argument.cells), count)
    if name == "AVERAGE":
        return mean
    deviation = apply("-", value, mean)
    squares = Total(fold("*", [is_number, deviation, deviation]), cell, argument.cells)
    if name == "DEVSQ":
        return squares
    if name not in _SPREADS:
        raise NotComputed
    variance = apply("/", squares, apply("-", count, Constant(_SPREADS[name])))
    return apply("SQRT", variance) if name.startswith("STDEV") else variance


def conditions(name: str, arguments: list[Syntax]) -> tuple[Syntax | None, list[tuple[Syntax, Syntax]]]:
    """The range that SUMIF or a relative sums, if any, and each range that it tests with its criterion."""
    if name.startswith("COUNT"):
        summed, tests = None, arguments
    elif name.endswith("IFS"):
        summed, tests = arguments[0], arguments[1:]
    else:
        summed, tests = arguments[2 if len(arguments) > 2 else 0], arguments[:2]
    return summed, list(zip(tests[::2], tests[1::2], strict=True))


def total_if(name: str, summed: Argument | None, criteria: Sequence[tuple[Argument, str, Cell]], cell: Place) -> Node:
    tested, sign, wanted = criteria[0]
    if summed and summed.items and len(criteria) == 1 and isinstance(wanted, str) and not sign:  # as a lookup
        labels = tested.node.values if isinstance(tested.node, Column) else ()
        found = [item for item, label in zip(summed.items, labels, strict=False) if key(label) == key(wanted)]
        if len(found) == 1:
            return found[0]
    if not reads_records(tested.node) or (summed and summed.node.size != tested.node.size):
        raise NotComputed
    meets = fold("*", [_meets(argument.node, sign, value) for argument, sign, value in criteria])
    count = Total(meets, cell, tested.cells)
    if summed is None:
        return count
    amount = Total(apply("IF", meets, apply("N", summed.node), Constant(0.0)), cell, summed.cells)
    return amount if name.startswith("SUM") else apply("/", amount, count)


def _meets(tested: Node, sign: str, value: Cell) -> Node:
    holds = apply(sign or "=", tested, Constant(value))
    needs_number = isinstance(value, float) and sign != "<>"
    return apply("*", apply("ISNUMBER", tested), holds) if needs_number else holds

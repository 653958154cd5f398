"""From cells to expressions. A column of copies is read once, and helper cells, links and names disappear."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xlaic.audit.tracing import running_totals, sums
from xlaic.audit.tracing.expressions import (
    Allowance,
    Apply,
    Column,
    Constant,
    Input,
    Node,
    Pieces,
    Total,
    Untraceable,
    apply,
)
from xlaic.audit.tracing.lookups import as_reference
from xlaic.audit.tracing.places import address_of
from xlaic.formulas import Evaluator, NotComputed, Place, Range
from xlaic.formulas.compiler import function_name
from xlaic.formulas.formualizer_adapter import Node as Syntax
from xlaic.formulas.formualizer_adapter import literal
from xlaic.formulas.functions import ORDINARY
from xlaic.formulas.functions.criteria import parse_criterion
from xlaic.formulas.functions.registry import RANGE_KINDS
from xlaic.formulas.parts import Part, Written
from xlaic.formulas.sheets import shape
from xlaic.formulas.values import Array, Failed, to_truth
from xlaic.reading.cells import Cell, CellError

MOST_PIECES = 60  # formulas in one column, or cells in one record's own range
_LOGICAL = {"AND": "*", "OR": "+"}


class Site(NamedTuple):
    """The copies of one formula, at some depth in it."""

    written: Written
    cells: Sequence[Place]
    over_ranges: bool = False  # whether a range means all its cells, as inside SUMPRODUCT
    variables: Mapping[str, Node] = {}  # of LET
    item: int | None = None  # which cell of each range is meant, inside one record's own SUMPRODUCT or the like

    @property
    def is_single(self) -> bool:
        return len(self.cells) == 1


class Lifter:
    """One serves all the models of a workbook, so that what they share is one node."""

    def __init__(self, evaluator: Evaluator, allowance: Allowance) -> None:
        self.evaluator, self.allowance = evaluator, allowance
        self._known: dict[tuple[Place, ...], Node] = {}

    def lift(self, cells: Sequence[Place]) -> Node:
        """What these cells compute. If they are all one cell, it is a single value."""
        is_one = cells[0] == cells[-1] and len(set(cells)) == 1
        key = (cells[0],) if is_one else tuple(cells)
        if key not in self._known:
            self.allowance.spend(len(key) * Allowance.FOR_A_CELL)
            self._known[key] = self._cells(key)
        return self._known[key]

    def _cells(self, cells: Sequence[Place]) -> Node:
        distinct = set(cells)
        if 2 * len(distinct) <= len(cells) and len(distinct) <= MOST_PIECES:  # a lookup in a short list
            return Pieces(cells, self._pieces(cells, cells))
        formulas = [each if each and each.reads_cells else None for each in self.evaluator.written(cells)]
        kinds = set(formulas)
        if len(kinds) > MOST_PIECES:
            raise Untraceable(f"its column at {address_of(cells[0])} holds more than {MOST_PIECES} different formulas")
        if len(kinds) > 1:
            pieces = self._pieces(cells, formulas)
            sources = _typed_sources(pieces)
            return Column(self.evaluator.values(cells), sources) if sources else Pieces(cells, pieces)
        if formulas[0] is None:
            return _inputs(self.evaluator.values(cells), cells)
        try:
            if len(cells) == 1 and (terms := running_totals.terms_of(cells[0], formulas[0], self.evaluator)):
                return Total(apply("N", self.lift(terms)), cells[0], terms)
            return self.operand(formulas[0].tree, Site(formulas[0], cells))
        except NotComputed:
            return _inputs(self.evaluator.values(cells), cells, computed=True)

    def _pieces(self, cells: Sequence[Place], keys: Sequence[object]) -> list[tuple[list[int], Node]]:
        """For each distinct key, the indexes of its cells and what they compute."""
        alike: dict[object, list[int]] = defaultdict(list)
        for index, key in enumerate(keys):
            alike[key].append(index)
        return [(indexes, self.lift([cells[index] for index in indexes])) for indexes in alike.values()]

    def operand(self, syntax: Syntax, site: Site) -> Node:
        """A part of a formula. One that cannot be followed is taken at its value."""
        try:
            return self._followed(syntax, site)
        except (NotComputed, Failed):
            if site.item is not None and syntax["node_type"] not in ("Reference", "Array"):
                raise NotComputed from None  # its value would be for the whole range, and not for this item
            return self._located(site.written.part(syntax, site.cells, site.over_ranges), site)

    def _followed(self, syntax: Syntax, site: Site) -> Node:
        if syntax["node_type"] == "Reference" and (variable := site.variables.get(syntax["reference"].lower())):
            return variable
        if cells := site.written.cells_read(syntax, site.cells):
            return self.lift(cells)
        match syntax["node_type"], syntax.get("operator", ""):
            case "Literal", _:
                return Constant(literal(syntax))
            case "Omitted", _:
                return Constant(None)
            case "UnaryOp", "+":
                return self.operand(syntax["operand"], site)
            case "UnaryOp", sign:
                return self._call(f"unary{sign}", [syntax["operand"]], site)
            case "BinaryOp", sign:
                return self._call(sign, [syntax["left"], syntax["right"]], site)
            case "Function", _:
                return self._function(function_name(syntax["name"]), syntax, site)
        raise NotComputed

    def _function(self, name: str, syntax: Syntax, site: Site) -> Node:
        arguments = syntax["args"]
        if reference := as_reference(name, arguments):
            return self.operand(reference, site)
        if name in ("IF", "IFS"):
            return self._choice(arguments, site)
        if name in ("IFERROR", "IFNA"):
            return self._guarded(arguments, site)
        if name == "LET":
            return self._let(arguments, site)
        if name not in (*sums.NAMES, *_LOGICAL, "MIN", "MAX"):
            return self._call(name, arguments, site)
        if not site.is_single and self._is_same_throughout(syntax, site):
            site = site._replace(cells=site.cells[:1])
        site = site._replace(item=None)
        if name in sums.NAMES and site.is_single:
            return self._sum(name, syntax, site)
        return self._across(name, arguments, site)

    def _call(self, name: str, arguments: list[Syntax], site: Site) -> Node:
        kinds = ORDINARY[name].kinds(len(arguments)) if name in ORDINARY else None
        if kinds is None or set(kinds) & set(RANGE_KINDS) or name == "SEQUENCE":
            raise NotComputed
        node = Apply(name, [self.operand(argument, site) for argument in arguments])
        if any(argument.size not in (0, node.size) for argument in node.arguments):
            raise NotComputed
        return node

    def _choice(self, arguments: list[Syntax], site: Site) -> Node:
        """Conditions and results in turn. A condition that is the same for all the records is settled here."""
        if len(arguments) < 2:
            return self.operand(arguments[0], site) if arguments else Constant(0.0)
        may_vary = not site.is_single or site.over_ranges  # if not, what feeds the condition need not be followed
        if may_vary and (condition := self.operand(arguments[0], site)).size:
            return apply("IF", condition, self.operand(arguments[1], site), self._choice(arguments[2:], site))
        if to_truth(self._value(arguments[0], site)):
            return self.operand(arguments[1], site)
        return self._choice(arguments[2:], site)

    def _guarded(self, arguments: list[Syntax], site: Site) -> Node:
        tried = self.operand(arguments[0], site)
        if tried.size:
            return apply("IF", apply("ISERROR", tried), self.operand(arguments[1], site), tried)
        has_failed = isinstance(self._value(arguments[0], site), CellError)
        return self.operand(arguments[1], site) if has_failed else tried

    def _let(self, arguments: list[Syntax], site: Site) -> Node:
        for name, syntax in zip(arguments[:-1:2], arguments[1::2], strict=True):
            variable = self.operand(syntax, site._replace(over_ranges=True))
            site = site._replace(variables={**site.variables, name["reference"].lower(): variable})
        return self.operand(arguments[-1], site)

    def _value(self, syntax: Syntax, site: Site) -> Cell:
        """What a part that is a single value gives."""
        (part,) = site.written.part(syntax, site.cells[:1], site.over_ranges)
        if isinstance(part, Range):
            return self.evaluator.values([Place(part.sheet, *part.area[:2])])[0]
        return part.cells[0] if isinstance(part, Array) else part

    def _is_same_throughout(self, syntax: Syntax, site: Site) -> bool:
        """Whether each copy reads the same cells, as one of AVERAGE($B$2:$B$99) does."""
        ends = (site.written.part(each, [site.cells[0], site.cells[-1]]) for each in _references(syntax))
        return all(first == last for first, last in ends)

    def _sum(self, name: str, syntax: Syntax, site: Site) -> Node:
        """A function of whole ranges, in one cell."""
        cell, arguments = site.cells[0], syntax["args"]
        if name in sums.COUNTS and site.variables:  # which the evaluator knows only while their LET runs
            return Total(apply("ISNUMBER", self.operand(arguments[0], site._replace(over_ranges=True))), cell, ())
        if name in sums.COUNTS:
            return Input(self._value(syntax, site), cell, computed=True, is_count=True)
        site = site._replace(over_ranges=True)
        if name == "SUBTOTAL" and self._value(arguments[0], site) in (9.0, 109.0):
            name, arguments = "SUM", arguments[1:]
        if not name.endswith(("IF", "IFS")):
            return sums.total(name, [self._whole(argument, site) for argument in arguments], cell)
        summed, tests = sums.conditions(name, arguments)
        criteria = [(self._whole(cells, site), *parse_criterion(self._value(test, site))) for cells, test in tests]
        return sums.total_if(name, self._whole(summed, site) if summed else None, criteria, cell)

    def _whole(self, syntax: Syntax, site: Site) -> sums.Argument:
        """An argument of a function of whole ranges."""
        node = self.operand(syntax, site)
        is_range = syntax["node_type"] == "Reference" and syntax["reference"].lower() not in site.variables
        part = site.written.part(syntax, site.cells, True)[0] if is_range else None
        cells = self.evaluator.cells_in(part) if isinstance(part, Range) else ()
        is_short = 0 < len(cells) <= MOST_PIECES and not sums.reads_records(node)
        return sums.Argument(node, cells, [self.lift([cell]) for cell in cells] if is_short else ())

    def _across(self, name: str, arguments: list[Syntax], site: Site) -> Node:
        """A function of a few values of one record, such as MIN(B2, limit) or SUMPRODUCT(betas, C2:F2)."""
        lists = [self._items(argument, site) for argument in arguments]
        items = [item for each in lists for item in each]
        if site.is_single and any(item.size for item in items):
            raise NotComputed
        if name == "SUMPRODUCT":
            return sums.fold("+", [sums.fold("*", sums.numbers(row)) for row in zip(*lists, strict=False)])
        if name in ("SUM", "PRODUCT"):
            return sums.fold("+" if name == "SUM" else "*", sums.numbers(items))
        if name in _LOGICAL:
            return apply("<>", sums.fold(_LOGICAL[name], items), Constant(0.0))
        if name in ("MIN", "MAX"):
            return sums.extreme(name, items)
        raise NotComputed

    def _items(self, syntax: Syntax, site: Site) -> list[Node]:
        """An argument's expression for each cell of the short ranges in it."""
        named = [each for each in _references(syntax) if each.get("reference", "").lower() not in site.variables]
        parts = [part for each in named for part in site.written.part(each, [site.cells[0], site.cells[-1]])]
        sizes = {math.prod(shape(part.area)) for part in parts if isinstance(part, Range)}
        sizes |= {len(part.cells) for part in parts if isinstance(part, Array)}
        size = max(sizes, default=1)
        if sizes - {1, size} or size > (2 if site.is_single else MOST_PIECES):
            raise NotComputed
        if size == 1:
            return [self.operand(syntax, site)]
        return [self.operand(syntax, site._replace(item=item, over_ranges=False)) for item in range(size)]

    def _located(self, parts: list[Part], site: Site) -> Node:
        """What the evaluator says of a part: the cells that it refers to, or its values."""
        self.allowance.spend(len(parts) * Allowance.FOR_A_CELL)
        first = parts[0]
        if site.is_single and site.over_ranges and isinstance(first, Range):
            return self.lift(self.evaluator.cells_in(first))
        if site.is_single and site.over_ranges and isinstance(first, Array):
            return _inputs(first.cells, [site.cells[0]] * len(first.cells), computed=True)
        picked = [_element(part, cell, site) for part, cell in zip(parts, site.cells, strict=True)]
        cells = [each for each in picked if isinstance(each, Place)]
        if len(cells) == len(picked):
            return self.lift(cells)
        values = [self.evaluator.values([each])[0] if isinstance(each, Place) else each for each in picked]
        count = 1 if len(set(values)) == 1 else len(values)
        return _inputs(values[:count], site.cells[:count], computed=True)


def _references(syntax: Syntax) -> Iterator[Syntax]:
    if syntax["node_type"] in ("Reference", "Array"):
        yield syntax
    for inner in syntax.get("args") or [syntax[side] for side in ("operand", "left", "right") if side in syntax]:
        yield from _references(inner)


def _element(part: Part, cell: Place, site: Site) -> Place | Cell:
    """What one cell takes of a range or array: in an array formula its own place, or else its own row or column."""
    if not isinstance(part, Range | Array):
        return part
    height, width = shape(part.area) if isinstance(part, Range) else (part.height, part.width)
    if site.item is not None:
        down, across = divmod(site.item, width)
    elif isinstance(part, Range) and not site.written.is_array:
        down, across = cell.row - part.area.top, cell.column - part.area.left
    else:
        corner = site.written.corner(cell)
        down, across = cell.row - corner.row, cell.column - corner.column
    if isinstance(part, Array):
        return part.at(down, across)
    row = part.area.top + down if height > 1 else part.area.top
    column = part.area.left + across if width > 1 else part.area.left
    return Place(part.sheet, row, column)


def _inputs(values: Sequence[Cell], cells: Sequence[Place], computed: bool = False) -> Node:
    return Input(values[0], cells[0], computed) if len(cells) == 1 else Column(values, cells, computed)


def _typed_sources(pieces: Sequence[tuple[Sequence[int], Node]]) -> list[Place] | None:
    """Where each value was typed, if the cells only hold or link to typed values, each its own."""
    sources: dict[int, Place] = {}
    for indexes, node in pieces:
        if isinstance(node, Column) and not node.computed:
            sources.update(zip(indexes, node.cells, strict=True))
        elif isinstance(node, Input) and not node.computed and len(indexes) == 1:
            sources[indexes[0]] = node.cell
        else:
            return None
    return [sources[index] for index in range(len(sources))]

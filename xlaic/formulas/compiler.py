"""Formulas as closures. Here a reference becomes cells, and a range becomes one value or an array."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple, cast

from xlaic.engine.rules import RuleBook
from xlaic.files.structure import Book
from xlaic.formulas.call_names import xlaic_name
from xlaic.formulas.fixed_parts import is_cell_by_cell, is_fixed, once
from xlaic.formulas.formualizer_adapter import TOO_DEEP, UNREADABLE, Node, literal, parse
from xlaic.formulas.functions import ORDINARY
from xlaic.formulas.functions.registry import OMITTED, RANGE_KINDS, broadcast
from xlaic.formulas.functions.scalars import DATE_FUNCTIONS
from xlaic.formulas.implicit_intersection import Mode, one_value, single
from xlaic.formulas.references import OneCell, OutsideWorkbook, area_reference, pattern_of, split_sheet, table_reference
from xlaic.formulas.sheets import (
    COMPUTED_CELL,
    Expression,
    Memo,
    Program,
    Ref,
    Task,
    Value,
    WorkingSheet,
    part,
    size_of,
    whole,
)
from xlaic.formulas.special_forms import SPECIAL_FORMS
from xlaic.formulas.values import REF_ERROR, Array, NotComputed, disputed
from xlaic.formulas.xlaic_calls import xlaic_call
from xlaic.functions import FUNCTIONS
from xlaic.functions.definition import Function
from xlaic.reading.addresses import Area

_NEWER_FUNCTION = re.compile(r"(?:_XLFN\.|_XLWS\.)*")
_VOLATILE = {"RAND", "RANDBETWEEN", "RANDARRAY", "NOW", "TODAY"}
# Applications differ on what these functions do with a range or an array in place of one value.
_DISPUTED_ON_RANGES = {"N", "T", "EDATE", "EOMONTH", "ISEVEN", "ISODD", "ERF", "ERFC"}
_DISPUTED_ON_ARRAYS = _DISPUTED_ON_RANGES | {"INDEX", "OFFSET", "ISLOGICAL", "TEXTJOIN", "SORT", "SEQUENCE"}
_REFERENCE_OPERATORS = {":", ",", " "}
_ON_VALUES = {"-", "*", "/", "^", "&", "=", "<>", "<", "<=", ">", ">="}  # these never give a reference
_BLOCKS = frozenset({Array, Ref})


def function_name(saved: str) -> str:
    """Without the prefix that a file gives to the newer functions."""
    return _NEWER_FUNCTION.sub("", saved.upper(), count=1)


def _failing(problem: NotComputed, arguments: Sequence[Expression] = ()) -> Expression:
    """An expression that raises the problem, but only if the formula comes to compute it."""
    reason = str(problem)

    def fail(task: Task) -> Value:
        for argument in arguments:  # for the xlaic calls among them
            with suppress(NotComputed):
                argument(task)
        raise NotComputed(reason)

    return fail


def _resized(value: Value, height: int, width: int) -> Value:
    return part(value, Area(0, 0, height - 1, width - 1)) if isinstance(value, Ref) else value


def _data_table(task: Task) -> Program:
    """A what-if data table takes its formulas and trial values from the row above it and the column to its left."""
    top, left, bottom, right = task.area
    above, before = max(top - 1, 0), max(left - 1, 0)
    program = Program()
    program.run = _failing(NotComputed("it is a what-if data table"))
    program.references[lambda _: Ref(task.sheet, Area(above, before, above, right))] = None
    program.references[lambda _: Ref(task.sheet, Area(top, before, bottom, before))] = None
    return program


class Compiler:
    def __init__(self, book: Book, sheets: Mapping[str, WorkingSheet], memo: Memo, rules: RuleBook) -> None:
        self.book, self.sheets, self.memo, self.rules = book, sheets, memo, rules
        self._programs: dict[object, Program] = {}
        self._over_rows: dict[Program, Expression | None] = {}
        self.caller = cache(self._caller)

    def program(self, task: Task) -> Program:
        """A formula's program, which its copies share."""
        if task.program is None and task.formula.kind == "dataTable":
            task.program = _data_table(task)
        if task.program is None:
            text, written_at, kind, _ = task.formula
            mode = Mode.PLAIN if kind == "normal" else Mode.ARRAY
            task.program = self._compile(pattern_of(text, *written_at), text, task.sheet, written_at, mode)
        return task.program

    def over_rows(self, task: Task) -> Expression | None:
        """The array formula that gives what copies of this formula give down a column, if there is one."""
        program = self.program(task)
        if program not in self._over_rows:
            text, written_at, *_ = task.formula
            scope = Scope(self, Program(), task.sheet, written_at, Mode.ARRAY, stretches=True)
            is_plain = not program.opaque and is_cell_by_cell(tree := parse(text), scope.definition)
            self._over_rows[program] = scope.operand(tree) if is_plain else None
        return self._over_rows[program]

    @property
    def functions(self) -> set[str]:
        """Those in the formulas compiled so far."""
        return set().union(*(program.functions for program in self._programs.values()))

    def name(self, key: tuple[str | None, str], sheet: WorkingSheet, mode: Mode) -> Program:
        return self._compile(key, self.book.names[key], sheet, (0, 0), mode)

    def _compile(self, key: object, text: str, sheet: WorkingSheet, origin: tuple[int, int], mode: Mode) -> Program:
        if known := self._programs.get((key, sheet, mode)):
            return known
        program = self._programs[key, sheet, mode] = Program()
        try:
            program.run = Scope(self, program, sheet, origin, mode).value(parse(text))
        except NotComputed as problem:
            program.run, program.opaque = _failing(problem), True
        except RecursionError:  # of names within names
            program.run, program.opaque = _failing(NotComputed(TOO_DEEP)), True
        return program

    def _caller(self, name: str, kinds: str) -> Callable[..., Value]:
        """An ordinary function, ready for single values, arrays and ranges."""
        run: Callable[..., Value] = ORDINARY[name].bind(kinds)
        memo = self.memo
        lifted = [index for index, kind in enumerate(kinds) if kind not in RANGE_KINDS]

        def call(*arguments: Value) -> Value:
            if _BLOCKS.isdisjoint(map(type, arguments)):
                return run(*arguments)
            result: Value = memo.get((name, arguments))
            if result is not None:
                return result
            if not any(type(arguments[index]) is Array for index in lifted):
                result = run(*arguments)
            elif name in _DISPUTED_ON_ARRAYS:
                raise disputed(f"gives {name} an array where it expects one value")
            else:
                result = broadcast(partial(ORDINARY[name].each, kinds), arguments, lifted)
                memo.work += result.distinct_rows * result.width
            cells = sum(len(x.cells) for x in (result, *arguments) if type(x) is Array)
            memo.keep((name, arguments), result, cells * COMPUTED_CELL)
            return result

        return call


class Scope(NamedTuple):
    """Where in a formula a part stands."""

    compiler: Compiler
    program: Program
    sheet: WorkingSheet
    origin: tuple[int, int]
    mode: Mode
    variables: Mapping[str, object] = {}  # of LET, each with its key in `Task.names`
    stretches: bool = False  # whether B2 stands for B2:B9 in a task that has eight rows

    def within(self, mode: Mode) -> "Scope":
        """This scope in another mode. An array formula stays one throughout, and so does the inside of SUMPRODUCT."""
        return self if self.mode is mode or self.mode.over_ranges else self._replace(mode=mode)

    def operand(self, node: Node) -> Expression:
        """A part that stands where single values are expected."""
        run, mode = self.value(node), self.mode
        if isinstance(run, OneCell):
            return run.read
        if node["node_type"] == "Literal":
            return run
        if is_fixed(node, self.definition):
            return once(lambda task: one_value(run(task), task), self.compiler.memo)
        if node.get("operator") in _ON_VALUES:
            return run
        return lambda task: single(value, task, mode) if type(value := run(task)) is Ref else value

    def definition(self, reference: str) -> str:
        """What a defined name stands for. Any other reference stands for itself."""
        names, name = self.compiler.book.names, reference.lower()
        if name in self.variables:
            return reference
        return names.get((self.sheet.name, name)) or names.get((None, name), reference)

    def value(self, node: Node) -> Expression:
        try:
            return self._value(node)
        except NotComputed as problem:
            self.program.opaque |= not isinstance(problem, OutsideWorkbook)
            return _failing(problem)

    def _value(self, node: Node) -> Expression:
        match node["node_type"], node.get("operator", ""):
            case "Literal", _:
                constant = literal(node)
                return lambda _: constant
            case "Omitted", _:
                return lambda _: None
            case "Reference", _:
                return self.reference(node["reference"])
            case "Array", _:
                return self._array(node["rows"])
            case "Function", _:
                key = self.mode.name  # the arguments of INDIRECT and SUMIF are asked for twice, at every level
                if key not in node:
                    node[key] = self._function(node["name"], node["args"])
                return cast(Expression, node[key])
            case "UnaryOp", "+":
                return self.value(node["operand"])
            case "UnaryOp", sign:
                return self._function({"@": "SINGLE", "#": "ANCHORARRAY"}.get(sign, f"unary{sign}"), [node["operand"]])
            case "BinaryOp", ":":
                return self._function(":", [node["left"], node["right"]])
            case "BinaryOp", sign if sign not in _REFERENCE_OPERATORS:
                return self._operators(node)
            case "BinaryOp", _:
                problem = NotComputed("it takes the union or intersection of ranges")
                return _failing(problem, [self.value(node["left"]), self.value(node["right"])])
        raise NotComputed(UNREADABLE)

    def _array(self, rows: list[list[Node]]) -> Expression:
        if not rows or len(set(map(len, rows))) > 1 or not rows[0]:
            raise NotComputed(UNREADABLE)
        nodes = [node for row in rows for node in row]
        items = [self.operand(node) for node in nodes]
        if any(node.get("operand", node)["node_type"] != "Literal" for node in nodes):
            raise NotComputed("it has something other than constants between braces")
        built: list[Array] = []  # once, so that a lookup in it builds its index once

        def build(task: Task) -> Array:
            if not built:
                built.append(Array([whole(item(task)).cells[0] for item in items], len(rows), len(rows[0])))
            return built[0]

        return build

    def _operators(self, node: Node) -> Expression:
        """A run such as a + b - c, in a loop: it can be longer than Python's stack is deep."""
        steps = []
        while node["node_type"] == "BinaryOp" and (sign := node["operator"]) not in _REFERENCE_OPERATORS:
            if sign not in ORDINARY:
                raise NotComputed(UNREADABLE)
            steps.append((self.compiler.caller(sign, ORDINARY[sign].required), self.operand(node["right"])))
            node = node["left"]
        first = self.operand(node)
        steps.reverse()

        def run(task: Task) -> Value:
            value: Value = first(task)
            for call, operand in steps:
                value = call(value, operand(task))
            return value

        return run

    def _function(self, saved: str, nodes: list[Node]) -> Expression:
        name = saved if saved.startswith("unary") else function_name(saved)
        self.program.functions.add(name)
        run = self._call(saved, name, nodes)
        if name in (":", "OFFSET", "ANCHORARRAY"):
            self._note_reference(run)
        elif name == "INDIRECT":
            self._note_reference(self.indirect(nodes))
        elif name in ("SUMIF", "AVERAGEIF") and len(nodes) == 3:  # applications give the last range the first's size
            tested, summed = self.value(nodes[0]), self.value(nodes[2])
            self._note_reference(lambda task: _resized(summed(task), *size_of(tested(task))))
        return run

    def _note_reference(self, locate: Expression) -> None:
        if self.variables:  # it can be located only while its LET runs
            self.program.opaque = True
        else:
            self.program.computed_references[locate] = None

    def indirect(self, nodes: list[Node]) -> Expression:
        """The cells that INDIRECT refers to. Its value is not computed, but its stored one depends on them."""
        if len(nodes) != 1:
            return _failing(NotComputed("it may refer to cells in R1C1 style"))
        argument = self.operand(nodes[0])

        def locate(task: Task) -> Value:
            text = argument(task)
            if not isinstance(text, str):
                raise NotComputed("it gives INDIRECT something other than one text")
            scope = self._replace(program=Program(), origin=(task.row, task.column))
            return scope.reference(text.strip())(task)

        return locate

    def _call(self, saved: str, name: str, nodes: list[Node]) -> Expression:
        book = self.compiler.book
        own_lambda = "LAMBDA(" in book.names.get((None, saved.lower()), "").upper()
        if (ours := xlaic_name(saved)) and not own_lambda:
            return self._xlaic_call(FUNCTIONS[ours], nodes)
        if name == "LET" and len(nodes) >= 3:
            return self._let(nodes)
        if name in SPECIAL_FORMS:
            least, most, compile_form = SPECIAL_FORMS[name]
            if least <= len(nodes) <= most:
                return compile_form([self.value(node) for node in nodes], nodes, self.mode)
        if book.dates_from_1904 and name in DATE_FUNCTIONS | {"TEXT"}:
            reason = f"it uses {name} in a workbook whose dates count from 1904"
        elif name in ORDINARY and ORDINARY[name].kinds(len(nodes)) is not None:
            return self._ordinary(name, nodes)
        elif name in ORDINARY or name in SPECIAL_FORMS or name == "LET":
            reason = f"it gives {name} more or fewer arguments than xlaic computes it with"
        elif name in _VOLATILE:
            reason = f"it uses {name}, whose result changes at every calculation"
        else:
            reason = f"it uses the function {name}, which xlaic does not compute"
        if not {(self.sheet.name, saved.lower()), (None, saved.lower())}.isdisjoint(book.names):
            self.reference(saved)  # a named LAMBDA, whose references are this formula's too
        return _failing(NotComputed(reason), [self.value(node) for node in nodes])

    def _xlaic_call(self, function: Function, nodes: list[Node]) -> Expression:
        self.program.calls_xlaic = True
        if len(nodes) > len(function.parameters):
            raise NotComputed(f"it gives too many arguments to {function.signature}")
        scopes = [self.within(Mode.MEANT_WHOLE) if p.shape == "range" else self for p in function.parameters]
        return xlaic_call(function, list(map(Scope.value, scopes, nodes)), self.compiler.rules)

    def _let(self, nodes: list[Node]) -> Expression:
        if len(nodes) % 2 == 0 or any(node["node_type"] != "Reference" for node in nodes[:-1:2]):
            raise NotComputed(UNREADABLE)
        scope, steps = self, []
        for name, node in zip(nodes[:-1:2], nodes[1::2], strict=True):
            key = object()
            steps.append((key, scope.value(node)))
            scope = scope._replace(variables={**scope.variables, name["reference"].lower(): key})
        body = scope.value(nodes[-1])

        def run(task: Task) -> Value:
            for key, step in steps:
                task.remember(key, step(task))
            return body(task)

        return run

    def _ordinary(self, name: str, nodes: list[Node]) -> Expression:
        kinds = ORDINARY[name].kinds(len(nodes)) or ""
        # MAX(Claims - 500, 0) means one claim a row, but SUM(LN(Claims)) can only have meant them all.
        by_row = ORDINARY[name].repeated == "r" and kinds.count("r") > 1
        modes = {"a": Mode.FORCED, "r": self.mode if by_row else Mode.MEANT_WHOLE}
        others = self.within(Mode.MEANT_WHOLE) if name in _DISPUTED_ON_RANGES else self
        arguments = [
            self.within(modes[kind]).value(node) if kind in modes else others.operand(node)
            for kind, node in zip(kinds, nodes, strict=True)
        ]
        omitted = [index for index, node in enumerate(nodes) if node["node_type"] == "Omitted"]
        for index in omitted:
            if kinds[index] == "o":
                arguments[index] = lambda _: OMITTED
        if any(kinds[index] in modes or name == "SEQUENCE" for index in omitted):
            return _failing(NotComputed(f"it leaves an argument of {name} empty"), arguments)
        if name == "TRANSPOSE" and self.mode is not Mode.ARRAY:
            return _failing(disputed("uses TRANSPOSE outside an array formula"), arguments)
        call = self.compiler.caller(name, kinds)
        if len(arguments) == 1:
            return lambda task: call(arguments[0](task))
        return lambda task: call(*[argument(task) for argument in arguments])

    def reference(self, text: str) -> Expression:
        if key := self.variables.get(text.lower()):
            return lambda task: task.names[key]
        book, sheets = self.compiler.book, self.compiler.sheets
        sheet_name, rest = split_sheet(text)
        if "#REF" in (sheet_name, rest.removesuffix("!")):
            return lambda _: REF_ERROR
        if sheet_name and ":" in sheet_name:
            return self._across_sheets(text, sheet_name, rest)
        sheet = self.sheet if sheet_name is None else sheets.get(sheet_name.lower())
        if sheet is None:
            raise OutsideWorkbook(f"it refers to a sheet that the workbook does not have ({text})")
        if found := area_reference(rest, sheet, self.origin) or table_reference(rest, book.tables, sheets):
            self.program.references[found] = None
            return found.stretched() if self.stretches and isinstance(found, OneCell) else found
        for name in ((sheet.name, rest.lower()), (None, rest.lower())):
            if name in book.names:
                return self._name(self.compiler.name(name, self.sheet, self.within(Mode.MEANT_WHOLE).mode))
        raise OutsideWorkbook(f"it uses the name {text}, which the workbook does not define")

    def _across_sheets(self, text: str, first_and_last: str, cells: str) -> Expression:
        problem = NotComputed(f"it refers to several sheets at once ({text})")
        sheets = list(self.compiler.sheets.values())
        names = set(first_and_last.lower().split(":"))
        ends = [index for index, sheet in enumerate(sheets) if sheet.name.lower() in names]
        if len(ends) < len(names):
            raise problem
        return _failing(problem, [self._replace(sheet=s).reference(cells) for s in sheets[ends[0] : ends[-1] + 1]])

    def _name(self, program: Program) -> Expression:
        self.program.references |= program.references
        self.program.computed_references |= program.computed_references
        self.program.functions |= program.functions
        self.program.calls_xlaic |= program.calls_xlaic
        self.program.opaque |= program.opaque

        def run(task: Task) -> Value:
            if program not in task.names:  # once a formula, or names that each use the next twice would never end
                task.remember(program, program.run(task))
            return task.names[program]

        return run

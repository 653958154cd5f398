"""Formulas as closures. Here a reference becomes cells, and a range becomes one value or an array."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from xlaic.catalogue import FUNCTIONS
from xlaic.catalogue.definition import Function
from xlaic.engine.rules import RuleBook
from xlaic.formulas.call_names import xlaic_name
from xlaic.formulas.catalogue_calls import catalogue_call
from xlaic.formulas.formualizer_adapter import TOO_DEEP, UNREADABLE, Node, literal, parse
from xlaic.formulas.functions import ORDINARY
from xlaic.formulas.functions.registry import RANGE_KINDS, broadcast
from xlaic.formulas.functions.scalars import DATE_FUNCTIONS
from xlaic.formulas.implicit_intersection import Mode, single
from xlaic.formulas.references import ExternalLink, OneCell, area_reference, pattern_of, split_sheet, table_reference
from xlaic.formulas.sheets import Expression, Memo, Program, Ref, Task, Value, WorkingSheet, whole
from xlaic.formulas.special_forms import SPECIAL_FORMS
from xlaic.formulas.values import REF_ERROR, Array, NotComputed, disputed
from xlaic.workbook.structure import Book

_NEWER_FUNCTION = re.compile(r"(?:_XLFN\.|_XLWS\.)*")
_VOLATILE = {"RAND", "RANDBETWEEN", "RANDARRAY", "NOW", "TODAY"}
# Applications differ on what these functions do with a range or an array in place of one value.
_DISPUTED_ON_RANGES = {"N", "T", "EDATE", "EOMONTH", "ISEVEN", "ISODD", "ERF", "ERFC"}
_DISPUTED_ON_ARRAYS = _DISPUTED_ON_RANGES | {"INDEX", "OFFSET", "ISLOGICAL", "TEXTJOIN", "SORT", "SEQUENCE"}
_REFERENCE_OPERATORS = {":", ",", " "}
_ON_VALUES = {"-", "*", "/", "^", "&", "=", "<>", "<", "<=", ">", ">="}  # these never give a reference
_BLOCKS = frozenset({Array, Ref})


def _failing(problem: NotComputed, arguments: Sequence[Expression] = ()) -> Expression:
    """An expression that raises the problem, but only if the formula comes to compute it."""
    reason = str(problem)

    def fail(task: Task) -> Value:
        for argument in arguments:  # for the xlaic calls among them
            with suppress(NotComputed):
                argument(task)
        raise NotComputed(reason)

    return fail


class Compiler:
    def __init__(self, book: Book, sheets: Mapping[str, WorkingSheet], memo: Memo, rules: RuleBook) -> None:
        self.book, self.sheets, self.memo, self.rules = book, sheets, memo, rules
        self._programs: dict[object, Program] = {}

    def program(self, task: Task) -> Program:
        """A formula's program, which its copies share."""
        if task.program is None:
            text, written_at, kind, _ = task.formula
            mode = Mode.PLAIN if kind == "normal" else Mode.ARRAY
            task.program = self._compile(pattern_of(text, *written_at), text, task.sheet, written_at, mode)
        return task.program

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

    def caller(self, name: str, kinds: str) -> Callable[..., Value]:
        """An ordinary function, ready for single values, arrays and ranges."""
        run, memo = ORDINARY[name].bind(kinds), self.memo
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
                result = broadcast(run, arguments, lifted)
                memo.work += result.distinct_rows * result.width
            memo.keep((name, arguments), result, sum(len(x.cells) for x in (result, *arguments) if type(x) is Array))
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

    def within(self, mode: Mode) -> "Scope":
        """This scope in another mode. An array formula stays one throughout, and so does the inside of SUMPRODUCT."""
        return self if self.mode.over_ranges else self._replace(mode=mode)

    def operand(self, node: Node) -> Expression:
        """A part that stands where single values are expected."""
        run, mode = self.value(node), self.mode
        if isinstance(run, OneCell):
            return run.read
        if node["node_type"] == "Literal" or node.get("operator") in _ON_VALUES:
            return run
        return lambda task: single(value, task, mode) if type(value := run(task)) is Ref else value

    def value(self, node: Node) -> Expression:
        try:
            return self._value(node)
        except NotComputed as problem:
            self.program.opaque |= not isinstance(problem, ExternalLink)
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
                return self._function(node["name"], node["args"])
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
        book = self.compiler.book
        name = saved if saved.startswith("unary") else _NEWER_FUNCTION.sub("", saved.upper(), count=1)
        self.program.functions.add(name)
        self.program.opaque |= name in ("INDIRECT", "OFFSET", "ANCHORARRAY") or (None, saved.lower()) in book.names
        own_lambda = "LAMBDA(" in book.names.get((None, saved.lower()), "").upper()
        if (ours := xlaic_name(saved)) and not own_lambda:
            return self._catalogue_call(FUNCTIONS[ours], nodes)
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
        return _failing(NotComputed(reason), [self.value(node) for node in nodes])

    def _catalogue_call(self, function: Function, nodes: list[Node]) -> Expression:
        self.program.calls_xlaic = True
        if len(nodes) > len(function.parameters):
            raise NotComputed(f"it gives too many arguments to {function.signature}")
        scopes = [self.within(Mode.MEANT_WHOLE) if p.shape == "range" else self for p in function.parameters]
        return catalogue_call(function, list(map(Scope.value, scopes, nodes)), self.compiler.rules)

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
                task.names[key] = step(task)
            return body(task)

        return run

    def _ordinary(self, name: str, nodes: list[Node]) -> Expression:
        kinds = ORDINARY[name].kinds(len(nodes)) or ""
        # MAX(Claims - 500, 0) means one claim a row, but SUM(LN(Claims)) can only have meant them all.
        by_row = ORDINARY[name].repeated == "r" and kinds.count("r") > 1
        scopes = {"a": self.within(Mode.FORCED), "r": self if by_row else self.within(Mode.MEANT_WHOLE)}
        others = self.within(Mode.MEANT_WHOLE) if name in _DISPUTED_ON_RANGES else self
        arguments = [
            scopes[kind].value(node) if kind in scopes else others.operand(node)
            for kind, node in zip(kinds, nodes, strict=True)
        ]
        omitted = [kind for kind, node in zip(kinds, nodes, strict=True) if node["node_type"] == "Omitted"]
        if any(kind in scopes or name == "SEQUENCE" for kind in omitted):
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
        sheet = self.sheet if sheet_name is None else sheets.get(sheet_name.lower())
        if sheet is None:
            raise NotComputed(f"it refers to a sheet that the workbook does not have ({text})")
        if found := area_reference(rest, sheet, self.origin) or table_reference(rest, book.tables, sheets):
            self.program.references[found] = None
            return found
        for name in ((sheet.name, rest.lower()), (None, rest.lower())):
            if name in book.names:
                return self._name(self.compiler.name(name, self.sheet, self.within(Mode.MEANT_WHOLE).mode))
        raise NotComputed(f"it uses the name {text}, which the workbook does not define")

    def _name(self, program: Program) -> Expression:
        self.program.references |= program.references
        self.program.functions |= program.functions
        self.program.calls_xlaic |= program.calls_xlaic
        self.program.opaque |= program.opaque

        def run(task: Task) -> Value:
            if program not in task.names:  # once a formula, or names that each use the next twice would never end
                task.names[program] = program.run(task)
            return task.names[program]

        return run

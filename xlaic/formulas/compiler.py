"""Formulas as closures. Here a reference becomes cells, and a range becomes one value or an array."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from xlaic.engine.rules import RuleBook
from xlaic.formulas import engine
from xlaic.formulas.calls import xlaic_name
from xlaic.formulas.engine import Node
from xlaic.formulas.forms import FORMS, xlaic_call
from xlaic.formulas.functions import ORDINARY
from xlaic.formulas.functions.registry import RANGE_KINDS, broadcast
from xlaic.formulas.functions.scalars import DATE_FUNCTIONS
from xlaic.formulas.grid import Grid, Memo, Ref, Task, Value, whole
from xlaic.formulas.modes import Mode, single
from xlaic.formulas.references import (
    Evaluator,
    ExternalLink,
    OneCell,
    area_reference,
    copier,
    pattern_of,
    split_sheet,
    table_reference,
)
from xlaic.formulas.values import REF_ERROR, Array, NotComputed, disputed
from xlaic.table.cells import Cell
from xlaic.workbook.structure import Book

_NEWER_FUNCTION = re.compile(r"(?:_XLFN\.|_XLWS\.)*")
_VOLATILE = {"RAND", "RANDBETWEEN", "RANDARRAY", "NOW", "TODAY"}
# Applications differ on what these do with an array, and on what the second lot does with a range.
_SINGLE_VALUED = {"INDEX", "OFFSET", "ISLOGICAL", "TEXTJOIN", "SORT", "SEQUENCE"}
_FUSSY = {"N", "T", "EDATE", "EOMONTH", "ISEVEN", "ISODD", "ERF", "ERFC"}
_REFERENCE_OPERATORS = {":", ",", " "}
_ON_VALUES = {"-", "*", "/", "^", "&", "=", "<>", "<", "<=", ">", ">="}  # these never give a reference
_BLOCKS = frozenset({Array, Ref})


class Program:
    """A compiled formula, with what can be told of it without running it."""

    def __init__(self) -> None:
        self.run: Evaluator = lambda _: None
        self.references: set[Evaluator] = set()
        self.calls_xlaic = False
        self.opaque = False  # it may read cells that `references` does not tell


def _failing(problem: NotComputed, arguments: Sequence[Evaluator] = ()) -> Evaluator:
    """A part of a formula that cannot be computed matters only if it is reached."""
    reason = str(problem)

    def fail(task: Task) -> Value:
        for argument in arguments:  # for the xlaic calls among them
            with suppress(NotComputed):
                argument(task)
        raise NotComputed(reason)

    return fail


class Compiler:
    def __init__(self, book: Book, grids: Mapping[str, Grid], memo: Memo, rules: RuleBook) -> None:
        self.book, self.grids, self.memo, self.rules = book, grids, memo, rules
        self._programs: dict[object, Program] = {}
        self._above: dict[tuple[Grid, int, str], tuple[Program, Callable[[int], str] | None]] = {}  # by column
        self._callers: dict[tuple[str, int], Callable[..., Value]] = {}

    def formula(self, task: Task) -> Program:
        if task.program is None:
            task.program = self._copied(task.grid, *task.formula[:3])
        return task.program

    def _copied(self, grid: Grid, text: str, written_at: tuple[int, int], kind: str) -> Program:
        """Copies of a formula share a program. After two in a column, the next formula is likely to be a third."""
        row, column = written_at
        last, copy = self._above.get((grid, column, kind), (None, None))
        if last and copy and copy(row) == text:
            return last
        mode = Mode.PLAIN if kind == "normal" else Mode.ARRAY
        key = (grid, mode, pattern_of(text, row, column))
        program = self._programs.get(key) or self._compile(key, text, grid, written_at, mode)
        self._above[grid, column, kind] = program, copier(text, row) if program is last else None
        return program

    def name(self, scope: str | None, name: str, grid: Grid, mode: Mode) -> Program:
        key = (grid, mode, scope, name)
        return self._programs.get(key) or self._compile(key, self.book.names[scope, name], grid, (0, 0), mode)

    def _compile(self, key: object, text: str, grid: Grid, origin: tuple[int, int], mode: Mode) -> Program:
        program = self._programs[key] = Program()
        try:
            program.run = Scope(self, program, grid, origin, mode).value(engine.parse(text))
        except NotComputed as problem:
            program.run, program.opaque = _failing(problem), True
        except RecursionError:  # of names within names
            program.run, program.opaque = _failing(NotComputed(engine.TOO_DEEP)), True
        return program

    def caller(self, name: str, kinds: str) -> Callable[..., Value]:
        """An ordinary function, ready for single values, arrays and ranges."""
        if found := self._callers.get((name, len(kinds))):
            return found
        run, memo = ORDINARY[name].bind(kinds), self.memo
        lifted = [index for index, kind in enumerate(kinds) if kind not in RANGE_KINDS]

        def call(*arguments: Value) -> Value:
            if _BLOCKS.isdisjoint(map(type, arguments)):
                return run(*arguments)
            key = (name, arguments)
            result: Value = memo.get(key, memo)
            if result is memo:  # type: ignore[comparison-overlap]
                if not any(type(arguments[index]) is Array for index in lifted):
                    result = run(*arguments)
                elif name in _SINGLE_VALUED | _FUSSY:
                    raise disputed(f"gives {name} an array where it expects one value")
                else:
                    result = broadcast(run, arguments, lifted)
                    memo.work += result.varied * result.width
                memo.keep(key, result, sum(len(x.cells) for x in (result, *arguments) if type(x) is Array))
            return result

        self._callers[name, len(kinds)] = call
        return call


class Scope(NamedTuple):
    """Where in a formula a part stands."""

    compiler: Compiler
    program: Program
    grid: Grid
    origin: tuple[int, int]
    mode: Mode
    variables: Mapping[str, object] = {}  # of LET, each with its key in `Task.names`

    def within(self, mode: Mode) -> "Scope":
        """An array formula stays one throughout, and so does the inside of SUMPRODUCT."""
        if self.mode.over_ranges or self.mode is mode:
            return self
        return self._replace(mode=mode)

    def operand(self, node: Node) -> Callable[[Task], Cell | Array]:
        """A part that stands where single values are expected."""
        run, mode = self.value(node), self.mode
        if isinstance(run, OneCell):
            return run.read
        if node["node_type"] == "Literal" or node.get("operator") in _ON_VALUES:
            return run  # type: ignore[return-value]
        return lambda task: single(value, task, mode) if type(value := run(task)) is Ref else value  # type: ignore[return-value]

    def value(self, node: Node) -> Evaluator:
        try:
            return self._value(node)
        except NotComputed as problem:
            self.program.opaque |= not isinstance(problem, ExternalLink)
            return _failing(problem)

    def _value(self, node: Node) -> Evaluator:
        match node["node_type"], node.get("operator", ""):
            case "Literal", _:
                constant = engine.literal(node)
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
                return self._ordinary(":", [node["left"], node["right"]])
            case "BinaryOp", sign if sign not in _REFERENCE_OPERATORS:
                return self._operators(node)
            case "BinaryOp", _:
                problem = NotComputed("it takes the union or intersection of ranges")
                return _failing(problem, [self.value(node["left"]), self.value(node["right"])])
        raise NotComputed("its formula cannot be read")

    def _array(self, rows: list[list[Node]]) -> Evaluator:
        if not rows or len(set(map(len, rows))) > 1 or not rows[0]:
            raise NotComputed("its formula cannot be read")
        items = [self.operand(node) for row in rows for node in row]
        array: list[Array] = []

        def build(task: Task) -> Array:
            array[:] = array or [Array([whole(item(task)).cells[0] for item in items], len(rows), len(rows[0]))]
            return array[0]

        if any(node.get("operand", node)["node_type"] != "Literal" for row in rows for node in row):
            raise NotComputed("it has something other than constants between braces")
        return build

    def _operators(self, node: Node) -> Evaluator:
        """A run such as a + b - c, in a loop: it can be longer than Python's stack is deep."""
        steps = []
        while node["node_type"] == "BinaryOp" and (sign := node["operator"]) not in _REFERENCE_OPERATORS:
            if sign not in ORDINARY:
                raise NotComputed("its formula cannot be read")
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

    def _function(self, saved: str, nodes: list[Node]) -> Evaluator:
        book = self.compiler.book
        name = saved if saved.startswith("unary") else _NEWER_FUNCTION.sub("", saved.upper(), count=1)
        self.program.opaque |= name in ("INDIRECT", "OFFSET", "ANCHORARRAY") or (None, saved.lower()) in book.names
        own_lambda = "LAMBDA(" in book.names.get((None, saved.lower()), "").upper()
        if (ours := xlaic_name(saved)) and not own_lambda:
            self.program.calls_xlaic = True
            return xlaic_call(self, ours, nodes)
        if name in FORMS:
            least, most, compile_form = FORMS[name]
            if least <= len(nodes) <= most:
                return compile_form(self, nodes)
        if book.dates_from_1904 and name in DATE_FUNCTIONS | {"TEXT"}:
            reason = f"it uses {name} in a workbook whose dates count from 1904"
        elif name in ORDINARY and ORDINARY[name].kinds(len(nodes)) is not None:
            return self._ordinary(name, nodes)
        elif name in ORDINARY or name in FORMS:
            reason = f"it gives {name} more or fewer arguments than xlaic computes it with"
        elif name in _VOLATILE:
            reason = f"it uses {name}, whose result changes at every calculation"
        else:
            reason = f"it uses the function {name}, which xlaic does not compute"
        return _failing(NotComputed(reason), [self.value(node) for node in nodes])

    def _ordinary(self, name: str, nodes: list[Node]) -> Evaluator:
        kinds = ORDINARY[name].kinds(len(nodes)) or ""
        # MAX(Claims - 500, 0) means one claim a row, but SUM(LN(Claims)) can only have meant them all.
        by_row = ORDINARY[name].repeated == "r" and kinds.count("r") > 1
        scopes = {"a": self.within(Mode.FORCED), "r": self if by_row else self.within(Mode.MEANT_WHOLE)}
        others = self.within(Mode.MEANT_WHOLE) if name in _FUSSY else self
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
        match arguments:
            case [only]:
                return lambda task: call(only(task))
            case [first, second]:
                return lambda task: call(first(task), second(task))
        return lambda task: call(*[argument(task) for argument in arguments])

    def reference(self, text: str) -> Evaluator:
        if key := self.variables.get(text.lower()):
            return lambda task: task.names[key]
        book, grids = self.compiler.book, self.compiler.grids
        sheet, rest = split_sheet(text)
        if "#REF" in (sheet, rest.removesuffix("!")):
            return lambda _: REF_ERROR
        grid = self.grid if sheet is None else grids.get(sheet.lower())
        if grid is None:
            raise NotComputed(f"it refers to a sheet that the workbook does not have ({text})")
        if found := area_reference(rest, grid, self.origin) or table_reference(rest, book.tables, grids):
            self.program.references.add(found)
            return found
        for scope in (grid.name, None):
            if (scope, rest.lower()) in book.names:
                return self._name(
                    self.compiler.name(scope, rest.lower(), self.grid, self.within(Mode.MEANT_WHOLE).mode)
                )
        raise NotComputed(f"it uses the name {text}, which the workbook does not define")

    def _name(self, program: Program) -> Evaluator:
        self.program.references |= program.references
        self.program.calls_xlaic |= program.calls_xlaic
        self.program.opaque |= program.opaque
        key = id(program)

        def run(task: Task) -> Value:
            if key not in task.names:  # once a formula, or names that each use the next twice would never end
                task.names[key] = program.run(task)
            return task.names[key]

        return run

"""Which formulas `xlaic check` has to compute. Those that feed them are computed as they turn out to be needed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from xlaic.audit.stored.template_flag import is_template
from xlaic.formulas.calculation import Calculation
from xlaic.formulas.call_names import has_call
from xlaic.formulas.compiler import function_name
from xlaic.formulas.formualizer_adapter import Node, literal, parse
from xlaic.formulas.references import pattern_of
from xlaic.formulas.sheets import Task, WorkingSheet, positions
from xlaic.formulas.values import NAME_ERROR, NotComputed
from xlaic.reading.addresses import Area

TextTest = Callable[[str], bool]

# These never give text. A function that is not listed is computed, to see what it gives.
_NUMERIC_NAMES = """
    SUM SUMSQ SUMPRODUCT PRODUCT SUBTOTAL COUNT COUNTA COUNTBLANK AVERAGE MIN MAX COUNTIF COUNTIFS SUMIF SUMIFS
    AVERAGEIF AVERAGEIFS MINIFS MAXIFS MEDIAN SMALL LARGE RANK RANK.EQ RANK.AVG PERCENTILE PERCENTILE.INC STDEV
    STDEV.S STDEV.P VAR VAR.S VAR.P MATCH ROW ROWS ABS SQRT EXP LN LOG INT ROUND AND OR NOT NA ISNUMBER
"""
_NUMERIC_FUNCTIONS = frozenset(_NUMERIC_NAMES.split())
_NUMERIC_OPERATORS = frozenset({"+", "-", "*", "/", "^", "=", "<>", "<", "<=", ">", ">="})
_FIRST_OUTCOME = {"IF": 1, "CHOOSE": 1, "IFERROR": 0, "IFNA": 0}  # these give that argument or a later one


def needed(
    calculation: Calculation, found: Mapping[str, Sequence[Area]], names_score: TextTest | None
) -> Iterator[Task]:
    """The xlaic calls, the formulas in the tables that were found, and those that may hide another table.

    In a workbook that was made from a template, every formula is a result or leads to one, so all are needed.

    A table cannot be found among values that no application has calculated. Such formulas are therefore all needed
    on a sheet where some text, typed or computed, names a score. Without `names_score`, they are on every sheet.
    """
    book = calculation.book
    if is_template(book.names):
        yield from calculation.tasks
        return
    calls_in_names = any(map(has_call, book.names.values()))

    def makes_call(task: Task) -> bool:
        return has_call(task.formula.text) or (calls_in_names and calculation.compiler.program(task).calls_xlaic)

    for sheet in calculation.sheets.values():
        unknown = [task for task in sheet.tasks.values() if not book.calculated or task.stored in (None, NAME_ERROR)]
        if unknown and (names_score is None or _speaks_of_scores(calculation, sheet, unknown, names_score)):
            yield from unknown
        yield from filter(makes_call, sheet.tasks.values())
        for area in found.get(sheet.name, ()):
            yield from sheet.formulas_in(area)


def _speaks_of_scores(
    calculation: Calculation, sheet: WorkingSheet, unknown: Sequence[Task], names_score: TextTest
) -> bool:
    stored = (cell for column in sheet.saved.columns.values() for cell in column.values())
    if _any_text(stored, names_score):
        return True
    headers = list(_possible_headers(unknown, names_score))
    calculation.run(headers)
    results = (sheet.columns[column].get(row) for task in headers for row, column in positions(task.area))
    return _any_text(results, names_score)


def _any_text(cells: Iterable[object], test: TextTest) -> bool:
    return any(map(test, dict.fromkeys(cell for cell in cells if isinstance(cell, str))))


def _possible_headers(tasks: Iterable[Task], names_score: TextTest) -> Iterator[Task]:
    answers: dict[object, bool] = {}  # one for all the copies of a formula
    for task in tasks:
        pattern = pattern_of(task.formula.text, *task.formula.written_at)
        if pattern not in answers:
            try:
                answers[pattern] = _may_name_score(parse(task.formula.text), names_score)
            except NotComputed:
                answers[pattern] = True
        if answers[pattern]:
            yield task


def _may_name_score(node: Node, names_score: TextTest) -> bool:
    """False if a formula surely gives a number, TRUE or FALSE, or one of its own texts that names no score."""
    match node["node_type"]:
        case "Literal":
            return _any_text([literal(node)], names_score)
        case "UnaryOp" if node["operator"] in ("-", "%"):
            return False
        case "UnaryOp":
            return _may_name_score(node["operand"], names_score)
        case "BinaryOp":
            return node["operator"] not in _NUMERIC_OPERATORS
        case "Function" if (name := function_name(node["name"])) in _FIRST_OUTCOME:
            return any(_may_name_score(each, names_score) for each in node["args"][_FIRST_OUTCOME[name] :])
        case "Function":
            return function_name(node["name"]) not in _NUMERIC_FUNCTIONS
    return True

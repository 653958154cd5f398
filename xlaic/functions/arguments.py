"""Parameters that several functions share, and the reading of their arguments."""

from functools import lru_cache

from xlaic.engine.phrases import described
from xlaic.engine.queries import JudgedSet, JudgedTable
from xlaic.engine.rules import RuleBook
from xlaic.functions.definition import Block, Parameter
from xlaic.reading.cells import Cell
from xlaic.reading.models import read_table
from xlaic.reading.numerals import to_number

TABLE = Parameter(
    "table",
    "The models with their headers, down or across; or labels and scores; or bare scores.",
    "range",
    kind="table",
)
CRITERION = Parameter(
    "criterion",
    "AIC, AICc, BIC, QAIC or QAICc. If omitted: the only one stated, else AIC.",
    optional=True,
    kind="criterion",
)
SET = Parameter("set", "The name of the set, if the table's set column holds several.", optional=True)

_seen: dict[int, tuple[Block, JudgedTable]] = {}


def candidates(rules: RuleBook, table: Block, criterion: Cell, set_name: Cell) -> JudgedSet:
    return judged_table(rules, table).candidates(criterion, set_name)


def judged_table(rules: RuleBook, table: Block) -> JudgedTable:
    """Tables are remembered by their content, so an edit is never answered from memory."""
    # A host that passes the same block again is spared even the hashing; holding the block keeps its id unique.
    known = _seen.get(id(table))
    if known is None or known[1].rules is not rules:
        if len(_seen) >= 16:
            _seen.clear()
        known = _seen[id(table)] = table, _judged_table(table, rules)
    return known[1]


@lru_cache(maxsize=128)
def _judged_table(table: Block, rules: RuleBook) -> JudgedTable:
    return JudgedTable(read_table(table, rules.vocabulary), rules)


def number(rules: RuleBook, name: str, cell: Cell, wanted: str = "a number", least: float | None = None) -> float:
    """A blank is never 0."""
    value = to_number(cell)
    if value is None or (least is not None and value < least):
        raise bad_argument(rules, name, cell, wanted)
    return value


def bad_argument(rules: RuleBook, name: str, cell: Cell, wanted: str) -> Exception:
    return rules.refusal("argument-wrong", name=name, value=described(cell), wanted=wanted)

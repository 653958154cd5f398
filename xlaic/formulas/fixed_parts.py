"""What a formula's copies can share: a fixed part such as LN(1-EXP(-$D$2/scale)), or one pass over their cells."""

import re
from collections.abc import Callable, Collection

from xlaic.formulas.formualizer_adapter import Node
from xlaic.formulas.functions import ORDINARY
from xlaic.formulas.functions.registry import RANGE_KINDS
from xlaic.formulas.sheets import Expression, Memo, Task, Value

_SHEET = r"(?:'[^']+'!|[\w.]+!)?"
_FIXED_CELL = re.compile(rf"{_SHEET}\$[A-Z]+\$[0-9]+")
_ANY_CELL = re.compile(rf"{_SHEET}\$?[A-Z]+\$?[0-9]+")
_CHOICES = {"IF", "IFERROR", "IFNA"}


def is_fixed(part: Node, definition: Callable[[str], str]) -> bool:
    """True if the part makes one value of constants and of single cells that do not move when it is copied."""
    return _is_made_of(part, lambda reference: _FIXED_CELL.fullmatch(definition(reference)))


def is_cell_by_cell(formula: Node, definition: Callable[[str], str]) -> bool:
    """True if ranges in the place of a formula's single cells would give what its copies give."""

    def is_cell(reference: str) -> object:
        meant = definition(reference)
        return (_ANY_CELL if meant == reference else _FIXED_CELL).fullmatch(meant)

    return _is_made_of(formula, is_cell, _CHOICES)


def _is_made_of(part: Node, accepts: Callable[[str], object], forms: Collection[str] = ()) -> bool:
    """Whether a part holds only constants, accepted references, these forms and functions of single values."""
    stack = [part]
    while stack:
        node = stack.pop()
        name = node.get("name", "").upper().removeprefix("_XLFN.")
        match node["node_type"]:
            case "Literal":
                continue
            case "Reference" if accepts(node["reference"]):
                continue
            case "UnaryOp" if node["operator"] in ("+", "-", "%"):
                stack.append(node["operand"])
            case "BinaryOp" if _is_of_single_values(node["operator"]):
                stack += node["left"], node["right"]
            case "Function" if name in forms or _is_of_single_values(name):
                stack += node["args"]
            case _:
                return False
    return True


def _is_of_single_values(name: str) -> bool:
    if name not in ORDINARY or name == "SEQUENCE":  # that one makes an array of them
        return False
    _, *kinds = ORDINARY[name]
    return set(RANGE_KINDS).isdisjoint("".join(kinds))


def once(run: Expression, memo: Memo) -> Expression:
    """A fixed part, computed for the first copy that asks and remembered for the rest."""

    def remembered(task: Task) -> Value:
        value: Value = memo.get(run)
        if value is None:
            value = run(task)
            memo.keep(run, value)
        return value

    return remembered

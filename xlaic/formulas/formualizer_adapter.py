"""The adapter to formualizer, which parses formulas and supplies the functions of plain numbers, texts and dates.

It is never given a range where it expects one value: it would use the first cell and say nothing.
"""

import math
import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import formualizer

from xlaic.files.limits import MAX_FORMULA_DEPTH
from xlaic.formulas.values import DIV_ERROR, Failed, NotComputed
from xlaic.reading.addresses import column_letters
from xlaic.reading.cells import NA_ERROR, NUM_ERROR, VALUE_ERROR, Cell, CellError, Logical

Node = dict[str, Any]
Input = float | bool | str | Sequence[float]

# Texts, quoted sheet names and the bracketed parts of table references, in which nothing has its usual meaning.
QUOTED = r""""(?:[^"]|"")*+"|'[^']*'|\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*+\])*+\]"""
UNREADABLE = "its formula cannot be read"
TOO_DEEP = f"it is nested too deeply (the limit is {MAX_FORMULA_DEPTH} levels, and 255 operators in a row)"

_BRACKETS = re.compile(f"{QUOTED}|([()])")
_QUOTED = re.compile(QUOTED)
_ERRORS = {"Num": NUM_ERROR, "Value": VALUE_ERROR, "Div": DIV_ERROR, "Na": NA_ERROR}
_SHEET = "S"
_lock = threading.Lock()


def parse(text: str) -> Node:
    depths = accumulate(1 if bracket == "(" else -1 for bracket in _BRACKETS.findall(text) if bracket)
    if max(depths, default=0) > MAX_FORMULA_DEPTH:
        raise NotComputed(TOO_DEEP)
    # The tree gives #N/A and the text "#N/A" alike, so each text is marked with a first character.
    marked = _QUOTED.sub(lambda match: f'"T{match[0][1:]}' if match[0][0] == '"' else match[0], text)
    try:
        tree: Node = formualizer.parse(f"={marked}").to_dict()
    except (formualizer.ParserError, formualizer.TokenizerError, UnicodeError) as error:
        raise NotComputed(TOO_DEEP if "(max " in str(error) else UNREADABLE) from error
    return tree


def literal(node: Node) -> Cell:
    value = node["value"]
    if isinstance(value, str):
        return value[1:] if value.startswith("T") else CellError(value)
    if isinstance(value, bool):
        return Logical(value)
    if not isinstance(value, float | int) or not math.isfinite(value):
        raise NotComputed(UNREADABLE)
    return float(value)


class _OneFormula:
    """A workbook with one formula, whose arguments each have a column."""

    def __init__(self, name: str, lengths: tuple[int | None, ...]) -> None:
        settings = formualizer.EvaluationConfig()
        settings.enable_parallel = False
        self.book = formualizer.Workbook(config=formualizer.WorkbookConfig(eval_config=settings))
        self.book.set_changelog_enabled(False)
        self.book.set_temporal_egress("serial")
        self.book.add_sheet(_SHEET)
        columns = map(column_letters, range(1, len(lengths) + 1))
        ranges = (f"{c}1" if n is None else f"{c}1:{c}{max(n, 1)}" for c, n in zip(columns, lengths, strict=True))
        self.book.set_formula(_SHEET, 1, 1, f"={name}({','.join(ranges)})")
        self.held: list[Input | None] = [None] * len(lengths)

    def run(self, inputs: Sequence[Input]) -> Any:
        for index, value in enumerate(inputs):
            if value != self.held[index]:
                self.held[index] = value
                if isinstance(value, list):
                    self.book.set_values_batch(_SHEET, 1, index + 2, [[number] for number in value] or [[None]])
                else:
                    self.book.set_value(_SHEET, 1, index + 2, value)
        return self.book.evaluate_cell(_SHEET, 1, 1)


_one_formula = lru_cache(maxsize=128)(_OneFormula)


def apply(name: str, *inputs: Input) -> Any:
    """The value that formualizer gives for a function of single values and lists of numbers."""
    lengths = tuple([len(x) if type(x) is list else None for x in inputs])
    with _lock:
        result = _one_formula(name, lengths).run(inputs)
    if isinstance(result, float | str | int):
        return result
    if isinstance(result, dict) and result.get("kind") in _ERRORS:
        raise Failed(_ERRORS[result["kind"]])
    raise NotComputed(f"{name} is not computed for these arguments")

"""The spreadsheet functions. Every host, and batch mode, calls them through `call`."""

import math
from collections.abc import Sequence

from xlaic.engine.findings import Refused
from xlaic.engine.rules import RuleBook, load_rules
from xlaic.errors import RulesError
from xlaic.functions import losses, ranking, scores, summaries, workbooks  # noqa: F401  (each enters functions)
from xlaic.functions.definition import FUNCTIONS, Argument, Block, Function, Result, as_block, is_block
from xlaic.reading.cells import NUM_ERROR, VALUE_ERROR, Cell

__all__ = ["FUNCTIONS", "call", "evaluate"]


def call(name: str, arguments: Sequence[Argument], rules: RuleBook | None = None) -> Result:
    """What the cell shows. A refusal is #VALUE!."""
    try:
        return evaluate(name, arguments, rules)
    except (Refused, RulesError):
        return VALUE_ERROR


def evaluate(name: str, arguments: Sequence[Argument], rules: RuleBook | None = None) -> Result:
    """Like `call`, but a refusal raises `Refused`, which says why."""
    function = FUNCTIONS[name]
    try:
        rules = rules or load_rules()
        result = function.compute(rules, *_shaped(function, arguments, rules))
    except OverflowError:
        return NUM_ERROR
    except (Refused, RulesError) as error:
        if function.on_refusal:
            return function.on_refusal(error)
        raise
    if is_block(result):
        return tuple(tuple(map(_finite, row)) for row in result)
    return _finite(result)


def _shaped(function: Function, arguments: Sequence[Argument], rules: RuleBook) -> list[Argument]:
    """One argument for each parameter: a block for a range, and a cell for a value."""
    if len(arguments) > len(function.parameters):
        raise rules.refusal("argument-wrong", name="The call", value="too many arguments", wanted=function.signature)
    shaped: list[Argument] = [*arguments, *[None] * (len(function.parameters) - len(arguments))]
    for place, parameter in enumerate(function.parameters):
        argument = shaped[place]
        if parameter.shape == "range":
            is_omitted = argument is None and parameter.optional
            shaped[place] = None if is_omitted else as_block(argument)
        elif is_block(argument):
            if _is_single(argument):
                shaped[place] = argument[0][0]
            elif parameter.shape == "value":
                raise rules.refusal("argument-wrong", name=parameter.name, value="a range", wanted="one value")
    return shaped


def _is_single(block: Block) -> bool:
    return len(block) == 1 and len(block[0]) == 1


def _finite(cell: Cell) -> Cell:
    return NUM_ERROR if isinstance(cell, float) and not math.isfinite(cell) else cell

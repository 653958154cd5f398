"""From the arguments of a workbook's call to its display."""

from functools import lru_cache
from importlib import import_module

from xlaic.display.display import Display
from xlaic.display.inputs import Inputs
from xlaic.display.layout import read_layout
from xlaic.display.leftovers import leftovers
from xlaic.engine.phrases import described, listed
from xlaic.engine.rules import RuleBook
from xlaic.reading.cells import Grid


@lru_cache(maxsize=2)
def displayed(
    rules: RuleBook, names: tuple[str, ...], settings: Grid, layout: Grid, first: Grid, second: Grid
) -> Display:
    """Raises `Refused` only if the call is not that of one of these workbooks. A faulty input fails a check."""
    inputs = Inputs(rules, settings, first, second)
    name = inputs.text("workbook")
    if name not in names:
        wanted = listed(names, "or")
        raise rules.refusal("argument-wrong", name="The setting workbook", value=described(name), wanted=wanted)
    display = Display(inputs, read_layout(layout, rules))
    module = import_module(f"xlaic.display.{name}")
    display.run(module.CHECKS, leftovers(inputs), module.show)
    return display

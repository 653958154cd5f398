"""The module that the wheel's entry point names: a Lite function for each function of the catalogue."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import xlwings

from xlaic import __version__
from xlaic.engine.findings import Refused
from xlaic.engine.rules import load_rules
from xlaic.errors import RulesError
from xlaic.functions import FUNCTIONS, evaluate
from xlaic.functions.definition import Argument, Function, Parameter, Result
from xlaic.hosts.lite import old_excel
from xlaic.hosts.lite.values import from_lite, to_lite


def _answer(function: Function, *arguments: Argument) -> Result:
    """A refusal is raised. Lite makes #VALUE! of an exception, and shows its text at the cell's warning sign."""
    try:
        old_excel.refuse_doubtful_zeros(function, arguments)
    except (Refused, RulesError) as refusal:
        if function.on_refusal:
            return function.on_refusal(refusal)
        raise
    result = evaluate(function.name, arguments)
    old_excel.refuse_error_values(result)
    return result


def _setup(empty: Argument, again: Argument = None) -> Result:
    is_current = old_excel.examine(empty, again)
    verdict = "PASS: this Excel tells an empty cell from 0" if is_current else "FAIL: empty cells arrived as 0"
    firm_rules = ", ".join(source.path for source in load_rules().added) or "none"
    return f"{verdict}. xlaic {__version__}. The firm's rules: {firm_rules}."


def _declared(parameter: Parameter) -> inspect.Parameter:
    default = None if parameter.optional else inspect.Parameter.empty
    return inspect.Parameter(parameter.name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default)


def _publish(name: str, help: str, parameters: Sequence[Parameter], answer: Callable[..., Result]) -> None:
    def function(*arguments: Any) -> Any:
        return to_lite(answer(*map(from_lite, arguments)))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = help
    function.__signature__ = inspect.Signature([_declared(p) for p in parameters])  # type: ignore[attr-defined]
    # Any converter but "raw" would turn an error cell into a blank, and a label such as "#N/A" into an error.
    for parameter in parameters:
        function = xlwings.arg(parameter.name, "raw", doc=parameter.help)(function)
    globals()[name] = xlwings.func(xlwings.ret("raw")(function))


for _function in FUNCTIONS.values():
    _publish(_function.name, _function.help, _function.parameters, partial(_answer, _function))

# Excel has been reported to treat the empty cells of required and of optional arguments differently.
_publish(
    "XLAICSETUP",
    "Tests whether this Excel tells an empty cell from 0, and names the firm's rules that are in force.",
    (
        Parameter("empty", "A range of empty cells."),
        Parameter("again", "The same range.", optional=True),
    ),
    _setup,
)

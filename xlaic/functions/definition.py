"""How a spreadsheet function is described, once, for every host."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from xlaic.functions.sentences import same_status
from xlaic.reading.cells import Cell

if TYPE_CHECKING:
    from typing_extensions import TypeIs

Block = tuple[tuple[Cell, ...], ...]
# A range or array is a tuple of row tuples. An omitted argument and a blank cell are both None.
Argument = Cell | Block
Result = Cell | Block
# What a parameter stands for. A subject is the model or figure that a call is about: a spare row leaves it blank.
Kind = Literal["table", "records", "inputs", "criterion", "subject", "other"]


def is_block(argument: Argument) -> "TypeIs[Block]":
    return type(argument) is tuple  # an error value is a named tuple


def as_block(argument: Argument) -> Block:
    return argument if is_block(argument) else ((argument,),)


class Parameter(NamedTuple):
    name: str
    help: str
    # "value": one cell. "values": one cell or a range, which gives the result its shape. "range": a block of cells.
    shape: Literal["value", "values", "range"] = "value"
    optional: bool = False
    kind: Kind = "other"


class Function(NamedTuple):
    name: str
    help: str
    parameters: tuple[Parameter, ...]
    example: str
    returns_array: bool  # whether the result can be a Block
    compute: Callable[..., Result]  # takes the rules, then the arguments
    on_refusal: Callable[[Exception], Result] | None = None  # for a function that never gives an error
    # Whether a cell that another release stored says what a fresh one says, though the two differ.
    same_result: Callable[[Any, Any], bool] | None = None

    @property
    def signature(self) -> str:
        names = (f"[{p.name}]" if p.optional else p.name for p in self.parameters)
        return f"{self.name}({', '.join(names)})"


FUNCTIONS: dict[str, Function] = {}


def function(
    *parameters: Parameter,
    example: str,
    returns_array: bool = False,
    on_refusal: Callable[[Exception], Result] | None = None,
    same_result: Callable[[Any, Any], bool] | None = None,
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Enter a function in the catalogue under its own name in capitals, with its docstring as the help."""

    def enter(compute: Callable[..., Result]) -> Callable[..., Result]:
        name, summary = compute.__name__.upper(), " ".join((compute.__doc__ or "").split())
        same = same_status if on_refusal else same_result  # a function that shows a refusal gives a line of status
        FUNCTIONS[name] = Function(name, summary, parameters, example, returns_array, compute, on_refusal, same)
        return compute

    return enter

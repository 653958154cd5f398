"""Guarding against an Excel that passes an empty cell as 0, and may be too old to take an error value as a result.

Nothing tells which Excel is calling. It counts as old until XLAICSETUP has seen it pass empty cells as empty.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from xlaic.engine.rules import load_rules
from xlaic.engine.settings import settings_folder
from xlaic.errors import XlaicError
from xlaic.functions.definition import Argument, Function, Result, as_block
from xlaic.reading.cells import Cell, CellError

SETUP = "=XLAICSETUP(Y1:Z2, Y1:Z2)"


def _proof() -> Path:
    """Lite keeps this folder with the Excel that it runs in, so the proof does not travel with a workbook."""
    return Path(settings_folder(), "xlaic-setup.txt")


def _cells(argument: Argument) -> list[Cell]:
    return list(chain.from_iterable(as_block(argument)))


def examine(*empty_ranges: Argument) -> bool:
    """Whether this Excel passed the ranges as empty, which is remembered. One cell would look like no argument."""
    ranges = [_cells(argument) for argument in empty_ranges]
    if not all(len(cells) > 1 and set(cells) <= {None, 0.0} for cells in ranges):
        raise XlaicError(f"Give a range of empty cells twice, as in {SETUP}.")
    if any(0.0 in cells for cells in ranges):
        _proof().unlink(missing_ok=True)
        return False
    _proof().write_text("This Excel tells an empty cell from 0. Do not copy this file to another computer.\n")
    return True


def refuse_doubtful_zeros(function: Function, arguments: Sequence[Argument]) -> None:
    if _proof().exists():
        return
    for parameter, argument in zip(function.parameters, arguments, strict=False):
        cells = _cells(argument)
        if 0.0 in cells and None not in cells:  # an empty cell that arrived as such vouches for the zeros beside it
            value = "a 0 that may be an empty cell, since older Excel passes the two alike"
            wanted = f'the text "0", unless this Excel has passed {SETUP}'
            raise load_rules().refusal("argument-wrong", name=parameter.name, value=value, wanted=wanted)


def refuse_error_values(result: Result) -> None:
    """An exception is #VALUE! in every Excel."""
    error = next((cell for cell in _cells(result) if isinstance(cell, CellError)), None)
    if error and not _proof().exists():
        raise XlaicError(f"The result holds {error.code}, which can be shown once this Excel has passed {SETUP}.")

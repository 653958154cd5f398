"""An xlwings function for each function of the catalogue."""

from collections.abc import Callable
from typing import Any

import xlwings

from xlaic.functions import FUNCTIONS, call
from xlaic.hosts.excel.values import from_excel, to_excel


def _xlwings_function(name: str) -> Callable[..., Any]:
    def function(*arguments: Any) -> Any:
        return to_excel(call(name, [from_excel(argument) for argument in arguments]))

    function.__name__ = name
    # Any converter but "raw" would turn an error cell into a blank.
    return xlwings.arg("arguments", "raw")(function)


globals().update({name: _xlwings_function(name) for name in FUNCTIONS})

"""The process that Excel starts: xlwings' COM server under the class id given as the argument."""

import atexit
import os
import sys
from importlib import import_module
from types import ModuleType

from xlaic.hosts.excel.launch import FUNCTIONS_MODULE

# xlwings imports these when it can. The first needs a paid licence; the rest would add seconds to the first call.
UNWANTED = ("xlwings.pro", "numpy", "pandas", "polars", "matplotlib", "plotly", "PIL")


def load() -> ModuleType:
    """xlwings' server module, with our functions ready to be called."""
    os.chdir(sys.prefix)  # Excel's folder may be a workbook's, which must be neither searched nor held open
    sys.modules.update(dict.fromkeys(UNWANTED))  # type: ignore[arg-type]
    # Imported by name, since xlwings itself hides a failure to load pywin32.
    windows = import_module("xlwings._xlwindows")
    atexit.unregister(windows.cleanup)  # it kills every Excel that has no window, whoever started it
    import_module(FUNCTIONS_MODULE)
    com_server = import_module("xlwings.com_server")
    del sys.modules["numpy"]  # xlwings has done without it, and the first fit will import it
    return com_server


if __name__ == "__main__":
    load().serve(sys.argv[1])

"""Run by doctor in the Python that Excel uses: load the server, make one call, and check the add-in against it."""

import sys
from pathlib import Path

from xlaic.hosts.excel import addin, launch, server, vba

# Exit statuses, beside the 1 of a traceback.
STALE = 3
NO_DLL = 4


def main(path: str, libraries: str) -> int:
    answer = server.load().XLPython().CallUDF(launch.FUNCTIONS_MODULE, "AICSCORE", (-10.0, 2.0))
    if answer != 24.0:
        sys.exit(f"AICSCORE(-10, 2) did not give 24. xlwings returned {answer!r}.")
    if not addin.is_current(Path(path)):
        return STALE
    return 0 if vba.installed_xlwings().has_dlls_in(libraries) else NO_DLL


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""The script that LibreOffice loads, from the top of the extension. It must parse on old Pythons too."""

import os
import sys

if sys.version_info[:2] < (3, 11):  # noqa: UP036  (this is not the Python that installed xlaic)
    raise RuntimeError(f"xlaic needs Python 3.11, and LibreOffice has {sys.version.split()[0]}")

# First, or another xlaic installed for the same Python could answer for this one.
sys.path.insert(0, os.path.join(os.path.dirname(__file__), "pythonpath"))

import uno  # type: ignore[import-not-found]
import unohelper  # type: ignore[import-not-found]

from xlaic.functions import FUNCTIONS
from xlaic.hosts.libreoffice.calls import method
from xlaic.hosts.libreoffice.interface import INTERFACE, SERVICE


def create(context: "uno.XComponentContext") -> object:
    calc = context.ServiceManager.createInstanceWithContext("com.sun.star.sheet.FunctionAccess", context)

    def decimal_mark() -> str:
        return str(calc.callFunction("CONCATENATE", (0.5,))[1:-1])

    methods = {name.lower(): method(function, decimal_mark) for name, function in FUNCTIONS.items()}
    return type("Functions", (unohelper.Base, uno.getClass(INTERFACE)), methods)()


g_ImplementationHelper = unohelper.ImplementationHelper()
g_ImplementationHelper.addImplementation(create, SERVICE, (SERVICE,))

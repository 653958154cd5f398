"""Akaike weights and evidence ratios, given only when the scores can be compared."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xlaic.api.comparison import Comparison, compare
    from xlaic.api.fits import fit_frequency, fit_severity
    from xlaic.engine.findings import Finding, Refused
    from xlaic.importers import from_fits

__version__ = "0.3.0"
__all__ = ["Comparison", "Finding", "Refused", "compare", "fit_frequency", "fit_severity", "from_fits"]

# Loaded on first use: the add-ins and the command line import this package too.
_HOMES = {
    "Comparison": "api.comparison",
    "compare": "api.comparison",
    "Finding": "engine.findings",
    "Refused": "engine.findings",
    "from_fits": "importers",
    "fit_frequency": "api.fits",
    "fit_severity": "api.fits",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xlaic' has no attribute {name!r}")
    return getattr(import_module(f"xlaic.{_HOMES[name]}"), name)

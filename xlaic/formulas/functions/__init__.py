"""The ordinary functions that are computed. The tests compare every one of them with LibreOffice."""

from xlaic.formulas.functions import aggregates, arrays, criteria, distributions, lookups, scalars, text  # noqa: F401
from xlaic.formulas.functions.registry import ORDINARY

__all__ = ["ORDINARY"]

"""The ordinary functions that are computed. The tests compare every one of them with LibreOffice."""

from xlaic.batch.calc.functions import aggregates, arrays, criteria, distributions, lookups, scalars, text  # noqa: F401
from xlaic.batch.calc.functions.registry import ORDINARY

__all__ = ["ORDINARY"]

"""Candidate tables read from fitted models. NumPy, SciPy, pandas and statsmodels load only when a fit needs them."""

from xlaic.importers.fit_table import FitTable
from xlaic.importers.libraries import from_fits

__all__ = ["FitTable", "from_fits"]

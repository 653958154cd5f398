"""Candidate tables read from fitted models. NumPy, SciPy, pandas and statsmodels load only when a fit needs them."""

from xlaic.importers.reading import from_fits
from xlaic.importers.table import FitTable

__all__ = ["FitTable", "from_fits"]

"""Candidate tables read from fitted models. NumPy, SciPy, pandas and statsmodels load only when a fit needs them."""

from xlaic.fits.reading import from_fits
from xlaic.fits.table import FitTable

__all__ = ["FitTable", "from_fits"]

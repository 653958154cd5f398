"""Loss distributions: families, records, fitting, tests of fit and prices. The only code that needs NumPy and SciPy."""

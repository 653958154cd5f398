"""Akaike weights and evidence ratios, given only when the scores can be compared."""

__version__ = "0.1.0"

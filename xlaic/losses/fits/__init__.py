"""The judged set of fits, its prices and its tables."""

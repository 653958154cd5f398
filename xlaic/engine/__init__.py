"""The rules engine: load rules, run their checks, reach a verdict."""

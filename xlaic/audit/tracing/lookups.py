"""Lookups written again with INDEX and MATCH, so that they tell which cell they found and not only its value."""

from xlaic.formulas.formualizer_adapter import Node as Syntax


def as_reference(name: str, arguments: list[Syntax]) -> Syntax | None:
    """None for a function that is no lookup."""
    if name not in ("VLOOKUP", "HLOOKUP", "XLOOKUP", "LOOKUP") or len(arguments) < 3:
        return None
    wanted, table, chosen, *options = arguments
    if name in ("XLOOKUP", "LOOKUP"):
        order = _number(1 if name == "LOOKUP" else 0)
        return _call("INDEX", chosen, _call("MATCH", wanted, table, order))
    order = _call("IF", options[0], _number(1), _number(0)) if options else _number(1)
    if name == "VLOOKUP":
        keys = _call("INDEX", table, _number(0), _number(1))
        return _call("INDEX", table, _call("MATCH", wanted, keys, order), chosen)
    keys = _call("INDEX", table, _number(1), _number(0))
    return _call("INDEX", table, chosen, _call("MATCH", wanted, keys, order))


def _call(name: str, *arguments: Syntax) -> Syntax:
    return {"node_type": "Function", "name": name, "args": list(arguments)}


def _number(value: int) -> Syntax:
    return {"node_type": "Literal", "value": float(value)}

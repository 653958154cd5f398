"""The values of expressions, as they stand or with some nodes changed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xlaic.audit.tracing.arithmetic import Numbers, Values, as_numbers, at_once, from_cells, one_by_one
from xlaic.audit.tracing.expressions import Allowance, Apply, Column, Constant, Input, Node, Pieces, Total

Changes = Mapping[Node, Any]
_STEPS_OF_A_CALL = 1_000  # NumPy's own time, however few the numbers


class Calculator:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._standing: dict[Node, Values] = {}

    def values(self, node: Node) -> Values:
        if node not in self._standing:
            self._standing[node] = self._compute(node, [self.values(source) for source in node.sources])
        return self._standing[node]

    def numbers(self, node: Node, changes: Mapping[Node, Any] = {}) -> Numbers:
        changed = {each: np.asarray(value) for each, value in changes.items()}
        return as_numbers(self._under(node, changed) if changed else self.values(node))

    def number(self, node: Node, changes: Mapping[Node, Any] = {}) -> float:
        return float(self.numbers(node, changes))

    def _under(self, node: Node, known: dict[Node, Values]) -> Values:
        if node not in known:
            sources = [self._under(source, known) for source in node.sources]
            is_as_before = all(new is self.values(old) for new, old in zip(sources, node.sources, strict=True))
            known[node] = self.values(node) if is_as_before else self._compute(node, sources)
        return known[node]

    def _compute(self, node: Node, sources: list[Values]) -> Values:
        size = max((source.size for source in sources), default=1)
        self._allowance.spend(size + _STEPS_OF_A_CALL)
        match node:
            case Constant() | Input():
                return from_cells([node.value]).reshape(())
            case Column():
                return from_cells(node.values)
            case Total():
                return np.asarray(as_numbers(sources[0]).sum())
            case Pieces():
                whole = np.empty(node.size, dtype=np.result_type(*sources))
                for (indexes, _), source in zip(node.pieces, sources, strict=True):
                    whole[indexes] = source
                return whole
        assert isinstance(node, Apply)
        result = at_once(node.name, sources)
        if result is not None:
            return result
        self._allowance.spend(size * Allowance.FOR_A_CELL)
        return one_by_one(node.name, sources)

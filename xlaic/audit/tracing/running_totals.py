"""A sum that is kept as a running total, each cell adding one term to the cell before it."""

from xlaic.formulas import Evaluator, Place
from xlaic.formulas.parts import Written

_LEAST_LENGTH = 3


def terms_of(last: Place, formula: Written, evaluator: Evaluator) -> list[Place] | None:
    """The cells of the terms, if `last` ends a run of copies of a formula such as =C4+B5."""
    tree = formula.tree
    if tree.get("operator") != "+" or "left" not in tree:
        return None
    sides = [formula.cells_read(tree[side], [last]) for side in ("left", "right")]
    for before, added in (sides, sides[::-1]):
        if before and added and evaluator.written(before) == [formula]:
            return _back_from(last, before[0], added[0], formula, evaluator)
    return None


def _back_from(last: Place, before: Place, term: Place, formula: Written, evaluator: Evaluator) -> list[Place] | None:
    down, across = last.row - before.row, last.column - before.column

    def back(cell: Place) -> Place:
        return Place(cell.sheet, cell.row - down, cell.column - across)

    terms = []
    while (down or across) and evaluator.written([last]) == [formula]:
        terms.append(term)
        last, term = back(last), back(term)
    (head,) = evaluator.written([last])
    if head and head.cells_read(head.tree, [last]) == [term]:
        terms.append(term)
    elif head or evaluator.values([last])[0]:  # it starts from something else than its first term or 0
        return None
    return terms[::-1] if len(terms) >= _LEAST_LENGTH else None

"""Whether each label stands on its own model's sum."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from xlaic.audit.tracing.expressions import Apply, Column, Input, Node, typed_numbers, walk
from xlaic.audit.tracing.model import TracedModel
from xlaic.audit.tracing.parameters import is_round
from xlaic.audit.tracing.places import range_of
from xlaic.audit.tracing.slips import Slip
from xlaic.formulas import Evaluator, NotComputed, Place

_REACH = 4  # cells between a figure and its caption
_MOST_LINKS = 5
_FAMILIES = {
    "LOGNORM": "lognormal",
    "EXPON": "exponential",
    "WEIBULL": "weibull",
    "GAMMA": "gamma",
    "POISSON": "poisson",
}


def crossed(models: Sequence[TracedModel], labels: Mapping[TracedModel, str]) -> dict[TracedModel, Slip]:
    """The models whose label stands on another's sum.

    A sign that names another model is not enough, since a log-gamma's column may be headed "gamma". The labels must
    also be exchanged, or stand on one sum.
    """

    def slip(model: TracedModel, other: TracedModel, sign: str) -> Slip:
        fields = {"sum": _summed(model), "other": f'"{labels[other]}"', "sign": sign}
        return Slip("label-on-other-sum", model.source.cell, fields)

    slips = {}
    for sign, owners_by in _signs(models, labels).items():
        owners = {model: owners_by(model) for model in models}
        astray = [model for model in models if owners[model] and model not in owners[model]]
        for model in astray:
            for owner in owners[model]:
                is_exchanged = owner in astray and any(model in owners[other] for other in astray)
                if model not in slips and (is_exchanged or _have_one_sum(model, owner)):
                    slips[model] = slip(model, owner, sign)
    for index, model in enumerate(models):
        twin = next((other for other in models[:index] if _have_one_sum(model, other)), None)
        if twin and model not in slips and twin not in slips:
            slips[model] = slip(model, twin, "the same sum gives both scores")
    return slips


def _have_one_sum(model: TracedModel, other: TracedModel) -> bool:
    return model.loglik == other.loglik and _leaves(model) == _leaves(other)


def _leaves(model: TracedModel) -> set[Node]:
    return {node for node in walk(model.likelihood) if isinstance(node, Input | Column)}


def _summed(model: TracedModel) -> str:
    last = int(np.flatnonzero(model.terms.used)[-1])
    return range_of([model.first_cell, model.terms.frame.cell_of(last)])


def _signs(
    models: Sequence[TracedModel], labels: Mapping[TracedModel, str]
) -> dict[str, Callable[[TracedModel], list[TracedModel]]]:
    """Each sign of whose a sum is, with the models that it names."""

    def named_in(captions: Callable[[TracedModel], Iterable[str]]) -> Callable[[TracedModel], list[TracedModel]]:
        return lambda model: [owner for text in captions(model) for owner in _named(text, labels)]

    def beside(model: TracedModel) -> list[TracedModel]:
        cells = {node.cell for node in _inputs(model)}
        return [
            owner for owner in models if cells & {_typed_at(cell, model.evaluator) for cell in owner.candidate.beside}
        ]

    return {
        "its parameters stand beside that label": beside,
        "its sheet has that name": named_in(lambda model: [model.first_cell.sheet]),
        "its terms have that heading": named_in(_headings),
        "its parameters have that caption": named_in(_captions),
        "its formulas use that family's function": named_in(_families),
    }


def _inputs(model: TracedModel) -> list[Input]:
    """The typed numbers that may be its parameters."""
    return [node for node, value in typed_numbers(model.likelihood).items() if not is_round(value)]


def _typed_at(cell: Place, evaluator: Evaluator) -> Place:
    """The cell at the end of a chain of plain links."""
    for _ in range(_MOST_LINKS):
        (formula,) = evaluator.written([cell])
        if formula is None:
            break
        try:
            linked = formula.cells_read(formula.tree, [cell])
        except NotComputed:
            break
        if not linked:
            break
        (cell,) = linked
    return cell


def _headings(model: TracedModel) -> list[str]:
    summed = model.terms.frame.main.summed
    runs_across = bool(summed) and summed[0].row == summed[-1].row
    return _texts_before(model.first_cell, runs_across, model.evaluator)


def _captions(model: TracedModel) -> list[str]:
    cells = [node.cell for node in _inputs(model)]
    return [text for cell in cells for across in (True, False) for text in _texts_before(cell, across, model.evaluator)]


def _texts_before(cell: Place, across: bool, evaluator: Evaluator) -> list[str]:
    """The typed texts to the left of a cell, or above it."""
    sheet, row, column = cell
    steps = range(1, _REACH + 1)
    near = [Place(sheet, row, column - step) if across else Place(sheet, row - step, column) for step in steps]
    typed = [each for each, formula in zip(near, evaluator.written(near), strict=True) if not formula]
    return [value for value in evaluator.values(typed) if isinstance(value, str)]


def _families(model: TracedModel) -> list[str]:
    names = {node.name for node in walk(model.likelihood) if isinstance(node, Apply)}
    stems = {name.removesuffix("DIST").removesuffix(".") for name in names if name != "GAMMA"}
    return [_FAMILIES[stem] for stem in stems & _FAMILIES.keys()]


def _named(text: str, labels: Mapping[TracedModel, str]) -> list[TracedModel]:
    """The models whose label a text holds. "Inverse gamma" does not name the gamma as well."""
    keys = {model: _key(label) for model, label in labels.items()}
    found = [model for model, key in keys.items() if len(key) > 2 and key in _key(text)]

    def is_part_of_longer(key: str) -> bool:
        return any(key in keys[other] and key != keys[other] for other in found)

    return [model for model in found if not is_part_of_longer(keys[model])]


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())

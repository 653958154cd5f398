"""From a block or a sheet for each model to one table, which is then read like any other."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from xlaic.audit.detection.blocks import Block, Title
from xlaic.audit.detection.comparisons import Found, comparison_laid_out
from xlaic.audit.detection.named_figures import Figure, has_outcome
from xlaic.reading.addresses import enclosing, qualified
from xlaic.reading.cells import Cell, is_blank, key
from xlaic.reading.models.group_names import is_choice, mentions
from xlaic.reading.models.groups import lie_far_apart
from xlaic.reading.models.view import RANKING_ROLES, View
from xlaic.reading.numerals import is_numeral, slack, to_number
from xlaic.reading.vocabulary import NUMBER_ROLES, SCORE_ROLES, header_key

_UNNAMED_SHEET = re.compile(r"(?i)(sheet|tabelle|feuil|hoja|foglio|blad|planilha) ?\d*")
_FRAME = re.compile(r"[\w.$]*")  # the name of the data, of which a fit may take some rows
_NOT_GATHERED = ("model", "set", "use", "criterion", "terms")  # over a list, these are only headers
_MOST_PLACES = 6  # of scores, in the account

Kind = tuple[str, float | str]  # of figure: its role, and its factor or, if it has no role, its caption


class NamedBlock(NamedTuple):
    name: Title | None
    block: Block
    figures: dict[Kind, Figure]
    is_plainly_a_model: bool  # by its name

    @property
    def label(self) -> str:
        return self.name.text if self.name else ""

    def figure(self, role: str) -> Figure | None:
        return next((figure for (own, _), figure in self.figures.items() if own == role), None)


def models_of(blocks: Sequence[Block]) -> list[NamedBlock]:
    """A model for each block, except one that only repeats the score of the winner."""
    has_own_sheet = len({block.view for block in blocks}) > 1
    models = [_model(block, has_own_sheet) for block in blocks]
    return [model for model in models if not any(_repeats(model, other) for other in models if other is not model)]


def _repeats(model: NamedBlock, other: NamedBlock) -> bool:
    """True if it has the other's score, and is either its shorter namesake or named as a conclusion."""
    vocabulary = model.block.view.vocabulary
    is_shorter_namesake = len(model.figures) < len(other.figures) and key(model.label) in key(other.label)
    if not is_shorter_namesake and not mentions(vocabulary, "conclusions", model.label):
        return False
    own, theirs = to_number(model.block.score.value), to_number(other.block.score.value)
    if own is None or theirs is None or abs(own - theirs) > slack(own, theirs):
        return False
    return not mentions(vocabulary, "conclusions", other.label)


def _model(block: Block, has_own_sheet: bool) -> NamedBlock:
    view, title, sheet = block.view, block.title, block.view.sheet
    if not has_own_sheet or _UNNAMED_SHEET.fullmatch(sheet):
        return NamedBlock(title, block, _by_kind(block), title is not None and _names_model(view, title.text))
    names_family = title is not None and mentions(view.vocabulary, "families", title.text)
    if title and names_family and not mentions(view.vocabulary, "families", sheet):
        name = title._replace(text=f"{sheet} / {title.text}")
    else:
        name = Title(sheet, title.place if title and names_family else block.score.place)
    return NamedBlock(name, block, _by_kind(block), _names_model(view, sheet))


def _names_model(view: View, text: str) -> bool:
    return is_choice(view.vocabulary, text) or mentions(view.vocabulary, "model_nouns", text.rstrip("0123456789"))


def _by_kind(block: Block) -> dict[Kind, Figure]:
    """Of several figures of one kind, the one with an outcome, the surest caption and the place nearest the score."""

    def doubt(figure: Figure) -> tuple[bool, int, int]:
        return not has_outcome(block.view, figure), figure.meaning.rank, abs(figure.place[0] - block.score.place[0])

    figures: dict[Kind, Figure] = {}
    for figure in sorted(block.figures, key=doubt):
        role, _, _, factor = figure.meaning
        if _says_something(figure):
            figures.setdefault((role, header_key(figure.caption) if role == "other" else factor), figure)
    return figures


def _says_something(figure: Figure) -> bool:
    """False for a heading such as `Parameters`. A score's caption counts even with nothing beside it."""
    role = figure.meaning.role
    if role in NUMBER_ROLES:
        return role in RANKING_ROLES or is_numeral(figure.value)
    return role not in _NOT_GATHERED and not is_blank(figure.value)


def why_not_gathered(models: Sequence[NamedBlock]) -> str | None:
    """The reason, if these may not be models of the same data."""
    view, labels = models[0].block.view, [key(model.label) for model in models]
    if not all(labels) or len(set(labels)) < len(labels):
        return "they do not each have a name of their own"
    if view.locate and "REML" in _stated(models, "method"):
        return "some were fitted by REML, whose scores compare only under the same fixed effects"
    if view.told.groups:
        return None
    frames = {_FRAME.findall(str(data))[0] for data in _stated(models, "data") if data}
    if view.locate and (len(frames) > 1 or any(label.startswith(". ") for label in labels)):
        return "they come from separate commands, which may concern different data"

    def any_name_has(hint: str) -> bool:
        return any(mentions(view.vocabulary, hint, label) for label in labels)

    are_far_apart = lie_far_apart([to_number(model.block.score.value) or math.nan for model in models])
    if are_far_apart and any_name_has("count_families") and any_name_has("amount_families"):
        return "some are named as models of counts, and others as models of amounts"
    if all(model.is_plainly_a_model for model in models):
        return None
    if any_name_has("populations") or any(map(is_numeral, labels)):
        return "their names may be those of different data"
    sizes = _stated(models, "n")
    if are_far_apart and (len(sizes) > 1 or None in sizes):
        return "they lie far apart, and their names may be those of different data"
    return None


def _stated(models: Sequence[NamedBlock], role: str) -> set[Cell]:
    """The values that the models give for a role, with None if some give none."""
    return {figure.value if (figure := model.figure(role)) else None for model in models}


def place_of(block: Block, place: tuple[int, int], with_sheet: bool) -> str:
    cell = block.view.address(*place)
    return qualified(block.view.sheet, cell) if with_sheet else cell


def places_of_scores(models: Sequence[NamedBlock]) -> str:
    with_sheet = len({model.block.view for model in models}) > 1
    places = [place_of(model.block, model.block.score.value_place, with_sheet) for model in models[:_MOST_PLACES]]
    return ", ".join(places) + (" and more" if len(models) > _MOST_PLACES else "")


def gather(models: Sequence[NamedBlock]) -> Found | None:
    """The table of the figures that the models have in common. None if those give no scores."""
    kinds = _kinds(models)
    firsts = [next(model.figures[kind] for model in models if kind in model.figures) for kind in kinds]
    rows = [[m.label, *(m.figures[kind].value if kind in m.figures else None for kind in kinds)] for m in models]
    first = models[0].block.view
    with_sheet = any(model.block.view is not first for model in models)

    def locate(row: int, column: int) -> str:
        name, block, figures, _ = models[row - 1]
        if column == 0 and name:
            return place_of(block, name.place, with_sheet)
        return place_of(block, figures.get(kinds[column - 1], block.score).value_place, with_sheet)

    found = comparison_laid_out(first, [(each.caption, each.meaning) for each in firsts], rows, locate)
    if found is None:
        return None
    if with_sheet and not any(found.table.names):  # or a report would head it with its first sheet, a model's name
        found.table.names = ["A sheet for each model"]
    part = "sheet" if with_sheet else "block"
    found.table.account.remarks.insert(0, f"Gathered from a {part} for each model, at {places_of_scores(models)}.")
    areas = [model.block.area for model in models if model.block.view is first]
    return found._replace(area=enclosing(areas))


def _kinds(models: Sequence[NamedBlock]) -> list[Kind]:
    """What every model gives. If that makes no scores, also what the rest should have given."""
    figures = [(kind, figure) for model in models for kind, figure in model.figures.items()]
    in_use = {kind for kind, each in figures if kind[0] not in RANKING_ROLES or has_outcome(models[0].block.view, each)}
    counts = Counter(kind for kind, _ in figures if kind in in_use)
    kinds = [kind for kind, count in counts.items() if count == len(models)]
    roles = {role for role, _ in kinds}
    if roles & SCORE_ROLES or roles >= {"loglik", "k"}:
        return kinds
    partial = [kind for kind, _ in counts.most_common() if kind not in kinds]
    scores = [kind for kind in partial if kind[0] in SCORE_ROLES]
    return kinds + (scores[:1] or [kind for kind in partial if kind[0] in ("loglik", "k")])

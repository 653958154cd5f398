"""A list of models to rank: families for xlaic to fit, and curves whose parameters were typed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from xlaic.engine.phrases import described, quoted
from xlaic.engine.rules import RuleBook
from xlaic.losses.distributions.family import Family, named
from xlaic.losses.estimation.strata import Terms
from xlaic.losses.requests.limits import MOST_MODELS, refuse_past
from xlaic.reading.cells import Cell, Grid, is_blank, to_text
from xlaic.reading.numerals import to_number

COLUMNS = ("label", "family", "p1", "p2", "p3", "loglik", "n", "k", "use", "reason")


def parameter_headers(count: int = 0) -> list[str]:
    """Enough for so many parameters. A table has at least three."""
    return [f"p{number}" for number in range(1, max(count, 3) + 1)]


class Candidate(NamedTuple):
    label: str
    family: Family | None  # None only if the model is excluded
    parameters: tuple[float, ...] = ()  # p1 to p3 with NaN for a blank; none if xlaic is to fit the family
    loglik: float | None = None  # these three as other software reported them
    n: float | None = None
    k: float | None = None
    is_used: bool = True
    reason: str = ""
    terms: Terms = Terms()


def read_candidates(rows: Grid, families: Sequence[Family], kind: str, rules: RuleBook) -> dict[int, Candidate]:
    """By its place, each row that holds anything. The cells are in the order of `COLUMNS`, with no header."""
    filled = {place: row for place, row in enumerate(rows) if not all(map(is_blank, row))}
    refuse_past(MOST_MODELS, len(filled), "models", rules)
    return {place: _candidate(row, families, kind, rules) for place, row in filled.items()}


def _candidate(row: Sequence[Cell], families: Sequence[Family], kind: str, rules: RuleBook) -> Candidate:
    cells: dict[str, Cell] = dict.fromkeys(COLUMNS) | dict(zip(COLUMNS, row, strict=False))
    spelling = cells["label"] if is_blank(cells["family"]) else cells["family"]
    place = named(to_text(spelling), families)
    family = None if place is None else families[place]
    label = to_text(cells["label"]) or (family.name if family else to_text(spelling))

    def wrong(column: str, wanted: str) -> Exception:
        name = f"The {column} of {quoted(label)}"
        return rules.refusal("argument-wrong", name=name, value=described(cells[column]), wanted=wanted)

    def number(column: str) -> float | None:
        value = to_number(cells[column])
        if value is None and not is_blank(cells[column]):
            raise wrong(column, "a number, or blank")
        return value

    use = "yes" if is_blank(cells["use"]) else rules.vocabulary.value("use", cells["use"])
    if use is None:
        raise wrong("use", "yes, no or blank")
    reason = to_text(cells["reason"])
    if use == "no":
        return Candidate(label, family, is_used=False, reason=reason)
    if family is None:
        names = ", ".join(each.name for each in families)
        raise rules.refusal("family-unknown", value=described(spelling), kind=kind, names=names)
    typed = [number(column) for column in parameter_headers()]
    is_typed = any(value is not None for value in typed)
    parameters = tuple(math.nan if value is None else value for value in typed) if is_typed else ()
    k = number("k")
    if k not in (None, family.k) and not is_typed:
        raise wrong("k", "blank, since xlaic estimates every parameter of a row that states none")
    if k not in (None, *range(family.k + 1)):
        raise wrong("k", f"a whole number up to {family.k}, which is how many parameters the family has")
    return Candidate(label, family, parameters, number("loglik"), number("n"), k, reason=reason)

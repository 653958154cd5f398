"""The curves that a candidate table states in its columns family, p1, p2 and so on, whether fitted here or typed."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np

from xlaic import statistics
from xlaic.engine.findings import Refused
from xlaic.engine.phrases import described, name, quoted
from xlaic.engine.queries import JudgedSet
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import Verdict
from xlaic.losses.distributions.curves import Curve, Loss, Mixture
from xlaic.losses.distributions.family import Family, Parameters, named
from xlaic.losses.distributions.severity import Severity
from xlaic.losses.fits.classes import START, StatedClasses
from xlaic.losses.prices.portfolio import Portfolio
from xlaic.losses.requests.candidates import parameter_headers
from xlaic.losses.requests.families import FAMILIES
from xlaic.losses.requests.limits import MOST_MIXED, refuse_past
from xlaic.reading.cells import Cell, fold, is_blank, to_text
from xlaic.reading.column import Column
from xlaic.reading.numerals import show

SUPPORT = 0.999  # which the models of a mixture hold


def mixture_shares(verdict: Verdict, support: float = SUPPORT) -> dict[int, float]:
    """By place, the best models that hold so much of the support. Any other could only add an absurd tail."""
    places = [each.model for each in statistics.ranking(verdict.scores, support) if each.in_confidence_set]
    total = math.fsum(verdict.weights[place] for place in places)
    return {place: verdict.weights[place] / total for place in places}


def stated_loss(judged: JudgedSet, model: Cell, threshold: float | None, of_class: Cell = None) -> Loss:
    """One model's loss or, if `model` is blank, the mixture's. The threshold is by default the table's truncation."""
    verdict, classes = judged.accepted(), StatedClasses(judged, of_class)
    if not is_blank(model):
        return _loss(judged, judged.rows[judged.places(judged.counted_as(model))[0]], threshold, classes)
    refuse_past(MOST_MIXED, len(verdict.weights), "models", judged.rules)
    losses, shares = [_loss(judged, row, threshold, classes) for row in judged.rows], mixture_shares(verdict)
    return Mixture([losses[place] for place in shares], list(shares.values()), losses[0].threshold)


def check_threshold(curve: Curve | Portfolio, label: str, deductible: float, rules: RuleBook) -> None:
    """Refuse a threshold at which a curve fitted above this deductible has no meaning."""
    if not curve.reaches_below(deductible):
        cause = f"starts at {show(deductible)}"
    elif not curve.has_losses():
        cause = "ends before that"
    else:
        return
    raise rules.refusal("threshold-outside-curve", model=quoted(label), threshold=show(curve.threshold), cause=cause)


def read_parameters(
    family: Family, written: Sequence[float], cells: Sequence[Cell], start: float, label: str, rules: RuleBook
) -> Parameters:
    """What p1, p2 and so on stand for, above the least deductible `start`. `written` has NaN for no number."""
    headers = parameter_headers(max(len(family.parameters), len(cells)))
    missing = len(headers) - len(cells)
    written, cells = [*written, *[math.nan] * missing], [*cells, *[None] * missing]

    def refusal(place: int, wanted: str) -> Refused:
        fields = {"column": headers[place], "value": described(cells[place]), "family": family.name}
        return rules.refusal("parameter-wrong", model=label, wanted=wanted, **fields)

    wrong = family.misfit(written)
    if wrong is not None:
        raise refusal(wrong, f"{family.parameters[wrong].name}, {family.parameters[wrong].wanted}")
    parameters = family.read(written, start)
    # A parameter too many means that the row describes some other curve, such as a shifted one.
    for extra in range(len(family.written(parameters)), len(headers)):
        if not is_blank(cells[extra]) and written[extra] != 0:
            raise refusal(extra, "nothing there")
    if isinstance(family, Severity) and family.starts_at_deductible and family.needs_deductible and not start:
        raise rules.refusal("curve-start-missing", model=label, cause=f"a {family.name} starts there")
    return parameters


def _loss(judged: JudgedSet, row: int, threshold: float | None, classes: StatedClasses) -> Loss:
    """The row's curve, or the mix of its classes' curves."""
    family, start = _family(judged, row), _truncation(judged, row, threshold)
    stated, above = classes.of(row), start if threshold is None else threshold
    own_start = classes.number(START, row)
    starts_at = own_start if own_start >= 0 else start
    is_apart = bool(classes.apart_by(row))
    parts = {each.part: _parameters(judged, row, family, starts_at, each.part if is_apart else None) for each in stated}
    curves = [Curve(family, parts[each.part], above, math.log(each.relativity)) for each in stated]
    for curve in curves:
        check_threshold(curve, judged.table.label(row), start, judged.rules)
    if len(curves) == 1:
        return curves[0]
    # One of these is 1, whichever of the two amounts is the higher.
    rises = [replace(curve, threshold=start).survival(above) / curve.survival(start) for curve in curves]
    losses = np.multiply(rises, [each.share for each in stated])
    return Mixture(curves, (losses / losses.sum()).tolist(), above)


def _family(judged: JudgedSet, row: int) -> Severity:
    rules, table = judged.rules, judged.table
    spelling = (_column(judged, "family") or table.columns["model"]).cells[row]
    families = FAMILIES["severity"]
    place = named(to_text(spelling), families)
    if place is None:
        names = ", ".join(family.name for family in families)
        raise rules.refusal("family-unknown", value=described(spelling), kind="severity", names=names)
    return cast("Severity", families[place])


def _parameters(judged: JudgedSet, row: int, family: Family, start: float, part: int | None) -> Parameters:
    """The row's own or, if its classes are apart, those of one class."""
    headers = parameter_headers(len(family.parameters) + 1)
    if part is not None:
        headers = parameter_headers((part + 1) * family.room)[part * family.room :][: family.room]
    columns = [_column(judged, header) for header in headers]
    cells = [column.cells[row] if column else None for column in columns]
    written = [column.number(column.cells[row]) if column else math.nan for column in columns]
    return read_parameters(family, written, cells, start, name(judged.table, row), judged.rules)


def _truncation(judged: JudgedSet, row: int, threshold: float | None) -> float:
    """The least deductible, or 0 if the table states none."""
    column = judged.table.columns.get("truncation")
    if column is None and _column(judged, "boundary"):  # a fit writes this column early, and the truncation late
        cause = "the table of fits lacks its last columns"
        raise judged.rules.refusal("curve-start-missing", model=name(judged.table, row), cause=cause)
    if column is None or column.senses.get(column.cells[row], "none") == "none":
        return 0.0
    amount = column.number(column.cells[row])
    if amount >= 0:
        return amount
    if threshold is None:
        cause = f"its truncation is {described(column.cells[row])}"
        raise judged.rules.refusal("curve-start-missing", model=name(judged.table, row), cause=cause)
    return 0.0


@lru_cache(maxsize=1024)
def _plain(header: str) -> str:
    return re.sub(r"param(eter)?|\(.*\)|[\W_]", lambda match: "p" if match[0][0] == "p" else "", fold(header))


def _column(judged: JudgedSet, role: str) -> Column | None:
    found = [column for column in judged.table.all_columns if _plain(column.header) == role]
    if len(found) > 1:
        raise judged.rules.refusal("column-unknown", value=quoted(role), count=len(found))
    return found[0] if found else None

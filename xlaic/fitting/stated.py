"""The curves that a candidate table states in its columns family, p1, p2 and so on, whether fitted here or typed."""

import math
import re
from collections.abc import Sequence
from typing import cast

from xlaic import statistics
from xlaic.engine.findings import Refused
from xlaic.engine.phrases import described, name, quoted
from xlaic.engine.queries import JudgedSet
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import Verdict
from xlaic.fitting.candidates import parameter_headers
from xlaic.fitting.families import FAMILIES
from xlaic.fitting.limits import MOST_MIXED, refuse_past
from xlaic.losses.curves import Curve, Loss, Mixture
from xlaic.losses.family import Family, Parameters, named
from xlaic.losses.severity import Severity
from xlaic.reading.cells import Cell, fold, is_blank, to_text
from xlaic.reading.column import Column
from xlaic.reading.numerals import show

SUPPORT = 0.999  # which the models of a mixture hold


def mixture_shares(verdict: Verdict, support: float = SUPPORT) -> dict[int, float]:
    """By place, the best models that hold so much of the support. Any other could only add an absurd tail."""
    places = [each.model for each in statistics.ranking(verdict.scores, support) if each.in_confidence_set]
    total = math.fsum(verdict.weights[place] for place in places)
    return {place: verdict.weights[place] / total for place in places}


def stated_loss(judged: JudgedSet, model: Cell, threshold: float | None) -> Loss:
    """One model's curve or, if `model` is blank, the mixture. The threshold is by default the table's truncation."""
    verdict = judged.accepted()
    if not is_blank(model):
        return _curve(judged, judged.rows[judged.places(judged.counted_as(model))[0]], threshold)
    refuse_past(MOST_MIXED, len(verdict.weights), "models", judged.rules)
    curves, shares = [_curve(judged, row, threshold) for row in judged.rows], mixture_shares(verdict)
    return Mixture([curves[place] for place in shares], list(shares.values()), curves[0].threshold)


def check_threshold(curve: Curve, label: str, deductible: float, rules: RuleBook) -> None:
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


def _curve(judged: JudgedSet, row: int, threshold: float | None) -> Curve:
    rules, table = judged.rules, judged.table
    label = name(table, row)
    spelling = (_column(judged, "family") or table.columns["model"]).cells[row]
    families = FAMILIES["severity"]
    place = named(to_text(spelling), families)
    if place is None:
        names = ", ".join(family.name for family in families)
        raise rules.refusal("family-unknown", value=described(spelling), kind="severity", names=names)
    family = cast("Severity", families[place])
    columns = [_column(judged, header) for header in parameter_headers(len(family.parameters) + 1)]
    cells = [column.cells[row] if column else None for column in columns]
    written = [column.number(column.cells[row]) if column else math.nan for column in columns]
    start = _truncation(judged, row, threshold)
    parameters = read_parameters(family, written, cells, start, label, rules)
    curve = Curve(family, parameters, start if threshold is None else threshold)
    check_threshold(curve, table.label(row), start, rules)
    return curve


def _truncation(judged: JudgedSet, row: int, threshold: float | None) -> float:
    """The least deductible, or 0 if the table states none."""
    column = judged.table.columns.get("truncation")
    if column is None or column.senses.get(column.cells[row], "none") == "none":
        return 0.0
    amount = column.number(column.cells[row])
    if amount >= 0:
        return amount
    if threshold is None:
        cause = f"its truncation is {described(column.cells[row])}"
        raise judged.rules.refusal("curve-start-missing", model=name(judged.table, row), cause=cause)
    return 0.0


def _column(judged: JudgedSet, role: str) -> Column | None:
    def plain(header: str) -> str:
        return re.sub(r"param(eter)?|\(.*\)|[\W_]", lambda match: "p" if match[0][0] == "p" else "", fold(header))

    found = [column for column in judged.table.all_columns if plain(column.header) == role]
    if len(found) > 1:
        raise judged.rules.refusal("column-unknown", value=quoted(role), count=len(found))
    return found[0] if found else None

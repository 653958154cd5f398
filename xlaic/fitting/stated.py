"""The curves that a candidate table states in its columns family and p1 to p3, whether fitted here or typed."""

import math
from collections.abc import Sequence

from xlaic.engine.findings import Refused
from xlaic.engine.phrases import described, name, quoted
from xlaic.engine.queries import JudgedSet
from xlaic.engine.rules import RuleBook
from xlaic.fitting.candidates import PARAMETERS
from xlaic.fitting.limits import MOST_MIXED, refuse_past
from xlaic.losses.curves import Curve, Loss, Mixture
from xlaic.losses.family import Family, Parameters, named
from xlaic.losses.severity import SEVERITIES, Severity
from xlaic.reading.cells import Cell, is_blank, to_text
from xlaic.reading.column import Column
from xlaic.reading.numerals import show


def stated_loss(judged: JudgedSet, model: Cell, threshold: float | None) -> Loss:
    """One model's curve or, if `model` is blank, the mixture. The threshold is by default the table's truncation."""
    weights = judged.accepted().weights
    places = range(len(weights)) if is_blank(model) else judged.places(model)
    refuse_past(MOST_MIXED, len(places), "models", judged.rules)
    curves = [_curve(judged, judged.rows[place], threshold) for place in places]
    return Mixture(curves, weights, curves[0].threshold) if is_blank(model) else curves[0]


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
    """What p1 to p3 stand for, above the least deductible `start`. `written` has NaN for a cell with no number."""

    def refusal(place: int, wanted: str) -> Refused:
        fields = {"column": PARAMETERS[place], "value": described(cells[place]), "family": family.name}
        return rules.refusal("parameter-wrong", model=label, wanted=wanted, **fields)

    wrong = family.misfit(written)
    if wrong is not None:
        raise refusal(wrong, f"{family.parameters[wrong].name}, {family.parameters[wrong].wanted}")
    parameters = family.read(written, start)
    # A parameter too many means that the row describes some other curve, such as a shifted one.
    for extra in range(len(family.written(parameters)), len(PARAMETERS)):
        if not is_blank(cells[extra]) and written[extra] != 0:
            raise refusal(extra, "nothing there")
    if isinstance(family, Severity) and family.starts_at_deductible and not start:
        raise rules.refusal("curve-start-missing", model=label, cause=f"a {family.name} starts there")
    return parameters


def _curve(judged: JudgedSet, row: int, threshold: float | None) -> Curve:
    rules, table = judged.rules, judged.table
    label = name(table, row)
    spelling = (_column(judged, "family") or table.columns["model"]).cells[row]
    place = named(to_text(spelling), SEVERITIES)
    if place is None:
        names = ", ".join(family.name for family in SEVERITIES)
        raise rules.refusal("family-unknown", value=described(spelling), kind="severity", names=names)
    family = SEVERITIES[place]
    columns = [_column(judged, header) for header in PARAMETERS]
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
    hints = judged.rules.vocabulary.hints
    found = [column for column in judged.table.all_columns if hints(f"curve_{role}", column.header)]
    if len(found) > 1:
        raise judged.rules.refusal("column-unknown", value=quoted(role), count=len(found))
    return found[0] if found else None

"""Bringing a model to the scale of another: `--rescale-to`, `FitTable.rescale` and a refusal's advice all ask here."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from xlaic.engine.phrases import name, shown
from xlaic.engine.scoring import Group
from xlaic.errors import XlaicError
from xlaic.reading.cells import Cell
from xlaic.reading.column import Column
from xlaic.reading.fingerprint import LOG_BASES, Fingerprint, parse_fingerprint
from xlaic.reading.numerals import show
from xlaic.reading.units import Unit
from xlaic.statistics import log_shift, unit_shift

_SUM_LN_TOLERANCE = 0.05  # between a typed sum of logs and the fingerprint's


class Unconvertible(XlaicError):
    """A model cannot be brought to the scale of another. The text is a clause that says why."""


class TargetOnLogs(Unconvertible):
    """Logs are brought to the amounts, never the reverse."""


class Change(NamedTuple):
    source: float | str  # the size of the unit that was fitted in, or the logarithm that was fitted on
    target: float = 1.0

    @property
    def mark(self) -> float | str:
        """What the `rescaled` column then says."""
        return self.source if isinstance(self.source, str) else self.source / self.target


class Conversion(NamedTuple):
    """The arguments of AICRESCALE. A figure that the table does not tell is NaN."""

    change: Change
    n_exact: float
    sum_ln: float

    @property
    def gain(self) -> float:
        """What the log-likelihood gains."""
        if isinstance(self.change.source, str):
            return log_shift(self.n_exact, self.sum_ln, LOG_BASES[self.change.source])
        return unit_shift(self.n_exact, self.change.source, self.change.target)


def in_common_unit(group: Group, rows: Sequence[int]) -> int:
    """One of these rows that is in their commonest unit, and of those in the smallest."""
    units = Counter(unit for row in rows if isinstance(unit := group.sense("unit", row), Unit))
    wanted = max(units, key=lambda unit: (units[unit], -unit.size), default=None)
    return next(row for row in rows if wanted is None or group.sense("unit", row) == wanted)


def declared_change(group: Group, row: int, reference: int, role: str) -> Change | None:
    """The change that mends a difference in `unit` or `transform`, if there is one."""
    transform, wanted = (group.sense("transform", line, "none") for line in (row, reference))
    if isinstance(transform, str) and transform in LOG_BASES and wanted == "none":
        return Change(transform)  # the unit of a logarithm only shifts it, which changes no likelihood
    change = _unit_change(group, row, reference) if role == "unit" and transform == wanted == "none" else None
    return change if change and change.mark != 1 else None


def _unit_change(group: Group, row: int, reference: int) -> Change | None:
    unit, target = group.sense("unit", row), group.sense("unit", reference)
    if isinstance(unit, Unit) and isinstance(target, Unit) and unit.converts_to(target):
        return Change(unit.size, target.size)
    return None


def fingerprint_change(own: Fingerprint, wanted: Fingerprint) -> Change | None:
    """None for other records. The same records give a change whose mark is 1."""
    source = wanted.scale_of(own) or own.log_of(wanted)
    return Change(source) if source else None


def conversion(group: Group, row: int, reference: int, change: Change) -> Conversion:
    typed = group.number("sum_ln", reference)
    sum_ln = _fingerprints_sum_ln(group, reference) if math.isnan(typed) else typed
    return Conversion(change, exact_count(group, row), sum_ln)


def needed_conversion(group: Group, row: int, reference: int) -> Conversion | None:
    """None if the model is on that scale already, or was rescaled before. Raises `Unconvertible` in any doubt."""
    change = None if is_rescaled(group, row) else _needed_change(group, row, reference)
    if change is None:
        return None
    found = conversion(group, row, reference, change)
    require_convertible(group, row, reference, found)
    return found


def require_convertible(group: Group, row: int, reference: int, found: Conversion) -> None:
    """Raises `Unconvertible` unless the table tells all that this conversion needs."""
    _require_density(group, row, reference)
    _require_count(group, row, found)
    if isinstance(found.change.source, str):
        _require_sum_ln(group, row, reference, found)
    if any(is_quasi(group, column) for column in figure_columns(group)) and not group.number("chat", row) > 0:
        raise Unconvertible(f"{name(group.table, row)} has a quasi-likelihood's score and no chat")


def is_rescaled(group: Group, row: int) -> bool:
    return group.sense("rescaled", row, "no") != "no"


def _needed_change(group: Group, row: int, reference: int) -> Change | None:
    """Fingerprints outrank what is declared."""
    own, wanted = _fingerprint(group, row), _fingerprint(group, reference)
    if not (own and wanted):
        change, reverse = declared_change(group, row, reference, "unit"), declared_change(group, reference, row, "unit")
    else:
        change, reverse = fingerprint_change(own, wanted), fingerprint_change(wanted, own)
    if change and change.mark != 1:
        return change
    model, target = name(group.table, row), name(group.table, reference)
    if not change and reverse and isinstance(reverse.source, str):
        raise TargetOnLogs(f"{target} was fitted on logs. Rescale to a model of the amounts, such as {model}")
    if own and wanted and not change:
        raise Unconvertible(
            f"the records of {model} are neither a multiple of those of {target}, nor their ln or log10"
        )
    for role in ("transform", "unit"):
        if group.sense(role, row, "none") != group.sense(role, reference, "none"):
            ours, theirs = (shown(group.columns[role], line) for line in (row, reference))
            why = (
                "yet their fingerprints are the same"
                if change
                else "and only ln, log10 and multiples of a unit convert"
            )
            raise Unconvertible(f"{model} has {role} = {ours} and {target} has {theirs}, {why}")
    return None


def _require_density(group: Group, *rows: int) -> None:
    for row in rows:
        if group.sense("measure", row) == "mass":
            raise Unconvertible(f"{name(group.table, row)} is a model of counts, which have no unit")
        if group.sense("likelihood", row) in ("kernel", "partial"):
            raise Unconvertible(f"{name(group.table, row)} has no full likelihood, and may lack the terms that change")


def _require_count(group: Group, row: int, found: Conversion) -> None:
    model = name(group.table, row)
    if math.isnan(found.n_exact) and all_exact(group, row):
        raise Unconvertible(f"{model} has no n, the number of its amounts")
    if math.isnan(found.n_exact):
        raise Unconvertible(
            f"{model} is censored, weighted or fitted by REML, and has no n_exact to count its densities"
        )
    is_weighted = group.sense("case_weights", row, "none") != "none"
    if found.n_exact < 0 or (found.n_exact > group.number("n", row) and not is_weighted):
        raise Unconvertible(f"{model} cannot have {show(found.n_exact)} exact amounts")


def _require_sum_ln(group: Group, row: int, reference: int, found: Conversion) -> None:
    target = name(group.table, reference)
    if group.sense("method", row) == "REML":
        raise Unconvertible(f"{name(group.table, row)} is a REML fit on logs, which only a refit by ML can convert")
    if math.isnan(found.sum_ln):
        raise Unconvertible(f"{target} has no sum_ln, the sum of ln y over the amounts that were observed exactly")
    if abs(found.sum_ln - (evident := _fingerprints_sum_ln(group, reference))) > _SUM_LN_TOLERANCE:
        raise Unconvertible(f"{target} has sum_ln = {show(found.sum_ln)}, but its fingerprint gives {show(evident)}")


def converted_cells(group: Group, row: int, reference: int, found: Conversion) -> dict[str, Cell]:
    """The cells of a model that change, by their column's role."""
    cells: dict[str, Cell] = {}
    for column in figure_columns(group):
        shift = found.gain if column.role.endswith("loglik") else -2 * found.gain
        if is_quasi(group, column):
            shift /= group.number("chat", row)
        if not math.isnan(column.numbers[row]):
            cells[column.role] = (column.numbers[row] + shift) / column.meaning.factor
    is_on_logs = isinstance(found.change.source, str)
    if is_on_logs or _fingerprint(group, row):  # a needless mark would silence the rule on labels such as log(y)
        cells["rescaled"] = found.change.mark
    if is_on_logs and "transform" in group.columns:
        cells["transform"] = "none"
    # Without fingerprints, the logs of another currency may well be of other records.
    if group.sense("unit", reference) and (_fingerprint(group, row) or _unit_change(group, row, reference)):
        cells["unit"] = group.columns["unit"].cells[reference]
    return cells


def figure_columns(group: Group) -> list[Column]:
    """Those that hold a log-likelihood or a score."""
    logliks = [column for role, column in group.columns.items() if role in ("loglik", "quasi_loglik")]
    return logliks + (list(group.stated.values()) or [column for column in group.inputs if column.role == "score"])


def is_quasi(group: Group, column: Column) -> bool:
    """Whether the column's log-likelihood was divided by chat."""
    if column.role.endswith("loglik"):
        return column.role == "quasi_loglik"
    criterion = next((each for each, stated in group.stated.items() if stated is column), group.criterion)
    return bool(criterion and criterion.quasi)


def _fingerprint(group: Group, row: int) -> Fingerprint | None:
    return parse_fingerprint(group.columns["fingerprint"].cells[row]) if "fingerprint" in group.columns else None


def all_exact(group: Group, row: int) -> bool:
    """Whether each record adds one density to the likelihood. A restricted one has fewer than records."""
    is_plain = all(group.sense(role, row, "none") == "none" for role in ("censoring", "case_weights"))
    return is_plain and group.sense("method", row) != "REML"


def exact_count(group: Group, row: int) -> float:
    """How many records each add a density to the likelihood. NaN if the table does not tell."""
    choices = [group.number("n_exact", row)]
    if group.sense("measure", row) == "mass":
        choices.append(0.0)
    if all_exact(group, row):
        summary = _fingerprint(group, row)
        choices += [group.number("n", row), summary.n if summary else math.nan]
    return next((choice for choice in choices if not math.isnan(choice)), math.nan)


def _fingerprints_sum_ln(group: Group, row: int) -> float:
    """NaN unless the fingerprint is of just the exact amounts."""
    summary = _fingerprint(group, row)
    if summary and summary.sumln is not None and all_exact(group, row) and summary.n == exact_count(group, row):
        return summary.sumln
    return math.nan

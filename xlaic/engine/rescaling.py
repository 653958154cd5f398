"""The AICRESCALE call that brings a model to the scale of another."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from xlaic.engine.scoring import Group
from xlaic.table.cells import to_text
from xlaic.table.column import Column
from xlaic.table.fingerprint import LOG_BASES, parse_fingerprint
from xlaic.table.units import Unit


class Change(NamedTuple):
    source: float | str  # the size of the unit that was fitted in, or the logarithm that was fitted on
    target: float

    @property
    def mark(self) -> str:
        """What the `rescaled` column then says."""
        return self.source if isinstance(self.source, str) else to_text(self.source / self.target)


def in_common_unit(group: Group, rows: Sequence[int]) -> int:
    """One of these rows that is in their commonest unit, and of those in the smallest."""
    units = Counter(unit for row in rows if isinstance(unit := group.sense("unit", row), Unit))
    wanted = max(units, key=lambda unit: (units[unit], -unit.size), default=None)
    return next(row for row in rows if wanted is None or group.sense("unit", row) == wanted)


def declared_change(group: Group, row: int, reference: int, role: str) -> Change | None:
    """The change that mends a difference in `unit` or `transform`, if there is one."""
    transform, wanted = (group.sense("transform", line, "none") for line in (row, reference))
    unit, target = group.sense("unit", row), group.sense("unit", reference)
    if isinstance(transform, str) and transform in LOG_BASES and wanted == "none":
        return Change(transform, 1.0)  # the unit of a logarithm only shifts it, which changes no likelihood
    if role == "unit" and transform == wanted == "none" and isinstance(unit, Unit) and isinstance(target, Unit):
        return Change(unit.size, target.size) if unit.converts_to(target) and unit.size != target.size else None
    return None


def advice(group: Group, rows: Sequence[int], reference: int, change: Change) -> str:
    """What to type for each of these models, which the first few stand for."""
    steps = [_calls(group, row, reference, change) for row in rows[:3]]
    text = "; ".join(steps) + ("; and likewise for the rest" if len(rows) > 3 else "")
    if any(math.isnan(exact_count(group, row)) for row in rows[:3]):
        text += ", where n_exact counts the amounts observed exactly (not censored or grouped), each by its frequency"
    if isinstance(change.source, str) and math.isnan(_sum_ln(group, reference)):
        text += ", with sum_ln the sum of ln y over the exact amounts"
    if "fingerprint" in group.columns:
        text += f". Put {change.mark} in a column headed rescaled"
    return text


def _calls(group: Group, row: int, reference: int, change: Change) -> str:
    """One formula for each cell of the row that holds a log-likelihood or a score."""
    columns = [column for role, column in group.columns.items() if role in ("loglik", "quasi_loglik")]
    columns += list(group.stated.values()) or [column for column in group.inputs if column.role == "score"]
    source = f'"{change.source}"' if isinstance(change.source, str) else to_text(change.source)
    scales = f"{_typed(exact_count(group, row), 'n_exact')}, {source}, {to_text(change.target)}"
    quasi = [group.columns.get("quasi_loglik"), *(column for each, column in group.stated.items() if each.quasi)]

    def arguments(kind: str) -> str:
        if isinstance(change.source, str):
            return f'{scales}, "{kind}", {_typed(_sum_ln(group, reference), "sum_ln")}'
        return f'{scales}, "loglik"' if kind == "loglik" else scales

    def formula(column: Column) -> str:
        factor = column.meaning.factor
        kind = "loglik" if column.role.endswith("loglik") and abs(factor) == 1 else "score"
        value = _typed(column.number(column.cells[row]), column.role)
        if column in quasi:
            return f"={value}+AICRESCALE(0, {arguments(kind)})/{_typed(_given(group, 'chat', row), 'chat')}"
        if factor in (-1, 0.5):  # -loglik moves against a loglik, and 2 loglik against a score
            return f"={value}-AICRESCALE(0, {arguments(kind)})"
        return f"=AICRESCALE({value}, {arguments(kind)})"

    calls = [f"{formula(column)} as the {column.header}" for column in columns]
    text = " and ".join(calls) or f"=AICRESCALE(score, {arguments('score')}) as the score"
    return f'{text} of "{group.table.label(row)}"'


def _typed(number: float, unknown: str) -> str:
    return unknown if math.isnan(number) else to_text(number)


def _given(group: Group, role: str, row: int) -> float:
    return group.columns[role].numbers[row] if role in group.columns else math.nan


def _from_fingerprint(group: Group, row: int, part: str) -> float:
    summary = parse_fingerprint(group.columns["fingerprint"].cells[row]) if "fingerprint" in group.columns else None
    value: float | None = getattr(summary, part, None)
    return math.nan if value is None else value


def _all_exact(group: Group, row: int) -> bool:
    """Whether each record adds one density to the likelihood."""
    return all(group.sense(role, row, "none") == "none" for role in ("censoring", "case_weights"))


def exact_count(group: Group, row: int) -> float:
    """How many records each add a density to the likelihood. NaN if the table does not tell."""
    choices = [_given(group, "n_exact", row)]
    if group.sense("measure", row) == "mass":
        choices.append(0.0)
    if _all_exact(group, row):
        choices += [_given(group, "n", row), _from_fingerprint(group, row, "n")]
    return next((choice for choice in choices if not math.isnan(choice)), math.nan)


def _sum_ln(group: Group, reference: int) -> float:
    given = _given(group, "sum_ln", reference)
    return _from_fingerprint(group, reference, "sumln") if math.isnan(given) and _all_exact(group, reference) else given

"""How a refusal says that a model can be rescaled: by an AICRESCALE call in a cell, or by an option."""

import math
from collections.abc import Sequence

from xlaic.engine import rescaling
from xlaic.engine.phrases import option
from xlaic.engine.rescaling import Change, Conversion
from xlaic.engine.scoring import Group
from xlaic.reading.cells import to_text
from xlaic.reading.column import Column


def advice(group: Group, rows: Sequence[int], reference: int, change: Change) -> dict[str, str]:
    """The fields `rescale` and `rescale_to` for these models, which the first few stand for."""
    conversions = {row: rescaling.conversion(group, row, reference, change) for row in rows[:3]}
    steps = [_calls(group, row, conversion) for row, conversion in conversions.items()]
    text = "; ".join(steps) + ("; and likewise for the rest" if len(rows) > 3 else "")
    if any(math.isnan(conversion.n_exact) for conversion in conversions.values()):
        text += ", where n_exact counts the amounts observed exactly (not censored or grouped), each by its frequency"
    if isinstance(change.source, str) and math.isnan(conversions[rows[0]].sum_ln):
        text += ", with sum_ln the sum of ln y over the exact amounts"
    if "fingerprint" in group.columns:
        text += f". Put {to_text(change.mark)} in a column headed rescaled"
    return {"rescale": text, "rescale_to": _option(group, rows[0], reference)}


def _option(group: Group, row: int, reference: int) -> str:
    """Empty where the option could not convert the model."""
    try:
        would_convert = rescaling.needed_conversion(group, row, reference) is not None
    except rescaling.Unconvertible:
        return ""
    return option("--rescale-to", group.table, [reference]) if would_convert else ""


def _calls(group: Group, row: int, conversion: Conversion) -> str:
    """One formula for each cell of the row that holds a log-likelihood or a score."""
    change = conversion.change
    source = f'"{change.source}"' if isinstance(change.source, str) else to_text(change.source)
    scales = f"{_typed(conversion.n_exact, 'n_exact')}, {source}, {to_text(change.target)}"

    def arguments(kind: str, may_be_negative: bool = False) -> str:
        if isinstance(change.source, str):
            return f'{scales}, "{kind}", {_typed(conversion.sum_ln, "sum_ln")}'
        return f'{scales}, "{kind}"' if kind == "loglik" or may_be_negative else scales

    def formula(column: Column) -> str:
        factor = column.meaning.factor
        kind = "loglik" if column.role.endswith("loglik") and abs(factor) == 1 else "score"
        value = _typed(column.number(column.cells[row]), column.role)
        if rescaling.is_quasi(group, column):
            return f"={value}+AICRESCALE(0, {arguments(kind)})/{_typed(group.number('chat', row), 'chat')}"
        if factor in (-1, 0.5):  # -loglik moves against a loglik, and 2 loglik against a score
            return f"={value}-AICRESCALE(0, {arguments(kind)})"
        return f"=AICRESCALE({value}, {arguments(kind, value.startswith('-'))})"

    calls = [f"{formula(column)} as the {column.header}" for column in rescaling.figure_columns(group)]
    text = " and ".join(calls) or f"=AICRESCALE(score, {arguments('score', True)}) as the score"
    return f'{text} of "{group.table.label(row)}"'


def _typed(number: float, unknown: str) -> str:
    return unknown if math.isnan(number) else to_text(number)

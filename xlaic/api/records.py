"""Records in Python's containers as a grid, with no record lost and none paired with another's figures."""

import os
from collections.abc import Iterable, Mapping, Sized
from itertools import islice
from typing import Any

from xlaic.api.comparison import to_grid
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.rules import RuleBook
from xlaic.losses.requests.limits import MOST_ROWS, refuse_past
from xlaic.reading.cells import Grid, to_cell
from xlaic.reading.listing.forms import FORMS, Kind
from xlaic.reading.listing.layout import is_spelling

_MISSING = "NaN"  # a record without its number, where an empty row would be passed over


def records_grid(records: Any, kind: Kind, rules: RuleBook) -> Grid:
    if isinstance(records, str | bytes | os.PathLike):
        raise TypeError("Give the records themselves. To fit those in a file, run `xlaic fit`.")
    for column in records.values() if isinstance(records, Mapping) else [records]:
        if isinstance(column, Sized):  # refused before it is copied; its first row may be a header
            refuse_past(MOST_ROWS, len(column) - 1, "rows", rules)
    if list(getattr(records, "columns", ())) == [0]:  # pandas numbers a column that has no name
        return records_grid(records[0], kind, rules)
    if _is_tally(records, kind, rules):
        return to_grid([(FORMS[kind][-1].main, "count"), *records.items()])
    if isinstance(records, Mapping) or hasattr(records, "columns"):
        header, *rows = to_grid(_aligned(records, rules) if isinstance(records, Mapping) else records) or [()]
        empty, missing = (None,) * len(header), (_MISSING,) * len(header)
        return [header, *(missing if row == empty else row for row in rows)] if empty in rows else [header, *rows]
    items = list(islice(records, MOST_ROWS + 2))  # enough to be refused, from a generator of any length
    if any(_is_column(item) for item in items[:1]):
        return to_grid(items)
    return [(_MISSING if cell is None else cell,) for cell in map(to_cell, items)]


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _is_tally(records: Any, kind: Kind, rules: RuleBook) -> bool:
    """Whether the keys are the values and the entries say how often each occurs, as `value_counts` gives them."""
    if isinstance(records, Mapping):
        is_numbered = any(isinstance(to_cell(value), float) for value in records)
        return is_numbered and not any(map(_is_column, records.values()))
    if not hasattr(records, "value_counts") or hasattr(records, "columns") or not hasattr(records, "index"):
        return False
    form, index = FORMS[kind][-1], records.index
    if is_spelling(rules.vocabulary, str(index.name), form, form.main):
        return True
    is_positional = index.name is None and list(index[:1]) == [0] and (records <= 0).any()
    if records.name not in ("count", "proportion") or index.dtype.kind not in "iuf" or is_positional:
        return False
    if records.is_monotonic_decreasing and (index.name is None or index.min() == 0):
        return True
    wanted = f'a list if its entries are the records, or else a dict of "{form.main}", its index, and "count"'
    raise rules.refusal("argument-wrong", name="The Series", value=f"the name {quoted(records.name)}", wanted=wanted)


def _aligned(columns: Mapping[Any, Any], rules: RuleBook) -> Mapping[Any, Any]:
    """Series are paired by their index, as pandas pairs them."""
    if not all(map(_is_column, columns.values())):
        wanted = "a column under each key; repeat a figure that all records share"
        raise rules.refusal("argument-wrong", name="The dict", value="a single value", wanted=wanted)
    columns = {name: column if isinstance(column, Sized) else list(column) for name, column in columns.items()}
    lengths = [f"{len(column):,}" for column in columns.values()]
    if len(set(lengths)) > 1:
        value = f"columns of {listed(lengths)} entries"
        raise rules.refusal("argument-wrong", name="The dict", value=value, wanted="of columns of one length")
    series = {name: column for name, column in columns.items() if hasattr(column, "reindex")}
    indexes = [column.index for column in series.values()]
    if all(index.equals(indexes[0]) for index in indexes):
        return columns
    if len(series) < len(columns) or not all(index.is_unique and index.isin(indexes[0]).all() for index in indexes):
        value, wanted = "Series whose indexes differ", "of Series with the same labels, or else of lists"
        raise rules.refusal("argument-wrong", name="The dict", value=value, wanted=wanted)
    return {name: column.reindex(indexes[0]) for name, column in series.items()}

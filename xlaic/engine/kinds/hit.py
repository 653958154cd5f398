"""What a check is given, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from xlaic.engine.scoring import Group
from xlaic.reading.column import Column


class Hit(NamedTuple):
    row: int
    column: Column | None
    fields: Mapping[str, str] = {}  # for the rule's message
    whole_set: bool = False  # about the set, and `row` only shows where
    not_checked: Sequence[str] = ()  # the columns for want of which the set is unverified
    explains_column: bool = False  # gives one cause for all that is wrong in the column
    is_symptom: bool = False  # is left out where another hit explains this column or, among slips, this model
    changes_winner: bool = False


Options = Mapping[str, Any]  # a rule, as it stands in its file
Check = Callable[[Group, Options], Iterable[Hit]]


def chosen(group: Group, options: Options) -> list[Column]:
    """The declared columns among those that a rule names. `inputs` stands for those that give the score."""
    roles = options["columns"]
    columns = [group.columns[role] for role in roles if role in group.columns]
    if group.table.results or group.table.twins:
        columns += [column for column in (*group.table.results, *group.table.twins) if column.role in roles]
    return list(dict.fromkeys(group.inputs + columns)) if "inputs" in roles else columns

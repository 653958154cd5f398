"""The columns of the basis, as xlaic ships them. A firm's own rules play no part in a template's layout."""

import tomllib
from pathlib import Path
from typing import Any

from xlaic.engine.settings import package_folder


def _shipped(name: str) -> dict[str, Any]:
    rules = tomllib.loads(Path(package_folder("xlaic.rules"), f"{name}.toml").read_text("utf-8"))
    return dict(rules[name])


_COLUMNS, _VALUES = _shipped("columns"), _shipped("values")


def columns_having(trait: str) -> list[str]:
    """The columns with this trait, except `criterion`, which a template names once and not in a column."""
    return [name for name, column in _COLUMNS.items() if trait in column.get("traits", ()) and name != "criterion"]


def says(cells: str, column: str, value: str) -> str:
    """A formula that is 1 for each cell that holds some spelling of this value of the column, and 0 for the rest."""
    return "(" + "+".join(f'(TRIM({cells})="{spelling}")' for spelling in (value, *_VALUES[column][value])) + ")"


def says_none(cells: str, column: str) -> str:
    return f'((TRIM({cells})="")+{says(cells, column, "none")})'

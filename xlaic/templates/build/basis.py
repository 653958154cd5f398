"""The columns of the basis, as xlaic ships them. A firm's own rules play no part in a template's layout."""

import tomllib
from pathlib import Path

from xlaic.engine.settings import package_folder

_COLUMNS = tomllib.loads(Path(package_folder("xlaic.rules"), "columns.toml").read_text("utf-8"))["columns"]


def columns_having(trait: str) -> list[str]:
    """The columns with this trait, except `criterion`, which a template names once and not in a column."""
    return [name for name, column in _COLUMNS.items() if trait in column.get("traits", ()) and name != "criterion"]

"""Where the user's own settings and the shipped data are."""

import os
from importlib import import_module

RULES_VARIABLE = "XLAIC_RULES"


def settings_folder() -> str:
    variable = "APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME"
    return os.path.join(os.environ.get(variable) or os.path.expanduser("~/.config"), "xlaic")


def firm_rules_file() -> str | None:
    """The rules file that every host loads unasked. One that is named but missing is an error, not no rules."""
    default = os.path.join(settings_folder(), "rules.toml")
    return os.environ.get(RULES_VARIABLE) or (default if os.path.exists(default) else None)


def package_folder(package: str) -> str:
    return os.path.dirname(import_module(package).__file__ or "")

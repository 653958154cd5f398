"""The forms in which applications save a call to an xlaic function."""

import re
from collections.abc import Callable

from xlaic.formulas.formualizer_adapter import QUOTED
from xlaic.functions import FUNCTIONS

LIBREOFFICE_SERVICE = "org.xlaic.Functions"
LITE_PREFIX = "_xldudf_"  # of any JavaScript add-in's function. Others put a namespace after it, and Lite does not.

_ADD_IN = r"(?:'(?:[^']|'')*+'|\[(?P<link>[0-9]{1,9})\]|[\w.]++)!"  # a path, a numbered link or a file name
_PREFIX = rf"_xll\.|_xludf\.|{LITE_PREFIX}(?:\w+_)?|{re.escape(LIBREOFFICE_SERVICE)}\."
_CALL = rf"(?:{_ADD_IN})?(?:{_PREFIX}){{0,2}}(?P<name>(?a:{'|'.join(FUNCTIONS)}))"
_STEMS = {name[:3] for name in FUNCTIONS}
_NAME = re.compile(_CALL, re.IGNORECASE)
_IN_FORMULA = re.compile(rf"(?<![\w.!\\?'\]]){_CALL}(?=\()|{QUOTED}", re.IGNORECASE)


def xlaic_name(saved: str) -> str | None:
    """The catalogue's name for a function as it is saved, or None if it is not ours."""
    match = _NAME.fullmatch(saved)
    return match["name"].upper() if match else None


def rewrite_calls(formula: str, rename: Callable[[str], str]) -> tuple[str, set[int]]:
    """The formula with each call renamed, and the numbers of the external links that the calls went through."""
    links = set()

    def rewrite(match: re.Match[str]) -> str:
        if not match["name"]:
            return match[0]
        if match["link"]:
            links.add(int(match["link"]))
        return rename(match["name"].upper())

    return _IN_FORMULA.sub(rewrite, formula), links


def has_call(formula: str) -> bool:
    if not any(map(formula.upper().__contains__, _STEMS)):  # far quicker than the search that passes over quotes
        return False
    return any(match["name"] for match in _IN_FORMULA.finditer(formula))

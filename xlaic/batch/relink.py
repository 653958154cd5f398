"""Rewriting the xlaic calls in a workbook to the form that one application expects."""

from collections.abc import Callable
from typing import NamedTuple

from xlaic.files.package import damage_reported, open_package
from xlaic.files.patching import replace_parts
from xlaic.files.rewriting import drop_links, rewrite_formulas
from xlaic.formulas.call_names import LIBREOFFICE_SERVICE, LITE_PREFIX, rewrite_calls

HOSTS: dict[str, Callable[[str], str]] = {
    "excel": lambda name: name,
    "libreoffice": lambda name: f"{LIBREOFFICE_SERVICE.upper()}.{name}",
    "lite": lambda name: f"{LITE_PREFIX}{name}",
}


class Relinked(NamedTuple):
    data: bytes
    formulas: int  # that were rewritten
    links_left: int  # to an add-in's path, which could not be removed safely


def relink(data: bytes, host: str) -> Relinked:
    """Rename a workbook's xlaic calls for a host, and remove links to the add-in's old path. Nothing else changes."""
    package = open_package(data)
    links: set[int] = set()

    def rewrite(formula: str) -> str:
        rewritten, used = rewrite_calls(formula, HOSTS[host])
        links.update(used)
        return rewritten

    with damage_reported():
        changes = list(rewrite_formulas(package, rewrite))
        parts: dict[str, bytes | None] = {part: xml for part, xml, _ in changes}
        left = drop_links(package, links, parts)
    return Relinked(replace_parts(package, parts) if parts else data, sum(count for *_, count in changes), left)

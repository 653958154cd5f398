"""Rewriting the xlaic calls in a workbook to the form that one application expects."""

import posixpath
import re
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from xlaic.formulas.calls import LIBREOFFICE_SERVICE, rewrite_calls
from xlaic.workbook.package import damage_reported, elements, open_package, read_part, relationships, xml_parser
from xlaic.workbook.patching import replace_parts, require_patchable, splice, xml_text
from xlaic.workbook.structure import main_part, related
from xlaic.workbook.worksheet import within_limit

HOSTS: dict[str, Callable[[str], str]] = {
    "excel": lambda name: name,
    "libreoffice": lambda name: f"{LIBREOFFICE_SERVICE.upper()}.{name}",
}
# Of cells, conditional formats, validations, names and tables.
_FORMULA_TAGS = {"f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula", "totalsRowFormula"}


class Relinked(NamedTuple):
    data: bytes
    formulas: int  # that were rewritten
    links_left: int  # to an add-in's path, which could not be removed safely


def relink(data: bytes, host: str) -> Relinked:
    """Only the names of the calls change, and links to the add-in's old path go."""
    package = open_package(data)
    parts: dict[str, bytes | None] = {}
    links: set[int] = set()
    count = 0
    with damage_reported():
        main = main_part(package)
        sheets = related(package, main, "worksheet")
        tables = [part for sheet in sheets for part in related(package, sheet, "table")]
        for part in (main, *sheets, *tables):
            xml = read_part(package, part)
            require_patchable(xml)
            edits = []
            for start, end, text in _formulas(xml):
                rewritten, used = rewrite_calls(within_limit(text), HOSTS[host])
                links |= used
                if rewritten != text:
                    edits.append((start, end, xml_text(rewritten)))
            if edits:
                parts[part] = splice(xml, edits)
                count += len(edits)
        left = _drop_links(package, main, links, parts)
    return Relinked(replace_parts(package, parts) if parts else data, count, left)


def _formulas(xml: bytes) -> list[tuple[int, int, str]]:
    """The text of each formula, with the bytes that it takes up."""
    found = []
    pieces: list[str] = []
    begins: int | None = None
    parser = xml_parser()

    def text(piece: str = "") -> None:
        nonlocal begins
        begins = parser.CurrentByteIndex if begins is None else begins
        pieces.append(piece)

    def start(*_: object) -> None:
        nonlocal begins
        begins = None
        pieces.clear()

    def end(name: str) -> None:
        if begins is not None and name.rpartition(":")[2] in _FORMULA_TAGS:
            found.append((begins, parser.CurrentByteIndex, "".join(pieces)))
        start()

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = parser.StartCdataSectionHandler = text
    parser.Parse(xml, True)
    return found


def _element(tag: str, holding: str) -> re.Pattern[bytes]:
    value = re.escape(holding)
    return re.compile(rf"""<(?:\w+:)?{tag}\s[^<>]*?["']{value}["'][^<>]*/>""".encode(), re.IGNORECASE)


def _links_part(part: str) -> str:
    folder, file = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{file}.rels")


def _drop_links(package: zipfile.ZipFile, main: str, links: set[int], parts: dict[str, bytes | None]) -> int:
    """Links are known by their place in a list, so only unused ones at its end can go. Returns how many remain."""

    def current(part: str) -> bytes:
        return (parts[part] or b"") if part in parts else read_part(package, part)

    listed = [link["id"] for link in elements(package, main, "externalReference")]
    targets = relationships(package, main)
    links = {number for number in links if 1 <= number <= len(listed)}
    while (number := len(listed)) in links:
        if any(b"[%d]" % number in current(part) for part in package.namelist() if part.endswith((".xml", ".vml"))):
            break
        link = listed.pop()
        part = targets[link][1]
        changes = {
            main: _element("externalReference", link),
            _links_part(main): _element("Relationship", link),
            "[Content_Types].xml": _element("Override", f"/{part}"),
        }
        if not all(pattern.search(current(name)) for name, pattern in changes.items()):
            break
        parts.update({name: pattern.sub(b"", current(name)) for name, pattern in changes.items()})
        parts[main] = re.sub(rb"<((?:\w+:)?externalReferences)>\s*</\1>", b"", current(main))
        parts[part] = parts[_links_part(part)] = None
        links.remove(number)
    return len(links)

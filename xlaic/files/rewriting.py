"""Changing the text of a workbook's formulas, and removing the external links that they then no longer use."""

import re
import zipfile
from collections.abc import Callable, Iterator

from xlaic.files.package import elements, links_part, main_part, read_part, related, relationships, xml_parser
from xlaic.files.patching import require_patchable, splice, xml_text
from xlaic.files.worksheet import within_limit

# Of cells, conditional formats, validations, names and tables.
_FORMULA_TAGS = {"f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula", "totalsRowFormula"}


def rewrite_formulas(package: zipfile.ZipFile, rewrite: Callable[[str], str]) -> Iterator[tuple[str, bytes, int]]:
    """Each part in which a formula changes: its name, its new XML and the number of changed formulas."""
    main = main_part(package)
    sheets = related(package, main, "worksheet")
    tables = [part for sheet in sheets for part in related(package, sheet, "table")]
    for part in (main, *sheets, *tables):
        xml = read_part(package, part)
        require_patchable(xml)
        formulas = ((start, end, text, rewrite(within_limit(text))) for start, end, text in _formulas(xml))
        if edits := [(start, end, xml_text(new)) for start, end, old, new in formulas if new != old]:
            yield part, splice(xml, edits), len(edits)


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


def drop_links(package: zipfile.ZipFile, links: set[int], parts: dict[str, bytes | None]) -> int:
    """Remove links by editing `parts`, and return how many remain. Only unused ones at the end of the list can go."""
    main = main_part(package)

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
            links_part(main): _element("Relationship", link),
            "[Content_Types].xml": _element("Override", f"/{part}"),
        }
        if not all(pattern.search(current(name)) for name, pattern in changes.items()):
            break
        parts.update({name: pattern.sub(b"", current(name)) for name, pattern in changes.items()})
        parts[main] = re.sub(rb"<((?:\w+:)?externalReferences)>\s*</\1>", b"", current(main))
        parts[part] = parts[links_part(part)] = None
        links.remove(number)
    return len(links)

"""Changing stored values inside a workbook's own XML, so that everything else stays byte for byte."""

import copy
import io
import re
import zipfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

from xlaic.errors import UnreadableFile
from xlaic.files.package import read_part
from xlaic.files.worksheet import Position, RowPlace, Worksheet
from xlaic.reading.addresses import Area, address, parse_area
from xlaic.reading.cells import Cell, Logical

Edit = tuple[int, int, bytes]  # the bytes from start to end give way to others

_COMPRESSION = 3  # the last of zlib's quick levels
_ATTRIBUTES = rb"""(?:\s+[^\s=>/]+\s*=\s*(?:"[^"]*"|'[^']*'))*+\s*"""
_START_TAG = re.compile(rb"<((?:[^\s:>/]+:)?)[^\s>/]+(" + _ATTRIBUTES + rb")(/?)>")
_CELL_CONTENT = re.compile(
    rb"(\s*<(?:[^\s:>/]+:)?f" + _ATTRIBUTES + rb"(?:/>|>(?:[^<]+|<!\[CDATA\[.*?\]\]>)*+</[^>]+>))?"
    rb"(.*?)</(?:[^\s:>/]+:)?c\s*>",
    re.DOTALL,
)
_STORED_VALUE = re.compile(rb"<((?:[^\s:>/]+:)?(?:v|is))" + _ATTRIBUTES + rb"(?:/>|>.*?</\1\s*>)", re.DOTALL)
_VALUE_ATTRIBUTES = re.compile(rb"""\s+(?:t|vm)\s*=\s*["'][^"']*["']""")  # vm points at a picture or a rich error
_SPANS = re.compile(rb"""\s+spans\s*=\s*["'][^"']*["']""")
_RANGE = re.compile(rb"""(\sref\s*=\s*["'])[^"']*""")
_DIMENSION = re.compile(rb"""<(?:[^\s:>/]+:)?dimension\s+ref\s*=\s*["']([^"']*)""")
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def xml_text(text: str) -> bytes:
    """Text for an element, in ASCII so that it suits whichever encoding the part declares."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")
    return text.encode("ascii", "xmlcharrefreplace")


def require_patchable(xml: bytes) -> None:
    if b"\0" in xml[:4]:
        raise UnreadableFile("The file's XML is in UTF-16. Open and save it in a spreadsheet application first.")


def splice(xml: bytes, edits: Iterable[Edit]) -> bytes:
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=itemgetter(0, 1)):
        pieces += [xml[done:start], new]
        done = end
    return b"".join([*pieces, xml[done:]])


def patch_sheet(sheet: Worksheet, values: Mapping[Position, Cell], spills: Iterable[Area] = ()) -> bytes:
    """The sheet with these stored values (None stores nothing), and these new ranges for formulas that spill."""
    require_patchable(sheet.xml)
    ranges = {area[:2]: area for area in spills}
    edits = []
    missing: dict[int, dict[int, Cell]] = defaultdict(dict)
    for (row, column), value in ({corner: sheet.stored(*corner) for corner in ranges} | dict(values)).items():
        if row in sheet.rows and column in sheet.rows[row].cells:
            edits.append(_replace(sheet.xml, sheet.rows[row].cells[column], value, ranges.get((row, column))))
        elif value is not None:
            missing[row][column] = value
    if missing:
        edits += [*_insert(sheet, missing), *_widen(sheet.xml, missing)]
    return splice(sheet.xml, edits)


def _match(pattern: re.Pattern[bytes], xml: bytes, start: int) -> re.Match[bytes]:
    if match := pattern.match(xml, start):
        return match
    raise UnreadableFile("A sheet's XML has a form that no spreadsheet application writes.")


def _cell(prefix: bytes, attributes: bytes, value: Cell, formula: bytes = b"", rest: bytes = b"") -> bytes:
    if value is None:
        return b"<%bc%b>%b%b</%bc>" % (prefix, attributes, formula, rest, prefix)
    if isinstance(value, float):
        kind, text = b"", repr(value + 0.0).removesuffix(".0").encode()
    elif isinstance(value, str):
        kind, text = b' t="str"', xml_text(_UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", value))
    elif isinstance(value, Logical):
        kind, text = b' t="b"', b"%d" % value.value
    else:
        kind, text = b' t="e"', xml_text(value.code)
    space = b' xml:space="preserve"' if text != text.strip() else b""
    stored = b"<%bv%b>%b</%bv>" % (prefix, space, text, prefix)
    return b"<%bc%b%b>%b%b%b</%bc>" % (prefix, attributes, kind, formula, stored, rest, prefix)


def _replace(xml: bytes, start: int, value: Cell, spill: Area | None) -> Edit:
    tag = _match(_START_TAG, xml, start)
    prefix, attributes, empty = tag.groups()
    formula, rest, end = b"", b"", tag.end()
    if not empty:
        content = _match(_CELL_CONTENT, xml, end)
        formula, rest, end = content[1] or b"", _STORED_VALUE.sub(b"", content[2]), content.end()
    if spill:
        formula = _RANGE.sub(rb"\g<1>" + str(spill).encode(), formula, count=1)
    return start, end, _cell(prefix, _VALUE_ATTRIBUTES.sub(b"", attributes), value, formula, rest)


def _insert(sheet: Worksheet, missing: Mapping[int, Mapping[int, Cell]]) -> Iterator[Edit]:
    rows = sorted(sheet.rows)
    prefix = _match(_START_TAG, sheet.xml, sheet.rows[rows[0]].start)[1]
    for row in sorted(missing):
        cells = {
            column: _cell(prefix, b' r="%b"' % address(row, column).encode(), value)
            for column, value in sorted(missing[row].items())
        }
        if row in sheet.rows:
            yield from _extend_row(sheet.xml, sheet.rows[row], cells)
        else:
            following = bisect(rows, row)
            start = sheet.rows[rows[following]].start if following < len(rows) else sheet.end
            yield start, start, b'<%brow r="%d">%b</%brow>' % (prefix, row + 1, b"".join(cells.values()), prefix)


def _extend_row(xml: bytes, place: RowPlace, cells: Mapping[int, bytes]) -> Iterator[Edit]:
    tag = _match(_START_TAG, xml, place.start)
    prefix, attributes, empty = tag.groups()
    opening = b"<%brow%b>" % (prefix, _SPANS.sub(b"", attributes))  # an optional hint, now out of date
    if empty:
        yield place.start, tag.end(), b"%b%b</%brow>" % (opening, b"".join(cells.values()), prefix)
        return
    yield place.start, tag.end(), opening
    columns = sorted(place.cells)
    for column, cell in cells.items():
        following = bisect(columns, column)
        start = place.cells[columns[following]] if following < len(columns) else place.end
        yield start, start, cell


def _widen(xml: bytes, added: Mapping[int, Mapping[int, Cell]]) -> Iterator[Edit]:
    """Extend the range that the sheet declares over the added cells, since some readers stop at its edge."""
    if (match := _DIMENSION.search(xml)) and (area := parse_area(match[1].decode("latin-1"))):
        right = max(area.right, *map(max, added.values()))
        yield *match.span(1), str(area._replace(bottom=max(area.bottom, *added), right=right)).encode()


def replace_parts(package: zipfile.ZipFile, parts: Mapping[str, bytes | None]) -> bytes:
    """The package with these parts replaced, or left out for None. The same input always gives the same bytes."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as result:
        result.comment = package.comment
        for entry in package.infolist():
            content = parts[entry.filename] if entry.filename in parts else read_part(package, entry.filename)
            if content is not None:
                result.writestr(copy.copy(entry), content, compresslevel=_COMPRESSION)
    return output.getvalue()

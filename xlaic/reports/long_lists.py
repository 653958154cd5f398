"""The rows of a workbook's long lists, written as XML, since XlsxWriter spends microseconds on every cell.

XlsxWriter still makes the workbook. Under each list's header it leaves a specimen row, which the real rows replace.
"""

import io
import math
import re
import textwrap
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from xlaic.engine.wording import printable
from xlaic.files.patching import replace_parts, xml_text
from xlaic.reading.addresses import address, column_letters

Value = str | float | None
_STRINGS = "xl/sharedStrings.xml"
_SPECIMEN = re.compile(rb'<row r="2".*?</row>')
_STYLE = re.compile(rb' s="([0-9]+)"')
_DIMENSION = re.compile(rb'(?<=<dimension ref="A1:)[^"]+')
_COUNTS = re.compile(rb' (?:count|uniqueCount)="[0-9]+"')  # optional
_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # _x0041_ would be read as A
_ROW_NUMBER = "\0"  # stands for it in a cell's XML, which is then the same in every row


class LongList(NamedTuple):
    """Its specimen row has a cell in the style of each column, and then one in that of each tone."""

    widths: Sequence[int]
    tones: Sequence[str]  # the words that have a style of their own in the first column
    rows: Sequence[Sequence[Value]]


@lru_cache(maxsize=4096)
def fitted(text: str, width: int) -> tuple[str, int]:
    """A text as it can be stored, and the lines that it takes."""
    text = printable(text)[:32_000]
    return text, len(textwrap.wrap(text, width)) if len(text) > width else 1


def row_height(lines: int) -> int:
    """Not every viewer fits a row to its wrapped text."""
    return min(15 * lines + 3, 409)


def with_lists(workbook: bytes, lists: Mapping[int, LongList]) -> bytes:
    """The workbook with the rows of these lists, each given by its sheet's place."""
    package = zipfile.ZipFile(io.BytesIO(workbook))
    strings = _SharedStrings(package.read(_STRINGS))
    parts = {}
    for place, each in lists.items():
        name = f"xl/worksheets/sheet{place + 1}.xml"
        parts[name] = _filled(package.read(name), each, strings)
    return replace_parts(package, parts | {_STRINGS: strings.xml()})


class _SharedStrings:
    def __init__(self, xml: bytes) -> None:
        self._start = _COUNTS.sub(b"", xml, count=2).rpartition(b"</sst>")[0]
        self._first = xml.count(b"<si>")
        self._numbers: dict[str, int] = {}

    def number(self, text: str) -> int:
        return self._numbers.setdefault(text, self._first + len(self._numbers))

    def xml(self) -> bytes:
        texts = (xml_text(_ESCAPE.sub("_x005F_", text)) for text in self._numbers)
        return b"".join(
            [self._start, *(b'<si><t xml:space="preserve">%b</t></si>' % text for text in texts), b"</sst>"]
        )


class _Column(dict[Value, str]):
    """The XML of a column's cells, made once for each distinct value."""

    def __init__(self, letters: str, width: int, style: int, tones: Mapping[str, int], strings: _SharedStrings) -> None:
        super().__init__({None: ""})
        self.start = f'<c r="{letters}{_ROW_NUMBER}"'
        self.width, self.style, self.tones, self.strings = width, style, tones, strings
        self.lines: dict[Value, int] = {}  # that each text takes

    def __missing__(self, value: str | float) -> str:
        if isinstance(value, str):
            text, self.lines[value] = fitted(value, self.width)
            style = self.tones.get(value, self.style)
            xml = f'{self.start} s="{style}" t="s"><v>{self.strings.number(text)}</v></c>'
        else:
            xml = f'{self.start} s="{self.style}"><v>{value:.16G}</v></c>' if math.isfinite(value) else ""
        self[value] = xml
        return xml


def _filled(sheet: bytes, body: LongList, strings: _SharedStrings) -> bytes:
    (specimen,) = _SPECIMEN.findall(sheet)
    before, _, after = sheet.partition(specimen)
    last_cell = address(len(body.rows), len(body.widths) - 1)
    styles = list(map(int, _STYLE.findall(specimen)))
    return b"".join([_DIMENSION.sub(last_cell.encode(), before), *_rows(body, styles, strings), after])


def _rows(body: LongList, styles: Sequence[int], strings: _SharedStrings) -> Iterator[bytes]:
    if not body.rows:
        return
    tones = dict(zip(body.tones, styles[len(body.widths) :], strict=True))
    cells, lines = [], []
    for place, values in enumerate(zip(*body.rows, strict=True)):
        column = _Column(column_letters(place), body.widths[place], styles[place], {} if place else tones, strings)
        cells.append(list(map(column.__getitem__, values)))
        lines.append(map(column.lines.get, values, repeat(1)))
    rows = map("".join, zip(*cells, strict=True))
    for number, (row, count) in enumerate(zip(rows, map(max, *lines), strict=True), 2):
        height = f' ht="{row_height(count)}" customHeight="1"' if count > 1 else ""
        yield f'<row r="{number}"{height}>{row.replace(_ROW_NUMBER, str(number))}</row>'.encode()

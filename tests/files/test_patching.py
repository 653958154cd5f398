"""Storing results changes nothing else in a workbook."""

import io
import re
import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.formula_books import make_book, parts_of, stored_values
from xlaic.batch.calc import calculate
from xlaic.files.patching import patch_sheet
from xlaic.files.worksheet import read_worksheet
from xlaic.reading.cells import NA_ERROR, Logical

SHEET = "xl/worksheets/sheet1.xml"
# Legal XML that Excel does not write: a prefix, single quotes, cells and rows with no address, CDATA, white space.
ODD_SHEET = b"""<?xml version='1.0' encoding='ISO-8859-1'?>
<x:worksheet xmlns:x='urn:sheet'><x:dimension ref='A1:D4'/><x:sheetData>
 <x:row><x:c><x:v>1</x:v></x:c>
  <x:c t = 'inlineStr' s='2'><x:is><x:r><x:t>caf</x:t></x:r><x:r><x:t>\xe9</x:t></x:r>
   <x:rPh><x:t>no</x:t></x:rPh></x:is></x:c>
  <x:c r='D1' t='str'> <x:f><![CDATA["</x:c><x:v>"&A1]]></x:f> <x:v/> <x:extLst/></x:c></x:row>
 <x:row r='2' spans='1:1' ht='9'/>
 <x:row r='4'><x:c r='B4' s='1'/><x:c t='d'><x:v>2020-01-01T12:00:00</x:v></x:c></x:row>
</x:sheetData><x:extLst><x:f>elsewhere</x:f></x:extLst></x:worksheet>"""
CELLS = (
    st.none()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from([*Logical, NA_ERROR, "_x0041_"])
    | st.text()
)


def flat(sheet):
    return {(row, column): cell for column, cells in sheet.columns.items() for row, cell in cells.items()}


def picture():
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(b"\0\0")) + chunk(b"IEND", b"")


def test_unusual_xml_is_read():
    sheet = read_worksheet(ODD_SHEET, [])
    assert flat(sheet) == {(0, 0): 1, (0, 1): "café", (0, 3): "", (3, 2): 43831.5}
    assert [formula.text for formula in sheet.formulas] == ['"</x:c><x:v>"&A1']


@given(st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 5)), CELLS))
def test_any_values_can_be_stored_anywhere(values):
    before = read_worksheet(ODD_SHEET, [])
    after = read_worksheet(patch_sheet(before, values), [])
    assert flat(after) == {position: cell for position, cell in (flat(before) | values).items() if cell is not None}
    assert after.formulas == before.formulas
    assert list(after.rows) == sorted(after.rows)
    assert all(list(row.cells) == sorted(row.cells) for row in after.rows.values())
    assert all(kept in after.xml for kept in (b"s='2'", b"s='1'", b"ht='9'", b"<x:extLst/>"))


@pytest.mark.filterwarnings("ignore:Sparkline")  # openpyxl, reading the result
def test_charts_pictures_and_the_rest_stay_byte_for_byte(office, tmp_path):
    def decorate(book):
        sheet = book.worksheets()[0]
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "=S!$B$2:$B$3"})
        sheet.insert_chart("F2", chart)
        book.add_chartsheet().set_chart(second := book.add_chart({"type": "pie"}))
        second.add_series({"values": "=S!$B$2:$B$3"})
        sheet.insert_image("F20", "dot.png", {"image_data": io.BytesIO(picture())})
        sheet.insert_textbox("H20", "A shape")
        sheet.write_comment("A2", "A comment")
        sheet.add_sparkline("E1", {"range": "B2:B3"})
        sheet.data_validation("B2:B3", {"validate": "decimal", "criteria": ">", "value": 0})
        sheet.write_formula("C3", '=" <a> & "&A3', book.add_format({"bold": True}))
        sheet.protect()

    table = [["model", "AIC"], ["Gamma", 100], ["Weibull", 100]]
    book = make_book({"S": {"A1": table, "C2": "=AICWEIGHT(A2,A1:B3)"}, "Plain": {"A1": 1}}, prepare=decorate)
    (tmp_path / "out.xlsx").write_bytes(result := calculate(book).data)
    before, after = parts_of(book), parts_of(result)
    assert list(before) == list(after)
    assert [name for name in before if before[name] != after[name]] == [SHEET]
    without_values = re.compile(rb' t="str"|(?<=</f>)<v[ >].*?</v>').sub
    assert without_values(b"", before[SHEET]) == without_values(b"", after[SHEET])
    assert stored_values(result)["S"]["C3"] == " <a> & Weibull"
    with office.open(tmp_path / "out.xlsx") as opened:
        assert opened.sheet("S")["C3"] == " <a> & Weibull"


@pytest.mark.parametrize(
    "cell",
    [
        b'<c r="ZZZZ1"/>',
        b'<c r="A1"><v>x</v></c>',
        b'<c r="A1" t="s"><v>9</v></c>',
        b'<c r="B1"><f t="array" ref="A1:B1">1</f></c>',
    ],
)
def test_a_damaged_cell_is_an_error(cell):
    with pytest.raises((ValueError, LookupError)):
        read_worksheet(b"<worksheet><sheetData><row>%b</row></sheetData></worksheet>" % cell, [])

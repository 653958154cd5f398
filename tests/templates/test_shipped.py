"""What holds for every shipped file."""

import io
import re
import statistics
import subprocess
import sys
import zipfile
import zlib

import openpyxl
import pytest
from openpyxl.utils import get_column_letter

from tests.templates.workbooks import NAMES, Filling, Stored, shipped, shipped_path
from xlaic.batch.relink import relink
from xlaic.cli import main
from xlaic.templates.build import computed, draft, sample_fits, samples

every_template = pytest.mark.parametrize("name", NAMES)
# All are in Excel 2016 and LibreOffice 7.4.
# TEXT is left out on purpose, since its format codes follow the regional settings.
FUNCTIONS = """ABS CHOOSE COLUMN COUNTA COUNTIF EXP IF IFERROR INDEX ISBLANK ISERROR ISNUMBER MATCH MAX ROW ROWS
SUMIF"""


def by_address(rows):
    cells = ((row, column, value) for row, line in enumerate(rows, 1) for column, value in enumerate(line, 1))
    return {f"{get_column_letter(column)}{row}": value for row, column, value in cells if value != ""}


def assert_same_values(found, book, ignoring=""):
    """A workbook that fits is held less tightly, since the last digits of a search differ between machines."""
    tolerance = 1e-4 if "Results" in book.sheets else 1e-8
    for sheet in book.sheets.keys() - {ignoring}:
        rows = book.sheets[sheet]
        filled = {address: value for address, value in found[sheet].items() if value != ""}
        assert filled == pytest.approx(by_address(rows), rel=tolerance, abs=1e-8), sheet


def contents(data):
    """What openpyxl reads, which does not depend on the XML library that wrote the file."""
    book = openpyxl.load_workbook(io.BytesIO(data))
    yield {name: defined.attr_text for name, defined in book.defined_names.items()}
    for sheet in book:
        yield sheet.title, sheet.print_area, len(sheet._charts), sorted(map(str, sheet.merged_cells.ranges))
        yield [(str(rule.sqref), rule.formula1) for rule in sheet.data_validations.dataValidation]
        yield [column.width for column in sheet.column_dimensions.values()]
        for row in sheet.iter_rows():
            yield [(entry(cell), cell.number_format, cell.style_id) for cell in row]


def entry(cell):
    """The results of a fit fill an array, whose cells look typed. `assert_same_values` compares those."""
    if cell.parent.title == "Answer" and cell.data_type != "f":
        return None
    return getattr(cell.value, "text", cell.value)


@every_template
def test_file_is_what_the_script_builds(name):
    built = Stored(computed(draft(name)))
    for made, kept in zip(contents(built.data), contents(shipped(name).data), strict=True):
        assert made == kept, "run python -m xlaic.templates.build"
    assert_same_values({sheet: by_address(rows) for sheet, rows in built.sheets.items()}, shipped(name))


def test_stored_fits_are_what_the_script_fits():
    for name, rows in sample_fits.fit_all().items():
        for made, kept in zip(rows, samples.stored(name), strict=True):
            assert made == pytest.approx(kept, rel=1e-4)


@every_template
def test_file_passes_a_strict_check(name):
    assert shipped(name).check("--strict") == 0


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("compare", {"fit_rescale": {2: "yes"}}),
        ("severity", {"claim_amount": {0: -90_000}}),
        ("frequency", {"model_label": {6: "past the room"}}),
        ("segments", {"run_n": dict.fromkeys(range(6, 12), 1900)}),
    ],
)
def test_check_fails_when_only_the_sheet_can_see_the_fault(name, fault):
    assert Filling(name).set(**fault).calc().check() == 1


@every_template
def test_file_has_the_common_sheets_a_chart_and_no_errors_or_macros(name):
    book = shipped(name)
    assert book.passes
    assert {"About", "Checks", "Sign-off"} <= set(book.sheets)
    with zipfile.ZipFile(io.BytesIO(book.data)) as package:
        parts = {part: package.read(part).decode() for part in package.namelist()}
    assert "xl/charts/chart1.xml" in parts
    assert not any("vba" in part.lower() or 't="e"' in xml for part, xml in parts.items())
    assert not re.search(r'fullCalcOnLoad="(1|true)"', parts["xl/workbook.xml"])


@every_template
def test_formulas_are_short_and_keep_to_what_excel_2016_takes(name):
    used = set()
    for sheet in draft(name, models=30).workbook:
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            formula = getattr(cell.value, "text", cell.value)
            assert len(formula) <= 400
            assert all(len(text) <= 257 for text in re.findall(r'"(?:[^"]|"")*"', formula)), formula
            assert formula is cell.value or cell.coordinate not in sheet.merged_cells
            used.update(re.findall(r"([A-Z][A-Z0-9.]*)\(", re.sub(r'"[^"]*"', "", formula)))
        assert all(len(rule.error) <= 225 for rule in sheet.data_validations.dataValidation)
    assert {function for function in used if not function.startswith("AIC")} <= set(FUNCTIONS.split())


@every_template
def test_libreoffice_recalculates_to_the_stored_values(name, office, tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(relink(shipped(name).data, "libreoffice").data)
    found = office.recalculate(path)
    assert_same_values(found, shipped(name))


@every_template
def test_without_the_add_in_the_numbers_show_until_a_recalculation_says_why_not(name, bare_office):
    with bare_office.open(shipped_path(name)) as book:
        found = book.values()
        assert_same_values(found, shipped(name), ignoring="Answer")  # LibreOffice never keeps a stored array
        book.recalculate()
        signoff = book.sheet("Sign-off")
    assert signoff["B3"].startswith("CHECKS FAIL")
    assert "add-in gave no answer" in signoff["B4"]


def test_compare_and_segments_need_only_the_standard_library():
    modules = "xlaic.display.workbooks, xlaic.display.compare, xlaic.display.segments"
    script = f"import sys, {modules}; sys.exit(bool({{'numpy', 'openpyxl'}} & {{*sys.modules}}))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@every_template
def test_at_most_eight_sheets_show(name):
    assert sum(sheet.sheet_state == "visible" for sheet in draft(name).workbook) <= 8


@every_template
def test_it_prints_on_at_most_eight_readable_pages(name, bare_office, tmp_path):
    assert_prints_well(shipped_path(name), bare_office, tmp_path)


def test_so_does_a_filled_workbook_with_its_plain_values(bare_office, tmp_path):
    claims, book = shipped_path("severity").with_name("claims.csv"), tmp_path / "filled.xlsx"
    assert main(["fit", "severity", str(claims), "--layer", "100k xs 100k", "-o", str(book)]) == 0
    assert_prints_well(book, bare_office, tmp_path)


def assert_prints_well(path, office, folder):
    office.convert(path, folder / "book.pdf")
    pdf = (folder / "book.pdf").read_bytes()
    streams = (
        zlib.decompressobj().decompress(each) for each in re.findall(rb"Decode>>\s*stream\n(.*?)endstream", pdf, re.S)
    )
    pages = [sizes for stream in streams if (sizes := re.findall(rb"/F\d+ ([\d.]+) Tf", stream))]
    assert len(pages) == len(re.findall(rb"/Type/Page\b", pdf)) <= 8
    assert min(statistics.median(map(float, sizes)) for sizes in pages) >= 7  # points


@pytest.mark.parametrize(("name", "table"), [("severity", "prices_cost"), ("frequency", "rate_rate")])
def test_the_first_screen_of_results_shows_the_prices_and_the_ranking(name, table):
    """LibreOffice has about 500 points for cells in a window of 1600 by 900."""
    filling = Filling(name)
    sheet, _, top, _, _ = filling.cells("order_model")
    last = max(top + 4, filling.cells(table)[4])
    assert filling.cells(table)[0] is sheet
    assert sum(sheet.row_dimensions[row].height or 15 for row in range(1, last + 1)) <= 500


@every_template
def test_an_empty_workbook_has_no_sample_and_says_where_to_start(name):
    book = Filling(name, empty=True).calc()
    assert re.match(r"\w+ is empty. Type or paste", book["master_reason"])
    assert "Synthetic" not in " ".join(map(book.text, book.sheets))


def test_building_needs_no_scipy():
    script = "import sys, xlaic.templates.fill; sys.exit(bool({'scipy', 'pandas'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

"""Every input of compare and segments, with every kind of careless value.

Each must give the clean result, or a red flag with a reason that names the cell. One computation tries many inputs:
those that a reason names are put right, and the rest are tried again.
"""

import functools
import gc
import re
from typing import NamedTuple

import pytest
from openpyxl.utils import range_boundaries

from tests.templates.compare_cases import rescaled_with_records
from tests.templates.workbooks import Filling, Stored
from xlaic.batch.calc import calculate
from xlaic.batch.relink import relink
from xlaic.engine.rules import load_rules
from xlaic.engine.verdict import judge
from xlaic.reading.cells import to_cell
from xlaic.reading.models import read_table
from xlaic.templates.build import compare
from xlaic.templates.build.styles import INPUT_FILL

KINDS = {
    "word": "pending",
    "number as text": "7",
    "blank": None,
    "space": " ",
    "zero": 0,
    "negative": -7,
    "true": True,
    "error": "#DIV/0!",
    "huge": 1e305,
}
# These are other figures that a fit could have, and rightly give other weights.
POSSIBLE = {
    "zero": r"(fit|run|record)_k|record_loglik",
    "negative": r"(fit|run|record)_loglik",
}
# The row that is changed: a fit on logs, the second record, the leading run of North, and North.
ROWS = {"fit": 4, "record": 1, "run": 7, "set": 1, "run_set": 8, "record_loglik_2": 2}
# Some reasons name the row and what it holds, and not the address.
NAMED_BY = {
    "set_shown": r"Setup names a set to rank",
    "unit_wanted": r'cannot be rescaled .* the unit on Setup|the other 3 have "7"',
    "fit_converged": r"has converged = the error",
    "fit_stated_qaic": r"\(chat\) is empty. A QAIC",
    "fit_stated_qaicc": r"\(chat\) is empty. A QAIC",
    "record_id_2": r"Row 12 of Records",
    "record_loglik_2": r"Row 13 of Records",
    "record_unit_2": r'"A" has unit = "USD thousands"; |basis-partly-declared: .*unit',
    "selected_model": r"The model selected on Sign-off",
    "run_set": r"Row 14 of Log has no set",
    "set_name": r"Row 12 of Log has no set, or one that is not on Sets",
    "set_role": r"Check the roles on Sets",
    "set_run": r'On Sets, "North" has no run in use called',
}


class Subject(NamedTuple):
    rows: int
    models: int
    table: str  # the one that xlaic reads
    prefix: str  # of its inputs
    results: tuple[str, ...]


FILLINGS = {"compare": rescaled_with_records, "segments": functools.partial(Filling, "segments")}
SUBJECTS = {
    "compare": Subject(5, 5, "candidates", "fit_", ("order_weight", "order_bic_weight", "common_order_weight")),
    "segments": Subject(24, 4, "runs", "run_", ("run_weight", "split_order_weight", "split_order_bic_weight")),
}


@functools.cache
def input_cells(filling):
    """One cell of each named input. Of the lists on Records, which are alike, the second."""
    cells = {}
    for name, defined in filling.workbook.defined_names.items():
        if next(defined.destinations)[0] not in filling.workbook:
            continue
        sheet, left, top, right, bottom = filling.cells(name)
        if left == right and not re.fullmatch(r"record_\w+_1|\w+_beyond", name):
            cell = sheet.cell(top + (ROWS.get(name, ROWS.get(name.partition("_")[0], 0)) if bottom > top else 0), left)
            if cell.fill.start_color.rgb.endswith(INPUT_FILL):
                cells[name] = cell
    return cells


def takes_numbers(cell):
    validations = cell.parent.data_validations.dataValidation
    return any(cell.coordinate in each.sqref and each.type in ("decimal", "whole") for each in validations)


def refused_inputs(book, subject):
    """The inputs in whose column xlaic finds an error. Its message names the model and the column."""
    sheet, cells = book.places[subject.table]
    left, top, right, bottom = range_boundaries(cells)
    rows = [tuple(map(to_cell, row[left - 1 : right])) for row in book.sheets[sheet][top - 1 : bottom]]
    rules = load_rules()
    findings = [finding for verdict in judge(read_table(rows, rules.vocabulary), rules) for finding in verdict.findings]
    errors = [finding for finding in findings if finding.severity == "error" and "stopped" not in finding.message]
    return {subject.prefix + rows[0][range_boundaries(error.cell)[0] - 1] for error in errors if error.cell}


def named_inputs(book, subject, cells):
    reasons = "\n".join(book.text(sheet) for sheet in ("Entries", "Checks"))
    by_address = {name for name, cell in cells.items() if f"{cell.parent.title}!{cell.coordinate} (" in reasons}
    by_row = {name for name, pattern in NAMED_BY.items() if re.search(pattern, reasons)}
    return (by_address | by_row | refused_inputs(book, subject)) & set(cells)


@pytest.fixture(scope="module", params=SUBJECTS)
def template(request):
    subject = SUBJECTS[request.param]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compare, "FITS_PER_LIST", 2)  # two lists beside five fits, which halves the time
        filling = FILLINGS[request.param](subject.rows, subject.models)
    if request.param == "compare":
        filling.set(record_id_2={4: None}, record_loglik_2={4: None})  # the first list is cut before this record
    for sheet in {"About", "Left out", "Common records", "Pooled or split"} & {*filling.workbook.sheetnames}:
        del filling.workbook[sheet]  # these only show results
    clean = filling.calc()
    assert clean.passes
    gc.freeze()  # or each computation searches all of pytest's objects for garbage
    yield subject, filling, clean
    gc.unfreeze()


@pytest.mark.parametrize("kind", KINDS)
def test_each_input_gives_the_clean_result_or_is_named(template, kind):
    subject, filling, clean = template
    cells = input_cells(filling)
    assert len(cells) >= 30
    originals = {name: cell.value for name, cell in cells.items()}
    untried = {name: cell for name, cell in cells.items() if not re.match(POSSIBLE.get(kind, "$"), name)}
    if kind == "huge":
        untried = {name: cell for name, cell in untried.items() if takes_numbers(cell)}
    try:
        while untried:
            for name, cell in cells.items():
                cell.value = careless(kind, originals[name]) if name in untried else originals[name]
            book = Stored(calculate(filling.saved()).data)  # calc leaves out what would read TRUE as text
            if book.passes:
                assert [book[name] for name in subject.results] == [clean[name] for name in subject.results], [*untried]
                return
            assert book["master_flag"].startswith("CHECKS FAIL")
            named = named_inputs(book, subject, untried)
            assert named, (book["first_failure"], [*untried])
            untried = {name: cell for name, cell in untried.items() if name not in named}
    finally:
        for name, cell in cells.items():
            cell.value = originals[name]


def careless(kind, original):
    if kind == "number as text" and isinstance(original, int | float):
        return str(original)
    return KINDS[kind]


@pytest.mark.parametrize(
    ("name", "faults"),
    [
        (
            "compare",
            [
                ("Fits", "C10", "-229.8358", 'Fits!C10 (loglik) holds the text "-229.8358"'),
                ("Fits", "E9", " ", "Fits!E9 (n) holds only spaces"),
                ("Fits", "O10", 0, "Fits!O10 (n_exact) holds 0"),
                ("Fits", "O10", 151, "Fits!O10 (n_exact) holds 151"),
                ("Fits", "O10", 15, "Fits!O10 (n_exact) holds 15"),
                ("Fits", "P12", 1114.588, "Row 11 has 1141.588"),
                ("Fits", "F9", 2593.6, "Fits!F9 (AIC)"),
                ("Fits", "AG9", "two", "Fits!AG9 (chat)"),
                ("Fits", "H9", "=1/0", "Fits!H9 (data) holds an error value"),
                ("Setup", "C7", None, "Setup!C7 (Rank by) is empty"),
                ("Records", "F12", "-1.79", "Records!F12 (Log-likelihood)"),
                # A cell keeps the format of TRUE, so these come last, each above the one before on Entries.
                ("Records", "F12", True, "Records!F12 (Log-likelihood) holds TRUE or FALSE"),
                ("Fits", "D9", True, "Fits!D9 (k) holds TRUE or FALSE"),
                ("Fits", "C10", True, "Fits!C10 (loglik) holds TRUE or FALSE"),
            ],
        ),
        (
            "segments",
            [
                ("Log", "D13", "-1177.0646", "Log!D13 (loglik)"),
                ("Log", "F13", -1984, "Log!F13 (n) holds -1984"),
                ("Log", "L13", "REML", "reml-against-ml"),
                ("Sets", "C7", "part", "Sets!C7 (Role)"),
                ("Sets", "E7", "n=1984 sum=480,5 sumsq=620.5", "do not add up"),
                ("Log", "E13", True, "Log!E13 (k)"),
            ],
        ),
    ],
)
def test_libreoffice_names_the_cell_too(name, faults, office, tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(relink(FILLINGS[name]().calc().data, "libreoffice").data)
    with office.open(path) as book:
        book.recalculate()
        for sheet, cell, value, reason in faults:
            original = book.sheet(sheet).get(cell)
            (book.enter if str(value).startswith("=") else book.write)(sheet, cell, value)
            shown = book.sheet("About")
            assert shown["B3"].startswith("CHECKS FAIL"), (sheet, cell, value)
            assert reason in shown["B4"]
            book.write(sheet, cell, None)
            book.write(sheet, cell, original)

"""Every input of every workbook, with every kind of careless value: the clean result, or a flag that says why not.

The sweep calls the function behind the workbook with the arguments that its sheets give, which is quick.
"""

import functools
import re

import pytest
from openpyxl.utils import range_boundaries

from tests.templates.compare_cases import rescaled_with_records
from tests.templates.workbooks import NAMES, Filling
from xlaic.batch.relink import relink
from xlaic.engine.rules import load_rules
from xlaic.functions.workbooks import workbook_display
from xlaic.reading.cells import NA_ERROR, Logical, to_cell
from xlaic.templates.build import samples

KINDS = {
    "word": "pending",
    "number as text": "7",
    "blank": None,
    "space": " ",
    "zero": 0.0,
    "negative": -7.0,
    "true": Logical.TRUE,
    "error": NA_ERROR,
    "huge": 1e305,
}
# These are other entries that a user could mean, and rightly give other results.
_EMPTIED = r"family|(layer_)?limit|years_listed|var_level_\d|role"
POSSIBLE = {
    "blank": _EMPTIED,
    "space": _EMPTIED,
    "zero": r"k|count|record_k|log-likelihood|amount|deductible|claims|layer_attachment",
    "negative": r"loglik|log-likelihood",
    "number as text": r"threshold|fit_from|splice_at|leave_out|count",
    "huge": r"k",
}
RESULTS = {"ranking": "weight", "common": "weight", "split": "weight", "prices": "annual", "rates": "rate"}
ROWS = {"compare": (5, 2), "segments": (8, 2), "severity": (1, 1), "frequency": (1, 1)}  # of the two tables


def filling_of(name):
    if name == "compare":
        return rescaled_with_records()
    if name == "segments":
        return Filling(name)
    if name == "frequency":
        policies = [{"claims": policy["count"], "exposure": policy["exposure"]} for policy in samples.policies()]
        return Filling(name, empty=True).table("count", policies).set(model_family=["Poisson", "Geometric"])
    filling = Filling(name, empty=True).table("claim", samples.claims()).set(model_family=["Exponential", "Gamma"])
    return filling.set(layer_attachment=25_000, layer_limit=25_000, years_listed=15)


@functools.cache
def arguments_of(name):
    book = filling_of(name).calc()

    def grid(defined):
        sheet, cells = book.places[defined]
        left, top, right, bottom = range_boundaries(cells)
        rows = [[*row[left - 1 : right], *[""] * (right - len(row))] for row in book.sheets[sheet][top - 1 : bottom]]
        return tuple(tuple(to_cell(value) if value != "" else None for value in row) for row in rows)

    return [grid(defined) for defined in ("call_settings", "call_layout", "first_table", "second_table")]


def inputs_of(name):
    """The title of each input, and its argument, row and column."""
    settings, _, *tables = arguments_of(name)
    seen = set()
    for row, (title, _, _, sheet, *_) in enumerate(settings):
        if sheet and title not in seen and not title.endswith((" table", " room")):
            seen.add(title)
            yield title, 0, row, 1
    for argument, (table, row) in enumerate(zip(tables, ROWS[name], strict=True), 2):
        yield from ((title.lower(), argument, row, column) for column, title in enumerate(table[0]) if title)


def outcome(name, arguments):
    call = "AICRANKBOOK" if name in ("compare", "segments") else "AICFITBOOK"
    blocks = workbook_display(load_rules(), call, *arguments).blocks
    figures = [row.get(key) for block, key in RESULTS.items() for row in blocks.get(block, ())]
    return blocks["flag"][0]["value"], blocks["reason"][0]["value"], figures


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", KINDS)
def test_each_input_gives_the_clean_result_or_a_flag_with_a_reason(name, kind):
    clean_flag, _, clean = outcome(name, arguments_of(name))
    assert "PASS" in clean_flag
    assert len(list(inputs_of(name))) >= 25
    unnoticed = []
    for title, argument, row, column in inputs_of(name):
        arguments = list(arguments_of(name))
        rows = [list(cells) for cells in arguments[argument]]
        is_spelt_out = kind == "number as text" and isinstance(rows[row][column], float)
        rows[row][column] = f"{rows[row][column]:.10g}" if is_spelt_out else KINDS[kind]
        arguments[argument] = tuple(map(tuple, rows))
        flag, reason, figures = outcome(name, arguments)
        is_flagged = flag != clean_flag and reason
        if not (is_flagged or figures == pytest.approx(clean) or re.fullmatch(POSSIBLE.get(kind, ""), title)):
            unnoticed.append(title)
    assert unnoticed == []


@pytest.mark.parametrize(
    ("name", "faults"),
    [
        (
            "compare",
            [
                ("Fits", "C9", "pending", "Fits!C9"),
                ("Fits", "O10", 15, "n_exact = 15"),
                ("Fits", "P12", 1114.588, "1,114.588"),
                ("Fits", "H9", "=1/0", "Fits!H9"),
                ("Ranking", "D10", None, "Ranking!D10"),
                ("Records", "F16", True, "Records!F16"),  # a cell keeps the format of TRUE, so these come last
                ("Fits", "D9", True, "Fits!D9"),
            ],
        ),
        (
            "segments",
            [
                ("Log", "F13", -1984, "Log!F13"),
                ("Log", "L13", "REML", "REML"),
                ("Sets", "C8", "part", "Sets!C8"),
                ("Sets", "E8", "n=1984 sum=480,5 sumsq=620.5", "Sets"),
                ("Log", "E13", True, "Log!E13"),
            ],
        ),
    ],
)
def test_libreoffice_names_the_cell_too(name, faults, office, tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(relink(filling_of(name).calc().data, "libreoffice").data)
    with office.open(path) as book:
        for sheet, cell, value, reason in faults:
            original = book.sheet(sheet).get(cell)
            (book.enter if str(value).startswith("=") else book.write)(sheet, cell, value)
            shown = book.sheet("About")
            assert shown["B3"].startswith("CHECKS FAIL"), (sheet, cell, value)
            assert reason in shown["B4"]
            book.write(sheet, cell, None)
            book.write(sheet, cell, original)

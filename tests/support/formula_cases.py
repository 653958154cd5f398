"""The cases of tests/test_formulas.xlsx, with their references resolved, for any host to run."""

import functools
import math
import re
from pathlib import Path
from typing import NamedTuple

import openpyxl
from openpyxl.formula.tokenizer import Token, Tokenizer
from openpyxl.utils import range_boundaries

from xlaic.reading.cells import CellError, Logical, to_cell

WORKBOOK = Path(__file__).parents[1] / "test_formulas.xlsx"
TOLERANCE = 1e-9
FITS = ("AICFIT", "AICFITCOUNTS")  # their cases give only some columns of the result
FIT_WIDTH = 40
FIT_TOLERANCE = 1e-6  # a search finds a maximum to half the digits of the likelihood


class Case(NamedTuple):
    title: str  # of the `name` row above it
    place: str  # "Weights!B5"
    formula: str  # '=AICWEIGHT("A", Three)'
    function: str
    arguments: tuple  # cells and blocks; a whole column is cut to its sheet's last row
    kinds: tuple  # for each argument: "omitted", "literal" or "reference"
    expected: object  # a cell or a block; in text, * stands for anything
    xfail: bool  # the case that is wrong on purpose

    @property
    def shape(self):
        """The rows and columns of the result, or enough of them."""
        block = as_block(self.expected)
        return len(block), FIT_WIDTH if self.is_fit else len(block[0])

    @property
    def is_fit(self):
        return self.function in FITS and type(self.expected) is tuple

    def check(self, result):
        if self.is_fit and type(result) is tuple:
            columns = {column[0]: column for column in zip(*result, strict=True)}
            result = tuple(zip(*(columns[header] for header in self.expected[0]), strict=True))
        is_right = matches(result, self.expected, FIT_TOLERANCE if self.is_fit else TOLERANCE)
        assert is_right, f"{self.place} {self.formula} gave {result!r}, not {self.expected!r}"


def as_block(value):
    return value if type(value) is tuple else ((value,),)


def matches(result, expected, tolerance=TOLERANCE):
    got, wanted = as_block(result), as_block(expected)
    return [len(row) for row in got] == [len(row) for row in wanted] and all(
        _same(a, b, tolerance) for rows in zip(got, wanted, strict=True) for a, b in zip(*rows, strict=True)
    )


def _same(got, wanted, tolerance):
    if type(got) is not type(wanted):
        return False
    if isinstance(wanted, float):
        return math.isclose(got, wanted, rel_tol=tolerance)
    if isinstance(wanted, str):
        return re.fullmatch(".*".join(map(re.escape, wanted.split("*"))), got, re.DOTALL) is not None
    return got == wanted


@functools.cache
def _workbook():
    return openpyxl.load_workbook(WORKBOOK, data_only=True)


@functools.cache
def load_cases():
    """Every case, in the workbook's order. Each host must fail those marked `xfail`."""
    cases = []
    for sheet in _workbook():
        if [cell.value for cell in sheet[1][:3]] != ["meta", "formula", "expected"]:
            continue
        title, xfail = None, False
        for meta, formula, expected in sheet.iter_rows(min_row=2, max_col=3):
            place = f"{sheet.title}!{formula.coordinate}"
            if meta.value == "name":
                title, xfail = formula.value, False
            elif meta.value == "mark":
                xfail = formula.value == "xfail"
            elif formula.value is not None or expected.value is not None:
                assert title, f"{place} needs a `name` row above it"
                cases.append(read_case(formula.value, expected.value, title, place, xfail))
    return cases


def read_case(formula, expected, title="", place="", xfail=False):
    """The case for the `formula` and `expected` cells of one row."""
    assert isinstance(formula, str) and expected is not None, f"{place} needs a formula, as text, and its result"
    formula = "=" + formula.strip().removeprefix("=")
    opening, *inside, closing = _tokens(formula)
    assert opening.type == closing.type == Token.FUNC, f"{place} {formula} is not one call"
    parts, in_array = [[]], False
    for token in inside:
        in_array ^= token.type == Token.ARRAY
        if token.type == Token.SEP and not in_array:
            parts.append([])
        else:
            parts[-1].append(token)
    kinds = tuple("omitted" if not p else "reference" if p[0].subtype == Token.RANGE else "literal" for p in parts)
    arguments = tuple(map(_value, parts))
    return Case(title, place, formula, opening.value[:-1].upper(), arguments, kinds, _expected(expected), xfail)


def _tokens(formula):
    return [token for token in Tokenizer(formula).items if token.type != Token.WSPACE]


def _expected(value):
    if isinstance(value, str) and (value.startswith(("{", "#", "=")) or value == '""'):
        return _value(_tokens("=" + value.removeprefix("=")))
    return to_cell(value)


def _value(tokens):
    if not tokens:
        return None
    if tokens[0].type == Token.ARRAY:
        rows = [[[]]]
        for token in tokens[1:-1]:
            if token.type != Token.SEP:
                rows[-1][-1].append(token)
            elif token.subtype == Token.ROW:
                rows.append([[]])
            else:
                rows[-1].append([])
        return tuple(tuple(map(_value, row)) for row in rows)
    text = "".join(token.value for token in tokens)
    if len(tokens) > 1 or tokens[0].subtype == Token.NUMBER:
        return float(text)  # a signed number; the cases hold no other arithmetic
    return {
        Token.TEXT: lambda: text[1:-1].replace('""', '"'),
        Token.LOGICAL: lambda: Logical[text],
        Token.ERROR: lambda: CellError(text),
        Token.RANGE: lambda: _referred(text),
    }[tokens[0].subtype]()


def _referred(reference):
    book = _workbook()
    if reference in book.defined_names:
        reference = book.defined_names[reference].attr_text
    sheet, _, address = reference.rpartition("!")
    assert sheet, f"{reference} is neither a defined name nor an address with its sheet"
    left, top, right, bottom = range_boundaries(address)
    rows = book[sheet.strip("'")].iter_rows(top, bottom, left, right)
    block = tuple(tuple(CellError(c.value) if c.data_type == "e" else to_cell(c.value) for c in row) for row in rows)
    return block if ":" in address else block[0][0]

"""Filling a template through its defined names, and reading what `xlaic calc` makes of it."""

import functools
import io
import math
import re
import tempfile
from importlib import import_module
from pathlib import Path

import openpyxl
from openpyxl.utils import range_boundaries
from python_calamine import CalamineWorkbook

from xlaic.batch.calc import calculate
from xlaic.cli import main
from xlaic.engine.settings import package_folder
from xlaic.files.package import open_package, read_part
from xlaic.templates.capacity import TEMPLATES

NAMES = list(TEMPLATES)


def shipped_path(name):
    return Path(package_folder("xlaic.workbook_templates"), f"{name}.xlsx")


@functools.cache
def shipped(name):
    return Stored(shipped_path(name).read_bytes())


class Stored:
    """The values that a file holds. A name gives one value, or a flat list without its trailing blanks."""

    def __init__(self, data):
        self.data = data
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        self.sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in sheets}
        listing = read_part(open_package(data), "xl/workbook.xml").decode()
        found = re.findall(r'<definedName name="([^"]+)">\'([^\']+)\'!([^<]+)<', listing)
        self.places = {name: (sheet, cells.replace("$", "")) for name, sheet, cells in found}

    def __getitem__(self, name):
        sheet, cells = self.places[name]
        left, top, right, bottom = range_boundaries(cells)
        values = [value for row in self.sheets[sheet][top - 1 : bottom] for value in row[left - 1 : right]]
        if ":" not in cells:
            return values[0] if values else ""
        while values and values[-1] == "":
            values.pop()
        return values

    def text(self, sheet):
        """Lines of prose are joined again."""
        return " ".join(value for row in self.sheets[sheet] for value in row if isinstance(value, str) and value)

    def weights(self, prefix=""):
        return dict(zip(self[f"{prefix}order_model"], self[f"{prefix}order_weight"], strict=True))

    @property
    def flags(self):
        """Sign-off has its own, which also needs a purpose."""
        return {rows[2][1] for name, rows in self.sheets.items() if name not in ("Plain values", "Sign-off")}

    @property
    def passes(self):
        return all(flag.startswith(("ALL CHECKS PASS", "CHECKS PASS")) for flag in self.flags)

    def check(self, *options):
        """The exit status of `xlaic check`."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "book.xlsx").write_bytes(self.data)
            return main(["check", *options, str(Path(folder, "book.xlsx"))])

    def assert_stopped(self, reason, prefix=""):
        """No ranking, a red flag on every sheet, and the reason in full on Checks."""
        assert all(flag.startswith("CHECKS FAIL") for flag in self.flags), self["master_reason"]
        assert self[f"{prefix}order_weight"] == []
        assert self["signoff_flag"].startswith("CHECKS FAIL")
        assert reason in self.text("Checks"), self["master_reason"]


class Filling:
    """With no more rows than the sample needs unless told, which keeps the tests quick."""

    def __init__(self, name, rows=None, models=None, empty=False):
        rows = rows or {"compare": 60, "severity": 300, "frequency": 400, "segments": 24}[name]
        module = import_module(f"xlaic.templates.build.{name}")
        contents = module.empty() if empty else module.sample()
        self.workbook = module.build(rows, models or TEMPLATES[name].models, contents).workbook

    @classmethod
    def of(cls, data):
        """A workbook that was written already."""
        filling = cls.__new__(cls)
        filling.workbook = openpyxl.load_workbook(io.BytesIO(data))
        return filling

    def cells(self, name):
        sheet, cells = next(self.workbook.defined_names[name].destinations)
        left, top, right, bottom = range_boundaries(cells.replace("$", ""))
        return self.workbook[sheet], left, top, right, bottom

    def set(self, **values):
        """A list replaces a whole column, running on below it if too long. A dict changes rows by number, from 0."""
        for name, value in values.items():
            sheet, left, top, _, bottom = self.cells(name)
            if isinstance(value, list):
                value = dict(enumerate(value + [None] * (bottom + 1 - top - len(value))))
            for row, entry in value.items() if isinstance(value, dict) else [(0, value)]:
                sheet.cell(top + row, left).value = entry
        return self

    def clear(self, name, row=None):
        sheet, left, top, right, bottom = self.cells(name)
        for line in range(top, bottom + 1) if row is None else [top + row]:
            for column in range(left, right + 1):
                sheet.cell(line, column).value = None
        return self

    def table(self, prefix, records):
        self.clear(f"{prefix}_inputs")
        keys = {key for record in records for key in record}
        return self.set(**{f"{prefix}_{key}": [record.get(key) for record in records] for key in keys})

    def saved(self):
        file = io.BytesIO()
        self.workbook.save(file)
        return file.getvalue()

    def calc(self):
        result = calculate(self.saved())
        assert result.computed == result.formulas, result.findings[0]
        return Stored(result.data)


def akaike(scores):
    """Weights by label from AICs by label."""
    support = {label: math.exp((min(scores.values()) - score) / 2) for label, score in scores.items()}
    return {label: value / sum(support.values()) for label, value in support.items()}

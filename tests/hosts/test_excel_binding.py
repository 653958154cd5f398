"""What the add-in's VBA does to a workbook as it opens."""

import functools
import io
from unittest import mock

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.packaging.relationship import Relationship
from openpyxl.workbook.external_link.external import ExternalBook, ExternalLink
from pyopenvba.apps.excel import Range, Worksheet, _events
from pyopenvba.apps.excel._model import DefinedName
from pyopenvba.exceptions import VBARuntimeError

from tests.support.excel import Excel, built_modules
from tests.support.excel_model import ADDIN
from tests.support.tables import ROOT
from xlaic.batch.relink import relink
from xlaic.formulas.call_names import has_call
from xlaic.functions import FUNCTIONS
from xlaic.templates import selfcheck

ELSEWHERE = r"C:\Users\O'Neil (2)\XLSTART\xlaic.xlam"
LONG = "ORG.XLAIC.FUNCTIONS."
CALL = "AICSCORE(-10,2)"
MANUAL, AUTOMATIC, EXCEPT_TABLES = -4135, -4105, 2
ERROR_HANDLER = 2  # of XlEnableCancelKey
modules = functools.cache(built_modules)


class Opening:
    """A workbook in Excel, and a record of each formula that is entered in it."""

    def __init__(self, path, monkeypatch):
        self.excel, self.entered = Excel(modules()), []
        self.application, self.book = self.excel.model, self.excel.load(path)
        monkeypatch.setattr(_events, "after_edit", self._note_cells)
        monkeypatch.setattr(self.book.calculator, "value_of", self._stored_value)  # the model cannot call VBA
        names = DefinedName._vba_members["referstor1c1"]
        monkeypatch.setattr(names, "setter", lambda name, formula: self._note_name(name, formula))

    def _note_cells(self, block):
        assert (self.get("EnableEvents"), self.get("Calculation")) == (False, MANUAL)
        self.entered.append(f"{block.sheet.name}!{block.vba_get('Address', [False, False])}")

    def _stored_value(self, sheet, row, column, **_):
        return self.book.sheet_named(sheet).cell(row, column).value

    def _note_name(self, name, formula):
        name._set_refers_r1c1(formula)
        self.entered.append(name.Name())

    def get(self, setting):
        return self.application.vba_get(setting)

    def settings(self):
        names = ("EnableEvents", "DisplayAlerts", "Calculation", "EnableCancelKey")
        tables = self.application.AutoCorrect
        return [*map(self.get, names), tables.AutoFillFormulasInLists, tables.AutoExpandListRange, self.book.Saved()]

    def contents(self):
        """All that binding could change, but for the values of formulas."""
        found = {name.name: name.refers_to for name in self.book.names_.entries}
        for sheet in self.book.sheets_:
            found[sheet.name, "blocks"] = str([*sorted(sheet.array_formulas.items()), *(t.area for t in sheet.tables)])
            for place, cell in sheet.cells_.items():
                is_result = any(block.contains(*place) for block in sheet.array_formulas.values())
                content = cell.formula or (None if is_result else f"the constant {cell.value!r}")
                found[sheet.name, *place] = (content, cell.dynamic, sheet.style_at(*place).number_format)
        return {key: value for key, value in found.items() if value != (None, False, "General")}

    def open(self):
        before = self.settings()
        self.excel.announce(self.book)
        assert self.settings() == before
        assert len(self.excel.dll.commands) == 1 or not self.entered  # Python has started before anything is entered
        return self

    def formula(self, address, sheet=1):
        return self.excel.range(address, sheet).vba_get("Formula")

    @property
    def message(self):
        return " ".join(dialog[1] for dialog in self.excel.app.dialogs)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load a workbook from its bytes, from a function that writes its sheet S, or from the formulas of column A."""

    def load(content, links=()):
        if not isinstance(content, bytes):
            content = written(content)
        path = tmp_path / "book.xlsx"
        path.write_bytes(content)
        if links:
            add_links(path, links)
        return Opening(path, monkeypatch)

    return load


def written(content):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet("S")
        if callable(content):
            content(book, sheet)
        else:
            sheet.write_column("A1", content)
    return data.getvalue()


def add_links(path, targets):
    book = openpyxl.load_workbook(path)
    for target in targets:
        link = ExternalLink(externalBook=ExternalBook(id="rId1"))
        link.file_link = Relationship(type="externalLinkPath", Target=target, TargetMode="External", Id="rId1")
        book._external_links.append(link)
    book.save(path)


def every_kind_of_formula(prefix):
    def write(book, sheet):
        sheet.write_column("H1", [-10, -11, -12])
        sheet.write("A1", f"=IFERROR({prefix}AICSCORE(H1,2),0)+SQRT(-H1:H3)")
        sheet.write_array_formula("B1:B3", f"={prefix}AICSCORE(H1:H3*2,2)")
        sheet.write_array_formula("C1:C1", f"=SUM({prefix}AICSCORE(H1:H3,2))")
        sheet.write_dynamic_array_formula("D1:D1", f"={prefix}AICTABLE(H1:H3*2)")
        sheet.write("E1", f"={prefix}{CALL}", book.add_format({"num_format": "@"}))
        sheet.write("F1", 45000, book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write("F2", f"=F1+{prefix}{CALL}")
        sheet.write("G9", f"={prefix}{CALL}")
        sheet.set_row(8, options={"hidden": True})
        hidden = book.add_worksheet("Hidden")
        hidden.write("A1", f"={prefix}{CALL}")
        hidden.very_hidden()
        book.define_name("Relative", f"={prefix}AICSCORE(S!$H1,2)")
        book.define_name("S!Local", f"={prefix}{CALL}")

    return write


EVERY_PLACE = {"S!A1", "S!B1:B3", "S!C1", "S!D1", "S!E1", "S!F2", "S!G9", "Hidden!A1", "Relative", "S!Local"}


@pytest.mark.parametrize(
    "prefix", ["", LONG, "org.xlaic.Functions.", "_xludf.", f"_xludf.{LONG}", "xlaic.xlam!", r"'D:\a b\XLAIC.xlam'!"]
)
def test_each_saved_form_is_entered_again_as_the_same_kind_of_formula(load, prefix):
    expected = load(every_kind_of_formula("")).contents()
    opened = load(every_kind_of_formula(prefix)).open()
    assert sorted(opened.entered) == sorted(EVERY_PLACE)
    assert (opened.contents(), opened.message) == (expected, "")


def test_excel_2019_has_no_formula2(load, monkeypatch):
    monkeypatch.setattr(Range._vba_members["formula2"], "getter", mock.Mock(side_effect=VBARuntimeError(438, "")))
    monkeypatch.setattr(Range._vba_members["formula2"], "setter", None)
    opened = load([f"={LONG}AICSCORE(SQRT(H1:H3),2)"]).open()
    assert opened.contents()["S", 1, 1] == ("=AICSCORE(SQRT(H1:H3),2)", False, "General")


@pytest.mark.parametrize(
    ("name", "host"), [("compare", "excel"), ("segments", "excel"), ("severity", "excel"), ("frequency", "libreoffice")]
)
def test_every_call_in_a_template_is_entered_and_nothing_else_changes(load, name, host):
    template = (ROOT / "workbook_templates" / f"{name}.xlsx").read_bytes()
    expected = load(template).contents()
    opened = load(relink(template, host).data).open()
    assert {place.partition(":")[0] for place in opened.entered} == cells_with_calls(template)
    assert (opened.contents(), opened.message) == (expected, "")


def test_both_columns_of_the_selfcheck_become_plain_calls(load):
    opened = load(selfcheck.build()).open()
    assert set(opened.entered) == cells_with_calls(selfcheck.build())
    for row in range(selfcheck.FIRST_ROW, selfcheck.FIRST_ROW + len(selfcheck.CHECKS) + 1):
        assert opened.formula(f"B{row}", "Calls") == opened.formula(f"C{row}", "Calls")


def cells_with_calls(data):
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(data)) for row in sheet.rows for cell in row]
    formulas = [cell for cell in cells if cell.data_type == "f"]
    return {f"{c.parent.title}!{c.coordinate}" for c in formulas if has_call(getattr(c.value, "text", c.value))}


def test_a_link_to_another_pc_is_led_here_and_other_links_stay(load):
    data = r"\\server\data.xlsx"
    opened = load([f"=[1]!{CALL}", "=[2]!Rate"], links=[ELSEWHERE, data]).open()
    assert opened.book.links == [ADDIN, data]
    assert (opened.formula("A1"), opened.formula("A2")) == (f"={CALL}", f"='{data}'!Rate")
    assert opened.message == ""


def test_a_bound_workbook_is_left_alone_but_for_calls_that_are_plainly_unbound(load):
    def write(book, sheet):
        sheet.write_formula("A1", f"={CALL}", value=24)
        sheet.write_formula("A2", f"={CALL}", value="#NAME?")
        sheet.write_formula("A3", f"={LONG}{CALL}", value=24)
        protected = book.add_worksheet()
        protected.write_formula("A1", f"={CALL}", value=24)
        protected.protect()

    opening = load(write)
    opening.book.links = [ADDIN]
    assert (sorted(opening.open().entered), opening.message) == (["S!A2", "S!A3"], "")


def test_what_only_looks_like_a_call_is_not_touched(load):
    def write(book, sheet):
        book.add_worksheet("AICFIT(1)")
        book.define_name("AICTABLE_2", "=S!$H$1")
        sheet.write_string("B1", f"={LONG}{CALL}")
        lookalikes = [f'="{LONG}{CALL}"', "='AICFIT(1)'!A1", "=AICTABLE_2", "=MYAICFIT(1)", "=STDEV(1,2)"]
        namesakes = ["other.xlam!", r"'C:\not xlaic.xlam'!", "PERSONAL.XLSB!", "_xll.", "Module1.", "_xldudf_"]
        sheet.write_column("A1", [*lookalikes, *(f"={owner}{CALL}" for owner in namesakes)])

    opening = load(write)
    before = opening.contents()
    assert (opening.open().entered, opening.contents(), opening.message) == ([], before, "")


def test_where_specialcells_is_refused_the_used_range_is_read_and_text_stays_text(load, monkeypatch):
    def write(book, sheet):
        sheet.write_string("A1", f"={CALL}")
        sheet.write("B2", f"={CALL}")

    def refuse(*_):
        raise VBARuntimeError(1004, "You cannot use this command on a protected sheet.")

    monkeypatch.setattr(Range._vba_members["specialcells"], "getter", refuse)
    assert load(write).open().entered == ["S!B2"]


CALLS = st.tuples(
    st.sampled_from(["", LONG, "_xludf.", "xlaic.xlam!", r"'C:\O''Neil (2)\xlaic.xlam'!", "'//a/xlaic.xlam'!"]),
    st.sampled_from(list(FUNCTIONS)),
    st.sampled_from([str.upper, str.lower]),
).map(lambda drawn: (drawn[2](f"{drawn[0]}{drawn[1]}()"), f"{drawn[1]}()"))
TRAPS = st.lists(st.sampled_from([f"{LONG}AICFIT(", " ", "!", "'", '"', "[", "]", "Ł"]), max_size=4).map("".join)
OTHERS = st.one_of(
    TRAPS.map(lambda text: '"' + text.replace('"', '""') + '"'),
    TRAPS.map(lambda text: "'" + text.replace("'", "''") + "'!A1"),
    TRAPS.map(lambda text: "T[[#All],[" + "".join("'" * (c in "'[]") + c for c in text) + "]]"),
    st.sampled_from(["E1#", "#DIV/0!", "{1,2;3,4}", "R[-1]C", f"X.{LONG}AICFIT()", f"{LONG}AICFITS()"]),
).map(lambda text: (text, text))
JOINS = st.sampled_from(["+", "&", ",", " ", "\n", "<>", "*@", "%-"])
READ = """Function Read(formula)
    Dim reader As New XlaicReader
    reader.Scan formula
    Read = reader.Plain
End Function"""


@functools.cache
def reading():
    return Excel({**modules(), "Reading": READ})


@given(st.lists(st.tuples(CALLS | OTHERS, JOINS), min_size=1, max_size=4))
def test_only_the_names_of_calls_change_in_a_formula(parts):
    saved, plain = ("=" + "".join(forms[i] + join for forms, join in parts) + "1" for i in (0, 1))
    assert reading().run("Read", saved) == plain


def test_tables_neither_fill_nor_grow(load):
    def write(book, sheet):
        sheet.add_table("A1:B4", {"columns": [{"header": "loglik"}, {"header": "AIC"}], "data": [[-1], [-2], [-3]]})
        sheet.write("B2", "=AICSCORE(A2,2)")
        sheet.write("A5", f"={CALL}")

    opening = load(write)
    before = opening.contents()
    assert (sorted(opening.open().entered), opening.contents()) == (["S!A5", "S!B2"], before)


@pytest.mark.parametrize("rival", ["macros", "add-in"])
def test_where_other_macros_may_own_the_name_nothing_is_entered_unasked(load, rival):
    def write(book, sheet):
        sheet.write_formula("A1", f"={CALL}", value=24)
        sheet.write_formula("A2", f"={LONG}{CALL}", value=24)

    opening = load(write)
    opening.book.HasVBProject = rival == "macros"
    opening.book.links = [r"C:\firm.xlam"] if rival == "add-in" else []
    assert opening.open().entered == []
    assert opening.message.endswith("type XlaicBind and click Run. The calls are in: S!A2")
    opening.excel.run("XlaicBind")
    assert sorted(opening.entered) == ["S!A1", "S!A2"]


def test_a_function_that_an_xll_has_registered_is_left_to_it(load, monkeypatch):
    def evaluate(sheet, name):
        return 1234567.0 if name == "AICSCORE" else sheet.Evaluate(name)

    monkeypatch.setattr(Worksheet._vba_members["evaluate"], "getter", evaluate)
    opened = load([f"={CALL}", "=AICTABLE(H1:H3)"]).open()
    assert (opened.entered, opened.message) == (["S!A2"], "")


def test_a_name_that_the_workbook_defines_keeps_its_meaning(load):
    def write(book, sheet):
        book.define_name("S!AicScore", "=_xlfn.LAMBDA(_xlpm.x,_xlpm.y,_xlpm.x)")
        book.define_name("AICtable", "=S!$H$1:$I$3")
        shadowed = f"=_xlfn.LET(_xlpm.aicfit,1,{LONG}AICFIT(1))"
        sheet.write_column("A1", [f"={CALL}", f"={LONG}{CALL}", '=AICWEIGHT("A",AICtable)', shadowed])

    opened = load(write).open()
    assert opened.entered == ["S!A3"]
    assert "by hand" in opened.message
    assert opened.message.endswith(": S!A2, S!A4")


def test_a_long_array_formula_and_a_reference_to_another_file_are_left_whole_and_named(load):
    def write(book, sheet):
        text = '&"' + "x" * 250 + '"'
        sheet.write_array_formula("A1:A2", f"={CALL}{text}", book.add_format({"num_format": "@"}))
        sheet.write("A3", r"=AICSCORE('\\server\[fits.xlsx]Fits'!A1,2)")
        sheet.write("A4", f"={CALL}{text * 30}")

    opening = load(write)
    before = opening.contents()
    assert (opening.open().entered, opening.contents()) == (["S!A4"], before)
    assert opening.message.endswith(": S!A1, S!A3")


@pytest.mark.parametrize(("prefix", "links"), [("", []), ("[1]!", [ELSEWHERE])])
def test_a_protected_sheet_is_named_and_bound_when_asked(load, prefix, links):
    def write(book, sheet):
        sheet.write_column("A1", [f"={prefix}{CALL}"] * 2)
        sheet.protect()
        book.add_worksheet("Open").write("A1", f"={prefix}{CALL}")

    opened = load(write, links).open()
    assert opened.entered == ["Open!A1"]
    assert "Unprotect these sheets" in opened.message
    assert opened.message.endswith("again: S")
    opened.book.sheets_[0].vba_get("Unprotect")
    opened.excel.run("XlaicBind")
    assert {"S!A1", "S!A2"} <= set(opened.entered)
    assert (opened.formula("A1"), len(opened.excel.app.dialogs)) == (f"={CALL}", 1)


@pytest.mark.parametrize(("formula", "is_named"), [(f"={CALL}", True), ("=SUM(1)", False)])
def test_a_sheet_with_hidden_formulas_is_named_only_in_a_workbook_that_calls_xlaic(
    load, monkeypatch, formula, is_named
):
    def write(book, sheet):
        sheet.write("A1", formula)
        book.add_worksheet("Secret").write("A1", "=1")

    def read(block):
        if block.sheet.name == "Secret":
            raise VBARuntimeError(1004, "Unable to get the Formula property of the Range class")
        return block.Formula()

    monkeypatch.setattr(Range._vba_members["formula"], "getter", read)
    assert ("again: Secret" in load(write).open().message) == is_named


def test_a_long_list_is_cut_and_a_program_gets_no_message(load):
    opening = load([f"={LONG}{CALL}"] * 90)
    opening.book.HasVBProject, opening.application.UserControl = True, False
    assert opening.open().message == ""
    opening.application.UserControl = True
    assert opening.open().message.endswith(", ...")
    assert len(opening.message) < 500


@pytest.mark.parametrize("mode", [MANUAL, AUTOMATIC, EXCEPT_TABLES])
@pytest.mark.parametrize("saved", [True, False])
def test_the_users_settings_and_the_saved_flag_are_kept(load, mode, saved):
    opening = load([f"={CALL}"])
    opening.application.vba_set("Calculation", mode)
    opening.book.vba_set("Saved", saved)
    assert opening.open().entered == ["S!A1"]
    assert (opening.get("Calculation"), opening.book.Saved()) == (mode, saved)


def test_an_unforeseen_error_restores_the_settings_and_is_reported(load, monkeypatch):
    failing = mock.Mock(side_effect=VBARuntimeError(1004, ""))
    monkeypatch.setattr(Worksheet._vba_members["protectcontents"], "getter", failing)
    assert "An error stopped the work" in load([f"={CALL}"]).open().message


def test_nothing_is_done_until_protected_view_has_closed_and_then_only_once(load):
    opening = load([f"={CALL}"])
    opening.excel.run("ThisWorkbook.xlaicExcel_WorkbookOpen", opening.book)
    assert opening.entered == []
    for _ in range(2):
        opening.excel.run("ThisWorkbook.xlaicExcel_WorkbookActivate", opening.book)
        assert opening.entered == ["S!A1"]


def test_a_workbook_that_was_open_before_the_add_in_is_bound(load):
    opening = load([f"={CALL}"])
    opening.excel.run("ThisWorkbook.Workbook_Open")
    assert opening.entered == ["S!A1"]


def test_another_workbook_costs_a_glance_at_the_ends_of_each_block(load, monkeypatch):
    def write(book, sheet):
        sheet.write_column("A1", range(5000))
        sheet.write_column("B1", [f"=A{row}*2" for row in range(1, 5001)])

    counts = []

    def read(block):
        counts.append(block.vba_get("Count"))
        return block.Formula()

    monkeypatch.setattr(Range._vba_members["formula"], "getter", read)
    assert load(write).open().entered == []
    assert sum(counts) == 200


@pytest.mark.parametrize("last", [1, 100, 101, 250, 401])
def test_one_call_at_the_end_of_a_block_has_every_row_searched(load, last):
    formulas = ["=1"] * last
    formulas[last // 2] = formulas[-1] = f"={CALL}"
    assert set(load(formulas).open().entered) == {f"S!A{last // 2 + 1}", f"S!A{last}"}


@pytest.mark.parametrize("formula", ["=SevTrend*2", "=DevTail+NAIC", "=NAICFIT(1)", "=MY_AICTABLE(1)", "=AICFITS(1)"])
def test_names_that_only_resemble_ours_cost_no_more_than_that_glance(load, monkeypatch, formula):
    counts = []

    def read(block):
        counts.append(block.vba_get("Count"))
        return block.Formula()

    for member in ("formula", "formula2"):
        monkeypatch.setattr(Range._vba_members[member], "getter", read)
    opened = load([formula] * 2000).open()
    assert (sum(counts), opened.entered, opened.message, opened.excel.dll.commands) == (200, [], "", [])


@pytest.mark.parametrize(("prefix", "links"), [("", []), (LONG, []), ("[1]!", [ELSEWHERE])])
def test_if_python_cannot_start_nothing_is_changed_and_the_user_is_told(load, prefix, links):
    opening = load(lambda _, sheet: sheet.write_formula("A1", f"={prefix}{CALL}", value=24), links)
    before, settings = opening.contents(), opening.excel.dll.settings
    settings["Interpreter"], working = r"C:\gone\python.exe", settings["Interpreter"]
    assert (opening.open().entered, opening.contents(), opening.book.links) == ([], before, links)
    assert "Python did not start" in opening.message
    assert "stored results" in opening.message
    settings["Interpreter"] = working
    opening.excel.run("XlaicRestart")
    opening.excel.run("XlaicBind")
    assert (opening.entered, opening.formula("A1")) == (["S!A1"], f"={CALL}")


def test_esc_stops_the_reading_and_restores_the_settings(load, monkeypatch):
    def write(book, sheet):
        sheet.write("A1", f"={CALL}")
        book.add_worksheet().write("A1", f"={CALL}")

    keys = []

    def interrupted(_):
        keys.append(opening.get("EnableCancelKey"))
        raise VBARuntimeError(18, "User interrupt occurred")

    opening = load(write)
    monkeypatch.setattr(Range._vba_members["formula"], "getter", interrupted)
    assert (opening.open().entered, keys) == ([], [ERROR_HANDLER])

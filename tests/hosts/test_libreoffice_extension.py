"""What the extension carries into LibreOffice: the catalogue, its memory of verdicts, and a firm's rules."""

import time
import zipfile

import pytest
import xlsxwriter

from tests.support.libreoffice import Office, require_libreoffice
from xlaic.functions import FUNCTIONS
from xlaic.hosts.libreoffice import build
from xlaic.reading.cells import VALUE_ERROR

SHEET = "Sheet1"
NEW_FUNCTION = '''
from xlaic.functions.definition import Parameter, function
from xlaic.engine import queries

judged = []

@function(Parameter("add", "0 if omitted.", optional=True), example="=AICJUDGED()")
def aicjudged(rules, add):
    """How many "tables" have been judged, <plus> & more."""
    return len(judged) + (add or 0.0)
'''
COUNTER = """
def counted(*arguments, judge=queries.judge):
    judged.append(None)
    return judge(*arguments)

queries.judge = counted
"""
FIRM_RULES = """
[[rule]]
name = "too-few-claims"
kind = "number"
columns = ["n"]
minimum = 30
severity = "error"
waivable = false
message = "{model} has n = {value}."
remedy = "Fit to at least 30 claims."
reason = "The firm's standard."
passing = "model,AIC,n\\nA,1,30"
failing = "model,AIC,n\\nA,1,29"
"""


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings") / "xlaic"
    folder.mkdir()
    return folder


@pytest.fixture(scope="module")
def extended(settings):
    """LibreOffice with an add-in built from a catalogue that has one more definition."""
    require_libreoffice()
    built, changed = settings / "built.oxt", settings / "changed.oxt"
    exec(NEW_FUNCTION, {})
    try:
        build(built)
    finally:
        del FUNCTIONS["AICJUDGED"]
    with zipfile.ZipFile(built) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            addition = NEW_FUNCTION + COUNTER if name.endswith("functions/__init__.py") else ""
            target.writestr(name, source.read(name) + addition.encode())
    with Office([changed], {"XDG_CONFIG_HOME": str(settings.parent)}) as office:
        yield office


def judged(office):
    with office.open() as book:
        book.enter(SHEET, "A1", "=AICJUDGED()")
        return book.sheet()["A1"]


def test_a_new_function_needs_only_its_definition(extended):
    with extended.open() as book:
        book.enter(SHEET, "A1", "=AICJUDGED(7)-AICJUDGED()")
        assert book.sheet() == {"A1": 7}
    assert extended.ask("describe", "AICJUDGED")[0] == 'How many "tables" have been judged, <plus> & more.'


def test_filling_down_judges_the_table_once(extended, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row in range(1, 1001):
            sheet.write_row(row - 1, 0, [f"m{row}", 100, f"=ORG.XLAIC.FUNCTIONS.AICWEIGHT(A{row},A1:B1000)"])
    before = judged(extended)
    cells = extended.recalculate(tmp_path / "book.xlsx")[SHEET]
    assert [cells[f"C{row}"] for row in range(1, 1001)] == pytest.approx([0.001] * 1000)
    assert judged(extended) == before + 1


def test_a_firms_rules_are_read_and_read_again(extended, settings):
    def answers(rules):
        (settings / "rules.toml").write_text(rules)
        time.sleep(1.05)  # the file is looked at once a second
        book.recalculate()
        return book.sheet()["E1"], book.sheet()["E2"]

    with extended.open() as book:
        for address, value in {"A1": "model", "B1": "AIC", "C1": "n", "A2": "A", "B2": 9, "C2": 12}.items():
            book.write(SHEET, address, value)
        book.enter(SHEET, "E1", '=AICWEIGHT("A",A1:C2)')
        book.enter(SHEET, "E2", "=AICCHECK(A1:C2)")
        weight, reason = answers(FIRM_RULES)
        assert weight == VALUE_ERROR and reason.startswith("REFUSED too-few-claims")
        weight, reason = answers(FIRM_RULES.replace("severity", "severty"))
        assert weight == VALUE_ERROR and "rules.toml" in reason and "severty" in reason
        assert answers("")[0] == 1

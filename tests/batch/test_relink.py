"""`xlaic relink`, and the reading of formula text that it and `calc` share."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.formula.translate import Translator

from tests.support.formula_books import Spill, as_calculated, edit_part, make_book, pack, parts_of, stored_values
from xlaic.batch.calc import calculate
from xlaic.batch.relink import relink
from xlaic.cli import main
from xlaic.formulas.call_names import rewrite_calls
from xlaic.formulas.references import pattern_of
from xlaic.reading.addresses import address

TABLE = [["model", "AIC"], ["Gamma", 100], ["Weibull", 102]]
SHEET, BOOK = "xl/worksheets/sheet1.xml", "xl/workbook.xml"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
FORMS = [
    "",
    "[1]!",
    r"'C:\Users\O''Neil (2)\xlaic.xlam'!",
    "xlaic.xlam!",
    "_xll.",
    "_xludf.",
    "_xldudf_",
    "_xldudf_X_",
    "ORG.XLAIC.FUNCTIONS.",
]
# Things that look like a call or a reference and are neither.
BYSTANDERS = [
    '"AICWEIGHT(A1)"',
    '"it\'s ""[1]!EVRATIO("" B2"',
    "'AICWEIGHT(B2)'!$A$1",
    "Fits[AICWEIGHT(x) '[A1]",
    "Fits[[#This Row],[EVRATIO(A1)]]",
    "MYAICWEIGHT(1)",
    "_xldudf_MYAICWEIGHT(1)",
    "OTHER.AICWEIGHT(1)",
    "AICWEIGHTS(1)",
    "LOG10(2)",
    "1E5",
    "Rate_A1",
]
PIECES = [
    *BYSTANDERS,
    *FORMS,
    "AICWEIGHT(",
    "SUM(",
    "IF(",
    "INDEX(",
    "A1",
    "B:B",
    "A1:B3",
    *"()[]{}'\"!:;,+-*^&%#@$ 19é\n",
]


def with_links(data, targets):
    """As Excel saves a workbook that uses other files."""
    parts = parts_of(data)
    listed = types = links = ""
    for n, target in enumerate(targets, 1):
        part = f"externalLinks/externalLink{n}.xml"
        parts[f"xl/{part}"] = (
            f'<externalLink xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
            f'<externalBook xmlns:r="{RELATIONSHIPS}" r:id="rId1"/></externalLink>'
        )
        parts[f"xl/externalLinks/_rels/externalLink{n}.xml.rels"] = (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            '<Relationship Id="rId1" '
            f'Type="{RELATIONSHIPS}/externalLinkPath" Target="{target}" TargetMode="External"/></Relationships>'
        )
        listed += f'<externalReference r:id="link{n}"/>'
        links += f'<Relationship Id="link{n}" Type="{RELATIONSHIPS}/externalLink" Target="{part}"/>'
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.externalLink+xml"
        types += f'<Override PartName="/xl/{part}" ContentType="{kind}"/>'
    data = edit_part(
        pack(parts), BOOK, b"</sheets>", f"</sheets><externalReferences>{listed}</externalReferences>".encode()
    )
    data = edit_part(data, "xl/_rels/workbook.xml.rels", b"</Relationships>", f"{links}</Relationships>".encode())
    return edit_part(data, "[Content_Types].xml", b"</Types>", f"{types}</Types>".encode())


def book_with(prefix):
    call = f'{prefix}AICWEIGHT("Gamma",S!$A$1:$B$3)'

    def prepare(book):
        book.worksheets()[0].conditional_format("A2", {"type": "formula", "criteria": f"={call}>0.5"})

    columns = [{"header": "share", "formula": f"={call}"}]
    cells = {"A1": TABLE, "D1": f"={call}", "D2": '=IF(Best<1,"AICWEIGHT(é)","")'}
    return make_book({"S": cells}, {"Best": f"={call}"}, [("S", "F1:F2", {"columns": columns})], prepare)


def content(data):
    parts = parts_of(data)
    return {name: xml.replace(b"&#233;", "é".encode()) for name, xml in parts.items() if name != "docProps/core.xml"}


@pytest.mark.parametrize(
    ("host", "prefix"), [("excel", ""), ("libreoffice", "ORG.XLAIC.FUNCTIONS."), ("lite", "_xldudf_")]
)
@pytest.mark.parametrize("saved", FORMS)
def test_only_the_calls_change_in_cells_names_tables_and_formats(saved, host, prefix):
    assert content(relink(book_with(saved), host).data) == content(book_with(prefix))


def test_the_link_to_another_persons_add_in_goes():
    result = relink(with_links(book_with("[1]!"), ["file:///C:/Users/someone/xlaic.xlam"]), "excel")
    assert (content(result.data), result.links_left) == (content(book_with("")), 0)


def test_a_link_stays_if_removing_it_would_renumber_another(tmp_path, capsys):
    book = edit_part(book_with("[1]!"), SHEET, b"Best&lt;1", b"[2]Data!A1")
    (tmp_path / "in.xlsx").write_bytes(book := with_links(book, ["xlaic.xlam", "data.xlsx"]))
    assert main(["relink", str(tmp_path / "in.xlsx"), "-o", str(tmp_path / "out.xlsx"), "--to", "excel"]) == 0
    assert list(parts_of((tmp_path / "out.xlsx").read_bytes())) == list(parts_of(book))
    assert "Edit Links" in capsys.readouterr().out


def test_libreoffice_computes_a_relinked_workbook_and_calc_reads_what_it_saves(office, tmp_path):
    (tmp_path / "in.xlsx").write_bytes(relink(with_links(book_with("[1]!"), ["xlaic.xlam"]), "libreoffice").data)
    weight = pytest.approx(1 / (1 + math.exp(-1)))
    assert office.recalculate(tmp_path / "in.xlsx", save_as=tmp_path / "saved.xlsx")["S"]["D1"] == weight
    saved = edit_part((tmp_path / "saved.xlsx").read_bytes(), SHEET, b"<v>102</v>", b"<v>100</v>")
    assert stored_values(calculate(saved).data)["S"]["D1"] == 0.5


def test_calc_and_check_read_a_call_as_excel_saves_it_for_xlwings_lite(tmp_path, capsys):
    """Each call is a dynamic array formula, also if it gives one value."""
    cells = {"A1": TABLE, "D1": Spill('=_xldudf_AICWEIGHT("Gamma",A1:B3)'), "F1:M3": Spill("=_xldudf_AICTABLE(A1:B3)")}
    computed = calculate(make_book({"S": cells})).data
    values = stored_values(computed)["S"]
    assert values["D1"] == values["K2"] == pytest.approx(1 / (1 + math.exp(-1)))
    path = tmp_path / "book.xlsx"
    path.write_bytes(as_calculated(computed))
    assert main(["check", str(path)]) == 0
    path.write_bytes(edit_part(as_calculated(computed), SHEET, b"<v>102</v>", b"<v>105</v>"))
    assert main(["check", str(path)]) == 1
    assert "D1" in capsys.readouterr().out


def test_a_template_relinked_for_xlwings_lite_computes_as_before_and_can_go_back(tmp_path):
    plain, lite = tmp_path / "compare.xlsx", tmp_path / "lite.xlsx"
    assert main(["new", "compare", str(plain)]) == main(["relink", str(plain), "-o", str(lite), "--to", "lite"]) == 0
    assert any(b"_xldudf_AICRANKBOOK(" in part for part in parts_of(lite.read_bytes()).values())
    assert stored_values(calculate(lite.read_bytes()).data) == stored_values(calculate(plain.read_bytes()).data)
    assert content(relink(lite.read_bytes(), "excel").data) == content(plain.read_bytes())


@given(
    st.lists(
        st.tuples(st.sampled_from(FORMS), st.sampled_from(["evratio", "AICAVERAGESE"])) | st.sampled_from(BYSTANDERS)
    )
)
def test_rewriting_changes_every_call_and_nothing_else(terms):
    saved = "+".join(term if isinstance(term, str) else f"{term[0]}{term[1]}(A1)" for term in terms)
    wanted = "+".join(term if isinstance(term, str) else f"<{term[1].upper()}>(A1)" for term in terms)
    assert rewrite_calls(saved, "<{}>".format)[0] == wanted


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_as_a_formula_gives_a_value_or_a_finding(text):
    result = calculate(make_book({"S": {"A1": TABLE, "D1": f"=1+{text}"}}))
    assert "D1" in stored_values(result.data)["S"] or result.findings


REFERENCES = ["C3", "$C3", "C$3", "$C$3", "C3:$D4", "C:D", "$C:D", "3:$4", "Q1!C3", "'a b'!D4", "D3"]
FORMULAS = st.lists(st.sampled_from([*REFERENCES, *BYSTANDERS[:2], *BYSTANDERS[4:]]), min_size=1, max_size=3).map(
    "+".join
)


@given(FORMULAS, FORMULAS, st.integers(0, 3), st.integers(0, 3))
def test_formulas_share_a_pattern_exactly_when_one_is_a_copy_of_the_other(first, second, row, column):
    copy = Translator(f"={first}", "A1").translate_formula(address(row, column))[1:]
    assert pattern_of(copy, row, column) == pattern_of(first, 0, 0)
    assert (pattern_of(second, row, column) == pattern_of(first, 0, 0)) == (second == copy)

"""What `xlaic check` makes of a template's own flag."""

import csv
import io
import re

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName

from tests.support.tables import DATA, command, shipped_rules
from tests.templates.compare_cases import rescaled_with_records
from tests.templates.workbooks import NAMES, Filling, Stored, shipped
from xlaic.batch.check import check_file
from xlaic.batch.outcome import Request
from xlaic.batch.relink import relink
from xlaic.files.package import open_package, read_part, sheet_parts
from xlaic.files.patching import replace_parts
from xlaic.templates.fill import fill_compare

RULES = shipped_rules("templates")
NOT_RANKED = '"Nobody"'


def flag_findings(data, folder):
    (folder / "book.xlsx").write_bytes(data)
    report = check_file(str(folder / "book.xlsx"), Request())
    assert report.error is None
    return {finding.rule: finding.message for finding in report.findings if finding.rule.startswith("template-")}


def with_own_fits():
    fit = {"model": "Burr", "loglik": -90.5, "k": 3, "n": 40}
    return Filling("compare").table("fit", [fit, {**fit, "model": "Gamma"}, {**fit, "model": "Pareto"}])


def with_a_heavy_tail():
    claims = [{"amount": 100 * (((number + 0.5) / 200) ** -1.4 - 1)} for number in range(200)]
    return Filling("severity", empty=True).table("claim", claims).set(model_family=["Pareto", "Lognormal"])


def with_own_labels():
    runs = [{"set": name, "model": f"Best of {name}", "loglik": -50.0, "k": 1, "n": 30} for name in "ABC"]
    runs += [{**run, "model": f"Worst of {run['set']}", "loglik": -60.0} for run in runs]
    sets = [{"name": name, "role": "pooled" if name == "A" else "segment"} for name in "ABC"]
    return Filling("segments", empty=True).table("run", runs).table("set", sets)


VARIANTS = {
    "empty compare": lambda: Filling("compare", empty=True),
    "compare with own fits": with_own_fits,
    "compare with a summary row": lambda: with_own_fits().set(fit_model={3: "Min"}, fit_loglik={3: -90.5}),
    "compare with lists": rescaled_with_records,
    "segments with their own labels": with_own_labels,
    "segments with a named run": lambda: Filling("segments").set(set_run={1: "intercept only"}),
    "severity with a heavy tail": with_a_heavy_tail,
}


def example_book(name, typed):
    if name == "severity of 0.1.0":
        return Stored((DATA / "stored_0_1_0" / "severity.xlsx").read_bytes())
    if name == "compare with plain values":
        return (
            Filling.of(fill_compare([("model", "AIC", "BIC"), ("A", 100.0, 104.0), ("B", 102.0, 106.0)]))
            .set(**typed)
            .calc()
        )
    return VARIANTS.get(name, lambda: Filling(name))().set(**typed).calc()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["name"])
@pytest.mark.parametrize("side", ["passing", "failing"])
def test_example(rule, side, tmp_path):
    (name,), *inputs = csv.reader(rule[side].strip().splitlines())
    typed = {key: float(value) if value[-1:].isdigit() else value or None for key, value in inputs}
    if rule["name"] == "column-not-read":  # only the workbooks of 0.2.0 meet it
        book = Filling.of((DATA / "stored_0_2_0" / f"{name}.xlsx").read_bytes()).set(**typed).calc()
    else:
        book = example_book(name, typed)
    fired = flag_findings(book.data, tmp_path) if rule["name"].startswith("template-") else book["report_findings"]
    assert (rule["name"] in fired) == (side == "failing")


@pytest.mark.parametrize("name", NAMES)
def test_a_red_flag_fails_with_its_reason(name, tmp_path, capsys):
    (tmp_path / "book.xlsx").write_bytes(Filling(name).set(selected_model="Nobody").calc().data)
    result = command(capsys, "check", tmp_path / "book.xlsx")
    assert result.status == 1
    assert NOT_RANKED in result.out


def test_an_open_point_is_shown_and_passes_a_strict_check(tmp_path, capsys):
    (tmp_path / "book.xlsx").write_bytes(rescaled_with_records().calc().data)
    result = command(capsys, "check", "--strict", tmp_path / "book.xlsx")
    assert result.status == 0
    assert "template-point-open" in result.out
    assert "PROVISIONAL" in result.out


@pytest.mark.parametrize(("stored", "typed", "red"), [("Split", "Nobody", True), ("Nobody", "Split", False)])
def test_the_flag_is_computed_afresh(stored, typed, red, tmp_path):
    package = open_package(Filling("segments").set(selected_model=f"{stored} ").calc().data)
    parts = {part: read_part(package, part) for part in package.namelist()}
    old, new = (f">{label} <".encode() for label in (stored, typed))
    edited = {part: xml.replace(old, new) for part, xml in parts.items() if old in xml}
    edited = {max(edited): edited[max(edited)]}  # Sign-off, and not its copy on Call
    assert ("template-flag-red" in flag_findings(replace_parts(package, edited), tmp_path)) == red


def test_a_flag_that_was_typed_over_or_cut_off_does_not_pass(tmp_path):
    typed = Filling("segments").set(selected_model="Nobody", master_flag="ALL CHECKS PASS")
    assert NOT_RANKED in flag_findings(typed.saved(), tmp_path)["template-flag-red"]
    cut = Filling("segments")
    cut.workbook.defined_names["output_outcome"].attr_text = "Checks!#REF!"
    assert "cannot be worked out" in flag_findings(cut.saved(), tmp_path)["template-flag-red"]


def test_a_strangers_flag_is_left_alone(tmp_path):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Checks"
    book.active.append(['="CHECKS FAIL: 1 to mend."', "FAIL"])
    for name, cell in {"master_flag": "A1", "first_failure": "A1", "input_outcome": "B1"}.items():
        book.defined_names[name] = DefinedName(name, attr_text=f"Checks!{cell}")
    book.save(file)
    assert flag_findings(file.getvalue(), tmp_path) == {}


def test_a_workbook_saved_by_libreoffice(office, bare_office, tmp_path):
    path, saved = tmp_path / "given.xlsx", tmp_path / "saved.xlsx"
    path.write_bytes(relink(Filling("segments").set(selected_model="Nobody").saved(), "libreoffice").data)
    office.convert(path, saved, recalculate=True)
    assert NOT_RANKED in flag_findings(saved.read_bytes(), tmp_path)["template-flag-red"]
    path.write_bytes(shipped("segments").data)
    bare_office.convert(path, saved, recalculate=True)  # stores a red flag, for want of the add-in
    assert flag_findings(saved.read_bytes(), tmp_path) == {}


@pytest.mark.parametrize("sheets", ["Call", "Answer", ""], ids=["copy", "answer", "everywhere"])
@pytest.mark.parametrize("name", ["fit_p1", "fit_p2", "cost_1"])
def test_a_doubled_stored_figure_fails_wherever_it_stands(name, sheets):
    book = shipped("severity")
    package, figure = open_package(book.data), book[name][book["fit_label"].index(book["order_model"][0])]
    places = sheet_parts(package)

    def doubled(match):
        return b"<v>%r</v>" % (2 * float(match[1])) if abs(float(match[1]) / figure - 1) < 1e-5 else match[0]

    old = {places[sheet]: read_part(package, places[sheet]) for sheet in sheets.split() or places}
    new = {part: re.sub(rb"<v>(\d+\.\d+)</v>", doubled, xml) for part, xml in old.items()}
    assert Stored(replace_parts(package, new)).check("--strict") == (new != old)


@pytest.mark.parametrize(("factor", "status"), [(1 + 1e-6, 0), (1.03, 1)])
def test_a_price_may_differ_only_as_it_does_between_machines(factor, status):
    book = shipped("severity")
    package, price = open_package(book.data), book["cost_1_annual"]

    def moved(match):
        return b"<v>%r</v>" % (factor * price) if abs(float(match[1]) / price - 1) < 1e-9 else match[0]

    parts = {part: read_part(package, part) for part in sheet_parts(package).values()}
    new = {part: re.sub(rb"<v>(\d+\.\d+)</v>", moved, xml) for part, xml in parts.items()}
    assert new != parts
    assert Stored(replace_parts(package, new)).check("--strict") == status

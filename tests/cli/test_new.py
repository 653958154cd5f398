from pathlib import Path

import pytest
from openpyxl.worksheet.cell_range import CellRange

from tests.templates.workbooks import NAMES, Stored, shipped
from xlaic.batch.relink import relink
from xlaic.cli import main
from xlaic.cli.new import CHOICES
from xlaic.hosts.libreoffice.bridge import python_record
from xlaic.templates.capacity import TEMPLATES


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_a_template_is_copied(name):
    assert main(["new", name]) == 0
    assert Path(f"{name}.xlsx").read_bytes() == shipped(name).data


@pytest.mark.parametrize(
    ("name", "file", "start"),
    [("selfcheck", "selfcheck.xlsx", b"PK"), ("R", "xlaic.R", b"#"), ("example", "example.csv", b"")],
)
def test_the_other_names(name, file, start):
    assert main(["new", name]) == 0
    assert Path(file).read_bytes().startswith(start)
    assert Path(file).stat().st_size > 100


def test_nothing_is_overwritten_unasked(capsys):
    Path("mine.xlsx").write_text("my work")
    assert main(["new", "compare", "mine.xlsx"]) == 2
    assert main(["new", "compare", "mine"]) == 2
    assert "--force" in capsys.readouterr().err
    assert Path("mine.xlsx").read_text() == "my work"
    assert main(["new", "compare", "mine.xlsx", "--force"]) == 0
    assert Path("mine.xlsx").read_bytes() == shipped("compare").data


def test_out_may_be_a_folder():
    Path("work.2027").mkdir()
    assert main(["new", "segments", "work.2027"]) == 0
    assert Path("work.2027/segments.xlsx").exists()


@pytest.mark.parametrize("arguments", [[], ["severty"]])
def test_a_wrong_or_missing_name_lists_the_names(arguments, capsys):
    assert main(["new", *arguments]) == 2
    message = capsys.readouterr().err
    assert all(f"\n  {name} " in message for name in CHOICES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "out.ods"], "must end in .xlsx"),
        (["compare", "missing/out.xlsx"], "could not be written"),
        (["severity", "--rows", "0"], "--rows must be from 1"),
        (["severity", "--rows", "9999999"], "--rows must be from 1"),
        (["example", "--rows", "5"], "apply only to"),
        (["r", "--for", "libreoffice"], "applies to workbooks"),
    ],
)
def test_a_wrong_call_writes_nothing(arguments, message, capsys):
    assert main(["new", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", NAMES)
def test_more_capacity_gives_the_same_results(name):
    rows = TEMPLATES[name].rows + 100
    assert main(["new", name, "big.xlsx", "--rows", str(rows), "--models", "25"]) == 0
    book, prefix = Stored(Path("big.xlsx").read_bytes()), "split_" * (name == "segments")
    assert book.flags == shipped(name).flags
    assert book.weights(prefix) == pytest.approx(shipped(name).weights(prefix))
    inputs = {"compare": "record_id_1", "severity": "claim_id", "frequency": "count_id", "segments": "run_set"}[name]
    assert CellRange(book.places[inputs][1]).size["rows"] == rows


def test_for_libreoffice_an_edit_recalculates(office):
    assert main(["new", "frequency", "--for", "libreoffice"]) == 0
    sheet, cells = shipped("frequency").places["model_family"]
    with office.open("frequency.xlsx") as book:
        book.write(sheet, cells.split(":")[0], "accidents")
        assert "accidents" in book.sheet("Results")["B4"]
        book.write(sheet, cells.split(":")[0], "Poisson")
        assert book.sheet("Results")["B3"] == "ALL CHECKS PASS"


def test_empty_leaves_out_the_sample(capsys):
    assert main(["new", "severity", "--empty"]) == 0
    book = Stored(Path("severity.xlsx").read_bytes())
    assert book["claim_amount"] == book["layer_attachment"] == []
    assert "Lognormal" in book["model_family"]
    assert main(["new", "claims", "--empty"]) == 2


@pytest.mark.parametrize(("options", "host"), [([], "libreoffice"), (["--for", "excel"], "excel")])
def test_the_form_is_that_of_the_installed_add_in(options, host, tmp_path, monkeypatch, capsys):
    for variable in ("XDG_CONFIG_HOME", "APPDATA", "HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    python_record().parent.mkdir(parents=True)
    python_record().write_text("/usr/bin/python3")
    assert main(["new", "compare", *options]) == 0
    written = Path("compare.xlsx").read_bytes()
    assert (written == shipped("compare").data) == (host == "excel")
    assert Stored(relink(written, host).data).flags == {"ALL CHECKS PASS"}
    assert "--for" not in capsys.readouterr().out

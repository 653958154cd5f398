"""An output file never takes the place of one that should stay."""

import os

import pytest

from xlaic.cli import main
from xlaic.errors import XlaicError
from xlaic.files.output import atomic_output


@pytest.fixture(params=["links", "no links"])
def path(request, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError("this drive has no links")

    if request.param == "no links":
        monkeypatch.setattr(os, "link", refuse)
    return tmp_path / "report.txt"


def test_of_two_runs_at_once_the_first_to_finish_keeps_the_name(path):
    with pytest.raises(XlaicError, match="already exists"), atomic_output(path) as slow:
        slow.write(b"slow")
        with atomic_output(path) as quick:
            quick.write(b"quick")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"quick", [path])


def test_a_read_only_file_is_not_replaced_even_by_force(path):
    path.write_bytes(b"signed")
    path.chmod(0o444)
    with pytest.raises(XlaicError, match="read-only"), atomic_output(path, overwrite=True) as file:
        file.write(b"new")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"signed", [path])


@pytest.fixture(params=["check table.csv", "fit severity claims.csv"])
def command(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text("model,AIC\nA,100\nB,102\n")
    (tmp_path / "claims.csv").write_text("amount\n" + "".join(f"{10 * (n + 1) ** 2}\n" for n in range(40)))
    return lambda options: main([*request.param.split(), "-o", *options.split()])


@pytest.mark.parametrize(
    "options", ["x.pdf", "x.xls", "x.ODS", "x.docx", "x.png", "x.pdf --format html", "x.xlsx --format csv"]
)
def test_a_name_that_promises_another_format_is_refused(command, options, capsys):
    assert command(options) == 2
    assert options.split()[0] not in os.listdir()
    assert "Wrote" not in capsys.readouterr().out


@pytest.mark.parametrize(("options", "start"), [("x.htm", "<!doctype html"), ("x.dat --format json", "{")])
def test_the_ending_or_the_option_picks_the_format(command, options, start, tmp_path):
    assert command(options) == 0
    assert (tmp_path / options.split()[0]).read_text("utf-8").lower().startswith(start)

import sys
import zipfile

import pytest

from tests.support.excel import WindowsUser, read_modules
from xlaic.cli import main

SETTINGS = r"hkcu\software\vb and vba program settings\xlaic\excel"


@pytest.mark.parametrize(("host", "name"), [("excel", "a.xlam"), ("excel", "a.BAS"), ("libreoffice", "a.oxt")])
def test_output_only_builds_and_replaces_only_when_forced(tmp_path, capsys, host, name):
    path = tmp_path / name
    path.write_text("mine")
    assert main(["install", host, "--output", str(path)]) == 2
    assert "--force" in capsys.readouterr().err
    assert path.read_text() == "mine"
    assert main(["install", host, "--output", str(path), "--force"]) == 0
    assert zipfile.is_zipfile(path) or path.read_bytes().startswith(b'Attribute VB_Name = "XlaicFunctions"\r\n')
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "cause"), [("book.xlsx", ".xlam"), ("no folder/a.xlam", "could not be written")])
def test_a_bad_output_name_is_refused(tmp_path, capsys, name, cause):
    assert main(["install", "excel", "-o", str(tmp_path / name)]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("package", ["xlwings", "pyopenvba"])
def test_a_missing_extra_is_named(tmp_path, capsys, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    assert main(["install", "excel", "-o", str(tmp_path / "a.xlam")]) == 2
    assert f'needs {package}. In the xlaic folder, run: pip install ".[excel]"' in capsys.readouterr().err


def test_a_mac_is_told_what_works(capsys, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert main(["install", "excel"]) == 2
    assert "xlaic install libreoffice" in capsys.readouterr().err
    assert main(["uninstall", "excel"]) == 0


def test_install_and_uninstall_on_windows_touch_only_what_is_theirs(tmp_path):
    user = WindowsUser(tmp_path, "Zoë's env & co")
    user.addin.parent.mkdir(parents=True)
    (personal := user.addin.with_name("PERSONAL.XLSB")).write_text("mine")
    user.set("HKCU", r"Software\VB and VBA Program Settings\other", "a", "b")
    before = user.registry.load()
    for _ in range(2):
        assert str(user.addin) in user.xlaic("install", "excel").stdout
    assert "XlaicFunctions" in read_modules(user.addin)
    assert user.registry.load()[SETTINGS] == {"Interpreter": str(user.python), "Libraries": str(user.prefix)}
    assert str(user.prefix) not in "".join(read_modules(user.addin).values())
    assert "Removed" in user.xlaic("uninstall", "excel").stdout
    assert list(user.addin.parent.iterdir()) == [personal]
    assert user.registry.load() == before
    again = user.xlaic("uninstall", "excel")
    assert (again.returncode, again.stdout) == (0, "The Excel add-in is not installed.\n")


@pytest.mark.parametrize(
    ("name", "statement", "cause"),
    [
        ("Ελένη", "pass", "plain letters"),
        ("env $(x)", "pass", "plain letters"),
        ("env", r"sys.base_prefix = r'C:\Program Files\WindowsApps\Python.3.12'", "Microsoft Store"),
        ("env", "import os; os.path.isfile = lambda path: False", "--force-reinstall xlwings"),
    ],
)
def test_a_python_that_excel_could_not_start_is_not_installed(tmp_path, name, statement, cause):
    user = WindowsUser(tmp_path, name)
    user.before_start(statement)
    done = user.xlaic("install", "excel")
    assert done.returncode == 2
    assert cause in done.stderr
    assert not user.addin.exists()
    assert user.registry.load() == {}


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_an_add_in_held_open_by_excel_is_left_whole(tmp_path, command):
    user = WindowsUser(tmp_path)
    user.xlaic("install", "excel")
    before = user.addin.read_bytes(), user.registry.load()
    user.before_start(
        "sys.addaudithook(lambda event, paths: event in ('os.rename', 'os.remove') and 'XLSTART/xlaic' in str(paths) "
        "and (_ for _ in ()).throw(PermissionError(13, 'Access is denied')))"
    )
    done = user.xlaic(command, "excel")
    assert done.returncode == 2
    assert "Close Excel" in done.stderr
    assert (user.addin.read_bytes(), user.registry.load()) == before
    assert list(user.addin.parent.iterdir()) == [user.addin]

"""The Python that the add-in's VBA starts through xlwings' DLL."""

import math
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.excel import Excel
from tests.support.windows import only_under_wine, registry_value, written
from xlaic.hosts.libreoffice import bridge
from xlaic.reading.cells import VALUE_ERROR

pytestmark = only_under_wine
TABLE = [["model", "AIC"], ["A", 100], ["B", 100]]
STRICT = 'format = 1\n[tighten.basis-undeclared]\nseverity = "error"\n'
ACCOUNT_VARIABLES = r"HKEY_CURRENT_USER\Environment"


def weight():
    with Excel() as excel:
        return excel.call("AICWEIGHT", "A", TABLE)


def in_server(excel, expression):
    """The text of an expression's value in the running server."""
    assert excel.call("AICSCORE", -10, 2) == 24.0
    server = excel.dll.server
    return server.Str(server.Eval(expression, server.Dict("sys", server.Module("sys"), "os", server.Module("os"))))


def test_the_firms_rules_are_read_from_a_profile_outside_the_code_page():
    assert weight() == 0.5
    with written(Path(os.environ["APPDATA"], "xlaic", "rules.toml"), STRICT), Excel() as excel:
        assert excel.call("AICWEIGHT", "A", TABLE) == VALUE_ERROR
        assert excel.call("AICCHECK", TABLE).startswith("REFUSED basis-undeclared")


def test_the_accounts_rules_variable_arrives_whole_and_one_excels_own_overrides_it(tmp_path, monkeypatch):
    with written(tmp_path / "王伟.toml", STRICT) as rules, registry_value(ACCOUNT_VARIABLES, "XLAIC_RULES", str(rules)):
        monkeypatch.setenv("XLAIC_RULES", str(rules))
        with Excel() as excel:
            assert excel.call("AICCHECK", TABLE).startswith("REFUSED basis-undeclared")
        with written(Path(r"C:\lenient.toml"), "") as lenient:
            monkeypatch.setenv("XLAIC_RULES", str(lenient))
            assert weight() == 0.5


def test_a_temporary_folder_that_the_code_page_turns_into_question_marks(tmp_path, monkeypatch):
    folder = tmp_path / "王伟"
    folder.mkdir()
    monkeypatch.setenv("TMP", str(folder))
    monkeypatch.setenv("TEMP", str(folder))
    with registry_value(ACCOUNT_VARIABLES, "TMP", str(folder)), registry_value(ACCOUNT_VARIABLES, "TEMP", str(folder)):
        assert weight() == 0.5
    assert (folder / "gen_py").is_dir()


def test_excels_folder_and_pythonpath_choose_nothing(tmp_path, monkeypatch):
    for name in ("xlaic", "xlwings", "tomllib", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    with Excel() as excel:
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("PYTHONPATH", ".")
        assert tmp_path.name not in in_server(excel, "[*sys.path, os.getcwd()]")


def test_xlwings_pro_and_the_heavy_libraries_are_not_loaded():
    with Excel() as excel:
        modules = in_server(excel, "' '.join(name for name, module in sys.modules.items() if module)").split()
    assert "xlwings.udfs" in modules
    assert not [name for name in modules if name.startswith(("xlwings.pro", "numpy", "scipy", "pandas"))]


def test_the_server_does_not_kill_excel_processes_as_it_exits():
    watch = "import subprocess; subprocess.run = lambda command, **_: print(command)"
    code = f"{watch}; from xlaic.hosts.excel import server; server.load()"
    done = subprocess.run([sys.executable, "-c", code], stdin=subprocess.DEVNULL, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_xlaicrestart_starts_another_python():
    with Excel() as excel:
        first = in_server(excel, "os.getpid(), sys.argv")
        excel.run("XlaicRestart")
        assert excel.app.dialogs == []
        assert in_server(excel, "os.getpid(), sys.argv") != first


def test_the_bridge_of_the_libreoffice_add_in_reaches_python():
    curve = (("model", "family", "AIC", "p1"), ("Γ", "Exponential", 100.0, 1000.0))
    with written(bridge.python_record(), sys.executable), closing(bridge.Bridge()) as running:
        assert running.call("AICSURVIVAL", [2000.0, curve, "Γ"]) == pytest.approx(math.exp(-2))

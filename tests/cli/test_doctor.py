import os
import shutil
import subprocess
import sys

import pytest

from tests.support.excel import WindowsUser
from xlaic.catalogue import FUNCTIONS
from xlaic.hosts.excel import build

EXCEL = r"Software\Microsoft\Windows\CurrentVersion\App Paths\excel.exe"
POLICY = r"Software\Policies\Microsoft\Office\16.0\Excel\Security"


def doctor_without_hosts(**environment):
    command = [sys.executable, "-m", "xlaic", "doctor"]
    return subprocess.run(command, env={**os.environ, "PATH": "", **environment}, capture_output=True, text=True)


@pytest.fixture
def user(tmp_path):
    windows_user = WindowsUser(tmp_path)
    windows_user.set("HKLM", EXCEL, "", r"C:\Program Files\Microsoft Office\Root\Office16\EXCEL.EXE")
    assert windows_user.xlaic("install", "excel").returncode == 0
    return windows_user


def problem(user):
    """The one problem that doctor finds, with its fix."""
    done = user.xlaic("doctor")
    assert (done.returncode, done.stderr, done.stdout.count("PROBLEM")) == (1, "", 1), done.stdout
    return " ".join(done.stdout.partition("PROBLEM")[2].splitlines()[:2])


def test_hosts_that_the_user_does_not_have_are_no_failure():
    done = doctor_without_hosts()
    assert done.returncode == 0
    assert "No problems found." in done.stdout


@pytest.mark.parametrize(("content", "status"), [("", 0), ("[[rule", 1), (None, 1)])
def test_the_firms_rules_file_is_named_and_loaded(tmp_path, content, status):
    path = tmp_path / "firm.toml"
    if content is not None:
        path.write_text(content)
    done = doctor_without_hosts(XLAIC_RULES=str(path))
    assert (done.returncode, done.stderr) == (status, "")
    assert str(path) in done.stdout


def test_a_sound_installation_and_a_removed_one_have_no_problem(user):
    done = user.xlaic("doctor")
    assert done.returncode == 0, done.stdout
    assert f"ok       Excel add-in: {user.addin}" in done.stdout
    user.xlaic("uninstall", "excel")
    done = user.xlaic("doctor")
    assert done.returncode == 0
    assert "absent   Excel add-in: Not installed." in done.stdout


def test_an_add_in_from_another_version(user, monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "AICOLD", FUNCTIONS["EVTEXT"]._replace(name="AICOLD"))
    build(user.addin, overwrite=True)
    assert "another version" in problem(user)


def test_a_damaged_and_a_missing_add_in(user):
    user.addin.write_bytes(user.addin.read_bytes()[:2000])
    assert "damaged" in problem(user)
    user.addin.unlink()
    assert "is missing" in problem(user)


def test_a_missing_dll(user):
    user.dlls[0].unlink()
    assert "--force-reinstall xlwings" in problem(user)


def test_a_python_that_was_deleted(user, tmp_path):
    (tmp_path / "other").mkdir()
    other = WindowsUser(tmp_path / "other")
    other.environment = user.environment
    assert other.xlaic("doctor").returncode == 0, "Excel may use another Python than doctor does"
    shutil.rmtree(user.prefix)
    assert f"{user.python} is gone" in problem(other)


@pytest.mark.parametrize(
    ("statement", "fix"),
    [
        ("sys.modules['win32api'] = None", "--force-reinstall pywin32"),
        ("sys.modules['xlwings'] = None", 'pip install ".[excel]"'),
        ("sys.modules['win32com.client'].__class__.__getattr__ = lambda *_: open('gen_py/dicts.dat')", "gen_py"),
    ],
)
def test_a_server_that_cannot_load(user, statement, fix):
    user.before_start(statement)
    assert fix in problem(user)


def test_office_from_the_store(user):
    user.set("HKCU", EXCEL, "", r"C:\Program Files\WindowsApps\Microsoft.Office.Desktop.Excel\EXCEL.exe")
    assert "Microsoft Store" in problem(user)


def test_a_policy_blocks_the_add_in_and_overrides_the_users_choice(user):
    user.set("HKCU", POLICY.replace("\\Policies", ""), "RequireAddinSig", 1)
    assert "must be signed" in problem(user)
    user.set("HKCU", POLICY, "RequireAddinSig", 0)
    assert user.xlaic("doctor").returncode == 0

"""doctor, which places a call through xlwings' DLL."""

import os
from pathlib import Path

import pytest

from tests.support.windows import (
    SETTINGS,
    addin_path,
    at_each_start,
    only_under_wine,
    registry_value,
    written,
    xlaic,
)
from xlaic.functions import FUNCTIONS
from xlaic.hosts import excel

pytestmark = only_under_wine
USER, MACHINE = r"HKEY_CURRENT_USER\Software", r"HKEY_LOCAL_MACHINE\Software"
EXCEL = r"Microsoft\Windows\CurrentVersion\App Paths\excel.exe"
SECURITY = r"Microsoft\Office\16.0\Excel\Security"
DEFENDER_RULES = r"Microsoft\Windows Defender\Windows Defender Exploit Guard\ASR\Rules"
CHILD_PROCESSES, WIN32_CALLS = "D4F940AB-401B-4EFC-AADC-AD5F3C50688A", "92e97fa1-2edf-4476-bdd6-9dd0b4dddc7b"


@pytest.fixture(autouse=True)
def installed():
    excel.install()
    yield
    excel.uninstall()


def problems(diagnoses):
    return [f"{found.detail} {found.fix}" for found in diagnoses if found.state == "problem"]


def problem():
    """The one problem that doctor finds, with its fix."""
    (found,) = problems(excel.diagnose())
    return found


def office_problems():
    from xlaic.hosts.excel import office

    return problems(office.diagnose())


def test_a_sound_installation_and_a_removed_one_have_no_problem():
    with written(Path(os.environ["APPDATA"], "xlaic", "rules.toml"), ""):
        done = xlaic("doctor")
    assert done.returncode == 0, done.stdout
    assert f"ok       Excel add-in: {addin_path()}. A call through xlwings' DLL" in done.stdout
    excel.uninstall()
    done = xlaic("doctor")
    assert done.returncode == 0
    assert "absent   Excel add-in: Not installed." in done.stdout


def test_an_add_in_from_another_version(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "AICOLD", FUNCTIONS["EVTEXT"]._replace(name="AICOLD"))
    excel.install()
    assert "another version" in problem()


def test_a_damaged_and_a_missing_add_in():
    addin_path().write_bytes(addin_path().read_bytes()[:2000])
    assert "damaged" in problem()
    addin_path().unlink()
    assert "is missing" in problem()


@pytest.mark.parametrize(
    ("setting", "cause"), [("Interpreter", r"C:\gone is gone"), ("Libraries", "--force-reinstall xlwings")]
)
def test_a_python_or_a_dll_that_was_deleted(setting, cause):
    with registry_value(SETTINGS, setting, r"C:\gone"):
        assert cause in problem()


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("sys.modules['win32api'] = None", "--force-reinstall pywin32"),
        ("sys.modules['xlwings'] = None", 'pip install ".[excel]"'),
        ("sys.version = sys.version.replace('AMD64', 'ARM64')", "(x64)"),
        ("import os; 'xlaic.hosts.excel.server' in sys.orig_argv and os._exit(1)", "Python process exited"),
    ],
)
def test_a_server_that_cannot_start(statement, cause):
    with at_each_start(statement):
        assert cause in problem()


def test_a_rules_file_whose_name_cannot_pass_through_the_dll(tmp_path, monkeypatch):
    with written(tmp_path / "王伟.toml", "") as rules:
        monkeypatch.setenv("XLAIC_RULES", str(rules))
        assert "setx" in problem()


def test_a_faulty_rules_file_is_not_blamed_on_the_installation():
    with written(Path(os.environ["APPDATA"], "xlaic", "rules.toml"), "[[rule"):
        assert problem().endswith("Correct the rules file.")


def test_office_from_the_store():
    with registry_value(rf"{USER}\{EXCEL}", "", r"C:\Program Files\WindowsApps\Microsoft.Office\EXCEL.exe"):
        assert "Microsoft Store" in office_problems()[0]


def test_a_policy_overrides_the_users_choice():
    with registry_value(rf"{USER}\{SECURITY}", "RequireAddinSig", 1):
        assert "must be signed" in office_problems()[0]
        with registry_value(rf"{USER}\Policies\{SECURITY}", "RequireAddinSig", 0):
            assert office_problems() == []


@pytest.mark.parametrize(
    ("key", "name", "value", "blocked"),
    [
        (rf"Policies\{DEFENDER_RULES}", CHILD_PROCESSES, "1", "child processes"),
        (DEFENDER_RULES, WIN32_CALLS, 6, "Win32 API calls"),
        (
            r"Policies\Microsoft\Windows Defender\Policy Manager",
            "ASRRules",
            f"{WIN32_CALLS}=2|{CHILD_PROCESSES}=1",  # 2 only audits
            "child processes",
        ),
    ],
)
def test_defenders_rules_are_named(key, name, value, blocked):
    with registry_value(rf"{MACHINE}\{key}", name, value):
        (found,) = office_problems()
    assert blocked in found

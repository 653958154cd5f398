"""What `xlaic doctor` says about the Excel add-in."""

import os
import subprocess
from collections.abc import Iterator

from xlaic.hosts.diagnosis import Diagnosis
from xlaic.hosts.excel import launch, probe, vba
from xlaic.hosts.excel.installation import ALTERNATIVES, NOT_WINDOWS, addin_path, on_windows

REINSTALL = "Close Excel and run: xlaic install excel"
PATIENCE = 120  # seconds; as long as xlwings waits for Python

EXCEL_KEY = r"Software\Microsoft\Windows\CurrentVersion\App Paths\excel.exe"
# Settings of Office 2016 and later that stop the add-in from loading when they are 1.
BLOCKS = (
    (r"Common", "VBAOff", "VBA is turned off"),
    (r"Excel\Security", "DisableAllAddins", "all add-ins are disabled"),
    (r"Excel\Security", "RequireAddinSig", "add-ins must be signed, and xlaic.xlam is not"),
    (r"Excel\Security\Trusted Locations", "AllLocationsDisabled", "trusted locations are disabled"),
)
# The fix for a failed start, by the first of these signs that its traceback shows.
FIXES = (
    (("gen_py", "gencache"), r"pywin32's cache is damaged. Close Excel and delete the folder %TEMP%\gen_py."),
    (("No module named 'xla", "No module named 'xlwings", "pyopenvba"), vba.INSTALL_EXTRA),
    (("win32", "pywintypes", "pythoncom"), 'Run: "{python}" -m pip install --force-reinstall pywin32'),
)


def diagnose() -> list[Diagnosis]:
    if not on_windows():
        return [Diagnosis("Excel", "absent", NOT_WINDOWS, ALTERNATIVES)]
    from xlaic.hosts.excel import registry

    path, python = addin_path(), registry.setting(launch.INTERPRETER)
    if not python and not path.exists():
        return [Diagnosis("Excel add-in", "absent", "Not installed.", "Run: xlaic install excel")]
    if not path.exists():
        return [Diagnosis("Excel add-in", "problem", f"{path} is missing.", REINSTALL)]
    return [*_office(), *_python(python, registry.setting(launch.LIBRARIES))]


def _office() -> Iterator[Diagnosis]:
    from xlaic.hosts.excel import registry

    excel = registry.read(EXCEL_KEY, "") or registry.read(EXCEL_KEY, "", machine=True)
    if not excel:
        yield Diagnosis("Excel", "absent", "Not found on this PC.")
    elif "windowsapps" in str(excel).lower():
        detail = "This Office is from the Microsoft Store, where xlwings cannot reach Python."
        yield Diagnosis("Excel", "problem", detail, "Replace it with the Click-to-Run Office of the same licence.")
    else:
        yield Diagnosis("Excel", "ok", str(excel))
    for key, name, effect in BLOCKS:
        policy, own = rf"Software\Policies\Microsoft\Office\16.0\{key}", rf"Software\Microsoft\Office\16.0\{key}"
        values = (registry.read(policy, name, machine=True), registry.read(policy, name), registry.read(own, name))
        if next((value for value in values if value is not None), 0) == 1:  # a policy overrides the user's choice
            fix = "Ask whoever manages Office to allow or sign xlaic.xlam. xlaic check and xlaic calc need no add-in."
            yield Diagnosis("Excel Trust Center", "problem", f"{name} is set: {effect}.", fix)


def _python(python: str, libraries: str) -> Iterator[Diagnosis]:
    subject = "Python for Excel"
    if not os.path.isfile(python):
        yield Diagnosis(subject, "problem", f"{python} is gone." if python else "None is recorded.", REINSTALL)
        return
    command = [python, *launch.PYTHON_OPTIONS, "-m", probe.__name__, str(addin_path()), libraries]
    try:
        run = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        yield Diagnosis(subject, "problem", f"{python} did not run: {error}", "Check that security software allows it.")
        return
    if run.returncode not in (0, probe.STALE, probe.NO_DLL):
        fix = next((fix for signs, fix in FIXES if any(sign in run.stderr for sign in signs)), REINSTALL)
        cause = run.stderr.strip().rpartition("\n")[2] or f"exit status {run.returncode}"
        detail = f"{python} could not load the functions: {cause}"
        yield Diagnosis(subject, "problem", detail, fix.format(python=python))
        return
    yield Diagnosis(subject, "ok", python)
    if run.returncode == probe.STALE:
        detail = "It is damaged, or was built by another version of xlaic or xlwings."
        yield Diagnosis("Excel add-in", "problem", detail, REINSTALL)
    elif run.returncode == probe.NO_DLL:
        fix = f'Run: "{python}" -m pip install --force-reinstall xlwings. {REINSTALL}'
        yield Diagnosis("Excel add-in", "problem", f"xlwings' DLLs are not in {libraries}.", fix)
    else:
        yield Diagnosis("Excel add-in", "ok", str(addin_path()))

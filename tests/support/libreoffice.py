"""Real, headless LibreOffice in a private profile, with or without the add-in. Also a pytest plugin."""

import functools
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from xlaic.reading.cells import CellError, Logical

DRIVER = Path(__file__).with_name("libreoffice_driver.py")
SECONDS_ALLOWED = 240
FILTERS = {".xlsx": "Calc MS Excel 2007 XML", ".ods": "calc8", ".pdf": "calc_pdf_Export"}
NOBODY = 65534


@functools.cache
def uno_python():
    """An interpreter that can drive LibreOffice, or None."""
    soffice = shutil.which("soffice")
    if soffice is None or os.name != "posix":
        return None
    for python in (Path(soffice).resolve().with_name("python"), Path("/usr/bin/python3"), Path(sys.executable)):
        if python.exists() and subprocess.run([python, "-c", "import uno"], capture_output=True).returncode == 0:
            return python
    return None


def require_libreoffice():
    if uno_python() is None:
        pytest.skip("needs LibreOffice Calc with Python support (Debian: libreoffice-calc python3-uno)")


def ordinary_user(folder):
    """Options for subprocess that leave root, for whom unopkg installs nothing. The user is given `folder`."""
    if os.geteuid() != 0:
        return {}
    os.chown(folder, NOBODY, NOBODY)
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []}


class Office:
    """One running LibreOffice. Use it in a `with` block.

    `add_in` is True for xlaic's, False for none, or a list of .oxt files. `settings` are entries of the profile,
    as {"/org.openoffice.Setup/L10N/ooSetupSystemLocale": "de-DE"}.
    """

    def __init__(self, add_in=True, environment=None, settings=None):
        self.folder = Path(tempfile.mkdtemp(prefix="xlaic-office-"))
        self.python_record = self.folder / ".config/xlaic/libreoffice-python.txt"
        self.processes = []
        try:
            self._start(add_in, environment or {}, settings or {})
        except BaseException:
            self.close()
            raise

    def _start(self, add_in, environment, settings):
        home = str(self.folder)
        # LibreOffice's Python takes its library from the first python3 on PATH, which must not be ours.
        own = {"PATH": os.defpath, "HOME": home, "TMPDIR": home, "LANG": "C.UTF-8", **environment}
        profile = f"-env:UserInstallation={(self.folder / 'profile').as_uri()}"
        soffice = Path(shutil.which("soffice")).resolve()
        if add_in is True:
            from xlaic.hosts.libreoffice import build

            add_in = [self.folder / "xlaic.oxt"]
            build(add_in[0])
        if add_in:
            copies = [shutil.copyfile(path, self.folder / f"{n}.oxt") for n, path in enumerate(add_in)]
            for copy in copies:
                copy.chmod(0o644)
            command = [soffice.with_name("unopkg"), "add", "--force", profile, *copies]
            user = ordinary_user(self.folder)
            for _ in range(3):  # unopkg now and then fails or crashes as it shuts down
                done = subprocess.run(command, env=own, cwd=home, capture_output=True, timeout=SECONDS_ALLOWED, **user)
                if done.returncode >= 0 and b"while disposing" not in done.stdout + done.stderr:
                    break
                shutil.rmtree(self.folder / "profile", ignore_errors=True)
            assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
            self.python_record.parent.mkdir(parents=True, exist_ok=True)
            self.python_record.write_text(sys.executable)
        self._configure(settings)
        pipe = self.folder.name.replace("-", "_")
        with open(self.folder / "log", "wb") as log:
            options = {"env": own, "cwd": home, "stderr": log, "start_new_session": True}
            command = [soffice, profile, "--headless", "--norestore", f"--accept=pipe,name={pipe};urp;"]
            self.processes.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, **options))
            command = [uno_python(), DRIVER, pipe]
            self.processes.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options))

    def _configure(self, settings):
        items = "".join(
            '<item oor:path="{}"><prop oor:name="{}"><value>{}</value></prop></item>'.format(
                *name.rsplit("/", 1), value
            )
            for name, value in {
                "/org.openoffice.Office.Calc/Formula/Syntax/SeparatorArg": ",",
                "/org.openoffice.Office.Calc/Formula/Syntax/SeparatorArrayCol": ",",
                "/org.openoffice.Office.Calc/Formula/Syntax/SeparatorArrayRow": ";",
                **settings,
            }.items()
        )
        path = self.folder / "profile/user/registrymodifications.xcu"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>')

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
        self.processes = []
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def log(self):
        """What LibreOffice and the add-in have printed."""
        return (self.folder / "log").read_text(errors="replace")

    def ask(self, *request):
        soffice, driver = self.processes
        driver.stdin.write(json.dumps(request).encode() + b"\n")
        driver.stdin.flush()
        line = b""
        for _ in range(SECONDS_ALLOWED):
            if select.select([driver.stdout], [], [], 1)[0]:
                line = driver.stdout.readline()
                break
            if soffice.poll() is not None:
                break
        reply = json.loads(line) if line else {"failure": f"no answer to {request}"}
        if "failure" in reply:
            raise RuntimeError(f"LibreOffice: {reply['failure']}\n{self.log}")
        return reply["result"]

    def open(self, path=None, retype=False):
        """A workbook as LibreOffice loads it, or a new one with "Sheet1". The file is never changed.

        `retype` enters each #NAME? formula again, which binds the plain names that 7.4 leaves unbound.
        """
        url = "private:factory/scalc"
        if path is not None:  # a copy, so that no lock file appears beside it
            url = Path(shutil.copy(path, tempfile.mkdtemp(dir=self.folder))).as_uri()
        book = Book(self, self.ask("open", url))
        if retype:
            book.recalculate()
            book.ask("retype")
        return book

    def recalculate(self, path, save_as=None, retype=False):
        """{sheet: {"A1": cell}} after a hard recalculation."""
        with self.open(path, retype) as book:
            book.recalculate()
            if save_as is not None:
                book.save_as(save_as)
            return book.values()

    def convert(self, path, target, recalculate=False, retype=False):
        """Save as .pdf, .xlsx or .ods."""
        with self.open(path, retype) as book:
            if recalculate:
                book.recalculate()
            book.save_as(target)


class Book:
    """An open workbook. Edits recalculate what depends on them, as they do for a person."""

    def __init__(self, office, number):
        self.office, self.number = office, number

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.ask("close")

    def ask(self, method, *arguments):
        return self.office.ask(method, self.number, *arguments)

    def recalculate(self):
        """Recalculate every formula, whatever is stored. Returns the seconds that it took."""
        return self.ask("recalculate")

    def sheet(self, name="Sheet1"):
        """{"A1": cell} without the blanks. An error is what the cell shows: CellError("#VALUE!"), ("Err:504")."""
        from openpyxl.utils import get_column_letter

        kinds = {"plain": lambda value: value, "error": CellError, "logical": Logical}
        return {
            f"{get_column_letter(column + 1)}{row + 1}": kinds[kind](value)
            for row, column, kind, value in self.ask("read", name)
        }

    def values(self):
        return {name: self.sheet(name) for name in self.ask("sheets")}

    def formula(self, sheet, address):
        return self.ask("formula", sheet, address)

    def write(self, sheet, address, value):
        """Put a number, text or bool in a cell; None clears a cell or range."""
        self.ask("write", sheet, address, value)

    def enter(self, sheet, address, formula, array=False):
        """Type a formula, in Excel's syntax. With `array`, as Ctrl+Shift+Enter over a range."""
        self.ask("enter", sheet, address, formula, array)

    def save_as(self, path):
        self.ask("save", Path(path).resolve().as_uri(), FILTERS[Path(path).suffix])


@pytest.fixture(scope="session")
def office():
    """LibreOffice with the add-in."""
    require_libreoffice()
    with Office() as running:
        yield running


@pytest.fixture(scope="session")
def bare_office():
    """LibreOffice without the add-in."""
    require_libreoffice()
    with Office(add_in=False) as running:
        yield running

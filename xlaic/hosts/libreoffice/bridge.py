"""LibreOffice's Python has no SciPy, so the add-in passes the calls that need it to the Python that installed xlaic."""

import os
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from xlaic.engine.settings import RULES_VARIABLE, settings_folder
from xlaic.errors import XlaicError
from xlaic.functions.definition import Argument, Result
from xlaic.hosts.libreoffice.messages import FAILURE, RESULT, edition, pack, unpack

SECONDS_ALLOWED = 120.0
# After Python has failed, calls fail at once for this long, so that a sheet does not wait for each in turn.
LEAST_PAUSE = 2.0
# -E and -P keep PYTHONPATH and the current folder off the module search path.
SERVER = ("-E", "-P", "-m", "xlaic.hosts.libreoffice.server")
# LibreOffice points these at its own Python and libraries.
OWN_VARIABLES = ("PYTHON", "LD_LIBRARY_PATH", "DYLD_", "__PYVENV_LAUNCHER__")


class NoAnswer(XlaicError):
    """The Python that fits is missing or broken."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Run `xlaic install libreoffice`, or `xlaic doctor` to learn more.")
        self.cause = cause


def python_record() -> Path:
    """The file in the user's own settings that names the Python. Nothing else can choose it."""
    return Path(settings_folder(), "libreoffice-python.txt")


def recorded_python() -> str:
    try:
        python = python_record().read_text("utf-8-sig", errors="replace").strip().strip('"')
    except OSError:
        raise NoAnswer(f"Fitting needs a Python with SciPy, and none is recorded in {python_record()}.") from None
    if not os.path.isabs(python):
        raise NoAnswer(f"{python_record()} does not hold the full path of a Python, in UTF-8.")
    return python


class Bridge:
    """One Python, started at the first call, and again if it has ended."""

    def __init__(self) -> None:
        self.failure: NoAnswer | None = None  # of the last call
        self._process: subprocess.Popen[bytes] | None = None
        self._python = ""
        self._retry_at = 0.0
        self._lock = threading.Lock()

    def call(self, name: str, arguments: Sequence[Argument]) -> Result:
        """What the catalogue's `call` gives in that Python. Raises NoAnswer."""
        with self._lock:
            if self.failure and time.monotonic() < self._retry_at:
                raise self.failure.with_traceback(None)
            try:
                result = self._ask(pack(name, *arguments))
            except NoAnswer as failure:
                self.failure = failure
                raise
            self.failure = None
            return result

    def close(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process as process:
                process.kill()
            self._process = None

    def _ask(self, request: bytes) -> Result:
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._python = recorded_python()
            self._process = _start(self._python)
        started = time.monotonic()
        line = _exchange(self._process, request)
        if line.startswith(RESULT):
            return unpack(line.removeprefix(RESULT))[0]
        if line.startswith(FAILURE):
            raise _failed(self._python, unpack(line.removeprefix(FAILURE))[0])
        self.close()
        waited = time.monotonic() - started
        self._retry_at = time.monotonic() + max(waited, LEAST_PAUSE)
        if waited >= SECONDS_ALLOWED:
            raise _failed(self._python, f"it gave no answer in {SECONDS_ALLOWED:g} seconds")
        raise _failed(self._python, line.decode(errors="replace").strip() or "it ended without an answer")


def _start(python: str) -> "subprocess.Popen[bytes]":
    environment = {name: value for name, value in os.environ.items() if not name.startswith(OWN_VARIABLES)}
    if environment.get(RULES_VARIABLE):
        environment[RULES_VARIABLE] = os.path.abspath(environment[RULES_VARIABLE])
    try:
        return subprocess.Popen(
            [python, *SERVER, edition()],
            cwd=os.path.dirname(python),  # LibreOffice's folder may be a workbook's
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, ValueError) as error:
        raise _failed(python, f"it cannot be started ({getattr(error, 'strerror', error)})") from None


def _exchange(process: "subprocess.Popen[bytes]", request: bytes) -> bytes:
    """The reply or, if the process ends first, the last line that it printed. It is ended if it takes too long."""
    requests, output = cast("tuple[IO[bytes], IO[bytes]]", (process.stdin, process.stdout))
    watchdog = threading.Timer(SECONDS_ALLOWED, process.kill)
    watchdog.start()
    try:
        with suppress(OSError):  # it has ended, and its output says why
            requests.write(request)
            requests.flush()
        last = b""
        for line in output:
            if line.startswith((RESULT, FAILURE)):
                return line if line.endswith(b"\n") else b""
            last = line.strip() or last
        return last
    finally:
        watchdog.cancel()


def _failed(python: str, reason: object) -> NoAnswer:
    return NoAnswer(f"Fitting needs the Python at {python}, which failed: {str(reason).rstrip('.')}.")

"""Reading the file of one job, with each failure turned into a sentence."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from xlaic.engine.findings import Refused
from xlaic.errors import UnreadableFile
from xlaic.files.limits import MAX_UNPACKED_BYTES

WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xltm", ".xlsb", ".xls", ".ods")
TEXTS = (".csv", ".tsv")


def contents(path: str) -> bytes:
    about = os.stat(path)
    if not stat.S_ISREG(about.st_mode):
        raise UnreadableFile("This is not an ordinary file.")
    if about.st_size > MAX_UNPACKED_BYTES:
        raise UnreadableFile(f"The file has {about.st_size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}.")
    with open(path, "rb", buffering=0) as file:
        return file.read()


@contextmanager
def failures_reported(done: str) -> Iterator[None]:
    """Raises `UnreadableFile` for whatever goes wrong. `done` is what was being done to the file, such as "checked"."""
    try:
        yield
    except (UnreadableFile, Refused, KeyboardInterrupt, SystemExit):
        raise
    except OSError as error:
        raise UnreadableFile(f"The file cannot be read: {error.strerror or error}.") from error
    except MemoryError:
        raise UnreadableFile("There is not enough memory to read the file.") from None
    except BaseException as error:  # a panic in a compiled reader is no Exception
        raise UnreadableFile(f"The file could not be {done} ({type(error).__name__}: {error}).") from error

"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from xlaic.errors import XlaicError


@contextmanager
def atomic_output(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A binary file that takes the name `path` only once it is complete."""
    if not overwrite and os.path.lexists(path):
        raise XlaicError(f"{path} already exists. Choose another name, or replace it with --force.")
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".xlaic-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(target).st_mode)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise XlaicError(f"{path} could not be written: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            os.unlink(draft)

"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from xlaic.errors import XlaicError

_WRITABLE = 0o222  # the system lets an administrator write to any file, so the permissions are asked too


@contextmanager
def atomic_output(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A binary file that takes the name `path` only once it is complete."""
    target = os.path.realpath(path)
    if not overwrite and os.path.lexists(path):
        raise _exists(path)
    if os.path.isfile(target) and not (os.access(target, os.W_OK) and os.stat(target).st_mode & _WRITABLE):
        raise XlaicError(f"{path} is read-only, so it is not replaced. Choose another name, or make it writable.")
    draft = os.path.join(os.path.dirname(target), f".xlaic-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(target).st_mode)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            os.replace(draft, target)
        else:
            _take_free_name(draft, target)
    except FileExistsError:
        raise _exists(path) from None
    except OSError as error:
        raise XlaicError(f"{path} could not be written: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _take_free_name(draft: str, target: str) -> None:
    """Raises FileExistsError if another run has taken the name meanwhile."""
    try:
        os.link(draft, target)
    except FileExistsError:
        raise
    except OSError:  # FAT and some network drives have no links, so an empty file claims the name
        open(target, "xb").close()
        os.replace(draft, target)


def _exists(path: str | os.PathLike[str]) -> XlaicError:
    return XlaicError(f"{path} already exists. Choose another name, or replace it with --force.")

"""What the commands that turn one workbook into another have in common."""

import argparse
import os
from collections.abc import Callable
from typing import Protocol, TypeVar

from xlaic.batch.files import contents
from xlaic.errors import UnreadableFile, XlaicError
from xlaic.files.output import atomic_output


class _Rewritten(Protocol):
    @property
    def data(self) -> bytes: ...


_R = TypeVar("_R", bound=_Rewritten)


def add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("book", metavar="BOOK", help="an .xlsx or .xlsm file")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="the workbook to write")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists, even if it is BOOK")


def rewrite(options: argparse.Namespace, change: Callable[[bytes], _R]) -> _R:
    given, wanted = (os.path.splitext(path)[1].lower() for path in (options.book, options.output))
    if given != wanted and given in (".xlsx", ".xlsm", ".xltx", ".xltm"):  # Excel would refuse to open it
        raise XlaicError(f"{options.output} must end in {given}, as {options.book} does: the format is not converted.")
    try:
        data = contents(options.book)
        with atomic_output(options.output, overwrite=options.force) as output:
            result = change(data)
            output.write(result.data)
    except UnreadableFile as error:
        raise XlaicError(f"{options.book}: {error}") from error
    except MemoryError:
        raise XlaicError(f"{options.book}: The workbook needs more memory than there is.") from None
    return result

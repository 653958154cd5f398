"""Options that several commands have, and where their reports go."""

import argparse
import codecs
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from xlaic.cli import HOSTS
from xlaic.engine.rules import RuleBook
from xlaic.errors import XlaicError
from xlaic.reading.addresses import Area, parse_area, unqualified
from xlaic.reports import FORMATS
from xlaic.statistics import CRITERIA

MARKS = {"point": ".", "comma": ","}
_ENDINGS = {"": "text", "txt": "text", "log": "text", "out": "text", "htm": "html"}  # besides the formats' own names
_NOT_TEXT = ("xlsx", "xlsm", "xlsb", "xls", "ods", "pdf", "doc", "docx")  # no --format can make these something else
HOST_HINT = "To recalculate it in LibreOffice, write it with --for libreoffice."


def add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=FORMATS, help="of the report; by default the ending of the output file, else text")
    add("-o", "--output", metavar="FILE", help="write the report to this file")
    add("--force", action="store_true", help="replace the output file if it exists")


def add_text_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--decimal", choices=MARKS, help="the decimal mark of numbers such as 1,234 that could be read two ways")
    add("--encoding", metavar="NAME", help="of text files that are not UTF-8, UTF-16 or Windows-1252")


def add_host(parser: argparse.ArgumentParser) -> None:
    about = "the application that will recalculate the workbook (default: the one that has the add-in, else excel)"
    parser.add_argument("--for", dest="host", choices=HOSTS, help=about)


def installed_host() -> str | None:
    """The application that `xlaic install` has given the add-in for this user. Excel comes first."""
    from xlaic.hosts.excel.installation import addin_path, on_windows
    from xlaic.hosts.libreoffice.bridge import python_record

    if on_windows() and addin_path().exists():
        return "excel"
    return "libreoffice" if python_record().exists() else None


def for_host(workbook: bytes, host: str | None) -> bytes:
    """A workbook that was made for Excel, with its calls as the host expects them."""
    if (host or installed_host()) != "libreoffice":
        return workbook
    from xlaic.batch.relink import relink

    return relink(workbook, "libreoffice").data


def output_format(options: argparse.Namespace) -> str:
    ending = os.path.splitext(options.output or "")[1][1:].lower()
    named = _ENDINGS.get(ending, ending if ending in FORMATS else None)
    form: str | None = options.format or named
    if not form:
        raise XlaicError(
            f"xlaic writes no .{ending} report. End the name in .txt, .json, .csv, .html or .xlsx, or give --format."
        )
    if ending in _NOT_TEXT and form != ending:
        raise XlaicError(f"{options.output} would not open, since it would hold {form}. Choose another ending.")
    if form == "xlsx" and not options.output:
        raise XlaicError("An .xlsx report needs a file: add -o report.xlsx.")
    return form


def criterion(options: argparse.Namespace, rules: RuleBook) -> str | None:
    named = rules.vocabulary.criterion(options.criterion)
    if options.criterion is not None and not named:
        raise XlaicError(f'"{options.criterion}" is not a criterion. Choose from {", ".join(CRITERIA)}.')
    return named.name if named else None


def encoding(options: argparse.Namespace) -> str | None:
    try:
        return codecs.lookup(options.encoding).name if options.encoding else None
    except LookupError:
        raise XlaicError(f'"{options.encoding}" is not an encoding. Examples: cp1250, shift_jis.') from None


def sheet_range(text: str) -> tuple[str | None, Area]:
    sheet, mark, cells = text.rpartition("!")
    if not (area := parse_area(cells)):
        raise XlaicError(f'"{text}" is not a range. Write it like B2:F9 or Fits!B2:F9.')
    if sheet.startswith("'"):
        return unqualified(text)[0], area
    return (sheet if mark else None), area


def guard_inputs(paths: Sequence[str], options: argparse.Namespace, verb: str) -> None:
    """Refuse an output file that is among the inputs, even with --force."""
    if options.output and os.path.exists(options.output):
        for path in paths:
            if os.path.exists(path) and os.path.samefile(path, options.output):
                raise XlaicError(f"{options.output} is among the files to {verb}. Write the report somewhere else.")


@contextmanager
def output(options: argparse.Namespace, form: str) -> Iterator[TextIO]:
    """Standard output, or the output file, which appears only once it is complete."""
    if not options.output:
        if form != "text" and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        yield sys.stdout
        return
    from xlaic.files.output import atomic_output

    with atomic_output(options.output, overwrite=options.force) as file:
        # Excel takes a CSV file for UTF-8 only when it starts with the mark.
        text = io.TextIOWrapper(file, "utf-8-sig" if form == "csv" else "utf-8", "backslashreplace", newline="")
        try:
            yield text
        finally:
            text.detach()

"""`xlaic check`."""

import argparse
import codecs
import io
import os
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module

from xlaic.batch.folders import Job, check_files, list_files
from xlaic.batch.outcome import FileReport, Request, Tally
from xlaic.engine.rules import RuleBook, load_rules
from xlaic.errors import XlaicError
from xlaic.reports import FORMATS, Run
from xlaic.statistics import CRITERIA
from xlaic.table.addresses import Area, parse_area
from xlaic.table.vocabulary import FORCED, Meaning, header_key

_MARKS = {"point": ".", "comma": ","}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a workbook, a CSV or TSV file, or a folder to search")
    add("--format", choices=FORMATS, help="of the report; by default the ending of the output file, else text")
    add("-o", "--output", metavar="FILE", help="write the report to this file")
    add("--force", action="store_true", help="replace the output file if it exists")
    add("--criterion", metavar="C", help=f"rank by {', '.join(CRITERIA)}; by default the only one stated, else AIC")
    add("--strict", action="store_true", help="also fail on a warning, or on a basis that is not fully declared")
    add("--rules", action="append", default=[], metavar="FILE", help="add a firm's own rules; may be repeated")
    add("--range", action="append", default=[], metavar="[SHEET!]A1:D9", help="read this range and search no further")
    column = "say what a column is, by its header or letter, as in AIC=Fit or other=D"
    add("--column", action="append", default=[], metavar="ROLE=HEADER", help=column)
    add("--groups", choices=("apart", "together"), help="whether unclear groups of models are sets of their own")
    add("--decimal", choices=_MARKS, help="the decimal mark of numbers such as 1,234 that could be read two ways")
    add("--encoding", metavar="NAME", help="of text files that are not UTF-8, UTF-16 or Windows-1252")


def run(options: argparse.Namespace) -> int:
    rules = load_rules(options.rules)
    ending = os.path.splitext(options.output or "")[1][1:].lower()
    form = options.format or (ending if ending in FORMATS else "text")
    request = _request(options, rules)._replace(hashes=form not in ("text", "csv"))
    if form == "xlsx" and not options.output:
        raise XlaicError("An .xlsx report needs a file: add -o report.xlsx.")
    jobs = list_files(options.paths)
    _guard_inputs(jobs, options)
    if not jobs:
        raise XlaicError(f"No table found: there is no workbook, CSV or TSV file in {', '.join(options.paths)}.")
    state = Run(rules, Tally())
    reports = _tallied(check_files(jobs, request), state.tally)
    if len(jobs) > 1 and sys.stderr.isatty():
        reports = _with_progress(reports, len(jobs), shares_screen=not options.output and sys.stdout.isatty())
    write = import_module(f"xlaic.reports.{FORMATS[form]}").write
    if options.output:
        from xlaic.workbook.output import atomic_output

        with atomic_output(options.output, overwrite=options.force) as file:
            # Excel takes a CSV file for UTF-8 only when it starts with the mark.
            text = io.TextIOWrapper(file, "utf-8-sig" if form == "csv" else "utf-8", "backslashreplace", newline="")
            try:
                write(reports, state, text)
            finally:
                text.detach()
    else:
        if form != "text" and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        write(reports, state, sys.stdout)
    if options.output or (form != "text" and sys.stderr.isatty()):
        print(state.summary(), file=sys.stderr)
    return state.tally.exit_status(options.strict)


def _request(options: argparse.Namespace, rules: RuleBook) -> Request:
    criterion = rules.vocabulary.criterion(options.criterion)
    if options.criterion is not None and not criterion:
        raise XlaicError(f'"{options.criterion}" is not a criterion. Choose from {", ".join(CRITERIA)}.')
    try:
        encoding = options.encoding and codecs.lookup(options.encoding).name
    except LookupError:
        raise XlaicError(f'"{options.encoding}" is not an encoding. Examples: cp1250, shift_jis.') from None
    ranges, columns = list(map(_range, options.range)), dict(_column(text, rules) for text in options.column)
    name = criterion and criterion.name
    decimal = _MARKS.get(options.decimal)
    return Request(tuple(options.rules), name, ranges, columns, decimal, encoding, groups=options.groups)


def _range(text: str) -> tuple[str | None, Area]:
    sheet, mark, cells = text.rpartition("!")
    if not (area := parse_area(cells)):
        raise XlaicError(f'"{text}" is not a range. Write it like B2:F9 or Fits!B2:F9.')
    return sheet.strip("'") if mark else None, area


def _column(text: str, rules: RuleBook) -> tuple[str, Meaning]:
    role, _, header = text.partition("=")
    roles = {name.casefold(): meaning for name, meaning in rules.vocabulary.roles.items()}
    if role.strip().casefold() not in roles or not header_key(header):
        raise XlaicError(f'"{text}" is not ROLE=HEADER. The roles are {", ".join(rules.vocabulary.roles)}.')
    return header_key(header), roles[role.strip().casefold()]._replace(rank=FORCED)


def _guard_inputs(jobs: list[Job], options: argparse.Namespace) -> None:
    """Refuse an output file that is among the files to check, even with --force."""
    if options.output and os.path.exists(options.output):
        for job in jobs:
            if isinstance(job, str) and os.path.exists(job) and os.path.samefile(job, options.output):
                raise XlaicError(f"{options.output} is among the files to check. Write the report somewhere else.")


def _tallied(reports: Iterable[FileReport], tally: Tally) -> Iterator[FileReport]:
    for report in reports:
        tally.add(report)
        yield report


def _with_progress(reports: Iterable[FileReport], total: int, shares_screen: bool) -> Iterator[FileReport]:
    from tqdm import tqdm

    with tqdm(total=total, unit="file", leave=False) as bar:
        for report in reports:
            if shares_screen:
                bar.clear()  # the report is about to print where the bar is
            yield report
            bar.update()
            if shares_screen:
                bar.refresh()

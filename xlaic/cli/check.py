"""`xlaic check`."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain

from xlaic.batch.folders import check_files, list_files
from xlaic.batch.outcome import FileReport, Request, Tally
from xlaic.cli import common
from xlaic.engine.phrases import quoted
from xlaic.engine.rules import RuleBook, load_rules
from xlaic.engine.wording import printable
from xlaic.errors import XlaicError
from xlaic.reading.cells import key
from xlaic.reading.models.view import Instructions
from xlaic.reading.vocabulary import FORCED, Meaning, header_key
from xlaic.reports import FORMATS, Run
from xlaic.statistics import CRITERIA


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a workbook, a CSV or TSV file, or a folder to search")
    common.add_output(parser)
    default = "the only one stated; else AIC; else that of the author's deltas or weights; else AICc"
    add("--criterion", metavar="C", help=f"rank by {', '.join(CRITERIA)}. By default: {default}")
    add("--strict", action="store_true", help="also fail on a warning, or on a basis that is not fully declared")
    add("--rules", action="append", default=[], metavar="FILE", help="add a firm's own rules; may be repeated")
    add("--range", action="append", default=[], metavar="[SHEET!]A1:D9", help="read this range and search no further")
    column = "say what a column is, by its header or letter, as in AIC=Fit or other=D"
    add("--column", action="append", default=[], metavar="ROLE=HEADER", help=column)
    add("--groups", choices=("apart", "together"), help="whether unclear groups of models are sets of their own")
    add("--exclude", action="append", default=[], metavar="MODEL", help="leave out this model; may be repeated")
    rescale = "bring models fitted on logs or in another unit to this model's scale; may be repeated for other sets"
    add("--rescale-to", action="append", default=[], metavar="LABEL", help=rescale)
    add("--all", action="store_true", help="in text and HTML, list every finding, set and model, however many")
    common.add_text_options(parser)


def run(options: argparse.Namespace) -> int:
    rules = load_rules(options.rules)
    form = common.output_format(options)
    request = _request(options, rules)._replace(hashes=form not in ("text", "csv"))
    jobs = list_files(options.paths)
    common.guard_inputs([job for job in jobs if isinstance(job, str)], options, "check")
    if not jobs:
        raise XlaicError(f"No table found: there is no workbook, CSV or TSV file in {', '.join(options.paths)}.")
    state = Run(rules, Tally(), everything=options.all, rescales=bool(request.rescale_to))
    reports = _tallied(check_files(jobs, request), state.tally)
    if len(jobs) > 1 and sys.stderr.isatty():
        reports = _with_progress(reports, len(jobs), shares_screen=not options.output and sys.stdout.isatty())
    reports = _once_labels_are_met(reports, [*request.exclude, *request.rescale_to])
    write = import_module(f"xlaic.reports.{FORMATS[form]}").write
    with common.output(options, form) as output:
        write(reports, state, output)
    if options.output or (form != "text" and sys.stderr.isatty()):
        print(state.summary(), file=sys.stderr)
    return state.tally.exit_status(options.strict)


def _request(options: argparse.Namespace, rules: RuleBook) -> Request:
    criterion, encoding = common.criterion(options, rules), common.encoding(options)
    ranges = list(map(common.sheet_range, options.range))
    columns = dict(_column(text, rules) for text in options.column)
    told = Instructions(columns, common.MARKS.get(options.decimal), options.groups)
    request = Request(tuple(options.rules), criterion, ranges, told, encoding)
    return request._replace(exclude=options.exclude, rescale_to=options.rescale_to)


def _column(text: str, rules: RuleBook) -> tuple[str, Meaning]:
    role, _, header = text.partition("=")
    roles = {name.casefold(): meaning for name, meaning in rules.vocabulary.roles.items()}
    if role.strip().casefold() not in roles or not header_key(header):
        raise XlaicError(f'"{text}" is not ROLE=HEADER. The roles are {", ".join(rules.vocabulary.roles)}.')
    return header_key(header), roles[role.strip().casefold()]._replace(rank=FORCED)


def _tallied(reports: Iterable[FileReport], tally: Tally) -> Iterator[FileReport]:
    for report in reports:
        tally.add(report)
        yield report


def _once_labels_are_met(reports: Iterator[FileReport], labels: Sequence[str]) -> Iterator[FileReport]:
    """Holds the reports back until each label has been seen, so that a misspelt one gives no ranking."""
    missing = {key(label): label for label in labels}
    held: list[FileReport] = []
    while missing and (report := next(reports, None)):
        held.append(report)
        for label in report.labels():
            missing.pop(key(label), None)
    if missing and not any(report.error for report in held):  # a file that could not be read may have the model
        from difflib import get_close_matches

        label = next(iter(missing.values()))
        known = {key(each): each for report in held for each in report.labels()}
        nearest = [f" The nearest is {quoted(known[each])}." for each in get_close_matches(key(label), known, 1)]
        raise XlaicError(printable(f"No model is labelled {quoted(label)}.{''.join(nearest)}"))
    return chain(held, reports)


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

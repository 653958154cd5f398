"""`xlaic fit`."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, TextIO

from xlaic.cli import common
from xlaic.cli.fit_questions import refusal_lines
from xlaic.engine import wording
from xlaic.engine.findings import Refused
from xlaic.engine.rules import RuleBook, load_rules
from xlaic.errors import UnreadableFile, XlaicError
from xlaic.losses.requests.answers import Answers, Pairs, items_of, pair_of
from xlaic.reading.listing.forms import FORMS
from xlaic.reports import FORMATS

if TYPE_CHECKING:
    from xlaic.batch.fit import FitReport

# Refusals of the call, or of a file with no records in it. Like an unreadable file, they exit with status 2.
_UNUSABLE = {
    *("argument-wrong", "family-unknown", "layer-unreadable"),
    *("records-missing", "record-column-missing", "class-column-missing"),
}
_CRITERIA = ("AIC", "AICc", "BIC")
_SEVERITY_ONLY = ("layer", "threshold", "net", "price_above", "years", "claims_per_year", "splice_at", "limits")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=FORMS, help="fit the amounts of claims, or their numbers")
    add("path", metavar="FILE", help="a workbook, or a CSV or TSV file")
    add("--families", action="append", default=[], metavar="LIST", help="names with commas between them, or all")
    add("--layer", action="append", default=[], help='price a layer such as "5m xs 5m"; may be repeated')
    add("--threshold", metavar="X", help="fit only the losses from this ground-up amount up; 0 if none were left out")
    add("--net", action="store_true", help="the amounts and limits are net of the deductible")
    add("--price-above", metavar="X", help="price per loss above this amount; by default the least deductible")
    add("--years", metavar="N", help="the years that the listing covers, for annual costs")
    add("--claims-per-year", metavar='"N above X"', help="or the losses expected in a year above an amount")
    add("--by", action="append", default=[], metavar="COLUMN", help="try this column's classes; may be repeated")
    add("--trend", metavar="RATE", help="a trend a year, as in 4%% or --trend=-2%%; 0 for none (default: estimate)")
    add("--price-year", metavar="YEAR", help="the year to price; by default the latest listed")
    add("--splice-at", action="append", default=[], metavar="X", help="add curves spliced here; may be repeated")
    limits = 'give increased limit factors, as in "100k,500k,1m"'
    add("--limits", action="append", default=[], metavar="LIST", help=limits)
    add("--unit", metavar="U", help="the unit of the amounts, such as EUR or DKK millions")
    add("--criterion", metavar="C", help="rank by AIC, AICc or BIC (default: AIC)")
    common.add_output(parser)
    common.add_host(parser)
    add("--sheet", metavar="NAME", help="read this sheet; by default the one with records")
    add("--range", metavar="[SHEET!]A1:D9", help="read only this range, whose first rows hold the header")
    column = "say what a column is, by its header or letter, as in amount=Paid; other=D sets one aside"
    add("--column", action="append", default=[], metavar="ROLE=HEADER", help=column)
    kinds = "leave out the records that are blank, negative or below-deductible, or rows by their numbers"
    add("--leave-out", action="append", default=[], metavar="LIST", help=kinds)
    keep = "fit these rows, though they look odd, or take an entry such as NA as a class"
    add("--keep", action="append", default=[], metavar="LIST", help=keep)
    none = "say what means no deductible or no limit, as in deductible=blank or limit=0"
    add("--none", action="append", default=[], metavar="ROLE=ENTRY", help=none)
    common.add_text_options(parser)
    add("--rules", action="append", default=[], metavar="FILE", help="add a firm's own rules; may be repeated")


def run(options: argparse.Namespace) -> int:
    rules, form = load_rules(options.rules), common.output_format(options)
    _refuse_idle_options(options, form)
    common.guard_inputs([options.path], options, "fit")
    try:
        with common.output(options, form) as output:
            report = _fit(options, rules, form)
            _write(report, form, options.host, output)
    except UnreadableFile as error:
        raise XlaicError(wording.printable(f"{options.path}: {error}")) from error
    except Refused as refusal:
        _tell([f"{options.path}: refused", *refusal_lines(refusal, options)])
        return 2 if refusal.findings[0].rule in _UNUSABLE else 1
    _sum_up(report, options, form)
    return 0


def _sum_up(report: "FitReport", options: argparse.Namespace, form: str) -> None:
    from xlaic.reports.fits import as_text, headline

    if options.output:
        as_text.write_summary(report, sys.stdout)
        print(f"\nWrote {wording.printable(options.output)}.")
    elif form == "csv":  # the table has no place for these
        results = report.results
        _tell(
            [
                headline(results),
                results.sample.reconciled,
                *report.reading,
                *map(wording.finding_line, results.findings),
            ]
        )
    if form == "xlsx" and not (options.host or common.installed_host()):
        print(common.HOST_HINT)


def _refuse_idle_options(options: argparse.Namespace, form: str) -> None:
    if options.host and form != "xlsx":
        raise XlaicError("--for applies to workbooks: add -o report.xlsx.")
    for name in _SEVERITY_ONLY:
        if options.kind == "frequency" and getattr(options, name):
            raise XlaicError(f"--{name.replace('_', '-')} applies only to severity.")
    if (options.years or options.claims_per_year) and not options.layer and form != "xlsx":
        option = "--years" if options.years else "--claims-per-year"
        raise XlaicError(f"{option} gives the annual cost of a layer: add --layer.")


def _fit(options: argparse.Namespace, rules: RuleBook, form: str) -> "FitReport":
    from xlaic.batch.fit import ListingFile, fit_file
    from xlaic.losses.requests.options import Options, read_trend

    sheet, area = common.sheet_range(options.range) if options.range else (None, None)
    if sheet and options.sheet and sheet.casefold() != options.sheet.casefold():
        raise XlaicError("--sheet and --range name different sheets.")
    criterion = common.criterion(options, rules)
    if criterion not in (None, *_CRITERIA):
        raise XlaicError(f"{criterion} needs a quasi-likelihood. Rank these fits by AIC, AICc or BIC.")
    source = ListingFile(
        options.path,
        options.kind,
        sheet=sheet or options.sheet,
        area=area,
        answers=Answers(
            _columns(options.column),
            items_of(options.leave_out),
            tuple(map(pair_of, items_of(options.none))),
            options.net,
            options.decimal,
            items_of(options.keep),
            tuple(name.strip() for names in options.by for name in names.split(",")),
            reads_year=read_trend(options.trend, rules) != 0,
        ),
        encoding=common.encoding(options),
        threshold=options.threshold or None,
        for_workbook=form == "xlsx",
    )
    wanted = Options(
        options.families,
        options.layer,
        price_above=options.price_above,
        claims_per_year=options.claims_per_year,
        years=options.years,
        splice_at=options.splice_at,
        limits=options.limits,
        unit=options.unit,
        criterion=criterion,
        trend=options.trend,
        price_year=options.price_year,
    )
    with _progress() as progress:
        return fit_file(source, wanted, rules, progress)


def _columns(texts: list[str]) -> Pairs:
    pairs = tuple(map(pair_of, texts))
    for text, (role, header) in zip(texts, pairs, strict=True):
        if not header:
            raise XlaicError(f'"{text}" is not ROLE=HEADER, as in amount=Paid.')
        if role != "other" and dict(pairs)[role] != header:
            raise XlaicError(f"--column names two columns as the {role}.")
    return pairs


@contextmanager
def _progress() -> Iterator[Callable[[str], object]]:
    """A function that shows, on a terminal, which step is under way."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from tqdm import tqdm

    with tqdm(bar_format="{desc}", leave=False) as line:
        yield line.set_description_str


def _write(report: "FitReport", form: str, host: str | None, output: TextIO) -> None:
    if form != "xlsx":
        import_module(f"xlaic.reports.fits.{FORMATS[form]}").write(report, output)
        return
    from xlaic.templates.fill_losses import filled_workbook

    with _progress() as progress:
        progress("Writing the workbook")
        output.buffer.write(common.for_host(filled_workbook(report), host))


def _tell(lines: list[str]) -> None:
    print(*map(wording.printable, lines), sep="\n", file=sys.stderr)

"""The fit for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import TextIO

from xlaic.batch.fit import FitReport
from xlaic.engine import wording
from xlaic.losses.fits.term_figures import terms_in_words
from xlaic.reports.fits import CAUTION, headline, prices, tables, terms

WIDTH = 120


def write(report: FitReport, output: TextIO) -> None:
    results = report.results
    shown = [*prices.answer(results), *terms.answer(results), tables.ranking(results, tables.shown(results))]
    shown += [*terms.details(results), *tables.details(results), *prices.details(results)]
    _write(_lines(report, shown), output)


def write_summary(report: FitReport, output: TextIO) -> None:
    """What a terminal shows when the report itself goes to a file."""
    results = report.results
    shown = [
        *prices.answer(results),
        *terms.answer(results),
        tables.short_ranking(results),
        *tables.not_fitted(results),
    ]
    _write(_lines(report, shown), output)


def _write(lines: Iterable[str], output: TextIO) -> None:
    output.writelines(f"{line.rstrip()}\n" for line in lines)


def _lines(report: FitReport, shown: Iterable[tables.Table]) -> Iterator[str]:
    results = report.results
    yield from _wrapped(f"{report.path}: {headline(results)}", "", "  ")
    for sentence in terms_in_words(results):
        yield from _wrapped(sentence)
    yield from _wrapped(results.sample.reconciled)
    yield from _wrapped(" ".join(report.reading))
    for finding in tables.findings(results):
        yield from _wrapped(wording.finding_line(finding), later="    ")
    for table in shown:
        yield ""
        yield from _wrapped(table.title, "")
        yield from _table(table)
        yield from _wrapped(table.note)
    yield ""
    yield CAUTION


def _table(table: tables.Table) -> Iterator[str]:
    rows = [list(map(wording.printable, row)) for row in (table.header, *table.rows, *table.summary)]
    first_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for place, (name, *cells) in enumerate(rows):
        start = f"  {name:<{first_width}}  "
        if place == 1 + len(table.rows):
            yield "  " + "-" * (first_width + sum(width + 2 for width in widths))
        if table.is_prose:
            yield from _wrapped(cells[0], start, " " * len(start))
        else:
            yield start + "  ".join(map(str.rjust, cells, widths))


def _wrapped(text: str, first: str = "  ", later: str = "  ") -> list[str]:
    return textwrap.wrap(
        wording.printable(text), WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )

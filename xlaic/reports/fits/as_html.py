"""The fit as one page that needs no other file, no script and no network."""

import os
from typing import TextIO

from xlaic.batch.fit import FitReport
from xlaic.losses.fits.term_figures import terms_in_words
from xlaic.reports import for_reviewers
from xlaic.reports.fits import CAUTION, headline, plots, prices, tables, terms
from xlaic.reports.pages import PAGES


def write(report: FitReport, output: TextIO) -> None:
    results = report.results
    page = PAGES.get_template("fit.html").generate(
        report=report,
        name=os.path.basename(report.path),
        headline=headline(results),
        reconciliation=tables.reconciliation(results),
        findings=tables.findings(results),
        terms=terms_in_words(results),
        answer=[*prices.answer(results), *terms.answer(results)],
        ranking=tables.ranking(results, tables.shown(results)),
        details=[*terms.details(results), *tables.details(results), *prices.details(results)],
        plots=plots.plots(results),
        frame=plots.FRAME,
        caution=CAUTION,
        provenance=for_reviewers.provenance(results.sample.rules),
    )
    output.writelines(page)

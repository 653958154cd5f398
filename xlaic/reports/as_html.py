"""One page that needs no other file, no script and no network."""

from collections.abc import Iterable
from typing import TextIO

from xlaic.batch.outcome import FileReport
from xlaic.engine import wording
from xlaic.reports import Run, for_reviewers, place
from xlaic.reports.pages import PAGES


def write(reports: Iterable[FileReport], run: Run, output: TextIO) -> None:
    files = for_reviewers.files_worst_first(reports)
    page = PAGES.get_template("check.html")
    output.writelines(page.generate(files=files, run=run, place=place, review=for_reviewers, wording=wording))

"""Fitting the records in one file."""

import os
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple

from xlaic.batch.files import WORKBOOKS, contents, failures_reported
from xlaic.engine.phrases import listed, quoted
from xlaic.engine.rules import RuleBook
from xlaic.engine.wording import counted
from xlaic.errors import UnreadableFile
from xlaic.files.sheet import Sheet
from xlaic.losses.fits.results import Results
from xlaic.losses.requests.answers import Answers
from xlaic.losses.requests.limits import MOST_ROWS, MOST_WORKBOOK_ROWS, refuse_past
from xlaic.losses.requests.options import Options
from xlaic.losses.requests.sample import Sample, read_sample
from xlaic.reading.addresses import SHEET_COLUMNS, SHEET_ROWS, Area
from xlaic.reading.cells import Cell, Grid
from xlaic.reading.listing.forms import Kind
from xlaic.reading.listing.layout import Finder, has_word
from xlaic.reading.origin import HIDDEN_SHEET, Origin


class ListingFile(NamedTuple):
    """A file, and how to read its records."""

    path: str
    kind: Kind
    sheet: str | None = None
    area: Area | None = None
    answers: Answers = Answers()
    encoding: str | None = None
    threshold: float | str | None = None
    for_workbook: bool = False  # which holds fewer records


class FitReport(NamedTuple):
    path: str
    sha256: str
    sheet: str | None
    reading: Sequence[str]  # how the file was read, in sentences
    results: Results
    answers: Answers = Answers()
    references: Sequence[Cell] = ()  # of the records, if they are wanted for a workbook


def fit_file(source: ListingFile, options: Options, rules: RuleBook, progress: Callable[[str], object]) -> FitReport:
    """Raises `UnreadableFile` or `Refused`. `progress` is told of each step begun."""
    progress("Reading the records")
    with failures_reported("read"):
        _refuse_long_text(source, rules)
        data = contents(source.path)
        sample, sheet_name, reading, references = _read(data, source, rules, options.unit or "")
    if source.for_workbook:
        advice = "for more, choose another format than a workbook, such as -o fit.html"
        refuse_past(MOST_WORKBOOK_ROWS, len(sample.lines), "rows", rules, advice)
    results = Results(sample, options, lambda family: progress(f"Fitting {family}"))
    return FitReport(source.path, sha256(data).hexdigest(), sheet_name, reading, results, source.answers, references)


def _refuse_long_text(source: ListingFile, rules: RuleBook) -> None:
    """Count a text file's lines before it is read into memory, where it takes ten times its size."""
    if source.area or source.path.lower().endswith(WORKBOOKS) or not os.path.isfile(source.path):
        return
    lines = 0
    with open(source.path, "rb") as file:
        while chunk := file.read(1 << 20):
            lines += chunk.count(b"\n")
            refuse_past(MOST_ROWS, lines - 1, "rows", rules)


def _read(
    data: bytes, source: ListingFile, rules: RuleBook, unit: str
) -> tuple[Sample, str | None, list[str], list[Cell]]:
    """The records, their sheet's name, how they were read, and their references. The sheet is too large to keep."""
    origin = Origin(source.area.top, source.area.left) if source.area else Origin()
    finder = Finder(source.kind, rules.vocabulary, source.answers.choices, origin)
    sheet = _chosen(_sheets(data, source, finder), source, finder)
    computed = _compute(data, sheet, source, rules) if sheet.has_formulas else set()
    origin = origin._replace(
        sheet=sheet.name or None,
        comma_likely=sheet.separator == ";",
        merged=tuple(sheet.merged),
        summing=_summing_cells(data, sheet),
        cut_line=len(sheet.rows) - 1 if sheet.is_cut_off else None,
    )
    grid = _within(sheet, source.area)
    sample = read_sample(grid, source.kind, rules, source.answers, source.threshold, origin, unit)
    place = f" of the sheet {quoted(sheet.name)}" if sheet.name else ""
    reading = [f"The records are in rows {sample.lines[0] + 1} to {sample.lines[-1] + 1}{place}.", sample.reading]
    if sheet.hidden:
        reading.append(HIDDEN_SHEET)
    if sheet.hidden_rows and (hidden := set(sheet.hidden_rows).intersection(sample.lines.tolist())):
        rows = counted(len(hidden), "row")
        reading.append(f"Hidden or filtered out, and fitted with the rest: {rows}, from row {min(hidden) + 1}.")
    if computed and computed.intersection(sample.lines.tolist()):
        reading.append("Formulas whose stored value was missing or out of date were computed afresh.")
    return sample, origin.sheet, reading, _references(grid, sample, origin) if source.for_workbook else []


def _references(grid: Grid, sample: Sample, origin: Origin) -> list[Cell]:
    """From a column that is headed as references or holds codes. With none, the numbers of the records' rows."""
    lines, aside = sample.lines.tolist(), [column for column in sample.columns if not column.role]
    likely = [column.letters for column in aside if has_word(sample.rules.vocabulary, "reference", column.header)]
    likely += [column.letters for column in aside if column.reason == "codes or dates"]
    places = {origin.letters(place): place for place in range(max(map(len, grid)))}
    place = places[likely[0]] if likely else None
    if place is None:
        return [f"Row {line + 1}" for line in lines]
    return [next(iter(grid[line - origin.top][place:]), None) for line in lines]


def _sheets(data: bytes, source: ListingFile, finder: Finder) -> list[Sheet]:
    if source.path.lower().endswith(WORKBOOKS):
        from xlaic.files.stored_values import read_workbook

        return read_workbook(data)
    from xlaic.files.delimited import read_delimited_records

    return [read_delimited_records(data, finder.role, source.encoding)]


def _summing_cells(data: bytes, sheet: Sheet) -> tuple[Area, ...]:
    if not sheet.has_formulas:
        return ()
    from xlaic.files.stored_values import read_summing_cells

    return read_summing_cells(data, sheet.name)


def _chosen(sheets: Sequence[Sheet], source: ListingFile, finder: Finder) -> Sheet:
    """The sheet that is named, or else the one with records."""
    if source.sheet is not None:
        for sheet in sheets:
            if sheet.name.casefold() == source.sheet.casefold():
                return sheet
        raise UnreadableFile(f"The file has no sheet named {quoted(source.sheet)}.")
    filled = [sheet for sheet in sheets if sheet.rows] or sheets
    if not filled:
        raise UnreadableFile("The workbook has no worksheet.")
    if len(filled) == 1:
        return filled[0]
    evidence = [finder.evidence(_within(sheet, source.area)) for sheet in filled]
    likely = [sheet for sheet, strength in zip(filled, evidence, strict=True) if strength == max(evidence)]
    likely = [sheet for sheet in likely if not sheet.hidden] or likely
    if len(likely) == 1:
        return likely[0]
    names = listed([quoted(sheet.name) for sheet in likely])
    if max(evidence):
        raise UnreadableFile(f"The sheets {names} each hold records. Name one with --sheet.")
    raise UnreadableFile(
        f"No known header is on the sheets {names}. Name one with --sheet, and its columns with --column."
    )


def _within(sheet: Sheet, area: Area | None) -> Grid:
    return sheet.rows if area is None else sheet.within(area)


def _compute(data: bytes, sheet: Sheet, source: ListingFile, rules: RuleBook) -> set[int]:
    """Put the formulas' results in place of stored values that are missing or stale, and return those rows."""
    from xlaic.audit.stored.verification import verify

    area = source.area or Area(0, 0, SHEET_ROWS - 1, SHEET_COLUMNS - 1)
    values = verify(data, rules, {sheet.name: [area]}).values.get(sheet.name, {})
    if values:
        sheet.put(values)
    return {row for row, _ in values}

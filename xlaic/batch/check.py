"""Checking one file: read it, find its tables, judge them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from xlaic.audit.detection import Found, Survey, find_tables, read_range, score_test, survey
from xlaic.batch.files import WORKBOOKS, contents, failures_reported
from xlaic.batch.other_criteria import other_rankings
from xlaic.batch.outcome import FileReport, Request, TableReport
from xlaic.engine.findings import Finding, Refused
from xlaic.engine.options import with_excluded
from xlaic.engine.phrases import names, option
from xlaic.engine.rules import RuleBook, load_rules
from xlaic.engine.verdict import judge
from xlaic.errors import UnreadableFile
from xlaic.files.sheet import Sheet
from xlaic.reading.addresses import column_letters
from xlaic.reading.candidates import Event, Table
from xlaic.reading.models.account import account
from xlaic.reading.models.view import Instructions
from xlaic.reading.origin import HIDDEN_SHEET
from xlaic.reading.vocabulary import header_key
from xlaic.statistics import CRITERIA, Criterion

if TYPE_CHECKING:
    from xlaic.audit.stored.verification import Verification
    from xlaic.audit.tracing.tracer import Tracer
    from xlaic.display.display import Judged

_ENCODINGS = {"cp1252": "Windows-1252", "utf_16": "UTF-16"}


def check_file(path: str, request: Request) -> FileReport:
    """The report on one file. A file that cannot be read gives a report too, so that it does not stop the rest."""
    rules, digest = load_rules(request.rules_files), None
    try:
        with failures_reported("checked"):
            data = contents(path)
            if request.hashes:
                from hashlib import sha256

                digest = sha256(data).hexdigest()
            return FileReport(path, digest, None, *_check(path, data, request, rules))
    except (UnreadableFile, Refused) as error:
        return FileReport(path, digest, str(error))


def _sheets(path: str, data: bytes, request: Request, rules: RuleBook) -> list[Sheet]:
    if path.lower().endswith(WORKBOOKS):
        from xlaic.files.stored_values import read_workbook

        return read_workbook(data)
    from xlaic.files.delimited import read_delimited

    return [read_delimited(data, rules.vocabulary, request.encoding)]


def _check(path: str, data: bytes, request: Request, rules: RuleBook) -> tuple[Sequence[Finding], list[TableReport]]:
    sheets = _sheets(path, data, request, rules)
    for name, _ in request.ranges:
        if name is not None and name.casefold() not in (sheet.name.casefold() for sheet in sheets):
            raise UnreadableFile(f'The file has no sheet named "{name}".')
    found = {sheet.name: _tables(sheet, sheet is sheets[0], request, rules) for sheet in sheets}
    seen = _survey(sheets, found, request, rules)
    _require_columns([each.table for tables in seen.tables.values() for each in tables], request)
    formulas = tracer = None
    if any(sheet.has_formulas for sheet in sheets):
        from xlaic.audit.stored.verification import verify
        from xlaic.audit.tracing import tracer_for

        formulas = verify(data, rules, seen.areas, score_test(rules.vocabulary, request.told))
        tracer = tracer_for(formulas.lineage.evaluator)
        sheets = [sheet for sheet in sheets if request.ranges or sheet.name not in formulas.own_sheets]
        for sheet in sheets:
            if formulas.values.get(sheet.name):
                sheet.put(formulas.values[sheet.name])
                found[sheet.name] = _tables(sheet, sheet is sheets[0], request, rules)
        if formulas.values or formulas.own_sheets:
            seen = _survey(sheets, found, request, rules)
    own = formulas.own_tables if formulas and not request.ranges else []
    reports = [_own_report(each, request, rules) for each in own]
    for sheet in sheets:
        asked = [(each, CRITERIA.get(request.criterion or "")) for each in seen.tables[sheet.name]]
        if formulas and not request.ranges:
            asked = sorted(_with_formulas(sheet, asked, formulas, request, rules), key=lambda pair: pair[0].area[:2])
        reports += [_report(sheet, each, criterion, request, rules, tracer) for each, criterion in asked]
    return [*(formulas.findings if formulas else ()), *seen.findings], reports


def _survey(sheets: list[Sheet], found: dict[str, list[Found]], request: Request, rules: RuleBook) -> Survey:
    searched = [] if request.ranges else sheets
    return survey(searched, found, rules, request.told)


def _tables(sheet: Sheet, is_first: bool, request: Request, rules: RuleBook) -> list[Found]:
    if not request.ranges:
        return find_tables(sheet, rules.vocabulary, request.told)
    own_names = {sheet.name.casefold(), None} if is_first else {sheet.name.casefold()}
    areas = [area for name, area in request.ranges if (name and name.casefold()) in own_names]
    return [read_range(sheet, area, rules.vocabulary, request.told) for area in areas]


def _require_columns(tables: Sequence[Table], request: Request) -> None:
    """Refuse a --column that names no column, or another might be ranked in its place."""
    for name in request.told.columns:
        columns = (column for table in tables for column in table.all_columns)
        if tables and not any(
            name in (header_key(each.header), column_letters(each.position).lower()) for each in columns
        ):
            raise UnreadableFile(f'No table in the file has the column "{name}" that --column names.')


def _with_formulas(
    sheet: Sheet,
    found: list[tuple[Found, Criterion | None]],
    formulas: "Verification",
    request: Request,
    rules: RuleBook,
) -> Iterator[tuple[Found, Criterion | None]]:
    """The tables that xlaic calls point at, read as the calls read them, and the found ones that add anything."""
    from xlaic.audit.stored.found_tables import needs_own_report
    from xlaic.formulas import Range

    on_sheet = [(cells.area, named) for cells, named in formulas.tables if cells.sheet == sheet.name]
    pointed = dict.fromkeys((area, rules.vocabulary.criterion(named or request.criterion)) for area, named in on_sheet)
    judged: set[str] = set()
    for area, criterion in pointed:
        each = read_range(sheet._replace(merged=()), area, rules.vocabulary, Instructions(decimal=request.told.decimal))
        each.table.account.remarks.append("xlaic formulas point at this range.")
        judged |= _first_cells(each.table)
        yield each, criterion
    for each, criterion in found:
        inputs, cells = _first_cells(each.table), Range(sheet.name, each.area)
        leaves_out_columns = inputs & judged and not inputs <= judged
        if (
            each.table.locate
            or leaves_out_columns
            or needs_own_report(formulas.lineage, each.table, cells, criterion, rules)
        ):
            yield each, criterion


def _first_cells(table: Table) -> set[str]:
    return {table.address(0, column) for column in table.columns.values() if len(table)}


def _report(
    sheet: Sheet, found: Found, criterion: Criterion | None, request: Request, rules: RuleBook, tracer: "Tracer | None"
) -> TableReport:
    table = with_excluded(found.table, request.exclude)
    hidden = sheet.hidden_columns if table.transposed else sheet.hidden_rows
    if hidden and not table.locate and "model" in table.columns:
        for index in range(len(table.names)):
            if rows := [row for row in table.rows(index) if table.lines[row] in hidden]:
                cell = table.address(rows[0], table.columns["model"])
                fields = {"models": names(table, rows), "exclude": option("--exclude", table, rows)}
                table.events.append(Event("rows-hidden", cell, fields, index))
    if tracer:
        tracer.trace(table, sheet.name, criterion)
    verdicts = judge(table, rules, criterion, request.rescale_to)
    sentences = [*_reading(sheet, found.table), *other_rankings(table, verdicts, rules, request.rescale_to)]
    return TableReport(sheet.name, str(found.area), sentences, verdicts)


def _own_report(own: "Judged", request: Request, rules: RuleBook) -> TableReport:
    criterion = CRITERIA.get(request.criterion or own.criterion or "")
    verdicts = judge(with_excluded(own.table, request.exclude), rules, criterion, request.rescale_to)
    return TableReport(own.sheet, own.cells, ["The workbook ranks these models itself."], verdicts)


def _reading(sheet: Sheet, table: Table) -> Iterator[str]:
    yield from account(table)
    if sheet.hidden:
        yield HIDDEN_SHEET
    if sheet.encoding not in (None, "utf_8"):
        yield f"The text is read as {_ENCODINGS.get(sheet.encoding, sheet.encoding)}, not UTF-8."

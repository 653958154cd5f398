"""A workbook of values alone: a summary, then the sets, the findings, the rankings and their charts.

XlsxWriter writes all but the rows of the three lists, which `long_lists` adds.
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

import xlsxwriter  # type: ignore[import-untyped]

from xlaic import statistics
from xlaic.batch.outcome import FileReport, TableReport
from xlaic.engine import wording
from xlaic.engine.verdict import Verdict
from xlaic.errors import XlaicError
from xlaic.reading.addresses import SHEET_ROWS
from xlaic.reports import Run, figures, for_reviewers, place, score_changes
from xlaic.reports.digest import SEE_ALL, Digest, advised, gravity, standing
from xlaic.reports.long_lists import LongList, Value, fitted, row_height, with_lists

MAX_CHARTS = 24  # every set has bars in its weight column; more charts than this make a workbook slow
CHARTED_MODELS = 12
_BLUE = "#1F4E79"
_HEADER = {"bold": True, "font_color": "white", "bg_color": _BLUE}
_RIGHT = {"align": "right", "indent": 1}
_BAD = {"bold": True, "bg_color": "#FBE3E1", "font_color": "#96190F"}
_DOUBTFUL = {"bold": True, "bg_color": "#FDF0CD", "font_color": "#6D4B00"}
_GOOD = {"bold": True, "bg_color": "#DDF1E1", "font_color": "#17602B"}
_TONES = {
    **dict.fromkeys(("refused", "failed", "error", "unreadable"), _BAD),
    **dict.fromkeys(("waived", "warning", "warnings", "unverified"), _DOUBTFUL),
    **dict.fromkeys(("consistent", "passed"), _GOOD),
}
_FIGURES = {"Rank": "0", "Score": "#,##0.00", "Delta": "#,##0.00", "Weight": "0.0000", "Score change": "#,##0.00"}
_DETAILS = {"Leading ratio": 44, "Exclusions": 22, "Waivers": 18, "Not checked": 36, "Read as": 36}
_MOST_IN_SUMMARY = 20
_LABELS, _WEIGHTS = 6, 9  # columns of the rankings


def write(reports: Iterable[FileReport], run: Run, output: TextIO) -> None:
    files = for_reviewers.files_worst_first(reports, run)
    verdicts = [verdict for file in files for _, verdict in file.sets]
    if sum(len(verdict.labels) + len(verdict.findings) for verdict in verdicts) >= SHEET_ROWS:
        raise XlaicError("The report has more rows than a sheet holds. Use --format csv.")
    saved = io.BytesIO()
    book = xlsxwriter.Workbook(saved, {"in_memory": True})
    _summary(_Sheet(book, "Summary", [18, 62, 68]), files, run)
    located = {"File": min(max(16, *(len(file.report.path) + 2 for file in files)), 60), "Range": 18, "Set": 16}
    occasional = {"Traced": any(verdict.traced for verdict in verdicts), "Rescaled": run.rescales}
    details = {title: 50 for title, is_wanted in occasional.items() if is_wanted} | _DETAILS
    numbers = {"Rank": 9, "Model": 28, "Score": 14, "Delta": 12, "Weight": 26, "95% set": 11}
    if run.rescales:
        numbers["Score change"] = 16
    sets = _List(book, "Sets", {"Status": 12, **located, "Criterion": 11, **details})
    findings = _List(book, "Findings", {"Severity": 11, **located, "Cell": 22, "Rule": 26, "Finding": 80})
    rankings = _List(book, "Rankings", {"Status": 12, **located, "Criterion": 11, **numbers})
    findings.body += _findings(files)
    charts: list[Any] = []
    for file in files:
        for table, verdict in file.sets:
            where = [file.report.path, place(table), for_reviewers.set_name(table, verdict) or None]
            texts = _details(file, table, verdict)
            sets.body.append([verdict.status, *where, verdict.criterion, *(texts[title] for title in details)])
            ranking = _ranking(where, verdict, run.rescales)
            if verdict.weights and len(charts) < MAX_CHARTS:
                title = ", ".join(filter(None, where[::-1]))
                charts.append(_chart(book, len(rankings.body) + 1, ranking[:CHARTED_MODELS], title))
            rankings.body += ranking
    _lay_out(_Sheet(book, "Charts", [78, 78]), charts)
    bars = {"type": "data_bar", "bar_solid": True, "bar_color": "#9DBEDF", "min_type": "num", "max_type": "num"}
    bars |= {"min_value": 0, "max_value": 1}
    rankings.sheet.conditional_format(1, _WEIGHTS, len(rankings.body) + 1, _WEIGHTS, bars)
    lists = {}
    for each in (sets, findings, rankings):
        each.sheet.autofilter(0, 0, len(each.body), len(each.widths) - 1)
        lists[book.worksheets().index(each.sheet)] = LongList(each.widths, list(each.tones), each.body)
    book.close()
    output.buffer.write(with_lists(saved.getvalue(), lists))


class _Sheet:
    def __init__(self, book: Any, name: str, widths: Sequence[int]) -> None:
        self.book, self.sheet, self.widths, self.rows = book, book.add_worksheet(name), widths, 0
        self.styles = [self.style({})] * len(widths)
        self.tones = {word: self.style(tone) for word, tone in _TONES.items()}
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        self.sheet.hide_gridlines(1 if isinstance(self, _List) else 2)

    def style(self, look: Mapping[str, object]) -> Any:
        return self.book.add_format({"valign": "top", "text_wrap": True, **look})

    def title(self, text: str) -> None:
        self.sheet.write_string(0, 0, text, self.book.add_format({"bold": True, "font_size": 14, "font_color": _BLUE}))
        self.rows = 1

    def add(self, texts: Sequence[str | None], styles: Sequence[Any] = ()) -> None:
        """Write the next row. Its first cell takes the colour of the status that it names."""
        lines = 1
        for column, (value, style) in enumerate(zip(texts, styles or self.styles, strict=False)):
            if value is None:
                continue
            text, height = fitted(value, self.widths[column])
            if text.endswith("</r>"):
                text += " "  # XlsxWriter would store <r>...</r> as markup
            self.sheet.write_string(self.rows, column, text, style if column else self.tones.get(value, style))
            lines = max(lines, height)
        if lines > 1:
            self.sheet.set_row(self.rows, row_height(lines))
        self.rows += 1


class _List(_Sheet):
    """A sheet of like rows under a header."""

    def __init__(self, book: Any, name: str, columns: Mapping[str, int]) -> None:
        super().__init__(book, name, list(columns.values()))
        looks = [{**_RIGHT, "num_format": _FIGURES[title]} if title in _FIGURES else {} for title in columns]
        self.add(list(columns), [self.style(look | _HEADER) for look in looks])
        for column, style in enumerate([*map(self.style, looks), *self.tones.values()]):
            self.sheet.write_blank(1, column, None, style)  # the specimen row
        self.body: list[Sequence[Value]] = []
        self.sheet.freeze_panes(1, 0)
        self.sheet.repeat_rows(0)


def _summary(sheet: _Sheet, files: Sequence[Digest], run: Run) -> None:
    header = [sheet.style(_HEADER)] * 3
    sheet.title(for_reviewers.TITLE)
    for row in [("Result", run.summary()), *for_reviewers.provenance(run.rules), ()]:
        sheet.add(row)
    if faults := [(file.report.path, entry) for file in files for entry in file.faults()]:
        sheet.add(["Severity", "Gravest findings; the sheet Findings has all", "Where"], header)
        for path, entry in faults[:_MOST_IN_SUMMARY]:
            where = ", ".join(filter(None, (path, entry.cell)))
            text = entry.text.removesuffix(SEE_ALL)
            sheet.add([entry.standing, f"{entry.rule}: {text}", f"{where}. {entry.where}"])
        sheet.add([])
    sheet.add(["Outcome", "File", "SHA-256"], header)
    for report in (file.report for file in files):
        sheet.add([report.outcome, ": ".join(filter(None, (report.path, report.error))), report.sha256])
    sheet.add([])
    sheet.add(["Status of a set", "Meaning"], header)
    for row in [*for_reviewers.MEANINGS.items(), (), ("Caution", for_reviewers.CAUTION)]:
        sheet.add(row)


def _details(file: Digest, table: TableReport, verdict: Verdict) -> dict[str, str]:
    return {
        "Traced": " ".join(verdict.traced),
        "Rescaled": " ".join(file.adjustments(verdict)),
        "Leading ratio": wording.leading_sentence(verdict),
        **for_reviewers.particulars(verdict),
        "Read as": " ".join(table.reading),
    }


def _findings(files: Sequence[Digest]) -> Iterator[Sequence[Value]]:
    sightings = [(file.report.path, sighting) for file in files for sighting in file.sightings]
    for path, sighting in sorted(sightings, key=lambda pair: gravity(pair[1].finding)):
        finding, table, verdict = sighting
        where = [place(table), for_reviewers.set_name(table, verdict) or None] if table and verdict else [None, None]
        yield [standing(finding), path, *where, sighting.cell or None, finding.rule, advised(finding)]


def _ranking(where: Sequence[str | None], verdict: Verdict, rescales: bool) -> list[Sequence[Value]]:
    start, changes = [verdict.status, *where, verdict.criterion], score_changes(verdict)
    places: list[tuple[int, int | None, str | None]] = [(model, None, None) for model in range(len(verdict.labels))]
    if verdict.weights:
        standings = statistics.ranking(verdict.scores)
        places = [(model, rank, "yes" if inside else "no") for model, rank, _, inside in standings]
    numbers = list(figures(verdict))
    rows: list[Sequence[Value]] = []
    for model, rank, inside in places:
        row: list[Value] = [*start, rank, verdict.labels[model], *numbers[model], inside]
        if rescales:
            row.append(changes.get(model))
        rows.append(row)
    return rows


def _chart(book: Any, first: int, rows: Sequence[Sequence[Any]], title: str) -> Any:
    """Of some rows of the rankings. It stores their values too, for viewers that do not look at the cells."""

    def cells(column: int) -> list[object]:
        return ["Rankings", first, column, first + len(rows) - 1, column]

    labels = {"categories": cells(_LABELS), "categories_data": [wording.printable(row[_LABELS]) for row in rows]}
    weights = {"values": cells(_WEIGHTS), "values_data": [f"{row[_WEIGHTS]:.16g}" for row in rows]}
    chart = book.add_chart({"type": "bar"})
    chart.add_series({**labels, **weights, "fill": {"color": _BLUE}, "gap": 40})
    name = wording.printable(title)[:80].replace("!", " ")  # XlsxWriter takes a name with ! for a reference
    chart.set_title({"name": name, "name_font": {"size": 11}})
    chart.set_legend({"none": True})
    chart.set_y_axis({"reverse": True})
    grid = {"visible": True, "line": {"color": "#D8DDE3"}}
    chart.set_x_axis({"min": 0, "max": 1, "major_unit": 0.2, "num_format": "0.0", "major_gridlines": grid})
    chart.set_size({"width": 540, "height": 300})
    return chart


def _lay_out(sheet: _Sheet, charts: Sequence[Any]) -> None:
    sheet.title(f"The first {wording.counted(len(charts), 'ranked set')}, each with its best {CHARTED_MODELS} models")
    for index, chart in enumerate(charts):
        sheet.sheet.insert_chart(2 + 16 * (index // 2), index % 2, chart)
    sheet.sheet.set_h_pagebreaks([1 + 8 * index for index in range(4, len(charts), 4)])

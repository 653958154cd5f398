"""A console's printout, with a line in each cell of one column, as rows and columns.

Spaces that run down through a header and its figures part the columns. Prose stays whole, in the first column.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

from xlaic.audit.detection.comparisons import Found
from xlaic.audit.detection.search import search
from xlaic.reading.addresses import Area, address
from xlaic.reading.candidates import Event
from xlaic.reading.cells import Cell, to_text
from xlaic.reading.column import SAMPLE
from xlaic.reading.models.loose_headers import is_vague
from xlaic.reading.models.view import View, mostly
from xlaic.reading.numerals import is_numeral

PROMPT = re.compile(r"(?:>|>>>|R>)(?: (?![0-9])|$)|\. (?=[^\W\d])")  # of R, Python and Stata
_MARGIN = re.compile(r"^ *#[#>]? ?")  # of a comment, or of knitr's output
_BORDERS = str.maketrans(dict.fromkeys("|│┃║\xa0", " "))
_RULE = re.compile(r"[-=_+:─━═┼┬┴┌┐└┘├┤ ]{3,}|(?: +<\w+>)+")  # or a tibble's types
_STATEMENT = re.compile(r"[^\W\d](?:: +| *= *)-?[0-9]|^ *(?:Notes?|Legend|Call|Signif. codes):|^ *```")
_WIDE_GAP = re.compile(r" {2,}")
_WORD = re.compile(r"\S+")
_MISSING = ("NA", "NaN", "Inf", "-Inf", ".")
_FIRST_COLUMNS = 4  # of a sheet, in which a pasted printout is looked for
_LONGEST_LINE = 1000  # characters; a longer one is prose
_MOST_COLUMNS = 60
_OTHER_RECORDS, _WARNING_LINES = "not all fitted to the same number of observations", 3  # as R warns under a table
_NAME_WORDS = 3  # more make a sentence


class Printout(NamedTuple):
    view: View
    column: int  # of the sheet
    prose: set[int]  # the lines that belong to no table
    unread: list[int]  # the first rows of tables of scores whose columns cannot be told apart

    def tables(self) -> Iterator[Found]:
        """Its tables. The prose is hidden from the search, since a command such as AIC(m1) would pass for a header."""
        view, empty = self.view, [""] * self.view.width
        rows = [empty if row in self.prose else cells for row, cells in enumerate(view.rows)]
        barriers = [Area(row, 0, row, view.width - 1) for row in self.prose]
        for found in search(view.with_rows(rows, view.address), barriers):
            below = range(found.area.bottom + 1, found.area.bottom + 1 + _WARNING_LINES)
            for row in below:
                if _OTHER_RECORDS in self.view.text(row, 0):
                    found.table.events.append(Event("printout-warns", self.view.address(row, 0), {}))
            yield found._replace(area=found.area._replace(left=self.column, right=self.column))


def printout_on(view: View) -> Printout | None:
    """The first column that holds lines of figures, as a printout, if they are about scores."""
    rows = view.rows if view.width == 1 else view.rows[:SAMPLE]
    for column in range(min(view.width, _FIRST_COLUMNS)):
        texts = (cell for row in rows if isinstance(cell := row[column], str) and "  " in cell)
        if any(_has_figures(_plain(text)) for text in texts):
            lines = [_plain(row[column]) for row in view.rows]
            return _read(view, column, _unwrapped(lines)) if _name_a_score(view, lines) else None
    return None


def _plain(cell: Cell) -> str:
    line = _MARGIN.sub("", cell if isinstance(cell, str) else to_text(cell))
    return line.expandtabs().translate(_BORDERS).rstrip()[:_LONGEST_LINE]


def _name_a_score(view: View, lines: Sequence[str]) -> bool:
    phrases = (phrase for line in lines for phrase in (*line.split(), *_WIDE_GAP.split(line)))
    return any(view.names_score(phrase) and not is_vague(view, phrase.partition("(")[0]) for phrase in phrases)


def _is_figure(word: str) -> bool:
    return word in _MISSING or is_numeral(word.lstrip("<"))


def _has_figures(line: str) -> bool:
    return any(map(is_numeral, line.split()[1:]))


def _unwrapped(lines: list[str]) -> list[str]:
    """The lines, with each part of a table that was wrapped at the console's width put back beside the first."""
    lines, first = [line.removesuffix("\\").rstrip() for line in lines], list[int]()  # pandas marks the break
    for table in list(_tables(lines)):
        names = _row_names([lines[row] for row in first], [lines[row] for row in table])
        if not names:
            first = table
            continue
        width = max(len(lines[row]) for row in first) + 2
        for row, more, name in zip(first, table, ["", *names], strict=True):
            lines[row], lines[more] = lines[row].ljust(width) + " " * len(name) + lines[more][len(name) :], ""
    return lines


def _row_names(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """The words that open each row of both tables, if the second goes on with other columns for the same rows."""
    if len(first) != len(second) or not second[0].startswith(" ") or second[0].split()[-1] in first[0].split():
        return []
    margin = min(len(header) - len(header.lstrip()) for header in (first[0], second[0]))
    names = [line[:margin].rpartition(" ")[0].rstrip() for line in second[1:]]
    are_shared = all(name and line.startswith(f"{name} ") for name, line in zip(names, first[1:], strict=True))
    return names if are_shared else []


def _read(view: View, column: int, lines: list[str]) -> Printout:
    rows = [["---" if _RULE.fullmatch(line) else line.strip()] for line in lines]
    prose = {row for row, (text,) in enumerate(rows) if text not in ("", "---")}
    unread = []
    for table in _tables(lines):
        texts = [lines[row] for row in table]
        if not _name_a_score(view, texts):
            continue
        if cells := _by_alignment(texts) or _by_counting(texts):
            prose.difference_update(table)
            for row, own in zip(table, cells, strict=True):
                rows[row] = own[:_MOST_COLUMNS]
        elif len(table) > 2:
            unread.append(table[0])
    width = max(map(len, rows))
    grid = [row + [""] * (width - len(row)) for row in rows]
    return Printout(view.with_rows(grid, lambda row, _: address(row, column)), column, prose, unread)


def _tables(lines: Sequence[str]) -> Iterator[list[int]]:
    """The rows of each header and of the lines under it."""
    table: list[int] = []
    for row, line in enumerate(lines):
        if not line or _RULE.fullmatch(line):
            continue
        is_prose = PROMPT.match(line) or (_STATEMENT.search(line) and not _ends_in_columns(line))
        if table and not is_prose and _continues(lines, table, row):
            table.append(row)
            continue
        if len(table) > 1:
            yield table
        table = [] if is_prose else [row]
    if len(table) > 1:
        yield table


def _ends_in_columns(line: str) -> bool:
    """True for `Pareto (a=2)  1028.6`, and false for `AIC:  1028.6`."""
    *_, before, last = "", *line.split()
    return _is_figure(last) and not before.endswith((":", "=")) and not line.startswith("Signif")


def _continues(lines: Sequence[str], table: list[int], row: int) -> bool:
    """True for a line of figures, or for a label with words in their place directly under one."""
    line, above = lines[row], lines[table[-1]]
    if len(table) == 1:  # under a title, a header may have numbers, as in `Model 1`
        is_title = "  " not in above
        is_header = line.startswith("  ") and not any("." in word and is_numeral(word) for word in line.split())
        is_numbered = above.split()[0] == "(1)"  # with the responses on a second line
        return is_numbered or (_has_figures(line) and not (is_title and is_header))
    if _is_sentence(line):
        return False
    if any(map(_is_figure, line.split()[1:] or line.split())):
        return True
    is_header = (line.startswith("  ") and not above.startswith("  ")) or len(_WIDE_GAP.split(line.strip())) > 2
    return row == table[-1] + 1 and not is_header and not line.endswith(":")


def _is_sentence(line: str) -> bool:
    words = line.split()
    return "  " not in line.strip() and len(words) > _NAME_WORDS and not mostly(map(_is_figure, words[-3:]))


def _by_alignment(lines: Sequence[str]) -> list[list[str]]:
    """The cells, or none if two figures would share one, or figures would have no header."""
    ink = "".join(" " if set(marks) == {" "} else "x" for marks in zip_longest(*lines, fillvalue=" "))
    spans: list[slice] = []
    for word in _WORD.finditer(ink):
        span = slice(*word.span())
        is_close = bool(spans) and span.start == spans[-1].stop + 1
        heads_next = ink[span.stop + 1 : span.stop + 2] == "x"
        if is_close and _are_one_column(_cut(lines, spans[-1]), _cut(lines, span), len(spans) == 1, heads_next):
            span = slice(spans.pop().start, span.stop)
        spans.append(span)
    labels, *columns = (_cut(lines, span) for span in spans)
    for header, *cells in columns:
        if (not header and mostly(is_numeral(cell) for cell in cells if cell)) or any(map(_is_several_figures, cells)):
            return []
    if not columns or any("  " in cell and _has_figures(cell) for cell in labels):
        return []
    return [list(row) for row in zip(labels, *columns, strict=True)]


def _cut(lines: Sequence[str], span: slice) -> list[str]:
    return [line[span].strip() for line in lines]


def _is_several_figures(cell: str) -> bool:
    return " " in cell and all(map(is_numeral, cell.split()))


def _are_one_column(left: Sequence[str], right: Sequence[str], is_first: bool, heads_next: bool) -> bool:
    """True if a single space only parts the words of a header, or of cells such as `Model 1` and `1 vs 2`."""
    if not any(left[1:]):
        return True
    if not any(right[1:]):
        return not heads_next
    left_figures, right_figures = (mostly(_is_figure(cell) for cell in side[1:] if cell) for side in (left, right))
    if left[0]:
        return not right[0] and not left_figures
    if is_first and left_figures:
        return False  # R's row numbers
    return not right_figures or not (right[0] or left_figures)


def _by_counting(lines: Sequence[str]) -> list[list[str]]:
    """The cells of lines that have lost their alignment, if each has a word, or ends in a figure, for each header."""
    header, *body = rows = [line.split() for line in lines]
    if all(len(words) == len(header) for words in body) and not lines[0].startswith(" "):
        return rows
    counts = {len(list(takewhile(_is_figure, reversed(words[1:])))) for words in body}
    count = min(counts)
    if len(counts) > 1 or not count or len(header) - count not in (0, 1):
        return []
    return [[" ".join(words[:-count]), *words[-count:]] for words in rows]

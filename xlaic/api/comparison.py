"""`xlaic.compare`: the engine for Python programs."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from html import escape
from itertools import zip_longest
from typing import Any

from xlaic import statistics
from xlaic.engine import wording
from xlaic.engine.findings import Finding
from xlaic.engine.queries import JudgedSet, JudgedTable
from xlaic.engine.rules import load_rules
from xlaic.engine.verdict import Status, Verdict
from xlaic.reading.cells import CELL_TYPES, Cell, Grid, to_cell
from xlaic.reading.models import read_table
from xlaic.reading.models.account import judgements


def compare(
    table: Any, criterion: str | None = None, set: object = None, *, rules: Iterable[str | os.PathLike[str]] = ()
) -> "Comparison":
    """Judge a candidate table: rows under a header row, dicts, a dict of columns, or a DataFrame.

    A refused comparison is returned like any other. Only an unknown `criterion` or `set` raises `Refused` at once.
    """
    book = load_rules(rules)
    judged_table = JudgedTable(read_table(to_grid(table), book.vocabulary), book)
    return Comparison(judged_table.candidates(criterion, to_cell(set)))


def to_grid(table: Any) -> Grid:
    """Rows under a header row, dicts, a dict of columns or a DataFrame, as cells."""
    if isinstance(table, str | bytes | os.PathLike):
        raise TypeError("compare takes rows or a DataFrame. To judge a file, run `xlaic check FILE`.")
    return list(zip(*map(_cells, _columns(table)), strict=True))


def _columns(table: Any) -> Iterable[Sequence[Any]]:
    if hasattr(table, "reset_index"):
        return _frame_columns(table if hasattr(table, "columns") else table.to_frame(table.name or "score"))
    if isinstance(table, Mapping):
        by_column = all(isinstance(value, Iterable) and not isinstance(value, str) for value in table.values())
        if by_column:
            return zip_longest(table, *zip_longest(*table.values()))  # short columns are padded with blanks
        return zip_longest(*table.items())  # labels and their scores
    rows = list(table)
    if rows and all(isinstance(row, Mapping) for row in rows):
        headers = dict.fromkeys(header for row in rows for header in row)
        return ([header, *(row.get(header) for row in rows)] for header in headers)
    return zip_longest(*rows)


def _frame_columns(frame: Any) -> list[list[Any]]:
    """An index of labels counts as a column; one that only numbers the rows does not."""
    if frame.index.names != [None] or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    if list(frame.columns) == [0, 1]:  # two unnamed columns are label and score
        return [column.tolist() for _, column in frame.items()]
    return [[header, *column.tolist()] for header, column in frame.items()]


def _cells(column: Sequence[Any]) -> Sequence[Cell]:
    """Most columns are all text or all numbers under their header, and need no look at each value."""
    top, values = list(map(to_cell, column[:1])), column[1:]
    types = set(map(type, values))
    if types <= CELL_TYPES - {float}:
        return [*top, *values]
    with suppress(OverflowError):
        if types <= {float, int} and not math.isnan(sum(values)):
            return [*top, *map(float, values)]
    return list(map(to_cell, column))


class Weights(Mapping[str, float]):
    """Weights by label, matched as in a spreadsheet: case and spacing do not matter."""

    def __init__(self, judged: JudgedSet) -> None:
        verdict = judged.accepted()
        repeats = [each.label for each in verdict.exclusions if judged.counted_as(each.label) != each.label]
        self._judged, self._labels = judged, [*verdict.labels, *repeats]

    def __getitem__(self, label: object) -> float:
        try:
            return self._judged.weight(to_cell(label))
        except ValueError as refusal:
            raise KeyError(str(refusal)) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        return repr(dict(self))


class Comparison:
    def __init__(self, judged: JudgedSet) -> None:
        self._judged = judged
        self.verdict: Verdict = judged.verdict
        self.status: Status = self.verdict.status
        self.criterion: str | None = self.verdict.criterion
        self.findings: Sequence[Finding] = list(self.verdict.findings)
        self.not_checked: Sequence[str] = list(self.verdict.not_checked)

    @property
    def set_aside(self) -> list[str]:
        """The rows and columns that have no part in the ranking, and whatever else the reader had to judge."""
        return list(judgements(self._judged.table))

    @property
    def weights(self) -> Weights:
        """Raises `Refused` when the set is."""
        return Weights(self._judged)

    def ratio(self, numerator: object, denominator: object) -> float:
        """The evidence ratio, infinite past the largest float. Raises `Refused` when the set is."""
        self._judged.accepted()
        verdict, top, bottom = self._judged.pair(to_cell(numerator), to_cell(denominator))
        return statistics.evidence_ratio(verdict.scores[top], verdict.scores[bottom])

    def __repr__(self) -> str:
        account = (f"  {wording.printable(sentence)}" for sentence in self.set_aside)
        return "\n".join([wording.heading(self.verdict), *wording.text_body(self.verdict), *account])

    def _repr_html_(self) -> str:
        header, *rows = wording.ranking_rows(self.verdict)
        lines = [wording.leading_sentence(self.verdict), *map(wording.finding_line, self.findings), *self.set_aside]
        return "".join(
            [
                f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(wording.heading(self.verdict))}</b></p>',
                f"<table><thead>{_html_row('th', header)}</thead><tbody>",
                *(_html_row("td", row) for row in rows),
                "</tbody></table>",
                *(f"<p>{escape(line)}</p>" for line in lines if line),
                "</div>",
            ]
        )


def _html_row(tag: str, texts: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"

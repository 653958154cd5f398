"""From a header and the rows under it to a candidate table, with an account of how it was read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xlaic.batch.finding import grouping
from xlaic.batch.finding.body import Body, Layout, read_body
from xlaic.batch.finding.grouping import Evidence, Partition, filled_down, groups, refined
from xlaic.batch.finding.headers import Header, Heading
from xlaic.batch.finding.roles import Roles, is_native
from xlaic.batch.finding.view import KEY_ROLES, View
from xlaic.statistics import CRITERIA
from xlaic.table.addresses import Area
from xlaic.table.candidates import Table, build_table, make_columns
from xlaic.table.cells import Cell, CellError, is_blank, key
from xlaic.table.column import Column, Notation
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import FORCED, NUMBER_ROLES, OTHER, RESULT_ROLES, Meaning


class Found(NamedTuple):
    table: Table
    area: Area  # on the sheet
    remarks: list[str]


def assemble(view: View, header: Header, stop: int, notation: Notation) -> Found | None:
    """None if what stands under the header is no comparison of models."""
    label = _label_heading(view, header)
    keys = [h for role in (*CRITERIA, "score", "loglik", "delta") for h in header.having(role)]
    scored = [h for h in keys if any(map(_is_figure, _sample(view, header, h)))]
    if not _is_comparison(view, header, label, keys, scored):
        return None
    layout = Layout(
        [heading.position for heading in header.headings],
        label and label.position,
        [heading.position for heading in scored or keys],
        [heading.position for heading in [*keys, *header.having(*NUMBER_ROLES - RESULT_ROLES)]],
    )
    body = read_body(view, layout, header.bottom + 1, stop)
    named = label is not None and label.meaning.role == "model" and not view.transposed
    if len(body.rows) - len(body.lone) * (not named) < (1 if named else 2):
        return None
    roles = Roles(_columns(view, header, body, label, notation))
    if not is_native(roles.columns):
        roles.settle()
    if not roles.first(*CRITERIA, "score", "delta") and not roles.first("k"):
        return None
    lines = _Parting(view, roles, body).part()
    criterion, relative = roles.score_from_deltas()
    table = build_table(roles.columns, lines, view.transposed)
    table.criterion, table.relative = criterion, relative
    if table.excluded:
        table.excluded.criterion = criterion
    skipped = [view.line_name(row) for row in body.skipped if row <= body.rows[-1] + 8]
    if skipped:
        roles.remarks.append(
            f"Read as summaries or notes, not as models: {', '.join(skipped[:12])}{' and more' * (len(skipped) > 12)}."
        )
    area = Area(header.top, header.headings[0].position, body.rows[-1], header.headings[-1].position)
    return Found(table, view.on_sheet(area), roles.remarks)


def _sample(view: View, header: Header, heading: Heading) -> Sequence[Cell]:
    """The cells under a heading, down to the next header."""
    cells = view.columns[heading.position]
    stop = min(header.bottom + 200, view.height)
    for key_heading in header.having(*KEY_ROLES)[:1]:
        pauses = view.breaks(key_heading.position, header.bottom + 1)
        stop = min(
            stop, next(row for row in pauses if row >= stop or view.is_key(view.rows[row][key_heading.position]))
        )
    return cells[header.bottom + 1 : stop]


def _is_figure(cell: Cell) -> bool:
    return is_numeral(cell) or isinstance(cell, CellError)


def _is_comparison(
    view: View, header: Header, label: Heading | None, keys: list[Heading], scored: list[Heading]
) -> bool:
    of_models = bool(
        label and label.meaning.role == "model" and (label.meaning.rank == FORCED or key(label.text) != "name")
    )
    if not scored:
        return of_models and not view.transposed and any(heading.meaning.role in CRITERIA for heading in keys)
    beside = [view.rows[header.bottom][h.position] for h in header.headings if h.position > scored[0].position]
    if not of_models and 2 * sum(map(is_numeral, beside)) > len(beside):
        return False  # a row of a transposed table
    sure = [h for h in scored if h.meaning.rank == FORCED or not view.vocabulary.hints("vague_scores", h.text)]
    if not (
        sure
        or header.having("criterion")
        or (of_models and len(header.headings) == 2)
        or (of_models and len(header.having(*NUMBER_ROLES)) > 1)
        or (of_models and header.having("set", "data", "unit", "use"))
    ):
        return False
    return label is not None or len(header.having(*NUMBER_ROLES)) > 1


def _label_heading(view: View, header: Header) -> Heading | None:
    """The column headed as the models, or else the one before the scores that tells most rows apart."""
    for heading in header.having("model"):
        if not all(map(is_blank, _sample(view, header, heading))) or heading.meaning.rank <= 0:
            return heading
    first_key = min(heading.position for heading in header.having(*KEY_ROLES))
    scored = [is_numeral(cell) for cell in _sample(view, header, header.having(*KEY_ROLES)[0])]

    def merit(heading: Heading) -> tuple[float, bool, int]:
        cells = [cell for cell, keep in zip(_sample(view, header, heading), scored, strict=True) if keep]
        texts = [text for text in map(key, cells) if text]
        words = {text for text in texts if not is_numeral(text) and not view.vocabulary.hints("missing", text)}
        # Row numbers are labels of last resort; other numbers are none.
        ordinals = heading is header.headings[0] and all(text.isdigit() for text in texts)
        count = len(words) * 2.0 if words else len(set(texts)) - 0.5 if ordinals else 0
        return count * (2 * len(texts) > len(cells)), heading.position < first_key, -heading.position

    choices = [h for h in header.headings if h.meaning.role in ("other", "method") and h.meaning.rank != FORCED]
    choices = [h for h in choices if h.position < first_key] or [h for h in choices if not view.transposed]
    best = max(choices, key=merit, default=None)
    return best if best and merit(best)[0] > 0 else None


def _columns(view: View, header: Header, body: Body, label: Heading | None, notation: Notation) -> list[Column]:
    rows, headings = body.rows, header.headings
    if isinstance(rows, range):
        cells = [view.columns[heading.position][rows.start : rows.stop] for heading in headings]
    else:
        cells = [list(map(view.columns[heading.position].__getitem__, rows)) for heading in headings]
    if view.merges:
        places = {heading.position: place for place, heading in enumerate(headings)}
        cells = [list(column) for column in cells]
        for index, row in enumerate(rows):
            for area in view.merges.get(row, ()):
                if area.left in places and header.bottom < area.top < row:
                    cells[places[area.left]][index] = view.rows[area.top][area.left]  # type: ignore[index]
    meanings = [
        Meaning("model", FORCED) if h is label else OTHER if h.meaning.role == "model" else h.meaning for h in headings
    ]
    positions = [heading.position for heading in headings]
    columns = make_columns([h.text for h in headings], meanings, positions, cells, view.vocabulary, notation)
    if label is None:
        names = [view.line_name(row) for row in rows]
        columns.append(Column("", Meaning("model"), positions[0], names, view.vocabulary, notation))
    return columns


class _Parting:
    """Gives the table a set column from its headings, its grouping columns and its results."""

    def __init__(self, view: View, roles: Roles, body: Body) -> None:
        self.view, self.roles, self.body = view, roles, body
        self.lines = body.rows
        self.parts: list[Sequence[str]] = []  # each row's name under each way of parting

    @property
    def label(self) -> Column:
        return next(column for column in self.roles.columns if column.role == "model")

    def _partition(self) -> Partition:
        return list(zip(*self.parts, strict=True)) if self.parts else [()] * len(self.lines)

    def _evidence(self, without: Sequence[int] = ()) -> Evidence:
        return Evidence(self.roles, self.label.keys, sorted({*range(len(self.lines))} - {*without}))

    def part(self) -> Sequence[int]:
        """The rows that remain models."""
        stated = self.roles.first("set")
        if stated and not self.body.headings:
            sparse = bool(stated.blanks) and grouping.is_written_once(stated.texts)
            if is_native(self.roles.columns) and not sparse and not self.body.lone:
                return self.lines
            self.parts.append(filled_down(stated.texts) if sparse else stated.texts)
            self.roles.remarks += [f'Each entry under "{stated.header}" holds for the rows below it.'] * sparse
        elif stated and len(stated.blanks) < len(self.lines):
            self.parts.append(stated.texts)
        self._by_headings()
        if not is_native(self.roles.columns):
            self._by_columns()
            self._by_results()
            self._lengthen_labels()
        if self.parts:
            names = [" / ".join(filter(None, parts)) for parts in zip(*self.parts, strict=True)]
            model = stated or self.label
            others = [column for column in self.roles.columns if column.role != "set"]
            sets = Column(
                stated.header if stated else "", Meaning("set"), model.position, names, model.vocabulary, model.notation
            )
            self.roles.columns = [*others, sets]
        return self.lines

    def _by_headings(self) -> None:
        if not self.body.lone and not self.body.headings:
            return
        place = {line: index for index, line in enumerate(self.lines)}
        lone = {place[line] for line in self.body.lone}
        # Only the last of several lone labels can head the models after it, unless the run opens the table.
        heads = sorted(row for row in lone if row + 1 < len(self.lines) and row + 1 not in lone)
        sure = self._sections({})
        sections = self._sections({self.lines[row]: self.label.texts[row] for row in heads})
        if heads and self._are_headings(heads, lone, sure, sections):
            gone = {*heads}
            for row in sorted(lone, reverse=True):
                if row + 1 in gone and (row == 0 or self.lines[row] in self.body.gaps):
                    gone.add(row)
            kept = [row for row in range(len(self.lines)) if row not in gone]
            self.roles.columns = [column.take(kept) for column in self.roles.columns]
            self.lines, sure = [self.lines[row] for row in kept], [sections[row] for row in kept]
            self.parts = [[part[row] for row in kept] for part in self.parts]
        if len(set(sure)) > 1 and self._evidence().runs_on(self._partition(), refined(self._partition(), sure)):
            self.roles.remarks.append("The results run on across the section rows, so the sections are one set.")
        elif any(sure):
            self.parts.append([name or "first section" for name in sure])
            self.roles.remarks.append("Section rows give the sets.")

    def _sections(self, more: dict[int, str]) -> list[str]:
        headings = sorted((self.body.headings | more).items(), reverse=True)
        names, current, seen = [], "", set()
        for line in self.lines:
            while headings and headings[-1][0] <= line:
                row, current = headings.pop()
                current += f" ({self.view.line_name(row)})" * (key(current) in seen)
                seen.add(key(current))
            names.append(current)
        return names

    def _are_headings(self, heads: list[int], lone: set[int], sure: list[str], sections: list[str]) -> bool:
        evidence = self._evidence(without=list(lone))
        old, new = refined(self._partition(), sure), refined(self._partition(), sections)
        if evidence.restarts(old, new) or evidence.repeats(old, new):
            return True
        sizable = min(map(len, groups(new, evidence.rows)), default=0) > 1
        spaced = {*self.body.gaps} >= {self.lines[row] for row in heads if row} and len(self.body.gaps) <= 2 * len(
            heads
        )
        wide = sum(column.role in NUMBER_ROLES for column in self.roles.columns) > 1
        return heads[0] in (0, 1) and 0 in lone and len(heads) > 1 and sizable and (spaced or wide)

    def _by_columns(self) -> None:
        evidence = self._evidence()
        for column in list(self.roles.columns):
            if column.role in ("other", "data", "response") and column.meaning.rank != FORCED:
                if len(column.distinct) < 2 or (
                    len(column.distinct) == len(self.lines) and column.position > self.label.position
                ):
                    continue
                if texts := grouping.parting_texts(column, self.label, evidence, self._partition()):
                    self.parts.append(texts)
                    self.roles.columns[self.roles.columns.index(column)] = column.with_meaning(
                        OTHER if column.role == "other" else column.meaning, texts
                    )
                    self.roles.remarks.append(f'"{column.header or "The column with no header"}" gives the sets.')

    def _by_results(self) -> None:
        evidence, old = self._evidence(), self._partition()
        if not evidence.duplicates(old) and all(map(evidence.is_single, groups(old, evidence.rows))):
            return
        gaps = set(self.body.gaps)
        for keys in evidence.unmarked_parts({row for row, line in enumerate(self.lines) if line in gaps}):
            new = refined(old, keys)
            parts = groups(new, evidence.rows)
            repeats = evidence.repeats(old, new) and not evidence.runs_on(old, new) and not evidence.duplicates(new)
            if min(map(len, parts)) > 1 and (evidence.restarts(old, new) or repeats):
                names = {new[rows[0]]: f"from {self.view.line_name(self.lines[rows[0]])}" for rows in parts}
                self.parts.append([names[part] for part in new])
                self.roles.remarks.append("The results or the labels start afresh, and so give the sets.")
                return

    def _lengthen_labels(self) -> None:
        """`GLM | age` and `GLM | area` are two models, if the second column stands with the label."""
        label, partition = self.label, self._partition()
        if not label.blanks and not self._evidence().duplicates(partition):
            return
        figures = min(column.position for column in self.roles.columns if column.role in KEY_ROLES)
        chosen = [label]
        own = filled_down(label.texts) if grouping.is_written_once(label.texts) else label.texts
        for column in self.roles.columns:
            repeats_set = any(part is column.cells or part == column.texts for part in self.parts)
            counts = all(text.isdigit() for text in column.texts) and len(column.distinct) == len(self.lines)
            if (
                column.role == "other"
                and column.position < figures
                and not repeats_set
                and not counts
                and len(column.distinct) > 1
            ):
                chosen = sorted([*chosen, column], key=lambda each: each.position)
                parts = [own if each is label else each.texts for each in chosen]
                labels = [" / ".join(filter(None, texts)) for texts in zip(*parts, strict=True)]
                if all(own) and len({*zip(partition, map(key, labels), strict=True)}) == len(labels):
                    self.roles.columns[self.roles.columns.index(label)] = label.with_meaning(label.meaning, labels)
                    self.roles.remarks.append(f"Labels are joined from {len(chosen)} columns.")
                    return


def models_across(view: View, blocks: list[Header], stop: int, notation: Notation) -> Iterator[Found]:
    """One set a row, where the rows are data sets and each model has a column: `region | AIC gamma | AIC Burr`."""
    first, scores = blocks[0], [block.having(*CRITERIA)[0] for block in blocks]
    positions = [heading.position for heading in scores]
    layout = Layout([first.headings[0].position, *positions], first.headings[0].position, positions, positions)
    for row in read_body(view, layout, first.bottom + 1, stop).rows:
        cells: list[list[Cell]] = [
            [block.name for block in blocks],
            [view.rows[row][position] for position in positions],
            [view.text(row, first.headings[0].position) or view.line_name(row)] * len(blocks),
        ]
        meanings = [Meaning("model"), scores[0].meaning, Meaning("set")]
        columns = make_columns(
            ["", scores[0].meaning.role, ""], meanings, [first.bottom, row, row], cells, view.vocabulary, notation
        )
        if not all(map(is_blank, cells[1])):
            area = Area(first.top, first.headings[0].position, row, positions[-1])
            yield Found(
                build_table(columns, positions, not view.transposed), view.on_sheet(area), ["Each row is a set."]
            )

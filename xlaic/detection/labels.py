"""What the models are called."""

from collections.abc import Sequence
from itertools import groupby

from xlaic.detection.draft import Draft
from xlaic.detection.evidence import Partition, duplicates, filled_down, is_written_once
from xlaic.detection.headers import Header, Heading
from xlaic.detection.view import KEY_ROLES, SAMPLE, View, is_words
from xlaic.table.cells import Cell, is_blank, key, to_text
from xlaic.table.column import Column
from xlaic.table.numerals import is_numeral
from xlaic.table.vocabulary import FORCED, NUMBER_ROLES, RESULT_ROLES

_SHORT = 4  # characters in a setting such as 0.25
_MAY_LABEL = ("other", "method", "terms", "fixed_effects", "k", "n")
_CORNERS = ("criterion", "measure", "likelihood")  # say what the rows of a transposed table are


def counts_up(cells: Sequence[Cell]) -> bool:
    """Whether these are 1, 2, 3 or (1), (2), (3), from whatever start."""
    texts = [to_text(cell).strip("().-") for cell in cells]
    if len(texts) < 2 or not all(text.isdecimal() and len(text) < 10 for text in texts):
        return False
    return int(texts[1]) == int(texts[0]) + 1


def may_label(view: View, header: Header, heading: Heading) -> bool:
    if view.transposed and heading.role in _CORNERS:
        return not any(map(view.is_key, view.under(header.bottom, heading.position)))
    return heading.role in _MAY_LABEL and heading.meaning.rank != FORCED


def label_heading(view: View, header: Header, rows: slice) -> Heading | None:
    """The column headed as the models, or else the one that best tells the scored rows apart."""
    for heading in header.having("model"):
        if heading.meaning.rank <= 0 or not all(map(is_blank, view.columns[heading.position][rows])):
            return heading
    keys = header.having(*KEY_ROLES)
    first_key = min(heading.position for heading in keys)
    scored = [is_numeral(cell) for cell in view.columns[keys[0].position][rows]]

    def merit(heading: Heading) -> float:
        cells = [cell for cell, keep in zip(view.columns[heading.position][rows], scored, strict=True) if keep]
        filled = [cell for cell in cells if not is_blank(cell)]
        if 2 * len(filled) <= len(cells):
            return 0
        if words := {key(cell) for cell in filled if _is_name(view, cell)}:
            return 2 * len(words) if len(words) > 1 or len(cells) == 1 else 0
        # Whole numbers are labels of last resort, and a column of k or n only where it stands first.
        leads = heading is header.headings[0] and all(to_text(cell).isdecimal() for cell in filled)
        numbered = heading.role == "other" and heading.position < first_key and counts_up(filled)
        distinct = len(set(filled))
        return distinct - 0.5 if (leads or numbered) and (heading.role == "other" or distinct == len(cells)) else 0

    choices = [heading for heading in header.headings if may_label(view, header, heading)]
    if not header.having(*RESULT_ROLES):  # only the author's own results show that species were ranked as models
        choices = [heading for heading in choices if not view.hints("set_headers", heading.text)]
    before = [heading for heading in choices if heading.position < first_key]
    after = [h for h in choices if h.position > first_key and not view.hints("comments", h.text)]
    for group in (before, [] if view.transposed else after):
        if group and merit(best := max(group, key=merit)) > 0:
            return best
    return None


def _is_name(view: View, cell: Cell) -> bool:
    text = to_text(cell)
    return view.hints("null_models", text) or (view.is_words(cell) and not view.hints("flags", text))


def are_statistics(label: Column) -> bool:
    """`mean`, `sd` and `max` of some scores are no models, nor are the `RMSE` and `MAE` of a model chosen by AIC."""
    texts = label.texts[:SAMPLE] if len(label.cells) <= SAMPLE else []
    return 2 * sum(label.vocabulary.hints("statistics", text) for text in texts) > len(texts)


def drop_continuations(draft: Draft) -> None:
    """A model may take a row for each coefficient, with its score repeated or left blank after the first."""
    label = draft.label
    if len(label.distinct) == len(draft.lines) or label.blanks:
        return
    figures = [column.cells for column in draft.columns if column.role in NUMBER_ROLES]
    details = [column.cells for column in draft.columns if column.role == "other"]
    runs = [list(rows) for _, rows in groupby(range(len(draft.lines)), key=label.keys.__getitem__)]

    def continues(row: int, first: int) -> bool:
        same_fit = all(cells[row] == cells[first] or is_blank(cells[row]) for cells in figures)
        return same_fit and any(cells[row] != cells[first] for cells in details)

    is_the_rule = len(draft.lines) - len(runs) > 1 and 2 * sum(len(rows) > 1 for rows in runs) >= len(runs)
    if is_the_rule and all(continues(row, rows[0]) for rows in runs for row in rows[1:]):
        draft.keep([rows[0] for rows in runs])
        draft.remarks.append("Rows that repeat a model and its score are read as one model.")


def complete_labels(view: View, draft: Draft, partition: Partition, headed: bool) -> None:
    """`GLM | age` and `GLM | area` are two models. Only a column `headed` as the models must tell them apart alone."""
    label = draft.label
    repeats = duplicates(partition, label.keys, range(len(partition)))
    if not label.blanks and not repeats:
        return
    own = filled_down(label.texts) if is_written_once(label.texts) else label.texts
    parts = {label.position: own}
    for column in _descriptions(draft, also_after=repeats > 1 or not headed) if all(own) or not headed else ():
        if duplicates(partition, column.keys, range(len(partition))) == len(partition) - len(set(partition)):
            continue  # it says nothing within a set
        parts[column.position] = column.texts
        labels = [" / ".join(filter(None, row)) for row in zip(*map(parts.__getitem__, sorted(parts)), strict=True)]
        if all(labels) and not duplicates(partition, list(map(key, labels)), range(len(labels))):
            draft.replace(label, label.with_meaning(label.meaning, labels))
            draft.remarks.append(f"Labels are joined from {len(parts)} columns.")
            return
    if not headed and label.header:
        labels = [f"{text} ({view.line_name(line)})".lstrip() for text, line in zip(own, draft.lines, strict=True)]
        draft.replace(label, label.with_meaning(label.meaning, labels))
        draft.remarks.append("No column tells the models apart, so their places do.")


def _descriptions(draft: Draft, also_after: bool) -> list[Column]:
    """The columns that may say more of a model: those before the scores, and then those of words after them.

    One label that comes twice is more likely a slip than a design, so `also_after` is false for it.
    """
    first_key = min(column.position for column in draft.columns if column.role in KEY_ROLES)

    def describes(column: Column) -> bool:
        if column.role not in ("other", "terms", "fixed_effects") or column.vocabulary.hints("comments", column.header):
            return False
        if any(is_words(cell, column.vocabulary) for cell in column.distinct):
            return also_after or column.position < first_key
        is_setting = all(len(to_text(cell)) <= _SHORT for cell in column.distinct)  # not an estimate
        return column.position < first_key and is_setting and not _is_index(column)

    return list(filter(describes, draft.columns))


def _is_index(column: Column) -> bool:
    return len(column.distinct) == len(column.cells) and counts_up(column.cells)

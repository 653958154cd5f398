"""What the models are called."""

from collections.abc import Sequence
from itertools import compress, groupby, pairwise

from xlaic.reading.cells import Cell, is_blank, key, to_text, without_emphasis
from xlaic.reading.column import SAMPLE, Column
from xlaic.reading.models.draft import Draft, groups
from xlaic.reading.models.group_names import kind_of_groups, mentions
from xlaic.reading.models.groups import lie_far_apart
from xlaic.reading.models.headers import Header, Heading
from xlaic.reading.models.partitions import duplicates, for_each_row, joined_names
from xlaic.reading.models.view import RANKING_ROLES, View, is_words, mostly
from xlaic.reading.models.winners import holds_winners
from xlaic.reading.numerals import is_numeral, to_number
from xlaic.reading.vocabulary import FORCED, NUMBER_ROLES, RESULT_ROLES

_SHORT = 4  # characters in a setting such as 0.25; an estimate has more
_LONGEST_COUNT = 9  # digits; more make an identifier
_MAY_LABEL = ("other", "method", "terms", "fixed_effects", "k", "n")
_CORNERS = ("criterion", "measure", "likelihood")  # say what the rows of a transposed table are


def counts_up(cells: Sequence[Cell]) -> bool:
    """Whether these are 1, 2, 3 or (1), (2), (3), from whatever start."""
    texts = [to_text(cell).strip("().-") for cell in cells]
    if len(texts) < 2 or not all(text.isdecimal() and len(text) <= _LONGEST_COUNT for text in texts):
        return False
    return int(texts[1]) == int(texts[0]) + 1


def may_label(view: View, header: Header, heading: Heading) -> bool:
    if view.transposed and heading.role in _CORNERS:
        return not any(map(view.names_score, view.under(header.bottom, heading.position)))
    return heading.role in _MAY_LABEL and heading.meaning.rank != FORCED


def label_heading(view: View, header: Header, rows: slice) -> Heading | None:
    """The column headed as the models, or else the one that best tells the scored rows apart."""
    for heading in header.having("model"):
        if heading.meaning.rank <= 0 or not all(map(is_blank, view.columns[heading.position][rows])):
            return heading
    for heading in header.having("other"):
        if holds_winners(view, heading.text, view.under(header.bottom, heading.position)):
            return heading
    scores = header.having(*RANKING_ROLES)
    first_score = min(heading.position for heading in scores)
    scored = [is_numeral(cell) for cell in view.columns[scores[0].position][rows]]
    figures = [to_number(cell) or 0.0 for cell in compress(view.columns[scores[0].position][rows], scored)]

    def merit(heading: Heading) -> float:
        cells = list(compress(view.columns[heading.position][rows], scored))
        if _name_populations(view, cells, figures):
            return 0
        return _merit(view, heading, cells, heading is header.headings[0], heading.position < first_score)

    choices = [heading for heading in header.headings if may_label(view, header, heading)]
    if not header.having(*RESULT_ROLES):  # only the author's own results show that species were ranked as models
        choices = [heading for heading in choices if not view.hints("set_headers", heading.text)]
    best = max((h for h in choices if h.position < first_score and merit(h)), key=merit, default=None)
    if best or view.transposed:
        return best
    after = [h for h in choices if h.position > first_score and not view.hints("comments", h.text)]
    return max(filter(merit, after), key=merit, default=None)


def _name_populations(view: View, cells: list[Cell], scores: list[float]) -> bool:
    """True if each entry is no choice of model, and comes with several scores that lie together, far from the rest."""
    parts = sorted([scores[row] for row in rows] for rows in groups(cells, range(len(cells))))
    if (
        len(parts) < 2
        or min(map(len, parts)) < 2
        or kind_of_groups(view.vocabulary, list(map(to_text, cells))) == "choice"
    ):
        return False
    are_apart = all(lie_far_apart([max(low), min(high)]) for low, high in pairwise(parts))
    return are_apart and not any(map(lie_far_apart, parts))


def _merit(view: View, heading: Heading, cells: list[Cell], is_first: bool, is_before_scores: bool) -> float:
    """How well a column's cells would serve as labels: 0 if not at all, and more for names than for numbers."""
    filled = [cell for cell in cells if not is_blank(cell)]
    if len(filled) <= len(cells) / 2:
        return 0
    if words := {key(cell) for cell in filled if _is_name(view, cell)}:
        return 2 * len(words) if len(words) > 1 or len(cells) == 1 else 0
    leads = is_first and all(to_text(cell).isdecimal() for cell in filled)
    distinct = len(set(filled))
    if heading.role == "other":
        is_size = mentions(view.vocabulary, "records", heading.text)
        serves = (leads and not is_size) or (is_before_scores and counts_up(filled))
    else:  # k or n
        serves = leads and distinct == len(cells)
    return distinct - 0.5 if serves else 0


def _is_name(view: View, cell: Cell) -> bool:
    text = to_text(cell)
    is_worded = view.is_words(cell) and not is_numeral(text.strip("()"))  # (-9.1) is a t statistic
    return view.hints("null_models", text) or (is_worded and not view.hints("flags", text))


def are_statistics(label: Column) -> bool:
    """True if most labels are such as `mean`, `sd` or `RMSE`, which name no models."""
    return len(label.cells) <= SAMPLE and mostly(label.vocabulary.hints("statistics", text) for text in label.texts)


def drop_emphasis(draft: Draft) -> None:
    """Let `**Gamma**` be Gamma."""
    label = draft.label
    if any(isinstance(cell, str) and without_emphasis(cell.strip()) != cell.strip() for cell in label.distinct):
        draft.relabel(list(map(without_emphasis, label.texts)))


def drop_continuations(draft: Draft) -> None:
    """Keep only the first row of each model, where models take a row for each coefficient."""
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
        draft.remark("Rows that repeat a model and its score are read as one model.")


def complete_labels(view: View, draft: Draft, headed: bool) -> None:
    """Join further columns to labels that repeat, as in `GLM | age` and `GLM | area`, or else add their places."""
    label, partition = draft.label, draft.partition
    repeats = duplicates(partition, label.keys, range(len(partition)))
    if not label.blanks and not repeats:
        return
    own = for_each_row(label.texts)
    # One label that comes twice is more likely a slip than a design.
    descriptions = _descriptions(draft, also_after=repeats > 1 or not headed)
    if (all(own) or not headed) and _join_labels(draft, own, descriptions):
        return
    if not headed and label.header:
        labels = [f"{text} ({view.line_name(line)})".lstrip() for text, line in zip(own, draft.lines, strict=True)]
        draft.relabel(labels)
        draft.remark("No column tells the models apart, so their places do.")


def _join_labels(draft: Draft, own: Sequence[str], descriptions: list[Column]) -> bool:
    """Add descriptions to the labels until they tell the models apart. Returns False if they never do."""
    label, partition, rows = draft.label, draft.partition, range(len(draft.lines))
    parts = {label.position: own}
    for column in descriptions:
        parts[column.position] = for_each_row(column.texts)
        labels = joined_names([parts[position] for position in sorted(parts)])
        if all(labels) and not duplicates(partition, list(map(key, labels)), rows):
            draft.relabel(labels)
            draft.remark(f"Labels are joined from {len(parts)} columns.")
            return True
    return False


def _descriptions(draft: Draft, also_after: bool) -> list[Column]:
    """The columns that may say more of a model: those before the scores and, if asked, those of words after them."""
    first_score = min(column.position for column in draft.columns if column.role in RANKING_ROLES)

    def describes(column: Column) -> bool:
        if column.role not in ("other", "terms", "fixed_effects") or column.vocabulary.hints("comments", column.header):
            return False
        if any(is_words(cell, column.vocabulary) for cell in column.distinct):
            return also_after or column.position < first_score
        is_setting = all(len(to_text(cell)) <= _SHORT for cell in column.distinct)
        is_index = len(column.distinct) == len(column.cells) and counts_up(column.cells)
        return column.position < first_score and is_setting and not is_index

    return list(filter(describes, draft.columns))

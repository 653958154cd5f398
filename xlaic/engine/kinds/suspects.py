"""Whether what the reader set aside, or could not place, may matter after all. The scores are the evidence."""

import math
import re
from collections.abc import Iterator, Sequence

from xlaic.engine import rescaling
from xlaic.engine.kinds.hit import Hit, Options
from xlaic.engine.kinds.implied_sizes import MOST_PER_RECORD, implied_n
from xlaic.engine.phrases import names, quoted, typed_option
from xlaic.engine.scoring import Group
from xlaic.reading.cells import Cell
from xlaic.reading.column import Column
from xlaic.reading.models.group_names import mentions
from xlaic.reading.numerals import YEARS, show
from xlaic.reading.vocabulary import FORCED, Meaning

SCALE_SHARE = 0.05  # of a score; a transformed fit that lies nearer to the others has had its Jacobian added
_FEWEST_RECORDS = 5
_LEAST_PER_RECORD = 0.03  # of a score, for a rare event
_MATERIAL = 10  # points of score; sound rivals often lie closer, so that a smaller shift is not told from chance
_NEAR_N = 0.1  # as a share; an n that rounded scores imply is no sharper
_LONGEST_TEXT = 200


def doubt(group: Group, options: Options) -> Iterator[Hit]:
    """Finds the models of which the reader has the given doubt."""
    for row, line in enumerate(group.table.lines if group.table.account.doubts else ()):
        about, fields = group.table.account.doubts.get(line, ("", {}))
        if about == options["about"]:
            yield Hit(row, group.columns["model"], fields)


def _set_aside(group: Group) -> list[Column]:
    """The columns with no role that differ between the models, and that the user has not vouched for."""
    columns = (column for column in group.table.all_columns if column.role == "other")
    return [column for column in columns if column.meaning.rank != FORCED and len(column.distinct) > 1]


def _possible_counts(group: Group) -> Iterator[Column]:
    for column in _set_aside(group):
        vocabulary, counts = column.vocabulary, column.with_meaning(Meaning("n"))
        numbers = [number for number in counts.written if not math.isnan(number)]
        if not numbers or not all(number >= _FEWEST_RECORDS and number.is_integer() for number in numbers):
            continue
        are_years = all(int(number) in YEARS for number in numbers)
        is_other = mentions(vocabulary, "not_counts", column.header) or vocabulary.hints("comments", column.header)
        if not is_other and (not are_years or mentions(vocabulary, "records", column.header)):
            yield counts


def sets_beside_counts(group: Group) -> Iterator[range]:
    """Fingerprints show the records themselves, and then nothing need be guessed."""
    if "fingerprint" not in group.columns and not group.table.relative and group.once(_possible_counts):
        yield from (range(start, stop) for start, stop in group.table.spans())


def count_in_column(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Whole numbers to which the scores are in proportion, as they are to the number of records."""
    for column in group.once(_possible_counts):
        camps: dict[float, list[int]] = {}
        for row in rows:
            if math.isfinite(column.numbers[row] + group.scores[row]) and column.numbers[row] > 0:
                camps.setdefault(column.numbers[row], []).append(row)
        if len(camps) < 2 or not _may_be_n(group, column, camps):
            continue
        usual = max(camps, key=lambda size: (len(camps[size]), size))
        fields = {"column": quoted(column.header), "others": names(group.table, camps[usual]), "other": show(usual)}
        fields["set_aside"] = typed_option("--column", f"other={column.header}")
        odd = sorted(row for size, own in camps.items() if size != usual for row in own)
        yield from (Hit(row, column, fields) for row in odd)


def _may_be_n(group: Group, column: Column, camps: dict[float, list[int]]) -> bool:
    """The more the header and the values speak for it, the rougher the proportion may be."""
    most = max(camps)
    is_headed = mentions(column.vocabulary, "records", column.header)
    n = group.number("n", camps[most][0]) if "n" in group.columns else implied_n(group, camps[most][0])
    if not is_headed and abs(n / most - 1) > _NEAR_N:
        return False
    is_repeated = any(len(rows) > 1 for rows in camps.values())
    leeway, least_shift = (3, 0) if is_headed else (2.5, _MATERIAL) if is_repeated else (1.8, 2 * _MATERIAL)
    best = {size: min(group.scores[row] for row in rows) for size, rows in camps.items()}
    rate = best[most] / most
    if not _LEAST_PER_RECORD < abs(rate) < MOST_PER_RECORD or abs(rate) * (most - min(camps)) < least_shift:
        return False
    # A deviance or another criterion moves point for point with the scores.
    if not is_headed and all(abs(best[most] - best[size] - (most - size)) <= _MATERIAL / 2 for size in camps):
        return False

    def is_in_proportion(size: float) -> bool:
        shifts = (group.scores[row] - best[size] for row in camps[most])
        return any(1 / leeway < shift / (rate * (most - size)) < leeway for shift in shifts)

    return all(map(is_in_proportion, camps.keys() - {most}))


def words_show_scale(group: Group, rows: range, options: Options) -> Iterator[Hit]:
    """Models of which some text says that they are on another scale than the rest, and whose scores lie apart.

    The name of a pattern's group that matches is the scale. `shares` asks for a wider gap where the words say less.
    """
    texts = group.once(_descriptions)
    camps: dict[str, list[tuple[int, str]]] = {}
    for row in rows:
        if re.search(options["ignore"], texts[0][row]) or rescaling.is_rescaled(group, row):
            continue
        matches = (re.search(pattern, column[row]) for pattern in options["patterns"] for column in texts)
        match = next(filter(None, matches), None)
        scale = match.lastgroup if match else None
        camps.setdefault(scale or "none", []).append((row, match[scale] if match and scale else ""))
    if len(camps) < 2:
        return
    rest = [row for row, _ in camps.pop("none" if "none" in camps else next(iter(camps)))]
    for scale, camp in camps.items():
        share = options["shares"].get(scale, SCALE_SHARE)
        if lie_apart([group.scores[row] for row, _ in camp], [group.scores[row] for row in rest], share):
            yield from (Hit(row, None, {"others": names(group.table, rest), "words": quoted(w)}) for row, w in camp)


def _descriptions(group: Group) -> Iterator[list[str]]:
    """The labels, and then every other text about the models. A yes says what its header says."""
    named = [group.columns[role] for role in ("model", "terms") if role in group.columns]
    for column in named + _set_aside(group):
        if column in named or not mentions(column.vocabulary, "choice_headers", column.header):
            yes = set() if column in named else {cell for cell in column.distinct if _says_yes(column, cell)}
            cells = zip(column.cells, column.texts, strict=True)
            yield [(column.header if cell in yes else text)[:_LONGEST_TEXT] for cell, text in cells]


def _says_yes(column: Column, cell: Cell) -> bool:
    return len(column.distinct) == 2 and column.vocabulary.value("use", cell) == "yes"


def lie_apart(ours: Sequence[float], theirs: Sequence[float], share: float = SCALE_SHARE) -> bool:
    gap = max(min(ours) - max(theirs), min(theirs) - max(ours))
    return gap > share * min(map(abs, theirs))

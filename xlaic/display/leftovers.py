"""What is left of a workbook's sample among a user's own entries.

The workbook keeps its sample as JSON in the setting `sample`: the cells of each column that tells, by its place.
"""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from xlaic.display.inputs import Inputs, InputTable
from xlaic.engine.findings import Finding
from xlaic.engine.phrases import listed, quoted
from xlaic.reading.cells import Cell, key, to_cell

_FEW_EDITS = 3  # cells, each in a row of its own
_RUN = 30  # cells; so many in the sample's order are no accident, wherever they stand
_MOSTLY = 0.9
_NO_CHANCE = 1e-4  # that a user's own column agrees so well with the sample's
_TELLING_LENGTH = 8  # letters; nobody has a figure or a name as long as this by chance


def leftovers(inputs: Inputs) -> Iterator[Finding]:
    """Figures of the sample beside other entries are an error. Its names and settings are a point to weigh."""
    figures, names, settings = _stored(inputs)
    if not figures:
        return
    table, rules = inputs.first, inputs.rules
    columns = figures | names
    sample_rows = set(zip_longest(*columns.values(), fillvalue=""))
    rows = {row: tuple(key(table.at(row, place)) for place in columns) for row in range(1, len(table.rows))}
    intact = [row for row, cells in rows.items() if cells in sample_rows]
    own = [cells for cells in rows.values() if any(cells) and cells not in sample_rows]
    if not own:
        return
    if intact and len(intact) + len(own) <= len(sample_rows) and _are_edits(own, sample_rows):
        yield rules.report("sample-edited", where=table.sheet)
    elif intact:
        yield rules.report("sample-mixed", where=table.sheet, left=_rows_in_words(table, intact))
    elif left := _columns_left(table, figures) or _columns_moved(table, figures):
        yield rules.report("sample-mixed", where=table.sheet, left=f"its {listed(left)}")
    else:
        left = [f"{header} on {table.sheet}" for header in _columns_left(table, names)]
        kept = [inputs.entry(name) for name, value in settings.items() if key(inputs.entry(name).value) == key(value)]
        left += [f"{quoted(entry.label)} on {entry.sheet}" for entry in kept]
        if left:
            yield rules.report("sample-described", left=listed(left))


def _stored(inputs: Inputs) -> tuple[dict[int, list[str]], dict[int, list[str]], dict[str, Cell]]:
    """The columns of figures and of names, as keys, and the settings. All are empty if there was no sample."""

    def as_keys(columns: Mapping[str, Sequence[object]]) -> dict[int, list[str]]:
        return {int(place): [key(to_cell(value)) for value in values] for place, values in columns.items()}

    try:
        sample = json.loads(inputs.text("sample"))
        settings = {name: to_cell(value) for name, value in sample["settings"].items()}
        return as_keys(sample["figures"]), as_keys(sample["names"]), settings
    except (ValueError, TypeError, KeyError, AttributeError):
        return {}, {}, {}


def _are_edits(own: Sequence[tuple[str, ...]], sample_rows: set[tuple[str, ...]]) -> bool:
    def edits(cells: tuple[str, ...]) -> int:
        return min(sum(ours != theirs for ours, theirs in zip(cells, row, strict=True)) for row in sample_rows)

    return len(own) <= min(_FEW_EDITS, len(sample_rows) // 4) and all(edits(cells) == 1 for cells in own)


def _rows_in_words(table: InputTable, rows: Sequence[int]) -> str:
    first, last = (table.corner.row + row + 1 for row in (rows[0], rows[-1]))
    if len(rows) == 1:
        return f"row {first}"
    return f"rows {first} to {last}" if last - first < len(rows) else f"{len(rows)} of the rows from {first} to {last}"


def _columns_left(table: InputTable, columns: Mapping[int, Sequence[str]]) -> list[str]:
    return [
        f"column {quoted(table.entry(0, place).label)}" for place in columns if _is_left(table, place, columns[place])
    ]


def _columns_moved(table: InputTable, figures: Mapping[int, Sequence[str]]) -> list[str]:
    """The columns that hold a run of the sample's figures, after rows or columns were inserted or deleted."""

    def runs(cells: Sequence[str], size: int) -> set[tuple[str, ...]]:
        return {tuple(cells[start : start + size]) for start in range(len(cells) - size + 1)}

    size = min(_RUN, max(map(len, figures.values())) // 2)
    sample_runs = {run for cells in figures.values() for run in runs(cells, size) if len(set(run)) > 1}
    columns = {place: [key(cell) for cell in cells] for place, cells in enumerate(zip(*table.rows[1:], strict=False))}
    places = [place for place, cells in columns.items() if any(cells) and sample_runs & runs(cells, size)]
    return [f"column {quoted(table.entry(0, place).label)}" for place in places]


def _is_left(table: InputTable, place: int, sample: Sequence[str]) -> bool:
    """Whether a run of the column's cells stands as in the sample, which a paste above it may have cut short."""
    if not sample:
        return False
    counts = Counter(sample)
    cells = [key(table.at(row, place)) for row in range(1, len(sample) + 1)]
    pairs = [(cell, original) for cell, original in zip(cells, sample, strict=True) if cell]
    same = [cell for cell, original in pairs if cell == original]
    last_change = max((row for row, (cell, original) in enumerate(pairs) if cell != original), default=-1)
    evidence = same if len(same) >= _MOSTLY * len(pairs) else [cell for cell, _ in pairs[last_change + 1 :]]
    chances = (_NO_CHANCE if len(cell) >= _TELLING_LENGTH else counts[cell] / len(sample) for cell in evidence)
    is_one_round_figure = len(set(evidence)) == 1 and len(evidence[0]) < _TELLING_LENGTH  # as a column of zeros is
    return math.prod(chances) <= _NO_CHANCE and not is_one_round_figure

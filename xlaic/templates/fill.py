"""The compare template, holding a user's candidate table in place of the sample."""

import math
from collections.abc import Iterator, Sequence

from xlaic.engine.rules import load_rules
from xlaic.engine.verdict import judge
from xlaic.errors import XlaicError
from xlaic.reading.cells import Cell, Logical, is_blank, key, to_text
from xlaic.reading.column import Column
from xlaic.reading.models import read_table
from xlaic.reading.vocabulary import NUMBER_ROLES, RESULT_ROLES, Vocabulary
from xlaic.templates.build import compare, computed, fits
from xlaic.templates.build.page import Contents
from xlaic.templates.build.plain_values import add_plain_values, frozen
from xlaic.templates.capacity import TEMPLATES

MOST_FITS, SPARE_ROWS = 500, 5
_KEYS = {column.header: column.key for column in fits.COLUMNS}


def fill_compare(rows: Sequence[Sequence[Cell]]) -> bytes:
    """Return the computed workbook. Unknown columns are carried along, and stated deltas and weights are left out."""
    rules = load_rules()
    if len({len(row) for row in rows}) > 1:
        raise XlaicError("The table's rows differ in length.")
    table = read_table(rows, rules.vocabulary)
    by_line: dict[int, dict[str, Cell]] = {}
    extras: dict[int, str] = {}
    parts = [table] if table.excluded is None else [table, table.excluded]
    for part in parts:
        for column in part.all_columns:
            if column.role in RESULT_ROLES:
                continue
            for line, cell in zip(part.lines, _cells(column), strict=True):
                record = by_line.setdefault(line, {})
                if not is_blank(cell):
                    record[_place(column, extras, column in part.twins)] = cell
    records = [by_line[line] for line in sorted(by_line)]
    if not 1 <= len(records) <= MOST_FITS:
        raise XlaicError(f"The compare template takes 1 to {MOST_FITS} models, and the table has {len(records):,}.")
    named = table.columns.get("criterion")
    _file_scores(records, _place(named, extras, False) if named else "", rules.vocabulary)
    # Where the engine settles on no criterion, that cell is left empty, and the flag asks for one.
    settings: dict[str, Cell] = {"criterion": judge(table, rules)[0].criterion}
    if len(table.names) > 1:
        settings["set_shown"] = table.names[0]
    usual = TEMPLATES["compare"]
    contents = Contents(settings, {"fit": records}, {_extra_key(place): header for place, header in extras.items()})
    book = compare.build(usual.rows, max(usual.models, len(records) + SPARE_ROWS), contents)
    add_plain_values(book)
    return frozen(computed(book))


def _cells(column: Column) -> Iterator[Cell]:
    """The column's cells in standard form, since Fits has its own headers, and so no column for -2 loglik."""
    for row, cell in enumerate(column.cells):
        if column.role in NUMBER_ROLES and not math.isnan(column.numbers[row]):
            yield column.numbers[row]
        elif column.role in ("use", "transform"):
            yield column.vocabulary.value(column.role, cell) or cell
        elif isinstance(cell, Logical):
            yield to_text(cell)
        else:
            yield cell


def _place(column: Column, extras: dict[int, str], is_twin: bool) -> str:
    """The key of the column of Fits that takes this column. One that Fits lacks is added to `extras`."""
    if column.role == "score":
        return "score"
    if not is_twin and (place := _KEYS.get("rescale" if key(column.header) == "rescale" else column.role)):
        return place
    extras.setdefault(column.position, column.header)
    return _extra_key(column.position)


def _extra_key(position: int) -> str:
    return f"extra_{position}"


def _file_scores(records: Sequence[dict[str, Cell]], criterion_key: str, vocabulary: Vocabulary) -> None:
    """Put each `score` in the column of the criterion that its row names."""
    for record in records:
        if "score" not in record:
            continue
        if criterion := vocabulary.criterion(record.get(criterion_key)):
            record.setdefault(fits.STATED[criterion.name], record["score"])
        elif record.get("use") != "no":
            raise XlaicError("The table does not say what its scores are. Head their column AIC, BIC or the like.")

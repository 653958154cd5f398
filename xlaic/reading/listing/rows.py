"""What the records of a listing look like, and so which rows are empty, are notes, or are not like a record."""

import re
import string
from collections import Counter
from collections.abc import Iterable
from enum import Enum

import numpy as np

from xlaic.reading.cells import Cell, is_blank, to_text
from xlaic.reading.listing.entries import Entries
from xlaic.reading.listing.layout import words
from xlaic.reading.numerals import is_numeral

_SAMPLE = 500  # records, spread over the table
NO_DIGITS = str.maketrans("", "", string.digits)
_REFERENCE = re.compile(r"[^\W\d_]+[\w/.-]*[0-9][\w/.-]*")  # CL-1001
_PHRASE = re.compile(r"[^\W\d]{3,}[ :]")
# A number that could be an amount: not part of a code or a date, and no day, year or percentage.
_FIGURE = re.compile(r"(?<![\w/.:-])(?!(?:19|20)[0-9]{2}\b(?![.,][0-9]))[0-9][0-9,]*[0-9.][0-9]+(?![\w/%:-]|\.[0-9])")
_SEPARATED = re.compile(r"[;|\t][0-9]")
_WORDS_IN_SENTENCE = 4
_MOST_SENTENCES_WITH_FIGURES = 3


class Shape(Enum):
    BLANK, NUMBER, CODE, WORDS = range(4)


def shape_of(cell: Cell) -> Shape:
    if is_blank(cell):
        return Shape.BLANK
    if is_numeral(cell):
        return Shape.NUMBER
    text = to_text(cell)
    return Shape.CODE if any(map(str.isdigit, text)) and not _PHRASE.match(text) else Shape.WORDS


class Likeness:
    """The shape of cell that most records have in each column, apart from the columns that are often left blank."""

    def __init__(self, entries: Entries, measure: str) -> None:
        self.entries = entries
        places = entries.layout.places
        rows = np.flatnonzero(~np.isnan(entries.numbers[measure]))
        sample = rows[:: 1 + len(rows) // _SAMPLE]
        passed_over = {places.get(role) for role in (measure, "limit", "to", "count", "censored")}
        self.usual: dict[int, Shape] = {}
        self.numeric = set(places.values())  # the columns in which a record may have a number
        references = []
        for place in sorted(set(entries.layout.block) - passed_over):
            cells = entries.cells(place, sample)
            shapes = Counter(map(shape_of, cells))
            self.numeric |= {place} if shapes[Shape.NUMBER] else set()
            for shape, count in shapes.items():
                if shape is not Shape.BLANK and 2 * count > len(sample):
                    self.usual[place] = shape
            codes = [text for text in map(to_text, cells) if _REFERENCE.fullmatch(text)]
            if 2 * len(set(codes)) > len(sample):
                references.append((place, {code.translate(NO_DIGITS) for code in codes}))
        # The column that names a record, and its entries without their digits if they are references.
        self.key, self.stems = references[0] if references else (next(iter(self.usual), None), set())
        self.has_references = any(self.usual[place] is not Shape.WORDS for place in self.usual.keys() - places.values())

    def differences(self, row: int) -> tuple[int, ...]:
        cells = self.entries.body[row]
        return tuple(place for place, shape in self.usual.items() if shape_of(cells[place]) is not shape)

    def holds_a_record(self, texts: dict[int, str]) -> bool:
        """Whether a reference has figures after it in its own cell, or a figure has slipped into a column of text."""
        first, *rest = texts.get(self.key or 0, "").split() or [""]
        if first.translate(NO_DIGITS) in self.stems and any(map(is_numeral, rest)):
            return True
        is_named = self.key in texts and len(texts) > 1
        strays = (text for place, text in texts.items() if place not in self.numeric and is_numeral(text))
        return is_named and any(map(_FIGURE.search, strays))

    def is_alien(self, row: int) -> bool:
        """Whether the row lacks a record's name, and half of all that a record has."""
        cells = self.entries.body[row]
        lacking = [place for place in self.differences(row) if shape_of(cells[place]) in (Shape.BLANK, Shape.WORDS)]
        return self.key in lacking and 2 * len(lacking) >= len(self.usual)


def sort_wordy_rows(entries: Entries, likeness: Likeness) -> tuple[list[int], list[int], list[int]]:
    """Of the rows with no number in any role: the empty ones, the notes, and those whose text holds a figure.

    The rest are records that lack their numbers.
    """
    has_number = np.any([np.isfinite(numbers) for numbers in entries.numbers.values()], axis=0)
    has_number &= ~np.all(list(entries.blank.values()), axis=0)
    last = np.flatnonzero(has_number).max(initial=-1)
    empty, notes, unsplit, sentences = (list[int]() for _ in range(4))
    is_apart = False  # under the records, and parted from them
    for row in np.flatnonzero(~has_number).tolist():
        texts = entries.texts(row)
        said = words(" ".join(texts.values()))
        is_unread = texts.keys().isdisjoint(entries.layout.places.values())
        is_unlike = len(texts) == 1 or likeness.is_alien(row) or not likeness.has_references
        if not texts:
            empty.append(row)
        elif row == 0 and _gives_units(entries, texts):
            notes.append(row)
        elif is_unread and likeness.holds_a_record(texts):
            unsplit.append(row)
        elif not is_unlike:
            pass
        elif row > last and said and entries.vocabulary.hints("remark_words", said[0]):
            notes.append(row)
        elif not _holds_figure(texts.values(), likeness, row):
            is_aside = is_unread and (likeness.is_alien(row) or _is_heading(texts, likeness))
            notes += [row] if is_aside or (is_apart and len(said) > 1) else []
        elif row > last and len(said) >= _WORDS_IN_SENTENCE and not is_numeral([*texts.values()][-1].split()[-1]):
            sentences.append(row)
        elif is_unread:
            unsplit.append(row)
        is_apart = row > last and (is_apart or not texts or notes[-1:] == [row])
    if len(sentences) > _MOST_SENTENCES_WITH_FIGURES:
        return empty, notes, sorted(unsplit + sentences)
    return empty, sorted(notes + sentences), unsplit


def _gives_units(entries: Entries, texts: dict[int, str]) -> bool:
    """Whether a row has a unit such as "EUR thousands", and no figure, where the amount belongs."""
    text = texts.get(entries.layout.places[entries.layout.form.main], "")
    unit = entries.vocabulary.unit(text)
    is_unit = unit.is_currency or (unit.size != 1 and not unit.base)
    return is_unit and set(text).isdisjoint("123456789")


def _is_heading(texts: dict[int, str], likeness: Likeness) -> bool:
    """Whether a row holds one text, of another shape than the records have there, as "2021" above "C-001" is."""
    (place, text), *others = texts.items()
    return not others and shape_of(text) is not likeness.usual.get(place, Shape.BLANK)


def _holds_figure(texts: Iterable[str], likeness: Likeness, row: int) -> bool:
    """A record's own number, such as 100234, is its name and no figure."""
    is_named = likeness.key is not None and likeness.usual[likeness.key] is Shape.NUMBER
    if is_named and likeness.key not in likeness.differences(row):
        return False
    return any(_FIGURE.search(text) or _SEPARATED.search(text) for text in texts)

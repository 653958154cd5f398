"""The names of groups: where one may stand in a label, and whether it names a population or a choice of model."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from xlaic.reading.column import SAMPLE
from xlaic.reading.vocabulary import Vocabulary

Kind = Literal["population", "choice", "vague", "unknown"]  # vague: a letter, Q1, or nothing at all

_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=\d)")  # as in LCMen
_WORD = re.compile(r"([^\W_]+|[+*^~×])")
_OPERATORS = ("+", "*", "^", "~", "×")
_SEPARATORS = ("", "(", ")", "[", "]", " - ", "–", "—", "_", ":", "/", ",", ";", "|", ".", "-", " ")  # "" is any
_INDEX = re.compile(r"[a-z]?\d*")
_NUMBERED_MODEL = re.compile(r"([mv]|model ?)\d+$|[1-9](?!st|nd|rd|th) ?[a-z]")  # M2, 3 classes
_LARGEST_ORDER = 30  # up to here a bare number counts lags or components; above, it is a year, an age or a threshold


class Words(NamedTuple):
    texts: list[str]
    separators: list[str]  # what stands between each word and the next


class Split(NamedTuple):
    """Each label of a set as the name of a group, and what is left to name the model."""

    groups: Sequence[str]
    models: Sequence[str]


Picker = Callable[[Words], Sequence[int]]  # the places of the words that name the group


@lru_cache(maxsize=4096)
def words_in(text: str) -> Words:
    pieces = _WORD.split(_JOINT.sub("\0", text))
    return Words(pieces[1::2], pieces[2:-1:2])


@lru_cache(maxsize=4096)
def mentions(vocabulary: Vocabulary, hint: str, text: str) -> bool:
    """True if the text, or a word of it, is in one of the lists of hints."""
    return vocabulary.hints(hint, text) or any(vocabulary.hints(hint, word) for word in words_in(text).texts)


def name_a_population(vocabulary: Vocabulary, labels: Iterable[str]) -> bool:
    """True if any word of any label does."""
    words = set(_WORD.findall(_JOINT.sub(" ", " ".join(labels))))
    return any(vocabulary.hints("populations", word) for word in words if word.isalpha())


def kind_of_groups(vocabulary: Vocabulary, names: Sequence[str]) -> Kind:
    """What the groups are, to judge by their names. Half of the names are enough, since a list never has them all."""
    return _kind_of_distinct(vocabulary, tuple(dict.fromkeys(map(str.casefold, names)))[:SAMPLE])


@lru_cache(maxsize=256)  # the sets of one table tend to have the same groups
def _kind_of_distinct(vocabulary: Vocabulary, distinct: tuple[str, ...]) -> Kind:
    if {"m", "f"} <= set(distinct) <= {"m", "f", "u", "all", "total"}:
        return "population"
    kinds = [_kind_of_name(vocabulary, name) for name in distinct]
    populations = {tuple(w for w in words_in(name).texts if vocabulary.hints("populations", w)) for name in distinct}
    if kinds.count("population") >= len(kinds) / 2 and len(populations - {()}) > 1:
        return "population"
    if kinds.count("choice") >= len(kinds) / 2:
        return "choice"
    return "vague" if "vague" in kinds else "unknown"


def _kind_of_name(vocabulary: Vocabulary, name: str) -> Kind:
    words = words_in(name).texts
    nouns = [word for word in words if vocabulary.hints("set_headers", word) or vocabulary.hints("factors", word)]
    if is_choice(vocabulary, name) or _NUMBERED_MODEL.match(name) or any(word in _OPERATORS for word in words[:-1]):
        return "choice"
    if mentions(vocabulary, "populations", name):
        return "population"
    if nouns:  # `region` is a predictor, but `region 2` may be a part of the data
        return "choice" if nouns == words else "unknown"
    if words and all(word.isdecimal() and float(word) <= _LARGEST_ORDER for word in words):
        return "choice"
    return "vague" if _INDEX.fullmatch(name) and not name.isdecimal() else "unknown"


def is_choice(vocabulary: Vocabulary, text: str) -> bool:
    return mentions(vocabulary, "families", text) or mentions(vocabulary, "model_choices", text)


@lru_cache(maxsize=64)  # sets and tables tend to have the same labels
def label_splits(vocabulary: Vocabulary, labels: tuple[str, ...]) -> list[Split]:
    """Every way to read the names of two or more groups in these labels, except those that name choices of model."""

    def not_of_a_model(words: Words) -> list[int]:
        return [place for place, word in enumerate(words.texts) if not is_choice(vocabulary, word)]

    def of_a_population(words: Words) -> list[int]:
        return [place for place, word in enumerate(words.texts) if vocabulary.hints("populations", word)]

    # A long list is tried on a sample first, where most ways fail or prove to be the same.
    sample = list(map(words_in, labels[:: len(labels) // SAMPLE + 1]))
    pickers: list[Picker] = [of_a_population] if all(map(of_a_population, sample)) else []
    if any(words.separators for words in sample):
        pickers += [*_pickers(sample), not_of_a_model]
    ways: dict[Split, Picker] = {}
    for pick in pickers:
        split = _split(vocabulary, sample, pick)
        if split and (pick is of_a_population or all(split.models)):
            ways.setdefault(split, pick)
    if len(sample) == len(labels) or not ways:
        return list(ways)
    everyone = list(map(words_in, labels))
    return [split for pick in ways.values() if (split := _split(vocabulary, everyone, pick))]


def _pickers(labels: Sequence[Words]) -> Iterator[Picker]:
    between = {each for words in labels for each in words.separators}
    for separator in _SEPARATORS:
        if any(separator in each for each in between):
            for part in (slice(1), slice(-1, None), slice(1, None), slice(-1), slice(1, -1)):
                yield partial(_places, separator, part)


def _places(separator: str, part: slice, words: Words) -> list[int]:
    """The words in some of the pieces into which a separator cuts a label. A label with no separator gives none."""
    pieces = [[0]]
    for place, between in enumerate(words.separators, 1):
        if separator in between:
            pieces.append([])
        pieces[-1].append(place)
    return [place for piece in pieces[part] for place in piece] if len(pieces) > 1 else []


def _split(vocabulary: Vocabulary, labels: Sequence[Words], pick: Picker) -> Split | None:
    """None if the picked words are terms of a formula, choices of model, or the same in every label."""
    groups, models = [], []
    for words in labels:
        places = pick(words)
        if _are_terms(vocabulary, words.texts, places):
            return None
        groups.append(" ".join(words.texts[place] for place in places))
        models.append(" ".join(word for place, word in enumerate(words.texts) if place not in places))
    if len(set(map(str.casefold, groups))) < 2 or kind_of_groups(vocabulary, groups) == "choice":
        return None
    return Split(tuple(groups), tuple(models))


def _are_terms(vocabulary: Vocabulary, words: Sequence[str], places: Sequence[int]) -> bool:
    """True if an operator, or a word such as `with`, ties the picked words to the rest of the label."""
    before = [words[place - 1] for place in places if place > 0]
    after = [words[place + 1] for place in places if place + 1 < len(words)]
    return any(word in _OPERATORS or vocabulary.hints("joiners", word) for word in before) or "+" in after

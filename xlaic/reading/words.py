"""The words of a header or a label."""

from xlaic.reading.patterns import pattern

_WORD = pattern(r"[^\W_]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)

"""Whether a row sums up others, by its label and by its arithmetic. Models and listings both ask here."""

import math
from collections.abc import Callable, Iterable, Sequence

from xlaic.reading.vocabulary import Vocabulary
from xlaic.reading.words import words_of


def median(numbers: Iterable[float]) -> float:
    """The standard library's is slow to import."""
    ranked = sorted(numbers)
    return (ranked[(len(ranked) - 1) // 2] + ranked[len(ranked) // 2]) / 2


SUMMARIES: dict[str, Callable[[Sequence[float]], float]] = {
    "total": sum,
    "average": lambda numbers: sum(numbers) / len(numbers),
    "median": median,
    "minimum": min,
    "maximum": max,
    "count": len,
}


def summaries_named(vocabulary: Vocabulary, label: str) -> list[str]:
    """The summaries for which a label has a word, as `TOTAL INCL. IBNR` and `Avg` have."""
    words = words_of(label)
    return [name for name in SUMMARIES if any(vocabulary.hints(f"{name}_labels", word) for word in words)]


def summary_of(value: float, numbers: Sequence[float], slack: float, names: Iterable[str] = SUMMARIES) -> str | None:
    """The first of these summaries that the value is, within the slack. One number has none."""
    if len(numbers) < 2 or not math.isfinite(value):
        return None
    return next((name for name in names if abs(value - SUMMARIES[name](numbers)) <= slack), None)

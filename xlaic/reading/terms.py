"""The terms of a model, from a list or from a formula in R's notation."""

import re
from functools import lru_cache

from xlaic.reading.cells import fold

Term = frozenset[str]  # the variables of an interaction, in no order
_MOST = 512  # terms of one expansion; past it, higher interactions are left out
_DEEPEST = 20


@lru_cache(maxsize=4096)
def parse_terms(text: str) -> frozenset[Term]:
    """`a*b` is a, b and a:b; `(a + b)^2` the same; `- 1` takes away the intercept, which is no term."""
    return frozenset(_sum(fold(text).rpartition("~")[2], 0) - {frozenset({"1"}), frozenset({"0"})})


def show_term(term: Term) -> str:
    return ":".join(sorted(term))


def _sum(text: str, depth: int) -> set[Term]:
    terms: set[Term] = set()
    for part in _split(re.sub(r"(?:^| )- ?|-(?=1$)", "+-", text), "+,;"):  # vehicle-age is one name
        terms = terms - _product(part[1:], depth) if part.startswith("-") else terms | _product(part, depth)
    return terms


def _product(text: str, depth: int) -> set[Term]:
    terms: set[Term] = set()
    for factor in _split(text, "*"):
        first, *rest = [_power(part, depth) for part in _split(factor, ":×")] or [set()]
        for other in rest:
            first = _crossed(first, other)
        terms |= first | _crossed(terms, first)
    return terms


def _power(text: str, depth: int) -> set[Term]:
    group = re.fullmatch(r"\((.*)\)(?:\^([1-9]))?", text)
    if not group or "|" in text or depth > _DEEPEST:  # (1|area) is a random effect, and one term
        return {frozenset({text.replace(" ", "")})}
    terms = inner = _sum(group[1], depth + 1)
    for _ in range(int(group[2] or 1) - 1):
        terms = terms | _crossed(terms, inner)
    return terms


def _crossed(left: set[Term], right: set[Term]) -> set[Term]:
    return {one | other for one in left for other in right} if len(left) * len(right) <= _MOST else set()


def _split(text: str, marks: str) -> list[str]:
    """The parts between marks that stand outside all brackets."""
    parts, start, depth = [], 0, 0
    for position, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character in marks and depth <= 0:
            parts.append(text[start:position])
            start = position + 1
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]

"""Whether a stored value differs from a fresh one only in ways that the xlaic functions behind it call the same."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, pairwise
from typing import Any, NamedTuple

from xlaic.formulas.sheets import Call
from xlaic.functions.definition import as_block
from xlaic.reading.cells import Cell

Same = Callable[[Any, Any], bool]
_LEAST_RUN = 12  # characters in common that are no coincidence
_ENDING = " .…"  # a formula may add dots only when it has cut a text


class _Quotation(NamedTuple):
    """Where a cell's text repeats a call's result."""

    start: int
    end: int
    result: str  # from where the quotation begins
    same: Same


def same_result(stored: Cell, fresh: Cell, calls: Sequence[Call]) -> bool:
    results = [
        (cell, call.function.same_result)
        for call in calls
        if call.function.same_result
        for cell in chain.from_iterable(as_block(call.result))
    ]
    if type(stored) is not type(fresh):
        return False
    if any(result == fresh and same(stored, fresh) for result, same in results):
        return True
    if not (isinstance(stored, str) and isinstance(fresh, str)):
        return False
    texts = [(result.lower(), same) for result, same in results if isinstance(result, str) and result]
    return _same_but_for(sorted(_quotations(fresh.lower(), texts)), stored.lower(), fresh.lower())


def _quotations(text: str, results: Sequence[tuple[str, Same]]) -> Iterator[_Quotation]:
    for result, same in sorted(results, key=lambda each: -len(each[0])):
        blocks = SequenceMatcher(None, text, result, autojunk=False).get_matching_blocks()
        if runs := [block for block in blocks if block.size >= min(_LEAST_RUN, len(result))]:
            start, end = runs[0].a, runs[-1].a + runs[-1].size
            yield _Quotation(start, end, result[runs[0].b :], same)
            text = text[:start] + "\0" * (end - start) + text[end:]


def _same_but_for(quotations: Sequence[_Quotation], stored: str, fresh: str) -> bool:
    """True if the formula's own words are unchanged, and what stands in place of each quotation says the same."""
    if not quotations:
        return False
    opening, closing = fresh[: quotations[0].start], fresh[quotations[-1].end :].rstrip(_ENDING)
    stored = stored.rstrip(_ENDING)
    if not (stored.startswith(opening) and stored.endswith(closing)):
        return False
    rest = stored.removeprefix(opening).removesuffix(closing)
    for quotation, following in pairwise(quotations):
        between = fresh[quotation.end : following.start]
        end = rest.find(between + following.result[:2], 1)  # the words between may be a mere space
        if end < 0 or not quotation.same(rest[:end], quotation.result):
            return False
        rest = rest[end + len(between) :]
    return quotations[-1].same(rest, quotations[-1].result)

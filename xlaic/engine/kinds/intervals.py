"""Reasoning about rounded numbers, each of which stands for an interval."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def middle(self) -> float:
        return self.low / 2 + self.high / 2

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def meets(self, other: "Interval") -> bool:
        return self.low <= other.high and other.low <= self.high


def around(value: float, slack: float) -> Interval:
    slack = slack * (1 + 1e-9) + 1e-12  # a value may lie exactly on the edge
    return Interval(value - slack, value + slack)


def common(intervals: Iterable[Interval]) -> Interval | None:
    lows, highs = zip(*intervals, strict=True)
    return Interval(max(lows), min(highs)) if max(lows) <= min(highs) else None


def commonest(intervals: Iterable[Interval]) -> tuple[float, int]:
    """A point in as many of the intervals as any, and in how many. Of equals, the earliest interval's."""
    edges = sorted(edge for i, span in enumerate(intervals) for edge in ((span.low, 0, i), (span.high, 1, i)))
    best, depth = (0, 0, math.nan), 0
    for value, closing, index in edges:
        depth += -1 if closing else 1
        if not closing and (depth, -index) > best[:2]:
            best = depth, -index, value
    return best[2], best[0]


def where_zero(gap: Callable[[float], Interval], within: Interval) -> Interval | None:
    """The part of a positive range on which `gap` holds 0. The gap must only rise or only fall."""

    def side(point: float) -> int:
        low, high = gap(point)
        return 1 if low > 0 else 0 if high >= 0 else -1

    def edge(outside: float, inside: float, wrong: int) -> float:
        while wrong and abs(outside / inside - 1) > 1e-9:
            middle = math.sqrt(outside * inside)
            outside, inside = (middle, inside) if side(middle) == wrong else (outside, middle)
        return outside

    left, right = side(within.low), side(within.high)
    if left == right != 0:
        return None
    return Interval(edge(within.low, within.high, left), edge(within.high, within.low, right))

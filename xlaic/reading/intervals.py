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

    def whole(self) -> "Interval":
        """From the least whole number in it to the greatest; the ends cross if there is none."""
        return Interval(float(math.ceil(self.low)), float(math.floor(self.high)))

    def meets(self, other: "Interval") -> bool:
        return self.low <= other.high and other.low <= self.high


def widened(slack: float) -> float:
    return slack * (1 + 1e-9) + 1e-12  # a value may lie exactly on the edge


def around(value: float, slack: float) -> Interval:
    slack = widened(slack)
    return Interval(value - slack, value + slack)


def common(intervals: Iterable[Interval]) -> Interval | None:
    lows, highs = zip(*intervals, strict=True)
    low, high = max(lows), min(highs)
    return Interval(low, high) if low <= high else None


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
    low, high = within
    at_low, at_high = gap(low), gap(high)
    for end, sign in ((0, 1.0), (1, -1.0)):  # the gap's low end must not be above 0, nor its high end below

        def excess(point: float, end: int = end, sign: float = sign) -> float:
            return sign * gap(point)[end]

        left, right = sign * at_low[end], sign * at_high[end]
        if not (left <= 0 or right <= 0):
            return None
        if not left <= 0:
            low = _crossing(excess, low, left, high, right)
            at_low = gap(low)
        elif not right <= 0:
            high = _crossing(excess, high, right, low, left)
            at_high = gap(high)
    return Interval(low, high)


def _crossing(excess: Callable[[float], float], outside: float, over: float, inside: float, under: float) -> float:
    """Where a function falls to 0, sought on a log scale, on which BIC is a straight line."""
    for step in range(200):
        share = over / (over - under) if step % 2 == 0 and math.isfinite(over - under) else 0.5
        point = outside * math.pow(inside / outside, share)
        value = excess(point)
        if abs(value) < 1e-11 or abs(outside / inside - 1) < 1e-9:
            break
        if value <= 0:
            inside, under = point, value
        else:
            outside, over = point, value
    return point

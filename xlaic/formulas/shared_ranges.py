"""Long ranges, cut at round row numbers so that ranges which overlap share most of their pieces.

Copied down, SUM(A$2:A2) reads another range in every row. Cut at multiples of 32 and 1,024, the range A2:A5000 is
A2:A32, A33:A1024, A1025:A4096, A4097:A4992 and A4993:A5000. The next row's range differs only in the last of these.
Whatever was worked out for the others is used again, and the same holds for a range that shrinks or slides.
"""

from collections.abc import Sequence
from itertools import pairwise

from xlaic.formulas.sheets import Blocked, Ref, Value, aligned, filled, shape
from xlaic.formulas.values import Array
from xlaic.reading.addresses import Area

SHORT = 128  # rows or cells; so few are not worth cutting
_ROUND_NUMBERS = (32, 1024, 32768)
_READ_WHOLE = 8  # long ranges over the same columns. One that stays as it is when copied is quicker in one piece.


def cut(start: int, stop: int) -> list[tuple[int, int]]:
    """The start and stop of each piece of `range(start, stop)`."""
    if stop - start <= SHORT:
        return [(start, stop)]
    cuts = {start, stop}
    for size in _ROUND_NUMBERS:
        first, last = start + -start % size, stop - stop % size
        if first <= last:
            cuts.update((first, last))
    return list(pairwise(sorted(cuts)))


def areas_of(area: Area) -> list[Area]:
    """The pieces of an area, from the top."""
    top, left, bottom, right = area
    return [Area(start, left, stop - 1, right) for start, stop in cut(top, bottom + 1)]


def pieces_of(ranges: Sequence[Ref]) -> list[Ref]:
    return [Ref(sheet, piece) for sheet, area in ranges for piece in areas_of(area)]


def filled_pieces(value: Value) -> list[Array]:
    """The cells of `filled`, in pieces if the range is one of many."""
    if type(value) is not Ref or not _is_one_of_many(value):
        return [filled(value)]
    top, _, bottom, _ = used = value.sheet.used(value.area)
    return _read(Ref(value.sheet, used), cut(top, bottom + 1), top)


def aligned_pieces(ranges: Sequence[Ref]) -> list[tuple[Array, ...]]:
    """The cells of `aligned`, cut in the same places. Each item holds one piece of every range."""
    if not _is_one_of_many(ranges[0]):
        return [tuple(aligned(*ranges))]
    height, width = map(max, zip(*(shape(sheet.used(area)) for sheet, area in ranges), strict=True))
    top = ranges[0].area.top
    rows = cut(top, top + height)
    narrowed = (Ref(sheet, area._replace(right=area.left + width - 1)) for sheet, area in ranges)
    return list(zip(*(_read(cells, rows, top) for cells in narrowed), strict=True))


def _is_one_of_many(cells: Ref) -> bool:
    top, left, bottom, right = cells.area
    if bottom - top < SHORT:
        return False
    first_few = cells.sheet.long_ranges[left, right]
    if len(first_few) < _READ_WHOLE:
        first_few.add(cells.area)
    return cells.area not in first_few


def _read(cells: Ref, rows: Sequence[tuple[int, int]], first_row: int) -> list[Array]:
    """These rows of a range, whose top is taken as `first_row`. It waits for the formulas of one piece at a time."""
    sheet, (top, left, _, right) = cells
    down = top - first_row
    arrays, causes = [], []
    for start, stop in rows:
        try:
            arrays.append(sheet.read(Area(start + down, left, stop - 1 + down, right)))
        except Blocked as problem:  # the formulas further down are still computed, as they are for a whole range
            causes.append(problem.cause)
    if causes:
        raise Blocked(causes[0])
    return arrays

"""Time table finding alone, on synthetic sheets of two sizes. Linear work gives a ratio near 4."""

import gc
import time
from collections.abc import Callable

from xlaic.audit.detection import find_tables
from xlaic.engine.rules import load_rules
from xlaic.files.sheet import Sheet
from xlaic.reading.cells import Cell
from xlaic.reading.models.view import Instructions

Rows = list[list[Cell]]
HEADER: list[Cell] = ["Model", "k", "logLik", "AIC", "delta"]
BASIS: list[Cell] = ["data", "response", "unit"]


def model(label: int, place: int, best: float = 200.0) -> list[Cell]:
    return [f"m{label}", 2.0, 2 - (best + place) / 2, best + place, float(place)]


def one_set(size: int) -> Rows:
    return [HEADER, *(model(row, row) for row in range(size))]


def sets(size: int, header: str, basis: list[Cell]) -> Rows:
    models = ([f"s{row // 10}", *model(row % 10, row % 10, 200.0 + row // 10), *basis] for row in range(size))
    return [[header, *HEADER, *basis], *models]


def stacked(size: int, top: Callable[[int], Rows]) -> Rows:
    return [
        HEADER,
        *(row for at in range(size // 7) for row in (*top(at), *(model(i, i, 200.0 + at) for i in range(5)))),
    ]


def turned(rows: Rows) -> Rows:
    return [list(line) for line in zip(*rows, strict=True)]


def words(size: int) -> Rows:
    return [[f"claim {row}-{column} open" for column in range(10)] for row in range(size)]


SHEETS: dict[str, tuple[int, Callable[[int], Rows]]] = {
    "one set": (100_000, one_set),
    "one set, as text": (100_000, lambda size: [[str(cell) for cell in row] for row in one_set(size)]),
    "sets, our headers": (100_000, lambda size: sets(size, "set", BASIS)),
    "sets, a set column": (100_000, lambda size: sets(size, "set", [])),
    "sets, a column of another name": (100_000, lambda size: sets(size, "Book", [])),
    "sets, unmarked": (100_000, lambda size: [row[1:] for row in sets(size, "", [])]),
    "section rows": (20_000, lambda size: stacked(size, lambda at: [[f"Book {at}", *[None] * 4]])),
    "stacked tables": (20_000, lambda size: stacked(size, lambda at: [[None] * 5, HEADER])),
    "stacked and transposed": (8_000, lambda size: [r for _ in range(size // 5) for r in turned(one_set(4))]),
    "transposed": (16_000, lambda size: turned(one_set(size))),
    "many unknown columns": (
        16_000,
        lambda size: [[*row, *[f"c{i}" if row is HEADER else "1" for i in range(size)]] for row in one_set(2)],
    ),
    "side by side": (16_000, lambda size: [row * (size // 5) for row in one_set(5)]),
    "numbers, no table": (100_000, lambda size: [[row + 0.1 * column for column in range(10)] for row in range(size)]),
    "words, no table": (100_000, words),
    "a column of criteria": (20_000, lambda size: [[f"m{row}", ("AIC", "MSE")[row % 2], 1.0] for row in range(size)]),
}


def seconds(rows: Rows) -> float:
    vocabulary, start = load_rules().vocabulary, time.process_time()
    find_tables(Sheet("", rows), vocabulary, Instructions())
    return time.process_time() - start


def main() -> None:
    gc.set_threshold(1_000_000)  # as `xlaic check` does
    for name, (size, make) in SHEETS.items():
        small, large = seconds(make(size // 4)), seconds(make(size))
        print(f"{name:32} {size:8,} lines {large:7.3f} s   ratio {large / max(small, 1e-6):4.1f}", flush=True)


if __name__ == "__main__":
    main()

"""Sharing work among processes, with results in order. A process that dies costs only the item it was on.

The standard executor gives up on every item when one process dies, and takes longer to start than 20 files to check.
"""

import gc
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing import Pipe, Process
from multiprocessing.connection import wait
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_LARGEST_SHARE = 16
_AHEAD = 2  # shares that a worker holds, so that it never waits for the next


def in_workers(
    work: Callable[[Item], Result], items: Sequence[Item], count: int, lost: Callable[[Item], Result]
) -> Iterator[Result]:
    """The result of `work` for each item, in order. `lost` gives the result for an item whose process died."""
    waiting = deque(_shares(len(items), count))
    ahead = _AHEAD if len(items) > 4 * count else 1  # a few large files must not queue behind one another
    workers: dict[Any, tuple[Process, deque[range]]] = {}
    results: dict[int, Result] = {}
    try:
        for place in range(len(items)):
            while place not in results:
                while waiting and len(workers) < count:
                    ours, theirs = Pipe()
                    workers[ours] = Process(target=_serve, args=(work, items, theirs, ours), daemon=True), deque()
                    workers[ours][0].start()
                    theirs.close()
                for pipe, (_, held) in workers.items():
                    while waiting and len(held) < ahead:
                        held.append(waiting.popleft())
                        with suppress(OSError):  # a death shows when the pipe is read
                            pipe.send(held[-1])
                ready: list[Any] = wait(list(workers))
                for pipe in ready:
                    process, held = workers[pipe]
                    try:
                        results.update(zip(held[0], pipe.recv(), strict=True))
                        held.popleft()
                    except (EOFError, OSError, IndexError):
                        del workers[pipe]
                        process.join()
                        suspects = held.popleft() if held else range(0)
                        waiting.extendleft(reversed(held))
                        if len(suspects) == 1:
                            results[suspects[0]] = lost(items[suspects[0]])
                        else:
                            waiting.extendleft(range(each, each + 1) for each in reversed(suspects))
            yield results.pop(place)
    finally:
        for process, _ in workers.values():
            process.kill()
        for process, _ in workers.values():
            process.join()


def _shares(total: int, count: int) -> Iterator[range]:
    """The items' places in runs, which get smaller towards the end so that the workers finish together."""
    start = 0
    while start < total:
        size = max(1, min(_LARGEST_SHARE, (total - start) // (4 * count)))
        yield range(start, start + size)
        start += size


def _serve(work: Callable[[Item], Result], items: Sequence[Item], pipe: Any, parents_end: Any) -> None:
    parents_end.close()
    gc.set_threshold(1_000_000)  # as in the parent, which a process that is not forked cannot inherit
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)  # the parent alone reports an interruption
    with suppress(EOFError, OSError):
        while True:
            pipe.send([work(items[place]) for place in pipe.recv()])

import multiprocessing
import operator
import os
from functools import partial

import pytest

from xlaic.batch.workers import in_workers


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.parametrize("fatal", [(), (0,), (7, 8, 59), range(5, 20)])
def test_results_keep_their_order_and_a_death_costs_one_item(method, fatal, monkeypatch):
    monkeypatch.setattr("xlaic.batch.workers.Process", multiprocessing.get_context(method).Process)
    items = [partial(os._exit, 1) if number in fatal else partial(pow, number, 2) for number in range(60)]
    results = list(in_workers(operator.call, items, 2, lambda _: "lost"))
    assert results == ["lost" if number in fatal else number**2 for number in range(60)]
    assert not multiprocessing.active_children()


def test_a_reader_that_stops_early_leaves_no_process():
    results = in_workers(abs, range(1000), 2, abs)
    assert next(results) == 0
    results.close()
    assert not multiprocessing.active_children()

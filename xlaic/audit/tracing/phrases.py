"""What a traced model does, in words that a rule's message takes in."""

import numpy as np

from xlaic.audit.tracing.aligned_records import Mask
from xlaic.audit.tracing.densities import Reading
from xlaic.audit.tracing.expressions import Column, columns_of
from xlaic.audit.tracing.model import TracedModel
from xlaic.audit.tracing.places import range_of
from xlaic.engine.wording import counted as _counted
from xlaic.reading.numerals import show


def counted(count: float, noun: str) -> str:
    return _counted(round(count), noun)


def amount(number: float) -> str:
    return show(number, 5) if number < 1e12 else "no finite number"


def _cells(column: Column, used: Mask) -> str:
    return range_of([column.cells[record] for record in np.flatnonzero(used)[[0, -1]]])


def data(reading: Reading) -> str:
    return _cells(columns_of(reading.probe.variable)[0], reading.probe.terms.used)


def records(model: TracedModel) -> str:
    """As in `70 records (Claims!B5:B74)`."""
    terms, column = model.terms, model.record_column
    return counted(terms.count, "record") + (f" ({_cells(column, terms.used)})" if column else "")


def extent(reading: Reading) -> str:
    values = reading.sample(reading.exact).values
    return f"values from {show(values.min(), 6)} to {show(values.max(), 6)}"


def left_out(reading: Reading) -> str:
    return f"{reading.form.left_out} is left out" if reading.form.left_out else "nothing is left out"


def scale(ratio: float) -> str:
    return f"multiplied by {show(ratio, 6)}" if abs(ratio) > 1 else f"divided by {show(1 / ratio, 6)}"


def logged(is_own: bool) -> dict[str, str]:
    logs, amounts = "the logarithms of the amounts", "the amounts"
    return {"has": logs, "have": amounts} if is_own else {"has": amounts, "have": logs}


def start(reading: Reading) -> str:
    lowest, _, own = reading.start
    if not reading.start.has_point:
        points = np.unique(own[0][reading.probe.terms.used])
        return f"truncated at {show(points[0])}" if points.size == 1 else "truncated at each record's own threshold"
    return f"truncated at {show(lowest)}" if reading.start.is_truncated else "not truncated"


def censoring(reading: Reading) -> str:
    count = reading.sample(reading.censored | reading.unknown).size
    caps = np.unique(reading.caps[reading.censored])
    if reading.unknown.any():
        return f"{counted(count, 'record')} treated apart"
    if not count:
        return "no record censored"
    if caps.size == 1 and caps[0] < reading.values[reading.exact].min():
        return f"a probability for the {counted(count, 'record')} at {show(caps[0])}"
    return f"{counted(count, 'record')} censored" + (f" at {show(caps[0])}" if caps.size == 1 else "")


def last_class(count: float) -> str:
    return f"an open last class of {counted(count, 'record')}" if count else "a last class that is taken as exact"


def kind(reading: Reading) -> str:
    """As in `a density truncated at 500, with 3 records censored at 10,000`."""
    words = "a probability of counts" if reading.is_discrete else "a density"
    if reading.start.is_truncated:
        words += f" {start(reading)}"
    if reading.form.left_out:
        words += f" but for {reading.form.left_out}, which all leave out"
    return words + (f", with {censoring(reading)}" if reading.censored.any() else "")

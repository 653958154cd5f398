"""How one model's likelihood differs from another's, in a way that stops their scores from comparing."""

import math
from itertools import product

import numpy as np

from xlaic import statistics
from xlaic.audit.tracing import corrected_scores, phrases
from xlaic.audit.tracing.amounts import Amounts
from xlaic.audit.tracing.arithmetic import Numbers
from xlaic.audit.tracing.densities import Reading
from xlaic.audit.tracing.expressions import Apply, columns_of, walk
from xlaic.audit.tracing.model import TracedModel
from xlaic.audit.tracing.probe import Probe
from xlaic.audit.tracing.samples import CLOSE, Sample, are_close, line_through
from xlaic.audit.tracing.slips import Slip
from xlaic.reading.numerals import show

_LEAST_MASS_ABOVE_ZERO = 0.95  # of a curve on a power of the claims


def difference(model: TracedModel, other: TracedModel) -> Slip | None:
    """The first thing to mend in `model`, if `other` is taken as right."""
    if other.readings and _is_cumulative(model):  # first, since such terms can round to 0 and look left out
        return Slip("terms-cumulative", model.first_cell)
    if not math.isclose(model.terms.count, other.terms.count):
        return _other_count(model, other)
    if bool(model.multinomial) != bool(other.multinomial):
        return _multinomial(model, other)
    if model.is_read and other.is_read and not (model.readings and other.readings):
        return _in_classes(model, other)
    if not model.readings:
        return _unread(model, other)
    if model.terms.stated_count or other.terms.stated_count:
        return _stated_count(model, other)
    pairs = list(product(model.readings, other.readings))
    if alike := [(own, theirs) for own, theirs in pairs if own.sample(own.exact).equals(theirs.sample(theirs.exact))]:
        return next(filter(None, (_between(model, *pair) for pair in alike)), None)
    slips = [_between(model, *pair) for pair in pairs]
    return slips[0] if slips and all(slips) else None


def _is_cumulative(model: TracedModel) -> bool:
    is_doubtful = model.readings or model.terms.weight or not model.is_function_of_record
    return not is_doubtful and _of_main_column(model).is_cumulative()


def _of_main_column(model: TracedModel) -> Amounts:
    used = model.terms.used
    variable = max(model.columns, key=lambda column: np.unique(model.calculator.numbers(column)[used]).size)
    return Amounts(Probe(model.terms, variable))


def _other_count(model: TracedModel, other: TracedModel) -> Slip | None:
    is_table, is_other_table = bool(model.terms.weight), bool(other.terms.weight)
    if is_table != is_other_table and not (model.is_read and other.is_read):  # a row may stand for several, unseen
        return None
    fields = {"has": phrases.records(model), "have": phrases.records(other)}
    return Slip("sum-covers-other-records", model.terms.frame.main.cell, fields)


def _multinomial(model: TracedModel, other: TracedModel) -> Slip:
    kept, left_out = "the multinomial coefficient is kept", "the multinomial coefficient is left out"
    fields = {"has": kept, "have": left_out} if model.multinomial else {"has": left_out, "have": kept}
    change = 2 * (model.multinomial - other.multinomial)
    return Slip("constant-left-out", model.source.cell, fields, change)


def _stated_count(model: TracedModel, other: TracedModel) -> Slip | None:
    """A typed n that is not the number of records. With censoring, it may rightly count only the exact ones."""
    count = model.terms.stated_count
    if count is None or other.terms.stated_count:
        return None
    if not (other.readings and other.is_read) or other.readings[0].censored.any():
        return None
    return Slip("count-not-of-records", model.terms.frame.main.cell, {"n": show(count), "has": phrases.records(model)})


def _in_classes(model: TracedModel, other: TracedModel) -> Slip | None:
    """For two likelihoods, of which one or both are known only as the probabilities of a table's classes."""
    if any(each.readings and not each.readings[0].is_discrete for each in (model, other)):
        return Slip("terms-of-other-kind", model.first_cell)
    own, theirs = model.open_class, other.open_class
    if own is not None and theirs is not None and own != theirs:
        last = model.terms.frame.cell_of(int(np.flatnonzero(model.terms.used)[-1]))
        return Slip("censored-differently", last, {"has": phrases.last_class(own), "have": phrases.last_class(theirs)})
    return None if model.readings else _in_bands(model, other)


def _unread(model: TracedModel, other: TracedModel) -> Slip | None:
    """For terms that are no density of any variable."""
    if model.terms.weight and (model.is_read or len(model.columns) != 1 or not model.is_function_of_record):
        return _in_bands(model, other)
    if not other.readings or other.terms.stated_count or not model.is_function_of_record:
        return None
    theirs = other.readings[0]
    has_as_many_apart = model.terms.odd.sum() <= (theirs.censored | theirs.unknown).sum()
    if not has_as_many_apart or len(model.columns) > len(other.columns):  # the integral may miss what those add
        return None
    total = _of_main_column(model).mass(theirs.start)
    if _LEAST_MASS_ABOVE_ZERO < total < 1 and _takes_power(model):
        return None
    return Slip("terms-not-densities", model.first_cell, {"total": phrases.amount(total)})


def _takes_power(model: TracedModel) -> bool:
    """True if the term takes a power of the data. A normal curve on square roots loses its small tail below 0."""
    powers = (
        node for node in walk(model.terms.usual) if isinstance(node, Apply) and node.name in ("SQRT", "^", "POWER")
    )
    return any(node.arguments[0] in model.columns for node in powers)


def _in_bands(model: TracedModel, other: TracedModel) -> Slip | None:
    if other.terms.weight is None:
        return None
    counts, other_counts = (each.terms.weights[each.terms.used] for each in (model, other))
    if counts.size != other_counts.size or not are_close(np.sort(counts), np.sort(other_counts)):
        return Slip("bands-differ", model.terms.frame.main.cell, {"what": "counts"})
    bounds, other_bounds = _bounds(model), _bounds(other)
    if bounds - other_bounds and other_bounds - bounds and 2 * len(bounds & other_bounds) > len(bounds):
        return Slip("bands-differ", model.terms.frame.main.cell, {"what": "bounds"})
    total, other_total = model.band_total(), other.band_total()
    if total < 1 - 1e-4 and math.isclose(other_total, 1) and _top(model) < _top(other):
        return Slip("bands-differ", model.terms.frame.main.cell, {"what": "bounds"})
    last = math.exp((model.terms.actual / model.terms.weights)[model.terms.used][-1])
    is_over = total > 1 + 1e-6 >= other_total
    is_short = math.isclose(other_total, 1) and 1 - total > max(2 * last, 0.01)  # by more than a missing tail explains
    if is_over or is_short:
        return Slip("terms-not-densities", model.first_cell, {"total": phrases.amount(total)})
    return None


def _all_bounds(model: TracedModel) -> list[float]:
    numbers = [model.calculator.numbers(column)[model.terms.used] for column in model.columns if not column.computed]
    return sorted({value for values in numbers for value in values if math.isfinite(value)})


def _bounds(model: TracedModel) -> set[float]:
    """The bounds of the bands, without the lowest and the highest, which may stand for 0 and no limit."""
    return set(_all_bounds(model)[1:-1])


def _top(model: TracedModel) -> float:
    return max(_all_bounds(model), default=math.nan)


def _between(model: TracedModel, own: Reading, theirs: Reading) -> Slip | None:
    """The first difference between two readings: in censoring, in the variable, in a constant or in truncation."""
    if own.is_discrete == theirs.is_discrete and (slip := _in_censoring(model, own, theirs)):
        return slip
    sample, other_sample = own.sample(own.exact & ~own.unknown), theirs.sample(theirs.exact & ~theirs.unknown)
    if not math.isclose(sample.size, other_sample.size):
        return None
    values, other_values = sample.paired(other_sample)
    shift = 0.0
    if not are_close(values, other_values):
        line = line_through(values, other_values)
        if _differ_by_column(model, own, theirs):
            return None
        if line is None or not math.isclose(line[0], 1, rel_tol=CLOSE):
            return _in_variable(model, own, theirs, values, other_values)
        shift = line[1]  # as when one model takes the excess over the threshold
    caps = own.sample(own.censored)
    if not Sample(caps.values + shift, caps.weights).equals(theirs.sample(theirs.censored)):
        return _censored(model, own, theirs)
    if own.form.left_out != theirs.form.left_out:
        fields = {"has": phrases.left_out(own), "have": phrases.left_out(theirs)}
        return Slip("constant-left-out", model.first_cell, fields, -2 * (own.shortfall - theirs.shortfall))
    if not own.start.shifted(shift).meets(theirs.start, own.probe.terms.used, theirs.probe.terms.used):
        fields = {"has": phrases.start(own), "have": phrases.start(theirs)}
        return Slip("truncated-differently", model.first_cell, fields)
    return None


def _in_censoring(model: TracedModel, own: Reading, theirs: Reading) -> Slip | None:
    unknown, other_unknown = own.sample(own.unknown).size, theirs.sample(theirs.unknown).size
    if unknown > other_unknown:
        fields = {"count": phrases.counted(unknown, "term")}
        change = (
            corrected_scores.with_usual_terms(model)
            if not theirs.censored.any() and model.terms.odd.any()
            else math.nan
        )
        return Slip("term-unlike-others", model.terms.frame.cell_of(int(own.unknown.argmax())), fields, change)
    apart, other_apart = (each.sample(each.censored | each.unknown).size for each in (own, theirs))
    return None if math.isclose(apart, other_apart) else _censored(model, own, theirs)


def _censored(model: TracedModel, own: Reading, theirs: Reading) -> Slip:
    record = own.censored.argmax() if own.censored.any() else np.where(own.exact, own.values, -np.inf).argmax()
    fields = {"has": phrases.censoring(own), "have": phrases.censoring(theirs)}
    return Slip("censored-differently", model.terms.frame.cell_of(int(record)), fields)


def _differ_by_column(model: TracedModel, own: Reading, theirs: Reading) -> bool:
    """Whether one takes each loss, and the other that loss less its own deductible."""
    used, other_used = own.probe.terms.used, theirs.probe.terms.used
    if used.sum() != other_used.sum():
        return False
    gaps = np.abs(own.values[used] - theirs.values[other_used])
    columns = [(column, each.probe.terms.used) for each in (own, theirs) for column in each.probe.others]
    return any(are_close(model.calculator.numbers(column)[rows], gaps) for column, rows in columns)


def _in_variable(model: TracedModel, own: Reading, theirs: Reading, values: Numbers, other_values: Numbers) -> Slip:
    cell, count = model.first_cell, own.sample(own.exact).size
    line = line_through(other_values, values)
    if line and not own.is_discrete:
        fields = {"scale": phrases.scale(line[0])}
        return Slip("density-in-other-unit", cell, fields, -2 * statistics.unit_shift(count, 1, line[0]))
    if line := line_through(np.log(other_values), values):
        return Slip("jacobian-missing", cell, phrases.logged(True), -2 * _log_shift(theirs, line[0]))
    if line := line_through(np.log(values), other_values):
        return Slip("jacobian-missing", cell, phrases.logged(False), 2 * _log_shift(own, line[0]))
    stray = _stray_record(own, theirs)
    if stray is None:
        fields = {"has": phrases.extent(own), "have": phrases.extent(theirs)}
        return Slip("density-of-other-values", cell, fields)
    source = columns_of(own.probe.variable)[0].cells[stray]
    fields = {"value": show(own.values[stray]), "have": phrases.data(theirs)}
    return Slip("data-copy-differs", source, fields)


def _log_shift(unlogged: Reading, slope: float) -> float:
    values, weights = unlogged.sample(unlogged.exact)
    return statistics.log_shift(weights.sum(), float(np.log(values) @ weights), math.exp(1 / slope))


def _stray_record(own: Reading, theirs: Reading) -> int | None:
    """A record that the other model lacks. None if most are such, and so these are other data altogether."""
    records = np.flatnonzero(own.exact)
    sample, other = own.sample(own.exact), theirs.sample(theirs.exact)
    known = np.sort(other.values)
    above = np.searchsorted(known, sample.values - CLOSE * np.abs(sample.values)).clip(max=known.size - 1)
    is_stray = ~np.isclose(known[above], sample.values, rtol=CLOSE)
    if not is_stray.any() and sample.values.size == other.values.size:  # counts repeat, so compare row by row
        is_stray = (sample.values != other.values) | (sample.weights != other.weights)
    return int(records[is_stray.argmax()]) if is_stray.mean() <= 0.5 else None

"""Finding what a likelihood's terms are a density of, by trying each function of the data that they read."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from xlaic.audit.tracing.aligned_records import Mask
from xlaic.audit.tracing.amounts import Amounts, read_as_caps
from xlaic.audit.tracing.counts import Counts
from xlaic.audit.tracing.densities import PLAIN, Reading
from xlaic.audit.tracing.estimates import estimates_in
from xlaic.audit.tracing.evaluation import Calculator
from xlaic.audit.tracing.expressions import Apply, Node, Untraceable, is_total, typed_numbers, walk
from xlaic.audit.tracing.parameters import is_round
from xlaic.audit.tracing.probe import TESTS, Probe
from xlaic.audit.tracing.terms import Terms
from xlaic.formulas import Evaluator

_MOST_VARIABLES = 10
_MOST_FORMULAS = 12
_SOLVER_PRECISION = 1e-5
_FEW = 3  # records, which cannot show a density of their own
_ON_DATA = {"+", "-", "*", "/", "^", "N", "IF", "LN", "LOG", "LOG10", "SQRT", "EXP", "ABS", "ROUND", *TESTS}


class Reader:
    def __init__(
        self, likelihood: Node, shared: Collection[float], calculator: Calculator, evaluator: Evaluator
    ) -> None:
        self.likelihood, self.shared = likelihood, shared
        self.calculator, self.evaluator = calculator, evaluator
        numbers = typed_numbers(likelihood).items()
        self._fitted = {node for node, value in numbers if value not in shared and not is_round(value)}

    def read(self) -> tuple[Terms, list[Reading]]:
        terms, readings = self._best_attempt()
        for reading in readings:
            self._accept_fitted_start(reading)
            self._read_other_formulas(reading, terms)
        return terms, readings

    def _best_attempt(self) -> tuple[Terms, list[Reading]]:
        """Read with the estimates by formula held fixed; failing that, with them following the records."""
        estimates = estimates_in(self.likelihood)
        attempts = []
        choices = [estimates, []] if estimates else [[]]
        for held in choices:
            if not any(map(is_total, walk(self.likelihood, held.__contains__))):
                continue
            terms = Terms(self.likelihood, held, self.calculator, self.evaluator)
            readings = self._readings(terms) if terms.is_whole else []
            if any(reading.form is PLAIN for reading in readings):
                return terms, readings
            attempts.append((terms, readings))
        if not attempts:
            raise Untraceable("its formulas hold no sum over the records")
        return max(attempts, key=lambda attempt: (bool(attempt[1]), attempt[0].is_whole))

    def _readings(self, terms: Terms) -> list[Reading]:
        """One for each variable that the terms are a density of. There are several if one is another less a datum."""
        probes = (Probe(terms, variable) for variable in self.variables(terms))
        ways_by_variable = [_ways_to_read(probe) for probe in probes if probe.stands_for_its_data]
        for plain in (True, False):
            readings = [reading for ways in ways_by_variable if (reading := _first_reading(ways, plain))]
            if readings:
                return sorted(readings, key=_preference, reverse=True)
        return []

    def variables(self, terms: Terms) -> list[Node]:
        """The columns, and what is worked out from them with no parameter, such as claims in thousands."""
        usual = terms.used & ~terms.odd
        distinct: dict[bytes, Node] = {}
        for node in sorted(self._of_data(terms), key=lambda node: len(list(walk(node)))):
            values = self.calculator.numbers(node)[usual]
            if values.size > 1 and np.isfinite(values).all() and values.min() < values.max():
                distinct.setdefault(values.tobytes(), node)
        return list(distinct.values())[:_MOST_VARIABLES]

    def _of_data(self, terms: Terms) -> Iterator[Node]:
        def is_of_data(node: Node) -> bool:
            is_plain = node.name in _ON_DATA if isinstance(node, Apply) else not is_total(node)
            return is_plain and node not in self._fitted and node is not terms.weight

        for node in (each for summed in terms.summed.values() for each in walk(summed, is_total)):
            is_test = isinstance(node, Apply) and node.name in TESTS
            if node.size and not is_test and all(map(is_of_data, walk(node))):
                yield node

    def _accept_fitted_start(self, reading: Reading) -> None:
        """Take a density as untruncated if it starts at the least claim, as a Pareto does when that is estimated.

        So too if it starts below 0 while the claims are positive, since no claim can have been left out there.
        """
        least, lowest = reading.values[reading.exact].min(), reading.start.lowest
        is_fitted = math.isclose(lowest, least, rel_tol=_SOLVER_PRECISION) and lowest not in self.shared
        if is_fitted or lowest < 0 < least:
            reading.start = reading.start._replace(lowest=-math.inf)

    def _read_other_formulas(self, reading: Reading, terms: Terms) -> None:
        """Records with another formula may be a list of capped claims, or have a density too, as a second year does."""
        for _ in range(_MOST_FORMULAS):
            rest = reading.unknown & terms.odd
            if not rest.any():
                return
            others = Terms(self.likelihood, terms.held, self.calculator, self.evaluator, among=rest)
            records = others.used & rest & ~others.odd
            if not records.any():
                return
            if not (read_as_caps(reading, others, records) or self._read_alike(reading, others, records)):
                return

    def _read_alike(self, reading: Reading, terms: Terms, records: Mask) -> bool:
        readings = self._readings(terms) if records.sum() > _FEW else []
        alike = (each for each in readings if each.form == reading.form)
        other = next((each for each in alike if each.start.meets(reading.start, records, records)), None)
        if other:
            reading.values = np.where(records, other.values, reading.values)
            reading.unknown[records], reading.caps[records] = other.unknown[records], other.caps[records]
        return other is not None


def _first_reading(ways: list[Amounts | Counts], plain: bool) -> Reading | None:
    return next((reading for way in ways if (reading := way.reading(plain))), None)


def _preference(reading: Reading) -> tuple[bool, float]:
    """A sort key that puts a loss above its excess over a deductible, since only the loss shows the truncation."""
    return reading.start.is_truncated, float(np.nanmedian(reading.values[reading.exact]))


def _ways_to_read(probe: Probe) -> list[Amounts | Counts]:
    amounts, counts = Amounts(probe), Counts(probe)
    return [counts, amounts] if counts.are_small else [amounts, counts]

"""The kind of rule that checks the records of a fit, by predicates such as `amount <= 5e7` and `n >= 30`."""

import math
import operator
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from xlaic.engine.kinds import Kind
from xlaic.reading.numerals import show

RECORDS = Kind(lambda group, options: (), {"require": [str], "leave_out": str})
FIELDS = ("row", "role", "value", "wanted")  # that a message may use
ROLES = ("amount", "deductible", "limit", "count", "from", "to", "claims", "exposure")  # of one record
TOTALS = ("n", "total_claims", "total_exposure")  # of all the records that are fitted

_PREDICATE = re.compile(r" *([a-z_]+) *(?:(is whole)|([<>]=?) *([a-z]+|-?[0-9][0-9_]*(?:\.[0-9]+)?(?:e-?[0-9]+)?)) *")
_BREACHES = {">=": operator.lt, ">": operator.le, "<=": operator.gt, "<": operator.ge}
_WORDS = {">=": "at least", ">": "above", "<=": "at most", "<": "below"}


class Predicate(NamedTuple):
    subject: str
    relation: str
    bound: float | str = 0.0  # a number, or another role of the same record

    @property
    def wanted(self) -> str:
        if self.relation not in _WORDS:
            return "a whole number"
        bound = f'its "{self.bound}"' if isinstance(self.bound, str) else show(self.bound)
        return f"{_WORDS[self.relation]} {bound}"

    def breaches(self, figures: Mapping[str, Any]) -> Any:
        """For numbers or arrays of them. A figure that is absent, blank or unlimited breaks nothing."""
        values = figures.get(self.subject, math.nan)
        bound = figures.get(self.bound, math.nan) if isinstance(self.bound, str) else self.bound
        is_broken = _BREACHES[self.relation](values, bound) if self.relation in _BREACHES else values % 1 > 0
        return is_broken & (abs(values) < math.inf)


def read_predicate(text: str) -> Predicate | None:
    found = _PREDICATE.fullmatch(text)
    if not found or found[1] not in (*ROLES, *TOTALS):
        return None
    subject, whole, relation, bound = found.groups()
    if whole:
        return Predicate(subject, whole)
    if bound.isalpha():
        return Predicate(subject, relation, bound) if {subject, bound} <= set(ROLES) else None
    return Predicate(subject, relation, float(bound.replace("_", "")))

"""The reports of `xlaic fit`. Each format is a module with `write(report, output)`. Here is what they all say."""

import math

from xlaic.engine.wording import counted
from xlaic.fitting.results import Model, Results
from xlaic.losses.records import Counts
from xlaic.reading.numerals import show

LEVELS = (0.99, 0.995)
CAUTION = (
    "A weight is a share of the support within this set of models. It is not the probability that a model is true."
)
_PLAIN_FROM, _PLAIN_BELOW = 1e-4, 1e11  # outside these, a figure has an exponent


def headline(results: Results) -> str:
    leader, records = results.leader, results.sample.records
    size = counted(int(records.n), "record" if isinstance(records, Counts) else "claim")
    lead = (
        f"{leader.name} leads {counted(len(results.models), 'model')} by {results.verdict.criterion} on {size}, "
        f"with a weight of {results.weight(leader):.2f}."
    )
    if results.sample.left_out:
        lead += f" Left out: {results.sample.left_out}."
    return " ".join([lead, *(f"WARNING: {finding.problem}" for finding in results.warnings)])


def named_parameters(model: Model) -> dict[str, float]:
    # A Weibull scale that is too small for a number is 0, and its logarithm follows.
    names = [*(parameter.name for parameter in model.fit.family.parameters), "log scale"]
    return dict(zip(names, model.parameters, strict=False))


def figure(number: float | None, digits: int = 4) -> str:
    """At least so many significant digits, with no exponent at the usual sizes. Empty for None."""
    if number is None:
        return ""
    if math.isinf(number):
        return "infinite"
    if not _PLAIN_FROM <= abs(number) < _PLAIN_BELOW:
        return show(number, 3)
    return f"{number:,.{max(digits - 1 - math.floor(math.log10(abs(number))), 0)}f}"

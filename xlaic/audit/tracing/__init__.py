"""Following each score's formulas to its records and parameters, and telling the engine what differs.

`translation` turns formulas into expressions, and `terms` into one term for each record. `density_search` finds what
the terms are a density of, and `parameters` what was estimated; `model` gathers both. `slips`, `labels`, `differences`
and `omissions` find the faults, `corrected_scores` the right scores, and `audit` words them. NumPy is imported only
once a likelihood is found.
"""

from typing import TYPE_CHECKING

from xlaic.formulas import Evaluator

if TYPE_CHECKING:
    from xlaic.audit.tracing.tracer import Tracer

LOGARITHMS = frozenset({"LN", "LOG", "LOG10", "GAMMALN", "GAMMALN.PRECISE", "EXP"})  # a log-likelihood needs one


def tracer_for(evaluator: Evaluator) -> "Tracer | None":
    """None for a workbook whose formulas hold no log-likelihood."""
    if LOGARITHMS.isdisjoint(evaluator.functions):
        return None
    from xlaic.audit.tracing.tracer import Tracer

    return Tracer(evaluator)

"""A table without AIC is ranked by one of its criteria. The account gives the ranking by each of the others."""

from collections.abc import Iterator, Sequence

from xlaic.engine.phrases import quoted
from xlaic.engine.rules import RuleBook
from xlaic.engine.verdict import Verdict, judge
from xlaic.reading.candidates import Table
from xlaic.statistics import CRITERIA

_MOST_SETS, _MOST_MODELS = 5, 5  # that are spelled out


def other_rankings(
    table: Table, verdicts: Sequence[Verdict], rules: RuleBook, rescale_to: Sequence[str] = ()
) -> Iterator[str]:
    stated = [name for name in CRITERIA if name in table.columns]
    if "AIC" in stated or len(stated) < 2 or not any(verdict.weights for verdict in verdicts):
        return
    for name in stated:
        if any(verdict.criterion == name for verdict in verdicts):
            continue
        for first, other in zip(verdicts[:_MOST_SETS], judge(table, rules, CRITERIA[name], rescale_to), strict=False):
            if first.weights:
                of_set = f" in {quoted(other.name)}" if other.name else ""
                yield f"By {name}{of_set}, {_ranking(other)}."
        yield f"Use --criterion {name} for that verdict in full."


def _ranking(verdict: Verdict) -> str:
    if not verdict.weights:
        return "the set is refused"
    ranked = sorted(zip(verdict.labels, verdict.weights, strict=True), key=lambda pair: -pair[1])
    listed = ", ".join(f"{quoted(label)} {weight:.4f}" for label, weight in ranked[:_MOST_MODELS])
    return f"the weights are {listed}" + (" and less" if len(ranked) > _MOST_MODELS else "")

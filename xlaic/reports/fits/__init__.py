"""The reports of `xlaic fit`. Each format is a module with `write(report, output)`. Here is what they all say."""

from xlaic.engine.wording import counted
from xlaic.losses.fits.results import Results
from xlaic.losses.records import Counts

LEVELS = (0.99, 0.995)
CAUTION = (
    "A weight is a share of the support within this set of models. It is not the probability that a model is true."
)


def headline(results: Results) -> str:
    leader, records = results.leader, results.sample.records
    size = counted(int(records.n), "record" if isinstance(records, Counts) else "claim")
    lead = (
        f"{leader.name} leads {counted(len(results.models), 'model')} by {results.verdict.criterion} on {size}, "
        f"with a weight of {results.weight(leader):.2f}."
    )
    if results.sample.left_out:
        lead += f" Left out: {results.sample.left_out}."
    problems = [f"WARNING: {finding.problem}" for finding in results.warnings]
    first = sum(finding in results.alarms for finding in results.warnings)
    return " ".join([*problems[:first], lead, *problems[first:]])

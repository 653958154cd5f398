"""A model as its table states it."""

from collections.abc import Sequence
from typing import NamedTuple

from xlaic.audit.tracing.expressions import Node
from xlaic.formulas import Place
from xlaic.statistics import Criterion


class TracedCell(NamedTuple):
    """The cell that a likelihood is traced from."""

    cell: Place
    node: Node
    factor: float  # that turns it into what its column's role means, as -1 does a negative log-likelihood
    is_score: bool


class Candidate(NamedTuple):
    row: int  # in the table
    score: float
    k: float  # NaN if the table has none, like n
    n: float
    beside: Sequence[Place]  # its cells in the columns that xlaic does not read, which often hold the parameters
    source: TracedCell | None = None
    obstacle: str = ""  # why its formulas could not be followed
    typed: Place | None = None  # where its score or log-likelihood is typed
    sized: Sequence[tuple[Criterion, TracedCell]] = ()  # its scores by the criteria that charge for n

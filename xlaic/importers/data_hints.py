"""What the data handed to a fit tell of its records."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from xlaic.importers.imported import RecordClues


def term_names(names: Iterable[object]) -> tuple[str, ...]:
    """Each name once, without the intercept."""
    return tuple(name for name in dict.fromkeys(map(str, names)) if name not in ("Intercept", "const", "1"))


def clues_of_labels(data: Any) -> RecordClues:
    """The row labels and the name of a pandas Series. Anything else may have none."""
    labels = getattr(data, "index", None)
    if labels is None or not getattr(labels, "is_unique", False):
        return RecordClues()
    is_labelled = not np.array_equal(labels, np.arange(len(labels)))
    return RecordClues(labels, is_labelled, response_name=getattr(data, "name", None))


def with_source(clues: RecordClues, frame: Any, terms: Iterable[str]) -> RecordClues:
    """Adds the DataFrame, one row for each record, in which these terms were evaluated."""
    if not frame.columns.is_unique:
        return clues
    names = {name for name in frame.columns if isinstance(name, str)} - {str(clues.response_name)}
    words = set(re.findall(r"\w+", " ".join(terms)))
    return clues._replace(source=frame, source_names=names, used_names=names & words)

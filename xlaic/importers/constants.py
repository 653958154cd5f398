"""Constants that a fit was handed, such as a GLM's alpha. Only the caller knows whether they count in k."""

from collections.abc import Mapping
from typing import Any

from xlaic.engine.rules import load_rules
from xlaic.errors import XlaicError
from xlaic.importers.fit_table import Row
from xlaic.importers.imported import ImportedFit
from xlaic.importers.rows import add_remark

_UNSEEN_GAP = 0.002  # between two scores: it moves no weight by more than 0.0003


def settle_constants(rows: Mapping[Any, Row], unsettled: Mapping[Any, ImportedFit]) -> None:
    """Ask for k if the weights depend on it. `unsettled` holds the fits for which the caller has not declared it."""
    vocabulary = load_rules().vocabulary
    used = [label for label, row in rows.items() if vocabulary.value("use", row.get("use")) != "no"]
    doubtful = {label: fit for label, fit in unsettled.items() if label in used and fit.constants}
    if not doubtful:
        return
    shared_by_all = len(doubtful) == len(used) and len({fit.constants for fit in doubtful.values()}) == 1
    if not shared_by_all:
        raise _question(doubtful)
    # One more parameter for all leaves the gaps in AIC and BIC as they are, and widens those in AICc by about this.
    counts = [fit.k for fit in doubtful.values()]
    for label, fit in doubtful.items():
        row, constants = rows[label], " and ".join(fit.constants)
        spare_records = max(float(str(row["n"])) - max(counts) - 2, 1)
        if 4 * len(fit.constants) * (max(counts) - min(counts)) / spare_records > _UNSEEN_GAP:
            row["uncounted"] = constants
        add_remark(row, f"k leaves out {constants}")


def _question(doubtful: Mapping[Any, ImportedFit]) -> XlaicError:
    handed = "; ".join(f'"{label}" was handed {" and ".join(fit.constants)}' for label, fit in doubtful.items())
    if_fixed = {label: fit.k for label, fit in doubtful.items()}
    if_estimated = {label: fit.k + len(fit.constants) for label, fit in doubtful.items()}
    return XlaicError(
        f"{handed}. A fit does not record where such a value came from, and the weights depend on it. If it was "
        f"estimated from these records or picked from a grid, add k={if_estimated}. If it was fixed beforehand, "
        f"add k={if_fixed}."
    )

"""AICRESCALE for a whole table, with the factor or the logarithm found from the fingerprints."""

from collections.abc import Sequence

from xlaic.errors import XlaicError
from xlaic.statistics import log_shift, unit_shift
from xlaic.table.cells import Cell, key, to_cell
from xlaic.table.fingerprint import LOG_BASES, parse_fingerprint

Row = dict[str, Cell]


def rescale_rows(rows: Sequence[Row], to: object) -> list[Row]:
    """A model that no conversion can put right is left as it is, for the engine to refuse."""
    target = next((row for row in rows if key(row["model"]) == key(to_cell(to))), None)
    if target is None:
        raise XlaicError(f'No model is labelled "{to}".')
    return [row | _changes(row, target) for row in rows]


def _changes(row: Row, target: Row) -> Row:
    own, wanted = parse_fingerprint(row["fingerprint"]), parse_fingerprint(target["fingerprint"])
    loglik, n_exact, sum_ln = row["loglik"], row["n_exact"], target["sum_ln"]
    if not (own and wanted and isinstance(loglik, float) and isinstance(n_exact, float)) or row["measure"] == "mass":
        return {}
    changes: Row
    if size := wanted.scale_of(own):
        if size == 1:
            return {}
        changes = {"loglik": loglik + unit_shift(n_exact, size, 1), "rescaled": size}
    elif (name := own.log_of(wanted)) and isinstance(sum_ln, float):
        changes = {"loglik": loglik + log_shift(n_exact, sum_ln, LOG_BASES[name]), "rescaled": name}
    elif wanted.log_of(own):
        raise XlaicError(
            f'"{target["model"]}" was fitted on logs. Rescale to a model of the amounts: "{row["model"]}".'
        )
    else:
        return {}
    return changes | ({"unit": target["unit"]} if "unit" in target else {})

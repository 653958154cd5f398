"""The table's row for each fit. xlaic.R writes the same texts, and must be changed with this file.

A "check" tells apart weights, censoring or fixed effects that have the same outline. It ignores the order of the rows
and the unit of the response, so that a rescaled model still matches.
"""

import math
from collections.abc import Sequence

import numpy as np

from xlaic.importers.fit_table import Row
from xlaic.importers.imported import ImportedFit, Vector, all_one, cumulative_ranks
from xlaic.importers.records import place_in_samples
from xlaic.reading.fingerprint import fingerprint


def table_rows(fits: Sequence[tuple[str, ImportedFit]]) -> list[Row]:
    pairs = [(_row(label, fit), fit) for label, fit in fits]
    _add_case_weights(pairs)
    _add_censoring(pairs)
    _add_truncation(pairs)
    _add_fixed_effects(pairs)
    rows = [row for row, _ in pairs]
    if len(fits) > 1:
        _add_samples(rows, fits)
    for row, fit in pairs:
        if fit.own_density:
            row["density_source"] = "own"
        if fit.risk_sets:
            row["risk_sets"] = fit.risk_sets
        if fit.printed_score is not None:
            row["printed_score"], row["printed_reason"] = fit.printed_score, "; ".join(fit.printed_reasons) or None
    return rows


def _row(label: str, fit: ImportedFit) -> Row:
    repeats = fit.repeats
    exact = np.ones(len(fit.values), bool) if fit.lower is None else fit.lower == fit.upper
    exact &= fit.measure == "density" and fit.likelihood == "full"
    weights = (np.ones_like(fit.values) if fit.frequencies is None else fit.frequencies)[exact]
    # A restricted likelihood is the density of n - p contrasts.
    contrasts_lost = 0 if fit.design is None else fit.design.shape[1]
    has_logs = exact.any() and (fit.values[exact] > 0).all() and fit.design is None
    return {
        "model": label,
        "loglik": fit.loglik,
        "k": float(fit.k),
        "n": float(len(fit.values) if repeats is None else repeats.sum()),
        "fingerprint": fingerprint(fit.values.tolist(), None if repeats is None else repeats.tolist()),
        "likelihood": fit.likelihood,
        "measure": fit.measure,
        "method": fit.method,
        "converged": "yes" if fit.converged else "no",
        "censoring": None,
        "case_weights": None,
        "n_exact": float(weights.sum() - contrasts_lost),
        "sum_ln": float(weights @ np.log(fit.values[exact])) if has_logs else None,
        "terms": " + ".join(fit.terms) or None,
        "software": fit.software,
        "remarks": fit.remarks or None,
    }


def check(fit: ImportedFit, marks: Vector, repeats: Vector | None = None) -> str:
    """A checksum of one mark for each record, which also depends on the rank of that record's response."""
    counts = np.ones_like(marks) if repeats is None else repeats
    ranks = cumulative_ranks(fit.values, counts)
    return f"check {math.fsum((counts * np.sqrt(marks * (ranks + 0.1))).tolist()):.10g}"


def _add_censoring(pairs: Sequence[tuple[Row, ImportedFit]]) -> None:
    any_left = any(fit.lower is not None and (fit.lower == -np.inf).any() for _, fit in pairs)
    for row, fit in pairs:
        # To a curve that starts at 0, a band from 0 is the same as one with no lower bound.
        row["censoring"] = _censoring(fit, zero_is_open=any_left and fit.start >= 0)


def _censoring(fit: ImportedFit, zero_is_open: bool) -> str:
    if fit.lower is None or fit.upper is None or (fit.lower == fit.upper).all():
        return "none"
    left, right = fit.lower == -np.inf, fit.upper == np.inf
    if zero_is_open:
        left |= (fit.lower == 0) & (fit.upper > 0) & ~right
    between = (fit.lower != fit.upper) & ~left & ~right
    marks = 2.0 * left + 3.0 * right
    lower, upper = fit.lower[between], fit.upper[between]
    marks[between] = (upper - lower) / (abs(upper) + abs(lower))
    repeats = fit.repeats
    kinds = {"left": left, "right": right, "interval": between}
    counts = {name: np.sum(kind if repeats is None else repeats[kind]) for name, kind in kinds.items()}
    return ", ".join([f"{count:.0f} {name}" for name, count in counts.items() if count] + [check(fit, marks, repeats)])


def _add_truncation(pairs: Sequence[tuple[Row, ImportedFit]]) -> None:
    """If any fit is truncated, give the point, or a check where there are several points or several units."""
    truncated = [(row, fit, fit.entries) for row, fit in pairs if fit.entries is not None and fit.entries.any()]
    if not truncated:
        return
    points: dict[str, set[float]] = {}
    for row, fit, entries in truncated:
        shares = np.divide(entries, fit.values, out=np.zeros_like(entries), where=entries > 0)
        row["truncation"] = text = f"by record, {check(fit, shares, fit.repeats)}"
        points.setdefault(text, set()).update(np.unique(entries).tolist())
    for row, _, entries in truncated:
        if len(points[str(row["truncation"])]) == 1:
            row["truncation"] = float(entries[0])
    first_row, _, first_entries = truncated[0]
    for row, fit in pairs:
        if fit.start >= first_entries.max():  # truncation would change nothing, as for a Pareto that starts there
            row.setdefault("truncation", first_row["truncation"])
        row.setdefault("truncation", None if fit.own_density else "none")


def _add_case_weights(pairs: Sequence[tuple[Row, ImportedFit]]) -> None:
    # The same n in fewer rows: frequencies only abbreviate the records, which the fingerprint then compares.
    abbreviated = len({row["n"] for row, _ in pairs}) == 1 and len({len(fit.values) for _, fit in pairs}) > 1
    abbreviated &= all(fit.likelihood == "full" for _, fit in pairs)  # Efron's ties tell a weight from a repeated row
    # Like an exposure, trials belong to the model; but two binomial fits must agree on them.
    trials = [None if fit.trials is None else check(fit, fit.trials, fit.repeats) for _, fit in pairs]
    trials_differ = len(set(trials) - {None}) > 1
    for (row, fit), trials_check in zip(pairs, trials, strict=True):
        parts, repeats = [], fit.repeats
        if fit.frequencies is not None and not all_one(fit.frequencies) and (repeats is None or not abbreviated):
            parts.append(f"frequency, {check(fit, fit.frequencies)}")
        if fit.precisions is not None:
            relative = fit.precisions / np.average(fit.precisions, weights=repeats)  # the scale absorbs a factor
            if not all_one(relative):
                parts.append(f"precision, {check(fit, relative, repeats)}")
        if trials_check and trials_differ:
            parts.append(f"trials, {trials_check}")
        row["case_weights"] = "; ".join(parts) or "none"


def _add_fixed_effects(pairs: Sequence[tuple[Row, ImportedFit]]) -> None:
    """Give REML fits the same text if their designs have the same span and units, whatever the columns' names."""
    if all(fit.design is None for _, fit in pairs):
        return
    texts: dict[str, str] = {}
    for row, fit in pairs:
        row["fixed_effects"] = text = " + ".join(fit.terms) or "1"
        if fit.design is not None:
            estimates, _, _, spread = np.linalg.lstsq(fit.design, fit.values, rcond=None)
            unexplained = np.linalg.norm(fit.values - fit.design @ estimates) / np.linalg.norm(fit.values)
            checksum = f"check {unexplained * np.exp(np.log(spread).mean()):.8g}"
            row["fixed_effects"] = texts.setdefault(checksum, f"{text}, {checksum}")
    for row, fit in pairs:  # an ML fit beside them is refused for its method, and should not be for its check too
        if fit.design is None:
            twins = (other for other, twin in pairs if twin.design is not None and twin.terms == fit.terms)
            row["fixed_effects"] = next(twins, row)["fixed_effects"]


def _add_samples(rows: Sequence[Row], fits: Sequence[tuple[str, ImportedFit]]) -> None:
    """Name the samples under `data` if there are several, and fill `records_doubt` where that cannot be told."""
    placings = place_in_samples(fits)
    several = any(placing.match.outcome == "different" for placing in placings)
    for row, (sample, match, other) in zip(rows, placings, strict=True):
        if several:
            row["data"] = f"the rows used by {sample}"
        if match.outcome == "different":
            add_remark(row, f"not the records of {other}: {match.why}")
        if match.outcome == "unknown":
            row["records_doubt"] = f"{match.why} (against {other})"


def add_remark(row: Row, remark: str) -> None:
    row["remarks"] = f"{row['remarks']}; {remark}" if row["remarks"] else remark

"""The fit for programs. docs/fitting.md describes it."""

import json
import math
from typing import Any, TextIO

from xlaic import __version__
from xlaic.batch.fit import FitReport
from xlaic.engine.wording import printable
from xlaic.fitting.results import Model, Price, Results
from xlaic.reports.fits import LEVELS, headline, named_parameters

VERSION = 1

_OF_A_FINDING = ("rule", "severity", "message", "cell", "sheet", "waived")  # the rest are for `xlaic check`


def write(report: FitReport, output: TextIO) -> None:
    results, sample = report.results, report.results.sample
    is_severity = sample.kind == "severity"
    document = {
        "version": VERSION,
        "xlaic": __version__,
        "rules": {"shipped": sample.rules.version, "added": sample.rules.added_digests()},
        "file": {"path": printable(report.path), "sha256": report.sha256, "sheet": report.sheet},
        "columns": [column._asdict() for column in sample.columns],
        "reconciliation": [line._asdict() for line in sample.reconciliation],
        "reading": report.reading,
        "kind": sample.kind,
        "n": int(sample.records.n),
        "unit": results.options.unit,
        "threshold": sample.threshold,
        "net": sample.net,
        "priced_above": results.threshold if is_severity else None,
        "claims_per_year": results.options.claims_per_year,
        "criterion": results.verdict.criterion,
        "status": results.verdict.status,
        "headline": headline(results),
        "findings": [{name: getattr(finding, name) for name in _OF_A_FINDING} for finding in results.findings],
        "models": [_model(results, model) for model in results.ranking],
        "not_fitted": [{"family": each.family.name, "reason": each.reason} for each in results.unfitted.values()],
        "mixture": {
            "mean": results.mean,
            "tail": [tail._asdict() for tail in results.mixture.tails(LEVELS)] if is_severity else [],
            "layers": list(map(_price, results.prices)),
        },
    }
    output.write(json.dumps(_finite(document), indent=1) + "\n")


def _model(results: Results, model: Model) -> dict[str, object]:
    verdict = results.verdict
    place = verdict.labels.index(model.name)
    costs = zip(results.layers, model.costs, strict=True)
    return {
        "family": model.name,
        "k": model.fit.family.k,
        "loglik": model.fit.loglik,
        "score": verdict.scores[place],
        "delta": verdict.deltas[place],
        "weight": verdict.weights[place],
        "parameters": named_parameters(model),
        "boundary": model.fit.boundary or None,
        "tests": {**model.goodness._asdict(), "rejected": model.rejected},
        "mean": model.mean,
        "tail": [tail._asdict() for tail in model.curve.tails(LEVELS)] if model.curve else [],
        "layers": [{"layer": layer.text, "cost": cost, "standard_error": error} for layer, (cost, error) in costs],
    }


def _price(price: Price) -> dict[str, object]:
    layer = price.layer
    return price._asdict() | {"layer": layer.text, "limit": layer.limit, "attachment": layer.attachment}


def _finite(value: Any) -> Any:
    """JSON has no infinity, and null would hide it among the figures that do not apply."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "infinite"
    return value

"""The fit for programs. docs/fitting.md describes it."""

import json
import math
from typing import Any, TextIO

from xlaic import __version__
from xlaic.batch.fit import FitReport
from xlaic.engine.wording import printable
from xlaic.losses.fits.effects import WITH, WITHOUT, Group
from xlaic.losses.fits.model import Blend, Model, alone
from xlaic.losses.fits.pricing import Price
from xlaic.losses.fits.results import Results
from xlaic.losses.prices.actuals import Actuals, Tally
from xlaic.reports.fits import LEVELS, headline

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
        "claims_per_year": results.request.claims_per_year,
        "counted_above": results.request.counted_above,
        "years": results.request.years,
        "criterion": results.verdict.criterion,
        "status": results.verdict.status,
        "headline": headline(results),
        "findings": [{name: getattr(finding, name) for name in _OF_A_FINDING} for finding in results.findings],
        "models": [_model(results, model) for model in results.ranking],
        "not_fitted": [
            {"model": label, "family": each.family.name, "reason": each.reason}
            for label, each in results.unfitted.items()
        ],
        "mixture": _mixture(results),
        "terms": _terms(results) if results.terms.names else None,
    }
    output.write(json.dumps(_finite(document), indent=1) + "\n")


def _model(results: Results, model: Model) -> dict[str, object]:
    return {
        "model": model.name,
        "family": model.fit.family.name,
        "terms": model.terms._asdict(),
        "k": model.k,
        "loglik": model.fit.loglik,
        **results.standing(model)._asdict(),
        "same_curve_as": model.same_as or None,
        "parameters": model.named_parameters,
        "parameter_intervals": model.intervals,
        "trend": model.trend,
        "relativities": model.relativities,
        "boundary": model.fit.boundary or None,
        "tests": {**model.goodness._asdict(), "rejected": model.rejected},
        **_figures(results, alone(model)),
        "layers": list(map(_quoted, results.pricing.prices_of(model))) if model.curve else [],
    }


def _mixture(results: Results) -> dict[str, object]:
    shares = [{"model": model.name, "share": share} for model, share in zip(*results.blend, strict=True)]
    document = {"models": shares, **_figures(results, results.blend), "layers": []}
    if results.sample.kind == "frequency":
        return document
    pricing = results.pricing
    return document | {
        "frequency": pricing.frequency and pricing.frequency._asdict(),
        "layers": list(map(_price, pricing.prices, pricing.actuals)),
        "tail_actuals": list(map(_actuals, pricing.tail_actuals)),
    }


def _terms(results: Results) -> dict[str, object]:
    terms = results.terms
    return {
        "price_year": results.request.price_year if results.request.has_trend else None,
        "support": [each._asdict() for each in terms.support],
        "trend": terms.trend and terms.trend._asdict(),
        "with_trend": _side(results, WITH),
        "without_trend": _side(results, WITHOUT),
        "groups": [_group(results, group) for name in terms.names for group in terms.groups(name)],
    }


def _side(results: Results, side: str) -> dict[str, object] | None:
    if (blend := results.terms.sides.get(side)) is None:
        return None
    prices = (results.terms.prices_by_side(layer)[side] for layer in results.layers)
    layers = [_quoted(price) | {"burning_cost": price.burning_cost} for price in prices]
    return {"mean": blend.average(lambda model: model.mean), "layers": layers}


def _group(results: Results, group: Group) -> dict[str, object]:
    """A year or a class."""
    terms, is_class = results.terms, group.term in results.sample.strata.factors
    listed, grossed_up, tally = terms.experience(group)
    relativity = terms.relativities.get(group.term, {}).get(group.level)
    has_rate = is_class and results.sample.kind == "frequency"
    return {
        "term": group.term,
        "level": group.level,
        "listed": listed,
        "grossed_up": grossed_up,
        "actuals": _tally(tally),
        "far_apart": tally.is_off,
        "relativity": relativity and relativity._asdict(),
        "rate": terms.rate(results.blend, group)._asdict() if has_rate else None,
        "layers": [_quoted(terms.price(group, layer)) for layer in results.layers if is_class],
    }


def _figures(results: Results, blend: Blend) -> dict[str, object]:
    mean = blend.average(lambda model: model.mean)
    if results.sample.kind == "frequency":
        listed = blend.average(lambda model: model.listed_rate)
        return {"mean": mean, "tail": [], "total_claims": _tally(results.total_claims(listed))}
    return {
        "mean": mean,
        "tail": [tail._asdict() for tail in blend.above(results.threshold).tails(LEVELS)],
        "limits": [each._asdict() for each in results.pricing.limited_means(blend)],
    }


def _quoted(price: Price) -> dict[str, object]:
    names = ("cost", "standard_error", "annual_cost", "interval", "cost_interval", "annual_interval")
    return {"layer": price.layer.text} | {name: getattr(price, name) for name in names}


def _price(price: Price, actuals: Actuals) -> dict[str, object]:
    terms = {"limit": price.layer.limit, "attachment": price.layer.attachment, "rate_on_line": price.loss_on_line}
    return price._asdict() | _quoted(price) | terms | {"actuals": _actuals(actuals)}


def _actuals(actuals: Actuals) -> dict[str, object]:
    figures = {"claims": _tally(actuals.claims), "cost": _tally(actuals.cost)}
    return {"past": actuals.attachment, **figures, "far_apart": actuals.is_off}


def _tally(tally: Tally | None) -> dict[str, float] | None:
    return {"actual": tally.actual, "expected": tally.expected, "chance": tally.chance} if tally else None


def _finite(value: Any) -> Any:
    """JSON has no infinity, and null would hide it among the figures that do not apply."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "infinite"
    return value
